#pragma once

#include "ir/tick_graph.hpp"

namespace satlin::host {

/// A stack's top, and the bounds between which any one tick can move it with no further check.
struct Cursor {
    std::uint8_t* top = nullptr;
    std::uint8_t* low = nullptr;
    std::uint8_t* high = nullptr;

    bool in_bounds() const { return low <= top && top <= high; }
};

/// No edit pops or pushes more symbols than a TickGraph's numbers have binary places.
inline constexpr std::ptrdiff_t max_edit = TickGraph::point + 1;

/// A stack of symbols, a byte each, that grows upward from a bed of zeros. Popping into the bed
/// needs no test; `settle` moves the bounds, and the storage, when the top leaves them.
class SymbolStack {
public:
    /// `reach` is the most symbols that one tick pops.
    SymbolStack(const TickGraph::Stack& stack, std::uint64_t cells, std::ptrdiff_t reach,
                Cursor& cursor);

    void reset();

    /// Makes room for a tick. The cursor is then in bounds, unless the stack is nearly full.
    void settle();

    /// Whether a stack that was just settled has the cells for this.
    bool has_room_for(const TickGraph::Edit& edit) const;

    void apply(const TickGraph::Edit& edit) {
        cursor_.top = edit.clears ? cursor_.low - reach_ : cursor_.top - edit.pops;
        for (const std::uint8_t symbol : edit.pushes) *++cursor_.top = symbol;
    }

    Rational value() const;

private:
    /// The symbols from the lowest that is not 0 up to the top.
    std::span<const std::uint8_t> contents() const;
    void place(std::span<const std::uint8_t> symbols);

    const TickGraph::Stack& stack_;
    std::ptrdiff_t cells_;
    std::ptrdiff_t reach_;
    /// Everything up to `cursor_.low - reach_` is 0.
    Cursor& cursor_;
    /// Bottom first.
    std::vector<std::uint8_t> init_;
    std::vector<std::uint8_t> storage_;
    /// The cursor at tick 0, while the storage is the same.
    std::optional<Cursor> home_;
    std::ptrdiff_t settled_length_ = 0;
};

}  // namespace satlin::host
