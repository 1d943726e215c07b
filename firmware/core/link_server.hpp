#pragma once

#include "core/config.hpp"
#include "link/satlin_link.hpp"

namespace satlin::firmware {

/// The board's end of the link. It never waits for the UART.
class LinkServer {
public:
    explicit LinkServer(const Config& config) : config_(config) {}

    /// Takes in what has come, up to the end of one request, and sends what it can of the reply.
    /// Returns true if that request reset the net.
    bool serve(bool missed_tick);
    /// Takes the next few ticks of a run, if there is one.
    void advance();

    /// Whether the link has the net, and the pins do not.
    bool is_linked() const { return linked_; }

private:
    bool obey(link::Frame request);
    bool drive(link::Frame request);
    void reply(link::Frame request, bool missed_tick);
    uint32_t answer(link::Frame request) const;
    void shift_in(uint32_t word);
    bool unpack_inputs();
    uint32_t packed_outputs() const;
    uint32_t read(uint32_t item, uint32_t word) const;
    bool is_busy() const;

    const Config& config_;
    bool linked_ = false;
    bool refused_ = false;
    /// Of the last request. At first it is neither turn.
    uint8_t turn_ = 1;
    uint8_t sent_ = link::frame_bytes;
    uint32_t untried_ = 0;
    uint8_t reply_[link::frame_bytes] = {};
    link::Decoder decoder_;
};

}  // namespace satlin::firmware
