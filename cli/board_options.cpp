#include "board_options.hpp"

#include <fmt/format.h>

#include "model_options.hpp"
#include "report.hpp"
#include "satlin/support/error.hpp"
#include "target/mcu/firmware.hpp"

namespace satlin::cli {

void BoardOptions::declare(Options& options) {
    options.text("--pins", "FILE", pins, "Move lines to other pins");
    options.choice("--tick", {"timer", "strobe"}, tick, "What makes the board tick on its own");
    options.count("--rate", rate, "The timer's ticks a second");
}

Board BoardOptions::board(const std::string& name, const Net& net) const {
    Board result = load_board(name);
    if (pins) remap_pins(result, *pins, net);
    return result;
}

ImageOptions BoardOptions::image_options() const {
    if (rate && tick != "timer") throw InputError("--rate is for --tick timer");
    if (rate == 0U) throw InputError("--rate must be at least 1");
    return {tick == "timer" ? TickSource::timer : TickSource::strobe, rate, note};
}

Datapath datapath_for(const Board& board, const PlanOptions& plan, const Net& net) {
    Datapath datapath = plan.datapath(net);
    if (board.kind != Board::Kind::microcontroller || plan.budget.cells || plan.budget.ticks)
        return datapath;
    datapath = with_cells_that_fit(std::move(datapath), board);
    if (datapath.plan->cells != default_cells)
        note(fmt::format("using --cells {}, to fit the board's RAM", datapath.plan->cells));
    return datapath;
}

void ImageRequest::declare(Options& options) {
    options.required("--board", "BOARD", board_name,
                     fmt::format("{}, or a board file", fmt::join(built_in_boards(), ", ")));
    options.flag("--feeder", feeder,
                 "A microcontroller that puts words to the net on another board");
    board.declare(options);
    options.count("--lanes", lanes, "Fold an FPGA's array onto this many multipliers");
    source.declare(options);
    plan.declare(options);
    plan.declare_layout(options);
}

ImageRequest::Result ImageRequest::build(Report& report) const {
    ImageOptions options = board.image_options();
    options.lanes = lanes;
    PlanOptions net_plan = plan;
    const Loaded loaded = load_for_plan(source, net_plan);
    Result result{loaded.name, board.board(board_name, loaded.net())};
    const Datapath datapath = datapath_for(result.board, net_plan, loaded.net());
    result.image =
        feeder ? build_feeder(result.board, options, plan.budget.ticks.value_or(default_patience))
               : build_image(datapath, result.board, options);
    report.text("board", result.board.title);
    for (const auto& [key, figure] : result.image.figures) {
        if (const auto* count = std::get_if<std::uint64_t>(&figure)) report.count(key, *count);
        if (const auto* number = std::get_if<double>(&figure)) report.number(key, *number);
        if (const auto* text = std::get_if<std::string>(&figure)) report.text(key, *text);
    }
    report_accuracy(report, *datapath.plan, net_plan);
    report_ports(report, loaded.net(), net_plan, &datapath);
    return result;
}

}  // namespace satlin::cli
