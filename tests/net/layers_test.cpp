#include "ir/layers.hpp"

#include <algorithm>
#include <map>

#include "support/random_graph.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

std::vector<std::size_t> layer_sizes(const Net& net) {
    std::vector<std::size_t> sizes;
    for (const Layer& layer : layers_of(net)) sizes.push_back(layer.rows.size());
    return sizes;
}

void require_evaluation_order(const Net& net) {
    std::map<Signal, std::size_t> places;
    const std::vector<Layer> layers = layers_of(net);
    for (std::size_t place = 0; place < layers.size(); ++place) {
        for (const Signal row : layers[place].rows) {
            for (const Term& term : form_of(net, row).terms) {
                if (term.source.kind == Signal::Kind::let) REQUIRE(places.at(term.source) < place);
            }
            REQUIRE(places.emplace(row, place).second);
        }
    }
    REQUIRE(places.size() == net.lets.size() + net.neurons.size());
}

TEST_CASE("layers: each row is in one layer, after the lets that it reads") {
    for (const auto cell : {testing::Cell::relu, testing::Cell::gru, testing::Cell::lstm}) {
        Net net = testing::random_graph({.cell = cell, .softmax = true}, 1);
        require_evaluation_order(net);
        net.layers.clear();
        require_evaluation_order(net);
    }
    std::mt19937_64 random(1);
    for (std::size_t size = 1; size < 20; ++size)
        require_evaluation_order(testing::random_net(random, {2, size % 5, size, 8, 5}));
}

TEST_CASE("layers: a bare net's matrices and head are found, whatever training did to a row") {
    Net net = testing::random_graph({.cell = testing::Cell::relu, .units = 20, .outputs = 3}, 2);
    net.layers.clear();
    net.lets[7].form.terms.resize(1);
    CHECK(layer_sizes(net) == std::vector<std::size_t>{20, 20, 3});

    net = testing::random_graph({.cell = testing::Cell::lstm, .units = 6}, 3);
    net.layers.clear();
    CHECK(layer_sizes(net) == std::vector<std::size_t>{24, 12, 6, 6, 6, 6, 12, 2});
}

}  // namespace
}  // namespace satlin
