#pragma once

#include <nlohmann/json.hpp>

#include "support/testing.hpp"

namespace satlin::testing {

/// Runs the satlin command.
ProcessResult command(const std::vector<std::string>& arguments);

/// Runs it with --json, requires this exit status, and returns the object.
nlohmann::json command_json(std::vector<std::string> arguments, int status = 0);

}  // namespace satlin::testing
