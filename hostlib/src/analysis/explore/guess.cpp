// Guesses stack claims from the proof's own failures. A neuron whose value grows long starts a
// stack, one that its deep digits reach becomes a copy, and a digit that is pushed joins its
// digits. Each stack is the plain sum of its copies. Only a proof that succeeds has any effect.

#include "analysis/explore/guess.hpp"

#include <algorithm>
#include <set>

#include "analysis/explore/trial.hpp"

namespace satlin::exploring {
namespace {

constexpr std::size_t most_guessed_stacks = 16;
constexpr Bits most_digit_bits = 8;
constexpr Bits least_long_bits = 8;
/// The digit size that is tried for a stack that is only popped, besides any that weights suggest.
constexpr Bits usual_digit_bits = 2;

/// By neuron: the fraction bits that its weights can add. For a push, that is the size of a digit.
std::vector<Bits> places_added(const Net& net) {
    std::vector<Bits> of_lets;
    const auto places = [&](const Form& form) {
        Bits most = form.bias == 0 ? -point : -lowest_bit(form.bias);
        for (const auto& [source, weight] : form.terms) {
            const Bits own = source.kind == Signal::Kind::let ? of_lets[source.index] : 0;
            most = std::max(most, own - lowest_bit(weight));
        }
        return most;
    };
    for (const Let& let : net.lets) of_lets.push_back(places(let.form));
    std::vector<Bits> of_neurons;
    of_neurons.reserve(net.neurons.size());
    for (const Neuron& neuron : net.neurons) of_neurons.push_back(places(neuron.form));
    return of_neurons;
}

std::uint64_t terms_in(const Net& net) {
    std::uint64_t terms = net.slots();
    for (const Let& let : net.lets) terms += let.form.terms.size();
    for (const Neuron& neuron : net.neurons) terms += neuron.form.terms.size();
    return terms;
}

class Guesser {
public:
    Guesser(Net net, const Range& input_range)
        : net_(std::move(net)),
          input_range_(input_range),
          added_(places_added(net_)),
          setting_up_(1'000 + 4 * terms_in(net_)) {
        for (const Bits places : added_)
            trial_.longest.push_back(std::max(least_long_bits, 2 * places));
        trial_.work_left = 2'000'000 + 4'000 * net_.slots() + 100 * setting_up_;
    }

    std::optional<TickGraph> run() {
        for (const Bits digit_bits : likely_digit_bits()) {
            default_digit_bits_ = digit_bits;
            for (std::uint32_t memory = 0; memory <= max_memory; ++memory) {
                try {
                    return learn_until_proved(memory);
                } catch (const TooLarge&) {
                    break;
                } catch (const Unproved&) {
                    // The net may act on a digit some ticks after reading it.
                }
            }
            if (!used_default_) break;
        }
        return std::nullopt;
    }

private:
    std::set<Bits> likely_digit_bits() const {
        std::set<Bits> likely{usual_digit_bits};
        for (const Bits places : added_) {
            if (places > 0 && places <= most_digit_bits) likely.insert(places);
        }
        return likely;
    }

    TickGraph learn_until_proved(std::uint32_t memory) {
        net_.stacks.clear();
        for (std::uint32_t i = 0; i < net_.neurons.size(); ++i) {
            if (fraction_bits(net_.neurons[i].init) > trial_.longest[i]) start_stack(i);
        }
        while (trial_.work_left > setting_up_) {
            trial_.work_left -= setting_up_;
            try {
                return explore_guess(net_, input_range_, memory, trial_);
            } catch (const Lack& lack) {
                if (lack.kind == Lack::Kind::stack) start_stack(lack.item);
                if (lack.kind == Lack::Kind::copy) add_copy(lack.stack, lack.item);
                if (lack.kind == Lack::Kind::digit) add_digit(net_.stacks[lack.stack], lack.item);
            }
        }
        throw TooLarge("the guesses took too long");
    }

    void start_stack(std::uint32_t neuron) {
        if (net_.stacks.size() == most_guessed_stacks) throw TooLarge("too many stacks");
        used_default_ = used_default_ || added_[neuron] <= 0;
        const Bits digit_bits = added_[neuron] > 0 ? added_[neuron] : default_digit_bits_;
        if (digit_bits > most_digit_bits) throw TooLarge("too long a digit");
        join(net_.stacks.emplace_back(StackClaim{.base = 1U << digit_bits}), neuron);
    }

    /// A neuron that is another stack's copy shows that the two are one.
    void add_copy(std::size_t stack, std::uint32_t neuron) {
        const auto owner = std::ranges::find_if(net_.stacks, [&](const StackClaim& claim) {
            return std::ranges::count(claim.copies, neuron) > 0;
        });
        StackClaim& claim = net_.stacks[stack];
        if (owner == net_.stacks.end()) return join(claim, neuron);
        if (&*owner == &claim || owner->base != claim.base) throw Unproved("not a stack");
        for (const std::size_t copy : owner->copies) join(claim, copy);
        for (const std::uint32_t digit : owner->digits) add_digit(claim, digit);
        net_.stacks.erase(owner);
    }

    void join(StackClaim& claim, std::size_t neuron) const {
        claim.copies.push_back(neuron);
        claim.value += neuron_signal(neuron);
        const Rational& init = net_.neurons[neuron].init;
        for (const std::uint32_t digit : stack_digits(init, claim.base).value_or(Digits{}))
            add_digit(claim, digit);
    }

    static void add_digit(StackClaim& claim, std::uint32_t digit) {
        const auto place = std::ranges::lower_bound(claim.digits, digit);
        if (place == claim.digits.end() || *place != digit) claim.digits.insert(place, digit);
    }

    Net net_;
    const Range& input_range_;
    std::vector<Bits> added_;
    /// The work that an attempt takes before its first tick.
    std::uint64_t setting_up_;
    Trial trial_;
    /// For a stack whose first copy pushes nothing.
    Bits default_digit_bits_ = usual_digit_bits;
    bool used_default_ = false;
};

}  // namespace

std::optional<TickGraph> guess_graph(Net net, const Range& input_range) {
    return Guesser(std::move(net), input_range).run();
}

}  // namespace satlin::exploring
