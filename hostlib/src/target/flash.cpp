#include "target/flash.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <mntent.h>
#include <unistd.h>

#include <algorithm>
#include <regex>
#include <sstream>
#include <thread>

#include "satlin/formats/text_file.hpp"
#include "satlin/link/transport.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/tools.hpp"

namespace satlin {
namespace {

namespace fs = std::filesystem;

/// Tries until `attempt` succeeds or the time is up, and tells which.
bool succeeds_within(std::chrono::milliseconds patience, const std::function<bool()>& attempt) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!attempt()) {
        if (std::chrono::steady_clock::now() >= deadline) return false;
        report_progress("waiting for the board");
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return true;
}

/// The arguments of the board's flashing program, with the image's path filled in.
std::vector<std::string> flash_arguments(const Board& board, const fs::path& image) {
    std::vector<std::string> arguments = board.flash_arguments;
    for (std::string& argument : arguments) {
        const bool is_whole = argument.find("{image}") != argument.npos;
        const std::string from = is_whole ? "{image}" : "{stem}";
        const std::string to = is_whole ? image : image.parent_path() / image.stem();
        for (std::size_t at = 0; (at = argument.find(from, at)) != argument.npos; at += to.size())
            argument.replace(at, from.size(), to);
    }
    return arguments;
}

}  // namespace

std::vector<fs::path> list_drives() {
    std::vector<fs::path> drives;
    std::FILE* const table = setmntent("/proc/self/mounts", "r");
    if (table == nullptr) return drives;
    while (const mntent* entry = getmntent(table)) {
        const std::string_view type = entry->mnt_type;
        if (type == "vfat" || type == "msdos") drives.emplace_back(entry->mnt_dir);
    }
    endmntent(table);
    return drives;
}

Flasher::Flasher(Board board, FlashOptions options)
    : board_(std::move(board)), options_(std::move(options)) {
    if (board_.flasher.program.empty() && !options_.drive) {
        if (board_.drive_file.empty())
            throw InputError("{}: the file names no program under 'flash'", board_.name);
        std::vector<fs::path> found = options_.drives();
        std::erase_if(found, [&](const fs::path& drive) { return !is_own_drive(drive); });
        if (found.size() == 1) {
            options_.drive = found.front();
        } else if (found.empty()) {
            lack_ =
                fmt::format("no drive of a {} is mounted; {}", board_.title, board_.flash_advice);
        } else {
            lack_ = fmt::format("{} and {} are both such boards; choose one with `drive`",
                                found[0].string(), found[1].string());
        }
    }
    const std::optional<fs::path>& drive = options_.drive;
    if (!drive && lack_.empty()) return;
    if (board_.kind != Board::Kind::microcontroller)
        throw InputError("`drive` is for a microcontroller");
    board_.flasher = {"cp", "coreutils"};
    board_.flash_arguments = {takes_uf2() ? "{stem}.uf2" : "{stem}.hex",
                              drive ? fs::absolute(*drive) : "DRIVE"};
    board_.flash_advice.clear();
    if (!drive) return;
    if (!fs::is_directory(*drive)) {
        throw InputError("{}: no such folder; plug the board in, and mount its drive",
                         drive->string());
    }
    check_drive();
}

void Flasher::check() const {
    if (!lack_.empty()) throw LimitError("{}", lack_);
    if (options_.drive) {
        check_drive();
    } else {
        // The flashing program takes whichever board it finds first, so all must be of this model.
        for (const UsbPort& port : own_ports()) check_model(port.serial_number, port.device);
    }
    find_tool(board_.flasher);
}

bool Flasher::is_own_drive(const fs::path& drive) const {
    std::error_code away;
    if (!fs::is_regular_file(drive / board_.drive_file, away)) return false;
    if (board_.drive_line.empty()) return true;
    std::istringstream lines(read_bytes(drive / board_.drive_file));
    for (std::string line; std::getline(lines, line);) {
        if (line == board_.drive_line || line == board_.drive_line + '\r') return true;
    }
    return false;
}

/// A drive has DAPLink's id if and only if the board's file lists such ids.
void Flasher::check_drive() const {
    const fs::path details = *options_.drive / "DETAILS.TXT";
    const std::string text = fs::exists(details) ? read_bytes(details) : "";
    std::smatch id;
    const bool has_id = std::regex_search(text, id, std::regex(R"(Unique ID: *(\w+))"));
    if (has_id && board_.model_ids.empty()) {
        throw InputError(
            "{}: this is the drive of a DAPLink board with the id {}, and the file of the {} lists "
            "no such 'ids'; nothing was written",
            options_.drive->string(), id.str(1), board_.title);
    }
    if (!has_id && !board_.model_ids.empty()) {
        throw InputError("{}: no 'Unique ID' is there, so this is not the drive of a {}",
                         details.string(), board_.title);
    }
    check_model(id[1], options_.drive->string());
    if (board_.drive_file.empty() || is_own_drive(*options_.drive)) return;
    throw InputError("{}: no {}{} is there, so this is not the drive of a {}; nothing was written",
                     options_.drive->string(), board_.drive_file,
                     board_.drive_line.empty() ? "" : " with '" + board_.drive_line + "'",
                     board_.title);
}

void Flasher::check_model(const std::string& id, const std::string& where) const {
    const std::vector<std::string>& known = board_.model_ids;
    const auto begins_id = [&](const std::string& prefix) { return id.starts_with(prefix); };
    if (known.empty() || std::ranges::any_of(known, begins_id)) return;
    throw InputError(
        "{}: this board's id begins with {}, and that of a {} with {}; nothing was written, since "
        "another model has other pins",
        where, id.substr(0, known[0].size()), board_.title, fmt::join(known, " or "));
}

std::vector<UsbPort> Flasher::own_ports() const {
    std::vector<UsbPort> ports;
    if (!board_.usb_id.empty()) ports = options_.usb_ports();
    std::erase_if(ports, [&](const UsbPort& port) { return port.id != board_.usb_id; });
    std::ranges::sort(ports, {}, &UsbPort::device);
    return ports;
}

std::string Flasher::command(const Image& image) const {
    std::string text = tools::shell_word(board_.flasher.program);
    for (const std::string& argument : flash_arguments(board_, image.file))
        text += " " + tools::shell_word(argument);
    return text;
}

FlashResult Flasher::flash(const Image& image) const {
    check();
    const ProcessResult result = run_process(board_.flasher, flash_arguments(board_, image.file),
                                             {.time_limit = std::chrono::minutes(5)});
    if (result.status != 0) {
        throw LimitError("{} could not program the board{}{}. It said:\n{}", board_.flasher.program,
                         board_.flash_advice.empty() ? "" : "; ", board_.flash_advice,
                         result.output);
    }
    if (!options_.drive || await_drive(image)) return confirm(image);

    // The drive may only not have been mounted again, so the board's own answer comes first.
    const fs::path failure = *options_.drive / "FAIL.TXT";
    std::error_code away;
    const bool has_failure = fs::exists(failure, away);
    const std::string drive_fault = fmt::format(
        "{} did not take the image{} within {:g} seconds{}", options_.drive->string(),
        takes_uf2() ? "" : " and come back",
        std::chrono::duration<double>(options_.patience).count(),
        has_failure
            ? ". Its FAIL.TXT, which may be an earlier image's, says:\n" + read_bytes(failure)
            : "");
    FlashResult asked;
    try {
        asked = confirm(image);
    } catch (const LimitError& error) {
        throw LimitError("{}; {}", error.what(), drive_fault);
    }
    if (asked.confirmed) return asked;
    if (has_failure) throw LimitError("{}", drive_fault);
    return {false, fmt::format("{}; {}", drive_fault, asked.evidence)};
}

/// A DAPLink or J-Link drive takes the image, unmounts itself, and comes back without it, and with
/// FAIL.TXT if it failed. Until then, any FAIL.TXT is an earlier image's. A UF2 boot loader's drive
/// leaves for good. Returns false if that does not happen in time.
bool Flasher::await_drive(const Image& image) const {
    const fs::path& drive = *options_.drive;
    const fs::path copy =
        drive / image.file.filename().replace_extension(takes_uf2() ? ".uf2" : ".hex");
    if (const int file = open(copy.c_str(), O_WRONLY | O_CLOEXEC); file >= 0) {
        fsync(file);
        close(file);
    }
    const bool is_back = succeeds_within(options_.patience, [&] {
        std::error_code away;
        return !fs::exists(copy, away) &&
               (takes_uf2() || (!away && !fs::is_empty(drive, away) && !away));
    });
    if (is_back && !takes_uf2() && fs::exists(drive / "FAIL.TXT"))
        throw LimitError("the board refused the image:\n{}", read_bytes(drive / "FAIL.TXT"));
    return is_back;
}

FlashResult Flasher::confirm(const Image& image) const {
    if (image.net_name == 0) return {false, "a feeder does not answer on the link"};
    std::string device = options_.port.value_or("");
    if (device.empty()) {
        // A UF2 board's serial port is made by the image, and so appears only once that has
        // started.
        if (takes_uf2() && !board_.usb_id.empty())
            succeeds_within(options_.patience, [&] { return !own_ports().empty(); });
        const std::vector<UsbPort> ports = own_ports();
        const auto is_another = [&](const UsbPort& port) { return port.place != ports[0].place; };
        if (ports.empty() || std::ranges::any_of(ports, is_another))
            return {false, "the board's serial port is not known, so it was not asked"};
        // Of an FTDI chip's two ports, the first is the programmer's.
        device = ports.back().device;
    }
    bool has_opened = false;
    std::uint32_t found = 0;
    std::string failure;
    // A boot loader may take some seconds to start the image.
    const bool has_answered = succeeds_within(options_.patience, [&] {
        try {
            std::unique_ptr<Transport> port = open_serial_port(device, board_.baud);
            has_opened = true;
            found = LinkClient(std::move(port)).ask(link::Command::name).data;
            failure =
                fmt::format("{} holds net {:08x}, and not {:08x}", device, found, image.net_name);
        } catch (const LimitError& error) {
            failure = has_opened ? device + " does not answer" : error.what();
        }
        return found == image.net_name;
    });
    if (has_answered) return {true, fmt::format("the board on {} names this net", device)};
    if (!has_opened && !options_.port) return {false, failure};
    throw LimitError("{} reported success, but {}", board_.flasher.program, failure);
}

}  // namespace satlin
