#include "satlin/real/retrieval.hpp"

#include "satlin/support/error.hpp"
#include "theory/real/net_patch.hpp"

namespace satlin {
namespace {

struct Reply {
    Signal answer;
    Signal done;
};

/// x1 and x2 pop the oracle a digit a tick while x3 and x4 pop the query, one digit apart. The
/// paper leaves x1 and x2 running, which spoils the next query, so t3 clears them.
Reply add_retrieval(NetPatch& net, const RealWeight& oracle, Signal u1, Signal u2) {
    require_oracle_code(oracle.code);
    const Signal x1 = net.neuron("x1");
    const Signal x2 = net.neuron("x2");
    const Signal x3 = net.neuron("x3");
    const Signal x4 = net.neuron("x4");
    const Signal x5 = net.neuron("x5");
    const Signal t3 = net.neuron("t3");
    const Rational base = oracle.code.base;
    const Rational zero = oracle.code.digits[0];
    const Form rest = net.real_times(oracle, u2) + base * x1 - 2 * x2 - zero * (1 - u2);
    net.add(x1, rest - 16 * t3);
    net.add(x2, base * rest - zero - 1 - 16 * t3);
    net.add(x3, u1 + 4 * x3 - 3 + 3 * u2);
    net.add(x4, 4 * u1 + 4 * x4 - 3);
    net.add(x5, 4 * x3 - 3 + x2 - 16 * x4);
    net.add(t3, 4 * x3 - 16 * x4);
    return {x5, t3};
}

}  // namespace

Rational tally_query(std::size_t n) {
    return 1 - scaled(1, -2 * static_cast<Bits>(n));
}

RealNet retrieval_net(const RealWeight& oracle, std::size_t longest) {
    if (longest > max_input_bits / 2) {
        throw LimitError("an input holds queries of up to {}", max_input_bits / 2);
    }
    NetPatch net(Net{.inputs = {{"u1", 2 * static_cast<Bits>(longest)}, {"u2"}}});
    const auto [answer, done] =
        add_retrieval(net, oracle, {Signal::Kind::input, 0}, {Signal::Kind::input, 1});
    net.net().outputs = {answer.index, done.index};
    return std::move(net).finish();
}

RealNet couple_oracle(Net net, const OracleNeurons& neurons, const RealWeight& oracle) {
    const Signal query = neuron_signal(neurons.query);
    const Signal wait = neuron_signal(neurons.wait);
    NetPatch patch(std::move(net));
    // The retrieval net takes pulses, so it is given only the tick in which `wait` rises.
    const Signal waited = patch.neuron("w");
    const Signal u1 = patch.neuron("u1");
    const Signal u2 = patch.neuron("u2");
    patch.add(waited, wait);
    patch.add(u1, query + wait - waited - 1);
    patch.add(u2, wait - waited);
    const auto [answer, done] = add_retrieval(patch, oracle, u1, u2);
    patch.add(neuron_signal(neurons.answer), 2 * answer - done);
    patch.add(query, -done);
    patch.add(wait, -done);
    return std::move(patch).finish();
}

}  // namespace satlin
