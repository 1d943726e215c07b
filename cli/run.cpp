#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model_options.hpp"
#include "report.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/formats/number_text.hpp"
#include "satlin/net/input_grid.hpp"
#include "satlin/run/pace.hpp"
#include "satlin/run/run.hpp"
#include "satlin/run/signal.hpp"
#include "source_options.hpp"
#include "target.hpp"

namespace satlin::cli {
namespace {

void report_values(Report& report, const Net& net, const State& state) {
    std::vector<std::vector<std::string>> rows{{"neuron", "value"}};
    for (std::size_t i = 0; i < state.size(); ++i)
        rows.push_back({net.neurons[i].name, format_fraction(state[i])});
    report.table(rows);
    if (nlohmann::json* json = report.json()) {
        for (std::size_t i = 1; i < rows.size(); ++i) (*json)["values"][rows[i][0]] = rows[i][1];
    }
}

void report_machine(Report& report, const CompiledMachine& compiled, const RunResult& result) {
    if (result.is_lost) {
        note("the neurons stand for no configuration of the machine, so there is no state or tape");
        return;
    }
    if (compiled.feed != Feed::lines) {
        report.count("steps", result.end.steps);
        report.text("state", result.end.state);
    }
    report.truth("accepted", result.end.accepted);
    report.text("tape", result.end.tape);
    report.count("nonblank", result.end.nonblank);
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
        options.flag("--dump", dump_, "Print every neuron's last value");
        source_.declare(options);
        options.text("--net", "NET", net_,
                     "Run this net's weights on the machine's input, and decode them");
        options.count("--steps", steps_, "Stop after this many of the machine's steps");
        options.flag("--trace", trace_, "Print each step, decoded from the neurons");
        options.count("--search-states", search_states_,
                      fmt::format("The most states to search for guesses (default {})",
                                  SearchLimits{}.states));
        target_.declare(options);
        options.examples({"satlin run 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA --on verilator",
                          "satlin run adder.yaml --input 101+11 --trace",
                          "satlin run filter.net --signal in.csv -o out.csv"});
    }

    Exit run(Report& report) override {
        if (signal_.has_value() != output_.has_value())
            throw InputError("--signal and -o go together");
        if (signal_ && std::filesystem::is_regular_file(*signal_) &&
            std::filesystem::exists(*output_) && std::filesystem::equivalent(*signal_, *output_)) {
            throw InputError("{}: the output would replace the signal", *output_);
        }
        if (signal_ && (steps_ || trace_)) {
            throw InputError("--signal cannot go with --steps or --trace");
        }
        source_.lines_for_a_machine = signal_ && !source_.input;
        const Loaded loaded = net_ ? load_edited(load_net(*net_)) : load();
        if (signal_ && source_.input && !takes_word_and_signal(loaded)) {
            throw InputError("--signal can go with --input only to give a net its guesses");
        }
        if (signal_) return run_on_signal(report, loaded.net());
        if (loaded.machine() != nullptr) return run_as_machine(report, *loaded.machine());
        if (steps_ || trace_)
            throw InputError("--steps and --trace are for machines; a net has --ticks and --vcd");

        const std::unique_ptr<Engine> engine = target_.start(loaded.net());
        Pace(*engine, std::ref(progress_)).run_to(ticks().value_or(for_ever));
        report_run(report, loaded.net(), engine->status(), engine->ticks());
        return finish(report, loaded.net(), *engine, engine->status());
    }

private:
    const std::optional<std::uint64_t>& ticks() const { return target_.plan.budget.ticks; }

    Loaded load() {
        std::optional<Loaded> model = load_if_model(source_, target_.plan);
        if (model && !signal_) throw InputError("a model runs on --signal IN.csv -o OUT.csv");
        return model ? std::move(*model) : source_.load();
    }

    Loaded load_edited(const Net& net) const {
        Loaded loaded = source_.load_like(net);
        if (loaded.machine() == nullptr) throw InputError("--net needs a machine as SRC");
        loaded.content = with_weights(*loaded.machine(), net);
        return loaded;
    }

    Exit run_as_machine(Report& report, const CompiledMachine& compiled) {
        RunOptions options{ticks(),
                           steps_,
                           search_states_.value_or(SearchLimits{}.states),
                           {},
                           std::ref(progress_),
                           net_ || target_.plan.bits};
        if (trace_) {
            options.on_step = [&](const Snapshot& snapshot) {
                const std::string text = render(compiled.machine, snapshot);
                report.line(text);
                if (nlohmann::json* json = report.json()) (*json)["trace"].push_back(text);
            };
        }
        const RunResult result = run_machine(
            compiled, [&](const Net& net) { return target_.start(net); }, options);
        report_run(report, compiled.net, result.status, result.engine->ticks());
        report_machine(report, compiled, result);
        const Exit status = finish(report, compiled.net, *result.engine, result.status);
        // A search that the user's own limit did not stop has decided nothing.
        const bool undecided = result.search &&
                               result.search->verdict == SearchVerdict::cut_short && !ticks() &&
                               !steps_;
        return status == Exit::done && undecided ? Exit::limit : status;
    }

    Exit run_on_signal(Report& report, const Net& source) {
        if (source.outputs.empty() && !dump_) throw InputError("the net has no outputs to write");
        const Net net = with_input_bits(source, target_.plan.budget.input_bits);
        std::vector<std::string> names;
        names.reserve(net.inputs.size());
        for (const Input& input : net.inputs) names.push_back(input.name);
        SignalReader reader(*signal_, names,
                            target_.plan.model ? Columns::by_name_or_order : Columns::by_name);
        for (const std::string& text : reader.notes()) note(text);
        OutputFile file(*output_);
        const std::unique_ptr<Engine> engine = target_.start(net);
        const bool has_flag = target_.plan.calibration != nullptr;
        std::uint64_t saturated = 0;
        const auto count_flags = [&](std::span<const Rational> row) {
            if (has_flag && row.back() != 0) ++saturated;
        };
        const SignalResult result =
            run_signal(*engine, net, reader, file.stream(),
                       {target_.plan.budget.input_range, ticks().value_or(for_ever),
                        std::ref(progress_), target_.plan.model, count_flags});
        if (result.rounded_samples > 0) {
            note(fmt::format(
                "{} samples were rounded to their input's grid; --input-bits makes it finer",
                result.rounded_samples));
        }
        if (result.unused_rows > 0) {
            note(fmt::format("{} rows came after the net halted or reached --ticks",
                             result.unused_rows));
        }
        report_run(report, net, engine->status(), result.ticks);
        report.count("rounded_samples", result.rounded_samples);
        if (has_flag) report.count("saturated_rows", saturated);
        const Exit status = finish(report, net, *engine, engine->status());
        if (status != Exit::done) return status;
        file.commit();
        if (saturated == 0) return status;
        note("the signal left the calibrated ranges, so the rows marked 'saturated' may be wrong");
        return Exit::refuted;
    }

    void report_run(Report& report, const Net& net, Status status, std::uint64_t ticks) {
        progress_.erase();
        report.text("status", std::string(to_string(target_.differs() ? Status::running : status)));
        report.count("ticks", ticks);
        report.count("neurons", net.neurons.size());
    }

    Exit finish(Report& report, const Net& net, const Engine& engine, Status status) {
        target_.finish(report, net);
        if (dump_) report_values(report, net, engine.state());
        if (target_.differs()) return Exit::refuted;
        if (status != Status::out_of_space) return Exit::done;
        note(fmt::format("the next tick needs more than {} cells; --cells sets how many there are",
                         target_.cells()));
        return Exit::limit;
    }

    SourceOptions source_;
    Target target_;
    std::optional<std::string> net_;
    std::optional<std::string> signal_;
    std::optional<std::string> output_;
    std::optional<std::uint64_t> steps_;
    std::optional<std::uint64_t> search_states_;
    bool dump_ = false;
    bool trace_ = false;
    Progress progress_;
};

}  // namespace

CommandEntry run_command() {
    return {"run", "Run a net on the host, in simulated hardware or on a board",
            std::make_shared<Run>()};
}

}  // namespace satlin::cli
