#include "satlin/construct/compile.hpp"

#include <limits>

#include "satlin/construct/binary.hpp"
#include "satlin/construct/compact.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/construct/paper.hpp"
#include "satlin/machine/determinise.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

PaperOptions paper_options(const CompileOptions& options) {
    PaperNet net = PaperNet::real_time;
    if (options.method == Method::four_level) net = PaperNet::four_level;
    if (options.method == Method::two_level) net = PaperNet::two_level;
    return {net, options.printed_base};
}

/// A finite automaton whose DFA would be too large is left to guess, as a pushdown one does.
Machine runnable(const Machine& machine) {
    const auto* automaton = std::get_if<Automaton>(&machine);
    std::optional<Automaton> dfa = automaton != nullptr ? determinise(*automaton) : std::nullopt;
    return dfa ? Machine(std::move(*dfa)) : machine;
}

void build_formal(CompiledMachine& compiled, const CompileOptions& options) {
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
    const auto* automaton = std::get_if<Automaton>(&compiled.machine);
    const bool streams = options.method == Method::compact && automaton != nullptr &&
                         is_dfa(*automaton) &&
                         options.streamed.value_or(compiled.input.word.empty());
    auto [program, correspondence] =
        streams ? translate_streamed(*automaton) : translate(compiled.machine);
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
    compiled.feed = streams ? Feed::stream : Feed::initial_state;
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
    if (!encoding) return std::nullopt;
    std::optional<StackConfiguration> stacks = encoding->decode(state);
    if (!stacks) return std::nullopt;
    const std::optional<Landmark>& landmark = correspondence.landmarks.at(stacks->state);
    std::optional<Configuration> configuration = correspondence.lift(std::move(*stacks));
    if (!landmark || !configuration) return std::nullopt;
    const std::uint64_t steps = steps_at(landmark->stuck && tick > 0 ? tick - 1 : tick);
    if (feed == Feed::stream) {
        const std::size_t read = std::min<std::uint64_t>(steps, input.word.size());
        configuration->stacks = {Word(input.word.begin() + read, input.word.end())};
    }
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
    validate(machine, input);
    if (options.printed_base && options.method != Method::real_time) {
        throw InputError("only the real-time construction has a printed base");
    }
    if (options.lines && input.head != 0) {
        throw InputError("on lines the head starts at the first symbol, and cannot be placed");
    }
    CompiledMachine compiled{.machine = runnable(machine), .input = input};
    const auto* stack_machine = std::get_if<StackMachine>(&compiled.machine);
    if (options.lines) {
        build_formal(compiled, options);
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
