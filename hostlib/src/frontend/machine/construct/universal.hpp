#pragma once

#include "satlin/machine/machine.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

inline constexpr std::size_t max_universal_states = 256;

/// A two-symbol Turing machine, loaded into the initial state of the one fixed net of 16 neurons.
///
/// The table becomes a program of left and right moves, which the net plays forward and back for
/// ever. One *lap* of the program moves the machine's head one cell. docs/universal.md has more.
class UniversalMachine {
public:
    /// What the net holds at the end of a lap.
    struct Lap {
        Configuration configuration;
        bool halted = false;
        /// False for the first of a stay move's two laps, and for the lap that finds no rule.
        bool ends_step = true;
    };

    /// What a value of the state register stands for.
    struct Place {
        /// With `staying` or `stuck`, the net's head is one cell right of the machine's.
        enum class Kind : std::uint8_t { at, staying, stuck };

        StateId state = 0;
        Kind kind = Kind::at;

        bool operator==(const Place&) const = default;
    };

    /// Throws InputError unless the machine is deterministic, with one tape and at most two
    /// symbols, and LimitError if it has more than `max_universal_states`.
    explicit UniversalMachine(TuringMachine machine, const MachineInput& input = {});

    const Net& net() const { return net_; }
    const Machine& machine() const { return machine_; }

    /// The most digits that a stack holds in the first lap.
    std::size_t cells() const { return cells_; }
    /// The ticks in a lap that moves the head right, and in one that moves it left.
    std::uint64_t right_lap() const { return 2 * program_length_ - 6; }
    std::uint64_t left_lap() const { return 2 * program_length_ - 2; }

    /// Reads the neurons. Nothing except at tick 0 and at the end of a lap.
    std::optional<Lap> decode(const State& state) const;

private:
    Machine machine_;
    /// By the value of the state register, with the running flag set and with it clear.
    std::vector<Place> running_, halted_;
    std::size_t program_length_ = 0;
    std::size_t cells_ = 0;
    Net net_;
};

}  // namespace satlin
