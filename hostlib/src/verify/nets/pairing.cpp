#include "verify/nets/pairing.hpp"

#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"

namespace satlin::checking {

Row Pairing::row_for_net(const Row& row) const {
    Row own;
    own.reserve(inputs.size());
    for (const std::size_t input : inputs) own.push_back(row[input]);
    return own;
}

std::optional<Counterexample> Pairing::difference(const Reader& expected,
                                                  const Reader& actual) const {
    Counterexample found;
    for (const auto& [theirs, ours] : watched) {
        found.expected = expected(theirs);
        found.actual = actual(ours);
        if (found.expected == found.actual || abs(found.expected - found.actual) <= error) continue;
        found.neuron = reference.neurons[theirs].name;
        return found;
    }
    found.expected = reference.halt ? expected(*reference.halt) : 0;
    found.actual = net.halt ? actual(*net.halt) : 0;
    if ((found.expected == 1) == (found.actual == 1)) return std::nullopt;
    const Net& halting = reference.halt ? reference : net;
    found.neuron = halting.neurons[halting.halt.value_or(0)].name;
    return found;
}

std::unique_ptr<Engine> truncated_engine(const Net& net, Bits bits, const Range& input_range) {
    if (net.first_non_dyadic()) return std::make_unique<ExactEngine>(net, bits);
    return std::make_unique<HostEngine>(truncating_plan(net, bits, input_range));
}

Counterexample fault_of(const Pairing& pairing, const Pairing::Reader& expected,
                        const Pairing::Reader& actual) {
    const auto [theirs, ours] = pairing.watched.front();
    return pairing.difference(expected, actual)
        .value_or(Counterexample{.neuron = pairing.net.neurons[ours].name,
                                 .expected = expected(theirs),
                                 .actual = actual(ours)});
}

}  // namespace satlin::checking
