#pragma once

#include "frontend/machine/construct/universal/assembler.hpp"

namespace satlin::universal {

/// The cells that stand in the machine's tape, just left of its scanned cell, and travel with it.
struct Workspace {
    /// The width of the state register.
    int bits = 1;

    /// The tape's two nearest cells on the left.
    static constexpr Cell far_left = -2, near_left = -1;
    /// Between laps the pivot is 0. Of the cells after it, only the register holds anything.
    static constexpr Cell pivot = 0, trash = 1, term = 2;
    /// The scanned symbol and then the state, as the bits of a row's number.
    static constexpr Cell row = 3;

    /// The running flag, followed by the state register. A cell is left free on each side.
    Cell running() const { return row + bits + 2; }
    Cell goes_right() const { return running() + bits + 2; }
    Cell last() const { return goes_right() + 1; }
    Cell scanned() const { return last() + 1; }
};

struct Row {
    bool write = false;
    bool goes_right = false;
    /// The running flag as the lowest bit, and the state register above it.
    std::size_t next = 0;
};

/// The program whose lap is a step. Row 2q + s is for state q on symbol s.
Program step_program(const Workspace& cells, const std::vector<Row>& table);

}  // namespace satlin::universal
