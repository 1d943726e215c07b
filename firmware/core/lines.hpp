// Between the net's inputs and outputs and the board's pins.
#pragma once

#include "core/bits.hpp"
#include "core/board.hpp"
#include "core/config.hpp"
#include "core/net.hpp"

namespace satlin::firmware {

inline uint32_t level_of(const OutputLine& output) {
    constexpr uint32_t level_bits = 10;
    static_assert(full_level == 1 << level_bits);
    if (output.fraction <= level_bits)
        return net::word(output.neuron, 0) << (level_bits - output.fraction);
    const uint32_t first = output.fraction - level_bits;
    return bits_from(net::word(output.neuron, first / 32), net::word(output.neuron, first / 32 + 1),
                     first % 32);
}

/// Whether the output is 1/2 or more.
inline bool is_on(const OutputLine& output) {
    return level_of(output) >= full_level / 2;
}

inline uint32_t analog_code(const InputLine& input) {
    uint32_t level = board::read_analog(input.wire.pin);
    if (input.wire.inverted) level = full_level - level;
    // In two parts, so that no product passes 32 bits.
    const uint32_t span = input.most - input.least;
    return input.least + span / full_level * level +
           (span % full_level * level + full_level / 2) / full_level;
}

/// Sets one input to an end of its range.
inline void set_line(const Config& config, uint32_t input, bool on) {
    net::set_input(input, on ? config.inputs[input].most : config.inputs[input].least);
}

/// `levels` is from `board::read_pins`. An input with no pin is at the low end of its range.
inline void sample_inputs(const Config& config, uint32_t levels) {
    for (uint32_t i = 0; i < config.inputs.count; ++i) {
        const InputLine& input = config.inputs[i];
        if (input.wire.kind == Wire::analog) {
            net::set_input(i, analog_code(input));
        } else {
            set_line(config, i, input.wire.is_on(levels));
        }
    }
}

inline void drive_outputs(const Config& config) {
    uint32_t mask = 0, levels = 0;
    for (uint32_t i = 0; i < config.outputs.count; ++i) {
        const OutputLine& output = config.outputs[i];
        const Wire& wire = output.wire;
        if (wire.kind == Wire::analog) {
            const uint32_t level = level_of(output);
            board::write_analog(wire.pin, wire.inverted ? full_level - level : level);
        } else if (wire.kind == Wire::digital) {
            mask |= wire.mask();
            levels |= wire.levels(is_on(output));
        }
    }
    board::write_pins(mask, levels);
}

}  // namespace satlin::firmware
