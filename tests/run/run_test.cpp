#include "satlin/run/run.hpp"

#include "ir/sparse_step.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/machine_checks.hpp"
#include "support/random_machine.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using namespace testing;

TuringMachine beaver2() {
    return read_bbchallenge("1RB1LB_1LA1RZ", "machine");
}

/// Accepts a word followed by its reverse, by guessing the middle.
Automaton even_palindromes() {
    return {{{"push"}, {"match"}, {"done", false, true}},
            0,
            {"a", "b"},
            {"Z", "A", "B"},
            {0},
            {{0, {0}, {}, {1}, 0},
             {0, {1}, {}, {2}, 0},
             {0, {}, {}, {}, 1},
             {1, {0}, {1}, {}, 1},
             {1, {1}, {2}, {}, 1},
             {1, {}, {0}, {}, 2}}};
}

bool is_at_rest(const Engine& engine) {
    return std::ranges::all_of(engine.state(), [](const Rational& value) { return value == 0; });
}

TEST_CASE("run: a trace shows each step once, whatever the construction") {
    for (const Method method : all_methods) {
        const CompiledMachine compiled = compile(beaver2(), {}, {method});
        std::vector<std::string> lines;
        const auto keep = [&](const Snapshot& at) {
            lines.push_back(render(compiled.machine, at));
        };
        run_machine(compiled, exact_engine, {.on_step = keep});
        CHECK(lines == std::vector<std::string>{"     0  A         [0]", "     1  B         1[0]",
                                                "     2  A         [1]1", "     3  B         [0]11",
                                                "     4  A         [0]111",
                                                "     5  B         1[1]11",
                                                "     6  Z         11[1]1"});
    }
}

TEST_CASE("run: a limit in the middle of a step gives the last whole one") {
    for (const Method method : all_methods) {
        const CompiledMachine compiled = compile(beaver2(), {}, {method});
        for (std::uint64_t ticks = 0; ticks < compiled.tick_after(2); ++ticks) {
            const RunResult result = run_machine(compiled, exact_engine, {.ticks = ticks});
            CHECK(result.engine->ticks() == ticks);
            CHECK(result.end == interpret(compiled.machine, {}, compiled.steps_at(ticks)));
        }
    }
}

TEST_CASE("run: an engine whose neurons stand for nothing is an error, not a result") {
    const auto faulty = [](Net net) {
        net.neurons[net.neuron_index("left_pushed")].form.bias += ratio(1, 4);
        return exact_engine(net);
    };
    CHECK_THROWS_WITH(run_machine(compile(beaver2()), faulty, {.steps = 1}),
                      Catch::Contains("no configuration"));
}

TEST_CASE("search: the sparse stepper takes the exact net's ticks") {
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 40; ++trial) {
        const Net net = random_net(random, {.denominator = 3 + trial % 2});
        SparseStepper stepper(net);
        State state = net.initial_state();
        state[0] = scaled(1, -60 * trial);
        for (int tick = 0; tick < 20; ++tick) {
            const std::vector<Rational> inputs = random_inputs(random, net);
            const SparseState next = stepper.step(to_sparse(state), inputs);
            state = step(net, state, inputs);
            REQUIRE(next == to_sparse(state));
        }
    }
}

TEST_CASE("search: the sparse stepper takes products and quotients, and goes on after a fault") {
    NetBuilder builder;
    const Signal x = builder.neuron("x"), y = builder.neuron("y");
    builder.update(x, sat(builder.product(x, 1 - y) + builder.clamp("c", 2 * y - 1) / 4));
    builder.update(y, sat(builder.quotient(ratio(1, 8), x)));
    const Net net = std::move(builder).build();
    SparseStepper stepper(net);
    for (const State& state : {State{ratio(1, 3), 0}, State{ratio(1, 2), ratio(3, 4)}}) {
        CHECK_THROWS_AS(stepper.step(to_sparse({0, 1}), {}), FaultError);
        CHECK(stepper.step(to_sparse(state), {}) == to_sparse(step(net, state)));
    }
}

TEST_CASE("search: the guesses of a shortest accepting path are found and replayed") {
    for (const Method method : all_methods) {
        CAPTURE(method);
        const Word half = method == Method::compact ? Word{0, 1, 1} : Word{1};
        Word word = half;
        word.insert(word.end(), half.rbegin(), half.rend());
        const RunResult yes =
            run_machine(compile(even_palindromes(), {word}, {method}), exact_engine);
        CHECK(yes.end.accepted);
        CHECK(yes.end.steps == word.size() + 2);
        CHECK(yes.search.value_or(Search{}).steps == word.size() + 2);
        CHECK(yes.engine->status() == Status::halted);
        const RunResult no =
            run_machine(compile(even_palindromes(), {half}, {method}), exact_engine);
        CHECK(no.status == Status::halted);
        CHECK_FALSE(no.end.accepted);
        CHECK(no.search.value_or(Search{}).verdict == SearchVerdict::rejected);
    }
}

TEST_CASE("search: a loop is a rejection, but endless growth only cuts the search short") {
    Automaton machine{{{"s"}}, 0, {"a"}, {"Z"}, {0}, {{0, {}, {0}, {0}, 0}, {0, {0}, {}, {}, 0}}};
    CHECK(search_guesses(compile(machine, {{0, 0}})).verdict == SearchVerdict::rejected);
    machine.rules[0].push = {0, 0};
    const RunResult result =
        run_machine(compile(machine, {{0}}), exact_engine, {.search_states = 200});
    CHECK(result.status == Status::running);
    CHECK(result.search.value_or(Search{SearchVerdict::rejected}).verdict ==
          SearchVerdict::cut_short);
    CHECK(search_guesses(compile(even_palindromes(), {{0, 0}}), {.ticks = 3}).verdict ==
          SearchVerdict::cut_short);
    CHECK_THROWS_AS(search_guesses(compile(beaver2())), InputError);
}

Machine random_guesser(std::mt19937_64& random, int trial, bool small) {
    const MachineShape shape{2, 2, small ? 1 : 1 + random() % 2, true, 0.15, 0.5, 0.25};
    if (trial % 3 == 0) return random_turing_machine(random, shape);
    if (trial % 3 == 1) return random_stack_machine(random, shape);
    return random_automaton(random, shape);
}

TEST_CASE("search: random nondeterministic machines agree with the interpreter") {
    std::mt19937_64 random(1);
    int accepted = 0;
    for (const Method method : all_methods) {
        const bool small = method != Method::compact;
        for (int trial = 0; trial < (small ? 6 : 120); ++trial) {
            CAPTURE(method, trial);
            const Machine machine = random_guesser(random, trial, small);
            const MachineInput input = random_input(random, machine, 3);
            const std::uint64_t steps = small ? 2 : 4;
            const CompiledMachine compiled = compile(machine, input, {method});
            const Snapshot expected = interpret(machine, input, steps);
            const RunResult result = run_machine(compiled, exact_engine, {.steps = steps});
            CHECK(result.end.accepted == expected.accepted);
            if (expected.accepted) CHECK(result.end.steps == expected.steps);
            if (result.status == Status::halted && !expected.accepted) {
                CHECK_FALSE(interpret(machine, input, 8).accepted);
            }
            accepted += expected.accepted ? 1 : 0;
        }
    }
    CHECK(accepted > 20);
}

Machine random_for_lines(std::mt19937_64& random, int trial, bool small) {
    const MachineShape shape{
        2, 2 + random() % (small ? 2 : 4), small ? 1 : 1 + random() % 2, true, 0.1, 0, 0.3};
    const bool is_recogniser = trial % 8 >= 4;
    if (trial % 4 == 0) {
        TuringMachine machine = random_turing_machine(random, shape);
        machine.is_recogniser = is_recogniser;
        std::ranges::reverse(machine.input_symbols);
        return machine;
    }
    if (trial % 4 == 1) {
        StackMachine machine = random_stack_machine(random, shape);
        machine.is_recogniser = is_recogniser;
        return machine;
    }
    return random_automaton(random, {2, shape.symbols, trial % 4 == 2 ? 0U : 1U, false, 0.1});
}

TEST_CASE("lines: one net answers word after word, and is all zeros in between") {
    std::mt19937_64 random(2);
    int answered = 0;
    for (const Method method : all_methods) {
        const bool small = method != Method::compact;
        for (int trial = 0; trial < (method == Method::real_time ? 3 : small ? 6 : 80); ++trial) {
            CAPTURE(method, trial);
            const Machine machine = random_for_lines(random, trial, small);
            const CompiledMachine compiled =
                compile(machine, {}, {.method = method, .lines = true});
            ExactEngine engine(compiled.net);
            for (int turn = 0; turn < (small ? 2 : 4); ++turn) {
                REQUIRE(is_at_rest(engine));
                const MachineInput input = random_input(random, machine, small ? 2 : 5);
                const Snapshot end = interpret(machine, input, small ? 4 : 20);
                if (input.word.empty() || !end.halted) continue;
                Answer expected{is_recogniser(machine) && end.accepted};
                const auto& [state, tapes, stacks] = end.configuration;
                if (!is_recogniser(machine))
                    expected.word = tapes.empty() ? stacks[0] : tapes[0].cells;
                REQUIRE(ask(engine, compiled, input.word, engine.ticks() + 2000) == expected);
                ++answered;
            }
        }
    }
    CHECK(answered > 150);
}

TEST_CASE("lines: symbols go by their place in the input alphabet, high bit first") {
    const TuringMachine machine{{{"q"}}, 0, {"_", "a", "b", "c", "x"}, {3, 1, 2}};
    CHECK(word_bits(machine, {1, 2, 3}) == std::vector{false, true, true, false, false, false});
    CHECK(read_answer(machine, {true, false, false, false, false, true}).word == Word{4, 1});
    CHECK_THROWS_WITH(word_bits(machine, {4}), Catch::Contains("'x' is not in the input alphabet"));
    CHECK_THROWS_AS(word_bits(machine, {}), InputError);
    CHECK_THROWS_AS(read_answer(machine, {true, false}), InputError);
    CHECK_THROWS_AS(read_answer(machine, {true, true, true}), InputError);

    const RunResult result = run_machine(compile(machine, {{2, 3}}, {.lines = true}), exact_engine);
    CHECK(result.status == Status::halted);
    CHECK(result.end.tape == "bc");
}

TEST_CASE("lines: bits that are no word get no answer, and the net comes back to rest") {
    const TuringMachine machine{{{"q"}}, 0, {"_", "a", "b", "c"}, {1, 2, 3}};
    for (const Method method : {Method::compact, Method::two_level}) {
        const CompiledMachine compiled = compile(machine, {}, {.method = method, .lines = true});
        ExactEngine engine(compiled.net);
        for (const std::vector<int>& bits : {std::vector{0, 1, 1}, {0, 1, 1, 1, 0, 0}}) {
            for (std::size_t tick = 0; tick < 100; ++tick) {
                const bool sending = tick < bits.size();
                engine.set_inputs(std::vector<Rational>{sending ? bits[tick] : 1, sending ? 1 : 0});
                engine.run(1);
                REQUIRE(engine.value(compiled.net.outputs[valid_line]) == 0);
            }
            CHECK(is_at_rest(engine));
        }
        CHECK(ask(engine, compiled, {3, 1}, 2000) == Answer{false, {3, 1}});
    }
}

}  // namespace
}  // namespace satlin
