// Jobs on 16-bit cells. For one sequence a vector holds neighbouring rows, and in a batch it holds
// one row of neighbouring sequences. Its even lanes have one vector of 32-bit sums, and its odd
// lanes another.

constexpr hn::CappedTag<std::int16_t, group_rows> d;
constexpr hn::RebindToUnsigned<decltype(d)> unsigned_d;
constexpr hn::Repartition<std::int32_t, decltype(d)> d32;
constexpr std::size_t lanes = hn::MaxLanes(d);
/// The vectors in a group, or in a cell of a batch.
constexpr std::size_t parts = group_rows / lanes;
using Shorts = hn::Vec<decltype(d)>;
using Ints = hn::Vec<decltype(d32)>;

/// With their even and odd sums, this many vectors keep the multipliers busy.
constexpr std::size_t tile_vectors = tile_groups;

/// Adds both products of each pair.
HWY_INLINE void add_products(Ints left, Ints right, Ints& sum) {
    // With intrinsics, GCC copies each sum on every turn of the loop.
#if SATLIN_VNNI
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "vm"(right.raw));
#elif HWY_TARGET == HWY_AVX2
    asm("vpaddd %1, %0, %0" : "+x"(sum.raw) : "x"(_mm256_madd_epi16(left.raw, right.raw)));
#else
    Ints rest = hn::Zero(d32);
    const Ints most = hn::ReorderWidenMulAccumulate(d32, hn::BitCast(d, left),
                                                    hn::BitCast(d, right), hn::Zero(d32), rest);
    sum = hn::Add(sum, hn::RearrangeToOddPlusEven(most, rest));
#endif
}

HWY_INLINE void move_up(Ints& low, Ints& high) {
    high = hn::Add(high, hn::ShiftRight<low_bits>(low));
    low = hn::And(low, hn::Set(d32, (1 << low_bits) - 1));
}

/// (high * 2^16 + low) >> drop.
HWY_INLINE Ints dropped(Ints low, Ints high, Ints drop) {
    const Ints all = hn::Set(d32, low_bits);
    const Ints first = hn::Min(drop, all);
    return hn::Add(high << hn::Sub(all, first), low >> first) >> hn::Sub(drop, first);
}

/// The low halves of `even` and the high halves of `odd`.
HWY_INLINE Shorts halves_of(Ints even, Ints odd) {
    return hn::OddEven(hn::BitCast(d, odd), hn::BitCast(d, even));
}

/// Pairs up two vectors: their even lanes, and their odd lanes.
HWY_INLINE void pair_up(const std::int16_t* first, const std::int16_t* second, Ints (&pairs)[2]) {
    const Ints low = hn::BitCast(d32, hn::LoadU(d, first));
    const Ints high = hn::BitCast(d32, hn::LoadU(d, second));
    pairs[0] = hn::BitCast(d32, halves_of(low, hn::ShiftLeft<16>(high)));
    pairs[1] = hn::BitCast(d32, halves_of(hn::ShiftRight<16>(low), high));
}

HWY_INLINE Ints clamped(Ints value, std::int32_t low, std::int32_t high) {
    return hn::Min(hn::Max(value, hn::Set(d32, low)), hn::Set(d32, high));
}

/// Both words of each lane's segment.
HWY_INLINE void look_up(const NarrowCurve& curve, Ints segments, Ints (&words)[2]) {
#if HWY_TARGET == HWY_AVX2
    // Plain loads are quicker than gathers, if the compiler is made to leave the indices in memory.
    HWY_ALIGN std::uint32_t at[8];
    hn::Store(segments, d32, reinterpret_cast<std::int32_t*>(at));
    asm("" : "+m"(at));
    __m256 both[8];
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < 8; ++i) {
        std::int64_t entry = 0;
        std::memcpy(&entry, curve.words[at[i]], sizeof entry);
        both[i] = _mm256_castsi256_ps(_mm256_set1_epi64x(entry));
    }
    __m256 fours[2];
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < 2; ++i) {
        const __m256* const from = both + 2 * i;
        fours[i] = _mm256_blend_ps(_mm256_blend_ps(from[0], from[1], 0x0c),
                                   _mm256_blend_ps(from[4], from[5], 0xc0), 0xf0);
    }
    words[0].raw = _mm256_castps_si256(_mm256_shuffle_ps(fours[0], fours[1], 0x88));
    words[1].raw = _mm256_castps_si256(_mm256_shuffle_ps(fours[0], fours[1], 0xdd));
#else
    words[0] = hn::GatherIndex(d32, &curve.words[0][0], hn::Add(segments, segments));
    words[1] = hn::GatherIndex(d32, &curve.words[0][1], hn::Add(segments, segments));
#endif
}

/// CurveTable::code, of arguments that count from the table's first.
HWY_INLINE Shorts curve_at(const NarrowCurve& curve, Ints even, Ints odd) {
    constexpr int bits = NarrowCurve::offset_bits;
    even = clamped(even, 0, (NarrowCurve::segments << bits) - 1);
    odd = clamped(odd, 0, (NarrowCurve::segments << bits) - 1);
    const Shorts offset =
        hn::And(halves_of(even, hn::ShiftLeft<16>(odd)), hn::Set(d, (1 << bits) - 1));
    Shorts terms[3];
#if HWY_TARGET == HWY_AVX3
    const Shorts segment = halves_of(hn::ShiftRight<bits>(even), hn::ShiftLeft<16 - bits>(odd));
    const auto is_late = hn::Gt(segment, hn::Set(d, 2 * lanes - 1));
    SATLIN_UNROLLED
    for (std::size_t power = 0; power < 3; ++power) {
        const std::int16_t* const table = curve.coefficients[power];
        const __m512i early = _mm512_permutex2var_epi16(hn::Load(d, table).raw, segment.raw,
                                                        hn::Load(d, table + lanes).raw);
        const __m512i late =
            _mm512_permutexvar_epi16(segment.raw, hn::Load(d, table + 2 * lanes).raw);
        terms[power] = hn::IfThenElse(is_late, Shorts{late}, Shorts{early});
    }
#else
    Ints evens[2];
    Ints odds[2];
    look_up(curve, hn::ShiftRight<bits>(even), evens);
    look_up(curve, hn::ShiftRight<bits>(odd), odds);
    terms[0] = halves_of(evens[0], hn::ShiftLeft<16>(odds[0]));
    terms[1] = halves_of(evens[1], hn::ShiftLeft<16>(odds[1]));
    terms[2] = halves_of(hn::ShiftRight<16>(evens[1]), odds[1]);
#endif
    const Shorts slope =
        hn::Add(terms[1], hn::MulFixedPoint15(terms[2], hn::ShiftLeft<15 - bits>(offset)));
    const Shorts value = hn::Add(terms[0], hn::MulFixedPoint15(slope, offset));
    return hn::Min(hn::Max(value, hn::Set(d, -narrow_half)), hn::Set(d, narrow_half));
}

/// What a job makes of its sums, once their low bits are dropped.
template <Job::Kind Kind>
HWY_INLINE Shorts activated(const Job& job, Ints even, Ints odd, Shorts kept_bits) {
    if constexpr (Kind == Job::Kind::narrow_curve) return curve_at(job.curve.front(), even, odd);
    const Shorts value = halves_of(clamped(even, -narrow_half, narrow_half),
                                   hn::ShiftLeft<16>(clamped(odd, -narrow_half, narrow_half)));
    if constexpr (Kind == Job::Kind::narrow_clamp) return value;
    const Shorts half = hn::Set(d, narrow_half);
    return hn::Sub(hn::And(hn::Add(value, half), kept_bits), half);
}

/// A few vectors of results. For one sequence they start at the job's `first` vector. In a batch
/// they are the rows from `first` on, of the sequences from `lane` on.
template <std::size_t Lanes, Job::Kind Kind, std::size_t Count>
class Sums {
public:
    HWY_INLINE Sums(const Job& job, Cells& cells, std::size_t first, std::size_t lane)
        : job_(job),
          parity_(cells.parity),
          first_(Lanes == 1 ? first * lanes : first),
          row_(Lanes == 1 ? 0 : first % group_rows),
          groups_(&job.groups[first_ / group_rows]),
          weights_(job.weight_pairs.data() + groups_->weights),
          codes_(cells.narrow.data() + lane),
          pairs_(cells.column_pairs.data() + lane / 2) {
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < 2 * Count; ++i) {
            highs_[i] = by_row(group(i / 2).highs, i);
            lows_[i] = by_row(group(i / 2).lows, i);
        }
    }

    HWY_INLINE void run() {
        Ints pairs[2];
        const std::int32_t* paired = pairs_;
        for (const Strand& column : job_.columns) {
            if constexpr (Lanes == 1) {
                std::int32_t pair = 0;
                std::memcpy(&pair, codes_ + column.cell[parity_], sizeof pair);
                pairs[0] = pairs[1] = hn::Set(d32, pair);
            } else {
                pairs[0] = hn::Load(d32, paired);
                pairs[1] = hn::Load(d32, paired + group_rows / 2);
                paired += batch_lanes;
            }
            if (column.carries) carry();
            SATLIN_UNROLLED
            for (std::size_t v = 0; v < Count; ++v) add(v, column, pairs);
        }
        const Strand* const end = job_.diagonals.data() + job_.diagonals.size();
        for (const Strand* two = job_.diagonals.data(); two != end; two += 2) {
            if (two->carries) carry();
            if (Lanes > 1 && is_unused(*two)) continue;
            SATLIN_UNROLLED
            for (std::size_t v = 0; v < Count; ++v) {
                pair_up(source(two[0], v), source(two[1], v), pairs);
                add(v, *two, pairs);
            }
        }
        SATLIN_UNROLLED
        for (std::size_t v = 0; v < Count; ++v) {
            const std::size_t row = Lanes == 1 ? v % parts * lanes : row_ + v;
            const std::uint16_t* const kept = group(v).kept_bits + row;
            const Shorts kept_bits = hn::BitCast(
                d, Lanes == 1 ? hn::Load(unsigned_d, kept) : hn::Set(unsigned_d, *kept));
            hn::Store(activated<Kind>(job_, total(2 * v), total(2 * v + 1), kept_bits), d,
                      codes_ + (group(v).first[parity_] + row) * Lanes);
        }
    }

private:
    HWY_INLINE const Group& group(std::size_t v) const {
        return groups_[Lanes == 1 ? v / parts : 0];
    }

    /// What a list in `narrow_order` has for the even (2v) or odd (2v + 1) lanes of vector v.
    HWY_INLINE Ints by_row(const std::int32_t* list, std::size_t i) const {
        if constexpr (Lanes > 1) return hn::Set(d32, list[row_ / 2 + narrow_order(i / 2)]);
        return hn::Load(d32, list + narrow_order(i / 2 % parts * lanes + i % 2));
    }

    HWY_INLINE const std::int16_t* source(const Strand& diagonal, std::size_t v) const {
        return codes_ + (diagonal.cell[parity_] + first_ + (Lanes == 1 ? v * lanes : v)) * Lanes;
    }

    /// Rows that skip some of their sources' layer have many diagonals, with few rows on each.
    HWY_INLINE bool is_unused(const Strand& strand) const {
        std::int32_t any = 0;
        SATLIN_UNROLLED
        for (std::size_t v = 0; v < Count; ++v)
            any |= weights_[strand.weights + row_ / 2 + narrow_order(v)];
        return any == 0;
    }

    HWY_INLINE void add(std::size_t v, const Strand& term, const Ints (&pairs)[2]) {
        const std::int32_t* const own = weights_ + (Lanes == 1 ? v / parts * group_rows : 0);
        add_products(pairs[0], by_row(own + term.weights, 2 * v), lows_[2 * v]);
        add_products(pairs[1], by_row(own + term.weights, 2 * v + 1), lows_[2 * v + 1]);
    }

    HWY_INLINE Ints total(std::size_t i) const {
        return dropped(lows_[i], highs_[i], by_row(group(i / 2).drops, i));
    }

    HWY_INLINE void carry() {
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < 2 * Count; ++i) move_up(lows_[i], highs_[i]);
    }

    const Job& job_;
    std::size_t parity_;
    /// The first row, in the job and in its group.
    std::size_t first_;
    std::size_t row_;
    const Group* groups_;
    const std::int32_t* weights_;
    std::int16_t* codes_;
    const std::int32_t* pairs_;
    Ints highs_[2 * Count];
    Ints lows_[2 * Count];
};

template <Job::Kind Kind>
struct RowTile {
    template <std::size_t Count>
    static void run(const Job& job, Cells& cells, std::size_t first) {
        Sums<1, Kind, Count>(job, cells, first, 0).run();
    }
};

/// A lone row of one sequence, with a vector of its terms at a time.
template <Job::Kind Kind>
void run_row(const Job& job, Cells& cells, std::size_t /*first*/) {
    const Group& group = job.groups.front();
    std::int16_t* const codes = cells.narrow.data();
    const std::int16_t* weights = job.row_weights.data();
    Ints high = hn::Zero(d32);
    Ints low = hn::Zero(d32);
    for (const Place& run : job.row_cells) {
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < group_rows; i += lanes, weights += lanes) {
            add_products(hn::BitCast(d32, hn::Load(d, codes + run[cells.parity] + i)),
                         hn::BitCast(d32, hn::Load(d, weights)), low);
            move_up(low, high);
        }
    }
    low = hn::Add(hn::SumOfLanes(d32, low), hn::Set(d32, group.lows[0]));
    high = hn::Add(hn::SumOfLanes(d32, high), hn::Set(d32, group.highs[0]));
    high = dropped(low, high, hn::Set(d32, group.drops[0]));
    const Shorts kept_bits = hn::BitCast(d, hn::Load(unsigned_d, group.kept_bits));
    hn::Store(activated<Kind>(job, high, high, kept_bits), d, codes + group.first[cells.parity]);
}

template <Job::Kind Kind>
void run_batch(const Job& job, Cells& cells, std::size_t /*first*/) {
    for (std::size_t lane = 0; lane < batch_lanes; lane += lanes) {
        std::int32_t* paired = cells.column_pairs.data() + lane / 2;
        for (const Strand& column : job.columns) {
            const std::int16_t* const codes =
                cells.narrow.data() + column.cell[cells.parity] * batch_lanes + lane;
            Ints pairs[2];
            pair_up(codes, codes + batch_lanes, pairs);
            hn::Store(pairs[0], d32, paired);
            hn::Store(pairs[1], d32, paired + group_rows / 2);
            paired += batch_lanes;
        }
        for (std::size_t g = 0; g < job.groups.size(); ++g) {
            std::size_t row = 0;
            // With 32 registers, a longer tile hides the wait for each carry.
            constexpr std::size_t tall = lanes == group_rows ? 2 * tile_vectors : tile_vectors;
            for (; job.columns.size() >= tall && row + tall <= job.groups[g].rows; row += tall)
                Sums<batch_lanes, Kind, tall>(job, cells, g * group_rows + row, lane).run();
            for (; row < job.groups[g].rows; row += tile_vectors)
                Sums<batch_lanes, Kind, tile_vectors>(job, cells, g * group_rows + row, lane).run();
        }
    }
}

template <Job::Kind Kind>
std::array<JobKernel, 2> kernels_for(const Job& job) {
    using Tiles = Tiling<RowTile<Kind>, tile_vectors, lanes>;
    return {job.row_cells.empty() ? Tiles::kernel(job) : run_row<Kind>, run_batch<Kind>};
}

template <std::size_t Lanes>
void product(const Job& job, Cells& cells, std::size_t /*first*/) {
    const Shorts half = hn::Set(d, narrow_half);
    const std::size_t parity = cells.parity;
    std::int16_t* const codes = cells.narrow.data();
    const std::int16_t* left = codes + job.diagonals[0].cell[parity] * Lanes;
    const std::int16_t* right = codes + job.diagonals[1].cell[parity] * Lanes;
    for (const Group& group : job.groups) {
        std::int16_t* const results = codes + group.first[parity] * Lanes;
        for (std::size_t i = 0, end = group.rows * Lanes; i < end; i += lanes) {
            // A factor of 1 wraps to -1, which only turns the sign. Arm saturates on two such.
            const Shorts a = hn::LoadU(d, left + i);
            const Shorts b = hn::LoadU(d, right + i);
            const Shorts rounded = hn::MulFixedPoint15(hn::Add(a, half), hn::Add(b, half));
            const Shorts value = hn::Sub(hn::Abs(rounded), half);
            hn::Store(SATLIN_AVX ? value : hn::IfThenElse(hn::Eq(a, half), b, value), d,
                      results + i);
        }
        left += group_rows * Lanes;
        right += group_rows * Lanes;
    }
}

/// The compiler makes vectors of the inner loop.
template <std::size_t Lanes, typename From, typename To>
HWY_INLINE void convert(const Job& job, std::size_t parity, const From* from, To* to) {
    for (std::size_t g = 0; g < job.groups.size(); ++g) {
        for (std::size_t row = 0; row < (Lanes == 1 ? 1 : job.groups[g].rows); ++row) {
            const double* HWY_RESTRICT gains = &job.weights[g * group_rows + row];
            const From* HWY_RESTRICT sources =
                from + (job.diagonals[0].cell[parity] + g * group_rows + row) * Lanes;
            To results[group_rows];
            for (std::size_t i = 0; i < group_rows; ++i) {
                const double gain = gains[Lanes == 1 ? i : 0];
                if constexpr (std::is_same_v<To, double>) {
                    results[i] = (sources[i] + narrow_half) * gain;
                } else {
                    results[i] = static_cast<To>(static_cast<int>(sources[i] * gain) - narrow_half);
                }
            }
            std::memcpy(to + (job.groups[g].first[parity] + row) * Lanes, results, sizeof results);
        }
    }
}

template <std::size_t Lanes>
void to_wide(const Job& job, Cells& cells, std::size_t /*first*/) {
    convert<Lanes>(job, cells.parity, cells.narrow.data(), cells.wide.data());
}

template <std::size_t Lanes>
void to_narrow(const Job& job, Cells& cells, std::size_t /*first*/) {
    convert<Lanes>(job, cells.parity, cells.wide.data(), cells.narrow.data());
}
