#pragma once

#include <iosfwd>
#include <nlohmann/json.hpp>
#include <string_view>

#include "interval.hpp"

namespace verifier {

using Json = nlohmann::ordered_json;

/// No width or shift is larger.
inline constexpr std::int64_t most_bits = 1 << 19;

/// Refuses a field that is given twice, and a file that is too large or too deeply nested.
Json parse(std::istream& file);

/// Throws a Refusal of the form: the NOUN "TEXT" CAUSE.
[[noreturn]] void refuse(const std::string& noun, const std::string& text, const char* cause);
/// Refuses any field but these and `name`, since a reader would take it for part of the claim.
void allow_fields(const Json& object, const std::vector<std::string_view>& names);
/// Refuses anything but a list of this length.
void require_length(const Json& list, std::size_t length);

/// A JSON number, or a string such as "-3/4", "0.125" or "1e-3".
Exact exact_of(const Json& number);
std::int64_t integer_of(const Json& number, std::int64_t least, std::int64_t most);
/// A place in a list of this size.
std::size_t index_of(const Json& number, std::size_t size);
/// A number that is not negative.
Upper size_of(const Json& number);
/// The member `name`, which must be an array.
const Json::array_t& list_of(const Json& object, const char* name);
/// The member `name`, which must be `size` pairs of a low and a high end.
Box box_of(const Json& object, const char* name, std::size_t size);

/// Refuses a witness that asks for about this many multiplications, if that is too many.
void limit_work(double work);

}  // namespace verifier
