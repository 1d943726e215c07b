#pragma once

#include "harness/model.hpp"
#include "ir/datapath/step.hpp"

namespace satlin::sim {

/// A variable of any width.
Integer number_in(const Probe& probe);

/// Reads an array's state out of its registers and RAM. This takes no clock, so the ticks on
/// either side of a reading still come in consecutive cycles, as they do in hardware.
class Probes {
public:
    explicit Probes(const Datapath& datapath);

    /// The variables that a model must show, in order.
    const std::vector<std::string>& paths() const { return paths_; }

    Integer read_register(const Model& model, std::size_t neuron) const;
    bool is_live(const Model& model, std::size_t neuron) const;
    bool has_faulted(const Model& model) const;
    DatapathState read_state(const Model& model) const;

private:
    std::vector<std::uint32_t> read_tail(const Model& model, std::size_t tail) const;

    const Datapath& datapath_;
    std::vector<std::string> paths_;
    /// Each neuron's and each tail's first probe.
    std::vector<std::size_t> neurons_;
    std::vector<std::size_t> tails_;
};

}  // namespace satlin::sim
