#include "satlin/formats/signal_csv.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "frontend/text/csv_rows.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_title_lines = 50;

/// One way to read a line as the header.
struct Header {
    std::size_t line = 0;
    char separator = ',';
    std::vector<std::string> titles;
    /// For each name, the columns that match it: exactly if any do, or else but for letter case.
    std::vector<std::vector<std::size_t>> matches;
    std::size_t matched = 0;
};

Header as_header(std::string_view line, char separator, const std::vector<std::string>& names) {
    CsvRows rows(separator);
    Header header{.separator = separator};
    if (rows.feed(line)) header.titles.assign(rows.fields().begin(), rows.fields().end());
    std::map<std::string, std::vector<std::size_t>> exact;
    std::map<std::string, std::vector<std::size_t>> loose;
    const std::set<std::string_view> wanted(names.begin(), names.end());
    for (std::size_t column = 0; column < header.titles.size(); ++column) {
        const std::string& title = header.titles[column];
        (wanted.contains(title) ? exact[title] : loose[lower_case(trimmed(title))])
            .push_back(column);
    }
    for (const std::string& name : names) {
        // A column serves only one name.
        auto& columns = exact.contains(name) ? exact[name] : loose[lower_case(name)];
        header.matched += !columns.empty();
        header.matches.push_back(std::exchange(columns, {}));
    }
    return header;
}

bool is_sequence_title(std::string_view title) {
    return lower_case(trimmed(title)) == "sequence";
}

bool has_number(const Header& line) {
    return std::ranges::any_of(line.titles, [](const std::string& field) {
        return std::ranges::any_of(field, is_digit) &&
               field.find_first_not_of("0123456789+-.,eE/^ ", 0) == field.npos && field[0] != 'e' &&
               field[0] != 'E';
    });
}

/// Gives the columns to the names in order, if none has a name and they are just enough.
std::optional<Header> in_order(Header header) {
    const std::size_t wanted = std::exchange(header.matches, {}).size();
    for (std::size_t column = 0; column < header.titles.size(); ++column) {
        const std::string& title = header.titles[column];
        if (!title.empty() && !is_sequence_title(title)) header.matches.push_back({column});
    }
    if (header.matched > 0 || header.matches.size() != wanted) return std::nullopt;
    return header;
}

/// Whether 1,234 could be a thousand and more.
bool may_be_grouped(std::string_view text) {
    if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
    const std::size_t comma = text.find(',');
    return comma >= 1 && comma <= 3 && text[0] != '0' && text.size() == comma + 4 &&
           is_whole_number(text.substr(comma + 1));
}

}  // namespace

class SignalReader::Table {
public:
    Table(const std::filesystem::path& path, std::vector<std::string> names, Columns columns)
        : file_(open_input(path)),
          path_(path.string()),
          names_(std::move(names)),
          by_order_(columns == Columns::by_name_or_order) {
        with_position([this] { return position(); }, [this] { use_header(find_header()); });
    }

    Position position() const { return {path_, line_number_}; }

    bool next(SignalRow& row) {
        if (!next(samples_)) return false;
        row.values.clear();
        for (const Sample& sample : samples_.samples) {
            const auto* const decimal = std::get_if<ShortDecimal>(&sample);
            row.values.push_back(decimal != nullptr ? decimal->exact()
                                                    : std::get<Rational>(sample));
        }
        row.starts_sequence = samples_.starts_sequence;
        row.sequence = sequence_.value_or("");
        return true;
    }

    bool next(SampleRow& row) {
        if (!next_fields()) return false;
        if (rows_->fields().size() > header_.titles.size()) {
            throw InputError("the row has {} fields, but the header has {}", rows_->fields().size(),
                             header_.titles.size());
        }
        row.samples.resize(columns_.size());
        for (std::size_t i = 0; i < columns_.size(); ++i) read_number(columns_[i], row.samples[i]);
        const std::string_view label = sequence_column ? field(*sequence_column) : "";
        row.starts_sequence = sequence_ != label;
        if (row.starts_sequence) sequence_ = label;
        row.line = line_number_;
        return true;
    }

    std::optional<std::size_t> sequence_column;
    std::vector<std::string> notes;

private:
    bool next_line() {
        if (std::exchange(line_is_unread_, false)) return true;
        ++line_number_;
        return lines_.next(line_);
    }

    void check_encoding() {
        if (line_.starts_with("\xEF\xBB\xBF")) line_.remove_prefix(3);
        if (line_.find('\0') == line_.npos) return;
        throw InputError("the file is UTF-16 or not text; save it as a UTF-8 CSV");
    }

    /// The first line and separator that give a column for every input.
    Header find_header() {
        Header best;
        // The last line of words, which is the header if numbers come next.
        std::optional<Header> ordered;
        while (line_number_ <= max_title_lines && next_line()) {
            check_encoding();
            Header widest;
            for (const char separator : {';', '\t', ','}) {
                Header header = as_header(line_, separator, names_);
                header.line = line_number_;
                if (header.titles.empty()) continue;
                if (header.matched == names_.size()) return header;
                if (header.titles.size() > widest.titles.size()) widest = header;
                if (best.titles.empty() || header.matched > best.matched) best = std::move(header);
            }
            if (!by_order_ || widest.titles.empty()) continue;
            if (ordered && has_number(widest)) {
                line_is_unread_ = true;
                return *ordered;
            }
            ordered = has_number(widest) ? std::nullopt : in_order(widest);
        }
        line_number_ = best.line;
        if (best.titles.empty()) throw InputError("the file has no header");
        const auto missing = std::ranges::find(best.matches, std::vector<std::size_t>());
        throw InputError(
            "the header has no column for the input {}{}",
            in_quotes(names_[missing - best.matches.begin()]),
            by_order_ ? fmt::format(", nor just {} of other names to take in order", names_.size())
                      : "");
    }

    void use_header(Header header) {
        header_ = std::move(header);
        std::vector<bool> is_input(header_.titles.size());
        for (const std::vector<std::size_t>& columns : header_.matches) {
            if (columns.size() > 1) fail_repeated(columns[1]);
            columns_.push_back(columns[0]);
            is_input[columns[0]] = true;
        }
        for (std::size_t column = 0; column < is_input.size(); ++column) {
            if (!is_input[column]) use_other_column(column);
        }
        rows_ = std::make_unique<CsvRows>(header_.separator);
    }

    void use_other_column(std::size_t column) {
        const std::string& title = header_.titles[column];
        if (is_sequence_title(title)) {
            if (sequence_column) fail_repeated(column);
            sequence_column = column;
        } else if (!title.empty()) {
            notes.push_back(fmt::format("{}: the column {} is not an input, and is not read",
                                        to_string(position()), in_quotes(title)));
        }
    }

    [[noreturn]] void fail_repeated(std::size_t column) const {
        throw InputError("two columns are named {}", in_quotes(header_.titles[column]));
    }

    /// Skips empty rows.
    bool next_fields() {
        std::size_t first_line = 0;
        while (next_line()) {
            if (rows_->is_complete()) first_line = line_number_;
            if (!rows_->feed(line_)) throw InputError("a quote is out of place");
            if (rows_->is_complete() && !rows_->fields().empty()) return true;
        }
        if (rows_->is_complete()) return false;
        line_number_ = first_line;
        throw InputError("a quote is never closed");
    }

    std::string_view field(std::size_t column) const {
        const auto fields = rows_->fields();
        const std::string_view text = column < fields.size() ? trimmed(fields[column]) : "";
        if (text.empty()) throw InputError("{} has no value", in_quotes(header_.titles[column]));
        return text;
    }

    void read_number(std::size_t column, Sample& sample) {
        std::string_view text = field(column);
        const auto* const mark =
            std::ranges::find_if(text, [](char c) { return c == '.' || c == ','; });
        if (mark != text.end() && *mark != decimal_mark_) adopt_decimal_mark(*mark, text);
        if (mark != text.end() && *mark == ',') {
            with_point_ = text;
            with_point_[mark - text.begin()] = '.';
            text = with_point_;
        }
        if (const auto decimal = parse_short_decimal(text)) {
            sample = *decimal;
        } else {
            sample = parse_rational(text);
        }
    }

    void adopt_decimal_mark(char mark, std::string_view text) {
        if (decimal_mark_ != 0) {
            throw InputError("{} has '{}', but the decimal mark so far was '{}'", in_quotes(text),
                             mark, decimal_mark_);
        }
        const bool has_semicolons = header_.separator == ';' && header_.titles.size() > 1;
        if (mark == ',' && !has_semicolons && may_be_grouped(text)) {
            throw InputError(
                "the comma in {} may mark thousands or decimals; use a point for "
                "decimals and nothing for thousands",
                in_quotes(text));
        }
        decimal_mark_ = mark;
    }

    std::ifstream file_;
    std::string path_;
    std::vector<std::string> names_;
    bool by_order_;
    LineReader lines_{*file_.rdbuf()};
    std::string_view line_;
    bool line_is_unread_ = false;
    std::size_t line_number_ = 0;
    Header header_;
    /// For each name.
    std::vector<std::size_t> columns_;
    std::unique_ptr<CsvRows> rows_;
    std::optional<std::string> sequence_;
    char decimal_mark_ = 0;
    // Kept from row to row, to save allocations.
    std::string with_point_;
    SampleRow samples_;
};

SignalReader::SignalReader(const std::filesystem::path& path, std::vector<std::string> names,
                           Columns columns)
    : table_(std::make_unique<Table>(path, std::move(names), columns)) {}
SignalReader::SignalReader(SignalReader&&) noexcept = default;
SignalReader& SignalReader::operator=(SignalReader&&) noexcept = default;
SignalReader::~SignalReader() = default;

bool SignalReader::next(SignalRow& row) {
    return with_position([this] { return position(); }, [&] { return table_->next(row); });
}

bool SignalReader::next(SampleRow& row) {
    return with_position([this] { return position(); }, [&] { return table_->next(row); });
}

Position SignalReader::position() const {
    return table_->position();
}

bool SignalReader::has_sequences() const {
    return table_->sequence_column.has_value();
}

const std::vector<std::string>& SignalReader::notes() const {
    return table_->notes;
}

SignalWriter::SignalWriter(std::ostream& stream, const std::vector<std::string>& names)
    : stream_(stream), columns_(names.size()) {
    for (const std::string& name : names) {
        stream_ << (&name == names.data() ? "" : ",") << csv_text_field(name);
    }
    stream_ << '\n';
}

void SignalWriter::write(std::span<const Rational> values) {
    line_.clear();
    for (const Rational& value : values) {
        if (!line_.empty()) line_ += ',';
        line_ += format_decimal(value);
    }
    line_ += '\n';
    stream_.write(line_.data(), line_.size());
}

void SignalWriter::write_rows(std::span<const ShortDyadic> values) {
    if (line_.size() < values.size() * ShortDyadic::max_text)
        line_.resize(values.size() * ShortDyadic::max_text);
    char* end = line_.data();
    std::size_t column = 0;
    for (const ShortDyadic value : values) {
        end = write_decimal(end, value);
        if (++column == columns_) column = 0;
        *end++ = column == 0 ? '\n' : ',';
    }
    stream_.write(line_.data(), end - line_.data());
}

}  // namespace satlin
