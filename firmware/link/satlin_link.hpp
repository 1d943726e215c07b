// The link between a computer and a board, which docs/link.md describes. This is its one
// definition: the host and the firmware include it, and rtl/boards is tested against it.
// It needs no C++ library.
#pragma once

#include <stdint.h>

namespace satlin::link {

/// Part of every net's name, so that a host and a board of different versions never agree.
inline constexpr uint32_t version = 1;

/// The low bits of a request's head.
enum class Command : uint8_t {
    name,     ///< Answers with the loaded net's name.
    shape,    ///< Answers with word `data` of a folded array's shape, or 0 if weights are fixed.
    reset,    ///< Stops and resets the net. From now on the link sets its inputs and its ticks.
    release,  ///< Stops and resets the net, and gives it back to the pins.
    run,      ///< Starts to take data + 1 ticks.
    poll,     ///< Once the board is not busy: one less than the ticks that `run` did not try.
    input,    ///< Moves the packed inputs down a word, and puts the data in as the highest.
    step,     ///< `input`, then one tick, then answers with the packed outputs' lowest word.
    read,     ///< Answers with the word of the state that `read_address` names.
    seek,     ///< Sets the address for `store`.
    store,    ///< Writes 16 bits of a folded array's weights, and moves on to the next.
    rename,   ///< Sets a folded array's net's name.
};

inline constexpr uint8_t command_mask = 0x0F;

// The low bits of a reply's head.
/// The net is running or loading, so the two flags below and the data of `poll` mean nothing.
inline constexpr uint8_t busy = 1 << 0;
inline constexpr uint8_t halted = 1 << 1;
/// A tick was not taken. If the horizon has been reached, that is why.
inline constexpr uint8_t out_of_space = 1 << 2;
/// No net is both halted and out of space, so the two together can say this.
inline constexpr uint8_t zero_denominator = halted | out_of_space;
/// `reset` has come, and neither `release` nor a restart of the board since.
inline constexpr uint8_t linked = 1 << 3;
/// Since the last reset, the timer or the strobe asked for a tick before the last was done.
inline constexpr uint8_t missed_tick = 1 << 4;
/// The board does not have the command, or an input was outside its range.
inline constexpr uint8_t refused = 1 << 5;

// The high bits of every head.
inline constexpr uint8_t is_reply = 1 << 6;
/// Alternates from one request to the next, and is echoed. A request with the same turn as the
/// last is a repeat, whose reply was lost: it is answered again, but changes nothing.
inline constexpr uint8_t turn = 1 << 7;

/// The data of `run` and `poll` have this many bits. `poll` has a sign above them.
inline constexpr int count_bits = 24;

/// With N neurons, item n < N is a register, with a stack neuron's `live` bit just above it.
/// Item N + 2t is tail t's depth, and N + 2t + 1 is its digits, bottom first, one to a slot.
constexpr uint32_t read_address(uint32_t item, uint32_t word) {
    return item << 16 | word;
}

/// The bits of a slot, for digits of which this many high bits are stored.
constexpr uint32_t slot_bits(uint32_t stored_bits) {
    uint32_t bits = 1;
    while (bits < stored_bits) bits *= 2;
    return bits;
}

struct Frame {
    uint8_t head = 0;
    uint32_t data = 0;

    constexpr Command command() const { return static_cast<Command>(head & command_mask); }
};

/// The head, the data and the checksum, lowest bit first, at seven bits a byte.
inline constexpr int frame_bytes = 8;
/// The eighth bit is set in a frame's last byte only.
inline constexpr uint8_t last_byte = 0x80;
/// Ends whatever came before it, and brings a UART back in step.
inline constexpr uint8_t flush_byte = 0xFF;

/// CRC-16/MCRF4XX.
inline constexpr uint16_t crc_polynomial = 0x8408;
inline constexpr uint16_t crc_start = 0xFFFF;

constexpr uint16_t checksum(Frame frame) {
    uint32_t crc = crc_start ^ frame.head;
    for (int bit = 0; bit < 40; ++bit) {
        if (bit == 8) crc ^= frame.data;
        crc = crc >> 1 ^ ((crc & 1) != 0 ? crc_polynomial : 0);
    }
    return static_cast<uint16_t>(crc);
}

constexpr void encode(Frame frame, uint8_t (&bytes)[frame_bytes]) {
    uint64_t bits = frame.head | uint64_t{frame.data} << 8 | uint64_t{checksum(frame)} << 40;
    for (uint8_t& byte : bytes) {
        byte = bits & 0x7F;
        bits >>= 7;
    }
    bytes[frame_bytes - 1] |= last_byte;
}

/// Finds frames among bytes, and drops any of the wrong length or checksum.
class Decoder {
public:
    /// True if this byte ends a good frame, which is then in `frame`.
    constexpr bool take(uint8_t byte, Frame& frame) {
        bits_ = bits_ >> 7 | uint64_t{byte & 0x7Fu} << 49;
        if (length_ <= frame_bytes) ++length_;
        if ((byte & last_byte) == 0) return false;
        const bool whole = length_ == frame_bytes;
        length_ = 0;
        frame = {static_cast<uint8_t>(bits_), static_cast<uint32_t>(bits_ >> 8)};
        return whole && checksum(frame) == bits_ >> 40;
    }

private:
    uint64_t bits_ = 0;
    uint8_t length_ = 0;
};

}  // namespace satlin::link
