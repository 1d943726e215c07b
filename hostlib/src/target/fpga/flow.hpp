#pragma once

#include "satlin/emit/files.hpp"
#include "target/fpga/chip.hpp"

namespace satlin::fpga {

/// The result of placing and routing a design. It has a clock only if it fits.
struct Outcome {
    Resources uses;
    /// The lower of what nextpnr and icetime allow. 0 if it was not routed.
    double most_hertz = 0;
    std::optional<FpgaClock> clock;
    /// In the cache. It has net.bin, net.pcf and net.log if the design fits.
    std::filesystem::path folder;
};

/// Runs Yosys, nextpnr, icetime and icepack on `board_design`'s files. Each step is cached.
/// `form` names the array in the note that is given if synthesis is not in the cache.
Outcome implement(const std::vector<EmittedFile>& design, const Chip& chip, const std::string& form,
                  bool use_dsp);

/// What a module takes once it is packed, with its peek port out of use.
Resources pack_array(const std::vector<EmittedFile>& sources, const std::string& module,
                     const Chip& chip);

}  // namespace satlin::fpga
