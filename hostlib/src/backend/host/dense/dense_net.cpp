#include "backend/host/dense/dense_net.hpp"

#include <algorithm>

#include "ir/datapath/step.hpp"

namespace satlin::host {

std::shared_ptr<const DenseNet> DenseNet::make(const Plan& plan, const Kernels& kernels) {
    if (!may_be_dense(plan)) return nullptr;
    const Datapath flat = lower(plan, Layout::flat);
    std::optional<DenseRows> rows = dense_rows(flat);
    return rows ? std::make_shared<DenseNet>(flat, std::move(*rows), kernels) : nullptr;
}

DenseNet::DenseNet(const Datapath& flat, DenseRows dense, const Kernels& chosen)
    : plan(flat.plan),
      kernels(chosen),
      rows(std::move(dense)),
      layout(lay_out(flat.net(), rows)),
      initial_codes(layout.biases.size()) {
    const DatapathState start = reset_state(flat);
    for (std::size_t i = 0; i < flat.registers.size(); ++i)
        initial_codes[cell_of(i)] = start.registers[i].get_d();
    for (const std::size_t neuron : flat.net().outputs) output_cells.push_back(cell_of(neuron));
}

double DenseNet::exact_code(std::size_t cell, const double* now, std::size_t stride) const {
    const std::optional<std::size_t> neuron = layout.cell_neurons[cell];
    if (!neuron) return 0;
    const DenseRow& row = rows.neurons[*neuron];
    // A partial sum may wrap although the total fits, so it has no sign.
    unsigned __int128 sum = row.exact_bias;
    for (std::size_t i = 0; i < row.weights.size(); ++i) {
        const double code = now[layout.slot_cells[row.weights[i].source] * stride];
        sum += static_cast<unsigned __int128>(row.exact_weights[i]) *
               static_cast<std::uint64_t>(static_cast<std::int64_t>(code));
    }
    const auto top = static_cast<std::int64_t>(row.top);
    return static_cast<std::int64_t>(
        std::clamp<Int128>(static_cast<Int128>(sum) >> row.drop, 0, top));
}

template <std::size_t Lanes>
DenseState<Lanes>::DenseState(std::shared_ptr<const DenseNet> net)
    : net_(std::move(net)), now_(net_->initial_codes.size() * Lanes), next_(now_.size()) {
    reset();
}

template <std::size_t Lanes>
void DenseState<Lanes>::reset() {
    if constexpr (Lanes == 1) {
        std::ranges::copy(net_->initial_codes, now_.begin());
    } else {
        double* cell = now_.data();
        for (const double code : net_->initial_codes) cell = std::fill_n(cell, Lanes, code);
    }
}

template <std::size_t Lanes>
void DenseState<Lanes>::tick(const double* inputs, std::size_t stride, Phases phases) {
    const DenseNet& net = *net_;
    double* const now = now_.data();
    if constexpr (Lanes == 1) {
        std::copy_n(inputs, net.inputs(), now);
    } else {
        for (std::size_t i = 0, count = net.inputs(); i < count; ++i) {
#pragma GCC unroll 16
            for (std::size_t lane = 0; lane < Lanes; ++lane)
                now[i * Lanes + lane] = inputs[lane * stride + i];
        }
    }
    const auto kernel = Lanes == 1 ? net.kernels.tick : net.kernels.tick_batch;
    kernel(net.layout, phases, now, next_.data(), doubts_);
    for (const std::size_t place : doubts_)
        next_[place] = net.exact_code(place / Lanes, now + place % Lanes, Lanes);
    doubts_.clear();
    now_.swap(next_);
}

template <std::size_t Lanes>
void DenseState<Lanes>::read_outputs(double* codes) const {
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
        for (const std::size_t cell : net_->output_cells) *codes++ = now_[cell * Lanes + lane];
    }
}

template class DenseState<1>;
template class DenseState<batch_lanes>;

}  // namespace satlin::host
