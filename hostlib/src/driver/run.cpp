#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/engine/datapath.hpp"
#include "backend/engine/vcd.hpp"
#include "backend/verilog/verilog.hpp"
#include "driver/boards.hpp"
#include "driver/front_ends.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/compilation.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/sim/rtl_engine.hpp"
#include "sim/src/emulator.hpp"
#include "sim/src/module_engine.hpp"
#include "support/files.hpp"
#include "target/link/engine.hpp"

namespace satlin {
namespace {

/// Below this, a simulator's build takes longer than its run.
constexpr std::uint64_t short_run = 100'000;

/// One run of a program: where its net runs, and what watches it there.
class Run {
public:
    Run(Program& program, const RunRequest& request)
        : program_(program),
          request_(request),
          budget_(program.budget),
          is_hardware_(request.on != "host" && request.on != "exact"),
          is_board_(is_hardware_ && request.on != "verilator" && request.on != "systemc") {
        is_hardware_ |= !request.module.empty();
        if (request.bits_formula) set_bits(*request.bits_formula);
        refuse_clashes();
    }

    Result on_its_word() {
        const bool can_restart = !is_hardware_ && !request_.cosim && !request_.vcd;
        Json answer = Json::object();
        const Ending ending = program_.run(
            {request_, [this](const Net& net) { return start(net); }, can_restart}, answer);
        Result result = finish(ending, ending.engine->ticks(), answer, guarantee());
        if (ending.is_undecided && result.outcome == Outcome::done) result.outcome = Outcome::limit;
        return result;
    }

    Result on_signal(const std::string& signal, const std::string& output) {
        if (program_.net().outputs.empty() && !request_.dump)
            throw InputError("the net has no outputs to write");
        SignalFeed feed(program_, signal);
        OutputFile file(output);
        ending_.engine = start(feed.net);
        return on_feed(feed, &file, {.output_file = output, .sample_rate = request_.sample_rate});
    }

    /// Goes on from the last call.
    ArrayResult on_array(const SignalArray& signal, bool goes_on) {
        if (request_.signal || request_.output || request_.steps || request_.trace || request_.net)
            throw InputError(
                "an array cannot go with `signal`, `output`, `steps`, `trace` or `net`");
        if (program_.net().outputs.empty()) throw InputError("the net has no outputs");
        SignalFeed feed(program_, signal);
        if (!ending_.engine) ending_.engine = start(feed.net);
        const ModelPorts* const ports = program_.ports();
        for (const std::size_t length : signal.lengths) {
            const std::uint64_t rows = length + (goes_on ? ending_.engine->ticks() : 0);
            if (ports == nullptr || rows <= ports->steps.value_or(for_ever)) continue;
            throw InputError("the model takes sequences of {} rows, and this one has {}",
                             ports->steps.value_or(0), rows);
        }
        std::vector<std::vector<Rational>> outputs;
        const auto keep = [&](std::span<const Rational> row) {
            outputs.back().insert(outputs.back().end(), row.begin(), row.end());
        };
        Result result = on_feed(feed, nullptr,
                                {.on_outputs = keep,
                                 .on_sequence = [&] { outputs.emplace_back(); },
                                 .goes_on = goes_on});
        return {std::move(result), std::move(outputs), feed.net.outputs.size()};
    }

private:
    Result on_feed(SignalFeed& feed, OutputFile* file, SignalOptions options) {
        Guarantee promise = guarantee();
        const bool has_flag = options.has_flag = promise.kind == Guarantee::Kind::tested;
        std::ostream nowhere(nullptr);
        const SignalResult fed = feed.run(
            *ending_.engine, file != nullptr ? file->stream() : nowhere, std::move(options));
        Json answer{{"rounded_samples", fed.rounded_samples}};
        if (fed.rounded_samples > 0) program_.cover_rounded_samples(promise, fed.furthest_off_grid);
        if (fed.output_rounding > 0) promise.widen({fed.output_rounding}, "the file's floats");
        if (has_flag) answer["saturated_rows"] = fed.flagged_rows;
        program_.describe(answer, nullptr);
        for (const char* key : {"delay", "net_input_range", "input_scaling", "output_scaling"})
            answer.erase(key);
        Result result = finish(ending_, fed.ticks, answer, promise);
        if (result.outcome != Outcome::done) {
            if (file != nullptr) note("the run did not finish, so the output file was not written");
            return result;
        }
        if (file != nullptr) file->commit();
        if (!has_flag || fed.flagged_rows == 0) return result;
        note("the signal left the calibrated ranges, so the rows marked 'saturated' may be wrong");
        return {result.fields, Outcome::refuted};
    }

    void set_bits(const std::string& formula) {
        const std::optional<std::size_t> length = program_.word_length();
        if (!length || request_.signal) {
            throw InputError(
                "`bits` can follow n only where a machine or recogniser runs on a word");
        }
        Position where{fmt::format("`bits`, with n = {}", *length)};
        program_.bits = with_position([&] { return where; },
                                      [&] {
                                          const Integer bits = space_bound(formula, *length);
                                          if (bits >= 0 && bits <= max_truncation_bits)
                                              return bits.get_si();
                                          throw InputError("{} is not from 0 to {}", bits.get_str(),
                                                           max_truncation_bits);
                                      });
    }

    void refuse_clashes() const {
        const BoardSetup& setup = request_.setup;
        const bool has_setup = setup.pins || setup.rate || setup.tick.value_or("timer") != "timer";
        const std::vector<std::string> boards = built_in_boards();
        if (is_board_ && !std::filesystem::is_regular_file(request_.on) &&
            std::ranges::count(boards, request_.on) == 0) {
            throw InputError(
                "`on`: '{}' is not one of host, exact, verilator, systemc, {}, or a board file",
                request_.on, fmt::join(boards, ", "));
        }
        const std::pair<bool, const char*> clashes[] = {
            {request_.signal && (request_.steps || request_.trace),
             "`signal` cannot go with `steps` or `trace`"},
            {(request_.steps || request_.trace) && !program_.has_steps(),
             "`steps` and `trace` do not apply to this kind of source; it has `ticks` and `vcd`"},
            {(request_.search_states || request_.net) && program_.machine() == nullptr,
             "`search_states` and `net` need a machine as the source"},
            {request_.top && request_.module.empty(), "`top` needs `module`"},
            {!request_.module.empty() &&
                 (request_.lanes || (request_.on != "host" && request_.on != "verilator")),
             "`module` runs under Verilator, so it cannot go with `lanes` or another `on`"},
            {!request_.module.empty() && (request_.dump || request_.vcd || request_.trace),
             "a `module` shows only its outputs, so it cannot go with `dump`, `vcd` or `trace`"},
            {program_.layout == Layout::flat && !is_hardware_, "`flat` is for simulated hardware"},
            {request_.lanes && request_.on != "verilator" && (!is_board_ || request_.port),
             "`lanes` is for `on=verilator`, or an emulated FPGA"},
            {!is_board_ && (request_.port || has_setup),
             "`port`, `pins`, `tick` and `rate` are for a board"},
            {request_.port && has_setup,
             "`pins`, `tick` and `rate` are fixed when a real board is flashed"},
            {program_.bits && (request_.on == "exact" || budget_.cells || budget_.error),
             "`bits` fixes every width, so it cannot go with `cells`, `error` or `on=exact`"}};
        for (const auto& [clashes_here, message] : clashes)
            if (clashes_here) throw InputError("{}", message);
    }

    std::unique_ptr<Engine> start(const Net& source) {
        std::optional<Net> regridded;
        if (budget_.input_bits) regridded = with_input_bits(source, budget_.input_bits);
        const Net& net = regridded ? *regridded : source;
        std::unique_ptr<Engine> engine = is_board_               ? start_board(net)
                                         : is_hardware_          ? start_simulator(net)
                                         : request_.on == "host" ? start_host(net)
                                                                 : start_exact(net);
        if (request_.cosim && module_ == nullptr) {
            // A rounded net is not meant to equal the exact one, but must equal its Datapath.
            std::unique_ptr<Engine> reference =
                plan_ && !plan_->exact ? std::make_unique<DatapathEngine>(lower(*plan_))
                                       : start_exact(net);
            auto both = std::make_unique<LockstepEngine>(std::move(engine), std::move(reference));
            lockstep_ = both.get();
            engine = std::move(both);
        }
        if (const auto& vcd = request_.vcd)
            engine =
                std::make_unique<VcdEngine>(std::move(engine), net, vcd_.emplace(*vcd).stream());
        State least;
        for (const Input& input : net.inputs)
            least.push_back(
                scaled(input_grid(input, budget_.input_range).first, -input.fraction_bits));
        engine->set_inputs(least);
        return engine;
    }

    std::unique_ptr<Engine> start_exact(const Net& net) const {
        if (request_.on == "exact" && program_.ports() == nullptr &&
            (budget_.cells || budget_.error)) {
            note(
                "the exact engine neither rounds nor runs out of cells, so `cells` and `error` do "
                "not limit it");
        }
        return std::make_unique<ExactEngine>(net, program_.bits);
    }

    std::unique_ptr<Engine> start_host(const Net& net) {
        if (program_.bits && net.first_non_dyadic()) return start_exact(net);
        // With no error or cells given, the host's storage grows as needed.
        const bool is_planned =
            program_.bits || (program_.ports() != nullptr && budget_.error != 0);
        auto engine = is_planned ? std::make_unique<HostEngine>(program_.plan(net))
                                 : std::make_unique<HostEngine>(net, budget_);
        plan_ = engine->plan();
        if (plan_) note_unproved_claim(*plan_);
        if (!plan_) {
            note(
                "the net is not exact in binary, so it runs in exact rationals; `error` allows "
                "rounding");
        }
        return engine;
    }

    std::unique_ptr<Engine> start_simulator(const Net& net) {
        Plan chosen = program_.plan(net);
        if (!budget_.cells && budget_.ticks && chosen.exact && net.is_first_order() &&
            request_.module.empty()) {
            // RAM is cheap, and keeping to one size spares a build for each horizon. Registers are
            // not.
            Budget budget = budget_;
            budget.cells = chosen.graph ? chosen.cells : std::min(chosen.cells, default_cells);
            if (chosen.graph && program_.layout != Layout::flat)
                budget.cells =
                    std::clamp(std::bit_ceil(chosen.cells), default_cells, max_tail_digits);
            if (budget.cells != chosen.cells) chosen = make_plan(net, budget);
        }
        const Datapath datapath = lower(std::move(chosen), program_.layout);
        plan_ = datapath.plan;
        const SimOptions options{
            .optimise = request_.lanes ||
                        (!request_.cosim && budget_.ticks.value_or(for_ever) > short_run)};
        if (!request_.module.empty()) {
            auto engine = make_module_engine(datapath, {request_.module, request_.top},
                                             request_.cosim, options);
            module_ = engine.get();
            return engine;
        }
        if (request_.on == "systemc") return make_systemc_engine(datapath, options);
        if (!request_.lanes) return make_verilator_engine(datapath, options);
        const FoldedArray array = fold(datapath, *request_.lanes);
        target_["clocks_per_tick"] = array.clocks_per_tick;
        return make_folded_engine(datapath, array, options);
    }

    std::unique_ptr<Engine> start_board(const Net& net) {
        const Board board = board_for(request_.on, request_.setup, net);
        const auto design = [&] {
            return fitted(lower(program_.plan(net), program_.layout), board, budget_);
        };
        Datapath datapath = design();
        std::optional<LinkClient> client;
        if (request_.port) client.emplace(open_serial_port(*request_.port, board.baud));
        // The ticks may have sized what was flashed, or may only say when this run stops. An
        // emulated net with tails keeps to one size, which spares a build for each horizon.
        if (budget_.ticks && datapath.plan->exact &&
            (client ? client->ask(link::Command::name).data != net_name(datapath)
                    : datapath.plan->graph != nullptr)) {
            const auto ticks = std::exchange(program_.budget.ticks, std::nullopt);
            datapath = design();
            program_.budget.ticks = ticks;
        }
        plan_ = datapath.plan;
        std::string where = "on " + request_.port.value_or("");
        if (!client) {
            const ImageOptions options = image_options(request_.setup, request_.lanes);
            Emulation emulation = emulate(board, build_image(datapath, board, options));
            where = emulation.description;
            client.emplace(std::move(emulation.transport));
        }
        target_ = {{"board", board.title + ", " + where}, {"emulated", !request_.port}};
        if (load_weights(*client, datapath)) note("the board's folded array now holds this net");
        return make_link_engine(datapath, std::move(*client));
    }

    /// An engine with no plan steps in rationals, truncated if `bits` is given. Its curves are
    /// tables too, though finer than any plan's, so a plan's bound holds of it.
    Guarantee guarantee() const {
        if (plan_) return program_.guarantee(*plan_);
        const Net& net = program_.net();
        const bool has_curves = std::ranges::count(net.lets, Operation::curve, &Let::operation) > 0;
        try {
            if (has_curves && !program_.bits) return program_.guarantee(program_.plan(net));
        } catch (const UnmetError&) {
            // It can still be run.
        }
        const bool is_exact = !has_curves && !program_.bits;
        return program_.guarantee({.net = net,
                                   .exact = is_exact,
                                   .output_errors = State(is_exact ? net.outputs.size() : 0)});
    }

    Result finish(const Ending& ending, std::uint64_t ticks, const Json& answer,
                  const Guarantee& promise) {
        const Net& net = program_.net();
        const Engine& engine = *ending.engine;
        std::optional<std::string> fault = module_ != nullptr ? module_->finish() : std::nullopt;
        if (lockstep_ != nullptr && lockstep_->difference())
            fault = describe(*lockstep_->difference(), net);
        const bool differs = fault.has_value();
        const Status status = differs ? Status::running : ending.status.value_or(engine.status());
        Json fields{
            {"status", to_string(status)}, {"ticks", ticks}, {"neurons", net.neurons.size()}};
        if (status == Status::running && !differs && !ending.is_undecided) {
            fields["stopped_at"] =
                request_.signal ? "the end of the signal" : "the limit that was set";
        }
        fields.update(answer);
        fields.update(target_);
        // Nothing is known of a user's module but what this run has compared.
        if (module_ == nullptr || (request_.cosim && !differs)) add_bound(fields, promise);
        if (program_.bits) fields["bits"] = *program_.bits;
        if (vcd_) vcd_->commit();
        if (request_.cosim || differs) {
            fields["cosim"] = fault.value_or(fmt::format("every {} agreed at every tick",
                                                         module_ != nullptr ? "output" : "neuron"));
            fields["agrees"] = !differs;
        }
        if (request_.dump) {
            // Names are distinct, so they need not be looked up as they are added.
            auto& values = (fields["values"] = Json::object()).get_ref<Json::object_t&>();
            const State state = engine.state();
            for (std::size_t i = 0; i < state.size(); ++i)
                values.emplace_back(net.neurons[i].name, format_fraction(state[i]));
        }
        if (status == Status::running || status == Status::halted)
            return {std::move(fields), differs ? Outcome::refuted : Outcome::done};
        note_why_stopped(engine);
        return {std::move(fields), Outcome::limit};
    }

    void note_why_stopped(const Engine& engine) const {
        if (engine.status() == Status::zero_denominator)
            note(
                fmt::format("tick {} would divide by zero, and was not taken", engine.ticks() + 1));
        if (engine.status() == Status::past_horizon)
            note(fmt::format("the plan holds for {} ticks; `ticks` sets how many", engine.ticks()));
        if (engine.status() != Status::out_of_space) return;
        const bool divides =
            std::ranges::count(program_.net().lets, Operation::quotient, &Let::operation) > 0;
        note(
            fmt::format("the next tick needs more than {} cells{}; `cells` sets how many there are",
                        plan_ ? plan_->cells : max_cells,
                        divides ? ", or has a quotient that is not exact in binary" : ""));
    }

    Program& program_;
    const RunRequest& request_;
    const Budget& budget_;
    bool is_hardware_;
    bool is_board_;

    /// Null if the engine is exact and has no plan.
    std::shared_ptr<const Plan> plan_;
    /// What the result says of the target.
    Json target_ = Json::object();
    const LockstepEngine* lockstep_ = nullptr;
    ModuleEngine* module_ = nullptr;
    std::optional<OutputFile> vcd_;
    /// Of a run on a signal.
    Ending ending_;
};

}  // namespace

SignalFeed::SignalFeed(const Program& program, const std::string& file)
    : net(with_input_bits(program.net(), program.budget.input_bits)),
      program_(program),
      reader_(file, input_names(net),
              program.ports() != nullptr ? Columns::by_name_or_order : Columns::by_name) {
    std::ranges::for_each(reader_.notes(), note);
}

SignalFeed::SignalFeed(const Program& program, const SignalArray& array)
    : net(with_input_bits(program.net(), program.budget.input_bits)),
      program_(program),
      reader_(array, net.inputs.size()) {}

SignalResult SignalFeed::run(Engine& engine, std::ostream& output, SignalOptions options) {
    options.input_range = program_.budget.input_range;
    options.ticks = program_.budget.ticks.value_or(for_ever);
    options.on_progress = report_ticks;
    if (program_.ports() != nullptr) options.model = *program_.ports();
    const SignalResult result = run_signal(engine, net, reader_, output, options);
    auto* const module = dynamic_cast<ModuleEngine*>(&engine);
    if (result.unused_rows > 0 && (module == nullptr || !module->finish()))
        note(fmt::format("{} rows came after the net halted or reached `ticks`",
                         result.unused_rows));
    return result;
}

Result Compilation::run(const RunRequest& request) {
    const ContextScope scope(context_);
    if (request.signal.has_value() != request.output.has_value())
        throw InputError("`signal` and `output` go together");
    const std::optional<Net> edited =
        request.net ? std::optional(load_net(*request.net)) : std::nullopt;
    const std::shared_ptr<Program> loaded =
        load(request.signal ? Use::signal : Use::run, request.signal, edited ? &*edited : nullptr);
    Run run(*loaded, request);
    return request.signal && request.output ? run.on_signal(*request.signal, *request.output)
                                            : run.on_its_word();
}

ArrayResult Compilation::run_array(const SignalArray& signal, const RunRequest& request) {
    const ContextScope scope(context_);
    const std::shared_ptr<Program> loaded = load(Use::signal);
    return Run(*loaded, request).on_array(signal, false);
}

std::function<ArrayResult(const SignalArray&)> Compilation::stream(const RunRequest& request) {
    const ContextScope scope(context_);
    struct Stream {
        Stream(std::shared_ptr<Program> loaded, RunRequest asked)
            : program(std::move(loaded)), request(std::move(asked)), run(*program, request) {}
        std::shared_ptr<Program> program;
        RunRequest request;
        Run run;
    };
    const auto kept = std::make_shared<Stream>(load(Use::signal), request);
    if (request.vcd) throw InputError("a stream cannot go with `vcd`");
    if (const ModelPorts* const ports = kept->program->ports();
        ports != nullptr && ports->delay > 0)
        throw InputError("this model looks ahead, so this target takes only whole sequences");
    kept->run.on_array({}, true);
    return [kept](const SignalArray& rows) {
        if (rows.lengths.size() > 1) throw InputError("a stream is one sequence");
        return kept->run.on_array(rows, true);
    };
}

}  // namespace satlin
