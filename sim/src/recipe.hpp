#pragma once

#include <functional>

#include "backend/verilog/verilog.hpp"
#include "build.hpp"

namespace satlin::sim {

using Arguments = std::vector<std::string>;

Arguments words(const std::string& text);
Arguments operator+(Arguments left, const Arguments& right);
void replace_all(std::string& text, std::string_view old, std::string_view with);

/// How one simulator's models are built.
struct Recipe {
    Arguments verilate;
    Arguments compile;
    Arguments link;
    /// The headers that every model includes, which are compiled once.
    std::string prefix = "#include <verilated.h>\n#include <verilated_dpi.h>\n";
    std::string harness;
    std::string version;
    /// The headers that this harness includes, besides those that every harness does.
    Arguments harness_parts;
    /// Settings of the form NAME=VALUE, for Verilator.
    Arguments environment;
    /// The array is inside `clocking_bench`.
    bool has_bench = false;
    /// If set, it runs Verilator in a folder with these arguments, and writes the glue there.
    std::function<void(const std::filesystem::path&, const Arguments&)> translate;
    /// What `translate` depends on, for the cache's key.
    std::string sources;
};

Recipe recipe_for(Simulator simulator);

/// glue.hpp: what the harness must know about one net.
EmittedFile glue(const ArrayNames& names, const std::vector<std::string>& probe_paths,
                 const Recipe& recipe);

/// Builds the files and the recipe's harness into a shared library, unless the cache has it.
std::filesystem::path cached_library(std::vector<EmittedFile> files, const Recipe& recipe);

}  // namespace satlin::sim
