#include "core/feeder.hpp"

namespace satlin::firmware {

Feeder::Feeder(const Config& config) : config_(config), panel_(config.refresh_period) {
    drive(false, false, false);
    board::use_pins(config.inputs[data_line].wire.mask() | config.inputs[valid_line].wire.mask(),
                    config.outputs[data_line].wire.mask() | config.outputs[valid_line].wire.mask() |
                        config.strobe.mask());
}

void Feeder::poll() {
    if (uint8_t byte = 0; board::receive(byte)) take(byte);
    keep_lit();
    if (!panel_.has_word()) return;
    ask(panel_.word());
    panel_.forget_word();
}

void Feeder::take(uint8_t byte) {
    if (byte == '0' || byte == '1') {
        line_.push(byte == '1');
    } else if (byte == '\r' || byte == '\n') {
        ask(line_);
        line_.clear();
    } else if (byte != ' ') {
        line_.spoil();
    }
}

void Feeder::ask(const BitWord& word) {
    if (word.length() == 0) return;
    if (word.is_spoilt()) {
        print('?');
    } else {
        const Wire& data = config_.inputs[data_line].wire;
        const Wire& valid = config_.inputs[valid_line].wire;
        uint32_t levels = 0;
        for (uint32_t i = 0; i < word.length(); ++i) levels = tick(word[i], true);
        for (uint32_t waited = 0; !valid.is_on(levels) && waited < config_.patience; ++waited)
            levels = tick(false, false);
        // A valid line that is stuck high must not hold the feeder for ever.
        for (uint32_t count = 0; valid.is_on(levels) && count < config_.patience; ++count) {
            panel_.watch(data.is_on(levels), true);
            print(data.is_on(levels) ? '1' : '0');
            levels = tick(false, false);
        }
        panel_.watch(false, false);
    }
    print('\r');
    print('\n');
}

uint32_t Feeder::tick(bool data, bool valid) {
    drive(data, valid, false);
    pause();
    drive(data, valid, true);
    pause();
    const uint32_t levels = board::read_pins();
    drive(data, valid, false);
    return levels;
}

void Feeder::drive(bool data, bool valid, bool strobe) const {
    const Wire& data_wire = config_.outputs[data_line].wire;
    const Wire& valid_wire = config_.outputs[valid_line].wire;
    board::write_pins(
        data_wire.mask() | valid_wire.mask() | config_.strobe.mask(),
        data_wire.levels(data) | valid_wire.levels(valid) | config_.strobe.levels(strobe));
}

/// At least half a period.
void Feeder::pause() {
    const uint32_t start = board::now();
    while (board::now() - start <= (config_.pace.period + 1) / 2) keep_lit();
}

void Feeder::keep_lit() {
    if (panel_.refresh()) panel_.set_lamps(0);
}

void Feeder::print(char character) {
    while (!board::send(character)) keep_lit();
}

}  // namespace satlin::firmware
