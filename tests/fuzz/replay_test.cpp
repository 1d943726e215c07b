#include <random>

#include "fuzz/readers.hpp"
#include "support/testing.hpp"

using namespace satlin;

namespace {

namespace fs = std::filesystem;

bool offer(const fs::path& file, std::string_view bytes) {
    return fuzz::offer(file.extension(), fuzz::readers().at(file.extension()), bytes);
}

}  // namespace

TEST_CASE("what the fuzzer found is read or refused") {
    for (const fs::path& file :
         fs::directory_iterator(testing::source_dir() / "tests/fuzz/found")) {
        CAPTURE(file);
        CHECK_NOTHROW(offer(file, read_bytes(file)));
    }
}

TEST_CASE("the examples with bytes changed, repeated or lost are read or refused") {
    for (const fs::path& file :
         fs::recursive_directory_iterator(testing::source_dir() / "examples")) {
        if (!fuzz::readers().contains(file.extension()) || fs::file_size(file) > 20'000) continue;
        const std::string whole = read_bytes(file);
        std::mt19937_64 random(whole.size());
        for (int trial = 0; trial < 40; ++trial) {
            std::string bytes = whole;
            const std::size_t at = random() % bytes.size();
            bytes.replace(at, random() % 4, whole.substr(random() % whole.size(), random() % 8));
            CAPTURE(file, trial);
            CHECK_NOTHROW(offer(file, bytes));
        }
    }
}

TEST_CASE("the fuzzer's harness catches a refusal that names no file, and a stray exception") {
    CHECK_THROWS(fuzz::offer(
        ".x", [](const std::string&) { throw InputError("bad"); }, ""));
    CHECK_THROWS(fuzz::offer(
        ".x", [](const std::string& file) { std::stoi(file); }, ""));
    CHECK_FALSE(fuzz::offer(
        ".x", [](const std::string& file) { throw InputError("{}: bad", file); }, ""));
}
