#include "core/link_server.hpp"

#include "core/bits.hpp"
#include "core/board.hpp"
#include "core/lines.hpp"
#include "core/net.hpp"

namespace satlin::firmware {

using link::Command;

bool LinkServer::serve(bool missed_tick) {
    bool was_reset = false;
    link::Frame request;
    uint8_t byte = 0;
    // A flood of noise must not keep the net from its ticks.
    for (int i = 0; i < 2 * link::frame_bytes && board::receive(byte); ++i) {
        if (!decoder_.take(byte, request) || (request.head & link::is_reply) != 0) continue;
        if ((request.head & link::turn) != turn_) {
            turn_ = request.head & link::turn;
            refused_ = !obey(request);
            was_reset =
                request.command() == Command::reset || request.command() == Command::release;
        }
        reply(request, missed_tick && !was_reset);
        break;
    }
    // The reply to a reset waits for the next pass, when the pins are ready too.
    while (!was_reset && sent_ < link::frame_bytes && board::send(reply_[sent_])) ++sent_;
    return was_reset;
}

bool LinkServer::is_busy() const {
    return untried_ != 0 && net::status() == SATLIN_RUNNING;
}

void LinkServer::advance() {
    if (!is_busy()) return;
    untried_ -= net::run(untried_ < config_.burst ? untried_ : config_.burst);
    if (net::has_refused()) --untried_;
    if (!is_busy()) drive_outputs(config_);
}

bool LinkServer::obey(link::Frame request) {
    switch (request.command()) {
        case Command::reset:
        case Command::release:
            linked_ = request.command() == Command::reset;
            untried_ = 0;
            net::reset();
            return true;
        case Command::run:
        case Command::input:
        case Command::step:
            return linked_ && !is_busy() && drive(request);
        default:
            return request.command() <= Command::read;
    }
}

bool LinkServer::drive(link::Frame request) {
    if (request.command() != Command::run) shift_in(request.data);
    if (request.command() == Command::input) return true;
    if (!unpack_inputs()) return false;
    untried_ = request.command() == Command::run ? low_bits(request.data, link::count_bits) + 1 : 1;
    advance();
    return true;
}

void LinkServer::shift_in(uint32_t word) {
    for (uint32_t i = 0; i < config_.packed_words; ++i)
        config_.packed_inputs[i] =
            i + 1 < config_.packed_words ? config_.packed_inputs[i + 1] : word;
}

bool LinkServer::unpack_inputs() {
    uint32_t place = 0;
    for (uint32_t i = 0; i < config_.inputs.count; ++i) {
        const InputLine& input = config_.inputs[i];
        const uint32_t* words = &config_.packed_inputs[place / 32];
        const uint32_t code = low_bits(bits_from(words[0], words[1], place % 32), input.width);
        if (code < input.least || code > input.most) return false;
        net::set_input(i, code);
        place += input.width;
    }
    return true;
}

void LinkServer::reply(link::Frame request, bool missed_tick) {
    const satlin_status status = net::status();
    const uint8_t head = link::is_reply | turn_ | (is_busy() ? link::busy : 0) |
                         (status == SATLIN_HALTED ? link::halted : 0) |
                         (net::has_refused() ? link::out_of_space : 0) |
                         (status == SATLIN_ZERO_DENOMINATOR ? link::zero_denominator : 0) |
                         (linked_ ? link::linked : 0) | (missed_tick ? link::missed_tick : 0) |
                         (refused_ ? link::refused : 0);
    link::encode({head, answer(request)}, reply_);
    sent_ = 0;
}

uint32_t LinkServer::answer(link::Frame request) const {
    constexpr uint32_t item_words = link::read_address(1, 0);
    switch (request.command()) {
        case Command::name:
            return config_.name;
        case Command::poll:
            return low_bits(untried_ - 1, link::count_bits + 1);
        case Command::step:
            return packed_outputs();
        case Command::read:
            return read(request.data / item_words, request.data % item_words);
        default:
            return 0;
    }
}

uint32_t LinkServer::packed_outputs() const {
    uint32_t packed = 0, place = 0;
    for (const OutputLine& output : config_.outputs) {
        if (place >= 32) break;
        packed |= net::word(output.neuron, 0) << place;
        place += output.width;
    }
    return packed;
}

uint32_t LinkServer::read(uint32_t item, uint32_t word) const {
    uint32_t bits = 0;
    if (item < config_.neurons) {
        for (const StackCopy& copy : config_.copies) {
            if (copy.neuron == item && copy.width / 32 == word && net::is_live(item))
                bits = uint32_t{1} << copy.width % 32;
        }
        return bits | net::word(item, word);
    }
    const uint32_t tail = (item - config_.neurons) / 2;
    if (tail >= config_.stacks.count) return 0;
    if ((item - config_.neurons) % 2 == 0) return net::tail_height(tail);
    const StackShape& stack = config_.stacks[tail];
    uint32_t place = word * 32;
    for (uint32_t slot = stack.slot_bits; slot > 1; slot /= 2) place /= 2;
    for (uint32_t bit = 0; bit < 32; bit += stack.slot_bits)
        bits |= net::tail_digit(tail, place++) >> stack.unsent_bits << bit;
    return bits;
}

}  // namespace satlin::firmware
