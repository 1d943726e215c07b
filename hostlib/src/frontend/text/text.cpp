#include "frontend/text/text.hpp"

#include <utf8.h>

#include <algorithm>
#include <charconv>

namespace satlin {
namespace {

bool is_white_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

bool continues_character(char c) {
    return (c & 0xC0) == 0x80;
}

}  // namespace

bool is_whole_number(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::uint32_t parse_count(std::string_view text) {
    std::uint32_t count = 0;
    if (!is_whole_number(text) ||
        std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc()) {
        throw InputError("expected a whole number below 2^32, not {}", in_quotes(text));
    }
    return count;
}

void check_version(std::string_view version) {
    if (version == "1") return;
    throw InputError("unknown format version {}: this satlin reads version 1", in_quotes(version));
}

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_white_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_white_space(text.back())) text.remove_suffix(1);
    return text;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
    }
    return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
        pieces.push_back(text.substr(start, text.find(separator, start) - start));
    }
    return pieces;
}

std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
        words.emplace_back(text.begin(), std::ranges::find_if(text, is_white_space));
    }
    return words;
}

std::vector<std::string_view> split_characters(std::string_view text) {
    if (!utf8::is_valid(text.begin(), text.end())) throw InputError("the text is not UTF-8");
    std::vector<std::string_view> characters;
    for (const char* next = text.begin(); next != text.end();) {
        const char* const start = next;
        utf8::unchecked::next(next);
        characters.emplace_back(start, next);
    }
    return characters;
}

std::string in_quotes(std::string_view text) {
    std::size_t length = std::min<std::size_t>(text.size(), 60);
    while (length > 0 && length < text.size() && continues_character(text[length])) --length;
    std::string shown = "'";
    for (const unsigned char c : text.substr(0, length)) {
        shown += c < ' ' ? fmt::format("\\x{:02x}", c) : std::string(1, c);
    }
    return shown + (length < text.size() ? "...'" : "'");
}

Position position_in(std::string_view text, std::size_t offset, const std::string& file) {
    const std::string_view before = text.substr(0, offset);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    return {file, static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
            line.size() - std::ranges::count_if(line, continues_character) + 1};
}

}  // namespace satlin
