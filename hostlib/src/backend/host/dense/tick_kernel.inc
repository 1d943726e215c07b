// A tick of one sequence. A vector holds neighbouring rows, and cells that are 0 are skipped.

HWY_INLINE std::uint64_t nonzero_cells(const Block::Span& span, const double* now) {
    std::uint64_t bits = 0;
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < 64; i += lanes) {
        if (i >= span.cells) break;
        bits |= bits_of(hn::Gt(hn::Load(d, now + span.first + i), hn::Zero(d))) << i;
    }
    return bits & span.read;
}

HWY_INLINE bool is_all_zero(const Block::Span& span, const double* now) {
    Vector any = hn::Zero(d);
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < 64; i += lanes) {
        if (i >= span.cells) break;
        any = hn::Or(any, hn::Load(d, now + span.first + i));
    }
    return hn::AllTrue(d, hn::Eq(any, hn::Zero(d)));
}

constexpr std::size_t large_net_cells = 112;

struct Tick {
    const DenseLayout& layout;
    const double* now;
    double* next;
    Doubts& doubts;
    const Pairs<1>& pairs;

    template <std::size_t Quads>
    HWY_INLINE void start(Vector (&sums)[Quads][1], std::size_t cell) const {
        SATLIN_UNROLLED
        for (std::size_t q = 0; q < Quads; ++q)
            sums[q][0] = hn::Load(d, layout.biases.data() + cell + q * quad);
    }

    template <std::size_t Quads>
    HWY_INLINE void finish(Vector (&sums)[Quads][1], std::size_t cell, double certain) {
        const double* const tops = layout.tops.data() + cell;
        double* const codes = next + cell;
        SATLIN_UNROLLED
        for (std::size_t q = 0; q < Quads; ++q)
            sums[q][0] = store_code(sums[q][0], hn::Load(d, tops + q * quad), codes + q * quad);
        find_doubts(sums, certain, cell, quad, doubts);
    }

    template <std::size_t Quads>
    HWY_NOINLINE void run_quads(const Block& block) {
        for (std::size_t part = 0; part < quad; part += lanes) {
            Vector sums[Quads][1];
            start(sums, block.first + part);
            for (const Block::Span& span : block.spans) {
                // A lone row is usually a flag over watchers, which are all quiet.
                if (Quads == 1 && block.rows == 1 && is_all_zero(span, now)) continue;
                const double* const columns =
                    block.weights.data() + span.first_column * Quads * quad + part;
                const double* const cells = now + span.first;
                for (std::uint64_t left = nonzero_cells(span, now); left != 0; left &= left - 1) {
                    const std::size_t i = std::countr_zero(left);
                    const Vector code = hn::Set(d, cells[i]);
                    const double* const column = columns + i * Quads * quad;
                    SATLIN_UNROLLED
                    for (std::size_t q = 0; q < Quads; ++q)
                        sums[q][0] = hn::MulAdd(code, hn::Load(d, column + q * quad), sums[q][0]);
                }
            }
            finish(sums, block.first + part, block.certain);
        }
    }

#if HWY_TARGET == HWY_AVX2
    template <std::size_t Quads>
    HWY_NOINLINE void run_pairs(const PairedWeights& weights, std::size_t cell) {
        Vector sums[Quads][1];
        start(sums, cell);
        add_paired(weights, pairs, sums);
        finish(sums, cell, 1);
    }
#endif

    template <std::size_t Quads = 1>
    HWY_INLINE void run(const Block& block) {
        if constexpr (Quads * quad < max_block_rows) {
            if (block.rows > Quads * quad) return run<Quads + 1>(block);
        }
#if HWY_TARGET == HWY_AVX2
        if (block.paired) return run_pairs<Quads>(*block.paired, block.first);
#endif
        run_quads<Quads>(block);
    }

    template <typename Iterator>
    HWY_INLINE void run_blocks(Iterator block, Iterator end, Phases phases) {
        for (; block != end; ++block) {
            if ((block->needed & phases) != 0) run(*block);
        }
    }

    /// Quicker than a gather instruction.
    HWY_INLINE Vector gathered(const std::uint32_t* sources) const {
        Vector codes = hn::Set(d, now[sources[0]]);
        SATLIN_UNROLLED
        for (std::size_t i = 1; i < lanes; ++i)
            codes = hn::IfThenElse(hn::FirstN(d, i), codes, hn::Set(d, now[sources[i]]));
        return codes;
    }

    HWY_INLINE void run(const ThinBlock& block) {
        if (block.is_diagonal) return run_diagonal(block);
        const std::size_t height = whole_quads(block.rows);
        const std::size_t size = block.weights.size();
        const double* const weights = block.weights.data();
        const std::uint32_t* const sources = block.sources.data();
        for (std::size_t row = 0; row < height; row += lanes) {
            Vector sum[1][1];
            start(sum, block.first + row);
            for (std::size_t at = row; at < size; at += height)
                sum[0][0] =
                    hn::MulAdd(gathered(sources + at), hn::Load(d, weights + at), sum[0][0]);
            finish(sum, block.first + row, block.certain);
        }
    }

    HWY_INLINE void run_diagonal(const ThinBlock& block) const {
        const double* const weights = block.weights.data();
        const double* const biases = layout.biases.data() + block.first;
        const double* const tops = layout.tops.data() + block.first;
        const double* const sources = now + block.sources.front();
        double* const codes = next + block.first;
        for (std::size_t row = 0, rows = block.rows; row < rows; row += lanes) {
            const Vector sum = hn::MulAdd(hn::LoadU(d, sources + row), hn::Load(d, weights + row),
                                          hn::Load(d, biases + row));
            store_code(sum, hn::Load(d, tops + row), codes + row);
        }
    }
};

void tick(const DenseLayout& layout, Phases phases, const double* now, double* next,
          Doubts& doubts) {
    Pairs<1> pairs;
#if HWY_TARGET == HWY_AVX2
    if ((layout.paired_needed & phases) != 0) make_pairs(layout, now, pairs);
#endif
    Tick work{layout, now, next, doubts, pairs};
    for (const ThinBlock& block : layout.thin_blocks) {
        if ((block.needed & phases) != 0) work.run(block);
    }
    // The two states swap on each tick. Going to and fro finds the last weights still in the cache,
    // which pays only in a large net.
    if (layout.biases.size() >= large_net_cells && std::less<const double*>()(now, next))
        return work.run_blocks(layout.blocks.rbegin(), layout.blocks.rend(), phases);
    work.run_blocks(layout.blocks.begin(), layout.blocks.end(), phases);
}
