#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "ir/datapath/step.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "theory/writers/writers.hpp"

namespace satlin::writers {
namespace {

/// The memory allowed for a table of states, in words of 8 bytes. A state takes about 4 a neuron.
constexpr std::size_t max_table_words = 30'000'000;

/// Numbers keys in the order in which they are first seen.
template <typename Key>
class Numbering {
public:
    StateId number(Key key, std::size_t words) {
        const auto [found, is_new] = numbers_.try_emplace(std::move(key), keys_.size());
        if (!is_new) return found->second;
        keys_.push_back(&found->first);
        words_ += words;
        if (keys_.size() <= max_automaton_states && words_ <= max_table_words) return found->second;
        throw LimitError(
            "the automaton has over {} states before they are merged; give fewer `bits` or `cells`",
            keys_.size() - 1);
    }

    const Key& operator[](StateId number) const { return *keys_[number]; }
    std::size_t size() const { return keys_.size(); }

private:
    std::map<Key, StateId> numbers_;
    std::vector<const Key*> keys_;
    std::size_t words_ = 0;
};

/// The net's states, as far as they are asked for. The first two stand for runs that have ended.
/// A row is the inputs' bits. On lines it is twice the letter, plus the control line.
class NetStates {
public:
    using Row = std::uint64_t;
    static constexpr StateId no = 0, yes = 1;

    NetStates(const Datapath& datapath, const std::optional<WordLines>& lines)
        : datapath_(datapath), net_(datapath.net()), lines_(lines), now_(reset_state(datapath)) {
        states_.number({}, 0);
        states_.number(std::vector<Integer>(net_.neurons.size() + 1), 0);
        start = number(false);
    }

    StateId after(StateId state, Row row) {
        if (state <= yes) return state;
        const auto [found, is_new] = ticks_.try_emplace({state, row}, no);
        const std::optional<std::vector<Integer>> inputs = is_new ? codes(row) : std::nullopt;
        if (!inputs) return found->second;
        report_progress("states", states_.size());
        now_.registers = states_[state];
        try {
            if (step(datapath_, now_, *inputs)) return found->second = number(true);
            runs_out = true;
        } catch (const FaultError&) {
            // A run that divides by zero gives no answer.
        }
        return no;
    }

    /// Holds a row until the net has taken it, or with `to_end` until it answers. A net that comes
    /// back to a state before that never will.
    StateId hold(StateId state, Row row, bool to_end) {
        std::vector<StateId*> passed;
        while (state > yes) {
            const auto [found, is_new] = holds_.try_emplace({state, row, to_end}, no);
            state = is_new ? after(state, row) : found->second;
            if (is_new) passed.push_back(&found->second);
            if (!is_new || state <= yes) break;
            if (!to_end && (!lines_->taken || is_high(states_[state], *lines_->taken))) break;
        }
        for (StateId* result : passed) *result = state;
        return state;
    }

    bool accepts(StateId state) {
        if (lines_) return hold(state, 0, true) == yes;
        return state <= yes ? state == yes : is_high(states_[state], net_.outputs[0]);
    }

    std::size_t size() const { return states_.size(); }

    StateId start = 0;
    bool runs_out = false;

private:
    bool is_high(const std::vector<Integer>& values, std::size_t neuron, bool fully = false) const {
        return bit_length(values[neuron]) >=
               std::max<Bits>(datapath_.registers[neuron].format.fraction + (fully ? 1 : 0), 1);
    }

    StateId number(bool has_ticked) {
        const std::vector<Integer>& values = now_.registers;
        const bool halted = net_.halt && is_high(values, *net_.halt, true);
        if (lines_ && (has_ticked || halted) && is_high(values, lines_->valid, lines_->halts))
            return is_high(values, lines_->data) ? yes : no;
        if (halted) return !lines_ && is_high(values, net_.outputs[0]) ? yes : no;
        std::size_t words = 0;
        for (const Integer& value : values) words += 4 + mpz_size(value.get_mpz_t());
        return states_.number(values, words);
    }

    /// Nothing for a row that is out of range.
    std::optional<std::vector<Integer>> codes(Row row) const {
        std::vector<Integer> made(net_.inputs.size());
        if (lines_) {
            State values(made.size());
            values[lines_->control] = row & 1;
            for (const std::size_t line : lines_->letter) values[line] = (row >>= 1) & 1;
            return input_codes(datapath_, values);
        }
        for (std::size_t i = made.size(); i-- > 0; row >>= datapath_.inputs[i].width) {
            const auto [first, last] = input_grid(net_.inputs[i], datapath_.plan->input_range);
            made[i] = row % (Row{1} << datapath_.inputs[i].width);
            if (made[i] < first || made[i] > last) return std::nullopt;
        }
        return made;
    }

    const Datapath& datapath_;
    const Net& net_;
    const std::optional<WordLines>& lines_;
    DatapathState now_;
    Numbering<std::vector<Integer>> states_;
    std::map<std::pair<StateId, Row>, StateId> ticks_;
    std::map<std::tuple<StateId, Row, bool>, StateId> holds_;
};

/// What the automaton remembers of the letters so far.
class Prefixes {
public:
    /// On lines it is the net's state. For rows it is also the bits read of the next row, below a
    /// leading 1. With cyclic input the net is a sweeping automaton, so it is a map: where the
    /// letters so far lead from each of the net's states.
    using Memory = std::vector<StateId>;

    Prefixes(const Datapath& datapath, const Protocol& protocol)
        : states(datapath, protocol.lines), protocol_(protocol) {
        for (const Format& input : datapath.inputs) row_bits_ += input.width;
        if (!is_cyclic()) return;
        for (StateId state = 0; state < states.size(); ++state) {
            for (Symbol letter = 0; letter < protocol.letters.size(); ++letter)
                for (const bool is_first : {false, true}) read(state, letter, is_first);
        }
    }

    /// On lines, no other word has the empty word's memory.
    Memory start() const { return protocol_.lines ? Memory{} : Memory{states.start, 1}; }

    Memory after(Memory memory, Symbol letter) {
        if (!protocol_.lines) {
            const StateId bits = 2 * memory[1] + letter;
            if (std::cmp_less_equal(std::bit_width(bits), row_bits_)) return {memory[0], bits};
            return {states.after(memory[0], bits), 1};
        }
        const bool is_first = memory.empty();
        if (is_first && !is_cyclic()) memory = {states.start};
        for (StateId state = 0; is_first && is_cyclic() && state < states.size(); ++state)
            memory.push_back(state);
        for (StateId& state : memory) state = read(state, letter, is_first);
        return memory;
    }

    bool accepts(const Memory& memory) {
        if (memory.empty()) return protocol_.accepts_empty.value_or(false);
        if (!is_cyclic()) return states.accepts(memory[0]);
        StateId state = states.start;
        for (std::size_t lap = 0; lap < memory.size(); ++lap) state = memory[state];
        return state == NetStates::yes;
    }

    NetStates states;

private:
    bool is_cyclic() const { return protocol_.lines && protocol_.lines->is_cyclic; }

    StateId read(StateId state, Symbol letter, bool is_first) {
        for (const Symbol code : protocol_.spellings[letter]) {
            const bool control = std::exchange(is_first, false) || !is_cyclic();
            state = states.hold(state, 2 * code + (control ? 1 : 0), false);
        }
        return state;
    }

    const Protocol& protocol_;
    Bits row_bits_ = 0;
};

/// The minimal automaton. Its states are in the order of their shortest words.
Automaton merged(const DfaTable& next, const std::vector<bool>& accepts, bool has_empty_word) {
    const std::vector<StateId> classes = equivalent_states(next, accepts);
    // If the empty word cannot be given, any state that goes on as the start does will do for it.
    StateId start = 0;
    const auto class_of = [&](StateId state) { return classes[state]; };
    for (StateId state = 1; state < next.size() && !has_empty_word; ++state) {
        if (!std::ranges::equal(next[state], next[0], {}, class_of, class_of)) continue;
        if (start == 0 || !accepts[state]) start = state;
    }
    Automaton dfa;
    std::vector<StateId> members{start};
    std::map<StateId, StateId> numbers{{classes[start], 0}};
    for (StateId from = 0; from < members.size(); ++from) {
        const StateId member = members[from];
        dfa.states.push_back({fmt::format("q{}", from), false, accepts[member]});
        for (Symbol letter = 0; letter < next[member].size(); ++letter) {
            const StateId to = next[member][letter];
            const auto [found, is_new] = numbers.try_emplace(classes[to], members.size());
            if (is_new) members.push_back(to);
            dfa.rules.push_back({from, {letter}, {}, {}, found->second});
        }
    }
    return dfa;
}

}  // namespace

std::vector<StateId> equivalent_states(const DfaTable& next, const std::vector<bool>& accepts) {
    const std::size_t letters = next.at(0).size();
    std::vector<std::vector<StateId>> before(next.size() * letters);
    for (StateId state = 0; state < next.size(); ++state)
        for (std::size_t a = 0; a < letters; ++a)
            before[next[state][a] * letters + a].push_back(state);
    std::vector<StateId> classes(next.size());
    std::vector<std::set<StateId>> members(1);
    for (StateId state = 0; state < next.size(); ++state) members[0].insert(state);
    // The smaller part of a split gets the new number, and so is the one that splits others.
    const auto split_by = [&](const std::vector<StateId>& marked) {
        std::map<StateId, std::set<StateId>> parts;
        for (const StateId state : marked)
            parts[classes[state]].insert(members[classes[state]].extract(state));
        for (auto& [number, part] : parts) {
            if (part.size() > members[number].size()) part.swap(members[number]);
            for (const StateId state : part) classes[state] = members.size();
            if (!part.empty()) members.push_back(std::move(part));
        }
    };
    std::vector<StateId> marked;
    for (StateId state = 0; state < next.size(); ++state)
        if (accepts[state]) marked.push_back(state);
    split_by(marked);
    for (std::size_t number = 1; number < members.size(); ++number) {
        const std::set<StateId> splitter = members[number];
        for (std::size_t a = 0; a < letters; ++a) {
            marked.clear();
            for (const StateId state : splitter)
                std::ranges::copy(before[state * letters + a], std::back_inserter(marked));
            split_by(marked);
        }
    }
    return classes;
}

NetAutomaton automaton_of(const Datapath& flat, const Protocol& protocol) {
    Prefixes prefixes(flat, protocol);
    Numbering<Prefixes::Memory> memories;
    memories.number(prefixes.start(), 0);
    DfaTable next;
    std::vector<bool> accepts;
    for (StateId state = 0; state < memories.size(); ++state) {
        accepts.push_back(prefixes.accepts(memories[state]));
        std::vector<StateId>& row = next.emplace_back();
        for (Symbol letter = 0; letter < protocol.letters.size(); ++letter) {
            Prefixes::Memory memory = prefixes.after(memories[state], letter);
            const std::size_t words = memory.size();
            row.push_back(memories.number(std::move(memory), words));
        }
    }
    const bool has_empty_word = !protocol.lines || protocol.accepts_empty.has_value();
    NetAutomaton made{merged(next, accepts, has_empty_word), prefixes.states.size() - 2,
                      prefixes.states.runs_out};
    made.dfa.symbols = protocol.letters;
    return made;
}

}  // namespace satlin::writers
