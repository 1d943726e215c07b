#include "frontend/text/json_tree.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "frontend/text/text.hpp"
#include "satlin/net/builder.hpp"

namespace satlin {
namespace {

using Json = nlohmann::json;
using Kind = JsonValue::Kind;

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_values = 10'000'000;

/// Tells how far the parser has read, which its events do not.
class WatchedText : public std::stringbuf {
public:
    explicit WatchedText(std::string_view text) : std::stringbuf(std::string(text), std::ios::in) {}
    std::size_t last_read() const { return std::max<std::ptrdiff_t>(gptr() - eback() - 1, 0); }
};

/// Takes the events of the library's SAX parser. Unless it `keeps` them, it only checks the limits.
class TreeBuilder {
public:
    TreeBuilder(const WatchedText& text, bool keeps) : text_(text), keeps_(keeps) {}

    JsonValue& root() { return open_.front().items.front(); }

    bool null() { return add(Kind::null, {}); }
    bool boolean(bool /*value*/) { return add(Kind::boolean, {}); }
    bool number_integer(std::int64_t value) { return add(Kind::number, std::to_string(value)); }
    bool number_unsigned(std::uint64_t value) { return add(Kind::number, std::to_string(value)); }
    bool number_float(double /*value*/, const std::string& text) { return add(Kind::number, text); }
    bool string(const std::string& text) { return add(Kind::string, text); }
    bool binary(const Json::binary_t& /*value*/) { return false; }
    bool start_object(std::size_t /*size*/) { return open(Kind::object); }
    bool start_array(std::size_t /*size*/) { return open(Kind::list); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(const std::string& key) {
        key_ = key;
        return true;
    }

    bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                     const Json::exception& error) {
        // The library's message begins with its own error code and position.
        std::string_view cause = error.what();
        const std::size_t dash = cause.find(" - ");
        cause.remove_prefix(dash != cause.npos ? dash + 3 : cause.find(' ') + 1);
        throw InputError("bad JSON: {}", cause.substr(0, 200));
    }

private:
    JsonValue make(Kind kind, std::string text) {
        if (++count_ > max_values) throw LimitError("JSON may hold at most {} values", max_values);
        return {kind, text_.last_read(), std::move(key_), std::move(text)};
    }

    bool add(Kind kind, std::string text) {
        JsonValue value = make(kind, std::move(text));
        if (keeps_) open_.back().items.push_back(std::move(value));
        return true;
    }

    bool open(Kind kind) {
        if (open_.size() > max_depth) throw LimitError("JSON may nest at most {} deep", max_depth);
        // An object in one of the root's lists is an input, a neuron or a let.
        if (open_.size() == 3) check_signal_count(++listed_objects_);
        open_.push_back(make(kind, {}));
        return true;
    }

    bool close() {
        if (keeps_) open_[open_.size() - 2].items.push_back(std::move(open_.back()));
        open_.pop_back();
        return true;
    }

    const WatchedText& text_;
    bool keeps_;
    /// The lists and objects not yet closed, inside a holder for the root.
    std::vector<JsonValue> open_{1};
    std::string key_;
    std::size_t count_ = 0;
    std::size_t listed_objects_ = 0;
};

JsonValue parse(std::string_view text, const std::string& file, bool keeps) {
    WatchedText watched(text);
    std::istream stream(&watched);
    TreeBuilder builder(watched, keeps);
    with_position([&] { return position_in(text, watched.last_read(), file); },
                  [&] { return Json::sax_parse(stream, &builder); });
    return keeps ? std::move(builder.root()) : JsonValue{};
}

}  // namespace

JsonValue parse_json(std::string_view text, const std::string& file) {
    const auto count = [&](char mark) -> std::size_t { return std::ranges::count(text, mark); };
    const std::size_t objects = count('{');
    if (objects > max_signals || objects + count('[') + count(',') >= max_values)
        parse(text, file, false);
    return parse(text, file, true);
}

std::string json_string(const std::string& text) {
    // A net may have millions of names, and the library is slow to start on each.
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) return '"' + text + '"';
    try {
        return Json(text).dump();
    } catch (const Json::type_error&) {
        throw InputError("JSON cannot hold {}, which is not UTF-8", in_quotes(text));
    }
}

}  // namespace satlin
