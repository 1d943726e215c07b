#pragma once

#include "run/program/program.hpp"
#include "satlin/board/image.hpp"

namespace satlin {

/// For a machine that takes its word on lines, adds the bits that stand for each symbol.
void add_codes(Json& fields, const Program& program);

/// The board of this name or in this file, with any pins moved.
Board board_for(const std::string& name, const BoardSetup& setup, const Net& net);
ImageOptions image_options(const BoardSetup& setup, std::optional<std::uint64_t> lanes = {});

/// With no cells or ticks given, a microcontroller gets no more cells than it has room for.
Datapath fitted(Datapath datapath, const Board& board, const Budget& budget);
Datapath fitted(Datapath datapath, std::uint64_t state_bytes, const Budget& budget);

/// Throws UnmetError if the program's design would stop at a tick that the user did not choose.
void require_lasting(Program& program);

}  // namespace satlin
