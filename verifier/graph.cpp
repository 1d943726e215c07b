#include "graph.hpp"

namespace verifier {
namespace {

constexpr std::size_t most_operands = 4;

/// e^x for x <= 0: Taylor's series at x / 2^n, with its remainder in [0, 1], squared n times.
Interval exponential(Upper x) {
    if (x < -4096) return {0, Upper(1, -4096)};
    const std::int64_t squarings = x == 0 ? 0 : std::max<std::int64_t>(0, x.order() + 2);
    const Interval small = Interval(x) * Upper(1, -squarings);
    Interval value{0, 1};
    for (int n = 16; n > 0; --n) value = 1 + small * value * inverse(n);
    for (std::int64_t i = 0; i < squarings; ++i) value = value * value;
    return value;
}

Interval sigmoid(Upper x) {
    const Interval small = exponential(-abs(x));
    return (x < 0 ? small : 1) * inverse(1 + small);
}

/// With sides of 24 bits, a gate's mix of two values in a range is worked out exactly.
Interval with_short_ends(const Interval& span) {
    const std::int64_t place = span.magnitude().order() - 24;
    return {-Upper((-span.low).ceiling(place), place), Upper(span.high.ceiling(place), place)};
}

Polynomial written_out(const Graph& graph, std::size_t index) {
    Polynomial made;
    const auto place_of = [&](std::size_t signal) -> std::size_t {
        const auto found = std::ranges::find(made.operands, signal, &Term::signal);
        if (found != made.operands.end()) return found - made.operands.begin();
        made.operands.push_back({signal, 0});
        return made.operands.size() - 1;
    };
    const auto add_product = [&](std::size_t node, const Interval& weight) {
        const std::vector<Term>& factors = graph.nodes[node].terms;
        made.products.push_back(
            {place_of(factors[0].signal), place_of(factors[1].signal), weight, node});
    };
    const Node& node = graph.nodes[index];
    if (node.kind == Kind::product) return add_product(index, 1), made;
    std::vector<Term> others;
    for (const Term& term : node.terms) {
        const std::size_t read = term.signal - graph.states();
        // A square is not greatest at a corner.
        if (term.signal >= graph.states() && graph.nodes[read].kind == Kind::product &&
            graph.nodes[read].terms[0].signal != graph.nodes[read].terms[1].signal) {
            add_product(read, term.weight);
        } else {
            others.push_back(term);
        }
        if (made.operands.size() > most_operands) return {.plain = node.terms};
    }
    for (const Term& term : others) {
        const auto found = std::ranges::find(made.operands, term.signal, &Term::signal);
        if (found == made.operands.end()) made.plain.push_back(term);
        if (found != made.operands.end()) found->weight += term.weight;
    }
    return made;
}

}  // namespace

Interval curve(Kind kind, const Interval& argument) {
    if (kind == Kind::reciprocal) return inverse(argument);
    if (kind == Kind::tanh) return curve(Kind::sigmoid, argument * Upper(2)) * Upper(2) - 1;
    const auto rising = kind == Kind::exp ? exponential : sigmoid;
    return meet({rising(argument.low).low, rising(argument.high).high}, {0, 1});
}

std::vector<Box> Polynomial::corners(const Box& box) {
    std::vector<Box> all(std::size_t{1} << box.size(), box);
    for (std::size_t number = 0; number < all.size(); ++number) {
        for (std::size_t i = 0; i < box.size(); ++i)
            all[number][i] = (number >> i & 1) != 0 ? box[i].high : box[i].low;
    }
    return all;
}

Interval Polynomial::derivative(std::size_t operand, const Box& box) const {
    Interval total = operands[operand].weight;
    for (const Product& product : products) {
        if (product.left == operand) total += product.weight * box[product.right];
        if (product.right == operand) total += product.weight * box[product.left];
    }
    return total;
}

Interval Node::value(const Interval& sum) const {
    if (kind == Kind::sector) return slope * sum + offset;
    const Interval clamped{std::min(std::max(sum.low, low.low), high.low),
                           std::min(std::max(sum.high, low.high), high.high)};
    return kind == Kind::sum || kind == Kind::product ? clamped : curve(kind, clamped);
}

Interval Node::slopes(const Interval& sum) const {
    if (kind == Kind::sector) return slope;
    if (sum.high <= low.low || sum.low >= high.high) return 0;
    const Interval passed{low.high <= sum.low && sum.high <= high.low ? 1 : 0, 1};
    if (kind == Kind::sum || kind == Kind::product) return passed;
    const Interval y = value(sum);
    if (kind == Kind::exp) return passed * y;
    if (kind == Kind::reciprocal) return -(passed * y * y);
    const auto at = [&](const Interval& x) { return kind == Kind::tanh ? 1 - x * x : x * (1 - x); };
    const Upper steepest = std::clamp(kind == Kind::tanh ? 0 : Upper(1, -1), y.low, y.high);
    return passed * hull(hull(at(y.low), at(y.high)), at(steepest));
}

Interval Node::gap(const Interval& sum, const Interval& values, const Interval& weight,
                   Upper passed) const {
    if (passed == 0) return weight * values;
    if (kind == Kind::sector) return (weight * slope - passed) * sum + weight * offset;
    require(kind == Kind::sum, "only a sum can be followed back");
    if (low.high <= sum.low && sum.high <= high.low) return (weight - passed) * sum;
    const auto at = [&](const Interval& bend) {
        const Interval point = meet(bend, sum);
        return weight * value(point) - point * passed;
    };
    return hull(hull(at(sum.low), at(sum.high)), hull(at(low), at(high)));
}

double Graph::work() const {
    double total = 1;
    for (const Node& node : nodes) total += static_cast<double>(node.terms.size() + 8);
    return total;
}

bool Graph::has_products() const {
    return std::ranges::count(nodes, Kind::product, &Node::kind) > 0;
}

void Graph::write_out_products() {
    for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].polynomial = written_out(*this, i);
}

Interval Graph::sum(std::size_t node, const Box& values) const {
    const auto& [plain, operands, products] = nodes[node].polynomial;
    Interval total = nodes[node].bias;
    for (const Term& term : plain) total += values[term.signal] * term.weight;
    if (operands.empty()) return total;
    Box box;
    for (const Term& operand : operands) box.push_back(with_short_ends(values[operand.signal]));
    Box range;
    if (operands.size() == 1 && box[0].holds(0)) range = {0};
    for (const Box& corner : Polynomial::corners(box)) {
        Interval at;
        for (std::size_t i = 0; i < box.size(); ++i) at += operands[i].weight * corner[i];
        for (const Polynomial::Product& product : products)
            at += product.weight * corner[product.left] * corner[product.right];
        include(range, {at});
    }
    return total + range[0];
}

Tick Graph::evaluate(Box state, const Box& known) const {
    report_work();
    Tick tick{{}, std::move(state)};
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        tick.sums.push_back(meet(sum(i, tick.values), known[i]));
        tick.values.push_back(nodes[i].value(tick.sums[i]));
    }
    return tick;
}

Box Graph::next_state(const Tick& tick) const {
    return {tick.values.end() - std::ssize(start), tick.values.end()};
}

Tick Graph::always(const Box& sums) const {
    Tick tick{sums, start};
    for (std::size_t i = 0; i < nodes.size(); ++i) tick.values.push_back(nodes[i].value(sums[i]));
    for (std::size_t i = 0; i < states(); ++i)
        tick.values[i] = hull(start[i], tick.values[states() + next_node(i)]);
    return tick;
}

bool holds(const Box& outer, const Box& inner) {
    return std::ranges::equal(outer, inner, &Interval::holds);
}

void include(Box& box, const Box& other) {
    if (box.empty()) box = other;
    for (std::size_t i = 0; i < box.size(); ++i) box[i] = hull(box[i], other[i]);
}

}  // namespace verifier
