// What higher-order nets mean, and the host engine against that.

#include "satlin/engine/exact.hpp"

#include "backend/engine/datapath.hpp"
#include "frontend/net/net_json.hpp"
#include "ir/operations.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/engines.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;

TEST_CASE("AND works on binary expansions") {
    const auto both = [](const Rational& left, const Rational& right) {
        CHECK(apply(Operation::bitwise_and, right, left) ==
              apply(Operation::bitwise_and, left, right));
        return apply(Operation::bitwise_and, left, right);
    };
    CHECK(both(ratio(7, 8), ratio(5, 16)) == ratio(1, 4));
    CHECK(both(1, ratio(1, 2)) == 0);
    CHECK(both(ratio(-1, 4), ratio(7, 8)) == ratio(3, 4));
    CHECK(both(ratio(1, 3), ratio(15, 16)) == ratio(5, 16));
    CHECK(both(ratio(1, 3), ratio(2, 3)) == 0);
    // 0.(01) and 0.(001) share every sixth bit.
    CHECK(both(ratio(1, 3), ratio(1, 7)) == ratio(1, 63));
    CHECK(both(ratio(5, 6), ratio(5, 6)) == ratio(5, 6));
}

TEST_CASE("equations take products, powers, quotients and AND") {
    const Net net = read_net_text(R"(satlin 1
        let half = y/(2*y)
        x' = sat(1 - x^3*(1 - y))
        y' = sat(and(x + 1/4, 7/8, 1 - 2^-2)*half)
        init x = 1/2
        init y = 1/4)",
                                  "f");
    CHECK(step(net, net.initial_state()) == State{ratio(29, 32), ratio(3, 8)});
}

TEST_CASE("higher-order nets come back whole from both formats") {
    std::mt19937_64 random(1);
    for (int i = 0; i < 50; ++i) {
        const Net net = random_higher_order_net(random, {.lets = 5, .denominator = 6});
        CHECK(read_net_text(write_net_text(net), "f") == net);
        CHECK(read_net_json(write_net_json(net), "f") == net);
    }
}

TEST_CASE("a zero denominator stops the run before its tick") {
    const Net net =
        read_net_text("satlin 1\nx' = sat(x - 1/4)\ny' = sat(1/8/x)\ninit x = 1/2", "f");
    ExactEngine exact(net);
    HostEngine host(net);
    DatapathEngine lowered(lower(make_plan(net)));
    for (Engine* engine : std::initializer_list<Engine*>{&exact, &host, &lowered}) {
        CHECK(engine->run(10) == Status::zero_denominator);
        CHECK(engine->ticks() == 2);
        CHECK(engine->state() == State{0, ratio(1, 2)});
        engine->reset();
        CHECK(engine->run(1) == Status::running);
    }
}

TEST_CASE("the host gives a higher-order net's exact values, repeating quotients included") {
    std::mt19937_64 random(2);
    for (int i = 0; i < 150; ++i) {
        const Net net =
            random_higher_order_net(random, {.lets = 3, .neurons = 4, .input_bits = i % 3});
        CAPTURE(write_net_text(net));
        HostEngine host(net);
        ExactEngine exact(net);
        REQUIRE(host.path() == HostEngine::Path::dyadic);
        // Soon an AND of quotients has too long a period.
        const bool divides = std::ranges::count(net.lets, Operation::quotient, &Let::operation) > 0;
        const bool masks =
            std::ranges::count(net.lets, Operation::bitwise_and, &Let::operation) > 0;
        require_same_run(host, exact, net, divides && masks ? 2 : 6, random);
    }
}

TEST_CASE("the host equals a higher-order Datapath at any width") {
    std::mt19937_64 random(3);
    for (int i = 0; i < 200; ++i) {
        const Net net = random_higher_order_net(random, {.lets = 4, .neurons = 4});
        const std::uint64_t bits = 2 + random() % (i % 4 < 2 ? 70 : 300);
        const Plan plan = i % 2 == 0 ? truncating_plan(net, static_cast<Bits>(bits))
                                     : make_plan(net, {.cells = bits, .error = 0});
        CAPTURE(write_net_text(net), bits);
        HostEngine host(plan);
        DatapathEngine lowered(lower(plan));
        require_same_run(host, lowered, net, 30, random);
    }
}

TEST_CASE("a value past the limit is refused before it is made") {
    HostEngine host(read_net_text("satlin 1\np' = sat(p*p)\ninit p = 1/2", "f"));
    CHECK_THROWS_AS(host.run(100), LimitError);
    CHECK(host.ticks() == 28);

    const Rational tiny = scaled(1, -(max_value_bits / 2 + 1));
    CHECK_THROWS_AS(apply(Operation::product, tiny, tiny), LimitError);
    Bits held = max_held_bits;
    CHECK_THROWS_AS(hold_bits(held, 1), LimitError);
}
