// Emulated instructions a tick in the real firmware, on Unicorn. They include the main loop, the
// lights, and a computer that polls the link as fast as the UART allows.
// With the argument `whole`, the five-state busy beaver runs to its end.

#include <fmt/format.h>

#include "harness/microcontroller.hpp"
#include "sim/src/system.hpp"
#include "support/beaver.hpp"
#include "target/link/engine.hpp"
#include "target/mcu/firmware.hpp"
#include "target/mcu/firmware_tables.hpp"

using namespace satlin;

namespace {

class ChipUart final : public Transport {
public:
    explicit ChipUart(sim::Microcontroller& chip) : chip_(chip) {}

    void send(std::span<const std::uint8_t> bytes) override {
        chip_.incoming.insert(chip_.incoming.end(), bytes.begin(), bytes.end());
    }

    std::optional<std::uint8_t> receive(std::chrono::milliseconds /*patience*/) override {
        for (int i = 0; chip_.outgoing.empty(); ++i) {
            if (i == 100'000) return {};
            chip_.run(5'000);
        }
        const std::uint8_t byte = chip_.outgoing.front();
        chip_.outgoing.pop_front();
        return byte;
    }

private:
    sim::Microcontroller& chip_;
};

std::uint64_t figure(const Image& image, std::size_t index) {
    return std::get<std::uint64_t>(image.figures.at(index).second);
}

double measure(std::string_view name, const Board& board, const Datapath& datapath,
               std::uint64_t ticks) {
    const Image image = build_firmware(datapath, board);
    sim::Microcontroller chip(chip_with(board, image));
    const auto engine = make_link_engine(datapath, LinkClient(std::make_unique<ChipUart>(chip)));
    const std::uint64_t before = chip.instructions;
    const Status status = engine->run(ticks);
    const double cost = static_cast<double>(chip.instructions - before) / engine->ticks();
    fmt::print("{:10}{:34}{:8}{:12.1f}{:10} {:13}{:7}{:7}\n", board.name, name,
               datapath.registers.size(), cost, engine->ticks(), to_string(status),
               figure(image, 0), figure(image, 1));
    return cost;
}

/// With the timer always due, each pass samples the pins, takes its ticks and writes the pins.
/// If `is_asked`, V is high for the first ticks, which starts a machine on lines on a word of
/// blanks.
void measure_on_pins(std::string_view name, const Datapath& datapath, bool is_asked = false) {
    const Board board = load_board("microbit");
    const ImageOptions options{.rate = board.count("timer_hz")};
    const std::uint64_t ticks_a_pass = FirmwareTables(datapath, board, options).config().pace.ticks;
    sim::Microcontroller chip(chip_with(board, build_firmware(datapath, board, options)));
    chip.run(100'000);
    constexpr sim::Pins v_pin = 1 << 2;
    chip.read_pins = [&] { return is_asked ? v_pin : 0; };
    // Each refresh of the lights writes the pins too, but moves on to another row.
    constexpr std::uint32_t row_pins = 0xE000;
    std::uint64_t passes = 0;
    sim::Pins row = 0;
    chip.write_pins = [&](sim::Pins levels) {
        if (std::exchange(row, levels & row_pins) == (levels & row_pins)) ++passes;
        if (passes > 1) is_asked = false;
    };
    constexpr std::uint64_t instructions = 4'000'000;
    chip.run(instructions);
    fmt::print("microbit on its timer, {}: {:.1f} instructions a tick\n", name,
               static_cast<double>(instructions) / (passes * ticks_a_pass));
}

Datapath machine(std::string_view text, std::uint64_t cells, Method method = Method::compact) {
    return lower(
        make_plan(compile(read_bbchallenge(text, "machine"), {}, {method}).net, {.cells = cells}));
}

}  // namespace

int main(int argc, char** argv) {
    constexpr std::uint64_t sample = 500'000;
    const std::string_view beaver = testing::five_state_beaver;
    const bool whole = argc > 1 && argv[1] == std::string_view("whole");
    measure_on_pins("five-state beaver", machine(beaver, default_cells));
    const Datapath on_lines =
        lower(make_plan(compile(read_bbchallenge(beaver, "machine"), {}, {.lines = true}).net));
    measure_on_pins("the same on lines, at rest", on_lines);
    measure_on_pins("the same on lines, at work", on_lines, true);
    fmt::print("{:10}{:34}{:>8}{:>12}{:>10} {:13}{:>7}{:>7}\n", "board", "net", "neurons",
               "instr/tick", "ticks", "status", "flash", "RAM");
    for (const char* name : {"microbit", "microbit2", "pico", "hifive1"}) {
        Board board = load_board(name);
        const double fast = measure("five-state beaver", board, machine(beaver, default_cells),
                                    whole ? for_ever : sample);
        if (whole) continue;
        measure("the same, in real time", board, machine(beaver, 2'000, Method::real_time), sample);
        for (const char* other :
             {"1RB2LA1RA1RA_1LB1LA3RB1RZ", "1RB1RZ2LC_1LC2RB1LB_1LA2RC2LA",
              "1RB2LA1RA2LB2LA_0LA2RB3RB4RA1RZ", "1RB0LD_1RC0RF_1LC1LA_0LE1RZ_1LF0RB_0RC0RE",
              "1RB1RA_0LC1LE_1LD1LC_1LA0LB_1LF1RE_---0RA"}) {
            measure(std::string_view(other).substr(0, 33), board, machine(other, 8'000), sample);
        }
        // Whole stacks in neurons need more RAM than either board has.
        board.settings["ram_bytes"] = "131072";
        const Plan plan = make_plan(testing::machine_net(beaver), {.cells = 12'000});
        const double wide =
            measure("five-state beaver, wide", board, lower(plan, Layout::flat), 40);
        fmt::print("The wide path takes {:.0f} times as many.\n", wide / fast);
    }
}
