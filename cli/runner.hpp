#pragma once

#include "report.hpp"
#include "satlin/machine/configuration.hpp"
#include "target.hpp"

namespace satlin::cli {

/// What runs of a net, of a machine and on a signal share: where they run, and how they end.
struct Runner {
    void report_run(Report& report, const Net& net, Status status, std::uint64_t ticks);
    Exit finish(Report& report, const Net& net, const Engine& engine, Status status);

    Target target;
    Progress progress;
    /// Whether to print every neuron's last value.
    bool dump = false;
};

/// Where a machine's run ended. `end` is null if the neurons stand for no configuration.
void report_snapshot(Report& report, const Snapshot* end, bool has_steps = true);

/// Feeds the net from one CSV file, and writes its outputs to another.
Exit run_on_signal(Report& report, Runner& runner, const Net& source, const std::string& signal,
                   const std::string& output);

}  // namespace satlin::cli
