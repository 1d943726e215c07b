#pragma once

#include <random>
#include <string_view>

#include "satlin/engine/engine.hpp"
#include "satlin/machine/machine.hpp"

namespace satlin::testing {

inline constexpr std::string_view five_state_beaver = "1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA";

/// The compact net of a machine in bbchallenge notation.
Net machine_net(std::string_view machine, const MachineInput& input = {});

/// Runs both engines for up to `ticks`, in uneven slices with random inputs to `net`, and requires
/// the same status, tick count and state after each slice.
void require_same_run(Engine& engine, Engine& reference, const Net& net, std::uint64_t ticks,
                      std::mt19937_64& random);

}  // namespace satlin::testing
