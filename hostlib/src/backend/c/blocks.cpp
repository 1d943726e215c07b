#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "backend/c/kernel_text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/precision/guarantee.hpp"
#include "satlin/support/error.hpp"

namespace satlin::c {
namespace {

/// Past this, a call for each tick costs little beside the tick, and copies of it cost much flash.
constexpr std::uint64_t most_inlined_instructions = 800;

/// An input's code is its sample times 2^places, less `origin`.
struct InputRule {
    InputRule(const Plan& plan, const ModelPorts& ports, std::size_t input) {
        const Input& own = plan.net.inputs[input];
        const Rational step = scaled(ports.inputs[input].scale, -own.fraction_bits);
        const Rational start = ports.inputs[input].offset / step;
        if (!is_power_of_two(step) || start.get_den() != 1)
            throw LimitError("the grid of input '{}' is not binary", own.name);
        places = -lowest_bit(step);
        origin = start.get_num();
        grid = input_grid(own, plan.input_range);
        range = ports.has_declared_grid
                    ? Range{(origin + grid.first) * step, (origin + grid.last) * step}
                    : ports.inputs[input].to_user(input_range_of(own, plan.input_range));
    }

    Bits places = 0;
    Integer origin;
    InputGrid grid;
    Range range;
};

/// The greatest float that is not above the value, as satlin_samples.h orders floats.
std::int32_t key_below(const Rational& value) {
    auto near = static_cast<float>(std::clamp<double>(value.get_d(), -FLT_MAX, FLT_MAX));
    if (value < near && near > -FLT_MAX) near = std::nextafter(near, -FLT_MAX);
    const auto size = std::bit_cast<std::int32_t>(std::abs(near));
    return near < 0 ? -size : size;
}

/// An output is `text` times 2^-places. There is no text if that does not fit 64 bits.
struct WholeOutput {
    WholeOutput(const OutputCode& code, const Rational& added) {
        const Rational offset = code.offset + added;
        if (!is_dyadic(offset) || !is_dyadic(code.step)) return;
        places = std::max(fraction_bits(offset), fraction_bits(code.step));
        const Integer start = scaled(offset, places).get_num();
        const Integer step = scaled(code.step, places).get_num();
        const Bits bits = bit_length(abs(start) + (abs(step) << code.bits));
        word = bits < 32 ? 32 : 64;
        if (bits < 64 && places < 100)
            text = fmt::format("(int{}_t){} * {} + {}", word, code.text, step.get_str(),
                               start.get_str());
    }

    std::string text;
    int word = 32;
    Bits places = 0;
};

/// A float holds an output to within `rounding`, while its size is below 2^exponent.
struct FloatOutput {
    FloatOutput(const OutputCode& code, bool is_whole, const Rational& room) {
        const Rational last = code.offset + code.step * ((Integer(1) << code.bits) - 1);
        reach = std::max<Rational>(abs(code.offset), abs(last));
        Bits unit = is_whole ? lowest_bit(code.step) : 0;
        if (is_whole && code.offset != 0) unit = std::min(unit, lowest_bit(code.offset));
        const auto rounding_below = [&](Bits power) -> Rational {
            return is_whole && power <= unit + FLT_MANT_DIG ? Rational(0)
                                                            : scaled(1, power - FLT_MANT_DIG - 1);
        };
        while (exponent < FLT_MAX_EXP - 1 && reach >= scaled(1, exponent) &&
               rounding_below(exponent + 1) <= room)
            ++exponent;
        if (exponent > subnormal) rounding = rounding_below(exponent);
    }

    /// That of 0 too, so no float is below it.
    static constexpr Bits subnormal = FLT_MIN_EXP - 2;
    Bits exponent = subnormal;
    Rational rounding;
    /// The greatest size that the output can have.
    Rational reach;
};

/// One type of sample: the statements that fill `inputs` from `in`, and `out` from the state.
struct Samples {
    std::string suffix;
    std::string in_type;
    std::string out_type;
    std::string tables;
    std::string read;
    std::string write;
};

class BlockWriter {
public:
    BlockWriter(const Datapath& datapath, const StateLayout& layout, const CCost& cost)
        : datapath_(datapath),
          layout_(layout),
          ports_(*layout.options.ports),
          name_(layout.prefix),
          cost_(cost) {
        for (std::size_t i = 0; i < datapath.inputs.size(); ++i)
            inputs_.emplace_back(*datapath.plan, ports_, i);
        for (std::size_t i = 0; i < datapath.net().outputs.size(); ++i)
            outputs_.emplace_back(datapath, layout, i);
    }

    BlockCalls write() && {
        calls_.summary = fmt::format("//     {}_init(&state);\n", name_);
        calls_.declarations = comment_lines(
            fmt::format("Each of these takes `rows` rows of INPUTS samples, going on from the last "
                        "call, and writes "
                        "OUTPUTS values for {}.{} A sample out of range is clamped, and NaN is "
                        "taken as the value "
                        "nearest to 0.{} The call then finishes the block and returns "
                        "SATLIN_BAD_INPUT, and the next "
                        "goes on. Rows past MAX_ROWS are not taken, and give SATLIN_PAST_HORIZON.",
                        ports_.one_result ? "the last" : "each that has outputs",
                        ports_.delay > 0 ? " They come DELAY rows late, and the call that takes "
                                           "the last of MAX_ROWS writes all that are left."
                                         : "",
                        ports_.has_declared_grid ? " One off the declared grid is rounded." : ""));
        add(floats(), "in your units",
            "Outputs are rounded to floats, as the guarantee above says.");
        const auto takes_16_bits = [](const InputRule& input) {
            return input.range.low <= -32768 && input.range.high >= 32767;
        };
        if (std::ranges::all_of(inputs_, takes_16_bits)) {
            if (layout_.options.bound && !ports_.has_room_for_integers)
                note_rounding("i16", ratio(1, 2));
            add(integers(), "the same, on int16_t",
                fmt::format("Outputs are rounded, which {}. One that does not fit is saturated, "
                            "and the bound "
                            "does not hold for it. The call then returns SATLIN_OUT_OF_SPACE, and "
                            "the next goes on.",
                            ports_.has_room_for_integers ? "the bound covers"
                                                         : "adds up to 1/2 to their error"));
        }
        add(codes(), "on the net's own integers",
            "The codes are those of `step` and `output_code`.");
        return std::move(calls_);
    }

private:
    void note_rounding(std::string_view suffix, const Rational& rounding) {
        calls_.rounding += fmt::format(" As process_{} rounds them, they are within {}.", suffix,
                                       rounded_up(layout_.options.bound.value_or(0) + rounding));
    }

    /// What is left of the error for a call's own rounding.
    Rational room() const {
        if (ports_.has_room_for_integers) return ratio(1, 2);
        return std::max<Rational>(layout_.options.error_allowed - layout_.options.bound.value_or(0),
                                  0);
    }

    static std::string in_doubles(const OutputCode& code, const Rational& added) {
        return fmt::format("{} + {} * (double){}", c_double(code.offset + added),
                           c_double(code.step), code.text);
    }

    std::string for_each_input(const std::string& statements) const {
        return fmt::format("        for (size_t i = 0; i < {}_INPUTS; ++i) {{\n{}        }}\n",
                           name_, statements);
    }

    Samples floats() {
        const int word = layout_.input_bits > 30 ? 64 : 32;
        Samples samples{"f32", "float", "float"};
        for (const InputRule& input : inputs_) {
            const Integer rest =
                std::clamp<Integer>(-input.origin, input.grid.first, input.grid.last);
            samples.tables +=
                fmt::format("        {{{}, {}, {}, {}, (uint{}_t){}, {}, {}, {}}},\n",
                            key_below(input.range.low), -key_below(-input.range.high), input.places,
                            ports_.has_declared_grid ? "UINT32_MAX" : "0", word,
                            signed_literal(input.origin, word), input.grid.first, input.grid.last,
                            rest.get_str());
        }
        samples.tables = fmt::format("    static const satlin_rule{} rules[] = {{\n{}    }};\n",
                                     word, samples.tables);
        samples.read = for_each_input(fmt::format(
            "            inputs[i] = ({}_input)satlin_read{}(*in++, rules + i, &moved);\n", name_,
            word));
        samples.write = float_outputs();
        return samples;
    }

    /// An output that a float cannot hold within the room is written, and reported.
    std::string float_outputs() {
        std::string text;
        Rational rounding;
        std::optional<Bits> least_exponent;
        for (const OutputCode& code : outputs_) {
            const WholeOutput whole(code, 0);
            text += whole.text.empty()
                        ? fmt::format("        *out++ = (float)({});\n", in_doubles(code, 0))
                        : fmt::format("        *out++ = (float)({}) * {:.8e}f;\n", whole.text,
                                      std::exp2(-whole.places));
            if (!layout_.options.bound) continue;
            const FloatOutput held(code, !whole.text.empty(), room());
            rounding = std::max(rounding, held.rounding);
            if (held.reach >= scaled(1, held.exponent)) {
                text += fmt::format("        spilled |= satlin_exponent(out[-1]) >= {};\n",
                                    held.exponent);
                least_exponent = std::min(held.exponent, least_exponent.value_or(FLT_MAX_EXP));
            }
            if (!whole.text.empty()) continue;
            // Where a double is a float, the offset, step, code, product and sum are all rounded.
            const Rational in_floats = scaled(held.reach, 4 - FLT_MANT_DIG);
            if (in_floats <= room()) {
                rounding = std::max(rounding, in_floats);
            } else {
                text += "        spilled |= DBL_MANT_DIG < 53;\n";
            }
        }
        if (rounding > 0 && !ports_.has_room_for_integers) note_rounding("f32", rounding);
        if (least_exponent) {
            calls_.rounding += fmt::format(
                " A float may be too coarse for an output of size 2^{} or more, and process_f32 "
                "then returns SATLIN_OUT_OF_SPACE.",
                *least_exponent);
        }
        return text;
    }

    Samples integers() {
        Samples samples{"i16", "int16_t", "int16_t"};
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            const auto& [places, origin, grid, range] = inputs_[i];
            const int word = layout_.input_bits > 30 ? 64 : 32;
            std::string code =
                fmt::format("(int{}_t)*in++ * {} - {}", word,
                            std::int64_t{1} << std::max<Bits>(places, 0), origin.get_str());
            if (places < 0) {
                code =
                    layout_.limited(fmt::format("((((int32_t)*in++ >> {}) + 1) >> 1) - {}",
                                                std::min<Bits>(-places - 1, 31), origin.get_str()),
                                    word, grid.first, grid.last);
            }
            samples.read += fmt::format("        inputs[{}] = ({}_input)({});\n", i, name_, code);
        }
        // With 2^15 added, a value that fits has no bit above its 16th.
        const Rational added = 32768 + ratio(1, 2);
        for (const OutputCode& code : outputs_) {
            WholeOutput whole(code, added);
            if (whole.text.empty() || whole.places > 47) {
                samples.write += fmt::format("        {{\n            const double exact = {};\n",
                                             in_doubles(code, added));
                whole.text = "exact < 0 ? -1 : exact > 65536 ? 65536 : (int32_t)exact";
                whole.places = 0;
            } else {
                samples.write += "        {\n";
            }
            if (whole.places > 15) whole.word = 64;
            samples.write += fmt::format(
                "            const int{0}_t y = {1};\n            spilled |= {2};\n"
                "            *out++ = (int16_t)({3} - 32768);\n        }}\n",
                whole.word, whole.text,
                whole.word == 32 ? fmt::format("(uint32_t)y >> {}", whole.places + 16)
                                 : fmt::format("(uint32_t)(y >> {0}) | (uint32_t)(y >> {0} >> 32)",
                                               whole.places + 16),
                layout_.limited("y", whole.word, 0, 65535, whole.places));
        }
        return samples;
    }

    Samples codes() const {
        Samples samples{"codes", name_ + "_input", name_ + "_output"};
        std::vector<std::int64_t> first, last;
        for (const InputRule& input : inputs_) {
            first.push_back(input.grid.first);
            last.push_back(input.grid.last);
        }
        samples.tables =
            fmt::format("    static const {}_input first[] = {{{}}}, last[] = {{{}}};\n", name_,
                        fmt::join(first, ", "), fmt::join(last, ", "));
        samples.read = for_each_input(
            layout_.options.constant_time
                ? fmt::format(
                      "            inputs[i] = ({}_input)satlin_mask64(*in, first[i], last[i]);\n"
                      "            moved |= inputs[i] ^ *in++;\n",
                      name_)
                : "            inputs[i] = *in < first[i] ? first[i] : *in > last[i] ? last[i] : "
                  "*in;\n"
                  "            moved |= inputs[i] != *in++;\n");
        for (const OutputCode& code : outputs_)
            samples.write += fmt::format("        *out++ = {};\n", code.text);
        return samples;
    }

    /// The rows that the call may take.
    std::string count_rows() const {
        const std::optional<std::uint64_t> horizon = datapath_.plan->horizon();
        if (!ports_.steps && !horizon) return "    const size_t count = rows;\n";
        return fmt::format(
            "    const uint64_t left = s->ticks < {0}u ? {0}u - s->ticks : 0;\n"
            "    const size_t count = rows < left ? rows : (size_t)left;\n",
            ports_.steps.value_or(horizon.value_or(0)));
    }

    /// A copy of the neurons that no pointer reaches can stay in registers.
    std::string inlined_loop(const Samples& samples) const {
        const bool copies = layout_.kernels.lines.empty();
        std::string load, save;
        for (std::size_t i = 0; copies && i < layout_.registers.size(); ++i) {
            load += fmt::format("    own.x.{0} = s->x.{0};\n", layout_.registers[i].member);
            save += fmt::format("    kept->x.{0} = own.x.{0};\n", layout_.registers[i].member);
        }
        if (copies)
            load =
                fmt::format("    {}_state own, *const kept = s;\n{}    s = &own;\n", name_, load);
        return fmt::format(
            "    const {0} *const end = in + count * {1}_INPUTS;\n    s->ticks += count;\n{2}"
            "    while (in != end) {{\n{3}        {1}_tick_(s, inputs);\n{4}    }}\n{5}",
            samples.in_type, name_, load, samples.read, samples.write, save);
    }

    std::string stepping_loop(const Samples& samples) const {
        const bool drains = ports_.delay > 0 && ports_.steps;
        const std::uint64_t first = ports_.first_row + ports_.delay;
        std::string skip;
        if (ports_.one_result) {
            skip = "        if (t + 1 < ticks || count < rows) continue;\n";
        } else if (first > 0 || ports_.row_stride > 1) {
            skip = fmt::format(
                "        if (s->ticks <= {0}u || (s->ticks - 1 - {0}u) % {1}_ROW_STRIDE != 0) "
                "continue;\n",
                first, name_);
        }
        return fmt::format(
            "    const size_t ticks = count{}{};\n    for (size_t t = 0; t < ticks; ++t) {{\n{}"
            "        {}\n{}{}    }}\n",
            drains ? " + " : "",
            drains ? fmt::format("(count > 0 && count == left ? {}_DELAY : 0)", name_) : "",
            drains ? fmt::format("        if (t < count) {{\n{}        }}\n", samples.read)
                   : samples.read,
            layout_.head.empty()
                ? fmt::format("if ({}_step(s, inputs) != SATLIN_RUNNING) return s->status;", name_)
                : fmt::format("{}_tick_(s, inputs, t + 1 == ticks);\n        ++s->ticks;", name_),
            skip, samples.write);
    }

    void add(const Samples& samples, std::string_view summary, const std::string& comment) {
        const std::string function = fmt::format("{}_process_{}", name_, samples.suffix);
        const std::string head =
            fmt::format("satlin_status {}({}_state *s, const {} *in, {} *out, size_t rows)",
                        function, name_, samples.in_type, samples.out_type);
        calls_.summary +=
            fmt::format("//     {}(&state, in, out, rows);  // {}\n", function, summary);
        calls_.declarations += fmt::format("\n{}{};\n", comment_lines(comment), head);
        std::string loop =
            inlines_tick(layout_, cost_) ? inlined_loop(samples) : stepping_loop(samples);
        if (const auto sections =
                samples.suffix == "i16" ? sections_text(datapath_, layout_) : std::nullopt) {
            calls_.has_sections = true;
            calls_.definitions += sections->kernel;
            loop = fmt::format("#ifdef SATLIN_ARMV7EM\n{}#else\n{}#endif\n", sections->loop, loop);
        }
        calls_.definitions += fmt::format(
            R"(
{0} {{
{1}    {2}_input inputs[{2}_INPUTS];
    uint32_t moved = 0, spilled = 0;
    if (s->status != SATLIN_RUNNING) return s->status;
{3}{4}    if (count < rows) return SATLIN_PAST_HORIZON;
    return satlin_block_status(moved, spilled);
}}
)",
            head, samples.tables, name_, count_rows(), loop);
    }

    const Datapath& datapath_;
    const StateLayout& layout_;
    const ModelPorts& ports_;
    const std::string& name_;
    const CCost& cost_;
    std::vector<InputRule> inputs_;
    std::vector<OutputCode> outputs_;
    BlockCalls calls_;
};

}  // namespace

bool inlines_tick(const StateLayout& layout, const CCost& cost) {
    const ModelPorts* const ports = layout.options.ports;
    const auto is_wide = [](const Variable& variable) { return variable.is_wide; };
    return ports != nullptr && gives_every_row(*ports) && !layout.can_stop &&
           !layout.follows_graph && cost.instructions <= most_inlined_instructions &&
           layout.working_arrays().empty() && std::ranges::none_of(layout.registers, is_wide);
}

BlockCalls block_calls(const Datapath& datapath, const StateLayout& layout, const CCost& cost) {
    return BlockWriter(datapath, layout, cost).write();
}

}  // namespace satlin::c
