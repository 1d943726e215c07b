#include "backend/verilog/tool_error.hpp"

#include <algorithm>
#include <regex>

#include "frontend/text/text.hpp"

namespace satlin::verilog {

std::optional<ToolError> first_error(std::string_view output) {
    constexpr std::size_t longest_line = 2000, longest_cause = 300;
    // Yosys puts the place before its mark, and Verilator after.
    static const std::regex error(
        R"((?:(.+?):(\d{1,9})[-.\d]*: )?(?:ERROR|%?Error[-\w]*): *(?:(.+?):(\d{1,9})(?::\d+)?: )?(.*?)[.:!\s]*)");
    for (const std::string_view whole : split(output, '\n')) {
        const std::string line(whole.substr(0, longest_line));
        std::smatch parts;
        if (!std::regex_match(line, parts, error)) continue;
        ToolError found{{}, parts.str(5).substr(0, longest_cause)};
        if (const int file = parts[1].matched ? 1 : 3; parts[file].matched)
            found.where = {parts.str(file), parse_count(parts.str(file + 1))};
        std::erase(found.cause, '\\');
        std::ranges::replace(found.cause, '`', '\'');
        return found;
    }
    return {};
}

}  // namespace satlin::verilog
