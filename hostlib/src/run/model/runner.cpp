#include "satlin/model/runner.hpp"

#include <algorithm>
#include <exception>
#include <thread>

#include "backend/host/dense/stream.hpp"
#include "run/converter.hpp"
#include "run/model/filter_batch.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/parallel.hpp"

namespace satlin {
namespace {

/// Arrays are converted in pieces of about this many values, which stay in the cache.
constexpr std::size_t piece_values = 1024;
constexpr std::size_t pieces_per_report = 64;
/// Fewer sequences are quicker one by one than in a batch with idle lanes.
constexpr std::size_t least_batch = 20;
constexpr std::size_t least_filter_batch = 10;
/// From this length on, a cascade is quicker along each sequence than across them.
constexpr std::size_t long_sequence = 128;
/// It takes about this many products to repay starting a thread.
constexpr std::size_t least_thread_work = 1 << 23;

std::shared_ptr<const host::DenseNet> runnable(const Plan& plan, const ModelPorts& ports) {
    if (plan.net.inputs.empty() || plan.net.outputs.empty())
        throw InputError("a model needs inputs and outputs");
    if (ports.inputs.size() != plan.net.inputs.size() ||
        ports.outputs.size() != plan.net.outputs.size()) {
        throw InputError("the net has {} inputs and {} outputs, but the ports have {} and {}",
                         plan.net.inputs.size(), plan.net.outputs.size(), ports.inputs.size(),
                         ports.outputs.size());
    }
    if (auto net = host::DenseNet::make(plan)) return net;
    throw LimitError(
        "to run on arrays, a net must have no quotient or AND, never halt or run out of space, and "
        "have values of at most {} bits and sums of at most 127",
        host::max_dense_bits);
}

ModelRunner proved_runner(const Model& model, const ModelOptions& options) {
    ModelNet made = translate(model, options);
    made.budget.error = made.ports.net_error(options.error);
    return {make_plan(std::move(made.net), made.budget), std::move(made.ports)};
}

/// How many of a sequence's first rows give outputs, unless the model has one result.
std::uint64_t giving_rows(const ModelPorts& ports, std::uint64_t rows) {
    if (rows <= ports.first_row) return 0;
    rows -= ports.first_row;
    // A division would be much of the time of a call for one row.
    return ports.row_stride <= 1 ? rows : (rows - 1) / ports.row_stride + 1;
}

/// Some rows of sequences that lie end to end.
template <typename Value>
struct Rows {
    const Value* samples;
    /// The index of the first sample.
    std::size_t first;
    /// In each sequence.
    std::size_t count;
    Value* outputs;
    /// The rows that each sequence has had already.
    std::uint64_t earlier = 0;
};

/// Takes up to `Lanes` sequences from the user's samples to the user's outputs.
template <std::size_t Lanes>
class Sequences {
public:
    Sequences(const std::shared_ptr<const host::DenseNet>& net, const ModelPorts& ports,
              const Converter& converter)
        : state(net),
          stream(net),
          ports_(ports),
          converter_(converter),
          inputs_(net->inputs()),
          outputs_(net->outputs()),
          piece_rows_(std::max<std::size_t>(16, piece_values / std::max(inputs_, outputs_))),
          codes_(Lanes * piece_rows_ * inputs_),
          results_(Lanes * (ports.one_result ? 1 : piece_rows_) * outputs_) {}

    /// Goes on from `state`, and returns how many samples were rounded. The ticks of the delay are
    /// taken on a copy, with the last row held, and the next call passes over their outputs.
    template <typename Value>
    std::uint64_t run(const Rows<Value>& rows, std::size_t lanes) {
        std::uint64_t rounded = 0;
        std::size_t count = 0;
        for (std::size_t done = 0; done < rows.count; done += count) {
            count = std::min(rows.count - done, piece_rows_);
            if (++pieces_ % pieces_per_report == 0) report_progress("running");
            const std::size_t together = count == rows.count ? lanes : 1;
            for (std::size_t lane = 0; lane < lanes; lane += together) {
                rounded += converter_.admit(
                    rows.samples, rows.first + (lane * rows.count + done) * inputs_,
                    together * count * inputs_, &codes_[lane * count * inputs_]);
            }
            take_ticks(state, codes_.data(), count * inputs_, count);
            deliver(rows, lanes, done, count);
        }
        host::DenseState<Lanes>& last = ports_.delay == 0 ? state : *(ahead_ = state);
        for (std::size_t tick = 0; tick < ports_.delay; ++tick) {
            take_ticks(last, &codes_[(count - 1) * inputs_], count * inputs_, 1);
            deliver(rows, lanes, rows.count + tick, 1);
        }
        if (ports_.one_result) {
            last.read_outputs(results_.data(), outputs_);
            converter_.deliver(results_.data(), lanes * outputs_, rows.outputs);
        }
        return rounded;
    }

    /// `run` for one row of one sequence, if each tick gives its own row of outputs.
    template <typename Value>
    std::uint64_t run_row(const Value* samples, Value* outputs) {
        const std::uint64_t rounded = converter_.admit(samples, 0, inputs_, codes_.data());
        state.tick(codes_.data());
        state.read_outputs(results_.data());
        converter_.deliver(results_.data(), outputs_, outputs);
        return rounded;
    }

    bool is_one_piece(std::size_t rows) const { return rows <= piece_rows_; }

    host::DenseState<Lanes> state;
    host::DenseStream stream;

private:
    void take_ticks(host::DenseState<Lanes>& from, const double* codes, std::size_t stride,
                    std::size_t count) {
        double* const results = ports_.one_result ? nullptr : results_.data();
        if constexpr (Lanes == 1) {
            stream.run(from, codes, count, results);
        } else {
            for (std::size_t row = 0; row < count; ++row) {
                from.tick(codes + row * inputs_, stride);
                if (results != nullptr)
                    from.read_outputs(results + row * outputs_, count * outputs_);
            }
        }
    }

    /// Writes what is due of the results of these ticks.
    template <typename Value>
    void deliver(const Rows<Value>& rows, std::size_t lanes, std::size_t first, std::size_t count) {
        if (ports_.one_result || first + count <= ports_.delay) return;
        const auto given_before = [&](std::uint64_t tick) {
            return giving_rows(ports_, rows.earlier + tick - std::min(tick, ports_.delay));
        };
        const std::uint64_t start = given_before(0);
        const std::uint64_t each = given_before(rows.count + ports_.delay) - start;
        const std::uint64_t end = given_before(first + count);
        for (std::uint64_t row = given_before(first), run = 0; row < end; row += run) {
            run = ports_.row_stride == 1 ? end - row : 1;
            const std::size_t tick =
                ports_.first_row + row * ports_.row_stride - rows.earlier + ports_.delay - first;
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                converter_.deliver(&results_[(lane * count + tick) * outputs_], run * outputs_,
                                   rows.outputs + (lane * each + row - start) * outputs_);
            }
        }
    }

    const ModelPorts& ports_;
    const Converter& converter_;
    std::size_t inputs_;
    std::size_t outputs_;
    std::size_t piece_rows_;
    std::size_t pieces_ = 0;
    /// Idle lanes read whatever codes were here last.
    host::Doubles codes_;
    host::Doubles results_;
    std::optional<host::DenseState<Lanes>> ahead_;
};

/// What one thread needs for its share of the sequences. Each part is made when it is first used.
struct Worker {
    std::optional<Sequences<1>> single;
    std::optional<Sequences<host::batch_lanes>> batch;
    std::optional<FilterBatch> filter;
    std::uint64_t rounded = 0;
    std::exception_ptr failure;
};

}  // namespace

class ModelRunner::Blocks {
public:
    Blocks(const Plan& plan, ModelPorts given)
        : ports(std::move(given)),
          net(runnable(plan, ports)),
          converter_(*net, ports),
          stream_(net, ports, converter_),
          before_(net) {
        if (is_row_for_row_ && stream_.stream.is_recursive_filter())
            filter_.emplace(net, converter_);
        if (plan.ticks) most_rows_ = *plan.ticks - std::min(*plan.ticks, ports.delay);
        if (ports.steps) most_rows_ = std::min(most_rows_, *ports.steps);
    }

    void reset() {
        stream_.state.reset();
        stream_rows = 0;
    }

    std::size_t output_rows(std::size_t rows, std::uint64_t earlier) const {
        if (ports.one_result) return std::min<std::size_t>(rows, 1);
        return giving_rows(ports, earlier + rows) - giving_rows(ports, earlier);
    }

    template <typename Value>
    void process(std::span<const Value> samples, std::span<Value> outputs) {
        if (is_row_for_row_ && samples.size() == net->inputs() &&
            outputs.size() == net->outputs()) {
            require_length(stream_rows + 1);
            rounded += stream_.run_row(samples.data(), outputs.data());
            ++stream_rows;
            return;
        }
        const std::size_t rows = whole_count(samples.size(), net->inputs(), "rows");
        require_size(outputs.size(), output_rows(rows, stream_rows));
        require_length(stream_rows + rows);
        if (rows == 0) return;
        // A later piece may be refused or cancelled when an earlier one has been run.
        if (!stream_.is_one_piece(rows)) before_ = stream_.state;
        try {
            std::uint64_t off_grid = 0;
            const std::size_t done = filter_ ? filter_->split(stream_.state, samples.data(), rows,
                                                              outputs.data(), off_grid)
                                             : 0;
            const Rows<Value> rest{samples.data(), done, rows - done, outputs.data() + done,
                                   stream_rows + done};
            rounded += off_grid + stream_.run(rest, 1);
        } catch (...) {
            if (!stream_.is_one_piece(rows)) stream_.state = before_;
            throw;
        }
        stream_rows += rows;
    }

    template <typename Value>
    void run(std::span<const Value> samples, std::size_t rows, std::span<Value> outputs) {
        if (rows == 0 || rows > SIZE_MAX / net->inputs())
            throw InputError("a sequence cannot have {} rows", rows);
        require_length(rows);
        if (ports.takes_whole_sequences() && rows != ports.steps) fail_length(rows);
        if (ports.one_result && rows <= ports.first_row)
            throw InputError("the model needs at least {} rows, and a sequence has {}",
                             ports.first_row + 1, rows);
        const std::size_t count = whole_count(samples.size(), rows * net->inputs(), "sequences");
        require_size(outputs.size(), count * output_rows(rows, 0));
        const Rows<Value> all{samples.data(), 0, rows, outputs.data()};
        const std::size_t batches = (count + host::batch_lanes - 1) / host::batch_lanes;
        const std::size_t shares =
            std::min({threads, batches, count * rows * net->schedule.work / least_thread_work});
        if (workers_.size() < std::max<std::size_t>(shares, 1)) workers_.resize(shares + 1);
        if (shares <= 1) {
            rounded += run_share(workers_.front(), all, 0, count);
            return;
        }
        parallel_for(shares, [&](std::size_t share) {
            const auto start = [&](std::size_t of) {
                return std::min(count, of * batches / shares * host::batch_lanes);
            };
            Worker& worker = workers_[share];
            worker.failure = nullptr;
            try {
                worker.rounded = run_share(worker, all, start(share), start(share + 1));
            } catch (const InputError&) {
                worker.failure = std::current_exception();
            }
        });
        // Whichever thread is first, the earliest bad sample is the one that is named.
        const std::span<const Worker> used(workers_.data(), shares);
        for (const Worker& worker : used) {
            if (worker.failure) std::rethrow_exception(worker.failure);
        }
        for (const Worker& worker : used) rounded += worker.rounded;
    }

    const ModelPorts ports;
    const std::shared_ptr<const host::DenseNet> net;
    std::size_t threads = std::thread::hardware_concurrency();
    std::uint64_t rounded = 0;
    std::uint64_t stream_rows = 0;

private:
    template <typename Value>
    std::uint64_t run_share(Worker& worker, const Rows<Value>& all, std::size_t first,
                            std::size_t end) const {
        const bool streams = stream_.stream.is_cascade() && all.count >= long_sequence;
        const std::size_t results = output_rows(all.count, 0) * net->outputs();
        const auto run_on = [&](auto& runs, std::size_t lanes) {
            if (!runs) runs.emplace(net, ports, converter_);
            runs->state.reset();
            const Rows<Value> rows{all.samples, first * all.count * net->inputs(), all.count,
                                   all.outputs + first * results};
            return runs->run(rows, lanes);
        };
        std::uint64_t off_grid = 0;
        for (std::size_t lanes = 0; filter_ && end - first >= least_filter_batch; first += lanes) {
            if (!worker.filter) worker.filter.emplace(net, converter_);
            report_progress("running");
            host::DenseState<1> start(net);
            lanes = std::min(end - first, host::batch_lanes);
            off_grid += worker.filter->run(start, all.samples, first * all.count, lanes, all.count,
                                           all.outputs + first * all.count);
        }
        for (std::size_t lanes = 0; first < end; first += lanes) {
            const bool is_alone = streams || end - first < least_batch;
            lanes = is_alone ? 1 : std::min(end - first, host::batch_lanes);
            off_grid += is_alone ? run_on(worker.single, lanes) : run_on(worker.batch, lanes);
        }
        return off_grid;
    }

    static std::size_t whole_count(std::size_t values, std::size_t each, const char* what) {
        if (values % each == 0) return values / each;
        throw InputError("{} samples do not make whole {} of {}", values, what, each);
    }

    void require_size(std::size_t size, std::size_t rows) const {
        if (size == rows * net->outputs()) return;
        throw InputError("the samples give {} outputs, but the array holds {}",
                         rows * net->outputs(), size);
    }

    void require_length(std::uint64_t rows) const {
        if (rows > most_rows_) fail_length(rows);
    }

    [[noreturn]] void fail_length(std::uint64_t rows) const {
        throw InputError("the model takes sequences of {} rows, and this one has {}", most_rows_,
                         rows);
    }

    /// Whether each tick gives the outputs of its own row.
    const bool is_row_for_row_ =
        ports.delay == 0 && !ports.one_result && ports.first_row == 0 && ports.row_stride == 1;
    Converter converter_;
    Sequences<1> stream_;
    host::DenseState<1> before_;
    std::optional<FilterBatch> filter_;
    std::vector<Worker> workers_;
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

std::size_t ModelRunner::output_rows(std::size_t rows) const {
    return blocks_->output_rows(rows, 0);
}

std::size_t ModelRunner::next_output_rows(std::size_t rows) const {
    return blocks_->output_rows(rows, blocks_->stream_rows);
}

void ModelRunner::set_threads(std::size_t most) {
    blocks_->threads = most;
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
