#include <map>

#include "satlin/engine/exact.hpp"
#include "satlin/support/error.hpp"
#include "satlin/vector/check.hpp"
#include "satlin/vector/interpreter.hpp"
#include "satlin/vector/run.hpp"
#include "satlin/vector/text.hpp"
#include "support/formulas.hpp"
#include "support/testing.hpp"

using namespace satlin;
using Catch::Contains;

namespace {

VectorSource vector_source(const std::string& body) {
    return read_vector_text("satlin vector 1\n" + body, "p.vec");
}

VectorSource vector_example(const std::string& name) {
    return load_vector_file(testing::source_dir() / "examples/vector" / name);
}

std::unique_ptr<Engine> exactly(const VectorNet& compiled) {
    return std::make_unique<ExactEngine>(compiled.net);
}

Integer interpreted(const std::string& body) {
    const VectorSource source = vector_source(body);
    VectorInterpreter interpreter(source.program, source.input);
    interpreter.run(1000);
    REQUIRE(interpreter.halted());
    return interpreter.state().registers.front();
}

/// Of any length up to `bits`, so that as a count it is below, near or far above the length.
Integer random_word(Bits bits, std::mt19937_64& random) {
    const Bits length = 1 + random() % (random() % 2 == 0 ? bits : std::min<Bits>(bits, 7));
    Integer word;
    for (Bits i = 1; i < length; ++i) word = 2 * word + random() % 2;
    return random() % 3 == 0 ? ~word : word;
}

VectorProgram random_vector_program(Bits bits, std::mt19937_64& random) {
    VectorProgram program{{"V1", "a", "b"}, {}};
    const auto operand = [&]() -> VectorOperand {
        if (random() % 5 < 3) return {random() % 3, 0};
        return {std::nullopt, random_word(bits, random)};
    };
    const std::size_t length = 1 + random() % 12;
    while (program.instructions.size() < length) {
        VectorInstruction made{static_cast<VectorOp>(random() % 7), 0, operand(), operand()};
        made.target = random() % (made.is_jump() ? length + 1 : 3);
        program.instructions.push_back(made);
    }
    return program;
}

Bits most_fraction_bits(const State& state) {
    Bits most = 0;
    for (const Rational& value : state) {
        REQUIRE(is_dyadic(value));
        most = std::max(most, fraction_bits(value));
    }
    return most;
}

}  // namespace

TEST_CASE("vector instructions mean what the paper says", "[vector]") {
    CHECK(interpreted("V1 := -5") == -5);
    CHECK(interpreted("input 5\nV1 := not V1") == -6);
    CHECK(interpreted("input -4\nV2 := 0b1110\nV1 := V1 and V2") == 12);
    CHECK(interpreted("V1 := 0xA or 3") == 11);
    CHECK(interpreted("V1 := 10 xor -1") == -11);
    CHECK(interpreted("V1 := -3 << 70") == Integer(-3) << 70);
    CHECK(interpreted("V1 := -5 >> 1") == -3);
    CHECK(interpreted("V1 := -5 >> 2^100") == -1);
    CHECK(interpreted("V1 := 0 << 2^100") == 0);
    CHECK(interpreted("V1 := 5 << -1\nV1 := V1 >> -1") == 5);
    CHECK(interpreted("if V1 = 0 go to end\nV1 := 1\nend:") == 0);
    CHECK(interpreted("IF v1 != 0 GOTO End\nv1 = 1\nHalt\nend: also: V1 := 2") == 1);
}

TEST_CASE("the vector reader names the place and cause of a mistake", "[vector]") {
    const auto [body, message] = GENERATE(table<std::string, std::string>({
        {"goto out", "p.vec:2:6: there is no label 'out'"},
        {"a:\na: halt", "p.vec:3:1: the label 'a' is defined twice"},
        {"V1 := typo", "p.vec:2:7: the register 'typo' is read, but never given a value"},
        {"V1 := V1 + 1", "p.vec:2:10: expected and, or, xor, << or >>, not '+'"},
        {"V1 := 1 or 2 or 3", "p.vec:2:14: expected the end of the line, not 'or'"},
        {"V1 := 0b12", "'0b12' is not a number"},
        {"V1 := 0x", "'0x' is not a number"},
        {"V1 := 1.000", "expected a whole number, not '1.000'"},
        {"V1 := and", "expected a register or a number, not 'and'"},
        {"if V1 = 1 goto a", "expected '0', not '1'"},
        {"V1 5", "expected ':=', or ':' after a label"},
        {"input 1\ninput 2", "p.vec:3:1: 'input' is given twice"},
        {"bits 24", "p.vec:2:6: a register's bits must be a power of two"},
    }));
    CHECK_THROWS_WITH(vector_source(body), Contains(message));
}

TEST_CASE("the vector reader takes a header, an input and no more than its limits", "[vector]") {
    CHECK_THROWS_WITH(read_vector_text("V1 := 1", "p.vec"), Contains("'satlin vector 1'"));
    CHECK(read_vector_text("satlin vector 1\ninput 1", "p.vec", "-0XFF").input == -255);
    CHECK_THROWS_WITH(read_vector_text("satlin vector 1", "p.vec", "1 2"), Contains("`input`: "));
    CHECK(vector_source("\n# note\nhalt").program.instructions.at(0).line == 4);

    CHECK_THROWS_AS(vector_source("bits 2^28"), LimitError);
    std::string many;
    for (std::size_t i = 0; i <= max_vector_instructions; ++i) many += "halt\n";
    CHECK_THROWS_WITH(vector_source(many), Contains("at most 100000 instructions"));
    CHECK_THROWS_AS(compile_vector({{"V1"}, {{.target = 1}}}, 0, 16), InputError);
}

TEST_CASE("random vector programs and their nets agree at every step", "[vector]") {
    std::mt19937_64 random(4);
    std::map<Status, int> endings;
    for (int trial = 0; trial < 600; ++trial) {
        const Bits bits = Bits{2} << random() % 7;
        const VectorProgram program = random_vector_program(bits, random);
        const Integer input = random_word(bits, random);
        CAPTURE(trial, bits);
        VectorInterpreter interpreter(program, input);
        const auto compare = [&](const VectorState& state) {
            if (state.steps > 0) interpreter.step();
            REQUIRE(state == interpreter.state());
        };
        const VectorRun run =
            run_vector(program, input, exactly, {.bits = bits, .steps = 20, .on_step = compare});
        ++endings[run.status];
        if (trial % 3 == 0) {
            const std::unique_ptr<Engine> host = start_on_host(run.compiled);
            REQUIRE(host->run(run.engine->ticks()) == run.engine->status());
            REQUIRE(host->state() == run.engine->state());
        }
        REQUIRE(run.end == interpreter.state());
        REQUIRE(interpreter.halted() == (run.status == Status::halted));
        if (run.status != Status::out_of_space) continue;
        const VectorInstruction& shift = program.instructions.at(run.end.next);
        REQUIRE(shift.op == VectorOp::shift_left);
        REQUIRE(shifted_bits(run.end.value(shift.left), run.end.value(shift.right)) > bits);
    }
    CHECK(endings[Status::halted] > 50);
    CHECK(endings[Status::running] > 20);
    CHECK(endings[Status::out_of_space] > 20);
    CHECK(endings[Status::zero_denominator] == 0);
}

TEST_CASE("a vector net does every shift of four bits, or reports its overflow", "[vector]") {
    for (int value = -8; value < 8; ++value) {
        for (int count = -1; count < 8; ++count) {
            const std::string body = fmt::format("a := V1 >> {0}\nV1 := V1 << {0}", count);
            const VectorRun run =
                run_vector(vector_source(body).program, value, exactly, {.bits = 4});
            const int raised = value << std::max(count, 0);
            const bool fits = raised >= -8 && raised < 8;
            CAPTURE(value, count);
            REQUIRE(run.overflowed() == !fits);
            REQUIRE(run.end.registers ==
                    std::vector<Integer>{fits ? raised : value, value >> std::max(count, 0)});
        }
    }
}

TEST_CASE("a vector net keeps its overflow and registers if it is clocked on", "[vector]") {
    for (const std::string body : {"V1 := V1 << 7\nV1 := 0", "V1 := 128"}) {
        VectorNet compiled = compile_vector(vector_source(body).program, 3, 8);
        compiled.net.halt.reset();
        ExactEngine engine(compiled.net);
        REQUIRE(engine.run(40) == Status::running);
        CHECK(engine.value(compiled.overflow) == 1);
        CHECK(compiled.decode(engine) == VectorState{0, {3}});
    }
}

TEST_CASE("a vector net's weights depend on neither its input nor its length", "[vector]") {
    const VectorProgram program = vector_example("count_models.vec").program;
    Net net = compile_vector(program, 5, 16).net;
    const Net longer = compile_vector(program, -77, 4096).net;
    net.set_initial_state(longer.initial_state());
    CHECK(net == longer);
    CHECK(std::ranges::count(net.lets, Operation::quotient, &Let::operation) == 1);
}

TEST_CASE("an overflow starts a vector run again with longer registers", "[vector]") {
    const VectorProgram program = vector_example("thue_morse.vec").program;
    std::vector<Bits> lengths;
    const auto start = [&](const VectorNet& compiled) {
        lengths.push_back(compiled.bits);
        return exactly(compiled);
    };
    std::uint64_t seen = 0;
    const VectorRun run =
        run_vector(program, 0b111111, start,
                   {.on_step = [&](const VectorState& state) { REQUIRE(state.steps == seen++); }});
    CHECK(lengths == std::vector<Bits>{16, 32, 64});
    CHECK(run.end.registers.front() == Integer("6996966996696996", 16));
    CHECK(seen == run.end.steps + 1);
}

TEST_CASE("a vector register past the limit is refused before it is made", "[vector]") {
    const VectorProgram program = vector_source("V1 := 1 << 2^27").program;
    CHECK_THROWS_AS(VectorInterpreter(program, 0).step(), LimitError);
    const auto start = [](const VectorNet& compiled) {
        REQUIRE(compiled.bits == 32);
        return exactly(compiled);
    };
    CHECK_THROWS_WITH(run_vector(program, 0, start), Contains("would take 134217730 bits"));
    CHECK_THROWS_AS(compile_vector(program, 0, 2 * max_register_bits), LimitError);
    CHECK_THROWS_WITH(compile_vector(program, 128, 8), Contains("the input takes 9 bits"));
    CHECK(VectorProgram{std::vector<std::string>(1000), {}}.most_bits() == 1 << 21);
}

TEST_CASE("one vector net counts the models of any formula", "[vector]") {
    const VectorProgram program = vector_example("count_models.vec").program;
    std::mt19937_64 random(9);
    for (unsigned variables = 3; variables <= 14; ++variables) {
        const testing::Formula formula = testing::random_formula(variables, variables, random);
        VectorInterpreter interpreter(program, formula.encoded());
        interpreter.run(for_ever);
        CHECK(interpreter.state().registers.front() == formula.models());
        const VectorRun run = run_vector(program, formula.encoded(), start_on_host);
        CHECK(run.end == interpreter.state());
        CHECK(run.compiled.bits >= Bits{1} << variables);
        CHECK(run.engine->ticks() < 20 * variables * variables * variables);
    }
}

TEST_CASE("a vector net works within the precision of Theorem 5", "[vector]") {
    const VectorProgram program = vector_example("thue_morse.vec").program;
    const VectorNet compiled = compile_vector(program, 0xff, 512);
    ExactEngine engine(compiled.net);
    Bits most = 0;
    while (engine.run(1) == Status::running) {
        // V1 holds the input from the start, at the full length.
        State state = engine.state();
        most = std::max(most, most_fraction_bits(state));
        state[compiled.registers.front()] = 0;
        if (engine.ticks() <= compiled.setup_ticks()) {
            REQUIRE(most_fraction_bits(state) <= std::max<Bits>(8, Bits{1} << engine.ticks()));
        }
    }
    CHECK(most == compiled.bits);
    CHECK(engine.value(compiled.overflow) == 0);

    ExactEngine enough(compiled.net, compiled.bits);
    enough.run(engine.ticks());
    CHECK(enough.state() == engine.state());
    ExactEngine too_few(compiled.net, compiled.bits - 1);
    too_few.run(engine.ticks());
    CHECK(compiled.decode(too_few) != compiled.decode(engine));
}

TEST_CASE("the vector check passes a right net and catches planted faults", "[vector]") {
    const VectorProgram program = vector_example("add.vec").program;
    const VectorNet right = compile_vector(program, 0x642f, 16);
    CHECK(check_vector(program, right).verdict == Verdict::tested);
    CHECK_THAT(check_vector(program, compile_vector(program, 1, 8)).method,
               Contains("rightly overflows"));

    const auto caught = [&](const std::string& neuron, const Form& equation) {
        VectorNet wrong = right;
        wrong.net.neurons[wrong.net.neuron_index(neuron)].form = equation;
        return check_vector(program, wrong).counterexample.value_or(Counterexample{}).neuron;
    };
    CHECK(caught("reg.both", ratio(1, 2)) == "reg.both");
    CHECK(caught("at.3", 0) == "at.3");
    CHECK(!caught("shift.count", ratio(1, 2)).empty());
    CHECK(!caught("shift.busy", neuron_signal(right.places.front())).empty());
    CHECK(caught("halt", 0) == "halt");
    CHECK(caught("halt", 1) == "halt");
    CHECK(!caught("overflow", neuron_signal(right.places.at(3))).empty());
}
