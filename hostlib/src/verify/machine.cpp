#include "satlin/check/machine.hpp"

#include <fmt/core.h>

#include "verify/machine/induction.hpp"
#include "verify/machine/on_lines.hpp"
#include "verify/machine/trial.hpp"

namespace satlin {
namespace {

/// Holds at 0 each added neuron on which none of the first `own`, the halt neuron or an output
/// depends. A probe or a counter would otherwise have to fit the invariant.
void silence_unread(Net& net, std::size_t own) {
    if (net.neurons.size() == own) return;
    std::vector<bool> matters(net.slots());
    std::vector<Signal> pending;
    const auto mark = [&](Signal signal) {
        if (signal.kind == Signal::Kind::input || matters[net.slot(signal)]) return;
        matters[net.slot(signal)] = true;
        pending.push_back(signal);
    };
    for (std::size_t i = 0; i < own; ++i) mark(neuron_signal(i));
    for (const std::size_t output : net.outputs) mark(neuron_signal(output));
    if (net.halt) mark(neuron_signal(*net.halt));
    while (!pending.empty()) {
        const auto [kind, index] = pending.back();
        pending.pop_back();
        const Form& form =
            kind == Signal::Kind::let ? net.lets[index].form : net.neurons[index].form;
        for (const Term& term : form.terms) mark(term.source);
    }
    for (std::size_t i = own; i < net.neurons.size(); ++i) {
        if (!matters[net.slot(neuron_signal(i))]) net.neurons[i].form = {};
    }
}

CheckResult proved(const CompiledMachine& compiled, const proof::Induction& induction) {
    return {Verdict::proved,
            fmt::format("The net runs the machine for all inputs{} and all time, by induction with "
                        "the stacks as unknowns ({} shapes of state, {} cases, {} queries to Z3).",
                        compiled.guess ? ", all guesses" : "", induction.shapes, induction.cases,
                        induction.obligations)};
}

}  // namespace

CheckResult check_machine(const CompiledMachine& compiled, const Net& net,
                          const CheckLimits& limits, std::uint64_t test_ticks) {
    CompiledMachine edited = with_weights(compiled, net);
    silence_unread(edited.net, compiled.net.neurons.size());
    if (compiled.feed == Feed::stream) return proof::check_streamed({compiled, edited}, limits);

    const bool on_lines = compiled.feed == Feed::lines;
    const proof::Induction induction = on_lines
                                           ? proof::prove_on_lines(compiled, edited.net, limits)
                                           : proof::prove_by_induction(compiled, edited, limits);
    if (limits.expired()) return out_of_time();
    if (induction.failure.empty())
        return on_lines ? proof::proved_on_lines(induction, compiled.guess.has_value())
                        : proved(compiled, induction);
    const proof::Pair pair(compiled, edited);
    proof::WordSearch search = proof::search_words(pair, induction.leads, test_ticks, limits);
    if (search.fault) return proof::refutation(pair, std::move(*search.fault));
    if (limits.expired()) return out_of_time();
    return {Verdict::tested, fmt::format("The net agreed with the machine in {} runs on short and "
                                         "random words. There is no proof: {}.",
                                         search.runs, induction.failure)};
}

}  // namespace satlin
