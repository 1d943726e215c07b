#include "satlin/precision/plan.hpp"

#include "satlin/datapath/datapath.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/engines.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

Net pusher(const std::string& equation, const std::string& claim = "base 4 digits 1 3 in q = q") {
    return read_net_text(
        "satlin 1\ninput D V\nq' = sat(" + equation + ")\ntop' = sat(4*q - 2)\nstack S " + claim,
        "net");
}

const std::string push = "q/4 + D/2 + 1/4 + V - 1";

}  // namespace

TEST_CASE("a true claim is proved, and gives the widths") {
    const Plan plan = make_plan(pusher(push), {.cells = 50});
    CHECK(plan.unproved_claim.empty());
    CHECK(plan.neurons[0].bits() == 100);
    CHECK(plan.neurons[0].growth == Growth::per_cell);
    CHECK(plan.neurons[1].bits() == 1);
    CHECK(make_plan(pusher(push), {.ticks = 7}).cells <= 8);

    const Datapath datapath = lower(plan);
    REQUIRE(datapath.tails.size() == 1);
    CHECK(datapath.registers[0].format.width + 2 * datapath.tails[0].capacity == 100);
}

TEST_CASE("each kind of false claim is caught") {
    const auto why = [](const Net& net) {
        const Plan plan = make_plan(net);
        CHECK(plan.graph == nullptr);
        CHECK(lower(plan).tails.empty());
        return plan.unproved_claim;
    };
    using Catch::Contains;
    CHECK_THAT(why(pusher("q/4 + D/4 + 1/4 + V - 1")), Contains("stop being a string"));
    CHECK_THAT(why(pusher("q/16 + D/2 + 1/4 + V - 1")), Contains("one push, pop or copy"));
    CHECK_THAT(why(pusher(push, "base 4 digits 1 3 in q = 3*q")), Contains("power of two"));
    CHECK_THAT(why(pusher(push, "base 4 digits 1 3 in q = q + D")), Contains("reads the input"));
    CHECK_THAT(why(pusher(push, "base 5 digits 1 3 in q = q")), Contains("base"));
    CHECK_THAT(why(pusher(push, "base 4 digits 1 3 in q = q\ninit q = 1/2")),
               Contains("does not start"));
    CHECK_THAT(why(pusher(push, "base 4 digits 1 3 in q = q\nleak' = sat(q)")),
               Contains("do not settle 'leak'"));
}

TEST_CASE("a word that does not fit its cells is refused") {
    Net net = pusher(push);
    net.neurons[0].init = stack_value(Digits{1, 3, 3}, 4);
    CHECK_NOTHROW(make_plan(net, {.cells = 3}));
    CHECK_THROWS_AS(make_plan(net, {.cells = 2}), LimitError);
}

TEST_CASE("the busy beaver's datapath does not grow with its cells") {
    const Net net = machine_net(five_state_beaver);
    const Datapath large = lower(make_plan(net, {.cells = 1'000'000}));
    CHECK(large.widest_sum() == lower(make_plan(net, {.cells = 100})).widest_sum());
    CHECK(large.widest_sum() <= 16);
}

TEST_CASE("no random net outgrows the widths planned for its ticks") {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 200; ++trial) {
        CAPTURE(trial);
        const Net net =
            random_net(random, {.denominator = 1 << trial % 4, .input_bits = trial % 3});
        const std::uint64_t ticks = 1 + random() % 40;
        const Plan plan = make_plan(net, {.ticks = ticks});
        const Plan longer = make_plan(net, {.ticks = 1'000'000});
        State state = net.initial_state();
        for (std::uint64_t tick = 0; tick < ticks; ++tick) {
            state = step(net, state, random_inputs(random, net));
            for (std::size_t i = 0; i < state.size(); ++i) {
                REQUIRE(fraction_bits(state[i]) <= plan.neurons[i].fraction_bits);
                REQUIRE(fraction_bits(state[i]) <= longer.neurons[i].fraction_bits);
                REQUIRE((state[i] < 1 || plan.neurons[i].reaches_one));
            }
        }
    }
}

TEST_CASE("growth is counted exactly, or bounded by its rate over a long horizon") {
    const Net net = read_net_text("satlin 1\ninput u\nx' = sat(x/8 + u/2)\ny' = sat(u/4)", "net");
    CHECK(make_plan(net, {.ticks = 10}).neurons[0].fraction_bits <= 30);
    const Plan plan = make_plan(net, {.ticks = 100'000'000});
    CHECK(plan.neurons[0].fraction_bits >= 299'999'998);
    CHECK(plan.neurons[0].fraction_bits <= 300'000'000);
    CHECK(plan.neurons[0].growth_bits == 3);
    CHECK(plan.neurons[1].growth == Growth::none);
    CHECK(plan.neurons[1].fraction_bits == 2);
}

TEST_CASE("there is no exact plan for a net that is not exact in binary") {
    CHECK_THROWS_AS(make_plan(read_net_text("satlin 1\nx' = sat(x/3)", "net")), UnmetError);
}
