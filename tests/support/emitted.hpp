#pragma once

#include "satlin/emit/files.hpp"
#include "satlin/support/process.hpp"
#include "support/scratch_dir.hpp"

namespace satlin::testing {

/// Emitted Verilog in a folder, with the tools that read it.
struct Emitted : ScratchDir {
    /// The first file names the top module.
    explicit Emitted(std::span<const EmittedFile> files);

    /// Verilator's complaints.
    std::string lint() const;
    /// Any warning is an error.
    std::string yosys(const std::string& script) const;
    /// Compiles the files, which must succeed, and runs them.
    ProcessResult icarus(std::vector<std::string> files) const;

    std::vector<std::string> sources;
    std::string top;
};

}  // namespace satlin::testing
