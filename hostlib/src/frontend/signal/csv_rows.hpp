#pragma once

#include <csv.h>

#include <array>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

namespace satlin {

inline constexpr std::size_t max_row_bytes = 16 << 20;

/// Splits blocks of text into rows with libcsv. A separator of ' ' means any run of spaces.
class CsvRows {
public:
    explicit CsvRows(char separator);
    CsvRows(const CsvRows&) = delete;
    CsvRows& operator=(const CsvRows&) = delete;
    ~CsvRows() { csv_free(&parser_); }

    /// Takes more text, or an empty block at the end of the file.
    void feed(std::string_view block);
    /// The rows that are complete. Each lasts until the next call that is not const.
    std::size_t size() const { return rows_.size(); }
    /// The line on which a row begins. Lines end in \n, \r\n or \r.
    std::size_t line(std::size_t row) const { return rows_[row].line; }
    /// Empty fields at the end of the row are left out.
    std::span<const std::string_view> fields(std::size_t row) const {
        return {fields_.data() + rows_[row].first, rows_[row].size};
    }
    /// Whether the row is only `""`, which is how a lone empty cell differs from an empty line.
    bool is_empty_cell(std::size_t row) const { return rows_[row].is_empty_cell; }
    /// Forgets the rows that are complete.
    void clear();

    char separator() const { return separator_; }
    /// The line on which the incomplete row begins.
    std::size_t open_line() const { return open_line_; }
    /// Whether the file ended inside quotes.
    bool has_open_quote() const { return has_open_quote_; }

private:
    struct Extent {
        std::size_t line = 0;
        std::size_t first = 0;
        std::size_t size = 0;
        bool is_empty_cell = false;
    };

    /// Copies text into the arena.
    std::string_view keep(std::string_view text);
    void end_field(std::string_view text);
    void end_row(int terminator);

    csv_parser parser_{};
    char separator_;
    /// The fields of all the rows. Their text is in one arena, and `clear` moves that of the
    /// incomplete row to the other.
    std::vector<std::string_view> fields_;
    std::array<std::pmr::monotonic_buffer_resource, 2> arenas_;
    std::size_t arena_ = 0;
    std::vector<Extent> rows_;
    // The incomplete row. Its cells include the empty ones that it ends in so far.
    std::size_t open_line_ = 1;
    std::size_t open_cells_ = 0;
    std::size_t open_first_ = 0;
    std::size_t open_bytes_ = 0;
    std::size_t lines_in_quotes_ = 0;
    bool has_quotes_ = false;
    bool follows_return_ = false;
    bool has_open_quote_ = false;
};

}  // namespace satlin
