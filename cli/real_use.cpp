#include "real_use.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "plan_options.hpp"
#include "report.hpp"

namespace satlin::cli {

void RealUse::report(Report& report, const Rational& rounding) const {
    std::vector<std::string> counts;
    for (const auto& [name, count] : digits) {
        counts.push_back(fmt::format("{} of {}", count, name));
        if (nlohmann::json* json = report.json()) (*json)["digits_read"][name] = count;
    }
    report.line(fmt::format("digits read: {}", fmt::join(counts, ", ")));
    if (ticks) report.count("horizon", *ticks);
    report.truth("exact", false);
    report.number("error_bound", rounded_up(saturate(error + rounding)));
}

}  // namespace satlin::cli
