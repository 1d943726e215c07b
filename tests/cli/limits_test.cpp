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
#endif
