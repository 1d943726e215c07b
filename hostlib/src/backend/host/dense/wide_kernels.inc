// Sums in doubles. For one sequence a vector holds neighbouring rows, and in a batch it holds one
// row of neighbouring sequences.

constexpr hn::CappedTag<double, rule_repeats> d;
constexpr std::size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;

/// It takes this many sums at once to keep the multipliers busy.
constexpr std::size_t busy_sums = 8;

void copy_inputs(const double* codes, std::size_t count, double* cells) {
#if HWY_TARGET == HWY_AVX3
    // A vector load would wait for the one code, which has just been stored.
    if (count == 1) return hn::Store(hn::IfThenElseZero(hn::FirstN(d, 1), hn::Set(d, *codes)), d, cells);
    for (std::size_t i = 0; i < count; i += lanes) {
        const auto wanted = hn::FirstN(d, std::min(lanes, count - i));
        hn::Store(hn::MaskedLoad(wanted, d, codes + i), d, cells + i);
    }
#else
    std::copy_n(codes, count, cells);
#endif
}

/// Lists the columns that are not 0 in every lane, as many of a ReLU layer's are.
template <std::size_t Lanes>
HWY_INLINE void list_live_columns(const Job& job, Cells& cells) {
    const double* const codes = cells.wide.data();
    const std::size_t parity = cells.parity;
    Strand* const first = cells.live_columns.data();
    Strand* end = first;
#pragma GCC unroll 4
    for (const Strand& column : job.columns) {
        const double* const code = codes + column.cell[parity] * Lanes;
        std::memcpy(end, &column, sizeof column);
        if constexpr (Lanes == 1) {
            end += std::bit_cast<std::uint64_t>(*code) != 0 ? 1 : 0;
        } else {
            Vector any = hn::Load(d, code);
            SATLIN_UNROLLED
            for (std::size_t i = lanes; i < Lanes; i += lanes)
                any = hn::Or(any, hn::Load(d, code + i));
            end += hn::AllTrue(d, hn::Eq(any, hn::Zero(d))) ? 0 : 1;
        }
    }
    cells.live_count = end - first;
}

/// What a list by row has for the vector at this index among a group's values.
template <std::size_t Lanes>
HWY_INLINE Vector by_row(const double* list, std::size_t index) {
    return Lanes == 1 ? hn::Load(d, list + index) : hn::Set(d, list[index / Lanes]);
}

HWY_NOINLINE void add_doubts(Cells& cells, Vector reach, std::size_t first) {
    HWY_ALIGN double reaches[lanes];
    hn::Store(reach, d, reaches);
    for (std::size_t i = 0; i < lanes; ++i) {
        if (reaches[i] >= 1) cells.doubts.push_back(first + i);
    }
}

/// Notes the doubts of sums that seldom have any. For each vector, `doubt` points to its first
/// row's doubt, and `first` numbers its first lane.
template <std::size_t Lanes, std::size_t Count, typename Doubt, typename First>
HWY_INLINE void find_doubts(const Job& job, Cells& cells, const Vector (&fractions)[Count],
                            const Doubt& doubt, const First& first) {
    if (!job.has_doubts) return;
    Vector reaches[Count];
    Vector largest = hn::Zero(d);
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < Count; ++i) {
        reaches[i] = hn::Add(fractions[i], by_row<Lanes>(doubt(i), 0));
        largest = hn::Max(largest, reaches[i]);
    }
    if (HWY_LIKELY(is_certain(d, largest, 1))) return;
    Vector kept[Count];
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < Count; ++i) kept[i] = reaches[i];
    for (std::size_t i = 0; i < Count; ++i) add_doubts(cells, kept[i], first(i));
}

/// Whether the rows are so many that skipping repays the list.
HWY_INLINE bool skips_zeros(const Job& job) {
    return job.groups.size() > 1 || job.groups.front().rows > busy_sums / 2 * lanes;
}

/// Some vectors of rows of one sequence.
struct RowTile {
    static constexpr std::size_t parts = group_rows / lanes;

    template <std::size_t Count>
    static HWY_INLINE void add(Vector (&sums)[Count], const double* weights, std::size_t stride,
                               Vector code) {
        SATLIN_UNROLLED
        for (std::size_t v = 0; v < Count; ++v) {
            const Vector weight = hn::Load(d, weights + v / parts * stride + v % parts * lanes);
            sums[v] = hn::MulAdd(code, weight, sums[v]);
        }
    }

    template <std::size_t Count>
    static void run(const Job& job, Cells& cells, std::size_t first) {
        const Group* const groups = &job.groups[first / parts];
        const std::size_t row = first % parts * lanes;
        const std::size_t stride = job.stride;
        const std::size_t parity = cells.parity;
        const double* const weights = job.weights.data() + first / parts * stride + row;
        double* const codes = cells.wide.data();
        // Few vectors take turns at the columns in several sets, so that they wait less.
        constexpr std::size_t sets = std::min<std::size_t>(busy_sums / Count, 4);
        Vector sums[sets][Count];
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < sets * Count; ++i) {
            sums[i / Count][i % Count] =
                i < Count ? hn::Load(d, groups[i / parts].biases + row + i % parts * lanes)
                          : hn::Zero(d);
        }
        const bool skips = skips_zeros(job);
        const Strand* term = skips ? cells.live_columns.data() : job.columns.data();
        const Strand* const end = term + (skips ? cells.live_count : job.columns.size());
        while (term != end) {
            SATLIN_UNROLLED
            for (std::size_t set = 0; set < sets; ++set) {
                add(sums[set], weights + term->weights, stride,
                    hn::Set(d, codes[term->cell[parity]]));
                if (++term == end) break;
            }
        }
        for (const Strand& diagonal : job.diagonals) {
            const double* const sources = codes + diagonal.cell[parity] + first * lanes;
            SATLIN_UNROLLED
            for (std::size_t v = 0; v < Count; ++v) {
                const double* const own = weights + v / parts * stride + v % parts * lanes;
                sums[0][v] = hn::MulAdd(hn::LoadU(d, sources + v * lanes),
                                        hn::Load(d, own + diagonal.weights), sums[0][v]);
            }
        }
        SATLIN_UNROLLED
        for (std::size_t v = 0; v < Count; ++v) {
            SATLIN_UNROLLED
            for (std::size_t set = 1; set < sets; ++set)
                sums[0][v] = hn::Add(sums[0][v], sums[set][v]);
            const Group& group = groups[v / parts];
            const std::size_t at = row + v % parts * lanes;
            sums[0][v] = store_code(d, sums[0][v], hn::Load(d, group.tops + at),
                                    codes + group.first[parity] + at);
        }
        find_doubts<1>(
            job, cells, sums[0],
            [=](std::size_t v) { return groups[v / parts].doubts + row + v % parts * lanes; },
            [first](std::size_t v) { return (first + v) * lanes; });
    }
};

using Tiles = Tiling<RowTile, busy_sums, lanes>;

void run_skipping(const Job& job, Cells& cells, std::size_t first) {
    list_live_columns<1>(job, cells);
    Tiles::run(job, cells, first);
}

/// A tile of a batch is some rows of `side` vectors of sequences, and about fills the registers.
constexpr std::size_t side = 4;
constexpr std::size_t tile_rows = lanes == 8 ? 4 : 2;

HWY_INLINE void add_to_row(Vector* sums, double weight, const Vector (&codes)[side]) {
    SATLIN_UNROLLED
    for (std::size_t v = 0; v < side; ++v)
        sums[v] = hn::MulAdd(hn::Set(d, weight), codes[v], sums[v]);
}

HWY_INLINE void load_side(const double* cell, Vector (&codes)[side]) {
    SATLIN_UNROLLED
    for (std::size_t v = 0; v < side; ++v) codes[v] = hn::Load(d, cell + v * lanes);
}

HWY_INLINE void run_batch_tile(const Job& job, Cells& cells, std::size_t first, std::size_t lane) {
    const Group& group = job.groups[first / group_rows];
    const std::size_t row = first % group_rows;
    const std::size_t parity = cells.parity;
    const double* const weights = job.weights.data() + first / group_rows * job.stride + row;
    double* const codes = cells.wide.data() + lane;
    Vector sums[tile_rows * side];
    Vector sources[side];
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < tile_rows * side; ++i)
        sums[i] = hn::Set(d, group.biases[row + i / side]);
    for (const Strand& column : std::span(cells.live_columns.data(), cells.live_count)) {
        load_side(codes + column.cell[parity] * batch_lanes, sources);
        SATLIN_UNROLLED
        for (std::size_t r = 0; r < tile_rows; ++r)
            add_to_row(sums + r * side, weights[column.weights + r], sources);
    }
    for (const Strand& diagonal : job.diagonals) {
        SATLIN_UNROLLED
        for (std::size_t r = 0; r < tile_rows; ++r) {
            load_side(codes + (diagonal.cell[parity] + first + r) * batch_lanes, sources);
            add_to_row(sums + r * side, weights[diagonal.weights + r], sources);
        }
    }
    double* const results = codes + (group.first[parity] + row) * batch_lanes;
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < tile_rows * side; ++i) {
        sums[i] = store_code(d, sums[i], hn::Set(d, group.tops[row + i / side]),
                             results + i / side * batch_lanes + i % side * lanes);
    }
    find_doubts<batch_lanes>(
        job, cells, sums, [&](std::size_t i) { return group.doubts + row + i / side; },
        [=](std::size_t i) { return (first + i / side) * batch_lanes + lane + i % side * lanes; });
}

void run_batch(const Job& job, Cells& cells, std::size_t /*first*/) {
    list_live_columns<batch_lanes>(job, cells);
    for (std::size_t lane = 0; lane < batch_lanes; lane += side * lanes) {
        for (std::size_t g = 0; g < job.groups.size(); ++g) {
            for (std::size_t row = 0; row < job.groups[g].rows; row += tile_rows)
                run_batch_tile(job, cells, g * group_rows + row, lane);
        }
    }
}

std::array<JobKernel, 2> kernels_for(const Job& job) {
    return {skips_zeros(job) ? run_skipping : Tiles::kernel(job), run_batch};
}

template <std::size_t Lanes>
void product(const Job& job, Cells& cells, std::size_t /*first*/) {
    double* const codes = cells.wide.data();
    for (std::size_t g = 0; g < job.groups.size(); ++g) {
        const Group& group = job.groups[g];
        const double* const left =
            codes + (job.diagonals[0].cell[cells.parity] + g * group_rows) * Lanes;
        const double* const right =
            codes + (job.diagonals[1].cell[cells.parity] + g * group_rows) * Lanes;
        double* const results = codes + group.first[cells.parity] * Lanes;
        for (std::size_t i = 0, end = group.rows * Lanes; i < end; i += lanes) {
            const Vector scaled =
                hn::Mul(hn::LoadU(d, left + i), by_row<Lanes>(&job.weights[g * group_rows], i));
            const Vector total =
                hn::MulAdd(scaled, hn::LoadU(d, right + i), by_row<Lanes>(group.biases, i));
            hn::Store(hn::Floor(total), d, results + i);
        }
    }
}

/// The segment of a curve's table that each lane is in.
class Segments {
public:
    static constexpr hn::RebindToSigned<decltype(d)> indices{};

    HWY_INLINE Segments(const double* table, hn::Vec<decltype(indices)> index)
        : table_(table), index_(index) {
#if HWY_TARGET == HWY_AVX3
        HWY_ALIGN std::int64_t at[lanes];
        hn::Store(index, indices, at);
        const hn::Half<decltype(d)> half;
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < lanes / 2; ++i) {
            pairs_[i] = hn::Combine(d, hn::LoadU(half, table + at[2 * i + 1]),
                                    hn::LoadU(half, table + at[2 * i]));
        }
#endif
    }

    HWY_INLINE Vector coefficients(int power) const {
#if HWY_TARGET == HWY_AVX3
        // Picking from whole segments is quicker than a gather for each power.
        if (power < 4) {
            const __m512i picks = _mm512_add_epi64(_mm512_set_epi64(12, 8, 4, 0, 12, 8, 4, 0),
                                                   _mm512_set1_epi64(power));
            return hn::ConcatUpperLower(
                d, Vector{_mm512_permutex2var_pd(pairs_[2].raw, picks, pairs_[3].raw)},
                Vector{_mm512_permutex2var_pd(pairs_[0].raw, picks, pairs_[1].raw)});
        }
#endif
        return hn::GatherIndex(d, table_ + power, index_);
    }

private:
    const double* table_;
    hn::Vec<decltype(indices)> index_;
#if HWY_TARGET == HWY_AVX3
    /// Each has the first four coefficients of two lanes.
    Vector pairs_[lanes / 2];
#endif
};

/// CurveTable::code, for one group whose products all fit doubles.
template <std::size_t Lanes>
void curve(const Job& job, Cells& cells, std::size_t /*first*/) {
    constexpr auto indices = Segments::indices;
    // A whole number that is added to this shows in the low bits.
    const Vector lift = hn::Set(d, 0x1p52);
    const Group& group = job.groups.front();
    double* const codes = cells.wide.data() + group.first[cells.parity] * Lanes;
    for (std::size_t i = 0, end = group.rows * Lanes; i < end; i += lanes) {
        const Vector place = hn::Mul(hn::Load(d, codes + i), by_row<Lanes>(job.weights.data(), i));
        const Vector segment = hn::Floor(place);
        const Vector first =
            hn::MulAdd(segment, hn::Set(d, job.degree + 1), by_row<Lanes>(group.biases, i));
        const auto index =
            hn::Xor(hn::BitCast(indices, hn::Add(first, lift)), hn::BitCast(indices, lift));
        const Segments segments(job.coefficients.data(), index);
        Vector offset = hn::Sub(place, segment);
        Vector value = segments.coefficients(job.degree);
        for (int power = job.degree - 1; power >= 0; --power) {
            if (power == 0) offset = hn::Mul(offset, by_row<Lanes>(&job.weights[group_rows], i));
            value = hn::Add(segments.coefficients(power),
                            hn::Floor(hn::MulAdd(value, offset, hn::Set(d, 0.5))));
        }
        store_code(d, value, by_row<Lanes>(group.tops, i), codes + i);
    }
}
