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

}  // namespace

SignalResult run_signal(Engine& engine, const Net& net, SignalReader& reader, std::ostream& output,
                        const SignalOptions& options) {
    std::vector<std::string> names;
    names.reserve(net.outputs.size());
    for (const std::size_t neuron : net.outputs) names.push_back(net.neurons[neuron].name);
    SignalWriter writer(output, names);
    const Range& range = options.input_range;
    std::vector<Rational> outputs(names.size());
    SignalResult result;
    for (SignalRow row; reader.next(row);) {
        for (std::size_t i = 0; i < row.values.size(); ++i) {
            Rational& sample = row.values[i];
            if (!range.contains(sample)) {
                throw InputError("{}: input '{}' is {}, outside its range {}:{}",
                                 to_string(reader.position()), net.inputs[i].name,
                                 format_decimal(sample), format_decimal(range.low),
                                 format_decimal(range.high));
            }
            if (is_dyadic(sample) && fraction_bits(sample) <= net.inputs[i].fraction_bits) continue;
            sample = nearest_on_grid(sample, net.inputs[i], range);
            ++result.rounded_samples;
        }
        if (row.starts_sequence && result.ticks > 0) engine.reset();
        if (engine.status() == Status::halted || engine.ticks() >= options.ticks) {
            ++result.unused_rows;
            continue;
        }
        engine.set_inputs(row.values);
        if (engine.run(1) == Status::out_of_space) break;
        for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = engine.value(net.outputs[i]);
        writer.write(outputs);
        if (++result.ticks % 1024 == 0 && options.on_progress) options.on_progress(result.ticks);
    }
    return result;
}

}  // namespace satlin
