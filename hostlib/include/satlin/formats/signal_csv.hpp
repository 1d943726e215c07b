#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "satlin/support/error.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin {

/// digits / unit, where the unit is a power of ten. Most numbers in files are as short as this, and
/// need no big arithmetic.
struct ShortDecimal {
    unsigned __int128 unit = 1;
    std::uint64_t digits = 0;
    bool is_negative = false;

    Rational exact() const;
};

/// Reads -12, 0.125 or 1.25e-3. Nothing if the text is anything else, or too long.
std::optional<ShortDecimal> parse_short_decimal(std::string_view text);

/// numerator / 2^places.
struct ShortDyadic {
    static constexpr Bits max_places = 63;
    /// The room that `write_decimal` needs.
    static constexpr std::size_t max_text = 96;

    std::int64_t numerator = 0;
    Bits places = 0;
};

/// Writes the exact plain decimal, and returns its end.
char* write_decimal(char* text, ShortDyadic value);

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
using Sample = std::variant<ShortDecimal, double, Rational>;

/// Like a SignalRow, for callers that can be quicker with short numbers.
struct SampleRow {
    std::vector<Sample> samples;
    bool starts_sequence = false;
    /// In an array or a sound, the row's number.
    std::size_t line = 0;
};

/// With `by_name_or_order`, a header that has none of the names will do if it has just as many
/// columns, `sequence` and time aside.
enum class Columns : std::uint8_t { by_name, by_name_or_order };

struct SignalArray;
class SignalSource;
class SignalSink;

/// Reads a signal a row at a time, in constant memory. The file is WAV, .npy or CSV by its suffix,
/// and `-` is CSV on standard input. docs/formats.md has the rules.
///
///     SignalReader reader(path, names);
///     for (SignalRow row; reader.next(row);) ...
class SignalReader {
public:
    /// The file must have a column for each of `names`.
    SignalReader(const std::filesystem::path& path, const std::vector<std::string>& names,
                 Columns columns = Columns::by_name);
    /// The array must live as long as this.
    SignalReader(const SignalArray& array, std::size_t inputs);
    SignalReader(SignalReader&&) noexcept;
    SignalReader& operator=(SignalReader&&) noexcept;
    ~SignalReader();

    /// False at the end of the file.
    bool next(SignalRow& row);
    bool next(SampleRow& row);

    /// The line of the row last read, for the caller's own messages.
    Position position() const;
    bool has_sequences() const;
    /// Of the row last read.
    const std::string& sequence() const;
    /// In hertz, if the file is a sound.
    std::optional<int> sample_rate() const;
    /// What the user should know of how the columns are read.
    const std::vector<std::string>& notes() const;

private:
    std::string file_;
    std::unique_ptr<SignalSource> source_;
    SampleRow samples_;
};

inline constexpr int default_sample_rate = 48'000;

struct SignalLayout {
    /// Its suffix chooses the format, as for a reader.
    std::string file;
    bool has_sequences = false;
    /// Whether a sequence is one row, so that an array needs no axis for time.
    bool one_result = false;
    /// Whether the last column marks rows, and is no part of the signal. Only CSV keeps it.
    bool has_flag = false;
    std::optional<int> sample_rate;
};

/// Writes rows in constant memory: CSV as exact decimals, .npy as float64, and WAV as float32.
class SignalWriter {
public:
    /// For WAV and .npy, the stream must be able to seek.
    SignalWriter(std::ostream& stream, const std::vector<std::string>& names,
                 const SignalLayout& layout = {});
    ~SignalWriter();

    /// If the layout has sequences, this comes before the rows of each.
    void start_sequence(const std::string& label);
    void write(std::span<const Rational> values);
    /// Any number of whole rows.
    void write_rows(std::span<const ShortDyadic> values);
    /// Completes the file. CSV does without.
    void finish();

    /// The most that the format's floats have moved any value.
    double rounding() const;

private:
    std::unique_ptr<SignalSink> sink_;
};

}  // namespace satlin
