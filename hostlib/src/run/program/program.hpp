#pragma once

#include <initializer_list>

#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/options.hpp"
#include "satlin/precision/guarantee.hpp"
#include "satlin/run/run.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

struct Calibration;
struct FoundError;
struct ModelNet;

/// What a source's net is wanted for.
enum class Use : std::uint8_t {
    implement,  ///< To be planned and lowered, with any word in its initial state.
    save,       ///< To be written out exactly.
    check,      ///< As `implement`, but a net that reads its word from lines may be given one.
    run,        ///< To be run on its word.
    signal      ///< To be fed from a file or from wires, so that a machine is built for lines.
};

/// What a front end is shown.
struct LoadRequest {
    const std::string& source;
    /// Empty unless the source is a regular file of text.
    std::string_view text;
    const Settings& settings;
    Use use;
    /// The file that is to be fed to the net.
    std::optional<std::string> signal;
    /// Edited weights. A machine is compiled as these were, going by their names.
    const Net* like = nullptr;

    /// The X of a first line "satlin X ...", or empty.
    std::string_view format() const;
    /// In any letter case. `extension` has its dot.
    bool has_extension(std::string_view extension) const;
    /// Throws InputError if a setting is given that is for some kinds only, and not among these.
    void allow_only(std::initializer_list<std::string_view> names) const;
};

/// Where a program runs.
struct Bench {
    const RunRequest& request;
    /// Starts the target's engine, for the program's budget as it is then.
    EngineFactory start;
    /// Whether a run can be thrown away and started again with nothing built or recorded in vain.
    bool can_restart = false;

    /// A callback that traces each step as `render` shows it, or none if there is no trace.
    template <typename Step>
    std::function<void(const Step&)> tracer(auto render) const {
        if (!request.trace) return {};
        return [this, render](const Step& step) { request.trace(render(step)); };
    }
};

struct Ending {
    /// As the run left it.
    std::unique_ptr<Engine> engine;
    /// The default is the engine's. A net that has answered on its lines counts as halted.
    std::optional<Status> status;
    bool is_undecided = false;
};

/// A loaded source: its net, and its own ways to run and check that net. This base is a plain net.
class Program {
public:
    /// Takes its budget from the request's settings.
    explicit Program(const LoadRequest& request, Net net = {});
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    virtual ~Program() = default;

    virtual const Net& net() const { return net_; }
    /// Null unless the source is of that kind.
    virtual const CompiledMachine* machine() const { return nullptr; }
    virtual const ModelPorts* ports() const { return nullptr; }
    virtual const ModelNet* model_net() const { return nullptr; }
    virtual const Calibration* calibration() const { return nullptr; }
    virtual const FoundError* calibration_search() const { return nullptr; }
    /// The length of the word that a run is on, if it is on one.
    virtual std::optional<std::size_t> word_length() const { return std::nullopt; }
    /// That word, if the net takes it on lines and is no compiled machine's.
    virtual Word word() const { return {}; }
    /// The names of the letters, if the net takes a word on lines and they are not just numbered.
    virtual std::vector<std::string> letters() const { return {}; }
    /// Whether the source has steps of its own, which can be counted and traced.
    virtual bool has_steps() const { return false; }

    /// With no error given, a net that cannot be exact for as long as asked gets the default one.
    virtual Plan plan(const Net& net) const;
    /// The design for `plan(net())`, which is kept.
    const Datapath& datapath();
    virtual Guarantee guarantee(const Plan& plan) const;
    /// For a run whose samples were up to this many last places off the inputs' grid.
    void cover_rounded_samples(Guarantee& guarantee, double places) const;
    /// Adds what results say of this kind of source. `datapath` is null for a bare net.
    virtual void describe(Json& /*fields*/, const Datapath* /*datapath*/) const {}

    /// Adds what only an analysis is worth the time for.
    virtual void analyze(Json& /*fields*/) const {}

    /// Runs for at most the budget's ticks, and adds the decoded answer to `fields`.
    virtual Ending run(const Bench& bench, Json& fields);
    /// Whether there is a source with its own interpreter, which `check` compares the net with.
    virtual bool has_source() const { return false; }
    virtual CheckResult check(const CheckLimits& /*limits*/) const { return {}; }
    /// The net of the papers that `save` writes, with the budget in that net's ticks.
    virtual std::pair<Net, Budget> as_saved() const { return {net(), budget}; }
    /// Returns the neurons that the file has.
    virtual std::size_t save(const std::filesystem::path& file, Json& fields) const;

    /// The error that `plan` is within.
    Rational error_allowed() const { return budget.error.value_or(scaled(1, -default_error_bits)); }

    /// The file's name less its folder and extension.
    std::string name;
    /// In the net's units. A front end may fill in what the user left out.
    Budget budget;
    std::optional<Bits> bits;
    Layout layout;
    /// The settings that load it again, where they are not just those that the user gave.
    std::vector<std::pair<std::string, std::string>> implied_settings;

protected:
    std::uint64_t tick_limit() const { return budget.ticks.value_or(for_ever); }

    Net net_;
    /// Once it has been asked for.
    std::optional<Datapath> datapath_;
};

/// Null if the source is not of its kind.
using FrontEnd = std::unique_ptr<Program> (*)(const LoadRequest&);

/// The net as hardware with `bits` has it: weights that are not exact in binary are rounded to 8
/// bits more, and the initial state is truncated.
Net with_short_weights(Net net, Bits bits);

std::vector<std::string> input_names(const Net& net);

/// For the callbacks that are given the ticks so far.
void report_ticks(std::uint64_t ticks);

/// Adds where a machine's run ended. `end` is null if the neurons stand for no configuration.
void add_snapshot(Json& fields, const Machine& machine, const Snapshot* end, bool has_steps = true);

/// Whether an exact plan's values gain bits as it runs, so that it may stop at a tick or capacity
/// that the user did not name. A stack that is proved to be one does not count.
bool stops_unasked(const Plan& plan, const Budget& budget);

/// Tells the user if the net's stack claims were not proved.
void note_unproved_claim(const Plan& plan);

}  // namespace satlin
