// Models on the host beside ONNX Runtime and SciPy, on one thread and in CPU time.
//
//     bench_models [MODEL.onnx SIGNAL.csv]...
//
// A signal has inputs in sixteenths from 0 to 1. It is both timed and calibrated on.
// With no files it takes the corpus, and GRUs and LSTMs of many sizes with seeded weights.
// docs/performance.md says how to build this with ONNX Runtime.

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>
#include <random>

#include "satlin/engine/host.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/model/runner.hpp"
#include "satlin/run/signal.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

#ifdef SATLIN_ONNXRUNTIME
#include <onnx/onnx_pb.h>
#include <onnxruntime_cxx_api.h>
#endif

using namespace satlin;
using std::filesystem::path;

namespace {

using Floats = std::vector<float>;
/// Takes whole sequences to their outputs.
using Inference = std::function<void(std::span<float>, std::span<float>)>;

double cpu_nanoseconds(const std::function<void()>& work) {
    const auto now = [] {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
    };
    const double start = now();
    work();
    return now() - start;
}

double least_nanoseconds(int rounds, const std::function<void()>& work) {
    double least = HUGE_VAL;
    for (; rounds > 0; --rounds) least = std::min(least, cpu_nanoseconds(work));
    return least;
}

#ifdef SATLIN_ONNXRUNTIME
/// An exported model often fixes its batch at 1.
std::string with_free_batch(const path& file) {
    onnx::ModelProto model;
    if (!model.ParseFromString(read_bytes(file))) throw InputError("{}: not ONNX", file.string());
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.clear_value_info();
    for (onnx::ValueInfoProto* port : {graph.mutable_input(0), graph.mutable_output(0)}) {
        auto* const shape = port->mutable_type()->mutable_tensor_type()->mutable_shape();
        shape->mutable_dim(0)->set_dim_param("batch");
    }
    return model.SerializeAsString();
}

/// A digit reader as PyTorch exports one, with a "GRU" or "LSTM" and seeded normal weights.
void write_gated(const path& file, const std::string& cell, std::int64_t units) {
    onnx::ModelProto model;
    model.set_ir_version(8);
    model.add_opset_import()->set_version(14);
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.set_name(cell);
    using Shape = std::vector<std::int64_t>;
    using Names = std::vector<std::string>;
    const auto port = [](onnx::ValueInfoProto& info, const char* name, const Shape& shape) {
        info.set_name(name);
        auto& tensor = *info.mutable_type()->mutable_tensor_type();
        tensor.set_elem_type(onnx::TensorProto::FLOAT);
        for (const std::int64_t size : shape)
            tensor.mutable_shape()->add_dim()->set_dim_value(size);
    };
    std::mt19937_64 random(units);
    const auto weights = [&](const char* name, const Shape& shape, double deviation) {
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(name);
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.mutable_dims()->Add(shape.begin(), shape.end());
        for (auto i = std::reduce(shape.begin(), shape.end(), 1L, std::multiplies()); i > 0; --i)
            tensor.add_float_data(std::normal_distribution<float>(0, deviation)(random));
    };
    const auto node = [&](const std::string& type, const Names& inputs, const Names& outputs,
                          const std::map<std::string, Shape>& attributes) {
        onnx::NodeProto& made = *graph.add_node();
        made.set_op_type(type);
        made.mutable_input()->Add(inputs.begin(), inputs.end());
        made.mutable_output()->Add(outputs.begin(), outputs.end());
        for (const auto& [name, values] : attributes) {
            onnx::AttributeProto& attribute = *made.add_attribute();
            attribute.set_name(name);
            attribute.set_type(values.size() > 1 ? attribute.INTS : attribute.INT);
            values.size() > 1 ? attribute.mutable_ints()->Add(values.begin(), values.end())
                              : attribute.set_i(values[0]);
        }
    };
    const std::int64_t rows = (cell == "GRU" ? 3 : 4) * units;
    port(*graph.add_input(), "x", {1, 8, 8});
    port(*graph.add_output(), "scores", {1, 10});
    weights("W", {1, rows, 8}, 1 / std::sqrt(8));
    weights("R", {1, rows, units}, 1 / std::sqrt(units));
    weights("B", {1, 2 * rows}, 0.1);
    weights("head", {units, 10}, 4 / std::sqrt(units));
    std::map<std::string, Shape> attributes{{"hidden_size", {units}}};
    if (cell == "GRU") attributes["linear_before_reset"] = {1};
    node("Transpose", {"x"}, {"steps"}, {{"perm", {1, 0, 2}}});
    node(cell, {"steps", "W", "R", "B"}, {"", "h"}, attributes);
    node("Flatten", {"h"}, {"last"}, {{"axis", {2}}});
    node("MatMul", {"last", "head"}, {"scores"}, {});
    write_file(file, model.SerializeAsString());
}

/// It reads and writes the caller's arrays in place.
Inference onnx_runtime(const path& file, bool in_batches) {
    static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
    options.SetGraphOptimizationLevel(ORT_ENABLE_ALL);
    const std::string bytes = with_free_batch(file);
    const auto session =
        in_batches
            ? std::make_shared<Ort::Session>(environment, bytes.data(), bytes.size(), options)
            : std::make_shared<Ort::Session>(environment, file.c_str(), options);
    const auto memory = std::make_shared<Ort::MemoryInfo>(
        Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault));
    return [session, memory, input = session->GetInputNames().at(0),
            output = session->GetOutputNames().at(0),
            input_shape = session->GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape(),
            output_shape = session->GetOutputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape()](
               std::span<float> samples, std::span<float> results) mutable {
        const auto tensor = [&](std::span<float> values, std::vector<std::int64_t>& shape) {
            shape[0] = values.size();
            for (std::size_t i = 1; i < shape.size(); ++i) shape[0] /= shape[i];
            return Ort::Value::CreateTensor(*memory, values.data(), values.size(), shape.data(),
                                            shape.size());
        };
        const Ort::Value from = tensor(samples, input_shape);
        Ort::Value to = tensor(results, output_shape);
        const char* const names[] = {input.c_str(), output.c_str()};
        session->Run(Ort::RunOptions(nullptr), &names[0], &from, 1, &names[1], &to, 1);
    };
}
#else
Inference onnx_runtime(const path& /*file*/, bool /*in_batches*/) {
    return nullptr;
}
#endif

struct Contender {
    std::string name;
    std::size_t outputs;
    Inference infer;
    Floats results;
    double least = HUGE_VAL;
};

/// They take turns, so that a change in the machine's load falls on all.
void race(std::vector<Contender>& contenders, Floats& samples, std::size_t count,
          std::size_t batch) {
    const std::size_t size = samples.size() / count;
    for (int round = 0; round < 7; ++round) {
        for (Contender& each : contenders) {
            each.results.resize(count * each.outputs);
            const double taken = least_nanoseconds(2, [&] {
                for (std::size_t first = 0; first < count; first += batch) {
                    const std::size_t now = std::min(batch, count - first);
                    each.infer({&samples[first * size], now * size},
                               {&each.results[first * each.outputs], now * each.outputs});
                }
            });
            each.least = std::min(each.least, taken / static_cast<double>(count));
        }
    }
}

double largest_difference(const Contender& ours, const Contender& theirs) {
    double largest = 0;
    for (std::size_t i = 0; i < theirs.results.size(); ++i) {
        const float value = ours.results[i / theirs.outputs * ours.outputs + i % theirs.outputs];
        largest = std::max<double>(largest, std::abs(value - theirs.results[i]));
    }
    return largest;
}

/// Gated models are timed only as calibrated, at an error that takes 16 bits.
void network(const path& file, const path& signal, bool is_gated = false) {
    const Model model = load_model(file);
    if (!model.steps || !model.one_result)
        throw InputError("{}: the model must have a fixed length and one result", file.string());
    const std::size_t rows = model.steps.value_or(1);
    Floats samples;
    SignalReader reader(signal, model.inputs, Columns::by_name_or_order);
    for (SignalRow row; reader.next(row);) {
        for (const Rational& value : row.values) samples.push_back(value.get_d());
    }
    SignalReader data(signal, model.inputs, Columns::by_name_or_order);
    std::optional<ModelRunner> proved;
    if (!is_gated) proved.emplace(model, ModelOptions{.input_bits = 4, .error = ratio(1, 100)});
    ModelRunner calibrated(
        calibrate(model, data, {.input_bits = 4, .error = ratio(1, is_gated ? 200 : 20)}));
    const auto entry = [rows](const char* name, ModelRunner& runner) {
        runner.set_threads(1);
        return Contender{name, runner.outputs(),
                         [&runner, rows](auto from, auto to) { runner.run(from, rows, to); }};
    };
    const std::size_t count = samples.size() / rows / model.inputs.size();
    for (const std::size_t batch : {std::size_t{1}, count}) {
        std::vector contenders{entry("calibrated", calibrated)};
        if (proved) contenders.push_back(entry("proved", *proved));
        const Inference theirs = onnx_runtime(file, batch > 1);
        if (theirs) contenders.push_back({"ONNX Runtime", model.outputs.size(), theirs});
        race(contenders, samples, count, batch);
        fmt::print("{}, {} at a time, ns a sequence", file.filename().string(), batch);
        for (const Contender& each : contenders) {
            fmt::print("; {} {:.0f}", each.name, each.least);
            if (!theirs || &each == &contenders.back()) continue;
            fmt::print(" ({:.1f}x, within {:.2g})", contenders.back().least / each.least,
                       largest_difference(each, contenders.back()));
        }
        fmt::print("{}\n", theirs ? "" : "; ONNX Runtime is absent");
    }
}

void pedal(const path& folder) {
    const Model model = load_model(folder / "pedal_lstm20.onnx");
    SignalReader data(folder / "pluck_train.wav", model.inputs);
    ModelRunner runner(
        calibrate(model, data, {.input_range = Range{-1, 1}, .error = ratio(1, 1000)}));
    Floats samples;
    SignalReader reader(folder / "pluck_test.wav", model.inputs);
    for (SignalRow row; reader.next(row);) samples.push_back(row.values[0].get_d());
    Floats outputs(samples.size() * runner.outputs());
    fmt::print("pedal_lstm20.onnx, ns a sample");
    for (const std::size_t block : {64, 1}) {
        const std::size_t count = samples.size() / block * block;
        const double taken = least_nanoseconds(40, [&] {
            runner.reset();
            for (std::size_t at = 0; at < count; at += block) {
                runner.process({&samples[at], block},
                               {&outputs[at * runner.outputs()], block * runner.outputs()});
            }
        });
        fmt::print("; blocks of {} {:.1f}", block, taken / static_cast<double>(count));
    }
    fmt::print("\n");
}

/// Nanoseconds a sample, or nothing if SciPy is absent.
std::optional<double> sosfilt(const path& file, std::size_t samples) {
    const Tool python{"/usr/bin/python3", "python3-scipy"};
    if (!std::filesystem::exists(python.program)) return std::nullopt;
    const ProcessResult result = run_process(
        python, {testing::source_dir() / "bench/models_sosfilt.py", file, std::to_string(samples)});
    return result.status == 0 ? std::optional(std::stod(result.output)) : std::nullopt;
}

/// Nanoseconds a row from one CSV file to another, which is discarded.
double through_files(const ModelRunner& runner, const std::vector<double>& samples) {
    const ScratchDir scratch;
    std::string text = "x\n";
    for (const double sample : samples) text += fmt::format("{:.6f}\n", sample);
    write_file(scratch.path() / "in.csv", text);
    const Plan& plan = runner.plan();
    HostEngine engine(plan);
    const double taken = least_nanoseconds(10, [&] {
        SignalReader reader(scratch.path() / "in.csv", {"x"});
        std::ofstream output("/dev/null");
        run_signal(engine, plan.net, reader, output,
                   {plan.input_range, for_ever, {}, runner.ports()});
    });
    return taken / static_cast<double>(samples.size());
}

void filter(const path& file, Bits input_bits, Bits error_bits) {
    constexpr std::size_t short_signal = 1 << 16, channels = 32;
    std::mt19937_64 random(1);
    std::vector<double> samples(1 << 20), outputs(samples.size());
    for (double& sample : samples) sample = std::uniform_real_distribution(-1.0, 1.0)(random);
    ModelRunner runner(load_model(file),
                       {.input_bits = input_bits, .error = scaled(1, -error_bits)});
    runner.set_threads(1);
    const auto in_blocks_of = [&](std::size_t block, std::size_t total) {
        const double taken = least_nanoseconds(block > 1 ? 20 : 5, [&] {
            for (std::size_t at = 0; at < total; at += block)
                runner.process({&samples[at], block}, {&outputs[at], block});
        });
        return taken / static_cast<double>(total);
    };
    fmt::print("{}, error 2^-{}, ns a sample", file.filename().string(), error_bits);
    for (const std::size_t total : {short_signal, samples.size()}) {
        const double many = least_nanoseconds(20, [&] {
            runner.run({samples.data(), total}, total / channels, {outputs.data(), total});
        });
        const std::optional<double> theirs = sosfilt(file, total);
        fmt::print("; of {}: SciPy {}, one signal {:.2f}, {} channels {:.2f}", total,
                   theirs ? fmt::format("{:.2f}", *theirs) : "is absent",
                   in_blocks_of(total, total), channels, many / static_cast<double>(total));
    }
    samples.resize(short_signal);
    fmt::print("; blocks of 64 {:.2f}; one at a time {:.1f}; CSV to CSV {:.0f}\n",
               in_blocks_of(64, short_signal), in_blocks_of(1, short_signal),
               through_files(runner, samples));
}

/// A low-pass filter of 101 taps: a sinc under a Hamming window.
void taps() {
    const ScratchDir scratch;
    std::string text;
    for (int k = -50; k <= 50; ++k) {
        const double angle = std::numbers::pi * k;
        const double sinc = k == 0 ? 0.21 : std::sin(0.21 * angle) / angle;
        text += fmt::format("{}\n", sinc * (0.54 + 0.46 * std::cos(angle / 50)));
    }
    write_file(scratch.path() / "taps101.fir", text);
    filter(scratch.path() / "taps101.fir", 16, 16);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc % 2 == 0) {
        fmt::print(stderr, "usage: bench_models [MODEL.onnx SIGNAL.csv]...\n");
        return 2;
    }
    for (int i = 1; i < argc; i += 2) network(argv[i], argv[i + 1]);
    if (argc > 1) return 0;
    const path models = testing::shared_dir() / "models";
    if (!std::filesystem::exists(models)) {
        fmt::print(stderr, "{} is absent; SATLIN_SHARED names the corpus\n", models.string());
        return 2;
    }
    network(models / "digits_rnn32.onnx", models / "digits_test.csv");
    pedal(models / "gated");
    for (const char* name : {"digits_gru32.onnx", "digits_lstm32.onnx"})
        network(models / "gated" / name, models / "digits_test.csv", true);
#ifdef SATLIN_ONNXRUNTIME
    const ScratchDir scratch;
    for (const char* cell : {"GRU", "LSTM"}) {
        for (const int units : {8, 20, 48, 72, 100, 128}) {
            const path file = scratch.path() / fmt::format("{}{}.onnx", cell, units);
            write_gated(file, cell, units);
            network(file, models / "digits_test.csv", true);
        }
    }
#endif
    for (const char* name : {"butter4_lowpass.sos", "ellip8_bandpass.sos"}) {
        filter(models / name, 11, 12);
        filter(models / name, 16, 16);
    }
    taps();
}
