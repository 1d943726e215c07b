#pragma once

#include "run/program/program.hpp"
#include "satlin/space/curve.hpp"

namespace satlin {

std::unique_ptr<Program> load_universal_program(const LoadRequest& request);
std::unique_ptr<Program> load_vector_program(const LoadRequest& request);
/// Nets with real weights, machines with an oracle or advice, and tables of words.
std::unique_ptr<Program> load_real_program(const LoadRequest& request);
/// Recognisers that take their word on lines: lr, on-line and off-line machines, and plain nets.
std::unique_ptr<Program> load_reading_program(const LoadRequest& request);

/// In the order in which they are offered a source.
inline constexpr FrontEnd theory_front_ends[] = {load_universal_program, load_vector_program,
                                                 load_real_program, load_reading_program};

/// Empty if no length is asked for. Throws InputError if the source takes no words. Adds the points
/// to `fields` as `curve`.
std::vector<CurvePoint> measure_curve(const Program& program, const WordSample& sample,
                                      Json& fields);

}  // namespace satlin
