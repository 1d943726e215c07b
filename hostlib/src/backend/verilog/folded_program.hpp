#pragma once

#include "backend/verilog/folded_jobs.hpp"

namespace satlin::folded {

inline constexpr std::size_t max_rows = std::size_t{1} << 22;

/// One clock's work. It waits if it has no group.
struct Row {
    /// The jobs in the lanes, as a place in Program::groups, and the slot that they multiply.
    std::optional<std::size_t> group;
    std::optional<std::size_t> operand;
    bool opens = false;
    bool closes = false;
    /// Whether the next of the finished sums is stored.
    bool stores = false;
    bool is_last = false;
};

/// The rows that load the initial state, and then those of a tick.
struct Program {
    std::vector<Row> rows;
    std::size_t loading_rows = 0;
    /// Jobs that share the lanes. They are stored in this order.
    std::vector<std::vector<const Job*>> groups;
};

/// In clocks. rtl/satlin_folded_array.sv and satlin_folded_curves.sv explain them.
struct Latencies {
    /// From the row that stores a value to the first that may read it.
    std::size_t store = 0;
    /// A curve adds this much, and has the multiplier once in each of its laps.
    std::size_t curve = 0;
    std::size_t lap = 0;
    std::size_t laps = 0;
};

/// `slots` is the net's count. The program points into `jobs`.
Program schedule(const Jobs& jobs, std::size_t slots, std::size_t lanes,
                 const Latencies& latencies);

}  // namespace satlin::folded
