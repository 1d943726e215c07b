#include "verify/datapath/witness.hpp"

#include <algorithm>

#include "ir/datapath/operations.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "verify/datapath/read_back.hpp"
#include "verify/signals.hpp"

namespace satlin::checking {
namespace {

constexpr std::size_t signals = 256;
constexpr std::uint64_t signal_ticks = 256;
/// A net with no inputs has only one run to look at.
constexpr std::uint64_t single_run_ticks = 1 << 16;
constexpr std::chrono::seconds search_time{5};

Rational wrapped(const Format& format, const Rational& value) {
    const Rational least = format.is_signed ? scaled(-1, top_exponent(format)) : 0;
    return value - rounded_down(value - least, format.fraction - format.width);
}

/// Runs a Datapath beside its net, and lets values wrap where its formats or its RAM are too
/// narrow.
class Trial {
public:
    Trial(const Net& net, const Datapath& datapath, const Net& lowered,
          const std::optional<Datapath>& planned)
        : net_(net),
          datapath_(datapath),
          lowered_(lowered),
          planned_(planned),
          planned_state_(reset_state(planned ? *planned : datapath)),
          expected_((datapath.plan->exact ? net : datapath.net()).initial_state()),
          state_(reset_state(datapath)) {}

    std::optional<Counterexample> run(std::size_t seed, const CheckLimits& limits) && {
        const Plan& plan = *datapath_.plan;
        RandomSignal signal(plan.net, plan.input_range, seed);
        const std::uint64_t ticks = net_.inputs.empty() ? single_run_ticks : signal_ticks;
        while (!differs()) {
            if (found_.tick == ticks || is_halted(net_, expected_) || limits.expired()) return {};
            const Row& row = signal.next();
            ++found_.tick;
            if (!row.empty()) found_.signal.push_back(row);
            if (!has_own_results_ && overflows(row)) break;
            if (!step(datapath_, state_, input_codes(datapath_, row))) return {};
            if (planned_) {
                step(*planned_, planned_state_, input_codes(datapath_, row));
                expected_ = neuron_values(*planned_, planned_state_);
            } else {
                expected_ = step(net_, expected_, row);
            }
        }
        return std::move(found_);
    }

private:
    bool note(const std::string& name, const Rational& expected, const Rational& actual) {
        if (expected == actual) return false;
        std::tie(found_.neuron, found_.expected, found_.actual) = std::tie(name, expected, actual);
        return true;
    }

    /// Compares twice: with every bit of a spilled digit, as `step` keeps it, and then with only
    /// the bits that the RAM stores.
    bool differs() {
        if (values_differ()) return true;
        for (std::size_t t = 0; t < state_.tails.size(); ++t) {
            std::vector<std::uint32_t>& digits = state_.tails[t];
            if (!digits.empty()) digits.back() &= ~0U << datapath_.tails[t].zero_bits;
        }
        return !state_.tails.empty() && values_differ();
    }

    bool values_differ() {
        const State values = neuron_values(datapath_, state_);
        for (std::size_t i = 0; i < values.size(); ++i) {
            const std::string& name = net_.neurons[i].name;
            if (note(name, expected_[i], values[i]) ||
                note(name, expected_[i], wrapped(datapath_.registers[i].format, values[i])))
                return true;
        }
        return false;
    }

    bool overflows(const Row& row) {
        State registers;
        for (std::size_t i = 0; i < state_.registers.size(); ++i) {
            registers.push_back(
                scaled(state_.registers[i], -datapath_.registers[i].format.fraction));
        }
        const std::vector<Rational> values = signal_values(lowered_, registers, row);
        const auto wraps = [&](const std::string& name, const Rational& total, const Sum& sum) {
            return note(name, total, wrapped(sum.format, total));
        };
        for (std::size_t i = 0; i < lowered_.lets.size(); ++i) {
            if (wraps(lowered_.lets[i].name, values[lowered_.slot(let_signal(i))],
                      datapath_.lets[i]))
                return true;
        }
        for (std::size_t i = 0; i < registers.size(); ++i) {
            const Neuron& neuron = lowered_.neurons[i];
            if (wraps(neuron.name, evaluate(lowered_, neuron.form, values),
                      datapath_.registers[i].sum))
                return true;
        }
        return false;
    }

    const Net& net_;
    const Datapath& datapath_;
    const Net& lowered_;
    const std::optional<Datapath>& planned_;
    bool has_own_results_ = std::ranges::any_of(datapath_.lets, has_own_result);
    DatapathState planned_state_;
    State expected_;
    DatapathState state_;
    Counterexample found_;
};

}  // namespace

std::optional<Counterexample> find_witness(const Net& net, const Datapath& datapath,
                                           const CheckLimits& limits) {
    const Net lowered = read_back(datapath);
    // Only a Datapath says how a plan rounds, so the plan is lowered afresh to compare with.
    std::optional<Datapath> planned;
    if (!datapath.plan->exact || std::ranges::any_of(datapath.lets, has_own_result))
        planned = lower(*datapath.plan);
    const CheckLimits search = at_most(search_time, limits);
    return first_failure(net.inputs.empty() ? 1 : signals, [&](std::size_t seed) {
        try {
            return Trial(net, datapath, lowered, planned).run(seed, search);
        } catch (const FaultError&) {
            return std::optional<Counterexample>();
        }
    });
}

}  // namespace satlin::checking
