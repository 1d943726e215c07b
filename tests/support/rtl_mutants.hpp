#pragma once

#include <random>

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/files.hpp"

namespace satlin::testing {

/// All that is emitted for a net, under the name "net".
struct EmittedCore {
    std::string kind;
    Datapath datapath;
    std::vector<EmittedFile> files;
};

/// A machine and a gated net, each as a parallel array and as a folded one.
std::vector<EmittedCore> cores_to_mutate();

struct RtlMutant {
    std::vector<EmittedFile> files;
    /// The file, the line's number and its new text.
    std::string change;
};

/// Changes an operator, a name or a number in one line of one of the SystemVerilog files.
RtlMutant rtl_mutant_of(const EmittedCore& core, std::mt19937_64& random);

/// Whether the emitted testbench passes in Icarus. Nothing if the files do not compile, or the
/// run does not end in time.
std::optional<bool> passes_testbench(std::span<const EmittedFile> files);

}  // namespace satlin::testing
