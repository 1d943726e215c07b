#pragma once

#include "satlin/machine/machine.hpp"
#include "satlin/real/real_net.hpp"

namespace satlin {

/// In `state` the machine empties `stack`, of height n, and goes to `yes` if the oracle's nth
/// symbol is 1, and otherwise to `no`. That is one step. The answer for an empty stack is no.
struct Query {
    StateId state = 0;
    std::size_t stack = 0;
    StateId yes = 0;
    StateId no = 0;
};

/// Throws InputError unless the retrieval net can read this code.
void require_oracle_code(const DigitCode& code);

/// A set of positive whole numbers, as its characteristic sequence.
struct TallyOracle {
    SymbolStream members;
    std::vector<Query> queries;
    /// `cantor_base_4`, or `cantor_base_3` as the paper has it.
    DigitCode code = cantor_base_4;
};

/// The symbol that ends each word in a stream of advice by length.
inline constexpr std::uint32_t end_of_advice = 2;

/// What a stack other than the first holds at the start, first symbol on top.
struct Advice {
    /// With two symbols, one endless word. With three, a word for each length of input from 0 up
    /// (Definition 2.1), each followed by `end_of_advice`.
    SymbolStream stream;
    std::size_t stack = 1;

    bool is_by_length() const { return stream.symbols() > end_of_advice; }
    /// Throws InputError if the stream has no word for this length.
    Word word_for(std::size_t length) const;
};

/// A deterministic stack machine that has an oracle or advice.
struct OracleMachine {
    /// It has no rule for the state of a query.
    StackMachine machine;
    std::variant<TallyOracle, Advice> help;

    /// Throws InputError with the cause if the machine or the input is malformed.
    void validate(const Word& input = {}) const;
    /// The stack that holds endless advice, if there is one.
    std::optional<std::size_t> endless_stack() const;
};

/// Runs a machine directly, with no net. The machine must outlive it.
class OracleInterpreter {
public:
    OracleInterpreter(const OracleMachine& source, const Word& input);

    /// False, with no step taken, if the run has ended. Throws InputError if the stream ends before
    /// the machine has done with it.
    bool step();
    /// A stack of endless advice is shown as empty.
    Snapshot snapshot() const;

private:
    bool answer_query();
    void uncover_advice();

    const OracleMachine& source_;
    Machine machine_;
    Configuration at_;
    std::uint64_t steps_ = 0;
    bool is_stuck_ = false;
    std::size_t advice_read_ = 0;
};

}  // namespace satlin
