#include "satlin/precision/guarantee.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "analysis/describe.hpp"
#include "analysis/interval_union.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/input_grid.hpp"

namespace satlin {
namespace {

std::vector<Range> one_if_alike(std::vector<Range> ranges) {
    if (!ranges.empty() && std::ranges::adjacent_find(ranges, std::not_equal_to()) == ranges.end())
        ranges.resize(1);
    return ranges;
}

std::string conditions_text(const Guarantee::Conditions& conditions) {
    std::vector<std::string> parts;
    if (const std::vector<Range>& ranges = conditions.input_range; !ranges.empty()) {
        std::string inputs =
            ranges.size() > 1 ? "inputs within their ranges"
                              : fmt::format("inputs from {} to {}", format_decimal(ranges[0].low),
                                            format_decimal(ranges[0].high));
        if (conditions.input_bits)
            inputs += *conditions.input_bits == 0
                          ? " that are integers"
                          : fmt::format(" that are multiples of 2^-{}", *conditions.input_bits);
        parts.push_back(inputs);
    }
    if (conditions.cells) parts.push_back(fmt::format("{} cells", *conditions.cells));
    if (conditions.ticks) parts.push_back(fmt::format("{} ticks", *conditions.ticks));
    if (!conditions.ticks && !conditions.cells) parts.emplace_back("ever");
    return fmt::format("for {}", fmt::join(parts, ", and for "));
}

}  // namespace

void Guarantee::widen(const std::vector<Rational>& errors, const std::string& cause) {
    if (!bound) return;
    if (outputs.empty()) *bound += errors.empty() ? 0 : std::ranges::max(errors);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        outputs[i].bound += errors.at(errors.size() == 1 ? 0 : i);
        bound = std::max(*bound, outputs[i].bound);
    }
    evidence = kind == Kind::exact ? cause : evidence + ", and " + cause;
    kind = Kind::proved;
}

Guarantee guarantee_of(const Plan& plan, const ModelPorts* ports) {
    const Net& net = plan.net;
    const bool promises = plan.exact || (plan.has_bound() && !net.outputs.empty());
    // A plan that has no widths stands for values of any length.
    Plan bounded{.net = {.outputs = net.outputs},
                 .neurons = plan.neurons,
                 .output_errors = plan.output_errors};
    bounded.neurons.resize(net.neurons.size(), {.fraction_bits = max_input_bits});
    State errors = ports != nullptr ? ports->user_errors(bounded) : plan.output_errors;
    for (std::size_t i = errors.size(); i < net.outputs.size(); ++i)
        errors.push_back(ports != nullptr ? ports->outputs[i].scale : 1);
    Guarantee made{.bound = promises || !errors.empty() ? 0 : 1};
    for (std::size_t i = 0; i < errors.size(); ++i) {
        made.outputs.push_back({net.neurons[net.outputs[i]].name, errors[i]});
        made.bound = std::max(*made.bound, errors[i]);
    }
    made.kind = plan.exact && made.bound == 0 ? Guarantee::Kind::exact : Guarantee::Kind::proved;
    made.evidence = made.kind == Guarantee::Kind::exact ? "nothing is rounded"
                    : promises                          ? "worst-case error analysis"
                                                        : "only the range of the values";
    const auto [cells, ticks] = conditions_of(plan);
    made.conditions = {.ticks = ticks, .cells = cells};
    if (ports != nullptr && ports->steps) made.conditions.ticks = ports->steps;
    std::vector<Range>& ranges = made.conditions.input_range;
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const Range range = input_range_of(net.inputs[i], plan.input_range);
        ranges.push_back(ports != nullptr ? ports->inputs[i].to_user(range) : range);
    }
    ranges = one_if_alike(ranges);
    return made;
}

std::string_view to_string(Guarantee::Kind kind) {
    return std::array{"exact", "proved", "tested"}.at(static_cast<std::size_t>(kind));
}

std::string to_string(const Guarantee& guarantee) {
    const std::string conditions = conditions_text(guarantee.conditions);
    if (guarantee.kind == Guarantee::Kind::exact)
        return fmt::format("Every neuron is exact, {}.", conditions);
    if (!guarantee.bound) {
        return fmt::format("Nothing wraps, {}. No error bound is proved; it was tested: {}.",
                           conditions, guarantee.evidence);
    }
    return fmt::format("Every {} is proved to be within {} of the source's, {}. Evidence: {}.",
                       guarantee.outputs.empty() ? "neuron" : "output",
                       rounded_up(*guarantee.bound), conditions, guarantee.evidence);
}

void add_bound(Json& fields, const Guarantee& guarantee) {
    fields["guarantee"] = to_string(guarantee.kind);
    fields["exact"] = guarantee.kind == Guarantee::Kind::exact;
    if (guarantee.bound) fields["error_bound"] = rounded_up(*guarantee.bound);
}

void add_guarantee(Json& fields, const Guarantee& guarantee) {
    add_bound(fields, guarantee);
    fields["evidence"] = guarantee.evidence;
    const auto& [ranges, input_bits, ticks, cells] = guarantee.conditions;
    Json& conditions = fields["conditions"] = Json::object();
    if (!ranges.empty()) conditions["input_range"] = format_ranges(ranges);
    if (input_bits) conditions["input_bits"] = *input_bits;
    if (ticks) conditions["ticks"] = *ticks;
    if (cells) conditions["cells"] = *cells;
}

std::string format_ranges(const std::vector<Range>& ranges) {
    // A decimal that does not end is written as a fraction, so that the text can be given again.
    const auto exactly = [](const Rational& value) {
        const std::string decimal = format_decimal(value);
        return parse_rational(decimal) == value ? decimal : format_fraction(value);
    };
    std::string text;
    for (const Range& range : one_if_alike(ranges))
        text += (text.empty() ? "" : ",") + exactly(range.low) + ":" + exactly(range.high);
    return text;
}

Bits widest_fraction_bits(const Plan& plan) {
    Bits most = 0;
    for (const NeuronPlan& neuron : plan.neurons) most = std::max(most, neuron.fraction_bits);
    for (const auto& [let, own] : plan.lets) most = std::max(most, own.fraction_bits);
    return most;
}

double rounded_up(const Rational& value) {
    return above(value);
}

}  // namespace satlin
