// Real images, on emulated boards.

#include <random>
#include <regex>

#include "harness/microcontroller.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "sim/src/qemu.hpp"
#include "sim/src/system.hpp"
#include "support/beaver.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "target/link/engine.hpp"
#include "target/mcu/firmware.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

const std::string beaver(five_state_beaver);

std::string example(const std::string& name) {
    return source_dir() / "examples" / name;
}

/// Where QEMU keeps a board's pins, and which of them the lines are on.
struct Pinout {
    std::string board;
    std::string device;
    std::uint32_t output_register;
    unsigned d, v, strobe, data, valid;
};

const Pinout microbit{"microbit", "/machine/nrf51", 0x5000'0504, 3, 2, 1, 18, 16};
const Pinout hifive1{"hifive1", "/machine/soc", 0x1001'200C, 0, 1, 18, 11, 12};

/// Works a board's pins, as another chip would.
class PinDriver {
public:
    PinDriver(Pinout pins, const Image& image)
        : pins_(std::move(pins)),
          owned_(std::make_unique<Qemu>(load_board(pins_.board), image.file)),
          qemu(*owned_),
          client(std::move(owned_)) {}

    void tick(bool d, bool v) {
        qemu.set_pin(pins_.device, pins_.d, d);
        qemu.set_pin(pins_.device, pins_.v, v);
        for (const bool level : {true, false}) {
            qemu.set_pin(pins_.device, pins_.strobe, level);
            // Between two replies the firmware has been once round its loop.
            client.ask(link::Command::poll);
            head = client.ask(link::Command::poll).head;
        }
    }

    std::string ask(const std::string& word) {
        for (const char bit : word) tick(bit == '1', true);
        for (int waited = 0; !is_high(pins_.valid) && waited < 60; ++waited) tick(false, false);
        std::string answer;
        for (; is_high(pins_.valid) && answer.size() < 60; tick(false, false))
            answer += is_high(pins_.data) ? '1' : '0';
        return answer;
    }

    bool is_high(unsigned pin) { return (qemu.read_word(pins_.output_register) >> pin & 1) != 0; }

private:
    Pinout pins_;
    std::unique_ptr<Qemu> owned_;

public:
    Qemu& qemu;
    LinkClient client;
    std::uint8_t head = 0;
};

}  // namespace

TEST_CASE("an emulated board answers words on its pins") {
    const Pinout pins = GENERATE(microbit, hifive1);
    CAPTURE(pins.board);
    const Source source = load_source(example("negate.yaml"));
    const CompiledMachine compiled =
        compile(std::get<Machine>(source.content), {}, {.lines = true});
    const Datapath datapath = lower(make_plan(compiled.net, {.cells = 8}));
    PinDriver driver(pins, build_firmware(datapath, load_board(pins.board), {TickSource::strobe}));
    // The tape's alphabet has two bits a symbol: 01 is 0, and 10 is 1.
    CHECK(driver.ask("011") == "100110");
    CHECK(driver.ask("1") == "10");

    driver.tick(false, true);
    std::mt19937 random(1);
    std::vector<std::uint8_t> garbage(500);
    for (std::uint8_t& byte : garbage) byte = random();
    driver.qemu.send(garbage);
    CHECK(driver.ask("1") == "1010");

    driver.tick(true, true);
    driver.client.ask(link::Command::release);
    CHECK(driver.ask("01") == "1010");

    driver.tick(true, true);
    driver.qemu.restart();
    driver.client.ask(link::Command::name);
    CHECK(driver.ask("10") == "1001");

    CHECK((driver.head & link::out_of_space) == 0);
    for (int i = 0; i < 10; ++i) driver.tick(true, true);
    CHECK((driver.head & link::out_of_space) != 0);
}

TEST_CASE("an emulated board ticks on its timer") {
    const Pinout pins = GENERATE(microbit, hifive1);
    const Datapath datapath = lower(make_plan(machine_net("1RB1LB_1LA0LC_1RZ1LD_1RD0RA")));
    PinDriver driver(pins, build_firmware(datapath, load_board(pins.board), {.rate = 2'000}));
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while ((driver.client.ask(link::Command::poll).head & link::halted) == 0)
        REQUIRE(std::chrono::steady_clock::now() < deadline);
    CHECK(driver.is_high(pins.data));
}

TEST_CASE("the HiFive1 keeps its rate, though each load from its flash takes long") {
    const Source source = load_source(example("negate.yaml"));
    const Datapath datapath = lower(make_plan(
        compile(std::get<Machine>(source.content), {}, {.lines = true}).net, {.cells = 8}));
    const auto misses_ticks = [&](const Board& board, std::uint64_t rate) {
        sim::Microcontroller chip(
            chip_with(board, build_firmware(datapath, board, {.rate = rate})));
        // The lamps are lit when low, and red is for a missed tick.
        bool is_red = false;
        chip.write_pins = [&](sim::Pins levels) { is_red = (levels >> 22 & 1) == 0; };
        while (chip.cycles() < chip.hz / 10) chip.run(10'000);
        return is_red;
    };
    Board board = load_board("hifive1");
    CHECK(!misses_ticks(board, 1'000));
    CHECK(!misses_ticks(board, 10'000));
    board.settings.erase("constants");
    CHECK(!misses_ticks(board, 1'000));
    CHECK(misses_ticks(board, 10'000));
}

TEST_CASE("a microcontroller's default cells shrink to fit") {
    const nlohmann::json result = command_json(
        {"run", "1RB2LA1RA2LB2LA_0LA2RB3RB4RA1RZ", "--ticks", "50", "--on", "microbit", "--cosim"});
    CHECK(result["agrees"] == true);
}

TEST_CASE("run on a microcontroller stops where the host does") {
    const std::string board = GENERATE("microbit", "hifive1");
    std::vector<std::string> arguments{"run", beaver, "--cells", "300", "--dump"};
    const nlohmann::json host = command_json(arguments, 3);
    arguments.insert(arguments.end(), {"--on", board});
    const nlohmann::json emulated = command_json(arguments, 3);
    CHECK(emulated["status"] == "out-of-space");
    for (const char* key : {"ticks", "tape", "values"}) CHECK(emulated[key] == host[key]);
}

TEST_CASE("a signal streams through a microcontroller's link") {
    const std::string board = GENERATE("microbit", "hifive1");
    const ScratchDir dir;
    const std::string net = dir.path() / "smooth.net", in = dir.path() / "in.csv";
    write_file(net, "satlin 1\ninput u\ny' = sat(y/2 + u/2)\noutput y\n");
    write_file(in, "u\n1\n0.25\n0.5\n");
    const std::string out = dir.path() / "out.csv";
    command_json({"run", net, "--signal", in, "-o", out, "--input-bits", "8", "--cells", "90",
                  "--on", board});
    CHECK(read_text_file(out) == "y\n0.5\n0.375\n0.4375\n");
}

TEST_CASE("the five-state beaver fits the micro:bit, and too long a tape is refused") {
    const ScratchDir dir;
    const auto build = [&](const std::string& cells) {
        return std::vector<std::string>{"build",   beaver, "--board", "microbit",
                                        "--cells", cells,  "-o",      dir.path()};
    };
    const ProcessResult refused = command(build("1e7"));
    CHECK(refused.status == 3);
    CHECK(std::filesystem::is_empty(dir.path()));
    std::smatch most;
    REQUIRE(std::regex_search(refused.output, most, std::regex("fits is --cells (\\d+)")));
    CHECK(command(build(std::to_string(std::stoi(most[1]) + 1))).status == 3);

    const nlohmann::json built = command_json(build(most[1]));
    CHECK(std::stoi(most[1]) > 12'289);
    // GCC 14 makes the tick's loop twice as long as GCC 12 does.
    CHECK(built["flash_bytes"] <= 8500);
    CHECK(built["ram_bytes"] <= 16'384);
    CHECK(built["image"] == (dir.path() / "machine.elf").string());
    const nlohmann::json flash =
        command_json({"flash", beaver, "--board", "microbit", "--cells", most[1], "--dry-run"});
    CHECK_THAT(flash["command"].get<std::string>(), Contains("target/nrf51.cfg"));
    CHECK(flash["flashed"] == false);
}

TEST_CASE("a board can be added from outside the source tree") {
    const ScratchDir dir;
    std::filesystem::copy(example("boards"), dir.path());
    const std::string board = dir.path() / "mps2.yaml";
    CHECK(command_json({"run", example("busy_beaver_4.bb"), "--on", board})["tape"] ==
          "10111111111111");

    write_file(board, std::regex_replace(read_text_file(board), std::regex("flash_bytes: \\d+"),
                                         "flash_bytes: 2000"));
    CHECK_THAT(command({"run", example("busy_beaver_4.bb"), "--on", board}).output,
               Contains("bytes of flash, and mps2 has 2000"));
}

TEST_CASE("a feeder wired to the array gets the exact net's answers") {
    const std::string board = GENERATE("microbit", "hifive1", "microbit2", "pico");
    const ScratchDir dir;
    const std::string vcd = dir.path() / "both.vcd";
    const auto simulate = [&](const std::string& option, const std::string& value, int status) {
        return command_json({"system", example("negate.yaml"), "--board", board, "--words",
                             "0110,1,001", option, value},
                            status);
    };
    CHECK(simulate("--vcd", vcd, 0)["answers"] == nlohmann::json{"1010", "1", "111"});
    CHECK_THAT(read_text_file(vcd),
               Contains("pins_out") && Contains("strobe") && Contains("neurons"));
    if (board != "microbit") return;

    const auto fault = [&](const std::string& option, const std::string& value) {
        return simulate(option, value, 1)["cosim"].get<std::string>();
    };
    CHECK(fault("--swap", "D,V") == "tick 1: the array's D is 1, but should be 0");
    CHECK_THAT(fault("--cut", "data"), Contains("word 1: the feeder read '00000000'"));
    CHECK(fault("--cut", "strobe") == "tick 1 never reaches the array");
}
