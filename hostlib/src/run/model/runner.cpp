#include "satlin/model/runner.hpp"

#include <algorithm>

#include "backend/host/dense/stream.hpp"
#include "run/converter.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Arrays are converted in pieces of about this many values, which stay in the cache.
constexpr std::size_t piece_values = 1024;
/// Fewer sequences are quicker one by one than in a batch with idle lanes.
constexpr std::size_t least_batch = 9;
/// From this length on, a cascade is quicker along each sequence than across them.
constexpr std::size_t long_sequence = 128;

std::shared_ptr<const host::DenseNet> runnable(const Plan& plan, const ModelPorts& ports) {
    if (plan.net.inputs.empty() || plan.net.outputs.empty())
        throw InputError("a model needs inputs and outputs");
    if (ports.outputs.size() != plan.net.outputs.size()) {
        throw InputError("the net has {} outputs, but the ports have {}", plan.net.outputs.size(),
                         ports.outputs.size());
    }
    if (auto net = host::DenseNet::make(plan)) return net;
    throw LimitError(
        "to run on arrays, a net must be of first order, never halt or run out of space, and have "
        "values of at most {} bits and sums of at most 127",
        host::max_dense_bits);
}

ModelRunner proved_runner(const Model& model, const ModelOptions& options) {
    ModelNet made = translate(model, options);
    made.budget.error = made.ports.net_error(options.error);
    return {make_plan(std::move(made.net), made.budget), std::move(made.ports)};
}

}  // namespace

class ModelRunner::Blocks {
public:
    Blocks(const Plan& plan, ModelPorts given)
        : ports(std::move(given)),
          net(runnable(plan, ports)),
          inputs_(net->inputs()),
          outputs_(net->outputs()),
          piece_rows_(std::max(host::batch_lanes, piece_values / std::max(inputs_, outputs_))),
          converter_(*net, ports, piece_rows_),
          stream_(net),
          state_(net),
          trial_(net),
          ahead_(net),
          batch_(net),
          codes_(host::batch_lanes * piece_rows_ * inputs_),
          results_(piece_rows_ * outputs_) {
        if (plan.ticks) most_rows_ = *plan.ticks - std::min(*plan.ticks, ports.delay);
        if (ports.steps) most_rows_ = std::min(most_rows_, *ports.steps);
    }

    void reset() {
        state_.reset();
        rows_ = 0;
    }

    template <typename Value>
    void process(std::span<const Value> samples, std::span<Value> outputs) {
        const std::size_t rows = whole_count(samples.size(), inputs_, "rows");
        require_size(outputs.size(), result_rows(rows));
        require_length(rows_ + rows);
        if (rows == 0) return;
        // A later piece may be refused when an earlier one has been run.
        const bool has_pieces = rows > piece_rows_;
        if (has_pieces) trial_ = state_;
        rounded +=
            run_stream(has_pieces ? trial_ : state_, samples.data(), 0, rows, outputs.data());
        if (has_pieces) state_ = trial_;
        rows_ += rows;
    }

    template <typename Value>
    void run(std::span<const Value> samples, std::size_t rows, std::span<Value> outputs) {
        if (rows == 0 || rows > SIZE_MAX / inputs_)
            throw InputError("a sequence cannot have {} rows", rows);
        require_length(rows);
        if (ports.fixed_length && ports.one_result && rows != ports.steps) fail_length(rows);
        const std::size_t count = whole_count(samples.size(), rows * inputs_, "sequences");
        require_size(outputs.size(), count * result_rows(rows));
        const bool streams = stream_.is_cascade() && rows >= long_sequence;
        std::uint64_t off_grid = 0;
        for (std::size_t done = 0, lanes = 1; done < count; done += lanes) {
            const std::size_t first = done * rows * inputs_;
            Value* const results = outputs.data() + done * result_rows(rows) * outputs_;
            lanes = streams || count - done < least_batch
                        ? 1
                        : std::min(count - done, host::batch_lanes);
            if (streams) {
                trial_.reset();
                off_grid += run_stream(trial_, samples.data(), first, rows, results);
            } else if (lanes == 1) {
                off_grid += run_lanes(trial_, 1, samples.data(), first, rows, results);
            } else {
                off_grid += run_lanes(batch_, lanes, samples.data(), first, rows, results);
            }
        }
        rounded += off_grid;
    }

    const ModelPorts ports;
    const std::shared_ptr<const host::DenseNet> net;
    std::uint64_t rounded = 0;

private:
    static std::size_t whole_count(std::size_t values, std::size_t each, const char* what) {
        if (values % each == 0) return values / each;
        throw InputError("{} samples do not make whole {} of {}", values, what, each);
    }

    std::size_t result_rows(std::size_t rows) const {
        return ports.one_result ? std::min<std::size_t>(rows, 1) : rows;
    }

    void require_size(std::size_t size, std::size_t rows) const {
        if (size == rows * outputs_) return;
        throw InputError("the samples give {} outputs, but the array holds {}", rows * outputs_,
                         size);
    }

    void require_length(std::uint64_t rows) const {
        if (rows > most_rows_) fail_length(rows);
    }

    [[noreturn]] void fail_length(std::uint64_t rows) const {
        throw InputError("the model takes sequences of {} rows, and this one has {}", most_rows_,
                         rows);
    }

    /// The ticks after the last row, which bring it to the outputs.
    template <typename State, typename Value>
    void run_out(State& state, std::size_t lanes, const double* codes, std::size_t stride,
                 std::size_t rows, Value* outputs) {
        for (std::uint64_t tick = rows; tick < rows + ports.delay; ++tick)
            take_tick(state, lanes, codes, stride, tick, rows, outputs);
    }

    /// Computes no more than the outputs need, and writes those that are due.
    template <typename State, typename Value>
    void take_tick(State& state, std::size_t lanes, const double* codes, std::size_t stride,
                   std::uint64_t tick, std::size_t rows, Value* outputs) {
        const std::uint64_t left = rows + ports.delay - 1 - tick;
        const bool has_one_row = result_rows(rows) == 1;
        state.tick(codes, stride,
                   has_one_row ? host::phase_before_end(left) : host::phases_to_end(left));
        if (has_one_row ? left > 0 : tick < ports.delay) return;
        state.read_outputs(results_.data());
        if (has_one_row) return converter_.deliver(results_.data(), lanes * outputs_, outputs);
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            converter_.deliver(&results_[lane * outputs_], outputs_,
                               outputs + (lane * rows + tick - ports.delay) * outputs_);
        }
    }

    /// Runs whole sequences side by side, and returns how many samples were rounded.
    template <typename State, typename Value>
    std::uint64_t run_lanes(State& state, std::size_t lanes, const Value* samples,
                            std::size_t first, std::size_t rows, Value* outputs) {
        std::uint64_t off_grid = 0;
        state.reset();
        for (std::size_t done = 0; done < rows;) {
            const std::size_t count = std::min(rows - done, piece_rows_);
            const std::size_t stride = count * inputs_;
            // Whole sequences lie end to end.
            const std::size_t together = count == rows ? lanes : 1;
            for (std::size_t lane = 0; lane < lanes; lane += together) {
                off_grid += converter_.admit(samples, first + (lane * rows + done) * inputs_,
                                             together * stride, &codes_[lane * stride]);
            }
            for (std::size_t row = 0; row < count; ++row, ++done)
                take_tick(state, lanes, &codes_[row * inputs_], stride, done, rows, outputs);
            if (done == rows)
                run_out(state, lanes, &codes_[stride - inputs_], stride, rows, outputs);
        }
        return off_grid;
    }

    /// Takes the state through the rows, and a copy of it through the delay. An output does not
    /// depend on later rows, so the next call passes over the same outputs again.
    template <typename Value>
    std::uint64_t run_stream(host::DenseState<1>& state, const Value* samples, std::size_t first,
                             std::size_t rows, Value* outputs) {
        std::uint64_t off_grid = 0;
        std::size_t count = 0;
        for (std::size_t done = 0; done < rows; done += count) {
            count = std::min(rows - done, piece_rows_);
            off_grid +=
                converter_.admit(samples, first + done * inputs_, count * inputs_, codes_.data());
            stream_.run(state, codes_.data(), count, ports.one_result ? nullptr : results_.data());
            const std::size_t early = ports.delay - std::min<std::size_t>(ports.delay, done);
            if (ports.one_result || early >= count) continue;
            converter_.deliver(&results_[early * outputs_], (count - early) * outputs_,
                               outputs + (done + early - ports.delay) * outputs_);
        }
        if (ports.delay > 0) {
            ahead_ = state;
            run_out(ahead_, 1, &codes_[(count - 1) * inputs_], 0, rows, outputs);
        } else if (ports.one_result) {
            state.read_outputs(results_.data());
            converter_.deliver(results_.data(), outputs_, outputs);
        }
        return off_grid;
    }

    std::size_t inputs_;
    std::size_t outputs_;
    std::size_t piece_rows_;
    Converter converter_;
    host::DenseStream stream_;
    /// The stream's, which changes only when a call has succeeded.
    host::DenseState<1> state_;
    host::DenseState<1> trial_;
    host::DenseState<1> ahead_;
    host::DenseState<host::batch_lanes> batch_;
    /// Idle lanes read whatever codes were here last.
    host::Doubles codes_;
    host::Doubles results_;
    /// In the stream so far.
    std::uint64_t rows_ = 0;
    std::uint64_t most_rows_ = UINT64_MAX;
};

ModelRunner::ModelRunner(const Model& model, const ModelOptions& options)
    : ModelRunner(proved_runner(model, options)) {}
ModelRunner::ModelRunner(const Calibration& calibration)
    : ModelRunner(calibration.plan, calibration.made.ports) {}
ModelRunner::ModelRunner(const Plan& plan, ModelPorts ports)
    : blocks_(std::make_unique<Blocks>(plan, std::move(ports))) {}
ModelRunner::ModelRunner(ModelRunner&&) noexcept = default;
ModelRunner& ModelRunner::operator=(ModelRunner&&) noexcept = default;
ModelRunner::~ModelRunner() = default;

std::size_t ModelRunner::inputs() const {
    return blocks_->net->inputs();
}

std::size_t ModelRunner::outputs() const {
    return blocks_->net->outputs();
}

const Plan& ModelRunner::plan() const {
    return *blocks_->net->plan;
}

const ModelPorts& ModelRunner::ports() const {
    return blocks_->ports;
}

std::uint64_t ModelRunner::rounded_samples() const {
    return blocks_->rounded;
}

void ModelRunner::reset() {
    blocks_->reset();
}

void ModelRunner::process(std::span<const float> samples, std::span<float> outputs) {
    blocks_->process(samples, outputs);
}

void ModelRunner::process(std::span<const double> samples, std::span<double> outputs) {
    blocks_->process(samples, outputs);
}

void ModelRunner::process(std::span<const std::int64_t> codes, std::span<std::int64_t> outputs) {
    blocks_->process(codes, outputs);
}

void ModelRunner::run(std::span<const float> samples, std::size_t rows, std::span<float> outputs) {
    blocks_->run(samples, rows, outputs);
}

void ModelRunner::run(std::span<const double> samples, std::size_t rows,
                      std::span<double> outputs) {
    blocks_->run(samples, rows, outputs);
}

void ModelRunner::run(std::span<const std::int64_t> codes, std::size_t rows,
                      std::span<std::int64_t> outputs) {
    blocks_->run(codes, rows, outputs);
}

}  // namespace satlin
