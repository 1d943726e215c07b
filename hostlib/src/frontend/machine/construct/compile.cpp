#include "satlin/construct/compile.hpp"

#include <algorithm>
#include <limits>

#include "frontend/machine/construct/binary.hpp"
#include "frontend/machine/construct/compact.hpp"
#include "frontend/machine/construct/parallel.hpp"
#include "frontend/machine/determinise.hpp"
#include "ir/sparse_step.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/construct/paper.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

PaperOptions paper_options(const CompileOptions& options) {
    PaperNet net = PaperNet::real_time;
    if (options.method == Method::four_level) net = PaperNet::four_level;
    if (options.method == Method::two_level) net = PaperNet::two_level;
    return {net, options.printed_base};
}

/// A finite automaton whose DFA would be too large follows all paths at once if it is streamed.
/// Otherwise it is left to guess, as a pushdown automaton does.
Machine runnable(const Machine& machine, bool streamed) {
    const auto* automaton = std::get_if<Automaton>(&machine);
    std::optional<Automaton> nfa = automaton != nullptr ? letterwise(*automaton) : std::nullopt;
    if (!nfa) return machine;
    const std::size_t max_states = streamed ? 16 + 4 * nfa->states.size() : max_subset_transitions;
    return determinise(*nfa, max_states).value_or(*nfa);
}

void build_parallel(CompiledMachine& compiled, const Automaton& nfa) {
    ParallelNet made = parallel_net(nfa);
    compiled.net = std::move(made.net);
    compiled.members = std::move(made.members);
    compiled.lead_ticks = 1;
}

Word unread(const CompiledMachine& compiled, std::uint64_t steps) {
    const Word& word = compiled.input.word;
    return {word.begin() + std::min<std::uint64_t>(steps, word.size()), word.end()};
}

Snapshot decode_parallel(const CompiledMachine& compiled, const SparseState& state,
                         std::uint64_t tick) {
    const auto is_one = [&](std::size_t neuron) { return is_set(state, neuron); };
    std::vector<StateId> active;
    for (StateId id = 0; id < compiled.members.size(); ++id) {
        if (std::ranges::any_of(compiled.members[id], is_one)) active.push_back(id);
    }
    const bool halted = is_set(state, compiled.net.halt);
    const std::uint64_t steps = compiled.steps_at(halted ? tick - 1 : tick);
    const Configuration first{active.empty() ? 0 : active[0], {}, {unread(compiled, steps)}};
    Snapshot snapshot = make_snapshot(compiled.machine, first, steps, halted);
    snapshot.state = set_name(std::get<Automaton>(compiled.machine), active);
    snapshot.accepted = is_one(compiled.net.outputs.back());
    return snapshot;
}

void build_on_lines(CompiledMachine& compiled, const CompileOptions& options) {
    compiled.feed = Feed::lines;
    if (options.method == Method::compact) {
        compiled.net = compact_net(line_program(compiled.machine)).net;
        return;
    }
    const BinaryProgram binary = to_binary(bit_stack_program(compiled.machine));
    compiled.net = formal_paper_net(binary.machine, paper_options(options));
}

/// The paper's nets run a stack machine as it stands, so that its counts are the paper's.
void build_direct(CompiledMachine& compiled, const StackMachine& machine,
                  const CompileOptions& options) {
    const TotalMachine total = make_total(machine);
    static_cast<Construction&>(compiled) = paper_net(total.machine, paper_options(options));
    compiled.ticks_per_guess = compiled.ticks_per_step;
    compiled.correspondence.start = machine.start;
    for (StateId id = 0; id < total.machine.states.size(); ++id) {
        const MachineState& state = total.machine.states[id];
        const bool stuck = id >= machine.states.size();
        compiled.correspondence.landmarks.emplace_back(
            Landmark{.state = stuck ? total.stuck_in[id - machine.states.size()] : id,
                     .halted = state.halts,
                     .stuck = stuck,
                     .accepted = state.halts && state.accepts});
    }
}

void build_translated(CompiledMachine& compiled, const CompileOptions& options) {
    auto [program, correspondence] = compiled.feed == Feed::stream
                                         ? translate_streamed(std::get<Automaton>(compiled.machine))
                                         : translate(compiled.machine);
    Construction& made = compiled;
    if (options.method == Method::compact) {
        made = compact_net(program);
    } else {
        const BinaryProgram binary = to_binary(program);
        Construction of_bits = paper_net(binary.machine, paper_options(options));
        compiled.ticks_per_guess = of_bits.ticks_per_step * binary.steps_per_move;
        made = through_blocks(program, binary.steps_per_move, std::move(of_bits));
    }
    made.lead_ticks += correspondence.lead_moves * made.ticks_per_step;
    made.ticks_per_step *= correspondence.moves_per_step;
    compiled.correspondence = std::move(correspondence);
}

}  // namespace

Rational CompiledMachine::stream_value(std::uint64_t tick) const {
    if (tick >= input.word.size()) return 1;
    return scaled(input.word[tick], -net.inputs.at(0).fraction_bits);
}

std::uint64_t CompiledMachine::tick_after(std::uint64_t steps) const {
    constexpr std::uint64_t last = std::numeric_limits<std::uint64_t>::max();
    return steps > (last - lead_ticks) / ticks_per_step ? last
                                                        : lead_ticks + steps * ticks_per_step;
}

std::uint64_t CompiledMachine::steps_at(std::uint64_t tick) const {
    return tick < lead_ticks ? 0 : (tick - lead_ticks) / ticks_per_step;
}

std::optional<Snapshot> CompiledMachine::decode(const State& state, std::uint64_t tick) const {
    return decode(to_sparse(state), tick);
}

std::optional<Snapshot> CompiledMachine::decode(const SparseState& state,
                                                std::uint64_t tick) const {
    if (!members.empty()) return decode_parallel(*this, state, tick);
    if (!encoding) return std::nullopt;
    std::optional<StackConfiguration> stacks = encoding->decode(state);
    if (!stacks) return std::nullopt;
    const std::optional<Landmark>& landmark = correspondence.landmarks.at(stacks->state);
    std::optional<Configuration> configuration = correspondence.lift(std::move(*stacks));
    if (!landmark || !configuration) return std::nullopt;
    const std::uint64_t steps = steps_at(landmark->stuck && tick > 0 ? tick - 1 : tick);
    if (feed == Feed::stream) configuration->stacks = {unread(*this, steps)};
    Snapshot snapshot = make_snapshot(machine, std::move(*configuration), steps, landmark->halted);
    snapshot.accepted = landmark->accepted;
    return snapshot;
}

std::vector<State> CompiledMachine::encode(const Configuration& configuration) const {
    std::vector<State> states;
    for (StateId at = 0; encoding && at < correspondence.landmarks.size(); ++at) {
        const std::optional<Landmark>& landmark = correspondence.landmarks[at];
        if (!landmark || landmark->stuck) continue;
        std::optional<StackConfiguration> lowered = correspondence.lower(configuration, at);
        if (!lowered) continue;
        if (feed == Feed::stream) lowered->stacks.clear();
        states.push_back(encoding->encode(*lowered));
    }
    return states;
}

State CompiledMachine::start(const MachineInput& other) const {
    validate(machine, other);
    if (feed != Feed::initial_state) return net.initial_state();
    const auto lowered =
        correspondence.lower(start_configuration(machine, other), correspondence.start);
    if (!lowered) throw std::logic_error("the start node does not stand for the start state");
    return encoding->start(lowered->stacks);
}

CompiledMachine compile(const Machine& machine, const MachineInput& input,
                        const CompileOptions& options) {
    report_progress("compiling the machine");
    validate(machine, input);
    if (options.printed_base && options.method != Method::real_time) {
        throw InputError("only the real-time construction has a printed base");
    }
    if (options.lines && input.head != 0) {
        throw InputError("on lines the head starts at the first symbol, and cannot be placed");
    }
    const bool streamed = options.method == Method::compact && !options.lines &&
                          options.streamed.value_or(input.word.empty());
    CompiledMachine compiled{.machine = runnable(machine, streamed), .input = input};
    const auto* automaton = std::get_if<Automaton>(&compiled.machine);
    if (streamed && automaton != nullptr && is_letterwise(*automaton)) compiled.feed = Feed::stream;
    const auto* stack_machine = std::get_if<StackMachine>(&compiled.machine);
    if (options.lines) {
        build_on_lines(compiled, options);
    } else if (compiled.feed == Feed::stream && !is_dfa(*automaton)) {
        build_parallel(compiled, *automaton);
    } else if (stack_machine != nullptr && options.method != Method::compact) {
        build_direct(compiled, *stack_machine, options);
    } else {
        build_translated(compiled, options);
    }
    const std::vector<Input>& inputs = compiled.net.inputs;
    if (!inputs.empty() && inputs.back().name == "guess") compiled.guess = inputs.size() - 1;
    compiled.net.set_initial_state(compiled.start(input));
    return compiled;
}

}  // namespace satlin
