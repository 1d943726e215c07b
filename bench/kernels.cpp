// Emulated instructions and estimated cycles of the emitted C's calls on blocks, on each core,
// beside what `emit` estimates. Every core must give the same outputs.
//
//     bench_kernels [PART_OF_A_NAME [CPU]]

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "satlin/compilation.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "support/compiled_c.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;

namespace {

struct Work {
    std::string name;
    std::filesystem::path source;
    Settings settings;
    /// The rows in a call.
    std::size_t rows = 0;
    /// If there is one, each call is a sequence from it. Otherwise the samples are 16-bit noise.
    std::filesystem::path signal;
};

/// A low-pass filter by Hamming's window. No tap is 0.
std::string taps(int count) {
    std::string text;
    for (int i = 0; i < count; ++i) {
        const double angle = std::numbers::pi * (i - (count - 1) / 2.0);
        const double window = 0.54 - 0.46 * std::cos(2 * std::numbers::pi * i / (count - 1));
        text +=
            fmt::format("{}\n", window * (angle == 0 ? 0.213 : std::sin(0.213 * angle) / angle));
    }
    return text;
}

template <typename Sample>
void measure(const Work& work, Compilation& model, const std::vector<Sample>& samples,
             std::string_view only_cpu) {
    const ModelPorts ports = model.ports();
    const std::size_t block = work.rows * ports.inputs.size(), calls = samples.size() / block;
    std::vector<Sample> first;
    for (const Cpu cpu : {Cpu::cortex_m4, Cpu::cortex_m0, Cpu::rv32}) {
        if (!only_cpu.empty() && only_cpu != to_string(cpu)) continue;
        const COptions options{.cpu = cpu, .ports = &ports};
        testing::CompiledC code(emit_c(model.datapath(), "net", options), cpu);
        code.count_cycles();
        code.instructions = code.cycles = 0;
        code.outputs = ports.outputs.size() * (ports.one_result ? 1 : work.rows);
        std::vector<Sample> outputs;
        for (std::size_t i = 0; i < calls; ++i) {
            if (!work.signal.empty()) code.init();
            code.process(std::span(samples).subspan(i * block, block), outputs, work.rows);
        }
        if (first.empty()) first = outputs;
        if (outputs != first) throw std::runtime_error("the cores' outputs differ");
        const auto units = static_cast<double>(calls * (work.signal.empty() ? work.rows : 1));
        const CCost cost = c_cost(model.datapath(), options);
        fmt::print("{:24}{:11}{:13.1f}{:11.1f}{:11}{:8}{:11}\n", work.name, to_string(cpu),
                   static_cast<double>(code.instructions) / units,
                   static_cast<double>(code.cycles) / units,
                   cost.instructions * (work.signal.empty() ? 1 : work.rows), code.flash_bytes,
                   cost.flash_bytes);
    }
}

void measure(const Work& work, std::string_view only_cpu) {
    Compilation model(work.source, work.settings);
    if (work.signal.empty()) {
        std::mt19937 random(1);
        std::vector<std::int16_t> noise(1024);
        for (std::int16_t& sample : noise) sample = static_cast<std::int16_t>(random());
        return measure(work, model, noise, only_cpu);
    }
    std::vector<std::string> names;
    for (const Input& input : model.net().inputs) names.push_back(input.name);
    SignalReader reader(work.signal, names, Columns::by_name_or_order);
    std::vector<float> samples;
    for (SignalRow row; samples.size() < 8 * work.rows * names.size() && reader.next(row);) {
        for (const Rational& value : row.values)
            samples.push_back(static_cast<float>(value.get_d()));
    }
    measure(work, model, samples, only_cpu);
}

}  // namespace

int main(int argc, char** argv) {
    const std::filesystem::path models = testing::shared_dir() / "models", gated = models / "gated";
    const ScratchDir scratch;
    write_file(scratch.path() / "taps.fir", taps(101));
    Settings pcm;
    pcm.error = 1;
    pcm.input_range = {{-32768, 32767}};
    pcm.input_bits = 0;
    const auto trained = [&](const std::string& name, const std::string& data, std::size_t rows) {
        Work work{name, gated / (name + ".onnx"), {}, rows, gated / (data + "_test.csv")};
        work.settings.error = ratio(1, 100);
        work.settings.calibrate = gated / (data + "_train.csv");
        return work;
    };
    Work proved = trained("digits_rnn32, proved", "digits", 8), calibrated = proved;
    proved.source = calibrated.source = models / "digits_rnn32.onnx";
    proved.settings.calibrate.reset();
    proved.settings.input_bits = calibrated.settings.input_bits = 4;
    calibrated.name = "digits_rnn32";

    fmt::print("{:35}{:>13}{:>11}{:>11}{:>8}{:>11}\n", "a sample, or a sequence", "instructions",
               "cycles", "emit says", "flash", "emit says");
    for (const Work& work :
         {Work{"two sections", models / "butter4_lowpass.sos", pcm, 256},
          Work{"four sections", models / "ellip8_bandpass.sos", pcm, 256},
          Work{"101 taps", scratch.path() / "taps.fir", pcm, 32},
          trained("digits_lstm32", "digits", 8), trained("digits_gru32", "digits", 8),
          trained("motions_lstm16", "motions", 100), calibrated, proved}) {
        if (argc < 2 || work.name.find(argv[1]) != std::string::npos)
            measure(work, argc > 2 ? argv[2] : "");
    }
}
