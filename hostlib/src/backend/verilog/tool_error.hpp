#pragma once

#include <optional>

#include "satlin/support/error.hpp"

namespace satlin::verilog {

struct ToolError {
    /// The file and line that the tool names. The file is empty if it names none.
    Position where;
    /// The tool's own words, without its marks.
    std::string cause;

    bool says(std::string_view text) const { return cause.find(text) != std::string::npos; }
};

/// The first error in the output of Yosys, ABC or Verilator.
std::optional<ToolError> first_error(std::string_view output);

}  // namespace satlin::verilog
