// The conversions between a model's codes and the samples of its calls on blocks. An output's
// rounding stays within the share of the bound that the Guarantee keeps for it, or else the call
// reports it.

#include "backend/c/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"

namespace satlin::c {
namespace {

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
        places = std::max({fraction_bits(offset), fraction_bits(code.step), fraction_bits(added)});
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

/// While an output's size is below 2^exponent, a float holds it within `rounding`, which is at most
/// `room`.
struct FloatOutput {
    FloatOutput(const OutputCode& code, const Rational& room)
        : reach(std::max<Rational>(abs(code.offset), abs(code.offset + code.step * code.last))) {
        const bool is_whole = !WholeOutput(code, 0).text.empty();
        Bits unit = is_whole ? lowest_bit(code.step) : 0;
        if (is_whole && code.offset != 0) unit = std::min(unit, lowest_bit(code.offset));
        const auto rounding_below = [&](Bits power) -> Rational {
            if (is_whole && power <= unit + FLT_MANT_DIG) return 0;
            return scaled(1, std::max<Bits>(power, FLT_MIN_EXP) - FLT_MANT_DIG - 1);
        };
        while (exponent < FLT_MAX_EXP - 1 && reach >= scaled(1, exponent) &&
               rounding_below(exponent + 1) <= room)
            rounding = rounding_below(++exponent);
        if (is_whole) return;
        // Where a double has 32 bits, the offset, step, code, product and sum are all rounded.
        const Rational in_floats = scaled(reach, 4 - FLT_MANT_DIG);
        needs_doubles = in_floats > room;
        if (!needs_doubles) rounding = std::max(rounding, in_floats);
    }

    /// The greatest size that the output can have.
    Rational reach;
    /// It starts at `satlin_exponent` of 0, which no float is below.
    Bits exponent = FLT_MIN_EXP - 2;
    Rational rounding;
    bool needs_doubles = false;
};

class SampleWriter {
public:
    SampleWriter(const Datapath& datapath, const StateLayout& layout)
        : layout_(layout),
          ports_(*layout.options.ports),
          name_(layout.prefix),
          word_(layout.input_bits > 30 ? 64 : 32) {
        for (std::size_t i = 0; i < datapath.inputs.size(); ++i)
            inputs_.emplace_back(*datapath.plan, ports_, i);
        for (std::size_t i = 0; i < datapath.net().outputs.size(); ++i)
            outputs_.emplace_back(datapath, layout, i);
    }

    std::vector<Samples> all() const {
        const auto takes_16_bits = [](const InputRule& input) {
            return input.range.low <= INT16_MIN && input.range.high >= INT16_MAX;
        };
        if (!std::ranges::all_of(inputs_, takes_16_bits)) return {floats(), codes()};
        return {floats(), integers(), codes()};
    }

private:
    /// Nothing if there is no bound to keep to.
    std::optional<Rational> room_of(std::size_t output) const {
        const Guarantee* const guarantee = layout_.options.guarantee;
        if (guarantee == nullptr || !guarantee->bound) return {};
        return guarantee->outputs.at(output).rounding;
    }

    static std::string in_doubles(const OutputCode& code) {
        return fmt::format("{} + {} * (double){}", c_double(code.offset), c_double(code.step),
                           code.text);
    }

    std::string for_each_input(const std::string& statements) const {
        return fmt::format("        for (size_t i = 0; i < {}_INPUTS; ++i) {{\n{}        }}\n",
                           name_, statements);
    }

    Samples floats() const {
        Samples samples{"f32", "float", "float", "in your units",
                        "Takes and gives floats, in your units."};
        std::string rules;
        for (const InputRule& input : inputs_) {
            const Integer rest =
                std::clamp<Integer>(-input.origin, input.grid.first, input.grid.last);
            rules += fmt::format("        {{{}, {}, {}, {}, (uint{}_t){}, {}, {}, {}}},\n",
                                 key_below(input.range.low), -key_below(-input.range.high),
                                 input.places, ports_.has_declared_grid ? "UINT32_MAX" : "0", word_,
                                 signed_literal(input.origin, word_), input.grid.first,
                                 input.grid.last, rest.get_str());
        }
        samples.tables =
            fmt::format("    static const satlin_rule{} rules[] = {{\n{}    }};\n", word_, rules);
        samples.read = for_each_input(fmt::format(
            "            inputs[i] = ({}_input)satlin_read{}(*in++, rules + i, &moved);\n", name_,
            word_));
        Bits least_exponent = FLT_MAX_EXP;
        for (std::size_t i = 0; i < outputs_.size(); ++i) {
            const WholeOutput whole(outputs_[i], 0);
            samples.write +=
                whole.text.empty()
                    ? fmt::format("        *out++ = (float)({});\n", in_doubles(outputs_[i]))
                    : fmt::format("        *out++ = satlin_halved((float)({}), {});\n", whole.text,
                                  whole.places);
            const std::optional<Rational> room = room_of(i);
            if (!room) continue;
            const FloatOutput held(outputs_[i], *room);
            if (held.needs_doubles) samples.write += "        spilled |= DBL_MANT_DIG < 53;\n";
            if (held.reach < scaled(1, held.exponent)) continue;
            samples.write +=
                fmt::format("        spilled |= satlin_exponent(out[-1]) >= {};\n", held.exponent);
            least_exponent = std::min(least_exponent, held.exponent);
        }
        if (least_exponent < FLT_MAX_EXP) {
            samples.comment += fmt::format(
                " A float may be too coarse to hold an output of size 2^{} or more within the "
                "guarantee, and the call then returns SATLIN_OUT_OF_SPACE.",
                least_exponent);
        }
        return samples;
    }

    Samples integers() const {
        Samples samples{"i16", "int16_t", "int16_t", "the same, on int16_t",
                        "Takes and gives 16-bit samples. An output that does not fit is saturated, "
                        "and the call then returns SATLIN_OUT_OF_SPACE."};
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            const auto& [places, origin, grid, range] = inputs_[i];
            const std::string code =
                places >= 0 ? fmt::format("(int{}_t)*in++ * {} - {}", word_,
                                          std::int64_t{1} << places, origin.get_str())
                            : layout_.limited(
                                  fmt::format("((((int32_t)*in++ >> {}) + 1) >> 1) - {}",
                                              std::min<Bits>(-places - 1, 31), origin.get_str()),
                                  word_, grid.first, grid.last);
            samples.read += fmt::format("        inputs[{}] = ({}_input)({});\n", i, name_, code);
        }
        samples.may_round = true;
        for (std::size_t i = 0; i < outputs_.size(); ++i)
            samples.may_round = samples.may_round && room_of(i).value_or(1) >= ratio(1, 2);
        if (!samples.may_round) {
            samples.comment +=
                " It also returns that if an output is no integer, since the guarantee leaves no "
                "room to round it. Inputs from -32768 to 32767 and an error above 1/2 give that "
                "room.";
        }
        for (const OutputCode& code : outputs_)
            samples.write += integer_output(code, samples.may_round);
        return samples;
    }

    std::string integer_output(const OutputCode& code, bool may_round) const {
        // With 2^15 added, a value that fits has no bit above its 16th.
        WholeOutput whole(code, 32768 + ratio(1, 2));
        const bool is_in_doubles = whole.text.empty() || whole.places > 47;
        if (layout_.options.constant_time &&
            (is_in_doubles || (whole.word == 64 && !is_power_of_two(code.step)))) {
            throw UnmetError(
                "this model cannot have `constant_time`: its outputs' step is not a short binary "
                "fraction, so the compiler's library converts them to 16-bit samples");
        }
        if (is_in_doubles) {
            return fmt::format("        *out++ = satlin_nearest16({}, {:d}, &spilled);\n",
                               in_doubles(code), may_round);
        }
        if (whole.places > 15) whole.word = 64;
        std::string faults = fmt::format("(uint{}_t)y >> {}", whole.word, whole.places + 16);
        if (!may_round) {
            const std::int64_t half = std::int64_t{1} << (whole.places - 1);
            faults += fmt::format(" | (uint{}_t)((y & {}) ^ {})", whole.word, 2 * half - 1, half);
        }
        return fmt::format(
            "        {{\n            const int{}_t y = {};\n            spilled |= {};\n"
            "            *out++ = (int16_t)({} - 32768);\n        }}\n",
            whole.word, whole.text, whole.word == 32 ? faults : "satlin_folded(" + faults + ")",
            layout_.limited("y", whole.word, 0, 65535, whole.places));
    }

    Samples codes() const {
        Samples samples{"codes", name_ + "_input", name_ + "_output", "on the net's own integers",
                        "Takes and gives the codes of `step` and `output_code`."};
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

    const StateLayout& layout_;
    const ModelPorts& ports_;
    const std::string& name_;
    /// The size of the integers in which inputs' codes are worked out.
    int word_;
    std::vector<InputRule> inputs_;
    std::vector<OutputCode> outputs_;
};

}  // namespace

std::vector<Samples> sample_types(const Datapath& datapath, const StateLayout& layout) {
    return SampleWriter(datapath, layout).all();
}

}  // namespace satlin::c

namespace satlin {

void cover_sample_rounding(Guarantee& guarantee, const Plan& plan, const ModelPorts& ports,
                           const Rational& error) {
    std::vector<Rational> roundings(guarantee.outputs.size());
    for (std::size_t i = 0; i < roundings.size(); ++i) {
        Guarantee::Output& output = guarantee.outputs[i];
        if (ports.has_room_for_integers) {
            output.rounding = ratio(1, 2);
        } else if (!plan.neurons.empty() && ports.fits_doubles) {
            const NeuronPlan& neuron = plan.neurons[plan.net.outputs[i]];
            const c::OutputCode code({neuron.bits(), neuron.fraction_bits}, ports.outputs[i]);
            output.rounding =
                c::FloatOutput(code, std::max<Rational>(error - output.bound, 0)).rounding;
        }
        roundings[i] = output.rounding;
    }
    if (std::ranges::count(roundings, 0) == std::ssize(roundings)) return;
    guarantee.widen(roundings, ports.has_room_for_integers
                                   ? "the rounding of outputs to 16-bit integers"
                                   : "the rounding of outputs to floats");
}

}  // namespace satlin
