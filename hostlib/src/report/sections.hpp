#pragma once

// Each section of the page is made here as data, and drawn by the script of its name in web/.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "report/trace.hpp"
#include "run/program/program.hpp"

namespace satlin::page {

using nlohmann::json;

/// A subject, and its one run.
struct Study {
    const PageSubject& subject;
    const PageOptions& options;
    const Plan& plan;
    Guarantee guarantee;
    /// Null unless the net is a machine's, or a model's.
    const CompiledMachine* machine;
    const ModelPorts* model;
    Recording recording;

    /// A deadline for one measurement, from now.
    CheckLimits measuring_time() const { return CheckLimits::within(options.time_limit / 4); }
    ModelPorts ports() const { return model != nullptr ? *model : plain_ports(plan.net); }
    /// Null unless the net is a model's, or a calibrated one's.
    const ModelNet* model_net() const {
        return model != nullptr ? subject.program->model_net() : nullptr;
    }
    const Calibration* calibration() const {
        return model != nullptr ? subject.program->calibration() : nullptr;
    }
    /// The user's outputs. A calibrated net has one more, which flags saturation.
    std::vector<std::size_t> outputs() const {
        return {plan.net.outputs.begin(),
                plan.net.outputs.end() - (calibration() != nullptr ? 1 : 0)};
    }
};

/// A line on a chart.
struct Series {
    std::string name;
    /// Picks its colour and stroke: "proved", "built", "measured" or "searched".
    std::string kind;
    std::vector<std::pair<double, double>> points;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Series, name, kind, points)

struct Chart {
    std::string title;
    std::string x;
    std::string y;
    std::vector<Series> series;
    std::string note;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart, title, x, y, series, note)

struct Timeline {
    /// The neurons' values at a sample of the run's ticks.
    json frames = json::array();
    json pictures = json::array();
    /// Lists of frames with an even step: over the whole run and, if that skips ticks, its start.
    json spans = json::array();
    /// By tick since a reset: the most fraction bits in a neuron's value.
    std::map<std::uint64_t, Bits> bits_in_use;
};

struct Accuracy {
    json errors;
    /// For a rounded plan, by tick: the fewest fraction bits that keep the run within its error.
    std::map<std::uint64_t, Bits> bits_needed;
    bool breaks_bound = false;
    /// For a rounded plan, by time and output: the error with its sign, in the user's units.
    std::vector<std::vector<double>> output_errors;
};

Stimulus default_stimulus(const Study& study, Json& findings);

/// `engine` runs the plan, and is as the recording left it.
Timeline timeline_section(const Study& study, Engine& engine);
json signals_section(const Study& study);
json graph_section(const Study& study);
Accuracy errors_section(const Study& study, Engine& engine);
/// These three are null for a net that has nothing of the kind.
json waveforms_section(const Study& study, Engine& engine, const Accuracy& accuracy);
json response_section(const Study& study);
json layers_section(const Study& study);
json precision_section(const Study& study, const std::map<std::uint64_t, Bits>& measured);

/// How many weights a tick applies.
std::size_t count_weights(const Net& net);

}  // namespace satlin::page
