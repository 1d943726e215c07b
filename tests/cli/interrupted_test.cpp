// What the command leaves behind when it cannot finish, and when two runs meet.

#include <sys/stat.h>

#include <future>

#include "support/beaver.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Runs satlin under another program, with a folder of its own as home for all that it writes.
struct Confined : ScratchDir {
    ProcessResult run(Words wrapper, const Words& arguments) const {
        wrapper.insert(wrapper.begin(), {"TMPDIR=" + path().string(), "SATLIN_CACHE=cache"});
        wrapper.push_back(satlin_tool().program);
        wrapper.insert(wrapper.end(), arguments.begin(), arguments.end());
        return run_process({"env", "coreutils"}, wrapper, {path()});
    }

    Words files() const {
        Words names;
        for (const auto& entry : fs::recursive_directory_iterator(path())) {
            if (entry.is_regular_file()) names.push_back(entry.path().lexically_relative(path()));
        }
        return names;
    }
};

const std::string long_runner(five_state_beaver);
const Words on_microbit{"run", "1RB1LB_1LA1RZ", "--on", "microbit", "--json"};

}  // namespace

TEST_CASE_METHOD(Confined, "Ctrl-C leaves no output and no scratch files") {
    const Words arguments =
        GENERATE(Words{"run", long_runner, "--on", "exact", "--vcd", "out.vcd"},
                 Words{"check", long_runner, "--rtl", "--flat", "--cells", "400"});
    CHECK(run({"timeout", "--signal=INT", "1"}, arguments).status == 124);
    CHECK(files().empty());
}

TEST_CASE_METHOD(Confined, "work that reports nothing for seconds still shows its stage") {
    // Nothing ever writes to this pipe, so reading it blocks.
    REQUIRE(mkfifo((path() / "stuck.net").c_str(), 0600) == 0);
    CHECK_THAT(run({"timeout", "5"}, {"analyze", "stuck.net"}).output,
               Contains(" s] reading the source\n"));
    CHECK_THAT(run({}, {"analyze", "1RB1LB_1LA1RZ"}).output, Catch::StartsWith("guarantee"));
}

TEST_CASE_METHOD(Confined, "a write that fails leaves the old file, and no part of the new") {
    write_file(path() / "old.net", "old");
    const Words arguments =
        GENERATE(Words{"compile", long_runner, "-o", "old.net"},
                 Words{"emit", long_runner, "--to", "verilog", "-o", "rtl"},
                 Words{"run", long_runner, "--ticks", "999", "--vcd", "old.net"});
    const ProcessResult result = run({"prlimit", "--fsize=500"}, arguments);
    CHECK(result.status == 3);
    CHECK_THAT(result.output, Contains("cannot write"));
    CHECK(files() == Words{"old.net"});
    CHECK(fs::file_size(path() / "old.net") == 3);
}

TEST_CASE_METHOD(Confined, "two runs share a cache in which builds have failed and been killed") {
    CHECK(run({"prlimit", "--fsize=3000"}, on_microbit).status == 3);
    run({"timeout", "--signal=KILL", "0.3"}, on_microbit);
    auto other = std::async(std::launch::async, [&] { return run({}, on_microbit); });
    for (const ProcessResult& result : {run({}, on_microbit), other.get()}) {
        CHECK(result.status == 0);
        CHECK_THAT(result.output, Contains(R"("steps":6)"));
    }
}
