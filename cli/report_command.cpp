#include "curve_options.hpp"
#include "model_options.hpp"
#include "report.hpp"
#include "satlin/page/page.hpp"
#include "satlin/run/word_lines.hpp"
#include "satlin/support/error.hpp"
#include "signal_options.hpp"
#include "support/files.hpp"
#include "takes_word.hpp"

namespace satlin::cli {
namespace {

const TakesWord* takes_word(const Loaded& loaded) {
    return dynamic_cast<const TakesWord*>(loaded.program.get());
}

/// Nothing unless the source is a program with a word to send.
std::optional<Stimulus> word_stimulus(const Loaded& loaded) {
    const TakesWord* program = takes_word(loaded);
    const std::optional<WordLines> lines = word_lines(loaded.net());
    if (program == nullptr || program->word().empty() || !lines) return std::nullopt;
    return Stimulus{fmt::format("a word of length {}", program->word().size()),
                    [&loaded, program, lines = *lines](const EngineFactory& make_engine) {
                        put_word(*make_engine(loaded.net()), lines, program->word());
                    }};
}

class ReportCommand final : public Command {
public:
    void declare(Options& options) override {
        options.required("-o,--output", "PAGE.html", output_, "The page to write");
        options.text("--signal", "IN.csv", signal_,
                     "Run on this signal, in place of the word or a random one");
        options.seconds("--time-limit", page_.time_limit,
                        fmt::format("For each check; the run gets half, and --rtl {} times as long",
                                    rtl_time_factor));
        options.flag("--rtl", page_.checks_rtl, "Also check the emitted RTL, with Yosys and ABC");
        options.text("--board", "BOARD", board_, "Show only this board, or board file");
        options.flag("--build", page_.builds, "Build for each board, besides estimating");
        source_.declare(options);
        plan_.declare(options, fmt::format("How many ticks to cover and to run (default for "
                                           "ever, and a run of up to {:.0e})",
                                           double{default_page_ticks}));
        plan_.declare_layout(options);
        curve_.declare(options);
        options.examples({"satlin report 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA -o beaver.html",
                          "satlin report adder.yaml --input 101+11 --build -o adder.html",
                          "satlin report lowpass.sos --signal square_wave.csv -o lowpass.html"});
    }

    Exit run(Report& report) override {
        OutputFile file(output_);
        const Loaded loaded = load();
        const Datapath datapath = plan_.datapath(loaded.net());
        std::string title = std::filesystem::path(source_.argument).filename();
        // The page is about the rational net that is left.
        if (plan_.real.is_read()) title += ", truncated (digits read: " + plan_.real.counts() + ")";
        PageSubject subject{title, loaded.net(), datapath, plan_.budget, loaded.machine()};
        subject.budget.error = plan_.error_allowed(loaded.net());
        subject.ports = plan_.model;
        subject.is_calibrated = plan_.calibration != nullptr;
        if (loaded.program)
            subject.check_program = std::bind_front(&Program::check, loaded.program);
        page_.stimulus =
            signal_ ? signal_stimulus(*signal_, datapath.net()) : word_stimulus(loaded);
        page_.curve = curve_.measure(loaded);
        if (board_) page_.boards = {load_board(*board_)};
        page_.note = note;

        const Page page = make_page(subject, page_);
        file.stream() << page.html;
        file.commit();
        report.text("verdict", std::string(to_string(page.verdict)));
        report.files({output_});
        return page.verdict == Verdict::refuted ? Exit::refuted : Exit::done;
    }

private:
    Loaded load() {
        source_.lines_for_a_machine = signal_.has_value();
        // As for `check`, a program that reads lines may be given a word to be tried on.
        if (source_.input) source_.use = Use::check;
        // On lines, the word is sent to the net and is not in it.
        const std::optional<std::string> word = source_.input;
        Loaded loaded = source_.lines && word ? source_.load() : load_for_plan(source_, plan_);
        if (signal_ && word && (loaded.machine() != nullptr || takes_word(loaded) != nullptr))
            throw InputError("a machine takes its word from --signal or --input, not both");
        return loaded;
    }

    Stimulus signal_stimulus(const std::string& path, const Net& net) const {
        return {std::filesystem::path(path).filename().string(),
                [this, path, &net](const EngineFactory& make_engine) {
                    SignalReader reader = open_signal(path, net, plan_);
                    std::ostream nowhere(nullptr);
                    note_rows(
                        run_signal(*make_engine(net), net, reader, nowhere, signal_options(plan_)));
                }};
    }

    std::string output_;
    std::optional<std::string> signal_;
    std::optional<std::string> board_;
    SourceOptions source_;
    PlanOptions plan_;
    CurveRequest curve_;
    PageOptions page_;
};

}  // namespace

CommandEntry report_command() {
    return {"report", "Write one HTML page on a net: its graph, widths, run, proofs and boards",
            std::make_shared<ReportCommand>()};
}

}  // namespace satlin::cli
