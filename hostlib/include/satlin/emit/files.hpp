#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace satlin {

struct EmittedFile {
    /// Relative to the folder that it will be written in.
    std::string name;
    std::string text;
};

/// A source file that the library carries, by its path in the checkout. It keeps its last name.
EmittedFile library_file(std::string_view path);

/// Writes the files into `folder`, which is made if need be, and returns their paths.
/// No file appears or changes until all have been written out.
std::vector<std::filesystem::path> write_files(const std::filesystem::path& folder,
                                               std::span<const EmittedFile> files);

}  // namespace satlin
