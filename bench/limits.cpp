// How long the command takes to refuse a file that is past each limit, under a memory cap.

#include "support/measure.hpp"
#include "support/oversized.hpp"

using namespace satlin;

int main() {
    for (const testing::Oversized& oversized : testing::oversized_files()) {
        const ScratchDir folder;
        oversized.write_in(folder.path());
        ProcessResult result;
        const double time = bench::child_seconds([&] { result = oversized.run_in(folder.path()); });
        fmt::print("{:<32}{:6.2f} s, status {}, {}\n", oversized.limit, time, result.status,
                   result.output.substr(0, std::min<std::size_t>(result.output.find('\n'), 110)));
    }
}
