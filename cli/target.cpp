#include "target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/engine/datapath.hpp"
#include "backend/engine/exact.hpp"
#include "backend/engine/vcd.hpp"
#include "backend/verilog/verilog.hpp"
#include "ir/input_grid.hpp"
#include "report.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/sim/emulator.hpp"
#include "satlin/sim/rtl_engine.hpp"
#include "satlin/support/error.hpp"
#include "target/link/engine.hpp"
#include "target/link/weights.hpp"

namespace satlin::cli {
namespace {

/// Below this, a simulator's build takes longer than its run.
constexpr std::uint64_t short_run = 100'000;

const std::vector<std::string> engines{"host", "exact", "verilator", "systemc"};

State least_inputs(const Net& net, const Range& range) {
    State values;
    for (const Input& input : net.inputs)
        values.push_back(scaled(input_grid(input, range).first, -input.fraction_bits));
    return values;
}

}  // namespace

void Target::declare(Options& options) {
    options.heading("Target");
    const std::string targets =
        fmt::format("{}, {}", fmt::join(engines, ", "), fmt::join(built_in_boards(), ", "));
    options.add("--on", "TARGET", targets + ", or a board file (default host)",
                [this, targets](const std::string& given) {
                    name_ = given;
                    if (is_board() && !std::filesystem::is_regular_file(given) &&
                        std::ranges::count(built_in_boards(), given) == 0) {
                        throw InputError("'{}' is not one of {}, or a board file", given, targets);
                    }
                });
    options.text("--port", "DEVICE", port_, "A real board's serial port (default an emulator)");
    board_.declare(options);
    options.count("--lanes", lanes_, "Fold the array onto this many multipliers");
    options.flag("--cosim", cosim_, "Compare every neuron with the exact net's at every tick");
    options.text("--vcd", "FILE", vcd_path_, "Write a waveform of every neuron");
    plan.declare(options, "Stop after this many ticks (default no limit)");
    plan.declare_layout(options);
    plan.declare_bits(options, true);
}

bool Target::is_board() const {
    return std::ranges::count(engines, name_) == 0;
}

std::unique_ptr<Engine> Target::start(const Net& source) {
    if (plan.bits_formula)
        throw InputError("--bits can follow n only where a machine or recogniser runs on a word");
    const Net* net = &source;
    std::optional<Net> regridded;
    if (plan.budget.input_bits)
        net = &regridded.emplace(with_input_bits(source, plan.budget.input_bits));
    if (plan.flat && (name_ == "host" || name_ == "exact"))
        throw InputError("--flat is for simulated hardware");
    if (lanes_ && name_ != "verilator" && (!is_board() || port_))
        throw InputError("--lanes is for --on verilator, or an emulated FPGA");
    if (!is_board() && (port_ || board_.any_given()))
        throw InputError("--port, --pins, --tick and --rate are for a board");
    if (plan.bits && (name_ == "exact" || plan.budget.cells || plan.budget.error))
        throw InputError(
            "--bits fixes every width, so it cannot go with --cells, --error or --on exact");

    std::unique_ptr<Engine> engine = name_ == "host"    ? start_host(*net)
                                     : name_ == "exact" ? start_exact(*net)
                                     : is_board()       ? start_board(*net)
                                                        : start_simulator(*net);
    if (plan_) cells_ = plan_->cells;
    if (cosim_) {
        // A rounded net is not meant to equal the exact one, but must equal its Datapath.
        std::unique_ptr<Engine> reference = plan_ && !plan_->exact
                                                ? std::make_unique<DatapathEngine>(lower(*plan_))
                                                : start_exact(*net);
        auto both = std::make_unique<LockstepEngine>(std::move(engine), std::move(reference));
        lockstep_ = both.get();
        engine = std::move(both);
    }
    if (vcd_path_)
        engine =
            std::make_unique<VcdEngine>(std::move(engine), *net, vcd_.emplace(*vcd_path_).stream());
    engine->set_inputs(least_inputs(*net, plan.budget.input_range));
    return engine;
}

std::unique_ptr<Engine> Target::start_exact(const Net& net) const {
    if (name_ == "exact" && !plan.model && (plan.budget.cells || plan.budget.error)) {
        note(
            "the exact engine neither rounds nor runs out of cells, so --cells and --error do not "
            "limit it");
    }
    return std::make_unique<ExactEngine>(net, plan.bits);
}

std::unique_ptr<Engine> Target::start_host(const Net& net) {
    if (plan.bits && net.first_non_dyadic()) return start_exact(net);
    auto engine = plan.bits || plan.calibration ? std::make_unique<HostEngine>(plan.plan(net))
                                                : std::make_unique<HostEngine>(net, plan.budget);
    plan_ = engine->plan();
    if (plan_) {
        note_unproved_claim(*plan_);
    } else {
        note(
            "the net is not exact in binary, so it runs in exact rationals; --error allows "
            "rounding");
    }
    return engine;
}

std::unique_ptr<Engine> Target::start_simulator(const Net& net) {
    Plan chosen = plan.plan(net);
    if (!plan.budget.cells && plan.budget.ticks && chosen.exact && net.is_first_order()) {
        // RAM is cheap, and keeping to one size spares a build for each --ticks. Registers are not.
        const bool has_tails = chosen.graph && !plan.flat;
        Budget budget = plan.budget;
        budget.cells = has_tails
                           ? std::clamp(std::bit_ceil(chosen.cells), default_cells, max_tail_digits)
                       : chosen.graph ? chosen.cells
                                      : std::min(chosen.cells, default_cells);
        if (budget.cells != chosen.cells) chosen = make_plan(net, budget);
    }
    const Datapath datapath = lower(std::move(chosen), plan.layout());
    plan_ = datapath.plan;
    SimOptions options;
    options.optimise = !cosim_ && plan.budget.ticks.value_or(for_ever) > short_run;
    options.on_build = [] { note("building the model, which is kept for later runs"); };
    if (lanes_) {
        const FoldedArray array = fold(datapath, *lanes_);
        clocks_per_tick_ = array.clocks_per_tick;
        options.optimise = true;
        return make_folded_engine(datapath, array, options);
    }
    return name_ == "verilator" ? make_verilator_engine(datapath, options)
                                : make_systemc_engine(datapath, options);
}

std::unique_ptr<Engine> Target::start_board(const Net& net) {
    if (port_ && board_.any_given())
        throw InputError("--pins, --tick and --rate are fixed when a real board is flashed");
    const Board board = board_.board(name_, net);
    Datapath datapath = datapath_for(board, plan, net);
    std::unique_ptr<LinkClient> client;
    if (port_) client = std::make_unique<LinkClient>(open_serial_port(*port_, board.baud));
    // --ticks may have sized what `flash` built, or may only say when this run stops. An emulated
    // net with tails keeps to one size, which spares a build for each --ticks.
    if (plan.budget.ticks && datapath.plan->exact &&
        (client ? client->ask(link::Command::name).data != net_name(datapath)
                : datapath.plan->graph != nullptr)) {
        PlanOptions lasting = plan;
        lasting.budget.ticks.reset();
        datapath = datapath_for(board, lasting, net);
    }
    plan_ = datapath.plan;
    if (port_) {
        ran_on_ = fmt::format("{}, on {}", board.title, *port_);
    } else {
        ImageOptions options = board_.image_options();
        options.lanes = lanes_;
        Emulation emulation = emulate(board, build_image(datapath, board, options), options);
        ran_on_ = fmt::format("{}, {}", board.title, emulation.description);
        client = std::make_unique<LinkClient>(std::move(emulation.transport));
    }
    if (load_weights(*client, datapath)) note("the board's folded array now holds this net");
    return make_link_engine(datapath, std::move(*client));
}

void Target::finish(Report& report, const Net& net) {
    if (is_board()) {
        report.text("board", ran_on_);
        report.truth("emulated", !port_);
    }
    if (lanes_ && !is_board()) report.count("clocks_per_tick", clocks_per_tick_);
    if (plan_ && (!plan_->exact || plan.model || plan.real.is_read())) {
        report_accuracy(report, *plan_, plan);
    } else if (plan.real.is_read()) {
        plan.real.report(report, plan.bits ? 1 : 0);
    } else if (!plan_ && plan.bits) {
        report.truth("exact", false);
    }
    if (plan.bits) report.count("bits", *plan.bits);
    if (vcd_) vcd_->commit();
    if (lockstep_ == nullptr) return;
    report.text("cosim", differs() ? describe(*lockstep_->difference(), net)
                                   : "every neuron agreed at every tick");
    report.truth("agrees", !differs());
}

}  // namespace satlin::cli
