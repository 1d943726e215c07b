#pragma once

#include <cstdint>
#include <string>

namespace satlin::sim {

/// An SPI flash as an iCE40 leaves it: powered down. It knows the commands to wake and to read.
class SpiFlash {
public:
    explicit SpiFlash(std::string bytes) : bytes_(std::move(bytes)) {}

    /// Takes the levels of its pins, and returns that of its output.
    bool follow(bool is_selected, bool clock, bool data) {
        if (!is_selected) {
            if (bits_ == 8 && (heard_ & 0xFF) == wake) is_awake_ = true;
            bits_ = 0;
        } else if (clock && !clock_) {
            if (bits_++ < 32) heard_ = heard_ << 1 | (data ? 1 : 0);
        } else if (!clock && clock_ && bits_ >= 32 && is_awake_ && heard_ >> 24 == read) {
            const std::size_t byte = (heard_ & 0xFFFFFF) + (bits_ - 32) / 8;
            output_ = byte >= bytes_.size() ||
                      (static_cast<std::uint8_t>(bytes_[byte]) << bits_ % 8 & 0x80) != 0;
        }
        clock_ = clock;
        return output_;
    }

private:
    static constexpr std::uint32_t wake = 0xAB, read = 0x03;

    std::string bytes_;
    std::uint32_t heard_ = 0;
    std::size_t bits_ = 0;
    bool is_awake_ = false, clock_ = false, output_ = true;
};

}  // namespace satlin::sim
