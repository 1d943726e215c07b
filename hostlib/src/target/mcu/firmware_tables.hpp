#pragma once

#include "firmware/core/config.hpp"
#include "satlin/board/image.hpp"

namespace satlin {

/// What the firmware's core is told of a net and a board. It owns what its Config points to.
class FirmwareTables {
public:
    /// For the firmware that runs the net. Throws InputError for a pin or rate that the board
    /// lacks.
    FirmwareTables(const Datapath& datapath, const Board& board, const ImageOptions& options);
    /// For a feeder, which waits `patience` ticks for an answer.
    FirmwareTables(const Board& board, const ImageOptions& options, std::uint64_t patience);
    FirmwareTables(const FirmwareTables&) = delete;
    FirmwareTables& operator=(const FirmwareTables&) = delete;

    const firmware::Config& config() const { return config_; }
    /// The header that defines the same Config in an image.
    std::string source() const;
    /// Which line is on which pin, for the user.
    std::string pin_list() const;
    const std::vector<std::string>& pin_notes() const { return pin_notes_; }

private:
    firmware::Wire connect(const Board& board, const std::string& role, std::size_t index,
                           const std::string& line, bool prefers_analog = false);
    void add_lines(const Datapath& datapath, const Board& board);
    void add_stacks(const Datapath& datapath);
    void finish(const Board& board, std::uint64_t rate);

    std::vector<firmware::InputLine> inputs_;
    std::vector<firmware::OutputLine> outputs_;
    std::vector<firmware::StackCopy> copies_;
    std::vector<firmware::StackShape> stacks_;
    std::vector<std::uint32_t> packed_inputs_;
    std::vector<std::string> pins_, pin_notes_;
    firmware::Config config_;
};

}  // namespace satlin
