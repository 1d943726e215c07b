#include "satlin/formats/text_file.hpp"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "frontend/text/file_kind.hpp"
#include "frontend/text/text.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;

std::string from_utf16(const std::string& bytes, const fs::path& path) {
    const std::size_t high = bytes[0] == '\xFF' ? 1 : 0;
    std::u16string units(bytes.size() / 2, 0);
    for (std::size_t i = 0; i < units.size(); ++i)
        units[i] = (bytes[2 * i + high] & 0xFF) << 8 | (bytes[2 * i + 1 - high] & 0xFF);
    try {
        if (bytes.size() % 2 != 0) throw utf8::not_enough_room();
        return utf8::utf16to8(units);
    } catch (const utf8::exception&) {
        throw InputError("{}: the file is not valid UTF-16", path.string());
    }
}

void unify_line_ends(std::string& text) {
    std::size_t kept = std::min(text.find('\r'), text.size());
    for (std::size_t i = kept; i < text.size(); ++i) {
        if (text[i] == '\r' && text[i + 1] == '\n') continue;
        text[kept++] = text[i] == '\r' ? '\n' : text[i];
    }
    text.resize(kept);
}

}  // namespace

std::string_view file_kind(std::string_view start) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 16> marks{{
        {"RIFF", "a WAV sound"},
        {"RF64", "a WAV sound"},
        {"fLaC", "a FLAC sound"},
        {"OggS", "an Ogg sound"},
        {"ID3", "an MP3 sound"},
        {"\x93NUMPY", "a NumPy .npy array"},
        {"PK\3\4", "a ZIP archive, such as .xlsx, .npz or PyTorch's .pt"},
        {"\xD0\xCF\x11\xE0", "an Office document, such as .xls"},
        {"MATLAB", "a MATLAB .mat file"},
        {"\x89HDF", "an HDF5 file"},
        {"\x1F\x8B", "compressed with gzip"},
        {"PAR1", "a Parquet table"},
        {"%PDF", "a PDF document"},
        {"\x89PNG", "a PNG image"},
        {"\xFF\xFE", "UTF-16"},
        {"\xFE\xFF", "UTF-16"},
    }};
    if (start.empty()) return "empty";
    if (start.find('\0') == start.npos) return "text";
    for (const auto& [mark, kind] : marks) {
        if (start.starts_with(mark)) return kind;
    }
    return "binary";
}

bool is_spreadsheet_error(std::string_view text) {
    // Their names are translated, so only the shape is known: capitals, and then ! or ?.
    const std::size_t end = text.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return text.starts_with("#N/A") || text.starts_with("#NV") || text.starts_with("Err:5") ||
           (text.starts_with('#') && end > 2 && end != text.npos &&
            (text[end] == '!' || text[end] == '?'));
}

bool is_meant_as_number(std::string_view text) {
    constexpr std::array<std::string_view, 7> missing{"nan", "inf",  "-inf", "na",
                                                      "n/a", "null", "none"};
    if (text.starts_with(minus_sign)) text.remove_prefix(minus_sign.size());
    const std::string_view digits =
        text.substr(std::min(text.find_first_not_of("+-.,("), text.size()));
    const bool is_full_width = digits >= "\xEF\xBC\x90" && digits < "\xEF\xBC\x9A";
    return (!digits.empty() && is_digit(digits[0])) || is_full_width ||
           is_spreadsheet_error(text) ||
           (text.size() <= 4 && std::ranges::count(missing, lower_case(text)) > 0);
}

std::ifstream open_input(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw InputError("{}: cannot read: {}", path.string(), std::strerror(errno));
    if (fs::is_directory(path)) throw InputError("{}: is a folder, not a file", path.string());
    return file;
}

std::string read_bytes(const fs::path& path, std::size_t limit) {
    std::ifstream file = open_input(path);
    const std::size_t known_size = fs::is_regular_file(path) ? fs::file_size(path) : 0;
    std::string bytes;
    std::array<char, 1 << 16> block;
    while (file && known_size <= limit && bytes.size() <= limit) {
        file.read(block.data(), block.size());
        bytes.append(block.data(), file.gcount());
    }
    if (std::max(known_size, bytes.size()) > limit) {
        throw LimitError("{}: the file is past the limit of {} bytes", path.string(), limit);
    }
    if (file.bad()) throw InputError("{}: cannot read: {}", path.string(), std::strerror(errno));
    return bytes;
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
    std::string text = read_bytes(path, limit);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        text = from_utf16(text, path);
    }
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    if (text.find('\0') != text.npos) {
        throw InputError("{}: the file is {}, not UTF-8 text", path.string(), file_kind(text));
    }
    unify_line_ends(text);
    return text;
}

}  // namespace satlin
