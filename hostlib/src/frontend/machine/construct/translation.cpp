#include <algorithm>

#include "frontend/machine/construct/translators.hpp"
#include "frontend/machine/determinise.hpp"
#include "satlin/machine/interpreter.hpp"

namespace satlin {
namespace {

std::vector<ProgramStack> stacks_for(const Machine& machine) {
    const auto symbols = static_cast<Symbol>(symbols_of(machine).size());
    std::vector<ProgramStack> stacks;
    if (const auto* turing = std::get_if<TuringMachine>(&machine)) {
        for (std::size_t i = 1; i <= turing->tapes; ++i) {
            const std::string number = turing->tapes == 1 ? "" : std::to_string(i);
            stacks.push_back({.name = "left" + number, .symbols = symbols, .takes_input = false});
            stacks.push_back({"right" + number, symbols});
        }
    } else if (const auto* automaton = std::get_if<Automaton>(&machine)) {
        stacks.push_back({"word", symbols + 1, true});
        const auto pushdown = static_cast<Symbol>(automaton->stack_symbols.size());
        if (pushdown > 0) stacks.push_back({"pushdown", pushdown + 1, true});
    } else {
        for (std::size_t i = 1; i <= std::get<StackMachine>(machine).stacks; ++i) {
            stacks.push_back({"stack" + std::to_string(i), symbols + 1, true});
        }
    }
    return stacks;
}

Symbol take_top(Word& stack) {
    if (stack.empty()) return 0;
    const Symbol top = stack.front();
    stack.erase(stack.begin());
    return top;
}

}  // namespace

std::optional<StackConfiguration> Correspondence::lower(const Configuration& configuration,
                                                        StateId at) const {
    const std::optional<Landmark>& landmark = landmarks.at(at);
    if (!landmark || landmark->state != configuration.state) return std::nullopt;
    StackConfiguration lowered{at, configuration.stacks};
    for (Word& stack : lowered.stacks) {
        for (Symbol& symbol : stack) symbol += offset;
    }
    for (const Tape& tape : configuration.tapes) {
        auto [left, right] = halves(tape);
        if (landmark->head == Landmark::Head::left) left.insert(left.begin(), take_top(right));
        if (landmark->head == Landmark::Head::held && take_top(right) != landmark->held) {
            return std::nullopt;
        }
        drop_trailing_zeros(left);
        lowered.stacks.push_back(std::move(left));
        lowered.stacks.push_back(std::move(right));
    }
    return lowered;
}

std::optional<Configuration> Correspondence::lift(StackConfiguration configuration) const {
    const std::optional<Landmark>& landmark = landmarks.at(configuration.state);
    if (!landmark) return std::nullopt;
    std::vector<Word>& stacks = configuration.stacks;
    for (Word& stack : stacks) {
        for (Symbol& symbol : stack) {
            if (symbol < offset) return std::nullopt;
            symbol -= offset;
        }
    }
    if (!has_tapes) return Configuration{landmark->state, {}, std::move(stacks)};
    Configuration lifted{landmark->state};
    for (std::size_t i = 0; i < stacks.size(); i += 2) {
        Word& left = stacks[i];
        Word& right = stacks[i + 1];
        if (landmark->head == Landmark::Head::left) right.insert(right.begin(), take_top(left));
        if (landmark->head == Landmark::Head::held) right.insert(right.begin(), landmark->held);
        lifted.tapes.push_back(joined(left, right));
    }
    return lifted;
}

Draft::Draft(const Machine& machine) : states_(states_of(machine)) {
    made_.program.stacks = stacks_for(machine);
    if (is_recogniser(machine)) made_.program.outputs = {"accept"};
    made_.correspondence.has_tapes = std::holds_alternative<TuringMachine>(machine);
    made_.correspondence.offset = made_.correspondence.has_tapes ? 0 : 1;
}

NodeId Draft::mark(NodeId id, const Landmark& landmark) {
    made_.correspondence.landmarks.resize(made_.program.nodes.size());
    made_.correspondence.landmarks[id] = landmark;
    if (landmark.accepted && !made_.program.outputs.empty()) made_.program.nodes[id].outputs = 1;
    return id;
}

NodeId Draft::add_landmark(std::string name, Landmark landmark, Read read) {
    const MachineState& state = states_[landmark.state];
    if (!state.halts) return mark(made_.program.add(std::move(name), read), landmark);
    landmark.halted = true;
    landmark.accepted = state.accepts;
    return mark(made_.program.add_halting(std::move(name)), landmark);
}

NodeId Draft::stop(StateId state, bool accepted) {
    const auto [place, is_new] = stops_.try_emplace({state, accepted});
    if (is_new) {
        const std::string name = state_name(state) + (accepted ? "_accepts" : "_stops");
        place->second = mark(made_.program.add_halting(name),
                             {.state = state, .halted = true, .stuck = true, .accepted = accepted});
    }
    return place->second;
}

Translation Draft::finish(NodeId start) && {
    made_.program.start = made_.correspondence.start = start;
    made_.correspondence.landmarks.resize(made_.program.nodes.size());
    return std::move(made_);
}

Translation translate(const Machine& machine) {
    const auto* turing = std::get_if<TuringMachine>(&machine);
    if (turing != nullptr && turing->tapes == 1 && !is_nondeterministic(machine)) {
        return translate_one_tape(*turing, Draft(machine));
    }
    const auto* automaton = std::get_if<Automaton>(&machine);
    if (automaton != nullptr && is_dfa(*automaton))
        return translate_dfa(*automaton, Draft(machine));
    return translate_general(machine);
}

}  // namespace satlin
