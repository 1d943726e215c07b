#pragma once

#include <memory>
#include <nlohmann/json.hpp>

#include "satlin/datapath/datapath.hpp"
#include "satlin/options.hpp"
#include "satlin/precision/guarantee.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

class ModelRunner;
class Program;
class ScratchDir;
enum class Use : std::uint8_t;

/// How a piece of work ended. The numbers are the command's exit statuses.
enum class Outcome : std::uint8_t {
    done = 0,
    refuted = 1,    ///< Or the bound cannot be met.
    bad_input = 2,  ///< Only of an Error.
    limit = 3       ///< A limit was reached, a tool is missing, or a check is undecided.
};

struct Result {
    /// The object that the command prints. docs/commands.md lists its fields.
    Json fields = Json::object();
    Outcome outcome = Outcome::done;
};

/// A run on arrays. Its outputs are exact, and in the source's own units.
struct ArrayResult : Result {
    /// For each sequence, its rows one after another.
    std::vector<std::vector<Rational>> outputs;
    /// The values in a row. A calibrated model's last is `saturated`.
    std::size_t columns = 0;
};

/// What a file of this name would hold. The suffix says what it is, where the content cannot.
struct SourceBytes {
    std::string name;
    std::string content;
};

/// One source on its way to a net, its widths and a datapath, with the one Guarantee that every
/// result carries.
///
///     Compilation filter("lowpass.sos", {.error = ratio(1, 1000)});
///     std::cout << to_string(filter.guarantee());
///     filter.run({.signal = "in.csv", .output = "out.csv"});
///     filter.emit({.to = "c", .output = "generated"});
///
/// Each stage is made when it is first needed, and then kept. So any method may throw an Error
/// about the source, or Cancelled. One Compilation serves one thread at a time.
class Compilation {
public:
    /// `source` is a file of any kind that satlin reads, or a machine in bbchallenge notation.
    explicit Compilation(std::string source, Settings settings = {}, Context context = {});
    explicit Compilation(const SourceBytes& source, Settings settings = {}, Context context = {});

    /// The same source. If the settings are the same too, the two share the stages made so far, and
    /// serve one thread between them.
    Compilation with(Settings settings, Context context) const;
    const std::string& source() const { return source_; }
    const Settings& settings() const { return settings_; }
    /// Whether the source is a filter or a trained network.
    bool is_model();

    /// In exact rationals, with a machine's word in its initial state.
    const Net& net();
    /// How the source's units map to the net's.
    ModelPorts ports();
    /// The fixed-point design that back ends implement. Its `plan` has the widths.
    const Datapath& datapath();
    Guarantee guarantee();

    /// Writes the exact net, with no clamps or curves inside a tick: its equations to a .net file,
    /// or its weights to a .json file.
    Result save(const std::filesystem::path& file);
    Result analyze(const AnalyzeRequest& request = {});
    /// Its guarantee is that of the engine that ran, and covers samples that were off the grid.
    Result run(const RunRequest& request = {});
    /// The same with no files, on any target. Each sequence starts from the initial state.
    ArrayResult run_array(const SignalArray& signal, const RunRequest& request = {});
    /// Starts the target. Each call of the result takes the next rows of one sequence there, and
    /// reports to the Context that the calling thread has set with a ContextScope, if any.
    std::function<ArrayResult(const SignalArray&)> stream(const RunRequest& request = {});
    /// The quickest way to run a model on the host. Throws LimitError if it is past that class's
    /// limits, or if doubles cannot hold its outputs within the bound.
    ModelRunner runner();
    /// Follows the chain of proofs from the source down, and stops at a link that is refuted.
    Result check(const CheckRequest& request = {});
    Result emit(const EmitRequest& request);
    /// Writes a bitstream or firmware in `folder`.
    Result build(const BuildRequest& request, const std::filesystem::path& folder);
    Result flash(const FlashRequest& request);
    /// Runs the image on an emulated board, whose buttons and pins are worked by keys.
    Result try_by_hand(const TrialRequest& request);
    /// Writes one HTML page.
    Result report(const ReportRequest& request);
    /// Emulates a microcontroller whose firmware feeds words to a machine's simulated array, and
    /// gives the answers. The source must be a machine.
    Result simulate(const SystemRequest& request);

private:
    /// A source's net can depend on what it is wanted for.
    std::shared_ptr<Program> load(Use use, const std::optional<std::string>& signal = {},
                                  const Net* like = nullptr);
    Program& program();

    /// Holds a source that came from memory, since some readers open theirs again.
    std::shared_ptr<const ScratchDir> folder_;
    std::string source_;
    Settings settings_;
    Context context_;
    std::shared_ptr<Program> program_;
};

/// Which tools are missing for this board, or for all the built-in ones.
Result doctor(const std::optional<std::string>& board = {});

/// An error's `code` ("unmet", "bad-input" or "limit"), its `message`, and as `advice` each option
/// that the message names, with its value or null.
Result describe(const Error& error);

/// A message, with each option that it names in backticks spelled as the caller's users know it.
/// `spell` gets the name and any value, and gives nothing for what is not an option.
std::string spell_options(
    std::string_view message,
    const std::function<std::optional<std::string>(std::string name, std::string value)>& spell);

}  // namespace satlin
