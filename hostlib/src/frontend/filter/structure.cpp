#include "frontend/filter/structure.hpp"

#include <algorithm>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// With a[0] = 1, and no zeros at the end.
TransferFunction monic(TransferFunction factor) {
    const Rational lead = factor.a[0];
    for (NumberRow* row : {&factor.b, &factor.a}) {
        for (Rational& coefficient : *row) coefficient /= lead;
        while (row->size() > 1 && row->back() == 0) row->pop_back();
    }
    return factor;
}

/// Schur and Cohn's recursion: monic denominators, by degree. The last coefficient of each is a
/// reflection coefficient. Empty unless all those are below 1 in magnitude.
std::vector<NumberRow> step_down(const NumberRow& denominator) {
    std::vector<NumberRow> levels(denominator.size());
    levels.back() = denominator;
    for (std::size_t m = levels.size() - 1; m > 0; --m) {
        const NumberRow& a = levels[m];
        if (abs(a[m]) >= 1) return {};
        const Rational shrink = 1 - a[m] * a[m];
        for (std::size_t i = 0; i < m; ++i)
            levels[m - 1].emplace_back((a[i] - a[m] * a[m - i]) / shrink);
    }
    return levels;
}

class CascadeBuilder {
public:
    void add(TransferFunction factor) {
        ++factors_;
        if (factor.a.size() == 1) return add_taps(factor.b);
        const std::size_t size = std::max(factor.a.size(), factor.b.size());
        factor.a.resize(size);
        factor.b.resize(size);
        const std::vector<NumberRow> levels =
            size > 3 ? step_down(factor.a) : std::vector<NumberRow>();
        if (!levels.empty()) return add_lattice(factor.b, levels);
        add_section(factor);
    }

    Model finish() && {
        model_.outputs = {model_.add({"y", signal_}).index};
        return std::move(model_);
    }

private:
    Signal state(std::size_t index) const { return previous(model_.units.size() + index); }

    void add_states(const std::vector<Form>& forms, Form output) {
        for (std::size_t i = 0; i < forms.size(); ++i)
            model_.add({fmt::format("s{}_{}", factors_, i + 1), forms[i]});
        signal_ = std::move(output);
        signal_.normalise();
    }

    /// A delay line and one sum.
    void add_taps(const NumberRow& taps) {
        Form y = taps[0] * signal_;
        std::vector<Form> line;
        for (std::size_t i = 1; i < taps.size(); ++i) {
            line.push_back(i == 1 ? signal_ : state(i - 2));
            y += taps[i] * state(i - 1);
        }
        add_states(line, std::move(y));
    }

    /// Transposed direct form II. In a section of two poles, the second state also holds the first
    /// times their mean. That makes a step a scaled rotation, or keeps its signs alike if the poles
    /// are real, and so amplifies rounding far less when they are close together.
    void add_section(const TransferFunction& factor) {
        const auto& [b, a] = factor;
        const Form y = b[0] * signal_ + state(0);
        std::vector<Form> forms;
        for (std::size_t i = 1; i < a.size(); ++i) {
            forms.push_back(b[i] * signal_ - a[i] * y);
            if (i + 1 < a.size()) forms.back() += state(i);
        }
        if (forms.size() == 2 && a[2] != 0) {
            const Rational mean = -a[1] / 2;
            forms[0] -= mean * state(0);
            forms[1] += mean * forms[0];
        }
        add_states(forms, y);
    }

    /// Gray and Markel's lattice and ladder. Its states are uncorrelated, so rounding matters as
    /// little as in sections, and its coefficients are exact, as those of sections could not be.
    void add_lattice(NumberRow b, const std::vector<NumberRow>& levels) {
        const std::size_t order = levels.size() - 1;
        std::vector<Form> backward(order + 1);
        Form forward = signal_;
        for (std::size_t m = order; m > 0; --m) {
            forward -= levels[m][m] * state(m - 1);
            backward[m] = levels[m][m] * forward + state(m - 1);
        }
        backward[0] = forward;
        Form y;
        for (std::size_t m = order + 1; m-- > 0;) {
            const Rational rung = b[m];
            for (std::size_t i = 0; i <= m; ++i) b[i] -= rung * levels[m][m - i];
            y += rung * backward[m];
        }
        backward.pop_back();
        add_states(backward, std::move(y));
    }

    Model model_{.inputs = {"x"}, .usual_range = {-1, 1}};
    /// The output so far, written out in the states before it, so that a cascade has no delay.
    Form signal_ = model_input(0);
    std::size_t factors_ = 0;
};

}  // namespace

bool is_stable(const NumberRow& denominator) {
    return denominator[0] != 0 && !step_down(monic({{}, denominator}).a).empty();
}

Model cascade_model(std::vector<TransferFunction> factors) {
    CascadeBuilder cascade;
    for (TransferFunction& factor : factors) cascade.add(monic(std::move(factor)));
    return std::move(cascade).finish();
}

}  // namespace satlin
