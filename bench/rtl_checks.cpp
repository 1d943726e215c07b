// The verdicts and CPU times of `satlin check` on emitted RTL, and on users' own modules.
//
//     bench_rtl_checks [WORD]     only the rows whose names have WORD

#include <fmt/format.h>

#include <ctime>

#include "satlin/satlin.hpp"
#include "support/beaver.hpp"
#include "support/measure.hpp"
#include "support/paths.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;

namespace {

struct Row {
    std::string name;
    std::string source;
    Settings settings;
    CheckRequest request;
};

std::vector<Row> rows(const std::filesystem::path& scratch) {
    const std::filesystem::path examples = testing::source_dir() / "examples";
    const std::filesystem::path models = testing::shared_dir() / "models";
    const Settings digits{.error = ratio(1, 100), .input_bits = 4};
    const Settings pedal{.error = ratio(1, 1000), .calibrate = models / "gated/pluck_train.wav"};
    const Settings audio{.input_range = {{-1, ratio(32767, 32768)}}, .input_bits = 15};
    Compilation(examples / "lowpass.sos", audio).emit({.to = "verilog", .output = scratch});

    std::vector<Row> all{{"module my_smooth.sv",
                          examples / "hardware/smooth.net",
                          {},
                          {.module = {examples / "hardware/my_smooth.sv"}}},
                         {"module lowpass_core",
                          examples / "lowpass.sos",
                          audio,
                          {.module = {scratch / "lowpass.f"}}}};
    const auto add = [&](const std::string& name, const std::string& source,
                         const Settings& settings, std::uint64_t lanes,
                         bool is_parallel_too = true) {
        if (is_parallel_too) all.push_back({name + ", parallel", source, settings, {.rtl = true}});
        all.push_back({fmt::format("{}, {} lanes", name, lanes),
                       source,
                       settings,
                       {.rtl = true, .lanes = lanes}});
    };
    add("beaver", std::string(testing::five_state_beaver), {}, 2);
    add("digits.onnx", examples / "pytorch/digits.onnx", digits, 8);
    add("digits_rnn32", models / "digits_rnn32.onnx", digits, 8);
    add("digits_gru32_stable", models / "gated/digits_gru32_stable.onnx", digits, 8, false);
    add("pedal_lstm20", models / "gated/pedal_lstm20.onnx", pedal, 8);
    return all;
}

}  // namespace

int main(int argc, char** argv) {
    const ScratchDir scratch;
    for (const Row& row : rows(scratch.path())) {
        if (argc > 1 && row.name.find(argv[1]) == std::string::npos) continue;
        Json link;
        const std::clock_t before = std::clock();
        const double tools = bench::child_seconds([&] {
            link = Compilation(row.source, row.settings).check(row.request).fields["links"].back();
        });
        fmt::print("{:30} {:5.1f} CPU s  {} {}\n", row.name,
                   tools + static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC,
                   link["verdict"].get<std::string>(),
                   row.request.rtl ? "" : link["bounded_by"].dump());
        std::fflush(stdout);
    }
}
