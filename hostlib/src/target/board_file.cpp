#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <functional>
#include <set>

#include "frontend/text/text.hpp"
#include "frontend/text/yaml_document.hpp"
#include "satlin/board/board.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/embedded.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_board_bytes = 1 << 20;

[[noreturn]] void refuse(const YAML::Node& node, const std::string& cause) {
    throw YAML::Exception(node.Mark(), cause);
}

/// Calls `read` with the document, and gives any complaint its place in the file.
void read_yaml(const std::string& file, const std::string& text,
               const std::function<void(const YAML::Node&)>& read) {
    try {
        read(load_yaml_document(text));
    } catch (const YAML::Exception& error) {
        const bool tabs = text.find("\n\t") != text.npos;
        throw InputError("{}: {}{}", to_string({file, error.mark.line + std::size_t{1}}), error.msg,
                         tabs ? "; the file is indented with tabs, which YAML forbids" : "");
    }
}

const std::string& text_of(const YAML::Node& node) {
    if (!node.IsScalar()) refuse(node, "expected one value");
    return node.Scalar();
}

void for_each_entry(const YAML::Node& node,
                    const std::function<void(const std::string&, const YAML::Node&)>& take) {
    if (!node.IsMap()) refuse(node, "expected lines of the form 'key: value'");
    std::set<std::string> seen;
    for (const auto& entry : node) {
        const std::string key = text_of(entry.first);
        if (!seen.insert(key).second) refuse(entry.first, fmt::format("'{}' comes twice", key));
        // An empty value has the place of whatever follows it.
        try {
            take(key, entry.second);
        } catch (const YAML::Exception& error) {
            if (!entry.second.IsNull()) throw;
            refuse(entry.first, error.msg);
        }
    }
}

/// One value, a list, or nothing.
std::vector<YAML::Node> items_of(const YAML::Node& node) {
    if (node.IsNull()) return {};
    if (node.IsSequence()) return {node.begin(), node.end()};
    return {node};
}

Pin read_pin(const YAML::Node& node) {
    const std::string& text = text_of(node);
    const bool inverted = text.starts_with("not ");
    Pin pin{text.substr(inverted ? 4 : 0), inverted};
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (pin.name.empty() || !std::ranges::all_of(pin.name, is_plain)) {
        refuse(node, fmt::format("'{}' is not a pin, such as 11, J3 or 'not 11'", text));
    }
    return pin;
}

std::vector<Pin> read_pins(const YAML::Node& node) {
    std::vector<Pin> pins;
    for (const YAML::Node& item : items_of(node)) pins.push_back(read_pin(item));
    return pins;
}

void read_flash(Board& board, const std::string& key, const YAML::Node& value) {
    const std::map<std::string, std::string*> texts{{"program", &board.flasher.program},
                                                    {"package", &board.flasher.package},
                                                    {"advice", &board.flash_advice},
                                                    {"drive_file", &board.drive_file},
                                                    {"drive_line", &board.drive_line}};
    if (texts.contains(key)) {
        *texts.at(key) = text_of(value);
    } else if (key == "usb") {
        board.usb_id = lower_case(text_of(value));
        if (board.usb_id.size() != 9 || board.usb_id[4] != ':')
            refuse(value, "'usb' must be a vendor and a product, such as 0403:6010");
    } else if (key == "ids" || key == "arguments") {
        for (const YAML::Node& item : items_of(value))
            (key == "ids" ? board.model_ids : board.flash_arguments).push_back(text_of(item));
    } else {
        refuse(value, fmt::format("'{}' is not one of program, package, arguments, advice, usb, "
                                  "ids, drive_file, drive_line",
                                  key));
    }
}

void read_field(Board& board, const std::string& key, const YAML::Node& value) {
    if (key == "title") {
        board.title = text_of(value);
    } else if (key == "kind") {
        const std::string& kind = text_of(value);
        if (kind != "fpga" && kind != "microcontroller") {
            refuse(value, fmt::format("'{}' is not one of fpga, microcontroller", kind));
        }
        board.kind = kind == "fpga" ? Board::Kind::fpga : Board::Kind::microcontroller;
    } else if (key == "baud") {
        board.baud = value.as<unsigned>(0);
        if (board.baud == 0) refuse(value, "'baud' must be a whole number above 0");
    } else if (key == "pins") {
        for_each_entry(value, [&](auto& role, auto& pins) { board.pins[role] = read_pins(pins); });
    } else if (key == "settings") {
        for_each_entry(value, [&](auto& name, auto& v) { board.settings[name] = text_of(v); });
    } else if (key == "flash") {
        for_each_entry(value, [&](auto& name, auto& v) { read_flash(board, name, v); });
    } else {
        refuse(value,
               fmt::format("'{}' is not one of title, kind, baud, pins, settings, flash", key));
    }
}

Board read_board(const fs::path& path, const std::string& text) {
    Board board{.name = path.stem(), .title = path.stem()};
    read_yaml(path, text, [&](const YAML::Node& root) {
        for_each_entry(root, [&](auto& key, auto& value) { read_field(board, key, value); });
        if (!root["kind"]) refuse(root, "a board file needs a 'kind': fpga or microcontroller");
    });
    return board;
}

/// The role and the place in it of the input or output with this name.
std::optional<std::pair<std::string, std::size_t>> find_line(const Net& net,
                                                             const std::string& name) {
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        if (net.inputs[i].name == name) return {{"inputs", i}};
    }
    for (std::size_t i = 0; i < net.outputs.size(); ++i) {
        if (net.neurons[net.outputs[i]].name == name) return {{"outputs", i}};
    }
    return {};
}

}  // namespace

std::vector<std::string> built_in_boards() {
    std::vector<std::string> names;
    for (const auto& entry : embedded_files()) {
        if (entry.first.starts_with("boards/")) names.push_back(fs::path(entry.first).stem());
    }
    return names;
}

Board load_board(const std::string& name_or_path) {
    const std::string path = fmt::format("boards/{}.yaml", name_or_path);
    if (const auto found = embedded_files().find(path); found != embedded_files().end()) {
        return read_board(path, std::string(found->second));
    }
    if (!fs::exists(name_or_path) || fs::is_directory(name_or_path)) {
        throw InputError("'{}' is neither a board file nor one of {}", name_or_path,
                         fmt::join(built_in_boards(), ", "));
    }
    Board board = read_board(name_or_path, read_text_file(name_or_path, max_board_bytes));
    board.file = name_or_path;
    return board;
}

void remap_pins(Board& board, const fs::path& file, const Net& net) {
    std::map<std::pair<std::string, std::size_t>, std::pair<Pin, YAML::Node>> lines;
    const auto read_entry = [&](const std::string& key, const YAML::Node& value) {
        if (const auto line = find_line(net, key)) {
            lines.emplace(*line, std::pair(read_pin(value), value));
        } else if (board.pins.contains(key)) {
            board.pins[key] = read_pins(value);
        } else {
            refuse(value, fmt::format("'{}' is neither a line of the net nor a role in {}'s file",
                                      key, board.name));
        }
    };
    read_yaml(file, read_text_file(file, max_board_bytes), [&](const YAML::Node& root) {
        for_each_entry(root, read_entry);
        // Pins that the net leaves spare are free to be given to its lines.
        for (const auto& [role, count] :
             {std::pair{"inputs", net.inputs.size()}, std::pair{"outputs", net.outputs.size()}}) {
            if (board.pins[role].size() > count) board.pins[role].resize(count);
        }
        for (const auto& [line, entry] : lines) {
            const auto& [pin, node] = entry;
            std::vector<Pin>& pins = board.pins[line.first];
            if (line.second > pins.size()) refuse(node, "an earlier line of the net has no pin");
            if (line.second == pins.size()) pins.emplace_back();
            pins[line.second] = pin;
        }
    });
}

}  // namespace satlin
