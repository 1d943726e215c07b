#pragma once

#include <filesystem>
#include <fstream>
#include <string>

namespace satlin {

inline constexpr std::size_t max_file_bytes = 256 << 20;

/// Opens a file or a pipe to read its bytes. Throws InputError with the cause.
std::ifstream open_input(const std::filesystem::path& path);

/// A whole file as it is. Throws LimitError past the limit.
std::string read_bytes(const std::filesystem::path& path, std::size_t limit = max_file_bytes);

/// A whole file as UTF-8, with no byte order mark and with every line ended by \n alone.
/// UTF-16 is known by its mark and decoded. A binary file is an InputError.
std::string read_text_file(const std::filesystem::path& path, std::size_t limit = max_file_bytes);

}  // namespace satlin
