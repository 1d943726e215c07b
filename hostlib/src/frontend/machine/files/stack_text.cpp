#include "frontend/machine/files/stack_text.hpp"

#include <algorithm>
#include <array>

#include "frontend/machine/files/alphabet.hpp"
#include "frontend/machine/files/head_columns.hpp"
#include "frontend/machine/files/machine_files.hpp"
#include "frontend/text/lexer.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/reading_text.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_stacks = 64;

/// In the order of Top, and then the wildcard.
constexpr std::array<std::string_view, 4> top_names{"empty", "0", "1", "*"};
constexpr std::size_t any = 3;
/// In the order of StackOp.
constexpr std::array<std::string_view, 4> op_names{"keep", "push0", "push1", "pop"};

std::size_t top_code(const std::optional<Top>& top) {
    return top ? static_cast<std::size_t>(*top) : any;
}

Word parse_bits(std::string_view text) {
    Word bits;
    for (const char c : text) {
        if (c != '0' && c != '1') throw InputError("a stack machine's input is 0s and 1s");
        bits.push_back(c - '0');
    }
    return bits;
}

/// The head's place and then its letter, as digits that have `any` for a wildcard.
std::vector<std::size_t> head_codes(const HeadRule& head) {
    std::vector<std::size_t> codes{head.place ? static_cast<std::size_t>(*head.place) : any};
    for (std::size_t weight = 1; weight < max_letters; weight *= any)
        codes.push_back(head.letter ? *head.letter / weight % any : any);
    return codes;
}

/// The conditions of one state's rules as a trie, so that an overlap is found without trying pairs.
class Conditions {
public:
    /// Adds the rule, whose place in the file is `offset`, and gives that of one that overlaps it.
    /// `codes` has any conditions of its head.
    std::optional<std::size_t> add(const StackRule& rule, std::vector<std::size_t> codes,
                                   std::size_t offset) {
        codes.push_back(rule.guess ? *rule.guess : any);
        for (const auto& top : rule.tops) codes.push_back(top_code(top));
        if (const auto earlier = overlap(codes, 0, 0)) return earlier;
        std::size_t node = 0;
        for (const std::size_t code : codes) {
            if (nodes_[node].next[code] == 0) {
                nodes_[node].next[code] = nodes_.size();
                nodes_.push_back({.offset = offset});
            }
            node = nodes_[node].next[code];
        }
        return std::nullopt;
    }

private:
    struct Node {
        std::array<std::uint32_t, 4> next{};
        std::size_t offset = 0;
    };

    std::optional<std::size_t> overlap(const std::vector<std::size_t>& codes, std::size_t depth,
                                       std::size_t node) const {
        if (depth == codes.size()) return nodes_[node].offset;
        for (std::size_t code = 0; code <= any; ++code) {
            const bool meets = code == codes[depth] || code == any || codes[depth] == any;
            if (!meets || nodes_[node].next[code] == 0) continue;
            if (const auto found = overlap(codes, depth + 1, nodes_[node].next[code])) return found;
        }
        return std::nullopt;
    }

    std::vector<Node> nodes_{1};
};

class StackReader {
public:
    StackReader(const MachineFile& file, bool has_head) : file_(file), lexer_(file.text) {
        if (has_head) head_.emplace();
    }

    ReadingSource read_with_head() && {
        with_position([this] { return where(lexer_.blamed()); }, [this] { read_statements(); });
        ReadingMachine machine = std::move(head_).value_or(ReadingMachine{});
        machine.work = std::move(machine_);
        return {std::move(machine), std::move(input_), std::move(notes_).finish()};
    }

    Source read() && {
        with_position([this] { return where(lexer_.blamed()); }, [this] { read_statements(); });
        if (file_.input)
            input_ = with_position(input_option, [this] { return parse_bits(*file_.input); });
        return {{}, Machine(std::move(machine_)), {std::move(input_)}, std::move(notes_).finish()};
    }

private:
    struct StateUse {
        std::size_t first_offset = 0;
        /// It is listed, or rules leave it. Any other state is taken for a misspelling.
        bool is_meant = false;
        Conditions conditions;
    };

    Position where(std::size_t offset) const { return position_in(file_.text, offset, file_.name); }

    void read_first_line() {
        lexer_.next_statement();
        const bool is_own = lexer_.take_if("satlin");
        const std::optional<Reading> reading = reading_named(lexer_.peek().text);
        if (head_) {
            if (!is_own || !reading) lexer_.fail_expected("'satlin lr 1', 'online' or 'offline'");
            head_->reading = *reading;
            lexer_.take();
        } else if (is_own && reading) {
            throw InputError("a machine that reads its word from lines cannot be used here");
        } else if (!is_own || !lexer_.take_if("stack")) {
            lexer_.fail_expected("'satlin stack 1', a stack machine's first line");
        }
        check_version(lexer_.take().text);
        lexer_.expect_end();
    }

    void read_statements() {
        read_first_line();
        std::vector<std::size_t> rules;
        while (lexer_.next_statement()) {
            if (at_rule()) {
                rules.push_back(lexer_.peek().offset);
            } else {
                read_declaration();
            }
        }
        lexer_.blame(0);
        for (const std::string_view keyword : {"stacks", "start"}) {
            if (!declared_.contains(keyword)) throw InputError("the '{}' line is missing", keyword);
        }
        if (head_ && !machine_.is_recogniser) throw InputError("the 'accept' line is missing");
        if (head_ && word_offset_) {
            lexer_.seek(*word_offset_);
            lexer_.take();
            input_ = parse_word(take_label(lexer_), head_->letters);
        }
        check_rule_count(rules.size());
        for (const std::size_t offset : rules) read_rule(offset);
        check_states();
    }

    /// Only rules have an arrow, so states may be named like keywords.
    bool at_rule() const {
        for (Lexer ahead = lexer_; !ahead.at_end();) {
            if (ahead.take().text == "->") return true;
        }
        return false;
    }

    void read_declaration() {
        const std::string_view keyword = lexer_.take().text;
        const bool is_list = keyword == "states" || keyword == "halt" || keyword == "accept";
        if (!declared_.insert(keyword).second && !is_list)
            throw InputError("'{}' is given twice", keyword);
        if (is_list) {
            read_state_list(keyword);
        } else if (keyword == "stacks") {
            machine_.stacks = lexer_.take_count();
            if (machine_.stacks == 0) throw InputError("a machine needs a stack");
            if (machine_.stacks > max_stacks)
                throw LimitError("at most {} stacks are allowed", max_stacks);
        } else if (keyword == "start") {
            machine_.start = take_state();
        } else if (head_ && keyword == "alphabet") {
            head_->letters = take_alphabet(lexer_);
        } else if (head_ && head_->reading != Reading::lr && keyword == "construction") {
            lexer_.expect("compact");
            head_->is_compact = true;
        } else if (head_ && keyword == "input") {
            word_offset_ = lexer_.blamed();
            take_label(lexer_);
        } else if (keyword == "input") {
            input_ = parse_bits(lexer_.take().text);
        } else {
            throw InputError(
                "expected stacks, states, start, halt, accept, input{} or a rule with "
                "'->', not {}",
                head_ ? ", alphabet" : "", in_quotes(keyword));
        }
        lexer_.expect_end();
    }

    void read_state_list(std::string_view keyword) {
        machine_.is_recogniser |= keyword == "accept";
        for (; !lexer_.at_end(); lexer_.take_if(",")) {
            const StateId state = take_state();
            uses_[state].is_meant = true;
            machine_.states[state].halts |= keyword == "halt";
            machine_.states[state].accepts |= keyword == "accept";
        }
    }

    StateId take_state() {
        const std::string name = take_label(lexer_);
        const StateId state = names_.add(name);
        if (state == uses_.size()) {
            machine_.states.push_back({name});
            uses_.push_back({lexer_.blamed()});
        }
        return state;
    }

    std::size_t take_one_of(const std::array<std::string_view, 4>& names, std::size_t stack) {
        const auto* const found = std::ranges::find(names, lexer_.peek().text);
        if (found == names.end()) {
            lexer_.fail_expected(fmt::format("{}, {}, {} or {} for stack {}", names[0], names[1],
                                             names[2], names[3], stack + 1));
        }
        lexer_.take();
        return found - names.begin();
    }

    void read_rule(std::size_t offset) {
        lexer_.seek(offset);
        StackRule rule{.from = take_state()};
        if (head_) head_->heads.push_back(take_scan(lexer_, *head_));
        for (std::size_t stack = 0; stack < machine_.stacks; ++stack) {
            const std::size_t code = take_one_of(top_names, stack);
            rule.tops.push_back(code == any ? std::nullopt : std::optional(static_cast<Top>(code)));
        }
        if (!head_ && lexer_.take_if("guess")) {
            rule.guess = lexer_.take_if("1");
            if (!*rule.guess && !lexer_.take_if("0")) lexer_.fail_expected("0 or 1");
        }
        lexer_.expect("->");
        if (head_) head_->heads.back().move = take_move(lexer_, head_->reading);
        for (std::size_t stack = 0; stack < machine_.stacks; ++stack) {
            rule.ops.push_back(static_cast<StackOp>(take_one_of(op_names, stack)));
        }
        rule.to = take_state();
        lexer_.expect_end();
        add_rule(std::move(rule), offset);
    }

    void add_rule(StackRule rule, std::size_t offset) {
        lexer_.blame(offset);
        uses_[rule.from].is_meant = true;
        const auto codes = head_ ? head_codes(head_->heads.back()) : std::vector<std::size_t>{};
        if (const auto earlier = uses_[rule.from].conditions.add(rule, codes, offset)) {
            throw InputError("this rule overlaps that of line {}", where(*earlier).line);
        }
        if (machine_.states[rule.from].halts) {
            notes_.add([&] { return where(offset); }, "the state halts, so this rule never runs");
        }
        machine_.rules.push_back(std::move(rule));
    }

    void check_states() {
        for (StateId state = 0; state < uses_.size(); ++state) {
            if (uses_[state].is_meant) continue;
            lexer_.blame(uses_[state].first_offset);
            throw InputError("no rule leaves {}; if that is meant, list it after 'halt'",
                             in_quotes(machine_.states[state].name));
        }
    }

    const MachineFile& file_;
    Lexer lexer_;
    std::set<std::string_view> declared_;
    NameTable names_;
    std::vector<StateUse> uses_;
    StackMachine machine_;
    /// Set if the rules have columns for a head.
    std::optional<ReadingMachine> head_;
    /// Where the `input` line is. It is read last, since the alphabet may come after it.
    std::optional<std::size_t> word_offset_;
    Word input_;
    Notes notes_;
};

/// `reader` is null unless `machine` is the `work` of a ReadingMachine.
std::string rule_line(const StackMachine& machine, std::size_t index, const ReadingMachine* reader,
                      const std::vector<std::string>& names) {
    const StackRule& rule = machine.rules[index];
    std::string line = names[rule.from];
    if (reader != nullptr) line += scan_text(reader->heads[index], *reader);
    for (const auto& top : rule.tops) line += fmt::format(" {}", top_names[top_code(top)]);
    if (rule.guess) line += *rule.guess ? " guess 1" : " guess 0";
    line += " ->";
    if (reader != nullptr) line += move_text(reader->heads[index], reader->reading);
    for (const StackOp op : rule.ops)
        line += fmt::format(" {}", op_names[static_cast<std::size_t>(op)]);
    return line + ' ' + names[rule.to] + '\n';
}

std::string stack_statements(const StackMachine& machine, const ReadingMachine* reader) {
    NameTable spelled;
    std::string all;
    std::string halting;
    std::string accepting;
    for (const MachineState& state : machine.states) {
        const std::string name = format_name(state.name);
        if (spelled.find(name)) throw InputError("two states are named {}", in_quotes(state.name));
        spelled.add(name);
        all += ' ' + name;
        if (state.halts) halting += ' ' + name;
        if (state.accepts) accepting += ' ' + name;
    }
    std::string text = fmt::format("stacks {}\nstates{}\nstart {}\n", machine.stacks, all,
                                   spelled.names()[machine.start]);
    if (!halting.empty()) text += "halt" + halting + '\n';
    if (machine.is_recogniser || reader != nullptr || !accepting.empty())
        text += "accept" + accepting + '\n';
    text += '\n';
    for (std::size_t r = 0; r < machine.rules.size(); ++r)
        text += rule_line(machine, r, reader, spelled.names());
    return text;
}

}  // namespace

Source read_stack_source(const MachineFile& file) {
    return StackReader(file, false).read();
}

ReadingSource read_reading_text(std::string_view text, const std::string& file) {
    const MachineFile source{text, file};
    return StackReader(source, true).read_with_head();
}

std::string write_stack_text(const StackMachine& machine) {
    return "satlin stack 1\n" + stack_statements(machine, nullptr);
}

std::string write_reading_text(const ReadingMachine& machine) {
    constexpr std::array kinds{"lr", "online", "offline"};
    std::string text =
        fmt::format("satlin {} 1\nalphabet", kinds[static_cast<std::size_t>(machine.reading)]);
    for (const std::string& letter : machine.letters) text += ' ' + format_name(letter);
    if (machine.is_compact) text += "\nconstruction compact";
    return text + '\n' + stack_statements(machine.work, &machine);
}

}  // namespace satlin
