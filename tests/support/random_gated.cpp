#include "support/random_gated.hpp"

#include <random>

#include "frontend/onnx/import.hpp"
#include "satlin/model/runner.hpp"
#include "support/model_stepper.hpp"

namespace satlin::testing {
namespace {

using onnx_import::Ints;

/// Writes an ONNX graph on a tensor [time, 1, width].
class GatedGraph {
public:
    explicit GatedGraph(std::uint64_t seed) : random_(seed), width_(from(1, 3)) {}

    RandomGated made() {
        const bool contracts = from(0, 1) == 0, is_endless = contracts && from(0, 2) == 0;
        graph_.inputs.push_back(
            {top_, {is_endless ? -1 : from(7, contracts ? 24 : 10), 1, width_}});
        if (from(0, 2) == 0) add_convolution(!is_endless);
        for (std::int64_t count = from(3, 6) / 3; count > 0; --count)
            add_cell(contracts ? 0.1 * static_cast<double>(from(1, 3)) : 1.5);
        if (const std::int64_t end = from(0, 3); end == 0) {
            add("Gather", {constant(onnx_import::integer_list({-1}))});
        } else if (end == 1 && !is_endless) {
            add("ReduceMean", {}, {{"axes", {0}}});
            layers_ += " Mean";
        }
        const std::int64_t outputs = from(1, 4);
        add("MatMul", {weights({width_, outputs}, 2)});
        if (outputs > 1 && from(0, 1) == 0) {
            add("Softmax", {});
            layers_ += " Softmax";
        }
        graph_.outputs.push_back({top_});
        ModelOptions options{.error = scaled(from(1, 3), -from(4, 12))};
        if (from(0, 1) == 0) options.input_bits = from(2, 8);
        for (std::int64_t i = 0; i < graph_.inputs[0].lengths[2]; ++i)
            options.input_ranges.push_back({ratio(-from(0, 6), 4), ratio(from(1, 8), 4)});
        return {onnx_import::import_graph(graph_, {}).model, options, layers_.substr(1)};
    }

private:
    std::int64_t from(std::int64_t least, std::int64_t most) {
        return least + static_cast<std::int64_t>(random_() % (most - least + 1));
    }

    std::string constant(onnx_import::Tensor tensor) {
        std::string name = "c" + std::to_string(graph_.constants.size());
        graph_.constants[name] = std::move(tensor);
        return name;
    }

    std::string weights(const Ints& lengths, double size) {
        return constant(onnx_import::generated(onnx_import::plain_shape(lengths), [&](const Ints&) {
            return Rational(static_cast<float>(size * static_cast<double>(from(-999, 999)) / 999));
        }));
    }

    onnx_import::Node& add(const std::string& op, std::vector<std::string> others,
                           const std::map<std::string, Ints>& attributes = {}) {
        others.insert(others.begin(), top_);
        top_ = "v" + std::to_string(graph_.nodes.size());
        onnx_import::Node node{top_, op, std::move(others), {top_}, {}, top_};
        for (const auto& [name, values] : attributes)
            node.attributes[name] = {onnx_import::integer_list(values)};
        return graph_.nodes.emplace_back(std::move(node));
    }

    void add_convolution(bool may_pad_end) {
        const std::int64_t channels = from(1, 3), size = from(2, 3), before = from(0, size - 1);
        const std::int64_t after = may_pad_end ? from(0, size - 1 - before) : 0;
        add("Transpose", {}, {{"perm", {1, 2, 0}}});
        add("Conv", {weights({channels, width_, size}, 1), weights({channels}, 0.5)},
            {{"strides", {from(1, 2)}}, {"pads", {before, after}}});
        add(from(0, 1) == 0 ? "Relu" : "Tanh", {});
        add("Transpose", {}, {{"perm", {2, 0, 1}}});
        width_ = channels;
        layers_ += " Conv";
    }

    void add_cell(double feedback) {
        static const std::pair<const char*, int> kinds[] = {{"RNN", 1}, {"GRU", 3}, {"LSTM", 4}};
        const auto [op, gates] = kinds[from(0, 2)];
        const std::int64_t size = from(1, 5), rows = gates * size;
        onnx_import::Node& node = add(
            op,
            {weights({1, rows, width_}, 1), weights({1, rows, size}, feedback / std::sqrt(size)),
             weights({1, 2 * rows}, 0.5), "", weights({1, 1, size}, from(0, 2) == 0 ? 0.5 : 0)});
        if (gates == 3)
            node.attributes["linear_before_reset"] = {onnx_import::integer_list({from(0, 1)})};
        if (gates == 4 && from(0, 3) == 0)
            node.inputs.insert(node.inputs.end(), {"", weights({1, 3 * size}, feedback / 2)});
        add("Squeeze", {}, {{"axes", {1}}});
        width_ = size;
        layers_ += std::string(" ") + op;
    }

    std::mt19937_64 random_;
    std::int64_t width_;
    onnx_import::Graph graph_;
    std::string top_ = "x";
    std::string layers_;
};

class GatedSearch {
public:
    GatedSearch(ModelRunner runner, const RandomGated& made, const Model& truth, std::uint64_t seed)
        : runner_(std::move(runner)), options_(made.options), truth_(truth), random_(seed) {
        for (const Rational& bound : runner_.ports().user_errors(runner_.plan()))
            bounds_.push_back(bound.get_d());
        best_.assign(made.model.steps.value_or(48), std::vector<double>(runner_.inputs()));
    }

    /// A quarter of the tries are fresh sequences, and the rest change a few samples of the best.
    double climb(int tries) {
        double largest = -1;
        for (int i = 0; i < tries; ++i) {
            ModelStepper::Rows rows = best_;
            const bool is_fresh = i <= tries / 4, is_steady = is_fresh && i % 3 == 0;
            for (std::vector<double>& row : rows) {
                for (std::size_t k = 0; k < row.size(); ++k) {
                    if (is_fresh || random_() % rows.size() == 0) row[k] = sample(k);
                }
                if (is_steady) row = rows[0];
            }
            if (const double share = share_of_bound(rows); share > largest) {
                largest = share;
                best_ = std::move(rows);
            }
        }
        return largest;
    }

private:
    /// Often an end of the range. It is on the grid only if one is declared.
    double sample(std::size_t input) {
        const Range& range = options_.input_ranges[input];
        const double place =
            std::clamp(std::uniform_real_distribution(-0.3, 1.3)(random_), 0.0, 1.0);
        const Rational value = std::lerp(range.low.get_d(), range.high.get_d(), place);
        return (options_.input_bits ? rounded_down(value, *options_.input_bits) : value).get_d();
    }

    double share_of_bound(const ModelStepper::Rows& rows) {
        std::vector<double> samples, outputs(runner_.output_rows(rows.size()) * bounds_.size());
        for (const std::vector<double>& row : rows)
            samples.insert(samples.end(), row.begin(), row.end());
        runner_.run(std::span<const double>(samples), rows.size(), outputs);
        double largest = 0;
        std::size_t next = 0;
        for (const std::vector<double>& row : truth_.run(rows)) {
            // The stepper's own error is far below this margin, and every bound far above it.
            for (std::size_t i = 0; i < row.size(); ++i)
                largest =
                    std::max(largest, std::abs(outputs.at(next++) - row[i]) / (bounds_[i] + 1e-12));
        }
        return largest;
    }

    ModelRunner runner_;
    ModelOptions options_;
    ModelStepper truth_;
    std::mt19937_64 random_;
    std::vector<double> bounds_;
    ModelStepper::Rows best_;
};

}  // namespace

RandomGated random_gated(std::uint64_t seed) {
    return GatedGraph(seed).made();
}

GatedTrial search_gated(const RandomGated& made, const Model& truth, std::uint64_t seed,
                        int tries) {
    std::optional<ModelRunner> runner;
    try {
        runner.emplace(made.model, made.options);
    } catch (const UnmetError&) {
        return {GatedTrial::Outcome::not_proved};
    } catch (const LimitError&) {
        return {GatedTrial::Outcome::too_wide};
    }
    return {GatedTrial::Outcome::searched,
            GatedSearch(std::move(*runner), made, truth, seed).climb(tries)};
}

}  // namespace satlin::testing
