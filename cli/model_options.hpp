#pragma once

#include "plan_options.hpp"
#include "source_options.hpp"

namespace satlin::cli {

/// If SRC is a model, returns its net and turns `plan` from the user's units into that net's.
std::optional<Loaded> load_if_model(const SourceOptions& source, PlanOptions& plan);

/// Any source as a net that is written out, with `plan` in the net's units.
Loaded load_for_plan(const SourceOptions& source, PlanOptions& plan);

/// For a model: the scaling, delay and horizon that a user of its bare net needs. With a datapath,
/// also what each port's integer stands for, and where it lies among the packed ones.
void report_ports(Report& report, const Net& net, const PlanOptions& plan,
                  const Datapath* datapath = nullptr);

}  // namespace satlin::cli
