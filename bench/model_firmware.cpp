// Emulated instructions a sequence on the micro:bit's Cortex-M0: satlin's C beside float C.
//
//     bench_model_firmware [SIGNAL.csv CALIBRATION.csv MODEL.onnx...]
//
// Each model is one ReLU RNN with a linear head, and reads digits as examples/pytorch does. Both
// sides get the firmware's compiler and -O2, and their samples in the form that they work in.

#include <fmt/format.h>

#include <bit>

#include "backend/c/c.hpp"
#include "harness/microcontroller.hpp"
#include "ir/datapath/step.hpp"
#include "sim/src/system.hpp"
#include "support/model_design.hpp"
#include "support/paths.hpp"
#include "target/mcu/compile.hpp"

using namespace satlin;
using testing::ModelDesign;

namespace {

constexpr std::size_t sequences = 40, steps = 8;

/// Marks each sequence's start and end on the pins, and then sends its scores' words.
constexpr std::string_view main_text = R"(
#define AT(address) (*(volatile uint32_t *)address)
void satlin_main(void) {
    for (int n = 0; n < SEQUENCES; ++n) {
        AT(0x50000504) = 0;
        classify(samples + n * STEPS * INPUTS);
        AT(0x50000504) = 0;
        for (int i = 0; i < 4 * OUTPUTS; ++i) AT(0x4000251C) = score(i / 4) >> i % 4 * 8 & 255;
    }
    for (;;) continue;
}
)";

constexpr std::string_view satlin_text = R"(
#include "net.h"
static net_state state;
__attribute__((noinline)) static void classify(const net_input *x) {
    net_init(&state);
    for (int t = 0; t < STEPS; ++t) net_step(&state, x + t * INPUTS);
    static const net_input rest[INPUTS];
    net_run(&state, rest, DELAY);
}
static uint32_t score(int i) { return net_word(&state, outputs[i], 0); }
)";

/// Row i of a matrix has the weights from value i. The head is worked out only once.
constexpr std::string_view float_text = R"(
static float scores[OUTPUTS];
static inline void add(float *sums, int count, const float *weights, const float *x, int size) {
    for (int j = 0; j < size; ++j, weights += count) {
        const float value = x[j];
        if (SKIPS_ZEROS && value == 0) continue;
        for (int i = 0; i < count; ++i) sums[i] += weights[i] * value;
    }
}
__attribute__((noinline)) static void classify(const float *x) {
    float h[UNITS], sums[UNITS];
    for (int t = 0; t < STEPS; ++t) {
        for (int i = 0; i < UNITS; ++i) sums[i] = hidden_bias[i];
        add(sums, UNITS, input_weights, x + t * INPUTS, INPUTS);
        if (t > 0) add(sums, UNITS, hidden_weights, h, UNITS);
        for (int i = 0; i < UNITS; ++i) h[i] = sums[i] > 0 ? sums[i] : 0;
    }
    for (int i = 0; i < OUTPUTS; ++i) scores[i] = head_bias[i];
    add(scores, OUTPUTS, head_weights, h, UNITS);
}
static uint32_t score(int i) {
    const union { float value; uint32_t bits; } both = {scores[i]};
    return both.bits;
}
)";

template <typename Number>
std::string table(std::string_view type, std::string_view name, const std::vector<Number>& items) {
    return fmt::format("static const {} {}[] = {{{}}};\n", type, name, fmt::join(items, ",\n"));
}

struct Measured {
    double instructions = 0;
    std::vector<std::uint32_t> words;
};

Measured measure(const Model& model, std::vector<EmittedFile> files, const std::string& program) {
    const Board board = load_board("microbit");
    files.push_back(
        {"main.c", fmt::format("#include <stdint.h>\nenum {{ SEQUENCES = {}, STEPS = {}, "
                               "INPUTS = {}, OUTPUTS = {} }};\n{}{}",
                               sequences, steps, model.inputs.size(), model.outputs.size(), program,
                               main_text)});
    const CompiledFirmware compiled = compile_firmware(board, files);
    sim::Microcontroller chip(chip_with(board, {{}, {compiled.folder / "net.bin"}}));
    std::uint64_t marks = 0, total = 0;
    chip.write_pins = [&](std::uint32_t) {
        total += marks++ % 2 == 0 ? -chip.instructions : chip.instructions;
    };
    Measured result{.words = std::vector<std::uint32_t>(sequences * model.outputs.size())};
    while (chip.outgoing.size() < 4 * result.words.size()) chip.run(100'000);
    for (std::size_t i = 0; i < chip.outgoing.size(); ++i)
        result.words[i / 4] |= std::uint32_t{chip.outgoing[i]} << i % 4 * 8;
    result.instructions = static_cast<double>(total) / sequences;
    return result;
}

Measured measure_floats(const Model& model, const std::vector<State>& rows, bool skips_zeros) {
    const std::size_t outputs = model.outputs.size(), units = model.units.size() - outputs;
    std::map<std::string, std::vector<double>> tables{
        {"input_weights", std::vector<double>(model.inputs.size() * units)},
        {"hidden_weights", std::vector<double>(units * units)},
        {"head_weights", std::vector<double>(units * outputs)}};
    for (std::size_t i = 0; i < model.units.size(); ++i) {
        const Form& form = model.units[i].form;
        tables[i < units ? "hidden_bias" : "head_bias"].push_back(form.bias.get_d());
        for (const auto& [source, weight] : form.terms) {
            const char* name = i >= units                           ? "head_weights"
                               : source.kind == Signal::Kind::input ? "input_weights"
                                                                    : "hidden_weights";
            tables[name].at(i < units ? source.index * units + i
                                      : source.index * outputs + i - units) = weight.get_d();
        }
    }
    for (const State& row : rows) {
        for (const Rational& sample : row) tables["samples"].push_back(sample.get_d());
    }
    std::string text =
        fmt::format("enum {{ UNITS = {}, SKIPS_ZEROS = {:d} }};\n", units, skips_zeros);
    for (const auto& [name, numbers] : tables) text += table("float", name, numbers);
    return measure(model, {}, text + std::string(float_text));
}

Measured measure_net(const ModelDesign& design, const std::vector<State>& rows) {
    std::vector<std::uint64_t> codes;
    for (const State& row : rows) {
        for (const Integer& code : input_codes(design.datapath, row))
            codes.push_back(code.get_ui());
    }
    return measure(design.model, emit_c(design.datapath, "net", {Cpu::cortex_m0}),
                   fmt::format("enum {{ DELAY = {} }};\n", design.ports.delay) +
                       table("uint8_t", "samples", codes) +
                       table("uint16_t", "outputs", design.datapath.net().outputs) +
                       std::string(satlin_text));
}

double largest_difference(const ModelDesign& design, const Measured& net, const Measured& floats) {
    double largest = 0;
    for (std::size_t i = 0; i < net.words.size(); ++i) {
        const std::size_t output = i % design.model.outputs.size();
        const Format& format =
            design.datapath.registers[design.datapath.net().outputs[output]].format;
        const Rational score =
            design.ports.outputs[output].to_user(scaled(net.words[i], -format.fraction));
        largest =
            std::max(largest, std::abs(score.get_d() - std::bit_cast<float>(floats.words[i])));
    }
    return largest;
}

void compare(const std::filesystem::path& file, const std::string& signal,
             const std::string& data) {
    const ModelOptions options{.input_bits = 4, .error = ratio(1, 100)};
    const ModelDesign proved(file, options), calibrated(file, options, data);
    const std::vector<State> rows = proved.rows_of(signal, sequences * steps);
    const Measured plain = measure_floats(proved.model, rows, false);
    const Measured skipping = measure_floats(proved.model, rows, true);
    for (const ModelDesign* design : {&proved, &calibrated}) {
        const Measured net = measure_net(*design, rows);
        fmt::print("{:14}{:11}{:10.0f}{:10.0f}{:7.1f}{:10.0f}{:7.1f}{:9.5f}\n",
                   file.stem().string(), design == &proved ? "proved" : "calibrated",
                   net.instructions, plain.instructions, plain.instructions / net.instructions,
                   skipping.instructions, skipping.instructions / net.instructions,
                   largest_difference(*design, net, plain));
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::filesystem::path models = testing::shared_dir() / "models";
    std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() < 3) {
        arguments = {models / "digits_test.csv", models / "digits_test.csv",
                     models / "digits_rnn32.onnx",
                     testing::source_dir() / "examples/pytorch/digits.onnx"};
    }
    fmt::print("{:25}{:>10}{:>10}{:>7}{:>10}{:>7}{:>9}\n", "", "satlin", "float", "times",
               "skips 0s", "times", "apart");
    for (std::size_t i = 2; i < arguments.size(); ++i)
        compare(arguments[i], arguments[0], arguments[1]);
}
