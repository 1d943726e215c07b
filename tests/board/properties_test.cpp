#include "support/formal.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using testing::FormalModule;
using testing::require_proved;
using testing::require_refuted;

TEST_CASE("Proved: the board's link obeys only whole frames with the right checksum") {
    const FormalModule link{{"rtl/boards/satlin_link.sv"}, "-set PERIOD_BITS 2"};
    require_proved(link);
    require_refuted(link, "!o_answering && at_end && !spoilt", "!o_answering && !spoilt");
}

TEST_CASE("Proved: a board ticks as often as it is asked to") {
    const FormalModule commands{{"rtl/boards/satlin_commands.sv"}};
    require_proved(commands);
    require_refuted(commands, "asked = i_pin_tick && !linked", "asked = i_pin_tick");
}

TEST_CASE("Proved: the strobe and the timer give one tick each time") {
    const FormalModule strobed{{"rtl/boards/satlin_lines.sv"}, "-set LINES 2"};
    require_proved(strobed);
    require_proved({strobed.files, "-set STROBED 0 -set INTERVAL 5"});
    require_refuted(strobed, "strobe[2] && !strobe[3]", "strobe[2]");
}

TEST_CASE("Proved: a button that bounces gives one reset, and power-on a long one") {
    const FormalModule panel{{"rtl/boards/satlin_panel.sv"},
                             "-set BLINK_BITS 3 -set BOUNCE_BITS 2 -set WAIT_BITS 3"};
    require_proved(panel);
    require_refuted(panel, "shaking <= shaking << 1", "shaking <= 0");
    require_refuted(panel, "!waited[WAIT_BITS]", "!locked[1]");
}

TEST_CASE("Proved: each press of a button is one tick, and nothing else ticks within a word") {
    const FormalModule buttons{{"rtl/boards/satlin_buttons.sv"}};
    require_proved(buttons);
    require_refuted(buttons, "(i_tick && !entering)", "i_tick");
}

}  // namespace
}  // namespace satlin
