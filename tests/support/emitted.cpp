#include "support/emitted.hpp"

#include <fmt/format.h>

namespace satlin::testing {

Emitted::Emitted(std::span<const EmittedFile> files) {
    for (const auto& file : write_files(path(), files)) {
        if (file.extension() == ".sv") sources.push_back(file.filename());
    }
    top = std::filesystem::path(sources.front()).stem();
}

std::string Emitted::lint() const {
    std::vector<std::string> arguments{"--lint-only", "-Wall", "-DSYNTHESIS", "--top-module", top};
    arguments.insert(arguments.end(), sources.begin(), sources.end());
    // Any warning is fatal, and newer versions print a report even if there is none.
    const ProcessResult result = run_process({"verilator", "verilator"}, arguments, {path()});
    return result.status == 0 ? "" : "Verilator failed:\n" + result.output;
}

std::string Emitted::yosys(const std::string& script) const {
    const std::string read =
        fmt::format("read_verilog -sv {}; hierarchy -top {}; ", fmt::join(sources, " "), top);
    return run_checked({"yosys", "yosys"}, {"-q", "-e", ".", "-p", read + script}, {path()});
}

ProcessResult Emitted::icarus(std::vector<std::string> files) const {
    files.insert(files.begin(), "-g2012");
    run_checked({"iverilog", "iverilog"}, files, {path()});
    return run_process({"vvp", "iverilog"}, {"a.out"}, {path(), std::chrono::minutes(5)});
}

}  // namespace satlin::testing
