#include "frontend/machine/construct/universal/step_program.hpp"

#include <bit>

namespace satlin::universal {
namespace {

/// A cell that the table decides.
struct Column {
    Cell cell = 0;
    /// By row. Nothing where any value will do.
    std::vector<std::optional<bool>> wanted;
    /// What the program so far leaves there, by row.
    std::vector<bool> held;
};

// The register is written where it will be after the workspace has moved.
std::optional<bool> wanted(const Workspace& cells, Cell cell, const Row& row) {
    if (cell == cells.scanned()) return row.write;
    if (cell == cells.goes_right()) return row.goes_right;
    const int bit = cell - cells.running() - (row.goes_right ? 1 : -1);
    if (bit < 0 || bit > cells.bits) return std::nullopt;
    return (row.next >> bit & 1) != 0;
}

std::vector<Column> columns_of(const Workspace& cells, const std::vector<Row>& table) {
    std::vector<Column> columns;
    for (Cell cell = cells.running() - 1; cell <= cells.scanned(); ++cell) {
        if (cell == cells.last()) continue;
        Column& column = columns.emplace_back(Column{cell, {}, {}});
        for (const Row& row : table) column.wanted.push_back(wanted(cells, cell, row));
        column.held.assign(table.size(), column.wanted[0].value_or(false));
    }
    return columns;
}

// A cell that is 1 if the row being looked up has every bit that `number` has.
Cell conjunction(Assembler& code, std::size_t number) {
    const Cell lowest = Workspace::row + std::countr_zero(number);
    if (std::has_single_bit(number)) return lowest;
    code.copy(Workspace::term, lowest);
    for (number &= number - 1; number != 0; number &= number - 1) {
        code.assign_if(Workspace::term, false, Workspace::row + std::countr_zero(number), false);
    }
    return Workspace::term;
}

// Rows are put right in ascending order. Each correction also reaches some later rows, and no
// earlier one.
void look_up(Assembler& code, std::vector<Column> columns) {
    for (const Column& column : columns) code.assign(column.cell, column.held[0], Workspace::term);
    const std::size_t rows = columns[0].held.size();
    for (std::size_t number = 1; number < rows; ++number) {
        std::optional<Cell> matches;
        for (Column& column : columns) {
            const bool value = !column.held[number];
            if (column.wanted[number] != value) continue;
            if (!matches) matches = conjunction(code, number);
            code.assign_if(column.cell, value, *matches, true);
            for (std::size_t row = number; row < rows; row = (row + 1) | number) {
                column.held[row] = value;
            }
        }
    }
    for (const Column& column : columns) code.orient(column.cell);
}

// Prepares the workspace's left edge for either move. After a move right, the pivot's cell joins
// the tape and the next cell is the pivot. After a move left, the tape's nearest cell is the pivot.
void prepare_left_edge(Assembler& code, const Workspace& cells) {
    constexpr Cell next_pivot = Workspace::pivot + 1, inner_pivot = Workspace::term;
    code.use_trash(Workspace::row);
    code.assign(next_pivot, false, inner_pivot);
    code.assign(inner_pivot, false, next_pivot);
    code.orient(next_pivot);
    code.orient(inner_pivot);
    code.use_pivot(inner_pivot);

    // The tape's left side holds its symbols inverted.
    code.orient(Workspace::pivot, true);
    code.clear_if(Workspace::pivot, cells.scanned(), true, Workspace::near_left);
    code.clear_if(Workspace::near_left, cells.goes_right(), false, Workspace::far_left);
    code.orient(cells.scanned());
}

}  // namespace

Program step_program(const Workspace& cells, const std::vector<Row>& table) {
    Assembler code(cells.running(), Workspace::pivot, Workspace::trash);
    code.copy(Workspace::row, cells.scanned());
    for (int bit = 1; bit <= cells.bits; ++bit) {
        code.copy(Workspace::row + bit, cells.running() + bit);
    }
    look_up(code, columns_of(cells, table));

    // After a move left, the workspace's last cell is the scanned one.
    code.declare_inverted(Workspace::near_left);
    code.copy(cells.last(), Workspace::near_left);
    code.orient(cells.last());

    prepare_left_edge(code, cells);
    return std::move(code).finish(cells.goes_right());
}

}  // namespace satlin::universal
