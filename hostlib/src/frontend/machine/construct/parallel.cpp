#include "frontend/machine/construct/parallel.hpp"

#include <map>

#include "frontend/machine/construct/translators.hpp"
#include "frontend/machine/construct/unique_names.hpp"

namespace satlin {
namespace {

/// 1 if `gate` is 1 and so is any of `options`, all being 0 or 1.
Saturated any_while(const std::vector<Signal>& options, const Form& gate) {
    Form sum = Rational(options.size()) * (gate - 1);
    for (const Signal option : options) sum += option;
    return sat(std::move(sum));
}

}  // namespace

ParallelNet parallel_net(const Automaton& nfa) {
    NetBuilder net;
    UniqueNames unique(net);
    const Input port = symbol_input(nfa);
    const Form index = scaled(1, port.fraction_bits) * net.input(port.name, port.fraction_bits);
    const Signal halt = net.neuron("halt");
    const Signal accept = net.neuron("accept");
    const Signal begin = net.neuron("begin", sat(0));
    net.init(begin, 1);

    // The end of the word is one more symbol, on which every path stays where it is.
    const auto end = static_cast<Symbol>(nfa.symbols.size());
    std::vector<Form> has_read(end + 1);
    has_read[0] = 1;
    for (Symbol least = 1; least <= end; ++least) {
        has_read[least] = net.neuron(fmt::format("symbol_ge{}", least), sat(index - (least - 1)));
        has_read[least - 1] -= has_read[least];
    }
    std::map<std::pair<StateId, Symbol>, std::vector<StateId>> sources;
    for (const AutomatonRule& rule : nfa.rules)
        sources[{rule.to, rule.read[0]}].push_back(rule.from);
    for (StateId state = 0; state < nfa.states.size(); ++state) sources[{state, end}] = {state};

    std::vector<std::vector<std::size_t>> members(nfa.states.size());
    members[nfa.start].push_back(net.neuron("first", sat(begin)).index);
    std::vector<Signal> arrivals;
    for (const auto& entry : sources) {
        const auto [state, symbol] = entry.first;
        const std::string suffix = symbol == end ? "_at_end" : fmt::format("_by{}", symbol);
        arrivals.push_back(net.neuron(unique(nfa.states[state].name + suffix)));
        members[state].push_back(arrivals.back().index);
    }
    // Only one symbol was read last, so each of these sums is 0 or 1.
    std::vector<Signal> active;
    std::vector<Signal> accepting;
    for (StateId state = 0; state < nfa.states.size(); ++state) {
        Form sum;
        for (const std::size_t member : members[state]) sum += neuron_signal(member);
        active.push_back(net.let(unique(nfa.states[state].name), std::move(sum)));
        if (nfa.states[state].accepts) accepting.push_back(active.back());
    }
    auto arrival = arrivals.begin();
    for (const auto& [target, from] : sources) {
        std::vector<Signal> options;
        for (const StateId state : from) options.push_back(active[state]);
        net.update(*arrival++, any_while(options, has_read[target.second]));
    }
    net.update(halt, sat(has_read[end]));
    net.update(accept, any_while(accepting, has_read[end]));
    net.halt(halt);
    net.output(halt);
    net.output(accept);
    members[nfa.start].push_back(begin.index);
    return {std::move(net).build(), std::move(members)};
}

}  // namespace satlin
