#include <algorithm>
#include <tuple>

#include "frontend/machine/files/jflap_blocks.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_places = 100'000;

/// A state of the flat machine.
struct Place {
    /// A state of each block from the outermost inward, as a block and an index into it.
    std::vector<std::pair<const JflapBlock*, StateId>> path;
    std::map<std::string, Symbol> variables;

    bool operator<(const Place& other) const {
        return std::tie(path, variables) < std::tie(other.path, other.variables);
    }

    const JflapBlock::State& state(std::size_t level) const {
        return path[level].first->states[path[level].second];
    }
};

/// Makes plain rules of blocks, variables and wildcards, for the places that the start can reach.
class Flattener {
public:
    Flattener(JflapDocument& document, TuringMachine& machine, NameTable symbols)
        : document_(document), machine_(machine), symbols_(std::move(symbols)) {}

    void flatten(const JflapBlock& outermost) {
        enter({{{&outermost, outermost.initial}}});
        for (StateId from = 0; from < places_.size(); ++from) {
            if (!machine_.states[from].halts) add_rules(from, *places_[from]);
        }
    }

private:
    /// Which transition took a tuple of symbols, and in which block.
    struct Claim {
        std::size_t level = 0;
        const JflapTransition* transition = nullptr;
    };

    /// Only the outermost machine's final states count, and they accept before a block is entered.
    StateId enter(Place place) {
        const bool accepts = place.state(0).is_final;
        if (accepts) place.variables.clear();
        while (const JflapBlock* inner =
                   accepts ? nullptr : place.state(place.path.size() - 1).inner) {
            place.path.emplace_back(inner, inner->initial);
        }
        const std::string& name = place.state(place.path.size() - 1).name;
        const auto [entry, is_new] = ids_.emplace(std::move(place), places_.size());
        if (ids_.size() > max_places) {
            throw LimitError("blocks and variables may expand to at most {} states", max_places);
        }
        if (is_new) {
            places_.push_back(&entry->first);
            machine_.states.push_back({name, accepts, accepts});
        }
        return entry->second;
    }

    /// Where no inner transition fits, those that leave the block around it are tried.
    void add_rules(StateId from, const Place& place) {
        std::map<Word, Claim> claims;
        std::set<std::tuple<Word, Word, std::vector<Move>, StateId>> distinct;
        for (std::size_t level = place.path.size(); level-- > 0;) {
            for (const JflapTransition& transition : place.state(level).transitions) {
                document_.blame(transition.element);
                for (const Word& read : matches(transition)) {
                    const Claim& claim =
                        claims.emplace(read, Claim{level, &transition}).first->second;
                    if (claim.level != level || !may_share(*claim.transition, transition)) continue;
                    TuringRule rule = make_rule(place, level, transition, read);
                    rule.from = from;
                    if (distinct.emplace(rule.read, rule.write, rule.move, rule.to).second) {
                        machine_.rules.push_back(std::move(rule));
                    }
                }
            }
        }
    }

    /// Identical reads are a nondeterministic choice. Of reads that only overlap, the first wins.
    bool may_share(const JflapTransition& first, const JflapTransition& later) {
        if (first.read == later.read) return true;
        if (overridden_.insert(&later).second) {
            document_.note("this transition overlaps an earlier one, which wins as in JFLAP 7.0");
        }
        return false;
    }

    Word matches(const ReadPattern& pattern) {
        Word listed = word_of(pattern.symbols, symbols_);
        if (!pattern.negated) return listed;
        Word rest;
        for (Symbol symbol = 0; symbol < symbols_.names().size(); ++symbol) {
            if (std::ranges::find(listed, symbol) == listed.end()) rest.push_back(symbol);
        }
        return rest;
    }

    std::vector<Word> matches(const JflapTransition& transition) {
        std::vector<Word> tuples(1);
        for (const ReadPattern& pattern : transition.read) {
            const Word choices = matches(pattern);
            check_rule_count(expanded_ + tuples.size() * choices.size());
            std::vector<Word> longer;
            for (const Word& tuple : tuples) {
                for (const Symbol symbol : choices) longer.emplace_back(tuple).push_back(symbol);
            }
            tuples = std::move(longer);
        }
        expanded_ += tuples.size();
        return tuples;
    }

    TuringRule make_rule(Place place, std::size_t level, const JflapTransition& transition,
                         const Word& read) {
        const std::string& variable = transition.read[0].variable;
        if (!variable.empty()) place.variables[variable] = read[0];
        TuringRule rule{.read = read, .write = read, .move = transition.move};
        for (std::size_t tape = 0; tape < read.size(); ++tape) {
            const std::string& write = transition.write[tape];
            if (write == "~") continue;
            const auto stored = place.variables.find(write);
            rule.write[tape] =
                stored != place.variables.end() ? stored->second : symbols_.add(write);
        }
        place.path.resize(level + 1);
        place.path.back().second = transition.to;
        rule.to = enter(std::move(place));
        return rule;
    }

    JflapDocument& document_;
    TuringMachine& machine_;
    NameTable symbols_;
    std::map<Place, StateId> ids_;
    std::vector<const Place*> places_;
    std::set<const JflapTransition*> overridden_;
    std::size_t expanded_ = 0;
};

}  // namespace

Source read_jflap_turing(JflapDocument& document, pugi::xml_node structure,
                         const std::optional<Spelling>& input) {
    const JflapMachine nested = read_jflap_blocks(document, structure);
    const JflapBlock& outermost = nested.blocks.front();
    TuringMachine machine{.tapes = nested.tapes};
    machine.is_recogniser = std::ranges::any_of(outermost.states, &JflapBlock::State::is_final);
    Word word;
    const NameTable symbols = set_alphabets(nested.named, input, machine, word);
    Flattener(document, machine, symbols).flatten(outermost);
    // Easier to type and to search for than JFLAP's box.
    if (!symbols.find("_")) machine.symbols[0] = "_";
    return {{}, Machine(std::move(machine)), {std::move(word)}, document.take_notes()};
}

}  // namespace satlin
