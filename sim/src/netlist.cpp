// Unpacks a bitstream to a netlist that Verilator can run.

#include <fmt/format.h>

#include <sstream>

#include "recipe.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"

namespace satlin::sim {
namespace {

namespace fs = std::filesystem;
using tools::icebox_vlog;
using tools::iceunpack;
using tools::python;

fs::path beside(const Image& image, const char* ending) {
    return fs::absolute(image.file).replace_extension(ending);
}

std::string unpacked(const Board& board, const Image& image, const std::vector<std::string>& pins) {
    // icebox_vlog does not accept the options in net.pcf, such as -pullup.
    std::string constraints;
    for (const std::string& pin : pins) constraints += fmt::format("set_io pin_{0} {0}\n", pin);
    const EmittedFile script = library_file("sim/harness/unpack.py");
    CacheKey key;
    key.add_tool(icebox_vlog).add(script.text).add(read_bytes(image.file)).add(constraints);
    const fs::path folder = cached("netlist", key, [&](const fs::path& empty) {
        report_progress("unpacking the bitstream");
        write_file(empty / "net.pcf", constraints);
        run_checked(iceunpack, {beside(image, ".bin"), "net.asc"}, {empty});
        write_file(empty / script.name, script.text);
        write_file(empty / "net.v",
                   run_checked(python,
                               {"-B", script.name, find_tool(icebox_vlog), "-s", "-d",
                                board.setting("package"), "-p", "net.pcf", "-n", "chip", "net.asc"},
                               {empty}));
        fs::remove(empty / "net.asc");
    });
    std::string netlist = read_text_file(folder / "net.v");
    // icebox_vlog does not connect a PLL that is on its own pad to that pin.
    if (const std::size_t pad = netlist.find(".PACKAGEPIN("); pad != netlist.npos) {
        netlist.replace(pad, netlist.find(')', pad) - pad,
                        ".PACKAGEPIN(pin_" + board.pins_for("clock").at(0).name);
    }
    return netlist;
}

/// The pins, in the order of the constraints, whose lines end in the pin's name.
std::vector<std::string> pins_of(const Image& image) {
    std::vector<std::string> pins;
    std::istringstream lines(read_text_file(beside(image, ".pcf")));
    for (std::string line; std::getline(lines, line);)
        pins.push_back(line.substr(line.rfind(' ') + 1));
    return pins;
}

/// The netlist under the name that the harness knows, with the PLL's model in place of the PLL.
/// icebox_vlog declares its ports twice, which Verilator refuses, so the header is written anew.
std::string adapted(const std::string& netlist, const std::vector<std::string>& pins) {
    const std::size_t header = netlist.find("module chip");
    const std::size_t body = netlist.find(");", header);
    const std::size_t pll = netlist.find("SB_PLL40_", body);
    if (pll == netlist.npos)
        throw LimitError("the bitstream has no PLL, so satlin did not make it");
    const std::size_t parameters = netlist.find(' ', pll);
    const std::size_t last_port = netlist.find(");", parameters);

    const std::string_view ports = std::string_view(netlist).substr(header, body - header);
    std::string text = fmt::format("module {}(pin_{}, pll_times, pll_over, ram_awake);\n",
                                   top_module, fmt::join(pins, ", pin_"));
    text += "output [15:0] pll_times, pll_over;\ninput ram_awake;\n";
    for (const std::string& pin : pins) {
        for (const char* direction : {"input", "output"}) {
            const std::string port = fmt::format("{} pin_{}", direction, pin);
            if (ports.find(port + ",") != ports.npos || ports.ends_with(port)) text += port + ";\n";
        }
    }
    text += netlist.substr(body + 2, pll - body - 2) + "pll_model" +
            netlist.substr(parameters, last_port - parameters) +
            ", .times(pll_times), .over(pll_over)" + netlist.substr(last_port);
    // Both clock enables of every block RAM wait for Chip::wake_ram.
    replace_all(text, "CLKE(", "CLKE(ram_awake & ");
    return text;
}

std::string glue(const std::vector<std::string>& pins) {
    std::string text = "static std::uint8_t* find_port(Vnet& netlist, const std::string& name) {\n";
    for (const std::string& pin : pins) {
        text += fmt::format("if (name == \"{0}\") return &netlist.pin_{0};\n", pin);
    }
    return text + "return nullptr;\n}\n";
}

/// Yosys's models of the iCE40's cells.
std::string cell_models() {
    return "`define NO_ICE40_DEFAULT_ASSIGNMENTS\n" + read_text_file(tools::ice40_cell_models());
}

}  // namespace

fs::path build_chip(const Board& board, const Image& image) {
    const std::vector<std::string> pins = pins_of(image);
    return build_netlist({{"cells.sv", cell_models()},
                          {"net.sv", adapted(unpacked(board, image, pins), pins)},
                          {"glue.hpp", glue(pins)},
                          library_file("sim/harness/pll_model.sv")});
}

}  // namespace satlin::sim
