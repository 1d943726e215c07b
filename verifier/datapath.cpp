#include "datapath.hpp"

#include <array>

namespace verifier {
namespace {

/// The binary places of 0, which stay negative whatever is added to them.
constexpr std::int64_t no_places = -(std::int64_t{1} << 40);

Exact code_of(const Json& number) {
    Exact code = exact_of(number);
    require(code.get_den() == 1, "a code of the datapath is not an integer");
    return code;
}

std::int64_t fraction_of(const Json& format) {
    return integer_of(format.at("fraction"), 0, most_bits);
}

Range capacity_of(const Json& format, bool is_signed) {
    const Exact codes = shifted(1, integer_of(format.at("width"), 1, most_bits));
    const Exact first = is_signed ? Exact(-codes / 2) : 0;
    return {shifted(first, -fraction_of(format)), shifted(first + codes - 1, -fraction_of(format))};
}

/// The fraction bits of a dyadic number. An even integer has a negative count.
std::int64_t places_of(const Exact& value) {
    if (value == 0) return no_places;
    return static_cast<std::int64_t>(mpz_scan1(value.get_den_mpz_t(), 0)) -
           static_cast<std::int64_t>(mpz_scan1(value.get_num_mpz_t(), 0));
}

}  // namespace

void Affine::add(const Exact& factor, const Affine& other) {
    constant += factor * other.constant;
    for (const auto& [signal, weight] : other.weights) {
        if ((weights[signal] += factor * weight) == 0) weights.erase(signal);
    }
}

Range Affine::range(const std::vector<Range>& signals) const {
    Range total{constant, constant};
    for (const auto& [signal, weight] : weights) {
        total.low += weight * (weight > 0 ? signals[signal].low : signals[signal].high);
        total.high += weight * (weight > 0 ? signals[signal].high : signals[signal].low);
    }
    return total;
}

Range product_of(const Range& left, const Range& right) {
    const auto [low, high] = std::minmax<Exact>({left.low * right.low, left.low * right.high,
                                                 left.high * right.low, left.high * right.high});
    return {low, high};
}

Exact floored(const Exact& value, std::int64_t places) {
    const Exact wide = shifted(value, places);
    mpz_class whole;
    mpz_fdiv_q(whole.get_mpz_t(), wide.get_num_mpz_t(), wide.get_den_mpz_t());
    return shifted(whole, -places);
}

Kind kind_named(const Json& name) {
    constexpr std::array names{"sum", "product", "sigmoid", "tanh", "exp", "reciprocal"};
    const auto* const found = std::ranges::find(names, name.get<std::string>());
    if (found == names.end()) refuse("function", name, "is not one that the verifier knows");
    return static_cast<Kind>(found - names.begin());
}

Datapath::Datapath(const Json& datapath, Horizon ticks)
    : registers(list_of(datapath, "registers").size()) {
    allow_fields(datapath, {"registers", "inputs", "lets", "tables"});
    for (const Json& table : list_of(datapath, "tables")) tables.emplace_back(table);
    for (const Json& own : list_of(datapath, "registers")) {
        allow_fields(own, {"width", "fraction", "init", "checked", "sum"});
        const Exact init = shifted(code_of(own.at("init")), -fraction_of(own));
        const Range range{0, std::min<Exact>(1, capacity_of(own, false).high)};
        require(range.holds({init, init}), "a register cannot hold its initial value");
        add({Operation::state, fraction_of(own), {init}}, range);
    }
    for (const Json& input : list_of(datapath, "inputs")) {
        allow_fields(input, {"width", "fraction", "first", "last"});
        const Range range{shifted(code_of(input.at("first")), -fraction_of(input)),
                          shifted(code_of(input.at("last")), -fraction_of(input))};
        require(range.low <= range.high && capacity_of(input, false).holds(range),
                "an input cannot hold its codes");
        add({Operation::input, fraction_of(input)}, range);
    }
    for (const Json& let : list_of(datapath, "lets")) add_let(let);
    const std::size_t readable = signals.size();
    for (const Json& own : list_of(datapath, "registers")) {
        add({Operation::clamp, fraction_of(own), read_sum(own.at("sum"), readable)}, {0, 1});
        signals.back().is_checked = own.value("checked", false);
    }
    count_places(ticks);
}

void Datapath::add(Signal signal, Range range) {
    ranges.push_back(std::move(range));
    signals.push_back(std::move(signal));
}

Affine Datapath::read_sum(const Json& sum, std::size_t readable) const {
    allow_fields(sum, {"width", "fraction", "constant", "addends"});
    const std::int64_t fraction = fraction_of(sum);
    Affine total{shifted(code_of(sum.at("constant")), -fraction)};
    for (const Json& addend : list_of(sum, "addends")) {
        require_length(addend, 3);
        const std::size_t read = index_of(addend.at(0), readable);
        const std::int64_t shift = integer_of(addend.at(2), 0, most_bits);
        total.weights[read] +=
            shifted(code_of(addend.at(1)), shift + signals[read].fraction - fraction);
    }
    require(capacity_of(sum, true).holds(total.range(ranges)), "a sum may overflow its width");
    return total;
}

void Datapath::add_let(const Json& let) {
    const std::string operation = let.at("operation");
    Signal made{Operation::product, fraction_of(let)};
    Range range{0, 1};
    std::vector<std::string_view> fields{"operation", "width", "fraction", "signed"};
    if (operation == "product") {
        fields.insert(fields.end(), {"left", "right", "constant"});
        const std::size_t left = index_of(let.at("left"), signals.size());
        const std::size_t right = index_of(let.at("right"), signals.size());
        made.operands = {left, right};
        const Exact added = made.total.constant =
            shifted(code_of(let.at("constant")), -signals[left].fraction - signals[right].fraction);
        const auto [low, high] = product_of(ranges[left], ranges[right]);
        range = {floored(low + added, made.fraction), floored(high + added, made.fraction)};
    } else {
        fields.emplace_back("sum");
        made.total = read_sum(let.at("sum"), signals.size());
        made.operation = operation == "clamp" ? Operation::clamp : Operation::sum;
        if (operation == "sum") {
            const auto [low, high] = made.total.range(ranges);
            range = {floored(low, made.fraction), floored(high, made.fraction)};
        } else if (operation != "clamp") {
            fields.emplace_back("table");
            made.operation = Operation::curve;
            made.table = index_of(let.at("table"), tables.size());
            require(operation == "curve" && tables[made.table].fraction == made.fraction,
                    "a let is no sum, product, clamp or curve with its table's fraction bits");
        }
    }
    allow_fields(let, fields);
    require(capacity_of(let, let.value("signed", false)).holds(range),
            "a let may overflow its width");
    add(std::move(made), range);
}

// Counts the binary places that each total can have, tick by tick, until they stop growing.
void Datapath::count_places(Horizon ticks) {
    std::vector<std::int64_t> of_totals(signals.size());
    std::vector<std::int64_t> places(signals.size());
    for (std::size_t i = 0; i < registers; ++i) places[i] = places_of(signals[i].total.constant);
    double work = 0;
    bool grows = true;
    for (std::uint64_t tick = 0; tick != ticks && std::exchange(grows, false); ++tick) {
        for (std::size_t i = registers; i < signals.size(); ++i) {
            const Signal& own = signals[i];
            std::int64_t& most = of_totals[i] = places_of(own.total.constant);
            for (const auto& [read, weight] : own.total.weights)
                most = std::max(most, places[read] + places_of(weight));
            if (own.operation == Operation::product)
                most = std::max(most, places[own.operands[0]] + places[own.operands[1]]);
            if (own.operation == Operation::input || own.operation == Operation::curve)
                most = own.fraction;
            // A clamp may turn a larger integer into 1.
            if (most > no_places / 2 && own.operation == Operation::clamp)
                most = std::max<std::int64_t>(most, 0);
            places[i] = std::min(most, own.fraction);
            limit_work(work += 50 * static_cast<double>(own.total.weights.size() + 1));
        }
        for (std::size_t i = 0; i < registers; ++i) {
            grows |= places[next_of(i)] > std::max(places[i], no_places / 2);
            places[i] = std::max(places[i], places[next_of(i)]);
        }
    }
    for (std::size_t i = 0; i < signals.size(); ++i) {
        signals[i].places = places[i];
        if (of_totals[i] <= signals[i].fraction) continue;
        require(!signals[i].is_checked, "a register may run out of places within the horizon");
        signals[i].cut = shifted(1, -signals[i].fraction) - shifted(1, -of_totals[i]);
    }
}

// If all terms that vary are multiples of the last place, the same bits are dropped every time.
Range Datapath::cut_of(const Signal& sum, const std::vector<Range>& known) const {
    Exact constant = sum.total.constant;
    for (const auto& [read, weight] : sum.total.weights) {
        if (known[read].low == known[read].high) {
            constant += weight * known[read].low;
        } else if (signals[read].places + places_of(weight) > sum.fraction) {
            return {0, sum.cut};
        }
    }
    constant -= floored(constant, sum.fraction);
    return {constant, constant};
}

}  // namespace verifier
