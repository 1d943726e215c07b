#include "backend/verilog/user_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "backend/verilog/tool_error.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin::verilog {
namespace {

namespace fs = std::filesystem;

bool is_in_identifier(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::string_view leading_identifier(std::string_view text) {
    return {text.begin(), std::ranges::find_if_not(text, is_in_identifier)};
}

bool has(std::string_view text, std::string_view part) {
    return text.find(part) != text.npos;
}

/// The offset of a whole identifier that is not in a line's comment.
std::size_t find_identifier(std::string_view text, std::string_view name, std::size_t from = 0) {
    for (std::size_t at = from; (at = text.find(name, at)) != text.npos; ++at) {
        if (at > 0 && is_in_identifier(text[at - 1])) continue;
        const std::size_t line = text.rfind('\n', at) + 1;
        if (leading_identifier(text.substr(at)) == name && !has(text.substr(line, at - line), "//"))
            return at;
    }
    return text.npos;
}

/// Each module's name, as a view into the text.
std::vector<std::string_view> modules_in(std::string_view text) {
    constexpr std::string_view keyword = "module";
    std::vector<std::string_view> names;
    for (std::size_t at = 0; (at = find_identifier(text, keyword, at)) != text.npos;) {
        at = std::min(text.find_first_not_of(" \t\r\n", at + keyword.size()), text.size());
        names.push_back(leading_identifier(text.substr(at)));
    }
    return names;
}

/// The module that Yosys or Verilator cannot find, if that is the error. Both quote it first.
std::string_view missing_module(const ToolError& error) {
    const bool is_missing = error.says("not part of the design") ||
                            error.says("was not found in design") ||
                            error.says("Cannot find file containing module") ||
                            (error.cause.starts_with("Module '") && error.says("' not found"));
    if (!is_missing) return {};
    return leading_identifier(std::string_view(error.cause).substr(error.cause.find('\'') + 1));
}

struct WantedPort {
    ModulePort port;
    bool is_needed = true;
};

std::vector<WantedPort> core_ports(const Datapath& datapath) {
    std::vector<WantedPort> ports;
    for (const char* name : {"i_clk", "i_rst", "i_in_valid", "i_out_ready"})
        ports.push_back({{name, "input"}});
    for (const char* name : {"o_in_ready", "o_out_valid"}) ports.push_back({{name, "output"}});
    const SignalPorts signals(datapath);
    for (const SignalPort& input : signals.inputs)
        ports.push_back({{input.name, "input", input.width}});
    for (const SignalPort& output : signals.outputs)
        ports.push_back({{output.name, "output", output.width}});
    ports.push_back({{"o_halted", "output"}, datapath.net().halt.has_value()});
    ports.push_back({{"o_out_of_space", "output"}, false});
    for (const auto& [name, width] : {std::pair("i_peek", 1),
                                      {"i_peek_item", 32},
                                      {"i_peek_index", 32},
                                      {"i_write", 1},
                                      {"i_write_address", 32},
                                      {"i_write_data", 16}}) {
        ports.push_back({{name, "input", width}, false});
    }
    return ports;
}

std::string port_text(const ModulePort& port) {
    return fmt::format("an {} of {} bit{}", port.direction, port.width, port.width == 1 ? "" : "s");
}

}  // namespace

UserModule::UserModule(std::span<const std::string> names, const std::optional<std::string>& top) {
    for (const fs::path name : names) {
        const bool is_list = name.extension() == ".f";
        if (top_.empty()) top_ = top.value_or(name.stem().string() + (is_list ? "_core" : ""));
        is_list ? add_list(name) : add(name);
    }
    if (files_.empty()) throw InputError("`module` names no RTL file");
    if (top_.empty() || leading_identifier(top_) != top_)
        throw InputError("{} is not a module's name; `top` gives it", in_quotes(top_));
}

void UserModule::add(const fs::path& name) {
    const std::string path = fs::absolute(name).lexically_normal();
    if (std::ranges::count(files_, path, &File::path) == 0)
        files_.push_back({name.lexically_normal(), path, read_bytes(name)});
}

void UserModule::add_list(const fs::path& list) {
    const std::string text = read_text_file(list);
    Position where{list};
    for (std::string_view line : split(text, '\n')) {
        ++where.line;
        line = trimmed(line.substr(0, line.find(" //")));
        if (line.empty() || line.starts_with("//") || line.starts_with('#')) continue;
        with_position([&] { return where; },
                      [&] {
                          if (line.starts_with('+') || line.starts_with('-'))
                              throw InputError("a list can hold only files' names, one a line");
                          add(list.parent_path() / line);
                      });
    }
}

std::vector<std::string> UserModule::paths() const {
    std::vector<std::string> all(files_.size());
    std::ranges::transform(files_, all.begin(), &File::path);
    return all;
}

std::vector<std::string> UserModule::folders() const {
    std::vector<std::string> all;
    for (const File& file : files_) {
        const std::string folder = fs::path(file.path).parent_path();
        if (std::ranges::count(all, folder) == 0) all.push_back(folder);
    }
    return all;
}

std::vector<std::string> UserModule::module_names() const {
    std::vector<std::string> names;
    for (const File& file : files_) {
        for (const std::string_view name : modules_in(file.text))
            if (!name.empty() && !name.starts_with("satlin_")) names.emplace_back(name);
    }
    return names;
}

Position UserModule::place_of(std::string_view identifier) const {
    const auto place = [](const File& file, std::size_t offset) {
        return Position{file.name, position_in(file.text, offset, file.name).line};
    };
    for (const File& file : files_) {
        for (const std::string_view name : modules_in(file.text)) {
            if (name != top_) continue;
            const std::size_t at =
                find_identifier(file.text, identifier, name.data() - file.text.data());
            if (at != std::string::npos) return place(file, at);
        }
    }
    for (const File& file : files_) {
        const std::size_t at = find_identifier(file.text, identifier);
        if (at != std::string::npos) return place(file, at);
    }
    return {files_.front().name};
}

Position UserModule::place_cited(std::string_view text) const {
    std::optional<std::pair<std::size_t, Position>> first;
    for (const File& file : files_) {
        const std::size_t at = text.find(file.path + ':');
        if (at == text.npos || (first && first->first < at)) continue;
        first = {at, {file.name}};
        const std::string_view rest = text.substr(at + file.path.size() + 1);
        std::from_chars(rest.data(), rest.data() + rest.size(), first->second.line);
    }
    return first && first->second.line > 0 ? first->second : place_of(top_);
}

OptionalPorts UserModule::match_ports(std::span<const ModulePort> ports,
                                      const Datapath& datapath) const {
    const std::vector<WantedPort> wanted = core_ports(datapath);
    OptionalPorts found;
    for (const auto& [port, is_needed] : wanted) {
        const auto theirs = std::ranges::find(ports, port.name, &ModulePort::name);
        if (theirs == ports.end()) {
            if (!is_needed) continue;
            throw InputError("{}: module '{}' lacks the core's port {}, {}",
                             to_string(place_of(top_)), top_, port.name, port_text(port));
        }
        if (theirs->direction != port.direction || theirs->width != port.width) {
            throw InputError("{}: port {} is {}, but with these options the core's is {}",
                             to_string(place_of(port.name)), port.name, port_text(*theirs),
                             port_text(port));
        }
        found.has_halted |= port.name == "o_halted";
        found.has_out_of_space |= port.name == "o_out_of_space";
        if (!is_needed && port.direction == "input") found.idle_inputs.push_back(port);
    }
    for (const ModulePort& port : ports) {
        const auto is_it = [&](const WantedPort& ours) { return ours.port.name == port.name; };
        if (port.direction == "output" || std::ranges::any_of(wanted, is_it)) continue;
        throw InputError(
            "{}: the core has no {} {}, so nothing would drive it; tie it in a wrapper",
            to_string(place_of(port.name)), port.direction, port.name);
    }
    return found;
}

InputError UserModule::explain(std::string_view tool, std::string_view output) const {
    const std::optional<ToolError> error = first_error(output);
    if (!error)
        return InputError("{}: {} stopped without naming a cause", to_string(place_of(top_)), tool);
    const std::string_view missing = missing_module(*error);
    if (missing == top_) {
        const std::vector<std::string> names = module_names();
        return InputError(
            "{}: there is no module '{}'{}", files_.front().name, top_,
            names.empty() ? "" : fmt::format("; `top` may name {}", fmt::join(names, " or ")));
    }
    if (!missing.empty()) {
        return InputError("{}: module '{}' is used here, but is in none of the files of `module`",
                          to_string(place_of(missing)), missing);
    }
    if (error->says("conflicting drivers")) {
        const std::string_view wire =
            leading_identifier(std::string_view(error->cause).substr(error->cause.rfind('.') + 1));
        return InputError("{}: '{}', or a wire that is assigned it, has two drivers",
                          to_string(place_of(wire)), wire);
    }
    if (error->says("logic loop")) {
        return InputError("{}: this logic is in a loop that has no register",
                          to_string(place_cited(output.substr(output.find("logic loop")))));
    }
    Position where = error->where.file.empty() ? place_cited(error->cause) : error->where;
    // An included file is not among ours, and keeps its full path.
    const auto ours = std::ranges::find(files_, where.file, &File::path);
    if (ours != files_.end()) where.file = ours->name;
    if (error->says("syntax error")) {
        return InputError("{}: {} finds a syntax error at this line, or just before it",
                          to_string(where), tool);
    }
    return InputError("{}: {} cannot read the module: {}", to_string(where), tool, error->cause);
}

}  // namespace satlin::verilog
