#pragma once

#include <optional>
#include <vector>

#include "satlin/machine/machine.hpp"
#include "satlin/net/net.hpp"

namespace satlin::universal {

/// A list of left and right moves. It begins with two moves left and ends with four.
using Program = std::vector<Move>;

/// The cells of the walker's tape that hold data, which are every second one, each side nearest
/// first. Past their ends the left side is all 1 and the right side all 0. A lap begins and ends
/// beside the first cell on the right, and the net halts if that is 0.
struct DataCells {
    std::vector<bool> left;
    std::vector<bool> right;
};

/// The fixed net, at the start of a lap. It walks a tape of bits as the program says, and
/// computes only where it turns, with one accumulator bit a:
///
///     turning at the left end of a run, on x:     a = a & x    x = !x
///     turning at the right end of a run, on y:    a = a | y    y = (the old a) | !y
///
/// It then plays the program backward, which turns only on the cells between the data cells.
/// If the program ends one data cell left of where it began, the lap as a whole moves one data
/// cell: right if a is 1, since the last two moves are then skipped both ways, and otherwise left.
Net walker_net(const Program& program, const DataCells& cells);

/// Nothing unless the state is at the start of a lap.
std::optional<DataCells> read_cells(const Net& walker, const State& state);

}  // namespace satlin::universal
