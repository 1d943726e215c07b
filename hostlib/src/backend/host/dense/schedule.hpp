#pragma once

#include "backend/host/dense/job.hpp"
#include "backend/host/dense/rows.hpp"

namespace satlin::host {

/// When a layer is worked out. Only what later ticks read is needed in every tick. The rest can
/// wait until it is asked for, since a tick's inputs, lets and old state stay in their cells.
enum class Stage : std::uint8_t { tick, outputs, state, never };

/// Where a neuron's latest value is.
struct Home {
    std::optional<Place> wide;
    std::optional<Place> narrow;
    Stage stage = Stage::never;
    /// How far a code is shifted in a narrow cell.
    int shift = 0;
};

/// Consecutive cells at reset.
template <typename Cell>
struct Start {
    std::size_t first = 0;
    std::vector<Cell> cells;
};

/// A net's layers as jobs.
struct Schedule {
    /// By stage.
    std::array<std::vector<Job>, std::size_t(Stage::never)> jobs;
    /// By neuron.
    std::vector<Home> homes;
    /// By slot: the wide cell that a tick reads, which has a neuron's old value.
    std::vector<Place> wide_sources;
    std::vector<Start<double>> wide_starts;
    std::vector<Start<std::int16_t>> narrow_starts;
    /// The inputs are consecutive wide cells.
    std::size_t first_input = 0;
    std::size_t wide_cells = 0;
    std::size_t narrow_cells = 0;
    std::size_t most_columns = 0;
    /// The products in all jobs, with those that only pad a vector.
    std::size_t work = 0;
};

/// Nothing if that would be more work than this.
std::optional<Schedule> make_schedule(const Datapath& flat, const DenseRows& rows,
                                      bool may_be_narrow, std::size_t most_work);

}  // namespace satlin::host
