#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string_view>

#include "support/unfinished.hpp"

namespace satlin {

/// Whether the name is `-`, or any name of the file that standard output goes to.
bool is_standard_output(const std::filesystem::path& path);

/// A file that appears whole or not at all: it is written under another name until `commit`.
/// It keeps the mode of the file that it replaces. Standard output, a device, a pipe or an open
/// descriptor is written directly, after what it already holds.
class OutputFile {
public:
    explicit OutputFile(const std::filesystem::path& path);

    std::ostream& stream() { return stream_; }
    void commit();

private:
    std::filesystem::path path_;
    std::filesystem::path draft_;
    std::optional<Unfinished> removal_;
    std::filebuf file_;
    std::ostream stream_{&file_};
};

/// Makes Ctrl-C and other requests to end delete unfinished files first. For a program's `main`.
void remove_drafts_on_signals();

void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace satlin
