#include <set>
#include <sstream>

#include "satlin/engine/host.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/machine/interpreter.hpp"
#include "support/machine_checks.hpp"
#include "support/random_machine.hpp"
#include "support/table.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using namespace testing;

/// Fails the test unless the net takes the path on which a tick's cost is constant.
std::unique_ptr<Engine> fast_engine(const Net& net) {
    auto engine = std::make_unique<HostEngine>(net);
    REQUIRE(engine->plan()->unproved_claim.empty());
    REQUIRE(engine->path() == HostEngine::Path::graph);
    return engine;
}

TEST_CASE("fast path: the stack claims of every kind of net are proved") {
    std::mt19937_64 random(1);
    const std::vector<Machine> machines{
        random_turing_machine(random, {.states = 2}),
        random_turing_machine(random, {2, 3, 1, true, 0.2}),
        random_turing_machine(random, {2, 2, 1, true, 0.1, 0.4}),
        random_turing_machine(random, {2, 2, 2, true, 0.1}),
        random_stack_machine(random, {2, 2, 2, false, 0.1}),
        random_stack_machine(random, {2, 2, 1, false, 0.1, 0.4}),
        random_automaton(random, {3, 3, 0, false, 0.1, 0.3}),
        random_automaton(random, {1, 2, 1, false, 0.1, 0.4}),
    };
    for (const Method method : all_methods) {
        for (std::size_t i = 0; i < machines.size(); ++i) {
            for (const bool lines : {false, true}) {
                CAPTURE(method, i, lines);
                // Some of the paper's nets for lines take seconds to prove.
                const bool is_large = method == Method::real_time ? i != 1 && i != 5 : i == 3;
                if (method != Method::compact && lines && is_large) continue;
                const Plan plan = make_plan(
                    compile(machines[i], {{1, 0}}, {.method = method, .lines = lines}).net);
                CHECK(plan.unproved_claim.empty());
                CHECK(plan.graph != nullptr);
            }
        }
    }
    fast_engine(compile(machines[6], {}, {.streamed = true}).net);
}

TEST_CASE("fast path: machines with hardly any symbols or rules") {
    const std::vector<Machine> machines{
        read_bbchallenge("0LB_0RZ", "blanks only"), Automaton{{{"no symbols", false, true}}},
        Automaton{{{"no rules"}}, 0, {"a"}, {"Z"}}, StackMachine{{{"idle"}}, 0, 2}};
    for (const Method method : all_methods) {
        for (const Machine& machine : machines) {
            CAPTURE(method, states_of(machine)[0].name);
            for (const bool streamed : {false, true}) {
                const CompiledMachine compiled =
                    compile(machine, {}, {.method = method, .streamed = streamed});
                CHECK(run_machine(compiled, fast_engine).end == interpret(machine, {}, 10));
            }
            if (method != Method::real_time)
                fast_engine(compile(machine, {}, {.method = method, .lines = true}).net);
        }
    }
}

TEST_CASE("fast path: running out of cells gives the last whole step") {
    const Machine machine = read_bbchallenge("1RB2LA1LA_2LA2RB0RA", "machine");
    const auto small = [](const Net& net) {
        return std::make_unique<HostEngine>(net, Budget{.cells = 21});
    };
    for (const Method method : all_methods) {
        CAPTURE(method);
        const RunResult result = run_machine(compile(machine, {}, {method}), small);
        CHECK(result.status == Status::out_of_space);
        CHECK(result.engine->status() == Status::out_of_space);
        CHECK(result.end.steps > 10);
        CHECK(result.end == interpret(machine, {}, result.end.steps));
    }
}

TEST_CASE("fast path: slices and progress reports do not change a run") {
    const CompiledMachine compiled = compile(read_bbchallenge("1RB1LA_1LA1RB", "machine"));
    const RunResult result =
        run_machine(compiled, fast_engine, {.steps = 100'000, .on_progress = [](std::uint64_t) {}});
    CHECK(result.end == interpret(compiled.machine, {}, 100'000));
}

std::filesystem::path corpus() {
    return shared_dir() / "machines";
}

void check_case(const Row& row, const CompiledMachine& compiled) {
    const bool is_cut_short = row.at("outcome") == "running";
    const std::uint64_t steps = is_cut_short ? std::stoul(row.at("steps")) : 1'000'000;
    const RunResult result = run_machine(compiled, fast_engine, {.steps = steps});
    CHECK(result.status == (is_cut_short ? Status::running : Status::halted));
    CHECK(result.end.accepted == (row.at("outcome") == "accept"));
    if (row.at("steps") != "-") CHECK(std::to_string(result.end.steps) == row.at("steps"));
    if (row.at("state") == "-") return;
    CHECK(result.end.state == row.at("state"));
    CHECK(result.end.tape == row.at("tape"));
    CHECK(result.end == interpret(compiled.machine, compiled.input, steps));
}

TEST_CASE("corpus: every case of the public machine files passes through a net") {
    if (!have_shared()) return;
    // Every third file also goes through one of the paper's nets.
    const std::array methods{Method::four_level, Method::two_level};
    std::set<std::string> files;
    for (const Row& row : read_table(corpus() / "cases.tsv")) {
        // These are refused as they load.
        if (row.at("file").find("dialect_") != std::string::npos) continue;
        CAPTURE(row.at("file"), row.at("input"));
        const Source source = load_source(corpus() / row.at("file"), row.at("input"));
        const auto& machine = std::get<Machine>(source.content);
        check_case(row, compile(machine, source.input, {.streamed = true}));
        if (files.insert(row.at("file")).second && files.size() % 3 == 0) {
            check_case(row, compile(machine, source.input, {methods[files.size() % 2]}));
        }
    }
}

TEST_CASE("corpus: every busy beaver gives its steps and its score") {
    if (!have_shared()) return;
    for (const Row& row : read_table(corpus() / "busy_beavers.tsv")) {
        CAPTURE(row.at("name"));
        const std::uint64_t steps = std::stoul(row.at("sim_steps"));
        const RunResult result = run_machine(compile(read_bbchallenge(row.at("machine"), "row")),
                                             fast_engine, {.ticks = steps});
        CHECK(result.end.halted == (row.at("sim_status") == "halt"));
        CHECK(result.end.steps == steps);
        CHECK(result.end.state == row.at("final_state"));
        CHECK(std::to_string(result.end.nonblank) == row.at("sim_nonblank"));
    }
}

template <typename Names>
std::uint32_t place_of(Names& names, const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return static_cast<std::uint32_t>(found - names.begin());
    names.push_back(name);
    return static_cast<std::uint32_t>(names.size() - 1);
}

TuringMachine universal_machine(const Row& about) {
    TuringMachine machine{.symbols = {about.at("blank")}};
    std::vector<std::string> states{about.at("start")};
    for (const Row& rule : read_table(corpus() / "utm" / (about.at("machine") + ".tsv"))) {
        machine.rules.push_back({place_of(states, rule.at("state")),
                                 {place_of(machine.symbols, rule.at("read"))},
                                 {place_of(machine.symbols, rule.at("write"))},
                                 {rule.at("move") == "L" ? Move::left : Move::right},
                                 place_of(states, rule.at("next"))});
    }
    for (const std::string& name : states) machine.states.push_back({name});
    return machine;
}

Word tape_of(TuringMachine& machine, const std::string& text) {
    Word word;
    if (text.find(' ') == std::string::npos) {
        for (const char cell : text) word.push_back(place_of(machine.symbols, {cell}));
        return word;
    }
    std::istringstream cells(text);
    for (std::string cell; cells >> cell;) word.push_back(place_of(machine.symbols, cell));
    return word;
}

TEST_CASE("corpus: the small universal machines run their tag systems") {
    if (!have_shared()) return;
    std::map<std::string, TuringMachine> machines;
    for (const Row& about : read_table(corpus() / "utm/machines.tsv")) {
        machines[about.at("machine")] = universal_machine(about);
    }
    CHECK(compile(machines.at("minsky_7_4")).net.neurons.size() <= 45);
    for (const Row& row : read_table(corpus() / "utm/cases.tsv")) {
        CAPTURE(row.at("machine"), row.at("word"));
        TuringMachine& machine = machines.at(row.at("machine"));
        const MachineInput input{tape_of(machine, row.at("tape")), std::stoul(row.at("head"))};
        const RunResult result = run_machine(compile(machine, input), fast_engine);
        CHECK(std::to_string(result.end.steps) == row.at("utm_steps"));
        CHECK(result.engine->ticks() == result.end.steps + 1);
        CHECK(result.end.state == row.at("halt_state"));
        CHECK(result.end.tape == row.at("final_tape"));
    }
}

}  // namespace
}  // namespace satlin
