#pragma once

#include <algorithm>
#include <cmath>

#include "satlin/model/model.hpp"

namespace satlin::testing {

/// A Model as model.hpp defines it, in long doubles. It shares nothing with the library's engines.
class ModelStepper {
public:
    using Real = long double;
    using Rows = std::vector<std::vector<double>>;

    explicit ModelStepper(const Model& model) : model_(model) {
        for (const Unit& unit : model.units) {
            Step& step = steps_.emplace_back(Step{unit.kind, real(unit.form.bias), real(unit.init),
                                                  unit.low ? real(*unit.low) : -HUGE_VALL,
                                                  unit.high ? real(*unit.high) : HUGE_VALL});
            for (const Term& term : unit.form.terms)
                step.terms.emplace_back(term.source, real(term.weight));
        }
    }

    /// The outputs of one sequence, as `satlin run` writes them.
    Rows run(const Rows& rows) const {
        std::vector<Real> old, now(steps_.size());
        std::ranges::transform(steps_, now.begin(), &Step::init);
        // Any inputs will do after the last row.
        const std::vector<double> filler(model_.inputs.size(), 0.75);
        Rows outputs;
        for (std::size_t t = 0; t < rows.size() + model_.delay; ++t) {
            old = now;
            const std::vector<double>& inputs = t < rows.size() ? rows[t] : filler;
            const auto value = [&](Signal source) -> Real {
                if (source.kind == Signal::Kind::input) return inputs.at(source.index);
                return (source == previous(source.index) ? old : now)[source.index];
            };
            for (std::size_t i = 0; i < steps_.size(); ++i) now[i] = steps_[i].result(value);
            if (t < model_.delay || !gives_outputs(t - model_.delay, rows.size())) continue;
            outputs.emplace_back();
            for (const std::size_t unit : model_.outputs)
                outputs.back().push_back(static_cast<double>(now[unit]));
        }
        return outputs;
    }

private:
    struct Step {
        UnitKind kind;
        Real bias, init, low, high;
        std::vector<std::pair<Signal, Real>> terms;

        template <typename Value>
        Real result(const Value& value) const {
            if (kind == UnitKind::product) return value(terms[0].first) * value(terms[1].first);
            Real sum = bias;
            for (const auto& [source, weight] : terms) sum += weight * value(source);
            if (kind == UnitKind::tanh) return std::tanh(sum);
            if (kind == UnitKind::sigmoid) return 1 / (1 + std::exp(-sum));
            if (kind == UnitKind::exp) return std::exp(std::min(sum, 0.0L));
            return kind == UnitKind::sum ? std::clamp(sum, low, high) : 1 / std::max(sum, 1.0L);
        }
    };

    static Real real(const Rational& value) {
        const double most = value.get_d();
        return static_cast<Real>(most) + Rational(value - most).get_d();
    }

    bool gives_outputs(std::size_t row, std::size_t rows) const {
        if (model_.one_result) return row + 1 == rows;
        return row >= model_.first_row && (row - model_.first_row) % model_.row_stride == 0;
    }

    Model model_;
    std::vector<Step> steps_;
};

}  // namespace satlin::testing
