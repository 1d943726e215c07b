#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "driver/front_ends.hpp"
#include "driver/record.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/check/waveform.hpp"
#include "satlin/compilation.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/model/model.hpp"
#include "satlin/run/word_lines.hpp"
#include "support/files.hpp"
#include "verify/bits/truncation.hpp"
#include "verify/certificate/certificate.hpp"
#include "verify/chain.hpp"
#include "verify/module/module.hpp"

namespace satlin {
namespace {

/// One side of a counterexample.
struct Side {
    /// In the state in which the counterexample starts.
    Net net;
    /// The `source` and the `options` with which a run shows it, and any `signal` as CSV.
    Json run;
    std::optional<Bits> bits;
};

class Checker {
public:
    Checker(Program& program, const std::string& source, const Settings& settings,
            const CheckRequest& request, std::optional<Net> given)
        : program_(program),
          source_(source),
          settings_(settings),
          request_(request),
          budget_(program.budget),
          given_(std::move(given)),
          chain_(request.time_limit, false) {
        if (!request.module.empty()) module_.emplace(request.module, request.top);
        if (given_ && program.machine() != nullptr)
            edited_ = with_weights(*program.machine(), *given_);
    }

    Result result() && {
        if (request_.keep) chain_.keep_problems(*request_.keep);
        if (request_.longest) require_words();
        const std::string certificate = request_.certificate ? certificate_text() : "";
        check_source();
        if (program_.bits) check_truncation(*program_.bits);
        if (chain_.verdict() != Verdict::refuted) check_design();
        const Verdict verdict = chain_.verdict();
        if (request_.certificate && verdict != Verdict::refuted) {
            write_file(*request_.certificate, certificate);
            found_["files"].push_back(*request_.certificate);
        }
        Json fields{{"links", chain_.links()}};
        fields.update(found_);
        if (guarantee_ && verdict != Verdict::refuted) add_guarantee(fields, *guarantee_);
        if (request_.longest && program_.bits && fields.contains("conditions"))
            fields["conditions"]["longest"] = *request_.longest;
        if (verdict == Verdict::bounded) fields["bounded_by"] = chain_.conditions();
        fields["verdict"] = to_string(verdict);
        return {fields, verdict == Verdict::proved    ? Outcome::done
                        : verdict == Verdict::refuted ? Outcome::refuted
                                                      : Outcome::limit};
    }

private:
    /// What the links after the first are about: the given weights, if there are any.
    const Net& checked_net() const {
        return edited_ ? edited_->net : given_ ? *given_ : program_.net();
    }
    const CompiledMachine* checked_machine() const {
        return edited_ ? &*edited_ : given_ ? nullptr : program_.machine();
    }
    Net regridded(const Net& net) const { return with_input_bits(net, budget_.input_bits); }
    NetCheckOptions comparison(std::optional<Bits> bits = {}) const {
        return {budget_.ticks, budget_.error.value_or(0), budget_.input_range, bits};
    }

    bool has_design() const { return request_.rtl || request_.rtl_dir || module_; }

    Words words() const { return {request_.longest, program_.letters(), program_.word()}; }

    void require_words() const {
        if (checked_machine() == nullptr && !word_lines(checked_net()))
            throw InputError("`longest` needs a machine, or a net that takes words on lines");
        if (budget_.error > 0)
            throw InputError("`longest` is about exact runs, so leave out `error`");
        if (settings_.input_bits || !settings_.input_range.empty())
            throw InputError(
                "a word is sent as bits, so `longest` cannot go with `input_bits` or "
                "`input_range`");
        const bool is_of_answers = settings_.lines && program_.machine() == nullptr;
        if (given_ && !program_.bits && !is_of_answers && !has_design())
            throw InputError(
                "with a second file, `longest` needs `bits` or `rtl`, or two nets and `lines`");
        if (program_.bits && settings_.cells)
            note("with `bits`, `longest` takes the place of `cells`");
    }

    /// A design must have room for the words that were asked about.
    void check_room(const Plan& plan) {
        if (!request_.longest) return;
        chain_.add(fmt::format("words to {} cells", plan.cells), [&](const CheckLimits& limits) {
            return check_cells(plan, checked_machine(), words(), limits);
        });
    }

    std::string certificate_text() {
        if (given_ || program_.bits) {
            throw InputError(
                "a certificate is of the widths that satlin chooses for one source, so "
                "`certificate` cannot go with `bits` or with a second file");
        }
        const CheckLimits limits = CheckLimits::within(request_.time_limit);
        const Datapath& datapath = program_.datapath();
        return make_certificate(program_.net(), program_.model_net(), datapath,
                                program_.guarantee(*datapath.plan), limits)
            .dump(1, '\t', false, Json::error_handler_t::replace);
    }

    void check_source() {
        if (!given_) {
            if (chain_.source_to_net(program_)) show(side(false), {});
            return;
        }
        const CompiledMachine* machine = program_.machine();
        const auto check = [&](const CheckLimits& limits) {
            if (machine != nullptr) return check_machine(*machine, *given_, limits);
            if (!settings_.lines)
                return check_nets(regridded(program_.net()), regridded(*given_), comparison(),
                                  limits);
            if (settings_.ticks || settings_.error || settings_.input_bits ||
                !settings_.input_range.empty()) {
                throw InputError(
                    "`lines` compares whole answers, bit for bit; only `longest` limits that");
            }
            return check_answers(program_.net(), *given_, request_.longest, limits);
        };
        if (chain_.add(machine != nullptr ? "machine to net" : "net to net", check))
            show(side(false), side(true));
        // A universal net is only tested against its program, and so is one that equals it.
        const auto& implied = program_.implied_settings;
        if (!implied.empty() && implied[0].first == "universal") chain_.source_to_net(program_);
        // A guarantee is about every tick, and answers come at their own.
        const bool is_of_answers =
            machine != nullptr ? machine->feed == Feed::lines : settings_.lines;
        if (!is_of_answers) promise(budget_.error.value_or(0), "comparison of the two nets");
    }

    /// A machine's net has its word in its state, so a proof about its runs is about that word.
    CheckResult for_own_word(CheckResult result) const {
        const CompiledMachine* machine = checked_machine();
        if (result.verdict != Verdict::proved || machine == nullptr ||
            machine->feed != Feed::initial_state) {
            return result;
        }
        const std::string own = word_text(symbols_of(machine->machine), machine->input.word);
        result.verdict = Verdict::bounded;
        result.conditions["input"] = std::vector{own};
        result.method += fmt::format(
            " That is for the word '{}' alone; `longest` in place of `error` covers others.", own);
        return result;
    }

    void check_truncation(Bits bits) {
        const auto check = [&](const CheckLimits& limits) -> CheckResult {
            if (budget_.error > 0) {
                const Net net = regridded(checked_net());
                const State errors = truncation_errors(net, bits, budget_);
                if (!errors.empty() && std::ranges::max(errors) <= budget_.error) {
                    return {Verdict::proved,
                            "Error analysis, with every truncation as noise, bounds the outputs."};
                }
                if ((request_.rtl || request_.rtl_dir) && net.first_non_dyadic())
                    return {Verdict::unknown,
                            "The RTL rounds the weights, and error analysis does not prove that "
                            "bound."};
                return for_own_word(check_nets(net, net, comparison(bits), limits));
            }
            const CompiledMachine* machine = checked_machine();
            BitsResult result = machine != nullptr
                                    ? check_bits(*machine, bits, budget_, limits, {}, words())
                                    : check_bits(checked_net(), bits, budget_, limits, {}, words());
            if (result.enough == for_ever) {
                found_["enough_for_ever"] = true;
            } else {
                found_[result.counts_cells ? "enough_cells" : "enough_ticks"] =
                    result.enough.value_or(0);
            }
            if (result.counterexample) found_["shortest"] = result.shortest;
            return result;
        };
        if (chain_.add(fmt::format("net to {} bits", bits), check))
            show(side(true), side(true, bits));
        promise(budget_.error.value_or(0) * (given_ ? 2 : 1), "comparison with the truncated net");
    }

    /// The guarantee of a comparison that has no plan, once it is proved.
    void promise(const Rational& error, const std::string& evidence) {
        guarantee_.reset();
        if (chain_.verdict() != Verdict::proved) return;
        guarantee_ =
            program_.guarantee({.net = program_.net(),
                                .ticks = budget_.ticks,
                                .input_range = budget_.input_range,
                                .exact = error == 0,
                                .output_errors = State(program_.net().outputs.size(), error)});
        if (!request_.longest) guarantee_->conditions.cells = budget_.cells;
        guarantee_->evidence = evidence;
    }

    void check_design() {
        const bool has_rtl = request_.rtl || request_.rtl_dir;
        if (!has_design() && (program_.bits || given_)) {
            if (!program_.bits && (settings_.cells || settings_.flat))
                note("`cells` and `flat` describe a Datapath, which given weights get with `rtl`");
            return;
        }
        const Net& net = given_ ? *given_ : program_.net();
        const Datapath datapath =
            given_ ? lower(program_.plan(net), program_.layout) : program_.datapath();
        bool is_refuted = false;
        if (!program_.bits) {
            Guarantee own = program_.guarantee(*datapath.plan);
            is_refuted = chain_.net_to_datapath(net, datapath, own, checked_machine());
            if (guarantee_ && guarantee_->bound > 0)
                own.widen({*guarantee_->bound}, guarantee_->evidence);
            guarantee_ = own;
            check_room(*datapath.plan);
        }
        const std::string stem =
            given_ ? std::filesystem::path(*request_.net).stem().string() : program_.name;
        if (has_rtl && !is_refuted) {
            is_refuted = chain_.datapath_to_rtl(datapath, request_.name.value_or(stem), request_,
                                                given_ ? nullptr : program_.ports());
        }
        if (module_ && !is_refuted) {
            is_refuted = chain_.add("datapath to module", [&](const CheckLimits& limits) {
                ModuleResult result = check_module(datapath, *module_, limits, request_.clocks);
                waveform_ = std::move(result.waveform);
                return CheckResult(std::move(result));
            });
        }
        if (!is_refuted) return;
        // What went wrong lies below the net, so a run can show only what should have happened.
        edited_.reset();
        Side right = side(true, program_.bits);
        if (!datapath.plan->exact && !program_.bits) {
            right.net = datapath.net();
            Json& options = right.run["options"];
            if (program_.ports() == nullptr)
                options["error"] = format_fraction(program_.error_allowed());
            // The widths depend on the horizon, so a signal's end must stop the run.
            if (!chain_.counterexample()->signal.empty()) options.erase("ticks");
            if (settings_.ticks) options["ticks"] = std::to_string(*settings_.ticks);
        }
        show(right, {});
    }

    std::optional<std::string> word() const {
        const Counterexample& found = *chain_.counterexample();
        const CompiledMachine* machine = checked_machine();
        if (found.word || machine == nullptr || machine->feed != Feed::initial_state)
            return found.word;
        return word_text(symbols_of(machine->machine), machine->input.word);
    }

    /// The source's net or, with `is_checked`, the given weights if there are any.
    Side side(bool is_checked, std::optional<Bits> bits = {}) const;
    void show(const Side& reference, const std::optional<Side>& checked);

    Program& program_;
    const std::string& source_;
    const Settings& settings_;
    const CheckRequest& request_;
    const Budget& budget_;
    /// As they are in their file, and as the machine's.
    std::optional<Net> given_;
    std::optional<CompiledMachine> edited_;
    std::optional<verilog::UserModule> module_;
    /// Of the module's counterexample.
    std::string waveform_;

    Chain chain_;
    std::optional<Guarantee> guarantee_;
    /// What the result says besides the links.
    Json found_ = Json::object();
};

Side Checker::side(bool is_checked, std::optional<Bits> bits) const {
    const Counterexample& found = *chain_.counterexample();
    const bool is_file = is_checked && given_ && !edited_;
    const CompiledMachine* machine = is_checked ? checked_machine() : program_.machine();
    Side made{regridded(is_checked ? checked_net() : program_.net()), {}, bits};
    Json options = Json::object();
    if (!is_file) {
        for (const auto& [name, value] : program_.implied_settings)
            options[name] = value.empty() ? Json(true) : Json(value);
        if (is_checked && edited_) options["net"] = *request_.net;
        if (machine != nullptr && machine->feed == Feed::stream) {
            options["input"] = "";
        } else if (machine != nullptr && machine->feed == Feed::initial_state) {
            options["input"] = found.word.value_or(settings_.input.value_or(*word()));
            if (found.word)
                made.net.set_initial_state(machine->start(load_source(source_, found.word).input));
        } else if (found.word ? machine == nullptr || found.signal.empty()
                              : settings_.input && found.signal.empty()) {
            options["input"] = found.word ? *found.word : *settings_.input;
        }
    }
    if (settings_.input_bits) options["input_bits"] = std::to_string(*settings_.input_bits);
    if (!settings_.input_range.empty())
        options["input_range"] = format_ranges(settings_.input_range);
    if (bits) options["bits"] = std::to_string(*bits);
    if (program_.ports() == nullptr || is_file) options["ticks"] = std::to_string(found.tick);
    made.run = {{"source", is_file ? *request_.net : source_}, {"options", options}};
    if (found.signal.empty()) return made;

    // A counterexample has the order of the source's inputs, whatever this side calls them.
    Net named;
    named.inputs = made.net.inputs;
    const std::vector<std::size_t> places = matching_inputs(
        chain_.links().size() == 1 ? regridded(program_.net()) : made.net, made.net);
    for (std::size_t i = 0; i < places.size(); ++i) named.inputs[places[i]] = made.net.inputs[i];
    std::ostringstream csv;
    write_signal(csv, named, found.signal,
                 program_.ports() != nullptr && !is_file ? *program_.ports() : plain_ports(named));
    made.run["signal"] = csv.str();
    return made;
}

void Checker::show(const Side& reference, const std::optional<Side>& checked) {
    const Counterexample& found = *chain_.counterexample();
    Json signal = Json::array();
    for (const std::vector<Rational>& row : found.signal) {
        Json& values = signal.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i)
            values[reference.net.inputs[i].name] = format_decimal(row[i]);
    }
    const std::optional<std::string> input = word();
    found_["counterexample"] = {{"input", input ? Json(*input) : signal},
                                {"signal", signal},
                                {"tick", found.tick},
                                {"neuron", found.neuron},
                                {"expected", format_fraction(found.expected)},
                                {"actual", format_fraction(found.actual)},
                                {"replay", (checked ? *checked : reference).run},
                                {"replay_reference", reference.run}};
    if (request_.output && found.signal.empty()) note("the counterexample has no signal to write");
    if (request_.output && !found.signal.empty()) {
        write_file(*request_.output, reference.run["signal"].get<std::string>());
        found_["files"].push_back(*request_.output);
    }
    if (!request_.vcd) return;
    OutputFile file(*request_.vcd);
    if (waveform_.empty()) {
        write_waveform(file.stream(), found, reference.net, checked ? &checked->net : nullptr,
                       checked ? checked->bits : std::nullopt);
    }
    file.stream() << waveform_;
    file.commit();
    found_["files"].push_back(*request_.vcd);
}

}  // namespace

Result Compilation::check(const CheckRequest& request) {
    const ContextScope scope(context_);
    if (!request.rtl && !request.rtl_dir && (request.name || request.rtl_depth))
        throw InputError("`name` and `rtl_depth` need `rtl` or `rtl_dir`");
    if (request.module.empty() && (request.top || request.clocks))
        throw InputError("`top` and `clocks` need `module`");
    if (request.lanes && (!request.rtl || request.rtl_dir))
        throw InputError("`lanes` needs `rtl`; an emitted folder has its own");
    if (request.rtl_dir) {
        CheckRequest recorded = request;
        Settings settings = settings_;
        if (apply_record(recorded, settings)) return with(settings, context_).check(recorded);
    }
    std::optional<Net> given;
    if (request.net) given = load_net(*request.net);
    const std::shared_ptr<Program> loaded = load(Use::check, {}, given ? &*given : nullptr);
    if (!given || loaded->ports() == nullptr)
        return Checker(*loaded, source_, settings_, request, std::move(given)).result();

    // Given weights have no units, so they are compared with the net that the model is saved as.
    const std::string file = loaded->name + ".net";
    const Settings unscaled{.bits = settings_.bits, .flat = settings_.flat};
    auto [net, budget] = loaded->as_saved();
    Program saved({file, "", unscaled, Use::check}, std::move(net));
    saved.budget = budget;
    // A file does not store its inputs' ranges.
    for (std::size_t i = 0; i < std::min(given->inputs.size(), saved.net().inputs.size()); ++i)
        given->inputs[i].range = saved.net().inputs[i].range;
    note(fmt::format("figures are in the units of the model's net, which a replay reads from {}",
                     file));
    return Checker(saved, file, unscaled, request, std::move(given)).result();
}

}  // namespace satlin
