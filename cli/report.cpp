#include "report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

constexpr std::size_t max_shown = 1000;

void print_field(std::string key, const std::string& value) {
    std::replace(key.begin(), key.end(), '_', ' ');
    if (value.size() <= max_shown) return fmt::print("{}: {}\n", key, value);
    std::size_t end = max_shown / 10;
    while ((value[end] & 0xc0) == 0x80) ++end;  // Keeps a UTF-8 character whole.
    fmt::print("{}: {}... (--json gives all {} bytes)\n", key, value.substr(0, end), value.size());
}

}  // namespace

Report::Report(bool json) {
    if (json) json_ = std::make_unique<nlohmann::json>(nlohmann::json::object());
}

Report::~Report() = default;

void Report::text(const std::string& key, const std::string& value) {
    if (!json_) return print_field(key, value);
    (*json_)[key] = value;
}

void Report::count(const std::string& key, std::uint64_t value) {
    if (!json_) return print_field(key, std::to_string(value));
    (*json_)[key] = value;
}

void Report::number(const std::string& key, double value) {
    if (!json_) return print_field(key, fmt::format("{}", value));
    (*json_)[key] = value;
}

void Report::truth(const std::string& key, bool value) {
    if (!json_) return print_field(key, value ? "yes" : "no");
    (*json_)[key] = value;
}

void Report::files(const std::vector<std::filesystem::path>& paths) {
    for (const std::filesystem::path& path : paths) line("wrote " + path.string());
    if (json_) (*json_)["files"] = paths;
}

void Report::line(const std::string& text) {
    if (!json_) fmt::print("{}\n", text);
}

void Report::trace(const std::string& text) {
    line(text);
    if (json_) (*json_)["trace"].push_back(text);
}

void Report::table(const std::vector<std::vector<std::string>>& rows) {
    if (json_) return;
    std::vector<std::size_t> widths(rows.front().size());
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    line("");
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t i = 0; i + 1 < row.size(); ++i) fmt::print("{:<{}}  ", row[i], widths[i]);
        line(row.back());
    }
}

void Report::finish() {
    if (json_)
        fmt::print("{}\n", json_->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    if (std::fflush(stdout) != 0)
        throw LimitError("cannot write the result: {}", std::strerror(errno));
}

void note(const std::string& text) {
    fmt::print(stderr, "satlin: note: {}\n", text);
}

void Progress::erase() {
    if (must_erase_) std::fputs("\r\033[K", stderr);
    must_erase_ = false;
}

void Progress::operator()(std::uint64_t ticks) {
    static const bool is_terminal = isatty(STDERR_FILENO) != 0;
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - last_).count();
    if (seconds < (is_terminal ? 0.5 : 2)) return;
    const std::string text = fmt::format("tick {}, {:.3g} M ticks/s", ticks,
                                         static_cast<double>(ticks - last_ticks_) / seconds / 1e6);
    fmt::print(stderr, "{}", is_terminal ? "\r\033[K" + text : text + "\n");
    must_erase_ = is_terminal;
    last_ = now;
    last_ticks_ = ticks;
}

}  // namespace satlin::cli
