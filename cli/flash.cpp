#include "satlin/board/flash.hpp"
#include "board_options.hpp"
#include "report.hpp"

namespace satlin::cli {
namespace {

class Flash final : public Command {
public:
    void declare(Options& options) override {
        options.flag("--dry-run", dry_run_, "Build, and print the command without running it");
        options.text("--drive", "DIR", drive_, "Copy the .hex to a microcontroller's USB drive");
        options.text("--port", "DEVICE", port_, "The serial port on which to confirm the result");
        request_.declare(options);
        options.examples({"satlin flash busy_beaver_4.bb --board icebreaker",
                          "satlin flash even_ones.txt --lines --board microbit --dry-run"});
    }

    Exit run(Report& report) override {
        // A build is slow, so first see that it can be used.
        const Flasher flasher(load_board(request_.board_name), {drive_, port_});
        if (!dry_run_) flasher.check();

        const ImageRequest::Result built = request_.build(report);
        report.text("command", flasher.command(built.image));
        const FlashResult result = dry_run_ ? FlashResult() : flasher.flash(built.image);
        report.truth("written", !dry_run_);
        report.truth("flashed", result.confirmed);
        if (!dry_run_) report.text("evidence", result.evidence);
        return Exit::done;
    }

private:
    ImageRequest request_;
    std::optional<std::string> drive_;
    std::optional<std::string> port_;
    bool dry_run_ = false;
};

}  // namespace

CommandEntry flash_command() {
    return {"flash", "Build for a board, and program it", std::make_shared<Flash>()};
}

}  // namespace satlin::cli
