#include "frontend/machine/files/alphabet.hpp"

#include "frontend/text/text.hpp"

namespace satlin {

std::uint32_t NameTable::add(std::string_view name) {
    if (const auto known = find(name)) return *known;
    names_.emplace_back(name);
    return numbers_[names_.back()] = names_.size() - 1;
}

std::optional<std::uint32_t> NameTable::find(std::string_view name) const {
    const auto found = numbers_.find(name);
    if (found == numbers_.end()) return std::nullopt;
    return found->second;
}

bool SymbolOrder::operator()(const std::string& a, const std::string& b) const {
    return is_digit(a[0]) != is_digit(b[0]) ? is_digit(a[0]) : a < b;
}

Spelling spelling_of(std::string_view text) {
    const std::vector<std::string_view> characters = split_characters(text);
    return {characters.begin(), characters.end()};
}

std::optional<Spelling> given_spelling(const std::optional<std::string>& input) {
    if (!input) return std::nullopt;
    return with_position(input_option, [&] { return spelling_of(*input); });
}

Word word_of(const Spelling& spelling, NameTable& symbols) {
    Word word;
    word.reserve(spelling.size());
    for (const std::string& symbol : spelling) word.push_back(symbols.add(symbol));
    return word;
}

std::string single_symbol(std::string_view text) {
    if (split_characters(text).size() != 1) {
        throw InputError("a symbol is one character, not {}", in_quotes(text));
    }
    return std::string(text);
}

NameTable set_alphabets(const NamedSymbols& named, const std::optional<Spelling>& given,
                        TuringMachine& machine, Word& input) {
    SymbolSet sendable = named.read;
    sendable.insert(named.own_input.begin(), named.own_input.end());
    SymbolSet all = sendable;
    all.insert(named.others.begin(), named.others.end());
    NameTable symbols;
    symbols.add(named.blank);
    for (const std::string& symbol : all) symbols.add(symbol);
    input = word_of(given.value_or(named.own_input), symbols);
    machine.symbols = symbols.names();

    // A blank that is a digit, as in a busy beaver, is as much an input as the other digits.
    sendable.erase(named.blank);
    if (is_digit(named.blank[0])) sendable.insert(named.blank);
    NameTable inputs;
    for (const std::string& symbol : sendable) inputs.add(symbol);
    for (const std::string& symbol : named.own_input) inputs.add(symbol);
    for (const Symbol symbol : input) inputs.add(machine.symbols[symbol]);
    if (inputs.names().empty()) inputs.add(machine.symbols.back());
    machine.input_symbols = word_of(inputs.names(), symbols);
    return symbols;
}

void accept_by_name(TuringMachine& machine) {
    for (MachineState& state : machine.states) {
        state.accepts = lower_case(state.name).find("accept") != std::string::npos;
        machine.is_recogniser |= state.accepts;
    }
}

}  // namespace satlin
