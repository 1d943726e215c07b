#include "satlin/check/datapath.hpp"

#include "analysis/error_plan.hpp"
#include "backend/engine/datapath.hpp"
#include "ir/tick_graph.hpp"
#include "ir/unread.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/net/step.hpp"
#include "satlin/precision/worst_input.hpp"
#include "verify/datapath/flat.hpp"
#include "verify/datapath/induction.hpp"
#include "verify/datapath/read_back.hpp"
#include "verify/datapath/witness.hpp"

namespace satlin {
namespace {

using checking::Gap;

std::string by_induction(const Net& net, const Datapath& datapath, const CheckLimits& limits) {
    const Plan& plan = *datapath.plan;
    const checking::Invariant invariant =
        checking::prove_by_induction(net, datapath, 4 * plan.graph->nodes.size() + 4096, limits);
    if (invariant.cells < plan.cells) {
        throw Gap("it has room for {} cells, and not {}", invariant.cells, plan.cells);
    }
    if (net.stacks.empty()) {
        return fmt::format("Every neuron is exact for ever, by listing all {} states.",
                           invariant.cases);
    }
    return fmt::format(
        "Every neuron is exact for as long as each stack has at most {} cells, by induction over "
        "{} cases with the stacks' digits as unknowns.",
        plan.cells, invariant.cases);
}

std::string by_counting_bits(const Net& net, const Datapath& datapath) {
    const std::uint64_t ticks =
        std::min(datapath.plan->cells, datapath.plan->ticks.value_or(for_ever));
    const bool may_refuse = checking::prove_exact(net, datapath, ticks);
    return fmt::format(
        "Every neuron is exact {}: the sums have the net's weights, and intervals show that none "
        "overflows or loses a bit.",
        !may_refuse ? "for ever"
        : net.is_first_order()
            ? fmt::format("until it is out of space, which is not before tick {}", ticks)
            : "until a tick is refused");
}

Counterexample as_counterexample(const Net& net, const Plan& plan, MeasuredError worst) {
    State expected = net.initial_state();
    DatapathEngine actual(lower(plan));
    for (const std::vector<Rational>& row : worst.inputs) {
        expected = step(net, expected, row);
        actual.set_inputs(row);
        actual.run(1);
    }
    const std::size_t neuron = worst.halts_differ    ? net.halt.value_or(0)
                               : net.outputs.empty() ? worst.output
                                                     : net.outputs[worst.output];
    const std::uint64_t tick = worst.inputs.size();
    if (net.inputs.empty()) worst.inputs.clear();
    return {{},
            std::move(worst.inputs),
            tick,
            net.neurons[neuron].name,
            expected[neuron],
            actual.value(neuron)};
}

CheckResult check_rounded(const Net& net, const Datapath& datapath) {
    const Plan& plan = *datapath.plan;
    checking::prove_truncated(datapath);
    const std::string lowered = "The sums have the rounded net's weights and none overflows";
    if (!plan.has_bound()) return {Verdict::proved, lowered + "."};
    report_progress("searching for an input that breaks the bound");
    MeasuredError worst = find_worst_input(net, plan);
    if (worst.refutes(plan)) {
        return {Verdict::refuted, "A search found an error above the plan's bound.",
                as_counterexample(net, plan, std::move(worst))};
    }
    return {Verdict::proved,
            lowered + ", so the error analysis applies. A search found no error above its bound."};
}

CheckResult prove(const Net& net, const Datapath& datapath, const CheckLimits& limits) {
    const Plan& plan = *datapath.plan;
    if (!plan.exact) return check_rounded(net, datapath);
    if (net.first_non_dyadic() ||
        net.initial_state() != checking::read_back(datapath).initial_state()) {
        throw Gap("its weights or reset values are not the net's");
    }
    return {Verdict::proved,
            plan.graph ? by_induction(net, datapath, limits) : by_counting_bits(net, datapath)};
}

}  // namespace

CheckResult check_datapath(const Net& source, const Datapath& datapath, const CheckLimits& limits) {
    if (limits.expired()) return out_of_time();
    bool can_run = false;
    try {
        checking::check_shape(source, datapath);
        can_run = true;
        Net net = source;
        net.inputs = datapath.net().inputs;
        empty_unread_lets(net);
        return prove(net, datapath, limits);
    } catch (const Gap& gap) {
        if (limits.expired()) return out_of_time();
        const auto witness =
            can_run ? checking::find_witness(source, datapath, limits) : std::nullopt;
        return {witness ? Verdict::refuted : Verdict::unknown,
                fmt::format("The proof fails because {}, {} run was found that shows it.",
                            gap.what(), witness ? "and a" : "but no"),
                witness};
    }
}

}  // namespace satlin
