#include "support/command.hpp"

namespace satlin::testing {

ProcessResult command(const std::vector<std::string>& arguments) {
    return run_process(satlin_tool(), arguments, {.time_limit = std::chrono::minutes(10)});
}

nlohmann::json command_json(std::vector<std::string> arguments, int status) {
    arguments.emplace_back("--json");
    const ProcessResult result = command(arguments);
    CAPTURE(arguments, result.output);
    REQUIRE(result.status == status);
    // Notes, which go to standard error, come before the object's one line.
    return nlohmann::json::parse(
        result.output.substr(result.output.rfind('\n', result.output.size() - 2) + 1));
}

}  // namespace satlin::testing
