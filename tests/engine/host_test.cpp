#include "satlin/engine/host.hpp"

#include <array>
#include <set>

#include "backend/engine/datapath.hpp"
#include "satlin/construct/compile.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/support/error.hpp"
#include "support/engines.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;
using Path = HostEngine::Path;

namespace {

Path require_exact_on_host(const Net& net, std::uint64_t ticks, std::mt19937_64& random,
                           const Budget& budget = {}) {
    HostEngine host(net, budget);
    ExactEngine exact(net);
    require_same_run(host, exact, net, ticks, random);
    return host.path();
}

/// The host, and the Datapath in both layouts, must stop at the same tick with the same values.
Status require_same_in_every_layout(const Plan& plan, std::uint64_t ticks,
                                    std::mt19937_64& random) {
    HostEngine host(plan);
    for (const Layout layout : {Layout::windowed, Layout::flat}) {
        DatapathEngine reference(lower(plan, layout));
        host.reset();
        require_same_run(host, reference, plan.net, ticks, random);
    }
    return host.status();
}

}  // namespace

TEST_CASE("the host gives random nets' exact values") {
    std::mt19937_64 random(1);
    std::set<Path> paths;
    for (int trial = 0; trial < 400; ++trial) {
        CAPTURE(trial);
        const std::array denominators{1, 2, 4, 16, 1 << 20, 6};
        const NetShape shape{random() % 3, random() % 4, 1 + random() % 8, denominators[trial % 6],
                             static_cast<Bits>(random() % 3 * 5)};
        paths.insert(
            require_exact_on_host(random_net(random, shape), trial % 40 == 2 ? 700 : 60, random));
    }
    CHECK(paths.size() == 5);
}

TEST_CASE("the host takes weights of any length") {
    std::mt19937_64 random(2);
    for (const int bits : {30, 70, 200}) {
        Net net =
            read_net_text("satlin 1\ninput u\nx' = sat(x/2 - y/4 + u/2)\ny' = sat(x + y/8)", "net");
        net.neurons[0].form.terms[1].weight += scaled(1, -bits);
        CHECK(require_exact_on_host(net, 40, random) == (bits < 128 ? Path::wide : Path::dyadic));
        require_same_in_every_layout(truncating_plan(net, 24), 40, random);
        CHECK(require_same_in_every_layout(make_plan(net, {.cells = 5}), 40, random) ==
              Status::out_of_space);
    }
}

TEST_CASE("the host gives a compiled net's exact values, with and without its claims") {
    std::mt19937_64 random(3);
    for (const std::string_view machine :
         {five_state_beaver, std::string_view("1RB0LA_0RC1LA_1LC0RB"),
          std::string_view("1RB3RB---3LA1RA_2LA3RA4LB0LB0LA")}) {
        Net net = machine_net(machine);
        CHECK(require_exact_on_host(net, 6000, random) == Path::graph);
        net.stacks.clear();
        CHECK(require_exact_on_host(net, 3000, random) == Path::graph);
        CHECK(require_exact_on_host(net, 3000, random, {.cells = max_cells}) == Path::wide);
    }
}

TEST_CASE("the host guesses the stacks of every construction") {
    std::mt19937_64 random(11);
    const Machine machine = read_bbchallenge(five_state_beaver, "beaver");
    MachineInput input;
    for (const std::size_t length : {0, 40}) {
        while (input.word.size() < length) input.word.push_back(Symbol(random() % 2));
        for (const Method method : {Method::compact, Method::four_level, Method::two_level}) {
            CAPTURE(length, method);
            Net net = compile(machine, input, {.method = method}).net;
            net.stacks.clear();
            CHECK(require_exact_on_host(net, 300, random) == Path::graph);
        }
    }
}

TEST_CASE("a guess at the stacks is used only if it is proved, and leaves the plan alone") {
    std::mt19937_64 random(12);
    const auto [equations, path] = GENERATE(table<std::string, Path>(
        {{"q' = sat(q/4 + D/2 + V - 3/4)\ntop' = sat(4*q - 2)", Path::graph},
         {"q' = sat(q/2 + D/2)\nr' = sat(r/8 + V/2 + D/4)", Path::graph},
         // The carries go deep.
         {"q' = sat(q/4 + r/4 + D/2)\nr' = sat(r/4 + V/2)", Path::wide},
         {"q' = sat(3*q/4 + D/8 + V/8)", Path::wide},
         // The stack is in two neurons at once.
         {"q' = sat(q/4 + D/2)\nr' = sat(q + V - 1)", Path::wide}}));
    CAPTURE(equations);
    const Net net = read_net_text("satlin 1\ninput D V\n" + equations, "net");
    CHECK(require_exact_on_host(net, 300, random) == path);
    CHECK(HostEngine(net).plan()->net.stacks.empty());
}

TEST_CASE("a net with one weight changed gives its own values, whatever it claims") {
    std::mt19937_64 random(4);
    const Net original = machine_net(five_state_beaver);
    int refuted = 0;
    for (int trial = 0; trial < 200; ++trial) {
        CAPTURE(trial);
        const Net net = mutated(random, original);
        require_exact_on_host(net, 150, random);
        const Plan plan = make_plan(net, {.cells = 6});
        require_same_in_every_layout(plan, 150, random);
        refuted += plan.unproved_claim.empty() ? 0 : 1;
    }
    CHECK(refuted > 50);
    CHECK(refuted < 200);
}

TEST_CASE("a full stack is out of space at the same tick everywhere") {
    std::mt19937_64 random(5);
    for (const std::uint64_t cells : {1, 2, 3, 9, 100}) {
        const Plan plan = make_plan(machine_net(five_state_beaver), {.cells = cells});
        CHECK(require_same_in_every_layout(plan, 10'000, random) == Status::out_of_space);
    }
    // Blanks that are left behind take no cells.
    HostEngine wanderer(machine_net("0RA0RA"), {.cells = 8});
    CHECK(wanderer.run(100'000) == Status::running);
}

TEST_CASE("the host rounds and runs out of bits as the Datapath does") {
    std::mt19937_64 random(6);
    for (int trial = 0; trial < 150; ++trial) {
        CAPTURE(trial);
        const Net net =
            random_net(random, {.denominator = trial % 2 == 0 ? 8 : 1024, .input_bits = 3});
        require_same_in_every_layout(truncating_plan(net, static_cast<Bits>(random() % 200)), 80,
                                     random);
        require_same_in_every_layout(make_plan(net, {.cells = 1 + random() % 40}), 80, random);
    }
}

TEST_CASE("a large machine runs from the table") {
    std::mt19937_64 random(7);
    TuringMachine machine{
        std::vector<MachineState>(40), 0, {"0", "1", "2", "3", "4", "5", "6", "7"}};
    MachineInput input{{}, 300};
    for (StateId state = 0; state < 40; ++state) {
        machine.states[state].name = "q" + std::to_string(state);
        for (Symbol read = 0; read < 8; ++read) {
            const Move move = random() % 2 == 0 ? Move::left : Move::right;
            machine.rules.push_back(
                {state, {read}, {Symbol(random() % 8)}, {move}, StateId(random() % 40)});
            input.word.insert(input.word.end(), 2, Symbol(random() % 8));
        }
    }
    Net net = compile(machine, input).net;
    HostEngine table(net);
    net.stacks.clear();
    HostEngine wide(net, {.cells = max_cells});
    require_same_run(table, wide, net, 40'000, random);
    CHECK(table.path() == Path::graph);
}

TEST_CASE("the host skips to the tick at which a neuron is 1") {
    const Net net = machine_net(five_state_beaver);
    for (std::size_t neuron = 0; neuron < net.neurons.size(); ++neuron) {
        HostEngine skipping(net);
        HostEngine polled(net);
        for (int round = 0; round < 200; ++round) {
            skipping.skip_while_low(neuron, 100);
            for (int i = 0; i < 100 && polled.value(neuron) != 1; ++i) polled.run(1);
            REQUIRE(skipping.ticks() == polled.ticks());
            skipping.run(3);
            polled.run(3);
        }
        CHECK(skipping.state() == polled.state());
    }
}

TEST_CASE("the host does not skip past a plan's horizon") {
    Plan plan = make_plan(machine_net(five_state_beaver));
    plan.ticks = 50;
    plan.is_scaled_for_ticks = true;
    HostEngine host(plan);
    REQUIRE(host.path() == Path::graph);
    for (int round = 0; round < 2; ++round) {
        host.skip_while_low(plan.net.halt.value(), 1000);
        CHECK(host.ticks() == 50);
    }
    CHECK(host.run(1) == Status::past_horizon);
}

TEST_CASE("the host's state can be read, set and reset") {
    const Net net = machine_net("1RB1LB_1LA0LC_1RZ1LD_1RD0RA");
    HostEngine first(net);
    first.run(50);
    HostEngine second(net);
    second.set_state(first.state());
    CHECK(second.path() == Path::graph);
    CHECK(second.run(for_ever) == Status::halted);
    CHECK(second.ticks() == 57);
    first.run(for_ever);
    CHECK(first.state() == second.state());
    first.reset();
    CHECK(first.state() == net.initial_state());
    first.run(for_ever);
    CHECK(first.state() == second.state());

    const State thirds(net.neurons.size(), ratio(1, 3));
    second.set_state(thirds);
    CHECK(second.state() == thirds);
    CHECK_THROWS_AS(second.set_state(State(net.neurons.size(), 2)), InputError);
}

TEST_CASE("the host refuses an input that it would have to round") {
    HostEngine host(read_net_text("satlin 1\ninput u\nx' = sat(u)", "net"));
    CHECK_THROWS_WITH(host.set_inputs(State{ratio(1, 2)}), Catch::Contains("input 'u' is 1/2"));
}
