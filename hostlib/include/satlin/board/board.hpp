#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "satlin/net/net.hpp"
#include "satlin/support/process.hpp"

namespace satlin {

struct Pin {
    /// As the chip's tools call it: letters, digits and underscores.
    std::string name;
    /// Low means 1. A file says `not 11`.
    bool inverted = false;
};

/// A board file. docs/fpga.md and docs/firmware.md give the roles and settings of each kind.
struct Board {
    enum class Kind : std::uint8_t { fpga, microcontroller };

    /// The pins of a role; none if the board lacks it.
    const std::vector<Pin>& pins_for(const std::string& role) const;
    /// These throw InputError for a setting that is missing or, as a count, not a whole number.
    const std::string& setting(const std::string& key) const;
    std::uint64_t count(const std::string& key) const;
    /// Throws InputError for a role or setting that is not among these, or a pin with two uses.
    void check(const std::vector<std::string>& roles, const std::vector<std::string>& keys) const;

    /// The file's name without its ending.
    std::string name;
    std::string title;
    Kind kind = Kind::fpga;
    /// The file, or empty for a built-in board. Paths in settings are relative to its folder.
    std::filesystem::path file;
    unsigned baud = 115'200;
    std::map<std::string, std::vector<Pin>> pins;
    std::map<std::string, std::string> settings;

    Tool flasher;
    /// In an argument, {image} stands for the image's path, and {stem} for it less its ending.
    std::vector<std::string> flash_arguments;
    /// What to try when the flasher fails.
    std::string flash_advice;
    /// The vendor and product of its serial port, as 0403:6010; or empty.
    std::string usb_id;
    /// How its DAPLink's unique id may begin, where other models have the same USB id.
    std::vector<std::string> model_ids;
    /// A file that is always on its USB drive, and a line of that file. Either may be empty.
    std::string drive_file;
    std::string drive_line;
};

/// The names of the files in boards/.
std::vector<std::string> built_in_boards();

/// A built-in board by its name, or any other by its file's path.
Board load_board(const std::string& name_or_path);

/// Applies a pins file, whose keys are roles or the names of the net's inputs and outputs.
void remap_pins(Board& board, const std::filesystem::path& file, const Net& net);

}  // namespace satlin
