#pragma once

#include <array>
#include <string_view>

#include "backend/verilog/verilog.hpp"

namespace satlin::verilog {

/// What a module has done for each `o_fault` of satlin_scoreboard, from 1.
inline constexpr std::array<std::string_view, 7> port_faults{
    "offers a word that no tick has given",
    "gives a wrong word",
    "lowers o_out_valid before its word is taken",
    "raises o_halted, though the net has not halted",
    "leaves o_halted low after the last word of a net that has halted",
    "raises o_out_of_space, though no tick was refused",
    "holds more words than the checker's DEPTH"};

/// One of the net's inputs or outputs, as a port of the core.
struct SignalPort {
    std::string name;
    Bits width = 1;
    /// Its place in a word of all inputs, or of all outputs, with the first lowest.
    Bits first_bit = 0;
};

struct SignalPorts {
    explicit SignalPorts(const Datapath& datapath, const std::string& name = "satlin_array");

    std::vector<SignalPort> inputs, outputs;
    /// Of the two words, each of which has a spare bit on top.
    Bits input_bits = 1, output_bits = 1;
};

/// The module NAME_checker and, under names that begin alike, all the modules that it needs. So a
/// fault in a file that a design shares with the core does not reach the checker.
/// Throws LimitError if the net is too large for a parallel array.
std::string checker_modules(const Datapath& datapath, const std::string& name);

}  // namespace satlin::verilog
