#include "support/oversized.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;

// The sanitizers reserve more address space than any cap allows.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("a file past a limit is refused under a memory cap") {
    for (const Oversized& oversized : oversized_files()) {
        const ScratchDir folder;
        oversized.write_in(folder.path());
        const ProcessResult result = oversized.run_in(folder.path());
        CAPTURE(oversized.limit, result.output);
        CHECK(result.status == 3);
        CHECK_THAT(result.output, !Catch::Contains("out of memory"));
        CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
    }
}

TEST_CASE("running out of memory is reported") {
    const ScratchDir folder;
    const Oversized large{"", "f.sos", [] { return numbered_lines(1'000'000, "1,0,0,1,0,0\n"); }};
    large.write_in(folder.path());
    const ProcessResult result = large.run_in(folder.path(), 250);
    CHECK(result.status == 3);
    CHECK_THAT(result.output, Catch::Contains("out of memory"));
}
#endif
