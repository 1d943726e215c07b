#include "support/formal.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using testing::FormalModule;
using testing::require_proved;
using testing::require_refuted;

TEST_CASE("Proved: the control takes or reports every tick") {
    const FormalModule control{{"rtl/satlin_control.sv"}};
    require_proved(control);
    require_refuted(control, "tried && !i_no_room", "tried");
}

TEST_CASE("Proved: a neuron's clamp equals two comparisons") {
    const FormalModule neuron{
        {"rtl/satlin_neuron.sv"},
        "-set WIDTH 9 -set FRACTION 8 -set SUM_WIDTH 16 -set SUM_FRACTION 12 -set CHECKED 4"};
    require_proved(neuron);
    require_proved({neuron.files, "-set SUM_WIDTH 6 -set SUM_FRACTION 2"});
    require_refuted(neuron, "|i_sum[SUM_WIDTH-2:SUM_FRACTION]", "i_sum[SUM_FRACTION]");
}

TEST_CASE("Proved: a stack's neuron spills and fills at its last place") {
    const std::vector<std::string> files{"rtl/satlin_stack_neuron.sv", "rtl/satlin_neuron.sv"};
    const std::string sizes =
        "-set WIDTH 6 -set FRACTION 6 -set SUM_WIDTH 12 -set SUM_FRACTION 9 -set DIGIT_BITS 3 "
        "-set ZERO_BITS 1 ";
    const FormalModule filling{files, sizes + "-set FILLS 1"};
    require_proved(filling);
    require_proved({files, sizes + "-set SPILLS 1 -set RESTARTS 1"});
    require_refuted(filling, "(LAST_PLACE + ZERO_BITS)", "LAST_PLACE");
}

TEST_CASE("Proved: a tail, with its RAM and loader, is a stack") {
    const std::vector<std::string> files{"rtl/satlin_tail.sv", "rtl/satlin_tail_ram.sv",
                                         "rtl/satlin_tail_loader.sv"};
    const FormalModule paired{files, "-set CAPACITY 6"};
    require_proved(paired);
    require_proved({files, "-set WIDTH 2 -set CAPACITY 4 -set INIT_DIGITS 3 -set INIT 45"});
    require_refuted(paired, "was_write ? written : read_word[0]", "read_word[0]");
}

TEST_CASE("Proved: the folded array obeys each row once") {
    const FormalModule control{{"rtl/satlin_folded_control.sv"}, "-set ROW_BITS 2"};
    require_proved(control);
    require_refuted(control, "running && !ends;", "running;");
}

TEST_CASE("Proved: the folded array's lanes keep their sums apart") {
    const FormalModule lanes{
        {"rtl/satlin_folded_lanes.sv", "rtl/satlin_multiplier.sv", "rtl/satlin_delay.sv"},
        "-set SUM_BITS 3"};
    require_proved(lanes);
    require_refuted(lanes, "if (closed) waiting", "if (closed && !i_next) waiting");
}

TEST_CASE("Proved: a folded stack passes on the carried neuron's request") {
    const FormalModule stack{{"rtl/satlin_folded_stack.sv"}};
    require_proved(stack);
    require_refuted(stack, "if (o_carried && i_spills) o_digit", "if (i_store) o_digit");
}

TEST_CASE("Proved: the divider divides, at once or in steps") {
    const std::string sizes = "-set NUMERATOR 4 -set DENOMINATOR 3 -set QUOTIENT 5";
    const FormalModule stepped{{"rtl/satlin_divider.sv"}, sizes + " -set STEPPED 1"};
    require_proved(stepped);
    require_proved({stepped.files, sizes});
    require_refuted(stepped, "if (!o_done) begin", "begin");
}

TEST_CASE("Proved: the word port neither loses nor makes up a word") {
    const FormalModule port{{"rtl/satlin_word_port.sv"}};
    require_proved(port);
    require_refuted(port, "o_tick = free && i_in_valid", "o_tick = i_in_valid");
    require_refuted(port, "!i_out_of_space && !i_rst;", "!i_out_of_space;");
}

TEST_CASE("Proved: the skid buffer keeps a stalled word") {
    const FormalModule buffer{{"rtl/satlin_skid_buffer.sv"}, "-set BITS 2"};
    require_proved(buffer);
    require_refuted(buffer, "if (!full) held", "held");
}

TEST_CASE("Proved: the stream port keeps the rules of AXI4-Stream, and each packet") {
    const FormalModule port{{"rtl/satlin_axis_port.sv", "rtl/satlin_skid_buffer.sv"},
                            "-set IN_BITS 2 -set OUT_BITS 2"};
    require_proved(port);
    require_proved({port.files, "-set DELAY 2 -set FIRST 3 -set STRIDE 2 -set LEAST_ROWS 3"});
    require_proved({port.files, "-set FIRST 2 -set LAST_ONLY 1"});
    require_refuted(port, "= !sending || m_axis_tready", "= m_axis_tready");
    require_refuted(port, "sending && aresetn", "sending");
    require_refuted(port, "if (sends) begin", "if (busy) begin");
    require_refuted(port, "!aresetn || restart", "!aresetn");
    require_refuted(port, "(ends && !is_last)", "ends");
}

TEST_CASE("Proved: the SPI port offers whole transfers only") {
    const FormalModule port{{"rtl/satlin_spi_port.sv"}, "-set BITS 6"};
    require_proved(port);
    require_refuted(port, "shifts && count != COUNT_BITS'(BITS + 1)", "shifts");
}

}  // namespace
}  // namespace satlin
