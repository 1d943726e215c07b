#include <algorithm>
#include <numeric>

#include "backend/c/kernel_text.hpp"
#include "ir/datapath/operations.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/support/error.hpp"

namespace satlin::c {
namespace {

int word_bits(const Variable& sum) {
    return sum.format.width > 32 ? 64 : 32;
}

/// `magnitude`, modulo the size of the sum's word.
std::string literal(const Variable& sum, const Integer& magnitude) {
    const Integer low = magnitude % (Integer(1) << word_bits(sum));
    return fmt::format("UINT{}_C({})", word_bits(sum), low.get_str());
}

/// The sum's bits from `first` up, as far as they fit 64.
std::string bits_from(const Variable& sum, Bits first) {
    if (sum.is_wide) return fmt::format("satlin_bits_at({}, {})", sum.array(), first);
    return first == 0 ? sum.text : fmt::format("({} >> {})", sum.text, first);
}

/// Orders the lets so that one unit's gates come together after their layer's kernel, and stay in
/// registers. A stage is what can be worked out between two kernels, and a unit is a connected part
/// of one.
void group_by_unit(const Datapath& datapath, const Kernels& kernels, std::vector<Signal>& lets) {
    std::map<Signal, const DenseLayer*> layers;
    for (const DenseLayer& layer : kernels.dense) {
        for (const DenseLayer::Cut& cut : layer.rows) layers[cut.row.target] = &layer;
    }
    std::vector<std::size_t> stages(lets.size()), units(lets.size());
    std::iota(units.begin(), units.end(), 0);
    const auto unit_of = [&](std::size_t let) {
        while (units[let] != let) let = units[let] = units[units[let]];
        return let;
    };
    for (std::size_t i = 0; i < lets.size(); ++i) {
        const auto stage_of = [&](Signal source) {
            return source.kind == Signal::Kind::let ? stages[source.index] : 0;
        };
        if (const auto layer = layers.find(lets[i]); layer != layers.end()) {
            for (const DenseLayer::Column& column : layer->second->columns)
                stages[i] = std::max(stages[i], stage_of(column.source) + 1);
        }
        const std::vector<Addend>& addends = datapath.lets[i].addends;
        for (const Addend& addend : addends)
            stages[i] = std::max(stages[i], stage_of(addend.source));
        for (const Addend& addend : addends) {
            if (addend.source.kind != Signal::Kind::let || stage_of(addend.source) != stages[i])
                continue;
            const std::size_t own = unit_of(i), other = unit_of(addend.source.index);
            units[std::max(own, other)] = std::min(own, other);
        }
    }
    std::ranges::stable_sort(
        lets, {}, [&](Signal let) { return std::pair(stages[let.index], unit_of(let.index)); });
}

/// The lets, and then the neurons that are not in delay lines, with the head last.
std::vector<Signal> tick_order(const Datapath& datapath, const StateLayout& layout) {
    std::vector<Signal> lets(datapath.lets.size()), neurons;
    for (std::size_t i = 0; i < lets.size(); ++i) lets[i] = let_signal(i);
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        if (!layout.is_in_line(i)) neurons.push_back(neuron_signal(i));
    }
    const Kernels& kernels = layout.kernels;
    if (!layout.can_stop && std::ranges::all_of(kernels.packed, &PackedLayer::is_written_out)) {
        if (!kernels.dense.empty()) group_by_unit(datapath, kernels, lets);
        // A filter's output reads all the old states. Once it has, new ones can take their
        // registers.
        const std::vector<std::size_t>& outputs = datapath.net().outputs;
        if (outputs.size() == 1) {
            std::stable_partition(neurons.begin(), neurons.end(),
                                  [&](Signal neuron) { return neuron.index == outputs[0]; });
        }
    }
    std::stable_partition(neurons.begin(), neurons.end(),
                          [&](Signal neuron) { return !layout.head.contains(neuron); });
    lets.insert(lets.end(), neurons.begin(), neurons.end());
    return lets;
}

class StepWriter : Statements {
public:
    StepWriter(const Datapath& datapath, const StateLayout& layout)
        : datapath_(datapath),
          net_(datapath.net()),
          layout_(layout),
          order_(tick_order(datapath, layout)),
          kernels_(datapath, layout, order_),
          copies_(datapath.tails.size()) {
        for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
            if (const auto& copy = datapath.registers[i].copy) copies_[copy->tail].push_back(i);
        }
    }

    /// The arithmetic is a function of its own if a block's loop shares it.
    std::string write(bool is_inlined) && {
        const std::string tick = take_tick();
        const bool has_head = !layout_.head.empty(), has_tick = is_inlined || has_head;
        const std::string parameters =
            fmt::format("{0}_state *s, const {0}_input *inputs", layout_.prefix);
        text_ = kernels_.tables;
        if (has_tick) {
            text_ += fmt::format("{} void {}_tick_({}{}) {{\n    (void)inputs;\n{}}}\n\n",
                                 is_inlined ? "SATLIN_INLINE" : "static", layout_.prefix,
                                 parameters, has_head ? ", int is_last" : "", tick);
        }
        text_ += fmt::format("satlin_status {}_step({}) {{\n{}", layout_.prefix, parameters,
                             entry_checks(datapath_));
        if (const std::optional<std::uint64_t> horizon = datapath_.plan->horizon())
            line("if (s->ticks == {}u) return s->status = SATLIN_PAST_HORIZON;", *horizon);
        text_ += has_tick ? fmt::format("    {}_tick_(s, inputs{});\n", layout_.prefix,
                                        has_head ? ", 1" : "")
                          : tick;
        line("++s->ticks;");
        line("return s->status;");
        return std::move(text_) + "}\n";
    }

private:
    void comment(const std::string& words) { text_ += '\n' + comment_lines(words, "    "); }

    std::string take_tick() {
        text_ = kernels_.locals;
        const std::vector<DelayLine>& lines = layout_.kernels.lines;
        for (std::size_t i = 0; i < lines.size(); ++i) {
            // The entry before the head is spare, so the state is as it was until the head moves.
            line(
                "const uint32_t head{0} = s->line{0}.head - 1 + ({1} & "
                "(uint32_t)((int32_t)(s->line{0}.head - 1) >> 31));",
                i, lines[i].length());
            line("int32_t *const line{0} = s->line{0}.ring + head{0};", i);
            line("line{0}[0] = line{0}[{1}] = (int32_t){2} - {3};", i, lines[i].length(),
                 layout_[lines[i].taps.front()].text, lines[i].centre);
        }
        const std::set<Signal>& head = layout_.head;
        for (const Signal target : std::span(order_).first(order_.size() - head.size()))
            target.kind == Signal::Kind::let ? work_out_let(target.index) : work_out(target.index);
        if (!head.empty()) {
            line("if (is_last) {{");
            for (const Signal output : head) work_out(output.index);
            for (const Signal output : head) store(output.index);
            line("}}");
        }
        comment("Nothing can stop the tick now, so store the new state.");
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            if (!layout_.is_in_line(i) && !head.contains(neuron_signal(i))) store(i);
        }
        if (layout_.holds_inputs())
            line("for (size_t i = 0; i < {}_INPUTS; ++i) s->held[i] = inputs[i];", layout_.prefix);
        for (std::size_t i = 0; i < lines.size(); ++i) line("s->line{0}.head = head{0};", i);
        for (std::size_t t = 0; t < copies_.size(); ++t) move_tail(t);
        if (net_.halt) {
            const Variable& halt = layout_.sums[*net_.halt];
            line("if ({} != 0) s->status = SATLIN_HALTED;", bits_from(halt, halt.format.fraction));
        }
        return std::move(text_);
    }

    void work_out_let(std::size_t i) {
        comment(fmt::format("let {} = {}", format_name(net_.lets[i].name),
                            format_let(net_, net_.lets[i])));
        if (adds_up(datapath_.lets[i])) {
            add_up(let_signal(i));
        } else {
            text_ += operation_statements(datapath_, layout_, i);
        }
        if (has_own_result(datapath_.lets[i])) text_ += result_statements(datapath_, layout_, i);
        line("(void){};", layout_.lets[i].text);
    }

    void add_up(Signal target) {
        const auto found = kernels_.sums.find(target);
        if (found == kernels_.sums.end())
            return add_up(layout_.sum_of(target), sum_for(datapath_, target));
        text_ += found->second;
    }

    void add_up(const Variable& target, const Sum& sum) {
        if (target.is_wide) return add_up_wide(target, sum);
        // Sums are unsigned until they are whole, since a partial one may wrap.
        std::string total = literal(target, abs(sum.constant) << sum.constant_shift);
        if (sum.constant < 0) total = "0 - " + total;
        std::size_t line_start = 0;
        for (const Addend& addend : sum.addends) {
            std::string term =
                fmt::format("(uint{}_t){}", word_bits(target), layout_[addend.source].text);
            const Integer factor = abs(addend.multiplier) << addend.shift;
            if (factor != 1) term += " * " + literal(target, factor);
            if (total.size() - line_start > 50) line_start = (total += "\n       ").size();
            total += (addend.multiplier < 0 ? " - " : " + ") + term;
        }
        line("int{0}_t {1} = (int{0}_t)({2});", word_bits(target), target.text, total);
    }

    void add_up_wide(const Variable& target, const Sum& sum) {
        line("satlin_fill({}, NULL, 0);", target.array());
        const auto add = [&](const Variable& source, const Integer& multiplier, Bits shift) {
            for (const std::uint32_t factor : words_of(abs(multiplier))) {
                line("satlin_add{}({}, {}, {:d}, {:d}, {}u, {});", source.is_wide ? "" : "_word",
                     target.array(), source.is_wide ? source.array() : "(uint64_t)" + source.text,
                     source.format.is_signed, multiplier < 0, factor, shift);
                shift += 32;
            }
        };
        add({"1"}, sum.constant, sum.constant_shift);
        for (const Addend& addend : sum.addends)
            add(layout_[addend.source], addend.multiplier, addend.shift);
    }

    void work_out(std::size_t i) {
        const Register& neuron = datapath_.registers[i];
        const Variable& sum = layout_.sums[i];
        const Bits fraction = sum.format.fraction;
        comment(fmt::format("{}' = sat({}), with {} fraction bits",
                            format_name(net_.neurons[i].name),
                            format_form(net_, net_.neurons[i].form), fraction));
        add_up(neuron_signal(i));
        if (neuron.copy) decide_whether_carried(i);
        if (sum.is_wide) {
            line("satlin_clamp({}, {});", sum.array(), fraction);
        } else if (neuron.copy || may_saturate(datapath_, i)) {
            // A register with no integer bit never sees a sum of 1.
            const Bits top =
                (Bits{1} << fraction) - (neuron.format.width > neuron.format.fraction ? 0 : 1);
            line("{} = {};", sum.text, layout_.limited(sum.text, word_bits(sum), 0, top));
        }
        const Bits dropped = fraction - neuron.format.fraction;
        if (neuron.low_bits == LowBits::checked) {
            stop_if(sum.is_wide
                        ? fmt::format("satlin_any({}, 0, {})", sum.text, dropped)
                        : fmt::format("({} & {}) != 0", sum.text, (Bits{1} << dropped) - 1));
        }
        if (neuron.copy && neuron.copy->move == TailMove::spill) {
            const std::size_t t = neuron.copy->tail;
            stop_if(
                fmt::format("{} && {} == {}u", carried(i), height(t), datapath_.tails[t].capacity));
        }
    }

    void stop_if(const std::string& condition) {
        line("if ({}) return s->status = SATLIN_OUT_OF_SPACE;", condition);
    }

    void decide_whether_carried(std::size_t i) {
        const Variable& sum = layout_.sums[i];
        std::string fed;
        for (const std::size_t feeder : datapath_.registers[i].copy->feeders) {
            fed += (fed.empty() ? "s->live." : " | s->live.") + layout_.registers[feeder].member;
        }
        line(
            "const int {} = ({}) != 0 && {};", carried(i), fed.empty() ? "0" : fed,
            sum.is_wide ? fmt::format("!satlin_is_negative({})", sum.array()) : sum.text + " >= 0");
    }

    void store(std::size_t i) {
        const Variable& sum = layout_.sums[i];
        const Variable& target = layout_.registers[i];
        const Bits dropped = sum.format.fraction - target.format.fraction;
        if (target.is_wide) {
            line("satlin_shift_down({}, {}, {});", target.array(), sum.array(), dropped);
        } else {
            line("{} = ({}){};", target.text, target.type(), bits_from(sum, dropped));
        }
        if (const std::optional<Copy>& copy = datapath_.registers[i].copy) {
            line("s->live.{} = {}{};", target.member, carried(i),
                 copy->restarts ? fmt::format(" || {} != 0", target.text) : "");
        }
    }

    void move_tail(std::size_t t) {
        const Tail& tail = datapath_.tails[t];
        const std::string digits = fmt::format("s->tails.{}.digits, {}", layout_.tails[t].member,
                                               layout_.tails[t].stored_bits);
        for (const std::size_t i : copies_[t]) {
            const Variable& sum = layout_.sums[i];
            const Variable& window = layout_.registers[i];
            const TailMove move = datapath_.registers[i].copy->move;
            line("{}if ({}) {{", i == copies_[t].front() ? "" : "} else ", carried(i));
            if (move == TailMove::spill) {
                const Bits stored = tail.digit_bits - tail.zero_bits;
                line("    const uint32_t digit = (uint32_t){} & {}u;",
                     bits_from(sum, sum.format.fraction - window.format.fraction - stored),
                     (Bits{1} << stored) - 1);
                line("    if (digit != 0 || {0} != 0) satlin_tail_put({1}, {0}++, digit);",
                     height(t), digits);
            } else if (move == TailMove::fill) {
                line("    if ({0} != 0) {1} |= ({2})(satlin_tail_get({3}, --{0}) << {4});",
                     height(t), window.text, window.type(), digits, tail.zero_bits);
            }
        }
        line("}} else {{");
        line("    {} = 0;", height(t));
        line("}}");
    }

    static std::string carried(std::size_t neuron) { return fmt::format("carried{}", neuron); }
    std::string height(std::size_t t) const {
        return fmt::format("s->tails.{}.height", layout_.tails[t].member);
    }

    const Datapath& datapath_;
    const Net& net_;
    const StateLayout& layout_;
    const std::vector<Signal> order_;
    const KernelText kernels_;
    /// By tail.
    std::vector<std::vector<std::size_t>> copies_;
};

}  // namespace

std::string sum_run_functions(const Datapath& datapath, const StateLayout& layout,
                              const CCost& cost) {
    return StepWriter(datapath, layout).write(inlines_tick(layout, cost)) +
           fmt::format(R"(
satlin_status {0}_run({0}_state *s, const {0}_input *inputs, uint32_t count) {{
{1}    while (count-- != 0 && {0}_step(s, inputs) == SATLIN_RUNNING) continue;
    return s->status;
}}
)",
                       layout.prefix, entry_checks(datapath));
}

}  // namespace satlin::c
