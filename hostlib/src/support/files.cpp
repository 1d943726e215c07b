#include "support/files.hpp"

#include <cerrno>
#include <cstring>
#include <random>

#include "satlin/support/error.hpp"
#include "support/unfinished.hpp"

namespace satlin {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path) : path_(path) {
    std::error_code unknown;
    const fs::file_status status = fs::status(path, unknown);
    if (fs::is_regular_file(status)) path_ = fs::canonical(path);
    if (fs::is_regular_file(status) || !fs::exists(status)) {
        draft_ = fmt::format("{}.{:08x}.part", path_.string(), std::random_device()());
    }
    stream_.open(draft_.empty() ? path_ : draft_, std::ios::binary);
    if (!stream_) throw InputError("{}: cannot write: {}", path.string(), std::strerror(errno));
    if (!draft_.empty()) unfinished::remember(draft_.c_str());
}

OutputFile::~OutputFile() {
    if (draft_.empty()) return;
    std::error_code already_gone;
    fs::remove(draft_, already_gone);
    unfinished::forget(draft_.c_str());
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
