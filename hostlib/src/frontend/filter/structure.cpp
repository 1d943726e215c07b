#include "frontend/filter/structure.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Scales the factor so that a[0] = 1, and drops trailing zeros.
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

/// u + v w, modulo a monic quadratic in w.
struct Residue {
    Integer u;
    Integer v;
};

/// A section times the least number that makes its coefficients whole: b0, b1, b2, a0, a1, a2.
std::array<Integer, 6> in_integers(const TransferFunction& section) {
    const auto at = [&](std::size_t i) -> const Rational& {
        return i < 3 ? section.b[i] : section.a[i - 3];
    };
    Integer multiple = 1;
    for (std::size_t i = 0; i < 6; ++i) multiple = lcm(multiple, at(i).get_den());
    std::array<Integer, 6> whole;
    for (std::size_t i = 0; i < 6; ++i) whole[i] = Rational(at(i) * multiple).get_num();
    return whole;
}

/// The partial fractions of a product of sections: a constant, and one over each denominator.
/// Empty if a factor is no section, or two share a pole.
std::vector<TransferFunction> partial_fractions(std::vector<TransferFunction> sections) {
    std::vector<TransferFunction> terms{{{1}, {1}}};
    for (auto& [b, a] : sections) {
        if (b.size() > 3 || a.size() > 3) return {};
        b.resize(3);
        a.resize(3);
        terms[0].b[0] *= b[0];
    }
    // In integers, since reducing fractions of thousands of digits would take most of the time.
    std::vector<std::array<Integer, 6>> rows(sections.size());
    std::ranges::transform(sections, rows.begin(), in_integers);
    for (std::size_t own = 0; own < rows.size(); ++own) {
        // With w = a0 z, the denominator times a0 is w^2 + p w + q.
        const Integer& a0 = rows[own][3];
        const Integer& p = rows[own][4];
        const Integer q = a0 * rows[own][5];
        const auto times = [&](const Residue& x, const Residue& y) -> Residue {
            const Integer top = x.v * y.v;
            return {x.u * y.u - q * top, x.u * y.v + x.v * y.u - p * top};
        };
        const auto reduced = [&](const Integer* row) -> Residue {
            return {row[2] * a0 * a0 - q * row[0], row[1] * a0 - p * row[0]};
        };
        Residue above{1, 0};
        Residue below{a0 * a0 * a0, 0};
        for (std::size_t other = 0; other < rows.size(); ++other) {
            above = times(above, reduced(&rows[other][0]));
            if (other != own) below = times(below, reduced(&rows[other][3]));
        }
        const Residue conjugate{below.u - p * below.v, -below.v};
        const Integer norm = times(below, conjugate).u;
        if (norm == 0) return {};
        above = times(above, conjugate);
        terms.push_back(
            monic({{0, ratio(above.v * a0, norm), ratio(above.u, norm)}, sections[own].a}));
    }
    return terms;
}

enum class Joining : std::uint8_t { cascade, parallel };

/// Which sections are in direct form II. The rest are in coupled form.
enum class Direct : std::uint8_t { none, with_poles_apart, all };

class FilterBuilder {
public:
    explicit FilterBuilder(Direct direct) : direct_(direct) {}

    Model build(const std::vector<TransferFunction>& parts, Joining joining) && {
        Form sum;
        for (const TransferFunction& part : parts) {
            add(part);
            if (joining == Joining::parallel) sum += std::exchange(signal_, model_input(0));
        }
        model_.outputs = {model_.add({"y", joining == Joining::parallel ? sum : signal_}).index};
        return std::move(model_);
    }

private:
    void add(TransferFunction factor) {
        const std::size_t size = std::max(factor.a.size(), factor.b.size());
        const bool has_poles = factor.a.size() > 1;
        factor.a.resize(size);
        factor.b.resize(size);
        const NumberRow& a = factor.a;
        // Direct form amplifies rounding about 1 / sin(the poles' angle) times as much.
        const bool is_apart = size == 3 && (a[2] == 0 || a[1] * a[1] < 3.75 * a[2]);
        const bool is_direct = direct_ == Direct::all || (direct_ != Direct::none && is_apart);
        if (has_poles && size == 3 && !is_direct) return add_coupled(factor);
        const auto levels = has_poles && size > 3 ? step_down(a) : std::vector<NumberRow>();
        if (!levels.empty()) return add_lattice(factor.b, levels);
        add_direct(factor);
    }

    Signal state(std::size_t index) const { return previous(model_.units.size() + index); }

    void add_states(const std::vector<Form>& forms, Form output) {
        if (!forms.empty()) ++factors_;
        for (std::size_t i = 0; i < forms.size(); ++i)
            model_.add({fmt::format("s{}_{}", factors_, i + 1), forms[i]});
        signal_ = std::move(output);
        signal_.normalise();
    }

    /// Direct form II. With no poles, it is a delay line and one sum.
    void add_direct(const TransferFunction& factor) {
        const auto& [b, a] = factor;
        std::vector<Form> line{signal_};
        Form y = b[0] * signal_;
        for (std::size_t i = 1; i < a.size(); ++i) {
            line[0] -= a[i] * state(i - 1);
            line.emplace_back(state(i - 1));
            y += (b[i] - b[0] * a[i]) * state(i - 1);
        }
        line.pop_back();
        add_states(line, std::move(y));
    }

    /// Transposed direct form II, but the second state also holds the first times the poles' mean.
    /// That makes a step a scaled rotation, or keeps its signs alike if the poles are real, and so
    /// amplifies rounding far less when they are close together.
    void add_coupled(const TransferFunction& factor) {
        const auto& [b, a] = factor;
        const Rational mean = a[2] == 0 ? Rational(0) : Rational(-a[1] / 2);
        const Form y = b[0] * signal_ + state(0);
        const Form first = b[1] * signal_ - a[1] * y + state(1) - mean * state(0);
        add_states({first, b[2] * signal_ - a[2] * y + mean * first}, y);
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

    Direct direct_;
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
    for (TransferFunction& factor : factors) factor = monic(std::move(factor));
    Model model = FilterBuilder(Direct::none).build(factors, Joining::cascade);
    // The exact numbers of a cascade, or of direct forms in parallel, grow with the square of the
    // length.
    const bool is_long = factors.size() > 16;
    const auto offer = [&](const std::vector<TransferFunction>& parts, Joining joining) {
        for (const Direct direct : {Direct::none, Direct::with_poles_apart, Direct::all}) {
            if (direct != Direct::none && is_long) continue;
            Model other = FilterBuilder(direct).build(parts, joining);
            const auto is_same = [&](const Model& known) {
                return std::ranges::equal(known.units, other.units, {}, &Unit::form, &Unit::form);
            };
            if (!is_same(model) && std::ranges::none_of(model.alternatives, is_same))
                model.alternatives.push_back(std::move(other));
        }
    };
    if (!is_long) offer(factors, Joining::cascade);
    if (factors.size() == 1) return model;
    if (const auto terms = partial_fractions(factors); !terms.empty())
        offer(terms, Joining::parallel);
    std::ranges::reverse(factors);
    if (!is_long) offer(factors, Joining::cascade);
    return model;
}

}  // namespace satlin
