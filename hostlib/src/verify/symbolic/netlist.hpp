#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "verify/symbolic/decisions.hpp"

namespace satlin::symbolic {

/// Places in a netlist. The first three always hold `low`, `high` and `unknown`.
using Nets = std::vector<std::uint32_t>;

/// A memory's words by address. Those that are missing are unknown.
using Contents = std::map<std::uint64_t, Word>;

/// A flat design with one clock, in Yosys's word-level cells.
struct Netlist {
    /// From `write_json`. Throws InputError unless all state changes on the rising edge of `i_clk`,
    /// each net has one driver, and the logic has no loop.
    Netlist(const std::filesystem::path& json, const std::string& module);

    /// Throws InputError if there is none of that name.
    const Nets& wire(const std::string& name) const;

    struct Cell {
        /// Yosys's, or "read" for a memory's port, with its address in `a`.
        std::string type;
        Nets a, b, select, output;
        bool a_is_signed = false;
        bool b_is_signed = false;
        std::size_t memory = 0;
    };

    struct Memory {
        struct Write {
            Nets address, data, enable;
        };

        std::string name;
        Bits width = 0;
        std::uint64_t first = 0;
        std::uint64_t size = 0;
        std::shared_ptr<Contents> at_power_on;
        std::vector<Write> writes;
    };

    /// Each comes after those that drive it.
    std::vector<Cell> cells;
    /// The flip-flops' inputs and outputs.
    Nets next, state;
    std::vector<Memory> memories;
    /// By their paths, such as "u_array.take".
    std::map<std::string, Nets> wires;
    std::map<std::string, bool> port_is_input;
    /// By net: the cells that read it, and whether one of `cells` drives it.
    std::vector<std::vector<std::uint32_t>> readers;
    std::vector<bool> is_driven;
};

}  // namespace satlin::symbolic
