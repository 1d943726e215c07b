// Builds a user's module, whose ports are known only once Verilator has read it.

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <regex>

#include "recipe.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/tools.hpp"

namespace satlin::sim {
namespace {

namespace fs = std::filesystem;

/// Verilator loses a path at its first space, so it reads the module's folders through links.
std::string verilate_module(const verilog::UserModule& module, const fs::path& folder,
                            Arguments arguments) {
    // As Yosys does, it looks for an included file beside the one that includes it.
    arguments = arguments +
                words(
                    "--relative-includes -DSYNTHESIS --no-timing -Wno-fatal -Wno-lint -Wno-style "
                    "--top-module") +
                Arguments{module.top()};
    std::map<std::string, std::string> links;
    for (const std::string& source : module.folders()) {
        const std::string link = links[source] = fmt::format("satlin_folder_{}_", links.size());
        fs::create_directory_symlink(source, folder / link);
        arguments.push_back("-I" + link);
    }
    for (const fs::path file : module.paths()) {
        if (file.filename().string().find('$') != std::string::npos) {
            throw InputError("{}: Verilator takes a $ in a file's name for a variable; rename it",
                             file.string());
        }
        arguments.push_back(links.at(file.parent_path()) / file.filename());
    }
    ProcessResult result = run_process(tools::verilator, arguments, {folder});
    if (result.status == 0) return result.output;
    for (const auto& [source, link] : links) replace_all(result.output, link, source);
    throw module.explain("Verilator", result.output);
}

/// The ports that Verilator has declared in a model's header.
std::vector<verilog::ModulePort> declared_ports(const std::string& header) {
    const std::regex declaration(R"(VL_(INOUT|IN|OUT)\w*\([(&]*(\w+)[^,]*,(-?\d+),(-?\d+))");
    std::vector<verilog::ModulePort> ports;
    for (std::sregex_iterator at(header.begin(), header.end(), declaration), end; at != end; ++at) {
        const std::smatch& port = *at;
        ports.push_back({port[2],
                         port[1] == "IN"    ? "input"
                         : port[1] == "OUT" ? "output"
                                            : "inout",
                         std::abs(std::stoll(port[3]) - std::stoll(port[4])) + 1});
    }
    return ports;
}

std::string module_glue(const verilog::OptionalPorts& optional) {
    std::string ties;
    for (const verilog::ModulePort& port : optional.idle_inputs)
        ties += fmt::format("a.{} = 0; ", port.name);
    return fmt::format(R"(static void tie_idle_inputs(Vnet& a) {{ {}}}
template <class Pins> Pins flags_of(const Vnet& a) {{ return {{false, {} != 0, {} != 0}}; }}
)",
                       ties, optional.has_halted ? "a.o_halted" : "0",
                       optional.has_out_of_space ? "a.o_out_of_space" : "0");
}

}  // namespace

fs::path build_module(const Datapath& datapath, const verilog::UserModule& module,
                      const SimOptions& options) {
    ArrayNames names(datapath, top_module);
    names.fault_port.clear();
    Recipe recipe = recipe_for(Simulator::verilator);
    recipe.verilate = recipe.verilate + words("--x-assign unique --x-initial unique");
    recipe.compile.emplace_back(options.optimise ? "-Og" : "-O0");
    recipe.harness = "module_model.hpp";
    // The cache's key has the preprocessed files, and the ports that they were checked against.
    recipe.sources = module.top() + verilate_module(module, ScratchDir().path(), {"-E"}) +
                     (datapath.net().halt ? " halts" : "");
    const verilog::SignalPorts signals(datapath, names);
    for (const auto* ports : {&signals.inputs, &signals.outputs})
        for (const verilog::SignalPort& port : *ports)
            recipe.sources += fmt::format(" {}", port.width);
    const EmittedFile ports = glue(names, {}, recipe);
    recipe.translate = [&](const fs::path& folder, const Arguments& arguments) {
        verilate_module(module, folder, arguments);
        write_file(folder / ports.name,
                   ports.text + module_glue(module.match_ports(
                                    declared_ports(read_bytes(folder / "Vnet.h")), datapath)));
    };
    return cached_library({ports}, recipe);
}

}  // namespace satlin::sim
