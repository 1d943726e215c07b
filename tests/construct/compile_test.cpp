#include "satlin/construct/compile.hpp"

#include "frontend/machine/determinise.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/machine_checks.hpp"
#include "support/random_machine.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using namespace testing;

constexpr const char* beaver4 = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";

TuringMachine notation(std::string_view text) {
    return read_bbchallenge(text, "machine");
}

/// The paper's nets are far larger, so they get fewer trials.
int trials(Method method, int compact) {
    return method == Method::compact ? compact : std::max(1, compact / 15);
}

void check_agrees(const Machine& machine, const MachineInput& input, const CompileOptions& options,
                  std::uint64_t steps) {
    const CompiledMachine compiled = compile(machine, input, options);
    const RunResult result = run_machine(compiled, exact_engine, {.steps = steps});
    const Snapshot expected = interpret(compiled.machine, input, steps);
    CHECK(result.end == expected);
    CHECK(result.status == (expected.halted ? Status::halted : Status::running));
}

TEST_CASE("compile: the compact nets are as small and as quick as promised") {
    CHECK(compile(notation("1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA")).net.neurons.size() == 19);
    const RunResult result = run_machine(compile(notation(beaver4)), exact_engine);
    CHECK(result.engine->ticks() == 107);
    CHECK(result.end.steps == 107);
    CHECK(result.end.state == "Z");
    CHECK(result.end.tape == "10111111111111");
    CHECK(result.end.nonblank == 13);
}

TEST_CASE("compile: a large table needs a neuron for each case and a few weights for each") {
    std::mt19937_64 random(1);
    const Net net = compile(random_turing_machine(random, {.states = 1000, .symbols = 16})).net;
    std::size_t weights = 0;
    for (const Neuron& neuron : net.neurons) weights += neuron.form.terms.size();
    for (const Let& let : net.lets) weights += let.form.terms.size();
    CHECK(net.neurons.size() <= 2 * 16'000 + 9);
    CHECK(weights < 10 * net.neurons.size());
}

TEST_CASE("compile: random one-tape machines agree with the interpreter") {
    std::mt19937_64 random(2);
    for (const Method method : all_methods) {
        for (int trial = 0; trial < trials(method, 150); ++trial) {
            CAPTURE(method, trial);
            const Machine machine = random_turing_machine(
                random, {3, 2 + random() % 3, 1, trial % 2 == 0, trial % 3 * 0.05});
            CHECK((method != Method::compact || compile(machine).ticks_per_step == 1));
            check_agrees(machine, random_input(random, machine, 5), {method}, 12);
        }
    }
}

TEST_CASE("compile: random machines with several tapes agree with the interpreter") {
    std::mt19937_64 random(3);
    for (const Method method : all_methods) {
        const bool is_compact = method == Method::compact;
        const bool is_largest = method == Method::real_time;
        for (int trial = 0; trial < (is_largest ? 1 : trials(method, 45)); ++trial) {
            CAPTURE(method, trial);
            const MachineShape shape{is_largest ? 1U : 2U, is_compact ? 2 + random() % 2 : 2,
                                     is_compact ? 2 + random() % 2 : 2, true, 0.05};
            const Machine machine = random_turing_machine(random, shape);
            check_agrees(machine, random_input(random, machine, 4), {method}, is_compact ? 12 : 3);
        }
    }
}

TEST_CASE("compile: random stack machines agree with the interpreter") {
    std::mt19937_64 random(4);
    for (const Method method : all_methods) {
        for (int trial = 0; trial < trials(method, 90); ++trial) {
            CAPTURE(method, trial);
            const Machine machine =
                random_stack_machine(random, {.stores = 1 + random() % 3, .missing = 0.08});
            check_agrees(machine, random_input(random, machine, 5), {method}, 15);
        }
    }
    const Machine machine = random_stack_machine(random, {.stores = 2, .halting = 0});
    check_agrees(machine, {{1, 0, 1}}, {Method::real_time, true}, 15);
}

TEST_CASE("compile: random finite automata give the interpreter's verdict, streamed or not") {
    std::mt19937_64 random(5);
    for (const Method method : all_methods) {
        for (int trial = 0; trial < trials(method, 120); ++trial) {
            CAPTURE(method, trial);
            const Machine machine =
                random_automaton(random, {3, 1 + random() % 5, 0, false, 0.1, trial % 3 * 0.2});
            const MachineInput input = random_input(random, machine, 6);
            const CompileOptions options{.method = method, .streamed = trial % 2 == 0};
            check_agrees(machine, input, options, 100);
            CHECK(run_machine(compile(machine, input, options), exact_engine).end.accepted ==
                  interpret(machine, input, 100).accepted);
        }
    }
}

TEST_CASE("compile: a streamed automaton reads a symbol a tick, and every neuron is 0 or 1") {
    const Automaton ends_in_ab{{{"s"}, {"f", false, true}},
                               0,
                               {"a", "b", "c"},
                               {},
                               {},
                               {{0, {0}}, {0, {1}}, {0, {2}}, {0, {0, 1}, {}, {}, 1}}};
    const CompiledMachine compiled = compile(ends_in_ab, {{2, 0, 0, 1}}, {.streamed = true});
    CHECK(compiled.net.inputs == std::vector<Input>{{"symbol", 2}});
    CHECK(compiled.net.stacks.empty());
    State state = compiled.net.initial_state();
    for (std::uint64_t tick = 0; tick < 6; ++tick) {
        CHECK_FALSE(is_halted(compiled.net, state));
        state = step(compiled.net, state, std::vector{compiled.stream_value(tick)});
        CHECK(std::ranges::all_of(state, [](const Rational& x) { return x == 0 || x == 1; }));
    }
    CHECK(is_halted(compiled.net, state));
    CHECK(state[compiled.net.neuron_index("accept")] == 1);
}

/// Accepts if the symbol `place` from the end is b. Its DFA has 2^place states.
Automaton b_near_the_end(StateId place) {
    Automaton machine{{{"s"}}, 0, {"a", "b"}, {}, {}, {{0, {0}}, {0, {1}}, {0, {1}, {}, {}, 1}}};
    for (StateId state = 1; state <= place; ++state) {
        machine.states.push_back({"p" + std::to_string(state), false, state == place});
        for (Symbol symbol = 0; symbol < 2 && state < place; ++symbol) {
            machine.rules.push_back({state, {symbol}, {}, {}, state + 1});
        }
    }
    return machine;
}

TEST_CASE("compile: an NFA with a huge DFA stays small, and still reads a symbol a tick") {
    std::mt19937_64 random(9);
    const Automaton machine = b_near_the_end(30);
    for (int trial = 0; trial < 20; ++trial) {
        const MachineInput input = random_input(random, machine, 90);
        const std::size_t length = input.word.size();
        const CompiledMachine compiled = compile(machine, input, {.streamed = true});
        CHECK(compiled.net.neurons.size() < 100);
        const RunResult result = run_machine(compiled, exact_engine, {.steps = length});
        CHECK(result.engine->ticks() == length + 2);
        CHECK(result.end.steps == length);
        CHECK(result.end.accepted == (length >= 30 && input.word[length - 30] == 1));
    }
    CHECK(run_machine(compile(machine, {{1, 0, 1}}, {.streamed = true}), exact_engine).end.state ==
          "{s,p1,p3}");
    const CompiledMachine guessing = compile(machine, {Word(31, 1)});
    CHECK(guessing.guess);
    CHECK(run_machine(guessing, exact_engine).end.accepted);
}

TEST_CASE("compile: deterministic pushdown automata agree with the interpreter") {
    std::mt19937_64 random(6);
    for (const Method method : all_methods) {
        for (int trial = 0; trial < trials(method, 45); ++trial) {
            CAPTURE(method, trial);
            const Machine machine = random_automaton(random, {.states = 2, .missing = 0.05});
            check_agrees(machine, random_input(random, machine, 4), {method}, 20);
        }
    }
}

TEST_CASE("compile: every encoding of a configuration decodes to it, and steps as it does") {
    std::mt19937_64 random(7);
    for (const Method method : all_methods) {
        const Machine machine = random_turing_machine(random, {2, 3, 1, true, 0, 0, 0});
        const CompiledMachine compiled = compile(machine, {}, {method});
        const Configuration at = interpret(machine, {{1, 2, 0, 1}, 1}, 3).configuration;
        const std::vector<State> states = compiled.encode(at);
        CHECK_FALSE(states.empty());
        for (State state : states) {
            CHECK(compiled.decode(state, 0).value_or(Snapshot{}).configuration == at);
            for (std::uint64_t i = 0; i < compiled.ticks_per_step; ++i) {
                state = step(compiled.net, state);
            }
            CHECK(compiled.decode(state, 0).value_or(Snapshot{}).configuration ==
                  successors(machine, at).at(0));
        }
    }
}

TEST_CASE("compile: a state with any one neuron spoilt does not decode") {
    const CompiledMachine compiled = compile(notation(beaver4), {{1, 0, 1}, 1});
    REQUIRE(compiled.decode(compiled.net.initial_state(), 0));
    for (std::size_t neuron = 0; neuron < compiled.net.neurons.size(); ++neuron) {
        State state = compiled.net.initial_state();
        state[neuron] = ratio(1, 4);
        CHECK_FALSE(compiled.decode(state, 0));
    }
}

TEST_CASE("compile: names that repeat or clash still give a net that runs") {
    std::mt19937_64 random(8);
    StackMachine machine = random_stack_machine(random, {.states = 5, .missing = 0.1});
    const std::vector<std::string> names{"halt", "halt", "stack1", "", "accept", "halt_2", "guess"};
    for (std::size_t i = 0; i < names.size(); ++i) machine.states[i].name = names[i];
    machine.is_recogniser = true;
    for (const Method method : all_methods) check_agrees(machine, {{1, 1, 0}}, {method}, 10);
}

TEST_CASE("compile: a machine that starts halted, or stuck, takes no step") {
    for (const Method method : all_methods) {
        CAPTURE(method);
        TuringMachine machine{{{"only", true, true}}, 0, {"_", "a"}, {1}};
        check_agrees(machine, {{1, 1}}, {method}, 5);
        machine.states[0].halts = false;
        check_agrees(machine, {{1, 1}}, {method}, 0);
    }
}

TEST_CASE("compile: malformed machines and options are refused") {
    TuringMachine machine = notation(beaver4);
    CHECK_THROWS_AS(compile(machine, {{2}}), InputError);
    CHECK_THROWS_AS(compile(machine, {{1}, 2}), InputError);
    CHECK_THROWS_AS(compile(machine, {}, {.printed_base = true}), InputError);
    CHECK_THROWS_AS(compile(machine, {{1, 1}, 1}, {.lines = true}), InputError);
    machine.rules[0].to = 99;
    CHECK_THROWS_AS(compile(machine), InputError);
    const Automaton long_rule{{{"s"}}, 0, {"a"}, {"Z"}, {0}, {{0, Word(300)}}};
    CHECK_THROWS_AS(compile(long_rule), LimitError);
}

}  // namespace
}  // namespace satlin
