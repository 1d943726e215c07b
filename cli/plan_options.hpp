#pragma once

#include "command.hpp"
#include "real_use.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/model/calibrate.hpp"

namespace satlin::cli {

inline constexpr Bits default_error_bits = 16;

/// The options of every command that needs a Plan.
struct PlanOptions {
    void declare(Options& options,
                 const std::string& ticks_help = "How many ticks to cover (default for ever)");
    /// The part of `declare` that a model's net depends on, but for --ticks.
    void declare_inputs(Options& options);
    /// For commands that go on to a Datapath.
    void declare_layout(Options& options);
    /// For commands that can take widths from the user, in place of the analysis.
    /// With `by_length` they may be a formula in the length of a word.
    void declare_bits(Options& options, bool by_length = false);
    /// Turns any such formula into `bits`.
    void set_length(std::uint64_t length);

    /// The budget's, or the default for a net that is not exact in binary.
    std::optional<Rational> error_allowed(const Net& net) const;

    /// A net that is not exact in binary gets a default error, and the user is told.
    Plan plan(const Net& net) const;
    Datapath datapath(const Net& net) const { return lower(plan(net), layout()); }
    Layout layout() const { return flat ? Layout::flat : Layout::windowed; }

    Budget budget;
    bool has_input_range = false;
    /// Set once a model is loaded. The budget is then in its net's units.
    std::optional<ModelPorts> model;
    /// Set if that model was calibrated. It then has the plan.
    std::shared_ptr<const Calibration> calibration;
    RealUse real;
    bool flat = false;
    std::optional<Bits> bits;
    /// Set until the word's length is known.
    std::optional<std::string> bits_formula;
};

/// Says whether the plan is exact, and its error bound in the user's units. A calibrated plan has
/// no bound, and gets its error on the data.
void report_accuracy(Report& report, const Plan& plan, const PlanOptions& options);

/// Tells the user if the net's stack claims were not proved.
void note_unproved_claim(const Plan& plan);

/// The least double that is not below the value, so that a bound stays one.
double rounded_up(const Rational& value);

}  // namespace satlin::cli
