#include "backend/verilog/core.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "backend/verilog/axis.hpp"
#include "backend/verilog/checker.hpp"
#include "backend/verilog/shape_file.hpp"
#include "backend/verilog/verilog_ports.hpp"
#include "backend/verilog/verilog_testbench.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

std::string core_text(const Datapath& datapath, const ArrayNames& names,
                      const verilog::TestedCore& core) {
    return fmt::format(
        R"(// {array} with ready/valid handshakes: each word of inputs is a tick, and gives a word of outputs.
// Written by satlin.
`default_nettype none

module {core} (
    input  wire  i_clk,
    // Synchronous, and needed after power-on.
    input  wire  i_rst,
    output logic o_loading,
    // The inputs are taken in a cycle in which both are high.
    input  wire  i_in_valid,
    output logic o_in_ready,
    // The outputs are taken likewise, and keep their values until then.
    output logic o_out_valid,
    input  wire  i_out_ready,
    // After either of these, no word is taken until reset. A tick that does not fit gives none.
    output logic o_halted,
    output logic o_out_of_space,
{write_ports}{signals}{peek_ports});
    wire tick, ready;
    satlin_word_port u_port (.o_tick(tick), .i_ready(ready), .i_busy({busy}), .i_out_of_space(o_out_of_space), .*);
    {array} u_array (.i_tick(tick), .o_ready(ready), .*);
endmodule

`default_nettype wire
)",
        fmt::arg("array", names.module), fmt::arg("core", core.module),
        fmt::arg("write_ports", core.has_write_port ? verilog::write_ports : ""),
        fmt::arg("signals", verilog::signal_ports(datapath, names)),
        fmt::arg("peek_ports", verilog::peek_ports),
        fmt::arg("busy", core.has_write_port ? "o_busy" : "1'b0"));
}

std::string image_text(const FoldedArray& array) {
    std::string text;
    for (const auto& [address, data] : weight_image(array))
        text += fmt::format("{:08x} {:04x}\n", address, data);
    return text;
}

/// The modules among `files`, one a line, as simulators and synthesis tools take them.
std::string file_list(std::span<const EmittedFile> files) {
    std::string text;
    for (const EmittedFile& file : files)
        if (file.name.ends_with(".sv")) text += file.name + '\n';
    return text;
}

}  // namespace

std::vector<EmittedFile> emit_core(const Datapath& datapath, const std::string& name,
                                   const std::optional<FoldedArray>& folded,
                                   const std::string& promise, const ModelPorts* ports) {
    // The checker holds a parallel array, even if the core is folded.
    std::optional<ParallelArray> parallel;
    try {
        parallel.emplace(datapath);
    } catch (const LimitError& error) {
        if (!folded) throw;
        note(fmt::format("there is no checker, since it would hold a parallel array: {}",
                         error.what()));
    }
    std::vector<EmittedFile> files =
        folded ? emit_folded(datapath, *folded, name, promise) : parallel->files(name, promise);
    const ArrayNames names(datapath, name);
    verilog::TestedCore core{names.module + "_core", names.module + "_tb", folded.has_value()};
    for (const Tail& tail : datapath.tails)
        core.patience = std::max(core.patience, tail.init.size());
    if (folded) core.patience = std::max(folded->clocks_to_load, folded->clocks_per_tick);

    files.push_back(library_file("rtl/satlin_word_port.sv"));
    const auto is_wide = [](const Format& input) { return input.width > 1; };
    if (std::ranges::any_of(datapath.inputs, is_wide))
        files.push_back(library_file("rtl/satlin_spi_port.sv"));
    files.push_back({core.module + ".sv", core_text(datapath, names, core)});
    const ModelPorts units = ports != nullptr ? *ports : plain_ports(datapath.net());
    std::ranges::move(verilog::emit_axis(datapath, names, units, core.has_write_port),
                      std::back_inserter(files));
    files.push_back({names.module + ".f", file_list(files)});
    files.push_back({core.testbench + ".sv", verilog::testbench_text(datapath, names, core)});
    if (parallel) {
        files.push_back(
            {names.module + "_checker.sv",
             "`ifndef SYNTHESIS\n" + verilog::checker_modules(*parallel, name) + "`endif\n"});
    }
    if (!folded) return files;
    files.push_back({names.module + ".weights", image_text(*folded)});
    files.push_back({names.module + "_shape.json", write_shape(folded->shape)});
    return files;
}

}  // namespace satlin
