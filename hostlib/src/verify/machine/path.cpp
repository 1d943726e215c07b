#include "verify/machine/path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace satlin::proof {
namespace {

/// A sum in terms of the stacks' codes at the start of the step.
struct Affine {
    Rational offset;
    /// By stack, where not 0.
    std::vector<std::pair<std::size_t, Rational>> slopes;
    /// If the sum reads only one stack: that stack, and the sum in SMT-LIB for its ledger.
    std::optional<std::size_t> ledger;
    std::string text;
};

Affine to_affine(const Sum& sum, const Path& path) {
    const std::vector<Flow>& flows = path.flows;
    Affine affine{sum.constant, {}, flows[sum.terms[0].first].stack};
    for (const auto& [index, weight] : sum.terms) {
        const Flow& flow = flows[index];
        affine.offset += weight * flow.offset;
        const auto same = std::ranges::find_if(
            affine.slopes, [&](const auto& slope) { return slope.first == flow.stack; });
        if (same == affine.slopes.end()) {
            affine.slopes.emplace_back(flow.stack, weight * flow.slope);
        } else {
            same->second += weight * flow.slope;
        }
        if (affine.ledger != flow.stack) affine.ledger.reset();
    }
    if (path.ledgers.empty()) return affine;
    affine.text = "(+ " + smt(sum.constant);
    for (const auto& [index, weight] : sum.terms)
        affine.text += fmt::format(" (* {} v{})", smt(weight), flows[index].variable);
    affine.text += ')';
    return affine;
}

void add_range(Range& range, const Rational& slope, const Range& of) {
    range.low += slope * (slope > 0 ? of.low : of.high);
    range.high += slope * (slope > 0 ? of.high : of.low);
}

/// The clamps of one tick that depend on the stacks.
class Clamps {
public:
    Clamps(const Net& net, std::size_t max_depth, std::size_t most, std::vector<Path>& next)
        : net_(net), max_depth_(max_depth), next_(next) {
        sums_.reserve(most);
    }

    void add(std::size_t neuron, Affine sum) { sums_.emplace_back(neuron, std::move(sum)); }

    /// Decides the clamps from `first` on.
    void decide(Path path, std::size_t first = 0) {
        for (std::size_t i = first; i < sums_.size(); ++i) {
            const auto& [neuron, sum] = sums_[i];
            while (!settle(path, neuron, sum)) {
                decide(path.split(widest_stack(path, neuron, sum)), i);
            }
        }
        std::ranges::sort(path.constants, {}, &SparseState::value_type::first);
        next_.push_back(std::move(path));
    }

private:
    static bool settle(Path& path, std::size_t neuron, const Affine& sum) {
        Range range{sum.offset, sum.offset};
        for (const auto& [stack, slope] : sum.slopes) {
            add_range(range, slope, path.known[stack].bounds());
        }
        if (range.high <= 0 || range.low >= 1 || range.low == range.high) {
            const Rational value = saturate(range.low);
            if (sum.ledger && !path.ledgers.empty())
                path.ledgers[*sum.ledger].claim(sum.text, value);
            if (value != 0) path.constants.emplace_back(neuron, value);
            return true;
        }
        if (range.low < 0 || range.high > 1 || !sum.ledger) return false;
        const std::size_t variable =
            path.ledgers.empty() ? 0 : path.ledgers[*sum.ledger].define(sum.text);
        path.flows.push_back({neuron, *sum.ledger, sum.offset, sum.slopes[0].second, variable});
        return true;
    }

    /// The stack that adds the most to the width of the sum's range.
    std::size_t widest_stack(const Path& path, std::size_t neuron, const Affine& sum) const {
        const auto width = [&](const auto& slope) -> Rational {
            const Range& bounds = path.known[slope.first].bounds();
            return abs(slope.second) * (bounds.high - bounds.low);
        };
        const std::size_t stack = std::ranges::max_element(sum.slopes, {}, width)->first;
        if (path.known[stack].prefix().size() < max_depth_) return stack;
        throw Failure{fmt::format("the tops of the stacks do not decide the clamp of {}",
                                  net_.neurons[neuron].name),
                      path.known};
    }

    const Net& net_;
    std::size_t max_depth_;
    std::vector<Path>& next_;
    std::vector<std::pair<std::size_t, Affine>> sums_;
};

}  // namespace

Path Path::split(std::size_t stack) {
    Path other = *this;
    other.known[stack] = known[stack].split();
    return other;
}

void tick(Path path, Summer& summer, const Net& net, std::span<const Rational> inputs,
          std::size_t max_depth, std::vector<Path>& next) {
    std::vector<Varying> varying;
    varying.reserve(path.flows.size());
    for (const Flow& flow : path.flows) {
        varying.push_back({flow.neuron, {flow.offset, flow.offset}});
        add_range(varying.back().range, flow.slope, path.known[flow.stack].bounds());
    }
    std::vector<Sum> sums = summer.sums(path.constants, varying, inputs);
    path.constants.clear();
    path.constants.reserve(sums.size());
    Clamps clamps(net, max_depth, sums.size(), next);
    for (Sum& sum : sums) {
        if (!sum.terms.empty()) {
            clamps.add(sum.neuron, to_affine(sum, path));
        } else if (sum.constant > 0) {
            if (sum.constant > 1) sum.constant = 1;
            path.constants.emplace_back(sum.neuron, std::move(sum.constant));
        }
    }
    path.flows.clear();
    clamps.decide(std::move(path));
}

bool covers(std::vector<const Turns*> parts, Turns whole) {
    std::optional<std::size_t> finer;
    bool is_inside_one = false;
    std::erase_if(parts, [&](const Turns* part) {
        std::optional<std::size_t> longer;
        for (std::size_t i = 0; i < whole.size(); ++i) {
            if (whole[i].starts_with((*part)[i])) continue;
            if (!(*part)[i].starts_with(whole[i])) return true;
            longer = i;
        }
        is_inside_one = is_inside_one || !longer;
        if (longer) finer = longer;
        return false;
    });
    if (is_inside_one || !finer) return is_inside_one;
    Turns other = whole;
    whole[*finer] += '0';
    other[*finer] += '1';
    return covers(parts, std::move(whole)) && covers(parts, std::move(other));
}

Turns turns_of(const std::vector<Known>& known) {
    Turns turns(known.size());
    std::ranges::transform(known, turns.begin(), &Known::turns);
    return turns;
}

Key& Key::add(std::size_t number) {
    for (; number >= 128; number /= 128) text += static_cast<char>(128 + number % 128);
    text += static_cast<char>(number);
    return *this;
}

Key& Key::add(const Word& word) {
    add(word.size());
    for (const Symbol symbol : word) add(symbol);
    return *this;
}

Key& Key::add(const std::vector<Known>& stacks) {
    for (const Known& known : stacks)
        add(known.prefix()).add(known.next().first).add(known.next().last);
    return *this;
}

Key& Key::add(const Path& path) {
    const auto digits = [](const Rational& value) { return value == 1 ? "" : value.get_str(32); };
    add(path.constants.size());
    for (const auto& [neuron, value] : path.constants) add(neuron).text += digits(value) + ';';
    add(path.flows.size());
    for (const Flow& flow : path.flows)
        add(flow.neuron).add(flow.stack).text +=
            digits(flow.offset) + ';' + digits(flow.slope) + ';';
    return *this;
}

void merge_equal(std::vector<Path>& paths) {
    std::unordered_set<std::string> seen;
    std::erase_if(paths, [&](const Path& path) {
        return !seen.insert(Key().add(path.known).add(path).text).second;
    });
}

}  // namespace satlin::proof
