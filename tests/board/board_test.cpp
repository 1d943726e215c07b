#include "satlin/formats/net_text.hpp"
#include "satlin/link/transport.hpp"
#include "support/beaver.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "target/fpga/fpga.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

const std::string beaver(five_state_beaver);

const Net two_lines = read_net_text("satlin 1\ninput D V\ny' = sat(D + V - 1)\noutput y\n", "net");

struct Saved {
    explicit Saved(std::string_view text) { write_file(path, text); }

    ScratchDir dir;
    std::string path = dir.path() / "mine.yaml";
};

Board remapped(std::string_view text) {
    Board board = load_board("icestick");
    remap_pins(board, Saved(text).path, two_lines);
    return board;
}

void require_failure(const std::vector<std::string>& arguments, int status,
                     const std::string& cause) {
    const ProcessResult result = command(arguments);
    REQUIRE_THAT(result.output, Contains(cause));
    REQUIRE(result.status == status);
}

int frames_in(std::span<const std::uint8_t> bytes) {
    link::Decoder decoder;
    link::Frame frame;
    return std::ranges::count_if(bytes,
                                 [&](std::uint8_t byte) { return decoder.take(byte, frame); });
}

/// A wire from the host's output back to its input.
class Loop final : public Transport {
public:
    void send(std::span<const std::uint8_t> bytes) override {
        bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    }
    std::optional<std::uint8_t> receive(std::chrono::milliseconds) override {
        if (next_ == bytes_.size()) return {};
        return bytes_[next_++];
    }

private:
    std::vector<std::uint8_t> bytes_;
    std::size_t next_ = 0;
};

}  // namespace

TEST_CASE("a frame with one or two bits wrong, or of the wrong length, is dropped") {
    std::uint8_t bytes[link::frame_bytes];
    link::encode({0x88, 0x1234'5678}, bytes);
    REQUIRE(frames_in(bytes) == 1);
    int passed = 0;
    for (int i = 0; i < 64; ++i) {
        for (int j = 0; j <= i; ++j) {
            std::vector<std::uint8_t> noisy(bytes, std::end(bytes));
            noisy[i / 8] ^= 1 << i % 8;
            if (j != i) noisy[j / 8] ^= 1 << j % 8;
            passed += frames_in(noisy);
        }
    }
    CHECK(passed == 0);

    std::vector<std::uint8_t> cut(bytes, bytes + 3);
    cut.insert(cut.end(), bytes, std::end(bytes));
    CHECK(frames_in(cut) == 0);
    cut.insert(cut.begin() + 3, link::flush_byte);
    CHECK(frames_in(cut) == 1);
}

TEST_CASE("the host does not take its own echo for a board") {
    CHECK_THROWS_WITH(LinkClient(std::make_unique<Loop>()), Contains("does not answer"));
}

TEST_CASE("the clock is the fastest that the PLL and the UART allow") {
    CHECK(fastest_clock(12e6, 1'000'000, 48.7e6)->hertz == 48e6);
    CHECK(fastest_clock(12e6, 1'000'000, 15e6)->bypass);
    CHECK(!fastest_clock(12e6, 1'000'000, 11.9e6));
    for (int megahertz = 18; megahertz < 150; ++megahertz) {
        const FpgaClock clock =
            fastest_clock(12e6, 1'000'000, megahertz * 1e6).value_or(FpgaClock{});
        CHECK(clock.hertz == 12e6 * (clock.divf + 1) / (clock.divr + 1) / (1 << clock.divq));
        CHECK(clock.hertz <= megahertz * 1e6);
        CHECK(clock.hertz > megahertz * 0.92e6);
        CHECK(clock.hertz / clock.clocks_per_bit == Approx(1e6).epsilon(0.015));
    }
}

TEST_CASE("a board file is read as it is saved, and its faults are named") {
    const Board board = load_board(
        Saved("\xEF\xBB\xBFkind: fpga\r\npins:\r\n  leds: [J3, not 11]\r\n  reset:\r\n").path);
    CHECK(board.name == "mine");
    CHECK(board.pins_for("leds").at(0).name == "J3");
    CHECK(board.pins_for("leds").at(1).inverted);
    CHECK(board.pins_for("reset").empty());

    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"kind: fpga\npin: 3\n", "mine.yaml:2: 'pin' is not one of"},
        {"kind: fpga\npins:\n  rx: 1; 2\n", "mine.yaml:3: '1; 2' is not a pin"},
        {"kind: fpga\npins:\n  rx: 1\n  rx: 2\n", "mine.yaml:4: 'rx' comes twice"},
        {"kind: fpga\npins:\n\trx: 1\n", "tabs"},
        {"kind: fpga\nbaud: fast\n", "'baud' must be"},
        {"title: Mine\n", "needs a 'kind'"},
        {"", "key: value"},
    }));
    CHECK_THROWS_WITH(load_board(Saved(text).path), Contains(cause));
}

TEST_CASE("a pins file moves lines by name or by role") {
    const Board board = remapped("V: 80\ny: not 91\nstrobe: 44\n");
    CHECK(board.pins_for("inputs").at(0).name == "78");
    CHECK(board.pins_for("inputs").at(1).name == "80");
    CHECK(board.pins_for("outputs").at(0).inverted);
    CHECK(board.pins_for("strobe").at(0).name == "44");
    CHECK_THROWS_WITH(remapped("V:\ny: 91\n"), Contains("mine.yaml:1: expected one value"));
    CHECK_THROWS_WITH(remapped("W: 80\n"), Contains("mine.yaml:1: 'W' is neither"));
    CHECK_THROWS_WITH(build_image(lower(make_plan(two_lines)), remapped("V: 9\n")),
                      Contains("pin 9 is used twice"));
}

TEST_CASE("a net that does not fit an FPGA is refused, and nothing is written") {
    const ScratchDir dir;
    const std::string out = dir.path() / "out";
    require_failure(
        {"build", beaver, "--board", "icestick", "--cells", "65536", "-o", out}, 3,
        "needs 32 RAM blocks, and the board has 16; the RAM has room for --cells 32768");
    require_failure({"build", beaver, "--board", "icestick", "--flat", "-o", out}, 3,
                    "logic cells, and the board has 1280");
    require_failure({"build", beaver, "--board", "ice", "-o", out}, 2, "icebreaker, icestick");
    require_failure({"build", beaver, "--board", "icestick", "--rate", "2e6", "-o", out}, 2,
                    "up to 1000000 ticks a second");
    CHECK(!std::filesystem::exists(out));
}

TEST_CASE("a missing flasher or serial port gets advice") {
    const Saved board("kind: fpga\nflash: {program: no-such-flasher, package: its-package}\n");
    require_failure({"flash", beaver, "--board", board.path}, 3, "apt install its-package");
    require_failure({"run", beaver, "--on", "icestick", "--port", board.dir.path() / "tty"}, 3,
                    "plug the board in");
    require_failure({"run", beaver, "--on", "icestick", "--port", board.path}, 3,
                    "not a serial port");
    require_failure({"run", beaver, "--port", board.path}, 2, "are for a board");
}

TEST_CASE("only a command that is about the pins has notes on them") {
    const Saved row("x\n0.5\n");
    const std::string source = source_dir() / "examples/lowpass.sos";
    const std::string out = row.dir.path() / "out";
    CHECK_THAT(command({"build", source, "--board", "microbit", "-o", out}).output,
               Contains("a pin with no converter"));
    const ProcessResult ran =
        command({"run", source, "--on", "microbit", "--signal", row.path, "-o", out + ".csv"});
    CHECK(ran.status == 0);
    CHECK_THAT(ran.output, !Contains("a pin"));
}
