#pragma once

#include "command.hpp"
#include "satlin/check/verdict.hpp"
#include "satlin/net/net.hpp"

namespace satlin {
struct Plan;
}

namespace satlin::cli {

struct PlanOptions;
struct Runner;

/// What a command does with its source. `write` is every use of the bare net: compile, emit,
/// build, flash, report, and run --signal.
enum class Use : std::uint8_t { write, run, analyze, check };

/// The options of `run` that count a program's own steps.
struct Stepping {
    std::optional<std::uint64_t> steps;
    bool trace = false;
};

/// A source that is not a plain net, a machine or a model, and has its own way to ask its net.
class Program {
public:
    virtual ~Program() = default;

    /// As it is written out, analysed and lowered.
    virtual const Net& net() const = 0;

    /// The names of the letters, if the net takes a word on lines and they are not just numbered.
    virtual std::vector<std::string> letters() const { return {}; }

    /// Whether `run` takes --steps and --trace. They are refused if not.
    virtual bool has_steps() const { return false; }
    /// Drives an engine from `runner.target.start` for at most the budget's ticks. Then calls
    /// `runner.report_run`, reports the decoded answer, and returns `runner.finish`.
    virtual Exit run(Report& report, Runner& runner, const Stepping& stepping) const = 0;

    /// Adds to what `analyze` says of the net's plan.
    virtual void analyze(Report& /*report*/, const Plan& /*plan*/) const {}

    /// Compares the net with the interpreter. A counterexample's word is replayed as --input.
    virtual CheckResult check(const CheckLimits& limits) const = 0;
};

/// What a kind is shown of SRC.
struct ProgramRequest {
    const std::string& path;
    /// The file's text. Empty unless SRC is a regular file.
    std::string_view text;
    /// The X of a first line "satlin X ...", or empty.
    std::string_view format;
    const std::optional<std::string>& input;
    Use use;
    /// A kind may fill in what the user left out of the budget.
    PlanOptions& plan;
};

/// One kind of Program. Its options are refused for a source that it does not load.
class ProgramKind {
public:
    virtual ~ProgramKind() = default;

    /// No two kinds may declare the same option.
    virtual void declare(Options& /*options*/, Use /*use*/) {}
    /// Null if SRC is not of this kind.
    virtual std::unique_ptr<Program> load(const ProgramRequest& request) const = 0;
};

/// Every kind, with the options that one command has declared for it.
class Programs {
public:
    void declare(Options& options, Use use);
    /// Null if SRC is of no kind. Throws InputError for an option of any kind but its own.
    std::unique_ptr<Program> load(const std::string& path, const std::optional<std::string>& input,
                                  Use use, PlanOptions& plan) const;
    /// Throws InputError if an option of any kind but `own` was given.
    void refuse_options(const std::string& path, const ProgramKind* own = nullptr) const;

private:
    struct Entry {
        std::shared_ptr<ProgramKind> kind;
        Options::Given given;
    };

    std::vector<Entry> entries_;
};

}  // namespace satlin::cli
