#include <algorithm>
#include <random>

#include "analysis/higher_order/analysis.hpp"
#include "ir/input_grid.hpp"
#include "ir/operations.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"

namespace satlin::higher_order {
namespace {

constexpr std::uint64_t trial_runs = 8;
constexpr std::uint64_t trial_ticks = 128;
/// A trial ends once it has made values of this many bits in all, counting each as a word at least.
constexpr Bits trial_work = Bits{1} << 20;

/// A run of the exact net on seeded inputs.
class Trial {
public:
    Trial(const Net& net, const Range& input_range, std::uint64_t seed)
        : net_(net), range_(input_range), random_(seed), state_(net.initial_state()) {}

    /// False if the run is over: it has halted, faulted or grown long.
    bool tick() {
        if (ticks == trial_ticks || work_ > trial_work || is_halted(net_, state_)) return false;
        std::vector<Rational> row;
        for (const Input& input : net_.inputs) {
            const auto [first, last] = input_grid(input, range_);
            const std::int64_t code = std::uniform_int_distribution(first, last)(random_);
            row.push_back(scaled(code, -input.fraction_bits));
        }
        try {
            signals = signal_values(net_, state_, row);
            state_ = next_state(net_, signals);
        } catch (const Error&) {
            return false;
        }
        for (const Rational& value : signals) work_ += std::max<Bits>(size_in_bits(value), 32);
        ++ticks;
        return true;
    }

    std::uint64_t ticks = 0;
    /// Of the last tick.
    std::vector<Rational> signals;

private:
    const Net& net_;
    const Range& range_;
    std::mt19937_64 random_;
    State state_;
    Bits work_ = 0;
};

}  // namespace

std::optional<RepeatingQuotient> find_repeating_quotient(const Net& net, const Range& input_range) {
    for (std::uint64_t seed = 0; seed < (net.inputs.empty() ? 1 : trial_runs); ++seed) {
        for (Trial trial(net, input_range, seed); trial.tick();) {
            const std::span lets = std::span(trial.signals).last(net.lets.size());
            const auto found = std::ranges::find_if_not(lets, is_dyadic);
            if (found == lets.end()) continue;
            return {{static_cast<std::size_t>(found - lets.begin()), trial.ticks, *found}};
        }
    }
    return std::nullopt;
}

}  // namespace satlin::higher_order
