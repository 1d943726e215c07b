#include "core/panel.hpp"

namespace satlin::firmware {
namespace {

constexpr uint8_t button_b = 2, both_buttons = 3;
/// Far enough apart that a button has stopped bouncing.
constexpr uint32_t refreshes_per_look = 8;
constexpr uint32_t refreshes_per_blink = 256;

}  // namespace

bool Panel::refresh() {
    const uint32_t now = board::now();
    if (now - last_refresh_ < period_) return false;
    last_refresh_ = now;
    board::show(picture);
    if (++refreshes_ % refreshes_per_look != 0) return false;
    read_buttons();
    return true;
}

void Panel::read_buttons() {
    const uint32_t down = board::buttons();
    held_ |= down;
    if (down != 0 || held_ == 0) return;
    if (held_ == both_buttons) {
        has_word_ = true;
    } else if (!has_word_) {
        show_bit(held_ == button_b, word_.length() == 0);
        word_.push(held_ == button_b);
        answered_ = false;
    }
    held_ = 0;
}

void Panel::forget_word() {
    word_.clear();
    has_word_ = false;
}

void Panel::show_bit(bool bit, bool is_first) {
    uint8_t& row = picture.rows[Picture::word];
    row = ((is_first ? 0 : row << 1) | bit) & 0x1F;
}

void Panel::set_lamps(uint8_t lamps) {
    if (answered_) lamps |= Picture::answered;
    if (refreshes_ / refreshes_per_blink % 2 == 0) lamps |= Picture::heartbeat;
    picture.rows[Picture::lamps] = lamps;
}

}  // namespace satlin::firmware
