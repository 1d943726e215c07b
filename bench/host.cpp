// The host engine beside a plain Turing machine loop and a GMP stepper.

#include "satlin/engine/host.hpp"

#include <sys/resource.h>

#include <array>

#include "satlin/construct/compile.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/support/error.hpp"
#include "satlin/support/process.hpp"
#include "support/beaver.hpp"
#include "support/measure.hpp"
#include "support/paths.hpp"
#include "support/random_machine.hpp"

using namespace satlin;
using namespace satlin::bench;
using testing::five_state_beaver;
using testing::machine_net;

namespace {

/// No net and no bounds checks: the quickest direct way to take one step at a time.
std::uint64_t plain_loop(const TuringMachine& machine, std::uint64_t limit) {
    struct Rule {
        std::uint8_t write;
        std::int8_t move;
        std::int16_t row;
    };
    const std::size_t symbols = machine.symbols.size();
    std::vector<Rule> table(machine.states.size() * symbols);
    for (const TuringRule& rule : machine.rules) {
        table[rule.from * symbols + rule.read[0]] = {
            static_cast<std::uint8_t>(rule.write[0]), static_cast<std::int8_t>(rule.move[0]),
            static_cast<std::int16_t>(machine.states[rule.to].halts ? -1 : rule.to * symbols)};
    }
    std::vector<std::uint8_t> tape(1 << 18);
    std::uint8_t* head = &tape[tape.size() / 2];
    std::uint64_t steps = 0;
    for (std::ptrdiff_t row = 0; row >= 0 && steps < limit; ++steps) {
        const Rule rule = table[row + *head];
        *head = rule.write;
        head += rule.move;
        row = rule.row;
    }
    return steps;
}

void whole_processes(const std::string& self) {
    const std::array<std::pair<std::string, std::string>, 6> cases{{
        {std::string(five_state_beaver), "47176870"},
        {"1RB1RA_1LC1LB_1RA0LD_0RB1LE_1RZ0RB", "11821234"},
        {"1RB1LB2LA_1LA1RC1RZ_0LA2RC1LC", "544884219"},
        {"1RB1RA_0LC1LE_1LD1LC_1LA0LB_1LF1RE_---0RA", "100000000"},
        {"1RB1LA_0LA0RB", "100000000"},
        {"1RB2LA1LA_2LA2RB0RA", "100000000"},
    }};
    fmt::print("{:44} {:>10} {:>9} {:>9} {:>6}\n", "whole process", "steps", "satlin s", "loop s",
               "ratio");
    for (const auto& entry : cases) {
        const double net = seconds(
            [&] {
                run_checked(testing::satlin_tool(), {"run", entry.first, "--steps", entry.second});
            },
            3);
        const double loop = seconds([&] { run_checked({self}, {entry.first, entry.second}); }, 3);
        fmt::print("{:44} {:>10} {:9.3f} {:9.3f} {:6.2f}\n", entry.first, entry.second, net, loop,
                   net / loop);
    }
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    fmt::print("peak memory of any of these: {:.1f} MB\n\n",
               static_cast<double>(usage.ru_maxrss) / 1024);
}

void depth() {
    // It sweeps to and fro over its input, so the depth stays as it starts.
    const Machine sweeper = read_bbchallenge("0LB1RA_0RA1LB", "sweeper");
    for (const std::size_t cells : {100, 1'000'000}) {
        const Net net = compile(sweeper, {Word(cells, 1)}).net;
        HostEngine growing(net);
        HostEngine bounded(net, {.cells = cells + 4});
        fmt::print("tick at {:7} cells: {:.2f} ns, or {:.2f} ns with no cells to spare\n", cells,
                   tick_time(growing, 200'000'000), tick_time(bounded, 200'000'000));
    }
}

void against_gmp(std::uint64_t ticks) {
    Net net = machine_net(five_state_beaver);
    HostEngine declared(net);
    net.stacks.clear();
    HostEngine undeclared(net, {.cells = max_cells});
    const std::unique_ptr<Engine> gmp = make_gmp_stepper(net);
    const double fast = tick_time(declared, ticks);
    const double wide = tick_time(undeclared, ticks);
    const double slow = tick_time(*gmp, ticks);
    if (declared.state() != gmp->state() || undeclared.state() != gmp->state())
        throw Error("the engines disagree");
    fmt::print(
        "busy beaver, first {} ticks: GMP {:.0f} ns; host {:.2f} ns, {:.0f} times; no claims "
        "{:.0f} ns, {:.1f} times\n",
        ticks, slow, fast, slow / fast, wide, slow / wide);
}

void large_machine() {
    std::mt19937_64 random(1);
    const Machine machine =
        testing::random_turing_machine(random, {.states = 1000, .symbols = 16, .halting = 0});
    // On a random tape it cannot fall into a short cycle, which would flatter the table.
    MachineInput input{Word(400'000), 200'000};
    for (Symbol& symbol : input.word) symbol = random() % 16;
    Net net;
    const double compiling = seconds([&] { net = compile(machine, input).net; });
    std::optional<HostEngine> engine;
    const double planning = seconds([&] { engine.emplace(net); });
    HostEngine beaver(machine_net(five_state_beaver));
    const double small = tick_time(beaver, for_ever);
    const double large = tick_time(*engine, 100'000'000);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print(
        "1,000 states, 16 symbols: {} neurons, compiled in {:.2f} s, proved in {:.2f} s, {} MB; "
        "tick {:.2f} ns, {:.1f} times the busy beaver's {:.2f} ns\n",
        net.neurons.size(), compiling, planning, usage.ru_maxrss / 1024, large, large / small,
        small);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc == 3) {
        const std::uint64_t steps = std::stoull(argv[2]);
        return plain_loop(read_bbchallenge(argv[1], "machine"), steps) == steps ? 0 : 1;
    }
    whole_processes(argv[0]);
    depth();
    against_gmp(1'000'000);
    large_machine();
}
