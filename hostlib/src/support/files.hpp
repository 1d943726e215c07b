#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace satlin {

/// A file that appears whole or not at all: it is written under another name until `commit`.
/// A device or a pipe, such as /dev/stdout, is written directly.
class OutputFile {
public:
    explicit OutputFile(const std::filesystem::path& path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    std::ostream& stream() { return stream_; }
    void commit();

private:
    std::filesystem::path path_;
    std::filesystem::path draft_;
    std::ofstream stream_;
};

/// Makes Ctrl-C and other requests to end delete unfinished files first. For a program's `main`.
void remove_drafts_on_signals();

void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace satlin
