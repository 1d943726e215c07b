#include "driver/record.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/names.hpp"
#include "frontend/text/number_text.hpp"
#include "satlin/compilation.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view record_suffix = "_source.json";

/// Visits those that decide a Datapath.
template <typename Visit>
void for_settings(Settings& settings, const Visit& visit) {
    visit("error", settings.error);
    visit("ticks", settings.ticks);
    visit("cells", settings.cells);
    visit("input_range", settings.input_range);
    visit("input_bits", settings.input_bits);
    visit("bits", settings.bits);
    visit("flat", settings.flat);
    visit("calibrate", settings.calibrate);
    visit("coefficients", settings.coefficients);
    visit("outputs", settings.outputs);
    visit("states", settings.states);
    visit("time_axis", settings.time_axis);
    visit("input", settings.input);
    visit("construction", settings.construction);
    visit("printed_base", settings.printed_base);
    visit("lines", settings.lines);
    visit("universal", settings.universal);
    visit("digits", settings.digits);
    visit("register_bits", settings.register_bits);
}

/// A setting that is not given is null.
template <typename Value>
Json recorded(const Value& value) {
    if constexpr (std::is_same_v<Value, bool>) {
        return value ? Json(true) : Json();
    } else if constexpr (std::is_same_v<Value, Rational>) {
        return format_fraction(value);
    } else if constexpr (std::is_same_v<Value, Range>) {
        return Json::array({recorded(value.low), recorded(value.high)});
    } else if constexpr (requires { value.has_value(); }) {
        return value ? recorded(*value) : Json();
    } else if constexpr (requires(Value list) { list.emplace_back(); }) {
        Json list;
        for (const auto& item : value) list.push_back(recorded(item));
        return list;
    } else {
        return value;
    }
}

template <typename Value>
void recall(const Json& field, Value& value) {
    if constexpr (std::is_same_v<Value, Rational>) {
        value = parse_rational(field.get<std::string>());
    } else if constexpr (std::is_same_v<Value, Range>) {
        recall(field.at(0), value.low);
        recall(field.at(1), value.high);
    } else if constexpr (requires { value.has_value(); }) {
        recall(field, value.emplace());
    } else if constexpr (requires { value.emplace_back(); }) {
        for (const Json& item : field) recall(item, value.emplace_back());
    } else {
        value = field.get<Value>();
    }
}

std::string record_name(const std::string& name) {
    return Identifiers().claim(name).append(record_suffix);
}

/// That of the core with this name, or else the folder's only one.
std::optional<fs::path> find_record(const fs::path& folder,
                                    const std::optional<std::string>& name) {
    std::vector<std::string> found;
    std::error_code no_folder;
    for (const auto& entry : fs::directory_iterator(folder, no_folder)) {
        const std::string file = entry.path().filename();
        if (name ? file == record_name(*name) : file.ends_with(record_suffix))
            found.push_back(file);
    }
    if (found.size() > 1)
        throw InputError("{} has several cores; `name` picks one", folder.string());
    return found.empty() ? std::nullopt : std::optional(folder / found[0]);
}

}  // namespace

EmittedFile emit_record(const std::string& name, const std::string& source,
                        const Settings& settings) {
    Json record{
        {"source", fs::path(source).filename()}, {"name", name}, {"options", Json::object()}};
    Settings given = settings;
    for_settings(given, [&](const char* key, const auto& value) {
        if (Json field = recorded(value); !field.is_null())
            record["options"][key] = std::move(field);
    });
    return {record_name(name), record.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"};
}

bool apply_record(CheckRequest& request, Settings& settings) {
    const std::optional<fs::path> file =
        request.rtl_dir ? find_record(*request.rtl_dir, request.name) : std::nullopt;
    if (!file) return false;
    const bool lacks_name = !request.name;
    std::vector<std::string> taken;
    try {
        const Json record = Json::parse(read_text_file(*file));
        if (lacks_name) request.name = record.at("name");
        for_settings(settings, [&](const std::string& key, auto& value) {
            const Json emitted = record.at("options").value(key, Json());
            if (emitted.is_null()) return;
            if (recorded(value).is_null()) {
                recall(emitted, value);
                if (!recorded(value).is_null()) taken.push_back("`" + key + "`");
            } else if (recorded(value) != emitted &&
                       key != "calibrate") {  // Its file may have moved.
                throw InputError("{}: the RTL was emitted with `{}` as {}, and not {}",
                                 file->string(), key, emitted.dump(), recorded(value).dump());
            }
        });
    } catch (const Json::exception&) {
        throw InputError("{}: this is not a record that satlin wrote", file->string());
    }
    if (!taken.empty())
        note(fmt::format("taking {} from {}", fmt::join(taken, ", "), file->string()));
    return lacks_name || !taken.empty();
}

}  // namespace satlin
