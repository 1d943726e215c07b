#pragma once

#include <optional>

#include "satlin/board/board.hpp"

namespace satlin {

/// A program, library or file that some of satlin's work needs.
struct SurveyedTool {
    std::string name;
    /// The commands that need it.
    std::string purpose;
    /// The Debian package that has it.
    std::string package;
    /// Its path or, for a library, its version. Nothing if it is missing.
    std::optional<std::string> found;
};

/// Looks for all that the simulators, the checkers, the report and these boards need.
std::vector<SurveyedTool> survey_tools(const std::vector<Board>& boards);

}  // namespace satlin
