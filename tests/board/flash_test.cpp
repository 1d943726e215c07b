// Folders stand in for the boards' drives, and QEMU on a pseudo-terminal for their serial ports.

#include "target/flash.hpp"

#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "sim/src/qemu.hpp"
#include "sim/src/unicorn.hpp"
#include "support/command.hpp"
#include "support/engines.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/terminal.hpp"

using namespace satlin;
using namespace satlin::testing;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

struct Microbit {
    Microbit() { board.flasher = {"true", "coreutils"}; }

    Image image_of(const std::string& machine) const {
        return build_image(lower(make_plan(machine_net(machine), {.cells = 8})), board);
    }
    void set_drive_id(const std::string& id) const {
        write_file(drive.path() / "DETAILS.TXT", "# DAPLink\r\nUnique ID: " + id + "0000314\r\n");
    }
    FlashResult flash() const { return Flasher(board, options).flash(image); }

    Board board = load_board("microbit");
    Image image = image_of("1RB1LB_1LA1RZ");
    ScratchDir drive;
    std::filesystem::path copy = drive.path() / "net.hex";
    std::vector<UsbPort> plugged_in;
    FlashOptions options{.patience = 0ms, .usb_ports = [this] { return plugged_in; }};
};

}  // namespace

TEST_CASE_METHOD(Microbit, "a micro:bit v2 is not written to, and would refuse the image") {
    plugged_in = {{"v2", "0d28:0204", "9904360259"}};
    CHECK_THROWS_WITH(flash(), Contains("v2: this board's id begins with 9904"));

    options.drive = drive.path();
    CHECK_THROWS_WITH(flash(), Contains("not the drive of a BBC micro:bit v1"));
    set_drive_id("9905");
    CHECK_THROWS_WITH(flash(), Contains("begins with 9905") && Contains("9900 or 9901"));
    CHECK(command({"flash", "1RB1LB_1LA1RZ", "--board", "microbit", "--drive", drive.path()})
              .status == 2);
    CHECK(command({"flash", "1RB1LB_1LA1RZ", "--board", "microbit", "--drive", drive.path(),
                   "--dry-run"})
              .status == 2);
    CHECK(!std::filesystem::exists(copy));

    CHECK_NOTHROW(Flasher(load_board("microbit2"), options).check());
    set_drive_id("9901");
    CHECK_THROWS_WITH(Flasher(load_board("microbit2"), options), Contains("begins with 9901"));

    // DAPLink's test, of the vectors 4 to 6.
    CHECK(read_bytes(image.companions.back()).substr(16, 12) == std::string(12, '\0'));
}

TEST_CASE_METHOD(Microbit, "a micro:bit's drive is not taken for another board's") {
    options.drive = drive.path();
    CHECK_THROWS_WITH(Flasher(load_board("hifive1"), options), Contains("no Segger.html is there"));
    write_file(drive.path() / "Segger.html", "");
    CHECK_NOTHROW(Flasher(load_board("hifive1"), options).check());
    set_drive_id("9900");
    CHECK_THROWS_WITH(Flasher(load_board("hifive1"), options),
                      Contains("DAPLink board with the id 9900"));
    CHECK(
        command({"flash", "1RB1LB_1LA1RZ", "--board", "hifive1", "--drive", drive.path()}).status ==
        2);
    CHECK(!std::filesystem::exists(copy));
}

TEST_CASE_METHOD(Microbit, "a Pico's drive is found, and its UF2 file is copied there") {
    board = load_board("pico");
    image = image_of("1RB1LB_1LA1RZ");
    copy.replace_extension(".uf2");
    const ScratchDir stick;
    options.drives = [&] { return std::vector{stick.path(), drive.path()}; };
    write_file(drive.path() / "INFO_UF2.TXT", "Model: Raspberry Pi RP2350\nBoard-ID: RP2350\n");
    CHECK_THROWS_WITH(flash(), Contains("hold BOOTSEL"));
    CHECK_THROWS_WITH(Flasher(board, {drive.path()}), Contains("not the drive of a Raspberry Pi"));

    write_file(drive.path() / "INFO_UF2.TXT", "Model: Raspberry Pi RP2\nBoard-ID: RPI-RP2\n");
    CHECK_THAT(flash().evidence, Contains("did not take the image"));
    CHECK(read_bytes(copy) == read_bytes(image.file));
    CHECK(std::filesystem::is_empty(stick.path()));

    UnicornBoard pico(board, image);
    const Terminal terminal(pico);
    plugged_in = {{terminal.device(), "2e8a:000a"}};
    CHECK(flash().confirmed);

    write_file(stick.path() / "INFO_UF2.TXT", "Board-ID: RPI-RP2\r\n");
    CHECK_THROWS_WITH(flash(), Contains("are both such boards"));
}

TEST_CASE_METHOD(Microbit, "a copy to a drive confirms nothing, and the drive's refusal is shown") {
    options.drive = drive.path();
    set_drive_id("9900");
    const FlashResult kept = flash();
    CHECK(!kept.confirmed);
    CHECK_THAT(kept.evidence, Contains("did not take the image"));
    CHECK(read_bytes(copy) == read_bytes(image.companions.front()));
    write_file(drive.path() / "FAIL.TXT", "error: An older one.");
    CHECK_THROWS_WITH(flash(), Contains("did not take the image") && Contains("An older one."));

    std::filesystem::remove(copy);
    options.patience = 1min;
    const std::jthread daplink([&](const std::stop_token& stop) {
        while (!stop.stop_requested() && !std::filesystem::exists(copy))
            std::this_thread::sleep_for(1ms);
        write_file(drive.path() / "FAIL.TXT", "error: The transfer timed out.");
        std::filesystem::remove(copy);
    });
    CHECK_THROWS_WITH(flash(), Contains("refused the image:\nerror: The transfer timed out."));
}

TEST_CASE_METHOD(Microbit, "flashing is confirmed only by a board that names the new net") {
    Qemu qemu(board, image.file);
    const Terminal terminal(qemu);
    options.patience = 1min;
    CHECK(!flash().confirmed);
    plugged_in = {{terminal.device(), "0d28:0204", "9901", {1, 5}}, {"other", "0403:6010"}};
    CHECK(flash().confirmed);
    plugged_in.push_back({"second", "0d28:0204", "9900", {1, 6}});
    CHECK(!flash().confirmed);
    options.port = terminal.device();
    CHECK(flash().confirmed);

    // The board's answer outweighs a drive that still shows the image and an old failure.
    set_drive_id("9900");
    write_file(drive.path() / "FAIL.TXT", "error: An older one.");
    CHECK(Flasher(board, {drive.path(), terminal.device(), 500ms}).flash(image).confirmed);

    options.patience = 0ms;
    image = image_of("1RB1LA_1LA1RZ");
    CHECK_THROWS_WITH(flash(), Contains("true reported success, but") && Contains("holds net"));
    const auto taken = open_serial_port(terminal.device(), board.baud);
    CHECK_THROWS_WITH(flash(), Contains("another program is using the port"));
    board.flasher.program = "false";
    CHECK_THROWS_WITH(flash(), Contains("plug the micro:bit in"));
}
