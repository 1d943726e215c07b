#include "ir/datapath/reach.hpp"

#include <algorithm>
#include <set>

#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_ticks = 1 << 15;
/// Signals and weights looked at, and numbers kept.
constexpr std::size_t max_steps = 400'000'000;
constexpr std::size_t max_kept = 2'000'000;

std::vector<SparseList> every_input(const Datapath& datapath) {
    std::vector<SparseList> choices(1);
    for (std::size_t i = 0; i < datapath.inputs.size(); ++i) {
        const InputGrid grid = input_grid(datapath.net().inputs[i], datapath.plan->input_range);
        std::vector<SparseList> longer;
        for (const SparseList& choice : choices) {
            for (std::int64_t code = grid.first; code <= grid.last; ++code) {
                longer.push_back(choice);
                if (code != 0) longer.back().emplace_back(i, code);
            }
        }
        choices = std::move(longer);
    }
    return choices;
}

/// Works out all sums from the few signals that are not 0. A neuron's sum is in the neuron's slot.
class NarrowSums {
public:
    explicit NarrowSums(const Datapath& datapath)
        : net_(datapath.net()), constants_(net_.slots()), readers_(net_.slots()) {
        const auto add = [&](const Sum& sum, Signal signal) {
            constants_[net_.slot(signal)] = Integer(sum.constant << sum.constant_shift).get_si();
            for (const auto& [source, multiplier, shift] : sum.addends) {
                readers_[net_.slot(source)].emplace_back(net_.slot(signal),
                                                         Integer(multiplier << shift).get_si());
            }
        };
        for (std::size_t i = 0; i < net_.lets.size(); ++i) add(datapath.lets[i], let_signal(i));
        for (std::size_t i = 0; i < net_.neurons.size(); ++i)
            add(datapath.registers[i].sum, neuron_signal(i));
    }

    const std::vector<std::int64_t>& of(const SparseList& signals) {
        sums_ = constants_;
        steps_ += sums_.size();
        for (const auto& [slot, value] : signals) spread(slot, value);
        for (std::size_t slot = sums_.size() - net_.lets.size(); slot < sums_.size(); ++slot) {
            if (sums_[slot] != 0) spread(slot, sums_[slot]);
        }
        return sums_;
    }

    std::size_t steps() const { return steps_; }

private:
    void spread(std::size_t slot, std::uint64_t value) {
        for (const auto& [reader, weight] : readers_[slot]) {
            sums_[reader] = static_cast<std::int64_t>(sums_[reader] + weight * value);
        }
        steps_ += readers_[slot].size();
    }

    const Net& net_;
    std::vector<std::int64_t> constants_;
    std::vector<SparseList> readers_;
    std::vector<std::int64_t> sums_;
    std::size_t steps_ = 0;
};

class Reach {
public:
    explicit Reach(const Datapath& datapath)
        : datapath_(datapath),
          first_slot_(datapath.inputs.size()),
          inputs_(every_input(datapath)),
          sums_(datapath) {
        for (const Tail& tail : datapath.tails) {
            digits_.emplace_back(tail.init.begin(), tail.init.end()).insert(0);
        }
        filled_.resize(digits_.size());
    }

    std::optional<std::vector<PossibleTick>> run() && {
        const DatapathState start = reset_state(datapath_);
        Arrival first;
        for (std::size_t i = 0; i < start.registers.size(); ++i) {
            put(first, i, start.registers[i].get_si(), start.live[i]);
        }
        add(std::move(first));
        while (!waiting_.empty()) {
            const Arrival arrival = std::move(waiting_.back());
            waiting_.pop_back();
            if (!visit(arrival) || kept_ > max_kept) return std::nullopt;
        }
        return std::move(ticks_);
    }

private:
    /// A state, and the registers in it that have yet to get a digit: each one's place and tail.
    struct Arrival {
        SparseList state;
        SparseList unfilled;

        bool operator<(const Arrival& other) const {
            return std::tie(state, unfilled) < std::tie(other.state, other.unfilled);
        }
    };

    std::int64_t live_bit(std::size_t neuron) const {
        return std::int64_t{1} << datapath_.registers[neuron].format.width;
    }

    void put(Arrival& arrival, std::size_t neuron, std::int64_t value, bool live) const {
        if (live) value |= live_bit(neuron);
        if (value != 0) arrival.state.emplace_back(first_slot_ + neuron, value);
    }

    std::int64_t bits_of(const SparseList& signals, std::size_t neuron) const {
        const auto found =
            std::ranges::find(signals, first_slot_ + neuron, &SparseList::value_type::first);
        return found == signals.end() ? 0 : found->second;
    }

    void add(Arrival arrival) {
        if (!seen_.insert(arrival).second) return;
        kept_ += arrival.state.size();
        waiting_.push_back(std::move(arrival));
    }

    void fill(Arrival arrival, std::uint32_t digit) {
        arrival.state[arrival.unfilled.back().first].second |= digit;
        arrival.unfilled.pop_back();
        add(std::move(arrival));
    }

    void note_spill(std::size_t tail, std::uint32_t digit) {
        if (!digits_[tail].insert(digit).second) return;
        for (const Arrival& earlier : filled_[tail]) fill(earlier, digit);
    }

    /// Returns false if the search must be given up.
    bool visit(const Arrival& arrival) {
        if (!arrival.unfilled.empty()) {
            const std::size_t tail = arrival.unfilled.back().second;
            filled_[tail].push_back(arrival);
            for (const std::uint32_t digit : digits_[tail]) fill(arrival, digit);
            return true;
        }
        if (const std::optional<std::size_t> halt = datapath_.net().halt) {
            const std::int64_t value = bits_of(arrival.state, *halt) & (live_bit(*halt) - 1);
            if (value >> datapath_.registers[*halt].format.fraction != 0) return true;
        }
        return std::ranges::all_of(inputs_, [&](SparseList signals) {
            signals.insert(signals.end(), arrival.state.begin(), arrival.state.end());
            return ticks_.size() < max_ticks && sums_.steps() < max_steps && take(signals);
        });
    }

    bool take(const SparseList& signals) {
        PossibleTick& tick = ticks_.emplace_back(PossibleTick{signals});
        kept_ += signals.size();
        SparseList values;
        values.reserve(signals.size());
        for (const auto& [slot, bits] : signals) {
            values.emplace_back(
                slot, slot < first_slot_ ? bits : bits & (live_bit(slot - first_slot_) - 1));
        }
        const std::int64_t* const sums = sums_.of(values).data() + first_slot_;
        Arrival next;
        for (std::size_t i = 0; i < datapath_.registers.size(); ++i) {
            const Register& neuron = datapath_.registers[i];
            if (sums[i] <= 0 && !neuron.copy) continue;
            const auto sum = std::clamp<std::int64_t>(
                sums[i], -1, std::int64_t{1} << neuron.sum.format.fraction);
            if (sum != 0) tick.sums.emplace_back(i, sum);
            if (sum >= 0 && !store(next, tick, i, sum)) return false;
        }
        add(std::move(next));
        return true;
    }

    /// Returns false if the register has no room for the sum, as may be in a state that is not
    /// real.
    bool store(Arrival& next, const PossibleTick& tick, std::size_t index, std::int64_t sum) {
        const Register& neuron = datapath_.registers[index];
        const Bits dropped = neuron.sum.format.fraction - neuron.format.fraction;
        if (sum >> dropped >= live_bit(index)) return false;
        if (!neuron.copy) {
            put(next, index, sum >> dropped, false);
            return true;
        }
        const Copy& copy = *neuron.copy;
        const bool carried = std::ranges::any_of(copy.feeders, [&](std::size_t feeder) {
            return (bits_of(tick.signals, feeder) & live_bit(feeder)) != 0;
        });
        put(next, index, sum >> dropped, carried || (copy.restarts && sum > 0));
        if (carried && copy.move == TailMove::fill)
            next.unfilled.emplace_back(next.state.size() - 1, copy.tail);
        if (carried && copy.move == TailMove::spill) {
            const std::int64_t low_bits = sum & ((std::int64_t{1} << dropped) - 1);
            note_spill(copy.tail, low_bits >> (dropped - datapath_.tails[copy.tail].digit_bits));
        }
        return true;
    }

    const Datapath& datapath_;
    const std::size_t first_slot_;
    const std::vector<SparseList> inputs_;
    NarrowSums sums_;
    /// By tail: the digits that it has held, and the arrivals that have been filled from it.
    std::vector<std::set<std::uint32_t>> digits_;
    std::vector<std::vector<Arrival>> filled_;
    std::set<Arrival> seen_;
    std::vector<Arrival> waiting_;
    std::vector<PossibleTick> ticks_;
    std::size_t kept_ = 0;
};

}  // namespace

std::optional<std::vector<PossibleTick>> possible_ticks(const Datapath& datapath) {
    return Reach(datapath).run();
}

}  // namespace satlin
