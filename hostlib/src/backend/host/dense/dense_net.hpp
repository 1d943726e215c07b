#pragma once

#include "backend/host/dense/layout.hpp"

namespace satlin::host {

/// A plan made ready for vectors of doubles, which give just what its Datapath does.
struct DenseNet {
    /// Null where `dense_rows` gives nothing.
    static std::shared_ptr<const DenseNet> make(
        const Plan& plan, const Kernels& kernels = supported_kernels().front());

    DenseNet(const Datapath& flat, DenseRows dense, const Kernels& chosen);

    /// A cell's next code by integers, for when doubles leave a doubt. Cells are `stride` apart.
    double exact_code(std::size_t cell, const double* now, std::size_t stride) const;

    std::size_t cell_of(std::size_t neuron) const { return layout.slot_cells[inputs() + neuron]; }
    std::size_t inputs() const { return plan->net.inputs.size(); }
    std::size_t outputs() const { return output_cells.size(); }
    /// About how many codes are in doubt in a tick, at most.
    double doubt_rate() const { return rows.doubt * static_cast<double>(rows.neurons.size()); }

    const std::shared_ptr<const Plan> plan;
    const Kernels kernels;
    const DenseRows rows;
    const DenseLayout layout;
    /// By cell.
    Doubles initial_codes;
    std::vector<std::size_t> output_cells;
};

/// The codes of `Lanes` runs of a net, side by side.
template <std::size_t Lanes>
class DenseState {
public:
    explicit DenseState(std::shared_ptr<const DenseNet> net);

    void reset();
    /// Each lane's inputs are `stride` after the last one's. Neurons that are not needed in
    /// `phases` are left with any code.
    void tick(const double* inputs, std::size_t stride, Phases phases);
    /// Lane after lane.
    void read_outputs(double* codes) const;

    /// Of the first lane.
    double& code(std::size_t neuron) { return now_[net_->cell_of(neuron) * Lanes]; }
    double code(std::size_t neuron) const { return now_[net_->cell_of(neuron) * Lanes]; }

private:
    std::shared_ptr<const DenseNet> net_;
    Doubles now_;
    Doubles next_;
    Doubts doubts_;
};

}  // namespace satlin::host
