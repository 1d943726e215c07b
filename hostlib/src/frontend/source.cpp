#include "satlin/formats/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontend/machine/files/machine_files.hpp"
#include "frontend/net/net_json.hpp"
#include "frontend/text/own_format.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/files.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;

using Reader = Source (*)(const MachineFile&);

template <auto read_net>
Source read_net_source(const MachineFile& file) {
    Source source{.content = read_net(file.text, file.name)};
    if (file.input) {
        throw InputError("{}: `input` is for machines; give a net its inputs with `signal`",
                         file.name);
    }
    return source;
}

/// A state's letter starts the machine in that state, on the next cell.
MachineInput bbchallenge_input(std::string_view text, TuringMachine& machine) {
    const std::vector<std::string>& symbols = machine.symbols;
    MachineInput input;
    bool has_state = false;
    for (const std::string_view written : split_characters(text)) {
        if (written == " ") continue;
        const auto is_named = [&](const std::string& name) {
            return lower_case(name) == lower_case(written);
        };
        const auto symbol = std::ranges::find_if(symbols, is_named);
        const auto state = std::ranges::find_if(machine.states, is_named, &MachineState::name);
        if (symbol != symbols.end()) {
            input.word.push_back(symbol - symbols.begin());
        } else if (state == machine.states.end()) {
            throw InputError("{} is not a state, or one of the machine's symbols: {}",
                             in_quotes(written), fmt::join(symbols, " "));
        } else if (std::exchange(has_state, true)) {
            throw InputError("{} is a second state, and the machine starts in one",
                             in_quotes(written));
        } else {
            machine.start = state - machine.states.begin();
            input.head = input.word.size();
        }
    }
    return input;
}

Source read_bbchallenge_source(const MachineFile& file) {
    TuringMachine machine = read_bbchallenge(file.text, file.name);
    MachineInput input = with_position(
        input_option, [&] { return bbchallenge_input(file.input.value_or(""), machine); });
    return {{}, Machine(std::move(machine)), std::move(input)};
}

std::string extension_of(const fs::path& path) {
    return lower_case(path.extension().string());
}

/// The first line that is not blank or a # comment.
std::string_view first_statement(std::string_view text) {
    for (text = trimmed(text); text.starts_with('#');) {
        text = trimmed(text.substr(std::min(text.find('\n'), text.size())));
    }
    return text.substr(0, text.find('\n'));
}

/// Whether the text starts with two whole rules. Only that tells a word from a machine whose first
/// rule writes a letter, and such a machine has more than ten rules a state.
bool starts_with_two_rules(std::string_view text) {
    const std::string lower = lower_case(text.substr(0, 7));
    const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
    const auto is_rule = [&](std::string_view rule) {
        return rule == "---" || (rule.size() == 3 && (is_digit(rule[0]) || is_letter(rule[0])) &&
                                 (rule[1] == 'l' || rule[1] == 'r') && is_letter(rule[2]));
    };
    constexpr std::size_t shortest = std::size_t{11} * 3;
    return text.size() >= shortest && is_rule(lower.substr(0, 3)) &&
           is_rule(lower.substr(lower[3] == ' ' ? 4 : 3, 3));
}

/// Loose, so that a malformed machine gets the message of its own reader.
bool looks_like_bbchallenge(std::string_view line) {
    const std::string word = lower_case(line.substr(0, line.find_first_of(" \t")));
    if (word.starts_with("---")) return word.size() > 3 || line.size() > 3;
    if (word.size() < 3 || !is_digit(word[0])) return starts_with_two_rules(line);
    const bool has_move = word[1] == 'l' || word[1] == 'r';
    return word.size() == line.size() || (has_move && (word.size() == 3 || word.size() >= 6));
}

/// Whether a line begins with `key`.
bool has_key(std::string_view text, const std::string& key) {
    for (std::size_t at = text.find(key); at != text.npos; at = text.find(key, at + 1)) {
        const std::size_t before = at == 0 ? text.npos : text.find_last_not_of(' ', at - 1);
        if (before == text.npos || text[before] == '\n') return true;
    }
    return false;
}

Reader reader_for_text(std::string_view text) {
    const std::string_view line = first_statement(text);
    if (line.starts_with("<?xml") || line.starts_with("<structure")) return read_jflap;
    if (line.starts_with('{')) return read_net_source<read_net_json>;
    if (line.starts_with("satlin")) {
        const bool is_stack = own_format(line) == "stack" || reading_named(own_format(line));
        return is_stack ? read_stack_source : read_net_source<read_net_text>;
    }
    if (has_key(text, "source code:") || has_key(text, "table:")) return read_yaml_machine;
    return looks_like_bbchallenge(line) ? read_bbchallenge_source : read_morphett;
}

Reader reader_for(std::string_view text, const std::string& file) {
    const std::string extension = extension_of(file);
    if (extension == ".net") return read_net_source<read_net_text>;
    if (extension == ".json") return read_net_source<read_net_json>;
    if (extension == ".stack") return read_stack_source;
    if (extension == ".yaml" || extension == ".yml") return read_yaml_machine;
    if (extension == ".jff" || extension == ".jflap") return read_jflap;
    return reader_for_text(text);
}

/// Whether something like 1R is in the text, which tells a malformed machine from a missing file.
bool has_rule(std::string_view text) {
    const auto is_rule = [](char write, char move) {
        return is_digit(write) && ((move >= 'A' && move <= 'Z') || move == 'l' || move == 'r');
    };
    return std::ranges::adjacent_find(text, is_rule) != text.end();
}

bool names_a_machine(const std::string& argument) {
    std::error_code too_long;
    return !fs::exists(argument, too_long) && argument.find_first_of("./") == argument.npos &&
           (argument.starts_with("---") || starts_with_two_rules(argument) ||
            has_rule(std::string_view(argument).substr(0, 6)));
}

}  // namespace

std::string_view own_format(std::string_view text) {
    const std::string_view line = first_statement(text);
    if (!line.starts_with("satlin")) return {};
    const std::string_view rest = trimmed(line.substr(6));
    return rest.substr(0, rest.find_first_of(" \t#\xC2"));
}

Source read_source(std::string_view text, const std::string& file,
                   const std::optional<std::string>& input_text) {
    Source source = reader_for(text, file)({text, file, input_text});
    source.name = fs::path(file).stem().string();
    return source;
}

Source load_source(const std::string& argument, const std::optional<std::string>& input_text) {
    if (!names_a_machine(argument))
        return read_source(read_text_file(argument), argument, input_text);
    Source source = read_bbchallenge_source({argument, "machine", input_text});
    source.name = "machine";
    return source;
}

void save_net(const Net& net, const fs::path& path) {
    const std::string extension = extension_of(path);
    if (extension != ".net" && extension != ".json") {
        throw InputError("{}: a net's file must end in .net or .json", path.string());
    }
    write_file(path, extension == ".net" ? write_net_text(net) : write_net_json(net));
}

}  // namespace satlin
