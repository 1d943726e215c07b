#include <algorithm>
#include <map>

#include "verify/nets/pairing.hpp"

namespace satlin::checking {
namespace {

constexpr std::uint64_t work_allowed = 5'000'000;

/// Sorts the neurons of both nets into classes whose members are equal at every tick: they start
/// equal, and have the same form when each neuron is replaced by its class.
class Classes {
public:
    explicit Classes(const Pairing& pairing) : pairing_(pairing) {
        std::map<Rational, std::uint32_t> numbers;
        for (const Net* net : {&pairing.reference, &pairing.net}) {
            for (const Neuron& neuron : net->neurons) {
                classes_.push_back(numbers.try_emplace(neuron.init, numbers.size()).first->second);
            }
        }
        count_ = numbers.size();
    }

    bool are_equal(std::size_t theirs, std::size_t ours) const {
        return classes_[theirs] == classes_[pairing_.reference.neurons.size() + ours];
    }

    /// Splits the classes whose members' forms differ, and returns whether there were any.
    bool refine() {
        numbers_.clear();
        next_.clear();
        classify(pairing_.reference, nullptr);
        classify(pairing_.net, &pairing_.inputs);
        if (is_exhausted()) return true;
        classes_.swap(next_);
        return std::exchange(count_, numbers_.size()) != numbers_.size();
    }

    bool is_exhausted() const { return work_ > work_allowed; }

private:
    using Key = std::tuple<std::uint32_t, Rational, std::vector<std::pair<Signal, Rational>>>;

    void classify(const Net& net, const std::vector<std::size_t>* inputs) {
        const std::size_t first = next_.size();
        std::vector<Form> lets;
        const auto over_classes = [&](const Form& form) {
            Form result = form.bias;
            for (auto [source, weight] : form.terms) {
                if (source.kind == Signal::Kind::let) {
                    result += weight * lets[source.index];
                    continue;
                }
                if (source.kind == Signal::Kind::neuron)
                    source.index = classes_[first + source.index];
                if (source.kind == Signal::Kind::input && inputs != nullptr) {
                    source.index = (*inputs)[source.index];
                }
                result.terms.push_back({source, std::move(weight)});
            }
            work_ += 1 + result.terms.size();
            result.normalise();
            return result;
        };
        for (std::size_t i = 0; i < net.lets.size() && !is_exhausted(); ++i) {
            lets.push_back(over_classes(net.lets[i].form));
        }
        for (std::size_t i = 0; i < net.neurons.size() && !is_exhausted(); ++i) {
            const Form form = over_classes(net.neurons[i].form);
            Key key{classes_[first + i], form.bias, {}};
            for (const Term& term : form.terms)
                std::get<2>(key).emplace_back(term.source, term.weight);
            next_.push_back(numbers_.try_emplace(std::move(key), numbers_.size()).first->second);
        }
    }

    const Pairing& pairing_;
    /// The reference's neurons, and then the other net's.
    std::vector<std::uint32_t> classes_;
    std::vector<std::uint32_t> next_;
    std::map<Key, std::uint32_t> numbers_;
    std::size_t count_ = 0;
    std::uint64_t work_ = 0;
};

bool are_identical(const Pairing& pairing) {
    const Net& left = pairing.reference;
    const Net& right = pairing.net;
    return left.neurons == right.neurons && left.lets == right.lets && left.halt == right.halt &&
           std::ranges::is_sorted(pairing.inputs) &&
           std::ranges::all_of(pairing.watched,
                               [](auto pair) { return pair.first == pair.second; });
}

}  // namespace

bool have_same_equations(const Pairing& pairing) {
    const std::optional<std::size_t>& their_halt = pairing.reference.halt;
    const std::optional<std::size_t>& our_halt = pairing.net.halt;
    if (pairing.bits || their_halt.has_value() != our_halt.has_value()) return false;
    if (are_identical(pairing)) return true;
    if (!pairing.reference.is_first_order() || !pairing.net.is_first_order()) return false;

    auto pairs = pairing.watched;
    if (their_halt && our_halt) pairs.emplace_back(*their_halt, *our_halt);
    Classes classes(pairing);
    const auto are_equal = [&](auto pair) { return classes.are_equal(pair.first, pair.second); };
    while (std::ranges::all_of(pairs, are_equal) && !classes.is_exhausted()) {
        if (!classes.refine()) return true;
    }
    return false;
}

}  // namespace satlin::checking
