// Filters, and the ranges of any model.

#include "analysis/model/ranges.hpp"
#include "model/model_checks.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/model/filter.hpp"
#include "support/command.hpp"

namespace satlin::model_tests {
namespace {

using Catch::Contains;

/// Direct form I, which the importer does not use.
Signals filtered(const Signals& sections, Signals rows) {
    for (const Values& s : sections) {
        const Signals x = rows;
        for (std::size_t t = 0; t < x.size(); ++t) {
            double sum = s[0] * x[t][0];
            for (std::size_t k = 1; k <= std::min<std::size_t>(t, 2); ++k)
                sum += s[k] * x[t - k][0] - s[3 + k] * rows[t - k][0];
            rows[t][0] = sum / s[3];
        }
    }
    return rows;
}

TEST_CASE("model: a filter does not saturate on the input that drives it furthest") {
    const std::string text = "b0,b1,b2,a0,a1,a2\n0.002,0,-0.002,2,-2.6,1.7\n300,300,0,1,-0.5,0\n";
    const Signals sections = parse_rows(text);
    Signals rows(80, Values{0});
    rows[0][0] = 1;
    const Signals response = filtered(sections, rows);
    for (std::size_t t = 0; t < rows.size(); ++t)
        rows[t][0] = response[rows.size() - 1 - t][0] < 0 ? -1 : 1;
    check_model(read_filter(text, "f.sos"), rows, filtered(sections, rows));
}

/// The sum of the output's magnitudes after a pulse.
double peak_gain(const Signals& sections) {
    Signals pulse(2000, Values{0});
    pulse[0][0] = 1;
    double gain = 0;
    for (const Values& row : filtered(sections, pulse)) gain += std::abs(row[0]);
    return gain;
}

/// The bits that transposed direct form II needs for inputs within 1, if its weights are exact and
/// each state is scaled to just its peak, and all are rounded to nearest at one width.
double peak_gain_width(const Signals& sections, double error) {
    double gain = peak_gain(sections);
    for (auto s = sections.begin(); s != sections.end(); ++s) {
        const auto [b0, b1, b2, a1, a2] = std::array{(*s)[0], (*s)[1], (*s)[2], (*s)[4], (*s)[5]};
        Signals onward(s, sections.end());
        onward[0] = {1, 0, 0, 1, a1, a2};
        const double first = b1 - a1 * b0, second = b2 - a2 * b0;
        Signals to_state(sections.begin(), s + 1);
        for (const Values& state : {Values{0, first, second, 1, a1, a2},
                                    Values{0, second, a1 * second - a2 * first, 1, a1, a2}}) {
            to_state.back() = state;
            gain += peak_gain(to_state) * peak_gain(onward);
        }
    }
    return std::ceil(std::log2(gain / error));
}

TEST_CASE("model: SciPy's filters are within a bit of the peak-gain widths") {
    if (!testing::have_shared()) return;
    const std::string name = GENERATE("butter4_lowpass.sos", "ellip8_bandpass.sos");
    const std::filesystem::path path = testing::shared_dir() / "models" / name;
    const double figure = peak_gain_width(parse_rows("\n" + read_text_file(path)), 0x1p-12);
    for (const Bits input_bits : {11, 12}) {
        const ModelNet made =
            translate(load_model(path), {.input_bits = input_bits, .error = scaled(1, -12)});
        const Plan plan = make_plan(made.net, made.budget);
        CHECK(std::ranges::max(plan.neurons, {}, &NeuronPlan::bits).bits() <= figure + 1);
    }
}

/// Two recurrent layers of 3 units on one input, with all kinds of limits.
Model random_model(std::mt19937& random) {
    const auto weight = [&] { return ratio(static_cast<int>(random() % 41) - 20, 13); };
    Model model{.inputs = {"x"}, .outputs = {3, 4, 5}};
    for (std::size_t i = 0; i < 6; ++i) {
        Unit unit{.name = std::to_string(i), .form = weight(), .init = weight()};
        const auto kind = random() % 5;
        if (kind != 0) unit.low = ratio(kind == 1 ? -1 : 0, 3);
        if (kind < 2) unit.high = ratio(7, 3);
        for (std::size_t j = 0; j < 3; ++j) {
            unit.form += weight() * previous(i / 3 * 3 + j);
            unit.form += weight() * (i < 3 ? model_input(0) : current(j));
        }
        unit.form.normalise();
        model.units.push_back(unit);
    }
    return model;
}

TEST_CASE("model: the proved ranges hold the sums at every corner of the input range") {
    std::mt19937 random(GENERATE(range(0, 60)));
    const models::Wiring wiring(random_model(random), {.input_range = Range{-1, 1}, .steps = 4});
    const Model& model = wiring.model;
    const models::Sums sums = proved_sums(wiring);
    int escapes = 0;
    for (unsigned corner = 0; corner < 16; ++corner) {
        // By Signal::Kind.
        std::array<State, 3> values;
        for (const Unit& unit : model.units) values[2].push_back(unit.init);
        for (unsigned step = 0; step < 4; ++step) {
            values = {State{((corner >> step) & 1) == 0 ? -1 : 1}, values[2], values[2]};
            for (std::size_t i = 0; i < model.units.size(); ++i) {
                Rational sum = model.units[i].form.bias;
                for (const auto& [source, weight] : model.units[i].form.terms)
                    sum += weight * values[static_cast<std::size_t>(source.kind)][source.index];
                // An end that is past a limit says only that the sum may pass that limit.
                const auto& [low, high] = sums[i];
                escapes += sum < low && model.units[i].clamped(low) <= low;
                escapes += sum > high && model.units[i].clamped(high) >= high;
                values[2][i] = model.units[i].clamped(sum);
            }
        }
    }
    CHECK(escapes == 0);
}

TEST_CASE("model: a grid for the samples is advised only if one is enough") {
    const Model model = load_filter(testing::source_dir() / "examples/lowpass.sos");
    const Rational fine = scaled(1, -100);
    CHECK_THROWS_WITH(translate(model, {.error = fine}), Contains("`input_bits`"));
    const ModelNet made = translate(model, {.input_bits = 8, .error = fine});
    CHECK(make_plan(made.net, made.budget).has_bound());
    CHECK_THROWS_WITH(translate(model, {.error = scaled(1, -600)}), !Contains("`input_bits`"));
}

TEST_CASE("model: the command works in the user's units") {
    const ScratchDir scratch;
    const std::string filter = testing::source_dir() / "examples/lowpass.sos";
    const std::string in = scratch.path() / "in.csv", out = scratch.path() / "out.csv";
    write_file(in, "volts\n100\n-50\n7\n");
    const auto report =
        testing::command_json({"run", filter, "--signal", in, "-o", out, "--input-range=-50:100",
                               "--input-bits", "0", "--error", "0.25"});
    CHECK(report["error_bound"] > 0.01);
    CHECK(report["error_bound"] <= 0.25);
    const Signals expected = filtered(
        {{0.2928932188, 0.5857864376, 0.2928932188, 1, 0, 0.1715728753}}, {{100}, {-50}, {7}});
    CHECK(distance(parse_rows(read_text_file(out)), expected) <= report["error_bound"]);
    CHECK(testing::command({"run", filter, "--signal", in, "-o", out}).status == 2);
    const auto compiled =
        testing::command_json({"compile", filter, "-o", scratch.path() / "f.net"});
    CHECK(compiled["input_scaling"][0]["offset"] == -1);
    CHECK(compiled["output_scaling"][0]["scale"] == 4);
}

}  // namespace
}  // namespace satlin::model_tests
