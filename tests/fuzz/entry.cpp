// libFuzzer's way in. $SATLIN_FUZZ is the extension of the reader to fuzz; scripts/fuzz sets it.

#include <cstdlib>

#include "fuzz/readers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    static const char* const wanted = std::getenv("SATLIN_FUZZ");
    static const std::string extension = wanted != nullptr ? wanted : ".net";
    satlin::fuzz::offer(extension, satlin::fuzz::readers().at(extension), {bytes, size});
    return 0;
}
