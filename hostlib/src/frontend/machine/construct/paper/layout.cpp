#include "frontend/machine/construct/paper/layout.hpp"

#include <algorithm>
#include <utility>

#include "ir/sparse_step.hpp"
#include "satlin/net/stack_code.hpp"
#include "satlin/support/error.hpp"

namespace satlin::paper {
namespace {

class PaperEncoding final : public Encoding {
public:
    PaperEncoding(const StackMachine& machine, const CantorCode& code, Layout layout,
                  std::size_t neurons)
        : states_(machine.states),
          start_(machine.start),
          code_(code),
          least_with_top_(ratio(code.one, code.base)),
          layout_(std::move(layout)),
          roles_(neurons) {
        for (StateId k = 0; k < layout_.states.size(); ++k) {
            for (const Signal mark : layout_.states[k]) roles_[mark.index].state = k;
        }
        for (std::size_t i = 0; i < layout_.stacks.size(); ++i) {
            for (const Signal copy : layout_.stacks[i]) roles_[copy.index].stack = i;
        }
        for (const Flag& flag : layout_.flags)
            roles_[flag.conditions.front().source.index].flags.push_back(&flag);
    }

    State start(const std::vector<Word>& stacks) const override {
        if (layout_.starts_bare) return with_stacks(stacks);
        State state = encode({start_, stacks});
        if (layout_.stepped) state[layout_.stepped->index] = 0;
        return state;
    }

    State encode(const StackConfiguration& configuration) const override {
        State state = with_stacks(configuration.stacks);
        const std::vector<Signal>& marks = layout_.states.at(configuration.state);
        if (!marks.empty()) state[marks.front().index] = 1;
        if (layout_.stepped) state[layout_.stepped->index] = 1;
        if (layout_.halt && states_[configuration.state].halts) state[layout_.halt->index] = 1;
        for (const std::size_t flag : raised_flags(to_sparse(state))) state[flag] = 1;
        return state;
    }

    std::optional<StackConfiguration> decode(const SparseState& state) const override {
        StackConfiguration configuration{start_, std::vector<Word>(layout_.stacks.size())};
        // The neurons that are 1, and those that the configuration accounts for.
        std::set<std::size_t> ones, expected = raised_flags(state);
        bool has_state = false;
        for (const auto& [neuron, value] : state) {
            if (neuron >= roles_.size()) break;
            const Role& role = roles_[neuron];
            if (role.stack) {
                std::optional<Word> word = read_stack(value);
                if (!word || !configuration.stacks[*role.stack].empty()) return std::nullopt;
                configuration.stacks[*role.stack] = std::move(*word);
                continue;
            }
            if (value != 1) return std::nullopt;
            ones.insert(neuron);
            if (neuron_signal(neuron) == layout_.stepped) expected.insert(neuron);
            if (!role.state || std::exchange(has_state, true)) continue;
            configuration.state = *role.state;
            expected.insert(neuron);
        }
        if (!has_state && !layout_.states[start_].empty()) return std::nullopt;
        if (layout_.halt && states_[configuration.state].halts)
            expected.insert(layout_.halt->index);
        if (ones != expected) return std::nullopt;
        return configuration;
    }

private:
    /// What a neuron marks or holds, and the flags that can be raised only while it is not 0.
    struct Role {
        std::optional<StateId> state;
        std::optional<std::size_t> stack;
        std::vector<const Flag*> flags;
    };

    State with_stacks(const std::vector<Word>& stacks) const {
        if (stacks.size() > layout_.stacks.size()) {
            throw InputError("the machine has {} stacks, but {} were given", layout_.stacks.size(),
                             stacks.size());
        }
        State state(roles_.size());
        for (std::size_t i = 0; i < stacks.size(); ++i) {
            Digits digits;
            for (const Symbol bit : stacks[i]) {
                if (bit > 1) throw InputError("a stack holds only 0 and 1, not {}", bit);
                digits.push_back(bit == 1 ? code_.one : code_.zero);
            }
            state[layout_.stacks[i].front().index] = stack_value(digits, code_.base);
        }
        return state;
    }

    std::set<std::size_t> raised_flags(const SparseState& state) const {
        const auto holds = [&](const Flag::Condition& condition) {
            const auto found = std::ranges::lower_bound(state, condition.source.index, {},
                                                        &SparseState::value_type::first);
            return found != state.end() && found->first == condition.source.index &&
                   (condition.reading != Reading::top || found->second >= least_with_top_);
        };
        std::set<std::size_t> raised;
        for (const auto& entry : state) {
            if (entry.first >= roles_.size()) break;
            for (const Flag* flag : roles_[entry.first].flags) {
                if (std::ranges::all_of(flag->conditions, holds)) raised.insert(flag->neuron.index);
            }
        }
        return raised;
    }

    std::optional<Word> read_stack(const Rational& value) const {
        std::optional<Digits> word = stack_digits(value, code_.base);
        if (!word) return std::nullopt;
        for (std::uint32_t& digit : *word) {
            if (digit != code_.zero && digit != code_.one) return std::nullopt;
            digit = digit == code_.one ? 1 : 0;
        }
        return word;
    }

    std::vector<MachineState> states_;
    StateId start_;
    CantorCode code_;
    Rational least_with_top_;
    Layout layout_;
    std::vector<Role> roles_;
};

}  // namespace

std::shared_ptr<const Encoding> make_encoding(const StackMachine& machine, const CantorCode& code,
                                              Layout layout, std::size_t neurons) {
    return std::make_shared<PaperEncoding>(machine, code, std::move(layout), neurons);
}

}  // namespace satlin::paper
