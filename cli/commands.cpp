#include "commands.hpp"

#include <fmt/format.h>

#include "keyboard.hpp"
#include "support/tools.hpp"

namespace satlin::cli {
namespace {

constexpr const char* ticks_to_run = "Stop after this many ticks (default no limit)";

/// Adds --steps and --trace.
void declare_stepping(Options& options, RunRequest& request, bool& traces) {
    options.add("--steps", "N", request.steps, "Stop after this many of the source's own steps");
    options.add("--trace", traces, "Print each step, decoded from the neurons");
}

void declare_module(Options& options, auto& request, const std::string& help) {
    options.heading("Your own RTL");
    options.add("--module", "FILE,...", request.module, help);
    options.add("--top", "NAME", request.top, "Its top module (default the first file's name)");
}

RunRequest traced(RunRequest request, bool traces, Console& console) {
    if (traces) request.trace = [&console](const std::string& line) { console.trace(line); };
    return request;
}

/// The shell command for one side of a counterexample. `saved` is the file that has its signal.
std::string replay_command(const Json& run, const std::optional<std::string>& saved) {
    std::string command = "satlin run " + tools::shell_word(run["source"]);
    for (const auto& [name, value] : run["options"].items()) {
        command += " " + flag_for(name);
        if (!value.is_string()) continue;
        const std::string& text = value.get_ref<const std::string&>();
        command += (text.starts_with('-') ? "=" : " ") + tools::shell_word(text);
    }
    if (!run.contains("signal")) return command + " --dump";
    command += fmt::format(" --signal {} -o /dev/null --dump",
                           tools::shell_word(saved.value_or("/dev/stdin")));
    if (saved) return command;
    std::string pipe = "printf '%s\\n'";
    std::istringstream rows(run["signal"].get<std::string>());
    for (std::string row; std::getline(rows, row);) pipe += " " + tools::shell_word(row);
    return pipe + " | " + command;
}

Action compile_command(Options& options, Console& console) {
    auto& output = options.make<std::string>();
    options
        .add("-o,--output", "OUT", output,
             "Equations (.net) or weights (.json); or the net as an automaton (.jff, .dot), a "
             "machine (.stack) or a vector program (.vec)")
        ->required();
    auto& source = SourceOptions::declare(
        options, "A model's longest sequence (default its own, or for ever)");
    options.heading("Writing a net as an automaton, a machine or a vector program");
    options.add("--bits", "N", source.settings.bits, "Truncate every neuron to N fraction bits");
    options.add("--cells", "N", source.settings.cells,
                "Give each stack this capacity (default as needed)");
    options.examples(
        {"satlin compile 1RB1LB_1LA1RZ -o beaver.net",
         "satlin compile adder.yaml --input 101+11 --construction real-time -o adder.json",
         "satlin compile stack_top.net --bits 4 -o stack_top.jff"});
    return [&] { return source.compile(console).save(output); };
}

Action run_command(Options& options, Console& console) {
    auto& request = options.make<RunRequest>();
    auto& traces = options.make<bool>();
    options.add("--signal", "IN", request.signal,
                "Read the inputs from a CSV, .wav or .npy file, one row for each step");
    options.writes(
        options.add("-o,--output", "OUT", request.output, "Where --signal writes the outputs"));
    options.add("--sample-rate", "N", request.sample_rate,
                "Of a WAV output (default the input's, or 48000)");
    options.add("--dump", request.dump, "Print every neuron's last value");
    auto& source = SourceOptions::declare(options, ticks_to_run);
    options.heading("Machines");
    options.add("--net", "NET", request.net,
                "Run this net's weights on the machine's input, and decode them");
    declare_stepping(options, request, traces);
    options.add("--search-states", "N", request.search_states,
                "The most states to search for guesses (default 100000)");
    declare_target(options, request, source);
    declare_module(options, request, "Run this RTL, which has the core's ports, under Verilator");
    options.examples({"satlin run 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA --on verilator",
                      "satlin run adder.yaml --input 101+11 --trace",
                      "satlin run lowpass.sos --signal square_wave.csv -o out.csv"});
    return [&] { return source.compile(console).run(traced(request, traces, console)); };
}

Action analyze_command(Options& options, Console& console) {
    auto& request = options.make<AnalyzeRequest>();
    auto& lists = options.make<bool>();
    options.add("--neurons", lists,
                "Also list the width of each output, register and intermediate value, as --json "
                "always does");
    auto& source = SourceOptions::declare(options).with_cells(options);
    options.writes(options.add("--worst-input", "FILE.csv", request.worst_input,
                               "Save the signal with the largest error found, for run --signal"));
    declare_word_sample(options, request.words);
    options.examples(
        {"satlin analyze pytorch/digits.onnx --input-range 0:1 --error 0.01",
         "satlin analyze pytorch/digits.onnx --calibrate pytorch/digits_test.csv --error 0.05",
         "satlin analyze lowpass.sos --error 2^-15",
         "satlin analyze 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA --cells 12289 --neurons",
         "satlin analyze space/anbn.stack --longest 4096"});
    return [&] {
        console.hidden = {"cells", "ticks", "horizon"};
        if (!lists) {
            console.hidden.insert(console.hidden.end(),
                                  {"neurons", "lets", "delay", "net_input_range", "input_scaling",
                                   "output_scaling", "outputs"});
        }
        return source.compile(console).analyze(request);
    };
}

Action check_command(Options& options, Console& console) {
    auto& request = options.make<CheckRequest>();
    options.add("--rtl", request.rtl, "Also check the emitted RTL, with Yosys and ABC");
    options.add("--rtl-dir", "DIR", request.rtl_dir,
                "Check the RTL that was emitted there, with the options that it records");
    options.add("--lanes", "N", request.lanes,
                "With --rtl: fold the array onto this many multipliers");
    options.add("--name", "NAME", request.name, "The --name with which it was emitted");
    options.add(
        "--rtl-depth", "N", request.rtl_depth,
        "If the proof of a stack's RAM fails, prove it for this many more cells (default 8)");
    options.add("--time-limit", "SECONDS", request.time_limit,
                "Give up with 'unknown' after this long (default 300)");
    options.add("--keep", "DIR", request.keep,
                "Keep the solvers' problems there, as SMT-LIB and AIGER files");
    auto& source = SourceOptions::declare(options).with_cells(options).with_layout(options);
    options.add("--bits", "N", source.settings.bits,
                "Truncate every neuron to N fraction bits, in place of derived widths");
    options.add("--longest", "N", request.longest,
                "Ask if the bits or cells are enough for every word of up to N symbols");
    options.writes(options.add("--certificate", "FILE", request.certificate,
                               "Write a proof of the error bound, for satlin-verify"));
    options.add("NET", "", request.net, "A net to check against SRC");
    declare_module(options, request, "Also check this RTL, which has the core's ports");
    options.add("--clocks", "N", request.clocks,
                "How many clock cycles to prove (default enough for 16 words)");
    options.heading("Counterexample");
    options.writes(
        options.add("-o,--output", "SIGNAL.csv", request.output, "Write its signal, a row a tick"));
    options.writes(
        options.add("--vcd", "FILE", request.vcd, "Write it as a waveform of every neuron"));
    options.examples(
        {"satlin check 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA --rtl",
         "satlin check 1RB1LB_1LA1RZ beaver.net --vcd fault.vcd",
         "satlin check adder.yaml --bits 64",
         "satlin check stack_top.net stack_top_edited.net --error 1e-3 --ticks 20 -o fault.csv"});
    return [&] {
        Result result = source.compile(console).check(request);
        if (!result.fields.contains("counterexample")) return result;
        Json& found = result.fields["counterexample"];
        const std::string written = found["replay_reference"].value("signal", "");
        for (const char* side : {"replay", "replay_reference"}) {
            const bool is_saved = found[side].value("signal", "") == written;
            found[side] = replay_command(found[side], is_saved ? request.output : std::nullopt);
        }
        return result;
    };
}

Action emit_command(Options& options, Console& console) {
    auto& request = options.make<EmitRequest>();
    options.add("--to", "verilog|c|arduino", request.to, "What to write")->required();
    options.writes(
        options.add("-o,--output", "DIR", request.output, "The folder to write in")->required());
    options.add("--name", "NAME", request.name,
                "What to call the module or functions (default the file's name)");
    options.add("--lanes", "N", request.lanes,
                "In RTL, share this many multipliers among the neurons");
    options.add("--shape", "FILE", request.shape, "Fit the net to the folded array of this shape");
    options.add("--cpu", "CPU", request.cpu,
                "Tune the C for generic, cortex-m0, cortex-m4 or rv32 (default generic)");
    options.add("--constant-time", request.constant_time,
                "Write C whose time does not depend on the data");
    request.command = console.command;
    auto& source = SourceOptions::declare(options).with_cells(options).with_layout(options);
    options.add("--bits", "N", source.settings.bits,
                "Truncate every neuron to N fraction bits, in place of derived widths");
    options.examples(
        {"satlin emit follower.onnx --input-range -1:1 --error 0.001 --to c -o follower",
         "satlin emit lowpass.sos --error 2^-12 --to verilog -o lowpass",
         "satlin emit 1RB1LB_1LA1RZ --to verilog --cells 1024 -o beaver",
         "satlin emit adder.yaml --lines --to c -o adder"});
    return [&] { return source.compile(console).emit(request); };
}

Action build_command(Options& options, Console& console) {
    auto& request = options.make<BuildRequest>();
    auto& folder = options.make<std::string>();
    options.writes(options.add("-o,--output", "DIR", folder, "The folder to write in")->required());
    declare_build(options, request);
    auto& source = SourceOptions::declare(options).with_cells(options).with_layout(options);
    options.examples({"satlin build busy_beaver_4.bb --board icebreaker -o beaver",
                      "satlin build negate.yaml --lines --board icestick --tick strobe -o negate"});
    return [&] { return source.compile(console).build(request, folder); };
}

Action flash_command(Options& options, Console& console) {
    auto& request = options.make<FlashRequest>();
    options.add("--dry-run", request.dry_run, "Build, and print the command without running it");
    options.add("--drive", "DIR", request.drive, "Copy the image to a microcontroller's USB drive");
    options.add("--port", "DEVICE", request.port, "The serial port on which to confirm the result");
    declare_build(options, request);
    auto& source = SourceOptions::declare(options).with_cells(options).with_layout(options);
    options.examples({"satlin flash busy_beaver_4.bb --board icebreaker",
                      "satlin flash even_ones.txt --lines --board microbit --dry-run"});
    return [&] { return source.compile(console).flash(request); };
}

Action try_command(Options& options, Console& console) {
    auto& request = options.make<TrialRequest>();
    declare_build(options, request);
    auto& source = SourceOptions::declare(options).with_cells(options).with_layout(options);
    options.examples({"satlin try busy_beaver_4.bb --board microbit2",
                      "satlin try even_ones.txt --lines --board pico"});
    return [&] {
        Keyboard keyboard;
        request.show = [&](const std::string& picture, double seconds) {
            console.progress.stop();
            keyboard.show(picture, seconds);
        };
        request.next_key = std::bind_front(&Keyboard::next_key, &keyboard);
        return source.compile(console).try_by_hand(request);
    };
}

Action report_command(Options& options, Console& console) {
    auto& request = options.make<ReportRequest>();
    options.writes(
        options.add("-o,--output", "PAGE.html", request.output, "The page to write")->required());
    options.add("--signal", "IN", request.signal,
                "Run on this signal, in place of the word or a random one");
    options.add("--sample-rate", "N", request.sample_rate,
                "Show a filter's frequency response in hertz, for this rate");
    options.add("--time-limit", "SECONDS", request.time_limit,
                "For each check; the run gets half, and --rtl 30 times as long (default 2)");
    options.add("--rtl", request.rtl, "Also check the emitted RTL, with Yosys and ABC");
    options.add("--board", "BOARD", request.board, "Show only this board, or board file");
    options.add("--build", request.build, "Build for each board, besides estimating");
    auto& source = SourceOptions::declare(options,
                                          "How many ticks to cover and to run (default an ONNX "
                                          "file's length, or for ever with a run of up to 1e8)");
    source.with_cells(options).with_layout(options);
    declare_word_sample(options, request.words);
    options.examples({"satlin report 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA -o beaver.html",
                      "satlin report adder.yaml --input 101+11 --build -o adder.html",
                      "satlin report lowpass.sos --signal square_wave.csv -o lowpass.html"});
    return [&] {
        console.hidden = {"curve"};
        return source.compile(console).report(request);
    };
}

Action system_command(Options& options, Console& console) {
    auto& request = options.make<SystemRequest>();
    options.add("--board", "BOARD", request.board, "The feeder, which is a microcontroller")
        ->required();
    options.add("--words", "A,B,...", request.words, "Words to send in turn, in place of --input");
    options.writes(options.add("--vcd", "FILE", request.vcd,
                               "Write a waveform of the chip, the wires and the array"));
    options.add("--patience", "N", request.patience,
                "The most ticks to wait for an answer (default 10000)");
    options.add("--cut", "LINE", request.cut, "Leave this wire out");
    options.add("--swap", "LINE,LINE", request.swap, "Cross these two wires");
    declare_board_setup(options, request.setup);
    auto& source = SourceOptions::declare(options).with_cells(options);
    options.examples({"satlin system negate.yaml --board microbit --words 0110,1 --vcd both.vcd",
                      "satlin system negate.yaml --board hifive1 --swap D,V"});
    return [&] { return source.compile(console).simulate(request); };
}

Action universal_command(Options& options, Console& console) {
    auto& source = options.make<SourceOptions>();
    auto& request = options.make<RunRequest>();
    auto& output = options.make<std::optional<std::string>>();
    auto& traces = options.make<bool>();
    source.settings.universal = true;
    options.add("PROGRAM", "", source.source, "A machine of any kind, or a 2-tag system")
        ->required();
    options.add("--input", "WORD", source.settings.input,
                "The input word, in place of the file's own");
    options.add("--lines", source.settings.lines,
                "Send the program and the word to the net's inputs D and V");
    options.add("-o,--output", "OUT", output,
                "Write the loaded net as .net or .json, and do not run it");
    declare_stepping(options, request, traces);
    source.with_inputs(options, ticks_to_run);
    declare_target(options, request, source);
    options.examples({"satlin universal 1RB1LB_1LA0LC_1RZ1LD_1RD0RA",
                      "satlin universal 'a->a b->bH' --input bbb --trace",
                      "satlin universal universal/collatz.tag -o collatz.json"});
    return [&] {
        if (!output) return source.compile(console).run(traced(request, traces, console));
        if (request.steps || traces || source.settings.ticks)
            throw InputError(
                "-o does not run the net, so it cannot go with --steps, --ticks or --trace");
        return source.compile(console).save(*output);
    };
}

Action doctor_command(Options& options, Console& /*console*/) {
    auto& board = options.make<std::optional<std::string>>();
    options.add("--board", "BOARD", board,
                "A board's name or file, in place of all the built-in boards");
    options.examples({"satlin doctor", "satlin doctor --board icebreaker --json"});
    return [&] { return doctor(board); };
}

}  // namespace

const std::vector<Command> commands{
    {"compile", "Turn a model, a filter or a machine into a net, or a net into a machine",
     compile_command},
    {"run", "Run it in fixed point: on this computer, in simulated RTL or on a board", run_command},
    {"analyze", "Say how many bits a model, a filter or a machine needs, and its error bound",
     analyze_command},
    {"check", "Prove that a net, its fixed-point form and its RTL do what the source does",
     check_command},
    {"emit", "Write a net as SystemVerilog, C or an Arduino library", emit_command},
    {"build", "Build a bitstream or firmware for a board", build_command},
    {"flash", "Build for a board, and program it", flash_command},
    {"try", "Work an emulated board by hand, with its lights and buttons", try_command},
    {"report", "Write one HTML page on a net: its graph, widths, run, proofs and boards",
     report_command},
    {"system", "Simulate a microcontroller that feeds words to the array", system_command},
    {"universal", "Load a program into a fixed universal net, and run it", universal_command},
    {"doctor", "Say which tools are missing, and how to get them", doctor_command}};

}  // namespace satlin::cli
