// A shape M of size s holds the signals x if (c.x)^2 <= s * c'Mc for every c. A noise of at most n
// adds any r > 0 to its node's diagonal entry, and n^2 / r to s. For a sum a with diagonal entry m
// and row v, and any N > m, the S-procedure shows that M + vv' / (N - m) still holds x if it is
// given one more, independent, signal w of shape N with |w| <= |a|.

#include "methods.hpp"
#include "shape.hpp"

namespace verifier {
namespace {

struct Ellipsoid {
    /// Returns what the diagonal gains.
    Upper add_noise(const Interval& noise, const Json& width) {
        if (noise == 0) return 0;
        size += noise.magnitude() * noise.magnitude() / size_of(width);
        return size_of(width);
    }

    /// From the states to the next. Returns each sum's diagonal entry.
    std::vector<Upper> tick(const Graph& sectors, const Json& multipliers) {
        std::vector<Upper> reaches;
        for (const Node& node : sectors.nodes) {
            const Json& own = multipliers.at(reaches.size());
            Box row(shape.size() + 1);
            for (const auto& [signal, weight] : node.terms)
                for (std::size_t j = 0; j < shape.size(); ++j)
                    row[j] += weight * shape.at(signal, j);
            for (const auto& [signal, weight] : node.terms) row.back() += weight * row[signal];
            row.back() += add_noise(node.bias, own.at(0));
            shape.append(row);
            const Upper reach = reaches.emplace_back(shape.at(row.size() - 1, row.size() - 1));
            Upper fresh = add_noise(node.offset, own.at(2));
            if (const Upper radius = node.slope.radius(); radius > 0 && reach > 0) {
                const Upper multiplier = reach + reach * size_of(own.at(1));
                for (std::size_t j = 0; j < row.size(); ++j) row[j] = shape.at(row.size() - 1, j);
                shape.add_square(row, inverse(Interval(multiplier) - reach));
                fresh += radius * radius * multiplier;
            }
            row = shape.pop();
            for (Interval& entry : row) entry = entry * node.slope.middle();
            row.back() = row.back() * node.slope.middle() + fresh;
            shape.append(row);
        }
        shape.keep_last(sectors.states());
        return reaches;
    }

    Shape shape;
    Upper size;
};

Box box_within(const std::vector<Upper>& reaches, Upper size) {
    Box sums;
    for (const Upper reach : reaches) sums.push_back(Interval::within(root(reach * size)));
    return sums;
}

}  // namespace

// No node reads a state's next value, so noise there moves that state alone.
Graph from_rest(Graph sectors) {
    for (std::size_t state = 0; state < sectors.states(); ++state) {
        Node& next = sectors.nodes[sectors.next_node(state)];
        Interval& noise = next.slope.holds(1) ? next.bias : next.offset;
        noise = hull(noise, Interval::within(std::exchange(sectors.start[state], 0).magnitude()));
    }
    return sectors;
}

Graph distances_from(const Graph& graph, const Box& known, const Box& centres) {
    require(!graph.has_products(), "a product has no sector");
    Graph made = graph;
    Box values(graph.states());
    for (std::size_t i = 0; i < centres.size(); ++i)
        values.emplace_back(graph.nodes[i].value(centres[i].low).middle());
    for (std::size_t state = 0; state < graph.states(); ++state) {
        values[state] = values[graph.states() + graph.next_node(state)];
        made.start[state] = graph.start[state] - values[state];
    }
    for (std::size_t i = 0; i < centres.size(); ++i) {
        const Node& node = graph.nodes[i];
        const Interval centre = centres[i].low;
        const bool is_free = node.kind != Kind::sum;
        const Interval offset =
            node.value(is_free ? known[i] : centre) - values[graph.states() + i];
        made.nodes[i] = {.kind = Kind::sector,
                         .bias = Interval::within((graph.sum(i, values) - centre).magnitude()),
                         .terms = node.terms,
                         .slope = is_free ? 0 : node.slopes(hull(known[i], centre)),
                         .offset = Interval::within(offset.magnitude())};
    }
    made.write_out_products();
    return made;
}

// What the graph does by an earlier tick, it can do by the last, so only that is read.
Box by_ellipsoids(const Graph& sectors, Horizon ticks, const Json& witness) {
    const Json::array_t& multipliers = list_of(witness, "multipliers");
    require(ticks && multipliers.size() >= *ticks, "there is not an ellipsoid for each tick");
    Ellipsoid errors;
    for (std::size_t state = 0; state < sectors.states(); ++state) {
        Box row(state + 1);
        row.back() = errors.add_noise(sectors.start[state], witness.at("start").at(state));
        errors.shape.append(row);
    }
    const Graph later = from_rest(sectors);
    std::vector<Upper> reaches;
    for (const Json& own : multipliers) reaches = errors.tick(later, own);
    return box_within(reaches, errors.size);
}

// If a tick turns the shape into one below rate * shape, the size before a tick is at most
// (rate + rate^2 + ...) times the size that a tick adds.
Box by_lyapunov(const Graph& sectors, Horizon ticks, const Json& witness) {
    Ellipsoid errors;
    for (std::size_t i = 0; i < sectors.states(); ++i) {
        Box row;
        for (std::size_t j = 0; j <= i; ++j)
            row.emplace_back(Upper::above(exact_of(witness.at("shape").at(i).at(j))));
        errors.shape.append(row);
    }
    const Shape before = errors.shape;
    const std::vector<Upper> reaches = errors.tick(from_rest(sectors), witness.at("multipliers"));
    const Upper rate = size_of(witness.at("rate"));
    Shape negated;
    Shape growth;
    for (std::size_t i = 0; i < before.size(); ++i) {
        Box row;
        for (std::size_t j = 0; j <= i; ++j) row.emplace_back(-before.at(i, j));
        negated.append(row);
        for (std::size_t j = 0; j <= i; ++j) row[j] = row[j] * rate + errors.shape.at(i, j);
        growth.append(row);
    }
    require(std::move(negated).is_negative() && std::move(growth).is_negative(),
            "a tick does not keep the Lyapunov function's ellipsoid within its rate");
    Upper total = rate < 1 ? inverse(1 - Interval(rate)).high : Upper::infinity();
    if (ticks) {
        // The powers up to 2^k - 1 add up to the product of 1 + rate^(2^j) for j below k.
        Upper finite = 1;
        Upper power = rate;
        for (std::uint64_t left = *ticks; left > 0; left /= 2, power = power * power)
            finite += finite * power;
        total = std::min(total, finite);
    }
    require(total.is_finite(), "the Lyapunov function does not contract");
    return box_within(reaches, errors.size * total);
}

}  // namespace verifier
