#pragma once

#include "ir/curve.hpp"
#include "satlin/emit/files.hpp"

namespace satlin::verilog {

/// The width of an argument that has room for a total of `whole_bits`, and for its distance from
/// the table's first segment.
Bits argument_width(const CurveTable& table, Bits whole_bits);

/// The width of each of a table's coefficients in the parallel array.
Bits coefficient_width(const CurveTable& table);

/// A module that is a satlin_curve with its table. Its parameter is ARGUMENT_BITS.
EmittedFile curve_module(const CurveTable& table, const std::string& module);

}  // namespace satlin::verilog
