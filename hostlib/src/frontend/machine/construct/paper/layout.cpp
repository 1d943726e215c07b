#include "frontend/machine/construct/paper/layout.hpp"

#include <algorithm>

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
          neurons_(neurons) {}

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
        for (const Flag& flag : layout_.flags) {
            if (is_raised(flag, state)) state[flag.neuron.index] = 1;
        }
        return state;
    }

    std::optional<StackConfiguration> decode(const State& state) const override {
        if (state.size() != neurons_) return std::nullopt;
        // The neurons that the configuration accounts for. All others must be 0.
        std::vector<bool> is_one(neurons_), holds_stack(neurons_);
        const std::optional<StateId> control = read_control(state, is_one);
        if (!control) return std::nullopt;
        StackConfiguration configuration{*control, {}};
        for (const std::vector<Signal>& copies : layout_.stacks) {
            const Signal holder = first_active(copies, state).value_or(copies.front());
            std::optional<Word> word = read_stack(state[holder.index]);
            if (!word) return std::nullopt;
            holds_stack[holder.index] = true;
            configuration.stacks.push_back(std::move(*word));
        }
        if (layout_.stepped) is_one[layout_.stepped->index] = state[layout_.stepped->index] == 1;
        if (layout_.halt) is_one[layout_.halt->index] = states_[*control].halts;
        for (const Flag& flag : layout_.flags) is_one[flag.neuron.index] = is_raised(flag, state);
        for (std::size_t n = 0; n < neurons_; ++n) {
            if (!holds_stack[n] && state[n] != (is_one[n] ? 1 : 0)) return std::nullopt;
        }
        return configuration;
    }

private:
    static std::optional<Signal> first_active(const std::vector<Signal>& neurons,
                                              const State& state) {
        const auto found =
            std::ranges::find_if(neurons, [&](Signal neuron) { return state[neuron.index] != 0; });
        return found == neurons.end() ? std::nullopt : std::optional(*found);
    }

    State with_stacks(const std::vector<Word>& stacks) const {
        if (stacks.size() > layout_.stacks.size()) {
            throw InputError("the machine has {} stacks, but {} were given", layout_.stacks.size(),
                             stacks.size());
        }
        State state(neurons_);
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

    bool is_raised(const Flag& flag, const State& state) const {
        return std::ranges::all_of(flag.conditions, [&](const Flag::Condition& condition) {
            const Rational& value = state[condition.source.index];
            return condition.reading == Reading::top ? value >= least_with_top_ : value != 0;
        });
    }

    std::optional<StateId> read_control(const State& state, std::vector<bool>& is_one) const {
        for (StateId k = 0; k < layout_.states.size(); ++k) {
            if (const std::optional<Signal> mark = first_active(layout_.states[k], state)) {
                is_one[mark->index] = true;
                return k;
            }
        }
        return layout_.states[start_].empty() ? std::optional(start_) : std::nullopt;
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
    std::size_t neurons_;
};

}  // namespace

std::shared_ptr<const Encoding> make_encoding(const StackMachine& machine, const CantorCode& code,
                                              Layout layout, std::size_t neurons) {
    return std::make_shared<PaperEncoding>(machine, code, std::move(layout), neurons);
}

}  // namespace satlin::paper
