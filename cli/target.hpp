#pragma once

#include "backend/engine/lockstep.hpp"
#include "board_options.hpp"
#include "plan_options.hpp"
#include "support/files.hpp"

namespace satlin::cli {

/// Where a net runs, and what watches it there.
class Target {
public:
    void declare(Options& options);

    /// The engine must not outlive this, and must be alive when the members below are called.
    std::unique_ptr<Engine> start(const Net& source);

    bool is_board() const;
    bool is_exact() const { return name_ == "exact"; }
    /// Whether a run can be thrown away and started again with nothing built or recorded in vain.
    bool can_restart() const { return (name_ == "host" || is_exact()) && !cosim_ && !vcd_path_; }
    /// Whether co-simulation has found a difference.
    bool differs() const { return lockstep_ != nullptr && lockstep_->difference(); }
    std::uint64_t cells() const { return cells_; }
    /// Reports on accuracy and co-simulation, and closes the trace.
    void finish(Report& report, const Net& net);

    PlanOptions plan;

private:
    std::unique_ptr<Engine> start_host(const Net& net);
    std::unique_ptr<Engine> start_simulator(const Net& net);
    std::unique_ptr<Engine> start_board(const Net& net);
    std::unique_ptr<Engine> start_exact(const Net& net) const;

    std::string name_ = "host";
    BoardOptions board_;
    std::optional<std::string> port_;
    /// Which board ran the net, and whether it was emulated.
    std::string ran_on_;
    std::optional<std::uint64_t> lanes_;
    std::uint64_t clocks_per_tick_ = 0;
    bool cosim_ = false;
    std::optional<std::string> vcd_path_;

    /// Null if the engine is exact and has no plan.
    std::shared_ptr<const Plan> plan_;
    std::uint64_t cells_ = max_cells;
    const LockstepEngine* lockstep_ = nullptr;
    std::optional<OutputFile> vcd_;
};

}  // namespace satlin::cli
