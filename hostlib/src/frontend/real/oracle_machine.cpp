#include "satlin/real/oracle_machine.hpp"

#include <algorithm>
#include <utility>

#include "satlin/machine/interpreter.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

void validate_oracle(const TallyOracle& oracle, const StackMachine& machine) {
    require_oracle_code(oracle.code);
    std::vector<bool> has_rule(machine.states.size());
    for (const StackRule& rule : machine.rules) has_rule[rule.from] = true;
    for (const Query& query : oracle.queries) {
        if (std::max({query.state, query.yes, query.no}) >= machine.states.size()) {
            throw InputError("a query names a state that does not exist");
        }
        const MachineState& state = machine.states[query.state];
        if (query.stack >= machine.stacks) {
            throw InputError("the query in '{}' names a stack that does not exist", state.name);
        }
        if (state.halts || has_rule[query.state]) {
            throw InputError("'{}' is a query, so it cannot halt, or have a rule or another query",
                             state.name);
        }
        has_rule[query.state] = true;
    }
}

void validate_advice(const Advice& advice, const StackMachine& machine) {
    if (advice.stream.symbols() > end_of_advice + 1) {
        throw InputError("advice has two symbols, or three if it is by length");
    }
    if (advice.stack == 0 || advice.stack >= machine.stacks) {
        throw InputError("advice needs one of the machine's stacks other than the first");
    }
}

}  // namespace

void require_oracle_code(const DigitCode& code) {
    if (code == cantor_base_3 || code == cantor_base_4) return;
    throw InputError("an oracle is in base 4 with digits 1 3, or base 3 with digits 0 2");
}

Word Advice::word_for(std::size_t length) const {
    Word word;
    std::size_t ended = 0;
    for (std::size_t i = 0; stream.available(i + 1) > i; ++i) {
        const Symbol symbol = stream.at(i);
        if (symbol == end_of_advice && ended++ == length) return word;
        if (symbol != end_of_advice && ended == length) word.push_back(symbol);
    }
    throw InputError("an input of length {} needs {} words of advice, but {} has only {}", length,
                     length + 1, stream.origin().is_file ? stream.origin().argument : "the stream",
                     ended);
}

void OracleMachine::validate(const Word& input) const {
    satlin::validate(machine, {input});
    if (is_nondeterministic(machine)) {
        throw InputError(
            "a machine with an oracle or advice must be deterministic, so it cannot guess");
    }
    if (const auto* oracle = std::get_if<TallyOracle>(&help)) {
        validate_oracle(*oracle, machine);
    } else {
        validate_advice(std::get<Advice>(help), machine);
    }
}

std::optional<std::size_t> OracleMachine::endless_stack() const {
    const auto* advice = std::get_if<Advice>(&help);
    if (advice == nullptr || advice->is_by_length()) return std::nullopt;
    return advice->stack;
}

OracleInterpreter::OracleInterpreter(const OracleMachine& source, const Word& input)
    : source_(source), machine_(source.machine) {
    source.validate(input);
    at_ = start_configuration(machine_, {input});
    const auto* advice = std::get_if<Advice>(&source.help);
    if (advice != nullptr && advice->is_by_length()) {
        at_.stacks[advice->stack] = advice->word_for(input.size());
    }
}

bool OracleInterpreter::step() {
    if (source_.machine.states[at_.state].halts) return false;
    if (!answer_query()) {
        uncover_advice();
        std::vector<Configuration> next = successors(machine_, at_);
        is_stuck_ = next.empty();
        if (is_stuck_) return false;
        at_ = std::move(next.front());
    }
    ++steps_;
    return true;
}

Snapshot OracleInterpreter::snapshot() const {
    Configuration shown = at_;
    if (const auto stack = source_.endless_stack()) shown.stacks[*stack].clear();
    return make_snapshot(machine_, std::move(shown), steps_,
                         is_stuck_ || source_.machine.states[at_.state].halts);
}

bool OracleInterpreter::answer_query() {
    const auto* oracle = std::get_if<TallyOracle>(&source_.help);
    if (oracle == nullptr) return false;
    const auto query = std::ranges::find(oracle->queries, at_.state, &Query::state);
    if (query == oracle->queries.end()) return false;
    const std::size_t n = std::exchange(at_.stacks[query->stack], {}).size();
    at_.state = n > 0 && oracle->members.at(n - 1) == 1 ? query->yes : query->no;
    return true;
}

/// Endless advice is put on its stack a symbol at a time, when a rule may see or pop it.
void OracleInterpreter::uncover_advice() {
    const std::optional<std::size_t> stack = source_.endless_stack();
    if (!stack || !at_.stacks[*stack].empty()) return;
    const auto reaches = [&](const StackRule& rule) {
        return rule.from == at_.state && (rule.tops[*stack] || rule.ops[*stack] == StackOp::pop);
    };
    if (std::ranges::none_of(source_.machine.rules, reaches)) return;
    at_.stacks[*stack] = {std::get<Advice>(source_.help).stream.at(advice_read_++)};
}

}  // namespace satlin
