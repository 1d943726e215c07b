#pragma once

#include "backend/host/dense/kernels.hpp"
#include "backend/host/dense/native_stage.hpp"
#include "backend/host/dense/schedule.hpp"

namespace satlin::host {

/// A plan made ready for vectors, which give just what its Datapath does.
struct DenseNet {
    /// Null where `dense_rows` or `make_schedule` gives nothing.
    static std::shared_ptr<const DenseNet> make(
        const Plan& plan, const Kernels& kernels = supported_kernels().front(),
        std::size_t most_work = SIZE_MAX);

    std::size_t inputs() const { return plan->net.inputs.size(); }
    std::size_t outputs() const { return plan->net.outputs.size(); }
    const Home& home_of(std::size_t neuron) const { return schedule.homes[neuron]; }

    std::shared_ptr<const Plan> plan;
    Kernels kernels;
    DenseRows rows;
    Schedule schedule;
    /// By stage.
    std::array<NativeStage, std::size_t(Stage::never)> native;
};

/// The codes of `Lanes` runs of a net, side by side. A tick computes only what later ticks read, so
/// reading a code may first have to compute it, as for an output layer.
template <std::size_t Lanes>
class DenseState {
public:
    explicit DenseState(std::shared_ptr<const DenseNet> net);

    void reset();
    /// Each lane's inputs are `stride` after the last one's, and so are its outputs.
    void tick(const double* inputs, std::size_t stride = 0);
    void read_outputs(double* codes, std::size_t stride = 0);

    /// Of the first lane.
    double code(std::size_t neuron);
    /// In every lane.
    void set_code(std::size_t neuron, double code);

private:
    void complete(Stage stage);
    void run(Stage stage);
    /// Does what a job's kernel leaves to integers.
    void finish(const Job& job);
    const DenseRow& row_at(std::size_t slot) const;
    /// A row's code, or a curve's argument, by the Datapath's own sums.
    std::int64_t exact_code(const DenseRow& row, std::size_t lane) const;
    double code_at(const Home& home, std::size_t lane) const;

    std::shared_ptr<const DenseNet> net_;
    Cells cells_;
    /// The last stage that is up to date.
    Stage done_ = Stage::state;
};

}  // namespace satlin::host
