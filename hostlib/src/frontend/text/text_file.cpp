#include "satlin/formats/text_file.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;

std::string from_utf16(std::string bytes, const fs::path& path) {
    std::string text(bytes.size() * 2, '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
    if (unread != 0) throw InputError("{}: the file is not valid UTF-16", path.string());
    text.resize(text.size() - room);
    return text;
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
        text = from_utf16(std::move(text), path);
    }
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    if (text.find('\0') != text.npos) {
        throw InputError("{}: the file is not UTF-8 text: it holds a zero byte", path.string());
    }
    unify_line_ends(text);
    return text;
}

}  // namespace satlin
