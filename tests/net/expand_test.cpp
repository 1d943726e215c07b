#include "ir/expand.hpp"

#include <random>

#include "satlin/model/translate.hpp"
#include "satlin/net/step.hpp"
#include "support/random_graph.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using testing::Cell;

Net with_coarse_curves(Net net) {
    for (Let& let : net.lets) let.curve.bits = 6;
    return net;
}

/// Whether the two give the same outputs for a seeded signal.
bool agree(const Net& graph, const Expansion& plain, std::size_t rows) {
    std::mt19937_64 random(1);
    State state = graph.initial_state();
    State plain_state = plain.net.initial_state();
    std::vector<State> wanted;
    for (std::size_t row = 0; row < rows + plain.delay; ++row) {
        const State inputs = testing::random_inputs(random, graph);
        if (row < rows) wanted.push_back(state = step(graph, state, inputs));
        for (std::uint64_t tick = 0; tick < plain.ticks_per_step; ++tick)
            plain_state = step(plain.net, plain_state, inputs);
        for (std::size_t i = 0; row >= plain.delay && i < graph.outputs.size(); ++i) {
            if (plain_state[plain.net.outputs[i]] != wanted[row - plain.delay][graph.outputs[i]])
                return false;
        }
    }
    return true;
}

TEST_CASE("a step graph equals its expansion") {
    const Cell cell = GENERATE(Cell::relu, Cell::tanh, Cell::gru, Cell::lstm);
    const bool softmax = GENERATE(false, true);
    const Net graph = with_coarse_curves(
        testing::random_graph({.cell = cell, .units = 3, .softmax = softmax, .bits = 4}, 1));
    Expansion plain = expand(graph);
    CHECK(std::ranges::none_of(plain.net.lets, &Let::is_activation));
    CHECK((plain.ticks_per_step == 1) == (cell == Cell::relu || cell == Cell::tanh));
    CHECK(agree(graph, plain, 3));
    for (Neuron& neuron : plain.net.neurons) neuron.form.bias += ratio(1, 64);
    CHECK_FALSE(agree(graph, plain, 3));
}

TEST_CASE("a tanh RNN of 16 units has few registers, and equals its first-order expansion") {
    const ModelNet made =
        translate(load_model(testing::source_dir() / "tests/model/data/tanh16.onnx"),
                  {.input_bits = 4, .error = ratio(1, 10)});
    CHECK(made.net.neurons.size() == 26);
    CHECK(made.ports.delay == 0);
    const Net graph = with_coarse_curves(made.net);
    const Expansion plain = expand(graph);
    CHECK(plain.net.is_first_order());
    CHECK(plain.ticks_per_step == 1);
    CHECK(agree(graph, plain, 8));
}

}  // namespace
}  // namespace satlin
