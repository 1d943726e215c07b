#pragma once

#include <string>

#include "verify/machine/induction.hpp"
#include "verify/machine/path.hpp"
#include "verify/machine/rules.hpp"

namespace satlin::proof {

/// What a stack holds in a case.
struct Content {
    /// Top first.
    Word symbols;
    /// Whether the part of the stack that the case does not know lies under them.
    bool has_rest = false;

    bool operator==(const Content&) const = default;
};

/// A net, and the codes in which its stacks are read. The codes are not trusted: a wrong one can
/// make a proof fail, but not succeed.
class CodedNet {
public:
    CodedNet(const Net& weights, std::vector<TailCode> stack_codes, std::size_t max_depth);
    CodedNet(const CodedNet&) = delete;
    CodedNet& operator=(const CodedNet&) = delete;

    Path start() const;
    std::vector<Path> tick(Path path, std::span<const Rational> inputs);
    /// Gives nothing if several neurons hold the stack, or if the holder's value is not a code.
    std::optional<Content> content(const Path& path, std::size_t stack) const;
    /// The neuron that holds the stack, once `content` has shown that there is at most one.
    std::optional<std::size_t> holder(const Path& path, std::size_t stack) const;
    /// Generalises the case: the holder now has any stack that starts with `prefix` and `next`.
    void widen(Path& path, std::size_t stack, const Word& prefix, Tops next) const;

    /// These throw Failure if the neuron depends on a stack. `line` also does unless it is 0 or 1.
    Rational value(const Path& path, std::size_t neuron) const;
    bool line(const Path& path, std::size_t neuron) const;
    bool has_halted(const Path& path) const { return net.halt && value(path, *net.halt) == 1; }
    bool is_initial(const Path& path) const;

    const Net& net;
    const std::vector<TailCode> codes;

private:
    std::size_t max_depth_;
    std::vector<std::optional<std::size_t>> stack_in_;
    Readers readers_;
    Summer summer_{readers_};
};

/// A set of states of a net and of its *leader*, the reference model that it must follow. The
/// leader is a machine or another net, and the two have the same unknown stacks.
struct Joint {
    /// How far whatever drives the lines has got.
    enum class Driver : std::uint8_t { idle, in_word, after_word };

    Path net;
    /// A leader that is a machine: its state, and what it has done to the stacks.
    Outcome machine;
    /// A leader that is a net.
    Path other;
    /// The rest of the leader's state. Each kind of Follower gives these its own meaning.
    std::uint32_t phase = 0;
    std::uint32_t code = 0;
    std::uint32_t count = 0;

    Driver driver = Driver::idle;
    /// Inputs that the net has had and the leader has not yet used.
    Word heard;
    /// Bits of the leader's answer that the net has not yet sent.
    Word owed;
    /// Whether the leader has given all of its answer, and whether the net has begun to.
    bool is_done = false;
    bool is_answering = false;

    /// Whether the net has had the leader's stacks since the leader's last step.
    bool has_met = true;
    /// The net's ticks since that step, and how many must pass before their stacks are compared.
    std::uint32_t waited = 0;
    std::uint32_t pace = 0;
};

/// A string that is equal for equal joints only.
std::string key_of(const Joint& joint);
/// Whether each neuron is the same function of the stacks in both.
bool has_same_neurons(const Path& one, const Path& other);

/// Proves that a net on lines follows a leader for every input. The leader takes a step, and the
/// net has `patience` ticks to reach the same stacks. All but the stacks' tops are then forgotten,
/// so that only finitely many joints are reachable. The leader's answer does not depend on when it
/// steps, so a bad schedule can make the proof fail, but not succeed.
class Follower {
public:
    virtual ~Follower() = default;

    /// If the deadline passes, the result means nothing.
    Induction prove(const CheckLimits& limits);

protected:
    using Row = std::vector<Rational>;

    Follower(const Net& net, std::vector<TailCode> codes, std::size_t max_depth,
             std::uint64_t patience)
        : follower_(net, std::move(codes), max_depth), patience_(patience) {}

    virtual Joint start() const = 0;
    /// Each row of inputs that the protocol allows next, with the joint once it is in `heard`.
    virtual std::vector<std::pair<Joint, Row>> drive(const Joint& joint) const = 0;
    /// Judges the net's outputs after a tick, and returns false if the run has ended.
    virtual bool observe(Joint& joint) const = 0;
    virtual bool can_step(const Joint& joint) const = 0;
    /// The cases of the leader's next step.
    virtual std::vector<Joint> step(Joint joint) = 0;
    /// Whether the net has the leader's stacks. If so, they are widened.
    virtual bool meet(Joint& joint) const = 0;

    /// Forgets all but the top of a stack that both sides have, if it has changed.
    void widen(Joint& joint, std::size_t stack, const Content& content,
               const CodedNet* leader = nullptr) const;
    /// Takes the bit on the net's output lines from those owed. Returns whether `valid` has fallen.
    bool hear_answer(Joint& joint, std::size_t data, std::size_t valid) const;

    CodedNet follower_;
    std::uint64_t patience_;

private:
    void close(Induction& result, const CheckLimits& limits);
    void catch_up(Joint joint, std::vector<Joint>& next);
    std::vector<Joint> take_tick(const Joint& from);

    /// How many symbols on top of a stack are remembered. With 0, only as much is remembered as a
    /// construction's other neurons show.
    std::size_t memory_ = 0;
};

/// A follower whose leader runs on the source machine's rules.
class MachineFollower : public Follower {
protected:
    MachineFollower(const Machine& machine, const Net& net, std::vector<TailCode> codes,
                    std::uint64_t patience)
        : Follower(net, std::move(codes), deepest_look(machine), patience),
          machine_(machine),
          rules_(index_rules(machine)) {}

    Joint start() const override;
    std::vector<Joint> step(Joint joint) final;
    bool meet(Joint& joint) const final;

    /// Takes one step of the leader. If `stacks.wanted` is then set, the case is split and the step
    /// is taken again. Returns false for a case that cannot arise.
    virtual bool advance(Joint& joint, SymbolicMachine& stacks) = 0;
    /// Where the leader may be, if the net is to meet it now.
    virtual std::vector<Outcome> targets(const Joint& joint) const { return {joint.machine}; }
    /// Whether the net may have `held` where the leader, at `target`, has `wanted`.
    virtual bool may_hold(const Joint& /*joint*/, const Outcome& /*target*/, std::size_t /*stack*/,
                          const Content& held, const Content& wanted) const {
        return held == wanted;
    }
    /// The net's stacks, if they are those of `target`.
    std::optional<std::vector<Content>> held_as(const Joint& joint, const Outcome& target) const;
    /// Makes ready for the next word. Throws Failure unless the net's first `own` neurons are 0.
    void rest(Joint& joint, std::size_t own) const;
    static bool is_at_rest(const Path& path, std::size_t own);

    const Machine& machine_;
    RuleIndex rules_;
};

}  // namespace satlin::proof
