#pragma once

// What a Compilation is asked. Each member is the command's option of the same name, which
// docs/commands.md describes, and messages name it in backticks: "give `ticks`", "`cells=64`".
// An option that does not apply to a source or a target is refused, never ignored.

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "satlin/formats/signal_array.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin {

/// With no error given, a net that cannot be exact is rounded to within 2^-16.
inline constexpr Bits default_error_bits = 16;

/// What decides a source's net and widths. Numbers are in the source's own units.
struct Settings {
    /// How far each output may be from the source's.
    std::optional<Rational> error;
    /// The horizon: how many of a model's rows, or a net's ticks, the guarantee covers. A run stops
    /// there, and so does emitted code. Only the code of an exact net or machine goes on, for as
    /// long as its values fit.
    std::optional<std::uint64_t> ticks;
    /// Each stack's capacity.
    std::optional<std::uint64_t> cells;
    /// One range for all inputs, or one each. The default is the source's.
    std::vector<Range> input_range;
    /// Declares that samples are multiples of 2^-input_bits.
    std::optional<Bits> input_bits;
    /// Truncates every neuron to this many fraction bits, in place of deriving widths. It is only
    /// for `run`, `check` and `emit`.
    std::optional<Bits> bits;
    /// Keeps stacks in full-width registers, with no tails in RAM.
    bool flat = false;

    /// For a model: the signal file on which its widths are tested, in place of being proved.
    std::optional<std::string> calibrate;
    /// The same from memory.
    std::shared_ptr<const SignalArray> calibration_array;
    /// For a filter: "sos", "cmsis", "ba" or "fir", where its file could mean two of them.
    std::optional<std::string> coefficients;
    /// For ONNX: the values to give as outputs, each state as "INPUT=OUTPUT", and the axis of time.
    std::vector<std::string> outputs;
    std::vector<std::string> states;
    std::optional<std::int64_t> time_axis;

    /// For a machine: its word, in place of the file's own.
    std::optional<std::string> input;
    /// "compact", which is the default, "four-level", "two-level" or "real-time".
    std::optional<std::string> construction;
    bool printed_base = false;
    /// Takes words on the inputs D and V, and answers on the outputs data and valid.
    bool lines = false;
    /// Loads the source, a Turing machine or a tag system, into a fixed universal net.
    bool universal = false;

    /// For real weights: how many digits of each to read.
    std::optional<std::uint64_t> digits;
    /// For a vector program: every register's length.
    std::optional<std::uint64_t> register_bits;

    bool operator==(const Settings&) const = default;
};

/// How a net sits on a board.
struct BoardSetup {
    /// A file that moves lines to other pins.
    std::optional<std::string> pins;
    /// "timer", which is the default, "strobe", or for an FPGA "clock".
    std::optional<std::string> tick;
    /// The timer's ticks a second.
    std::optional<std::uint64_t> rate;
};

/// The words on which to measure how a recogniser's precision grows with their length.
struct WordSample {
    /// Stands for the lengths 1, 2, 4 and so on up to this.
    std::optional<std::uint64_t> longest;
    std::vector<std::uint64_t> lengths;
    /// A file of further words, one a line.
    std::optional<std::string> words;
    /// How many words to draw for a length that has many, and which.
    std::optional<std::uint64_t> samples;
    std::optional<std::uint64_t> seed;
    /// A word with no answer by then is left out.
    std::optional<std::uint64_t> word_ticks;
};

struct RunRequest {
    /// "host", "exact", "verilator", "systemc", or a board's name or file.
    std::string on = "host";
    /// A real board's serial port. The default is an emulator.
    std::optional<std::string> port;
    BoardSetup setup;
    /// Folds the array onto this many multipliers.
    std::optional<std::uint64_t> lanes;
    /// Runs the user's own RTL under Verilator, as CheckRequest describes it.
    std::vector<std::string> module;
    std::optional<std::string> top;

    /// The file of inputs, a row a step, and the file for the outputs. They go together.
    std::optional<std::string> signal;
    std::optional<std::string> output;
    /// Of a WAV output, in hertz. The default is the input's.
    std::optional<int> sample_rate;
    /// A file of weights to run in place of those that the machine compiles to.
    std::optional<std::string> net;
    /// Like Settings::bits, but a formula in the word's length, such as 2*log(n)+4.
    std::optional<std::string> bits_formula;
    /// Stops after this many of the source's own steps.
    std::optional<std::uint64_t> steps;
    /// The most states to search for a nondeterministic machine's guesses.
    std::optional<std::uint64_t> search_states;

    /// Compares every neuron with the reference's at every tick.
    bool cosim = false;
    /// A file for a waveform of every neuron.
    std::optional<std::string> vcd;
    /// Adds every neuron's last value to the result.
    bool dump = false;
    /// Given a line for each of the source's steps, decoded from the neurons.
    std::function<void(const std::string&)> trace;
};

struct AnalyzeRequest {
    /// A file for the signal with the largest error found.
    std::optional<std::string> worst_input;
    WordSample words;
};

struct CheckRequest {
    /// A file of weights to check against the source.
    std::optional<std::string> net;
    /// Asks about every word of up to this many symbols.
    std::optional<std::uint64_t> longest;
    /// Also checks the SystemVerilog: as it is emitted now or, with `rtl_dir`, as it is there.
    bool rtl = false;
    std::optional<std::string> rtl_dir;
    /// The name under which it was emitted.
    std::optional<std::string> name;
    /// With `rtl`: checks the array that is folded onto this many multipliers.
    std::optional<std::uint64_t> lanes;
    /// How many digits a tail may gain, if it cannot be proved at its full depth.
    std::optional<std::uint64_t> rtl_depth;
    /// Also checks the user's own RTL, which has the core's ports: its files or lists of files, its
    /// top module, and how many clocks to prove.
    std::vector<std::string> module;
    std::optional<std::string> top;
    std::optional<std::uint64_t> clocks;
    /// For the whole chain.
    std::chrono::milliseconds time_limit{300'000};
    /// A folder for the SMT-LIB and AIGER files that the solvers are given.
    std::optional<std::string> keep;
    /// Files for a counterexample's signal and waveform.
    std::optional<std::string> output;
    std::optional<std::string> vcd;
    /// A file for a proof of the guarantee, which `satlin-verify` checks.
    std::optional<std::string> certificate;
};

struct EmitRequest {
    /// "verilog", "c" or "arduino".
    std::string to;
    /// The folder to write in.
    std::string output;
    /// Of the module or the functions. The default is the source's.
    std::optional<std::string> name;
    /// Folds the array onto this many multipliers, or fits it to the array in this shape file.
    std::optional<std::uint64_t> lanes;
    std::optional<std::string> shape;
    /// What C is tuned for: "generic", which is the default, "cortex-m0", "cortex-m4" or "rv32".
    std::optional<std::string> cpu;
    /// Whether the C's time must not depend on the data.
    bool constant_time = false;
    /// What the user ran, which the C's header records.
    std::string command;
};

struct BuildRequest {
    /// A built-in board's name, or a board file.
    std::string board;
    BoardSetup setup;
    std::optional<std::uint64_t> lanes;
    /// Builds the firmware that sends words to a machine's net on another board.
    bool feeder = false;
};

struct FlashRequest : BuildRequest {
    /// Builds, and gives the command without running it.
    bool dry_run = false;
    /// A microcontroller's USB drive, to copy the image to.
    std::optional<std::string> drive;
    /// The serial port on which to confirm the result. By default it is found.
    std::optional<std::string> port;
};

struct TrialRequest : BuildRequest {
    /// Is given the board as lines of text, and the seconds since it started, many times a second.
    std::function<void(const std::string&, double)> show;
    /// Gives the next key, or nothing if there is none yet. The trial ends at 'q'.
    std::function<std::optional<char>()> next_key;
};

struct ReportRequest {
    /// The HTML file to write.
    std::string output;
    /// The default is the machine's word, or a seeded random signal.
    std::optional<std::string> signal;
    /// For each check. The run and each measurement get a part of it.
    std::chrono::milliseconds time_limit{2000};
    bool rtl = false;
    /// The default is all the built-in boards.
    std::optional<std::string> board;
    /// Builds for each board, besides estimating.
    bool build = false;
    WordSample words;
    /// In hertz, for a filter's frequency response. Without it, the unit is cycles a sample.
    std::optional<int> sample_rate;
};

/// A microcontroller that feeds words to a machine's array.
struct SystemRequest {
    std::string board;
    BoardSetup setup;
    /// Sent in turn. The default is the machine's one word.
    std::vector<std::string> words;
    /// The most ticks to wait for an answer.
    std::optional<std::uint64_t> patience;
    /// Faults in the wiring: a line that is left out, and two that are crossed.
    std::optional<std::string> cut;
    std::vector<std::string> swap;
    std::optional<std::string> vcd;
};

}  // namespace satlin
