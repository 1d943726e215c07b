#pragma once

#include <csv.h>

#include <span>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

namespace satlin {

inline constexpr std::size_t max_row_bytes = 16 << 20;

/// Lines end in \n, \r\n or \r.
class LineReader {
public:
    explicit LineReader(std::streambuf& file) : file_(file) {}

    /// The line is given a \n, and lasts until the next call. False at the end of the file.
    bool next(std::string_view& line);

private:
    /// Drops the lines that were read, and appends what the file has ready. False at its end.
    bool refill();

    std::streambuf& file_;
    std::string buffer_;
    /// Of the next line.
    std::size_t start_ = 0;
    bool follows_return_ = false;
};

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
