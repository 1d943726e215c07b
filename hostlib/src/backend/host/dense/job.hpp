#pragma once

// What the kernels run. A tick is a list of jobs, each of which works out some rows of the net and
// leaves their codes in cells. A wide cell is a double that holds a code. A narrow cell is 16 bits
// that hold a value in [0, 1], with 15 fraction bits and less a half, which halves its products.
//
// A layer is narrow if its values have at most 15 fraction bits and its weights fit 16 bits; a
// sigmoid or a rounded product must have exactly 15. Other layers are wide. A wide sum of up to 53
// bits is exact. A longer one is taken again in 128-bit integers if its rounding error could change
// its floor, which is rare below about 35 fraction bits. A curve or a product of more than about 25
// fraction bits is always worked out in integers, a row at a time.

#include <array>
#include <cstdint>
#include <new>
#include <vector>

namespace satlin::host {

template <typename T>
struct LineAllocator {
    using value_type = T;
    static constexpr std::align_val_t line{64};

    LineAllocator() = default;
    template <typename Other>
    explicit LineAllocator(const LineAllocator<Other>& /*other*/) {}
    T* allocate(std::size_t count) {
        return static_cast<T*>(operator new(count * sizeof(T), line));
    }
    void deallocate(T* memory, std::size_t /*count*/) { operator delete(memory, line); }
    bool operator==(const LineAllocator&) const = default;
};

/// Starts on a cache line.
template <typename T>
using Aligned = std::vector<T, LineAllocator<T>>;
using Doubles = Aligned<double>;

inline constexpr int narrow_fraction = 15;
inline constexpr std::int16_t narrow_half = 1 << (narrow_fraction - 1);
/// A narrow sum is high * 2^16 + low, in two words.
inline constexpr int low_bits = 16;

/// The narrow cells in the widest vector. Layers are cut into groups of this many rows.
inline constexpr std::size_t group_rows = 32;
/// So many narrow groups are summed at once, and their weights for a strand lie side by side.
inline constexpr std::uint32_t tile_groups = 4;
/// A batch runs this many sequences side by side, and has a value for each in every cell.
inline constexpr std::size_t batch_lanes = group_rows;

/// A cell's index in even ticks and in odd ones. They differ for state, whose old value stays
/// readable while the new one is written.
using Place = std::array<std::uint32_t, 2>;

/// Two 16-bit products make one 32-bit sum, so a narrow group lists its even rows before its odd.
constexpr std::size_t narrow_order(std::size_t row) {
    return row % 2 * (group_rows / 2) + row / 2;
}

/// Consecutive rows of a layer.
struct alignas(64) Group {
    // A wide sum is clamp(floor(bias + its terms), 0, top). A product is floor(bias + its weight
    // times its operands). A curve's table starts at the bias, and its two weights undo
    // the table's offset bits and its guard bits.
    double biases[group_rows] = {};
    double tops[group_rows] = {};
    /// A wide sum's floor is certain if its fraction and this add up to less than 1.
    double doubts[group_rows] = {};
    // A narrow row is a NarrowSum, clamped. These are in `narrow_order`.
    std::int32_t highs[group_rows] = {};
    std::int32_t lows[group_rows] = {};
    std::int32_t drops[group_rows] = {};
    /// The bits that a narrow clamp keeps of its value.
    std::uint16_t kept_bits[group_rows] = {};

    Place first = {};
    std::uint32_t rows = 0;
    /// The net's slot of the first row.
    std::uint32_t slot = 0;
    /// Where its weight pairs start.
    std::size_t weights = 0;
};

/// A source with a weight for each row of a job. Every row reads the same cell of a column, and
/// the next cell of a diagonal. Narrow terms go in pairs: a column is two neighbouring cells, and
/// each second diagonal shares the weights of the one before.
struct Strand {
    Place cell = {};
    /// Where its weights start among a group's.
    std::uint32_t weights = 0;
    /// Whether narrow sums must first move their high parts out, so as not to leave 32 bits.
    bool carries = false;
};

/// A sigmoid's CurveTable at 15 fraction bits.
struct alignas(64) NarrowCurve {
    static constexpr std::size_t segments = 96;
    static constexpr int offset_bits = 12;

    /// By power. The first are less a half.
    std::int16_t coefficients[3][segments] = {};
    /// By segment, in two words: the first, and the other two together.
    std::int32_t words[segments][2] = {};
};

struct Job;
struct Cells;
/// Runs a job from one of its vectors of rows on. It is called with the first.
using JobKernel = void (*)(const Job&, Cells&, std::size_t first);

struct Job {
    enum class Kind : std::uint8_t {
        wide_sum,        ///< A clamp, or a curve's argument.
        wide_curve,      ///< Of the arguments that are in its cells.
        wide_product,    ///< Of two diagonals.
        narrow_clamp,    ///< With 15 fraction bits.
        narrow_cut,      ///< A clamp with fewer.
        narrow_curve,    ///< Through `curve`.
        narrow_product,  ///< Of two diagonals.
        to_narrow,       ///< Of one diagonal, times its weights.
        to_wide,         ///< Likewise.
        exact            ///< Has no kernel: rows that are worked out one by one, into wide cells.
    };

    Kind kind = Kind::exact;
    /// For one sequence, and for a batch.
    std::array<JobKernel, 2> kernels = {};
    /// Each reads its diagonals `group_rows` further on than the one before.
    std::vector<Group> groups;
    std::vector<Strand> columns;
    std::vector<Strand> diagonals;
    /// The weights that each group has.
    std::size_t stride = 0;
    Doubles weights;
    Aligned<std::int32_t> weight_pairs;
    /// Whether any wide sum may be inexact.
    bool has_doubts = false;
    /// Whether every narrow sum fits 32 bits, constant and all.
    bool fits_word = true;
    std::vector<NarrowCurve> curve;
    /// The tables of wide curves, end to end, with `degree` + 1 for each segment.
    Doubles coefficients;
    int degree = 0;

    /// A lone narrow row again, as `group_rows` weights for each of these runs of cells.
    std::vector<Place> row_cells;
    Aligned<std::int16_t> row_weights;
};

/// The memory of a run, or of a batch.
struct Cells {
    Doubles wide;
    Aligned<std::int16_t> narrow;
    /// Of the tick in hand.
    std::size_t parity = 0;
    /// (group * group_rows + row) * lanes + lane, for the wide sums whose floors may be wrong.
    std::vector<std::size_t> doubts;
    // Room for the kernels, by column.
    std::vector<Strand> live_columns;
    std::size_t live_count = 0;
    Aligned<std::int32_t> column_pairs;
};

}  // namespace satlin::host
