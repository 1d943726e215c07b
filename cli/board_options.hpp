#pragma once

#include "command.hpp"
#include "plan_options.hpp"
#include "satlin/board/image.hpp"
#include "source_options.hpp"

namespace satlin::cli {

/// How a net sits on a board.
struct BoardOptions {
    void declare(Options& options);
    bool any_given() const { return pins || rate || tick != "timer"; }

    /// The board of this name or in this file, with --pins applied.
    Board board(const std::string& name, const Net& net) const;
    ImageOptions image_options() const;

    std::optional<std::string> pins;
    std::string tick = "timer";
    std::optional<std::uint64_t> rate;
};

/// With no --cells or --ticks, a microcontroller gets no more cells than it has room for.
Datapath datapath_for(const Board& board, const PlanOptions& plan, const Net& net);

/// The way from SRC to an image, which `build` and `flash` share.
struct ImageRequest {
    struct Result {
        std::string name;
        Board board;
        Image image;
    };

    void declare(Options& options);
    /// Reports the image's figures.
    Result build(Report& report) const;

    std::string board_name;
    bool feeder = false;
    BoardOptions board;
    std::optional<std::uint64_t> lanes;
    SourceOptions source;
    PlanOptions plan;
};

}  // namespace satlin::cli
