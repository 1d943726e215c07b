// Blocks of 16-bit codes and weights. One instruction multiplies eight pairs and adds each pair's
// products, which is four times the work of one on doubles.

/// Each pair has `Lanes` values, as each cell has.
template <std::size_t Lanes>
struct Pairs {
    HWY_ALIGN std::int32_t codes[max_pairs * Lanes];
    /// A bit for each pair that is not 0 in all lanes.
    std::uint64_t nonzero[max_pairs / 64];
};

#if HWY_TARGET == HWY_AVX2

constexpr hn::Full256<std::int32_t> d32;
constexpr hn::Half<decltype(d32)> half32;
using Ints = hn::Vec<decltype(d32)>;
using Quad = hn::Vec<decltype(half32)>;

/// The gains put each code in its half. The low one is lifted, so as not to borrow from the other.
HWY_INLINE Quad paired(Vector low, Vector low_gain, Vector high, Vector high_gain) {
    const Vector both = hn::MulAdd(high, high_gain, hn::MulAdd(low, low_gain, hn::Set(d, 0x8000)));
    return hn::Xor(Quad{_mm256_cvttpd_epi32(both.raw)}, hn::Set(half32, 0x8000));
}

HWY_INLINE void add_products(Ints left, Ints right, Ints& sum) {
    // With an intrinsic, the compiler copies each sum on every turn of the loop.
    asm("vpaddd %1, %0, %0" : "+x"(sum.raw) : "x"(_mm256_madd_epi16(left.raw, right.raw)));
}

HWY_INLINE Vector widened(Ints sums, std::size_t half) {
    return hn::PromoteTo(d, half == 0 ? hn::LowerHalf(sums) : hn::UpperHalf(half32, sums));
}

/// Makes four pairs, and returns a bit for each that is not 0.
HWY_INLINE std::uint64_t pair_up(const PairedQuads& quads, const double* now, std::size_t first,
                                 Pairs<1>& pairs) {
    const Quad codes = paired(hn::Load(d, now + quads.cells[0]), hn::LoadU(d, quads.gains[0]),
                              hn::Load(d, now + quads.cells[1]), hn::LoadU(d, quads.gains[1]));
    hn::Store(codes, half32, pairs.codes + first);
    std::uint8_t zeros[8] = {};
    hn::StoreMaskBits(half32, hn::Eq(codes, hn::Zero(half32)), zeros);
    return zeros[0] ^ 15U;
}

HWY_INLINE std::uint64_t pair_up(const PairedQuads& quads, const double* now, std::size_t first,
                                 Pairs<batch_lanes>& pairs) {
    const double* const low = now + quads.cells[0] * batch_lanes;
    const double* const high = now + quads.cells[1] * batch_lanes;
    std::uint64_t nonzero = 0;
    for (std::size_t i = 0; i < quad; ++i) {
        const Vector low_gain = hn::Set(d, quads.gains[0][i]);
        const Vector high_gain = hn::Set(d, quads.gains[1][i]);
        Quad any = hn::Zero(half32);
        SATLIN_UNROLLED
        for (std::size_t v = 0; v < batch_lanes; v += lanes) {
            const std::size_t at = i * batch_lanes + v;
            const Quad codes =
                paired(hn::Load(d, low + at), low_gain, hn::Load(d, high + at), high_gain);
            hn::Store(codes, half32, pairs.codes + first * batch_lanes + at);
            any = hn::Or(any, codes);
        }
        nonzero |= std::uint64_t{!hn::AllTrue(half32, hn::Eq(any, hn::Zero(half32)))} << i;
    }
    return nonzero;
}

template <std::size_t Lanes>
HWY_INLINE void make_pairs(const DenseLayout& layout, const double* now, Pairs<Lanes>& pairs) {
    std::size_t first = 0;
    std::uint64_t nonzero = 0;
    for (const PairedQuads& quads : layout.paired_quads) {
        if (first % 64 == 0) nonzero = 0;
        nonzero |= pair_up(quads, now, first, pairs) << first % 64;
        pairs.nonzero[first / 64] = nonzero;
        first += quad;
    }
}

/// For one sequence.
template <std::size_t Quads>
HWY_INLINE void add_paired(const PairedWeights& block, const Pairs<1>& pairs,
                           Vector (&totals)[Quads][1]) {
    constexpr std::size_t height = paired_height(Quads * quad);
    const std::int16_t* const columns = block.weights.data();
    for (const auto [first, read] : block.runs) {
        Ints sums[height / 8];
        SATLIN_UNROLLED
        for (Ints& sum : sums) sum = hn::Zero(d32);
        for (std::uint64_t left = read & pairs.nonzero[first / 64]; left != 0; left &= left - 1) {
            const std::size_t pair = first + std::countr_zero(left);
            const std::int16_t* const weights = columns + (pair - block.first_pair) * 2 * height;
            const Ints codes = hn::Set(d32, pairs.codes[pair]);
            SATLIN_UNROLLED
            for (std::size_t i = 0; i < height / 8; ++i) {
                const auto column = hn::Load(hn::Full256<std::int16_t>(), weights + 16 * i);
                add_products(codes, hn::BitCast(d32, column), sums[i]);
            }
        }
        SATLIN_UNROLLED
        for (std::size_t q = 0; q < Quads; ++q) {
            totals[q][0] = hn::MulAdd(widened(sums[q / 2], q % 2),
                                      hn::Load(d, &block.scales[q * quad]), totals[q][0]);
        }
    }
}

/// For a batch, from this row on.
template <std::size_t Rows>
HWY_INLINE void add_paired(const PairedWeights& block, const Pairs<batch_lanes>& pairs,
                           std::size_t row, Vector (&totals)[Rows][batch_lanes / lanes]) {
    const std::size_t height = paired_height(block.scales.size());
    const std::int16_t* const columns = block.weights.data() + 2 * row;
    for (const auto [first, read] : block.runs) {
        Ints sums[Rows][2];
        SATLIN_UNROLLED
        for (auto& sum : sums) sum[0] = sum[1] = hn::Zero(d32);
        for (std::uint64_t left = read & pairs.nonzero[first / 64]; left != 0; left &= left - 1) {
            const std::size_t pair = first + std::countr_zero(left);
            const std::int16_t* const weights = columns + (pair - block.first_pair) * 2 * height;
            const Ints early = hn::Load(d32, pairs.codes + pair * batch_lanes);
            const Ints late = hn::Load(d32, pairs.codes + pair * batch_lanes + 8);
            SATLIN_UNROLLED
            for (std::size_t r = 0; r < Rows; ++r) {
                std::int32_t both = 0;
                std::memcpy(&both, weights + 2 * r, sizeof both);
                add_products(early, hn::Set(d32, both), sums[r][0]);
                add_products(late, hn::Set(d32, both), sums[r][1]);
            }
        }
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < Rows * 4; ++i) {
            Vector& total = totals[i / 4][i % 4];
            total = hn::MulAdd(widened(sums[i / 4][i % 4 / 2], i % 2),
                               hn::Set(d, block.scales[row + i / 4]), total);
        }
    }
}

#endif
