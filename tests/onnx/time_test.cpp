// Convolutions, pools and picks along time, against the same operators on plain axes.

#include "onnx/onnx_file.hpp"
#include "satlin/model/runner.hpp"
#include "satlin/support/context.hpp"

namespace satlin::model_tests {
namespace {

using Catch::Contains;

/// One random layer on [1, 2, time].
std::string random_window(OnnxFile& file, std::string x, std::mt19937& random) {
    const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
    const std::int64_t size = 1 + below(3), dilation = 1 + below(2), stride = 1 + below(5) / 3;
    const std::int64_t reach = (size - 1) * dilation, groups = 1 + below(2);
    const std::int64_t before = below(reach + 1);
    Dims pads{before, below(2) * below(reach - before + 1)};
    switch (below(7)) {
        case 0:
            return file.op("MaxPool", {x}, {{"kernel_shape", {size}}, {"strides", {stride}}});
        case 1:
            return file.op("AveragePool", {x}, {{"kernel_shape", {size}}, {"strides", {stride}}});
        case 2:
            return file.op("Sub", {file.slice(x, 2, size, INT64_MAX), file.slice(x, 2, 0, -size)});
        case 3:
            x = file.op("Pad", {x, file.integers({0, 0, pads[0], 0, 0, pads[1]})});
            pads = {0, 0};
            break;
        default:
            break;
    }
    x = file.op(
        "Conv", {x, file.weights({2, 2 / groups, size}, random), file.weights({2}, random)},
        {{"dilations", {dilation}}, {"strides", {stride}}, {"pads", pads}, {"group", {groups}}});
    return file.op(below(2) == 0 ? "Relu" : "Tanh", {x});
}

std::string random_windows(OnnxFile& file, const std::string& rows, unsigned seed) {
    std::mt19937 random(seed);
    std::string x = file.op("Transpose", {rows}, {{"perm", {0, 2, 1}}});
    for (unsigned i = 0; i <= seed % 3; ++i) x = random_window(file, x, random);
    switch (random() % 7) {
        case 0:
            return file.op("GlobalAveragePool", {x});
        case 1:
            return file.op("GlobalMaxPool", {x});
        case 2:
            return file.op("Gather", {x, file.integer(-1)}, {{"axis", {2}}});
        case 3:
            return file.op("Flatten", {x});
        default:
            return file.op("Transpose", {x}, {{"perm", {0, 2, 1}}});
    }
}

TEST_CASE("onnx: windows along time give what they give along a plain axis") {
    const bool is_open = GENERATE(false, true);
    unsigned streamed = 0;
    for (unsigned seed = 0; seed < 150; ++seed) {
        CAPTURE(is_open, seed);
        std::mt19937 random(seed);
        const Signals rows = random_rows(29 + seed % 4, 2, random);
        const auto graph = [&](OnnxFile& file, const std::string& x) {
            return random_windows(file, x, seed);
        };
        OnnxFile file({1, is_open ? -1 : std::ssize(rows), 2});
        Model model;
        try {
            model = file.read_as(graph(file, "x"), {.time_axis = 1});
        } catch (const InputError& error) {
            CHECK_THAT(error.what(), Contains("leaves open"));
            continue;
        }
        ++streamed;
        CHECK(distance({flattened(stepped(model, rows))}, {without_time(rows, graph)}) < 1e-12);
    }
    CHECK(streamed >= (is_open ? 100 : 150));
}

TEST_CASE("onnx: a strided model writes only its own rows") {
    std::mt19937 random(1);
    OnnxFile file({1, 2, 12});
    const std::string x = file.op("Conv", {"x", file.weights({2, 2, 5}, random)},
                                  {{"strides", {3}}, {"pads", {1, 1}}});
    const Model model = file.read_as(file.op("Relu", {x}));
    const Signals rows = random_rows(12, 2, random), expected = stepped(model, rows);
    REQUIRE(expected.size() == 4);
    check_model(model, rows, expected);
    CHECK_THROWS_WITH(translate(model, {.steps = 20}), Contains("all 12 steps"));
    // The padding is after row 12, and nowhere else.
    const ModelNet made = translate(model, {.input_range = Range{-1, 1}, .steps = 12});
    ExactEngine engine(made.net);
    CHECK_THROWS_WITH(run_model(engine, made, {rows.begin(), rows.begin() + 9}),
                      Contains("12 rows"));
}

TEST_CASE("onnx: a sequence that is shorter than a window has no result") {
    OnnxFile file({1, 1, -1});
    const std::string sums = file.op("Conv", {"x", file.reals({1, 1, 3}, {1, 2, 4})});
    const Model model = file.read_as(file.slice(sums, 2, -1, INT64_MAX));
    check_model(model, {{1}, {0}, {1}}, {{5}});
    const ModelNet made = translate(model);
    ExactEngine engine(made.net);
    CHECK_THROWS_WITH(run_model(engine, made, {{1}, {0}}), Contains("at least 3 rows"));
    Values outputs(1);
    CHECK_THROWS_WITH(ModelRunner(model).run(Values{1, 0}, 2, outputs),
                      Contains("at least 3 rows"));
}

TEST_CASE("onnx: another length than the file's must hold a window too") {
    OnnxFile file({1, 1, 12});
    const std::string sums = file.op("Conv", {"x", file.reals({1, 1, 3}, {1, 2, 4})});
    const ModelNet made = translate(file.read_as(file.op("GlobalMaxPool", {sums})), {.steps = 12});
    ExactEngine engine(made.net), other(made.net);
    CHECK_THROWS_WITH(run_model(engine, made, {{1}, {0}}), Contains("at least 3 rows"));
    CHECK_NOTHROW(run_model(other, made, {{1}, {0}, {1}}));
}

TEST_CASE("onnx: padding that is worked out from the length fixes it") {
    OnnxFile file({1, 1, 12});
    const std::string sums =
        file.op("Conv", {"x", file.reals({1, 1, 3}, {1, 2, 4})}, {{"strides", {2}}});
    file.attribute("auto_pad").set_s("SAME_LOWER");
    const Model model = file.read_as(sums);
    CHECK_THROWS_WITH(translate(model, {.steps = 15}), Contains("all 12 steps"));
    const ModelNet made = translate(model);
    ExactEngine engine(made.net);
    CHECK_THROWS_WITH(run_model(engine, made, Signals(13, {0})),
                      Contains("unless the model depends on its length"));
}

TEST_CASE("onnx: an index from the start, or a sum over time, fixes the length") {
    OnnxFile file({1, 1, 12});
    const std::string sums = file.op("Conv", {"x", file.reals({1, 1, 3}, {1, 2, 4})});
    const auto step = [&](const std::string& sequence, std::int64_t index) {
        return file.op("Gather", {sequence, file.integer(index)}, {{"axis", {2}}});
    };
    for (const std::string& fixed : {step(sums, 9), step(sums, 4), file.slice(sums, 2, 9, 10),
                                     file.op("Add", {step(sums, 9), step("x", 11)}),
                                     file.op("ReduceSum", {sums}, {{"axes", {2}}})}) {
        const Model model = file.read_as(fixed);
        CHECK_THROWS_WITH(translate(model, {.steps = 15}), Contains("all 12 steps"));
        CHECK(translate(model, {.steps = 12}).ports.fixed_length);
    }
    for (const std::string& last : {step(sums, -1), file.slice(sums, 2, -1, INT64_MAX)})
        CHECK(translate(file.read_as(last), {.steps = 15}).ports.steps == 15U);
}

TEST_CASE("onnx: a loop, a slice or a window that suits only the file's length fixes it") {
    OnnxFile file({1, 1, 6});
    const auto step = [&](std::int64_t index) {
        return file.op("Gather", {"x", file.integer(index)}, {{"axis", {2}}});
    };
    const auto loop = [&](const Dims& indices) {
        std::string sum = file.reals({1, 1}, {0});
        for (const std::int64_t index : indices) sum = file.op("Add", {sum, step(index)});
        return sum;
    };
    const auto largest = [&](std::int64_t start, std::int64_t end) {
        return file.op("GlobalMaxPool", {file.slice("x", 2, start, end)});
    };
    for (const std::string& fixed :
         {loop({-3, -2, -1}), loop({3, 4, 5}), loop({0, 1, 2, 3, 4, 5}), largest(-6, INT64_MAX),
          largest(0, 6), file.op("MaxPool", {"x"}, {{"kernel_shape", {6}}})}) {
        CAPTURE(fixed);
        const Model model = file.read_as(fixed, {.time_axis = 2});
        CHECK_THROWS_WITH(translate(model, {.steps = 9}), Contains("all 6 steps"));
    }
    const Model whole = file.read_as(largest(0, INT64_MAX), {.time_axis = 2});
    CHECK(translate(whole, {.steps = 9}).ports.steps == 9U);
}

TEST_CASE("onnx: an open length is never taken for a number") {
    OnnxFile file({-1, 1, 1});
    const std::string one = file.reals({1, 1, 1}, {1});
    const std::string sums = file.op("RNN", {"x", one, one});
    file.attribute("activations").add_strings("Relu");
    const std::string length = file.op("Gather", {file.op("Shape", {"x"}), file.integer(0)});
    const Signals rows{{1}, {2}, {4}};
    const std::string last = file.op("Gather", {sums, file.op("Sub", {length, file.integer(1)})});
    CHECK(stepped(file.read_as(last), rows) == Signals{{7}});
    CHECK(stepped(file.read_as(file.op("Reshape", {sums, file.integers({-1, 1})})), rows) ==
          Signals{{1}, {3}, {7}});
    for (const std::string& refused :
         {file.slice(file.op("Flatten", {sums}, {{"axis", {0}}}), 1, 0, 2),
          file.op("Gather", {sums, file.integer(0)}),
          file.op("Gather", {sums, file.op("Div", {length, file.integer(2)})}),
          file.op("Div", {sums, file.op("Cast", {length}, {{"to", {1}}})}),
          file.op("Where", {file.op("Greater", {length, file.integer(2)}), sums, one}),
          file.slice(sums, 0, 0, 2)}) {
        CHECK_THROWS_WITH(file.read_as(refused), Contains("leaves open"));
    }
}

TEST_CASE("onnx: with no memory, an open axis after the batch is time") {
    OnnxFile file({-1, -1, 2});
    CHECK(stepped(file.read_as(file.op("Neg", {"x"})), {{1, 2}, {3, 4}}) ==
          Signals{{-1, -2}, {-3, -4}});
    CHECK_THROWS_WITH(file.read_as(file.op("Flatten", {"x"})), Contains("leaves open"));
}

TEST_CASE("onnx: what cannot stream is refused with its node and a way forward") {
    OnnxFile file({4, 1, 1});
    const std::string one = file.reals({1, 1, 1}, {1});
    file.node("RNN", {"x", one, one}, {"h"});
    std::string cause;
    SECTION("bidirectional") {
        file.attribute("direction").set_s("bidirectional");
        file.node("Neg", {"h"}, {"y"});
        cause = "train the layer in one direction";
    }
    SECTION("reversed") {
        file.node("Neg", {file.slice("h", 0, -1, INT64_MIN, -1)}, {"y"});
        cause = "node 'v1': it reverses a sequence";
    }
    SECTION("attention") {
        file.node("Softmax", {"h"}, {"y"}).attribute("axis").set_i(0);
        cause = "node 'y': it works across all the steps";
    }
    SECTION("a step beside the sequence") {
        file.node("Sub", {"h", file.slice("h", 0, 3, 4)}, {"y"});
        cause = "node 'y': it mixes one step of a sequence with others";
    }
    SECTION("loop") {
        file.node("Loop", {"", "", "h"}, {"y"});
        cause = "node 'y': the operator 'Loop' is not supported; export the layer as";
    }
    CHECK_THROWS_WITH(file.read(), Contains(cause));
}

}  // namespace
}  // namespace satlin::model_tests
