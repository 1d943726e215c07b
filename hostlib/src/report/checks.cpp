// The links of `satlin check`, each with its own time limit.

#include "backend/verilog/verilog.hpp"
#include "frontend/text/number_text.hpp"
#include "report/sections.hpp"
#include "satlin/check/datapath.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/check/rtl.hpp"
#include "satlin/support/error.hpp"

namespace satlin::page {
namespace {

/// For a net that cannot be proved, and is tested.
constexpr std::uint64_t test_ticks = default_test_ticks / 10;

using Check = std::function<CheckResult(const CheckLimits&)>;

CheckResult attempt(const Check& check, std::chrono::milliseconds time_limit) {
    try {
        return check(CheckLimits::within(time_limit));
    } catch (const Error& error) {
        return {Verdict::unknown, error.what()};
    }
}

std::string counterexample_text(const Counterexample& found) {
    return fmt::format("{}t tick {}, {} should be {} and is {}.",
                       found.word ? fmt::format("On the word “{}”, a", *found.word) : "A",
                       found.tick, found.neuron, format_decimal(found.expected).substr(0, 40),
                       format_decimal(found.actual).substr(0, 40));
}

}  // namespace

Checks checks_section(const Study& study) {
    const PageSubject& subject = study.subject;
    Checks checks;
    const auto add = [&](const std::string& name, const Check& check, int times_as_long = 1) {
        const CheckResult result = attempt(check, times_as_long * study.options.time_limit);
        checks.verdict = std::min(checks.verdict, result.verdict);
        checks.links.push_back(
            {{"name", name},
             {"verdict", to_string(result.verdict)},
             {"method", result.method},
             {"counterexample",
              result.counterexample ? counterexample_text(*result.counterexample) : ""}});
    };
    if (subject.machine != nullptr) {
        add("machine to net", [&](const CheckLimits& limits) {
            return check_machine(*subject.machine, subject.net, limits, test_ticks);
        });
    }
    if (subject.check_program) add("program to net", subject.check_program);
    add("net to datapath", [&](const CheckLimits& limits) -> CheckResult {
        if (subject.is_calibrated)
            return {Verdict::tested,
                    "The ranges and widths were tested on the calibration data only."};
        CheckResult result = check_datapath(subject.net, subject.datapath, limits);
        if (subject.ports && !study.plan.exact)
            result.method += " These figures are in the net's units, not the model's.";
        return result;
    });
    if (study.options.checks_rtl) {
        const auto check = [&](const CheckLimits& limits) {
            return check_rtl(subject.datapath, "net", emit_verilog(subject.datapath, "net"),
                             limits);
        };
        add("datapath to rtl", check, rtl_time_factor);
    }
    return checks;
}

}  // namespace satlin::page
