#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/verilog/verilog.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/input_grid.hpp"
#include "model_options.hpp"
#include "replay.hpp"
#include "report.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/check/datapath.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/check/rtl.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/support/error.hpp"
#include "source_options.hpp"

namespace satlin::cli {
namespace {

constexpr std::chrono::seconds default_time_limit{300};

void note_wide_registers(const Datapath& datapath) {
    constexpr Bits slow_width = 1024;
    Bits widest = 0;
    for (const Register& neuron : datapath.registers)
        widest = std::max(widest, neuron.format.width);
    if (widest <= slow_width) return;
    note(fmt::format(
        "a register of {} bits may be too wide for Yosys and ABC; --cells or --ticks narrows it",
        widest));
}

void report_space(Report& report, const BitsResult& result) {
    const std::string key = result.counts_cells ? "enough_cells" : "enough_ticks";
    if (result.enough == for_ever) {
        report.truth("enough_for_ever", true);
    } else {
        report.count(key, result.enough.value_or(0));
    }
    if (result.counterexample) report.truth("shortest", result.shortest);
}

class Check final : public Command {
public:
    void declare(Options& options) override {
        options.flag("--rtl", rtl_, "Also check the emitted RTL, with Yosys and ABC");
        options.text("--rtl-dir", "DIR", rtl_folder_,
                     "Check the RTL that was emitted there with these options");
        options.text("--name", "NAME", rtl_name_, "The --name with which it was emitted");
        options.count(
            "--rtl-depth", rtl_depth_,
            fmt::format("How many digits a tail in RAM may gain (default {})", default_rtl_depth));
        options.seconds("--time-limit", time_limit_, "Give up with 'unknown' after this long");
        source_.declare(options, Use::check);
        options.heading("Positionals");
        options.text("NET", "", net_path_, "A net to check against SRC");
        plan_.declare(options);
        plan_.declare_layout(options);
        plan_.declare_bits(options);
        replay_.declare(options);
        options.examples({"satlin check 1RB1LC_1RC1RB_1RD0LE_1LA1LD_1RZ0LA --rtl",
                          "satlin check 1RB1LB_1LA1RZ beaver.net --vcd fault.vcd",
                          "satlin check adder.yaml --bits 64",
                          "satlin check stack_top.net stack_top_edited.net --error 1e-3 --ticks 20 "
                          "-o fault.csv"});
    }

    Exit run(Report& report) override {
        rtl_ = rtl_ || rtl_folder_;
        if (!rtl_ && (rtl_name_ || rtl_depth_))
            throw InputError("--name and --rtl-depth need --rtl or --rtl-dir");
        limits_ = CheckLimits::within(time_limit_);
        // This stands if the bound cannot be met, which leaves no Datapath to check.
        if (nlohmann::json* json = report.json()) (*json)["verdict"] = to_string(Verdict::unknown);
        load();
        if (loaded_.machine() != nullptr) {
            check_construction(report);
        } else if (net_path_) {
            check_outputs(report);
        } else if (loaded_.program) {
            check_program(report);
        }
        if (verdict_ != Verdict::refuted) check_implementation(report);
        if (verdict_ == Verdict::refuted && plan_.model) {
            note(
                fmt::format("the counterexample is in the units of the model's net; to replay it, "
                            "first compile the model to {}",
                            loaded_.arguments.front()));
        }
        report.text("verdict", std::string(to_string(verdict_)));
        if (verdict_ == Verdict::proved) return Exit::done;
        return verdict_ == Verdict::refuted ? Exit::refuted : Exit::limit;
    }

private:
    void load() {
        if (source_.calibration_data)
            throw InputError("check proves, and --calibrate only tests; use run --cosim");
        if (!net_path_) {
            loaded_ = load_for_plan(source_, plan_);
            checked_ = loaded_;
            return;
        }
        given_ = load_net(*net_path_);
        std::optional<Loaded> other = source_.load_if_program(plan_);
        if (!other) other = load_if_model(source_, plan_);
        loaded_ = other ? std::move(*other) : source_.load_like(given_);
        checked_ = {std::filesystem::path(*net_path_).stem(), given_, {*net_path_}};
        if (loaded_.machine() == nullptr) return;
        checked_.content = with_weights(*loaded_.machine(), given_);
        checked_.arguments = loaded_.arguments;
        checked_.arguments.insert(checked_.arguments.end(), {"--net", *net_path_});
    }

    /// Shows one link of the chain, and returns its counterexample.
    const std::optional<Counterexample>& add_link(Report& report, const std::string& name,
                                                  const CheckResult& result) {
        verdict_ = std::min(verdict_, result.verdict);
        report.line(fmt::format("{}: {}. {}", name, to_string(result.verdict), result.method));
        if (nlohmann::json* json = report.json()) {
            (*json)["links"].push_back({{"link", name},
                                        {"verdict", to_string(result.verdict)},
                                        {"method", result.method}});
        }
        return result.counterexample;
    }

    void check_construction(Report& report) {
        const CompiledMachine& compiled = *loaded_.machine();
        const CheckResult result =
            limits_.expired() ? out_of_time()
                              : check_machine(compiled, net_path_ ? given_ : compiled.net, limits_);
        if (const auto& found = add_link(report, "machine to net", result))
            replay(report, *found, loaded_, checked_);
    }

    void check_program(Report& report) {
        const CheckResult result =
            limits_.expired() ? out_of_time() : loaded_.program->check(limits_);
        if (const auto& found = add_link(report, "program to net", result)) {
            const Side only = side(loaded_, *found, {});
            replay_.report(report, *found, only, nullptr);
        }
    }

    void check_outputs(Report& report) {
        const Budget& budget = plan_.budget;
        const CheckResult result =
            check_nets(regridded(loaded_), regridded(checked_),
                       {budget.ticks, budget.error.value_or(0), budget.input_range}, limits_);
        if (const auto& found = add_link(report, "net to net", result))
            replay(report, *found, loaded_, checked_);
    }

    void check_implementation(Report& report) {
        if (plan_.bits) check_truncation(report);
        if (verdict_ == Verdict::refuted) return;
        if (!rtl_ && (plan_.bits || net_path_)) {
            if (!plan_.bits && (plan_.budget.cells || plan_.flat)) {
                note(
                    "--cells and --flat describe a Datapath, which is checked for NET only with "
                    "--rtl");
            }
            return;
        }
        const Datapath datapath = plan_.datapath(net_path_ ? given_ : loaded_.net());
        if (!plan_.bits) {
            CheckResult result =
                check_datapath(net_path_ ? given_ : loaded_.net(), datapath, limits_);
            if (checked_.machine() != nullptr && checked_.machine()->feed == Feed::initial_state) {
                result.method += " It starts with its own word; --input gives another.";
            }
            if (const auto& found = add_link(report, "net to datapath", result))
                replay_lowered(report, *found, datapath);
        }
        if (rtl_ && verdict_ != Verdict::refuted) check_hardware(report, datapath);
    }

    void check_truncation(Report& report) {
        const Bits bits = plan_.bits.value_or(0);
        const Budget& budget = plan_.budget;
        const std::string link = fmt::format("net to {} bits", bits);
        std::optional<Counterexample> found;
        if (budget.error.value_or(0) > 0) {
            const Net net = regridded(checked_);
            found = add_link(
                report, link,
                check_nets(net, net,
                           {budget.ticks, budget.error.value_or(0), budget.input_range, bits},
                           limits_));
        } else {
            const BitsResult result = checked_.machine() != nullptr
                                          ? check_bits(*checked_.machine(), bits, budget, limits_)
                                          : check_bits(checked_.net(), bits, budget, limits_);
            found = add_link(report, link, result);
            report_space(report, result);
        }
        if (found) replay(report, *found, checked_, checked_, bits);
    }

    void check_hardware(Report& report, const Datapath& datapath) {
        note_wide_registers(datapath);
        const std::string name = rtl_name_.value_or(checked_.name);
        const std::vector<EmittedFile> files =
            rtl_folder_ ? read_rtl(datapath, name, *rtl_folder_) : emit_verilog(datapath, name);
        const CheckResult result =
            check_rtl(datapath, name, files, limits_, rtl_depth_.value_or(default_rtl_depth));
        if (const auto& found = add_link(report, "datapath to rtl", result))
            replay_lowered(report, *found, datapath);
    }

    Net regridded(const Loaded& loaded) const {
        return with_input_bits(loaded.net(), plan_.budget.input_bits);
    }

    /// What went wrong lies below the net, so `run` can show only what should have happened.
    void replay_lowered(Report& report, Counterexample found, const Datapath& datapath) const {
        const Loaded loaded = net_path_ ? Loaded{checked_.name, given_, {*net_path_}} : loaded_;
        Side right = side(loaded, found, plan_.bits);
        if (!datapath.plan->exact && !plan_.bits) {
            right.rounding = {"--error",
                              format_fraction(plan_.error_allowed(right.net).value_or(0))};
            if (const auto& ticks = plan_.budget.ticks)
                right.rounding.insert(right.rounding.end(), {"--ticks", std::to_string(*ticks)});
            right.net = datapath.net();
        }
        if (const CompiledMachine* machine = loaded.machine();
            machine != nullptr && machine->feed == Feed::initial_state) {
            found.word = word_text(symbols_of(machine->machine), machine->input.word);
        }
        replay_.report(report, found, right, nullptr);
    }

    void replay(Report& report, const Counterexample& found, const Loaded& reference,
                const Loaded& checked, std::optional<Bits> bits = {}) const {
        const Side wrong = side(checked, found, bits);
        replay_.report(report, found, side(reference, found, {}), &wrong);
    }

    Side side(const Loaded& loaded, const Counterexample& found, std::optional<Bits> bits) const {
        Side made{regridded(loaded), loaded.arguments, bits};
        const auto add = [&](const std::string& option, const std::string& value) {
            if (value.starts_with('-')) return made.arguments.push_back(option + "=" + value);
            made.arguments.insert(made.arguments.end(), {option, value});
        };
        if (const CompiledMachine* machine = loaded.machine()) {
            const bool is_on_signal = machine->feed != Feed::initial_state && !found.signal.empty();
            const std::optional<std::string> word = found.word ? found.word : source_.input;
            if (machine->feed == Feed::stream) {
                add("--input", "");
            } else if (!is_on_signal && (word || !found.signal.empty())) {
                add("--input",
                    word.value_or(word_text(symbols_of(machine->machine), machine->input.word)));
            }
            if (found.word && machine->feed == Feed::initial_state) {
                made.net.set_initial_state(
                    machine->start(load_source(source_.argument, found.word).input));
            }
        }
        if (loaded.program && (found.word || (source_.input && found.signal.empty())))
            add("--input", found.word.value_or(source_.input.value_or("")));
        const Budget& budget = plan_.budget;
        const auto& digits = plan_.real.digits;
        if (!digits.empty() && loaded.program) {
            add("--digits", std::to_string(std::ranges::max(digits, {}, [](const auto& of) {
                                               return of.second;
                                           }).second));
        }
        if (budget.input_bits) add("--input-bits", std::to_string(*budget.input_bits));
        if (budget.input_range != Range{}) {
            add("--input-range", format_fraction(budget.input_range.low) + ":" +
                                     format_fraction(budget.input_range.high));
        }
        return made;
    }

    SourceOptions source_;
    PlanOptions plan_;
    Replay replay_;
    std::optional<std::string> net_path_;
    bool rtl_ = false;
    std::optional<std::string> rtl_folder_;
    std::optional<std::string> rtl_name_;
    std::optional<std::uint64_t> rtl_depth_;
    std::chrono::milliseconds time_limit_ = default_time_limit;

    CheckLimits limits_;
    /// SRC, NET as it is in its file, and the one that later links are about: NET if there is one.
    Loaded loaded_;
    Net given_;
    Loaded checked_;
    Verdict verdict_ = Verdict::proved;
};

}  // namespace

CommandEntry check_command() {
    return {"check", "Prove that a net, its fixed-point form and its RTL do what the source does",
            std::make_shared<Check>()};
}

}  // namespace satlin::cli
