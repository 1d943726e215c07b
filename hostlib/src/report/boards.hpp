#pragma once

#include "satlin/board/board.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/precision/guarantee.hpp"

namespace satlin {

/// What a design would take of each board, or of all the built-in ones if none is given: always
/// an estimate and, with `builds`, a real build's figures. `budget` is the one it was planned for.
Json board_estimates(const Datapath& datapath, const Budget& budget, std::vector<Board> boards = {},
                     bool builds = false);

}  // namespace satlin
