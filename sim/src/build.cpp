// Builds simulators of the arrays that users get, and of unpacked bitstreams.

#include "build.hpp"

#include <fmt/format.h>

#include "recipe.hpp"

namespace satlin::sim {
namespace {

namespace fs = std::filesystem;

/// Optimising a large net takes too long. If every sum fits in a word, -O1 gives faster code than
/// -O2.
const char* optimisation(const Datapath& datapath) {
    constexpr std::size_t large_array = 2000;
    if (array_size(datapath).addends >= large_array) return "-Og";
    return datapath.widest_sum() > 64 ? "-O2" : "-O1";
}

/// Makes every register take both edges of the clock, which halves the rounds of Verilator's
/// scheduler. The array uses only the rising edge, so it behaves just as before.
std::vector<EmittedFile> on_both_edges(std::vector<EmittedFile> files) {
    for (EmittedFile& file : files) replace_all(file.text, "@(posedge i_clk)", "@(edge i_clk)");
    return files;
}

/// A module with the array's ports, which keeps its own clock going after each change of `i_clk`
/// until `bench_tried` reaches `bench_wanted` or the array is not ready. So one call of eval() runs
/// many ticks.
EmittedFile clocking_bench(const std::string& array) {
    const std::size_t ports =
        array.find('(', array.find(fmt::format("\nmodule {}", top_module))) + 1;
    return {"bench.sv",
            fmt::format(R"(module bench (
    input wire [63:0] bench_wanted, output logic [63:0] bench_tried = 0,{0}
);
    logic again = 0;
    wire clock = i_clk ^ again;
    {1} {1} (.i_clk(clock), .i_tick(1'b1), .i_peek(1'b0), .*);
    always @(edge clock) if (o_ready) begin
        bench_tried <= bench_tried + 1;
        if (bench_tried + 1 < bench_wanted) again <= !again;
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
    return cached_library(std::move(files), recipe);
}

}  // namespace

fs::path build_model(const Datapath& datapath, Simulator simulator,
                     const std::vector<std::string>& probe_paths, const SimOptions& options) {
    Recipe recipe = recipe_for(simulator);
    recipe.compile.emplace_back(options.optimise ? optimisation(datapath) : "-O0");
    std::vector<EmittedFile> files = emit_verilog(datapath, top_module);
    recipe.has_bench = simulator == Simulator::verilator;
    if (recipe.has_bench) {
        files = on_both_edges(std::move(files));
        files.push_back(clocking_bench(files.front().text));
        recipe.verilate = recipe.verilate + words("--converge-limit 100000");
    }
    return cached_model(std::move(files), datapath, recipe, probe_paths, options);
}

fs::path build_model(const Datapath& datapath, const FoldedShape& shape,
                     const SimOptions& options) {
    Recipe recipe = recipe_for(Simulator::verilator);
    recipe.compile.emplace_back(options.optimise ? "-Og" : "-O0");
    recipe.harness = "folded_model.hpp";
    return cached_model(on_both_edges(emit_folded(datapath, {.shape = shape}, top_module)),
                        datapath, recipe, {}, options);
}

fs::path build_netlist(std::vector<EmittedFile> files) {
    Recipe recipe = recipe_for(Simulator::verilator);
    recipe.verilate = recipe.verilate + words("--no-timing -Wno-lint -Wno-style -Wno-TIMESCALEMOD");
    recipe.compile.emplace_back("-Og");
    recipe.harness = "chip_model.hpp";
    return cached_library(std::move(files), recipe);
}

}  // namespace satlin::sim
