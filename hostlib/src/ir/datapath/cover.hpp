#pragma once

#include "ir/datapath/logic.hpp"

namespace satlin {

/// A set of a truth table's rows, a bit each.
using RowSet = std::vector<std::uint64_t>;

inline void insert_row(RowSet& set, std::size_t row) {
    set[row / 64] |= std::uint64_t{1} << row % 64;
}

/// The inputs of a truth table, both by column and by row. No two rows are the same.
struct TruthTable {
    struct Column {
        StateBit bit;
        RowSet ones;
    };

    std::vector<Column> columns;
    /// The columns that are 1 in each row, which are few.
    std::vector<std::vector<std::uint32_t>> rows;
};

/// A small cover that is 1 in `ones` and 0 in `zeros`. The steps that it takes come off `budget`,
/// and there is no cover if that runs out.
std::optional<Cover> find_cover(const TruthTable& table, const RowSet& ones, const RowSet& zeros,
                                std::int64_t& budget);

std::size_t count_literals(const Cover& cover);

}  // namespace satlin
