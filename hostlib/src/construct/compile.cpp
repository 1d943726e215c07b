#include "satlin/construct/compile.hpp"

#include <limits>

#include "satlin/construct/compact.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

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
    if (options.method != Method::compact || options.lines) {
        throw LimitError("only the compact construction without lines is available");
    }
    Translation translation = translate(machine);
    CompiledMachine compiled{compact_net(translation.program), machine, input};
    compiled.correspondence = std::move(translation.correspondence);
    compiled.net.set_initial_state(compiled.start(input));
    return compiled;
}

}  // namespace satlin
