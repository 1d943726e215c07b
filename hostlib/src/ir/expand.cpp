// With k ticks a step, the net runs k copies of the graph in turn. They all see the same inputs and
// so agree, and the net needs no clock.

#include "ir/expand.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "ir/curve.hpp"
#include "ir/input_grid.hpp"
#include "ir/nodes.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// A pipeline that would be longer gives way to more ticks a step.
constexpr std::int64_t longest_pipeline = 256;

class Expander {
public:
    Expander(const Net& graph, const std::function<RampSum(const Curve&)>& ramps_for)
        : graph_(graph), stages_(graph.slots()), holders_(graph.slots()), rests_(graph.slots()) {
        std::iota(holders_.begin(), holders_.end(), 0);
        std::size_t total = 0;
        for (std::size_t node = 0; node < computed_nodes(graph); ++node) {
            if (operation_of(graph, node) == Operation::clamp) stages_[node].ramps = &clamp_;
            if (operation_of(graph, node) != Operation::curve) continue;
            const Curve& curve = graph.lets[signal_of(graph, node).index].curve;
            if (!curves_.contains(curve)) curves_[curve] = ramps_for(curve);
            stages_[node].ramps = &curves_[curve];
            check_signal_count(total += curves_[curve].ramps.size());
        }
        for (std::size_t i = 0; i < graph.neurons.size(); ++i) share_stage(i);
    }

    Expansion run() && {
        while (!schedule()) ++ticks_;
        std::int64_t latest = 0;
        for (const std::size_t output : graph_.outputs) latest = std::max(latest, shown_at(output));
        const std::int64_t first_shown = latest / ticks_ * ticks_;
        declare(first_shown);
        for (std::size_t node = 0; node < computed_nodes(graph_); ++node) {
            report_progress("expanding curves into neurons", node, computed_nodes(graph_));
            if (stages_[node].ramps != nullptr) connect(node);
        }
        for (const std::size_t output : graph_.outputs) show(output, first_shown);

        Expansion result{std::move(builder_).build(), static_cast<std::uint64_t>(ticks_),
                         static_cast<std::uint64_t>(latest / ticks_)};
        result.net.inputs = graph_.inputs;
        for (const std::size_t holder : holders_) {
            result.neurons.push_back(stages_[holder].neurons);
            result.times.push_back(stages_[holder].time);
        }
        return result;
    }

private:
    /// An input, a neuron, a clamp or a curve. Other lets are worked out where they are read.
    struct Stage {
        const RampSum* ramps = nullptr;
        /// If a neuron of the graph has this value, what each ramp holds before the first step.
        std::optional<Rational> start;
        std::int64_t time = 0;
        std::string name;
        std::vector<std::size_t> neurons;
        /// Its value, and copies of that which are each a tick later.
        std::vector<Signal> taps;
    };

    void share_stage(std::size_t neuron) {
        const Rational& init = graph_.neurons[neuron].init;
        stages_[neuron].start = init;
        const std::optional<std::size_t> kept = kept_node(graph_, neuron);
        if (!kept || stages_[*kept].start) return;
        Rational rise;
        for (const RampSum::Ramp& ramp : stages_[*kept].ramps->ramps) rise += ramp.height;
        const Rational start = (init - stages_[*kept].ramps->base) / rise;
        if (!Range{}.contains(start)) return;
        stages_[*kept].start = start;
        stages_[neuron].ramps = nullptr;
        holders_[neuron] = *kept;
    }

    Stage& stage_of(Signal signal) { return stages_[holders_[node_of(graph_, signal)]]; }

    /// The first time at which a signal can be read with no delay line.
    std::int64_t ready_at(Signal signal) {
        const Stage& stage = stage_of(signal);
        if (stage.ramps == nullptr) return stage.time;
        return stage.time + 1 - (signal.kind == Signal::Kind::neuron ? ticks_ : 0);
    }

    /// Gives each stage its earliest time. False if some loop is too long for the ticks a step.
    bool schedule() {
        for (Stage& stage : stages_) stage.time = 0;
        const std::size_t count = computed_nodes(graph_);
        for (std::int64_t pass = 0; pass < longest_pipeline; ++pass) {
            bool moved = false;
            for (std::size_t i = 0; i < count; ++i) {
                const std::size_t node = (i + graph_.neurons.size()) % count;
                if (holders_[node] != node) continue;
                for (const Term& term : form_of(graph_, node).terms) {
                    if (ready_at(term.source) <= stages_[node].time) continue;
                    stages_[node].time = ready_at(term.source);
                    moved = true;
                }
            }
            if (!moved) return true;
        }
        return false;
    }

    /// No one neuron holds a curve's value, so one that shows it takes another tick.
    std::int64_t shown_at(std::size_t output) {
        const Stage& stage = stage_of(neuron_signal(output));
        return stage.time + (stage.ramps == &clamp_ ? 0 : 1);
    }

    bool is_own_port(std::size_t output, std::int64_t first_shown) {
        const Stage& stage = stage_of(neuron_signal(output));
        return stage.ramps == &clamp_ && stage.time >= first_shown;
    }

    std::string fresh(std::string name) {
        while (!taken_.insert(name).second) name += '_';
        return name;
    }

    Rational& rest_of(Signal signal) { return rests_[graph_.slot(signal)]; }

    /// Until its time comes, a stage rests at a value that is known.
    void declare(std::int64_t first_shown) {
        for (const Input& input : graph_.inputs) {
            const Signal signal = builder_.input(fresh(input.name), input.fraction_bits);
            const auto [first, last] = input_grid(input, {});
            rest_of(signal) = scaled((first + last) / 2, -input.fraction_bits);
            stage_of(signal) = {.name = input.name, .taps = {signal}};
        }
        for (const std::size_t output : graph_.outputs) {
            const std::string name = fresh(graph_.neurons[output].name);
            if (is_own_port(output, first_shown)) stage_of(neuron_signal(output)).name = name;
        }
        for (std::size_t i = 0; i < graph_.neurons.size(); ++i) {
            rest_of(neuron_signal(i)) = graph_.neurons[i].init;
            declare_stage(neuron_signal(i));
        }
        for (std::size_t i = 0; i < graph_.lets.size(); ++i) {
            const Let& let = graph_.lets[i];
            const bool has_zero_operand = let.has_operands() && rest_of(let.right()) == 0;
            rest_of(let_signal(i)) = let.is_activation() ? declare_stage(let_signal(i))
                                     : has_zero_operand  ? 0
                                                         : evaluate(graph_, let, rests_);
        }
    }

    /// Returns its value at rest.
    Rational declare_stage(Signal signal) {
        Stage& stage = stage_of(signal);
        const bool is_new = stage.taps.empty();
        const bool is_clamp = stage.ramps == &clamp_;
        if (stage.name.empty()) stage.name = fresh(graph_.name(signal));
        const Rational sum =
            stage.start ? 0 : evaluate(graph_, graph_.lets[signal.index].form, rests_);
        Rational rest = stage.ramps->base;
        Form total = rest;
        for (const auto& [steepness, shift, height] : stage.ramps->ramps) {
            const Rational init = stage.start.value_or(saturate(steepness * sum + shift));
            rest += height * init;
            if (!is_new) continue;
            const Signal neuron = builder_.neuron(
                is_clamp ? stage.name
                         : fresh(fmt::format("{}_ramp{}", stage.name, stage.neurons.size())));
            builder_.init(neuron, init);
            stage.neurons.push_back(neuron.index);
            total.terms.push_back({neuron, height});
        }
        if (is_new)
            stage.taps = {is_clamp ? total.terms[0].source : builder_.let(stage.name, total)};
        return rest;
    }

    Signal copy(const std::string& name, const Form& source, const Rational& init) {
        const Signal neuron = builder_.neuron(name, sat(source));
        builder_.init(neuron, init);
        return neuron;
    }

    Signal delayed(Signal signal, std::size_t lag) {
        Stage& stage = stage_of(signal);
        while (stage.taps.size() <= lag) {
            const std::string name = fresh(fmt::format("{}_lag{}", stage.name, stage.taps.size()));
            stage.taps.push_back(copy(name, stage.taps.back(), rest_of(signal)));
        }
        return stage.taps[lag];
    }

    /// The signal of the net that has this one's value at that time.
    Signal read(Signal signal, std::int64_t time) {
        if (signal.kind != Signal::Kind::let || stage_of(signal).ramps != nullptr)
            return delayed(signal, time - ready_at(signal));
        if (const auto found = lets_.find({signal, time}); found != lets_.end())
            return found->second;
        const Let& let = graph_.lets[signal.index];
        Form left = let.has_operands() ? read(let.left(), time) : read_form(let.form, time);
        Form right = let.has_operands() ? read(let.right(), time) : Form();
        return lets_[{signal, time}] =
                   builder_.let(fresh(let.name), let.operation, std::move(left), std::move(right));
    }

    Form read_form(Form form, std::int64_t time) {
        for (Term& term : form.terms) term.source = read(term.source, time);
        return form;
    }

    /// Reads as 1 in the first `ticks` ticks, and then as 0.
    Form cold(std::size_t ticks) {
        while (cold_.size() <= ticks)
            cold_.emplace_back(copy(fresh(fmt::format("cold{}", cold_.size())), cold_.back(), 1));
        return cold_[ticks];
    }

    void connect(std::size_t node) {
        const Stage& stage = stages_[node];
        const Rational at_rest = evaluate(graph_, form_of(graph_, node), rests_);
        Form sum = read_form(form_of(graph_, node), stage.time);
        if (stage.ramps != &clamp_) sum = builder_.let(fresh(stage.name + "_sum"), std::move(sum));
        for (std::size_t i = 0; i < stage.neurons.size(); ++i) {
            const RampSum::Ramp& ramp = stage.ramps->ramps[i];
            Form own = ramp.steepness * sum + ramp.shift;
            const Rational idle = ramp.steepness * at_rest + ramp.shift;
            if (stage.start && saturate(idle) != *stage.start)
                own += Rational(*stage.start - idle) * cold(stage.time);
            builder_.update(neuron_signal(stage.neurons[i]), sat(std::move(own)));
        }
    }

    void show(std::size_t output, std::int64_t first_shown) {
        const Signal signal = neuron_signal(output);
        if (is_own_port(output, first_shown)) return builder_.output(delayed(signal, 0));
        const std::int64_t lag =
            std::max(first_shown, shown_at(output)) - stage_of(signal).time - 1;
        builder_.output(copy(graph_.name(signal), delayed(signal, lag), rest_of(signal)));
    }

    const Net& graph_;
    const RampSum clamp_{0, {{1, 0, 1}}};
    std::map<Curve, RampSum> curves_;
    /// By node.
    std::vector<Stage> stages_;
    std::vector<std::size_t> holders_;
    /// By slot.
    std::vector<Rational> rests_;
    std::int64_t ticks_ = 1;
    NetBuilder builder_;
    std::set<std::string> taken_;
    std::map<std::pair<Signal, std::int64_t>, Signal> lets_;
    std::vector<Form> cold_{Form()};
};

}  // namespace

RampSum ramps_of(const Curve& curve) {
    const Knots knots(curve);
    if (std::cmp_greater(knots.last - knots.first, max_signals)) {
        throw LimitError("a {} within 2^-{} takes more than {} ramps", to_string(curve.function),
                         curve.bits, max_signals);
    }
    RampSum sum{knots.value(knots.first)};
    Rational reached = sum.base;
    for (std::int64_t knot = knots.first; knot < knots.last; ++knot) {
        const Rational rise = knots.value(knot + 1) - reached;
        if (rise != 0) sum.ramps.push_back({scaled(1, knots.spacing_bits), -knot, rise});
        reached += rise;
    }
    return sum;
}

Expansion expand(const Net& graph, const std::function<RampSum(const Curve&)>& ramps) {
    if (std::ranges::any_of(graph.lets, &Let::is_activation)) {
        if (graph.halt) throw InputError("a net with clamps or curves that halts has no expansion");
        return Expander(graph, ramps).run();
    }
    Expansion same{graph};
    same.neurons.resize(graph.slots());
    same.times.resize(graph.slots());
    for (std::size_t i = 0; i < graph.neurons.size(); ++i) same.neurons[i] = {i};
    return same;
}

}  // namespace satlin
