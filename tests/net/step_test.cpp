#include "satlin/net/step.hpp"

#include "satlin/net/builder.hpp"
#include "satlin/net/stack_code.hpp"
#include "satlin/support/error.hpp"
#include "support/testing.hpp"

using namespace satlin;

TEST_CASE("the stepper pushes a word and reads its top") {
    NetBuilder builder;
    const Signal D = builder.input("D"), V = builder.input("V"), q = builder.neuron("q");
    const Signal digit = builder.let("digit", D / 2 + ratio(1, 4));
    builder.update(q, sat(q / 4 + digit + V - 1));
    builder.halt(builder.neuron("top", sat(4 * q - 2)));
    const Net net = std::move(builder).build();

    State state = net.initial_state();
    state = step(net, state, State{0, 1});
    state = step(net, state, State{1, 1});
    CHECK(state == State{ratio(13, 16), 0});
    state = step(net, state, State{0, 0});
    CHECK(state == State{0, 1});
    CHECK(is_halted(net, state));
    CHECK_THROWS_AS(step(net, state), InputError);
}

TEST_CASE("forms merge repeated sources, and lets expand") {
    NetBuilder builder;
    const Signal x = builder.neuron("x"), y = builder.neuron("y", sat(x + x - 2 * x + 1));
    const Signal a = builder.let("a", x + y), b = builder.let("b", a + a / 2 - y + 1);
    builder.update(x, sat(2 * b - a));
    const Net net = std::move(builder).build();
    CHECK(net.neurons[1].form == Form(1));
    CHECK(without_lets(net, net.neurons[0].form) == 2 * x + 2);
}

TEST_CASE("the builder refuses what is not a net") {
    NetBuilder builder;
    const Signal u = builder.input("u"), x = builder.neuron("x");
    CHECK_THROWS_WITH(builder.neuron("u"), "'u' is defined twice");
    CHECK_THROWS_WITH(builder.output(u), "'u' is not a neuron, so it cannot be an output");
    CHECK_THROWS_AS(builder.init(x, 2), InputError);
    CHECK_THROWS_AS(builder.stack("S", 4, {1, 4}, {x}, x), InputError);
    CHECK_THROWS_WITH(std::move(builder).build(), "'x' has no equation");
}

TEST_CASE("stack codes round-trip in any base") {
    CHECK(stack_value(Digits{3, 1, 3, 3}, 4) == ratio(223, 256));
    for (const std::uint32_t base : {4U, 8U, 40U, 90U, 1024U}) {
        const Digits digits{0, 0, base - 1, 2, 0, 1, 2};
        CHECK(stack_digits(stack_value(digits, base), base) == digits);
        CHECK(stack_digits(0, base) == Digits{});
        CHECK_FALSE(stack_digits(ratio(1, 7), base));
        CHECK_FALSE(stack_digits(1, base));
    }
}
