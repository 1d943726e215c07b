#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/model/model.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_sections = 64;
constexpr std::size_t max_matrix_side = 512;
constexpr std::string_view coefficient_names = "b0 b1 b2 a0 a1 a2";

using NumberRow = std::vector<Rational>;

/// A line less its comment, and with the brackets of a printed array blanked.
std::string content_of(std::string_view line) {
    std::string text(line.substr(0, line.find('#')));
    std::ranges::replace_if(
        text, [](char c) { return c == '[' || c == ']' || c == '"'; }, ' ');
    return std::string(trimmed(text));
}

/// Beside semicolons or tabs, a comma within a field is a decimal mark.
NumberRow numbers_in(std::string line) {
    while (line.ends_with(',') || line.ends_with(';')) line.pop_back();
    const bool has_decimal_commas = line.find_first_of(";\t") != line.npos &&
                                    line.find('.') == line.npos && line.find(",\t") == line.npos;
    if (has_decimal_commas) std::ranges::replace(line, ',', '.');
    std::ranges::replace(line, ';', ',');
    NumberRow row;
    if (line.empty()) return row;
    for (const std::string_view field : split(line, ',')) {
        if (trimmed(field).empty()) throw InputError("a field is empty");
        for (const std::string_view word : split_words(field)) row.push_back(parse_rational(word));
    }
    return row;
}

/// A title may name a number or two, but a line of mostly numbers was meant to be read.
void require_words(std::string line) {
    std::ranges::replace_if(
        line, [](char c) { return std::string_view(",;=:()").find(c) != std::string_view::npos; },
        ' ');
    const std::vector<std::string_view> words = split_words(line);
    const auto is_number = [](std::string_view word) {
        return word.find_first_not_of("0123456789+-.eE") == word.npos &&
               std::ranges::any_of(word, is_digit);
    };
    if (2 * std::ranges::count_if(words, is_number) >= std::ssize(words)) {
        throw InputError(
            "the line has numbers, but begins with {}; put # before it if it is a title",
            in_quotes(words.empty() ? "" : words.front()));
    }
    const std::string names = lower_case(fmt::format("{}", fmt::join(words, " ")));
    if (std::ranges::is_permutation(names, coefficient_names) && names != coefficient_names) {
        throw InputError("the columns must be in the order {}", coefficient_names);
    }
}

/// Whether the line is words, such as a title or the columns' names.
bool is_title(const std::string& line) {
    const std::string start = lower_case(line.substr(0, 4));
    const bool is_special = (start.starts_with("nan") || start.starts_with("inf")) &&
                            (start.size() == 3 || start[3] < 'a');
    if (is_special || line.find_first_of("0123456789+-.") == 0) return false;
    require_words(line);
    return true;
}

/// What follows `name =` or `name:`, or nothing if the line does not begin so.
std::optional<std::string> assigned_to(std::string_view name, const std::string& line) {
    const std::size_t mark = line.find_first_of("=:");
    if (mark == line.npos || lower_case(trimmed(line.substr(0, mark))) != name) return std::nullopt;
    return std::string(trimmed(line.substr(mark + 1)));
}

/// Calls `take` with the content and position of each line that has any.
template <typename Take>
void for_each_content(std::string_view text, const std::string& file, const Take& take) {
    Position position{file};
    for (const std::string_view line : split(text, '\n')) {
        ++position.line;
        const std::string content = content_of(line);
        if (content.find_first_not_of(",; \t") == content.npos) continue;
        with_position([&] { return position; }, [&] { take(content, position); });
    }
}

Form normalised(Form form) {
    form.normalise();
    return form;
}

/// Adds a section that reads `x`, and returns its output. That is written out in the states before
/// it, so a cascade has no delay. The form is transposed direct form II, unless the poles are
/// complex: then the second state also holds the first times the poles' real part. That makes a
/// step a scaled rotation, which amplifies rounding far less when the poles are near the real axis.
Form add_section(Model& model, const NumberRow& row, const Form& x, std::size_t number) {
    const auto b = [&](int i) -> Rational { return row[i] / row[3]; };
    const auto a = [&](int i) -> Rational { return row[3 + i] / row[3]; };
    const auto add_state = [&](int i, const Form& form) {
        model.units.push_back({fmt::format("s{}_{}", number, i), normalised(form)});
    };
    const int order = b(2) != 0 || a(2) != 0 ? 2 : b(1) != 0 || a(1) != 0 ? 1 : 0;
    const std::size_t first = model.units.size();
    Form y = b(0) * x;
    if (order > 0) y += previous(first);
    Form state = b(1) * x - a(1) * y;
    const Rational shear = a(1) * a(1) < 4 * a(2) ? Rational(-a(1) / 2) : Rational(0);
    if (order == 2) state += previous(first + 1) - shear * previous(first);
    if (order > 0) add_state(1, state);
    if (order == 2) add_state(2, b(2) * x - a(2) * y + shear * state);
    return normalised(y);
}

/// Jury's test, which is exact.
bool has_stable_poles(const NumberRow& row) {
    const Rational a1 = row[4] / row[3];
    const Rational a2 = row[5] / row[3];
    return abs(a2) < 1 && abs(a1) < 1 + a2;
}

using NumberTable = std::vector<NumberRow>;

std::map<char, NumberTable> read_matrices(std::string_view text, const std::string& file) {
    std::map<char, NumberTable> matrices;
    NumberTable* matrix = nullptr;
    for_each_content(text, file, [&](std::string line, const Position&) {
        const char letter = lower_case(line)[0];
        const bool is_alone = line.find_first_not_of(" \t:=,;", 1) == line.npos;
        const std::optional<std::string> first_row = assigned_to({&letter, 1}, line);
        if (letter >= 'a' && letter <= 'd' && (is_alone || first_row)) {
            if (matrices.contains(letter)) throw InputError("{} is given twice", line[0]);
            matrix = &matrices[letter];
            if (is_alone) return;
            line = first_row.value_or("");
        }
        if (matrix == nullptr && is_title(line)) return;
        if (matrix == nullptr) throw InputError("numbers must come under a line A, B, C or D");
        matrix->push_back(numbers_in(line));
        if (std::max(matrix->size(), matrix->back().size()) > max_matrix_side)
            throw LimitError("a matrix may have at most {} rows and columns", max_matrix_side);
        if (matrix->back().size() != matrix->front().size()) {
            throw InputError("the row has {} numbers, but the matrix's first has {}",
                             matrix->back().size(), matrix->front().size());
        }
    });
    return matrices;
}

std::string numbered(const std::string& stem, std::size_t index, std::size_t count) {
    return count == 1 ? stem : stem + std::to_string(index);
}

}  // namespace

Model read_sections(std::string_view text, const std::string& file) {
    Model model{.inputs = {"x"}, .usual_range = {-1, 1}};
    Form signal = model_input(0);
    std::size_t sections = 0;
    for_each_content(text, file, [&](std::string line, const Position& position) {
        if (sections == 0) line = assigned_to("sos", line).value_or(line);
        if (sections == 0 && (line.empty() || is_title(line))) return;
        const NumberRow row = numbers_in(line);
        if (row.size() != 6) {
            throw InputError("a section is the 6 numbers b0, b1, b2, a0, a1, a2, but this has {}",
                             row.size());
        }
        if (row[3] == 0) throw InputError("a0 is 0");
        if (++sections > max_sections)
            throw LimitError("a filter may have at most {} sections", max_sections);
        if (model.instability.empty() && !has_stable_poles(row)) {
            model.instability =
                fmt::format("{}: section {} is unstable, with a pole on or outside the unit circle",
                            to_string(position), sections);
        }
        signal = add_section(model, row, signal, sections);
    });
    if (sections == 0) throw InputError("{}: the file has no sections", file);
    model.outputs = {model.units.size()};
    model.units.push_back({"y", signal});
    return model;
}

Model read_state_space(std::string_view text, const std::string& file) {
    std::map<char, NumberTable> matrices = read_matrices(text, file);
    for (const char letter : {'a', 'b', 'c'}) {
        if (matrices[letter].empty())
            throw InputError("{}: there is no matrix {:c}", file, letter - 'a' + 'A');
    }
    const std::size_t states = matrices['a'].size();
    const std::size_t inputs = matrices['b'][0].size();
    const std::size_t outputs = matrices['c'].size();
    if (matrices['d'].empty()) matrices['d'].assign(outputs, NumberRow(inputs));

    Model model{.usual_range = {-1, 1}};
    for (std::size_t i = 0; i < inputs; ++i) model.inputs.push_back(numbered("u", i, inputs));
    const auto add_rows = [&](char letter, std::size_t first, std::size_t rows, std::size_t columns,
                              Signal (*source)(std::size_t)) {
        const NumberTable& matrix = matrices[letter];
        if (matrix.size() != rows || matrix[0].size() != columns) {
            throw InputError("{}: {:c} is {} by {}, but must be {} by {}", file, letter - 'a' + 'A',
                             matrix.size(), matrix[0].size(), rows, columns);
        }
        for (std::size_t i = 0; i < rows; ++i) {
            Form& form = model.units[first + i].form;
            for (std::size_t j = 0; j < columns; ++j)
                form.terms.push_back({source(j), matrix[i][j]});
            form.normalise();
        }
    };
    for (std::size_t i = 0; i < states; ++i) model.units.push_back({numbered("x", i, states)});
    for (std::size_t i = 0; i < outputs; ++i) {
        model.outputs.push_back(model.units.size());
        model.units.push_back({numbered("y", i, outputs)});
    }
    add_rows('a', 0, states, states, previous);
    add_rows('b', 0, states, inputs, model_input);
    add_rows('c', states, outputs, states, previous);
    add_rows('d', states, outputs, inputs, model_input);
    return model;
}

}  // namespace satlin
