#include <algorithm>
#include <charconv>
#include <iostream>
#include <utility>

#include "frontend/signal/csv_header.hpp"
#include "frontend/signal/signal_files.hpp"
#include "frontend/text/file_kind.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/short_number.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

/// Whether the comma could separate thousands, as in 1,234.
bool may_be_grouped(std::string_view text) {
    if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
    const std::size_t comma = text.find(',');
    return comma >= 1 && comma <= 3 && text[0] != '0' && text.size() == comma + 4 &&
           is_whole_number(text.substr(comma + 1));
}

class CsvSource final : public SignalSource {
public:
    CsvSource(const std::string& file, const std::vector<std::string>& names, Columns columns)
        : file_(file == "-" ? "standard input" : file) {
        if (file != "-") opened_ = open_input(file);
        for (const char separator : {';', '\t', ',', ' '}) readings_.emplace_back(separator);
        with_position([this] { return Position{file_}; }, [this] { read_start(); });
        header_ = find_header(readings_, file_, names, columns);
        rows_ = &readings_[header_.reading];
        next_row_ = header_.first_row;
        has_sequences = header_.sequence.has_value();
        notes = header_.notes;
    }

    bool next(SampleRow& row) override {
        if (!next_fields()) return false;
        if (fields_.size() > header_.titles.size()) {
            throw InputError("the row has {} fields, but the {} has {}", fields_.size(),
                             header_.is_written ? "header" : "first", header_.titles.size());
        }
        for (std::size_t i = 0; i < row.samples.size(); ++i)
            read_number(header_.inputs[i], row.samples[i]);
        row.starts_sequence = !std::exchange(has_begun_, true) ||
                              (header_.sequence && sequence != field(*header_.sequence));
        if (row.starts_sequence) {
            if (header_.sequence) sequence = field(*header_.sequence);
            time_.reset();
        } else if (empty_line_ != 0 && !std::exchange(has_noted_gap_, true)) {
            note_line(empty_line_, "the row is empty, so it is skipped");
        }
        empty_line_ = 0;
        if (header_.time && *header_.time < fields_.size()) check_time(fields_[*header_.time]);
        return true;
    }

private:
    std::string_view next_block() {
        std::istream& stream = opened_.is_open() ? opened_ : std::cin;
        const std::size_t size = stream.read(block_.data(), std::ssize(block_)).gcount();
        if (stream.bad()) throw InputError("cannot read the file");
        has_ended_ = size == 0;
        return {block_.data(), size};
    }

    /// Gives every reading enough rows to find the header in.
    void read_start() {
        std::string_view block = next_block();
        if (block.find('\0') != block.npos)
            throw InputError("the file is {}, not CSV in UTF-8", file_kind(block));
        if (block.starts_with("\xEF\xBB\xBF")) block.remove_prefix(3);
        for (;; block = next_block()) {
            for (CsvRows& reading : readings_) reading.feed(block);
            if (has_ended_ || std::ranges::any_of(readings_, [](const CsvRows& reading) {
                    return reading.size() > max_title_lines + 1;
                }))
                return;
        }
    }

    /// Skips empty rows.
    bool next_fields() {
        while (true) {
            while (next_row_ < rows_->size()) {
                const std::size_t row = next_row_++;
                line = rows_->line(row);
                fields_ = rows_->fields(row);
                if (!fields_.empty() || rows_->is_empty_cell(row)) return true;
                empty_line_ = line;
            }
            line = rows_->open_line();
            if (rows_->has_open_quote()) throw InputError("a quote is never closed");
            if (has_ended_) return false;
            rows_->clear();
            next_row_ = 0;
            rows_->feed(next_block());
        }
    }

    std::string_view field(std::size_t column) const {
        const std::string_view text = column < fields_.size() ? trimmed(fields_[column]) : "";
        if (text.empty()) throw InputError("{} has no value", in_quotes(header_.titles[column]));
        return text;
    }

    void read_number(std::size_t column, Sample& sample) {
        ShortDecimal& decimal = sample.emplace<ShortDecimal>();
        // Once the decimal mark is known to be a point, nearly every field is a short decimal.
        if (decimal_mark_ == '.' && column < fields_.size() &&
            read_short_decimal(fields_[column], decimal))
            return;
        std::string_view text = field(column);
        const auto* const mark =
            std::ranges::find_if(text, [](char c) { return c == '.' || c == ','; });
        if (mark != text.end() && *mark != decimal_mark_) adopt_decimal_mark(*mark, text);
        if (mark != text.end() && *mark == ',') text = with_point(text);
        if (!read_short_decimal(text, decimal)) sample = parse_rational(text);
    }

    std::string_view with_point(std::string_view text) {
        with_point_ = text;
        std::ranges::replace(with_point_, ',', '.');
        return with_point_;
    }

    void adopt_decimal_mark(char mark, std::string_view text) {
        if (decimal_mark_ != 0) {
            throw InputError("{} has '{}', but the decimal mark so far was '{}'", in_quotes(text),
                             mark, decimal_mark_);
        }
        const bool has_semicolons = rows_->separator() == ';' && header_.titles.size() > 1;
        if (mark == ',' && !has_semicolons && may_be_grouped(text)) {
            throw InputError(
                "the comma in {} may mark thousands or decimals; use a point for "
                "decimals and nothing for thousands",
                in_quotes(text));
        }
        decimal_mark_ = mark;
    }

    /// Times that are rounded or jitter pass, and a missing row does not. Dates are not checked.
    void check_time(std::string_view text) {
        constexpr double most_jitter = 1.75;
        if (text.find(',') != text.npos) text = with_point(text);
        double time = 0;
        if (std::from_chars(text.begin(), text.end(), time).ptr != text.end()) return;
        const std::optional<double> before = std::exchange(time_, time);
        if (!before) return;
        const double step = time - *before;
        if (time_step_ == 0) time_step_ = step;
        if (step > 0 && step < most_jitter * time_step_ && time_step_ < most_jitter * step) return;
        if (!header_.is_written) {
            throw InputError(
                "the first column does not rise evenly, so it is not a time; add a header that "
                "names the columns");
        }
        note_line(line, "the time does not rise evenly; each row is still taken as one step");
        header_.time.reset();
    }

    void note_line(std::size_t where, std::string_view text) const {
        note(fmt::format("{}: {}", to_string({file_, where}), text));
    }

    std::string file_;
    std::ifstream opened_;
    std::string block_ = std::string(1 << 15, '\0');
    bool has_ended_ = false;
    std::deque<CsvRows> readings_;
    CsvHeader header_;
    CsvRows* rows_ = nullptr;
    std::size_t next_row_ = 0;
    std::span<const std::string_view> fields_;
    bool has_begun_ = false;
    std::size_t empty_line_ = 0;
    bool has_noted_gap_ = false;
    std::optional<double> time_;
    double time_step_ = 0;
    char decimal_mark_ = 0;
    /// Kept from row to row, to save allocations.
    std::string with_point_;
};

}  // namespace

std::unique_ptr<SignalSource> open_csv(const std::string& file,
                                       const std::vector<std::string>& names, Columns columns) {
    return std::make_unique<CsvSource>(file, names, columns);
}

}  // namespace satlin
