#include "satlin/model/runner.hpp"

#include <cmath>
#include <random>
#include <sstream>

#include "backend/engine/datapath.hpp"
#include "frontend/text/number_text.hpp"
#include "model/model_checks.hpp"
#include "run/samples.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/model/filter.hpp"
#include "satlin/run/signal.hpp"
#include "support/files.hpp"
#include "support/random_graph.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Reals = std::vector<double>;

Model two_sections() {
    return read_filter("0.2,0.4,0.2,1,-0.6,0.3\n0.5,-0.3,0.1,1,0.4,0.5\n", "f.sos");
}

/// Two stacked recurrent layers, and a head of two.
Model stacked_model(bool one_result, std::mt19937& random, std::size_t units = 5) {
    Model model{.inputs = {"a", "b"}, .one_result = one_result, .usual_range = {-1, 1}};
    const auto weight = [&] { return ratio(static_cast<int>(random() % 201) - 100, 700); };
    for (std::size_t i = 0; i < 2 * units + 2; ++i) {
        const std::size_t first = i / units * units;
        Form form = weight();
        for (std::size_t j = 0; j < (first == 0 ? 2 : units); ++j)
            form += 4 * weight() * Form(first == 0 ? model_input(j) : current(first - units + j));
        for (std::size_t j = 0; j < units && first < 2 * units; ++j)
            form += weight() * Form(previous(first + j));
        form.normalise();
        model.units.push_back({fmt::format("h{}", i), form, Rational(-1), Rational(1)});
    }
    model.outputs = {2 * units, 2 * units + 1};
    return model;
}

/// In [-1, 1], with ties between the points of a grid of 2^-6.
Reals random_samples(std::size_t count, std::mt19937& random) {
    Reals samples(count);
    for (double& sample : samples) sample = static_cast<double>(random() % 513) / 256 - 1;
    return samples;
}

std::string signal_text(const ModelRunner& runner, const Reals& samples, std::size_t rows) {
    std::string text = "sequence";
    for (const Input& input : runner.plan().net.inputs) text += "," + input.name;
    for (std::size_t i = 0; i < samples.size(); ++i) {
        if (i % runner.inputs() == 0) text += fmt::format("\n{}", i / runner.inputs() / rows);
        text += i % 2 == 0 ? fmt::format(",{}", samples[i]) : fmt::format(",{:.18e}", samples[i]);
    }
    return text;
}

struct Written {
    std::string text;
    SignalResult result;

    Reals values() const {
        Reals all;
        for (const Reals& row : model_tests::parse_rows(text))
            all.insert(all.end(), row.begin(), row.end());
        return all;
    }
};

Written written_by(Engine& engine, const ModelRunner& runner, const std::string& signal) {
    const ScratchDir scratch;
    write_file(scratch.path() / "in.csv", signal);
    const Plan& plan = runner.plan();
    std::vector<std::string> names(runner.inputs());
    std::ranges::transform(plan.net.inputs, names.begin(), &Input::name);
    SignalReader reader(scratch.path() / "in.csv", names);
    std::ostringstream output;
    const SignalResult result = run_signal(engine, plan.net, reader, output,
                                           {plan.input_range, for_ever, {}, runner.ports()});
    return {output.str(), result};
}

/// Arrays, and the host's blocks of a file, must give what the Datapath does a tick at a time.
void check_runs(ModelRunner& runner, const Reals& samples, std::size_t rows) {
    CAPTURE(rows, samples.size());
    const std::string signal = signal_text(runner, samples, rows);
    DatapathEngine reference(lower(runner.plan()));
    HostEngine host(runner.plan());
    REQUIRE(host.path() == HostEngine::Path::dense);
    const Written expected = written_by(reference, runner, signal);
    const Written found = written_by(host, runner, signal);
    REQUIRE(found.text == expected.text);
    CHECK(found.result.ticks == expected.result.ticks);
    CHECK(found.result.flagged_rows == expected.result.flagged_rows);
    CHECK(host.state() == reference.state());

    const Reals values = expected.values();
    const std::uint64_t rounded_before = runner.rounded_samples();
    Reals doubles(values.size());
    runner.run(samples, rows, doubles);
    REQUIRE(doubles == values);
    CHECK(runner.rounded_samples() - rounded_before == expected.result.rounded_samples);
    std::vector<float> floats(values.size());
    runner.run(std::vector<float>(samples.begin(), samples.end()), rows, floats);
    REQUIRE(floats == std::vector<float>(values.begin(), values.end()));

    // The first sequence again, in blocks that grow.
    const bool one_result = runner.ports().one_result;
    Reals stream(runner.output_rows(rows) * runner.outputs());
    runner.reset();
    for (std::size_t done = 0, count = 0; done < rows; done += count) {
        count = std::min(rows - done, 2 * done + 1);
        const std::size_t first = one_result ? 0 : runner.output_rows(done);
        runner.process(
            {&samples[done * runner.inputs()], count * runner.inputs()},
            std::span(stream).subspan(first * runner.outputs(),
                                      runner.next_output_rows(count) * runner.outputs()));
    }
    REQUIRE(stream == Reals(values.begin(), values.begin() + stream.size()));
}

TEST_CASE("model runner: stacked layers give the Datapath's outputs, with no delay") {
    std::mt19937 random(1);
    for (const bool one_result : {false, true}) {
        ModelRunner runner(stacked_model(one_result, random), {.input_bits = 6});
        for (const auto& [count, rows] : {std::pair(1, 1), {3, 2}, {27, 1}, {35, 7}, {10, 520}})
            check_runs(runner, random_samples(2 * count * rows, random), rows);
    }
}

/// A gated cell on samples in [-1, 1], whose outputs come `delay` ticks late.
ModelRunner late_cell(std::size_t units, ModelPorts ports) {
    Plan plan = testing::random_graph_plan({.inputs = 2, .units = units}, 1);
    Net& net = plan.net;
    for (std::size_t i = 0; i < ports.delay * net.outputs.size(); ++i) {
        const Signal copy = neuron_signal(net.neurons.size());
        const std::size_t source = std::exchange(net.outputs[i % net.outputs.size()], copy.index);
        net.neurons.push_back({fmt::format("late{}", i), neuron_signal(source)});
        plan.neurons.push_back(plan.neurons[source]);
        net.layers.push_back({net.name(copy), {copy}});
    }
    ports.inputs = {{-1, 2}, {-2, 4}};
    ports.outputs.resize(net.outputs.size());
    return {plan, ports};
}

TEST_CASE("model runner: a delay, a window and a stride give the rows that a signal gives") {
    std::mt19937 random(10);
    for (const ModelPorts& ports : {ModelPorts{.delay = 2},
                                    {.delay = 1, .one_result = true},
                                    {.first_row = 2, .row_stride = 3},
                                    {.delay = 2, .first_row = 1}}) {
        CAPTURE(ports.delay, ports.first_row);
        ModelRunner runner = late_cell(2, ports);
        for (const auto& [count, rows] : {std::pair(35, 7), {1, 530}})
            check_runs(runner, random_samples(2 * count * rows, random), rows);
    }
}

TEST_CASE("model runner: threads change no output, and name the first bad sample") {
    std::mt19937 random(11);
    constexpr std::size_t count = 333;
    constexpr std::size_t rows = 50;
    ModelRunner runner = late_cell(24, {});
    Reals samples = random_samples(2 * count * rows, random);
    Reals alone(count * rows * runner.outputs()), shared(alone.size());
    runner.set_threads(1);
    runner.run(samples, rows, alone);
    runner.set_threads(3);
    runner.run(samples, rows, shared);
    CHECK(shared == alone);
    samples[9000] = samples[12000] = samples.back() = 3;
    CHECK_THROWS_WITH(runner.run(samples, rows, shared), Catch::StartsWith("sample 9000:"));
}

TEST_CASE("model runner: calibrated layers of 16 bits give the Datapath's outputs") {
    std::mt19937 random(9);
    const ScratchDir scratch;
    // The later samples are louder than these.
    write_file(scratch.path() / "data.csv", "a,b\n0.25,-0.5\n-0.5,0.125\n0.5,0.5\n0,-0.25\n");
    for (const bool one_result : {false, true}) {
        SignalReader data(scratch.path() / "data.csv", {"a", "b"});
        ModelRunner runner(calibrate(stacked_model(one_result, random, 12), data,
                                     {.input_bits = 6, .error = ratio(1, 100)}));
        for (const auto& [count, rows] : {std::pair(1, 1), {3, 2}, {27, 7}})
            check_runs(runner, random_samples(2 * count * rows, random), rows);
    }
}

TEST_CASE("model runner: a filter gives the Datapath's outputs, proved or calibrated") {
    std::mt19937 random(2);
    ModelRunner proved(two_sections(), {.input_bits = 6});
    // Its sums are too long for doubles.
    ModelRunner fine(two_sections(), {.input_bits = 6, .error = scaled(1, -26)});
    const ScratchDir scratch;
    write_file(scratch.path() / "data.csv", "x\n0.5\n-0.5\n0.5\n0.5\n0.5\n-0.25\n");
    SignalReader data(scratch.path() / "data.csv", {"x"});
    ModelRunner calibrated(calibrate(two_sections(), data, {.input_bits = 6}));
    REQUIRE(calibrated.outputs() == 2);
    for (const auto& [count, rows] : {std::pair(1, 3100), {2, 130}, {20, 9}}) {
        Reals samples = random_samples(count * rows, random);
        check_runs(proved, samples, rows);
        check_runs(fine, samples, rows);
        // Quiet at first, so that the flag rises on the way.
        for (int i = 0; i < rows / 2; ++i) samples[i] = std::round(samples[i] * 32) / 256;
        check_runs(calibrated, samples, rows);
    }
}

/// y = x, on a grid of quarters whose ends are inside the range.
ModelRunner quarters() {
    return ModelRunner(read_filter("1,0,0,1,0,0", "f.sos"),
                       {.input_range = Range{ratio(-9, 10), ratio(7, 10)}, .input_bits = 2});
}

TEST_CASE("model runner: samples go to the nearest point of the grid in range, and ties go up") {
    ModelRunner runner = quarters();
    const double under = std::nextafter(0.125, 0);
    const Reals samples{0.125, under, -0.125, -under, -0.375, -1e-300,
                        -0.89, 0.7,   0.5,    -0.75,  -0.0};
    const Reals expected{0.25, 0, 0, 0, -0.25, 0, -0.75, 0.5, 0.5, -0.75, 0};
    Reals outputs(samples.size());
    runner.process(samples, outputs);
    CHECK(outputs == expected);
    CHECK(runner.rounded_samples() == 8);

    HostEngine host(runner.plan());
    const Written file = written_by(host, runner,
                                    "x\n1.25e-1\n0.1249999999999999999\n-.125\n-0.12499999999999999"
                                    "9999999\n-3/8\n-1e-38\n-0.9\n+0.7\n0.05E1\n-0.750\n-0\n");
    CHECK(file.values() == expected);
    CHECK(file.result.rounded_samples == 8);
    CHECK_THROWS_WITH(
        written_by(host, runner, "x\n0\n0.7000000000000000001\n"),
        Catch::EndsWith(
            "in.csv:3: input 'x' is 0.7000000000000000001, outside its range -0.9:0.7"));
}

TEST_CASE("model runner: lines are counted across the reader's buffers") {
    const ModelRunner runner = quarters();
    HostEngine host(runner.plan());
    // With rows of three bytes, some buffer ends between the two of a line's end.
    std::string signal = "x\r\n";
    for (int row = 0; row < 20'000; ++row) signal += "0\r\n";
    for (const char* padding : {"", " ", "  "}) {
        CHECK_THROWS_WITH(written_by(host, runner, padding + signal + "0\r5"),
                          Catch::Contains("in.csv:20003: input 'x' is 5"));
    }
}

TEST_CASE("model runner: integers are the net's codes") {
    std::mt19937 random(3);
    ModelRunner runner(two_sections(), {.input_bits = 8});
    const Reals samples = random_samples(100, random);
    Reals outputs(samples.size());
    runner.run(samples, 100, outputs);
    std::vector<std::int64_t> codes(samples.size()), results(samples.size());
    std::ranges::transform(samples, codes.begin(), [](double x) { return 256 * (x + 1); });
    runner.process(codes, results);
    const Bits fraction = runner.plan().neurons[runner.plan().net.outputs[0]].fraction_bits;
    for (std::size_t i = 0; i < results.size(); ++i)
        REQUIRE(runner.ports().outputs[0].to_user(scaled(results[i], -fraction)) == outputs[i]);
    codes[7] = 513;
    CHECK_THROWS_WITH(runner.process(codes, results),
                      "sample 7: the code 513 is outside the range 0:512");
}

TEST_CASE("model runner: a refused call names the cause and changes nothing") {
    std::mt19937 random(4);
    ModelRunner runner(two_sections(), {.input_bits = 6});
    const Reals samples = random_samples(3001, random);
    Reals expected(samples.size()), outputs(samples.size()), bad = samples;
    bad[2500] = 1.5;
    CHECK_THROWS_WITH(runner.process(bad, outputs),
                      "sample 2500: input 'x' is 1.5, outside its range -1:1");
    bad[2500] = 0;
    bad.back() = NAN;
    CHECK_THROWS_WITH(runner.process(bad, outputs), "sample 3000: nan is not a finite number");
    CHECK_THROWS_WITH(runner.run(samples, 2, outputs), Catch::Contains("whole sequences of 2"));
    CHECK_THROWS_AS(runner.run(samples, 0, outputs), InputError);
    CHECK_THROWS_WITH(runner.process(samples, std::span(outputs).first(5)),
                      "the samples give 3001 outputs, but the array holds 5");
    CHECK(runner.rounded_samples() == 0);
    runner.run(samples, samples.size(), expected);
    runner.process(samples, outputs);
    CHECK(outputs == expected);

    Model fixed = stacked_model(true, random);
    fixed.steps = 3;
    ModelRunner three(fixed);
    Reals result(2);
    CHECK_THROWS_WITH(three.run(Reals(4), 2, result),
                      "the model takes sequences of 3 rows, and this one has 2");
    three.process(Reals(4), result);
    CHECK_THROWS_WITH(three.process(Reals(4), result), Catch::EndsWith("this one has 4"));
    CHECK_THROWS_AS(ModelRunner(two_sections(), {.input_bits = 6, .error = scaled(1, -60)}),
                    LimitError);
}

TEST_CASE("model runner: a signal in blocks stops at the plan's horizon") {
    const ModelRunner runner(two_sections(), {.input_bits = 6, .steps = 40, .error = ratio(1, 99)});
    DatapathEngine reference(lower(runner.plan()));
    HostEngine host(runner.plan());
    const std::string signal = signal_text(runner, Reals(60, 0.5), 60);
    CHECK(written_by(host, runner, signal).text == written_by(reference, runner, signal).text);
    CHECK(host.status() == Status::past_horizon);
}

TEST_CASE("model runner: decimals and doubles round as exact samples do") {
    std::mt19937_64 random(6);
    for (const Bits bits : {0, 2, 11, 60}) {
        const SampleGrid grid({"u", bits}, {}, {-2, 4});
        for (int trial = 0; trial < 1000; ++trial) {
            // Eighths are ties on the coarse grids, and small samples have long units.
            const double value = std::uniform_real_distribution(-2.0, 2.0)(random);
            const double sample =
                trial % 3 == 0 ? std::round(8 * value) / 8 : std::ldexp(value, -(trial % 40));
            const auto check = [&](const auto& given, const Rational& exact) {
                REQUIRE(grid.nearest(given).code == grid.nearest(exact).code);
                REQUIRE(std::abs(grid.nearest(given).moved - grid.nearest(exact).moved) < 1e-15);
            };
            check(sample, sample);
            if (const auto decimal = parse_short_decimal(fmt::format("{}", sample)))
                check(*decimal, decimal->exact());
        }
    }
}

TEST_CASE("model runner: short numbers are read and written exactly") {
    std::mt19937_64 random(5);
    for (int trial = 0; trial < 3000; ++trial) {
        const ShortDyadic number{static_cast<std::int64_t>(random()) >> random() % 64, trial % 64};
        const Rational value = scaled(number.numerator, -number.places);
        char buffer[ShortDyadic::max_text];
        const std::string text(buffer, write_decimal(buffer, number));
        CAPTURE(text);
        REQUIRE(parse_rational(text) == value);
        // A quotient is read with big numbers.
        REQUIRE(parse_rational(text + "/1") == value);
        REQUIRE((text.back() != '0' || text.find('.') == text.npos));
        const std::string other = fmt::format("{}e{}", text.substr(0, 12), trial % 61 - 45);
        REQUIRE(parse_rational(other) == parse_rational(other + "/1"));
    }
    for (const char* text : {"", "-", ".", "e1", "1e", "1e-", "1.2.3", "--1", "1 ", "1/2"})
        CHECK_FALSE(parse_short_decimal(text));
}

TEST_CASE("model runner: the digits get the Datapath's scores") {
    if (!testing::have_shared()) return;
    const std::filesystem::path folder = testing::shared_dir() / "models";
    const Model model = load_model(folder / "digits_rnn32.onnx");
    ModelRunner runner(model, {.input_bits = 4, .error = ratio(1, 100)});
    SignalReader reader(folder / "digits_test.csv", model.inputs, Columns::by_name_or_order);
    Reals pixels;
    for (SignalRow row; pixels.size() < 50 * 64 && reader.next(row);) {
        for (const Rational& pixel : row.values) pixels.push_back(pixel.get_d());
    }
    check_runs(runner, pixels, 8);
}

}  // namespace
}  // namespace satlin
