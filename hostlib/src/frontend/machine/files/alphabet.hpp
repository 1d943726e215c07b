#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "satlin/machine/machine.hpp"

namespace satlin {

/// Numbers names in the order in which they come.
class NameTable {
public:
    std::uint32_t add(std::string_view name);
    std::optional<std::uint32_t> find(std::string_view name) const;
    const std::vector<std::string>& names() const { return names_; }

private:
    std::vector<std::string> names_;
    std::map<std::string, std::uint32_t, std::less<>> numbers_;
};

/// Digits first, so that 0 and 1 keep their places; then by code point.
struct SymbolOrder {
    bool operator()(const std::string& a, const std::string& b) const;
};

using SymbolSet = std::set<std::string, SymbolOrder>;

/// A word whose symbols are still names.
using Spelling = std::vector<std::string>;

/// A symbol for each character of `text`.
Spelling spelling_of(std::string_view text);

/// The same for the word that replaces the file's own input. An error names that option.
std::optional<Spelling> given_spelling(const std::optional<std::string>& input);

/// Numbers the symbols, and adds those that are new.
Word word_of(const Spelling& spelling, NameTable& symbols);

/// Throws InputError unless `text` is one character.
std::string single_symbol(std::string_view text);

/// The symbols that a Turing machine's file names.
struct NamedSymbols {
    std::string blank;
    /// Those that a rule reads from the first tape.
    SymbolSet read;
    SymbolSet others;
    Spelling own_input;
};

/// Gives `machine` its symbols and input alphabet, and `input` its word. What only the `given`
/// input names comes last, so that the file alone fixes the number of every other symbol.
NameTable set_alphabets(const NamedSymbols& named, const std::optional<Spelling>& given,
                        TuringMachine& machine, Word& input);

/// For formats with no notion of acceptance: a state accepts if its name contains "accept".
void accept_by_name(TuringMachine& machine);

}  // namespace satlin
