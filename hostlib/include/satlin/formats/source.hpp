#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "satlin/machine/machine.hpp"
#include "satlin/net/net.hpp"

namespace satlin {

/// What a command works on.
struct Source {
    /// The file's name less its folder and extension, or "machine" if there is no file.
    std::string name;
    std::variant<Net, Machine> content;
    MachineInput input;
    /// What loading dropped or overrode, each as "file:line: what", for the user to see.
    std::vector<std::string> notes;
};

/// Loads a file of any supported format, or a machine in bbchallenge notation. `input_text`
/// replaces the file's own input and follows that format's conventions; a net takes none.
Source load_source(const std::string& argument,
                   const std::optional<std::string>& input_text = std::nullopt);

/// The same for a file's text. The extension of `file` picks the format, or failing that the text.
Source read_source(std::string_view text, const std::string& file,
                   const std::optional<std::string>& input_text = std::nullopt);

/// Writes equations to a .net file, or weights to a .json file.
void save_net(const Net& net, const std::filesystem::path& path);

}  // namespace satlin
