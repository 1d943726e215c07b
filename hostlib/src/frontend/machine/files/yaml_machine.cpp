#include <fmt/format.h>
#include <yaml-cpp/yaml.h>
// Needs the header above.
#include <yaml-cpp/depthguard.h>

#include <algorithm>

#include "frontend/machine/files/alphabet.hpp"
#include "frontend/machine/files/machine_files.hpp"
#include "frontend/text/text.hpp"
#include "frontend/text/yaml_document.hpp"

namespace satlin {
namespace {

struct Entry {
    /// A list is joined with commas, as JavaScript does.
    std::string name;
    YAML::Node key;
    YAML::Node value;
};

using Entries = std::vector<Entry>;

struct Instruction {
    /// Nothing keeps the symbol, or the state.
    std::optional<std::string> write;
    Move move = Move::right;
    std::optional<StateId> to;
};

const Entry* find(const Entries& entries, std::string_view name) {
    const auto found = std::ranges::find(entries, name, &Entry::name);
    return found == entries.end() ? nullptr : &*found;
}

/// A key's symbols lie between commas, and two empty pieces in a row are the comma itself.
std::vector<std::string_view> key_symbols(std::string_view key) {
    std::vector<std::string_view> symbols;
    for (const std::string_view piece : split(key, ',')) {
        if (piece.empty() && !symbols.empty() && symbols.back().empty()) {
            symbols.back() = ",";
        } else {
            symbols.push_back(piece);
        }
    }
    return symbols;
}

/// The library's messages do not name the two causes that an editor does not show.
std::string_view invisible_cause(std::string_view text) {
    if (text.find("\n\t") != text.npos)
        return "; the file is indented with tabs, which YAML forbids";
    if (text.find(no_break_space) != text.npos)
        return "; the file has no-break spaces, which YAML takes for text";
    return "";
}

std::optional<Move> move_named(std::string_view name) {
    if (name == "L") return Move::left;
    if (name == "R") return Move::right;
    return std::nullopt;
}

/// Takes scalars as they were written, where the simulator would read 011 as 9.
class YamlReader {
public:
    explicit YamlReader(const MachineFile& file) : file_(file) {}

    Source read() && {
        const std::optional<Spelling> given = given_spelling(file_.input);
        with_position([this] { return where(); }, [this] { read_machine(machine_entries()); });
        MachineInput input;
        NameTable symbols = set_alphabets(named_, given, machine_, input.word);
        for (const auto& [when, instruction] : rules_) {
            const auto& [from, read] = when;
            machine_.rules.push_back({from,
                                      {symbols.add(read)},
                                      {symbols.add(instruction.write.value_or(read))},
                                      {instruction.move},
                                      instruction.to.value_or(from)});
        }
        accept_by_name(machine_);
        return {{}, Machine(std::move(machine_)), std::move(input), std::move(notes_).finish()};
    }

private:
    Position where() const {
        if (!quoted_source_) return {file_.name, lines_before_ + line_};
        return {fmt::format("{}:{}: line {} of 'source code'", file_.name, lines_before_, line_)};
    }

    void blame(const YAML::Node& node) { line_ = node.Mark().line + 1; }

    void note(std::string_view what) {
        notes_.add([this] { return where(); }, what);
    }

    char first_character(const YAML::Node& node) const {
        const std::size_t offset = node.Mark().pos;
        return offset < text_.size() ? text_[offset] : '\0';
    }

    Entries parse(std::string text) {
        text_ = std::move(text);
        try {
            const YAML::Node document = load_yaml_document(text_);
            return document.IsNull() ? Entries() : entries(document, "a turingmachine.io machine");
        } catch (const YAML::DeepRecursion&) {
            throw LimitError("the YAML nests too deeply");
        } catch (const YAML::Exception& error) {
            line_ = error.mark.line + 1;
            throw InputError("bad YAML: {}{}", error.msg, invisible_cause(text_));
        }
    }

    /// An exported file holds the machine as a string, to be parsed again.
    Entries machine_entries() {
        Entries outer = parse(std::string(file_.text));
        const Entry* const source = find(outer, "source code");
        if (!source) return outer;
        note_unknown_keys(outer, {"name", "source code", "positions", "editor contents"});
        const Entry* const draft = find(outer, "editor contents");
        if (draft && draft->value.Scalar() != source->value.Scalar()) {
            blame(draft->key);
            note("'editor contents' holds edits that were never loaded; 'source code' is used");
        }
        std::string inner = scalar(source->value, "the machine's text");
        lines_before_ = line_;
        quoted_source_ = first_character(source->value) != '|';
        line_ = 0;
        return parse(std::move(inner));
    }

    void note_unknown_keys(const Entries& all, std::initializer_list<std::string_view> known) {
        for (const Entry& entry : all) {
            if (std::ranges::find(known, entry.name) != known.end()) continue;
            blame(entry.key);
            if (entry.name == "tapes")
                throw InputError("'tapes' belongs to a fork; turingmachine.io has one tape");
            note(fmt::format("the key {} means nothing here", in_quotes(entry.name)));
        }
    }

    std::string scalar(const YAML::Node& node, std::string_view what) {
        if (node.IsNull() && first_character(node) == '~') return "~";
        if (!node.IsNull()) blame(node);
        if (!node.IsScalar()) throw InputError("expected {}", what);
        if (node.Tag() != "?" && node.Tag() != "!" && !node.Tag().ends_with(":str")) {
            throw InputError("YAML takes {} for a tag; put it in quotes", in_quotes(node.Tag()));
        }
        return node.Scalar();
    }

    std::string key_name(const YAML::Node& key) {
        blame(key);
        if (!key.IsSequence()) return scalar(key, "a key");
        std::vector<std::string> items;
        for (const YAML::Node& item : key) items.push_back(scalar(item, "a symbol"));
        return fmt::format("{}", fmt::join(items, ","));
    }

    Entries entries(const YAML::Node& map, std::string_view what) {
        if (map.IsNull()) return {};
        blame(map);
        if (!map.IsMap()) throw InputError("expected {}, as keys with values", what);
        Entries result;
        std::set<std::string> seen;
        for (const auto& pair : map) {
            std::string name = key_name(pair.first);
            if (name == "<<") throw InputError("merge keys (<<) are not supported");
            if (!seen.insert(name).second)
                throw InputError("the key {} appears twice", in_quotes(name));
            result.push_back({std::move(name), pair.first, pair.second});
        }
        return result;
    }

    const YAML::Node& required(const Entries& all, std::string_view name) {
        const Entry* const entry = find(all, name);
        line_ = 1;
        if (!entry) throw InputError("the key '{}' is missing", name);
        blame(entry->key);
        return entry->value;
    }

    void read_machine(const Entries& top) {
        note_unknown_keys(top, {"input", "blank", "start state", "synonyms", "table"});
        const Entries table = entries(required(top, "table"), "states");
        for (const Entry& state : table) {
            states_.add(state.name);
            machine_.states.push_back({state.name, state.value.IsNull()});
        }
        named_.blank = single_symbol(scalar(required(top, "blank"), "a symbol, such as ' '"));
        machine_.start = state_named(required(top, "start state"));
        if (const Entry* input = find(top, "input"); input && !input->value.IsNull()) {
            named_.own_input = spelling_of(scalar(input->value, "a word"));
        }
        if (const Entry* synonyms = find(top, "synonyms")) read_synonyms(synonyms->value);
        for (StateId from = 0; from < table.size(); ++from) read_state(from, table[from].value);
    }

    StateId state_named(const YAML::Node& node) {
        const std::string name = scalar(node, "a state");
        if (const auto state = states_.find(name)) return *state;
        throw InputError(
            "the state {} is not in 'table'; a halting state needs a key with no value",
            in_quotes(name));
    }

    void read_synonyms(const YAML::Node& synonyms) {
        for (const Entry& synonym : entries(synonyms, "synonyms")) {
            blame(synonym.key);
            if (move_named(synonym.name)) throw InputError("L and R cannot be redefined");
            synonyms_.emplace(synonym.name, instruction(synonym.value));
        }
    }

    void read_state(StateId from, const YAML::Node& body) {
        const Entries rules = entries(body, "a state's rules");
        // The later key wins, and JavaScript puts the keys that look like integers first.
        for (const bool integers : {true, false}) {
            for (const Entry& rule : rules) {
                if (is_whole_number(rule.name) == integers) read_rule(from, rule);
            }
        }
    }

    void read_rule(StateId from, const Entry& rule) {
        blame(rule.key);
        const Instruction action = instruction(rule.value);
        blame(rule.key);
        for (const std::string_view symbol : key_symbols(rule.name)) {
            check_rule_count(++rules_read_);
            if (split_characters(symbol).size() != 1) {
                note(
                    fmt::format("{} is not one character, so it never matches", in_quotes(symbol)));
                continue;
            }
            named_.read.emplace(symbol);
            if (!rules_.insert_or_assign({from, std::string(symbol)}, action).second) {
                note(fmt::format("this key overrides another rule for {}", in_quotes(symbol)));
            }
        }
    }

    Instruction instruction(const YAML::Node& node) {
        if (node.IsMap()) return long_instruction(entries(node, "an instruction"));
        const std::string name = scalar(node, "an instruction");
        if (const auto move = move_named(name)) return {.move = *move};
        if (const auto found = synonyms_.find(name); found != synonyms_.end()) return found->second;
        throw InputError(
            "{} is not L, R, a synonym or an instruction such as {{write: 1, R: next}}",
            in_quotes(name));
    }

    Instruction long_instruction(const Entries& parts) {
        Instruction result;
        std::size_t moves = 0;
        for (const Entry& part : parts) {
            blame(part.key);
            if (part.name == "write") {
                result.write = single_symbol(scalar(part.value, "a symbol to write"));
                named_.others.insert(*result.write);
            } else if (const auto move = move_named(part.name)) {
                ++moves;
                result.move = *move;
                if (!part.value.IsNull()) result.to = state_named(part.value);
            } else {
                throw InputError("an instruction has the keys write, L and R, not {}",
                                 in_quotes(part.name));
            }
        }
        if (moves != 1) throw InputError("an instruction needs exactly one of L and R");
        return result;
    }

    const MachineFile& file_;
    /// The layer being read, and the line in it that is blamed.
    std::string text_;
    std::size_t line_ = 0;
    std::size_t lines_before_ = 0;
    /// The machine is inside a string whose lines are not the file's.
    bool quoted_source_ = false;

    NameTable states_;
    NamedSymbols named_;
    std::map<std::string, Instruction> synonyms_;
    std::map<std::pair<StateId, std::string>, Instruction> rules_;
    std::size_t rules_read_ = 0;
    Notes notes_;
    TuringMachine machine_;
};

}  // namespace

Source read_yaml_machine(const MachineFile& file) {
    check_file_size(file, 8);  // the library's tree is many times larger than the text
    return YamlReader(file).read();
}

}  // namespace satlin
