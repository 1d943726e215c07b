// Builds a net's TickGraph by symbolic execution. A node is a set of states: each stack is an
// unknown of which only the top digits may be known, and every other neuron is a constant. A tick
// is worked out for each row of inputs, and branches on a stack's next digit whenever a clamp
// depends on it. If finitely many nodes are reached, that proves the net's stack claims by
// induction.

#include <algorithm>
#include <utility>

#include "analysis/explore/graph_builder.hpp"
#include "analysis/explore/sparse_sums.hpp"
#include "analysis/explore/trial.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace exploring {
namespace {

using Arm = TickGraph::Arm;
constexpr std::uint32_t none = TickGraph::none;
constexpr std::uint32_t max_lookahead = 4;
constexpr std::int64_t max_input_cases = 4097;
constexpr std::size_t nodes_between_reports = 1 << 14;

/// The limit grows with the net. A net with no stack claims seldom has few states, so it gets
/// little.
std::uint64_t work_allowed(const Net& net) {
    if (net.stacks.empty()) return 100'000 + 1'000 * net.slots();
    return std::min<std::uint64_t>(20'000'000 + 100'000 * net.slots(), 4'000'000'000);
}

class Explorer {
public:
    /// `memory` is how much of each stack's top a node remembers. Guessed claims have a `trial`.
    Explorer(const Net& net, const Range& input_range, std::uint32_t memory,
             Trial* trial = nullptr);
    TickGraph run() &&;

private:
    /// A neuron that is not yet known to be 0 in the tick being worked out.
    struct Candidate {
        std::uint32_t neuron;
        /// 0 while it depends on unknown digits.
        Fixed value;
    };

    void add_initial_node();
    void require_short_values() const;
    void spend(std::uint64_t work);
    Arm branch_on_inputs(std::size_t input);
    Arm apply_weights();
    Arm settle(std::size_t first);
    std::optional<std::size_t> decide(Candidate& candidate) const;
    std::size_t most_telling_stack(std::uint32_t neuron) const;
    Arm branch_on_stack(std::size_t stack, std::size_t first, std::uint32_t asker);
    Arm end_tick(std::size_t first);
    const std::string& name(std::uint32_t neuron) const { return net_.neurons[neuron].name; }

    const Net& net_;
    std::uint32_t memory_;
    Trial* trial_;
    std::uint64_t allowed_;
    std::vector<InputGrid> grids_;
    std::vector<Claim> claims_;
    /// By neuron: the stack that it is a copy of.
    std::vector<std::uint32_t> stack_of_;
    SparseSums sums_;
    GraphBuilder builder_;
    std::uint64_t work_ = 0;
    /// The part of the work that has been taken off the trial's allowance.
    std::uint64_t paid_ = 0;

    // The tick being worked out.
    TickGraph::Node from_;
    std::vector<Fixed> inputs_;
    std::vector<KnownTop> tops_;
    /// A run of candidates for each level of the decision tree.
    std::vector<Candidate> candidates_;

    // The tick's result. These are members only so that their storage is reused.
    Values next_values_;
    std::vector<std::uint32_t> takers_;
    std::vector<TickGraph::Holder> next_holders_;
    std::vector<KnownTop> next_tops_;
    std::vector<TickGraph::Edit> edits_;
};

Explorer::Explorer(const Net& net, const Range& input_range, std::uint32_t memory, Trial* trial)
    : net_(net),
      memory_(memory),
      trial_(trial),
      allowed_(work_allowed(net)),
      stack_of_(net.neurons.size(), none),
      sums_(net),
      inputs_(net.inputs.size()) {
    std::int64_t cases = 1;
    for (const Input& input : net.inputs) {
        grids_.push_back(input_grid(input, input_range));
        cases *= std::min(grids_.back().last - grids_.back().first + 1, max_input_cases + 1);
        if (cases > max_input_cases) {
            throw TooLarge("the inputs have more than {} combinations", max_input_cases);
        }
    }
    for (std::uint32_t s = 0; s < net.stacks.size(); ++s) {
        claims_.emplace_back(net, s, trial != nullptr);
        for (const std::size_t copy : net.stacks[s].copies) stack_of_[copy] = s;
    }
}

void Explorer::add_initial_node() {
    for (std::uint32_t i = 0; i < net_.neurons.size(); ++i) {
        const Rational& init = net_.neurons[i].init;
        if (stack_of_[i] == none && init != 0) next_values_.emplace_back(i, to_fixed(init));
    }
    for (Claim& claim : claims_) {
        next_holders_.push_back(claim.holder(claim.first_holder(), next_values_));
        next_tops_.push_back(claim.first_top(memory_));
    }
    builder_.node(next_values_, next_holders_, next_tops_);
}

void Explorer::require_short_values() const {
    for (const auto& [neuron, value] : from_.values) {
        if (point - std::countr_zero(static_cast<std::uint64_t>(value)) > trial_->longest[neuron])
            throw Lack(Lack::Kind::stack, 0, neuron, "a value is long");
    }
}

void Explorer::spend(std::uint64_t work) {
    work_ += work;
    const std::uint64_t total = work_ + sums_.work();
    if (total > allowed_ || (trial_ != nullptr && total - paid_ > trial_->work_left))
        throw TooLarge("it has too many states to list");
    if (trial_ != nullptr) trial_->work_left -= total - std::exchange(paid_, total);
}

TickGraph Explorer::run() && {
    if (net_.halt && stack_of_[*net_.halt] != none) throw Unproved("the halt neuron holds a stack");
    add_initial_node();
    std::vector<TickGraph::Node>& nodes = builder_.graph.nodes;
    std::size_t explored = 0;
    while (auto unexplored = builder_.take_unexplored()) {
        const std::uint32_t node = unexplored->first;
        if (++explored % nodes_between_reports == 0)
            report_progress("states of the net listed", explored);
        from_ = nodes[node];
        tops_ = std::move(unexplored->second);
        nodes[node].halted =
            net_.halt && std::binary_search(from_.values.begin(), from_.values.end(),
                                            Values::value_type(*net_.halt, one));
        if (nodes[node].halted) continue;
        if (trial_ != nullptr) require_short_values();
        const Arm tick = branch_on_inputs(0);
        nodes[node].tick = tick;
    }
    for (Claim& claim : claims_) builder_.graph.stacks.push_back(std::move(claim).facts());
    return std::move(builder_.graph);
}

Arm Explorer::branch_on_inputs(std::size_t input) {
    if (input == inputs_.size()) return apply_weights();
    std::vector<Arm> arms;
    for (std::int64_t code = grids_[input].first; code <= grids_[input].last; ++code) {
        inputs_[input] = code * power_of_two(-net_.inputs[input].fraction_bits);
        arms.push_back(branch_on_inputs(input + 1));
    }
    return builder_.branch({true, static_cast<std::uint32_t>(input)}, arms);
}

Arm Explorer::apply_weights() {
    sums_.clear();
    for (std::uint32_t i = 0; i < inputs_.size(); ++i) {
        sums_.add({Signal::Kind::input, i}, 0, inputs_[i]);
    }
    for (const auto& [neuron, value] : from_.values) sums_.add(neuron_signal(neuron), 0, value);
    for (std::size_t s = 0; s < claims_.size(); ++s) {
        const TickGraph::Holder& holder = from_.holders[s];
        if (holder.neuron == none) continue;
        const Fixed share = power_of_two(-holder.scale);
        sums_.add(neuron_signal(holder.neuron), 0, times(share, -holder.rest));
        sums_.add(neuron_signal(holder.neuron), 1 + s, share);
    }
    candidates_.clear();
    for (const std::uint32_t neuron : sums_.finish(tops_)) candidates_.push_back({neuron, 0});
    return settle(0);
}

/// Works out the rest of the tick from the candidates that begin at `first`.
Arm Explorer::settle(std::size_t first) {
    const std::size_t end = candidates_.size();
    spend(50 + end - first);

    std::optional<std::pair<std::size_t, std::uint32_t>> question;
    for (std::size_t i = first; i < end; ++i) {
        Candidate candidate = candidates_[i];
        const std::optional<std::size_t> stack =
            candidate.value == 0 ? decide(candidate) : std::nullopt;
        if (stack && !question) question = {*stack, candidate.neuron};
        if (stack || candidate.value != 0) candidates_.push_back(candidate);
    }
    const Arm arm =
        question ? branch_on_stack(question->first, end, question->second) : end_tick(end);
    candidates_.resize(end);
    return arm;
}

/// Sets the candidate's value, or returns the stack that must be read further to tell it.
/// A copy that carries its stack is only marked, with the value 1.
std::optional<std::size_t> Explorer::decide(Candidate& candidate) const {
    const Fixed* sum = sums_.sum(candidate.neuron);
    const Bounds range = bounds(sum, tops_);
    const std::uint32_t own = stack_of_[candidate.neuron];
    if (own != none && range.low >= one) throw Unproved("'{}' can reach 1", name(candidate.neuron));
    if (own != none && sum[1 + own] != 0) {
        if (range.below(0)) return std::nullopt;
        const bool own_digits_only =
            range.high - range.low == times(sum[1 + own], tops_[own].spread());
        if (range.low >= 0 && range.below(one) && own_digits_only) {
            candidate.value = one;
            return std::nullopt;
        }
    } else if (range.high <= 0 || range.low >= one || range.low == range.high) {
        candidate.value = std::clamp<Fixed>(range.low, 0, one);
        return std::nullopt;
    }
    return most_telling_stack(candidate.neuron);
}

/// The stack whose unknown digits can move this neuron's sum the most.
std::size_t Explorer::most_telling_stack(std::uint32_t neuron) const {
    std::size_t best = 0;
    Fixed most = 0;
    for (std::size_t s = 0; s < tops_.size(); ++s) {
        const Fixed sway = std::abs(times(sums_.sum(neuron)[1 + s], tops_[s].spread()));
        if (sway > most) std::tie(best, most) = std::pair(s, sway);
    }
    return best;
}

Arm Explorer::branch_on_stack(std::size_t stack, std::size_t first, std::uint32_t asker) {
    const KnownTop known = tops_[stack];
    if (known.count >= max_lookahead) {
        throw Lack(Lack::Kind::copy, stack, asker,
                   fmt::format("the top {} digits of stack '{}' do not settle '{}'", max_lookahead,
                               claims_[stack].name(), name(asker)));
    }
    std::vector<Arm> arms;
    for (std::size_t symbol = 0; symbol < claims_[stack].symbol_count(); ++symbol) {
        tops_[stack] = claims_[stack].extended(known, symbol);
        arms.push_back(settle(first));
    }
    tops_[stack] = known;
    return builder_.branch({false, static_cast<std::uint32_t>(stack), known.count}, arms);
}

Arm Explorer::end_tick(std::size_t first) {
    next_values_.clear();
    takers_.assign(claims_.size(), none);
    for (std::size_t i = first; i < candidates_.size(); ++i) {
        const auto [neuron, value] = candidates_[i];
        const std::uint32_t stack = stack_of_[neuron];
        if (stack == none) {
            next_values_.emplace_back(neuron, value);
        } else if (std::exchange(takers_[stack], neuron) != none) {
            throw Unproved("stack '{}' can be in two copies at once", claims_[stack].name());
        }
    }
    edits_.clear();
    for (std::size_t s = 0; s < claims_.size(); ++s) {
        const std::uint32_t giver = from_.holders[s].neuron;
        const TickGraph::Holder holder = claims_[s].holder(takers_[s], next_values_);
        std::optional<Claim::Outcome> outcome;
        if (holder.neuron == none) {
            outcome = claims_[s].drop(holder);
        } else {
            const Fixed* sum = sums_.sum(holder.neuron);
            const Fixed constant = bounds(sum, tops_).low - times(sum[1 + s], tops_[s].prefix);
            outcome = sum[1 + s] == 0
                          ? claims_[s].restart(holder, constant)
                          : claims_[s].carry(giver, holder, constant, sum[1 + s], tops_[s]);
        }
        if (!outcome) return branch_on_stack(s, first, holder.neuron);
        next_holders_[s] = holder;
        next_tops_[s] = outcome->top.first(memory_);
        TickGraph::Edit& edit = outcome->edit;
        edit.clears = edit.clears && giver != none;
        if (edit.clears || edit.pops > 0 || !edit.pushes.empty()) edits_.push_back(std::move(edit));
    }
    return builder_.end_tick(builder_.node(next_values_, next_holders_, next_tops_), edits_);
}

}  // namespace

TickGraph explore_guess(const Net& net, const Range& input_range, std::uint32_t memory,
                        Trial& trial) {
    return Explorer(net, input_range, memory, &trial).run();
}

}  // namespace exploring

std::variant<TickGraph, std::string> explore(const Net& net, const Range& input_range) {
    if (!net.is_first_order()) return "the net is not first-order";
    // Some nets act on a digit some ticks after reading it, so a failure is retried with more
    // memory.
    for (std::uint32_t memory = 0;; ++memory) {
        try {
            return exploring::Explorer(net, input_range, memory).run();
        } catch (const exploring::TooLarge& failure) {
            return failure.what();
        } catch (const exploring::Unproved& failure) {
            if (net.stacks.empty() || memory == exploring::max_memory) return failure.what();
        }
    }
}

}  // namespace satlin
