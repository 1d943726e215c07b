#include "theory/writers/writers.hpp"

#include <algorithm>
#include <cmath>

#include "backend/engine/datapath.hpp"
#include "frontend/machine/files/stack_text.hpp"
#include "satlin/construct/reading.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/net/step.hpp"
#include "satlin/run/run.hpp"
#include "satlin/support/error.hpp"
#include "satlin/vector/interpreter.hpp"
#include "satlin/vector/run.hpp"
#include "satlin/vector/text.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/random_net.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using namespace satlin::writers;

namespace {

constexpr std::uint64_t ample_steps = 50'000'000;

std::unique_ptr<Engine> on_host(const Net& net) {
    return std::make_unique<HostEngine>(net);
}

std::string bits_text(const Word& word) {
    return word_text({"0", "1"}, word);
}

Word random_bits(std::mt19937_64& random, std::size_t length) {
    Word word(length);
    for (Symbol& bit : word) bit = random() % 2;
    return word;
}

Integer vector_result(const std::string& text, const Word& word) {
    const VectorSource source = read_vector_text(text, "net.vec", bits_text(word));
    VectorInterpreter interpreter(source.program, source.input);
    interpreter.run(ample_steps);
    REQUIRE(interpreter.halted());
    return interpreter.state().registers[0];
}

/// Each of so many numbers has an integer digit, and all have equally many places.
State values_in(const std::string& digits, std::size_t count) {
    const std::size_t width = digits.size() / count;
    State values;
    for (std::size_t i = 0; i < count; ++i)
        values.push_back(
            ratio(Integer(digits.substr(i * width, width), 2), Integer(1) << (width - 1)));
    return values;
}

/// A random net that takes words on lines, and answers within a few ticks of the end, or of the
/// second pass. It waits a tick for each letter if it has the output `taken`.
Net random_recogniser(std::mt19937_64& random, bool is_cyclic, bool pauses) {
    Net net = random_net(random, {.inputs = 2, .lets = 0, .neurons = 2});
    net.inputs[0].name = "D";
    net.inputs[1].name = is_cyclic ? "M" : "V";
    net.neurons[0].name = "data";
    const Signal control{Signal::Kind::input, 1}, aid = neuron_signal(3);
    net.neurons.push_back({"valid", is_cyclic ? 2 * aid + control - 1 : 1 - control});
    net.neurons.push_back({pauses ? "taken" : "passes", is_cyclic ? aid + control / 4 : 1 - aid});
    for (Neuron& neuron : net.neurons) neuron.form.normalise();
    net.outputs = {0, 2, 3};
    net.halt = 2;
    return net;
}

}  // namespace

TEST_CASE("random nets compute what their machines and vector programs do", "[writers]") {
    std::mt19937_64 random(20);
    std::size_t answered = 0, stopped = 0;
    for (int trial = 0; trial < 30; ++trial) {
        const NetShape shape{.inputs = 1, .neurons = 3, .input_bits = trial % 2};
        Net net =
            trial % 5 == 0 ? random_net(random, shape) : random_higher_order_net(random, shape);
        if (trial % 5 == 0 && trial % 3 != 2) net.lets[0].operation = Operation::clamp;
        std::optional<Datapath> flat;
        if (trial % 3 == 1) {
            Plan plan = truncating_plan(net, 5);
            for (std::size_t i = 0; i < net.lets.size(); ++i)
                if (net.lets[i].operation == Operation::product)
                    plan.lets[i] = {.fraction_bits = 3};
            flat = lower(std::move(plan), Layout::flat);
        }
        if (trial % 3 == 2) flat = lower(make_plan(net, {.cells = 9, .error = 0}), Layout::flat);
        CAPTURE(trial, write_net_text(net));
        const Subject subject{flat ? flat->net() : net, Protocol(net), flat ? &*flat : nullptr};

        Word word;
        std::unique_ptr<Engine> engine = std::make_unique<ExactEngine>(net);
        if (flat) engine = std::make_unique<DatapathEngine>(*flat);
        bool is_binary = true;
        for (int tick = 0; tick < 3; ++tick) {
            const State row = random_inputs(random, net);
            for (Bits bit = shape.input_bits; bit >= 0; --bit)
                word.push_back(scaled(row[0], shape.input_bits).get_num().get_ui() >> bit & 1);
            if (!flat && engine->status() == Status::running) {
                try {
                    is_binary &=
                        std::ranges::all_of(signal_values(net, engine->state(), row), is_dyadic);
                } catch (const FaultError&) {
                    // The engine's status shows it.
                }
            }
            engine->set_inputs(row);
            engine->run(1);
        }
        const std::string text = write_stack_text(simulator_of(subject).machine.work);
        const Machine machine = std::get<Machine>(read_source(text, "net.stack").content);
        const Snapshot end = trial % 15 == 0 ? run_machine(compile(machine, {word}), on_host).end
                                             : interpret(machine, {word}, ample_steps);
        const Integer result = vector_result(vector_text_of(subject), word);
        if (engine->status() != Status::running || !is_binary) {
            CHECK(end.state != "done");
            CHECK(result < 0);
            ++stopped;
            continue;
        }
        ++answered;
        CHECK(end.state == "done");
        CHECK("1" + end.tape == result.get_str(2));
        std::string digits;
        for (std::size_t i = 0; flat && i < net.neurons.size(); ++i) {
            const Bits places = flat->registers[i].format.fraction;
            digits += scaled(engine->value(i) + 2, places).get_num().get_str(2).substr(1);
        }
        if (flat) CHECK(end.tape == digits);
        if (!flat) CHECK(values_in(end.tape, net.outputs.size()) == engine->state());
    }
    CHECK(answered > 12);
    CHECK(stopped > 1);
}

TEST_CASE(
    "random recognisers agree with their automata, machines and vector programs, and with the nets "
    "of those",
    "[writers]") {
    std::mt19937_64 random(21);
    std::size_t accepted = 0, rejected = 0;
    for (int trial = 0; trial < 18; ++trial) {
        const Net net = random_recogniser(random, trial % 3 == 1, trial % 3 == 2);
        CAPTURE(trial, write_net_text(net));
        const Datapath flat = lower(truncating_plan(net, 2), Layout::flat);
        const Subject subject{flat.net(), Protocol(net), &flat};
        const Source automaton =
            read_source(write_jflap(automaton_of(flat, subject.protocol).dfa), "net.jff");
        const Machine& dfa = std::get<Machine>(automaton.content);
        const ReadingMachine machine =
            read_reading_text(write_reading_text(simulator_of(subject).machine), "net.stack")
                .machine;
        CHECK(machine.reading == (trial % 3 == 1 ? Reading::off_line : Reading::on_line));
        const std::string program = vector_text_of(subject);
        for (std::size_t length = 1; length <= 6; ++length) {
            const Word word = random_bits(random, length);
            CAPTURE(bits_text(word));
            DatapathEngine engine(flat);
            const bool verdict = put_word(engine, *subject.protocol.lines, word).value();
            ++(verdict ? accepted : rejected);
            CHECK(interpret(dfa, {word}, ample_steps).accepted == verdict);
            CHECK(run_machine(compile(dfa, {word}), on_host).end.accepted == verdict);
            const ReadingRun run = interpret(machine, word, ample_steps);
            CHECK((run.halted && run.accepted == verdict));
            CHECK(vector_result(program, word) == verdict);
            if (length != 2 || trial >= 3) continue;
            const Net again = reading_net(machine);
            CHECK(put_word(*on_host(again), word_lines(again).value(), word) == verdict);
            const VectorSource source = read_vector_text(program, "net.vec", bits_text(word));
            CHECK(run_vector(source.program, source.input, start_on_host).end.registers[0] ==
                  verdict);
        }
    }
    CHECK(accepted > 10);
    CHECK(rejected > 10);
}

TEST_CASE("minimisation merges just the states that no word tells apart", "[writers]") {
    std::mt19937_64 random(22);
    for (int trial = 0; trial < 200; ++trial) {
        const std::size_t size = 1 + random() % 12;
        DfaTable next(size);
        std::vector<bool> accepts;
        for (auto& row : next) {
            row = {static_cast<StateId>(random() % size),
                   static_cast<StateId>(random() % (size / 3 + 1))};
            accepts.push_back(random() % 4 == 0);
        }
        // By state: its verdicts on all words of up to `size` letters.
        std::vector<std::vector<bool>> verdicts(size);
        for (std::size_t length = 0; length < size; ++length) {
            const auto shorter = verdicts;
            for (std::size_t state = 0; state < size; ++state) {
                verdicts[state] = {accepts[state]};
                for (const StateId to : next[state])
                    verdicts[state].insert(verdicts[state].end(), shorter[to].begin(),
                                           shorter[to].end());
            }
        }
        const std::vector<StateId> classes = equivalent_states(next, accepts);
        bool agrees = true;
        for (std::size_t pair = 0; pair < size * size; ++pair) {
            const std::size_t p = pair / size, q = pair % size;
            agrees &= (classes[p] == classes[q]) == (verdicts[p] == verdicts[q]);
        }
        CHECK(agrees);
    }
}

TEST_CASE("an exact machine's space follows the precision, and not the ticks", "[writers]") {
    const Net counter =
        std::get<Net>(load_source(source_dir() / "examples/space/length.net").content);
    const ReadingMachine machine = simulator_of({counter, Protocol(counter)}).machine;
    const ReadingRun shorter = interpret(machine, Word(8, 1), ample_steps);
    const ReadingRun longer = interpret(machine, Word(64, 1), ample_steps);
    CHECK((shorter.accepted && longer.accepted));
    CHECK_FALSE(interpret(machine, Word(7, 1), ample_steps).accepted);
    CHECK(longer.cells < 2 * shorter.cells);
}

TEST_CASE("a vector program's steps grow slowly while the precision doubles", "[writers]") {
    const Net net = read_net_text(
        "satlin 1\nx' = sat(x*x)\ny' = sat(x*x/(x/2))\ninit x = 3/4\noutput x y\n", "squares.net");
    const std::string text = vector_text_of({net, Protocol(net)});
    std::vector<std::uint64_t> steps;
    for (const std::size_t ticks : {3, 6}) {
        const VectorSource source = read_vector_text(text, "net.vec", std::string(ticks, '0'));
        VectorInterpreter interpreter(source.program, source.input);
        interpreter.run(ample_steps);
        ExactEngine engine(net);
        engine.run(ticks);
        CHECK(values_in(interpreter.state().registers[0].get_str(2).substr(1), 2) ==
              engine.state());
        steps.push_back(interpreter.state().steps);
    }
    CHECK(steps[1] < 8 * steps[0]);
}

TEST_CASE("a machine reads real weights from its oracle until it is sure", "[writers]") {
    const ScratchDir dir;
    const std::string net = dir.path() / "net.net", machine = dir.path() / "net.stack";
    // The weights differ by about 2^-10, so the first try, with eight bits, cannot decide.
    write_file(
        net,
        "satlin 1\ninput D V\nreal exact = periodic 10 base 3 digits 0 1\n"
        "real near = periodic 0110000001\nlast' = sat(D)\n"
        "data' = sat(1/2 + (2*last - 1)*(near - exact))\nvalid' = sat(1 - V)\noutput data valid\n");
    CHECK(command_json({"compile", net, "-o", machine})["real_weights"] == 2);
    CHECK(command_json({"run", machine, "--input", "1"})["accepted"] == true);
    CHECK(command_json({"run", machine, "--input", "0"})["accepted"] == false);
    CHECK(command_json({"run", machine, "--input", "1", "--digits", "30"}, 3)["status"] ==
          "out-of-space");

    const std::string tent = source_dir() / "examples/real/tent.net";
    command_json({"compile", tent, "-o", machine});
    const State value = values_in(command_json({"run", machine, "--input", "000"})["tape"], 1);
    // Two folds of the root's 0.41421...
    CHECK(value[0].get_d() == Approx(6 - 4 * std::sqrt(2.0)).margin(0x1p-16));
}

TEST_CASE("weights that are not binary fractions are truncated as a run truncates them",
          "[writers]") {
    const ScratchDir dir;
    const std::string net = dir.path() / "thirds.net", program = dir.path() / "thirds.vec";
    write_file(net,
               "satlin 1\nlet half = x/3 - y/5\nx' = sat(2*half + 3/7)\ny' = sat(1 - 5*half)\ninit "
               "y = 1/3\noutput x y\n");
    command_json({"compile", net, "--bits", "9", "-o", program});
    ExactEngine engine(std::get<Net>(load_source(net).content), 9);
    engine.run(4);
    CHECK(values_in(vector_result(read_text_file(program), Word(4)).get_str(2).substr(1), 2) ==
          engine.state());
}

TEST_CASE("compile writes a net as what satlin reads again", "[writers]") {
    const ScratchDir dir;
    const std::string net = source_dir() / "examples/space/length.net";
    for (const char* name : {"n.jff", "n.stack", "N.VEC"}) {
        const std::string file = dir.path() / name;
        command_json({"compile", net, "--cells", "2", "-o", file});
        CHECK(command_json({"run", file, "--input", "10"})["accepted"] == true);
        CHECK(command_json({"run", file, "--input", "101"})["accepted"] == false);
    }
    // A machine's net keeps the machine's letters, and needs no stack if that is an automaton.
    const std::string parity = source_dir() / "examples/even_ones.txt", dfa = dir.path() / "e.jff";
    command_json({"compile", parity, "--cells", "4", "-o", dfa});
    const nlohmann::json again = command_json({"compile", dfa, "-o", dir.path() / "e.dot"});
    CHECK(again["states"] == command_json({"compile", dfa, "-o", dfa})["states"]);
    CHECK(read_text_file(dir.path() / "e.dot").starts_with("digraph"));

    CHECK(command({"compile", net, "--bits", "4", "-o", dir.path() / "n.net"}).status == 2);
    CHECK(command({"compile", source_dir() / "examples/higher_order/gain.net", "--bits", "2",
                   "--input-bits", "20", "-o", dfa})
              .status == 3);
}

TEST_CASE("what is written of a recogniser keeps its language", "[writers]") {
    const ScratchDir dir;
    const std::string source = dir.path() / "source.jff", dfa = dir.path() / "dfa.jff",
                      program = dir.path() / "program.vec";
    const auto write_source = [&](bool has_empty, const std::string& first,
                                  const std::string& rest) {
        write_file(source,
                   std::string("<structure><type>fa</type><state id='0' name='p'><initial/>") +
                       (has_empty ? "<final/>" : "") +
                       "</state><state id='1' name='q'><final/></state>"
                       "<transition><from>0</from><to>1</to><read>" +
                       first +
                       "</read></transition>"
                       "<transition><from>1</from><to>1</to><read>" +
                       rest + "</read></transition></structure>");
    };
    for (const bool has_empty : {false, true}) {
        write_source(has_empty, "a", has_empty ? "b" : "a");
        CHECK(command_json({"compile", source, "-o", dfa})["states"] == (has_empty ? 3 : 2));
        command_json({"compile", source, "-o", program});
        for (const std::string& file : {dfa, program})
            CHECK(command_json({"run", file, "--input", ""})["accepted"] == has_empty);
    }
    write_source(false, "a", "[A-z]");
    CHECK(command_json({"compile", source, "-o", dfa})["states"] == 3);
    CHECK(command_json({"run", dfa, "--input", "aZ"})["accepted"] == true);

    const std::string refused = dir.path() / "refused.stack";
    CHECK(command({"compile", source, "-o", refused}).status == 2);
    CHECK(command({"compile", source_dir() / "examples/brackets.jff", "-o", refused}).status == 2);
    CHECK_FALSE(std::filesystem::exists(refused));
}
