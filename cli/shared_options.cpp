#include <fmt/format.h>

#include "commands.hpp"
#include "satlin/board/board.hpp"

namespace satlin::cli {

SourceOptions& SourceOptions::declare(Options& options, const std::string& ticks_help) {
    auto& self = options.make<SourceOptions>();
    Settings& settings = self.settings;
    options
        .add("SRC", "", self.source,
             "A trained network (.onnx); a filter (.sos, .ba, .fir, .ss, .eq); a machine (.yaml, "
             ".jff, .stack, .txt, or bbchallenge notation); or a net (.net, .json)")
        ->required();
    self.with_inputs(options, ticks_help);
    options.heading("Trained networks and filters");
    options.add("--calibrate", "DATA", settings.calibrate,
                "Choose ranges and widths by calibration on this signal (CSV, .wav or .npy). The "
                "error is then tested, not proved");
    options.add("--coefficients", "sos|cmsis|ba|fir", settings.coefficients,
                "What a filter's numbers are, where its file does not say");
    options.add("--outputs", "NAME,...", settings.outputs,
                "The values of an ONNX graph to give (default its outputs, less states)");
    options.add("--states", "IN=OUT,...", settings.states,
                "The output that renews each state input (default the one at its position)");
    options.add("--time-axis", "N", settings.time_axis,
                "The ONNX input's axis of time (default the one that its layers follow)");
    options.heading("Machines");
    options.add("--input", "WORD", settings.input, "The input word, in place of the file's own");
    options.add("--construction", "compact|four-level|two-level|real-time", settings.construction,
                "How the machine becomes a net (default compact)");
    options.add(
        "--printed-base", settings.printed_base,
        "With real-time: use the paper's base, 10p^2 for p stacks, in place of a power of two");
    options.add("--lines", settings.lines,
                "Take words on inputs D and V, and answer on outputs data and valid");
    options.add("--universal", settings.universal, "Load the machine into a fixed universal net");
    options.heading("Vector programs (.vec)");
    options.add("--register-bits", "N", settings.register_bits,
                "Every register's length, a power of two (default what the input needs)");
    options.heading("Weights with infinitely many digits");
    options.add("--digits", "N", settings.digits,
                "Read this many digits of each (default the fewest that keep the error)");
    return self;
}

SourceOptions& SourceOptions::with_inputs(Options& options, const std::string& ticks_help) {
    options.heading("Precision");
    options.add("--error", "E", settings.error,
                "Quantize so that each output is within E of the source's, in the source's units "
                "(default exact if possible, and otherwise 2^-16)");
    options.add("--ticks", "N", settings.ticks, ticks_help);
    options.add("--input-range", "LO:HI,...", settings.input_range,
                "One range for all inputs, or one each (default 0:1; a filter's -1:1)");
    options.add("--input-bits", "N", settings.input_bits,
                "Samples are multiples of 2^-N (default the net's own; for a model, any value)");
    return *this;
}

SourceOptions& SourceOptions::with_cells(Options& options) {
    options.heading("Precision");
    options.add("--cells", "N", settings.cells,
                fmt::format("How many tape cells each stack has room for (default {}, or what "
                            "--ticks can fill; on the host, as needed)",
                            default_cells));
    return *this;
}

SourceOptions& SourceOptions::with_layout(Options& options) {
    options.add("--flat", settings.flat, "Keep each stack in one wide register, in place of RAM");
    return *this;
}

void declare_board_setup(Options& options, BoardSetup& setup) {
    options.add("--pins", "FILE", setup.pins, "Put the net's inputs and outputs on other pins");
    options.add("--tick", "SOURCE", setup.tick,
                "What makes the board tick: timer (default), strobe, or an FPGA's clock");
    options.add("--rate", "N", setup.rate, "The timer's ticks a second");
}

void declare_word_sample(Options& options, WordSample& sample) {
    options.heading("Precision by length");
    options.add("--longest", "N", sample.longest,
                "Measure words of 1, 2, 4 and so on up to N letters");
    options.add("--lengths", "A,B,...", sample.lengths, "Measure words of these lengths");
    options.add("--words", "FILE", sample.words, "Also measure these words, one a line");
    options.add("--samples", "N", sample.samples,
                "The words to draw for a length that has many (default 24)");
    options.add("--seed", "N", sample.seed, "Which words are drawn (default 1)");
    options.add("--word-ticks", "N", sample.word_ticks,
                "Leave out a word with no answer by then (default 20000 + 32 n^2)");
}

void declare_build(Options& options, BuildRequest& request) {
    options
        .add("--board", "BOARD", request.board,
             fmt::format("{}, or a board file", fmt::join(built_in_boards(), ", ")))
        ->required();
    options.add("--feeder", request.feeder,
                "Build the firmware that sends words to a machine's net on another board");
    declare_board_setup(options, request.setup);
    options.add("--lanes", "N", request.lanes,
                "On an FPGA, share this many multipliers among the neurons");
}

void declare_target(Options& options, RunRequest& request, SourceOptions& source) {
    options.heading("Target");
    options.add("--on", "TARGET", request.on,
                fmt::format("host, exact, verilator, systemc, {}, or a board file (default host)",
                            fmt::join(built_in_boards(), ", ")));
    options.add("--port", "DEVICE", request.port,
                "A real board's serial port (default an emulator)");
    declare_board_setup(options, request.setup);
    options.add("--lanes", "N", request.lanes,
                "In RTL, share this many multipliers among the neurons");
    options.add("--cosim", request.cosim,
                "Compare every neuron with the exact net's at every tick");
    options.writes(options.add("--vcd", "FILE", request.vcd, "Write a waveform of every neuron"));
    source.with_cells(options).with_layout(options);
    options.call(
        "--bits", "N",
        "Truncate every neuron to N fraction bits, in place of derived widths. N may follow the "
        "word's length, as '2*log(n)+4' does",
        [&](const std::string& text) {
            if (text.find('n') == std::string::npos) return parse(text, source.settings.bits);
            request.bits_formula = text;
        });
}

}  // namespace satlin::cli
