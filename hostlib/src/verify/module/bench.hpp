#pragma once

#include "backend/verilog/user_module.hpp"
#include "satlin/check/verdict.hpp"

namespace satlin::checking {

/// The bench sends no word while the module holds this many.
inline constexpr std::uint64_t most_words_inside = 32;
inline constexpr Bits wait_limit_bits = 20;

/// Writes a circuit in `folder`, of a user's module beside the Datapath's checker. Its inputs are
/// free, and choose any words that are in range. Unless the input `steady` is 1, they also choose
/// when to reset and when each side stalls. All ones do neither, but send no word while one is
/// inside, since a module must not need the next word to give the last.
///
/// bench.aig has the one output `wrong`. late.aig has `late`: the sink has been ready for a
/// word for more clocks than the complement of the input `not_limit`. bench.aag and bench.map have
/// both, and these, each after `shown_`, which hold from the second clock:
///
///     i_rst, i_in_valid, o_in_ready, o_out_valid, i_out_ready, o_halted, o_out_of_space, row
///     fault, owed, taken, expected, actual    as in satlin_scoreboard, and so about the last clock
///     stopped                                 the reference has halted or refused a tick
///
/// Returns false if the time is up.
bool write_bench(const Datapath& datapath, const verilog::UserModule& module,
                 const std::filesystem::path& folder, const CheckLimits& limits);

}  // namespace satlin::checking
