// By the mean value theorem, each node scales the errors that it reads by its derivatives somewhere
// between the two sides' values. Those are within the errors' bounds of the source's intervals.

#include <array>

#include "methods.hpp"
#include "unknowns.hpp"

namespace verifier {
namespace {

constexpr std::size_t most_parts = 6;
constexpr int gate_pieces = 64;

/// What is known of one signal's error.
struct Error {
    Upper bound;
    /// The error as a zonotope, if those are in use.
    Form form;
    /// A curve's envelope keeps its tie to the state, which its form loses.
    std::optional<Envelope> envelope;
    Upper steepest;
};

class Walk {
public:
    Walk(const Claim& claim, const Box& ranges, const Difference& difference, const Box& state)
        : claim_(claim),
          ranges_(ranges),
          twin_(difference.twin),
          noise_(difference.errors.nodes),
          held_(difference.held),
          values_(state.begin(), state.begin() + std::ssize(twin_.start)),
          both_(twin_.signals()),
          errors_(twin_.signals()),
          levels_(twin_.nodes.size()) {
        for (std::size_t i = 0; i < twin_.states(); ++i)
            errors_[i].bound = state[twin_.states() + i].magnitude();
        for (std::size_t i = 0; i < levels_.size(); ++i) levels_[i] = {i};
    }

    /// The nodes of a level are of one layer, and read only earlier levels.
    void start_forms(const Json& layers) {
        std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> levels;
        std::vector<std::size_t> depths(twin_.signals());
        has_form_.resize(twin_.signals());
        for (std::size_t i = 0; i < twin_.nodes.size(); ++i) {
            const Node& node = twin_.nodes[i];
            std::size_t& depth = depths[twin_.states() + i];
            for (const auto* terms : {&node.polynomial.plain, &node.polynomial.operands}) {
                for (const Term& term : *terms) {
                    depth = std::max(depth, depths[term.signal] + 1);
                    has_form_[term.signal] = true;
                }
            }
            if (node.kind != Kind::product) has_form_[twin_.states() + i] = true;
            levels[{depth, index_of(layers.at(i), INT32_MAX)}].push_back(i);
        }
        levels_.clear();
        for (auto& [key, nodes] : levels) levels_.push_back(std::move(nodes));
        for (std::size_t i = 0; i < twin_.states(); ++i)
            keep(errors_[i], {}, Envelope::of_noise(errors_[i].bound), twin_.next_node(i));
        end_level();
    }

    /// Returns the errors of the sums.
    Box tick() {
        source_ = claim_.source.evaluate(values_, ranges_);
        for (std::size_t state = 0; state < twin_.states(); ++state) place_both(state);
        Box sums(twin_.nodes.size());
        for (const std::vector<std::size_t>& level : levels_) {
            for (const std::size_t node : level) sums[node] = Interval::within(pass(node));
            end_level();
        }
        values_ = twin_.next_state(source_);
        std::copy(errors_.end() - std::ssize(values_), errors_.end(), errors_.begin());
        return sums;
    }

    Box state() const {
        Box both = values_;
        for (std::size_t i = 0; i < values_.size(); ++i)
            both.push_back(Interval::within(errors_[i].bound));
        return both;
    }

private:
    void place_both(std::size_t signal) {
        const Interval& own = source_.values[signal];
        both_[signal] =
            hull(own, meet(own + Interval::within(errors_[signal].bound), held_[signal]));
    }

    /// A gate's mix of two values stays in their range on both sides. Its clamp then acts on the
    /// noise alone, and only lessens it.
    Interval slopes_of(std::size_t node, Upper error) const {
        const Node& own = twin_.nodes[node];
        const bool is_mix = own.kind == Kind::sum && !own.polynomial.operands.empty();
        if (is_mix && own.slopes(twin_.sum(node, both_)) == 1) return 1;
        return own.slopes(source_.sums[node] + Interval::within(error));
    }

    /// Works out a node's error, and returns a bound on that of its sum.
    Upper pass(std::size_t node) {
        const Polynomial& terms = twin_.nodes[node].polynomial;
        Upper noise = noise_[node].bias.magnitude();
        for (const Polynomial::Product& product : terms.products) {
            if (product.node != node)
                noise += product.weight.magnitude() * noise_[product.node].bias.magnitude();
        }
        Box box;
        for (const Term& operand : terms.operands) box.push_back(both_[operand.signal]);
        Upper bound;
        for (const Box& corner : Polynomial::corners(box)) {
            Upper total;
            for (std::size_t i = 0; i < box.size(); ++i)
                total += terms.derivative(i, corner).magnitude() *
                         errors_[terms.operands[i].signal].bound;
            bound = std::max(bound, total);
        }
        for (const auto& [signal, weight] : terms.plain)
            bound += weight.magnitude() * errors_[signal].bound;

        const std::size_t signal = twin_.states() + node;
        const bool has_form = !has_form_.empty() && has_form_[signal];
        Form sum;
        Envelope of_sum;
        Envelope uncertain;
        if (has_form) {
            std::vector<Term> centres = terms.plain;
            for (std::size_t i = 0; i < box.size(); ++i)
                centres.push_back({terms.operands[i].signal, terms.derivative(i, box).middle()});
            Box weights(unknowns_.size());
            Upper by_bounds;
            for (const auto& [read, weight] : centres) {
                const std::vector<Upper>& form = *errors_[read].form;
                for (std::size_t j = 0; j < form.size(); ++j)
                    if (form[j] != 0) weights[j] += weight * form[j];
                by_bounds += weight.magnitude() * errors_[read].bound;
            }
            Upper rounding;
            sum = std::make_shared<const std::vector<Upper>>(points_of(weights, rounding));
            of_sum = Envelope::of_form(sum, std::min(unknowns_.bound(*sum), by_bounds + rounding));
            uncertain = uncertainty(terms, box);
            bound = std::min(bound, of_sum.size + uncertain.size + rounding);
            uncertain.add(1, Envelope::of_noise(noise + rounding));
        }
        bound += noise;
        const Interval slopes = slopes_of(node, bound);
        const Upper offset = noise_[node].offset.magnitude();
        Error& error =
            errors_[signal] = {slopes.magnitude() * bound + offset, {}, {}, slopes.magnitude()};
        place_both(signal);
        if (!has_form) return bound;

        Box weights(sum->begin(), sum->end());
        for (Interval& weight : weights) weight = weight * slopes.middle();
        Upper rounding;
        std::vector<Upper> form = points_of(weights, rounding);
        Envelope remainder = Envelope::of_noise(offset + rounding);
        remainder.add(error.steepest, uncertain);
        if (slopes.radius() > 0 && remainder.parts.size() < most_parts)
            error.envelope.emplace(remainder).add(error.steepest, of_sum);
        remainder.add(slopes.radius(), of_sum);
        keep(error, std::move(form), remainder, node);
        return bound;
    }

    std::vector<Upper> points_of(const Box& weights, Upper& rounding) const {
        std::vector<Upper> points;
        points.reserve(weights.size());
        for (const Interval& weight : weights) {
            rounding += weight.width() * unknowns_.size_of(points.size());
            points.push_back(weight.low);
        }
        return points;
    }

    /// Gives an error its form, with a new unknown for the remainder.
    void keep(Error& error, std::vector<Upper> form, const Envelope& remainder, std::size_t node) {
        if (remainder.size > 0) {
            const Exact& scale = claim_.meanings[node].scale;
            form.resize(unknowns_.size() + remainders_.size());
            form.push_back(scales_.emplace_back(scale > 0 ? Upper::above(scale) : 1));
            remainders_.push_back(remainder);
        }
        error.form = std::make_shared<const std::vector<Upper>>(std::move(form));
    }

    void end_level() {
        report_work();
        if (!remainders_.empty())
            unknowns_.add_group(std::exchange(remainders_, {}), std::exchange(scales_, {}));
    }

    /// Whether the signal is a sigmoid whose error is noise + a slope * one form.
    bool is_gate(std::size_t signal) const {
        if (signal < twin_.states() || !errors_[signal].envelope) return false;
        const Node& node = twin_.nodes[signal - twin_.states()];
        return node.kind == Kind::sigmoid && node.polynomial.operands.empty();
    }

    /// What the operands' errors add to a sum, since its derivatives are not just the middles of
    /// their intervals. A gate cannot be both steep and far from a half, so its range is taken in
    /// pieces, together with the operands that it multiplies.
    Envelope uncertainty(const Polynomial& terms, const Box& box) const {
        std::vector<std::size_t> gates(box.size());
        for (std::size_t i = 0; i < box.size(); ++i) gates[i] = i;
        for (const Polynomial::Product& product : terms.products) {
            const bool is_left = is_gate(terms.operands[product.left].signal);
            const auto [gate, other] = is_left ? std::pair(product.left, product.right)
                                               : std::pair(product.right, product.left);
            if (is_gate(terms.operands[gate].signal)) gates[other] = gate;
        }
        Envelope total;
        for (std::size_t gate = 0; gate < box.size(); ++gate) {
            const std::size_t signal = terms.operands[gate].signal;
            const int pieces = is_gate(signal) ? gate_pieces : 1;
            std::vector<std::array<Upper, 2>> bounds(pieces);
            Envelope group;
            for (std::size_t i = 0; i < box.size(); ++i) {
                if (gates[i] != gate) continue;
                const Error& error = errors_[terms.operands[i].signal];
                const Envelope own =
                    error.envelope.value_or(Envelope::of_form(error.form, error.bound));
                const Interval whole = terms.derivative(i, box);
                const Upper radius = whole.radius();
                group.add(radius, own);
                for (int piece = 0; piece < pieces && radius > 0; ++piece) {
                    Box part = box;
                    const Upper step = box[gate].width() / pieces;
                    part[gate] = box[gate].low + Interval(piece, piece + 1) * step;
                    auto& [size, spread] = bounds[piece];
                    if (i != gate || pieces == 1) {
                        const Upper near = (terms.derivative(i, part) - whole.middle()).magnitude();
                        size += near * own.size;
                        spread += near * near / radius * own.spread;
                        continue;
                    }
                    // The slope is that at a value within twice the error of this piece.
                    const Interval values = part[gate] + Interval::within(2 * error.bound);
                    const Interval nearest = std::clamp(Upper(1, -1), values.low, values.high);
                    const Upper slope =
                        std::clamp<Upper>((nearest * (1 - nearest)).high / error.steepest, 0, 1);
                    const Upper scaled = own.size - own.noise;
                    size += radius * (own.noise + slope * scaled);
                    spread += radius * (own.noise + slope * slope * scaled);
                }
            }
            group.size = group.spread = 0;
            for (const auto& [size, spread] : bounds) {
                group.size = std::max(group.size, size);
                group.spread = std::max(group.spread, spread);
            }
            total.add(1, group);
        }
        return total;
    }

    const Claim& claim_;
    const Box& ranges_;
    const Graph& twin_;
    const std::vector<Node>& noise_;
    const Box& held_;
    /// The source's states, and its last tick.
    Box values_;
    Tick source_;
    /// By signal: holds its value in this tick on both sides.
    Box both_;
    /// By signal. A product needs no form if every sum that reads it has it written out.
    std::vector<Error> errors_;
    std::vector<bool> has_form_;
    std::vector<std::vector<std::size_t>> levels_;
    Unknowns unknowns_;
    /// The new unknowns of this level.
    std::vector<Envelope> remainders_;
    std::vector<Upper> scales_;
};

}  // namespace

Stepper::Stepper(const Claim& claim, const Box& ranges, const Difference* difference,
                 const Box& known, const Json& step)
    : followed(std::min<std::uint64_t>(integer_of(step.at("ticks"), 1, INT64_MAX),
                                       claim.ticks.value_or(UINT64_MAX))),
      claim_(claim),
      ranges_(ranges),
      propagated_(step.at("method") == "propagation" ? difference : nullptr),
      graph_(difference != nullptr ? difference->errors : claim.source),
      known_(known) {
    if (propagated_ != nullptr) state = claim.source.start;
    state.insert(state.end(), graph_.start.begin(), graph_.start.end());
    const auto count = static_cast<double>(followed);
    const bool has_forms = propagated_ != nullptr && step.contains("layers");
    limit_work(count * claim.source.work() *
               (has_forms ? count * static_cast<double>(graph_.signals()) : 20));
    if (!has_forms) {
        for (std::uint64_t tick = 0; tick < followed; ++tick) state = next(state);
        return;
    }
    Walk walk(claim, ranges, *propagated_, state);
    walk.start_forms(step.at("layers"));
    for (std::uint64_t tick = 0; tick < followed; ++tick) include(sums, walk.tick());
    state = walk.state();
}

Box Stepper::next(const Box& from) {
    if (propagated_ == nullptr) {
        const Tick tick = graph_.evaluate(from, known_);
        include(sums, tick.sums);
        return graph_.next_state(tick);
    }
    Walk walk(claim_, ranges_, *propagated_, from);
    include(sums, walk.tick());
    return walk.state();
}

}  // namespace verifier
