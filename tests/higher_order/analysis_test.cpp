// Plans for higher-order nets, and the checks of what is made from them.

#include "analysis/higher_order.hpp"
#include "backend/engine/datapath.hpp"
#include "satlin/check/datapath.hpp"
#include "satlin/check/nets.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/precision/worst_input.hpp"
#include "satlin/support/error.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

Net equations(const std::string& text) {
    return read_net_text("satlin 1\n" + text, "f");
}

}  // namespace

TEST_CASE("bits add in a product, and an AND keeps the fewer") {
    const Net squares = equations("p' = sat(p*p)\ninit p = 1/2");
    CHECK(make_plan(squares, {.ticks = 5}).neurons[0].fraction_bits == 32);
    CHECK(make_plan(squares, {.ticks = 5}).neurons[0].growth == Growth::none);
    CHECK(make_plan(squares).neurons[0].growth == Growth::capped);
    CHECK(make_plan(squares, {.cells = 40}).neurons[0].fraction_bits == 40);

    const Plan masked = make_plan(equations("x' = sat(and(3*x*(1 - x), 1 - 2^-40))\ninit x = 1/4"));
    CHECK(masked.neurons[0].fraction_bits == 40);
    CHECK(masked.neurons[0].low_bits == LowBits::zero);
    CHECK(make_plan(equations("input a b\nx' = sat(a*b + (1 - a)*x)")).neurons[0].bits() == 1);
}

TEST_CASE("the analysis says whether a quotient is exact in binary") {
    const Plan proved = make_plan(equations("p' = sat(p*p)\nx' = sat(and(x, p)/p)\ninit p = 1/2"));
    CHECK(proved.lets.begin()->second.low_bits == LowBits::zero);

    const Net same = equations("x' = sat(x/2 + 1/4)\ny' = sat((x + 1)/(x + 1))");
    CHECK(make_plan(same).lets.begin()->second.low_bits == LowBits::checked);
    CHECK_FALSE(make_plan(same).lets.begin()->second.may_fault);
    CHECK_FALSE(first_inexact(same));

    const Net golden = equations("let q = 1/(1 + x)\nx' = sat(q)\noutput x");
    CHECK(golden.name(first_inexact(golden).value_or(Signal{})) == "q");
    CHECK_THROWS_WITH(make_plan(golden),
                      Contains("'q' is not exact in binary: it can be 2/3 in tick 3"));
    DatapathEngine checked(lower(make_plan(golden, {.error = 0})));
    CHECK(checked.run(5) == Status::out_of_space);
    CHECK(checked.ticks() == 2);
}

TEST_CASE("a rounded higher-order net keeps within its bound, or is refused with the cause") {
    const Net damped = equations("input u:4\nx' = sat(u/(2 + x*x))\noutput x");
    const Plan plan = make_plan(damped, {.error = ratio(1, 1000)});
    CHECK(plan.error_bound() <= ratio(1, 1000));
    CHECK(plan.neurons[0].fraction_bits <= 13);
    const Rational found = find_worst_input(damped, plan).error;
    CHECK(found > 0);
    CHECK(found <= plan.error_bound());

    const Budget budget{.error = ratio(1, 1000)};
    CHECK_THROWS_WITH(make_plan(equations("x' = sat(4*x*(1 - x))\ninit x = 1/3"), budget),
                      Contains("`ticks="));
    CHECK_THROWS_WITH(make_plan(equations("x' = sat(x/3 + 1/2)\ny' = sat(and(x, 1/2))"), budget),
                      Contains("AND of rounded"));
    CHECK_THROWS_WITH(
        make_plan(equations("x' = sat(x/3)\ny' = sat(y/x)\ninit x = 1\ninit y = 1/3"), budget),
        Contains("keep away from zero"));
}

TEST_CASE("the operands of a product that is itself an operand have their weights rounded") {
    const Net net = equations(
        "input u\nlet p = (x - 1/3)*(x - u/3)\nlet q = p/(2 + u)\nx' = sat(q/3 + 1/2)\noutput x");
    const Plan plan = make_plan(net, {.ticks = 4, .error = ratio(1, 100)});
    CHECK_FALSE(plan.net.first_non_dyadic());
    Plan unrounded = plan;
    unrounded.net = net;
    CHECK_THROWS_WITH(lower(unrounded), Contains("not a binary fraction"));
    CHECK_FALSE(find_worst_input(net, plan, {.effort = 0.1}).refutes(plan));
}

TEST_CASE("random higher-order plans hold against the exact net") {
    std::mt19937_64 random(4);
    int bounded = 0;
    int finished = 0;
    for (int i = 0; i < 150; ++i) {
        const Net net = random_higher_order_net(
            random, {.lets = 2, .neurons = 3, .denominator = i % 2 == 0 ? 4 : 3});
        CAPTURE(write_net_text(net));
        try {
            const Plan plan = make_plan(net, {.ticks = 4, .error = ratio(1, 100)});
            CHECK_FALSE(find_worst_input(net, plan, {.effort = 0.1}).refutes(plan));
            ++bounded;
        } catch (const UnmetError&) {
            // A refusal promises nothing.
        }
        if (net.first_non_dyadic()) continue;
        const Datapath datapath = lower(make_plan(net, {.ticks = 4, .error = 0}));
        CHECK(check_datapath(net, datapath).verdict == Verdict::proved);
        DatapathEngine lowered(datapath);
        ExactEngine exact(net);
        while (lowered.ticks() < 4 && lowered.status() == Status::running) {
            const State inputs = random_inputs(random, net);
            lowered.set_inputs(inputs);
            exact.set_inputs(inputs);
            if (lowered.run(1) == Status::out_of_space) {
                // Within the horizon, only a remainder can do this.
                REQUIRE_FALSE(datapath.plan->lets.empty());
                break;
            }
            REQUIRE(exact.run(1) == lowered.status());
            REQUIRE(exact.state() == lowered.state());
        }
        finished += lowered.ticks() == 4 ? 1 : 0;
    }
    CHECK(bounded > 50);
    CHECK(finished > 30);
}

TEST_CASE("a planted fault in a higher-order Datapath is not proved") {
    const Net net = equations(
        "input u:3\nlet s = u*x\nlet q = s/p\np' = sat(p/2)\nx' = sat(q + 1/4)\ninit p = 1");
    const Datapath right = lower(make_plan(net, {.cells = 12}));
    REQUIRE(check_datapath(net, right).verdict == Verdict::proved);
    const auto plant = GENERATE(values<void (*)(Datapath&)>({
        [](Datapath& wrong) { wrong.lets[0].operation = Operation::bitwise_and; },
        [](Datapath& wrong) { wrong.lets[0].format.width -= 3; },
        [](Datapath& wrong) {
            std::swap(wrong.lets[1].addends[0].source, wrong.lets[1].addends[1].source);
        },
        [](Datapath& wrong) { wrong.lets[1].low_bits = LowBits::truncated; },
    }));
    Datapath wrong = right;
    plant(wrong);
    CHECK(check_datapath(net, wrong, CheckLimits::within(std::chrono::milliseconds(300))).verdict !=
          Verdict::proved);
}

TEST_CASE("a product is not mistaken for the sum of its operands") {
    const Net product = equations("input a b\nlet s = a*b\nx' = sat(s)\noutput x");
    CHECK(check_nets(product, equations("input a b\nx' = sat(a + b - 1)\noutput x")).verdict ==
          Verdict::proved);
    CHECK(
        check_nets(product, equations("input a b\nlet s = a + b\nx' = sat(s)\noutput x")).verdict ==
        Verdict::refuted);
}

TEST_CASE("a net that alone divides by zero is refuted, and a reference's fault is named") {
    const Net plain = equations("input u:1\nx' = sat(u + x/2)\noutput x");
    const Net faulty = equations("input u:1\nlet q = 1/(u - 1/2)\nx' = sat(u + x/2)\noutput x");
    const CheckResult refuted = check_nets(plain, faulty, {.ticks = 4});
    CHECK(refuted.verdict == Verdict::refuted);
    CHECK_THAT(refuted.method, Contains("divide by zero"));
    CHECK(refuted.counterexample.value_or(Counterexample{}).signal == InputSequence{{ratio(1, 2)}});

    const CheckResult proved = check_nets(faulty, plain, {.ticks = 4});
    CHECK(proved.verdict == Verdict::proved);
    CHECK_THAT(proved.method, Contains("Some runs end"));
}
