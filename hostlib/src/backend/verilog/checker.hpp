#pragma once

#include <array>
#include <string_view>

#include "backend/verilog/verilog_ports.hpp"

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

/// The module NAME_checker, with its own copy of `array` and of every module that it needs. So a
/// fault in a file that a design shares with the core does not reach the checker.
std::string checker_modules(const ParallelArray& array, const std::string& name);

}  // namespace satlin::verilog
