// A machine that simulates a net takes millions of steps, which the retrieval net's wide path
// cannot afford. So the first symbols of an oracle of weights start on a stack, and a query walks
// down it.

#include <nlohmann/json.hpp>

#include "satlin/check/machine.hpp"
#include "satlin/run/run.hpp"
#include "theory/real/fixed_digits.hpp"

namespace satlin {
namespace {

constexpr std::size_t default_stacked_digits = 4096;

/// The result has two more stacks, for the oracle's symbols and for those that a query has passed.
/// It halts in its last state if a query goes beyond the symbols.
StackMachine with_stacked_oracle(StackMachine machine, const std::vector<Query>& queries) {
    const std::size_t symbols = machine.stacks++, passed = machine.stacks++;
    const auto add_state = [&](std::string name, bool halts = false) {
        machine.states.push_back({std::move(name), halts});
        return static_cast<StateId>(machine.states.size() - 1);
    };
    const auto ran_out = static_cast<StateId>(machine.states.size() + 3 * queries.size());
    for (StackRule& rule : machine.rules) {
        rule.tops.resize(machine.stacks);
        rule.ops.resize(machine.stacks, StackOp::keep);
    }
    using Tops = std::initializer_list<std::pair<std::size_t, Top>>;
    // Pops each stack that it tests, and pushes the last bit popped on any `target`.
    const auto add_rule = [&](StateId from, Tops tops, std::optional<std::size_t> target,
                              StateId to) {
        StackRule& rule =
            machine.rules.emplace_back(StackRule{from,
                                                 std::vector<std::optional<Top>>(machine.stacks),
                                                 {},
                                                 std::vector(machine.stacks, StackOp::keep),
                                                 to});
        for (const auto& [stack, top] : tops) {
            rule.tops[stack] = top;
            if (!target) continue;
            rule.ops[stack] = StackOp::pop;
            rule.ops[*target] = top == Top::one ? StackOp::push1 : StackOp::push0;
        }
    };
    for (const auto& [ask, stack, yes, no] : queries) {
        const std::string name = machine.states[ask].name;
        const StateId reads = add_state(name + "_reads");
        add_rule(ask, {{stack, Top::empty}}, {}, reads);
        add_rule(reads, {{passed, Top::empty}}, {}, no);
        for (const Top bit : {Top::zero, Top::one}) {
            const StateId restores = add_state(name + (bit == Top::one ? "_yes" : "_no"));
            add_rule(ask, {{stack, bit}, {symbols, Top::empty}}, {}, ran_out);
            add_rule(reads, {{passed, bit}}, {}, restores);
            add_rule(restores, {{passed, Top::empty}}, {}, bit == Top::one ? yes : no);
            for (const Top symbol : {Top::zero, Top::one}) {
                add_rule(ask, {{stack, bit}, {symbols, symbol}}, passed, ask);
                add_rule(restores, {{passed, symbol}}, symbols, restores);
            }
        }
    }
    add_state("out_of_digits", true);
    return machine;
}

class StackedOracle final : public Program {
public:
    StackedOracle(const LoadRequest& request, const OracleSource& source) : Program(request) {
        request.allow_only({"input", "digits"});
        const auto& oracle = std::get<TallyOracle>(source.machine.help);
        digits_ =
            request.settings.digits.value_or(oracle.members.available(default_stacked_digits));
        if (digits_ > max_stream_bits)
            throw LimitError("`digits` can be at most {}", max_stream_bits);
        oracle.members.require(digits_, "`digits`");
        compiled_ =
            compile(with_stacked_oracle(source.machine.machine, oracle.queries), {source.input});
        Configuration start = start_configuration(compiled_.machine, compiled_.input);
        for (std::size_t i = 0; i < digits_; ++i)
            start.stacks[source.machine.machine.stacks].push_back(oracle.members.at(i));
        compiled_.net.set_initial_state(compiled_.encoding->start(
            compiled_.correspondence.lower(start, compiled_.correspondence.start).value().stacks));
    }

    const Net& net() const override { return compiled_.net; }
    void describe(Json& fields, const Datapath* /*datapath*/) const override {
        fields["digits_read"]["mu"] = digits_;
    }

    Ending run(const Bench& bench, Json& fields) override {
        RunResult result = run_machine(
            compiled_, bench.start,
            {.ticks = budget.ticks, .on_progress = report_ticks, .may_get_lost = bits.has_value()});
        describe(fields, nullptr);
        if (!result.is_lost &&
            result.end.configuration.state + 1 == states_of(compiled_.machine).size()) {
            note(
                fmt::format("the run needs more than {} of the oracle's symbols; `digits` sets how "
                            "many the net has",
                            digits_));
            return {std::move(result.engine), Status::out_of_space};
        }
        add_snapshot(fields, compiled_.machine, result.is_lost ? nullptr : &result.end);
        fields.erase("steps");
        return {std::move(result.engine), result.status};
    }

    bool has_source() const override { return true; }
    CheckResult check(const CheckLimits& limits) const override {
        CompiledMachine plain = compiled_;
        plain.net.set_initial_state(plain.start(plain.input));
        CheckResult result = check_machine(plain, plain.net, limits);
        result.method +=
            " That is for the machine with its oracle's first symbols on a stack, and not for the "
            "source itself.";
        result.verdict = std::min(result.verdict, Verdict::bounded);
        return result;
    }

private:
    std::size_t digits_ = 0;
    CompiledMachine compiled_;
};

}  // namespace

std::unique_ptr<Program> stacked_oracle(const LoadRequest& request, const OracleSource& source) {
    return std::make_unique<StackedOracle>(request, source);
}

}  // namespace satlin
