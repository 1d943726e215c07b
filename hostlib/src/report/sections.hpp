#pragma once

// Each section of the page is made here as data, and drawn by the script of its name in web/.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "report/recording.hpp"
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
    /// By tick since a reset: the most fraction bits in a neuron's value.
    std::map<std::uint64_t, Bits> bits_in_use;
};

struct Accuracy {
    json errors;
    /// For a rounded plan, by tick: the fewest fraction bits that keep the run within its error.
    std::map<std::uint64_t, Bits> bits_needed;
    bool breaks_bound = false;
};

Stimulus default_stimulus(const Study& study);

/// `engine` runs the plan, and is as the recording left it.
Timeline timeline_section(const Study& study, Engine& engine);
json signals_section(const Study& study);
json graph_section(const Study& study);
Accuracy errors_section(const Study& study, Engine& engine);
json precision_section(const Study& study, const std::map<std::uint64_t, Bits>& measured);

/// How many weights a tick applies.
std::size_t count_weights(const Net& net);

}  // namespace satlin::page
