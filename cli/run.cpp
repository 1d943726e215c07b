#include <fmt/format.h>

#include "model_options.hpp"
#include "run/pace.hpp"
#include "runner.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/run/run.hpp"
#include "source_options.hpp"

namespace satlin::cli {
namespace {

void report_machine(Report& report, const CompiledMachine& compiled, const RunResult& result) {
    report_snapshot(report, result.is_lost ? nullptr : &result.end, compiled.feed != Feed::lines);
    if (result.is_lost) return;
    const std::vector<Tape>& tapes = result.end.configuration.tapes;
    for (std::size_t t = 1; t < tapes.size(); ++t) {
        report.text(fmt::format("tape{}", t + 1),
                    word_text(symbols_of(compiled.machine), tapes[t].cells));
    }
    if (!result.search) return;
    report.text("search", std::string(to_string(result.search->verdict)));
    if (result.search->verdict != SearchVerdict::accepted) return;
    std::string guesses;
    for (const bool guess : result.search->guesses) guesses += guess ? '1' : '0';
    report.text("guesses", guesses);
}

/// A streamed net has all of its word in the signal, so the word beside it must be empty.
bool takes_word_and_signal(const Loaded& loaded) {
    const CompiledMachine* compiled = loaded.machine();
    if (compiled == nullptr || compiled->feed == Feed::lines) return false;
    return compiled->feed == Feed::stream ? compiled->input.word.empty()
                                          : compiled->guess.has_value();
}

class Run final : public Command {
public:
    void declare(Options& options) override {
        options.text("--signal", "IN.csv", signal_,
                     "Feed the inputs from a CSV file, a row a tick");
        options.text("-o,--output", "OUT.csv", output_, "Where --signal writes the outputs");
        options.flag("--dump", runner_.dump, "Print every neuron's last value");
        source_.declare(options, Use::run);
        options.text("--net", "NET", net_,
                     "Run this net's weights on the machine's input, and decode them");
        options.count("--steps", steps_, "Stop after this many of the machine's steps");
        options.flag("--trace", trace_, "Print each step, decoded from the neurons");
        options.count("--search-states", search_states_,
                      fmt::format("The most states to search for guesses (default {})",
                                  SearchLimits{}.states));
        runner_.target.declare(options);
        options.examples({"satlin run 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA --on verilator",
                          "satlin run adder.yaml --input 101+11 --trace",
                          "satlin run stack_top.net --signal stack_top.csv -o out.csv"});
    }

    Exit run(Report& report) override {
        if (signal_.has_value() != output_.has_value())
            throw InputError("--signal and -o go together");
        if (signal_ && (steps_ || trace_)) {
            throw InputError("--signal cannot go with --steps or --trace");
        }
        source_.lines_for_a_machine = signal_ && !source_.input;
        if (signal_) source_.use = Use::write;
        runner_.target.plan.real.signal = signal_;
        const Loaded loaded = net_ ? load_edited(load_net(*net_)) : load();
        if (signal_ && source_.input && !loaded.program && !takes_word_and_signal(loaded)) {
            throw InputError("--signal can go with --input only to give a net its guesses");
        }
        if (signal_) return run_on_signal(report, runner_, loaded.net(), *signal_, *output_);
        if (loaded.program) return run_program(report, *loaded.program);
        if (loaded.machine() != nullptr) return run_as_machine(report, *loaded.machine());
        if (steps_ || trace_)
            throw InputError("--steps and --trace are for machines; a net has --ticks and --vcd");

        const std::unique_ptr<Engine> engine = runner_.target.start(loaded.net());
        Pace(*engine, std::ref(runner_.progress)).run_to(ticks().value_or(for_ever));
        runner_.report_run(report, loaded.net(), engine->status(), engine->ticks());
        return runner_.finish(report, loaded.net(), *engine, engine->status());
    }

private:
    const std::optional<std::uint64_t>& ticks() const { return runner_.target.plan.budget.ticks; }

    Loaded load() {
        if (auto program = source_.load_if_program(runner_.target.plan)) return std::move(*program);
        std::optional<Loaded> model = load_if_model(source_, runner_.target.plan);
        if (model && !signal_) throw InputError("a model runs on --signal IN.csv -o OUT.csv");
        return model ? std::move(*model) : source_.load();
    }

    Loaded load_edited(const Net& net) {
        if (source_.load_if_program(runner_.target.plan))
            throw InputError("--net does not apply to this kind of source");
        Loaded loaded = source_.load_like(net);
        if (loaded.machine() == nullptr) throw InputError("--net needs a machine as SRC");
        loaded.content = with_weights(*loaded.machine(), net);
        return loaded;
    }

    Exit run_program(Report& report, const Program& program) {
        if (search_states_)
            throw InputError("--search-states does not apply to this kind of source");
        if ((steps_ || trace_) && !program.has_steps())
            throw InputError("--steps and --trace do not apply to this kind of source");
        return program.run(report, runner_, {steps_, trace_});
    }

    Exit run_as_machine(Report& report, const CompiledMachine& compiled) {
        runner_.target.plan.set_length(compiled.input.word.size());
        RunOptions options{ticks(),
                           steps_,
                           search_states_.value_or(SearchLimits{}.states),
                           {},
                           std::ref(runner_.progress),
                           net_ || runner_.target.plan.bits};
        if (trace_) {
            options.on_step = [&](const Snapshot& snapshot) {
                report.trace(render(compiled.machine, snapshot));
            };
        }
        const RunResult result = run_machine(
            compiled, [&](const Net& net) { return runner_.target.start(net); }, options);
        runner_.report_run(report, compiled.net, result.status, result.engine->ticks());
        report_machine(report, compiled, result);
        const Exit status = runner_.finish(report, compiled.net, *result.engine, result.status);
        // A search that the user's own limit did not stop has decided nothing.
        const bool undecided = result.search &&
                               result.search->verdict == SearchVerdict::cut_short && !ticks() &&
                               !steps_;
        return status == Exit::done && undecided ? Exit::limit : status;
    }

    SourceOptions source_;
    Runner runner_;
    std::optional<std::string> net_;
    std::optional<std::string> signal_;
    std::optional<std::string> output_;
    std::optional<std::uint64_t> steps_;
    std::optional<std::uint64_t> search_states_;
    bool trace_ = false;
};

}  // namespace

CommandEntry run_command() {
    return {"run", "Run a net on the host, in simulated hardware or on a board",
            std::make_shared<Run>()};
}

}  // namespace satlin::cli
