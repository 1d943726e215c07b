#include "satlin/support/files.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <random>

#include "satlin/support/error.hpp"

namespace satlin {

namespace fs = std::filesystem;

namespace {

/// The names of unfinished files, in a form that a signal handler may read.
std::array<std::atomic<const char*>, 256> drafts;

void replace_draft(const char* old_name, const char* new_name) {
    for (std::atomic<const char*>& slot : drafts) {
        const char* expected = old_name;
        if (slot.compare_exchange_strong(expected, new_name)) return;
    }
}

void remove_drafts_and_end(int signal) {
    for (const std::atomic<const char*>& slot : drafts) {
        if (const char* name = slot.load()) unlink(name);
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

void remove_drafts_on_signals() {
    for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
        if (std::signal(signal, remove_drafts_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
    std::error_code unknown;
    const fs::file_status status = fs::status(path, unknown);
    if (fs::is_regular_file(status)) path_ = fs::canonical(path);
    if (fs::is_regular_file(status) || !fs::exists(status)) {
        draft_ = fmt::format("{}.{:08x}.part", path_.string(), std::random_device()());
    }
    stream_.open(draft_.empty() ? path_ : draft_, std::ios::binary);
    if (!stream_) throw InputError("{}: cannot write: {}", path.string(), std::strerror(errno));
    if (!draft_.empty()) replace_draft(nullptr, draft_.c_str());
}

OutputFile::~OutputFile() {
    if (draft_.empty()) return;
    std::error_code already_gone;
    fs::remove(draft_, already_gone);
    replace_draft(draft_.c_str(), nullptr);
}

void OutputFile::commit() {
    stream_.close();
    if (!stream_) throw LimitError("{}: cannot write: {}", path_.string(), std::strerror(errno));
    if (!draft_.empty()) fs::rename(draft_, path_);
}

void write_file(const fs::path& path, std::string_view text) {
    OutputFile file(path);
    file.stream() << text;
    file.commit();
}

}  // namespace satlin
