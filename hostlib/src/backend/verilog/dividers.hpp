#pragma once

#include "backend/verilog/verilog.hpp"

namespace satlin {

/// The signed bits of a quotient's operand.
Bits operand_bits(const Datapath& datapath, const Addend& operand);

/// The clocks of a tick of the parallel array with stepped dividers.
std::uint64_t stepped_clocks(const Datapath& datapath);

/// Prints the dividers of a parallel array's top module, and the wires that say when one fails.
class DividerPrinter {
public:
    DividerPrinter(const Datapath& datapath, ArrayNames& names, Dividers dividers);

    /// The divider of the let at `index`. `no_room` lists the wires that refuse the tick so far,
    /// and is replaced by one wire that also covers this divider.
    std::string divider(std::size_t index, std::vector<std::string>& no_room);
    /// Terms, each after ` || `, that are high while a stepped divider is at work.
    std::string busy() const;
    /// The register behind `o_zero_denominator`. It is empty if the net has no quotient.
    std::string fault_register() const;

private:
    std::string may_start(std::size_t index) const;

    const Datapath& datapath_;
    ArrayNames& names_;
    const bool is_stepped_;
    const std::vector<std::size_t> depths_;
    /// Each stepped divider's `o_done`, by its let.
    std::map<std::size_t, std::string> done_;
    std::vector<std::string> faults_;
};

}  // namespace satlin
