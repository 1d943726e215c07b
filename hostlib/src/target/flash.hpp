#pragma once

#include "satlin/board/image.hpp"
#include "satlin/link/transport.hpp"

namespace satlin {

/// Where FAT file systems are mounted.
std::vector<std::filesystem::path> list_drives();

struct FlashOptions {
    /// Copy the image to a microcontroller's USB drive, which is mounted here. For a board with no
    /// program, it is found by default.
    std::optional<std::filesystem::path> drive;
    /// The board's serial port. By default it is found by the USB id in the board's file.
    std::optional<std::string> port;
    /// How long to wait for the drive to come back, and then for the board to answer.
    std::chrono::milliseconds patience = std::chrono::seconds(10);
    std::function<std::vector<UsbPort>()> usb_ports = list_usb_ports;
    std::function<std::vector<std::filesystem::path>()> drives = list_drives;
};

struct FlashResult {
    /// The board was asked afterwards, and named the image's net.
    bool confirmed = false;
    /// Where it answered, or why it could not be asked.
    std::string evidence;
};

/// Puts images on a real board.
class Flasher {
public:
    /// Throws InputError if the board has no flasher, or the drive is missing or another board's.
    explicit Flasher(Board board, FlashOptions options = {});

    /// Throws LimitError if the program is missing, and InputError if the board that is plugged in
    /// is another model. `flash` checks this too, but a caller can do so before a slow build.
    void check() const;

    /// What `flash` runs, as it would be typed in a shell.
    std::string command(const Image& image) const;

    /// Throws LimitError if the program or the drive reports a failure, or if the board can be
    /// asked and does not name the image's net.
    FlashResult flash(const Image& image) const;

private:
    void check_model(const std::string& id, const std::string& where) const;
    bool is_own_drive(const std::filesystem::path& drive) const;
    void check_drive() const;
    bool takes_uf2() const { return board_.settings.contains("uf2_family"); }
    bool await_drive(const Image& image) const;
    FlashResult confirm(const Image& image) const;
    std::vector<UsbPort> own_ports() const;

    Board board_;
    FlashOptions options_;
    /// Why the drive that the board needs was not found; or empty.
    std::string lack_;
};

}  // namespace satlin
