// The portable core on the host platform, with the reference step in place of the emitted C.

#include "boards/host.hpp"
#include "core/feeder.hpp"
#include "core/net.hpp"
#include "core/runner.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/beaver.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"
#include "target/link/engine.hpp"
#include "target/mcu/firmware_tables.hpp"

using namespace satlin;
using namespace satlin::firmware;
using namespace satlin::testing;

namespace {

struct ReferenceNet {
    Datapath datapath;
    DatapathState state;
    std::vector<Integer> inputs;
    bool is_full = false;
    std::uint64_t ticks = 0;
    std::function<void()> during_tick = [] {};
} reference;

/// The micro:bit's pins.
constexpr std::uint32_t p0 = 3, p1 = 2, p2 = 1, p8 = 18, p16 = 16;
constexpr std::uint32_t millisecond = 16'000;

Datapath datapath_of(const std::string& equations, const Budget& budget = {}) {
    return lower(make_plan(read_net_text("satlin 1\n" + equations, "net"), budget));
}

/// Repeats D and V on data and valid.
Datapath echo() {
    return datapath_of("input D V\ndata' = sat(D)\nvalid' = sat(V)\noutput data valid");
}

/// A board that has just been switched on.
class Bench {
public:
    explicit Bench(const Datapath& datapath, const ImageOptions& options = {},
                   const Board& board = load_board("microbit"))
        : tables_(datapath, board, options) {
        board::start();
        reference = {datapath, {}, std::vector<Integer>(datapath.inputs.size())};
        runner_.emplace(tables_.config());
    }

    void poll() { runner_->poll(tables_.config()); }
    void wait(std::uint32_t milliseconds) {
        for (std::uint32_t i = 0; i < milliseconds; ++i) {
            host_board.time += millisecond;
            poll();
        }
    }
    void press(std::uint32_t buttons) {
        for (const std::uint32_t down : {buttons, 0U}) {
            host_board.buttons = down;
            wait(40);
        }
    }
    LinkClient client() { return LinkClient(std::make_unique<Uart>(*this)); }

private:
    /// Loses every seventh request, and spoils every fifth reply.
    struct Uart final : Transport {
        explicit Uart(Bench& owner) : bench(owner) {}
        void send(std::span<const std::uint8_t> bytes) override {
            if (++sent % 7 == 0) return;
            host_board.received.insert(host_board.received.end(), bytes.begin(), bytes.end());
            bench.poll();
            bench.poll();
            if (sent % 5 == 0 && !host_board.sent.empty()) host_board.sent.front() ^= 4;
        }
        std::optional<std::uint8_t> receive(std::chrono::milliseconds /*patience*/) override {
            if (host_board.sent.empty()) return {};
            const std::uint8_t byte = host_board.sent.front();
            host_board.sent.pop_front();
            return byte;
        }

        Bench& bench;
        int sent = 0;
    };

    FirmwareTables tables_;
    std::optional<Runner> runner_;
};

bool has_missed(Bench& bench) {
    return (bench.client().ask(link::Command::poll).head & link::missed_tick) != 0;
}

}  // namespace

namespace satlin::firmware::net {

void reset() {
    reference.state = reset_state(reference.datapath);
    reference.is_full = false;
    reference.ticks = 0;
}

satlin_status status() {
    const std::optional<std::size_t> halt = reference.datapath.net().halt;
    if (halt && reference.state.registers[*halt] != 0) return SATLIN_HALTED;
    return reference.is_full ? SATLIN_OUT_OF_SPACE : SATLIN_RUNNING;
}

void set_input(uint32_t input, uint32_t code) {
    reference.inputs.at(input) = code;
}

uint32_t run(uint32_t count) {
    uint32_t taken = 0;
    while (taken < count && status() == SATLIN_RUNNING) {
        reference.is_full = !step(reference.datapath, reference.state, reference.inputs);
        taken += reference.is_full ? 0 : 1;
        reference.during_tick();
    }
    reference.ticks += taken;
    return taken;
}

uint32_t word(uint32_t neuron, uint32_t index) {
    return Integer(reference.state.registers.at(neuron) >> 32 * index).get_ui();
}

bool is_live(uint32_t neuron) {
    return reference.state.live.at(neuron);
}

uint32_t tail_height(uint32_t tail) {
    return reference.state.tails.at(tail).size();
}

uint32_t tail_digit(uint32_t tail, uint32_t place) {
    return place < tail_height(tail) ? reference.state.tails[tail][place] : 0;
}

}  // namespace satlin::firmware::net

TEST_CASE("the firmware's timer keeps its rate, and reports a missed tick") {
    Bench bench(echo(), {.rate = 7});
    for (int i = 0; i < 7000; ++i) {
        host_board.time += 10 * millisecond;
        bench.poll();
    }
    CHECK(reference.ticks == 490);
    CHECK_FALSE(has_missed(bench));
    host_board.time += 300 * millisecond;
    bench.poll();
    CHECK(has_missed(bench));
    bench.wait(40);
    CHECK((host_board.picture.rows[Picture::lamps] & Picture::missed) != 0);
    bench.client().ask(link::Command::release);
    CHECK_FALSE(has_missed(bench));
}

TEST_CASE("the firmware takes ticks in bursts only where no pin can show it") {
    const auto ticks_in_a_pass = [](const Datapath& datapath) {
        Bench bench(datapath, {.rate = 100'000});
        bench.wait(1);
        return reference.ticks;
    };
    CHECK(ticks_in_a_pass(lower(make_plan(machine_net(five_state_beaver)))) == 100);
    CHECK(ticks_in_a_pass(datapath_of("x' = sat(1 - x)\noutput x")) == 1);
}

TEST_CASE("each edge of the firmware's strobe is one tick") {
    Bench bench(echo(), {TickSource::strobe});
    const auto pulse = [] {
        host_board.drive(p2, true);
        host_board.drive(p2, false);
    };
    host_board.drive(p0, true);
    host_board.drive(p2, true);
    bench.wait(5);
    CHECK(reference.ticks == 1);
    CHECK((host_board.level(p8) && !host_board.level(p16)));

    host_board.drive(p2, false);
    host_board.drive(p1, true);
    pulse();
    bench.wait(5);
    CHECK(reference.ticks == 2);
    CHECK(host_board.level(p16));
    CHECK_FALSE(has_missed(bench));

    reference.during_tick = [&] {
        if (reference.ticks == 2) pulse();
    };
    pulse();
    bench.wait(5);
    CHECK(reference.ticks == 4);
    CHECK(has_missed(bench));
}

TEST_CASE("the firmware's buttons send a word, and its lights show the answer") {
    Bench bench(echo());
    std::string heard;
    reference.during_tick = [&] {
        if (reference.inputs[1] == 1) heard += reference.inputs[0].get_str();
    };
    for (const std::uint32_t buttons : {2, 1, 2, 2}) bench.press(buttons);
    CHECK(heard.empty());
    bench.press(3);
    bench.wait(40);
    CHECK(heard == "1011");
    CHECK(host_board.picture.rows[Picture::word] == 0b1011);
    CHECK((host_board.picture.rows[Picture::lamps] & Picture::answered) != 0);
    bench.press(3);
    CHECK(reference.ticks < 40);
}

TEST_CASE("the firmware's lights show the tops of the stacks") {
    // The tape ends as 1 [0] 111111111111, and halting pushes one more 0 on the right.
    Bench bench(lower(make_plan(machine_net("1RB1LB_1LA0LC_1RZ1LD_1RD0RA"))), {.rate = 1000});
    bench.wait(200);
    CHECK(reference.ticks == 107);
    CHECK(host_board.picture.rows[Picture::first_stack] == 0b10000);
    CHECK(host_board.picture.rows[Picture::second_stack] == 0b00111);
    CHECK((host_board.picture.rows[Picture::lamps] & Picture::halted) != 0);
}

TEST_CASE("the firmware takes an ADC's level, and gives PWM") {
    const Datapath half = datapath_of("input u\ny' = sat(u/2)\noutput y", {.input_bits = 12});
    Board board = load_board("microbit");
    board.settings["pwm"] = "P8";
    Bench bench(half, {}, board);
    for (const std::uint32_t level : {0, 300, 1024}) {
        host_board.analog[p0] = level;
        bench.wait(1);
        CHECK(reference.inputs[0] == 4 * level);
        CHECK(host_board.analog[p8] == level / 2);
    }
}

TEST_CASE("the firmware's link runs a net over a bad line") {
    std::mt19937_64 random(1);
    const Datapath datapath =
        GENERATE(lower(make_plan(machine_net(five_state_beaver), {.cells = 20})),
                 lower(make_plan(machine_net("1RB3RB---3LA1RA_2LA3RA4LB0LB0LA"))),
                 datapath_of("input a b c\nx' = sat(a/2 + b/4 - c + x/2)\ny' = sat(c)\noutput y x",
                             {.cells = 70, .input_bits = 20}));
    Bench bench(datapath);
    const std::unique_ptr<Engine> engine = make_link_engine(datapath, bench.client());
    ExactEngine exact(datapath.net());
    for (const std::uint64_t count : {1, 1, 30, 1, 600}) {
        const State inputs = random_inputs(random, datapath.net());
        engine->set_inputs(inputs);
        exact.set_inputs(inputs);
        engine->run(count);
        exact.run(engine->ticks() - exact.ticks());
        REQUIRE(engine->ticks() == reference.ticks);
        REQUIRE(engine->state() == exact.state());
        for (const std::size_t output : datapath.net().outputs)
            REQUIRE(engine->value(output) == exact.value(output));
    }
    CHECK((engine->status() == Status::out_of_space) == reference.is_full);
}

TEST_CASE("the firmware's link refuses what it cannot do") {
    Bench bench(datapath_of("input u\ny' = sat(u)", {.input_bits = 2}));
    LinkClient client = bench.client();
    const auto refuses = [&](link::Command command, std::uint32_t data) {
        return (client.ask(command, data).head & link::refused) != 0;
    };
    CHECK(refuses(link::Command::step, 1));
    client.ask(link::Command::reset);
    CHECK(refuses(link::Command::step, 5));
    CHECK(refuses(link::Command::store, 0));
    CHECK_FALSE(refuses(link::Command::step, 4));
    CHECK(reference.ticks == 1);
}

TEST_CASE("a feeder prints each answer, and gives up on silence") {
    const FirmwareTables tables(load_board("microbit"), {}, 5);
    board::start();
    host_board.time_step = 400;
    // The far end answers a word that ends in 1 with two ticks of valid, and ignores any other.
    std::string heard;
    int valid_for = 0;
    bool strobe = false;
    host_board.on_write = [&] {
        const bool rose = !std::exchange(strobe, host_board.level(p2)) && strobe;
        if (!rose) return;
        if (host_board.level(p16)) {
            heard += host_board.level(p8) ? '1' : '0';
            valid_for = host_board.level(p8) ? 3 : 0;
        } else {
            host_board.drive(p1, --valid_for > 0);
            host_board.drive(p0, valid_for == 2);
        }
    };
    const std::string typed = "001\r\n10\n1x\n" + std::string(257, '1') + "\n1 1\n";
    host_board.received.assign(typed.begin(), typed.end());
    for (Feeder feeder(tables.config()); !host_board.received.empty();) feeder.poll();
    CHECK(heard == "0011011");
    CHECK(std::string(host_board.sent.begin(), host_board.sent.end()) ==
          "10\r\n\r\n?\r\n?\r\n10\r\n");
    board::start();
}

TEST_CASE("a pin or rate that a microcontroller lacks is refused") {
    Board board = load_board("hifive1");
    CHECK_THROWS_WITH(FirmwareTables(echo(), board, {.rate = 40'000}), Catch::Contains("32768"));
    for (const auto& [key, value, cause] : {std::tuple("pwm", "D71", "'D71' is not one of"),
                                            {"gpio", "D2=18 D4=18", "repeats a name or a bit"},
                                            {"ram_start", "0x180000000", "more than 32 bits"}}) {
        Board faulty = board;
        faulty.settings[key] = value;
        CHECK_THROWS_WITH(FirmwareTables(echo(), faulty, {}), Catch::Contains(cause));
    }
    board.pins["inputs"] = {{"D0"}};
    CHECK_THROWS_WITH(FirmwareTables(echo(), board, {}), Catch::Contains("'D0' is not one of D2"));
}
