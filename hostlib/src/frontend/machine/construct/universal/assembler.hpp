#pragma once

#include <map>

#include "frontend/machine/construct/universal/walker.hpp"

namespace satlin::universal {

/// A data cell of the walker's tape, counted to the right.
using Cell = int;

/// Turns operations on bits into the walker's moves.
///
/// Everything is made of one gate, y = x | !y, which also inverts x. So a cell often holds its bit
/// inverted; that is tracked here, and put right only when it matters. A gate turns twice on the
/// *pivot*, a cell that is 0 and lies left of y, and may spoil the *trash* cell.
class Assembler {
public:
    Assembler(Cell start, Cell pivot, Cell trash);

    void use_pivot(Cell pivot) { pivot_ = pivot; }
    void use_trash(Cell trash) { trash_ = trash; }

    /// Says, at no cost, how a cell's bit is to be understood.
    void declare_inverted(Cell cell) { inverted_[cell] = true; }
    /// Makes the cell hold its bit plainly, or inverted.
    void orient(Cell cell, bool inverted = false);

    /// `other` is any third cell, and keeps its bit.
    void assign(Cell target, bool value, Cell other);
    void copy(Cell target, Cell source);
    /// If `source` is `when`, `target` becomes `value`.
    void assign_if(Cell target, bool value, Cell source, bool when);

    /// If `source` is `when`, a cell left of the pivot is cleared, whichever way it is oriented.
    /// This turns on `beyond`, a cell still further left, which may hold anything and keeps it.
    void clear_if(Cell target, Cell source, bool when, Cell beyond);

    /// Ends the lap, which moves right if the cell's bit is 1. It lies right of the start.
    Program finish(Cell goes_right) &&;

private:
    void walk_to(Cell cell);
    void zigzag(Cell left, Cell right);
    void gate(Cell x, Cell y);
    void toggle(Cell cell) { inverted_[cell] = !inverted_[cell]; }

    Cell start_;
    Cell at_;
    Cell pivot_;
    Cell trash_;
    std::map<Cell, bool> inverted_;
    Program program_;
};

}  // namespace satlin::universal
