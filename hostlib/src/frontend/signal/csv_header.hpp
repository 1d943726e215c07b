#pragma once

#include <deque>
#include <optional>

#include "frontend/signal/csv_rows.hpp"
#include "satlin/formats/signal_csv.hpp"

namespace satlin {

/// How many lines may stand above a header.
inline constexpr std::size_t max_title_lines = 50;

/// What the columns of a CSV file are.
struct CsvHeader {
    /// Which of the readings has the file's separator, and where its numbers start.
    std::size_t reading = 0;
    std::size_t first_row = 0;
    /// False if the titles are made up.
    bool is_written = true;
    std::vector<std::string> titles;
    /// The column of each input.
    std::vector<std::size_t> inputs;
    std::optional<std::size_t> sequence;
    std::optional<std::size_t> time;
    std::vector<std::string> notes;
};

/// `readings` has the first rows of the file as split by semicolons, tabs, commas and spaces.
CsvHeader find_header(const std::deque<CsvRows>& readings, const std::string& file,
                      const std::vector<std::string>& names, Columns columns);

}  // namespace satlin
