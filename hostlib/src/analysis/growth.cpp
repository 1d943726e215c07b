#include "analysis/growth.hpp"

#include <algorithm>
#include <utility>

#include "analysis/place_counter.hpp"
#include "ir/layers.hpp"

namespace satlin {
namespace {

constexpr std::uint64_t work_allowed = 20'000'000;

/// By slot: whether more bits in these neurons can lead to more in it.
std::vector<bool> downstream(const Net& net, const std::vector<Bits>& ceilings,
                             const std::vector<std::size_t>& neurons) {
    std::vector<std::vector<std::size_t>> readers(net.slots());
    const auto add_reader = [&](Signal reader) {
        for (const Term& term : form_of(net, reader).terms)
            readers[net.slot(term.source)].push_back(net.slot(reader));
    };
    for (std::size_t i = 0; i < net.lets.size(); ++i) add_reader(let_signal(i));
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        if (ceilings[i] == no_ceiling) add_reader(neuron_signal(i));
    }
    std::vector<bool> reached(net.slots());
    std::vector<std::size_t> waiting;
    waiting.reserve(neurons.size());
    for (const std::size_t neuron : neurons) waiting.push_back(net.slot(neuron_signal(neuron)));
    while (!waiting.empty()) {
        const std::size_t slot = waiting.back();
        waiting.pop_back();
        if (reached[slot]) continue;
        reached[slot] = true;
        waiting.insert(waiting.end(), readers[slot].begin(), readers[slot].end());
    }
    return reached;
}

}  // namespace

std::vector<GrowthBound> bound_growth(const Net& net, std::uint64_t ticks,
                                      const std::vector<Bits>& ceilings) {
    PlaceCounter counter(net);
    // Raises `bits` to cover one more tick, less `discount`. Returns the neurons that rose.
    const auto tick = [&](std::vector<Bits>& bits, Bits discount) {
        const std::vector<Bits> next = counter.tick(bits);
        std::vector<std::size_t> risen;
        for (std::size_t i = 0; i < next.size(); ++i) {
            const Bits needed = std::min(next[i] - discount, ceilings[i]);
            if (needed <= bits[i]) continue;
            bits[i] = needed;
            risen.push_back(i);
        }
        return risen;
    };
    std::vector<Bits> bits = counter.initial();
    const std::uint64_t affordable = counter.ticks_for(work_allowed);
    const std::uint64_t settling = std::min(affordable / 2, 2 * net.neurons.size() + 2);
    const std::uint64_t counted = ticks <= affordable ? ticks : settling;
    for (std::uint64_t t = 0; t < counted; ++t) {
        if (tick(bits, 0).empty()) break;
    }

    // What no longer rises, and reads nothing that does, is bounded for ever.
    std::vector<Bits> settled = bits;
    for (std::uint64_t t = counted; t < settling; ++t) tick(settled, 0);
    const std::vector<bool> grows = downstream(net, ceilings, tick(settled, 0));

    // Bits that a tick raises by at most `by`, if some are found. Counting is monotone, so t ticks
    // then raise them by at most t * by.
    const auto bits_rising = [&](Bits by) -> std::optional<std::vector<Bits>> {
        std::vector<Bits> rising = settled;
        for (std::uint64_t round = 0; round < settling; ++round) {
            if (tick(rising, by).empty()) return rising;
        }
        return std::nullopt;
    };
    Bits too_slow = 0;
    Bits rate = 1;
    while (!bits_rising(rate)) too_slow = std::exchange(rate, 2 * rate);
    while (rate - too_slow > 1) {
        const Bits middle = (too_slow + rate) / 2;
        (bits_rising(middle) ? rate : too_slow) = middle;
    }
    const std::vector<Bits> start = *bits_rising(rate);

    std::vector<GrowthBound> bounds;
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        if (!grows[net.slot(neuron_signal(i))]) {
            bounds.push_back({settled[i], 0});
        } else if (counted == ticks) {
            bounds.push_back({bits[i], rate});
        } else {
            bounds.push_back({start[i] + rate * static_cast<Bits>(ticks - counted - 1), rate});
        }
    }
    return bounds;
}

}  // namespace satlin
