#include "plan_options.hpp"

#include <cmath>

#include "analysis/higher_order.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/input_grid.hpp"
#include "report.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/formats/space_bound.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

Range parse_range(const std::string& text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos) throw InputError("'{}' is not of the form LO:HI", text);
    Range range{parse_rational(text.substr(0, colon)), parse_rational(text.substr(colon + 1))};
    if (range.low > range.high) throw InputError("in '{}', LO is above HI", text);
    return range;
}

Bits parse_bits(const std::string& text, Bits most) {
    const Rational bits = parse_rational(text);
    if (bits.get_den() != 1 || bits < 0 || bits > most) {
        throw InputError("'{}' is not a whole number from 0 to {}", text, most);
    }
    return bits.get_num().get_si();
}

}  // namespace

void PlanOptions::declare(Options& options, const std::string& ticks_help) {
    options.heading("Precision");
    options.count(
        "--cells", budget.cells,
        fmt::format(
            "Each stack's capacity (default {}, or what --ticks can fill; on the host, as needed)",
            default_cells));
    options.count("--ticks", budget.ticks, ticks_help);
    declare_inputs(options);
}

void PlanOptions::declare_inputs(Options& options) {
    options.add("--error", "E", "Round, keeping each output within E of the exact net's",
                [this](const std::string& text) {
                    const Rational error = parse_rational(text);
                    if (error < 0) throw InputError("an error cannot be negative");
                    budget.error = error;
                });
    options.add("--input-range", "LO:HI", "The range of every input (default 0:1; a filter's -1:1)",
                [this](const std::string& text) {
                    budget.input_range = parse_range(text);
                    has_input_range = true;
                });
    options.add(
        "--input-bits", "N",
        "Every input's fraction bits, in place of the net's own (a model's: 16)",
        [this](const std::string& text) { budget.input_bits = parse_bits(text, max_input_bits); });
}

void PlanOptions::declare_layout(Options& options) {
    options.flag("--flat", flat, "Keep stacks in full-width registers, with no tails in RAM");
}

void PlanOptions::declare_bits(Options& options, bool by_length) {
    std::string help = "Truncate every neuron to N fraction bits in all, with no tails";
    if (by_length) help += ". N may follow the word's length, as '2*log(n)+4' does";
    options.add("--bits", "N", help, [this, by_length](const std::string& text) {
        if (by_length && text.find('n') != std::string::npos) {
            bits_formula = text;
        } else {
            bits = parse_bits(text, max_truncation_bits);
        }
    });
}

void PlanOptions::set_length(std::uint64_t length) {
    if (!bits_formula) return;
    try {
        bits = parse_bits(space_bound(*bits_formula, length).get_str(), max_truncation_bits);
    } catch (const InputError& error) {
        throw InputError("--bits, with n = {}: {}", length, error.what());
    }
    bits_formula.reset();
}

std::optional<Rational> PlanOptions::error_allowed(const Net& net) const {
    return budget.error || !first_inexact(net, budget.input_range) ? budget.error
                                                                   : scaled(1, -default_error_bits);
}

Plan PlanOptions::plan(const Net& net) const {
    if (calibration) return calibration->plan;
    if (bits) {
        require_truncatable(net, *bits);
        return truncating_plan(with_input_bits(net, budget.input_bits), *bits, budget.input_range);
    }
    Budget wanted = budget;
    if (const auto inexact = budget.error ? std::nullopt : first_inexact(net, budget.input_range)) {
        note(fmt::format("'{}' is not exact in binary, so this is for --error 2^-{}",
                         net.name(*inexact), default_error_bits));
        wanted.error = error_allowed(net);
    }
    Plan result = make_plan(net, wanted);
    note_unproved_claim(result);
    return result;
}

void report_accuracy(Report& report, const Plan& plan, const PlanOptions& options) {
    if (options.real.is_read()) return options.real.report(report, plan.error_bound());
    report.truth("exact", plan.exact && (!options.model || options.model->activation_error == 0));
    if (options.calibration) {
        report.text("widths", "tested on the calibration data only");
        report.count("calibration_rows", options.calibration->rows);
        report.number("error_on_data", options.calibration->error);
        return;
    }
    report.number("error_bound",
                  rounded_up(options.model ? options.model->user_error(plan.output_errors)
                                           : plan.error_bound()));
}

void note_unproved_claim(const Plan& plan) {
    if (plan.unproved_claim.empty()) return;
    note("the net's stacks are not proved, so it takes the general wide path: " +
         plan.unproved_claim);
}

double rounded_up(const Rational& value) {
    const double nearby = value.get_d();
    return Rational(nearby) < value ? std::nextafter(nearby, HUGE_VAL) : nearby;
}

}  // namespace satlin::cli
