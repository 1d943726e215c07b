#include "build.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iterator>
#include <map>
#include <regex>
#include <sstream>

#include "backend/verilog/verilog.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/tools.hpp"

namespace satlin::sim {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;
using tools::compiler;
using tools::verilator;

Arguments words(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
}

Arguments operator+(Arguments left, const Arguments& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

Arguments settings_of(const tools::Library& library, const std::string& option) {
    return words(tools::library_setting(library, option));
}

/// How one simulator's models are built.
struct Recipe {
    Arguments verilate;
    Arguments compile;
    Arguments link;
    /// The headers that every model includes, which are compiled once.
    std::string prefix = "#include <verilated.h>\n#include <verilated_dpi.h>\n";
    std::string harness;
    std::string version;
    /// What the harness includes, besides what all do.
    Arguments harness_parts;
    /// Settings of the form NAME=VALUE, for Verilator.
    Arguments environment;
    /// The array is inside `clocking_bench`.
    bool has_bench = false;
    /// If set, it runs Verilator in a folder with these arguments, and writes the glue there.
    std::function<void(const fs::path&, const Arguments&)> translate;
    /// What that depends on, for the cache's key.
    std::string sources;
};

const Arguments common_flags = words(
    "-std=c++17 -w -pipe -fPIC -fvisibility=hidden -fcf-protection=none -fno-stack-protector");

const Arguments microcontroller_parts =
    words("microcontroller.hpp running_chip.hpp peripherals.hpp fe310.hpp nrf.hpp rp2040.hpp");

Recipe recipe_for(Simulator simulator) {
    // Inlining every module gives each variable a place in one object. Wide arithmetic stays in
    // loops, and functions stay small, to keep the C++ compiler's time linear.
    Recipe recipe{words("-O3 --inline-mult 0 --x-assign fast --x-initial fast --expand-limit 4 "
                        "--output-split 0 --output-split-cfuncs 4000 --no-decoration --no-MMD "
                        "--no-skip-identical -Wno-fatal --Mdir . --prefix Vnet"),
                  common_flags};
    if (simulator == Simulator::verilator) {
        recipe.verilate.emplace_back("--cc");
        recipe.harness = "verilator_model.hpp";
        return recipe;
    }
    recipe.verilate.emplace_back("--sc");
    // A Verilator that was built without SystemC must be told where it is.
    recipe.environment = {
        "SYSTEMC_INCLUDE=" + tools::library_setting(tools::systemc, "--variable=includedir"),
        "SYSTEMC_LIBDIR=" + tools::library_setting(tools::systemc, "--variable=libarchdir")};
    recipe.compile = recipe.compile + settings_of(tools::systemc, "--cflags");
    recipe.link = settings_of(tools::systemc, "--libs");
    recipe.prefix = "#include <systemc.h>\n" + recipe.prefix + "#include <verilated_sc.h>\n";
    recipe.harness = "systemc_model.hpp";
    recipe.version = tools::library_setting(tools::systemc, "--modversion");
    if (simulator == Simulator::system) {
        recipe.link = recipe.link + settings_of(tools::unicorn, "--libs");
        recipe.harness = "system_model.hpp";
        recipe.harness_parts = microcontroller_parts + Arguments{"system.hpp", "systemc_model.hpp"};
    }
    return recipe;
}

/// Only a small net can afford to be optimised, and -O2 only slows one whose sums fit in a word.
const char* optimisation(const Datapath& datapath) {
    constexpr std::size_t large_array = 2000;
    if (array_size(datapath).addends >= large_array) return "-Og";
    return datapath.widest_sum() > 64 ? "-O2" : "-O1";
}

void replace_all(std::string& text, std::string_view old, std::string_view with) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
        text.replace(at, old.size(), with);
}

/// A module with the array's ports, which clocks it many times for each change of `i_clk`: once,
/// and then while it is ready. A call of eval() for each edge would take a third longer.
/// The array must take both edges of its clock, which halves the rounds of Verilator's scheduler.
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
        if (bench_seen != i_clk) {{bench_clock, bench_given}} <= {{!bench_clock, 32'd0}};
        // The array takes this edge too, so o_ready is still as it was before it.
        else if (o_ready || bench_given == 0) begin
            bench_given <= bench_given + 1;
            if (o_ready && bench_given + 1 != bench_wanted) bench_clock <= !bench_clock;
        end
    end
endmodule
)",
                        array.substr(ports, array.find("\n);", ports) - ports), top_module)};
}

CacheKey key_of(const Arguments& settings) {
    const char* root = std::getenv("VERILATOR_ROOT");
    CacheKey key;
    key.add_tool(verilator).add_tool(compiler).add(root != nullptr ? root : "");
    for (const std::string& setting : settings) key.add(setting);
    return key;
}

Arguments verilator_includes() {
    std::string root = run_checked(verilator, {"--getenv", "VERILATOR_ROOT"});
    root.erase(root.find_last_not_of('\n') + 1);
    return {"-I" + root + "/include", "-I" + root + "/include/vltstd"};
}

/// Verilator's runtime, which every model links. No time is spent in it, so it is not optimised.
fs::path runtime_object(const Arguments& includes) {
    // What a user's module prints must stay out of a result on standard output.
    const std::string source =
        "#define VL_PRINTF(...) fprintf(stderr, __VA_ARGS__)\n"
        "#include <verilated.cpp>\n#include <verilated_threads.cpp>\n";
    // The array has no delays, so it has no use for the time, and SystemC's can stay apart.
    const Arguments command = common_flags + includes + words("-DVL_TIME_CONTEXT -c runtime.cpp");
    return cached("verilator-runtime", key_of(command).add(source),
                  [&](const fs::path& folder) {
                      write_file(folder / "runtime.cpp", source);
                      run_checked(compiler, command, {folder});
                  }) /
           "runtime.o";
}

/// Returns the header, which has its precompiled form beside it.
fs::path prefix_header(const Recipe& recipe, const Arguments& flags) {
    const Arguments command = flags + words("-x c++-header prefix.h -o prefix.h.gch");
    const CacheKey key = key_of(command).add(recipe.prefix).add(recipe.version);
    return cached("verilator-headers", key,
                  [&](const fs::path& folder) {
                      write_file(folder / "prefix.h", recipe.prefix);
                      run_checked(compiler, command, {folder});
                  }) /
           "prefix.h";
}

/// Verilator's name for a variable in a module that it inlined.
std::string member_name(const std::string& path, const Recipe& recipe) {
    std::string name = recipe.has_bench ? "bench__DOT__" : "";
    for (const char c : fmt::format("{}.{}", top_module, path)) {
        name += c == '.' ? "__DOT__" : std::string(1, c);
    }
    return name;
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

/// What the harness must know about one net.
EmittedFile glue(const ArrayNames& names, const std::vector<std::string>& probe_paths,
                 const Recipe& recipe) {
    std::string text = "static const std::size_t places[][2] = {\n";
    for (const std::string& path : probe_paths) {
        text += fmt::format("{{offsetof(Vnet___024root, {0}), sizeof(Vnet___024root::{0})}},\n",
                            member_name(path, recipe));
    }
    text += "{}};\n";
    std::vector<std::string> outputs = names.output_ports;
    if (!names.fault_port.empty()) outputs.push_back(names.fault_port);
    for (const auto& [kind, ports] :
         {std::pair{"input", &names.input_ports}, std::pair{"output", &std::as_const(outputs)}}) {
        text += fmt::format("template <class A, class F> void for_each_{}(A& a, F f) {{\n", kind);
        for (const std::string& port : *ports) text += fmt::format("f(a.{});\n", port);
        text += "}\n";
    }
    return {"glue.hpp", text};
}

/// Verilator loses a path at its first space, so it reads the module's folders through links.
std::string verilate_module(const verilog::UserModule& module, const fs::path& folder,
                            Arguments arguments) {
    arguments = arguments +
                words("-DSYNTHESIS --no-timing -Wno-fatal -Wno-lint -Wno-style --top-module") +
                Arguments{module.top()};
    std::map<std::string, std::string> links;
    for (const std::string& source : module.folders()) {
        const std::string link = links[source] = fmt::format("satlin_folder_{}_", links.size());
        fs::create_directory_symlink(source, folder / link);
        arguments.push_back("-I" + link);
    }
    for (const fs::path file : module.paths())
        arguments.push_back(links.at(file.parent_path()) / file.filename());
    ProcessResult result = run_process(verilator, arguments, {folder});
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

/// One source file that includes all of Verilator's, so that the headers are read once.
std::string unity_source(const fs::path& folder, const std::string& harness) {
    std::vector<std::string> sources;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (entry.path().extension() == ".cpp") sources.push_back(entry.path().filename().string());
    }
    std::ranges::sort(sources);
    sources.insert(sources.begin(), "multiply.hpp");
    sources.insert(sources.end(), {"glue.hpp", harness});
    return fmt::format("#include \"{}\"\n", fmt::join(sources, "\"\n#include \""));
}

void build(const fs::path& folder, const std::vector<EmittedFile>& files, const Recipe& recipe) {
    const fs::path work = folder / "work";
    write_files(work, files);
    const Arguments includes = verilator_includes();
    const Arguments flags = recipe.compile + includes + Arguments{"-DVL_TIME_CONTEXT"};
    // These two cost nothing after the first build.
    const auto in_context = [&context = current_context()](auto build, const auto&... arguments) {
        const ContextScope scope(context);
        return build(arguments...);
    };
    auto runtime = std::async(std::launch::async, in_context, runtime_object, includes);
    auto prefix = std::async(std::launch::async, in_context, prefix_header, recipe, flags);

    Arguments sources{"--top-module", recipe.has_bench ? "bench" : top_module, "probes.vlt"};
    for (const EmittedFile& file : files) {
        if (file.name.ends_with(".sv")) sources.push_back(file.name);
    }
    if (recipe.translate) {
        recipe.translate(work, recipe.verilate);
    } else {
        run_checked(verilator, recipe.verilate + sources,
                    {.folder = work, .environment = recipe.environment});
    }
    write_file(work / "model.cpp", unity_source(work, recipe.harness));
    run_checked(compiler, flags + Arguments{"-include", prefix.get(), "-c", "model.cpp"}, {work});
    run_checked(compiler,
                words("-shared -s -pthread -o ../model.so model.o") + Arguments{runtime.get()} +
                    recipe.link,
                {work});
    fs::remove_all(work);
}

fs::path cached_library(std::vector<EmittedFile> files, const Recipe& recipe,
                        const std::function<void()>& on_build) {
    for (const std::string& name :
         Arguments{"model.hpp", "common.hpp", "context.hpp", "multiply.hpp", recipe.harness} +
             recipe.harness_parts) {
        files.push_back(library_file("sim/harness/" + name));
    }

    CacheKey key = key_of(recipe.verilate + recipe.compile + recipe.link).add(recipe.version);
    key.add(recipe.sources);
    for (const EmittedFile& file : files) key.add(file.name).add(file.text);
    return cached("model", key,
                  [&](const fs::path& folder) {
                      if (on_build) on_build();
                      build(folder, files, recipe);
                  }) /
           "model.so";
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
        for (EmittedFile& file : files) replace_all(file.text, "posedge i_clk", "edge i_clk");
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

fs::path build_module(const Datapath& datapath, const verilog::UserModule& module,
                      const SimOptions& options) {
    ArrayNames names(datapath, top_module);
    names.fault_port.clear();
    Recipe recipe = recipe_for(Simulator::verilator);
    recipe.verilate = recipe.verilate + words("--x-assign unique --x-initial unique");
    recipe.compile.emplace_back(options.optimise ? "-Og" : "-O0");
    recipe.harness = "module_model.hpp";
    recipe.harness_parts = {"word_port.hpp"};
    // A model is kept for what the preprocessor makes of the files, and for the ports that it had.
    recipe.sources = module.top() + verilate_module(module, ScratchDir().path(), {"-E"}) +
                     (datapath.net().halt ? " halts" : "");
    const verilog::SignalPorts signals(datapath);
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
    return cached_library({ports}, recipe, options.on_build);
}

fs::path build_netlist(std::vector<EmittedFile> files, const std::function<void()>& on_build) {
    Recipe recipe = recipe_for(Simulator::verilator);
    recipe.verilate = recipe.verilate + words("--no-timing -Wno-lint -Wno-style -Wno-TIMESCALEMOD");
    recipe.compile.emplace_back("-Og");
    recipe.harness = "chip_model.hpp";
    files.push_back(probe_settings({}));
    return cached_library(std::move(files), recipe, on_build);
}

fs::path build_microcontroller() {
    const std::string source = "microcontroller_model.hpp";
    const Arguments command = common_flags + words("-O1 -shared -s -o model.so -x c++ " + source) +
                              settings_of(tools::unicorn, "--cflags") +
                              settings_of(tools::unicorn, "--libs");
    CacheKey key;
    key.add_tool(compiler).add(tools::library_setting(tools::unicorn, "--modversion"));
    for (const std::string& argument : command) key.add(argument);
    std::vector<EmittedFile> files;
    for (const std::string& name : microcontroller_parts + Arguments{source})
        key.add(files.emplace_back(library_file("sim/harness/" + name)).text);
    return cached("microcontroller", key,
                  [&](const fs::path& folder) {
                      write_files(folder, files);
                      run_checked(compiler, command, {folder});
                  }) /
           "model.so";
}

void* load_symbol(const fs::path& library, const char* name) {
    void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const symbol = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (symbol == nullptr) {
        throw LimitError("cannot load the simulator: {}; delete {} to have it built again",
                         dlerror(), library.parent_path().string());
    }
    return symbol;
}

}  // namespace satlin::sim
