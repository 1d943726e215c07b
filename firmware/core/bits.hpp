#pragma once

#include <stdint.h>

namespace satlin::firmware {

/// The 32 bits from `first` up, of two words side by side.
inline uint32_t bits_from(uint32_t low, uint32_t high, uint32_t first) {
    return first == 0 ? low : low >> first | high << (32 - first);
}

/// `count` is from 1 to 32.
inline uint32_t low_bits(uint32_t word, uint32_t count) {
    return word & UINT32_MAX >> (32 - count);
}

/// A word for the lines D and V, first bit first.
class BitWord {
public:
    static constexpr uint32_t capacity = 256;

    /// A word that has lost a bit, or had something else in it, must not be sent.
    bool is_spoilt() const { return length_ > capacity; }
    void spoil() { length_ = capacity + 1; }
    void clear() { length_ = 0; }
    uint32_t length() const { return length_; }
    bool operator[](uint32_t place) const { return (bytes_[place / 8] >> place % 8 & 1) != 0; }

    void push(bool bit) {
        if (length_ >= capacity) return spoil();
        uint8_t& byte = bytes_[length_ / 8];
        byte = (length_ % 8 == 0 ? 0 : byte) | bit << length_ % 8;
        ++length_;
    }

private:
    uint8_t bytes_[capacity / 8] = {};
    uint32_t length_ = 0;
};

}  // namespace satlin::firmware
