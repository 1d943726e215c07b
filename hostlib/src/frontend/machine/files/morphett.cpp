#include <algorithm>

#include "frontend/machine/files/alphabet.hpp"
#include "frontend/machine/files/machine_files.hpp"
#include "frontend/text/text.hpp"

namespace satlin {
namespace {

constexpr std::string_view wildcard = "*";
constexpr std::string_view start_state = "0";
/// A file with more is taken to be something else.
constexpr std::size_t max_skipped_lines = 100;

/// A rule as written. All but its move may be the wildcard.
struct RuleLine {
    std::size_t number = 0;
    std::string_view from;
    std::string read;
    std::string write;
    Move move = Move::stay;
    std::string_view to;
};

Move parse_direction(std::string_view text) {
    const std::string direction = lower_case(text);
    if (direction == "l") return Move::left;
    if (direction == "r") return Move::right;
    if (direction == wildcard) return Move::stay;
    throw InputError("the direction is l, r or *, not {}", in_quotes(text));
}

RuleLine parse_line(std::size_t number, std::vector<std::string_view> words) {
    if (words.size() == 6 && words.back() == "!") words.pop_back();  // a breakpoint
    if (words.size() != 5) {
        throw InputError("a Morphett rule has 5 words (state read write direction next), not {}",
                         words.size());
    }
    return {number,
            words[0],
            single_symbol(words[1]),
            single_symbol(words[2]),
            parse_direction(words[3]),
            words[4]};
}

std::string with_plain_spaces(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; (at = text.find(no_break_space)) != text.npos;) {
        plain.append(text.substr(0, at)) += ' ';
        text.remove_prefix(at + no_break_space.size());
    }
    return plain.append(text);
}

bool has_rule_words(std::string_view line) {
    return !trimmed(line.substr(0, line.find(';'))).empty();
}

bool is_halting(std::string_view state) {
    return lower_case(state).starts_with("halt");
}

/// Turns spaces into blanks and takes out the * before the head's cell, whose place it returns.
std::size_t take_head(Spelling& tape) {
    std::ranges::replace(tape, std::string(" "), std::string("_"));
    const std::size_t head = std::ranges::find(tape, wildcard) - tape.begin();
    const std::size_t marks = std::erase(tape, wildcard);
    if (marks > 1) throw InputError("only one * may mark the head");
    if (marks == 1 && head == tape.size()) tape.emplace_back("_");
    return marks == 1 ? head : 0;
}

class MorphettReader {
public:
    explicit MorphettReader(const MachineFile& file) : file_(file) { states_.add(start_state); }

    Source read() && {
        const std::vector<std::string_view> lines = split(file_.text, '\n');
        with_position([this] { return Position{file_.name}; },
                      [&] { check_rule_count(std::ranges::count_if(lines, has_rule_words)); });
        for (const std::string_view text : lines) {
            ++line_;
            with_position([this] { return where(); }, [&] { read_line(text); });
            if (skipped_ > max_skipped_lines) throw InputError("{}", first_fault_);
        }
        check_start();
        std::optional<Spelling> given = given_spelling(file_.input);
        if (given) input_.head = with_position(input_option, [&] { return take_head(*given); });
        NameTable symbols = set_alphabets(named_, given, machine_, input_.word);
        with_position([this] { return Position{file_.name}; }, [&] { expand(symbols); });
        accept_by_name(machine_);
        return {{}, Machine(std::move(machine_)), std::move(input_), std::move(notes_).finish()};
    }

private:
    Position where() const { return {file_.name, line_}; }

    void note(std::string_view what) {
        notes_.add([this] { return where(); }, what);
    }

    void read_line(std::string_view text) {
        const std::size_t comment = std::min(text.find(';'), text.size());
        read_initial_tape(text.substr(comment));
        const std::vector<std::string_view> words = split_words(text.substr(0, comment));
        if (words.empty()) return;
        try {
            add(parse_line(line_, words));
        } catch (const InputError& error) {
            if (skipped_++ == 0) first_fault_ = to_string(where()) + ": " + error.what();
            note(fmt::format("the line is skipped: {}", error.what()));
        }
    }

    void read_initial_tape(std::string_view comment) {
        constexpr std::string_view directive = "$INITIAL_TAPE:";
        const std::size_t found = comment.find(directive);
        if (found == comment.npos) return;
        named_.own_input = spelling_of(trimmed(comment.substr(found + directive.size())));
        input_.head = take_head(named_.own_input);
    }

    void add(const RuleLine& line) {
        if (is_halting(line.from))
            note(fmt::format("{} halts, so this rule never runs", in_quotes(line.from)));
        for (const std::string_view state : {line.from, line.to}) {
            if (state != wildcard) states_.add(state);
        }
        if (line.read != wildcard) named_.read.insert(line.read);
        if (line.write != wildcard) named_.others.insert(line.write);
        RuleLine& slot = lines_[{line.from, line.read}];
        if (slot.number != 0) note(fmt::format("this rule replaces that of line {}", slot.number));
        slot = line;
    }

    /// The simulator would run such a file for no steps, which nobody means.
    void check_start() const {
        const auto starts = [](const auto& entry) {
            return entry.second.from == start_state || entry.second.from == wildcard;
        };
        if (std::ranges::any_of(lines_, starts)) return;
        if (skipped_ > 0) throw InputError("{}", first_fault_);
        if (lines_.empty()) throw InputError("{}: the file holds no machine or net", file_.name);
        const auto number = [](const auto& entry) { return entry.second.number; };
        const RuleLine& first = std::ranges::min_element(lines_, {}, number)->second;
        throw InputError(
            "{}:{}: the start state is 0, and no rule leaves it; add the rule `0 * * * {}`",
            file_.name, first.number, first.from);
    }

    /// Fills the gaps in `chosen` with `state`'s lines: those that name a symbol, then the
    /// wildcard.
    void choose(std::string_view state, NameTable& symbols,
                std::map<Symbol, const RuleLine*>& chosen) const {
        const RuleLine* any = nullptr;
        auto entry = lines_.lower_bound({state, ""});
        for (; entry != lines_.end() && entry->second.from == state; ++entry) {
            const RuleLine& line = entry->second;
            if (line.read == wildcard) {
                any = &line;
            } else {
                chosen.emplace(symbols.add(line.read), &line);
            }
        }
        for (Symbol read = 0; any && read < symbols.names().size(); ++read)
            chosen.emplace(read, any);
    }

    void expand(NameTable& symbols) {
        for (const std::string& name : states_.names()) {
            const StateId from = machine_.states.size();
            machine_.states.push_back({name, is_halting(name)});
            if (is_halting(name)) continue;
            std::map<Symbol, const RuleLine*> chosen;
            choose(name, symbols, chosen);
            choose(wildcard, symbols, chosen);
            check_rule_count(machine_.rules.size() + chosen.size());
            for (const auto& [read, line] : chosen) {
                const Symbol write = line->write == wildcard ? read : symbols.add(line->write);
                const StateId to = states_.find(line->to).value_or(from);
                machine_.rules.push_back({from, {read}, {write}, {line->move}, to});
            }
        }
    }

    const MachineFile& file_;
    std::size_t line_ = 0;
    /// By state and symbol read.
    std::map<std::pair<std::string_view, std::string>, RuleLine> lines_;
    NameTable states_;
    NamedSymbols named_{.blank = "_"};
    std::size_t skipped_ = 0;
    std::string first_fault_;
    Notes notes_;
    TuringMachine machine_;
    MachineInput input_;
};

}  // namespace

Source read_morphett(const MachineFile& file) {
    check_file_size(file, 16);
    const std::string text = with_plain_spaces(file.text);
    return MorphettReader({text, file.name, file.input}).read();
}

}  // namespace satlin
