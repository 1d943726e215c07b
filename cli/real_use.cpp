#include "real_use.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "plan_options.hpp"
#include "report.hpp"

namespace satlin::cli {

std::string RealUse::counts() const {
    std::string text;
    for (const auto& [name, count] : digits) {
        text += fmt::format("{}{} of {}", text.empty() ? "" : ", ", count, name);
    }
    return text;
}

std::string RealUse::promise(const Rational& rounding) const {
    return fmt::format(
        "The net below has its source's real weights cut short (digits: {}). Its outputs are "
        "within {} of the source's {}.",
        counts(), rounded_up(saturate(error + rounding)),
        ticks ? fmt::format("for the run that it was made for, up to tick {}", *ticks)
              : "for ever");
}

void RealUse::report(Report& report, const Rational& rounding) const {
    if (nlohmann::json* json = report.json()) {
        for (const auto& [name, count] : digits) (*json)["digits_read"][name] = count;
    }
    report.line("digits read: " + counts());
    if (ticks) report.count("horizon", *ticks);
    report.truth("exact", false);
    report.number("error_bound", rounded_up(saturate(error + rounding)));
}

}  // namespace satlin::cli
