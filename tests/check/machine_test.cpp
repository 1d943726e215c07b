#include "satlin/check/machine.hpp"

#include <algorithm>

#include "satlin/formats/bbchallenge.hpp"
#include "satlin/formats/source.hpp"
#include "support/beaver.hpp"
#include "support/machine_checks.hpp"
#include "support/mutants.hpp"
#include "support/random_machine.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

constexpr std::uint64_t few_ticks = 6000;

Machine beaver() {
    return read_bbchallenge(five_state_beaver, "beaver");
}

Machine example(const std::string& name) {
    return std::get<Machine>(load_source(source_dir() / "examples" / name).content);
}

/// Accepts the words whose symbol `n` from the end is a 1. Its DFA has 2^n states.
Automaton nth_from_end(StateId n) {
    Automaton nfa{.symbols = {"0", "1"}, .rules = {{0, {0}}, {0, {1}}, {0, {1}, {}, {}, 1}}};
    for (StateId id = 0; id <= n; ++id) {
        nfa.states.push_back({"s" + std::to_string(id), false, id == n});
        for (Symbol symbol = 0; id > 0 && id < n && symbol < 2; ++symbol) {
            nfa.rules.push_back({id, {symbol}, {}, {}, id + 1});
        }
    }
    return nfa;
}

Form& equation(Net& net, std::string_view neuron) {
    return net.neurons[net.neuron_index(neuron)].form;
}

void require_proved(const CompiledMachine& compiled, const Net& net) {
    const CheckResult result = check_machine(compiled, net, {}, few_ticks);
    INFO(result.method);
    REQUIRE(result.verdict == Verdict::proved);
}

Counterexample refuted(const CompiledMachine& compiled, const Net& net) {
    const CheckResult result = check_machine(compiled, net);
    INFO(result.method);
    REQUIRE(result.verdict == Verdict::refuted);
    REQUIRE(result.counterexample);
    return result.counterexample.value_or(Counterexample{});
}

}  // namespace

TEST_CASE("Every construction of every kind of machine is proved", "[machine check]") {
    std::mt19937_64 random(1);
    const std::vector<Machine> machines{
        beaver(),
        read_bbchallenge("1RZ1RZ", "one step"),
        example("count_ones.stack"),
        example("brackets.jff"),
        nth_from_end(2),
        random_turing_machine(random, {.symbols = 3, .stay_moves = true, .missing = 0.2}),
        random_turing_machine(random, {.states = 2, .missing = 0.2, .doubled = 0.5}),
        random_turing_machine(random, {.states = 1, .symbols = 1}),
        random_stack_machine(random, {.states = 2, .stores = 2, .missing = 0.2}),
        random_stack_machine(random, {.states = 2, .missing = 0.2, .doubled = 0.5}),
        random_automaton(random, {.stores = 0, .missing = 0.2})};
    for (std::size_t i = 0; i < machines.size(); ++i) {
        for (const Method method : all_methods) {
            CAPTURE(i, method);
            const CompiledMachine compiled =
                compile(machines[i], {}, {.method = method, .streamed = false});
            require_proved(compiled, compiled.net);
        }
    }
}

TEST_CASE("Several tapes, the printed base and streamed automata are proved", "[machine check]") {
    std::mt19937_64 random(2);
    const Machine two_tapes =
        random_turing_machine(random, {.states = 1, .stores = 2, .stay_moves = true});
    const std::vector<CompiledMachine> all{
        compile(two_tapes),
        compile(two_tapes, {}, {Method::four_level}),
        compile(random_turing_machine(random, {.stores = 3, .missing = 0.1, .doubled = 0.1})),
        compile(beaver(), {}, {Method::real_time, true}),
        compile(random_automaton(random, {.symbols = 3, .stores = 0, .missing = 0.2})),
        compile(nth_from_end(7))};
    REQUIRE_FALSE(all.back().members.empty());
    for (const CompiledMachine& compiled : all) require_proved(compiled, compiled.net);
}

TEST_CASE("The construction is recognised, whatever word the net holds", "[machine check]") {
    const Machine machine = example("negate.yaml");
    const std::vector<CompileOptions> all{{Method::compact},
                                          {Method::four_level},
                                          {Method::two_level},
                                          {Method::real_time},
                                          {Method::real_time, true}};
    for (const CompileOptions& options : all) {
        const Net net = compile(machine, {{2, 1, 0, 2}, 2}, options).net;
        const CompileOptions found = recognise_construction(machine, net);
        CHECK(found.method == options.method);
        CHECK(found.printed_base == options.printed_base);
        require_proved(compile(machine, {}, found), net);
    }
    CHECK(recognise_construction(machine, compile(machine, {}, {.lines = true}).net).lines);
    const Machine nfa = nth_from_end(2);
    CHECK(recognise_construction(nfa, compile(nfa).net).streamed == true);
    CHECK(recognise_construction(nfa, compile(nfa, {{1}}).net).streamed == false);
}

TEST_CASE("Edits that change nothing are proved", "[machine check]") {
    const CompiledMachine compiled = compile(beaver());
    Net net = compiled.net;
    SECTION("no lets, no claims, and the neurons in reverse") {
        const std::size_t last = net.neurons.size() - 1;
        for (Neuron& neuron : net.neurons) {
            neuron.form = without_lets(compiled.net, neuron.form);
            for (Term& term : neuron.form.terms) term.source.index = last - term.source.index;
            neuron.form.normalise();
        }
        std::ranges::reverse(net.neurons);
        net.lets.clear();
        net.stacks.clear();
        net.outputs = {last};
        net.halt = last;
    }
    SECTION("a threshold moved within the gap") {
        equation(net, "A_L_ge1") *= 2;
    }
    SECTION("a counter that nothing reads") {
        net.neurons.push_back({"count", neuron_signal(net.neurons.size()) / 2 + ratio(1, 2)});
    }
    require_proved(compiled, net);
}

TEST_CASE("A wrong weight is refuted, with a word that replays", "[machine check]") {
    const CompiledMachine compiled = compile(beaver());
    Net net = compiled.net;
    SECTION("in the last place of a stack, which only Z3 compares") {
        for (Term& term : equation(net, "left_pushed").terms) {
            if (term.source.kind == Signal::Kind::let) term.weight -= scaled(1, -80);
        }
    }
    SECTION("in the control") {
        equation(net, "C_R_ge1").bias -= 1;
    }
    SECTION("in the halt neuron") {
        equation(net, "halt") = {};
    }
    CHECK(replays(compiled, net, refuted(compiled, net)));
}

TEST_CASE("Edits outside the weights are refuted", "[machine check]") {
    const CompiledMachine compiled = compile(beaver());
    Net net = compiled.net;
    SECTION("an initial value") {
        const std::string name = GENERATE("B_R", "right_pushed", "left_to_pop");
        net.neurons[net.neuron_index(name)].init = ratio(1, 3);
        const Counterexample found = refuted(compiled, net);
        CHECK(found.tick == 0);
        CHECK(found.actual == ratio(1, 3));
        CHECK(found.neuron == name);
    }
    SECTION("no halt neuron") {
        net.halt.reset();
        CHECK(refuted(compiled, net).neuron == "halt");
    }
    SECTION("an added neuron that strikes late") {
        const Signal timer = neuron_signal(net.neurons.size());
        net.neurons.push_back({"timer", timer + ratio(1, 40)});
        net.neurons.push_back({"alarm", 40 * timer - 39});
        equation(net, "halt") += neuron_signal(timer.index + 1);
        CHECK(refuted(compiled, net).tick == 42);
    }
}

TEST_CASE("The proof is against the rules, not the construction's net", "[machine check]") {
    for (const Method method : all_methods) {
        CompiledMachine compiled = compile(beaver(), {}, {method});
        std::get<TuringMachine>(compiled.machine).rules[5].write = {1};
        const Counterexample found = refuted(compiled, compiled.net);
        CHECK(found.expected != found.actual);
    }
}

TEST_CASE("The failing case leads the search to a long word", "[machine check]") {
    const Word key{2, 0, 1, 1, 2, 0, 0, 2, 1, 0, 2, 2, 1, 0, 1, 2, 0, 1, 1, 2};
    Automaton lock{.symbols = {"a", "b", "c"}};
    for (StateId id = 0; id <= key.size(); ++id) {
        lock.states.push_back({"s" + std::to_string(id), false, id == key.size()});
        if (id < key.size()) lock.rules.push_back({id, {key[id]}, {}, {}, id + 1});
    }
    const CompiledMachine compiled = compile(lock, {}, {.streamed = GENERATE(false, true)});
    Net net = compiled.net;
    equation(net, "accept") = {};
    const Counterexample found = refuted(compiled, net);
    CHECK(found.word == word_text(lock.symbols, key));
    CHECK(replays(compiled, net, found));
}

TEST_CASE("A streamed net whose output is neither 0 nor 1 is refuted", "[machine check]") {
    const CompiledMachine compiled = compile(nth_from_end(GENERATE(2, 7)));
    Net net = compiled.net;
    equation(net, "accept").bias += ratio(1, 2);
    CHECK(refuted(compiled, net).neuron == "accept");
}

TEST_CASE("A real-time net that must be two-level says so", "[machine check]") {
    const Source source = read_source(
        "satlin stack 1\nstacks 1\nstart a\nhalt h\na * guess 0 -> keep h\na * guess 1 -> keep b\n"
        "b * guess 1 -> keep h\nb * guess 0 -> pop a\n",
        "both.stack");
    std::string notes;
    const Context context{.on_note = [&](const std::string& text) { notes += text; }};
    const ContextScope scope(context);
    CHECK(compile(std::get<Machine>(source.content), {}, {Method::real_time}).ticks_per_step == 2);
    CHECK_THAT(notes, Contains("two-level"));
}

TEST_CASE("A net that cannot take one of the choices is refuted", "[machine check]") {
    std::mt19937_64 random(3);
    const CompiledMachine compiled = compile(random_turing_machine(random, {.doubled = 1}));
    Net net = compiled.net;
    for (Neuron& neuron : net.neurons) {
        std::erase_if(neuron.form.terms,
                      [](const Term& term) { return term.source.kind == Signal::Kind::input; });
    }
    CHECK(replays(compiled, net, refuted(compiled, net)));
}

TEST_CASE("A fault that no input reaches is only tested", "[machine check]") {
    // B writes a 1 and comes back to it, so D never reads a 0.
    const CompiledMachine compiled =
        compile(read_bbchallenge("1RB1RB_1RC1RC_1LD1LD_1RE1RZ_1RZ1RZ", "-"));
    Net net = compiled.net;
    equation(net, "E_R") = {};
    const CheckResult result = check_machine(compiled, net, {}, few_ticks);
    CHECK(result.verdict == Verdict::tested);
    CHECK_THAT(result.method, Contains("from state D"));
}

TEST_CASE("A word may hold a mark that no rule names as read", "[machine check]") {
    const Source source = read_source("0 _ x r halt\n0 * * r 0\n", "skip.txt");
    const CompiledMachine compiled = compile(std::get<Machine>(source.content));
    Net net = compiled.net;
    equation(net, "0_R_ge1") = {};
    CHECK(refuted(compiled, net).word == "xx");
}

TEST_CASE("A fault in a net on lines is refuted", "[machine check]") {
    const Method method = GENERATE(Method::compact, Method::two_level);
    const CompiledMachine compiled =
        compile(example("count_ones.stack"), {}, {.method = method, .lines = true});
    Net net = compiled.net;
    net.neurons[net.outputs[0]].form = {};
    CHECK(replays(compiled, net, refuted(compiled, net)));
}

TEST_CASE("No mutant that misbehaves is proved, and each refutation replays", "[machine check]") {
    std::mt19937_64 random(4);
    std::size_t refutations = 0;
    for (const Machine& machine : {beaver(), example("count_ones.stack")}) {
        for (const Method method : all_methods) {
            const CompiledMachine compiled = compile(machine, {}, {method});
            for (int i = 0; i < (method == Method::compact ? 15 : 3); ++i) {
                const Net mutant = mutant_of(compiled.net, random);
                const CheckResult result = check_machine(compiled, mutant, {}, few_ticks);
                if (result.verdict == Verdict::proved)
                    CHECK_FALSE(misbehaves(compiled, mutant, random));
                if (!result.counterexample) continue;
                ++refutations;
                CHECK(replays(compiled, mutant, *result.counterexample));
            }
        }
    }
    CHECK(refutations > 20);
}

TEST_CASE("A time limit gives unknown", "[machine check]") {
    const CheckLimits now = CheckLimits::within({});
    for (const CompiledMachine& compiled :
         {compile(beaver()), compile(nth_from_end(2)), compile(beaver(), {}, {.lines = true})}) {
        CHECK(check_machine(compiled, compiled.net, now).verdict == Verdict::unknown);
    }
}

TEST_CASE("A net from another machine or construction is refused", "[machine check]") {
    const CompiledMachine compiled = compile(beaver());
    CHECK_THROWS_WITH(check_machine(compiled, compile(beaver(), {}, {Method::two_level}).net),
                      Contains("are named as in"));
    CHECK_THROWS_WITH(check_machine(compiled, compile(beaver(), {}, {.lines = true}).net),
                      Contains("has the inputs (D, V)"));
}

TEST_CASE("Every public machine's compact net is proved", "[machine check]") {
    if (!have_shared()) return;
    for (const char* folder : {"jflap", "morphett", "yaml"}) {
        for (const auto& file :
             std::filesystem::directory_iterator(shared_dir() / "machines" / folder)) {
            if (file.path().filename().string().starts_with("dialect")) continue;
            CAPTURE(file.path());
            const Source source = load_source(file.path());
            const CompiledMachine compiled =
                compile(std::get<Machine>(source.content), source.input);
            require_proved(compiled, compiled.net);
        }
    }
}
