#pragma once

#include <memory>

#include "satlin/machine/machine.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// A control state and the contents of every stack, top first.
struct StackConfiguration {
    StateId state = 0;
    std::vector<Word> stacks;

    bool operator==(const StackConfiguration&) const = default;
};

/// How a constructed net's neurons stand for its machine's configurations.
class Encoding {
public:
    virtual ~Encoding() = default;

    /// The state at tick 0, for a machine in its start state with these stacks.
    virtual State start(const std::vector<Word>& stacks) const = 0;

    /// The state at the end of a step that led to `configuration`. A net may have several, which
    /// differ in the copy that holds each stack; all have the same `decode`.
    virtual State encode(const StackConfiguration& configuration) const = 0;

    /// Nothing if the state stands for no configuration.
    virtual std::optional<StackConfiguration> decode(const State& state) const = 0;
};

/// A net that runs a machine. The configuration after n steps is held at tick
/// lead_ticks + n * ticks_per_step, and the halt neuron rises at such a tick.
struct Construction {
    Net net;
    std::shared_ptr<const Encoding> encoding;
    std::uint64_t lead_ticks = 0;
    std::uint64_t ticks_per_step = 1;
};

}  // namespace satlin
