#include <algorithm>
#include <array>

#include "frontend/machine/construct/universal_tag.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

// A is last, so that a single neuron says that a state reads it.
constexpr std::string_view alphabet = "01yA";
enum MinskySymbol : std::uint8_t { zero, one, y, a };

constexpr StateId start_state = 1;
/// Reading A in this state ends a tag step.
constexpr StateId last_state = 6;

/// For q1 to q7 on each symbol: what is written, the move, and the next state.
constexpr std::array<std::array<std::string_view, 4>, 7> table{{
    {"0L1", "1L2", "0L1", "1L1"},
    {"yR2", "AR2", "0L1", "yR6"},
    {"", "AL3", "yL3", "1L4"},
    {"yR5", "1L7", "yL4", "1L4"},
    {"yL3", "AR5", "yR5", "1R5"},
    {"AL3", "AR6", "yR6", "1R6"},
    {"yR6", "1R7", "0R7", "0R2"},
}};

// A letter's length is how many marks the machine passes on its way to the letter's production.
std::vector<std::size_t> letter_lengths(const TagSystem& system) {
    std::vector<std::size_t> lengths{1};
    for (std::size_t i = 0; i < system.productions.size(); ++i) {
        if (system.productions[i].empty()) {
            throw InputError("Minsky's machine cannot hold the empty production of '{}'",
                             system.letters.at(i));
        }
        lengths.push_back(lengths.back() + system.productions[i].size());
    }
    return lengths;
}

// From the left: a halting mark, the productions with everything reversed, and the word.
MachineInput minsky_tape(const TagSystem& system, const std::vector<std::size_t>& lengths) {
    if (system.word.size() < 2) {
        throw InputError("Minsky's machine needs a word of at least two letters");
    }
    Word tape{one, one, zero, one, zero, one};
    const auto append = [&](const Word& letters, Symbol digit, const Word& separator) {
        for (std::size_t i = 0; i < letters.size(); ++i) {
            if (i > 0) tape.insert(tape.end(), separator.begin(), separator.end());
            if (tape.size() + lengths.at(letters[i]) > max_tag_cells) {
                throw LimitError("the tag system needs more than {} cells of Minsky's tape",
                                 max_tag_cells);
            }
            tape.insert(tape.end(), lengths[letters[i]], digit);
        }
    };
    for (std::size_t i = system.productions.size(); i-- > 0;) {
        tape.insert(tape.end(), 2, one);
        append({system.productions[i].rbegin(), system.productions[i].rend()}, zero, {zero, one});
    }
    tape.insert(tape.end(), 2, one);
    const std::size_t head = tape.size();
    append(system.word, y, {a});
    return {std::move(tape), head};
}

// The neurons that are 1 when the last state reads A, and not when it reads the symbol below.
std::vector<std::size_t> find_step_marks(const CompiledMachine& compiled) {
    const auto reading = [&](Symbol symbol) {
        return compiled.encode({last_state, {Tape{{symbol}, 0}}, {}});
    };
    const std::vector<State> on_a = reading(a), on_y = reading(y);
    std::vector<std::size_t> marks;
    for (std::size_t way = 0; way < on_a.size(); ++way) {
        for (std::size_t n = 0; n < on_a[way].size(); ++n) {
            if (on_a[way][n] == 1 && on_y.at(way)[n] == 0) marks.push_back(n);
        }
    }
    return marks;
}

}  // namespace

TuringMachine minsky_machine() {
    TuringMachine machine;
    machine.start = start_state;
    for (const char symbol : alphabet) machine.symbols.emplace_back(1, symbol);
    machine.input_symbols = {zero, one, y, a};
    for (StateId state = 0; state < table.size(); ++state) {
        machine.states.push_back({fmt::format("q{}", state + 1)});
        for (Symbol read = 0; read < alphabet.size(); ++read) {
            const std::string_view rule = table[state][read];
            if (rule.empty()) continue;
            machine.rules.push_back({state,
                                     {read},
                                     {static_cast<Symbol>(alphabet.find(rule[0]))},
                                     {rule[1] == 'L' ? Move::left : Move::right},
                                     static_cast<StateId>(rule[2] - '1')});
        }
    }
    return machine;
}

UniversalTagSystem::UniversalTagSystem(TagSystem system)
    : system_(std::move(system)),
      lengths_(letter_lengths(system_)),
      compiled_(compile(minsky_machine(), minsky_tape(system_, lengths_))),
      step_marks_(find_step_marks(compiled_)) {}

std::optional<Word> UniversalTagSystem::decode(const State& state) const {
    const std::optional<Snapshot> snapshot = compiled_.decode(state, 0);
    if (!snapshot) return std::nullopt;
    const Word cells = halves(snapshot->configuration.tapes[0]).second;
    if (snapshot->configuration.state != last_state || cells.empty() || cells[0] != a) {
        return std::nullopt;
    }
    Word word;
    for (auto separator = cells.begin(); separator != cells.end();) {
        const auto next = std::find_if(separator + 1, cells.end(), [](Symbol s) { return s != y; });
        const auto letter =
            std::ranges::find(lengths_, static_cast<std::size_t>(next - separator - 1));
        if (*separator != a || letter == lengths_.end()) return std::nullopt;
        word.push_back(static_cast<Symbol>(letter - lengths_.begin()));
        separator = next;
    }
    return word;
}

}  // namespace satlin
