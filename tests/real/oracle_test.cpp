#include <array>

#include "satlin/engine/host.hpp"
#include "satlin/formats/real_files.hpp"
#include "satlin/real/oracle_net.hpp"
#include "satlin/real/real_engine.hpp"
#include "satlin/real/recogniser.hpp"
#include "satlin/real/retrieval.hpp"
#include "satlin/support/error.hpp"
#include "support/random_machine.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Catch::Contains;

/// Asks, and requires silence until the answer. Returns x5.
Rational put_query(Engine& engine, const Net& net, std::size_t n) {
    engine.set_inputs(std::array<Rational, 2>{tally_query(n), 1});
    for (std::size_t tick = 0; tick <= n; ++tick) {
        engine.run(1);
        engine.set_inputs(std::array<Rational, 2>{0, 0});
        REQUIRE(engine.value(net.outputs[1]) == (tick == n ? 1 : 0));
        if (tick < n) REQUIRE(engine.value(net.outputs[0]) == 0);
    }
    Rational answer = engine.value(net.outputs[0]);
    engine.run(1);
    return answer;
}

StackMachine deterministic_machine(std::mt19937_64& random) {
    return testing::random_stack_machine(
        random, {.states = 5, .stores = 2, .missing = 0.02, .halting = 0.02});
}

OracleMachine random_oracle_machine(std::mt19937_64& random) {
    StackMachine machine = deterministic_machine(random);
    TallyOracle oracle{random_stream(random()), {}, random() % 2 ? cantor_base_3 : cantor_base_4};
    const auto any_state = [&] { return static_cast<StateId>(random() % 5); };
    const Query query{any_state(), random() % 2, any_state(), any_state()};
    std::erase_if(machine.rules, [&](const StackRule& rule) { return rule.from == query.state; });
    oracle.queries = {query};
    // More pushes make for longer queries, and more of them.
    for (StackRule& rule : machine.rules) {
        if (random() % 2 == 0) rule.ops[query.stack] = StackOp::push1;
    }
    return {std::move(machine), std::move(oracle)};
}

/// Compares 25 steps with the interpreter, and returns how many digits they read.
std::size_t require_agreement(const OracleMachine& machine, const Word& input) {
    const OracleNet compiled = compile(machine, input);
    RealEngine real(compiled.net, compiled.tolerance);
    const std::optional<Snapshot> end = run_oracle_net(compiled, real, {.steps = 25});
    REQUIRE(end);
    OracleInterpreter interpreter(machine, input);
    for (int step = 0; step < 25 && interpreter.step();) ++step;
    REQUIRE(*end == interpreter.snapshot());
    const Truncation truncation = real.truncation();
    REQUIRE(truncation.error == 0);
    REQUIRE(check_oracle_net(compiled, truncation).verdict == Verdict::tested);
    return truncation.digits[0];
}

const std::string asks_length = R"(satlin stack 1
stacks 1
oracle primes
start ask
halt yes no
accept yes
query ask stack 1 yes yes no no
)";

OracleMachine machine_of(const std::string& text) {
    const std::optional<OracleSource> source = read_if_oracle_machine(text, "m.stack");
    if (!source) throw InputError("a plain machine");
    return source->machine;
}

TEST_CASE("The retrieval net answers queries in a row, in both bases", "[real]") {
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 40; ++trial) {
        const RealWeight oracle{"mu", random_stream(random()),
                                trial % 2 == 0 ? cantor_base_3 : cantor_base_4};
        const RealNet net = retrieval_net(oracle, 30);
        RealEngine real(net, {0});
        std::array<std::size_t, 4> queries{};
        for (std::size_t& n : queries) {
            n = 1 + random() % 30;
            CHECK(put_query(real, net.outline(), n) == oracle.stream.at(n - 1));
        }
        const Truncation truncation = real.truncation();
        CHECK(truncation.digits[0] == std::ranges::max(queries));
        HostEngine host(truncation.net);
        for (const std::size_t n : queries) {
            CHECK(put_query(host, truncation.net, n) == oracle.stream.at(n - 1));
        }
    }
}

TEST_CASE("Random oracle machines agree with their interpreter", "[real]") {
    std::mt19937_64 random(4);
    std::size_t digits = 0;
    for (int trial = 0; trial < 50; ++trial) {
        const OracleMachine machine = random_oracle_machine(random);
        digits +=
            require_agreement(machine, testing::random_input(random, machine.machine, 9).word);
    }
    CHECK(digits > 60);
}

TEST_CASE("Random machines with advice agree with their interpreter", "[real]") {
    std::mt19937_64 random(5);
    std::size_t digits = 0;
    for (int trial = 0; trial < 20; ++trial) {
        const OracleMachine machine{deterministic_machine(random),
                                    Advice{random_stream(random(), 2 + trial % 2)}};
        digits +=
            require_agreement(machine, testing::random_input(random, machine.machine, 4).word);
    }
    CHECK(digits > 60);
}

TEST_CASE("A query needs exactly its own digit of the oracle", "[real]") {
    OracleMachine machine = machine_of(asks_length);
    std::get<TallyOracle>(machine.help).members = finite_stream({0, 1, 1, 0, 1});
    CHECK(require_agreement(machine, Word(5)) == 5);
    CHECK(require_agreement(machine, {}) == 0);
    const OracleNet beyond = compile(machine, Word(40));
    CHECK_THROWS_WITH(truncate(beyond.net, {}, beyond.tolerance),
                      Contains("'mu' needs 40 digits, but the stream has only 5"));
}

TEST_CASE("The check catches a net with another oracle's weight", "[real]") {
    OracleMachine machine = machine_of(asks_length);
    const OracleNet right = compile(machine, Word(7));
    std::get<TallyOracle>(machine.help).members = periodic_stream("0");
    const OracleNet wrong = compile(machine, Word(7));
    CHECK(wrong.net.outline() == right.net.outline());
    const CheckResult result = check_oracle_net(right, truncate(wrong.net, {}, wrong.tolerance));
    CHECK(result.verdict == Verdict::refuted);
    CHECK((result.counterexample &&
           result.counterexample->expected != result.counterexample->actual));
}

TEST_CASE("Mistakes in an oracle machine's file are placed", "[real]") {
    CHECK_THROWS_WITH(machine_of(asks_length + "ask * -> pop no\n"), Contains("is a query"));
    CHECK_THROWS_WITH(machine_of(asks_length + "query q stack 1 yes yse no no\n"),
                      Contains("m.stack:8:1: no rule leaves 'yse'"));
    CHECK_THROWS_WITH(machine_of(asks_length + "q 2 -> pop no\n"), Contains("m.stack:8:3"));
    CHECK_THROWS_WITH(machine_of(asks_length + "advice stack 1 primes\n"), Contains("has one"));
    CHECK_THROWS_WITH(machine_of(asks_length + "q * guess 1 -> pop no\n"), Contains("guess"));
    CHECK_THROWS_WITH(machine_of("satlin stack 1\nstacks 1\nstart query\nquery * -> pop query\n"),
                      "a plain machine");
}

TEST_CASE("The recogniser decides any table, a tick after the word", "[real]") {
    for (const SymbolStream& members : {random_stream(6), periodic_stream("1"), prime_stream()}) {
        const Language language{members};
        const Truncation truncation = truncated_recogniser(language, words_up_to(6));
        CHECK(check_recogniser(language, truncation).verdict == Verdict::proved);
        // The real net agrees, with words back to back.
        RealEngine real(recogniser_net(language), {0});
        for (const char* word : {"1", "01101", "000", "111111"}) {
            CHECK(recognise(real, truncation.net, word) == language.contains(word));
        }
        CHECK(real.ticks() == 15 + 4);
        CHECK(real.truncation().digits[0] == words_up_to(6));
    }
    const Truncation other = truncated_recogniser({prime_stream()}, 15);
    CHECK(check_recogniser({periodic_stream("0")}, other).verdict == Verdict::refuted);
}

TEST_CASE("A recogniser's cells stop a word that its digits do not reach", "[real]") {
    const Net net = truncated_recogniser({periodic_stream("1")}, 15).net;
    HostEngine engine(net, {.cells = recogniser_cells(15)});
    CHECK(recognise(engine, net, "111") == true);
    CHECK_FALSE(recognise(engine, net, "0000"));
    CHECK(engine.status() == Status::out_of_space);
}

TEST_CASE("A word beyond the table is an error", "[real]") {
    const Language language = read_language("# words\n\"\", 1; 01\n\n  110\n", "t.words");
    CHECK(language.longest == 3);
    CHECK(language.contains(""));
    CHECK(language.contains("01"));
    CHECK_FALSE(language.contains("111"));
    CHECK_THROWS_WITH(language.contains("0000"), Contains("beyond the table"));
    CHECK_THROWS_AS(truncated_recogniser(language, 16), InputError);
    RealEngine real(recogniser_net(language), {0});
    CHECK_THROWS_WITH(recognise(real, recogniser_net(language).outline(), "0001"),
                      Contains("needs 17 digits, but t.words has only 15"));
    CHECK_THROWS_AS(word_number(std::string(40, '0')), LimitError);
    CHECK_THROWS_WITH(read_language("length 2\n010", "t.words"), Contains("ends at length 2"));
}

}  // namespace
}  // namespace satlin
