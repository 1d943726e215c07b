#include "theory/universal/run.hpp"

#include "frontend/machine/files/tag_text.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/support/error.hpp"
#include "support/random_machine.hpp"
#include "support/table.hpp"
#include "support/testing.hpp"
#include "theory/universal/interpreter.hpp"

using namespace satlin;

namespace {

constexpr std::string_view two_state_beaver = "1RB1LB_1LA1RZ";

UniversalMachine loaded(std::string_view machine) {
    return UniversalMachine(read_bbchallenge(machine, "machine"));
}

UniversalTagSystem loaded_tags(std::string_view productions, const std::string& word) {
    return UniversalTagSystem(read_tag_system(productions, "test.tag", word));
}

template <typename Loaded>
auto run_on_host(const Loaded& program, const UniversalLimits& limits = {}) {
    HostEngine engine(program.net());
    return run_universal(engine, program, limits);
}

Net weights_of(Net net) {
    net.set_initial_state(State(net.neurons.size()));
    return net;
}

Word tag_step(const TagSystem& system, const Word& word) {
    Word next(word.begin() + 2, word.end());
    const Word& production = system.productions[word[0]];
    next.insert(next.end(), production.begin(), production.end());
    return next;
}

}  // namespace

TEST_CASE("universal nets are small, fixed and on the fast path", "[universal]") {
    const Net walker = loaded(two_state_beaver).net();
    CHECK(walker.neurons.size() == 16);
    CHECK(walker.inputs.empty());
    CHECK(weights_of(walker) == weights_of(loaded("1RB1RZ_1LB0RC_1LC1LA").net()));

    const Net minsky = loaded_tags("a->a b->bH", "bbb").net();
    CHECK(minsky.neurons.size() <= 45);
    CHECK(weights_of(minsky) == weights_of(loaded_tags("x->xxH", "xx").net()));

    for (const Net& net : {walker, minsky}) {
        const Plan plan = make_plan(net);
        CHECK(plan.unproved_claim.empty());
        CHECK(plan.graph);
    }
}

TEST_CASE("universal examples are what the code builds", "[universal]") {
    const std::filesystem::path folder = testing::source_dir() / "examples" / "universal";
    const auto shipped = [&](const char* name) {
        return read_net_text(read_text_file(folder / name), name);
    };
    const TagSystem halve = read_tag_system(read_text_file(folder / "halve.tag"), "halve.tag");
    CHECK(shipped("walker.net") == loaded(two_state_beaver).net());
    CHECK(shipped("minsky.net") == UniversalTagSystem(halve).net());
}

TEST_CASE("universal walker runs a machine in exact rationals", "[universal]") {
    const UniversalMachine program = loaded("1LB---_1RA1RZ");
    ExactEngine engine(program.net());
    const Snapshot end = run_universal(engine, program);
    CHECK(end == interpret(program.machine(), {}, 10));
    CHECK(engine.status() == Status::halted);
    CHECK(engine.ticks() == program.left_lap() + 2 * program.right_lap());
}

TEST_CASE("universal walker runs the four-state busy beavers", "[universal]") {
    for (const auto& [machine, steps] :
         {std::pair{"1RB1LB_1LA0LC_1RZ1LD_1RD0RA", 107U}, {"1RB0RC_1LA1RA_1RZ1RD_1LD0LB", 96U}}) {
        const UniversalMachine program = loaded(machine);
        const Snapshot end = run_on_host(program);
        CHECK(end.steps == steps);
        CHECK(end.nonblank == 13);
        CHECK(end == interpret(program.machine(), {}, 200));
    }
}

TEST_CASE("universal walker follows random machines step by step", "[universal]") {
    std::mt19937_64 random(1);
    int halted = 0;
    for (std::size_t trial = 0; trial < 60; ++trial) {
        const TuringMachine machine = testing::random_turing_machine(
            random, {.states = 1 + trial % 12, .stay_moves = trial % 2 == 1, .missing = 0.05});
        const MachineInput input = testing::random_input(random, machine, 8);
        const UniversalMachine program(machine, input);
        HostEngine engine(program.net());
        CAPTURE(trial);
        const Snapshot end =
            run_universal(engine, program, {.steps = 15}, [&](const Snapshot& now) {
                REQUIRE(now.configuration == interpret(machine, input, now.steps).configuration);
            });
        REQUIRE((end.halted || end.steps == 15));
        REQUIRE((engine.status() == Status::halted) == end.halted);
        if (end.halted) REQUIRE(end == interpret(machine, input, 100));
        halted += end.halted ? 1 : 0;
    }
    CHECK(halted > 10);
    CHECK(halted < 55);
}

TEST_CASE("universal interpreter follows random machines of every kind", "[universal]") {
    std::mt19937_64 random(5);
    std::size_t halted = 0;
    std::optional<Net> first;
    for (int trial = 0; trial < 24; ++trial) {
        const MachineShape shape{.symbols = 3,
                                 .stores = 1U + trial % 2,
                                 .stay_moves = true,
                                 .missing = 0.1,
                                 .halting = 0.15};
        const Machine machine = trial % 3 == 0 ? Machine(random_turing_machine(random, shape))
                                : trial % 3 == 1
                                    ? Machine(random_stack_machine(random, shape))
                                    : Machine(random_automaton(random, {.stores = trial % 2U}));
        const MachineInput input = random_input(random, machine, 4);
        CAPTURE(trial);
        const InterpretedMachine loaded(machine, input, false);
        const auto weights = [](Net net) {
            net.set_initial_state(State(net.neurons.size()));
            return net;
        };
        if (!first) first = weights(loaded.net());
        CHECK(weights(loaded.net()) == first);
        if (loaded.search()) continue;
        HostEngine engine(loaded.net());
        const Snapshot end = loaded.run(engine, {.steps = 6}).value();
        const Snapshot expected = interpret(loaded.machine(), input, 6);
        CHECK(end.configuration == expected.configuration);
        CHECK(end.steps == expected.steps);
        if (end.steps < 6) CHECK(end == expected);
        halted += end.halted ? 1 : 0;
    }
    CHECK(halted > 4);
}

TEST_CASE("universal walker gives the last whole step at a limit", "[universal]") {
    const UniversalMachine program = loaded(two_state_beaver);
    CHECK(run_on_host(program, {.ticks = program.right_lap() - 1}).steps == 0);
    CHECK(run_on_host(program, {.ticks = program.right_lap()}) ==
          interpret(program.machine(), {}, 1));

    TuringMachine idle = read_bbchallenge(two_state_beaver, "machine");
    idle.states[idle.start].halts = true;
    CHECK(run_on_host(UniversalMachine(idle, {{1, 0, 1}, 1})) ==
          interpret(idle, {{1, 0, 1}, 1}, 1));
}

TEST_CASE("universal walker refuses what it cannot run", "[universal]") {
    CHECK_THROWS_WITH(loaded("1RB2LB1RZ_2LA2RB1LB"), Catch::Contains("2 symbols"));
    TuringMachine machine = read_bbchallenge(two_state_beaver, "machine");
    machine.rules.push_back(machine.rules[0]);
    CHECK_THROWS_WITH(UniversalMachine(machine), Catch::Contains("two rules"));
    machine.states.resize(max_universal_states + 1);
    CHECK_THROWS_AS(UniversalMachine(machine), LimitError);
}

TEST_CASE("universal Minsky net follows random tag systems", "[universal]") {
    std::mt19937_64 random(2);
    int halted = 0;
    for (std::size_t trial = 0; trial < 60; ++trial) {
        const std::size_t letters = 2 + trial % 3;
        const auto word = [&](std::size_t least) {
            Word made(least + random() % 3);
            for (Symbol& letter : made) letter = random() % letters;
            return made;
        };
        TagSystem system{std::vector<std::string>(letters), {}, word(2)};
        while (system.productions.size() + 1 < letters) system.productions.push_back(word(1));

        const UniversalTagSystem program(system);
        HostEngine engine(program.net());
        Word expected = system.word;
        CAPTURE(trial);
        const TagSnapshot end =
            run_universal(engine, program, {1'000'000, 6}, [&](const TagSnapshot& now) {
                if (now.steps > 0) expected = tag_step(system, expected);
                REQUIRE(now.word == expected);
            });
        REQUIRE((end.halted || end.steps == 6));
        if (end.halted && end.word.size() >= 2) REQUIRE(engine.status() == Status::halted);
        halted += end.halted && end.steps > 0 ? 1 : 0;
    }
    CHECK(halted > 10);
}

TEST_CASE("universal Minsky net gives the published runs in real time", "[universal]") {
    if (!testing::have_shared()) return;
    int cases = 0;
    for (const testing::Row& row :
         testing::read_table(testing::shared_dir() / "machines" / "utm" / "cases.tsv")) {
        if (row.at("machine") != "minsky_7_4") continue;
        const UniversalTagSystem program = loaded_tags(row.at("productions"), row.at("word"));
        const CompiledMachine& compiled = program.compiled();
        CHECK(word_text(symbols_of(compiled.machine), compiled.input.word) == row.at("tape"));
        CHECK(compiled.ticks_per_step == 1);

        HostEngine engine(program.net());
        const TagSnapshot end = run_universal(engine, program);
        CHECK(word_text(program.system().letters, end.word) == row.at("halting_word"));
        CHECK(std::to_string(end.steps) == row.at("tag_steps"));
        const Snapshot last = compiled.decode(engine.state(), engine.ticks()).value_or(Snapshot{});
        CHECK(std::to_string(last.steps) == row.at("utm_steps"));
        CHECK(last.tape == row.at("final_tape"));
        ++cases;
    }
    CHECK(cases == 2);
}

TEST_CASE("tag systems are read however they are spaced", "[universal]") {
    for (const char* text :
         {"a->bH\nb->a\ninput: ab", "Input : a b\n\n\ta \u2192 b H # why\nb -> a",
          "a -> bH, b -> a; input:ab", "a->bH b->a\ninput: ab\n"}) {
        const TagSystem system = read_tag_system(text, "f");
        CHECK(system.letters == std::vector<std::string>{"a", "b", "H"});
        CHECK(system.productions == std::vector<Word>{{1, 2}, {0}});
        CHECK(system.word == Word{0, 1});
    }
}

TEST_CASE("tag systems with a fault are refused with its place", "[universal]") {
    const auto refuses = [](const char* text, const char* message) {
        CHECK_THROWS_WITH(UniversalTagSystem(read_tag_system(text, "f")), Catch::Contains(message));
    };
    refuses("a -> a\nb = a", "f:2: expected a production");
    refuses("a -> ax\ninput: aa", "f:1: 'x' has no production");
    refuses("a -> a\na -> H", "f:2: 'a' has two productions");
    refuses("H -> a", "f:1: H halts");
    refuses("a -> a", "f: there is no word");
    refuses("input: aa", "f: there are no productions");
    refuses("a ->\ninput: aa", "empty production");
    refuses("a -> a\ninput: a", "at least two letters");
    CHECK_THROWS_AS(loaded_tags("a->" + std::string(4000, 'H'), "aa"), LimitError);
}
