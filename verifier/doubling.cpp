// Adds up an impulse response that is too long to walk. By the Cauchy-Schwarz inequality, the
// magnitudes in a block add up to at most the root of its length times its energy. The energy
// comes from a Gramian that doubles with the matrix's powers.

#include "methods.hpp"

namespace verifier {
namespace {

constexpr int most_doublings = 62;

/// A matrix in fixed point. Each entry is within `error` last places of the true one.
struct Fixed {
    Fixed(std::size_t height, std::size_t width, std::int64_t fraction)
        : rows(height, std::vector<mpz_class>(width)), places(fraction) {}

    /// `columns` of the affine forms, from `first` on.
    static Fixed of(const std::vector<Affine>& forms, std::size_t first, std::size_t columns,
                    std::int64_t places) {
        Fixed made(forms.size(), columns, places);
        for (std::size_t i = 0; i < forms.size(); ++i) {
            for (const auto& [column, weight] : forms[i].weights) {
                if (column >= first && column < first + columns)
                    made.rows[i][column - first] = shifted(weight, places);
            }
        }
        return made;
    }

    Fixed transposed() const {
        Fixed made(rows[0].size(), rows.size(), places);
        for (std::size_t i = 0; i < rows.size(); ++i)
            for (std::size_t j = 0; j < rows[i].size(); ++j) made.rows[j][i] = rows[i][j];
        made.error = error;
        return made;
    }

    mpz_class largest() const {
        mpz_class most;
        for (const auto& row : rows)
            for (const mpz_class& entry : row) most = std::max<mpz_class>(most, abs(entry));
        return most + error;
    }

    /// Times the transpose of `other`, or only the diagonal of that as one column.
    Fixed times_rows(const Fixed& other, bool diagonal = false) const {
        report_work();
        Fixed made(rows.size(), diagonal ? 1 : other.rows.size(), places);
        for (std::size_t i = 0; i < rows.size(); ++i) {
            for (std::size_t j = 0; j < made.rows[i].size(); ++j) {
                mpz_class& sum = made.rows[i][j];
                for (std::size_t k = 0; k < rows[i].size(); ++k) {
                    mpz_addmul(sum.get_mpz_t(), rows[i][k].get_mpz_t(),
                               other.rows[diagonal ? i : j][k].get_mpz_t());
                }
                sum >>= places;
            }
        }
        made.error = rows[0].size() * (largest() * other.error + other.largest() * error);
        made.error = (made.error >> places) + 2;
        require(made.largest() >> 2 * places == 0, "a response does not die away");
        return made;
    }
    Fixed operator*(const Fixed& other) const { return times_rows(other.transposed()); }
    void operator+=(const Fixed& other) {
        for (std::size_t i = 0; i < rows.size(); ++i)
            for (std::size_t j = 0; j < rows[i].size(); ++j) rows[i][j] += other.rows[i][j];
        error += other.error;
    }

    Interval at(std::size_t row, std::size_t column) const {
        return {-Upper::above(error - rows[row][column]).shifted(-places),
                Upper::above(rows[row][column] + error).shifted(-places)};
    }

    std::vector<std::vector<mpz_class>> rows;
    std::int64_t places;
    mpz_class error = 1;
};

/// The graph with a line for each node. Each sum and next state is affine in the states' distances
/// from their start, and then in drivers that each keep in an interval about 0.
struct Linear {
    Linear(const Graph& graph, const Tick& always) : states(graph.states()) {
        std::vector<Affine> values;
        for (std::size_t i = 0; i < states; ++i)
            values.push_back({graph.start[i].low.exact(), {{i, 1}}});
        for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
            const Node& node = graph.nodes[i];
            Interval noise = node.bias;
            Affine& sum = sums.emplace_back();
            for (const auto& [signal, weight] : node.terms) {
                sum.add(weight.low.exact(), values[signal]);
                noise += (weight - weight.low) * always.values[signal];
            }
            drive(sum, noise);
            const Upper slope = steady_slope(node, always.sums[i]);
            values.emplace_back().add(slope.exact(), sum);
            drive(values.back(), node.gap(always.sums[i], always.values[states + i], 1, slope));
        }
        next.assign(values.end() - std::ssize(graph.start), values.end());
        for (std::size_t i = 0; i < states; ++i) next[i].constant -= graph.start[i].low.exact();
        find_rest();
        // The start may be an interval. Its width enters through drivers, in one more tick before
        // the first. They need their whole radius for that, so they rest at 0.
        for (std::size_t i = 0; i < states; ++i)
            drive(next[i], Interval::within(graph.start[i].width()));
        rests.resize(radii.size());
    }

    void drive(Affine& form, const Interval& noise) {
        form.constant += noise.middle().exact();
        if (noise.radius() == 0) return;
        form.weights[states + radii.size()] = 1;
        radii.push_back(noise.radius());
    }

    /// Levels of the drivers that nearly hold the states at their start. The drift that is left is
    /// one more driver, which rests at 0.
    void find_rest() {
        for (std::size_t j = 0; j < radii.size(); ++j) {
            Exact along;
            Exact length;
            for (Affine& form : next) {
                along -= form.weights[states + j] * form.constant;
                length += form.weights[states + j] * form.weights[states + j];
            }
            const Upper level = length > 0 ? Upper::above(along / length) : 0;
            rests.push_back(std::clamp(level, -radii[j], radii[j]));
            for (auto* forms : {&next, &sums}) {
                for (Affine& form : *forms)
                    form.constant += form.weights[states + j] * rests[j].exact();
            }
        }
        for (Affine& form : next) form.weights[states + radii.size()] = form.constant;
        radii.emplace_back(1);
        rests.emplace_back(0);
    }

    std::size_t states;
    std::vector<Affine> sums;
    std::vector<Affine> next;
    /// By driver.
    std::vector<Upper> radii;
    std::vector<Upper> rests;
};

}  // namespace

// The drivers may be taken to have been at rest before the first tick, so each sum is within
// radius * (the sum of a response's magnitudes) of -rest * (the sum of that response).
Response doubled_response(const Graph& graph, Horizon ticks, const Box& assumed, int splits,
                          std::int64_t places) {
    require(graph.states() > 0 && !graph.has_products(), "only a linear recurrence can be doubled");
    const Tick always = graph.always(assumed);
    const Linear linear(graph, always);
    const std::size_t states = graph.states();
    const std::size_t drivers = linear.radii.size();
    limit_work(std::ldexp(std::pow(states + assumed.size(), 3) * static_cast<double>(drivers),
                          splits + 4));
    const Fixed reading = Fixed::of(linear.sums, 0, states, places);
    Fixed responses = Fixed::of(linear.next, states, drivers, places);
    std::vector<Fixed> powers{Fixed::of(linear.next, 0, states, places)};
    std::vector<Fixed> gramians;
    Box sums;
    for (std::size_t j = 0; j < drivers; ++j) {
        const Fixed column = Fixed::of(linear.next, states + j, 1, places);
        gramians.push_back(column.times_rows(column));
    }
    for (const Affine& sum : linear.sums) {
        Interval& own = sums.emplace_back(Interval::around(sum.constant));
        for (const auto& [column, weight] : sum.weights) {
            if (column < states) continue;
            own += Interval::around(weight) * (Interval::within(linear.radii[column - states]) -
                                               linear.rests[column - states]);
        }
    }
    // Takes in 2^splits blocks of 2^level terms, of which `first` reads the first.
    const auto add_blocks = [&](const Fixed& first, int level) {
        std::vector<Fixed> blocks{first};
        for (int split = 0; split < splits; ++split)
            for (int i = 0; i < 1 << split; ++i)
                blocks.push_back(blocks[i] * powers[level + split]);
        for (const Fixed& block : blocks) {
            for (std::size_t j = 0; j < drivers; ++j) {
                const Fixed energies = block.times_rows(gramians[j]).times_rows(block, true);
                for (std::size_t i = 0; i < sums.size(); ++i)
                    sums[i] += Interval::within(root(energies.at(i, 0).high.shifted(level)) *
                                                linear.radii[j]);
            }
        }
    };
    const auto square = [&] {
        responses += powers.back() * responses;
        powers.push_back(powers.back() * powers.back());
    };
    for (int split = 0; split < splits; ++split) square();
    add_blocks(reading, 0);
    bool spans_horizon = false;
    for (int level = 0; level + splits < most_doublings && !spans_horizon; ++level) {
        if (powers.back().largest() >> (places - 48) == 0) break;
        add_blocks(reading * powers.back(), level);
        for (Fixed& gramian : gramians)
            gramian += (powers[level] * gramian).times_rows(powers[level]);
        square();
        spans_horizon = ticks && std::uint64_t{1} << (powers.size() - 1) >= *ticks;
    }
    const Fixed steady = reading * responses;
    const Fixed tails = reading * powers.back();
    for (std::size_t i = 0; i < sums.size(); ++i) {
        for (std::size_t j = 0; j < drivers; ++j) sums[i] += steady.at(i, j) * -linear.rests[j];
        for (std::size_t k = 0; k < states && !spans_horizon; ++k)
            sums[i] += tails.at(i, k) * (always.values[k] - graph.start[k].low);
    }
    return {sums};
}

}  // namespace verifier
