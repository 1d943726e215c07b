#include "support/tools.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "satlin/support/error.hpp"

namespace satlin::tools {
namespace {

std::filesystem::path shared_folder(const Tool& tool) {
    return std::filesystem::canonical(find_tool(tool)).parent_path().parent_path() / "share";
}

}  // namespace

Tool cross(const std::string& prefix, const std::string& program) {
    return {prefix + "-" + program, "gcc-" + std::filesystem::path(prefix).filename().string()};
}

Tool qemu(const std::string& program) {
    return {program, program.ends_with("-arm") ? "qemu-system-arm" : "qemu-system-misc"};
}

std::filesystem::path ice40_cell_models() {
    return shared_folder(yosys) / "yosys/ice40/cells_sim.v";
}

std::filesystem::path ice40_database(const std::string& die) {
    const std::string name = "chipdb-" + die + ".txt";
    // Debian's folder, and icestorm's own.
    for (const char* folder : {"fpga-icestorm/chipdb", "icebox"}) {
        std::filesystem::path path = shared_folder(icetime) / folder / name;
        if (std::filesystem::exists(path)) return path;
    }
    refuse_without(name, ice40_database_package);
}

std::string library_setting(const Library& library, const std::string& option) {
    ProcessResult result = run_process(pkg_config, {option, library.name});
    if (result.status != 0) refuse_without(library.name, library.package);
    return result.output.substr(0, result.output.find('\n'));
}

std::string install_command(const std::vector<std::string>& packages) {
    return fmt::format("sudo apt install {}", fmt::join(packages, " "));
}

void refuse_without(const std::string& name, const std::string& package) {
    throw LimitError("{} is not installed; on Debian or Ubuntu: {}", name,
                     install_command({package}));
}

std::string shell_word(const std::string& text) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+=.,/:@%").find(c) != std::string::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
    std::string word = "'";
    for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
    return word + "'";
}

}  // namespace satlin::tools
