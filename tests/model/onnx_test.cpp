// Networks read from ONNX files, through to their nets.

#include "onnx/onnx_file.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"

namespace satlin::model_tests {
namespace {

using Catch::Contains;

/// Adds a random RNN of 3 units on 3 inputs, and returns its states on `rows`.
Signals add_rnn(OnnxFile& file, const std::string& from, const std::vector<std::string>& to,
                const std::string& kind, const Signals& rows, std::mt19937& random) {
    const Values w = random_values(9, random), r = random_values(9, random),
                 b = random_values(6, random);
    Values state = random_values(3, random);
    file.node("RNN",
              {from, file.reals({1, 3, 3}, w), file.reals({1, 3, 3}, r), file.reals({1, 6}, b), "",
               file.reals({1, 1, 3}, state)},
              to);
    file.attribute("activations").add_strings(kind);
    if (kind == "HardSigmoid") file.attribute("activation_alpha").add_floats(0.25);
    const bool is_smooth = kind == "Tanh" || kind == "Sigmoid";
    if (kind != "Relu" && !is_smooth) file.attribute("clip").set_f(1.5);
    Signals states;
    for (const Values& x : rows) {
        Values next(3);
        for (std::size_t i = 0; i < 3; ++i) {
            double sum = b[i] + b[3 + i];
            for (std::size_t j = 0; j < 3; ++j)
                sum += w[3 * i + j] * x[j] + r[3 * i + j] * state[j];
            if (is_smooth) {
                next[i] = kind == "Tanh" ? std::tanh(sum) : 1 / (1 + std::exp(-sum));
                continue;
            }
            sum = kind == "Relu" ? std::max(sum, 0.0) : std::clamp(sum, -1.5, 1.5);
            next[i] = kind == "HardSigmoid" ? std::clamp(sum / 4 + 0.5, 0.0, 1.0) : sum;
        }
        states.push_back(state = next);
    }
    return states;
}

TEST_CASE("model: stacked RNNs with initial states agree with doubles") {
    const std::string kind = GENERATE("Relu", "HardSigmoid", "Affine");
    const int layout = GENERATE(0, 1);
    const bool last_only = GENERATE(false, true);
    CAPTURE(kind, layout, last_only);
    std::mt19937 random(kind.size() * 4 + layout * 2 + last_only);
    Signals rows(5);
    for (Values& row : rows) row = random_values(3, random);
    OnnxFile file(layout == 1 ? Dims{-1, 5, 3} : Dims{5, -1, 3});
    Signals states = add_rnn(file, "x", {"first"}, kind, rows, random);
    file.attribute("layout").set_i(layout);
    file.node("Squeeze", {"first", file.integer(1 + layout)}, {"between"});
    states = add_rnn(file, "between", {last_only ? "" : "y", last_only ? "y" : ""}, kind, states,
                     random);
    file.attribute("layout").set_i(layout);
    check_model(file.read(), rows, last_only ? Signals{states.back()} : states);
}

TEST_CASE("model: an RNN does not saturate at any corner of its input range") {
    std::mt19937 random(GENERATE(1, 2, 3, 4));
    const std::mt19937 start = random;
    OnnxFile file({3, 1, 3});
    add_rnn(file, "x", {"y"}, "Relu", {}, random);
    const ModelNet made = translate(file.read(), {Range{-1, 1}, 0});
    double worst = 0;
    for (unsigned corner = 0; corner < 512; ++corner) {
        Signals rows(3), states;
        ExactEngine engine(made.net);
        for (unsigned t = 0; t < 3; ++t) {
            std::vector<Rational> bits;
            for (unsigned i = 0; i < 3; ++i)
                rows[t].push_back(2 * bits.emplace_back((corner >> (3 * t + i)) & 1).get_d() - 1);
            engine.set_inputs(bits);
            engine.run(1);
            Values& state = states.emplace_back();
            for (unsigned i = 0; i < 3; ++i)
                state.push_back(
                    made.ports.outputs[i].to_user(engine.value(made.net.outputs[i])).get_d());
        }
        OnnxFile again({3, 1, 3});
        worst = std::max(
            worst, distance(states, add_rnn(again, "x", {"y"}, "Relu", rows, random = start)));
    }
    CHECK(worst == 0);
}

TEST_CASE("model: dense layers with a skip connection agree with doubles") {
    OnnxFile file({-1, 2});
    file.node("Gemm", {"x", file.reals({2, 2}, {1, 2, -3, 0.5}), file.reals({2}, {1, -1})}, {"a"});
    file.attribute("transB").set_i(1);
    file.attribute("alpha").set_f(2);
    file.attribute("beta").set_f(0.5);
    file.node("Clip", {"a", file.reals({}, {-1}), file.reals({}, {2})}, {"b"});
    file.node("Relu", {"b"}, {"c"}).node("Add", {"c", "x"}, {"d"});
    file.node("MatMul", {"d", file.reals({2, 1}, {1, -2})}, {"e"});
    file.node("HardSigmoid", {"e"}, {"y"}).attribute("alpha").set_f(0.25);
    std::mt19937 random(1);
    Signals rows(40), expected;
    for (Values& x : rows) {
        x = random_values(2, random);
        const double d0 = std::clamp(2 * x[0] + 4 * x[1] + 0.5, 0.0, 2.0) + x[0];
        const double d1 = std::clamp(-6 * x[0] + x[1] - 0.5, 0.0, 2.0) + x[1];
        expected.push_back({std::clamp((d0 - 2 * d1) / 4 + 0.5, 0.0, 1.0)});
    }
    check_model(file.read(), rows, expected);
}

TEST_CASE("model: Tanh and Sigmoid layers keep within the proved bound") {
    OnnxFile file({-1, 1});
    file.node("Mul", {"x", file.reals({}, {4})}, {"a"}).node("Tanh", {"a"}, {"b"});
    file.node("Mul", {"b", file.reals({}, {-6})}, {"c"}).node("Sigmoid", {"c"}, {"y"});
    Signals rows, expected;
    for (int i = -16; i <= 16; ++i) {
        rows.push_back({i / 16.0});
        expected.push_back({1 / (1 + std::exp(6 * std::tanh(i / 4.0)))});
    }
    check_model(file.read(), rows, expected, ratio(1, 100));
    CHECK_THROWS_WITH(translate(file.read(), {.error = scaled(1, -64)}), Contains("`calibrate`"));
}

TEST_CASE("model: Tanh and Sigmoid RNNs agree with doubles, proved or calibrated") {
    const std::string kind = GENERATE("Tanh", "Sigmoid");
    std::mt19937 random(GENERATE(1, 2));
    Signals rows(4);
    for (Values& row : rows) row = random_values(3, random);
    OnnxFile file({4, 1, 3});
    const Signals states = add_rnn(file, "x", {"y"}, kind, rows, random);
    check_model(file.read(), rows, states, ratio(1, 20));

    const ScratchDir scratch;
    std::string csv = "a,b,c";
    for (const Values& row : rows) csv += fmt::format("\n{},{},{}", row[0], row[1], row[2]);
    write_file(scratch.path() / "data.csv", csv);
    SignalReader data(scratch.path() / "data.csv", {"a", "b", "c"});
    const Calibration found = calibrate(file.read(), data, {Range{-1, 1}, 4, {}, ratio(1, 100)});
    HostEngine host(found.plan);
    Signals outputs = run_model(host, found.made, rows);
    for (Values& row : outputs) row.pop_back();
    CHECK(found.error <= 0.01);
    CHECK(distance(outputs, states) == Approx(found.error));
}

TEST_CASE("model: a curve's error is carried with the gain that it has at slope 1") {
    const double feedback = GENERATE(2.0, -2.0, 0.5);
    const int steps = GENERATE(3, -1);
    OnnxFile file({steps, 1, 1});
    file.node("RNN", {"x", file.reals({1, 1, 1}, {1}), file.reals({1, 1, 1}, {feedback})}, {"h"});
    file.node("Mul", {"h", file.reals({}, {3})}, {"y"});
    const ModelNet made = translate(file.read(), {.input_bits = 8, .error = ratio(1, 100)});
    if (steps < 0 && feedback != 0.5) {
        CHECK_THROWS_WITH(make_plan(made.net, made.budget), Contains("`ticks="));
        return;
    }
    const Plan plan = make_plan(made.net, made.budget);
    const double gain = 3 * (steps < 0 ? 2 : 1 + std::abs(feedback) + feedback * feedback);
    // A tanh is twice a sigmoid, whose table is within two places.
    const double least = gain * 4 * std::exp2(-plan.lets.at(0).fraction_bits);
    const Rational bound = plan.curve_errors[0] * made.ports.outputs[0].scale;
    CHECK(bound >= least);
    CHECK(bound <= 1.3 * least);
}

TEST_CASE("model: stacked Tanh and Relu RNNs keep within the proved bound") {
    const auto [lower, upper] = GENERATE(
        table<std::string, std::string>({{"Tanh", "Relu"}, {"Relu", "Tanh"}, {"Sigmoid", "Tanh"}}));
    std::mt19937 random(3);
    Signals rows(3);
    for (Values& row : rows) row = random_values(3, random);
    OnnxFile file({3, 1, 3});
    const Signals between = add_rnn(file, "x", {"first"}, lower, rows, random);
    file.node("Squeeze", {"first", file.integer(1)}, {"between"});
    const Signals states = add_rnn(file, "between", {"y"}, upper, between, random);
    check_model(file.read(), rows, states, ratio(1, 200));
}

TEST_CASE("model: a trained tanh RNN keeps within its bound of PyTorch's scores") {
    const std::filesystem::path folder = testing::source_dir() / "tests/model/data";
    const ScratchDir scratch;
    const std::string out = scratch.path() / "out.csv";
    const auto report =
        testing::command_json({"run", folder / "tanh16.onnx", "--error", "0.1", "--input-bits", "4",
                               "--signal", folder / "tanh16_test.csv", "-o", out});
    CHECK(report["error_bound"] <= 0.1);
    CHECK(distance(parse_rows(read_text_file(out)),
                   parse_rows(read_text_file(folder / "tanh16_scores.csv"))) <=
          report["error_bound"]);
}

TEST_CASE("model: each operator moves or scales elements as ONNX defines") {
    OnnxFile file({-1, 4});
    const Signals rows{{1, 0.5, -0.25, -1}};
    Values expected;
    SECTION("Slice, backwards") {
        file.node("Slice",
                  {"x", file.integers({-1}), file.integers({INT64_MIN}), file.integers({1}),
                   file.integers({-2})},
                  {"y"});
        expected = {-1, 0.5};
    }
    SECTION("Reshape and Flatten") {
        file.node("Reshape", {"x", file.integers({0, 2, -1})}, {"a"});
        file.node("Gather", {"a", file.integers({1})}, {"b"}).attribute("axis").set_i(2);
        file.node("Flatten", {"b"}, {"c"});
        file.node("Gemm", {"c", file.reals({2, 2}, {1, 0, 0, 2})}, {"y"});
        expected = {0.5, -2};
    }
    SECTION("Cast and Identity") {
        file.node("Cast", {"x"}, {"a"}).attribute("to").set_i(onnx::TensorProto::DOUBLE);
        file.node("Identity", {"a"}, {"y"});
        expected = rows[0];
        OnnxFile cut({-1, 4});
        cut.node("Cast", {"x"}, {"y"}).attribute("to").set_i(onnx::TensorProto::INT64);
        CHECK_THROWS_WITH(cut.read(), Contains("only casts among"));
    }
    SECTION("ConstantOfShape and Sub") {
        file.node("ConstantOfShape", {file.integers({4})}, {"a"});
        onnx::TensorProto& fill = *file.attribute("value").mutable_t();
        fill.set_data_type(onnx::TensorProto::FLOAT);
        fill.add_dims(1);
        fill.add_float_data(3);
        file.node("Sub", {"a", "x"}, {"y"});
        expected = {2, 2.5, 3.25, 4};
    }
    SECTION("Mul and Div") {
        file.node("Mul", {file.reals({4}, {1, 2, 3, -4}), "x"}, {"a"});
        file.node("Div", {"a", file.reals({}, {5})}, {"y"});
        expected = {0.2, 0.2, -0.15, 0.8};
        OnnxFile inverse({-1, 4});
        inverse.node("Div", {inverse.reals({}, {1}), "x"}, {"y"});
        CHECK_THROWS_WITH(inverse.read(), Contains("divides by a signal"));
    }
    SECTION("Neg and LeakyRelu") {
        file.node("Neg", {"x"}, {"a"}).node("LeakyRelu", {"a"}, {"y"});
        file.attribute("alpha").set_f(0.25);
        expected = {-0.25, -0.125, 0.25, 1};
    }
    SECTION("BatchNormalization") {
        const std::string ramp = file.reals({4}, {1, 2, 3, 4});
        file.node("BatchNormalization",
                  {"x", ramp, ramp, file.reals({4}, {0, 1, 0, 1}), file.reals({4}, {0, 3, 0, 15})},
                  {"y"});
        file.attribute("epsilon").set_f(1);
        expected = {2, 1.5, 2.25, 2};
    }
    SECTION("Equal, Where and Tile") {
        file.node("Equal", {file.integers({-1, 2}), file.integer(-1)}, {"open"});
        file.node("Where", {"open", file.integer(1), file.integer(2)}, {"repeats"});
        file.node("Tile", {"x", "repeats"}, {"y"});
        expected = {1, 0.5, -0.25, -1, 1, 0.5, -0.25, -1};
    }
    SECTION("Gemm with transA") {
        file.node("Gemm",
                  {file.reals({2, 4}, {1, 2, 3, 4, 5, 6, 7, 8}), file.reals({2, 1}, {1, -2})},
                  {"w"});
        file.attribute("transA").set_i(1);
        file.node("Transpose", {"x"}, {"columns"});
        file.node("Gemm", {"columns", "w"}, {"y"}).attribute("transA").set_i(1);
        expected = {-9 - 5 + 2.75 + 12};
    }
    check_model(file.read(), rows, {expected});
}

TEST_CASE("model: what cannot be honoured is refused by name") {
    OnnxFile file({4, 1, 1});
    const std::string one = file.reals({1, 1, 1}, {1});
    file.node("RNN", {"x", one, one}, {"h"});
    std::string cause;
    SECTION("activation") {
        file.attribute("activations").add_strings("Elu");
        cause = "m.onnx: node 'h': the activation 'Elu'";
        file.node("Neg", {"h"}, {"y"});
    }
    SECTION("direction") {
        file.attribute("direction").set_s("reverse");
        cause = "only the direction 'forward'";
        file.node("Neg", {"h"}, {"y"});
    }
    SECTION("attribute") {
        file.attribute("novel").set_i(1);
        cause = "the attribute 'novel'";
        file.node("Neg", {"h"}, {"y"});
    }
    SECTION("operator") {
        file.node("LogSoftmax", {"h"}, {"y"});
        cause =
            "node 'y': the operator 'LogSoftmax' is not supported; to stop before it, choose 'h'";
    }
    SECTION("longer sequence") {
        file.node("Concat", {"h", "h"}, {"y"}).attribute("axis").set_i(0);
        cause = "joins along the steps";
    }
    CHECK_THROWS_WITH(file.read(), Contains(cause));
    CHECK_THROWS_WITH(read_onnx("not a model", "m"), Contains("not an ONNX model"));
}

TEST_CASE("model: the digits RNN keeps within its bound of PyTorch's scores") {
    if (!testing::have_shared()) return;
    const std::filesystem::path folder = testing::shared_dir() / "models";
    const ScratchDir scratch;
    const std::string out = scratch.path() / "out.csv";
    const auto report =
        testing::command_json({"run", folder / "digits_rnn32.onnx", "--error", "0.01", "--signal",
                               folder / "digits_test.csv", "-o", out});
    CHECK(report["error_bound"] <= 0.01);
    // The pixels are sixteenths. With no grid declared, rounding them takes part of the error.
    const auto widths = testing::command_json(
        {"analyze", folder / "digits_rnn32.onnx", "--error", "0.01", "--input-bits", "4"});
    for (const auto& neuron : widths["neurons"]) CHECK(neuron["bits"] <= 24);
    CHECK(distance(parse_rows(read_text_file(out)),
                   parse_rows(read_text_file(folder / "digits_rnn32_scores.csv"))) <=
          report["error_bound"]);
}

}  // namespace
}  // namespace satlin::model_tests
