#include "satlin/run/signal.hpp"

#include <algorithm>

#include "satlin/formats/number_text.hpp"
#include "satlin/net/input_grid.hpp"

namespace satlin {
namespace {

/// The nearest value in range on the input's grid; a tie goes up.
Rational nearest_on_grid(const Rational& sample, const Input& input, const Range& range) {
    const InputGrid grid = input_grid(input, range);
    const Integer code = floor(scaled(sample, input.fraction_bits) + ratio(1, 2));
    return scaled(std::clamp(code.get_si(), grid.first, grid.last), -input.fraction_bits);
}

std::vector<std::string> output_names(const Net& net) {
    std::vector<std::string> names;
    names.reserve(net.outputs.size());
    for (const std::size_t neuron : net.outputs) names.push_back(net.neurons[neuron].name);
    return names;
}

class SignalRun {
public:
    SignalRun(Engine& engine, const Net& net, SignalReader& reader, std::ostream& output,
              const SignalOptions& options)
        : engine_(engine),
          net_(net),
          reader_(reader),
          options_(options),
          ports_(options.model.value_or(plain_ports(net))),
          writer_(output, output_names(net)),
          outputs_(net.outputs.size()) {}

    SignalResult run() {
        for (SignalRow row; reader_.next(row);) {
            for (std::size_t i = 0; i < row.values.size(); ++i)
                admit(row.values[i], net_.inputs[i]);
            if (row.starts_sequence && result_.ticks > 0) {
                if (!end_sequence()) return result_;
                engine_.reset();
            }
            if (ports_.fixed_length) last_row_ = reader_.position().line;
            if (ports_.fixed_length && engine_.ticks() == ports_.steps) fail_length("more");
            if (engine_.status() == Status::halted ||
                engine_.ticks() + ports_.delay >= options_.ticks) {
                ++result_.unused_rows;
                continue;
            }
            engine_.set_inputs(row.values);
            if (!tick()) return result_;
        }
        if (result_.ticks > 0) end_sequence();
        return result_;
    }

private:
    /// Brings a sample into the net's units and onto its grid.
    void admit(Rational& sample, const Input& input) {
        const Range& range = options_.input_range;
        if (options_.model) sample = ports_.input.to_net(sample);
        if (!range.contains(sample)) {
            const auto shown = [&](const Rational& value) {
                return format_decimal(ports_.input.to_user(value));
            };
            throw InputError("{}: input '{}' is {}, outside its range {}:{}",
                             to_string(reader_.position()), input.name, shown(sample),
                             shown(range.low), shown(range.high));
        }
        if (is_dyadic(sample) && fraction_bits(sample) <= input.fraction_bits) return;
        sample = nearest_on_grid(sample, input, range);
        ++result_.rounded_samples;
    }

    /// False if the engine is out of space.
    bool tick() {
        if (engine_.run(1) == Status::out_of_space) return false;
        if (!ports_.one_result && engine_.ticks() > ports_.delay) write_outputs();
        if (++result_.ticks % 1024 == 0 && options_.on_progress)
            options_.on_progress(result_.ticks);
        return true;
    }

    /// Lets the last row reach the outputs. False if the engine is out of space.
    bool end_sequence() {
        if (ports_.fixed_length && ports_.one_result && engine_.ticks() != ports_.steps)
            fail_length(std::to_string(engine_.ticks()));
        for (std::uint64_t i = 0; i < ports_.delay; ++i) {
            if (!tick()) return false;
        }
        if (ports_.one_result) write_outputs();
        return true;
    }

    void write_outputs() {
        for (std::size_t i = 0; i < outputs_.size(); ++i) {
            outputs_[i] = engine_.value(net_.outputs[i]);
            if (options_.model) outputs_[i] = ports_.outputs[i].to_user(outputs_[i]);
        }
        writer_.write(outputs_);
        if (options_.on_outputs) options_.on_outputs(outputs_);
    }

    [[noreturn]] void fail_length(const std::string& rows) const {
        throw InputError(
            "{}: the model takes sequences of {} rows, and this one has {}; a 'sequence' column "
            "parts them, and --ticks allows other lengths",
            to_string({reader_.position().file, last_row_}), ports_.steps.value_or(0), rows);
    }

    Engine& engine_;
    const Net& net_;
    SignalReader& reader_;
    const SignalOptions& options_;
    ModelPorts ports_;
    SignalWriter writer_;
    std::vector<Rational> outputs_;
    std::size_t last_row_ = 0;
    SignalResult result_;
};

}  // namespace

SignalResult run_signal(Engine& engine, const Net& net, SignalReader& reader, std::ostream& output,
                        const SignalOptions& options) {
    return SignalRun(engine, net, reader, output, options).run();
}

}  // namespace satlin
