#include "console.hpp"

#include <fmt/format.h>

#include <cstring>

namespace satlin::cli {
namespace {

constexpr std::size_t max_shown = 1000;

std::string label(std::string key) {
    std::ranges::replace(key, '_', ' ');
    return key;
}

std::string text_of(const Json& value) {
    if (value.is_string()) return value;
    if (value.is_boolean()) return value ? "yes" : "no";
    if (value.is_number_float()) return fmt::to_string(value.get<double>());
    if (value.is_number()) return value.dump();
    if (value.contains("needed")) {
        return fmt::format("{} of {} {}", text_of(value["needed"]), text_of(value["available"]),
                           label(value["key"]));
    }
    std::vector<std::string> parts;
    for (const auto& [key, item] : value.items())
        parts.push_back(value.is_object() ? label(key) + " " + text_of(item) : text_of(item));
    if (parts.empty()) return "none";
    return fmt::to_string(fmt::join(parts, value.is_array() && value[0].is_object() ? "; " : ", "));
}

void print_field(std::FILE* out, const std::string& key, const std::string& value) {
    if (value.size() <= max_shown || key.starts_with("replay"))
        return fmt::print(out, "{}: {}\n", label(key), value);
    std::size_t end = max_shown / 10;
    while ((value[end] & 0xc0) == 0x80) ++end;  // Keeps a UTF-8 character whole.
    fmt::print(out, "{}: {}... (--json gives all {} bytes)\n", label(key), value.substr(0, end),
               value.size());
}

/// A row for each object, and a column for each key that any of them has.
void print_table(std::FILE* out, const std::string& title, const Json& objects) {
    std::vector<std::string> keys;
    for (const Json& object : objects) {
        for (const auto& item : object.items())
            if (std::ranges::count(keys, item.key()) == 0) keys.push_back(item.key());
    }
    // These are too long for a column.
    for (const char* key : {"found", "tested_versions", "title", "witness"}) std::erase(keys, key);
    std::vector<std::vector<std::string>> rows(1);
    for (const std::string& key : keys)
        rows[0].push_back(label(key != "name" ? key : title == "targets" ? "estimates" : title));
    for (const Json& object : objects) {
        std::vector<std::string>& row = rows.emplace_back();
        for (const std::string& key : keys)
            row.push_back(object.contains(key) ? text_of(object[key]) : "-");
    }
    std::vector<std::size_t> widths(keys.size());
    for (const std::vector<std::string>& row : rows)
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    fmt::print(out, "\n");
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t i = 0; i + 1 < row.size(); ++i)
            fmt::print(out, "{:<{}}  ", row[i], widths[i]);
        fmt::print(out, "{}\n", row.back());
    }
}

/// "key: value" lines first, and then a table for each list of objects.
void print_text(std::FILE* out, const Json& fields) {
    Json tables = Json::object();
    for (const auto& [key, value] : fields.items()) {
        if (key == "files") {
            for (const Json& file : value) fmt::print(out, "wrote {}\n", text_of(file));
        } else if (key == "links") {
            for (const Json& link : value) {
                fmt::print(out, "{}: {}. {}\n", text_of(link["link"]), text_of(link["verdict"]),
                           text_of(link["method"]));
            }
        } else if (key == "counterexample") {
            for (const auto& [name, item] : value.items())
                if (name == "input" ? item.is_string() : !item.empty())
                    print_field(out, name, text_of(item));
        } else if (key == "values" || (key == "outputs" && value.is_object())) {
            for (const auto& [name, item] : value.items())
                tables[key].push_back({{"name", name}, {"value", item}});
        } else if (value.is_array() && !value.empty() && value[0].is_object()) {
            tables[key] = value;
        } else if (key == "status" && fields.contains("stopped_at")) {
            print_field(out, key, "finished at " + text_of(fields["stopped_at"]));
        } else if (key != "exact" && key != "stopped_at") {
            print_field(out, key, text_of(value));
        }
    }
    for (const auto& [title, objects] : tables.items()) print_table(out, title, objects);
}

}  // namespace

std::string flag_for(std::string name) {
    std::ranges::replace(name, '_', '-');
    return "--" + name;
}

Context Console::context() {
    const auto on_note = [this](const std::string& text) {
        const auto paused = progress.pause();
        fmt::print(stderr, "satlin: note: {}\n", spelled(text));
    };
    return {on_note, [this](const Progress& latest) { progress.update(latest); }};
}

void Console::trace(const std::string& line) {
    if (is_json) return trace_.push_back(line);
    const auto paused = progress.pause();
    fmt::print(out, "{}\n", line);
}

void Console::add_trace(Json& fields) {
    if (!trace_.is_null()) fields["trace"] = std::move(trace_);
}

Outcome Console::print(Result result) {
    progress.stop();
    Json& fields = result.fields;
    spell_fields(fields);
    if (is_json) {
        add_trace(fields);
        fmt::print(out, "{}\n", fields.dump(-1, ' ', false, Json::error_handler_t::replace));
    } else {
        for (const std::string& key : hidden) fields.erase(key);
        if (fields.erase("can_accept") > 0) fields.erase("accepted");
        print_text(out, fields);
    }
    if (std::fflush(out) == 0) return result.outcome;
    return fail(LimitError("cannot write the result: {}", std::strerror(errno)));
}

Outcome Console::fail(const Error& error) {
    progress.stop();
    fmt::print(stderr, "satlin: {}\n", spelled(error.what()));
    const Result failure = describe(error);
    if (is_json && failure.outcome == Outcome::refuted) {
        Result object{{{"unmet", spelled(error.what())}, {"advice", failure.fields["advice"]}}};
        if (app_.got_subcommand("check")) object.fields["verdict"] = "unknown";
        print(object);
    }
    return failure.outcome;
}

std::string Console::spelled(const std::string& message) const {
    return spell_options(message, [&](const std::string& name, const std::string& value) {
        const std::string flag = flag_for(name);
        const auto has_it = [&](const CLI::App* command) {
            return command->get_option_no_throw(flag) != nullptr;
        };
        if (app_.get_subcommands(has_it).empty()) return std::optional<std::string>();
        return std::optional(value.empty() ? flag : flag + " " + value);
    });
}

/// Only these fields hold the library's own sentences. Others may hold the user's text.
void Console::spell_fields(Json& fields) const {
    for (Json& list : fields) {
        if (!list.is_array()) continue;
        for (Json& item : list) {
            for (const char* key : {"method", "growth", "reason", "purpose", "unavailable"})
                if (item.contains(key)) item[key] = spelled(item[key]);
        }
    }
}

}  // namespace satlin::cli
