// Between satlin and the library that simulates a feeder wired to one net's array.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "running_chip.hpp"

namespace satlin::sim {

/// The array's lines.
enum Line : std::uint8_t { line_d, line_v, line_strobe, line_data, line_valid, line_count };
inline constexpr std::array<const char*, line_count> line_names{"D", "V", "strobe", "data",
                                                                "valid"};

/// The levels of D and V that a tick took, and of data and valid after it.
using Levels = std::array<bool, line_count>;

struct System {
    LoadedChip chip;
    /// For each of the array's lines, the mask of the chip's pin; 0 if its wire is cut.
    std::array<Pins, line_count> pins{};
    /// The pins whose wires pass through an inverter.
    Pins inverted = 0;
    /// The trace's path less its ending, or empty.
    std::string vcd_stem;
    /// A name for each of the library's probes.
    std::vector<std::string> probe_names;

    /// Called after each of the array's ticks.
    std::function<void(const Levels&)> on_tick;
    /// Called every few microseconds with what the chip has printed since, and how many
    /// instructions it has run. It may add to `typed`, and returns false to end the run.
    std::function<bool(const std::string& printed, std::uint64_t, std::string& typed)> on_console;

    /// Why the chip stopped, if it did.
    std::string fault;
    bool out_of_space = false;
};

}  // namespace satlin::sim

extern "C" [[gnu::visibility("default")]] void satlin_run_system(satlin::sim::System& system);
