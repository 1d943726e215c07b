// What fits on which board: always an estimate, and a real build if one is asked for.

#include "report/sections.hpp"
#include "satlin/board/estimate.hpp"
#include "satlin/board/image.hpp"
#include "satlin/support/error.hpp"
#include "target/mcu/firmware.hpp"

namespace satlin::page {
namespace {

constexpr std::size_t most_weights_replanned = 2000;

json build_figures(const Datapath& datapath, const Board& board) {
    note(fmt::format("building for {}", board.name));
    json figures = json::object();
    try {
        for (const auto& [key, figure] : build_image(datapath, board).figures)
            figures[key] = std::visit([](const auto& value) { return json(value); }, figure);
    } catch (const Error& error) {
        figures["failure"] = error.what();
    }
    return figures;
}

json board_card(const Study& study, const Board& board) {
    const Budget& budget = study.subject.budget;
    // With no tails, each number of cells that is tried takes a plan of its own.
    const bool can_resize = !study.subject.datapath.tails.empty() || study.options.builds ||
                            count_weights(study.plan.net) <= most_weights_replanned;
    std::optional<Datapath> smaller;
    if (board.kind == Board::Kind::microcontroller && !budget.cells && !budget.ticks && can_resize)
        smaller = with_cells_that_fit(study.subject.datapath, board);
    const Datapath& datapath = smaller ? *smaller : study.subject.datapath;
    const BoardEstimate estimate = estimate_fit(datapath, board);
    json card{{"fits", estimate.fits()}, {"form", estimate.form}, {"resources", json::array()}};
    if (datapath.plan->cells != study.plan.cells) card["cells"] = datapath.plan->cells;
    for (const auto& [key, needed, available] : estimate.resources)
        card["resources"].push_back({{"key", key}, {"needed", needed}, {"available", available}});
    if (study.options.builds) card["built"] = build_figures(datapath, board);
    return card;
}

}  // namespace

json boards_section(const Study& study) {
    std::vector<Board> boards = study.options.boards;
    if (boards.empty()) {
        for (const std::string& name : built_in_boards()) boards.push_back(load_board(name));
    }
    json cards = json::array();
    for (const Board& board : boards) {
        try {
            cards.push_back(board_card(study, board));
        } catch (const Error& error) {
            cards.push_back({{"unavailable", error.what()}});
        }
        cards.back()["name"] = board.name;
        cards.back()["title"] = board.title;
    }
    return cards;
}

}  // namespace satlin::page
