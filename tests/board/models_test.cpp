// Trained networks and filters, in emitted C and on the emulated boards.

#include <fmt/format.h>

#include <sstream>

#include "onnx/onnx_file.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/model_design.hpp"
#include "support/scratch_dir.hpp"
#include "support/spi_stream.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

using Words = std::vector<std::string>;
using Numbers = std::vector<std::vector<double>>;

Words operator+(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

/// The rows under a file's header.
/// Less the `sequence` column.
Numbers numbers_in(std::string text) {
    const bool has_sequences = text.starts_with("sequence,");
    std::ranges::replace(text, ',', ' ');
    std::istringstream lines(text.substr(text.find('\n') + 1));
    Numbers rows;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream fields(has_sequences ? line.substr(line.find(' ')) : line);
        rows.emplace_back(std::istream_iterator<double>(fields), std::istream_iterator<double>());
    }
    return rows;
}

/// A model that reads digits, its first few test digits, and PyTorch's scores for them.
class DigitReader {
public:
    static constexpr std::size_t digits = 4, rows = 8, classes = 10;

    explicit DigitReader(bool is_shared) {
        const std::filesystem::path folder =
            is_shared ? shared_dir() / "models" : source_dir() / "examples/pytorch";
        const std::string stem = folder / (is_shared ? "digits_rnn32" : "digits");
        model = stem + ".onnx";
        pytorch_ = numbers_in(read_text_file(stem + "_scores.csv"));
        const std::string all = read_text_file(folder / "digits_test.csv");
        write_file(signal, all.substr(0, all.find("\n" + std::to_string(digits) + ",") + 1));
    }

    Words options() const { return {model, "--input-bits", "4", "--error", "0.01"}; }

    /// Runs the digits, and requires scores that are within the reported error of PyTorch's.
    Numbers scores(const std::string& target, const Words& more = {}) const {
        const std::string output = dir.path() / "scores.csv";
        const nlohmann::json result = command_json(
            Words{"run", "--on", target, "--signal", signal, "-o", output} + options() + more);
        const double error = result[more.empty() ? "error_bound" : "error_on_data"];
        Numbers found = numbers_in(read_text_file(output));
        REQUIRE(found.size() == digits);
        // PyTorch itself works in single precision.
        for (std::size_t i = 0; i < digits * classes; ++i) {
            CHECK(found[i / classes].at(i % classes) ==
                  Approx(pytorch_[i / classes][i % classes]).epsilon(0).margin(error + 2e-5));
        }
        return found;
    }

    ScratchDir dir;
    std::string model;
    std::string signal = dir.path() / "digits.csv";

private:
    Numbers pytorch_;
};

/// Emits the model as `net`, and returns what a C program with this body prints after a header.
Numbers printed_by_c(const Words& options, const std::string& body) {
    const ScratchDir dir;
    command_json(Words{"emit", "--to", "c", "--name", "net", "-o", dir.path()} + options);
    write_file(dir.path() / "main.c",
               "#include <stdio.h>\n#include \"net_model.h\"\nint main(void) {\n"
               "net_state s; double y[net_OUTPUTS]; puts(\"\");\n" +
                   body + "\nreturn 0; }\n");
    run_checked({"cc", "gcc"},
                {"-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c", "net.c"},
                {dir.path()});
    return numbers_in(run_checked({dir.path() / "a.out"}, {}));
}

void check_firmware(const DigitReader& reader, const std::string& board) {
    CHECK(reader.scores(board) == reader.scores("host"));
    const Words calibrated{"--calibrate", reader.signal};
    CHECK(reader.scores(board, calibrated) == reader.scores("host", calibrated));
}

void check_bitstream(const DigitReader& reader) {
    CHECK(reader.scores("icebreaker") == reader.scores("host"));

    const nlohmann::json built = command_json(
        Words{"build", "--board", "icebreaker", "-o", reader.dir.path()} + reader.options());
    CHECK(built["dsp_blocks"] > 0);
    CHECK(built["input_scaling"][1]["first_bit"] == 5);
    CHECK(built["input_scaling"][1]["step"] == 1.0 / 16);
    const ModelDesign design(reader.model, {.input_bits = 4, .error = ratio(1, 100)});
    EmulatedFpga fpga(load_board("icebreaker"), {built["image"].get<std::string>()});
    // The second sequence is right only if the reset pin works.
    const std::vector<State> rows = design.rows_of(reader.signal, reader.rows + 2);
    for (int sequence = 0; sequence < 2; ++sequence) {
        const Streamed result =
            stream_by_spi(fpga, design.datapath, built["max_sample_rate"], rows);
        CHECK(result.differences == 0);
        CHECK(!result.lost_a_sample);
    }
    const double too_fast = 1.01 * built["max_sample_rate"].get<double>();
    const Streamed rushed = stream_by_spi(fpga, design.datapath, too_fast, rows);
    CHECK(rushed.differences > 0);
    CHECK(rushed.lost_a_sample);
}

}  // namespace

TEST_CASE("the example's digit reader equals the host on microcontrollers") {
    const DigitReader reader(false);
    check_firmware(reader, "microbit");
    check_firmware(reader, "hifive1");
}

TEST_CASE("the example's digit reader equals the host as a bitstream, over the link and by SPI") {
    check_bitstream(DigitReader(false));
}

TEST_CASE("the shared digit reader equals the host on the micro:bit and the iCEBreaker") {
    if (!have_shared()) return;
    const DigitReader reader(true);
    check_firmware(reader, "microbit");
    check_bitstream(reader);
}

TEST_CASE(
    "a filter's bitstream that is built for 48 kHz keeps up, with transfers during its ticks") {
    const ModelDesign design(source_dir() / "examples/lowpass.sos",
                             {.input_bits = 11, .error = scaled(1, -12)});
    const Board board = load_board("icebreaker");
    const Image image = build_image(design.datapath, board, {.rate = 48'000});
    const std::map figures(image.figures.begin(), image.figures.end());
    const double most = std::get<std::uint64_t>(figures.at("max_sample_rate"));
    EmulatedFpga fpga(board, image);
    const std::vector<State> signal = loud_signal(design.datapath, 400);
    for (const double rate : {48'000.0, most}) {
        const Streamed result = stream_by_spi(fpga, design.datapath, rate, signal, true);
        CHECK(result.differences == 0);
        CHECK(!result.lost_a_sample);
    }
    CHECK_THROWS_WITH(build_image(design.datapath, board, {.rate = 900'000}),
                      Catch::Contains("keeps up with"));
}

TEST_CASE("a folded filter whose operands have a narrow third piece passes its testbench") {
    const ScratchDir dir;
    const nlohmann::json emitted =
        command_json({"emit", source_dir() / "examples/lowpass.sos", "--error", "2^-29", "--to",
                      "verilog", "--lanes", "1", "-o", dir.path()});
    CHECK(emitted["dsp_blocks"] == 4);
    Words files{"-g2012"};
    for (const std::string& file : emitted["files"].get<Words>()) {
        if (file.ends_with(".sv")) files.push_back(file);
    }
    run_checked({"iverilog", "iverilog"}, files, {dir.path()});
    CHECK(run_checked({"vvp", "iverilog"}, {"a.out"}, {dir.path()}) == "PASS\n");
}

TEST_CASE("a model's C header gives what run gives, and refuses a bad row") {
    const DigitReader reader(false);
    std::string pixels;
    for (const std::vector<double>& row : numbers_in(read_text_file(reader.signal)))
        pixels += fmt::format("{},", fmt::join(row, ","));
    const Numbers printed = printed_by_c(reader.options(), "double x[] = {" + pixels + R"(};
        if (net_predict(&s, x + 64, 8, y) != SATLIN_RUNNING) return 1;
        for (int i = 0; i < net_OUTPUTS; ++i) printf("%.17g ", y[i]);
        if (net_predict(&s, x, 9, y) != SATLIN_PAST_HORIZON) return 2;
        x[3] = 1.001;
        if (net_predict(&s, x, 8, y) != SATLIN_BAD_INPUT) return 3;)");
    CHECK(printed == Numbers{reader.scores("host")[1]});
}

TEST_CASE("a filter's C header rounds samples as run does, at any width") {
    const ScratchDir dir;
    const Words options{source_dir() / "examples/lowpass.sos", "--input-range=-0.3:0.1", "--error",
                        GENERATE("2^-12", "2^-24")};
    write_file(dir.path() / "x.csv", "x\n0.1\n-0.3\n0.0078125\n-0.0078125\n-0.2\n0.05\n");
    command_json(Words{"run", "--signal", dir.path() / "x.csv", "-o", dir.path() / "y.csv"} +
                 options);
    CHECK(numbers_in(read_text_file(dir.path() / "y.csv")) == printed_by_c(options, R"(
        const double x[] = {0.1, -0.3, 0.0078125, -0.0078125, -0.2, 0.05};
        net_init(&s);
        for (int t = 0; t < 6 && net_feed(&s, x + t) == SATLIN_RUNNING; ++t) {
            net_outputs(&s, y);
            printf("%.17g\n", y[0]);
        })"));
}

TEST_CASE("a filter's C header takes every sample of a declared grid, and no other") {
    const ScratchDir dir;
    const Words options{source_dir() / "examples/lowpass.sos",
                        "--input-range=-0.3:0.1",
                        "--input-bits",
                        "4",
                        "--error",
                        GENERATE("2^-12", "2^-40")};
    write_file(dir.path() / "x.csv", "x\n-0.25\n-0.1875\n-0.125\n-0.0625\n0\n0.0625\n");
    command_json(Words{"run", "--signal", dir.path() / "x.csv", "-o", dir.path() / "y.csv"} +
                 options);
    CHECK(numbers_in(read_text_file(dir.path() / "y.csv")) == printed_by_c(options, R"(
        const double off[] = {0.1, -0.3, 0.03125, -0.12, 0.0625 + 1e-12, 1e-30};
        net_init(&s);
        for (int t = 0; t < 6; ++t) {
            const double x = (t - 4) / 16.0;
            if (net_feed(&s, off + t) != SATLIN_BAD_INPUT) return 1;
            if (net_feed(&s, &x) != SATLIN_RUNNING) return 2;
            net_outputs(&s, y);
            printf("%.17g\n", y[0]);
        })"));
}

TEST_CASE("a filter's C stops at its horizon, and takes blocks of floats and of 16-bit samples") {
    const ScratchDir dir;
    write_file(dir.path() / "sum.sos", "1 0 0 1 -1 0\n");
    CHECK(printed_by_c({dir.path() / "sum.sos", "--ticks", "3"}, R"(
        const float in[] = {1, 0.5f, -1, 1};
        float out[4] = {0};
        const net_input code = 1;
        net_init(&s);
        if (net_process_f32(&s, in, out, 1) != SATLIN_RUNNING) return 1;
        if (net_process_f32(&s, in + 1, out + 1, 3) != SATLIN_PAST_HORIZON) return 2;
        if (net_step(&s, &code) != SATLIN_PAST_HORIZON) return 3;
        net_outputs(&s, y);
        printf("%g %g %g %g %g", out[0], out[1], out[2], out[3], y[0]);)") ==
          Numbers{{1, 1.5, 0.5, 0, 0.5}});

    write_file(dir.path() / "gain.sos", "1.25 0 0 1 0 0\n");
    CHECK(printed_by_c({dir.path() / "gain.sos", "--input-range=-32768:32767", "--input-bits", "0",
                        "--error", "0.6"},
                       R"(
        const int16_t in[] = {32767, 3, -32768, -3, 26213, -26214};
        int16_t out[6];
        (void)y;
        net_init(&s);
        if (net_process_i16(&s, in, out, 2) != SATLIN_OUT_OF_SPACE) return 1;
        if (net_process_i16(&s, in + 2, out + 2, 2) != SATLIN_OUT_OF_SPACE) return 2;
        if (s.status != SATLIN_RUNNING) return 3;
        if (net_process_i16(&s, in + 4, out + 4, 1) != SATLIN_RUNNING) return 4;
        if (net_process_i16(&s, in + 5, out + 5, 1) != SATLIN_RUNNING) return 5;
        for (int t = 0; t < 5; ++t) printf("%d ", out[t]);)") ==
          Numbers{{32767, 4, -32768, -4, 32766}});
}

TEST_CASE("a model's C header predicts run's last row, with a stride or with padding") {
    const bool is_padded = GENERATE(false, true);
    const ScratchDir dir;
    std::mt19937 random(1);
    model_tests::OnnxFile file({1, 1, 8});
    std::string layer = "x";
    for (const std::int64_t width : {1, 2}) {
        const std::int64_t pad = is_padded ? 1 : 0, stride = is_padded ? 1 : width;
        layer = file.op("Conv", {layer, file.weights({2, width, 3}, random)},
                        {{"strides", {stride}}, {"pads", {pad, pad}}});
        layer = file.op("Tanh", {layer});
    }
    write_file(dir.path() / "m.onnx", file.node("Identity", {layer}, {"y"}).bytes());
    write_file(dir.path() / "x.csv", "x\n0.3\n-0.9\n0.7\n0.1\n-0.6\n0.2\n-0.4\n0.9\n");
    const Words options{
        dir.path() / "m.onnx", "--input-range=-1:1", "--error", "0.01", "--time-axis", "2"};
    command_json(Words{"run", "--signal", dir.path() / "x.csv", "-o", dir.path() / "y.csv"} +
                 options);
    CHECK(Numbers{numbers_in(read_text_file(dir.path() / "y.csv")).back()} ==
          printed_by_c(options, R"(
        const double x[] = {0.3, -0.9, 0.7, 0.1, -0.6, 0.2, -0.4, 0.9};
        if (net_predict(&s, x, 4, y) != SATLIN_BAD_INPUT) return 1;
        if (net_predict(&s, x, 8, y) != SATLIN_RUNNING) return 2;
        float in[8], out[16];
        double held[2];
        net_init(&s);
        for (int t = 0; t < 8; ++t) in[t] = (float)x[t], net_feed(&s, x + t);
        net_finish(&s);
        net_outputs(&s, held);
        if (net_ROW_STRIDE == 1 && (held[0] != y[0] || held[1] != y[1])) return 3;
        net_init(&s);
        if (net_process_f32(&s, in, out, 8) != SATLIN_RUNNING) return 4;
        if (out[2 * ((7 - net_FIRST_ROW) / net_ROW_STRIDE) + 1] != (float)y[1]) return 5;
        printf("%.17g %.17g", y[0], y[1]);)"));
}

TEST_CASE("a model's C header refuses a short sequence for a mean over a fixed length") {
    const ScratchDir dir;
    model_tests::OnnxFile file({1, 1, 4});
    write_file(dir.path() / "m.onnx", file.node("GlobalAveragePool", {"x"}, {"y"}).bytes());
    CHECK(printed_by_c({dir.path() / "m.onnx", "--error", "0.001", "--time-axis", "2"}, R"(
        const double x[] = {1, 1, 0, 1};
        if (net_predict(&s, x, 2, y) != SATLIN_BAD_INPUT) return 1;
        if (net_predict(&s, x, 4, y) != SATLIN_RUNNING) return 2;
        printf("%.2f", y[0]);)") == Numbers{{0.75}});
}

TEST_CASE("a model's C header has each input's own range") {
    const std::string model = source_dir() / "examples/pytorch/digits.onnx";
    CHECK(printed_by_c({model, "--error", "0.1", "--input-range=-3:1,0:1,0:1,0:1,0:1,0:1,0:1,0:9"},
                       R"(
        double x[] = {-3, 0, 0, 0, 0, 0, 0, 9};
        if (net_predict(&s, x, 1, y) != SATLIN_RUNNING) return 1;
        x[1] = 2;
        if (net_predict(&s, x, 1, y) != SATLIN_BAD_INPUT) return 2;
        printf("%g %g", net_input_lows[0], net_input_highs[7]);)") == Numbers{{-3, 9}});
}
