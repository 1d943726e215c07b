#pragma once

#include <random>
#include <sstream>

#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/model/calibrate.hpp"
#include "satlin/run/signal.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

namespace satlin::model_tests {

using Values = std::vector<double>;
using Signals = std::vector<Values>;

/// The rows under a CSV's header, less the `sequence` column.
inline Signals parse_rows(std::string text) {
    const bool has_sequences = text.starts_with("sequence,");
    std::ranges::replace(text, ',', ' ');
    std::istringstream lines(text.substr(text.find('\n') + 1));
    Signals rows;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream numbers(has_sequences ? line.substr(line.find(' ')) : line);
        rows.emplace_back(std::istream_iterator<double>(numbers), std::istream_iterator<double>());
    }
    return rows;
}

inline double distance(const Signals& left, const Signals& right) {
    REQUIRE(left.size() == right.size());
    double largest = 0;
    for (std::size_t t = 0; t < left.size(); ++t) {
        REQUIRE(left[t].size() == right[t].size());
        for (std::size_t i = 0; i < left[t].size(); ++i)
            largest = std::max(largest, std::abs(left[t][i] - right[t][i]));
    }
    return largest;
}

/// Sixteenths from -1 to 1.
inline Values random_values(std::size_t count, std::mt19937& random) {
    Values values(count);
    for (double& value : values) value = static_cast<double>(random() % 33) / 16 - 1;
    return values;
}

inline Signals run_file(Engine& engine, const ModelNet& made, const std::filesystem::path& path) {
    std::vector<std::string> names(made.net.inputs.size());
    std::ranges::transform(made.net.inputs, names.begin(), &Input::name);
    SignalReader reader(path, names, Columns::by_name_or_order);
    std::ostringstream output;
    run_signal(engine, made.net, reader, output,
               {made.budget.input_range, made.budget.ticks.value_or(for_ever), {}, made.ports});
    return parse_rows(output.str());
}

inline Signals run_model(Engine& engine, const ModelNet& made, const Signals& rows) {
    std::ostringstream csv;
    csv << "A title\nsequence";
    for (std::size_t i = 0; i < rows[0].size(); ++i) csv << ",column" << i;
    for (const Values& row : rows) {
        csv << "\n0";
        for (const double value : row) csv << ',' << value;
    }
    const ScratchDir scratch;
    write_file(scratch.path() / "in.csv", csv.str());
    return run_file(engine, made, scratch.path() / "in.csv");
}

/// The exact net must give `expected`, and the rounded one must keep to its bound.
inline void check_model(const Model& model, const Signals& rows, const Signals& expected,
                        const Rational& error = ratio(1, 1000)) {
    const ModelNet made = translate(model, {Range{-1, 1}, 4, {}, error});
    ExactEngine exact(made.net);
    CHECK(distance(run_model(exact, made, rows), expected) < 1e-9);
    HostEngine host(made.net, made.budget);
    const Rational bound = std::ranges::max(made.ports.user_errors(*host.plan()));
    CHECK(bound <= error);
    CHECK(distance(run_model(host, made, rows), expected) <= bound.get_d() + 1e-9);
}

}  // namespace satlin::model_tests
