// A tick of a batch. A vector holds one cell of neighbouring sequences, and cells that are 0 in all
// of them are skipped.

/// The vectors of a cell that are worked on at once. With three rows they fill the registers.
constexpr std::size_t side = 4;

struct BatchTick {
    const DenseLayout& layout;
    Phases phases;
    const double* now;
    double* next;
    /// The first of the sequences that `now` and `next` point to.
    std::size_t lane;
    Doubts& doubts;
    const Pairs<batch_lanes>& pairs;

    template <std::size_t Rows>
    HWY_INLINE void start(Vector (&sums)[Rows][side], std::size_t cell) const {
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < Rows * side; ++i)
            sums[i / side][i % side] = hn::Set(d, layout.biases[cell + i / side]);
    }

    template <std::size_t Rows>
    static HWY_INLINE void add(Vector (&sums)[Rows][side], const double* weights,
                               const double* codes) {
        Vector factors[Rows];
        SATLIN_UNROLLED
        for (std::size_t r = 0; r < Rows; ++r) factors[r] = hn::Set(d, weights[r]);
        SATLIN_UNROLLED
        for (std::size_t v = 0; v < side; ++v) {
            Vector code = hn::Load(d, codes + v * lanes);
#if HWY_TARGET == HWY_AVX2
            // Otherwise the compiler loads it again for each row.
            asm("" : "+x"(code.raw));
#endif
            SATLIN_UNROLLED
            for (std::size_t r = 0; r < Rows; ++r)
                sums[r][v] = hn::MulAdd(factors[r], code, sums[r][v]);
        }
    }

    template <std::size_t Rows>
    HWY_INLINE void finish(Vector (&sums)[Rows][side], std::size_t cell, double certain) {
        const double* const tops = layout.tops.data() + cell;
        double* const codes = next + cell * batch_lanes;
        SATLIN_UNROLLED
        for (std::size_t r = 0; r < Rows; ++r) {
            const Vector top = hn::Set(d, tops[r]);
            SATLIN_UNROLLED
            for (std::size_t v = 0; v < side; ++v)
                sums[r][v] = store_code(sums[r][v], top, codes + r * batch_lanes + v * lanes);
        }
        find_doubts(sums, certain, cell * batch_lanes + lane, batch_lanes, doubts);
    }

    /// Where a column's weights and its cell's codes are.
    struct Column {
        std::uint32_t weights;
        std::uint32_t codes;
    };

    /// Lists the columns whose cells are not all 0, and returns the end of the list.
    HWY_INLINE Column* list_columns(const Block& block, Column* end) const {
        const std::size_t height = whole_quads(block.rows);
        for (const Block::Span& span : block.spans) {
            for (std::uint64_t left = span.read; left != 0; left &= left - 1) {
                const std::size_t i = std::countr_zero(left);
                const std::size_t at = (span.first + i) * batch_lanes;
                Vector any = hn::Load(d, now + at);
                SATLIN_UNROLLED
                for (std::size_t v = 1; v < side; ++v)
                    any = hn::Or(any, hn::Load(d, now + at + v * lanes));
                *end = {static_cast<std::uint32_t>((span.first_column + i) * height),
                        static_cast<std::uint32_t>(at)};
                end += hn::AllTrue(d, hn::Eq(any, hn::Zero(d))) ? 0 : 1;
            }
        }
        return end;
    }

    template <std::size_t Rows>
    HWY_INLINE bool is_needed(std::size_t cell) const {
        Phases needed = 0;
        SATLIN_UNROLLED
        for (std::size_t r = 0; r < Rows; ++r) needed |= layout.needed[cell + r];
        return (needed & phases) != 0;
    }

#if HWY_TARGET == HWY_AVX2
    HWY_NOINLINE void run_pairs(const Block& block, const PairedWeights& weights) {
        for (std::size_t row = 0; row < block.rows; row += quad) {
            if (!is_needed<quad>(block.first + row)) continue;
            Vector sums[quad][side];
            start(sums, block.first + row);
            add_paired(weights, pairs, row, sums);
            finish(sums, block.first + row, 1);
        }
    }
#endif

    template <std::size_t Rows>
    HWY_INLINE void run_rows(const Block& block, std::size_t row, const Column* column,
                             const Column* end) {
        if (!is_needed<Rows>(block.first + row)) return;
        const double* const weights = block.weights.data() + row;
        Vector sums[Rows][side];
        start(sums, block.first + row);
        for (; column != end; ++column) add(sums, weights + column->weights, now + column->codes);
        finish(sums, block.first + row, block.certain);
    }

    HWY_NOINLINE void run(const Block& block) {
#if HWY_TARGET == HWY_AVX2
        if (block.paired) return run_pairs(block, *block.paired);
#endif
        Column columns[max_block_columns];
        const Column* const end = list_columns(block, columns);
        std::size_t row = 0;
        // Two pairs are quicker than three rows and one.
        for (; row + 3 <= block.rows && row + 4 != block.rows; row += 3)
            run_rows<3>(block, row, columns, end);
        for (; row + 2 <= block.rows; row += 2) run_rows<2>(block, row, columns, end);
        if (row < block.rows) run_rows<1>(block, row, columns, end);
    }

    HWY_INLINE void run_diagonal(const ThinBlock& block) const {
        const double* const weights = block.weights.data();
        const double* const biases = layout.biases.data() + block.first;
        const double* const tops = layout.tops.data() + block.first;
        const double* sources = now + block.sources.front() * batch_lanes;
        double* codes = next + block.first * batch_lanes;
        for (std::size_t row = 0, rows = block.rows; row < rows; ++row) {
            const Vector weight = hn::Set(d, weights[row]);
            const Vector bias = hn::Set(d, biases[row]);
            const Vector top = hn::Set(d, tops[row]);
            SATLIN_UNROLLED
            for (std::size_t at = 0; at < side * lanes; at += lanes)
                store_code(hn::MulAdd(hn::Load(d, sources + at), weight, bias), top, codes + at);
            sources += batch_lanes;
            codes += batch_lanes;
        }
    }

    HWY_INLINE void run(const ThinBlock& block) {
        if (block.is_diagonal) return run_diagonal(block);
        const std::size_t height = whole_quads(block.rows);
        const std::size_t size = block.weights.size();
        for (std::size_t row = 0; row < block.rows; ++row) {
            Vector sums[1][side];
            start(sums, block.first + row);
            for (std::size_t at = row; at < size; at += height)
                add(sums, &block.weights[at], now + block.sources[at] * batch_lanes);
            finish(sums, block.first + row, block.certain);
        }
    }
};

void tick_batch(const DenseLayout& layout, Phases phases, const double* now, double* next,
                Doubts& doubts) {
    Pairs<batch_lanes> pairs;
#if HWY_TARGET == HWY_AVX2
    if ((layout.paired_needed & phases) != 0) make_pairs(layout, now, pairs);
#endif
    for (std::size_t lane = 0; lane < batch_lanes; lane += side * lanes) {
        BatchTick part{layout, phases, now + lane, next + lane, lane, doubts, pairs};
        for (const Block& block : layout.blocks) {
            if ((block.needed & phases) != 0) part.run(block);
        }
        for (const ThinBlock& block : layout.thin_blocks) {
            if ((block.needed & phases) != 0) part.run(block);
        }
    }
}
