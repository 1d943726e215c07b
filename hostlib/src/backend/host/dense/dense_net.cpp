#include "backend/host/dense/dense_net.hpp"

#include <algorithm>

#include "ir/curve.hpp"

namespace satlin::host {

std::shared_ptr<const DenseNet> DenseNet::make(const Plan& plan, const Kernels& kernels,
                                               std::size_t most_work) {
    if (!may_be_dense(plan)) return nullptr;
    const Datapath flat = lower(plan, Layout::flat);
    std::optional<DenseRows> rows = dense_rows(flat);
    if (!rows) return nullptr;
    std::optional<Schedule> schedule = make_schedule(flat, *rows, kernels.has_narrow, most_work);
    if (!schedule) return nullptr;
    auto net = std::make_shared<DenseNet>(
        DenseNet{flat.plan, kernels, std::move(*rows), std::move(*schedule)});
    for (std::size_t stage = 0; stage < net->native.size(); ++stage) {
        std::vector<Job>& jobs = net->schedule.jobs[stage];
        for (Job& job : jobs) job.kernels = kernels.kernels_for(job);
        if (kernels.has_native) net->native[stage] = NativeStage(jobs);
    }
    return net;
}

template <std::size_t Lanes>
DenseState<Lanes>::DenseState(std::shared_ptr<const DenseNet> net) : net_(std::move(net)) {
    const Schedule& schedule = net_->schedule;
    cells_.wide.resize(schedule.wide_cells * Lanes);
    cells_.narrow.resize(schedule.narrow_cells * Lanes);
    cells_.live_columns.resize(schedule.most_columns);
    if (Lanes > 1) cells_.column_pairs.resize(schedule.most_columns * Lanes);
    reset();
}

template <std::size_t Lanes>
void DenseState<Lanes>::reset() {
    const auto restore = [](const auto& starts, auto& cells) {
        for (const auto& [first, values] : starts) {
            if (Lanes == 1) std::ranges::copy(values, &cells[first]);
            for (std::size_t i = 0; Lanes > 1 && i < values.size(); ++i)
                std::fill_n(&cells[(first + i) * Lanes], Lanes, values[i]);
        }
    };
    restore(net_->schedule.wide_starts, cells_.wide);
    restore(net_->schedule.narrow_starts, cells_.narrow);
    cells_.parity = 0;
    done_ = Stage::state;
}

template <std::size_t Lanes>
void DenseState<Lanes>::tick(const double* inputs, std::size_t stride) {
    const std::size_t count = net_->inputs();
    double* const cells = cells_.wide.data() + net_->schedule.first_input * Lanes;
    if constexpr (Lanes == 1) {
        net_->kernels.copy_inputs(inputs, count, cells);
    } else {
        for (std::size_t i = 0; i < count; ++i) {
#pragma GCC unroll 16
            for (std::size_t lane = 0; lane < Lanes; ++lane)
                cells[i * Lanes + lane] = inputs[lane * stride + i];
        }
    }
    cells_.parity ^= 1;
    run(done_ = Stage::tick);
}

template <std::size_t Lanes>
void DenseState<Lanes>::complete(Stage stage) {
    while (done_ < stage) run(done_ = Stage(std::size_t(done_) + 1));
}

template <std::size_t Lanes>
void DenseState<Lanes>::run(Stage stage) {
    if (const NativeStage& native = net_->native[std::size_t(stage)]; Lanes == 1 && native)
        return native.run(cells_);
    for (const Job& job : net_->schedule.jobs[std::size_t(stage)]) {
        if (job.kind != Job::Kind::exact) job.kernels[Lanes == 1 ? 0 : 1](job, cells_, 0);
        if (job.kind == Job::Kind::exact || !cells_.doubts.empty()) finish(job);
    }
}

template <std::size_t Lanes>
void DenseState<Lanes>::finish(const Job& job) {
    const auto cells_of = [&](const Group& group, std::size_t row) {
        return &cells_.wide[(group.first[cells_.parity] + row) * Lanes];
    };
    for (const std::size_t doubt : cells_.doubts) {
        const Group& group = job.groups[doubt / Lanes / group_rows];
        const std::size_t row = doubt / Lanes % group_rows;
        if (row < group.rows)
            cells_of(group, row)[doubt % Lanes] =
                exact_code(row_at(group.slot + row), doubt % Lanes);
    }
    cells_.doubts.clear();
    if (job.kind != Job::Kind::exact) return;
    for (const Group& group : job.groups) {
        for (std::size_t r = 0; r < group.rows; ++r) {
            const DenseRow& row = row_at(group.slot + r);
            double* const codes = cells_of(group, r);
            for (std::size_t lane = 0; lane < Lanes; ++lane) {
                codes[lane] = !row.table ? exact_code(row, lane)
                                         : row.table->code(row.table->first_argument() +
                                                           static_cast<std::int64_t>(codes[lane]));
            }
        }
    }
}

template <std::size_t Lanes>
const DenseRow& DenseState<Lanes>::row_at(std::size_t slot) const {
    const DenseRows& rows = net_->rows;
    const std::size_t index = slot - net_->inputs();
    return index < rows.neurons.size() ? rows.neurons[index]
                                       : rows.lets[index - rows.neurons.size()];
}

template <std::size_t Lanes>
std::int64_t DenseState<Lanes>::exact_code(const DenseRow& row, std::size_t lane) const {
    // A partial sum may wrap although the total fits, so it has no sign.
    using Unsigned = unsigned __int128;
    const auto source = [&](std::size_t i) -> Int128 {
        const Place& cell = net_->schedule.wide_sources[row.weights[i].source];
        return static_cast<std::int64_t>(cells_.wide[cell[cells_.parity] * Lanes + lane]);
    };
    Unsigned sum = row.exact_bias;
    if (row.operation == Operation::product) sum += source(0) * source(1);
    for (std::size_t i = 0; i < row.exact_weights.size(); ++i)
        sum += static_cast<Unsigned>(row.exact_weights[i]) * source(i);
    const Int128 code = static_cast<Int128>(sum) >> row.drop;
    if (row.operation == Operation::sum || row.operation == Operation::product)
        return static_cast<std::int64_t>(code);
    return static_cast<std::int64_t>(
        std::clamp<Int128>(code, 0, static_cast<std::int64_t>(row.top)));
}

template <std::size_t Lanes>
double DenseState<Lanes>::code_at(const Home& home, std::size_t lane) const {
    if (home.wide) return cells_.wide[(*home.wide)[cells_.parity] * Lanes + lane];
    const std::size_t cell = home.narrow ? (*home.narrow)[cells_.parity] : 0;
    return (cells_.narrow[cell * Lanes + lane] + narrow_half) >> home.shift;
}

template <std::size_t Lanes>
void DenseState<Lanes>::read_outputs(double* codes, std::size_t stride) {
    complete(Stage::outputs);
    for (const std::size_t neuron : net_->plan->net.outputs) {
        const Home& home = net_->home_of(neuron);
        for (std::size_t lane = 0; lane < Lanes; ++lane) codes[lane * stride] = code_at(home, lane);
        ++codes;
    }
}

template <std::size_t Lanes>
double DenseState<Lanes>::code(std::size_t neuron) {
    complete(net_->home_of(neuron).stage);
    return code_at(net_->home_of(neuron), 0);
}

template <std::size_t Lanes>
void DenseState<Lanes>::set_code(std::size_t neuron, double code) {
    complete(Stage::state);
    const Home& home = net_->home_of(neuron);
    if (home.wide) std::fill_n(&cells_.wide[(*home.wide)[cells_.parity] * Lanes], Lanes, code);
    if (!home.narrow) return;
    std::fill_n(&cells_.narrow[(*home.narrow)[cells_.parity] * Lanes], Lanes,
                (static_cast<int>(code) << home.shift) - narrow_half);
}

template class DenseState<1>;
template class DenseState<batch_lanes>;

}  // namespace satlin::host
