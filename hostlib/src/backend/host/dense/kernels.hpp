#pragma once

#include <cstdint>
#include <new>
#include <optional>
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
using Doubles = std::vector<double, LineAllocator<double>>;
using Shorts = std::vector<std::int16_t, LineAllocator<std::int16_t>>;

/// Rows are laid out in fours, which is the widest vector used.
inline constexpr std::size_t quad = 4;
/// A block's sums all fit in registers.
inline constexpr std::size_t max_block_rows = 12 * quad;
inline constexpr std::size_t max_block_columns = 4096;
/// The sequences that a batch runs side by side.
inline constexpr std::size_t batch_lanes = 16;

constexpr std::size_t whole_quads(std::size_t count) {
    return (count + quad - 1) / quad * quad;
}

/// A set of distances from the end of a run: bit k is the tick that k more follow.
using Phases = std::uint64_t;
/// Every neuron has this phase, whether or not an output depends on it.
inline constexpr Phases whole_state = Phases{1} << 63;
/// The bit of this distance stands for all greater ones too.
inline constexpr std::uint64_t far_from_end = 62;

/// Neurons in consecutive cells of the state.
struct RowGroup {
    /// When an output depends on one of them.
    Phases needed = 0;
    std::size_t first = 0;
    std::size_t rows = 0;
    /// A floor is certain if the sum's fraction is below this. At 1, the sums are exact.
    double certain = 1;
    /// Each column has a weight for each row, in whole quads.
    Doubles weights;
};

/// The codes of a cell and of its partner, negated and scaled to 16 bits each, are a pair.
inline constexpr std::size_t max_pairs = 1024;

/// Four pairs, whose low halves are from one quad of cells and whose high halves are from another.
struct PairedQuads {
    std::size_t cells[2] = {};
    /// From a code to its part of the pair's 32 bits. They are 0 for cells that are not read.
    double gains[2][quad] = {};
};

constexpr std::size_t paired_height(std::size_t rows) {
    return (rows + 2 * quad - 1) / (2 * quad) * (2 * quad);
}

/// A block's weights in 16 bits.
struct PairedWeights {
    /// Pairs whose products have a sum that fits 32 bits.
    struct Run {
        /// A multiple of 64.
        std::size_t first = 0;
        /// A bit for each pair, from that one on.
        std::uint64_t read = 0;
    };

    std::vector<Run> runs;
    /// From this pair on, each has two weights for each row, padded to `paired_height`.
    std::size_t first_pair = 0;
    Shorts weights;
    /// By row, from a run's sum to codes.
    Doubles scales;
};

/// Rows that read much the same cells.
struct Block : RowGroup {
    /// Up to 64 cells, each with a column.
    struct Span {
        std::size_t first = 0;
        std::size_t cells = 0;
        std::size_t first_column = 0;
        /// A bit for each cell that some row reads.
        std::uint64_t read = 0;
    };

    std::vector<Span> spans;
    /// The same weights, for the kernels that can multiply pairs.
    std::optional<PairedWeights> paired;
};

/// Rows with equally many terms, each from cells of its own.
struct ThinBlock : RowGroup {
    /// The cell of each weight.
    std::vector<std::uint32_t> sources;
    /// Whether each row is exact and has one term, from the cell after the last row's.
    bool is_diagonal = false;
};

/// A tick over a state of cells: the inputs and then the blocks' neurons, each padded to quads.
struct DenseLayout {
    std::vector<Block> blocks;
    std::vector<ThinBlock> thin_blocks;
    std::vector<PairedQuads> paired_quads;
    /// When some block reads them.
    Phases paired_needed = 0;
    // By cell.
    Doubles biases;
    Doubles tops;
    std::vector<Phases> needed;
    /// Padding has none.
    std::vector<std::optional<std::size_t>> cell_neurons;

    /// By slot of the net.
    std::vector<std::size_t> slot_cells;
};

/// One neuron or two that may feed back on each other, and otherwise read only earlier ones.
struct Section {
    struct Tap {
        /// Where the source's series starts.
        std::size_t series;
        double weights[2];
    };

    /// Where each neuron's series starts. A lone neuron's partner is always 0.
    std::size_t series[2] = {};
    double biases[2] = {};
    double tops[2] = {};
    /// To each from each.
    double feedback[2][2] = {};
    std::vector<Tap> taps;
    /// Whether anything else wants every value of the second neuron.
    bool keeps_second = false;
    /// Whether the plan proves, for ever, that neither is clamped.
    bool stays_in_range = false;
};

/// A section runs this many ticks behind the one before it.
inline constexpr std::size_t section_lag = 12;
/// Sections read and write this far past both ends of a series.
inline constexpr std::size_t series_margin = quad * section_lag;

/// How samples in the user's units become codes.
struct SampleRule {
    /// The range, in the user's units.
    double low = 0;
    double high = 0;
    /// code = sample * gain - origin, where the gain is a power of two and the origin is whole.
    double gain = 1;
    double origin = 0;
    double first_code = 0;
    double last_code = 0;
};

/// Places in a state whose codes may be wrong.
using Doubts = std::vector<std::size_t>;

/// The inner loops for one instruction set.
struct Kernels {
    /// The doubles in a vector.
    std::size_t vector_size;

    /// Each takes a tick from `now` to `next`, for the blocks that are needed in `phases`, and adds
    /// to the doubts. A batch has `batch_lanes` values in each cell.
    void (*tick)(const DenseLayout&, Phases phases, const double* now, double* next, Doubts&);
    void (*tick_batch)(const DenseLayout&, Phases phases, const double* now, double* next, Doubts&);

    /// Each fills in series for `ticks` ticks, which is a multiple of 16. They return false on any
    /// doubt. Sections with feedback do not clamp, and return false if they should have. The first
    /// series is all zeros.
    bool (*run_forward)(const Section&, double certain, std::size_t ticks, double* series);
    bool (*run_feedback)(const Section*, std::size_t count, double certain, std::size_t ticks,
                         double* series);

    /// Each returns how many samples it rounded, or -1 if any is out of range.
    std::int64_t (*admit_floats)(const SampleRule&, const float*, std::size_t count, double* codes);
    std::int64_t (*admit_doubles)(const SampleRule&, const double*, std::size_t count,
                                  double* codes);
    /// values[i] = offsets[i] + gains[i] * codes[i].
    void (*scale_to_floats)(const double* codes, const double* gains, const double* offsets,
                            std::size_t count, float* values);
    void (*scale_to_doubles)(const double* codes, const double* gains, const double* offsets,
                             std::size_t count, double* values);
};

/// Those that this processor can run, the quickest first.
const std::vector<Kernels>& supported_kernels();

}  // namespace satlin::host
