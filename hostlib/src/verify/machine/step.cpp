#include "verify/machine/step.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace satlin::proof {
namespace {

/// The neuron that holds a stack at the end of a step, and its value as a Flow has it.
struct Held {
    std::optional<std::size_t> neuron;
    Rational offset;
    Rational slope;
    std::string term = "0";
};

/// The net's state at the end of a step, with the stacks taken out.
struct Parts {
    SparseState constants;
    std::vector<Held> stacks;
};

class Step {
public:
    Step(const Setting& setting, Summer& summer, const Landmark& from, bool is_lead)
        : setting_(setting),
          edited_(setting.edited),
          codes_(setting.shapes.codes()),
          from_(from),
          is_lead_(is_lead),
          summer_(summer) {}

    std::vector<Arrival> run(const Shape& shape) && {
        const std::uint64_t ticks = is_lead_ ? edited_.lead_ticks : edited_.ticks_per_step;
        const bool guesses = edited_.guess && !is_lead_;
        std::vector<Path> paths{setting_.shapes.open(shape)};
        for (std::uint64_t done = 0; done < ticks;) {
            const std::uint64_t until = guesses ? done + edited_.ticks_per_guess : ticks;
            std::vector<Path> ones = guesses ? hold(paths, 1, done, until) : std::vector<Path>{};
            paths = hold(std::move(paths), 0, done, until);
            std::ranges::move(ones, std::back_inserter(paths));
            if (guesses) merge_equal(paths);
            done = until;
        }
        for (Path& path : paths) {
            if (setting_.limits.expired()) return {};
            arrive(std::move(path), true);
        }
        if (!setting_.limits.expired()) require_every_choice();
        return std::move(arrivals_);
    }

private:
    [[noreturn]] void fail(const Path& path, std::string_view what) const {
        const std::string& state = states_of(edited_.machine)[from_.state].name;
        throw Failure{is_lead_ ? fmt::format("at the start, {}", what)
                               : fmt::format("in a step from state {}, {}", state, what),
                      path.known};
    }

    /// Takes the ticks from `done` to `until` with the guess line, if any, at one value.
    std::vector<Path> hold(std::vector<Path> paths, int guess, std::uint64_t done,
                           std::uint64_t until) {
        const std::vector<Rational> inputs(edited_.net.inputs.size(), guess);
        for (; done < until; ++done) {
            std::vector<Path> next;
            for (Path& path : paths) {
                if (setting_.limits.expired()) return {};
                if (has_halted(path)) {
                    arrive(std::move(path), false);
                } else {
                    tick(std::move(path), summer_, edited_.net, inputs, setting_.max_depth, next);
                }
            }
            paths = std::move(next);
        }
        return paths;
    }

    bool has_halted(const Path& path) const {
        for (const Flow& flow : path.flows) {
            if (flow.neuron == edited_.net.halt)
                fail(path, "the halt neuron depends on a stack's contents");
        }
        return is_set(path.constants, edited_.net.halt);
    }

    Parts take_apart(const Path& path) const {
        Parts parts{.stacks = std::vector<Held>(codes_.size())};
        const auto place = [&](std::size_t neuron, const Rational& offset, const Flow* flow) {
            const std::optional<std::size_t> stack = setting_.shapes.stack_in(neuron);
            if (!stack && flow == nullptr) {
                parts.constants.emplace_back(neuron, offset);
            } else if (!stack || (flow != nullptr && flow->stack != *stack) ||
                       parts.stacks[*stack].neuron) {
                fail(path, fmt::format("{} can hold a stack that it should not",
                                       edited_.net.neurons[neuron].name));
            } else if (flow == nullptr) {
                parts.stacks[*stack] = {neuron, offset, 0, smt(offset)};
            } else {
                parts.stacks[*stack] = {neuron, offset, flow->slope,
                                        fmt::format("v{}", flow->variable)};
            }
        };
        for (const auto& [neuron, value] : path.constants) place(neuron, value, nullptr);
        for (const Flow& flow : path.flows) {
            const Known& known = path.known[flow.stack];
            if (!known.is_point()) {
                place(flow.neuron, flow.offset, &flow);
            } else if (const Rational value = flow.offset + flow.slope * known.bounds().low;
                       value != 0) {
                place(flow.neuron, value, nullptr);
            }
        }
        std::ranges::sort(parts.constants, {}, &SparseState::value_type::first);
        return parts;
    }

    /// The tops that the held stack may have, or nothing if the case must first be split. They are
    /// read from the holder's value, which the obligation then shows to be the machine's stack.
    std::optional<Tops> top_of(const Path& path, std::size_t stack, const Held& held,
                               const Rational& factor) const {
        if (!held.neuron) return Tops{};
        const TailCode& code = codes_[stack];
        const auto top_at = [&](const Rational& start) {
            const Rational value = (held.offset + held.slope * start) / factor;
            const auto above = std::ranges::upper_bound(code.offsets, value);
            return static_cast<std::uint32_t>(above - code.offsets.begin());
        };
        const Known& known = path.known[stack];
        const Tops top = code.alike(top_at(known.bounds().low), *held.neuron);
        if (top == code.alike(top_at(known.bounds().high), *held.neuron)) return top;
        if (known.prefix().size() < setting_.max_depth) return std::nullopt;
        fail(path, "the top of a stack cannot be read from its neuron");
    }

    /// Whether the holder has the machine's stack, and the same claim as a formula for Z3.
    std::pair<bool, std::string> compare(const Known& known, const TailCode& code, const Held& held,
                                         const Rational& factor, const Pile& pile) const {
        if (known.is_point()) {
            // A whole stack is known. A tape may have more blanks at its end in one than the other.
            Word expected = known_symbols(pile, known);
            std::optional<Word> actual = code.word(held.offset / factor);
            if (actual && edited_.correspondence.has_tapes) {
                drop_trailing_zeros(expected);
                drop_trailing_zeros(*actual);
            }
            return {actual == expected, actual == expected ? "true" : "false"};
        }
        Rational offset = 0;
        Rational slope = 1;
        for (std::size_t i = 0; i < pile.popped; ++i) {
            offset = (offset - code.offsets[known.prefix()[i]]) / code.scale;
            slope /= code.scale;
        }
        for (const Symbol symbol : pile.pushed) {
            offset = code.offsets[symbol] + code.scale * offset;
            slope *= code.scale;
        }
        offset *= factor;
        slope *= factor;
        return {offset == held.offset && slope == held.slope,
                fmt::format("(= {} (+ {} (* {} v0)))", held.term, smt(offset), smt(slope))};
    }

    void arrive(Path path, bool on_time) {
        while (const std::optional<std::size_t> stack = try_to_arrive(path, on_time)) {
            arrive(path.split(*stack), on_time);
        }
    }

    /// Returns a stack of which more must be known first, if there is one.
    std::optional<std::size_t> try_to_arrive(const Path& path, bool on_time) {
        Parts parts = take_apart(path);
        std::vector<Rational> factors;
        Shape shape{std::move(parts.constants), {}};
        for (std::size_t i = 0; i < codes_.size(); ++i) {
            factors.push_back(setting_.shapes.factor(shape.constants, i, parts.stacks[i].neuron));
            const std::optional<Tops> top = top_of(path, i, parts.stacks[i], factors[i]);
            if (!top) return i;
            shape.stacks.push_back({parts.stacks[i].neuron, *top});
        }
        const std::optional<Landmark> at = setting_.shapes.landmark(shape, factors);
        if (!at) fail(path, "the neurons may encode no configuration of the machine");
        if (at->halted != has_halted(path) || !(on_time || at->stuck)) {
            fail(path, "the halt neuron does not rise just when the machine halts");
        }

        SymbolicMachine machine(edited_.machine, setting_.rules, path.known);
        std::vector<Outcome> outcomes =
            is_lead_ ? std::vector{machine.unchanged(from_)} : machine.outcomes(from_);
        for (Outcome& outcome : outcomes) {
            if (is_same_place(*at, outcome.at)) machine.align(outcome, at->head);
        }
        if (machine.wanted) return machine.wanted;
        outcomes_to_arrival(path, {std::move(shape), {.at = *at}}, parts.stacks, factors, outcomes);
        return std::nullopt;
    }

    /// If the machine has a choice, `compare` picks the rule that the net took and Z3 confirms it.
    /// Otherwise Z3 alone judges the stacks.
    void outcomes_to_arrival(const Path& path, Arrival arrival, const std::vector<Held>& held,
                             const std::vector<Rational>& factors,
                             const std::vector<Outcome>& outcomes) {
        const Landmark at = arrival.outcome.at;
        Choice choice{.known = path.known};
        for (const Outcome& outcome : outcomes) {
            bool fits = is_same_place(at, outcome.at) &&
                        (at.head != Landmark::Head::held || at.held == outcome.at.held);
            std::vector<std::string> obligations;
            for (std::size_t i = 0; fits && i < codes_.size(); ++i) {
                const auto [agrees, goal] =
                    compare(path.known[i], codes_[i], held[i], factors[i], outcome.piles[i]);
                fits = agrees || outcomes.size() == 1;
                obligations.push_back(path.ledgers[i].obligation(path.known[i].bounds(), goal));
            }
            (fits ? choice.taken : choice.missed).push_back(outcome.rule);
            if (!fits) continue;
            arrival.obligations = std::move(obligations);
            arrival.outcome = outcome;
        }
        if (choice.taken.empty()) fail(path, "the net reaches a configuration that no rule gives");
        arrival.outcome.at = at;
        arrival.known = path.known;
        arrivals_.push_back(std::move(arrival));
        if (edited_.guess || outcomes.size() > 1) choices_.push_back(std::move(choice));
    }

    /// Wherever a rule applies, some guesses must make the net take it.
    void require_every_choice() const {
        std::vector<Turns> turns(choices_.size());
        std::map<std::size_t, std::vector<const Turns*>> takers;
        for (std::size_t i = 0; i < choices_.size(); ++i) {
            turns[i] = turns_of(choices_[i].known);
            for (const std::size_t rule : choices_[i].taken) takers[rule].push_back(&turns[i]);
        }
        for (std::size_t i = 0; i < choices_.size(); ++i) {
            for (const std::size_t rule : choices_[i].missed) {
                if (covers(takers[rule], turns[i])) continue;
                fail({.known = choices_[i].known}, "no guesses take one of the rules");
            }
        }
    }

    /// The rules that apply in a case.
    struct Choice {
        std::vector<Known> known;
        std::vector<std::size_t> taken;
        std::vector<std::size_t> missed;
    };

    const Setting& setting_;
    const CompiledMachine& edited_;
    const std::vector<TailCode>& codes_;
    Landmark from_;
    bool is_lead_;
    Summer& summer_;
    std::vector<Arrival> arrivals_;
    std::vector<Choice> choices_;
};

}  // namespace

std::vector<Arrival> take_step(const Setting& setting, Summer& summer, const Shape& shape,
                               const Landmark& from, bool is_lead) {
    return Step(setting, summer, from, is_lead).run(shape);
}

}  // namespace satlin::proof
