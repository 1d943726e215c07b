#include "run/universal.hpp"

#include <fmt/format.h>

#include "frontend/machine/files/tag_text.hpp"
#include "report.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/support/error.hpp"
#include "target.hpp"

namespace satlin::cli {
namespace {

std::size_t cells_needed(const UniversalMachine& loaded) {
    return loaded.cells();
}

std::size_t cells_needed(const UniversalTagSystem& loaded) {
    return loaded.compiled().input.word.size();
}

std::string trace_line(const UniversalMachine& loaded, const Snapshot& now) {
    return render(loaded.machine(), now);
}

std::string trace_line(const UniversalTagSystem& loaded, const TagSnapshot& now) {
    return fmt::format("{:6}  {}", now.steps, word_text(loaded.system().letters, now.word));
}

void report_end(Report& report, const UniversalMachine& /*loaded*/, const Snapshot& end) {
    report.text("state", end.state);
    report.truth("accepted", end.accepted);
    report.text("tape", end.tape);
    report.count("nonblank", end.nonblank);
}

void report_end(Report& report, const UniversalTagSystem& loaded, const TagSnapshot& end) {
    report.text("word", word_text(loaded.system().letters, end.word));
}

class Universal final : public Command {
public:
    void declare(Options& options) override {
        options.required("PROGRAM", "", program_, "A two-symbol Turing machine, or a 2-tag system");
        options.text("--input", "WORD", input_, "The input word, in place of the file's own");
        options.text("-o,--output", "OUT", output_,
                     "Write the loaded net as .net or .json, and do not run it");
        options.count("--steps", steps_, "Stop after this many of the program's steps");
        options.flag("--trace", trace_, "Print each step, decoded from the neurons");
        target_.declare(options);
        options.examples({"satlin universal 1RB1LB_1LA0LC_1RZ1LD_1RD0RA",
                          "satlin universal 'a->a b->bH' --input bbb --trace",
                          "satlin universal universal/collatz.tag -o collatz.json"});
    }

    Exit run(Report& report) override {
        if (output_ && (steps_ || trace_ || target_.plan.budget.ticks)) {
            throw InputError(
                "-o does not run the net, so it cannot go with --steps, --ticks or --trace");
        }
        if (std::optional<TagSystem> system = load_tag_system(program_, input_)) {
            return use(report, load<UniversalTagSystem>(std::move(*system)));
        }
        const Source source = load_source(program_, input_);
        for (const std::string& text : source.notes) note(text);
        const auto* machine = std::get_if<TuringMachine>(std::get_if<Machine>(&source.content));
        if (machine == nullptr) {
            throw InputError(
                "{}: a universal net takes a Turing machine, or a tag system in a .tag file",
                program_);
        }
        return use(report, load<UniversalMachine>(*machine, source.input));
    }

private:
    template <typename Loaded, typename... Parts>
    Loaded load(Parts&&... parts) const {
        try {
            return Loaded(std::forward<Parts>(parts)...);
        } catch (const InputError& error) {
            throw InputError("{}: {}", program_, error.what());
        }
    }

    template <typename Loaded>
    Exit use(Report& report, const Loaded& loaded) {
        if (!output_) return run_loaded(report, loaded);
        save_net(loaded.net(), *output_);
        report.count("neurons", loaded.net().neurons.size());
        report.count("cells", cells_needed(loaded));
        report.files({*output_});
        return Exit::done;
    }

    template <typename Loaded>
    Exit run_loaded(Report& report, const Loaded& loaded) {
        const std::unique_ptr<Engine> engine = target_.start(loaded.net());
        const UniversalLimits limits{target_.plan.budget.ticks.value_or(for_ever),
                                     steps_.value_or(for_ever)};
        const auto end = run_universal(*engine, loaded, limits, [&](const auto& now) {
            if (!trace_) return progress_(engine->ticks());
            report.trace(trace_line(loaded, now));
        });
        progress_.erase();
        const Status status = end.halted ? Status::halted : engine->status();
        report.text("status", std::string(to_string(status)));
        report.count("ticks", engine->ticks());
        report.count("neurons", loaded.net().neurons.size());
        report.count("steps", end.steps);
        report_end(report, loaded, end);
        target_.finish(report, loaded.net());
        if (target_.differs()) return Exit::refuted;
        if (status != Status::out_of_space) return Exit::done;
        note(fmt::format("the net needs more than {} cells; --cells sets how many there are",
                         target_.cells()));
        return Exit::limit;
    }

    std::string program_;
    std::optional<std::string> input_;
    std::optional<std::string> output_;
    std::optional<std::uint64_t> steps_;
    bool trace_ = false;
    Target target_;
    Progress progress_;
};

}  // namespace

CommandEntry universal_command() {
    return {"universal", "Load a program into a fixed universal net, and run it",
            std::make_shared<Universal>()};
}

}  // namespace satlin::cli
