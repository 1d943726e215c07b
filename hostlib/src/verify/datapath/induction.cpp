// Proves a Datapath with stacks exact, by symbolic execution of it and of its net side by side.
// This repeats the method of analysis/explore on purpose, in separate code, so that it does not
// trust the TickGraph from which the Datapath was made.

#include "verify/datapath/induction.hpp"

#include <algorithm>
#include <set>

#include "verify/datapath/read_back.hpp"
#include "verify/datapath/stack_view.hpp"
#include "verify/signals.hpp"

namespace satlin::checking {
namespace {

using exploring::one;

constexpr std::uint32_t max_memory = 2;
constexpr std::uint32_t max_lookahead = 6;
constexpr std::size_t max_rows = 1 << 16;

class TooManyCases : public Gap {
public:
    using Gap::Gap;
};

/// 2^exponent, or less where a Fixed cannot hold that.
Fixed limit_of(Bits exponent) {
    return exponent < -exploring::point ? 0 : exploring::power_of_two(std::min<Bits>(exponent, 30));
}

/// The clamped value, if it is the same throughout.
std::optional<Fixed> clamped(const Bounds& sum) {
    if (sum.high > 0 && sum.low < one && sum.low != sum.high) return std::nullopt;
    return std::clamp<Fixed>(sum.low, 0, one);
}

class Induction {
public:
    /// `memory` is how much of each stack's top a case remembers.
    Induction(const Net& net, const Datapath& datapath, const Net& lowered, std::uint32_t memory);

    void add_start(const State& state);
    Invariant close(std::size_t most_cases, const CheckLimits& limits);

private:
    /// A set of states: the value of each neuron that holds no stack, and what is known of each
    /// stack.
    struct Case {
        Values values;
        std::vector<Held> stacks;
    };

    /// What is known so far of the next state.
    struct Outcome {
        Values values;
        /// The Datapath's sums that depend on digits not yet known.
        std::vector<std::uint32_t> open;
        /// The copies that hold a stack, with their values; 0 for one that carries it on.
        Values takers;
    };

    void group_sums();
    bool is_quiet(std::uint32_t slot) const;
    const std::vector<std::uint32_t>& sums_to_decide();
    void add(Case next);
    void take_tick(const std::vector<Fixed>& inputs);
    void settle(Outcome outcome);
    void split(std::size_t stack, const Outcome& outcome, std::uint32_t asker);
    std::size_t most_telling_stack(std::uint32_t slot) const;
    bool decide(std::uint32_t slot, Outcome& outcome) const;
    bool decide_copy(std::uint32_t neuron, const Bounds& exact, const Bounds& lowered,
                     Outcome& outcome) const;
    bool decide_constant(std::uint32_t neuron, const Bounds& exact, const Bounds& lowered,
                         Outcome& outcome) const;
    void end_tick(Outcome& outcome);

    const AffineSums& lowered_sums() const { return lowered_sums_ ? *lowered_sums_ : exact_sums_; }
    std::string name(std::uint32_t slot) const;

    const Net& net_;
    const Datapath& datapath_;
    std::uint32_t memory_;
    std::uint32_t first_neuron_;
    AffineSums exact_sums_;
    /// The Datapath's sums, if they differ from the net's.
    std::optional<AffineSums> lowered_sums_;
    std::vector<StackView> stacks_;
    /// By neuron.
    std::vector<std::uint32_t> stack_of_;
    /// By slot: the least value that the sum's format holds, and the least above those.
    std::vector<std::pair<Fixed, Fixed>> formats_;
    /// Slots whose sums are the same, in both nets and in format, unless they are touched.
    std::vector<std::vector<std::uint32_t>> groups_;
    /// The slots that are in no group: the copies, and the sums that are like no other.
    std::vector<std::uint32_t> ungrouped_;

    std::set<std::vector<Fixed>> seen_;
    std::vector<Case> waiting_;

    // The tick being worked out.
    Case from_;
    std::vector<KnownTop> tops_;
    std::vector<KnownTop> windows_;
    std::vector<std::uint32_t> to_decide_;
};

Induction::Induction(const Net& net, const Datapath& datapath, const Net& lowered,
                     std::uint32_t memory)
    : net_(net),
      datapath_(datapath),
      memory_(memory),
      first_neuron_(net.inputs.size()),
      exact_sums_(net),
      stack_of_(net.neurons.size(), nobody),
      formats_(first_neuron_) {
    if (!have_same_forms(net, lowered)) lowered_sums_.emplace(lowered);
    for (const StackClaim& claim : net.stacks) {
        for (const std::uint32_t copy : stacks_.emplace_back(net, claim, datapath).copies()) {
            stack_of_[copy] = stacks_.size() - 1;
        }
    }
    const auto add_format = [&](const Format& format) {
        const Fixed limit = limit_of(top_exponent(format));
        formats_.emplace_back(format.is_signed ? -limit : 0, limit);
    };
    for (std::uint32_t i = 0; i < net.neurons.size(); ++i) {
        add_format(datapath.registers[i].sum.format);
        if (stack_of_[i] == nobody ? datapath.registers[i].copy.has_value() : net.halt == i) {
            throw Gap("'{}' cannot hold a stack", net.neurons[i].name);
        }
    }
    for (const Sum& let : datapath.lets) add_format(let.format);
    group_sums();
}

void Induction::group_sums() {
    using Likeness = std::tuple<bool, std::pair<Fixed, Fixed>, AffineSums::Base, AffineSums::Base>;
    std::map<Likeness, std::vector<std::uint32_t>> alike;
    for (std::uint32_t slot = first_neuron_; slot < formats_.size(); ++slot) {
        const bool is_neuron = slot - first_neuron_ < net_.neurons.size();
        if (is_neuron && stack_of_[slot - first_neuron_] != nobody) {
            ungrouped_.push_back(slot);
            continue;
        }
        const AffineSums::Base exact = is_neuron ? exact_sums_.base(slot) : AffineSums::Base{};
        alike[{is_neuron, formats_[slot], exact, lowered_sums().base(slot)}].push_back(slot);
    }
    for (auto& [likeness, slots] : alike) {
        if (slots.size() == 1) ungrouped_.push_back(slots.front());
        if (slots.size() > 1) groups_.push_back(std::move(slots));
    }
}

/// Whether an untouched sum like this one fits its format and, as a neuron, is 0 in both nets.
bool Induction::is_quiet(std::uint32_t slot) const {
    const Bounds lowered = lowered_sums().base_bounds(slot, windows_);
    const auto [least, limit] = formats_[slot];
    if (lowered.low < least || !lowered.below(limit)) return false;
    return slot - first_neuron_ >= net_.neurons.size() ||
           (lowered.high <= 0 && exact_sums_.base_bounds(slot, tops_).high <= 0);
}

/// The slots, ascending, whose sums may overflow or give a neuron that is not 0.
const std::vector<std::uint32_t>& Induction::sums_to_decide() {
    to_decide_ = ungrouped_;
    const auto include = [&](const std::vector<std::uint32_t>& slots) {
        to_decide_.insert(to_decide_.end(), slots.begin(), slots.end());
    };
    include(lowered_sums().touched());
    if (lowered_sums_) {
        for (const std::uint32_t slot : exact_sums_.touched()) {
            if (slot - first_neuron_ < net_.neurons.size()) to_decide_.push_back(slot);
        }
    }
    for (const std::vector<std::uint32_t>& group : groups_) {
        if (!is_quiet(group.front())) include(group);
    }
    std::ranges::sort(to_decide_);
    to_decide_.erase(std::unique(to_decide_.begin(), to_decide_.end()), to_decide_.end());
    return to_decide_;
}

std::string Induction::name(std::uint32_t slot) const {
    const std::size_t index = slot - first_neuron_;
    const std::size_t neurons = net_.neurons.size();
    return datapath_.net().name(index < neurons ? neuron_signal(index)
                                                : let_signal(index - neurons));
}

void Induction::add_start(const State& state) {
    Case start;
    for (std::uint32_t i = 0; i < state.size(); ++i) {
        if (stack_of_[i] != nobody || state[i] == 0) continue;
        if (fraction_bits(state[i]) > datapath_.registers[i].format.fraction) {
            throw Gap("'{}' is too narrow for its initial value", net_.neurons[i].name);
        }
        start.values.emplace_back(i, exploring::to_fixed(state[i]));
    }
    for (StackView& stack : stacks_) start.stacks.push_back(stack.start(state, start.values));
    add(std::move(start));
}

void Induction::add(Case next) {
    if (net_.halt && std::ranges::binary_search(next.values, Values::value_type(*net_.halt, one))) {
        return;
    }
    std::vector<Fixed> key;
    key.reserve(4 * next.stacks.size() + 2 * next.values.size());
    for (const auto& [neuron, value] : next.values) key.insert(key.end(), {neuron, value});
    for (auto& [holder, top] : next.stacks) {
        if (holder != nobody) top = top.first(memory_);
        key.insert(key.end(), {holder, top.prefix, top.count, top.ended ? 1 : 0});
    }
    if (seen_.insert(std::move(key)).second) waiting_.push_back(std::move(next));
}

Invariant Induction::close(std::size_t most_cases, const CheckLimits& limits) {
    const auto rows = all_rows(datapath_.net(), datapath_.plan->input_range, max_rows);
    if (!rows) throw TooManyCases("the inputs have too many combinations");
    std::vector<Fixed> inputs(net_.inputs.size());
    while (!waiting_.empty()) {
        if (seen_.size() > most_cases) throw TooManyCases("there are too many cases to list");
        from_ = std::move(waiting_.back());
        waiting_.pop_back();
        for (const Row& row : *rows) {
            if (limits.expired()) throw TooManyCases("the time limit was reached");
            std::ranges::transform(row, inputs.begin(), exploring::to_fixed);
            take_tick(inputs);
        }
    }
    Invariant invariant{seen_.size(), for_ever};
    for (const StackView& stack : stacks_)
        invariant.cells = std::min(invariant.cells, stack.cells());
    return invariant;
}

void Induction::take_tick(const std::vector<Fixed>& inputs) {
    tops_.clear();
    windows_.clear();
    exact_sums_.set(inputs, from_.values);
    if (lowered_sums_) lowered_sums_->set(inputs, from_.values);
    for (std::size_t s = 0; s < stacks_.size(); ++s) {
        const auto& [holder, top] = from_.stacks[s];
        tops_.push_back(top);
        windows_.push_back(stacks_[s].in_window(top));
        if (holder == nobody) continue;
        const Fixed share = stacks_[s].share(holder);
        const Fixed rest = stacks_[s].rest(from_.values);
        exact_sums_.hold(s, holder, share, rest);
        if (lowered_sums_) lowered_sums_->hold(s, holder, share, rest);
    }
    Outcome outcome;
    for (const std::uint32_t slot : sums_to_decide()) {
        if (!decide(slot, outcome)) outcome.open.push_back(slot);
    }
    settle(std::move(outcome));
}

void Induction::settle(Outcome outcome) {
    std::erase_if(outcome.open, [&](std::uint32_t slot) { return decide(slot, outcome); });
    if (outcome.open.empty()) return end_tick(outcome);
    split(most_telling_stack(outcome.open.front()), outcome, outcome.open.front());
}

std::size_t Induction::most_telling_stack(std::uint32_t slot) const {
    std::pair<Fixed, std::size_t> best{0, 0};
    for (std::size_t s = 0; s < tops_.size(); ++s) {
        Fixed slope = std::abs(lowered_sums().slope(slot, s));
        if (slot - first_neuron_ < net_.neurons.size()) {
            slope = std::max(slope, std::abs(exact_sums_.slope(slot, s)));
        }
        const Fixed sway = exploring::times(slope, tops_[s].spread());
        if (sway > best.first) best = {sway, s};
    }
    if (best.first == 0) throw Gap("'{}' can differ from the net's", name(slot));
    return best.second;
}

void Induction::split(std::size_t stack, const Outcome& outcome, std::uint32_t asker) {
    const KnownTop known = tops_[stack];
    if (known.count >= max_lookahead) {
        throw Gap("the top digits of stack '{}' do not settle '{}'", stacks_[stack].name(),
                  name(asker));
    }
    for (const KnownTop& top : stacks_[stack].cases(known)) {
        tops_[stack] = top;
        windows_[stack] = stacks_[stack].in_window(top);
        settle(outcome);
    }
    tops_[stack] = known;
    windows_[stack] = stacks_[stack].in_window(known);
}

/// Returns false, and changes nothing, if more digits must be known.
bool Induction::decide(std::uint32_t slot, Outcome& outcome) const {
    const Bounds lowered = lowered_sums().bounds(slot, windows_);
    const auto [least, limit] = formats_[slot];
    if (lowered.high < least || lowered.low >= limit) {
        throw Gap("the sum of '{}' can overflow", name(slot));
    }
    if (lowered.low < least || !lowered.below(limit)) return false;
    const std::uint32_t neuron = slot - first_neuron_;
    if (neuron >= net_.neurons.size()) return true;

    const Bounds exact = exact_sums_.bounds(slot, tops_);
    return stack_of_[neuron] == nobody ? decide_constant(neuron, exact, lowered, outcome)
                                       : decide_copy(neuron, exact, lowered, outcome);
}

bool Induction::decide_constant(std::uint32_t neuron, const Bounds& exact, const Bounds& lowered,
                                Outcome& outcome) const {
    const std::optional<Fixed> expected = clamped(exact);
    const std::optional<Fixed> value = clamped(lowered);
    if (!expected || !value) return false;
    const std::string& own = net_.neurons[neuron].name;
    if (*value != *expected) throw Gap("'{}' can differ from the net's", own);
    if (*value == 0) return true;

    const Register& target = datapath_.registers[neuron];
    const bool is_copy = stack_of_[neuron] != nobody;
    if (*value >= limit_of(top_exponent(target.format)) ||
        (!is_copy && *value % limit_of(-std::min(target.format.fraction, exploring::point)) != 0)) {
        throw Gap("'{}' is too narrow for its value", own);
    }
    if (target.copy && !target.copy->restarts) throw Gap("'{}' can be set but not live", own);
    (is_copy ? outcome.takers : outcome.values).emplace_back(neuron, *value);
    return true;
}

bool Induction::decide_copy(std::uint32_t neuron, const Bounds& exact, const Bounds& lowered,
                            Outcome& outcome) const {
    const Register& target = datapath_.registers[neuron];
    const std::uint32_t own = stack_of_[neuron];
    const std::uint32_t slot = first_neuron_ + neuron;
    const Fixed slope = exact_sums_.slope(slot, own);
    const bool is_fed = target.copy
                            ? std::ranges::count(target.copy->feeders, from_.stacks[own].holder) > 0
                            : slope != 0;
    if (!is_fed || lowered.below(0)) return decide_constant(neuron, exact, lowered, outcome);
    if (lowered.low < 0) return false;

    // Both sums must be the same constant plus the same multiple of this stack, and not clamped.
    const Fixed limit = std::min(one, limit_of(top_exponent(target.format)));
    if (exact.below(0) || exact.low >= limit || slope <= 0 ||
        slope != lowered_sums().slope(slot, own)) {
        throw Gap("'{}' can take stack '{}' when the net's does not", name(slot),
                  stacks_[own].name());
    }
    const auto is_pure = [&](const Bounds& sum, const KnownTop& top) {
        return sum.high - sum.low == exploring::times(slope, top.spread());
    };
    if (exact.low < 0 || !exact.below(limit) || !is_pure(exact, tops_[own]) ||
        !is_pure(lowered, windows_[own])) {
        return false;
    }
    if (exact.low - lowered.low !=
        exploring::times(slope, tops_[own].prefix - windows_[own].prefix)) {
        throw Gap("'{}' can differ from the net's", name(slot));
    }
    outcome.takers.emplace_back(neuron, 0);
    return true;
}

void Induction::end_tick(Outcome& outcome) {
    std::ranges::sort(outcome.values);
    Case next{outcome.values, std::vector<Held>(stacks_.size())};
    for (const auto& [neuron, value] : outcome.takers) {
        const std::uint32_t s = stack_of_[neuron];
        if (next.stacks[s].holder != nobody) {
            throw Gap("stack '{}' can be in two copies at once", stacks_[s].name());
        }
        const std::uint32_t slot = first_neuron_ + neuron;
        const Fixed slope = exact_sums_.slope(slot, s);
        const Fixed offset =
            exact_sums_.bounds(slot, tops_).low - exploring::times(slope, tops_[s].prefix);
        const std::optional<Held> held = value != 0
                                             ? stacks_[s].restart(neuron, value, next.values)
                                             : stacks_[s].carry({from_.stacks[s].holder, tops_[s]},
                                                                neuron, offset, slope, next.values);
        if (!held) return split(s, outcome, slot);
        next.stacks[s] = *held;
    }
    add(std::move(next));
}

}  // namespace

Invariant prove_by_induction(const Net& net, const Datapath& datapath, std::size_t most_cases,
                             const CheckLimits& limits, const Starts& starts) {
    const Net lowered = read_back(datapath);
    if (!net.is_first_order() || !lowered.is_first_order())
        throw Gap("one of its lets is not a sum");
    report_progress("proving the datapath by induction");
    std::string reason;
    // A net may act on a digit some ticks after reading it, so a failure is retried with more of
    // each stack's top remembered.
    for (std::uint32_t memory = 0; memory <= max_memory; ++memory) {
        try {
            Induction induction(net, datapath, lowered, memory);
            induction.add_start(net.initial_state());
            if (starts) starts(memory, [&](const State& state) { induction.add_start(state); });
            return induction.close(most_cases, limits);
        } catch (const TooManyCases& failure) {
            if (reason.empty()) reason = failure.what();
            break;
        } catch (const Gap& failure) {
            reason = failure.what();
        } catch (const exploring::Unproved& failure) {
            reason = failure.what();
        }
    }
    throw Gap("{}", reason);
}

}  // namespace satlin::checking
