#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

namespace satlin {
namespace {

/// The command, with only this folder's programs to be found.
ProcessResult with_only(const std::filesystem::path& programs, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"PATH=" + programs.string(), testing::satlin_tool().program});
    return run_process({"env", "coreutils"}, arguments);
}

TEST_CASE("The doctor names all that is missing, and nothing once it is there") {
    const ScratchDir prefix;
    const std::filesystem::path programs = prefix.path() / "bin";
    const std::filesystem::path models = prefix.path() / "share/yosys/ice40";
    for (const auto& folder : {programs, models}) std::filesystem::create_directories(folder);
    const auto missing = [&] {
        const ProcessResult result = with_only(programs, {"doctor", "--json"});
        nlohmann::json packages = nlohmann::json::parse(result.output).at("missing");
        CHECK(result.status == (packages.empty() ? 0 : 3));
        return packages;
    };
    const auto install = [&](const std::string& name, const std::string& script) {
        write_file(programs / name, "#!/bin/sh\n" + script);
        std::filesystem::permissions(programs / name, std::filesystem::perms::owner_all);
    };

    const auto bare = nlohmann::json::parse(with_only(programs, {"doctor", "--json"}).output);
    CHECK_THAT(with_only(programs, {"doctor"}).output,
               Catch::Contains("sudo apt install verilator g++ ") && Catch::Contains(" openocd"));
    for (const nlohmann::json& tool : bare.at("tools")) {
        CHECK(tool.at("found").is_null());
        install(tool.at("name"), "echo 1.0");
    }
    CHECK(missing() == nlohmann::json::array({"fpga-icestorm-chipdb", "yosys"}));
    std::filesystem::create_directories(prefix.path() / "share/icebox");
    write_file(prefix.path() / "share/icebox/chipdb-5k.txt", "");
    write_file(models / "cells_sim.v", "");
    CHECK(missing().empty());
    install("yosys", "echo 'Yosys 0.52 (git sha1 fee39a3)'");
    CHECK_THAT(with_only(programs, {"doctor"}).output,
               Catch::Matches(R"([^]*verilator +untested +1\.0 [^]*yosys +ok +0\.52 [^]*)"));
    install("pkg-config", "test $2 != systemc");
    CHECK(missing() == nlohmann::json::array({"libsystemc-dev"}));
}

TEST_CASE("The doctor looks for the tools of a board's own file") {
    const ScratchDir empty;
    const std::string board = testing::source_dir() / "examples/boards/mps2.yaml";
    CHECK_THAT(with_only(empty.path(), {"doctor", "--board", board}).output,
               Catch::Contains("emulating mps2") && !Catch::Contains("riscv"));
}

TEST_CASE("Without the hardware tools, a net still runs and the rest say what they need") {
    const ScratchDir empty;
    CHECK(with_only(empty.path(), {"run", "1RB1LB_1LA1RZ"}).status == 0);
    const ProcessResult result =
        with_only(empty.path(), {"run", "1RB1LB_1LA1RZ", "--on", "verilator"});
    CHECK(result.status == 3);
    CHECK_THAT(result.output, Catch::Contains("sudo apt install verilator"));
}

}  // namespace
}  // namespace satlin
