#include "satlin/formats/bbchallenge.hpp"

#include <algorithm>
#include <cctype>

#include "frontend/text/text.hpp"

namespace satlin {
namespace {

constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view letters = digits.substr(10);
constexpr std::string_view spaces = " \t\r";
constexpr auto none = std::string_view::npos;

/// The one line that holds the machine, in upper case and with no comment.
struct Line {
    Position position;
    std::string text;

    [[noreturn]] void fail(std::size_t offset, const std::string& cause) const {
        throw InputError("{}: {}", to_string({position.file, position.line, offset + 1}), cause);
    }

    std::string quote(std::size_t offset) const {
        const bool printable = std::isprint(static_cast<unsigned char>(text[offset])) != 0;
        return printable ? fmt::format("'{}'", text[offset]) : "a character outside ASCII text";
    }
};

Line machine_line(std::string_view text, const std::string& file) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    Line found{{file}, {}};
    std::size_t number = 0;
    for (std::string_view line : split(text, '\n')) {
        ++number;
        line = line.substr(0, line.find('#'));
        line = line.substr(0, line.find_last_not_of(spaces) + 1);
        if (line.empty()) continue;
        if (!found.text.empty()) {
            throw InputError("{}: expected one machine, on one line", to_string({file, number}));
        }
        found = {{file, number}, std::string(line)};
    }
    if (found.text.empty()) throw InputError("{}: there is no machine", file);
    for (char& c : found.text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    return found;
}

void check_rule(const Line& line, std::size_t at) {
    const std::string_view rule = std::string_view(line.text).substr(at, 3);
    if (rule == "---") return;
    if (rule.size() < 3 || rule.find_first_of("_ \t") != none) {
        line.fail(at, "a rule has three characters: symbol, move and next state, as in 1RB");
    }
    if (digits.find(rule[0]) == none) {
        line.fail(at, "expected a symbol to write, found " + line.quote(at));
    }
    if (rule[1] != 'L' && rule[1] != 'R') {
        line.fail(at + 1, "expected the move L or R, found " + line.quote(at + 1));
    }
    if (letters.find(rule[2]) == none) {
        line.fail(at + 2, "expected a state's letter, found " + line.quote(at + 2));
    }
}

/// For each state, the offset of each of its rules.
using Table = std::vector<std::vector<std::size_t>>;

Table split_table(const Line& line) {
    const std::string& text = line.text;
    const std::size_t last = text.find_last_not_of("0123456789,; \t");
    const bool has_underscores = text.find('_') != none;
    Table table(1);
    std::size_t at = text.find_first_not_of(spaces);
    while (true) {
        check_rule(line, at);
        table.back().push_back(at);
        if (table.size() > letters.size() || table.back().size() > digits.size()) {
            line.fail(at, "the notation has letters for only 26 states and 36 symbols");
        }
        const std::size_t end = at + 3;
        const bool only_scores_follow = end > last && text.find_first_of(",; \t", end) == end;
        if (end == text.size() || only_scores_follow) return table;
        at = text.find_first_not_of(spaces, end);
        if (text[at] == '_') {
            at = std::min(text.find_first_not_of(spaces, at + 1), text.size());
            table.emplace_back();
        } else if (!has_underscores && at > end && text.substr(end, at - end) != " ") {
            table.emplace_back();
        }
    }
}

StateId halting_state(TuringMachine& machine, const std::string& name) {
    const auto found = std::ranges::find(machine.states, name, &MachineState::name);
    if (found != machine.states.end()) return static_cast<StateId>(found - machine.states.begin());
    machine.states.push_back({name, true});
    return static_cast<StateId>(machine.states.size() - 1);
}

void add_rule(TuringMachine& machine, const Line& line, const Table& table, StateId from,
              Symbol read) {
    const std::size_t at = table[from][read];
    const bool undefined = line.text[at] == '-';
    const std::string rule = undefined ? "1RZ" : line.text.substr(at, 3);
    const auto write = static_cast<Symbol>(digits.find(rule[0]));
    if (write >= machine.symbols.size()) {
        line.fail(at, fmt::format("symbol {} is written, but each state has rules only for 0 to {}",
                                  rule[0], machine.symbols.back()));
    }
    auto to = static_cast<StateId>(letters.find(rule[2]));
    if (to >= table.size()) {
        to = halting_state(machine, rule.substr(2));
    } else if (undefined) {
        to = halting_state(machine, "halt");
    }
    const Move move = rule[1] == 'L' ? Move::left : Move::right;
    machine.rules.push_back({from, {read}, {write}, {move}, to});
}

}  // namespace

TuringMachine read_bbchallenge(std::string_view text, const std::string& file) {
    const Line line = machine_line(text, file);
    const Table table = split_table(line);
    TuringMachine machine;
    for (Symbol symbol = 0; symbol < table[0].size(); ++symbol) {
        machine.symbols.emplace_back(1, digits[symbol]);
        machine.input_symbols.push_back(symbol);
    }
    for (StateId state = 0; state < table.size(); ++state) {
        machine.states.push_back({std::string(1, letters[state])});
        if (table[state].size() == table[0].size()) continue;
        line.fail(table[state][0],
                  fmt::format("state A has {} rules, but state {} has {}", table[0].size(),
                              letters[state], table[state].size()));
    }
    for (StateId state = 0; state < table.size(); ++state) {
        for (const Symbol read : machine.input_symbols) add_rule(machine, line, table, state, read);
    }
    return machine;
}

}  // namespace satlin
