#include "core/runner.hpp"

namespace satlin::firmware {
namespace {

constexpr uint32_t columns = 5;
constexpr uint8_t leftmost = 1 << (columns - 1);

}  // namespace

Runner::Runner(const Config& config)
    : config_(config), panel_(config.refresh_period), link_(config) {
    net::reset();
    uint32_t inputs = config.strobe.mask(), outputs = 0;
    for (const InputLine& input : config.inputs) inputs |= input.wire.mask();
    for (const OutputLine& output : config.outputs) outputs |= output.wire.mask();
    drive_outputs(config);
    board::use_pins(inputs, outputs);
    restart();
}

void Runner::restart() {
    drive_outputs(config_);
    panel_ = Panel(config_.refresh_period);
    played_ = 0;
    ticker_.restart(config_);
}

void Runner::follow_panel() {
    draw();
    if (!panel_.has_word() || link_.is_linked()) return;
    if (panel_.word().length() == 0) {
        net::reset();
        restart();
    } else if (panel_.word().is_spoilt() || config_.inputs.count <= valid_line ||
               net::status() != SATLIN_RUNNING) {
        panel_.forget_word();
    }
}

void Runner::play_word() {
    set_line(config_, data_line, panel_.word()[played_]);
    set_line(config_, valid_line, true);
    if (++played_ < panel_.word().length()) return;
    panel_.forget_word();
    played_ = 0;
}

void Runner::draw() {
    uint8_t* rows = panel_.picture.rows;
    rows[Picture::first_stack] = rows[Picture::second_stack] = rows[Picture::outputs] = 0;
    for (const StackCopy& copy : config_.copies) {
        if (copy.stack <= Picture::second_stack && net::is_live(copy.neuron))
            rows[copy.stack] = top_digits(copy);
    }
    for (uint32_t i = 0; i < columns && i < config_.outputs.count; ++i) {
        if (is_on(config_.outputs[i])) rows[Picture::outputs] |= leftmost >> i;
    }
    const satlin_status status = net::status();
    panel_.set_lamps((ticker_.has_missed() ? Picture::missed : 0) |
                     (status == SATLIN_HALTED ? Picture::halted : 0) |
                     (net::has_refused() ? Picture::out_of_space : 0));
}

/// A light for each digit that is not 0, from the neuron's window on into its tail.
uint8_t Runner::top_digits(const StackCopy& copy) const {
    const StackShape& stack = config_.stacks[copy.stack];
    const uint32_t window = net::word(copy.neuron, 0);
    uint32_t place = net::tail_height(copy.stack);
    uint8_t row = 0;
    for (uint32_t depth = 1; depth <= columns; ++depth) {
        uint32_t digit = 0;
        if (depth <= stack.window) {
            digit = low_bits(window >> (stack.window - depth) * stack.digit_bits, stack.digit_bits);
        } else if (place != 0) {
            digit = net::tail_digit(copy.stack, --place);
        }
        row = row << 1 | (digit != 0);
    }
    return row;
}

}  // namespace satlin::firmware
