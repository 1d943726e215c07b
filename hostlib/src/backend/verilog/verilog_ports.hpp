#pragma once

#include "backend/verilog/verilog.hpp"
#include "backend/verilog/verilog_sum.hpp"

namespace satlin::verilog {

/// One of the net's inputs or outputs, as a port of an array or a core.
struct SignalPort {
    std::string name;
    Bits width = 1;
    Bits fraction = 0;
    /// Its place in a word of all inputs, or of all outputs, with the first lowest.
    Bits first_bit = 0;

    /// An expression for its bits in such a word, such as `inputs[8+:4]`.
    std::string in(std::string_view word) const;
    /// Its code in such a word.
    Integer code_in(const Integer& word) const { return low_bits(word >> first_bit, width); }
};

struct SignalPorts {
    SignalPorts(const Datapath& datapath, const ArrayNames& names);
    explicit SignalPorts(const Datapath& datapath)
        : SignalPorts(datapath, ArrayNames(datapath, "satlin_array")) {}

    std::vector<SignalPort> inputs, outputs;
    /// The widths of the two words. Either may be 0.
    Bits input_bits = 0, output_bits = 0;
};

/// Parts of a port list, in the order used. Only the last has no comma at its end.
inline constexpr std::string_view control_ports = R"(    input  wire  i_clk,
    // Synchronous. Afterwards, o_loading is high until the initial state is in place.
    input  wire  i_rst,
    output logic o_loading,
    // A tick is tried in each cycle in which both of these are high.
    input  wire  i_tick,
    output logic o_ready,
    output logic o_halted,
    // The last tick tried was refused, and changed nothing: it did not fit, an input was out of range,
    // or it was past the horizon. Stays high until reset.
    output logic o_out_of_space,
)";

/// Of a folded array only.
inline constexpr std::string_view write_ports =
    R"(    // The array is loading, or a tick is under way.
    output logic o_busy,
    // Changes the net, which must be reset afterwards. Tie i_write low to keep it.
    input  wire  i_write,
    input  wire  [31:0] i_write_address,
    input  wire  [15:0] i_write_data,
)";

/// The net's inputs and outputs.
std::string signal_ports(const Datapath& datapath, const ArrayNames& names);

/// An expression for whether the inputs, which have these names, are in range. It is empty if every
/// code is.
std::string in_range(const Datapath& datapath, const std::vector<std::string>& inputs);

/// Declares the wires `breaks` and `broken` of a satlin_conditions. Empty if the net has none.
std::string conditions(const Datapath& datapath, const ArrayNames& names);

inline constexpr std::string_view peek_ports =
    R"(    // Hold these three for three clocks to read the state.
    input  wire  i_peek,
    input  wire  [31:0] i_peek_item,
    input  wire  [31:0] i_peek_index,
    output logic [31:0] o_peek_data
)";

inline constexpr Bits peek_bits = 32;
inline constexpr std::string_view indent = "    ";

/// Throws LimitError if the tail is deeper than `max_tail_digits`.
void check_capacity(const Tail& tail);

/// "[3:0] " for 4 bits, and nothing for one.
std::string range(Bits width);

/// Such as "7 bits, with 6 fraction bits".
std::string describe(const Format& format);

}  // namespace satlin::verilog
