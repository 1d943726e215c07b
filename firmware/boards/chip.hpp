// What the layers of real chips have in common.
#pragma once

#include "core/board.hpp"

namespace satlin::firmware {

inline volatile uint32_t& reg(uintptr_t address) {
    return *reinterpret_cast<volatile uint32_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline void set_bits(uintptr_t address, uint32_t mask, uint32_t levels = UINT32_MAX) {
    reg(address) = (reg(address) & ~mask) | (levels & mask);
}

/// What `board::buttons` gives, if the buttons ground these two pins.
inline uint32_t buttons_on(uint32_t a, uint32_t b) {
    const uint32_t down = ~board::read_pins();
    return (down >> a & 1) | (down >> b & 1) << 1;
}

/// Writing a bit here enables that interrupt on any Cortex-M.
inline constexpr uintptr_t enable_interrupts = 0xE000'E100;

/// Five rows of lights, lit when high, that cross five columns, lit when low.
struct Matrix {
    uint8_t rows[5];
    uint8_t columns[5];

    constexpr uint32_t pins() const {
        uint32_t mask = 0;
        for (uint32_t i = 0; i < 5; ++i) mask |= 1U << rows[i] | 1U << columns[i];
        return mask;
    }

    /// Lights the row after `row`, which it then becomes.
    void scan(const Picture& picture, uint8_t& row) const {
        row = row == 4 ? 0 : row + 1;
        uint32_t levels = 1U << rows[row];
        for (uint32_t x = 0; x < 5; ++x) {
            if ((picture.rows[row] << x & 0x10) == 0) levels |= 1U << columns[x];
        }
        board::write_pins(pins(), levels);
    }
};

/// Bytes that a UART's interrupt has received. A link's frame is longer than the chips' own queues,
/// and can come in the middle of a long tick.
class ReceivedBytes {
public:
    bool is_full() const { return count_ == capacity; }
    void push(uint8_t byte) { bytes_[(first_ + count_++) % capacity] = byte; }

    /// `drain` is what the interrupt calls to fill this. It stops the interrupt when this is full.
    bool pop(uint8_t& byte, void (*drain)()) {
        satlin_mask_interrupts();
        if (count_ == 0) drain();
        const bool has_byte = count_ != 0;
        if (has_byte) {
            byte = bytes_[first_++ % capacity];
            --count_;
        }
        satlin_unmask_interrupts();
        return has_byte;
    }

private:
    static constexpr uint8_t capacity = 32;

    uint8_t first_ = 0;
    uint8_t count_ = 0;
    uint8_t bytes_[capacity] = {};
};

}  // namespace satlin::firmware
