#pragma once

#include "plan_options.hpp"
#include "satlin/run/signal.hpp"

namespace satlin::cli {

/// Finds the net's inputs in the file, and tells the user of columns that are not read.
SignalReader open_signal(const std::string& path, const Net& net, const PlanOptions& plan);

SignalOptions signal_options(const PlanOptions& plan);

/// Tells the user of samples that were rounded, and of rows that were not run.
void note_rows(const SignalResult& result);

}  // namespace satlin::cli
