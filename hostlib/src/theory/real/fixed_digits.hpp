#pragma once

// Machines whose nets hold a fixed number of digits of their oracle or advice, and halt if a run
// needs more.

#include "run/program/program.hpp"
#include "satlin/formats/real_files.hpp"

namespace satlin {

/// A rational net that takes words on lines as any machine's does, and has so many digits of the
/// oracle or advice. Its third output is its halt neuron, which rises if it would need another.
Net oracle_line_net(const OracleMachine& machine, std::size_t digits);

/// Compares such a net with the interpreter, on the file's word and on all of up to five bits.
CheckResult check_oracle_lines(const OracleSource& source, const Net& net,
                               const CheckLimits& limits = {});

std::unique_ptr<Program> oracle_on_lines(const LoadRequest& request, OracleSource source);
/// Loads a machine whose oracle is the `mixed_digits` of some real weights.
std::unique_ptr<Program> stacked_oracle(const LoadRequest& request, const OracleSource& source);

}  // namespace satlin
