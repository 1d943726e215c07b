#include <algorithm>

#include "board_options.hpp"
#include "report.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

/// The word as a shell would need it.
std::string shell_word(const std::string& word) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+=/.,:").find(c) != std::string::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    std::string text = "'";
    for (const char c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
    return text + "'";
}

class Flash final : public Command {
public:
    void declare(Options& options) override {
        options.flag("--dry-run", dry_run_, "Build, and print the command without running it");
        options.text("--drive", "DIR", drive_, "Copy the .hex to a microcontroller's USB drive");
        request_.declare(options);
        options.examples({"satlin flash busy_beaver_4.bb --board icebreaker",
                          "satlin flash even_ones.txt --lines --board microbit --dry-run"});
    }

    Exit run(Report& report) override {
        // A build is slow, so first see that it can be used.
        const Board board = with_flasher(load_board(request_.board_name));
        const Tool& flasher = board.flasher;
        if (flasher.program.empty()) {
            throw InputError("{}: the file names no program under 'flash'", request_.board_name);
        }
        if (!dry_run_) find_tool(flasher);

        const ImageRequest::Result built = request_.build(report);
        const std::vector<std::string> arguments = flash_arguments(board, built.image.file);
        std::string command = shell_word(flasher.program);
        for (const std::string& argument : arguments) command += " " + shell_word(argument);
        report.text("command", command);
        if (!dry_run_) program(board, arguments);
        report.truth("flashed", !dry_run_);
        return Exit::done;
    }

private:
    Board with_flasher(Board board) const {
        if (!drive_) return board;
        if (board.kind != Board::Kind::microcontroller)
            throw InputError("--drive is for a microcontroller");
        if (!std::filesystem::is_directory(*drive_))
            throw InputError("{}: no such folder; plug the board in, and mount its drive", *drive_);
        board.flasher = {"cp", "coreutils"};
        board.flash_arguments = {"{stem}.hex", std::filesystem::absolute(*drive_)};
        board.flash_advice.clear();
        return board;
    }

    static void program(const Board& board, const std::vector<std::string>& arguments) {
        const ProcessResult result =
            run_process(board.flasher, arguments, {.time_limit = std::chrono::minutes(5)});
        if (result.status == 0) return;
        throw LimitError("{} could not program the board{}{}. It said:\n{}", board.flasher.program,
                         board.flash_advice.empty() ? "" : "; ", board.flash_advice, result.output);
    }

    ImageRequest request_;
    std::optional<std::string> drive_;
    bool dry_run_ = false;
};

}  // namespace

CommandEntry flash_command() {
    return {"flash", "Build for a board, and program it", std::make_shared<Flash>()};
}

}  // namespace satlin::cli
