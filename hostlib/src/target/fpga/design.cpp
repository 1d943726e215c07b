#include "target/fpga/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

#include "backend/verilog/verilog_ports.hpp"
#include "satlin/emit/folded.hpp"
#include "target/link/engine.hpp"

namespace satlin::fpga {
namespace {

using verilog::SignalPort;

/// Prints the top module, which connects the array to the modules in rtl/boards.
class BoardPrinter {
public:
    BoardPrinter(const Datapath& datapath, const Array& array, const Board& board,
                 const Wiring& wiring)
        : datapath_(datapath),
          array_(array),
          board_(board),
          chip_(board),
          wiring_(wiring),
          names_(datapath, array_module),
          signals_(datapath, names_) {}

    std::vector<EmittedFile> files() && {
        print_link();
        print_reading();
        print_loader();
        print_array();
        wiring_.kind == Wiring::Kind::spi ? print_spi() : print_lines();
        print_leds();
        return {{"net.pcf", constraints_},
                {"board.sv", fmt::format("`default_nettype none\n\nmodule board (\n    {}\n);\n{}"
                                         "endmodule\n\n`default_nettype wire\n",
                                         fmt::join(ports_, ",\n    "), text_)}};
    }

private:
    template <typename... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        text_ += fmt::format(format, std::forward<Args>(args)...);
    }

    bool is_folded() const { return !array_.shape.empty(); }

    /// The pin's level, or 0 if the board lacks it. A pull-up keeps an unwired pin from floating.
    std::string sense(const std::string& role, std::size_t index = 0) {
        const std::vector<Pin>& pins = board_.pins_for(role);
        if (index >= pins.size()) return "1'b0";
        const Pin& pin = pins[index];
        ports_.push_back("input wire pin_" + pin.name);
        constraints_ +=
            fmt::format("set_io {0}pin_{1} {1}\n", role == "clock" ? "" : "-pullup yes ", pin.name);
        return (pin.inverted ? "!pin_" : "pin_") + pin.name;
    }

    /// Through a register, so that the pin has no glitches.
    void drive(const std::string& role, std::size_t index, const std::string& level,
               bool rests_high = false) {
        const std::vector<Pin>& pins = board_.pins_for(role);
        if (index >= pins.size()) return;
        const Pin& pin = pins[index];
        ports_.push_back("output wire pin_" + pin.name);
        constraints_ += fmt::format("set_io pin_{0} {0}\n", pin.name);
        print(R"(    logic held_{0} = 0;
    always_ff @(posedge i_clk) held_{0} <= {1}({2});
    assign pin_{0} = {3}held_{0};
)",
              pin.name, rests_high ? "!" : "", level, pin.inverted != rests_high ? "!" : "");
    }

    void print_link() {
        const std::string clock = sense("clock");
        const std::string button = sense("reset");
        const std::string rx = sense("rx");
        print(R"(    wire i_clk, locked, starting, restart, blink, look, pulse, tx;
    wire [{period}-1:0] period;
    satlin_ice40_clock #(.ON_PAD({pad:d}), .PERIOD_BITS({period})) u_clock (
        .i_reference({clock}), .o_clk(i_clk), .o_locked(locked), .o_period(period)
    );
    satlin_panel #(.BLINK_BITS({blink}), .BOUNCE_BITS({bounce})) u_panel (
        .i_clk, .i_pulse(pulse), .i_locked(locked), .i_pressed({button}),
        .o_starting(starting), .o_reset(restart), .o_blink(blink), .o_look(look)
    );

    wire execute, answering, waits, reply_bit;
    wire [3:0] command;
    wire [4:0] place;
    wire [5:0] flags;
    wire [31:0] data;
    satlin_link #(.PERIOD_BITS({period})) u_link (
        .i_clk, .i_rst(starting), .i_period(period), .o_pulse(pulse), .i_rx({rx}), .o_tx(tx),
        .o_execute(execute), .o_answering(answering), .o_command(command), .o_data(data),
        .i_wait(waits), .i_flags(flags), .o_bit(place), .i_bit(reply_bit)
    );

    logic state_bit, shape_bit;
    wire pin_tick, pin_lost, pin_busy, missed, reset, tick, ready, busy, halted, out_of_space;
    wire pin_reset, peek, write, faulted;
    wire [{inputs}-1:0] pin_inputs, inputs;
    wire [{outputs}-1:0] outputs;
    wire [31:0] write_address, peek_data;
    satlin_commands #(
        .INPUT_BITS({inputs}), .FREE_RUNNING({free:d}), .FOLDED({folded:d}), .NET_NAME(32'h{name:08x})
    ) u_commands (
        .i_clk, .i_rst(restart), .i_execute(execute), .i_answering(answering), .i_command(command),
        .i_data(data), .o_wait(waits), .o_flags(flags), .i_bit(place), .o_bit(reply_bit),
        .i_state_bit(state_bit), .i_shape_bit(shape_bit), .i_pin_tick(pin_tick),
        .i_pin_inputs(pin_inputs), .i_pin_lost(pin_lost), .o_pin_busy(pin_busy), .o_missed(missed),
        .o_reset(reset), .o_tick(tick), .o_inputs(inputs), .i_ready(ready), .i_busy(busy),
        .i_halted(halted || faulted), .i_out_of_space(out_of_space), .i_outputs(32'(outputs)),
        .i_pin_reset(pin_reset), .o_peek(peek), .o_write(write), .o_write_address(write_address)
    );
)",
              fmt::arg("period", chip_.period_bits()), fmt::arg("pad", chip_.pll_on_pad),
              fmt::arg("clock", clock), fmt::arg("button", button), fmt::arg("rx", rx),
              fmt::arg("blink", std::bit_width(chip_.baud / 4 + 2)),
              fmt::arg("bounce", std::bit_width(chip_.baud / 128 + 1)),
              fmt::arg("inputs", input_bits_), fmt::arg("outputs", output_bits_),
              fmt::arg("free", wiring_.kind == Wiring::Kind::timer && wiring_.interval == 0),
              fmt::arg("folded", is_folded()), fmt::arg("name", net_name(datapath_)));
        drive("tx", 0, "tx", true);
    }

    /// Turns the link's address of a bit into a peek. The link packs a tail's digits into words,
    /// but a peek gives one digit at a time.
    void print_reading() {
        const std::size_t neurons = datapath_.registers.size();
        // Another net may be loaded into a folded array.
        std::uint64_t indices = is_folded() ? max_folded_bits / 32 + 1 : 1;
        for (const Register& neuron : datapath_.registers) {
            indices = std::max<std::uint64_t>(indices, neuron.format.width / 32 + 1);
        }
        for (const Tail& tail : datapath_.tails) indices = std::max(indices, tail.capacity);
        print(R"(
    wire [{}-1:0] item = data[31:16];
    logic [{}-1:0] index;
    logic [4:0] peek_place;
    always_ff @(posedge i_clk) begin
        state_bit <= peek_data[peek_place];
        case (item)
)",
              std::bit_width(neurons + 2 * datapath_.tails.size()),
              std::max<Bits>(1, std::bit_width(indices - 1)));
        for (std::size_t t = 0; t < datapath_.tails.size(); ++t) {
            const Tail& tail = datapath_.tails[t];
            const std::uint32_t slot = link::slot_bits(stored_bits(tail));
            print("            {}: begin\n", neurons + 2 * t + 1);
            print("                index <= {{data[15:0], place}} / {};\n", slot);
            print("                peek_place <= place % {} + {};\n", slot, unstored_bits(tail));
            print("            end\n");
        }
        print("            default: begin\n                index <= data[15:0];\n");
        print("                peek_place <= place;\n            end\n        endcase\n    end\n");

        print("    logic [31:0] shape_word;\n    always_ff @(posedge i_clk) begin\n");
        print("        shape_bit <= shape_word[place];\n        case (data[{}:0])\n",
              std::bit_width(array_.shape.size()));
        for (std::size_t i = 0; i < array_.shape.size(); ++i) {
            print("            {}: shape_word <= 32'd{};\n", i, array_.shape[i]);
        }
        print("            default: shape_word <= 0;\n        endcase\n    end\n");
    }

    /// The write port is the link's once SPRAM has been filled.
    void print_loader() {
        print(
            "\n    wire filling, fill;\n    wire [31:0] fill_address;\n    wire [15:0] "
            "fill_data;\n");
        if (array_.spram.empty())
            return print("    assign {{filling, fill, fill_address, fill_data}} = 0;\n");
        print(R"(    wire flash_select, flash_sck, flash_mosi;
    satlin_flash_loader #(.OFFSET({}), .WORDS({})) u_loader (
        .i_clk, .i_rst(starting), .o_select(flash_select), .o_sck(flash_sck), .o_mosi(flash_mosi),
        .i_miso({}), .o_busy(filling), .o_write(fill), .o_address(fill_address), .o_data(fill_data)
    );
)",
              spram_offset, array_.spram.size(), sense("flash", 3));
        drive("flash", 0, "flash_select");
        drive("flash", 1, "flash_sck");
        drive("flash", 2, "flash_mosi");
    }

    void print_array() {
        print(R"(
    {} u_array (
        .i_clk, .i_rst(reset || filling), .i_tick(tick), .o_ready(ready), .o_halted(halted),
        .o_out_of_space(out_of_space), .i_peek(peek), .i_peek_item(32'(item)),
        .i_peek_index(32'(index)), .o_peek_data(peek_data),
)",
              names_.module);
        for (const SignalPort& port : signals_.inputs)
            print("        .{}({}),\n", port.name, port.in("inputs"));
        for (const SignalPort& port : signals_.outputs)
            print("        .{}({}),\n", port.name, port.in("outputs"));
        if (!names_.fault_port.empty()) print("        .{}(faulted),\n", names_.fault_port);
        print("        {}\n    );\n",
              is_folded() ? ".o_busy(busy), .i_write(write || fill),\n"
                            "        .i_write_address(filling ? fill_address : write_address),\n"
                            "        .i_write_data(filling ? fill_data : data[15:0])"
                          : ".o_loading(busy)");
        if (names_.fault_port.empty()) print("    assign faulted = 0;\n");
        if (signals_.outputs.empty()) print("    assign outputs = 0;\n");
    }

    /// A sample that is out of range is dropped here, since it would stop the array.
    std::string in_range() const {
        std::vector<std::string> inputs;
        inputs.reserve(signals_.inputs.size());
        for (const SignalPort& port : signals_.inputs) inputs.push_back(port.in("pin_inputs"));
        const std::string test = verilog::in_range(datapath_, inputs);
        return test.empty() ? "1'b1" : test;
    }

    void print_sampling(std::string_view lost) {
        print(R"(    wire in_range = {};
    assign pin_tick = sampled && in_range;
    assign pin_lost = {}(sampled && !in_range);
)",
              in_range(), lost);
    }

    /// Whether the output is at least 1/2.
    std::string is_high(std::size_t output) const {
        if (output >= signals_.outputs.size()) return "1'b0";
        const SignalPort& port = signals_.outputs[output];
        return fmt::format("|({} >> {})", port.in("outputs"), std::max<Bits>(0, port.fraction - 1));
    }

    void print_buttons() {
        const std::array buttons{sense("buttons", 0), sense("buttons", 1), sense("buttons", 2)};
        print(R"(    wire [1:0] shown;
    satlin_buttons #(.LINES({0})) u_buttons (
        .i_clk, .i_rst(restart), .i_look(look), .i_down({{{2}, {1}}} | {{2{{{3}}}}}),
        .i_tick(lines_tick), .i_lines(lines), .o_tick(sampled), .o_lines(pin_inputs),
        .o_reset(pin_reset), .i_data({4}), .i_valid({5}), .o_shown(shown)
    );
)",
              input_bits_, buttons[0], buttons[1], buttons[2], is_high(0), is_high(1));
    }

    void print_lines() {
        std::vector<std::string> lines{"1'b0"};
        for (std::size_t i = signals_.inputs.size(); i-- > 0;) lines.push_back(sense("inputs", i));
        const bool strobed = wiring_.kind == Wiring::Kind::strobe;
        print(R"(
    wire sampled, lines_tick;
    wire [{0}-1:0] lines;
    satlin_lines #(.LINES({0}), .STROBED({1:d}), .INTERVAL({2})) u_lines (
        .i_clk, .i_pulse(pulse), .i_strobe({3}), .i_lines({0}'({{{4}}})),
        .o_tick(lines_tick), .o_lines(lines)
    );
)",
              input_bits_, strobed, wiring_.interval, strobed ? sense("strobe") : "1'b0",
              fmt::join(lines, ", "));
        if (wiring_.has_buttons) {
            print_buttons();
        } else {
            print("    assign {{pin_reset, sampled, pin_inputs}} = {{1'b0, lines_tick, lines}};\n");
        }
        print_sampling("");
        for (std::size_t i = 0; i < signals_.outputs.size(); ++i) drive("outputs", i, is_high(i));
    }

    /// What a transfer brings out, and whether it is too early to begin one.
    std::string result_wires() const {
        if (!wiring_.overlaps) {
            return fmt::format(
                "    wire [{}-1:0] result = outputs;\n    wire too_early = pin_busy;\n",
                output_bits_);
        }
        return fmt::format(R"(    logic [{}-1:0] result;
    logic is_first;
    wire too_early = is_first && pin_busy;
    always_ff @(posedge i_clk) begin
        is_first <= reset || (is_first && !sampled);
        if (sampled || is_first) result <= outputs;
    end
)",
                           output_bits_);
    }

    void print_spi() {
        const std::string select = sense("inputs", 0);
        const std::string mosi = sense("inputs", 1);
        print(R"(
    wire sampled, miso, bad_length, overrun;
    wire [{0}-1:0] sample;
{5}    satlin_spi_port #(.BITS({0})) u_spi (
        .i_clk, .i_rst(reset), .i_cs_n({1}), .i_mosi({2}), .i_sck({3}), .o_miso(miso),
        .o_valid(sampled), .i_ready(1'b1), .o_sample(sample), .i_result({0}'(result)),
        .i_busy(too_early), .o_bad_length(bad_length), .o_overrun(overrun)
    );
    assign pin_inputs = sample[{4}-1:0];
)",
              wiring_.spi_bits, select, mosi, sense("strobe"), input_bits_, result_wires());
        print(R"(    logic [2:0] reset_levels = 0;
    always_ff @(posedge i_clk) reset_levels <= {{reset_levels[1:0], {}}};
    assign pin_reset = reset_levels[2] && !reset_levels[1];
)",
              sense("inputs", 2));
        print_sampling("bad_length || overrun || (sampled && pin_busy) || ");
        drive("outputs", 0, "miso");
    }

    void print_leds() {
        // If a net ticks slowly enough to be watched, the first LED changes at each tick.
        const bool is_slow = signals_.inputs.empty() && wiring_.interval >= chip_.baud / 20;
        if (is_slow)
            print("    logic beat = 0;\n    always_ff @(posedge i_clk) beat <= beat ^ pin_tick;\n");
        const std::vector<std::string> levels{
            fmt::format("halted || ({} && !out_of_space)", is_slow ? "beat" : "blink"),
            "out_of_space", "missed", wiring_.has_buttons ? "shown[0]" : is_high(0),
            wiring_.has_buttons ? "shown[1]" : is_high(1)};
        for (std::size_t i = 0; i < board_.pins_for("leds").size(); ++i) {
            drive("leds", i, i < levels.size() ? levels[i] : is_high(i - 3));
        }
    }

    const Datapath& datapath_;
    const Array& array_;
    const Board& board_;
    const Chip chip_;
    const Wiring& wiring_;
    const ArrayNames names_;
    const verilog::SignalPorts signals_;
    /// A vector needs a bit even if nothing is in it.
    const Bits input_bits_ = std::max<Bits>(1, signals_.input_bits);
    const Bits output_bits_ = std::max<Bits>(1, signals_.output_bits);
    std::vector<std::string> ports_;
    std::string constraints_;
    std::string text_;
};

}  // namespace

std::vector<EmittedFile> board_design(const Datapath& datapath, const Array& array,
                                      const Board& board, const Wiring& wiring) {
    std::vector<EmittedFile> files = BoardPrinter(datapath, array, board, wiring).files();
    for (const char* name : {"ice40_clock", "panel", "link", "commands"}) {
        files.push_back(library_file(fmt::format("rtl/boards/satlin_{}.sv", name)));
    }
    files.push_back(library_file(wiring.kind == Wiring::Kind::spi ? "rtl/satlin_spi_port.sv"
                                                                  : "rtl/boards/satlin_lines.sv"));
    if (wiring.has_buttons) files.push_back(library_file("rtl/boards/satlin_buttons.sv"));
    if (!array.spram.empty()) files.push_back(library_file("rtl/boards/satlin_flash_loader.sv"));
    std::ranges::copy(array.files, std::back_inserter(files));
    return files;
}

}  // namespace satlin::fpga
