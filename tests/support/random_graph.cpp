#include "support/random_graph.hpp"

#include <fmt/format.h>

#include <random>

#include "satlin/net/builder.hpp"

namespace satlin::testing {
namespace {

using Signals = std::vector<Signal>;

class GraphMaker {
public:
    GraphMaker(const GraphShape& shape, std::uint64_t seed) : shape_(shape), random_(seed) {
        for (std::size_t i = 0; i < shape.inputs; ++i)
            inputs_.push_back(builder_.input(fmt::format("u{}", i), shape.bits));
    }

    Net make() && {
        const Signals old = state("h");
        const Signals now =
            shape_.cell == Cell::gru    ? gru(old)
            : shape_.cell == Cell::lstm ? lstm(old)
            : shape_.cell == Cell::tanh
                ? gates("tanh", old)
                : clamps("relu", [&](std::size_t) { return (dense(inputs_) + dense(old)) / 4; });
        // A convolution's state is its last few inputs.
        Signals kept = shape_.cell == Cell::conv ? inputs_ : now;
        kept.insert(kept.end(), old.begin(), old.end());
        for (std::size_t i = 0; i < old.size(); ++i) builder_.update(old[i], sat(kept[i]));
        std::vector<Form> results(shape_.outputs);
        for (Form& result : results) result = dense(now) / 8 + ratio(1, 2);
        if (shape_.softmax) normalise(results);
        for (const Signal output : layer("y", results.size(), [&](std::size_t i, auto name) {
                 return builder_.neuron(name, sat(results[i]));
             })) {
            builder_.output(output);
        }
        Net net = std::move(builder_).build();
        net.layers = std::move(layers_);
        return net;
    }

private:
    template <typename Make>
    Signals layer(const std::string& name, std::size_t size, const Make& make) {
        Signals rows;
        for (std::size_t i = 0; i < size; ++i)
            rows.push_back(make(i, fmt::format("{}{}", name, i)));
        layers_.push_back({name, rows});
        return rows;
    }

    Rational weight() {
        const std::int64_t most = (std::int64_t{1} << shape_.bits) - 1;
        return scaled(std::uniform_int_distribution(-most, most)(random_), 1 - shape_.bits);
    }

    Form dense(const Signals& sources) {
        Form sum = weight() / 2;
        for (const Signal source : sources) sum += weight() * (source - Form(ratio(1, 2)));
        return sum;
    }

    Signals state(const std::string& name) {
        return layer(name, shape_.units, [&](std::size_t, auto own) {
            const Signal neuron = builder_.neuron(own);
            builder_.init(neuron, ratio(1, 2));
            return neuron;
        });
    }

    template <typename Sum>
    Signals clamps(const std::string& name, const Sum& sum) {
        return layer(name, shape_.units,
                     [&](std::size_t i, auto own) { return builder_.clamp(own, sum(i)); });
    }

    template <typename Sum>
    Signals sigmoids(const std::string& name, const Sum& sum) {
        return layer(name, shape_.units,
                     [&](std::size_t i, auto own) { return builder_.curve(own, {}, sum(i)); });
    }

    Signals gates(const std::string& name, const Signals& old) {
        return sigmoids(name, [&](std::size_t) { return dense(inputs_) + dense(old); });
    }

    Signals products(const std::string& name, const Signals& left, const Signals& right) {
        return layer(name, left.size(), [&](std::size_t i, auto own) {
            return builder_.let(own, Operation::product, left[i], right[i]);
        });
    }

    Signals gru(const Signals& old) {
        const Signals r = gates("r", old);
        const Signals z = gates("z", old);
        const Signals m = clamps("m", [&](std::size_t) { return dense(old) / 8 + ratio(1, 2); });
        const Signals rm = products("rm", r, m);
        const Signals n =
            sigmoids("n", [&](std::size_t i) { return dense(inputs_) + 16 * rm[i] - 8 * r[i]; });
        const Signals zh = products("zh", z, old);
        const Signals zn = products("zn", z, n);
        return clamps("next", [&](std::size_t i) { return n[i] + zh[i] - zn[i]; });
    }

    Signals lstm(const Signals& old) {
        const Signals cell = state("c");
        const Signals in = gates("i", old);
        const Signals f = gates("f", old);
        const Signals g = gates("g", old);
        const Signals o = gates("o", old);
        const Signals fc = products("fc", f, cell);
        const Signals ig = products("ig", in, g);
        const Signals c = clamps("cell", [&](std::size_t i) {
            return fc[i] - f[i] / 2 + ig[i] / 4 - in[i] / 8 + ratio(1, 2);
        });
        for (std::size_t i = 0; i < c.size(); ++i) builder_.update(cell[i], sat(c[i]));
        const Signals t = sigmoids("t", [&](std::size_t i) { return 16 * c[i] - 8; });
        const Signals ot = products("ot", o, t);
        return clamps("next", [&](std::size_t i) { return ot[i] - o[i] / 2 + ratio(1, 2); });
    }

    void normalise(std::vector<Form>& results) {
        const Signals powers = layer("e", results.size(), [&](std::size_t i, auto own) {
            return builder_.curve(own, {Function::exp}, 4 * results[i] - 2);
        });
        Form total;
        for (const Signal power : powers) total += power;
        const Curve reciprocal{Function::reciprocal, std::ssize(powers) + 1};
        const Signals share = layer("share", 1, [&](std::size_t, auto own) {
            return builder_.curve(own, reciprocal, total);
        });
        const Signals shares = products("p", powers, Signals(powers.size(), share[0]));
        results.assign(shares.begin(), shares.end());
    }

    GraphShape shape_;
    std::mt19937_64 random_;
    NetBuilder builder_;
    Signals inputs_;
    std::vector<Layer> layers_;
};

}  // namespace

Net random_graph(const GraphShape& shape, std::uint64_t seed) {
    return GraphMaker(shape, seed).make();
}

Plan random_graph_plan(const GraphShape& shape, std::uint64_t seed) {
    Plan plan = truncating_plan(random_graph(shape, seed), shape.bits);
    for (std::size_t i = 0; i < plan.net.lets.size(); ++i) {
        if (plan.net.lets[i].operation == Operation::product)
            plan.lets[i] = {shape.bits, LowBits::truncated};
    }
    return plan;
}

}  // namespace satlin::testing
