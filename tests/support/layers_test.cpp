// The library's stages depend on each other one way only.

#include <regex>
#include <sstream>

#include "satlin/formats/text_file.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

/// Each may include those before it. docs/architecture.md lists them in this order.
const std::vector<std::string> stages{"support", "ir",     "frontend", "analysis", "backend", "run",
                                      "verify",  "theory", "target",   "report",   "driver"};

/// The first line that includes a later stage, if any does.
std::string backward_include(const std::string& stage, const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        for (auto later = std::ranges::find(stages, stage) + 1; later != stages.end(); ++later) {
            if (line.starts_with("#include \"" + *later + "/")) return line;
        }
    }
    return "";
}

TEST_CASE("no stage of the library includes a later one") {
    namespace fs = std::filesystem;
    CHECK_FALSE(backward_include("ir", "#include \"backend/c/c.hpp\"\n").empty());
    for (const fs::path& folder : fs::directory_iterator(testing::source_dir() / "hostlib/src")) {
        REQUIRE(std::ranges::count(stages, folder.filename().string()) == 1);
        for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
            CAPTURE(file);
            if (fs::is_directory(file)) continue;
            CHECK(backward_include(folder.filename(), read_bytes(file)).empty());
        }
    }
}

TEST_CASE("no message of the library names a flag") {
    namespace fs = std::filesystem;
    const std::regex flag(R"(^[^/]*".*[a-z;,] --[a-z-]+[ ,;:.\"])");
    CHECK(std::regex_search(R"(throw InputError("give fewer --ticks");)", flag));
    for (const fs::path& file :
         fs::recursive_directory_iterator(testing::source_dir() / "hostlib/src")) {
        if (!file.string().ends_with("pp")) continue;
        std::istringstream lines(read_bytes(file));
        for (std::string line; std::getline(lines, line);) {
            if (line.find(" --") == std::string::npos) continue;
            CAPTURE(file, line);
            CHECK_FALSE(std::regex_search(line, flag));
        }
    }
}

}  // namespace
}  // namespace satlin
