#include "backend/c/layout.hpp"

#include <algorithm>
#include <bit>

#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "ir/tick_graph.hpp"
#include "satlin/support/error.hpp"

namespace satlin::c {
namespace {

std::string unsigned_type(Bits width) {
    return fmt::format("uint{}_t", std::bit_ceil<std::uint64_t>(std::max<Bits>(width, 8)));
}

bool has_wide_result(const Sum& let) {
    return has_own_result(let) && let.result.width > most_packed_bits;
}

bool has_stop(const Datapath& datapath) {
    return datapath.net().halt || !datapath.tails.empty() || has_quotient(datapath) ||
           std::ranges::count(datapath.registers, LowBits::checked, &Register::low_bits) > 0;
}

/// A member of the state must not have the name of a macro that the emitted C defines.
Identifiers member_identifiers(const std::string& prefix) {
    Identifiers identifiers{"SATLIN_INLINE", "SATLIN_ARMV6M", "SATLIN_ARMV7EM",
                            prefix + "_MAX_ROWS"};
    for (const char* header :
         {"NET", "ARITHMETIC", "PACKED", "DENSE", "OPERATIONS", "SAMPLES", "SECTIONS"})
        identifiers.claim(fmt::format("SATLIN_{}_H", header));
    return identifiers;
}

PackedTail packed(std::string member, Bits bits, std::uint64_t capacity) {
    bits = static_cast<Bits>(std::bit_ceil<std::uint64_t>(bits));
    return {std::move(member), bits, (capacity * bits + 7) / 8};
}

PackedTail packed_tail(std::string member, const Tail& tail) {
    PackedTail result = packed(std::move(member), tail.digit_bits - tail.zero_bits, tail.capacity);
    for (auto digit = tail.init.rbegin(); digit != tail.init.rend(); ++digit)
        result.init.push_back(*digit >> tail.zero_bits);
    return result;
}

PackedTail packed_stack(std::string member, const TickGraph::Stack& stack, std::uint64_t cells) {
    PackedTail result = packed(std::move(member), bit_length(stack.symbols.size() - 1), cells);
    result.bytes = 4 * (2 + cells * result.stored_bits / 32);
    for (auto digit = stack.init.rbegin(); digit != stack.init.rend(); ++digit) {
        if (*digit == 0 && result.init.empty()) continue;
        result.init.push_back(std::ranges::lower_bound(stack.symbols, *digit) -
                              stack.symbols.begin());
    }
    return result;
}

}  // namespace

std::string Variable::array() const {
    return fmt::format("{}, {}", text, words());
}

std::string Variable::type() const {
    return unsigned_type(format.width);
}

std::string Variable::declaration() const {
    if (is_wide) return fmt::format("uint32_t {}[{}];", member, words() + spare_words);
    return fmt::format("{} {};", type(), member);
}

StateLayout::StateLayout(const Datapath& datapath, const std::string& name, COptions asked)
    : options(std::move(asked)),
      follows_graph(options.form == CForm::fastest && !options.constant_time && !holds_inputs() &&
                    can_follow_graph(datapath)),
      can_stop(has_stop(datapath)),
      prefix(Identifiers{"satlin", "satlin_net", "satlin_arithmetic", "satlin_dense",
                         "satlin_packed", "satlin_operations", "satlin_samples", "satlin_sections",
                         "satlin_tail", "float", "stdint", "stddef"}
                 .claim(name)) {
    const Net& net = datapath.net();
    Identifiers identifiers = member_identifiers(prefix);
    const SignalNames names(net, identifiers);
    Bits state_bits = 0;

    for (const Format& format : datapath.inputs) {
        inputs.push_back({fmt::format("inputs[{}]", inputs.size()), "", format});
        input_bits = std::max(input_bits, format.width);
    }
    input_type = unsigned_type(input_bits);
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        const Format& format = datapath.registers[i].format;
        registers.push_back(
            {"s->x." + names.neurons[i], names.neurons[i], format, format.width > 64});
        state_bits += format.width;
    }
    // The final underscore keeps a sum apart from every other name.
    const auto place = [&](const Sum& sum, const std::string& own) {
        const auto reads_wide = [&](const Addend& addend) {
            return (*this)[addend.source].is_wide;
        };
        if (follows_graph) return Variable{};
        const bool is_wide = sum.format.width > 64 || has_wide_operands(datapath, sum) ||
                             (sum.operation != Operation::sum && has_wide_result(sum)) ||
                             std::any_of(sum.addends.begin(), sum.addends.end(), reads_wide);
        state_bits += sum.format.width;
        return Variable{is_wide ? "s->sums." + own : own + "_", own, sum.format, is_wide,
                        spare_words(datapath, sum)};
    };
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        const Sum& let = datapath.lets[i];
        const std::string& own = names.lets[i];
        const bool has_result = has_own_result(let);
        lets.push_back(
            totals.emplace_back(place(let, has_result ? identifiers.claim(own + "_sum") : own)));
        if (has_result) {
            const bool is_wide = has_wide_result(let);
            lets.back() = {is_wide ? "s->sums." + own : own + "_", own, let.result, is_wide};
        }
    }
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        sums.push_back(place(datapath.registers[i].sum, names.neurons[i]));
    }
    if (options.form == CForm::fastest && !follows_graph) place_kernels(datapath);
    find_head(datapath);
    Identifiers tail_names;
    for (const Tail& tail : datapath.tails) {
        std::string member = tail_names.claim(tail.name);
        const Plan& plan = *datapath.plan;
        tails.push_back(follows_graph ? packed_stack(std::move(member),
                                                     plan.graph->stacks[tails.size()], plan.cells)
                                      : packed_tail(std::move(member), tail));
        state_bits += static_cast<Bits>(8 * tails.back().bytes);
    }
    if (state_bits > max_c_state_bits) {
        throw LimitError(
            "the state would take {} bits, and C takes at most {}; ask for fewer `cells` or "
            "`ticks`",
            state_bits, max_c_state_bits);
    }
}

void StateLayout::place_kernels(const Datapath& datapath) {
    std::vector<bool> is_array(lets.size());
    for (std::size_t i = 0; i < lets.size(); ++i) is_array[i] = lets[i].is_wide;
    kernels = choose_kernels(datapath, options, is_array);
    for (const auto& [target, format] : kernels.formats) {
        Variable& sum = (target.kind == Signal::Kind::let ? totals : sums)[target.index];
        sum = {sum.member + "_", sum.member, format};
    }
    for (std::size_t i = 0; i < kernels.lines.size(); ++i) {
        const auto& [taps, centre] = kernels.lines[i];
        for (std::size_t tap = 1; tap < taps.size(); ++tap) {
            Variable& neuron = registers[taps[tap].index];
            neuron = {fmt::format("(uint32_t)(s->line{0}.ring[s->line{0}.head + {1}] + {2})", i,
                                  tap - 1, centre),
                      "", neuron.format};
        }
    }
}

void StateLayout::find_head(const Datapath& datapath) {
    if (options.ports == nullptr || !options.ports->one_result || can_stop || follows_graph) return;
    for (const std::size_t output : datapath.net().outputs) head.insert(neuron_signal(output));
    const auto keep_sources = [&](const Sum& sum) {
        for (const Addend& addend : sum.addends) head.erase(addend.source);
    };
    std::ranges::for_each(datapath.lets, keep_sources);
    std::ranges::for_each(datapath.registers, keep_sources, &Register::sum);
    // A packed layer's rows cannot be parted.
    for (const PackedLayer& layer : kernels.packed) {
        const auto is_head = [&](const PackedLayer::Cut& cut) {
            return head.contains(cut.row.target);
        };
        if (std::ranges::all_of(layer.rows, is_head)) continue;
        for (const PackedLayer::Cut& cut : layer.rows) head.erase(cut.row.target);
    }
}

const Variable& StateLayout::sum_of(Signal target) const {
    return (target.kind == Signal::Kind::let ? totals : sums)[target.index];
}

std::string StateLayout::limited(const std::string& value, int word_bits, std::int64_t low,
                                 std::int64_t high, Bits shift) const {
    // A Cortex-M4 clamps to a power of two in one instruction.
    const bool is_power = high > 1 && low == 0 && std::has_single_bit<std::uint64_t>(high);
    const Bits power = std::bit_width<std::uint64_t>(is_power ? high - 1 : high);
    const bool is_mask =
        high == std::int64_t{INT64_MAX} >> (63 - power) && (low == 0 || low == ~high);
    if (options.cpu == Cpu::cortex_m4 && word_bits == 32 && power > 0 && power < 30 && shift < 32 &&
        (is_power || is_mask)) {
        return fmt::format("SATLIN_{}_POWER({}, {}, {})",
                           is_power   ? "UP_TO"
                           : low == 0 ? "BELOW"
                                      : "WITHIN",
                           value, shift, power);
    }
    return fmt::format("satlin_{}{}({}, {}, {})", options.constant_time ? "mask" : "limit",
                       word_bits, shift == 0 ? value : fmt::format("{} >> {}", value, shift), low,
                       high);
}

const Variable& StateLayout::operator[](Signal signal) const {
    if (signal.kind == Signal::Kind::input) return inputs[signal.index];
    return signal.kind == Signal::Kind::neuron ? registers[signal.index] : lets[signal.index];
}

std::vector<Variable> StateLayout::working_arrays() const {
    std::vector<Variable> arrays;
    for (std::size_t i = 0; i < lets.size(); ++i) {
        arrays.push_back(totals[i]);
        if (lets[i].member != totals[i].member) arrays.push_back(lets[i]);
    }
    arrays.insert(arrays.end(), sums.begin(), sums.end());
    std::erase_if(arrays, [](const Variable& variable) { return !variable.is_wide; });
    return arrays;
}

bool StateLayout::has_arrays() const {
    return !working_arrays().empty() || std::ranges::any_of(registers, &Variable::is_wide);
}

std::string entry_checks(const Datapath& datapath) {
    const Net& net = datapath.net();
    std::string text = "    if (s->status != SATLIN_RUNNING) return s->status;\n";
    if (net.inputs.empty()) text += "    (void)inputs;\n";
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const InputGrid grid = input_grid(net.inputs[i], datapath.plan->input_range);
        const std::string too_low =
            grid.first == 0 ? "" : fmt::format("inputs[{}] < {}u || ", i, grid.first);
        text += fmt::format("    if ({}inputs[{}] > {}u) return SATLIN_BAD_INPUT;\n", too_low, i,
                            grid.last);
    }
    return text;
}

std::string constant_array(std::string_view name, const std::vector<std::uint32_t>& values,
                           Bits least_width) {
    std::string items = values.empty() ? "0" : "";
    for (std::size_t i = 0; i < values.size(); ++i) {
        items += fmt::format("{}{}u,", i % 8 == 0 ? "\n        " : " ", values[i]);
        least_width = std::max<Bits>(least_width, std::bit_width(values[i]));
    }
    return fmt::format("    static const {} {}[] = {{{}\n    }};\n", unsigned_type(least_width),
                       name, items);
}

std::vector<std::uint32_t> words_of(const Integer& value) {
    std::vector<std::uint32_t> words((bit_length(value) + 31) / 32);
    if (!words.empty()) mpz_export(words.data(), nullptr, -1, 4, 0, 0, value.get_mpz_t());
    return words;
}

}  // namespace satlin::c
