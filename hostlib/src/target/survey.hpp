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
    /// Major and minor, for a tool whose versions differ in ways that matter here; or empty.
    std::string version;
    /// The versions with which satlin's tests have passed.
    std::vector<std::string> tested_versions;

    /// "ok", "untested" or "MISSING".
    std::string state() const;
};

/// Looks for all that the simulators, the checkers, the report and these boards need.
std::vector<SurveyedTool> survey_tools(const std::vector<Board>& boards);

/// The Debian packages of those that were not found.
std::vector<std::string> missing_packages(const std::vector<SurveyedTool>& survey);

}  // namespace satlin
