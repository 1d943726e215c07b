// What the tables of a filter file mean.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "frontend/filter/structure.hpp"
#include "frontend/signal/npy.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/model/filter.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_sections = 64;
constexpr std::size_t max_order = 32;
constexpr std::size_t max_taps = 4096;
/// The errors of a recursion are bounded with dense matrices, which must hold the taps too.
constexpr std::size_t max_taps_with_poles = 1024;
constexpr std::size_t max_matrix_side = 512;
constexpr std::size_t max_filter_bytes = 32 << 20;
/// Counts a coefficient's numerator and denominator together. Exact arithmetic multiplies them.
constexpr Bits max_coefficient_bits = 1200;

/// Each label that a file may use, and its usual name.
const std::map<std::string_view, std::string_view> labels{
    {"sos", "sos"},       {"sosmatrix", "sos"}, {"sections", "sos"},  {"g", "g"},
    {"k", "g"},           {"gain", "g"},        {"outputgain", "g"},  {"overallgain", "g"},
    {"scale", "g"},       {"scalevalue", "g"},  {"scalevalues", "g"}, {"b", "b"},
    {"num", "b"},         {"numerator", "b"},   {"a", "a"},           {"den", "a"},
    {"denominator", "a"}, {"h", "h"},           {"taps", "h"},        {"c", "c"},
    {"d", "d"},           {"fs", "fs"},         {"samplerate", "fs"}, {"ts", "fs"},
    {"dt", "fs"}};

bool is_filter_label(std::string_view label) {
    return labels.contains(label);
}

std::string filter_suffix(const std::filesystem::path& path) {
    return lower_case(path.extension().string());
}

std::string numbered(const std::string& stem, std::size_t index, std::size_t count) {
    return count == 1 ? stem : stem + std::to_string(index);
}

class FilterFile {
public:
    FilterFile(std::vector<NumberTable> tables, const std::string& file,
               std::optional<Coefficients> coefficients)
        : where_{file},
          suffix_(filter_suffix(file)),
          given_(coefficients),
          list_(std::move(tables)) {}

    Model model() {
        return with_position([this] { return where_; }, [this] { return read(); });
    }

private:
    Model read() {
        index_tables();
        const bool has_matrices =
            has("c") || (suffix_ == ".ss" && !given_ && !has("sos") && !has("h"));
        Model model = has_matrices ? state_space() : cascade();
        if (!tables_.empty()) {
            where_.line = tables_.begin()->second.line;
            throw InputError("these numbers do not belong with the rest of the file");
        }
        return model;
    }

    void index_tables() {
        bool follows_numbers = false;
        for (NumberTable& table : list_) {
            where_.line = table.line;
            // A title may be a label's word, as "Sections" is.
            if (table.rows.empty() && table.label.size() > 1 && !follows_numbers &&
                !table.is_assigned && &table != &list_.back())
                continue;
            if (table.rows.empty()) throw InputError("{} has no numbers", in_quotes(table.label));
            const std::string_view name = table.label.empty() ? "" : labels.at(table.label);
            follows_numbers |= name != "fs";
            const bool is_one_number = table.rows[0].size() == 1;
            if (name == "fs" && (!is_one_number || table.rows[0][0] == 0))
                throw InputError("a filter must be in discrete time, with one sample rate");
            // One number may stand above rows that have no label.
            if (table.rows.size() > 1 &&
                (name == "fs" || (name == "g" && is_one_number && table.rows[1].size() > 1))) {
                NumberTable rest = table;
                rest.rows.erase(rest.rows.begin());
                rest.lines.erase(rest.lines.begin());
                add_table("", std::move(rest));
                table.rows.resize(1);
            }
            if (name != "fs") add_table(name, std::move(table));
        }
    }

    void add_table(std::string_view name, NumberTable table) {
        if (has(name)) throw InputError("these numbers were already given above");
        tables_.emplace(name, std::move(table));
    }

    bool has(std::string_view name) const { return tables_.contains(name); }

    NumberTable take(std::string_view name) {
        NumberTable table = std::move(tables_.extract(name).mapped());
        for (std::size_t i = table.rows.size(); i-- > 0;) {
            where_.line = table.lines[i];
            for (const Rational& number : table.rows[i]) {
                if (bit_length(number.get_num()) + bit_length(number.get_den()) >
                    max_coefficient_bits)
                    throw LimitError("a coefficient may have at most {} bits",
                                     max_coefficient_bits);
            }
        }
        return table;
    }

    static bool is_list(const NumberTable& table) {
        return table.rows.size() == 1 || table.may_be_wrapped ||
               std::ranges::all_of(table.rows,
                                   [](const NumberRow& row) { return row.size() == 1; });
    }

    static NumberRow flattened(const NumberTable& table) {
        NumberRow all;
        for (const NumberRow& row : table.rows) all.insert(all.end(), row.begin(), row.end());
        return all;
    }

    static NumberRow list_in(const NumberTable& table) {
        if (table.may_be_decimal)
            throw InputError(
                "the comma may mark decimals, or separate two numbers; write 1.5 or [1, 5]");
        if (!is_list(table)) {
            throw InputError("one row or one column is wanted here, but this is {} by {}",
                             table.rows.size(), table.rows[0].size());
        }
        return flattened(table);
    }

    Model cascade() {
        if (has("sos")) {
            add_sections(take("sos"), true);
        } else if (has("b") || has("h")) {
            require_reading(has("a")                     ? Coefficients::ba
                            : given_ == Coefficients::ba ? *given_
                                                         : Coefficients::fir);
            if (!has("a") && (suffix_ == ".tf" || suffix_ == ".ba") && given_ != Coefficients::fir)
                throw InputError("there is no denominator; `coefficients=fir` reads taps");
            NumberRow b = list_in(take(has("b") ? "b" : "h"));
            add_ratio(std::move(b), has("a") ? list_in(take("a")) : NumberRow{1});
        } else if (has("")) {
            add_unlabelled(take(""));
        } else {
            throw InputError("the file has no sections, taps or numerator");
        }
        if (has("g")) apply_gains(list_in(take("g")));
        Model model = cascade_model(factors_);
        for (const auto& [b, a] : factors_) model.factors.emplace_back(b, a);
        for (Model& other : model.alternatives) other.factors = model.factors;
        model.instability = instability_;
        return model;
    }

    void require_reading(Coefficients reading) const {
        if (given_.value_or(reading) != reading)
            throw InputError("the file's labels do not agree with `coefficients`");
    }

    Coefficients usual_reading(const NumberTable& table) const {
        const std::size_t width = table.rows[0].size();
        if (suffix_ == ".fir") return Coefficients::fir;
        if (suffix_ == ".tf" || suffix_ == ".ba") return Coefficients::ba;
        if (suffix_ != ".npy" || width == 5 || width == 6) return Coefficients::sos;
        return is_list(table) ? Coefficients::fir : Coefficients::ba;
    }

    void add_unlabelled(const NumberTable& table) {
        const Coefficients reading = given_.value_or(usual_reading(table));
        if (reading == Coefficients::fir) return add_ratio(list_in(table), {1});
        if (reading != Coefficients::ba) return add_sections(table, table.has_section_header);
        if (table.rows.size() != 2) {
            throw InputError(
                "a transfer function is a row of b and a row of a, but there are {} rows",
                table.rows.size());
        }
        add_ratio(table.rows[0], table.rows[1]);
    }

    /// SciPy's and MATLAB's sections have a0 = 1, and their transfer functions a[0] = 1.
    static bool may_be_ratio(const std::vector<NumberRow>& rows) {
        if (rows.size() != 2 || rows[0].size() != 6 || rows[1].size() != 6) return false;
        return (rows[0][3] != 1 || rows[1][3] != 1) && (rows[1][0] == 1 || is_stable(rows[1]));
    }

    void add_sections(NumberTable table, bool is_labelled) {
        require_reading(given_ == Coefficients::cmsis ? *given_ : Coefficients::sos);
        if (given_ && is_list(table) &&
            std::ranges::count(table.rows, 5, &NumberRow::size) != std::ssize(table.rows))
            split_list(table);
        if (!given_ && !is_labelled && may_be_ratio(table.rows)) {
            throw InputError(
                "two rows of six may be two sections, or the b and a of a filter of order 5; give "
                "`coefficients=sos` or `coefficients=ba`");
        }
        for (std::size_t i = 0; i < table.rows.size(); ++i) {
            where_.line = table.lines[i];
            NumberRow& row = table.rows[i];
            require_section(table, row.size());
            if (i == max_sections)
                throw LimitError("a filter may have at most {} sections", max_sections);
            if (given_ == Coefficients::cmsis) row[3] = -row[3], row[4] = -row[4];
            if (row.size() == 5) row.insert(row.begin() + 3, 1);
            add_factor({{row.begin(), row.begin() + 3}, {row.begin() + 3, row.end()}},
                       fmt::format("section {}", i + 1));
        }
    }

    void split_list(NumberTable& table) const {
        const NumberRow all = flattened(table);
        const bool has_six = given_ == Coefficients::sos && all.size() % 6 == 0;
        if (has_six && all.size() % 5 == 0)
            throw InputError("put each section on a line of its own");
        const std::ptrdiff_t width = has_six ? 6 : 5;
        if (std::ssize(all) % width != 0)
            throw InputError("{} numbers do not make a whole number of sections", all.size());
        table.rows.clear();
        for (auto first = all.begin(); first != all.end(); first += width)
            table.rows.emplace_back(first, first + width);
        table.lines.assign(table.rows.size(), where_.line);
    }

    void require_section(const NumberTable& table, std::size_t width) const {
        const bool is_even =
            std::ranges::count(table.rows, width, &NumberRow::size) == std::ssize(table.rows);
        if (width == 5 && is_even && given_) return;
        if (width == 6 && given_ != Coefficients::cmsis) return;
        if (width == 5 && is_even) {
            throw InputError(
                "five numbers may be b0, b1, b2, a1, a2, or b0, b1, b2, -a1, -a2 as CMSIS-DSP has "
                "them; give `coefficients=sos` or `coefficients=cmsis`");
        }
        if (given_ == Coefficients::cmsis)
            throw InputError("a section is the 5 numbers b0, b1, b2, -a1, -a2, but this has {}",
                             width);
        const char* const hint =
            given_ ? ""
            : is_list(table)
                ? "; for a list of taps give `coefficients=fir`, and for a list of sections "
                  "`coefficients=sos` or `coefficients=cmsis`"
            : table.rows.size() == 2 ? "; for rows of b and a, give `coefficients=ba`"
                                     : "";
        throw InputError("a section is the 6 numbers b0, b1, b2, a0, a1, a2, but this has {}{}",
                         width, hint);
    }

    void add_ratio(NumberRow b, NumberRow a) {
        while (a.size() > 1 && a.back() == 0) a.pop_back();
        if (b.size() > max_taps) throw LimitError("a filter may have at most {} taps", max_taps);
        if (a.size() > 1 && b.size() > max_taps_with_poles)
            throw LimitError("a filter with poles may have at most {} taps", max_taps_with_poles);
        if (a.size() > max_order + 1) {
            throw LimitError("a denominator may have an order of at most {}; give sections instead",
                             max_order);
        }
        // The taps that outnumber the poles need no place in a recursion.
        if (a.size() > 1 && b.size() > std::max<std::size_t>(a.size(), 3))
            factors_.push_back({std::exchange(b, {1}), {1}});
        add_factor({std::move(b), std::move(a)}, "the filter");
    }

    void add_factor(TransferFunction factor, const std::string& name) {
        if (factor.a[0] == 0) throw InputError("a0 is 0");
        if (instability_.empty() && !is_stable(factor.a)) {
            instability_ =
                fmt::format("{}: {} is unstable, with a pole on or outside the unit circle",
                            to_string(where_), name);
        }
        factors_.push_back(std::move(factor));
    }

    /// One gain, or MATLAB's scale values: one before each section, and one after the last.
    void apply_gains(const NumberRow& gains) {
        if (gains.size() != 1 && gains.size() != factors_.size() &&
            gains.size() != factors_.size() + 1) {
            throw InputError("there are {} scale values, but {} sections take 1 or {}",
                             gains.size(), factors_.size(), factors_.size() + 1);
        }
        for (std::size_t i = 0; i < gains.size(); ++i) {
            for (Rational& b : factors_[std::min(i, factors_.size() - 1)].b) b *= gains[i];
        }
    }

    std::vector<NumberRow> matrix(std::string_view name) {
        const char letter = static_cast<char>(name[0] - 'a' + 'A');
        where_.line = 0;
        if (!has(name)) throw InputError("there is no matrix {}", letter);
        NumberTable table = take(name);
        for (std::size_t i = 0; i < table.rows.size(); ++i) {
            where_.line = table.lines[i];
            if (std::max(i + 1, table.rows[i].size()) > max_matrix_side)
                throw LimitError("a matrix may have at most {} rows and columns", max_matrix_side);
            if (table.rows[i].size() != table.rows[0].size()) {
                throw InputError("the row has {} numbers, but the matrix's first has {}",
                                 table.rows[i].size(), table.rows[0].size());
            }
        }
        return std::move(table.rows);
    }

    Model state_space() {
        if (given_) throw InputError("the file has matrices, so `coefficients` does not apply");
        if (has("")) {
            take("");
            throw InputError("numbers must come under a line A, B, C or D");
        }
        const std::vector<NumberRow> a = matrix("a"), b = matrix("b"), c = matrix("c");
        const std::size_t states = a.size(), inputs = b[0].size(), outputs = c.size();
        std::vector<NumberRow> d = has("d") ? matrix("d") : std::vector<NumberRow>{{0}};
        if (d == std::vector<NumberRow>{{0}}) d.assign(outputs, NumberRow(inputs));
        where_.line = 0;

        Model model{.usual_range = {-1, 1}};
        for (std::size_t i = 0; i < inputs; ++i) model.inputs.push_back(numbered("u", i, inputs));
        for (std::size_t i = 0; i < states; ++i) model.add({numbered("x", i, states)});
        for (std::size_t i = 0; i < outputs; ++i)
            model.outputs.push_back(model.add({numbered("y", i, outputs)}).index);
        const auto add_rows = [&](char letter, const std::vector<NumberRow>& rows,
                                  std::size_t first, std::size_t height, std::size_t width,
                                  Signal (*source)(std::size_t)) {
            if (rows.size() != height || rows[0].size() != width) {
                throw InputError("{} is {} by {}, but must be {} by {}", letter, rows.size(),
                                 rows[0].size(), height, width);
            }
            for (std::size_t i = 0; i < height; ++i) {
                Form& form = model.units[first + i].form;
                for (std::size_t j = 0; j < width; ++j)
                    form.terms.push_back({source(j), rows[i][j]});
                form.normalise();
            }
        };
        add_rows('A', a, 0, states, states, previous);
        add_rows('B', b, 0, states, inputs, model_input);
        add_rows('C', c, states, outputs, states, previous);
        add_rows('D', d, states, outputs, inputs, model_input);
        return model;
    }

    Position where_;
    std::string suffix_;
    std::optional<Coefficients> given_;
    std::vector<NumberTable> list_;
    /// The tables that have not been used yet, by the usual name of each label.
    std::map<std::string_view, NumberTable> tables_;
    std::vector<TransferFunction> factors_;
    std::string instability_;
};

NumberTable table_in_array(const std::string& file) {
    NpyArray array(file);
    const std::vector<std::size_t>& shape = array.shape();
    if (shape.empty() || shape.size() > 2 || std::ranges::min(shape) == 0 ||
        std::ranges::max(shape) > max_taps || (shape.size() == 2 && std::ranges::min(shape) > 6)) {
        throw InputError(
            "{}: an array of the shape {} is neither sections, b and a, nor up to {} taps", file,
            array.shape_text(), max_taps);
    }
    const std::size_t height = shape.size() == 2 ? shape[0] : 1;
    NumberTable table{.rows = std::vector(height, NumberRow(shape.back())),
                      .lines = std::vector<std::size_t>(height)};
    with_position([&] { return Position{file}; },
                  [&] {
                      for (NumberRow& row : table.rows) {
                          for (Rational& entry : row) entry = array.next();
                      }
                  });
    return table;
}

}  // namespace

Coefficients coefficients_named(std::string_view name) {
    constexpr std::array<std::string_view, 4> names{"sos", "cmsis", "ba", "fir"};
    const auto* const found = std::ranges::find(names, name);
    if (found == names.end()) throw InputError("`coefficients` must be sos, cmsis, ba or fir");
    return static_cast<Coefficients>(found - names.begin());
}

bool is_filter_file(const std::filesystem::path& path) {
    static const std::set<std::string> suffixes{".sos", ".ss",  ".tf", ".ba",
                                                ".fir", ".fcf", ".npy"};
    return suffixes.contains(filter_suffix(path));
}

Model read_filter(std::string_view text, const std::string& file,
                  std::optional<Coefficients> coefficients) {
    return FilterFile(read_tables(text, file, is_filter_label), file, coefficients).model();
}

Model load_filter(const std::filesystem::path& path, std::optional<Coefficients> coefficients) {
    if (filter_suffix(path) == ".npy")
        return FilterFile({table_in_array(path)}, path, coefficients).model();
    return read_filter(read_text_file(path, max_filter_bytes), path, coefficients);
}

}  // namespace satlin
