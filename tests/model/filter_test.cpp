// Filter files, and the structures that are built from them.

#include "satlin/model/filter.hpp"

#include "model/model_checks.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/model/runner.hpp"
#include "support/command.hpp"

namespace satlin::model_tests {
namespace {

using Catch::Contains;
using Reading = std::optional<Coefficients>;

/// The outputs of each step after a pulse on the first input.
State pulse_response(const Model& model, std::size_t steps = 4) {
    State response;
    // By Signal::Kind.
    std::array<State, 3> values{State(model.inputs.size()), {}, State(model.units.size())};
    std::ranges::transform(model.units, values[2].begin(), &Unit::init);
    for (std::size_t step = 0; step < steps; ++step) {
        values[0][0] = step == 0 ? 1 : 0;
        values[1] = values[2];
        for (std::size_t i = 0; i < model.units.size(); ++i) {
            Rational sum = model.units[i].form.bias;
            for (const auto& [source, weight] : model.units[i].form.terms)
                sum += weight * values[static_cast<std::size_t>(source.kind)][source.index];
            values[2][i] = model.units[i].clamped(sum);
        }
        for (const std::size_t output : model.outputs) response.push_back(values[2][output]);
    }
    return response;
}

TEST_CASE("filter: one section is the same however it was saved") {
    const auto [file, text, reading] = GENERATE(table<const char*, const char*, Reading>({
        {"f.sos", "0.125 0.25 0.125 1 -0.5 0.25", {}},
        {"f.sos", "Low-pass of order 2, cut at 0.1\nb0,b1,b2,a0,a1,a2\n1,2,1,8,-4,2,,\n,,\n", {}},
        {"f.sos", "0,125;0,25;0,125;1;-0,5;0,25;", {}},
        {"f.sos",
         "0,125 0,25 0,125 1 \xE2\x88\x92"
         "0,5 0,25",
         {}},
        {"f.sos", "\"0,125\",\"0,25\",\"0,125\",\"1\",\"-0,5\",\"0,25\"", {}},
        {"f.sos", "Output Gain = 0.125\n1 2 1 1 -0.5 0.25", {}},
        {"f.sos", "fs = 48000\n1\t2\t1\t1\t-0,5\t0,25\ngain\t0,125", {}},
        {"f.sos", "sos = [1 2 1 ...\n 1 -0.5 0.25]; g = 0.125; % done", {}},
        {"f.fcf",
         "% x\nSOS Matrix:\n-----\n1  2  1  1  -0.5  0.25\n\nScale Values:\n0.25\n0.5",
         {}},
        {"f.sos", "sos =\n\n   1.0e-03 *\n\n  125 250 125 1000 -500 250", {}},
        {"f.sos", "[[ 1.25e-01  2.5e-01  1.25e-01  1.0e+00\n  -5.0e-01  2.5e-01]]", {}},
        {"f.sos", "array([[ 0.125,  0.25 ,  0.125,  1.   , -0.5  ,\n 0.25 ]], dtype=float32)", {}},
        {"f.sos", "0.125,0.25,0.125,0.5,-0.25", Coefficients::cmsis},
        {"f.sos", "0.125,0.25,0.125,-0.5,0.25", Coefficients::sos},
        {"f.sos", "const float c0[5] = { /* one */\n 0.125f, 0.25f, 0.125f,\n 0.5f, -0.25f, };",
         Coefficients::cmsis},
        {"f.sos", "b = [1 2 1]/8;\na = [1; -0.5; 0.25];", {}},
        {"f.tf", "1,2,1\n8,-4,2", {}},
        {"f.tf", "0.125*[1 2 1]\n[1 -0.5 0.25]", {}},
        {"f.tf", "0.25*[1 2 1]\n2*[1 -0.5 0.25]", {}},
        {"f.tf", "# b, a\n1,2,1 % zeros\n8,-4,2", {}},
        {"f.sos", "# b0 b1 b2 1 a1 a2\n0.125 0.25 0.125 1 -0.5 0.25", {}},
        {"f.sos", "b0,b1,b2,a1,a2\n0.125,0.25,0.125,-0.5,0.25", Coefficients::sos},
        {"f.tf", "(array([0.125, 0.25 ,\n 0.125]), array([ 1.  , -0.5 ,  0.25]))", {}},
        {"f.tf", "[0.125 0.25\n 0.125] [ 1. -0.5\n 0.25]", {}},
        {"f.fcf", "Numerator:\n0.125\n0.25\n0.125\nDenominator:\n1\n-0.5\n0.25", {}},
        {"f.fir", "taps\n0.125\n0.3125\n0.25\n0.046875\n", {}},
        {"f.fir", "[np.float64(0.125), np.float64(0.3125), 1/4, 3/64]", {}},
        {"f.ss", "A = [0.5,1; -0.25,0]; B = [0.3125\n 0.09375];\nC = [1,0]\nD: 0.125\nTs = 1", {}},
    }));
    CAPTURE(text);
    CHECK(pulse_response(read_filter(text, file, reading)) ==
          State{ratio(1, 8), ratio(5, 16), ratio(1, 4), ratio(3, 64)});
}

TEST_CASE("filter: MATLAB's semicolons part rows") {
    CHECK(
        pulse_response(read_filter("sos = [0.125 0.25 0.125 1 -0.5 0.25; 1 1 0 1 -0.5 0];", "f")) ==
        State{ratio(1, 8), ratio(1, 2), ratio(13, 16), ratio(45, 64)});
    const char* const system = "A = [0.5 0\n  0 0.5];\nB = [1\n  1];\nC = [1,0; 0,1];\nD = 0";
    CHECK(pulse_response(read_filter(system, "f.ss"), 3) == State{0, 0, 1, 1, 0.5, 0.5});
}

TEST_CASE("filter: no number is skipped or guessed") {
    const auto [file, text, message] = GENERATE(table<const char*, const char*, const char*>({
        {"f.sos", "1,2,1,0.5,0", "`coefficients=sos` or `coefficients=cmsis`"},
        {"f.sos", "1,5,10,10,5,1\n1,-3,3.8,-2.5,0.9,-0.1",
         "`coefficients=sos` or `coefficients=ba`"},
        {"f.sos", "1\n2\n1", "f.sos:1: a section is the 6 numbers"},
        {"f.sos", "#DIV/0!,0.4,0.2,1,0,0\n1,2,1,1,0,0", "f.sos:1: '#DIV/0!' is not a number"},
        {"f.sos", "nan,2,1,1,0,0\n1,2,1,1,0,0", "f.sos:1: 'nan' is not"},
        {"f.sos", "1,2,1,1,0,0\n1,,2,1,1,0,0", "f.sos:2: a field is empty"},
        {"f.sos", "O.5 0 0 1 0 0\n1,2,1,1,0,0", "f.sos:1: 'O.5' is not a number"},
        {"f.fir", "n/a\n1", "f.fir:1: 'n/a' is not a number"},
        {"f.sos", "The gain of this filter is 0.5\n1,2,1,1,0,0", "f.sos:1: the line has numbers"},
        {"f.sos", "1,2,1,1,0,0\nand then times 2", "f.sos:2: the line has numbers"},
        {"f.sos", "# a0,a1,a2,b0,b1,b2\n1,2,1,1,0,0", "f.sos:1: the columns must be in the order"},
        {"f.sos", "(array([[1, 2, 1, 1, 0, 0]]), 0.5)", "both numbers and groups"},
        {"f.sos", "[[1 2 1 1 0 0]]\n0.5", "f.sos:2: only some of the numbers"},
        {"f.sos", "1 2 1 1 0 0\ng = 1,5", "f.sos:2: the comma may mark decimals"},
        {"f.sos", "1 2 1 1 0 0\ng = [1 2 3]", "3 scale values"},
        {"f.sos", "1 2 1 1 0 0\nb = 1 2", "do not belong"},
        {"f.sos", "[[1 2 1 1 0 0]\n", "f.sos:1: a bracket is never closed"},
        {"f.sos", "1 2 1 0 0 0", "a0 is 0"},
        {"f.fir", "[1 2 3 ...\n 4 5 6]", "were left out"},
        {"f.fir", "0,1\n1,2\n2,1", "one row or one column"},
        {"f.fir", "1\n\"\"\n1", "f.fir:2: a field is empty"},
        {"f.sos", "b0,b1,b2,a1,a2,gain\n1,2,1,-0.5,0.25,0.1", "f.sos:1: the header names five"},
        {"f.sos", "# gain b0 b1 b2 a1 a2\n0.1 1 2 1 -0.5 0.25", "f.sos:1: the header names five"},
        {"f.sos", "b0,b1,b2,k,a1,a2\n1,2,1,0.1,-0.5,0.25", "f.sos:1: the header names five"},
        {"f.tf", "b,a\n1,1\n0.5,-0.25", "f.tf:1: the header may name columns or rows"},
        {"f.tf", "# num den\n1 1\n0.5 -0.25", "f.tf:1: the header may name columns or rows"},
        {"f.fir", "0.5\n25%\n", "f.fir:2: '25%' is not a number"},
        {"f.fir", "25 %;50 %", "f.fir:1: '25%' is not a number"},
        {"f.tf", "b = 1 2", "no denominator"},
        {"f.fir", "[1 2 1]/4/2", "f.fir:1: a list may be divided only once"},
        {"f.fcf", "Numerator:\n1\n2\nDenominator:", "f.fcf:4: 'denominator' has no numbers"},
        {"f.sos", "1 2 1 1 0 0\ngain =", "f.sos:2: 'gain' has no numbers"},
        {"f.fcf", "Numerator:\n1\n2\nDenominator:\nfs = 8000", "f.fcf:4: 'denominator' has no"},
        {"f.fir", "gain =\nh = [1 2 1]", "f.fir:1: 'gain' has no numbers"},
        {"f.tf", "0.125 * 1 2 1\n1 -0.5 0", "f.tf:1: put brackets around"},
        {"f.ss", "A = 1\nB = 1\nC = 1,0; 0,1", "f.ss:3: the commas may mark decimals"},
        {"f.ss", "A\n1 0\nB\n1\nC\n1", "A is 1 by 2"},
        {"f.ss", "A = -1\nB = 1\nC = 1\nTs = 0", "discrete time"},
    }));
    CHECK_THROWS_WITH(read_filter(text, file), Contains(message));
}

TEST_CASE("filter: every structure has exactly the response of its difference equation") {
    std::mt19937 random(GENERATE(range(0, 40)));
    const auto numbers = [&](std::size_t count, int unit) {
        State row;
        while (row.size() < count) row.push_back(ratio(static_cast<int>(random() % 9) - 4, unit));
        return row;
    };
    const State b = numbers(1 + random() % 8, 3);
    State a = numbers(1 + random() % 7, random() % 4 == 0 ? 1 : 7);
    a[0] = 2;
    State expected(20);
    std::ranges::copy(b, expected.begin());
    for (std::size_t t = 0; t < expected.size(); ++t) {
        for (std::size_t k = 1; k < a.size() && k <= t; ++k) expected[t] -= a[k] * expected[t - k];
        expected[t] /= a[0];
    }
    std::ostringstream text;
    for (const Rational& number : b) text << number << ' ';
    text << '\n';
    for (const Rational& number : a) text << number << ' ';
    CHECK(pulse_response(read_filter(text.str(), "f.tf"), 20) == expected);
}

TEST_CASE(
    "filter: every alternative has exactly the cascade's response, and the cheapest is built") {
    const Model model = read_filter(
        "0.2 0.4 0.2 1 -0.6 0.3\n0.5 -0.3 0.1 1 0.4 0\n1 1 0 1 -1.5 0.57\n2 0 -1 1 0.1 0.8",
        "f.sos");
    REQUIRE(model.alternatives.size() == 8);
    for (const Model& other : model.alternatives)
        CHECK(pulse_response(other, 24) == pulse_response(model, 24));
    const auto terms = [](const Net& net) {
        std::size_t count = 0;
        for (const Neuron& neuron : net.neurons) count += neuron.form.terms.size();
        return count;
    };
    Model alone = model;
    alone.alternatives.clear();
    CHECK(terms(translate(model).net) < terms(translate(alone).net));
}

TEST_CASE("filter: taps are an exact delay line and one sum") {
    const ModelNet made = translate(read_filter("0.1 0.2 0.3 0.4", "f.fir"));
    const Plan plan = make_plan(made.net, made.budget);
    for (std::size_t i = 0; i < 3; ++i) {
        CHECK(plan.net.neurons[i].form == Form(i == 0 ? model_input(0) : neuron_signal(i - 1)));
        CHECK(plan.neurons[i].low_bits == LowBits::zero);
    }
    CHECK(plan.output_errors[0] >= scaled(1, -plan.neurons[3].fraction_bits - 1));
}

TEST_CASE("filter: taps may outnumber the neurons of the dense methods") {
    std::string text;
    for (int i = 0; i < 1100; ++i) text += i % 2 == 0 ? "0.001 " : "-0.002 ";
    Signals rows(1100, Values{1});
    for (std::size_t i = 0; i < rows.size(); i += 2) rows[i][0] = -1;
    const ModelNet made = translate(read_filter(text, "f.fir"));
    HostEngine host(made.net, made.budget);
    CHECK(run_model(host, made, rows).back()[0] == Approx(1.65).margin(0x1p-16));
    CHECK_THROWS_WITH(read_filter(text + "\n1 0.5", "f.tf"), Contains("at most 1024 taps"));
}

TEST_CASE("filter: rounded values have no cells") {
    for (const char* example : {"examples/lowpass.sos", "examples/filter.net"}) {
        const ProcessResult result = testing::command(
            {"analyze", testing::source_dir() / example, "--error", "0.01", "--cells", "9"});
        CHECK(result.status == 2);
        CHECK_THAT(result.output, Contains("--cells"));
    }
}

TEST_CASE("filter: silence in gives silence out") {
    const char* const text = GENERATE("1 0 0 1 0.9 0", "1 0 0 1 -1.8 0.95", "1 1 0 1 -0.97 0");
    const ModelNet made = translate(read_filter(text, "f.sos"));
    Signals rows(1000, Values{0});
    rows[0][0] = 1;
    HostEngine host(made.net, made.budget);
    CHECK(largest_limit_cycle(made, *host.plan()) == Rational(0));
    const Signals outputs = run_model(host, made, rows);
    CHECK(std::count(outputs.end() - 100, outputs.end(), Values{0}) == 100);
    // Finer outputs show the states' own cycle, within the figure that is then given.
    Budget unfaithful = made.budget;
    unfaithful.faithful_outputs = false;
    HostEngine finer(made.net, unfaithful);
    const Rational cycle = largest_limit_cycle(made, *finer.plan()).value();
    CHECK(cycle > 0);
    CHECK(std::abs(run_model(finer, made, rows).back()[0]) <= cycle.get_d());
}

TEST_CASE("filter: a clamped integrator with decimal gains is exact, and so lasts for ever") {
    const Model model = read_equations(
        "satlin 1\ninput r, y\nlet e = r - y\nI' = clamp(I + 0.3*e, -0.7, 0.8)\n"
        "u' = clamp(0.1*e + I, -1, 0.85)\noutput u",
        "f.eq");
    CHECK_THROWS_WITH(translate(model), Contains("`input_bits`"));
    const Signals rows{{1, 0}, {1, -1}, {0.5, 0}, {-1, 1}, {-1, 1}, {-1, 1}, {0, 0}};
    check_model(model, rows, {{0.1}, {0.5}, {0.85}, {0.6}, {0}, {-0.6}, {-0.7}});
}

TEST_CASE("filter: a net whose integrator cannot be exact is told which weight to change") {
    const auto integrator = [](const std::string& gain) {
        return read_net_text(
            "satlin 1\ninput e:8\nlet s = 2*e - 1\nI' = sat(I + " + gain + "*s)\noutput I", "f");
    };
    const Budget budget{.error = ratio(1, 1000)};
    CHECK_THROWS_WITH(make_plan(integrator("0.005"), budget),
                      Contains("were 41/8192 in place of 1/200"));
    CHECK(make_plan(integrator("41/8192"), budget).error_bound() <= ratio(1, 1000));
}

TEST_CASE("filter: long signals and many channels get just what short blocks do") {
    const auto [file, text, bits] = GENERATE(table<const char*, const char*, Bits>({
        {"f.sos", "0.2 0.4 0.2 1 -0.6 0.3\n0.5 -0.3 0.1 1 0.4 0", 12},
        {"f.sos", "0.2 0.4 0.2 1 -0.6 0.3\n0.1 0 -0.1 1 -1.7 0.93", 26},
        {"f.sos", "0.001 0 0 1 -1.99 0.999", 12},
        {"f.fir", "0.1 -0.2 0.3 0.4 0.7", 12},
    }));
    ModelRunner runner(read_filter(text, file), {.error = scaled(1, -bits)});
    constexpr std::size_t channels = 45, rows = 1001;
    std::mt19937 random(1);
    Values samples(channels * rows);
    for (double& sample : samples) sample = std::uniform_real_distribution(-1.0, 1.0)(random);
    // Limit cycles never forget.
    if (GENERATE(false, true)) std::fill(samples.begin() + 20'000, samples.end(), 0);
    const auto by_ticks = [&](std::size_t length) {
        Values outputs(samples.size());
        for (std::size_t i = 0; i < samples.size(); i += 7) {
            if (i % length == 0) runner.reset();
            runner.process({&samples[i], 7}, {&outputs[i], 7});
        }
        runner.reset();
        return outputs;
    };
    const Values expected = by_ticks(samples.size());
    const std::uint64_t rounded = runner.rounded_samples();
    Values outputs(samples.size());
    runner.process(samples, outputs);
    CHECK((outputs == expected));
    CHECK(runner.rounded_samples() == 2 * rounded);
    runner.run(samples, rows, outputs);
    CHECK((outputs == by_ticks(rows)));
    samples[1300] = samples[44'000] = 2;
    CHECK_THROWS_WITH(runner.process(samples, outputs), Contains("sample 1300:"));
}

TEST_CASE("filter: an unstable one needs a horizon") {
    const Model integrator = read_filter("1,0,0,1,0,0\n1,0,0,1,-1,0", "f");
    CHECK_THROWS_WITH(translate(integrator), Contains("f:2: section 2 is unstable"));
    CHECK(translate(integrator, {.steps = 100}).ports.outputs[0].scale == 256);
    CHECK_THROWS_WITH(translate(read_filter("1\n1 0 0 0 -1.01", "f.tf")), Contains("is unstable"));
    CHECK_THROWS_AS(translate(read_filter("A\n1.01\nB\n1\nC\n1", "f.ss")), UnmetError);
}

TEST_CASE("filter: matrices, transfer functions and taps run within their bounds") {
    check_model(read_filter("A\n0.5 0.25\n-1 0\nB\n1 0\n0 2\nC\n1 1\nD\n0 3\n", "f.ss"),
                {{1, 0}, {0, 1}, {-1, -1}}, {{0}, {4}, {-1.5}});
    check_model(read_filter("1 1\n1 0 0 -0.5", "f.tf"), {{1}, {0}, {0}, {0}},
                {{1}, {1}, {0}, {0.5}});
    check_model(read_filter("0.1 0.2 0.3", "f.fir"), {{1}, {-1}, {0}}, {{0.1}, {0.1}, {0.1}});
}

TEST_CASE("filter: slow poles are proved, and scaled within a bit of their peak gain") {
    const auto [text, gain] = GENERATE(table<const char*, double>({
        {"1 -2 1 1 -1.9998 0.99980001", 2.27},
        {"0.99995372104029812 -1.9999074420805962 0.99995372104029812 1 -1.9999074399388543 "
         "0.99990744422233857",
         2.43},
        {"1e-9 0 -1e-9 1 -1 0.999999998", 4 / 3.0},
        {"1e-14 0 0 1 -1.9999998 0.99999980000001", 1},
    }));
    const ModelNet made = translate(read_filter(text, "f.sos"), {.input_bits = 15});
    CHECK(made.ports.outputs[0].scale >= 2 * gain);
    CHECK(made.ports.outputs[0].scale <= 8 * gain);
    const Plan plan = make_plan(made.net, made.budget);
    CHECK(made.ports.user_errors(plan)[0] <= scaled(1, -16));
}

TEST_CASE("filter: equations are in the user's units, with clamps") {
    const Model model = read_equations(
        "satlin 1\ninput e\nlet i = clamp(I + 8*e, -3, 5)\nI' = i\ninit I = -2\n"
        "u' = min(10, 2*e + 3*i) + max(I, 0)\noutput u",
        "f.eq");
    CHECK(pulse_response(model, 2) == State{10, 15});
    const auto read = [](const std::string& line) {
        return read_equations("satlin 1\ninput e\noutput x\n" + line, "f.eq");
    };
    CHECK_THROWS_WITH(read("x' = clamp(e, 1, 0)"), Contains("f.eq:4:18: the lower limit"));
    CHECK_THROWS_WITH(read("x' = min(e, x)"), Contains("must be a constant"));
    CHECK_THROWS_WITH(read("x' = sat(e)"), Contains("clamp, min and max"));
    CHECK_THROWS_WITH(read("x' = x*e"), Contains("only by constants"));
}

}  // namespace
}  // namespace satlin::model_tests
