#pragma once

#include "run/program/program.hpp"
#include "satlin/space/curve.hpp"

namespace satlin {

class RealNet;

std::unique_ptr<Program> load_universal_program(const LoadRequest& request);
std::unique_ptr<Program> load_vector_program(const LoadRequest& request);
/// Nets with real weights, machines with an oracle or advice, and tables of words.
std::unique_ptr<Program> load_real_program(const LoadRequest& request);
/// Recognisers that take their word on lines: lr, on-line and off-line machines, and plain nets.
std::unique_ptr<Program> load_reading_program(const LoadRequest& request);

/// In the order in which they are offered a source.
inline constexpr FrontEnd theory_front_ends[] = {load_universal_program, load_vector_program,
                                                 load_real_program, load_reading_program};

/// Whether the file's suffix is that of an automaton, its drawing, a machine or a vector program.
bool is_machine_output(const std::filesystem::path& file);
/// Writes the program's net as one of those.
void save_as_machine(const Program& program, const std::filesystem::path& file, Json& fields);
/// Null unless the program has real weights, and has read none of their digits.
const RealNet* unread_weights(const Program& program);

/// Empty if no length is asked for. Throws InputError if the source takes no words. Adds the points
/// to `fields` as `curve`.
std::vector<CurvePoint> measure_curve(const Program& program, const WordSample& sample,
                                      Json& fields);

}  // namespace satlin
