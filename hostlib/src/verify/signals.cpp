#include "verify/signals.hpp"

#include <array>
#include <atomic>
#include <mutex>

#include "support/parallel.hpp"

namespace satlin::checking {

std::optional<std::vector<Row>> all_rows(const Net& net, const Range& range, std::size_t most) {
    std::vector<InputGrid> grids;
    std::size_t count = 1;
    for (const Input& input : net.inputs) {
        const InputGrid grid = grids.emplace_back(input_grid(input, range));
        const auto values = static_cast<std::size_t>(grid.last - grid.first + 1);
        if (values > most / count) return std::nullopt;
        count *= values;
    }
    std::vector<Row> rows(count);
    for (std::size_t number = 0; number < count; ++number) {
        auto rest = static_cast<std::int64_t>(number);
        for (std::size_t i = 0; i < grids.size(); ++i) {
            const std::int64_t values = grids[i].last - grids[i].first + 1;
            rows[number].push_back(
                scaled(grids[i].first + rest % values, -net.inputs[i].fraction_bits));
            rest /= values;
        }
    }
    return rows;
}

RandomSignal::RandomSignal(const Net& net, const Range& range, std::uint64_t seed) : random_(seed) {
    const auto one_of = [&](std::array<double, 4> chances) { return chances.at(random_() % 4); };
    for (const Input& input : net.inputs) {
        lines_.push_back({input_grid(input, range), input.fraction_bits, one_of({1, 1, 0.3, 0.05}),
                          one_of({0, 0.5, 1, 1}), one_of({0.1, 0.5, 0.5, 0.9})});
        row_.push_back(draw(lines_.back()));
    }
}

Rational RandomSignal::draw(const Line& line) {
    using Chance = std::bernoulli_distribution;
    const auto [first, last] = line.grid;
    const std::int64_t code = !Chance(line.extreme)(random_)
                                  ? std::uniform_int_distribution(first, last)(random_)
                              : Chance(line.high)(random_) ? last
                                                           : first;
    return scaled(code, -line.fraction_bits);
}

const Row& RandomSignal::next() {
    for (std::size_t i = 0; i < lines_.size(); ++i) {
        if (std::bernoulli_distribution(lines_[i].changes)(random_)) row_[i] = draw(lines_[i]);
    }
    return row_;
}

std::optional<Counterexample> first_failure(
    std::size_t count, const std::function<std::optional<Counterexample>(std::size_t)>& job) {
    std::optional<Counterexample> first;
    std::atomic<std::size_t> lowest = count;
    std::mutex mutex;
    parallel_for(count, [&](std::size_t index) {
        if (index > lowest) return;
        std::optional<Counterexample> failure = job(index);
        const std::lock_guard lock(mutex);
        if (!failure || index > lowest) return;
        lowest = index;
        first = std::move(failure);
    });
    return first;
}

CheckLimits at_most(std::chrono::milliseconds time, const CheckLimits& limits) {
    return {CheckLimits::within(std::min(time, limits.time_left().value_or(time))).deadline,
            limits.keep};
}

}  // namespace satlin::checking
