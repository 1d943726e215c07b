#pragma once

#include "run/program/program.hpp"
#include "satlin/check/rtl.hpp"

namespace satlin {

/// The proofs from a source down to its RTL, as `check` and the report page both follow them.
/// No link is tried after one that is refuted.
class Chain {
public:
    /// If each link has its own time limit, that of the RTL is this many times as long.
    static constexpr int rtl_time_factor = 30;

    /// With `each_link`, every link has `time` to itself, and an Error only makes it `unknown`.
    Chain(std::chrono::milliseconds time, bool each_link);

    /// The solvers' problems will be written in `folder`, numbered in order.
    void keep_problems(const std::filesystem::path& folder);

    /// These return whether they found a counterexample.
    bool add(const std::string& name, const std::function<CheckResult(const CheckLimits&)>& check,
             int time_factor = 1);
    bool source_to_net(const Program& program);
    bool net_to_datapath(const Net& net, const Datapath& datapath, const Guarantee& guarantee,
                         const CompiledMachine* machine);
    /// The files are read from the request's folder, or else emitted now.
    bool datapath_to_rtl(const Datapath& datapath, const std::string& name,
                         const CheckRequest& request = {}, const ModelPorts* ports = nullptr);

    /// The weakest link's verdict, or `unknown` if there are no links.
    Verdict verdict() const;
    /// Null unless a link was refuted with a counterexample.
    const Counterexample* counterexample() const;
    /// Each link's `link`, `verdict` and `method`, and its `conditions` if it is bounded.
    Json links() const;
    /// The conditions of all the bounded links together.
    Json conditions() const;

private:
    std::chrono::milliseconds time_;
    bool each_link_;
    CheckLimits whole_;
    std::vector<std::pair<std::string, CheckResult>> links_;
};

}  // namespace satlin
