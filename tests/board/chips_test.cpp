// The micro:bit v2 and the Pico, which QEMU lacks: on satlin's own models, and the Pico on
// rp2040js.

#include <sys/socket.h>
#include <unistd.h>

#include "board/small_gru.hpp"
#include "satlin/board/estimate.hpp"
#include "satlin/compilation.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/text_file.hpp"
#include "sim/src/unicorn.hpp"
#include "support/child.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "target/mcu/firmware.hpp"
#include "target/mcu/settings.hpp"

namespace satlin::chip_tests {
namespace {

using namespace satlin::testing;
using Catch::Contains;
using nlohmann::json;

std::string example_path(const std::string& name) {
    return source_dir() / "examples" / name;
}

/// A chip's serial port and pins, which go by the chip's own numbers.
class Probe : public Transport {
public:
    virtual void wait(unsigned microseconds) = 0;
    virtual void drive(unsigned pin, bool level) = 0;
    virtual bool level(unsigned pin) = 0;
    /// These are shares of the supply.
    virtual void set_voltage(unsigned pin, double share) = 0;
    virtual double duty(unsigned pin) = 0;
};

class OwnModel final : public Probe {
public:
    OwnModel(const Board& board, const Image& image) : board_(board, image) {
        board_.chip().read_pins = [this] { return driven_; };
        board_.chip().write_pins = [this](sim::Pins levels) { levels_ = levels; };
        // The v2 resets itself once.
        for (int i = 0; i < 2; ++i) board_.run(200'000);
    }

    void send(std::span<const std::uint8_t> bytes) override { board_.send(bytes); }
    std::optional<std::uint8_t> receive(std::chrono::milliseconds patience) override {
        return board_.receive(patience);
    }
    void wait(unsigned microseconds) override {
        board_.run(board_.chip().hz / 1'000'000 * microseconds);
    }
    void drive(unsigned pin, bool level) override {
        driven_ = (driven_ & ~(sim::Pins{1} << pin)) | sim::Pins{level} << pin;
        board_.run(0);
    }
    bool level(unsigned pin) override { return (levels_ >> pin & 1) != 0; }
    void set_voltage(unsigned pin, double share) override { board_.chip().voltage[pin] = share; }
    double duty(unsigned pin) override { return board_.chip().duty[pin]; }

private:
    UnicornBoard board_;
    sim::Pins driven_ = 0, levels_ = 0;
};

std::filesystem::path rp2040js_folder() {
    return std::filesystem::path(satlin_tool().program).parent_path() / "node_modules/rp2040js";
}

class Rp2040js final : public Probe {
public:
    Rp2040js(const Image& image, std::string port) : port_(std::move(port)) {
        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends_.data()) == 0);
        node_.emplace(Tool{"node", "nodejs"},
                      std::vector<std::string>{source_dir() / "tests/board/pico_on_rp2040js.js",
                                               rp2040js_folder(), image.file},
                      ProcessOptions{}, std::vector{ends_[1]});
        close(ends_[1]);
        REQUIRE(ask({"connect"}) == true);
    }
    Rp2040js(const Rp2040js&) = delete;
    Rp2040js& operator=(const Rp2040js&) = delete;
    ~Rp2040js() override { close(ends_[0]); }

    json ask(const json& request) {
        const std::string line = request.dump() + '\n';
        ::send(ends_[0], line.data(), line.size(), MSG_NOSIGNAL);
        std::string reply;
        for (char c = 0; c != '\n'; reply += c) {
            if (read(ends_[0], &c, 1) != 1) FAIL(node_->finish(std::chrono::seconds(10)).output);
        }
        return json::parse(reply);
    }

    void send(std::span<const std::uint8_t> bytes) override {
        ask({"send", port_, std::vector(bytes.begin(), bytes.end())});
    }
    std::optional<std::uint8_t> receive(std::chrono::milliseconds patience) override {
        const json byte = ask({"receive", patience.count() * 1000});
        return byte.is_null() ? std::nullopt : std::optional(byte.get<std::uint8_t>());
    }
    void wait(unsigned microseconds) override { ask({"run", microseconds}); }
    void drive(unsigned pin, bool level) override { ask({"drive", pin, level}); }
    bool level(unsigned pin) override { return ask({"level", pin}); }
    void set_voltage(unsigned pin, double share) override {
        ask({"voltage", pin - 26, std::lround(share * 4095)});
    }
    double duty(unsigned pin) override { return ask({"duty", pin, 2'000}); }

private:
    std::string port_;
    std::array<int, 2> ends_{};
    std::optional<Child> node_;
};

/// A board, and the model of its chip.
struct Rig {
    std::unique_ptr<Probe> start(const Datapath& datapath, const ImageOptions& options,
                                 const std::string& port = "usb") const {
        const Image image = build_image(datapath, board, options);
        if (is_rp2040js) return std::make_unique<Rp2040js>(image, port);
        return std::make_unique<OwnModel>(board, image);
    }

    unsigned pin(const std::string& role, std::size_t index = 0) const {
        return chip_pin(board, gpio_number(board, board.pins_for(role).at(index)));
    }

    Board board;
    bool is_rp2040js = false;
};

void check_link(const Rig& rig, const Datapath& datapath, const std::string& port) {
    const auto board = make_link_engine(datapath, LinkClient(rig.start(datapath, {}, port)));
    const auto host = std::make_unique<HostEngine>(*datapath.plan);
    for (int tick = 0; tick < 4; ++tick) {
        State inputs;
        for (std::size_t i = 0; i < datapath.inputs.size(); ++i)
            inputs.push_back(ratio(5 + (3 * tick + 2 * i) % 7, 16));
        for (Engine* engine : {board.get(), static_cast<Engine*>(host.get())}) {
            engine->set_inputs(inputs);
            engine->run(1);
        }
    }
    CHECK(board->ticks() == 4);
    CHECK(board->state() == host->state());
    CHECK(board->state() != datapath.net().initial_state());
}

Datapath small_gru() {
    const ScratchDir dir;
    return Compilation(write_small_gru(dir.path()), {.error = ratio(1, 100), .input_bits = 4})
        .datapath();
}

/// Each pulse is over before the program can look, so only the chip's latch can catch it.
void check_lines(const Rig& rig) {
    const Datapath datapath =
        Compilation(example_path("negate.yaml"), {.cells = 8, .lines = true}).datapath();
    const auto chip = rig.start(datapath, {TickSource::strobe});
    const auto host = std::make_unique<HostEngine>(*datapath.plan);
    std::string answer;
    for (int tick = 0; tick < 45; ++tick) {
        const std::array inputs{tick == 1 || tick == 2, tick < 3};
        for (const std::size_t i : {0, 1}) chip->drive(rig.pin("inputs", i), inputs[i]);
        for (const bool level : {true, false}) chip->drive(rig.pin("strobe"), level);
        chip->wait(rig.board.setting("chip") == "rp2040" ? 60 : 400);
        host->set_inputs(State{int{inputs[0]}, int{inputs[1]}});
        host->run(1);
        const bool data = chip->level(rig.pin("outputs", 0));
        const bool valid = chip->level(rig.pin("outputs", 1));
        REQUIRE(data == (host->value(datapath.net().outputs[0]) == 1));
        REQUIRE(valid == (host->value(datapath.net().outputs[1]) == 1));
        if (valid) answer += data ? '1' : '0';
    }
    CHECK(answer == "100110");
}

void check_converters(const Rig& rig) {
    const Net net =
        read_net_text("satlin 1\ninput u v\ny' = sat(u/2)\nz' = sat(1 - v)\noutput y z", "net");
    const auto chip = rig.start(lower(make_plan(net, {.input_bits = 10})), {.rate = 5'000});
    for (const double share : {0.25, 1.0}) {
        chip->set_voltage(rig.pin("inputs", 0), share);
        chip->set_voltage(rig.pin("inputs", 1), share * 0.75);
        chip->wait(500);
        CHECK(chip->duty(rig.pin("outputs", 0)) == Approx(share / 2).margin(0.02));
        CHECK(chip->duty(rig.pin("outputs", 1)) == Approx(1 - share * 0.75).margin(0.02));
    }
}

void check_everything(const Rig& rig) {
    check_link(rig, Compilation(example_path("lowpass.sos")).datapath(), "uart");
    check_link(rig, small_gru(), "usb");
    check_lines(rig);
    check_converters(rig);
}

/// The board after these keys.
json tried(const std::string& board, const std::string& keys) {
    std::size_t taken = 0;
    TrialRequest request{{board}, [](const std::string&, double) {}};
    request.next_key = [&] { return taken < keys.size() ? keys[taken++] : 'q'; };
    return Compilation(example_path("negate.yaml"), {.cells = 8, .lines = true})
        .try_by_hand(request)
        .fields;
}

}  // namespace

TEST_CASE("a filter, a GRU and a machine on lines give the host's bits on the v2 and the Pico") {
    const std::string board = GENERATE("microbit2", "pico");
    CAPTURE(board);
    check_everything({load_board(board)});
}

TEST_CASE("the Pico's UF2 file gives the host's bits on rp2040js, by USB, UART and pins") {
    if (!std::filesystem::exists(rp2040js_folder())) {
        WARN("SKIPPED: the npm package rp2040js is not at " << rp2040js_folder());
        return;
    }
    const Rig rig{load_board("pico"), true};
    check_everything(rig);

    const Datapath counter = Compilation("1RB1LB_1LA0LC_1RZ1LD_1RD0RA").datapath();
    Rp2040js chip(build_image(counter, rig.board, {.rate = 5'000}), "uart");
    CHECK(chip.ask({"clocks"})["core"] == 125'000'000);
    CHECK(chip.ask({"clocks"})["baud"].get<double>() == Approx(115'200).epsilon(0.001));
    // It halts in its 107th tick, and 10 ms have gone in USB's reset.
    chip.wait(9'000);
    CHECK(!chip.level(rig.pin("outputs")));
    chip.wait(4'000);
    CHECK(chip.level(rig.pin("outputs")));

    // What Linux asks besides: the device's descriptor, one for high speed, and a line coding.
    const json device = chip.ask({"request", {0x80, 6, 0, 1, 0, 0, 64, 0}}).at(0);
    REQUIRE(device.size() == 18);
    CHECK(fmt::format("{:02x}{:02x}:{:02x}{:02x}", device[9].get<int>(), device[8].get<int>(),
                      device[11].get<int>(), device[10].get<int>()) == rig.board.usb_id);
    // Windows wants the class and subclass of CDC ACM here.
    CHECK((device[4] == 2 && device[5] == 2));
    CHECK(chip.ask({"request", {0x81, 10, 0, 0, 1, 0, 1, 0}}).dump() == "[[0]]");
    CHECK(chip.ask({"request", {0x80, 6, 0, 6, 0, 0, 10, 0}}) == "stall");
    CHECK(
        chip.ask({"request", {0x21, 0x20, 0, 0, 0, 0, 7, 0}, {0x80, 0x25, 0, 0, 0, 0, 8}}).dump() ==
        "[[]]");

    // With valid stuck high, a feeder prints 100 bits at once. Erratum E15 allows 50 to a packet.
    Rp2040js feeder(build_feeder(rig.board, {.rate = 100'000}, 100), "usb");
    feeder.drive(rig.pin("inputs", 1), true);
    const auto packets_after = [&](const std::string& line) {
        feeder.ask({"send", "usb", std::vector<int>(line.begin(), line.end())});
        feeder.wait(4'000);
        return feeder.ask({"packets"});
    };
    CHECK(packets_after("1\n") == json{"DATA0 48", "DATA1 48", "DATA0 6"});
    // Clearing an endpoint's halt takes it back to DATA0.
    CHECK(feeder.ask({"request", {2, 1, 0, 0, 0x82, 0, 0, 0}}).dump() == "[[]]");
    CHECK(packets_after("1x\n") == json::array({"DATA0 3"}));
}

TEST_CASE("the Pico's estimate of RAM counts the constants that are copied there") {
    const Board board = load_board("pico");
    const auto ram_of = [](const Datapath& datapath, const Board& target) {
        return static_cast<double>(estimate_fit(datapath, target).resources.back().needed);
    };
    const Datapath machine =
        Compilation(example_path("negate.yaml"), {.cells = 8, .lines = true}).datapath();
    for (const Datapath& datapath : {machine, small_gru()}) {
        for (const auto& [key, figure] : build_image(datapath, board).figures) {
            if (key != "ram_bytes") continue;
            const auto built = static_cast<double>(std::get<std::uint64_t>(figure));
            CHECK(ram_of(datapath, board) == Approx(built).epsilon(0.2));
        }
    }
    // Constants that do not fit stay in flash.
    Board small = board;
    small.settings["ram_bytes"] = "2500";
    CHECK(ram_of(machine, small) <= 2500);
}

TEST_CASE("the Pico's model refuses a boot block that the ROM would") {
    const Board board = load_board("pico");
    const Image image = build_image(Compilation(example_path("lowpass.sos")).datapath(), board);
    CHECK(image.file.extension() == ".uf2");
    const ScratchDir dir;
    std::string flash = read_bytes(image.companions.back());
    flash[40] ^= 1;
    write_file(dir.path() / "net.bin", flash);
    CHECK_THROWS_WITH(UnicornBoard(board, {{}, {dir.path() / "net.bin"}}), Contains("checksum"));
}

TEST_CASE("a word can be entered on an emulated board's buttons, and read from its lights") {
    const std::string board = GENERATE("microbit", "microbit2", "pico");
    CAPTURE(board);
    CHECK(tried(board, "bab")["lights"][3] == ". . # . #");
    // The answer is 100110.
    const json answered = tried(board, "abb\n.");
    CHECK(answered["lights"][3] == ". . # # .");
    CHECK(answered["lights"][4].get<std::string>().substr(2) == "# . . .");
    // With V held high, the stack fills.
    const json filled = tried(board, "2.");
    CHECK(filled["lights"][4].get<std::string>().substr(2) == ". . # .");
    CHECK(filled["lines"] == "D 0, V 1, data 0, valid 0");
}

TEST_CASE("flash says which pins, buttons and codes a machine has") {
    const json flashed = command_json({"flash", example_path("negate.yaml"), "--lines", "--cells",
                                       "8", "--board", "pico", "--dry-run"});
    CHECK(flashed["pins"] == "D on GP26, V on GP27, data on GP16, valid on GP17");
    CHECK_THAT(flashed["buttons"].get<std::string>(), Contains("GP15 enters a 1"));
    CHECK(flashed["word_codes"] == json{"0 is '0'", "1 is '1'"});
    CHECK(flashed["answer_codes"] == json{"00 is ' '", "01 is '0'", "10 is '1'"});
}

TEST_CASE("a word can be entered on an FPGA's buttons") {
    // The pins first fill the stack with 1s. The answer is 01, whose last bit stays on LED 4.
    CHECK(tried("icebreaker", "12.a\n.")["lights"][0].get<std::string>().substr(2) == ". . # #");
}

}  // namespace satlin::chip_tests
