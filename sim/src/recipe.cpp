// Runs Verilator and the C++ compiler, and keeps what they make in the cache.

#include "recipe.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iterator>
#include <sstream>
#include <utility>

#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/tools.hpp"

namespace satlin::sim {
namespace {

namespace fs = std::filesystem;
using tools::compiler;
using tools::verilator;

Arguments settings_of(const tools::Library& library, const std::string& option) {
    return words(tools::library_setting(library, option));
}

const Arguments common_flags = words(
    "-std=c++17 -w -pipe -fPIC -fvisibility=hidden -fcf-protection=none -fno-stack-protector");

const Arguments microcontroller_parts =
    words("microcontroller.hpp running_chip.hpp peripherals.hpp fe310.hpp nrf.hpp rp2040.hpp");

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
    // With VL_TIME_CONTEXT the runtime does not ask SystemC for the time, so one object serves
    // both simulators. The array has no delays, and never reads the time.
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
    // The runtime and the headers are compiled beside Verilator, and only for the first model.
    const auto in_context = [&context = current_context()](auto build, const auto&... arguments) {
        const ContextScope scope(context);
        return build(arguments...);
    };
    auto runtime = std::async(std::launch::async, in_context, runtime_object, includes);
    auto prefix = std::async(std::launch::async, in_context, prefix_header, recipe, flags);

    Arguments sources{"--top-module", recipe.has_bench ? "bench" : top_module};
    for (const EmittedFile& file : files) {
        if (file.name.ends_with(".sv")) sources.push_back(file.name);
        // Verilator applies a configuration file only to the sources that follow it.
        if (file.name.ends_with(".vlt")) sources.insert(sources.begin(), file.name);
    }
    report_progress("translating the RTL with Verilator");
    if (recipe.translate) {
        recipe.translate(work, recipe.verilate);
    } else {
        run_checked(verilator, recipe.verilate + sources,
                    {.folder = work, .environment = recipe.environment});
    }
    report_progress("compiling the simulator");
    write_file(work / "model.cpp", unity_source(work, recipe.harness));
    run_checked(compiler, flags + Arguments{"-include", prefix.get(), "-c", "model.cpp"}, {work});
    run_checked(compiler,
                words("-shared -s -pthread -o ../model.so model.o") + Arguments{runtime.get()} +
                    recipe.link,
                {work});
    fs::remove_all(work);
}

}  // namespace

Arguments words(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
}

Arguments operator+(Arguments left, const Arguments& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

void replace_all(std::string& text, std::string_view old, std::string_view with) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
        text.replace(at, old.size(), with);
}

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

fs::path cached_library(std::vector<EmittedFile> files, const Recipe& recipe) {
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
                      note("building the simulator, which is kept for later runs");
                      build(folder, files, recipe);
                  }) /
           "model.so";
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
                      report_progress("compiling the emulator");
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
