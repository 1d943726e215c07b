#pragma once

#include "core/bits.hpp"
#include "core/board.hpp"

namespace satlin::firmware {

/// The buttons and the lights. A enters a 0, B enters a 1, and both together end the word.
class Panel {
public:
    explicit Panel(uint32_t refresh_period) : period_(refresh_period) {}

    /// Keeps the lights lit. True about every 16 ms, when the buttons have just been read and the
    /// picture should be brought up to date.
    bool refresh();

    /// Whether `word` has been ended. The buttons are then ignored until `forget_word`.
    bool has_word() const { return has_word_; }
    const BitWord& word() const { return word_; }
    void forget_word();

    /// Follows the lines data and valid, to show the last answer.
    void watch(bool data, bool valid) {
        if (valid) {
            show_bit(data, !was_valid_);
            answered_ = true;
        }
        was_valid_ = valid;
    }
    /// Sets the lamps that the panel does not keep itself.
    void set_lamps(uint8_t lamps);

    Picture picture;

private:
    void read_buttons();
    void show_bit(bool bit, bool is_first);

    uint32_t period_;
    uint32_t last_refresh_ = 0;
    uint32_t refreshes_ = 0;
    /// The buttons that have been down since all were last up.
    uint8_t held_ = 0;
    bool has_word_ = false;
    bool was_valid_ = false;
    bool answered_ = false;
    BitWord word_;
};

}  // namespace satlin::firmware
