#include "satlin/machine/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace satlin {
namespace {

bool is_marked(Symbol symbol) {
    return symbol != 0;
}

bool has_long_names(const std::vector<std::string>& symbols) {
    const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
    return std::ranges::any_of(symbols, [&](const std::string& name) {
        return std::ranges::count_if(name, starts_character) > 1;
    });
}

std::string render_tape(const std::vector<std::string>& symbols, const Tape& tape) {
    auto [left, right] = halves(tape);
    std::ranges::reverse(left);
    if (right.empty()) right.push_back(0);
    return fmt::format("{}[{}]{}", word_text(symbols, left), symbols[right[0]],
                       word_text(symbols, {right.begin() + 1, right.end()}));
}

}  // namespace

Tape trimmed(Word cells, std::int64_t head) {
    cells.erase(std::find_if(cells.rbegin(), cells.rend(), is_marked).base(), cells.end());
    if (cells.empty()) return {};
    const auto first = std::ranges::find_if(cells, is_marked);
    head -= first - cells.begin();
    cells.erase(cells.begin(), first);
    return {std::move(cells), head};
}

std::pair<Word, Word> halves(const Tape& tape) {
    const auto size = static_cast<std::int64_t>(tape.cells.size());
    const auto cell = [&](std::int64_t at) { return at >= 0 && at < size ? tape.cells[at] : 0; };
    Word left;
    Word right;
    for (std::int64_t at = tape.head - 1; at >= 0; --at) left.push_back(cell(at));
    for (std::int64_t at = tape.head; at < size; ++at) right.push_back(cell(at));
    return {std::move(left), std::move(right)};
}

Tape joined(const Word& left, const Word& right) {
    Word cells(left.rbegin(), left.rend());
    cells.insert(cells.end(), right.begin(), right.end());
    return trimmed(std::move(cells), static_cast<std::int64_t>(left.size()));
}

Configuration start_configuration(const Machine& machine, const MachineInput& input) {
    Configuration start{std::visit([](const auto& any) { return any.start; }, machine)};
    if (const auto* turing = std::get_if<TuringMachine>(&machine)) {
        start.tapes.resize(turing->tapes);
        start.tapes[0] = trimmed(input.word, static_cast<std::int64_t>(input.head));
        return start;
    }
    start.stacks.push_back(input.word);
    if (const auto* stack_machine = std::get_if<StackMachine>(&machine)) {
        start.stacks.resize(stack_machine->stacks);
    } else if (const auto& automaton = std::get<Automaton>(machine);
               !automaton.stack_symbols.empty()) {
        start.stacks.push_back(automaton.initial_stack);
    }
    return start;
}

const std::vector<MachineState>& states_of(const Machine& machine) {
    return *std::visit([](const auto& any) { return &any.states; }, machine);
}

const std::vector<std::string>& symbols_of(const Machine& machine) {
    static const std::vector<std::string> bits{"0", "1"};
    if (const auto* turing = std::get_if<TuringMachine>(&machine)) return turing->symbols;
    if (const auto* automaton = std::get_if<Automaton>(&machine)) return automaton->symbols;
    return bits;
}

Word input_symbols_of(const Machine& machine) {
    if (const auto* turing = std::get_if<TuringMachine>(&machine)) return turing->input_symbols;
    Word all(symbols_of(machine).size());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

bool is_recogniser(const Machine& machine) {
    if (const auto* turing = std::get_if<TuringMachine>(&machine)) return turing->is_recogniser;
    const auto* stack_machine = std::get_if<StackMachine>(&machine);
    return stack_machine == nullptr || stack_machine->is_recogniser;
}

std::string word_text(const std::vector<std::string>& symbols, const Word& word) {
    const bool spaced = has_long_names(symbols);
    std::string text;
    for (const Symbol symbol : word) {
        if (spaced && !text.empty()) text += ' ';
        text += symbols.at(symbol);
    }
    return text;
}

Snapshot make_snapshot(const Machine& machine, Configuration configuration, std::uint64_t steps,
                       bool halted) {
    const MachineState& state = states_of(machine).at(configuration.state);
    const bool has_tape = !configuration.tapes.empty();
    const Word& word = has_tape ? configuration.tapes[0].cells : configuration.stacks.at(0);
    const bool input_remains = std::holds_alternative<Automaton>(machine) && !word.empty();
    Snapshot snapshot{.steps = steps,
                      .halted = halted,
                      .accepted = halted && state.accepts && !input_remains,
                      .state = state.name,
                      .tape = word_text(symbols_of(machine), word),
                      .nonblank = word.size()};
    if (has_tape) snapshot.nonblank = std::ranges::count_if(word, is_marked);
    snapshot.configuration = std::move(configuration);
    return snapshot;
}

std::string render(const Machine& machine, const Snapshot& snapshot) {
    const auto* automaton = std::get_if<Automaton>(&machine);
    std::vector<std::string> parts;
    for (const Tape& tape : snapshot.configuration.tapes) {
        parts.push_back(render_tape(symbols_of(machine), tape));
    }
    for (const Word& stack : snapshot.configuration.stacks) {
        const bool is_pushdown = automaton != nullptr && !parts.empty();
        const auto& symbols = is_pushdown ? automaton->stack_symbols : symbols_of(machine);
        parts.push_back(stack.empty() ? "(empty)" : word_text(symbols, stack));
    }
    return fmt::format("{:>6}  {:<8}  {}", snapshot.steps, snapshot.state, fmt::join(parts, " | "));
}

}  // namespace satlin
