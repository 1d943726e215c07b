// Carries errors through the operations of each tick in turn. By the mean value theorem, an
// operation scales the errors of its sources by its derivatives somewhere between the two nets'
// values, which are within the system's slack of the source net's intervals.

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/error/balls.hpp"
#include "analysis/intervals.hpp"
#include "ir/nodes.hpp"

namespace satlin::error_bounds {
namespace {

/// In multiplications.
constexpr double forms_work = 4e9;
/// No allowed width can bring a larger error within its tolerance.
constexpr double hopeless = 0x1p600;
constexpr std::size_t most_parts = 6;
constexpr double largest_form = 0x1p200;
/// In multiplications, for the ticks before bounds are widened.
constexpr double gentle_work = 1e7;
constexpr double most_gentle_ticks = 4096;

/// Takes 0 times infinity for 0.
double scaled_bound(double factor, double bound) {
    return factor == 0 || bound == 0 ? 0 : std::abs(factor) * bound + underflow;
}

/// A derivative, to within a radius.
struct Derivative {
    std::size_t slot;
    double centre;
    double radius;
    /// Holds the source's value.
    Span box;
    /// The place of the one sigmoid that it varies with, if there is one.
    std::optional<std::size_t> gate;
};

/// How a node's error follows from those of its sources in one tick.
struct Linearised {
    /// The derivatives of the sum in the operands of its products.
    std::vector<Derivative> derivatives;
    /// Their magnitudes at each corner of the operands' box.
    std::vector<Polynomial::Point> corners;
    Span slopes;
};

class Propagation {
public:
    explicit Propagation(const ErrorSystem& system)
        : system_(system),
          graph_(system.rows.net(), system.input_range),
          intervals_(graph_),
          places_(graph_.slots(), absent),
          noise_(graph_.slots()),
          errors_(graph_.slots()),
          worst_(system.size()),
          linearised_(graph_.slots()) {
        for (std::size_t place = 0; place < system.size(); ++place) {
            const std::size_t node = system.neurons[place];
            const std::size_t slot = graph_.slot_of(node);
            places_[slot] = place;
            noise_[slot] = system.noise[place];
            if (slot < graph_.inputs) errors_[slot] = noise_[slot];
            if (node < graph_.neurons() && system.noisy_start[place])
                worst_[place] = errors_[graph_.inputs + node] = noise_[slot];
        }
        find_levels();
    }

    Numbers run() && {
        start_forms();
        intervals_.follow(system_.ticks, [&](const Spans& values, const Spans&, Horizon ticks) {
            linearise(values);
            if (ticks != 1U) return take_ticks(ticks);
            take_tick();
            graph_.advance(errors_, errors_);
            if (has_forms_)
                forms_.middleCols(graph_.inputs, graph_.neurons()) =
                    forms_.rightCols(graph_.neurons());
            return !is_hopeless_;
        });
        if (is_hopeless_) std::ranges::fill(worst_, infinity);
        return std::move(worst_);
    }

private:
    static constexpr std::size_t absent = ~std::size_t{0};

    bool is_restored(std::size_t slot) const {
        return places_[slot] != absent && system_.slopes[places_[slot]] == Slope::zero;
    }

    /// The nodes of a level are of one layer, and read only earlier levels.
    void find_levels() {
        const Net& net = system_.rows.net();
        std::vector<std::size_t> layers(graph_.slots());
        for (std::size_t layer = 0; layer < net.layers.size(); ++layer) {
            for (const Signal row : net.layers[layer].rows)
                layers[graph_.slot_of(node_of(net, row))] = layer;
        }
        std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> levels;
        std::vector<std::size_t> depths(graph_.slots());
        has_form_.resize(graph_.slots());
        for (std::size_t slot = graph_.first_node(); slot < graph_.slots(); ++slot) {
            const FloatGraph::Node& node = graph_.at(slot);
            const Polynomial& terms = intervals_.polynomial(slot);
            for (const auto* sources :
                 {node.has_operands() ? &node.row.entries : &terms.plain, &terms.operands}) {
                for (const Row::Entry& source : *sources) {
                    depths[slot] = std::max(depths[slot], depths[source.slot] + 1);
                    has_form_[source.slot] = true;
                }
            }
            if (node.operation != Operation::product) has_form_[slot] = true;
            levels[{depths[slot], layers[slot]}].push_back(slot);
        }
        for (auto& [key, slots] : levels) levels_.push_back(std::move(slots));
    }

    void linearise(const Spans& values) {
        Spans wide = values;
        const auto widen = [&](std::size_t slot, std::size_t own) {
            if (places_[own] == absent || is_restored(own) || system_.slack == 0) return;
            const double slack = system_.slack + values[slot].magnitude() * roundoff(0);
            wide[slot] = common({values[slot].low - slack, values[slot].high + slack},
                                graph_.at(own).limits);
        };
        for (std::size_t i = 0; i < graph_.neurons(); ++i)
            widen(graph_.inputs + i, graph_.next_slot(i));
        for (std::size_t slot = graph_.first_node(); slot < graph_.slots(); ++slot) {
            const Span sum = intervals_.sum(slot, wide);
            Linearised& own = linearised_[slot] = {.slopes = intervals_.slopes(slot, sum)};
            differentiate(slot, wide, own);
            // A let that only passes errors on has no tolerance, but its sources do.
            if (places_[slot] == absent) wide[slot] = intervals_.activated(slot, sum);
            widen(slot, slot);
        }
    }

    void differentiate(std::size_t slot, const Spans& wide, Linearised& own) const {
        const FloatGraph::Node& node = graph_.at(slot);
        if (node.has_operands() && node.operation != Operation::product) {
            const Span& below = wide[node.right()];
            const double least = std::max(below.low, -below.high) * (1 - roundoff(0));
            const bool is_smooth = node.operation == Operation::quotient && least > 0;
            const double by_right = wide[node.left()].magnitude() / least / least;
            own.derivatives = {{node.left(), 0, is_smooth ? 1 / least : infinity},
                               {node.right(), 0, is_smooth ? by_right : infinity}};
            own.corners = {{own.derivatives[0].radius, own.derivatives[1].radius}};
            return;
        }
        const Polynomial& terms = intervals_.polynomial(slot);
        if (terms.operands.empty()) return;
        double mass = 0;
        for (const Row::Entry& operand : terms.operands) {
            mass += std::abs(operand.weight);
            for (const Polynomial::Product& product : terms.products)
                mass += std::abs(product.weight) * wide[operand.slot].magnitude();
        }
        const double rounding = 2 * roundoff(0) * mass;
        std::array<Span, Polynomial::most_operands> spans;
        spans.fill({infinity, -infinity});
        for (std::size_t number = 0; number < terms.corners(); ++number) {
            Polynomial::Point slopes = terms.gradient(terms.corner(wide, number));
            for (std::size_t i = 0; i < terms.operands.size(); ++i) {
                if (!std::isfinite(rounding)) slopes[i] = 0;
                spans[i] = joined(spans[i], {slopes[i], slopes[i]});
                slopes[i] = std::abs(slopes[i]) + rounding;
            }
            own.corners.push_back(slopes);
        }
        const Polynomial::Point low = terms.corner(wide, 0);
        const Polynomial::Point high = terms.corner(wide, terms.corners() - 1);
        for (std::size_t i = 0; i < terms.operands.size(); ++i) {
            own.derivatives.push_back({terms.operands[i].slot,
                                       spans[i].centre(),
                                       spans[i].radius() + rounding,
                                       {low[i], high[i]}});
            if (rounding < 1e-4 * spans[i].radius()) own.derivatives[i].gate = gate_of(terms, i);
        }
    }

    /// A gate is a sigmoid of a plain sum, and the first operand of each product that it is in.
    std::optional<std::size_t> gate_of(const Polynomial& terms, std::size_t operand) const {
        using Product = Polynomial::Product;
        const auto product = std::ranges::find(terms.products, operand, &Product::right);
        if (std::ranges::count(terms.products, operand, &Product::right) != 1 ||
            std::ranges::count(terms.products, operand, &Product::left) != 0 ||
            std::ranges::count(terms.products, product->left, &Product::right) != 0)
            return std::nullopt;
        const std::size_t slot = terms.operands[product->left].slot;
        const bool is_gate = slot >= graph_.first_node() &&
                             graph_.at(slot).operation == Operation::curve &&
                             graph_.at(slot).curve.function == Function::sigmoid &&
                             intervals_.polynomial(slot).operands.empty();
        return is_gate ? std::optional(product->left) : std::nullopt;
    }

    /// All the rounding that reaches the node's value in this tick, its products' included.
    double noise_at(std::size_t slot) const {
        double passed = 0;
        for (const Polynomial::Product& product : intervals_.polynomial(slot).products) {
            if (product.slot != slot) passed += scaled_bound(product.weight, noise_[product.slot]);
        }
        if (passed == 0) return noise_[slot];
        const double slope = intervals_.slopes(slot, whole_line).magnitude();
        return (noise_[slot] + slope * passed) * (1 + roundoff(0));
    }

    /// Bounds the error of the node's sum, without its own noise, as if no error cancelled another.
    double interval_bound(std::size_t slot) const {
        const Linearised& own = linearised_[slot];
        double largest = 0;
        for (const Polynomial::Point& corner : own.corners) {
            double total = 0;
            for (std::size_t i = 0; i < own.derivatives.size(); ++i)
                total += scaled_bound(corner[i], errors_[own.derivatives[i].slot]);
            largest = std::max(largest, total);
        }
        const std::vector<Row::Entry>& plain = intervals_.polynomial(slot).plain;
        for (const auto& [source, weight] : plain) largest += scaled_bound(weight, errors_[source]);
        return largest * (1 + roundoff(plain.size()));
    }

    void record(std::size_t slot, double of_sum) {
        const double noise = noise_at(slot);
        const double passed = scaled_bound(linearised_[slot].slopes.magnitude(), of_sum);
        errors_[slot] = is_restored(slot) ? 0 : (passed + noise) * (1 + roundoff(0));
        if (places_[slot] == absent) return;
        const bool is_curve = graph_.at(slot).operation == Operation::curve;
        double& worst = worst_[places_[slot]];
        worst = std::max(worst, is_curve ? errors_[slot] : (of_sum + noise) * (1 + roundoff(0)));
        is_hopeless_ |= !(worst < hopeless);
    }

    void take_tick() {
        if (has_forms_) renew_forms(0, graph_.inputs);
        for (const std::vector<std::size_t>& level : levels_) {
            Numbers bounds(level.size());
            for (std::size_t i = 0; i < level.size(); ++i) {
                bounds[i] = interval_bound(level[i]);
                has_forms_ &= bounds[i] < largest_form;
            }
            if (has_forms_) pass_forms(level, bounds);
            for (std::size_t i = 0; i < level.size(); ++i) record(level[i], bounds[i]);
        }
    }

    /// Takes a tick, and returns whether any neuron's bound rose. Those that did are raised
    /// slightly more.
    bool raise_gently() {
        take_tick();
        bool has_risen = false;
        for (std::size_t i = 0; i < graph_.neurons(); ++i) {
            const double next = errors_[graph_.next_slot(i)];
            if (next <= errors_[graph_.inputs + i]) continue;
            errors_[graph_.inputs + i] = next * (1 + 0x1p-30);
            has_risen = true;
        }
        return has_risen;
    }

    bool take_ticks(Horizon ticks) {
        has_forms_ = false;
        // Errors that feed each other, as an LSTM's cell and output do, can push each other up
        // without end once they are widened. So they first get some ticks to settle.
        const auto gentle = static_cast<std::uint64_t>(
            std::clamp<double>(gentle_work / graph_.work, 256, most_gentle_ticks));
        if (!ticks || *ticks > gentle) {
            for (std::uint64_t tick = 0; tick < gentle; ++tick) {
                if (!raise_gently() || is_hopeless_) return false;
            }
            if (ticks) *ticks -= gentle;
        }
        Widening widening(graph_.neurons(), ticks, graph_.work);
        do {
            take_tick();
            for (std::size_t i = 0; i < graph_.neurons(); ++i)
                widening.raise(i, errors_[graph_.inputs + i], errors_[graph_.next_slot(i)]);
        } while (!widening.is_done() && !is_hopeless_);
        return false;
    }

    void start_forms() {
        double work = graph_.work;
        double each_tick = static_cast<double>(graph_.inputs);
        for (const std::vector<std::size_t>& level : levels_) {
            const auto size = static_cast<double>(
                std::ranges::count_if(level, [&](std::size_t slot) { return has_form_[slot]; }));
            work += 16 * size * size;
            each_tick += size;
        }
        const auto ticks = static_cast<double>(system_.ticks.value_or(0));
        const double unknowns = ticks * each_tick + static_cast<double>(graph_.neurons());
        has_forms_ = ticks > 0 && unknowns * ticks * work / 2 <= forms_work &&
                     unknowns * static_cast<double>(graph_.slots()) <= 0x1p24;
        if (!has_forms_) return;
        forms_.setZero(std::lround(unknowns), static_cast<Index>(graph_.slots()));
        envelopes_.resize(graph_.slots());
        renew_forms(graph_.inputs, graph_.first_node());
    }

    /// Gives these slots errors that depend on no others.
    void renew_forms(std::size_t first, std::size_t end) {
        std::vector<Envelope> errors;
        for (std::size_t slot = first; slot < end; ++slot) {
            if (errors_[slot] == 0) continue;
            forms_.col(slot).setZero();
            errors.push_back(Envelope::of_noise(errors_[slot]));
            forms_(unknowns_.size() + std::ssize(errors) - 1, slot) = errors.back().size;
        }
        unknowns_.add_group(errors);
    }

    /// Takes the affine forms through one level, and lowers its bounds to theirs.
    void pass_forms(const std::vector<std::size_t>& level, Numbers& bounds) {
        std::vector<Envelope> remainders;
        for (std::size_t i = 0; i < level.size(); ++i) {
            if (!has_form_[level[i]]) continue;
            Envelope remainder = pass_form(level[i], bounds[i]);
            if (remainder.size == 0) continue;
            forms_(unknowns_.size() + std::ssize(remainders), level[i]) = remainder.size;
            remainders.push_back(std::move(remainder));
        }
        unknowns_.add_group(remainders);
    }

    /// What the errors of a sum's operands add to it, because their derivatives are not just the
    /// centres of their intervals.
    Envelope uncertainty(const std::vector<Derivative>& derivatives) const {
        const auto add = [&](Envelope& total, const Derivative& derivative) {
            const std::size_t source = derivative.slot;
            if (errors_[source] == 0) return;
            const Vector form = forms_.col(source).head(unknowns_.size());
            total.add(derivative.radius,
                      envelopes_[source].value_or(Envelope::of_form(form, errors_[source])));
        };
        Envelope total;
        for (std::size_t i = 0; i < derivatives.size(); ++i) {
            if (derivatives[i].gate) continue;
            Envelope own;
            Envelope gated;
            add(own, derivatives[i]);
            for (const Derivative& other : derivatives) {
                if (other.gate == i) add(gated, other);
            }
            const std::size_t source = derivatives[i].slot;
            const bool is_gate = gated.size > 0 && envelopes_[source];
            if (is_gate) {
                own = through_gate(std::move(gated), own, derivatives[i].box,
                                   linearised_[source].slopes.high);
            } else {
                own.add(1, gated);
            }
            total.add(1, own);
        }
        return total;
    }

    /// Returns what the node's new form leaves out, which a new unknown must stand for.
    Envelope pass_form(std::size_t slot, double& bound) {
        const Linearised& own = linearised_[slot];
        const auto form_of = [&](std::size_t source) {
            return forms_.col(source).head(unknowns_.size());
        };
        form_of(slot).setZero();
        envelopes_[slot].reset();
        if (bound == 0 && noise_at(slot) == 0) return {};
        Vector sum = Vector::Zero(unknowns_.size());
        double mass = 0;
        double by_intervals = 0;
        const auto add = [&](std::size_t source, double weight) {
            if (errors_[source] == 0) return;
            sum += weight * form_of(source);
            mass += std::abs(weight) * form_of(source).lpNorm<1>();
            by_intervals += std::abs(weight) * errors_[source];
        };
        const std::vector<Row::Entry>& plain = intervals_.polynomial(slot).plain;
        for (const auto& [source, weight] : plain) add(source, weight);
        for (const Derivative& derivative : own.derivatives)
            add(derivative.slot, derivative.centre);
        const double padding = 1 + roundoff(plain.size());
        const double rounding = 2 * (padding - 1) * mass + underflow;
        const double linear = std::min(unknowns_.bound(sum), by_intervals * padding + rounding);

        const double steepest = own.slopes.magnitude();
        const Envelope uncertain = uncertainty(own.derivatives);
        bound = std::min(bound, (linear + uncertain.size + rounding) * padding);
        Envelope remainder = Envelope::of_noise(noise_at(slot) + 2 * rounding);
        remainder.add(steepest, uncertain);
        if (is_restored(slot)) return {};
        form_of(slot) = own.slopes.centre() * sum;
        const Envelope of_sum = Envelope::of_form(sum, linear);
        if (own.slopes.radius() > 0 && remainder.parts.size() < most_parts)
            envelopes_[slot].emplace(remainder).add(steepest, of_sum);
        remainder.add(own.slopes.radius(), of_sum);
        return remainder;
    }

    const ErrorSystem& system_;
    const FloatGraph graph_;
    const Intervals intervals_;
    /// By slot.
    std::vector<std::size_t> places_;
    Numbers noise_;
    Numbers errors_;
    /// By place in the system.
    Numbers worst_;
    bool is_hopeless_ = false;
    std::vector<Linearised> linearised_;
    std::vector<std::vector<std::size_t>> levels_;

    bool has_forms_ = false;
    /// By slot. A product needs none if every sum that reads it has it written out.
    std::vector<bool> has_form_;
    /// By slot. The envelope of a gate's error keeps its tie to the state, which its form loses.
    std::vector<std::optional<Envelope>> envelopes_;
    Unknowns unknowns_;
    /// A column for each slot.
    Matrix forms_;
};

}  // namespace

// Errors grow in proportion to the noise, so one pass gives a bound for any.
Gain propagated_gain(const ErrorSystem& system) {
    Propagation propagation(system);
    const Numbers errors = std::move(propagation).run();
    const auto at_noise = [errors, unit = system.noise](const Numbers& noise) {
        double ratio = 0;
        for (std::size_t i = 0; i < noise.size(); ++i) {
            if (noise[i] > 0) ratio = std::max(ratio, noise[i] / unit[i] * (1 + roundoff(0)));
        }
        Numbers bounds = errors;
        for (double& bound : bounds) bound = std::isinf(bound) ? bound : scaled_bound(ratio, bound);
        return bounds;
    };
    return {"intervals and zonotopes", at_noise,
            [](const Numbers& weights) { return Numbers(weights.size(), infinity); }};
}

}  // namespace satlin::error_bounds
