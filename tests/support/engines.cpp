#include "support/engines.hpp"

#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin::testing {

void require_same_run(Engine& engine, Engine& reference, const Net& net, std::uint64_t ticks,
                      std::mt19937_64& random) {
    REQUIRE(engine.state() == reference.state());
    while (reference.ticks() < ticks && reference.status() == Status::running) {
        const std::vector<Rational> inputs = random_inputs(random, net);
        engine.set_inputs(inputs);
        reference.set_inputs(inputs);
        const std::uint64_t slice = 1 + random() % (1 + reference.ticks() / 8);
        CAPTURE(reference.ticks(), slice);
        REQUIRE(engine.run(slice) == reference.run(slice));
        REQUIRE(engine.ticks() == reference.ticks());
        const State expected = reference.state();
        REQUIRE(engine.state() == expected);
        const std::size_t neuron = random() % expected.size();
        REQUIRE(engine.value(neuron) == expected[neuron]);
    }
}

}  // namespace satlin::testing
