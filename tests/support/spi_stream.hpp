#pragma once

#include <random>

#include "ir/input_grid.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/sim/fpga.hpp"

namespace satlin::testing {

struct Streamed {
    /// The transfers that did not bring the host's outputs.
    std::size_t differences = 0;
    bool lost_a_sample = false;
};

/// Resets the board's net, and sends it rows of inputs, in the net's units, at this rate. If the
/// board was built for a rate, it `overlaps` transfers with ticks, and its results lag by one more.
inline Streamed stream_by_spi(EmulatedFpga& fpga, const Datapath& datapath, double rate,
                              const std::vector<State>& rows, bool overlaps = false) {
    SpiSampler sampler(fpga, datapath, rate);
    HostEngine host(*datapath.plan);
    Streamed result;
    State earlier;
    for (const State& row : rows) {
        State expected;
        for (const std::size_t output : datapath.net().outputs)
            expected.push_back(host.value(output));
        if (earlier.empty()) earlier = expected;
        if (overlaps) std::swap(earlier, expected);
        result.differences += sampler.exchange(row) == expected ? 0 : 1;
        host.set_inputs(row);
        host.run(1);
    }
    result.lost_a_sample = sampler.has_lost_a_sample();
    return result;
}

/// For a net with one input: stretches of noise, and of the two ends of the range.
inline std::vector<State> loud_signal(const Datapath& datapath, std::size_t count) {
    const Input& input = datapath.net().inputs.at(0);
    const InputGrid grid = input_grid(input, datapath.plan->input_range);
    std::mt19937_64 random(1);
    std::vector<State> rows;
    for (std::size_t i = 0; i < count; ++i) {
        const std::int64_t noise = grid.first + random() % (grid.last - grid.first + 1);
        const std::int64_t square = i / (1 + i / 400 % 20) % 2 == 0 ? grid.first : grid.last;
        rows.push_back({scaled(i / 200 % 2 == 0 ? noise : square, -input.fraction_bits)});
    }
    return rows;
}

}  // namespace satlin::testing
