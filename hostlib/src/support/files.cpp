#include "support/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iostream>
#include <random>

#include "satlin/support/error.hpp"

namespace satlin {

namespace fs = std::filesystem;

bool is_standard_output(const fs::path& path) {
    struct stat named {};
    struct stat output {};
    return path == "-" || (path != "/dev/null" && stat(path.c_str(), &named) == 0 &&
                           fstat(STDOUT_FILENO, &output) == 0 && named.st_dev == output.st_dev &&
                           named.st_ino == output.st_ino);
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
    if (is_standard_output(path)) {
        stream_.rdbuf(std::cout.rdbuf());
        return;
    }
    const auto refuse = [&] {
        throw InputError("{}: cannot write: {}", path.string(), std::strerror(errno));
    };
    std::error_code unknown;
    const fs::file_status status = fs::status(path, unknown);
    const bool is_descriptor =
        path == "/dev/stderr" || fs::equivalent(path.parent_path(), "/dev/fd", unknown);
    if (is_descriptor || (fs::exists(status) && !fs::is_regular_file(status))) {
        if (file_.open(path, std::ios::binary | std::ios::app) == nullptr) refuse();
        return;
    }
    if (fs::exists(status)) {
        if (access(path.c_str(), W_OK) != 0) refuse();
        path_ = fs::canonical(path);
    }
    draft_ = fmt::format("{}.{:08x}.part", path_.string(), std::random_device()());
    removal_.emplace([this] {
        std::error_code already_gone;
        fs::remove(draft_, already_gone);
    });
    if (file_.open(draft_, std::ios::binary | std::ios::out) == nullptr) refuse();
    // Before anything is written. Some file systems have no modes.
    if (fs::exists(status)) fs::permissions(draft_, status.permissions(), unknown);
}

void OutputFile::commit() {
    if (!stream_.flush() || (file_.is_open() && file_.close() == nullptr))
        throw LimitError("{}: cannot write: {}", path_.string(), std::strerror(errno));
    if (!draft_.empty()) fs::rename(draft_, path_);
}

void write_file(const fs::path& path, std::string_view text) {
    OutputFile file(path);
    file.stream() << text;
    file.commit();
}

}  // namespace satlin
