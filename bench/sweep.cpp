// Every command on generated sources of a small size and a large one. An argument picks the
// rows whose titles contain it.

#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <array>
#include <cmath>
#include <functional>
#include <random>

#include "support/files.hpp"
#include "support/measure.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;

namespace {

using Words = std::vector<std::string>;
using Random = std::mt19937_64;

constexpr std::chrono::seconds patience{60};

/// A Morphett program of four symbols that never halts.
std::string machine(Random& random, int states) {
    std::string text;
    for (int rule = 0; rule < 4 * states; ++rule) {
        text += fmt::format("{} {} {} {} {}\n", rule / 4, "_abc"[rule % 4], "_abc"[random() % 4],
                            "lr"[random() % 2], random() % states);
    }
    return text;
}

/// Each neuron reads the input and `reads` others, with weights of `unit` times -2 to 2.
std::string equations(Random& random, int neurons, int reads, std::string_view unit,
                      std::string_view input) {
    std::string text = fmt::format("satlin 1\ninput {}\noutput x0\n", input);
    for (int i = 0; i < neurons; ++i) {
        text += fmt::format("x{}' = sat({}*u", i, unit);
        for (int j = 0; j < reads; ++j) {
            text += fmt::format(" {} {}*{}*x{}", "+-"[random() % 2], 1 + random() % 2, unit,
                                reads == neurons ? j : random() % neurons);
        }
        text += ")\n";
    }
    return text;
}

/// Peaking sections, as an equaliser has.
std::string equaliser(Random& random, int sections) {
    std::uniform_real_distribution<double> angle(0.05, 3), radius(0.8, 0.95), shift(-0.01, 0.01);
    std::string text;
    for (int i = 0; i < sections; ++i) {
        const double cosine = std::cos(angle(random)), pole = radius(random);
        const double zero = pole + shift(random);
        text += fmt::format("1,{},{},1,{},{}\n", -2 * zero * cosine, zero * zero,
                            -2 * pole * cosine, pole * pole);
    }
    return text;
}

std::string taps(Random& random, int count) {
    std::normal_distribution<double> tap(0, 1.0 / count);
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format("{}\n", tap(random));
    return text;
}

/// An ONNX file of about this many weights, with one input. They are small enough that it
/// contracts.
std::string gru(Random& random, int weights) {
    const auto units = static_cast<std::int64_t>(std::sqrt(weights / 3));
    onnx::ModelProto model;
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.add_input()->set_name("u");
    auto& type = *graph.mutable_input(0)->mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::FLOAT);
    for (const std::int64_t dim : {-1, 1, 1}) type.mutable_shape()->add_dim()->set_dim_value(dim);
    const auto add_weights = [&](const char* name, const std::vector<std::int64_t>& dims) {
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(name);
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.mutable_dims()->Add(dims.begin(), dims.end());
        std::normal_distribution<float> weight(0, 0.5F / static_cast<float>(dims.back()));
        for (std::int64_t i = 0; i < dims[0] * dims[1] * dims[2]; ++i)
            tensor.add_float_data(weight(random));
    };
    add_weights("W", {1, 3 * units, 1});
    add_weights("R", {1, 3 * units, units});
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type("GRU");
    for (const char* name : {"u", "W", "R"}) node.add_input(name);
    node.add_output("y");
    graph.add_output()->set_name("y");
    return model.SerializeAsString();
}

std::string signal(Random& random, std::string_view column, int rows) {
    std::string text = fmt::format("{}\n", column);
    for (int i = 0; i < rows; ++i) text += fmt::format("{}\n", random() % 2);
    return text;
}

struct Family {
    std::string title;
    /// The file's name, which stands for SRC.
    std::string file;
    std::array<int, 2> sizes;
    std::function<std::string(Random&, int)> text;
    /// Those of every command but `compile`.
    Words options;
    /// Those of `run`.
    Words run_options;
};

std::vector<Family> families() {
    const Words on_signal{"--signal", "u.csv", "-o", "out.csv"};
    return {
        {"proved GRU, weights", "g.onnx", {1000, 100000}, gru, {"--error", "1e-3"}, on_signal},
        {"calibrated GRU, weights",
         "g.onnx",
         {1000, 100000},
         gru,
         {"--error", "1e-3", "--calibrate", "u.csv"},
         on_signal},
        {"IIR filter, sections", "f.sos", {2, 64}, equaliser, {}, on_signal},
        {"FIR filter, taps", "f.fir", {30, 1000}, taps, {}, on_signal},
        {"machine, states", "m.txt", {10, 1000}, machine, {}, {"--ticks", "1000000"}},
        {"sorting machine, input symbols",
         "w.txt",
         {300, 30000},
         [](Random& random, int length) {
             std::string text =
                 "0 a a r 0\n0 b b r 1\n1 b b r 1\n1 a b l 2\n2 b a l 3\n3 _ _ r 0\n"
                 "3 * * * 0\n0 _ _ * halt\n1 _ _ * halt\n;$INITIAL_TAPE: ";
             for (int i = 0; i < length; ++i) text += "ab"[random() % 2];
             return text + "\n";
         },
         {},
         {"--ticks", "1000000"}},
        {"Boolean net, neurons",
         "b.net",
         {300, 30000},
         [](Random& random, int neurons) { return equations(random, neurons, 4, "1", "u"); },
         {},
         on_signal},
        {"sparse rounded net, neurons",
         "s.net",
         {100, 10000},
         [](Random& random, int neurons) { return equations(random, neurons, 4, "1/9", "u:8"); },
         {"--error", "1e-3"},
         on_signal},
        {"dense rounded net, weights",
         "d.net",
         {1000, 100000},
         [](Random& random, int weights) {
             const int neurons = static_cast<int>(std::sqrt(weights));
             return equations(random, neurons, neurons, fmt::format("1/{}", 2 * neurons + 1),
                              "u:8");
         },
         {"--error", "1e-3"},
         on_signal},
        {"exact growing net, neurons",
         "g.net",
         {30, 3000},
         [](Random& random, int neurons) { return equations(random, neurons, 3, "1/4", "u"); },
         {"--ticks", "100"},
         on_signal},
        {"second-order net, neurons",
         "p.net",
         {100, 10000},
         [](Random& random, int neurons) {
             std::string text = "satlin 1\ninput u\noutput x0\n";
             for (int i = 0; i < neurons; ++i) {
                 text += fmt::format("x{}' = sat(and(x{}*x{} + u/4 + 1/8, 1 - 2^-16))\n", i,
                                     random() % neurons, random() % neurons);
             }
             return text;
         },
         {},
         on_signal},
    };
}

/// Processor time, with the exit status if that is not 0.
std::string timed(const Words& arguments, const std::filesystem::path& folder) {
    ProcessResult result;
    const auto run = [&] {
        result = run_process(testing::satlin_tool(), arguments, {folder, patience});
    };
    const std::string time = fmt::format("{:.3f}", bench::child_seconds(run));
    if (result.timed_out) return ">" + time;
    return result.status == 0 ? time : fmt::format("{} ({})", time, result.status);
}

void sweep(const Family& family) {
    const std::vector<Words> commands{{"compile", "-o", "out.json"},
                                      {"analyze"},
                                      {"run"},
                                      {"check"},
                                      {"emit", "--to", "c", "-o", "c"},
                                      {"emit", "--to", "verilog", "-o", "rtl"},
                                      {"report", "-o", "page.html"}};
    for (const int size : family.sizes) {
        Random random(size);
        const ScratchDir folder;
        write_file(folder.path() / family.file, family.text(random, size));
        write_file(folder.path() / "u.csv", signal(random, "u", 1000));
        fmt::print("{:<32}{:>7}", family.title, size);
        for (Words arguments : commands) {
            const auto add = [&](const Words& more) {
                arguments.insert(arguments.end(), more.begin(), more.end());
            };
            add({family.file});
            // Only a model's net depends on the error.
            if (arguments[0] != "compile" || family.file.ends_with(".onnx")) add(family.options);
            if (arguments[0] == "run") add(family.run_options);
            fmt::print("{:>12}", timed(arguments, folder.path()));
            std::fflush(stdout);
        }
        fmt::print("\n");
    }
}

}  // namespace

int main(int argc, char** argv) {
    fmt::print(
        "{:<39}{:>12}\n", "Processor seconds (exit status)",
        fmt::join(Words{"compile", "analyze", "run", "check", "emit c", "verilog", "report"}, ""));
    for (const Family& family : families()) {
        if (argc < 2 || family.title.find(argv[1]) != std::string::npos) sweep(family);
    }
}
