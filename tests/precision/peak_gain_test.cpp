#include <cmath>
#include <fstream>
#include <sstream>
#include <utility>

#include "analysis/error/system.hpp"
#include "analysis/error_plan.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/precision/worst_input.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Vector = std::vector<double>;
/// b0, b1, b2, a0, a1, a2, with a0 = 1.
using Section = std::array<double, 6>;

/// Each row holds a state's weights on the states and then on the input. The last state is the
/// output.
struct LinearSystem {
    std::vector<Vector> rows;

    /// The sum of each state's magnitudes after a unit pulse in one state or in the input.
    Vector gains_from(std::size_t source, int ticks) const {
        Vector gains(rows.size());
        Vector state(rows.size() + 1);
        state[source] = 1;
        for (int tick = 0; tick < ticks; ++tick) {
            Vector next(state.size());
            for (std::size_t i = 0; i < rows.size(); ++i) {
                gains[i] += std::abs(state[i]);
                for (std::size_t j = 0; j < state.size(); ++j) next[i] += rows[i][j] * state[j];
            }
            state = next;
        }
        return gains;
    }
};

constexpr int settling_ticks = 2000;

Vector combined(double a, const Vector& x, double b, const Vector& y) {
    Vector result(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) result[i] = a * x[i] + b * y[i];
    return result;
}

/// Transposed direct form II, scaled so that no state goes past 0.9 for an input within 1.
LinearSystem cascade(const std::vector<Section>& sections) {
    const std::size_t size = 2 * sections.size() + 1;
    LinearSystem system;
    Vector x(size + 1);
    x.back() = 1;
    for (const Section& s : sections) {
        const std::size_t first = system.rows.size();
        Vector y = combined(s[0], x, 0, x);
        y[first] += 1;
        system.rows.push_back(combined(s[1], x, -s[4], y));
        system.rows.back()[first + 1] += 1;
        system.rows.push_back(combined(s[2], x, -s[5], y));
        x = y;
    }
    system.rows.push_back(x);
    const Vector peaks = system.gains_from(size, settling_ticks);
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = 0; j <= size; ++j) {
            system.rows[i][j] *= (j < size ? peaks[j] : 0.9) / peaks[i];
        }
    }
    return system;
}

/// Every signal s becomes (s + 1) / 2.
Net as_net(const LinearSystem& system) {
    NetBuilder net;
    std::vector<Signal> signals(system.rows.size());
    for (std::size_t i = 0; i < signals.size(); ++i) signals[i] = net.neuron(std::to_string(i));
    net.output(signals.back());
    signals.push_back(net.input("u", 12));
    for (std::size_t i = 0; i < system.rows.size(); ++i) {
        Form form = ratio(1, 2);
        for (std::size_t j = 0; j < signals.size(); ++j) {
            form += Rational(system.rows[i][j]) * (signals[j] - ratio(1, 2));
        }
        net.update(signals[i], sat(form));
        net.init(signals[i], ratio(1, 2));
    }
    return std::move(net).build();
}

void check_against_peak_gain(const std::vector<Section>& sections, std::optional<int> ticks) {
    const LinearSystem system = cascade(sections);
    double gain = 0;
    for (std::size_t i = 0; i < system.rows.size(); ++i) {
        gain += system.gains_from(i, ticks.value_or(settling_ticks)).back();
    }
    // With exact weights and one width, half a place of noise in each state gives this many bits.
    const double figure = std::ceil(std::log2(gain / 2) + 13);

    const Net net = as_net(system);
    const Plan plan = make_error_plan(net, {.ticks = ticks, .error = scaled(1, -13)});
    CHECK_THAT(plan.neurons.back().reason, Catch::Contains("peak gain"));
    for (const NeuronPlan& neuron : plan.neurons) {
        CHECK(neuron.bits() <= figure + 1);
        CHECK_FALSE(neuron.saturates);
    }
    const MeasuredError found = find_worst_input(net, plan, {.effort = 0.1});
    CHECK_FALSE(found.refutes(plan));
    CHECK(found.error > plan.output_errors[0] / 8);
}

TEST_CASE("resonators get the peak gain's widths, although |A| is unstable") {
    const double radius = GENERATE(0.9, 0.99);
    const double angle = GENERATE(0.1, 1.0, 2.8);
    const Section section{1, 0, -1, 1, -2 * radius * std::cos(angle), radius * radius};
    check_against_peak_gain({section}, std::nullopt);
    check_against_peak_gain({section, section}, 50);
}

TEST_CASE("the gains of a slow pole are bounded from above, within half a bit") {
    const double radius = 1 - 0x1p-16;
    const double angle = GENERATE(0.0, 1e-4, 1.0, 3.14);
    const double c = radius * std::cos(angle), s = radius * std::sin(angle);
    double along = 0, across = 0;
    for (double x = 1, y = 0; x * x + y * y > 1e-10;
         y = s * std::exchange(x, c * x - s * y) + c * y) {
        along += std::abs(x);
        across += std::abs(y);
    }
    const Net net = as_net({{{c, -s, 0x1p-18}, {s, c, 0}}});
    const error_bounds::FlatRows rows(net);
    const auto one = error_bounds::Slope::one;
    const Vector errors =
        error_bounds::affine_gain({rows, {}, {0, 1}, {one, one}, {1, 1}, {false, false}, {1, 1}})
            .errors({1, 0});
    std::vector<error_bounds::Span> sums(2, {-9, 9});
    narrow_sums(rows, {0, 1}, {}, {{0, 1}, {0, 1}, {0, 1}}, sums);
    for (const auto& [bound, gain] : {std::pair(errors[0], along),
                                      {errors[1], across},
                                      {(sums[0].high - 0.5) * 0x1p19, along},
                                      {(0.5 - sums[1].low) * 0x1p19, across}}) {
        CHECK(bound >= gain);
        CHECK(bound <= 1.41 * gain + 1);
    }
}

/// Two curves of 40 ramps, which read each other and the input.
Net curved_net(const Rational& feedback) {
    NetBuilder net;
    const Signal input = net.input("u", 6);
    std::array<std::vector<Signal>, 2> ramps;
    std::array<Form, 2> totals;
    for (int i = 0; i < 2; ++i) {
        for (int k = 0; k < 40; ++k) {
            ramps[i].push_back(net.neuron("ramp" + std::to_string(40 * i + k)));
            totals[i] += ratio(1, 40) * ramps[i].back();
        }
        totals[i] = net.let("total" + std::to_string(i), totals[i]) - ratio(1, 2);
    }
    for (int i = 0; i < 2; ++i) {
        const Form turned = totals[i] + (2 * i - 1) * totals[1 - i];
        const Signal sum = net.let("sum" + std::to_string(i), feedback * turned + input / 7);
        for (int k = 0; k < 40; ++k)
            net.update(ramps[i][k], sat(ratio(k + 1, 21) * sum + ratio(1, 2)));
    }
    net.output(net.neuron("y", sat(totals[0] + ratio(1, 2))));
    net.output(ramps[1].back());
    return std::move(net).build();
}

TEST_CASE("the ramps of a curve are bounded as one neuron") {
    // In both, the weights' magnitudes alone would make errors grow by 1.2 or more a tick.
    const bool is_stable = GENERATE(true, false);
    const Net net = curved_net(is_stable ? ratio(13, 21) : ratio(4, 3));
    Budget budget{.error = ratio(1, 1000)};
    if (!is_stable) budget.ticks = 6;
    const Plan plan = make_error_plan(net, budget);
    const MeasuredError found = find_worst_input(net, plan, {.effort = 0.08});
    CHECK_FALSE(found.refutes(plan));
    CHECK(found.error > plan.error_bound() / 100);
}

TEST_CASE("SciPy's filters get the peak gain's widths for ever") {
    if (!testing::have_shared()) return;
    int filters = 0;
    for (const auto& file : std::filesystem::directory_iterator(testing::shared_dir() / "models")) {
        if (file.path().extension() != ".sos") continue;
        std::vector<Section> sections;
        std::ifstream text(file.path());
        for (std::string line; std::getline(text, line);) {
            std::ranges::replace(line, ',', ' ');
            std::istringstream numbers(line);
            for (double& number : sections.emplace_back()) numbers >> number;
        }
        check_against_peak_gain(sections, std::nullopt);
        ++filters;
    }
    CHECK(filters == 2);
}

}  // namespace
}  // namespace satlin
