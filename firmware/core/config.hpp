// How one net sits on one board. `satlin build` writes these tables.
#pragma once

#include <stdint.h>

namespace satlin::firmware {

template <typename Item>
struct List {
    const Item* items = nullptr;
    uint32_t count = 0;

    const Item* begin() const { return items; }
    const Item* end() const { return items + count; }
    const Item& operator[](uint32_t index) const { return items[index]; }
};

struct Wire {
    enum Kind : uint8_t { absent, digital, analog };

    Kind kind = absent;
    uint8_t pin = 0;
    /// Low means 1.
    bool inverted = false;

    /// Empty unless the wire is digital.
    uint32_t mask() const { return kind == digital ? uint32_t{1} << pin : 0; }
    bool is_on(uint32_t levels) const { return kind == digital && (levels >> pin & 1) != inverted; }
    uint32_t levels(bool on) const { return on != inverted ? mask() : 0; }
};

struct InputLine {
    Wire wire;
    uint8_t width = 1;
    /// The codes of the two ends of the input's range.
    uint32_t least = 0;
    uint32_t most = 1;
};

struct OutputLine {
    Wire wire;
    uint32_t neuron = 0;
    uint32_t width = 1;
    uint32_t fraction = 0;
};

/// A neuron that can hold the top of a stack.
struct StackCopy {
    uint32_t neuron = 0;
    uint32_t width = 0;
    uint32_t stack = 0;
};

struct StackShape {
    uint8_t digit_bits = 1;
    /// The digits in a copy's register.
    uint8_t window = 1;
    /// The link leaves out this many low bits of a digit, and sends the rest in a slot.
    uint8_t unsent_bits = 0;
    uint8_t slot_bits = 1;
};

/// `ticks` ticks every period + remainder / rate counts of the board's timer.
struct Pace {
    uint32_t rate = 1;
    uint32_t period = 1;
    uint32_t remainder = 0;
    uint32_t ticks = 1;
    /// The most times that the net ticks, if it is due to, between two looks at the link.
    uint32_t in_a_row = 1;
};

struct Config {
    /// What the link's `name` answers.
    uint32_t name = 0;
    uint32_t neurons = 0;
    List<InputLine> inputs;
    List<OutputLine> outputs;
    List<StackCopy> copies;
    List<StackShape> stacks;
    /// Room for the link's packed inputs, and for one word more, which stays 0.
    uint32_t* packed_inputs = nullptr;
    uint32_t packed_words = 0;
    /// Absent if the timer makes the ticks. A feeder drives it.
    Wire strobe;
    Pace pace;
    /// The timer's counts between two calls of `board::show`.
    uint32_t refresh_period = 1;
    /// The most ticks that a run takes between two looks at the link.
    uint32_t burst = 1;
    /// The ticks for which a feeder waits for an answer.
    uint32_t patience = 0;
};

/// The places of a net's D and V among its inputs, and of data and valid among its outputs.
inline constexpr uint32_t data_line = 0;
inline constexpr uint32_t valid_line = 1;

}  // namespace satlin::firmware
