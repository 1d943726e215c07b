#include "satlin/machine/interpreter.hpp"

#include "frontend/machine/determinise.hpp"
#include "support/machine_checks.hpp"
#include "support/random_machine.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

TEST_CASE("interpreter: heads move on their own tapes, and a missing rule costs no step") {
    const TuringMachine copier{{{"copy"}}, 0, {"_", "a"},
                               {1},        2, {{0, {1, 0}, {1, 1}, {Move::right, Move::left}, 0}}};
    const Snapshot end = interpret(copier, {{1, 1, 1}, 1}, 100);
    CHECK(end.halted);
    CHECK(end.steps == 2);
    CHECK(end.configuration.tapes == std::vector<Tape>{{{1, 1, 1}, 3}, {{1, 1}, -1}});
    CHECK(render(copier, end) == "     2  copy      aaa[_] | [_]aa");
    CHECK_FALSE(interpret(copier, {{1, 1, 1}}, 2).halted);
}

TEST_CASE("interpreter: a stack machine has its first bit on top") {
    const StackMachine reverser{{{"move"}},
                                0,
                                2,
                                {{0, {Top::zero, {}}, {}, {StackOp::pop, StackOp::push0}, 0},
                                 {0, {Top::one, {}}, {}, {StackOp::pop, StackOp::push1}, 0}}};
    CHECK(render(reverser, interpret(reverser, {{1, 0, 0}}, 1)) == "     1  move      00 | 1");
    CHECK(render(reverser, interpret(reverser, {{1, 0, 0}}, 9)) ==
          "     3  move      (empty) | 001");
}

TEST_CASE("interpreter: symbols are spaced only if a name has several characters") {
    CHECK(word_text({"_", "é"}, {1, 0, 1}) == "é_é");
    CHECK(word_text({"_", "ab"}, {1, 0, 1}) == "ab _ ab");
}

TEST_CASE("interpreter: an NFA, its letterwise form and its DFA have one language") {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 100; ++trial) {
        const Automaton source = testing::random_automaton(random, {4, 2, 0, false, 0.1, 0.6});
        const Automaton nfa = letterwise(source).value_or(source);
        const Automaton dfa = determinise(nfa, 1000).value_or(nfa);
        REQUIRE(is_letterwise(nfa));
        REQUIRE(is_dfa(dfa));
        const MachineInput input = testing::random_input(random, source, 8);
        const bool accepted = interpret(source, input, 1000).accepted;
        CHECK(interpret(nfa, input, 1000).accepted == accepted);
        CHECK(interpret(dfa, input, 1000).accepted == accepted);
    }
}

}  // namespace
}  // namespace satlin
