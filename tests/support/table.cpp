#include "support/table.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace satlin::testing {
namespace {

std::vector<std::string> fields(const std::string& line) {
    std::vector<std::string> found;
    std::istringstream stream(line);
    for (std::string field; std::getline(stream, field, '\t');) found.push_back(field);
    return found;
}

}  // namespace

std::vector<Row> read_table(const std::filesystem::path& path) {
    std::ifstream file(path);
    std::string line;
    if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path.string());
    const std::vector<std::string> header = fields(line);
    std::vector<Row> rows;
    while (std::getline(file, line)) {
        std::vector<std::string> values = fields(line);
        values.resize(header.size());
        Row& row = rows.emplace_back();
        for (std::size_t i = 0; i < header.size(); ++i) row[header[i]] = values[i];
    }
    return rows;
}

}  // namespace satlin::testing
