// Nearly all the time here goes into building bitstreams and their emulators, so the tests share a
// few of them through the cache.

#include "satlin/sim/fpga.hpp"

#include "ir/input_grid.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"
#include "support/embedded.hpp"
#include "support/engines.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"
#include "support/terminal.hpp"
#include "support/tools.hpp"
#include "target/fpga/wiring.hpp"
#include "target/link/engine.hpp"
#include "target/link/weights.hpp"

using namespace satlin;
using namespace satlin::testing;
using namespace std::chrono_literals;
using Catch::Contains;
using nlohmann::json;

namespace {

constexpr std::uint64_t cells = 200;
const std::string negate_file = source_dir() / "examples/negate.yaml";
const std::string small_beaver = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";

/// A machine built for lines, on a board that ticks on its strobe.
struct Negator {
    explicit Negator(const std::string& board_name) : board(load_board(board_name)) {}

    Source source = load_source(negate_file, "1100101001110100010");
    CompiledMachine compiled =
        compile(std::get<Machine>(source.content), source.input, {.lines = true});
    Datapath datapath = lower(make_plan(compiled.net, {.cells = cells}));
    Board board;
    Image image = build_image(datapath, board, {.tick = TickSource::strobe});
};

/// Lends a board's UART. With a seed, it also changes and loses bytes, and pulls the cable out.
class Cable final : public Transport {
public:
    explicit Cable(Transport& board, std::optional<int> seed = {})
        : board_(board), is_noisy_(seed), random_(seed.value_or(0)) {}

    void send(std::span<const std::uint8_t> bytes) override {
        for (const std::uint8_t byte : bytes) {
            if (const auto arrived = carry(byte)) board_.send({&*arrived, 1});
        }
    }

    std::optional<std::uint8_t> receive(std::chrono::milliseconds) override {
        while (const auto byte = board_.receive(5ms)) {
            if (const auto arrived = carry(*byte)) return arrived;
        }
        return {};
    }

    int faults = 0;

private:
    std::optional<std::uint8_t> carry(std::uint8_t byte) {
        if (is_noisy_ && random_() % 100 == 0) {
            ++faults;
            if (random_() % 2 == 0) return byte ^ 1 << random_() % 8;
            unplugged_for_ = 1 + random_() % 20;
        }
        if (unplugged_for_ == 0) return byte;
        --unplugged_for_;
        return {};
    }

    Transport& board_;
    bool is_noisy_;
    std::mt19937 random_;
    unsigned unplugged_for_ = 0;
};

LinkClient client_of(Transport& board) {
    return LinkClient(std::make_unique<Cable>(board));
}

/// Data, and valid.
using Lines = std::array<bool, 2>;

Lines step(Engine& engine, const Net& net, Lines inputs) {
    engine.set_inputs(State{inputs[0] ? 1 : 0, inputs[1] ? 1 : 0});
    engine.run(1);
    return {engine.value(net.outputs[0]) == 1, engine.value(net.outputs[1]) == 1};
}

Lines strobe(EmulatedFpga& fpga, Lines inputs) {
    for (const std::size_t line : {data_line, valid_line}) fpga.set("inputs", line, inputs[line]);
    for (const bool level : {true, false}) {
        fpga.set("strobe", 0, level);
        fpga.wait(4);
    }
    return {fpga.get("outputs", data_line), fpga.get("outputs", valid_line)};
}

/// Sends the word, and tells whether a board's lines equal the exact net's until it has answered.
bool lines_agree(const CompiledMachine& compiled, const std::function<Lines(Lines)>& tick) {
    ExactEngine exact(compiled.net);
    const std::vector<bool> bits = word_bits(compiled.machine, compiled.input.word);
    Lines expected{};
    for (bool has_begun = false; !has_begun || expected[valid_line];) {
        has_begun = expected[valid_line];
        const bool valid = exact.ticks() < bits.size();
        const Lines inputs{valid && bits[exact.ticks()], valid};
        expected = step(exact, compiled.net, inputs);
        if (tick(inputs) != expected) return false;
    }
    return true;
}

bool pins_agree(EmulatedFpga& fpga, const CompiledMachine& compiled) {
    return lines_agree(compiled, [&](Lines inputs) { return strobe(fpga, inputs); });
}

bool link_agrees(Engine& board, const CompiledMachine& compiled) {
    return lines_agree(compiled, [&](Lines inputs) { return step(board, compiled.net, inputs); });
}

/// The image with one bit of each RAM's write mode changed in the bitstream.
Image with_faulty_ram(const Image& image, const ScratchDir& dir) {
    run_checked({"iceunpack", "fpga-icestorm"}, {image.file, "net.asc"}, {dir.path()});
    std::string text = read_text_file(dir.path() / "net.asc");
    for (std::size_t at = 0; (at = text.find(".ramt_tile", at)) != text.npos;) {
        at = text.find('\n', text.find('\n', at) + 1) + 1;
        text[at + 7] ^= 1;
    }
    write_file(dir.path() / "net.asc", text);
    run_checked({"icepack", "fpga-icestorm"}, {"net.asc", "net.bin"}, {dir.path()});
    std::filesystem::copy(image.companions.front(), dir.path());
    return {dir.path() / "net.bin"};
}

/// One SPI transfer of this many bits.
unsigned transfer(EmulatedFpga& fpga, unsigned sample, int bits) {
    const auto hold = [&](const std::string& role, bool level) {
        fpga.set(role, 0, level);
        fpga.wait(4);
    };
    unsigned result = 0;
    hold("inputs", false);
    for (int i = bits; i-- > 0;) {
        fpga.set("inputs", 1, (sample >> i & 1) != 0);
        hold("strobe", false);
        result = result << 1 | (fpga.get("outputs", 0) ? 1 : 0);
        hold("strobe", true);
    }
    hold("strobe", false);
    hold("inputs", true);
    fpga.wait(64);
    return result;
}

Net mixer(const std::string& weight) {
    return with_input_bits(read_net_text("satlin 1\ninput u\nlast' = sat(u)\ny' = sat(" + weight +
                                             "*u - 3*last/8 + 1/4)\noutput y\n",
                                         "net"),
                           6);
}

}  // namespace

TEST_CASE("an unpacked bitstream gives the exact net's answers on its pins and its UART") {
    const Negator negator(GENERATE("icebreaker", "icestick"));
    EmulatedFpga fpga(negator.board, negator.image);
    CHECK(pins_agree(fpga, negator.compiled));
    CHECK(pins_agree(fpga, negator.compiled));
    {
        const auto engine = make_link_engine(negator.datapath, client_of(fpga));
        CHECK(link_agrees(*engine, negator.compiled));

        // The pins have no say while the link has the net.
        engine->reset();
        strobe(fpga, {true, true});
        ExactEngine exact(negator.compiled.net);
        for (Engine* each : {engine.get(), static_cast<Engine*>(&exact)}) {
            for (int i = 0; i < 12; ++i) {
                each->set_inputs(State{i % 2, 1});
                each->run(1 + i);
            }
        }
        CHECK(!fpga.get("leds", 1));
        REQUIRE(engine->run(for_ever) == Status::out_of_space);
        exact.run(engine->ticks() - exact.ticks());
        CHECK(engine->state() == exact.state());
        CHECK(fpga.get("leds", 1));
    }
    CHECK(pins_agree(fpga, negator.compiled));
}

TEST_CASE("a fault in a bitstream is caught on the pins and through the UART") {
    const Negator negator("icestick");
    const ScratchDir dir;
    EmulatedFpga fpga(negator.board, with_faulty_ram(negator.image, dir));
    CHECK(!pins_agree(fpga, negator.compiled));
    CHECK(!link_agrees(*make_link_engine(negator.datapath, client_of(fpga)), negator.compiled));
}

TEST_CASE("an FPGA's link survives noise and a pulled cable, and reports a reset") {
    const Negator negator("icebreaker");
    EmulatedFpga fpga(negator.board, negator.image);
    fpga.send(std::array<std::uint8_t, 3>{2, 0, 0});
    auto cable = std::make_unique<Cable>(fpga, 1);
    const int& faults = cable->faults;
    const auto engine = make_link_engine(negator.datapath, LinkClient(std::move(cable)));
    CHECK(link_agrees(*engine, negator.compiled));
    CHECK(faults > 10);

    for (const bool pressed : {true, false}) {
        fpga.set("reset", 0, pressed);
        fpga.wait(10);
    }
    CHECK_THROWS_WITH(engine->run(1), Contains("the board restarted"));
}

TEST_CASE("an FPGA ticks on its timer, and run takes it over through a serial device") {
    const Board board = load_board("icestick");
    EmulatedFpga fpga(
        board, build_image(lower(make_plan(machine_net(small_beaver))), board, {.rate = 100'000}));
    // The machine halts in its 107th tick.
    const double clocks_per_tick = fpga.clock_hertz() / 100'000;
    fpga.wait(105 * clocks_per_tick);
    CHECK(!fpga.get("outputs", 0));
    fpga.wait(4 * clocks_per_tick);
    CHECK(fpga.get("outputs", 0));

    const Terminal terminal(fpga);
    const json result =
        command_json({"run", small_beaver, "--on", "icestick", "--port", terminal.device()});
    CHECK(result["tape"] == command_json({"run", small_beaver})["tape"]);
    CHECK(result["emulated"] == false);
    CHECK(command_json({"run", small_beaver, "--on", "icestick", "--port", terminal.device(),
                        "--ticks", "50"})["ticks"] == 50);
    CHECK_THAT(
        command({"run", "1RB1LB_1LA1RZ", "--on", "icestick", "--port", terminal.device()}).output,
        Contains("the board holds net"));
}

TEST_CASE("build, flash and run share a bitstream that runs on its own") {
    const ScratchDir dir;
    const json built = command_json(
        {"build", small_beaver, "--board", "icestick", "--tick", "clock", "-o", dir.path()});
    CHECK(built["wires"] == "halt on 87");
    CHECK(
        fpga::choose_wiring(lower(make_plan(machine_net(small_beaver))), load_board("icestick"), {})
            .describe(1'000'000) == "lines, 4 ticks a second");
    CHECK(built["form"] == "parallel");
    CHECK(built["clocks_per_tick"] == 1);
    CHECK(built["logic_cells"] <= 1000);
    CHECK(built["clock_mhz"] <= built["fmax_mhz"]);

    EmulatedFpga fpga(load_board("icestick"), {built["image"].get<std::string>()});
    CHECK(fpga.clock_hertz() == built["clock_mhz"].get<double>() * 1e6);
    CHECK(!fpga.get("leds", 0));
    fpga.wait(107);
    CHECK(fpga.get("leds", 0));
    CHECK(fpga.get("outputs", 0));

    json result =
        command_json({"run", small_beaver, "--on", "icestick", "--tick", "clock", "--dump"});
    CHECK(result["emulated"] == true);
    result.erase("emulated");
    result.erase("board");
    CHECK(result == command_json({"run", small_beaver, "--on", "exact", "--dump"}));

    const std::string flash = command_json(
        {"flash", small_beaver, "--board", "icestick", "--tick", "clock", "--dry-run"})["command"];
    REQUIRE(flash.starts_with("iceprog "));
    CHECK(read_bytes(flash.substr(8)) == read_bytes(built["image"].get<std::string>()));

    // icetime judges the bitstream as it was shipped.
    run_checked(tools::iceunpack, {built["image"].get<std::string>(), "net.asc"}, {dir.path()});
    const auto meets = [&](double megahertz) {
        return run_process(tools::icetime,
                           {"-d", "hx1k", "-i", "-c", std::to_string(megahertz), "net.asc"},
                           {dir.path()})
                   .status == 0;
    };
    CHECK(meets(built["fmax_mhz"].get<double>() - 0.02));
    CHECK(!meets(built["fmax_mhz"].get<double>() * 1.2));
}

TEST_CASE("a folded array trades samples by SPI, and takes a new net over the link") {
    const Board board = load_board("icebreaker");
    const Datapath first = lower(make_plan(mixer("5/8")));
    EmulatedFpga fpga(board, build_image(first, board, {.lanes = 1}));
    fpga.set("inputs", 0, true);
    fpga.wait(100);

    const auto check_samples = [&](const Datapath& datapath) {
        ExactEngine exact(datapath.net());
        const std::size_t output = datapath.net().outputs.front();
        for (const unsigned sample : {64U, 3U, 0U, 41U, 17U, 0U}) {
            CHECK(scaled(transfer(fpga, sample, 16), -datapath.registers[output].format.fraction) ==
                  exact.value(output));
            exact.set_inputs(State{ratio(sample, 64)});
            exact.run(1);
        }
        CHECK(!fpga.get("leds", 2));
    };
    check_samples(first);
    // A sample above 1 is no tick, and lights the LED.
    const unsigned before = transfer(fpga, 65, 16);
    CHECK(fpga.get("leds", 2));
    CHECK(transfer(fpga, 0, 16) == before);

    LinkClient client = client_of(fpga);
    CHECK(!load_weights(client, first));
    CHECK_THROWS_WITH(load_weights(client, lower(make_plan(mixer("5/64")))),
                      Contains("cannot load the net"));
    const Datapath second = lower(make_plan(mixer("3/8")));
    REQUIRE(load_weights(client, second));
    {
        const auto engine = make_link_engine(second, std::move(client));
        ExactEngine exact(second.net());
        std::mt19937_64 random(1);
        require_same_run(*engine, exact, second.net(), 40, random);
    }
    check_samples(second);
}

TEST_CASE("a bitstream waits for its block RAM after power-on, with no link to reset it") {
    const Board board = load_board("icebreaker");
    Net net = mixer("5/8");
    net.neurons[0].init = ratio(1, 2);
    const Image image = build_image(lower(make_plan(net)), board, {.lanes = 1});
    const auto first_output = [&](std::chrono::microseconds ram_delay) {
        EmulatedFpga fpga(board, image, ram_delay);
        fpga.set("inputs", 0, true);
        fpga.wait(100);
        transfer(fpga, 64, 16);
        return transfer(fpga, 0, 16);
    };
    const unsigned right = first_output(0us);
    CHECK(right != 0);
    CHECK(first_output(25us) == right);
    // RAM that outsleeps the wait loses the initial state, unless it wakes as loading starts over.
    CHECK(std::ranges::any_of(std::array{1000us, 1001us, 1002us, 1003us},
                              [&](auto delay) { return first_output(delay) != right; }));
}

TEST_CASE("no bitstream that misses timing is written") {
    // At this baud the UART needs 120 MHz.
    const ScratchDir dir;
    std::string board(embedded_files().at("boards/icebreaker.yaml"));
    write_file(dir.path() / "fast.yaml", board.insert(board.find("1000000") + 1, "0"));
    write_file(dir.path() / "wire.net", "satlin 1\ninput u\ny' = sat(u)\noutput y\n");
    const ProcessResult result =
        command({"build", dir.path() / "wire.net", "--lanes", "1", "--board",
                 dir.path() / "fast.yaml", "-o", dir.path() / "out"});
    CHECK_THAT(result.output, Contains("misses timing"));
    CHECK(result.status == 3);
    CHECK(!std::filesystem::exists(dir.path() / "out"));
}
