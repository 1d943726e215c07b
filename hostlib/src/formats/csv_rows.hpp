#pragma once

#include <csv.h>

#include <span>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

namespace satlin {

inline constexpr std::size_t max_row_bytes = 16 << 20;

/// Reads up to \n, \r\n or \r, and ends `line` with \n. False at the end of the file.
bool read_line(std::streambuf& file, std::string& line);

/// Splits lines into fields with libcsv.
class CsvRows {
public:
    explicit CsvRows(char separator);
    CsvRows(const CsvRows&) = delete;
    CsvRows& operator=(const CsvRows&) = delete;
    ~CsvRows() { csv_free(&parser_); }

    /// Takes the next line. False if a quote is out of place.
    bool feed(std::string_view line);
    /// False while a quoted field goes on into the next line.
    bool is_complete() const { return complete_; }
    /// The row, less the empty fields at its end.
    std::span<const std::string> fields() const { return {fields_.data(), filled_}; }

private:
    static void end_field(void* text, std::size_t size, void* self);
    static void end_row(int terminator, void* self);

    csv_parser parser_{};
    /// Kept from row to row, to save allocations.
    std::vector<std::string> fields_;
    std::size_t count_ = 0;
    std::size_t filled_ = 0;
    std::size_t row_bytes_ = 0;
    bool complete_ = true;
};

/// The text as a field that a spreadsheet shows, and does not run as a formula.
std::string csv_text_field(std::string text);

}  // namespace satlin
