#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace satlin {

/// JSON as it was written. Unlike the library's own tree it keeps places, repeated keys, and the
/// digits of numbers.
struct JsonValue {
    enum class Kind : std::uint8_t { null, boolean, number, string, list, object };

    Kind kind = Kind::null;
    std::size_t offset = 0;
    /// Its key, in an object.
    std::string key;
    /// Of a number or a string.
    std::string text;
    std::vector<JsonValue> items;
};

JsonValue parse_json(std::string_view text, const std::string& file);

/// The text in quotes, escaped. Throws InputError unless it is UTF-8.
std::string json_string(const std::string& text);

}  // namespace satlin
