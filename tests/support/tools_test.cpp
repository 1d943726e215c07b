#include <atomic>
#include <future>
#include <thread>

#include "satlin/emit/files.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using namespace std::chrono_literals;

const Tool shell{"sh", "dash"};

std::ptrdiff_t entries(const fs::path& folder) {
    return std::distance(fs::directory_iterator(folder), {});
}

/// Points the cache at an empty folder for the length of a test.
struct OwnCache {
    OwnCache() { setenv("SATLIN_CACHE", folder.path().c_str(), 1); }
    ~OwnCache() { setenv("SATLIN_CACHE", former.c_str(), 1); }

    fs::path former = cache_folder();
    ScratchDir folder;
};

TEST_CASE("A program gets its arguments as they are, and its output is captured") {
    CHECK(run_checked({"printf", "coreutils"}, {"[%s]", "a b", "$HOME;*"}) == "[a b][$HOME;*]");

    const ScratchDir folder;
    const ProcessResult result =
        run_process(shell, {"-c", "pwd; echo oops >&2; exit 3"}, {folder.path()});
    CHECK(result.status == 3);
    CHECK(result.output == fs::canonical(folder.path()).string() + "\noops\n");
    CHECK_THROWS_WITH(run_checked(shell, {"-c", "echo oops; exit 3"}), Contains("status 3:\noops"));
}

TEST_CASE("A missing program is named with its package") {
    CHECK_THROWS_MATCHES(run_process({"satlin-absent", "some-package"}, {}), LimitError,
                         Catch::Message("satlin-absent is not installed; on Debian or Ubuntu: "
                                        "sudo apt install some-package"));
}

TEST_CASE("A time limit ends a program, even if its child keeps the output open") {
    const ScratchDir folder;
    const ProcessResult result =
        run_process(shell, {"-c", "sleep 0.5 & wait; touch late"}, {folder.path(), 50ms});
    CHECK(result.timed_out);
    std::this_thread::sleep_for(700ms);
    CHECK(entries(folder.path()) == 0);
}

TEST_CASE("A request to stop ends the program that is running") {
    std::stop_source source;
    const Context context{.stop = source.get_token()};
    const ContextScope scope(context);
    const std::jthread user([&] {
        std::this_thread::sleep_for(50ms);
        source.request_stop();
    });
    CHECK_THROWS_AS(run_process({"sleep", "coreutils"}, {"1000"}), Cancelled);
}

TEST_CASE_METHOD(OwnCache, "The cache builds an entry once, however many want it") {
    std::atomic<int> builds = 0;
    const auto want = [&] {
        return cached("test", CacheKey().add("a").add("bc"), [&](const fs::path& draft) {
            ++builds;
            std::this_thread::sleep_for(50ms);
            write_file(draft / "result", "42");
        });
    };
    auto other = std::async(std::launch::async, want);
    const fs::path entry = want();
    CHECK(other.get() == entry);
    CHECK(builds == 1);
    CHECK(fs::file_size(entry / "result") == 2);
    CHECK(entries(folder.path()) == 1);
    CHECK(CacheKey().add("a").add("bc").digest() != CacheKey().add("ab").add("c").digest());
}

TEST_CASE_METHOD(OwnCache, "A build that fails or was killed leaves no entry") {
    const auto fail = [](const fs::path& draft) {
        write_file(draft / "half", "");
        throw LimitError("failed");
    };
    CHECK_THROWS_AS(cached("test", {}, fail), LimitError);
    CHECK(entries(folder.path()) == 0);

    fs::create_directories(folder.path() / ("test-" + CacheKey().digest() + ".part") / "killed");
    CHECK_FALSE(fs::exists(cached("test", {}, [](const fs::path&) {}) / "half"));
    CHECK(entries(folder.path()) == 1);
}

TEST_CASE_METHOD(OwnCache, "A damaged entry is built again") {
    int builds = 0;
    const auto want = [&] {
        return cached("test", {}, [&](const fs::path& draft) {
            ++builds;
            fs::create_directory(draft / "inner");
            write_file(draft / "inner/image", "1234");
        });
    };
    const fs::path image = want() / "inner/image";
    const int damage = GENERATE(0, 1, 2, 3);
    if (damage == 0) fs::resize_file(image, 2);
    if (damage == 1) write_file(image, "1244");
    if (damage == 2) fs::remove(image);
    if (damage == 3) fs::resize_file(want() / ".manifest", 0);
    want();
    CHECK(read_bytes(want() / "inner/image") == "1234");
    CHECK(builds == 2);
}

TEST_CASE("A replaced file keeps its mode, and an open descriptor what it holds") {
    const ScratchDir folder;
    const fs::path path = folder.path() / "private";
    write_file(path, "a");
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    write_file(path, "b");
    CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

    std::FILE* const log = std::fopen(path.c_str(), "a");
    write_file(fmt::format("/dev/fd/{}", fileno(log)), "c");
    std::fclose(log);
    CHECK(read_bytes(path) == "bc");
}

TEST_CASE_METHOD(OwnCache, "A build clears away the entries that have long gone unused") {
    const auto entry = [](const char* key) {
        return cached("test", CacheKey().add(key), [](auto&) {});
    };
    const fs::path unused = entry("unused");
    const fs::path used = entry("used");
    const fs::path notes = folder.path() / "notes";
    write_file(notes, "mine");
    for (const fs::path& path : {unused, used, notes}) {
        fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::days(40));
    }
    entry("used");
    entry("new");
    CHECK_FALSE(fs::exists(unused));
    CHECK(fs::exists(used));
    CHECK(fs::exists(notes));
}

TEST_CASE("A set of files is written whole or not at all") {
    const ScratchDir folder;
    const std::vector<EmittedFile> files{{"a", "1"}, {"b", "22"}};
    CHECK(fs::file_size(write_files(folder.path() / "new" / "deep", files).at(1)) == 2);

    fs::create_directories(folder.path() / "blocked" / "b");
    CHECK_THROWS_AS(write_files(folder.path() / "blocked", files), InputError);
    CHECK(entries(folder.path() / "blocked") == 1);
}

}  // namespace
}  // namespace satlin
