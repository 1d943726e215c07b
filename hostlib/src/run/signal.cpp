#include "satlin/run/signal.hpp"

#include <algorithm>
#include <utility>

#include "backend/host/dense/dense_engine.hpp"
#include "frontend/text/text.hpp"
#include "ir/operations.hpp"
#include "run/samples.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

std::vector<std::string> output_names(const Net& net) {
    std::vector<std::string> names;
    names.reserve(net.outputs.size());
    for (const std::size_t neuron : net.outputs) names.push_back(net.neurons[neuron].name);
    return names;
}

/// Takes codes to an engine and its outputs to the file, a tick at a time.
class Feeder {
public:
    Feeder(Engine& engine, const Net& net, const ModelPorts& ports, const SignalOptions& options,
           SignalWriter& writer, SignalResult& result)
        : engine_(engine),
          net_(net),
          ports_(ports),
          options_(options),
          writer_(writer),
          result_(result),
          inputs_(net.inputs.size()),
          outputs_(net.outputs.size()) {}
    virtual ~Feeder() = default;

    /// The ticks taken in this sequence.
    virtual std::uint64_t ticks() const { return engine_.ticks(); }
    virtual bool has_halted() const { return engine_.status() == Status::halted; }

    /// With no codes the inputs stay as they are. False if the tick could not be taken.
    virtual bool tick(std::span<const std::int64_t> codes) {
        for (std::size_t i = 0; i < codes.size(); ++i)
            inputs_[i] = scaled(codes[i], -net_.inputs[i].fraction_bits);
        if (!codes.empty()) engine_.set_inputs(inputs_);
        const Status status = engine_.run(1);
        if (status != Status::running && status != Status::halted) return false;
        if (ticks_to_wait(ports_, engine_.ticks() - 1) == 0 && !ports_.one_result) write_outputs();
        return true;
    }

    /// Brings the engine and the file up to date.
    virtual void flush() {}

    virtual void write_outputs() {
        for (std::size_t i = 0; i < outputs_.size(); ++i) {
            outputs_[i] = engine_.value(net_.outputs[i]);
            if (options_.model) outputs_[i] = ports_.outputs[i].to_user(outputs_[i]);
        }
        writer_.write(outputs_);
        if (!has_noted_growth_) note_growth();
        if (!outputs_.empty() && outputs_.back() != 0) ++result_.flagged_rows;
        if (options_.on_outputs) options_.on_outputs(outputs_);
    }

protected:
    Engine& engine_;
    const Net& net_;
    const ModelPorts& ports_;
    const SignalOptions& options_;
    SignalWriter& writer_;
    SignalResult& result_;

private:
    /// An exact net can gain bits in every tick, and its file then grows with the square of the
    /// rows.
    void note_growth() {
        constexpr Bits long_output = 4096;
        if (engine_.ticks() < long_output / 4 ||
            std::ranges::none_of(
                outputs_, [](const Rational& value) { return size_in_bits(value) > long_output; }))
            return;
        has_noted_growth_ = true;
        note(
            fmt::format("after {} rows an exact output has over {} bits, which makes the run slow "
                        "and its file large; `error` allows rounding",
                        engine_.ticks(), long_output));
    }

    bool has_noted_growth_ = false;
    std::vector<Rational> inputs_;
    std::vector<Rational> outputs_;
};

/// A Feeder for the host's dense path, which takes blocks of ticks and needs no big numbers.
class BlockFeeder final : public Feeder {
public:
    template <typename... Common>
    BlockFeeder(HostEngine& host, std::vector<OutputRule> rules, Common&... common)
        : Feeder(common...),
          dense_(*host::dense_engine_of(host)),
          horizon_(host.plan()->horizon().value_or(for_ever)),
          rules_(std::move(rules)),
          width_(net_.inputs.size()),
          capacity_(std::max<std::size_t>(1, block_values / (width_ + rules_.size()))),
          queue_(capacity_ * width_),
          codes_(capacity_ * rules_.size()),
          values_(codes_.size()) {}

    std::uint64_t ticks() const override { return dense_.ticks() + queued_; }
    bool has_halted() const override { return false; }

    bool tick(std::span<const std::int64_t> codes) override {
        if (ticks() >= horizon_) {
            flush();
            // The engine refuses this tick, and then has the status that says so.
            engine_.run(1);
            return false;
        }
        double* const row = &queue_[queued_ * width_];
        if (!codes.empty()) {
            std::ranges::copy(codes, row);
        } else if (row != last_row_) {
            std::copy_n(last_row_, width_, row);
        }
        last_row_ = row;
        if (++queued_ == capacity_) flush();
        return true;
    }

    void flush() override {
        const std::uint64_t early = ticks_to_wait(ports_, dense_.ticks());
        const std::size_t rows = std::exchange(queued_, 0);
        dense_.run_rows(queue_.data(), rows, ports_.one_result ? nullptr : codes_.data());
        if (!ports_.one_result && early < rows) write_rows(early, rows);
    }

    void write_outputs() override {
        dense_.read_outputs(codes_.data());
        write_rows(0, 1);
    }

private:
    static constexpr std::size_t block_values = 8192;

    void write_rows(std::size_t first, std::size_t end) {
        ShortDyadic* value = values_.data();
        for (std::size_t row = first; row < end; row += ports_.row_stride) {
            const double* code = &codes_[row * rules_.size()];
            for (const OutputRule& rule : rules_)
                *value++ = rule.value(static_cast<std::int64_t>(*code++));
            if (value[-1].numerator != 0) ++result_.flagged_rows;
        }
        writer_.write_rows({values_.data(), value});
    }

    host::DenseEngine& dense_;
    std::uint64_t horizon_;
    std::vector<OutputRule> rules_;
    std::size_t width_;
    /// In rows.
    std::size_t capacity_;
    std::size_t queued_ = 0;
    std::vector<double> queue_;
    const double* last_row_ = queue_.data();
    std::vector<double> codes_;
    std::vector<ShortDyadic> values_;
};

std::unique_ptr<Feeder> make_feeder(Engine& engine, const Net& net, const ModelPorts& ports,
                                    const SignalOptions& options, SignalWriter& output,
                                    SignalResult& result) {
    auto* const host = dynamic_cast<HostEngine*>(&engine);
    // Codes go in unchecked, so the engine's grid must be the one that they were put on.
    if (host != nullptr && host->plan() && !options.on_outputs && !net.inputs.empty() &&
        host->plan()->net.inputs == net.inputs &&
        host->plan()->input_range == options.input_range &&
        host->plan()->net.outputs == net.outputs && host::dense_engine_of(*host) != nullptr) {
        std::vector<OutputRule> rules;
        for (std::size_t i = 0; i < net.outputs.size(); ++i) {
            const Bits fraction = host->plan()->neurons[net.outputs[i]].fraction_bits;
            if (const auto rule = output_rule(ports.outputs[i], fraction)) rules.push_back(*rule);
        }
        if (!rules.empty() && rules.size() == net.outputs.size()) {
            return std::make_unique<BlockFeeder>(*host, std::move(rules), engine, net, ports,
                                                 options, output, result);
        }
    }
    return std::make_unique<Feeder>(engine, net, ports, options, output, result);
}

class SignalRun {
public:
    SignalRun(Engine& engine, const Net& net, SignalReader& reader, std::ostream& output,
              const SignalOptions& options)
        : engine_(engine),
          reader_(reader),
          options_(options),
          ports_(options.model.value_or(plain_ports(net))),
          writer_(output, output_names(net),
                  {options.output_file, reader.has_sequences(), ports_.one_result, options.has_flag,
                   options.sample_rate ? options.sample_rate : reader.sample_rate()}),
          feeder_(make_feeder(engine, net, ports_, options, writer_, result_)),
          codes_(net.inputs.size()) {
        for (const Input& input : net.inputs)
            grids_.emplace_back(input, options.input_range, ports_.inputs[grids_.size()]);
    }

    SignalResult run() {
        feed_rows();
        writer_.finish();
        result_.output_rounding = writer_.rounding();
        return result_;
    }

private:
    void feed_rows() {
        for (SampleRow row; reader_.next(row);) {
            with_position([&] { return reader_.position(); }, [&] { admit(row.samples); });
            if (row.starts_sequence && result_.ticks > 0) {
                if (!end_sequence()) return;
                engine_.reset();
            }
            if (row.starts_sequence && options_.on_sequence) options_.on_sequence();
            if (row.starts_sequence && reader_.has_sequences())
                writer_.start_sequence(reader_.sequence());
            last_row_ = row.line;
            const std::uint64_t ticks = feeder_->ticks();
            if (ports_.fixed_length && ticks == ports_.steps) fail_length("more");
            if (feeder_->has_halted() || ticks + ports_.delay >= options_.ticks) {
                ++result_.unused_rows;
                continue;
            }
            if (!tick(codes_)) return;
        }
        if (result_.ticks > 0) end_sequence();
    }

    void admit(const std::vector<Sample>& samples) {
        for (std::size_t i = 0; i < samples.size(); ++i) {
            const auto [code, moved] = std::visit(
                [&](const auto& sample) { return grids_[i].nearest(sample); }, samples[i]);
            codes_[i] = code;
            result_.rounded_samples += moved > 0 ? 1 : 0;
            result_.furthest_off_grid = std::max(result_.furthest_off_grid, moved);
        }
    }

    bool tick(std::span<const std::int64_t> codes) {
        if (!feeder_->tick(codes)) return false;
        if (++result_.ticks % 1024 == 0 && options_.on_progress)
            options_.on_progress(result_.ticks);
        return true;
    }

    /// Lets the last row reach the outputs. False if a tick could not be taken.
    bool end_sequence() {
        if (ports_.takes_whole_sequences() && !options_.goes_on && feeder_->ticks() != ports_.steps)
            fail_length(std::to_string(feeder_->ticks()));
        if (ports_.one_result && feeder_->ticks() <= ports_.first_row) {
            throw InputError("{}: the model needs at least {} rows, and this sequence has {}",
                             to_string({reader_.position().file, last_row_}), ports_.first_row + 1,
                             feeder_->ticks());
        }
        for (std::uint64_t i = 0; i < ports_.delay; ++i) {
            if (!tick({})) return false;
        }
        feeder_->flush();
        if (ports_.one_result) feeder_->write_outputs();
        return true;
    }

    [[noreturn]] void fail_length(const std::string& rows) const {
        throw InputError(
            "{}: the model takes sequences of {} rows, and this one has {}; a 'sequence' column "
            "separates sequences. `ticks` allows other lengths, unless the model depends on its "
            "length, as a mean over time does",
            to_string({reader_.position().file, last_row_}), ports_.steps.value_or(0), rows);
    }

    Engine& engine_;
    SignalReader& reader_;
    const SignalOptions& options_;
    ModelPorts ports_;
    SignalResult result_;
    SignalWriter writer_;
    std::unique_ptr<Feeder> feeder_;
    std::vector<SampleGrid> grids_;
    std::vector<std::int64_t> codes_;
    std::size_t last_row_ = 0;
};

}  // namespace

SignalResult run_signal(Engine& engine, const Net& net, SignalReader& reader, std::ostream& output,
                        const SignalOptions& options) {
    return SignalRun(engine, net, reader, output, options).run();
}

}  // namespace satlin
