#include "satlin/construct/paper.hpp"

#include "frontend/machine/construct/paper/lines.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

using namespace paper;

CantorCode code_for(const StackMachine& machine, const PaperOptions& options) {
    if (options.net != PaperNet::real_time) return {};
    return real_time_code(machine.stacks, options.printed_base);
}

std::optional<Signal> guess_line(NetBuilder& net, const StackMachine& machine) {
    return reads_guess(machine) ? std::optional(net.input("guess")) : std::nullopt;
}

Core add_core(const Site& site, PaperNet kind) {
    if (kind == PaperNet::four_level) return four_level_core(site);
    return kind == PaperNet::two_level ? two_level_core(site) : real_time_core(site);
}

// If there is just one halting state, and one neuron marks it, that is the halt neuron.
void add_halt(const Site& site, Core& core) {
    const auto marks = [&](StateId k) { return sum(core.layout.states[k]); };
    const Form neurons = sum_over_halting(site.machine, marks);
    const Rational states = sum_over_halting(site.machine, [](StateId) { return 1; }).bias;
    if (states == 0) return;
    const Signal halt = states == 1 && neurons.terms.size() == 1
                            ? neurons.terms.front().source
                            : site.net.neuron("halt", sat(core.halts_next));
    site.net.halt(halt);
    site.net.output(halt);
    core.layout.halt = halt;
}

}  // namespace

Construction paper_net(const StackMachine& machine, const PaperOptions& options) {
    if (options.net == PaperNet::real_time && !can_halt_in_real_time(machine)) {
        note(
            "the two-level construction is used, because a real-time net cannot halt on a guess of "
            "0 in one rule and on a guess of 1 in another");
        return paper_net(machine, {.net = PaperNet::two_level});
    }
    NetBuilder builder;
    const Site site{builder, machine, code_for(machine, options), guess_line(builder, machine), {}};
    Core core = add_core(site, options.net);
    add_halt(site, core);
    claim_stacks(site, core);

    Construction result{std::move(builder).build(), nullptr};
    result.encoding =
        make_encoding(machine, site.code, std::move(core.layout), result.net.neurons.size());
    result.net.set_initial_state(result.encoding->start({}));
    if (options.net == PaperNet::four_level) result.ticks_per_step = 4;
    if (options.net == PaperNet::two_level) result.ticks_per_step = 2;
    if (options.net == PaperNet::real_time) result.lead_ticks = 1;
    return result;
}

Net formal_paper_net(const StackMachine& machine, const PaperOptions& options) {
    NetBuilder builder;
    const Lines lines(builder);
    const Site site{builder, machine, code_for(machine, options), guess_line(builder, machine),
                    lines.feed()};
    Core core = add_core(site, options.net);
    lines.connect(site, core);
    claim_stacks(site, core);
    return std::move(builder).build();
}

}  // namespace satlin
