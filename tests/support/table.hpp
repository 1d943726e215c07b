#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace satlin::testing {

/// Each field by its column's name.
using Row = std::map<std::string, std::string>;

/// A tab-separated, unquoted table with a header. Spaces are significant.
std::vector<Row> read_table(const std::filesystem::path& path);

}  // namespace satlin::testing
