#include "analysis/growth.hpp"

#include <algorithm>
#include <utility>

namespace satlin {
namespace {

constexpr std::uint64_t work_allowed = 20'000'000;

/// The net in the max-plus algebra. Vectors of bits are by slot.
class BitCounter {
public:
    BitCounter(const Net& net, const std::vector<Bits>& ceilings) : net_(net), ceilings_(ceilings) {
        for (const Neuron& neuron : net.neurons) add_row(neuron.form);
        for (const Let& let : net.lets) add_row(let.form);
    }

    std::vector<Bits> initial() const {
        std::vector<Bits> bits;
        for (const Input& input : net_.inputs) bits.push_back(input.fraction_bits);
        for (const Neuron& neuron : net_.neurons) bits.push_back(fraction_bits(neuron.init));
        bits.resize(net_.slots());
        return bits;
    }

    /// Raises `bits` to cover one more tick, less `discount`. Returns the neurons that rose.
    const std::vector<std::size_t>& tick(std::vector<Bits>& bits, Bits discount) {
        for (std::size_t i = 0; i < net_.lets.size(); ++i) {
            bits[net_.slot(let_signal(i))] = count(rows_[net_.neurons.size() + i], bits);
        }
        next_.clear();
        risen_.clear();
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
            next_.push_back(std::min(count(rows_[i], bits) - discount, ceilings_[i]));
        }
        for (std::size_t i = 0; i < next_.size(); ++i) {
            Bits& own = bits[net_.slot(neuron_signal(i))];
            if (next_[i] > own) risen_.push_back(i);
            own = std::max(own, next_[i]);
        }
        return risen_;
    }

    /// By slot: whether more bits in these neurons can lead to more in it.
    std::vector<bool> downstream(const std::vector<std::size_t>& neurons) const {
        std::vector<std::vector<std::size_t>> readers(net_.slots());
        for (std::size_t row = 0; row < rows_.size(); ++row) {
            if (row < ceilings_.size() && ceilings_[row] != no_ceiling) continue;
            for (const auto& [source, gain] : rows_[row].gains) {
                readers[source].push_back(net_.inputs.size() + row);
            }
        }
        std::vector<bool> reached(net_.slots());
        std::vector<std::size_t> waiting;
        waiting.reserve(neurons.size());
        for (const std::size_t neuron : neurons)
            waiting.push_back(net_.slot(neuron_signal(neuron)));
        while (!waiting.empty()) {
            const std::size_t slot = waiting.back();
            waiting.pop_back();
            if (reached[slot]) continue;
            reached[slot] = true;
            waiting.insert(waiting.end(), readers[slot].begin(), readers[slot].end());
        }
        return reached;
    }

    std::uint64_t affordable_ticks() const {
        return std::max<std::uint64_t>(work_allowed / size_, 8);
    }

private:
    struct Row {
        Bits least = 0;
        std::vector<std::pair<std::size_t, Bits>> gains;
    };

    void add_row(const Form& form) {
        Row row{fraction_bits(form.bias), {}};
        for (const Term& term : form.terms) {
            row.gains.emplace_back(net_.slot(term.source), -lowest_bit(term.weight));
        }
        size_ += 1 + row.gains.size();
        rows_.push_back(std::move(row));
    }

    static Bits count(const Row& row, const std::vector<Bits>& bits) {
        Bits most = row.least;
        for (const auto& [source, gain] : row.gains) most = std::max(most, bits[source] + gain);
        return most;
    }

    const Net& net_;
    const std::vector<Bits>& ceilings_;
    std::vector<Row> rows_;
    std::uint64_t size_ = 0;
    std::vector<Bits> next_;
    std::vector<std::size_t> risen_;
};

/// Bits that are at least `start` and that a tick raises by at most `rate`, if some are found.
/// Counting is monotone, so t ticks then raise them by at most t * rate.
std::optional<std::vector<Bits>> bits_rising_by(Bits rate, BitCounter& counter,
                                                std::vector<Bits> start, std::uint64_t rounds) {
    for (; rounds > 0; --rounds) {
        if (counter.tick(start, rate).empty()) return start;
    }
    return std::nullopt;
}

}  // namespace

std::vector<GrowthBound> bound_growth(const Net& net, std::uint64_t ticks,
                                      const std::vector<Bits>& ceilings) {
    BitCounter counter(net, ceilings);
    std::vector<Bits> bits = counter.initial();
    const std::uint64_t settling =
        std::min(counter.affordable_ticks() / 2, 2 * net.neurons.size() + 2);
    const std::uint64_t counted = ticks <= counter.affordable_ticks() ? ticks : settling;
    for (std::uint64_t t = 0; t < counted; ++t) {
        if (counter.tick(bits, 0).empty()) break;
    }

    // What no longer rises, and reads nothing that does, is bounded for ever.
    std::vector<Bits> settled = bits;
    for (std::uint64_t t = counted; t < settling; ++t) counter.tick(settled, 0);
    const std::vector<bool> grows = counter.downstream(counter.tick(settled, 0));

    Bits too_slow = 0;
    Bits rate = 1;
    while (!bits_rising_by(rate, counter, settled, settling))
        too_slow = std::exchange(rate, 2 * rate);
    while (rate - too_slow > 1) {
        const Bits middle = (too_slow + rate) / 2;
        (bits_rising_by(middle, counter, settled, settling) ? rate : too_slow) = middle;
    }
    const std::vector<Bits> start = *bits_rising_by(rate, counter, settled, settling);

    std::vector<GrowthBound> bounds;
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        const std::size_t slot = net.slot(neuron_signal(i));
        if (!grows[slot]) {
            bounds.push_back({settled[slot], 0});
        } else if (counted == ticks) {
            bounds.push_back({bits[slot], rate});
        } else {
            bounds.push_back({start[slot] + rate * static_cast<Bits>(ticks - counted - 1), rate});
        }
    }
    return bounds;
}

}  // namespace satlin
