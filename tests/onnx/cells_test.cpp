// GRU and LSTM nodes against their equations written out step by step, as exporters unroll them.

#include "onnx/onnx_file.hpp"

namespace satlin::model_tests {
namespace {

using Catch::Contains;
using Names = std::vector<std::string>;

/// A layer of 3 units on a tensor [time, 1, 3].
struct CellKind {
    std::string op;
    bool resets_sum = false;
    bool has_peepholes = false;
    bool is_clipped = false;
    bool has_start = false;
};

class TestCell {
public:
    /// With two names in `start`, those are the initial states.
    TestCell(OnnxFile& file, CellKind kind, unsigned seed, Names start = {})
        : file_(file), kind_(std::move(kind)), start_(std::move(start)) {
        std::mt19937 random(seed);
        const std::int64_t rows = kind_.op == "GRU" ? 9 : 12;
        w_ = file.weights({1, rows, 3}, random);
        r_ = file.weights({1, rows, 3}, random);
        b_ = file.weights({1, 2 * rows}, random);
        if (kind_.has_peepholes) p_ = file.weights({1, 9}, random);
        while (start_.size() < 2) {
            start_.push_back(kind_.has_start ? file.weights({1, 1, 3}, random)
                                             : file.reals({1, 1, 3}, {0, 0, 0}));
        }
        const std::string w_bias = file.slice(b_, 1, 0, rows), r_bias = file.slice(b_, 1, rows, 99);
        from_input_ = {file.op("Transpose", {w_}, {{"perm", {0, 2, 1}}}), w_bias};
        from_state_ = {file.op("Transpose", {r_}, {{"perm", {0, 2, 1}}}), r_bias};
    }

    /// Every step's h, and then the last h and c.
    Names as_node(const std::string& x) {
        Names inputs{x, w_, r_, b_, "", start_[0]}, outputs{x + "_all", x + "_h"};
        if (kind_.op == "LSTM") inputs.insert(inputs.end(), {start_[1], p_});
        if (kind_.op == "LSTM") outputs.push_back(x + "_c");
        file_.node(kind_.op, inputs, outputs);
        if (kind_.resets_sum) file_.attribute("linear_before_reset").set_i(1);
        if (kind_.is_clipped) file_.attribute("clip").set_f(0.75);
        outputs[0] = file_.op("Squeeze", {outputs[0], file_.integer(1)});
        return outputs;
    }

    Names unrolled(const std::string& x, std::int64_t steps) {
        const std::string driven = affine(x, from_input_);
        std::string h = start_[0], c = start_[1];
        Names all;
        for (std::int64_t t = 0; t < steps; ++t) {
            const std::string now = file_.slice(driven, 0, t, t + 1);
            all.push_back(h = kind_.op == "GRU" ? gru_step(now, h) : lstm_step(now, h, c));
        }
        return {file_.op("Concat", all, {{"axis", {0}}}), h, c};
    }

private:
    std::string add(const std::string& a, const std::string& b) { return file_.op("Add", {a, b}); }
    std::string times(const std::string& a, const std::string& b) {
        return file_.op("Mul", {a, b});
    }
    std::string affine(const std::string& x, const Names& map) {
        return add(file_.op("MatMul", {x, map[0]}), map[1]);
    }
    std::string part(const std::string& all, int i) {
        return file_.slice(all, -1, 3 * i, 3 * i + 3);
    }
    std::string gate(const std::string& curve, std::string sum) {
        if (kind_.is_clipped)
            sum = file_.op("Clip", {sum, file_.reals({}, {-0.75}), file_.reals({}, {0.75})});
        return file_.op(curve, {sum});
    }

    std::string gru_step(const std::string& now, const std::string& h) {
        const std::string old = affine(h, from_state_);
        const std::string z = gate("Sigmoid", add(part(now, 0), part(old, 0)));
        const std::string r = gate("Sigmoid", add(part(now, 1), part(old, 1)));
        const std::string reset =
            kind_.resets_sum ? times(r, part(old, 2)) : part(affine(times(r, h), from_state_), 2);
        const std::string n = gate("Tanh", add(part(now, 2), reset));
        return add(times(file_.op("Sub", {file_.reals({}, {1}), z}), n), times(z, h));
    }

    std::string lstm_step(const std::string& now, const std::string& h, std::string& c) {
        const std::string sums = add(now, affine(h, from_state_));
        const auto seeing_c = [&](int i) {
            return gate("Sigmoid",
                        p_.empty() ? part(sums, i) : add(part(sums, i), times(part(p_, i), c)));
        };
        const std::string i = seeing_c(0), f = seeing_c(2);
        c = add(times(f, c), times(i, gate("Tanh", part(sums, 3))));
        return times(seeing_c(1), file_.op("Tanh", {c}));
    }

    OnnxFile& file_;
    CellKind kind_;
    Names start_, from_input_, from_state_;
    std::string w_, r_, b_, p_;
};

std::string time_first(OnnxFile& file, const std::string& x) {
    return file.op("Transpose", {x}, {{"perm", {1, 0, 2}}});
}

/// How many units there are of each kind, and how many weights.
std::map<int, std::size_t> cost_of(const Model& model) {
    std::map<int, std::size_t> counts;
    for (const Unit& unit : model.units) {
        ++counts[static_cast<int>(unit.kind)];
        counts[-1] += unit.form.terms.size();
    }
    return counts;
}

TEST_CASE("onnx: stacked gated cells follow their equations, as nodes and unrolled") {
    const CellKind kind = GENERATE(values<CellKind>({{"GRU"},
                                                     {"GRU", true},
                                                     {"GRU", true, false, true, true},
                                                     {"GRU", false, false, false, true},
                                                     {"LSTM"},
                                                     {"LSTM", false, true},
                                                     {"LSTM", false, true, true, true}}));
    const std::int64_t stride = GENERATE(1, 2);
    const std::size_t result = GENERATE(0, 1);
    CAPTURE(kind.op, kind.resets_sum, kind.has_peepholes, kind.is_clipped, stride, result);
    const auto graph = [&](bool is_unrolled) {
        return [=](OnnxFile& file, const std::string& x) {
            Names made{file.slice(time_first(file, x), 0, stride - 1, INT64_MAX, stride)};
            for (const unsigned seed : {1, 2}) {
                TestCell cell(file, kind, seed);
                made = is_unrolled ? cell.unrolled(made[0], 9 / stride) : cell.as_node(made[0]);
            }
            return made[result];
        };
    };
    std::mt19937 random(1);
    const Signals rows = random_rows(9, 3, random);
    const Values expected = without_time(rows, graph(true));
    std::vector<Model> models;
    for (const auto& [length, is_unrolled] : {std::pair(9, false), {9, true}, {-1, false}}) {
        OnnxFile file({1, length, 3});
        const Model& model = models.emplace_back(file.read_as(graph(is_unrolled)(file, "x")));
        CHECK(model.one_result == (result == 1));
        CHECK(distance({flattened(stepped(model, rows))}, {expected}) < 1e-12);
    }
    // A start that is not 0 may take a flag, and a peephole reads the products that make up c.
    if (!kind.has_start && !kind.has_peepholes) CHECK(cost_of(models[0]) == cost_of(models[1]));
    CHECK(models[1].units.size() < 2 * models[0].units.size());
}

TEST_CASE("onnx: a cell has only the units that its equations need") {
    for (const auto& [op, each] : {std::pair("GRU", 8U), {"LSTM", 10U}}) {
        OnnxFile file({-1, 1, 3});
        const bool is_gru = each == 8;
        const Model model = file.read_as(TestCell(file, {op, is_gru}, 1).as_node("x")[0]);
        CHECK(model.units.size() == 3 * each);
        CHECK(model.units.back().layer == (is_gru ? "gru.h" : "lstm.h"));
    }
}

TEST_CASE("onnx: a model that is handed its state runs for ever, whatever a call takes") {
    const auto [length, is_unrolled] =
        GENERATE(table<int, bool>({{1, false}, {4, false}, {-1, false}, {1, true}, {4, true}}));
    const bool is_swapped = GENERATE(false, true);
    CAPTURE(length, is_unrolled, is_swapped);
    OnnxFile file({1, length, 3});
    file.input("h", {1, 1, 3}).input("c", {1, 1, 3});
    TestCell cell(file, {"LSTM"}, 1, {"h", "c"});
    const std::string x = time_first(file, "x");
    const Names made = is_unrolled ? cell.unrolled(x, length) : cell.as_node(x);
    file.output(made[is_swapped ? 2 : 1]).output(made[is_swapped ? 1 : 2]);
    OnnxOptions options;
    if (is_swapped) {
        if (length != 1) CHECK_THROWS_WITH(file.read_as(made[0]), Contains("`states`"));
        options.states = {{"h", made[1]}, {"c", made[2]}};
    }
    const Model model = file.read_as(made[0], options);
    CHECK(!model.steps);
    CHECK(model.units.size() == 30);
    std::mt19937 random(1);
    const Signals rows = random_rows(10, 3, random);
    const Values expected = without_time(rows, [](OnnxFile& whole, const std::string& all) {
        return TestCell(whole, {"LSTM"}, 1).unrolled(time_first(whole, all), 10)[0];
    });
    CHECK(distance({flattened(stepped(model, rows))}, {expected}) < 1e-12);
}

TEST_CASE("onnx: state that a call would lose, and a second signal, are refused") {
    OnnxFile file({4, 1, 3});
    file.input("h", {1, 1, 3});
    const Names first = TestCell(file, {"GRU"}, 1, {"h"}).as_node("x");
    CHECK(file.read_as(first[0]).steps == 4U);
    CHECK_THROWS_WITH(file.read_as(file.op("Add", {first[0], "h"})),
                      Contains("neither the signal nor an initial state"));
    const Names curved = TestCell(file, {"GRU"}, 3, {file.op("Tanh", {"h"})}).as_node(first[0]);
    CHECK_THROWS_WITH(file.read_as(curved[0]), Contains("its state inputs"));
    file.output(first[1]);
    CHECK_THROWS_WITH(file.read_as(file.slice(first[0], 0, 1, 4)), Contains("one row a call"));
    CHECK_THROWS_WITH(file.read_as(TestCell(file, {"GRU"}, 2).as_node(first[0])[0]),
                      Contains("one row a call"));
    CHECK_THROWS_WITH(file.read_as(first[0], {.states = {{"g", "y"}}}), Contains("'g'"));

    OnnxFile two({1, 3});
    CHECK_THROWS_WITH(two.input("z", {1, 3}).read_as(two.op("Add", {"x", "z"})), Contains("'z'"));
}

TEST_CASE("onnx: a curve of a learned constant is a constant") {
    const auto graph = [](bool is_unrolled) {
        return [=](OnnxFile& file, const std::string& x) {
            const std::string start = file.op("Tanh", {file.reals({1, 1, 3}, {1, -2, 0.5})});
            TestCell cell(file, {"GRU"}, 1, {start});
            const std::string rows = time_first(file, x);
            const Names made = is_unrolled ? cell.unrolled(rows, 4) : cell.as_node(rows);
            return file.op("Mul", {made[0], file.op("Sigmoid", {start})});
        };
    };
    std::mt19937 random(1);
    const Signals rows = random_rows(4, 3, random);
    OnnxFile file({1, 4, 3});
    const Model model = file.read_as(graph(GENERATE(false, true))(file, "x"));
    CHECK(distance({flattened(stepped(model, rows))}, {without_time(rows, graph(true))}) < 1e-12);
}

TEST_CASE("onnx: outputs can be chosen, and a last step goes beside a sequence") {
    OnnxFile file({4, 1, 3});
    const Names made = TestCell(file, {"LSTM"}, 1).as_node("x");
    file.output(made[2]).node("LogSoftmax", {made[1]}, {"unsupported"});
    std::mt19937 random(1);
    const Signals rows = random_rows(4, 3, random);
    const Signals both = stepped(file.read_as(made[0]), rows);
    REQUIRE(both.size() == 4);
    CHECK(stepped(file.read({.outputs = {made[1], made[2]}}), rows) == Signals{both.back()});
    CHECK_THROWS_WITH(file.read({.outputs = {"other"}}),
                      Contains("nothing before it makes 'other'"));
}

TEST_CASE("onnx: steps that differ are not rolled into one") {
    const auto graph = [odd = GENERATE(0, 1, 3, 5)](OnnxFile& file, const std::string& x) {
        std::string h = file.reals({1, 1, 2}, {0.5, 0});
        for (int t = 0; t < 6; ++t) {
            const std::string kept = file.op("Mul", {h, file.reals({}, {t == odd ? -0.5 : 0.75})});
            h = file.op("Tanh", {file.op("Add", {kept, file.slice(x, 1, t, t + 1)})});
        }
        return h;
    };
    std::mt19937 random(1);
    const Signals rows = random_rows(6, 2, random);
    OnnxFile file({1, 6, 2});
    const Model model = file.read_as(graph(file, "x"), {.time_axis = 1});
    CHECK(distance(stepped(model, rows), {without_time(rows, graph)}) < 1e-12);
}

}  // namespace
}  // namespace satlin::model_tests
