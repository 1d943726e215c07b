#include "support/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <nettle/sha2.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days unused_lifetime{30};
/// In each entry: a line for each file, with its digest and name, and then an empty line.
constexpr std::string_view manifest_name = ".manifest";

std::string sha256(std::istream&& bytes) {
    sha256_ctx hash{};
    sha256_init(&hash);
    std::array<char, 1 << 14> block{};
    while (bytes.read(block.data(), block.size()).gcount() > 0)
        sha256_update(&hash, bytes.gcount(), reinterpret_cast<const std::uint8_t*>(block.data()));
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&hash, digest.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string manifest_line(const fs::path& entry, const fs::path& name) {
    std::ifstream file(entry / name, std::ios::binary);
    const bool is_program = access((entry / name).c_str(), X_OK) == 0;
    return !file ? "" : sha256(std::move(file)) + (is_program ? '*' : ' ') + name.string();
}

void write_manifest(const fs::path& entry) {
    std::string text;
    for (const fs::path& file : fs::recursive_directory_iterator(entry)) {
        if (fs::is_regular_file(file))
            text += manifest_line(entry, file.lexically_relative(entry)) + '\n';
    }
    write_file(entry / manifest_name, text + '\n');
}

bool is_intact(const fs::path& entry) {
    constexpr std::size_t name_start = 2 * SHA256_DIGEST_SIZE + 1;
    std::ifstream manifest(entry / manifest_name);
    for (std::string line; std::getline(manifest, line);) {
        if (line.empty()) return true;
        if (line.size() <= name_start || line != manifest_line(entry, line.substr(name_start)))
            break;
    }
    return false;
}

/// The right to build one entry, in a folder of drafts. The system takes the lock back from a
/// process that dies, and the next holder clears away what it left.
class BuildLock {
public:
    explicit BuildLock(fs::path folder) : folder_(std::move(folder)) {
        // Its last holder removes the folder, so a lock counts only if the folder is still there.
        while (!lock()) close(lock_);
    }
    BuildLock(const BuildLock&) = delete;
    BuildLock& operator=(const BuildLock&) = delete;
    ~BuildLock() {
        std::error_code left_for_the_next;
        fs::remove_all(folder_, left_for_the_next);
        close(lock_);
    }

    /// The name is new, since a killed build's compiler may still be writing in the last draft.
    fs::path new_draft() const {
        fs::path draft = folder_ / fmt::format("{:08x}", std::random_device()());
        fs::create_directory(draft);
        return draft;
    }

private:
    bool lock() {
        std::error_code failure;
        fs::create_directories(folder_, failure);
        if (failure) refuse(failure.message());
        lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (lock_ < 0 && errno == ENOENT) return false;
        if (lock_ < 0) refuse(std::strerror(errno));
        while (flock(lock_, LOCK_EX) != 0 && errno == EINTR) continue;
        struct stat held {};
        struct stat named {};
        return fstat(lock_, &held) == 0 && stat(folder_.c_str(), &named) == 0 &&
               held.st_ino == named.st_ino;
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        throw LimitError("{}: cannot write the cache: {}; set SATLIN_CACHE to another folder",
                         folder_.parent_path().string(), cause);
    }

    fs::path folder_;
    int lock_ = -1;
};

/// Removes the entries, and the drafts of killed builds, that no run has used for a long time.
void remove_unused(const fs::path& folder) {
    const auto long_ago = fs::file_time_type::clock::now() - unused_lifetime;
    // The folder may hold the user's own files too.
    const auto is_ours = [](const std::string& stem) {
        const std::size_t dash = stem.find_last_not_of("0123456789abcdef");
        return dash != stem.npos && stem[dash] == '-' &&
               stem.size() - dash - 1 == 2 * SHA256_DIGEST_SIZE;
    };
    std::error_code failure;
    for (const fs::path& entry : fs::directory_iterator(folder, failure)) {
        if (fs::last_write_time(entry, failure) > long_ago || failure || !is_ours(entry.stem())) {
            continue;
        }
        // Under its own name, an entry is whole or absent.
        const fs::path doomed = fs::path(entry).replace_extension(".old");
        fs::rename(entry, doomed, failure);
        fs::remove_all(doomed, failure);
    }
}

fs::path from_environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

}  // namespace

fs::path cache_folder() {
    if (!current_context().cache.empty()) return fs::absolute(current_context().cache);
    if (const fs::path own = from_environment("SATLIN_CACHE"); !own.empty()) {
        return fs::absolute(own);
    }
    if (const fs::path xdg = from_environment("XDG_CACHE_HOME"); xdg.is_absolute()) {
        return xdg / "satlin";
    }
    if (const fs::path home = from_environment("HOME"); home.is_absolute()) {
        return home / ".cache" / "satlin";
    }
    throw LimitError("there is no home folder to keep the cache in; set SATLIN_CACHE");
}

CacheKey& CacheKey::add(std::string_view part) {
    parts_ += fmt::format("{}:{}", part.size(), part);
    return *this;
}

CacheKey& CacheKey::add_tool(const Tool& tool) {
    const fs::path program = fs::canonical(find_tool(tool));
    return add(fmt::format("{} {} {}", program.string(), fs::file_size(program),
                           fs::last_write_time(program).time_since_epoch().count()));
}

std::string CacheKey::digest() const {
    return sha256(std::istringstream(parts_));
}

fs::path cached(std::string_view kind, const CacheKey& key,
                const std::function<void(const fs::path&)>& build) {
    fs::path entry = cache_folder() / fmt::format("{}-{}", kind, key.digest());
    std::error_code absent;
    fs::last_write_time(entry, fs::file_time_type::clock::now(), absent);
    if (is_intact(entry)) return entry;

    remove_unused(entry.parent_path());
    const BuildLock lock(entry.string() + ".part");
    if (is_intact(entry)) return entry;
    const fs::path draft = lock.new_draft();
    build(draft);
    write_manifest(draft);
    if (!is_intact(entry)) fs::remove_all(entry, absent);
    // Where the file system has no locks, another process may have finished first.
    std::error_code failure;
    fs::rename(draft, entry, failure);
    if (!fs::is_directory(entry, absent)) {
        throw LimitError("{}: cannot write: {}", entry.string(), failure.message());
    }
    return entry;
}

}  // namespace satlin
