#include "frontend/signal/csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "frontend/text/file_kind.hpp"
#include "frontend/text/text.hpp"

namespace satlin {
namespace {

using Fields = std::span<const std::string_view>;

/// A name without its case and punctuation, so that `U_1`, `u[1]` and `u 1` all match u1.
std::string loose_name(std::string_view name) {
    std::string loose = lower_case(name);
    std::erase_if(loose,
                  [](char c) { return std::string_view("_ []").find(c) != std::string::npos; });
    return loose;
}

/// pandas numbers the columns that have no names, after an empty cell.
template <typename Row>
bool is_pandas_header(const Row& row) {
    for (std::size_t i = 0; i < row.size(); ++i)
        if (row[i] != (i == 0 ? "" : std::to_string(i - 1))) return false;
    return true;
}

bool holds_decimal(std::string_view title) {
    return std::ranges::adjacent_find(
               title, [](char a, char b) { return a == '.' && is_digit(b); }) != title.end();
}

bool is_time_title(std::string_view title) {
    static const std::set<std::string> titles{"t",        "time",    "timestamp", "date",
                                              "datetime", "seconds", "index",     "unnamed"};
    const std::string lower = lower_case(title);
    return titles.contains(lower.substr(0, lower.find_first_of(" _([/:")));
}

/// Whether the titles differ only in their numbers, and those do not rise.
bool are_shuffled(const std::vector<std::string>& titles) {
    std::set<std::string> stems;
    std::vector<std::pair<std::size_t, std::string>> numbers;
    for (const std::string& title : titles) {
        const std::size_t digits = title.find_last_not_of("0123456789") + 1;
        stems.insert(loose_name(title.substr(0, digits)));
        numbers.emplace_back(title.size() - digits, title.substr(digits));
    }
    return stems.size() == 1 && !std::ranges::is_sorted(numbers);
}

std::string quoted_list(const std::vector<std::string>& names) {
    constexpr std::size_t most = 4;
    std::string text;
    for (std::size_t i = 0; i < std::min(names.size(), most); ++i)
        text += (i > 0 ? ", " : "") + in_quotes(names[i]);
    return text + (names.size() > most ? ", ..." : "");
}

class HeaderSearch {
public:
    HeaderSearch(const std::deque<CsvRows>& readings, const std::string& file,
                 const std::vector<std::string>& names, Columns columns)
        : readings_(readings), where_{file}, names_(names), columns_(columns) {}

    CsvHeader find() {
        with_position([this] { return where_; },
                      [this] {
                          if (!find_names()) find_numbers();
                          name_other_columns();
                      });
        return std::move(header_);
    }

private:
    static constexpr std::size_t by_commas = 2;
    static constexpr std::size_t by_spaces = 3;

    Fields fields(std::size_t reading, std::size_t row) const {
        return row < readings_[reading].size() ? readings_[reading].fields(row) : Fields();
    }

    /// `numpy.savetxt` puts # before a header.
    std::vector<std::string> titles(std::size_t reading, std::size_t row) const {
        std::vector<std::string> titles;
        for (const std::string_view field : fields(reading, row))
            titles.emplace_back(trimmed(field));
        if (titles.empty() || !titles[0].starts_with('#') || is_meant_as_number(titles[0]))
            return titles;
        titles[0] = std::string(trimmed(std::string_view(titles[0]).substr(1)));
        if (titles[0].empty() && reading == by_spaces) titles.erase(titles.begin());
        return titles;
    }

    /// Takes the row as the header, and returns the first name that it lacks.
    std::optional<std::string> try_header(std::size_t reading, std::size_t row) {
        header_ = {reading, row + 1, true, titles(reading, row)};
        repeated_.reset();
        where_.line = readings_[reading].line(row);
        std::map<std::string, std::vector<std::size_t>> exact;
        std::map<std::string, std::vector<std::size_t>> loose;
        const std::set<std::string_view> wanted(names_.begin(), names_.end());
        for (std::size_t column = 0; column < header_.titles.size(); ++column) {
            const std::string& title = header_.titles[column];
            (wanted.contains(title) ? exact[title] : loose[loose_name(title)]).push_back(column);
        }
        std::optional<std::string> missing;
        for (const std::string& name : names_) {
            // A column serves only one name.
            const std::vector<std::size_t> found =
                std::exchange(exact.contains(name) ? exact[name] : loose[loose_name(name)], {});
            if (found.size() > 1) repeated_ = found[1];
            if (!found.empty()) header_.inputs.push_back(found[0]);
            if (found.empty() && !missing) missing = name;
        }
        return missing;
    }

    /// Finds the first line and separator that name every input.
    bool find_names() {
        std::optional<std::size_t> numbers;
        for (std::size_t row = 0; row <= max_title_lines; ++row) {
            for (std::size_t reading = 0; reading < by_spaces; ++reading) {
                if (fields(reading, row).empty() || try_header(reading, row)) continue;
                if (numbers)
                    note(fmt::format("line {} is above the header, and is not read", *numbers));
                return true;
            }
            const Fields words = fields(by_spaces, row);
            if (!numbers && !words.empty() && is_meant_as_number(words[0]))
                numbers = readings_[by_spaces].line(row);
        }
        return false;
    }

    /// The first separator that splits the row. Spaces count only in a row of numbers.
    std::size_t reading_of(std::size_t row) const {
        const Fields words = fields(by_spaces, row);
        const bool has_spaces =
            words.size() > 1 && std::ranges::all_of(words, [](const auto& word) {
                return is_meant_as_number(word) && !word.ends_with(',') &&
                       word.find(':') == word.npos;
            });
        for (std::size_t reading = 0; reading < by_commas; ++reading)
            if (fields(reading, row).size() > 1) return reading;
        if (has_spaces) return by_spaces;
        const bool ends_in_comma = !words.empty() && words.back().ends_with(',');
        return fields(by_commas, row).size() > 1 || ends_in_comma ? by_commas : 0;
    }

    /// Finds the first row of numbers. The line above it is the header if it is as wide.
    void find_numbers() {
        std::optional<std::size_t> above;
        for (std::size_t row = 0; row <= max_title_lines + 1; ++row) {
            std::size_t reading = reading_of(row);
            const Fields values = fields(reading, row);
            if (values.empty()) continue;
            const std::vector<std::string> over =
                above ? titles(reading, *above) : std::vector<std::string>();
            const bool has_labels = !over.empty() && over.size() == values.size() &&
                                    (loose_name(over[0]) == "sequence" || is_time_title(over[0])) &&
                                    is_meant_as_number(values.back());
            const bool is_data = is_meant_as_number(values[0]) || has_labels ||
                                 (values[0].empty() && is_meant_as_number(values.back()) &&
                                  !is_pandas_header(values));
            if (!is_data) {
                above = row;
            } else if (over.size() == values.size()) {
                return take_in_order(reading, *above);
            } else {
                return take_without_header(reading, row);
            }
        }
        if (above) return take_in_order(reading_of(*above), *above);
        where_.line = 0;
        throw InputError("the file has no header and no numbers");
    }

    void take_in_order(std::size_t reading, std::size_t row) {
        const std::optional<std::string> missing = try_header(reading, row);
        if (!missing) return;
        const bool may_order = columns_ == Columns::by_name_or_order;
        const bool has_some = !std::exchange(header_.inputs, {}).empty();
        std::vector<std::string> taken;
        for (std::size_t column = 0; column < header_.titles.size(); ++column) {
            const std::string& title = header_.titles[column];
            if (title.empty() || is_time_title(title) || loose_name(title) == "sequence") continue;
            if ((is_meant_as_number(title) || holds_decimal(title)) &&
                !is_pandas_header(header_.titles))
                throw InputError("the line is neither a header nor a row of numbers");
            header_.inputs.push_back(column);
            taken.push_back(title);
        }
        if (!may_order || has_some || taken.size() != names_.size()) {
            throw InputError(
                "the header has no column for the input {}{}", in_quotes(*missing),
                may_order
                    ? fmt::format(", and does not have exactly {} other columns to read in order",
                                  names_.size())
                    : "");
        }
        if (are_shuffled(taken)) {
            throw InputError("the columns {} are out of order; name them as the inputs, {}",
                             quoted_list(taken), quoted_list(names_));
        }
        note(fmt::format("no column has an input's name, so satlin reads {} as {}",
                         quoted_list(taken), quoted_list(names_)));
    }

    void take_without_header(std::size_t reading, std::size_t row) {
        where_.line = readings_[reading].line(row);
        const std::size_t width = fields(reading, row).size();
        if (width != names_.size() && width != names_.size() + 1) {
            throw InputError("there is no header, and the {} columns are not one for each of {}",
                             width, quoted_list(names_));
        }
        header_ = {reading, row, false, names_};
        const bool has_time = width > names_.size();
        if (has_time && reading == by_commas && width == 2 && !has_point(row)) {
            throw InputError(
                "the comma may mark decimals, or follow a time; add the header '{0}' or 'time,{0}'",
                names_[0]);
        }
        if (has_time) header_.titles.insert(header_.titles.begin(), "time");
        for (std::size_t column = has_time ? 1 : 0; column < width; ++column)
            header_.inputs.push_back(column);
        note(fmt::format("there is no header, so satlin reads the columns as {}",
                         quoted_list(header_.titles)));
    }

    bool has_point(std::size_t first) const {
        for (std::size_t row = first; row < readings_[0].size(); ++row) {
            for (const std::string_view field : fields(0, row))
                if (field.find('.') != field.npos) return true;
        }
        return false;
    }

    void name_other_columns() {
        const std::set<std::size_t> inputs(header_.inputs.begin(), header_.inputs.end());
        for (std::size_t column = 0; column < header_.titles.size(); ++column) {
            const std::string& title = header_.titles[column];
            if (inputs.contains(column) || title.empty()) continue;
            if (loose_name(title) == "sequence") {
                if (std::exchange(header_.sequence, column)) repeated_ = column;
            } else if (!header_.time && is_time_title(title)) {
                header_.time = column;
            } else {
                note(fmt::format("the column {} is not an input, and is not read",
                                 in_quotes(title)));
            }
        }
        if (repeated_ && header_.is_written)
            throw InputError("two columns are named {}", in_quotes(header_.titles[*repeated_]));
    }

    void note(const std::string& text) {
        header_.notes.push_back(fmt::format("{}: {}", to_string(where_), text));
    }

    const std::deque<CsvRows>& readings_;
    Position where_;
    const std::vector<std::string>& names_;
    Columns columns_;
    CsvHeader header_;
    std::optional<std::size_t> repeated_;
};

}  // namespace

CsvHeader find_header(const std::deque<CsvRows>& readings, const std::string& file,
                      const std::vector<std::string>& names, Columns columns) {
    return HeaderSearch(readings, file, names, columns).find();
}

}  // namespace satlin
