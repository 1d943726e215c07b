#include "report/boards.hpp"

#include "report/sections.hpp"
#include "satlin/board/estimate.hpp"
#include "support/parallel.hpp"
#include "target/mcu/firmware.hpp"

namespace satlin {
namespace {

constexpr std::size_t most_weights_replanned = 2000;

Json build_figures(const Datapath& datapath, const Board& board) {
    report_progress("building for " + board.name);
    Json figures = Json::object();
    try {
        for (const auto& [key, figure] : build_image(datapath, board).figures)
            figures[key] = std::visit([](const auto& value) { return Json(value); }, figure);
    } catch (const Error& error) {
        figures["failure"] = error.what();
    }
    return figures;
}

Json board_card(const Datapath& design, const Budget& budget, const Board& board, bool builds) {
    // With no tails, each number of cells that is tried takes a plan of its own.
    const bool can_resize = !design.tails.empty() || builds ||
                            page::count_weights(design.net()) <= most_weights_replanned;
    const bool is_fpga = board.kind == Board::Kind::fpga;
    std::optional<Datapath> smaller;
    if (!is_fpga && !budget.cells && !budget.ticks && can_resize)
        smaller = with_cells_that_fit(design, room_for_state(board));
    const Datapath& datapath = smaller ? *smaller : design;
    const BoardEstimate estimate = estimate_fit(datapath, board);
    Json card{{"fits", estimate.fits()},
              {"form", estimate.form},
              {"tick", {{is_fpga ? "clocks" : "instructions", estimate.tick_cost}}}};
    for (const auto& [key, needed, available] : estimate.resources)
        card["resources"].push_back({{"key", key}, {"needed", needed}, {"available", available}});
    if (datapath.plan->cells != design.plan->cells) card["cells"] = datapath.plan->cells;
    if (builds) card["built"] = build_figures(datapath, board);
    return card;
}

}  // namespace

Json board_estimates(const Datapath& datapath, const Budget& budget, std::vector<Board> boards,
                     bool builds) {
    if (boards.empty())
        for (const std::string& name : built_in_boards()) boards.push_back(load_board(name));
    report_progress("estimating what each board needs");
    std::vector<Json> cards(boards.size());
    parallel_for(boards.size(), [&](std::size_t i) {
        cards[i] = {{"name", boards[i].name}, {"title", boards[i].title}};
        try {
            cards[i].update(board_card(datapath, budget, boards[i], builds));
        } catch (const Error& error) {
            cards[i].update({{"fits", false}, {"unavailable", error.what()}});
        }
    });
    return cards;
}

}  // namespace satlin
