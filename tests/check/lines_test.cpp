#include "satlin/construct/lines.hpp"

#include <algorithm>

#include "ir/sparse_step.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/check/nets.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/net/step.hpp"
#include "support/machine_checks.hpp"
#include "support/mutants.hpp"
#include "support/random_machine.hpp"
#include "support/testing.hpp"
#include "verify/machine/counter.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;
using std::chrono::milliseconds;

namespace {

Machine line_example(const std::string& name) {
    return std::get<Machine>(load_source(source_dir() / "examples" / name).content);
}

CompiledMachine on_lines(const Machine& machine, Method method = Method::compact) {
    return compile(machine, {}, {.method = method, .lines = true});
}

/// With no tests after a proof that fails.
Verdict proof_alone(const CompiledMachine& compiled, const Net& net) {
    return check_machine(compiled, net, {}, 0).verdict;
}

/// The bits that a net sends in answer, if it comes back to 0 in time. Guesses are random.
std::optional<std::vector<bool>> sent_by(const Net& net, const std::vector<bool>& word,
                                         std::mt19937_64& random) {
    constexpr std::size_t most_ticks = 1500;
    SparseStepper stepper(net);
    SparseState sparse;
    std::vector<bool> bits;
    for (std::size_t tick = 0; tick < most_ticks; ++tick) {
        const bool is_sent = tick < word.size();
        State row{is_sent && word[tick] ? 1 : 0, is_sent ? 1 : 0, random() % 2};
        row.resize(net.inputs.size());
        sparse = stepper.step(sparse, row);
        if (!is_sent && sparse.empty()) return bits;
        const State state = to_dense(sparse, net.neurons.size());
        if (state[net.outputs[valid_line]] == 0) continue;
        const Rational& data = state[net.outputs[data_line]];
        if (state[net.outputs[valid_line]] != 1 || data.get_den() != 1) return std::nullopt;
        bits.push_back(data == 1);
    }
    return std::nullopt;
}

/// Whether the net parts from the interpreter on some random word. It uses none of the checker.
bool answers_wrongly(const Machine& machine, const Net& net, std::mt19937_64& random) {
    for (std::size_t i = 0; i < 12; ++i) {
        const Word word = random_input(random, machine, 2 + i / 2).word;
        const Snapshot end = interpret(machine, {word}, 30);
        if (word.empty() || !end.halted) continue;
        const auto bits = sent_by(net, word_bits(machine, word), random);
        if (!bits) return true;
        if (is_recogniser(machine)) {
            // A wrong guess may reject.
            const bool may_reject = is_nondeterministic(machine) || !end.accepted;
            if (bits->size() != 1 || !((*bits)[0] ? end.accepted : may_reject)) return true;
        } else if (word_text(symbols_of(machine), read_answer(machine, *bits).word) != end.tape) {
            return true;
        }
    }
    return false;
}

/// The same net, with its outputs a tick later.
Net delayed(Net net) {
    for (std::size_t& output : net.outputs) {
        const std::string name = net.neurons[output].name;
        net.neurons[output].name = "early_" + name;
        net.neurons.push_back({name, neuron_signal(output)});
        output = net.neurons.size() - 1;
    }
    return net;
}

}  // namespace

TEST_CASE("Every kind of machine is proved on lines, in every construction", "[lines check]") {
    std::mt19937_64 random(1);
    const std::vector<Machine> machines{
        line_example("count_ones.stack"), line_example("brackets.jff"),
        random_automaton(random, {.symbols = 3, .stores = 0, .missing = 0.2}),
        random_turing_machine(random, {.states = 2, .stay_moves = true, .missing = 0.3}),
        random_stack_machine(random, {.states = 2, .missing = 0.2, .doubled = 0.5})};
    for (std::size_t i = 0; i < machines.size(); ++i) {
        for (const Method method : all_methods) {
            if (method == Method::real_time && i != 2) continue;
            const CompiledMachine compiled = on_lines(machines[i], method);
            const CheckResult result = check_machine(compiled, compiled.net, {}, 0);
            CAPTURE(i, method, result.method);
            CHECK(result.verdict == Verdict::proved);
        }
    }
}

TEST_CASE("Random machines are proved on lines", "[lines check]") {
    std::mt19937_64 random(2);
    for (std::size_t i = 0; i < 24; ++i) {
        const MachineShape shape{.states = 1 + i % 3,
                                 .symbols = 1 + random() % 3,
                                 .stores = 1 + i % 8 / 6,
                                 .stay_moves = true,
                                 .missing = 0.2,
                                 .doubled = i % 2 == 0 ? 0 : 0.3};
        const std::vector<Machine> machines{random_turing_machine(random, shape),
                                            random_stack_machine(random, shape),
                                            random_automaton(random, shape)};
        const CompiledMachine compiled = on_lines(machines[i / 2 % 3]);
        const CheckResult result = check_machine(compiled, compiled.net, {}, 0);
        CAPTURE(i, result.method);
        CHECK(result.verdict == Verdict::proved);
    }
}

TEST_CASE("No mutant on lines that answers wrongly is proved", "[lines check]") {
    std::mt19937_64 random(3);
    const Machine dfa = random_automaton(random, {.stores = 0});
    const std::vector<CompiledMachine> all{
        on_lines(dfa), on_lines(dfa, Method::real_time), on_lines(line_example("negate.yaml")),
        on_lines(line_example("brackets.jff")),
        on_lines(line_example("count_ones.stack"), Method::two_level)};
    for (const CompiledMachine& compiled : all) {
        CHECK_FALSE(answers_wrongly(compiled.machine, compiled.net, random));
        int unproved = 0;
        for (int i = 0; i < 16; ++i) {
            const Net mutant = mutant_of(compiled.net, random);
            if (proof_alone(compiled, mutant) == Verdict::proved) {
                CHECK_FALSE(answers_wrongly(compiled.machine, mutant, random));
            } else {
                ++unproved;
            }
        }
        CHECK(unproved > 0);
    }
}

TEST_CASE("A net on lines is not proved against another machine", "[lines check]") {
    const CompiledMachine compiled = on_lines(line_example("negate.yaml"));
    const std::size_t rules = std::get<TuringMachine>(compiled.machine).rules.size();
    for (std::size_t i = 0; i < rules; ++i) {
        CompiledMachine other = compiled;
        Symbol& written = std::get<TuringMachine>(other.machine).rules[i].write[0];
        written = written == 1 ? 2 : 1;
        std::mt19937_64 random(i);
        if (answers_wrongly(other.machine, compiled.net, random))
            CHECK(proof_alone(other, compiled.net) != Verdict::proved);
    }
}

TEST_CASE("A net on lines that ignores its guesses is not proved", "[lines check]") {
    const CompiledMachine compiled = on_lines(line_example("brackets.jff"));
    Net net = compiled.net;
    for (Neuron& neuron : net.neurons) {
        std::erase_if(neuron.form.terms, [&](const Term& term) {
            return term.source.kind == Signal::Kind::input && term.source.index == compiled.guess;
        });
    }
    CHECK_THAT(check_machine(compiled, net, {}, 0).method, Contains("no guesses take"));
}

TEST_CASE("The off-line proof's counter undoes each step, and never wraps", "[lines check]") {
    // A step reads one symbol of each stack, so the states of this many steps are all the cases.
    const Machine none = StackMachine{};
    const proof::RuleIndex rules;
    const proof::TailCode code({}, {.digits = {1, 3}}, {{1}, {3}});
    const std::vector known(2, proof::Known(code, proof::Tops{}));
    proof::SymbolicMachine stacks(none, rules, known);
    proof::Outcome at{.piles = std::vector<proof::Pile>(2)};
    std::uint32_t mode = proof::StepCounter::carry;
    proof::StepCounter counter(stacks, at, 0, mode);
    const auto state = [&] { return std::tuple(mode, at.piles[0].pushed, at.piles[1].pushed); };
    CHECK(counter.is_zero());
    for (int step = 0; step < 400; ++step) {
        const auto before = state();
        counter.up();
        REQUIRE(!counter.is_zero());
        REQUIRE(counter.down());
        REQUIRE(state() == before);
        counter.up();
    }
}

TEST_CASE("Answers on lines are compared at their own ticks", "[lines check]") {
    const Effort brief{0, milliseconds(20), milliseconds(150)};
    const Machine machine = line_example("count_ones.stack");
    const CompiledMachine compact = on_lines(machine);
    const Net two_level = on_lines(machine, Method::two_level).net;
    const Net late = delayed(compact.net);
    CHECK(check_nets(compact.net, late).verdict == Verdict::refuted);
    CHECK(check_answers(compact.net, late).verdict == Verdict::proved);
    CHECK(check_answers(late, compact.net).verdict == Verdict::proved);
    CHECK(check_answers(two_level, on_lines(machine, Method::four_level).net).verdict ==
          Verdict::proved);

    // These two keep different stacks.
    CHECK(check_answers(compact.net, two_level, 4).verdict == Verdict::proved);
    const CheckResult listed = check_answers(compact.net, two_level, {}, {}, brief);
    CHECK(listed.verdict != Verdict::proved);
    CHECK(listed.verdict != Verdict::refuted);

    std::mt19937_64 random(4);
    int refutations = 0;
    for (int i = 0; i < 12; ++i) {
        const Net mutant = mutant_of(late, random);
        const CheckResult result = check_answers(compact.net, mutant, 2, {}, brief);
        if (result.method.find("same stacks") != std::string::npos)
            CHECK_FALSE(answers_wrongly(machine, mutant, random));
        if (!result.counterexample) continue;
        ++refutations;
        State state = mutant.initial_state();
        for (const State& row : result.counterexample->signal) state = step(mutant, state, row);
        CHECK(state[mutant.neuron_index(result.counterexample->neuron)] ==
              result.counterexample->actual);
    }
    CHECK(refutations > 0);
}
