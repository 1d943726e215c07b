// Builds the emitted arrays and netlists, from the very files that users get.

#include "build.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "recipe.hpp"

namespace satlin::sim {
namespace {

namespace fs = std::filesystem;

/// Only a small net can afford to be optimised, and -O2 only slows one whose sums fit in a word.
const char* optimisation(const Datapath& datapath) {
    constexpr std::size_t large_array = 2000;
    if (array_size(datapath).addends >= large_array) return "-Og";
    return datapath.widest_sum() > 64 ? "-O2" : "-O1";
}

/// A module with the array's ports, which clocks it many times for each change of `i_clk`: once,
/// and then while it is ready. A call of eval() for each edge would take a third longer.
EmittedFile clocking_bench(const std::string& array) {
    const std::size_t ports =
        array.find('(', array.find(fmt::format("\nmodule {}", top_module))) + 1;
    return {"bench.sv",
            fmt::format(R"(module bench (
    input wire [31:0] bench_wanted, output logic [31:0] bench_given,{0}
);
    logic bench_clock = 0, bench_seen = 0;
    {1} {1} (.i_clk(bench_clock), .i_tick(1'b1), .i_peek(1'b0), .*);
    always @(edge i_clk or edge bench_clock) begin
        bench_seen <= i_clk;
        if (bench_clock) bench_clock <= 0;
        else if (bench_seen != i_clk) {{bench_clock, bench_given}} <= {{1'b1, 32'd1}};
        else if (bench_given != bench_wanted && o_ready) {{bench_clock, bench_given}} <= {{1'b1, bench_given + 32'd1}};
    end
endmodule
)",
                        array.substr(ports, array.find("\n);", ports) - ports), top_module)};
}

/// Keeps Verilator from optimising the probed variables away.
EmittedFile probe_settings(const std::vector<std::string>& probe_paths) {
    std::string text = "`verilator_config\n";
    for (const std::string& path : probe_paths) {
        const std::size_t dot = path.rfind('.');
        const bool in_tail = dot != std::string::npos;
        text += fmt::format("public_flat_rd -module \"{}\" -var \"{}\"\n",
                            in_tail ? "satlin_tail*" : top_module,
                            in_tail ? path.substr(dot + 1) : path);
    }
    return {"probes.vlt", text};
}

fs::path cached_model(std::vector<EmittedFile> files, const Datapath& datapath,
                      const Recipe& recipe, const std::vector<std::string>& probe_paths,
                      const SimOptions& options) {
    if (options.edit) options.edit(files);
    files.push_back(probe_settings(probe_paths));
    files.push_back(glue(ArrayNames(datapath, top_module), probe_paths, recipe));
    return cached_library(std::move(files), recipe, options.on_build);
}

}  // namespace

fs::path build_model(const Datapath& datapath, Simulator simulator,
                     const std::vector<std::string>& probe_paths, const SimOptions& options) {
    Recipe recipe = recipe_for(simulator);
    recipe.compile.emplace_back(options.optimise ? optimisation(datapath) : "-O0");
    std::vector<EmittedFile> files = emit_verilog(datapath, top_module);
    recipe.has_bench = simulator == Simulator::verilator;
    if (recipe.has_bench) {
        const auto array =
            std::ranges::find(files, fmt::format("{}.sv", top_module), &EmittedFile::name);
        files.push_back(clocking_bench(array->text));
        recipe.verilate = recipe.verilate + words("--converge-limit 200000");
    }
    return cached_model(std::move(files), datapath, recipe, probe_paths, options);
}

fs::path build_model(const Datapath& datapath, const FoldedShape& shape,
                     const SimOptions& options) {
    Recipe recipe = recipe_for(Simulator::verilator);
    recipe.compile.emplace_back(options.optimise ? "-Og" : "-O0");
    recipe.harness = "folded_model.hpp";
    return cached_model(emit_folded(datapath, {.shape = shape}, top_module), datapath, recipe, {},
                        options);
}

fs::path build_netlist(std::vector<EmittedFile> files, const std::function<void()>& on_build) {
    Recipe recipe = recipe_for(Simulator::verilator);
    recipe.verilate = recipe.verilate + words("--no-timing -Wno-lint -Wno-style -Wno-TIMESCALEMOD");
    recipe.compile.emplace_back("-Og");
    recipe.harness = "chip_model.hpp";
    files.push_back(probe_settings({}));
    return cached_library(std::move(files), recipe, on_build);
}

}  // namespace satlin::sim
