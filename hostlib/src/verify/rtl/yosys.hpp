#pragma once

#include <set>

#include "satlin/check/verdict.hpp"
#include "satlin/emit/files.hpp"
#include "support/scratch_dir.hpp"

namespace satlin::checking {

/// Yosys and ABC, at work on one design in a folder of their own. Each method throws Gap once the
/// time is up, and InputError, with a sentence, for RTL that Yosys refuses.
class Provers {
public:
    Provers(std::span<const EmittedFile> files, const CheckLimits& limits);

    std::filesystem::path file(const std::string& name) const { return folder_.path() / name; }

    /// Reads module `top`, and each one that it needs from the file of that name. Leaves them in
    /// design.il, and flattened in design.json. Returns the names of the files that were read.
    /// If `top` is not `array`, it must hold one as `u_array`.
    std::set<std::string> elaborate(const std::string& top, const std::string& array) const;

    /// Runs a script, which is saved as NAME.ys.
    void yosys(const std::string& name, const std::string& script) const;

    /// A script's lines that put the design, flattened, in the module `satlin_miter` of NAME.v.
    /// Each RAM keeps only `words` of its words: the first or, with a `first_word` among `inputs`,
    /// those from there on. `outputs` and `inputs` are inner wires that become ports.
    static std::string wrap(const std::string& name, std::uint64_t words,
                            const std::vector<std::string>& outputs,
                            const std::vector<std::string>& inputs = {});
    /// A script's lines that end in gates, which `write_aiger` can take.
    static std::string to_gates();

    /// Whether the only output of NAME.aig is always 0, as ABC's `engine` finds.
    Verdict solve(const std::string& name, std::string_view engine) const;

private:
    const CheckLimits& limits_;
    ScratchDir folder_;
};

}  // namespace satlin::checking
