// The shared models on the emulated boards: the test digits on each, the filters and the pedal at
// 48 kHz, and a GRU whose weights are in SPRAM.
//
//     bench_model_boards [filters|microbit|icebreaker|pedal|spram [DIGITS]]
//
// The default is 500 digits on the micro:bit, and 20 on the iCEBreaker, whose emulator is slow.

#include <fmt/format.h>

#include <sstream>

#include "satlin/formats/text_file.hpp"
#include "satlin/run/signal.hpp"
#include "sim/src/emulator.hpp"
#include "support/files.hpp"
#include "support/model_design.hpp"
#include "support/paths.hpp"
#include "support/random_graph.hpp"
#include "support/scratch_dir.hpp"
#include "support/spi_stream.hpp"
#include "target/link/engine.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

std::filesystem::path shared_model(const std::string& name) {
    return shared_dir() / "models" / name;
}

void print_figures(const Image& image) {
    for (const auto& entry : image.figures) {
        std::visit([&](const auto& value) { fmt::print("  {}: {}\n", entry.first, value); },
                   entry.second);
    }
}

void stream(const std::string& name, const Datapath& datapath, const std::vector<State>& rows,
            double rate, bool overlaps = false) {
    const Board board = load_board("icebreaker");
    const Image image = build_image(
        datapath, board, {.rate = overlaps ? std::optional<std::uint64_t>(rate) : std::nullopt});
    print_figures(image);
    EmulatedFpga fpga(board, image);
    const Streamed result = stream_by_spi(fpga, datapath, rate, rows, overlaps);
    fmt::print("{}: {} of {} samples at {} Hz differ from the host's, and {} lost\n", name,
               result.differences, rows.size(), rate,
               result.lost_a_sample ? "some were" : "none was");
}

void stream_filter(const std::filesystem::path& file) {
    const ModelDesign design(file, {.input_bits = 11, .error = scaled(1, -12)});
    stream(file.stem(), design.datapath, loud_signal(design.datapath, 1'200), 48'000);
}

void stream_pedal() {
    const ModelDesign design(shared_model("gated/pedal_lstm20.onnx"), {.error = ratio(1, 1000)},
                             shared_model("gated/pluck_train.wav"));
    const Bits bits = design.datapath.inputs.at(0).fraction;
    std::vector<State> rows = design.rows_of(shared_model("gated/pluck_test.wav"), 1'200);
    for (State& row : rows)
        row[0] = rounded_down(design.ports.inputs[0].to_net(row[0]) + scaled(1, -bits - 1), bits);
    stream("pedal_lstm20", design.datapath, rows, 48'000, true);
}

/// Its weights are seeded, and not trained.
void stream_large_gru() {
    const Datapath datapath = lower(random_graph_plan({Cell::gru, 8, 64, 10}, 1));
    std::mt19937_64 random(1);
    std::vector<State> rows(12, State(8));
    for (State& row : rows) {
        for (Rational& value : row) value = scaled(random() % (1 << 15), -15);
    }
    stream("a GRU of 64 units", datapath, rows, 1'000);
}

std::vector<State> scores_from(Engine& engine, const ModelDesign& design, std::size_t count) {
    const std::string all = read_text_file(shared_model("digits_test.csv"));
    const ScratchDir scratch;
    write_file(scratch.path() / "digits.csv", all.substr(0, all.find(fmt::format("\n{},", count))));
    SignalReader digits(scratch.path() / "digits.csv", design.model.inputs,
                        Columns::by_name_or_order);
    std::vector<State> scores;
    std::ostringstream text;
    const auto keep = [&](std::span<const Rational> row) {
        scores.emplace_back(row.begin(), row.end());
    };
    run_signal(engine, design.datapath.net(), digits, text,
               {.model = design.ports, .on_outputs = keep});
    return scores;
}

void classify(const std::string& board_name, std::size_t count) {
    const ModelDesign design(shared_model("digits_rnn32.onnx"),
                             {.input_bits = 4, .error = ratio(1, 100)});
    const Board board = load_board(board_name);
    const Image image = build_image(design.datapath, board);
    HostEngine host(*design.datapath.plan);
    const std::vector<State> expected = scores_from(host, design, count);
    const std::vector<State> found =
        scores_from(*make_link_engine(design.datapath, LinkClient(emulate(board, image).transport)),
                    design, count);

    SignalReader pytorch(shared_model("digits_rnn32_scores.csv"),
                         {"s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9"});
    const auto decision = [](const State& row) {
        return std::ranges::max_element(row) - row.begin();
    };
    std::size_t identical = 0, decisions = 0;
    Rational furthest;
    SignalRow row;
    for (std::size_t n = 0; n < found.size() && pytorch.next(row); ++n) {
        identical += found[n] == expected[n] ? 1 : 0;
        decisions += decision(found[n]) == decision(row.values) ? 1 : 0;
        for (std::size_t i = 0; i < row.values.size(); ++i)
            furthest = std::max<Rational>(furthest, abs(found[n][i] - row.values[i]));
    }
    fmt::print(
        "{}: of {} digits, {} have the host's scores and {} PyTorch's decision; the scores are "
        "within {:.2g} of PyTorch's, and the bound is {:.2g}\n",
        board_name, found.size(), identical, decisions, furthest.get_d(),
        std::ranges::max(design.ports.user_errors(*design.datapath.plan)).get_d());
    print_figures(image);
}

}  // namespace

int main(int argc, char** argv) {
    const auto wants = [&](std::string_view part) { return argc < 2 || part == argv[1]; };
    if (wants("filters")) {
        for (const char* name : {"butter4_lowpass.sos", "ellip8_bandpass.sos"})
            stream_filter(shared_model(name));
    }
    if (wants("pedal")) stream_pedal();
    if (wants("spram")) stream_large_gru();
    for (const auto& [board, count] : {std::pair("microbit", 500), {"icebreaker", 20}}) {
        if (wants(board)) classify(board, argc > 2 ? std::stoul(argv[2]) : count);
    }
}
