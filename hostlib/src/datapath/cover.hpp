#pragma once

#include <span>

#include "satlin/datapath/logic.hpp"

namespace satlin {

/// A set of a truth table's rows.
using RowSet = std::vector<std::uint64_t>;

/// A variable of a truth table, and the rows in which it is 1.
struct Column {
    StateBit bit;
    RowSet ones;
};

/// A small cover that is 1 in `ones` and 0 in `zeros`. The columns must tell all rows apart.
/// Each word of a RowSet that is read comes off `budget`, and there is no cover if it runs out.
std::optional<Cover> find_cover(std::span<const Column> columns, const RowSet& ones,
                                const RowSet& zeros, std::int64_t& budget);

std::size_t count_literals(const Cover& cover);

}  // namespace satlin
