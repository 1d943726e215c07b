#include "support/random_net.hpp"

#include <fmt/core.h>

#include <array>

#include "satlin/net/builder.hpp"

namespace satlin::testing {
namespace {

long between(std::mt19937_64& random, long low, long high) {
    return low + static_cast<long>(random() % static_cast<std::uint64_t>(high - low + 1));
}

Form random_form(std::mt19937_64& random, const std::vector<Signal>& sources, long denominator) {
    Form form = ratio(between(random, -denominator / 4, denominator * 3 / 4), denominator);
    for (long terms = between(random, 1, 4); terms > 0; --terms) {
        const Rational weight = ratio(between(random, -denominator, denominator), denominator);
        form += weight * sources[random() % sources.size()];
    }
    return form;
}

}  // namespace

Net random_net(std::mt19937_64& random, const NetShape& shape) {
    NetBuilder builder;
    std::vector<Signal> sources;
    std::vector<Signal> neurons;
    for (std::size_t i = 0; i < shape.inputs; ++i) {
        sources.push_back(builder.input("u" + std::to_string(i), shape.input_bits));
    }
    for (std::size_t i = 0; i < shape.neurons; ++i) {
        neurons.push_back(builder.neuron("x" + std::to_string(i)));
        sources.push_back(neurons.back());
    }
    for (std::size_t i = 0; i < shape.lets; ++i) {
        const Form form = random_form(random, sources, shape.denominator);
        sources.push_back(builder.let("s" + std::to_string(i), form));
    }
    for (const Signal neuron : neurons) {
        builder.update(neuron, sat(random_form(random, sources, shape.denominator)));
        builder.init(neuron, ratio(between(random, 0, shape.denominator), shape.denominator));
        builder.output(neuron);
    }
    return std::move(builder).build();
}

Net random_higher_order_net(std::mt19937_64& random, const NetShape& shape) {
    NetBuilder net;
    std::vector<Signal> signals;
    std::vector<Signal> neurons;
    const auto weight = [&] {
        const int most = shape.denominator;
        return ratio(std::uniform_int_distribution(-most, most)(random), most);
    };
    const auto any = [&](const std::vector<Signal>& among) {
        return among[random() % among.size()];
    };
    for (std::size_t i = 0; i < shape.inputs; ++i) {
        signals.push_back(net.input(fmt::format("u{}", i), shape.input_bits));
    }
    for (std::size_t i = 0; i < shape.neurons; ++i) {
        signals.push_back(neurons.emplace_back(net.neuron(fmt::format("x{}", i))));
    }
    const auto operand = [&]() -> Form {
        const Form first = any(signals);
        return random() % 2 == 0 ? first : first + weight() * any(signals) - ratio(1, 2);
    };
    const auto denominator = [&]() -> Form {
        const std::uint64_t kind = random() % 8;
        if (kind == 0) return operand();
        return (kind % 2 == 0 ? 1 : -2) * (any(kind < 4 ? std::vector{signals[0]} : neurons) + 1);
    };
    std::vector<Signal> lets;
    for (std::size_t i = 0; i < shape.lets; ++i) {
        const auto operation = static_cast<Operation>(1 + random() % 3);
        const Form left = operand();
        const Form right = operation == Operation::quotient ? denominator() : operand();
        signals.push_back(
            lets.emplace_back(net.let(fmt::format("s{}", i), operation, left, right)));
    }
    for (const Signal neuron : neurons) {
        Form form = weight() * any(signals) + ratio(1, 2);
        net.update(neuron, sat(form + weight() * any(lets)));
        net.init(neuron, abs(weight()));
        net.output(neuron);
    }
    return std::move(net).build();
}

std::vector<Rational> random_inputs(std::mt19937_64& random, const Net& net) {
    std::vector<Rational> values;
    for (const Input& input : net.inputs) {
        const long steps = 1L << input.fraction_bits;
        values.push_back(ratio(between(random, 0, steps), steps));
    }
    return values;
}

Net mutated(std::mt19937_64& random, Net net) {
    const std::size_t place = random() % (net.neurons.size() + net.lets.size());
    Form& form = place < net.neurons.size() ? net.neurons[place].form
                                            : net.lets[place - net.neurons.size()].form;
    const std::array changes{ratio(1, 1), ratio(-1, 1), ratio(1, 4), ratio(-1, 2), ratio(1, 64)};
    const std::size_t term = random() % (form.terms.size() + 1);
    (term < form.terms.size() ? form.terms[term].weight : form.bias) +=
        changes[random() % changes.size()];
    form.normalise();
    return net;
}

}  // namespace satlin::testing
