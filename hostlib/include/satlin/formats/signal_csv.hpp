#pragma once

#include <filesystem>
#include <memory>
#include <ostream>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "satlin/formats/short_number.hpp"
#include "satlin/support/error.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin {

/// One row of a signal file.
struct SignalRow {
    /// Exactly as written, in the order of the names that the reader was given.
    std::vector<Rational> values;
    /// True of the first row, and of each whose `sequence` differs from the one before.
    bool starts_sequence = false;
    /// Empty if there is no such column.
    std::string sequence;
};

/// A number exactly as written.
using Sample = std::variant<ShortDecimal, Rational>;

/// Like a SignalRow, for callers that can be quicker with short numbers.
struct SampleRow {
    std::vector<Sample> samples;
    bool starts_sequence = false;
    std::size_t line = 0;
};

/// With `by_name_or_order`, a header that has none of the names will do if it has just as many
/// columns, `sequence` aside.
enum class Columns : std::uint8_t { by_name, by_name_or_order };

/// Reads a signal CSV a row at a time, in constant memory; docs/formats.md has the rules.
///
///     SignalReader reader(path, names);
///     for (SignalRow row; reader.next(row);) ...
class SignalReader {
public:
    /// Finds the header, which must have a column for each of `names`.
    SignalReader(const std::filesystem::path& path, std::vector<std::string> names,
                 Columns columns = Columns::by_name);
    SignalReader(SignalReader&&) noexcept;
    SignalReader& operator=(SignalReader&&) noexcept;
    ~SignalReader();

    /// False at the end of the file.
    bool next(SignalRow& row);
    bool next(SampleRow& row);

    /// The line of the row last read, for the caller's own messages.
    Position position() const;
    bool has_sequences() const;
    /// Names the columns that are not read, for the user to see.
    const std::vector<std::string>& notes() const;

private:
    class Table;
    std::unique_ptr<Table> table_;
};

/// Writes a header at once, then rows of plain decimals, as `format_decimal` gives them.
class SignalWriter {
public:
    SignalWriter(std::ostream& stream, const std::vector<std::string>& names);

    void write(std::span<const Rational> values);
    /// Any number of whole rows.
    void write_rows(std::span<const ShortDyadic> values);

private:
    std::ostream& stream_;
    std::size_t columns_;
    std::string line_;
};

}  // namespace satlin
