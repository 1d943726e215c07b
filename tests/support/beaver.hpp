#pragma once

#include "satlin/construct/compile.hpp"
#include "satlin/formats/bbchallenge.hpp"

namespace satlin::testing {

inline constexpr std::string_view five_state_beaver = "1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA";

/// The compact net of a machine in bbchallenge notation.
inline Net machine_net(std::string_view machine, const MachineInput& input = {}) {
    return compile(read_bbchallenge(machine, "machine"), input).net;
}

}  // namespace satlin::testing
