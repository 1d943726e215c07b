// Ticks of a cascade. What a section reads from earlier ones is known ahead, so there a vector
// holds neighbouring ticks. For feedback it holds neighbouring sections, each behind the last.

constexpr hn::CappedTag<double, 4> d;
constexpr std::size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;

bool run_forward(const Section& section, double certain, std::size_t ticks, double* series) {
    constexpr std::size_t run = 4;
    const Vector bias = hn::Set(d, section.biases[0]);
    const Vector top = hn::Set(d, section.tops[0]);
    double* const results = series + section.series[0] + 1;
    Vector fraction = hn::Zero(d);
    for (std::size_t t = 0; t < ticks; t += run * lanes) {
        Vector sums[run] = {bias, bias, bias, bias};
        for (const Section::Tap& tap : section.taps) {
            const Vector weight = hn::Set(d, tap.weights[0]);
            const double* const codes = series + tap.series + t;
            SATLIN_UNROLLED
            for (std::size_t v = 0; v < run; ++v)
                sums[v] = hn::MulAdd(weight, hn::LoadU(d, codes + v * lanes), sums[v]);
        }
        SATLIN_UNROLLED
        for (std::size_t v = 0; v < run; ++v)
            fraction = hn::Max(fraction, store_code(d, sums[v], top, results + t + v * lanes));
    }
    return is_certain(d, fraction, certain);
}

HWY_INLINE void transpose([[maybe_unused]] Vector (&square)[lanes]) {
#if HWY_TARGET != HWY_SCALAR
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < lanes; i += 2) {
        const Vector lower = hn::InterleaveLower(d, square[i], square[i + 1]);
        square[i + 1] = hn::InterleaveUpper(d, square[i], square[i + 1]);
        square[i] = lower;
    }
    SATLIN_UNROLLED
    for (std::size_t i = 0; i + 2 < lanes; ++i) {
        const Vector lower = hn::ConcatLowerLower(d, square[i + 2], square[i]);
        square[i + 2] = hn::ConcatUpperUpper(d, square[i + 2], square[i]);
        square[i] = lower;
    }
#endif
}

/// Up to a vector of sections. A lane computes rubbish before its first tick and after its last,
/// which lands in the margins of its series.
class Wave {
public:
    Wave(const Section* sections, std::size_t count, double* series)
        : sections_(sections), count_(count), series_(series) {
        for (auto& taps : taps_) {
            for (Tap& tap : taps) tap = {{}, series};
        }
        for (std::size_t lane = 0; lane < count; ++lane) {
            const Section& section = sections[lane];
            for (std::size_t i = 0; i < 4; ++i)
                feedback_[i / 2][i % 2][lane] = section.feedback[i / 2][i % 2];
            starts_[0][lane] = series[section.series[0]];
            starts_[1][lane] = section.tops[1] > 0 ? series[section.series[1]] : 0;
            add_taps(lane);
            keeps_second_ |= section.keeps_second;
            is_plain_ &= section.stays_in_range;
        }
    }

    bool run(double certain, std::size_t ticks) {
        std::size_t started = 0;
        std::size_t ended = 0;
        for (std::size_t step = 0; ended < count_;) {
            const std::size_t end = ended * section_lag + ticks;
            const bool starts = started < count_ && started * section_lag < end;
            const std::size_t until = starts ? started * section_lag : end;
            if (!is_plain_) {
                advance<Work::all>(step, until);
            } else if (certain < 1) {
                advance<Work::rounded>(step, until);
            } else {
                advance<Work::exact>(step, until);
            }
            step = until;
            if (starts) {
                start(started++);
            } else if (!finish(ended++, certain, ticks)) {
                return false;
            }
        }
        return true;
    }

private:
    /// Plain sections need no watch on their range, and exact sums none on their floors.
    enum class Work : std::uint8_t { all, rounded, exact };

    /// In a filter, a section reads the input and one neuron of each earlier section. So many taps
    /// are written out, and any others are looped over.
    struct Tap {
        double weights[2];
        const double* codes;
    };

    double* at_step_zero(std::size_t lane, std::size_t series) const {
        return series_ + series - lane * section_lag;
    }

    void add_taps(std::size_t lane) {
        const Section& section = sections_[lane];
        const std::size_t near = std::min(lane + 1, section.taps.size());
        for (std::size_t i = 0; i < near; ++i) {
            const Section::Tap& tap = section.taps[i];
            taps_[lane][i] = {{tap.weights[0], tap.weights[1]}, at_step_zero(lane, tap.series)};
        }
        more_taps_[lane] = std::span(section.taps).subspan(near);
        has_more_taps_ |= !more_taps_[lane].empty();
        for (std::size_t i = 0; i < 2; ++i) {
            biases_[i][lane] = section.biases[i];
            results_[i][lane] = at_step_zero(lane, section.series[i]) + 1;
        }
    }

    void start(std::size_t lane) {
        fractions_[lane] = least_[lane] = 0;
        for (std::size_t i = 0; i < 2; ++i) {
            series_[sections_[lane].series[i]] = codes_[i][lane] = starts_[i][lane];
            most_[i][lane] = 0;
        }
    }

    bool finish(std::size_t lane, double certain, std::size_t ticks) {
        const Section& section = sections_[lane];
        series_[section.series[1] + ticks] = codes_[1][lane];
        return fractions_[lane] < certain && least_[lane] >= 0 &&
               most_[0][lane] <= section.tops[0] && most_[1][lane] <= section.tops[1];
    }

    HWY_INLINE void drive_more(std::size_t step, Vector (&first)[lanes],
                               Vector (&second)[lanes]) const {
        SATLIN_UNROLLED
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            for (const Section::Tap& tap : more_taps_[lane]) {
                const Vector codes = hn::LoadU(d, at_step_zero(lane, tap.series) + step);
                first[lane] = hn::MulAdd(codes, hn::Set(d, tap.weights[0]), first[lane]);
                second[lane] = hn::MulAdd(codes, hn::Set(d, tap.weights[1]), second[lane]);
            }
        }
    }

    /// The sums of a vector of ticks, but for feedback. Each comes back as a vector of lanes.
    HWY_INLINE void drive(std::size_t step, Vector (&first)[lanes], Vector (&second)[lanes]) const {
        SATLIN_UNROLLED
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            first[lane] = hn::Set(d, biases_[0][lane]);
            second[lane] = hn::Set(d, biases_[1][lane]);
            SATLIN_UNROLLED
            for (std::size_t i = 0; i <= lane; ++i) {
                const Tap& tap = taps_[lane][i];
                const Vector codes = hn::LoadU(d, tap.codes + step);
                first[lane] = hn::MulAdd(codes, hn::Set(d, tap.weights[0]), first[lane]);
                second[lane] = hn::MulAdd(codes, hn::Set(d, tap.weights[1]), second[lane]);
            }
        }
        if (has_more_taps_) drive_more(step, first, second);
        transpose(first);
        transpose(second);
    }

    HWY_INLINE void keep(std::size_t step, std::size_t neuron, Vector (&codes)[lanes]) const {
        transpose(codes);
        SATLIN_UNROLLED
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            if (lane < count_) hn::StoreU(codes[lane], d, results_[neuron][lane] + step);
        }
    }

    /// The next tick waits for this, and an addition is quicker than a second fused multiply.
    HWY_INLINE Vector fed_back(std::size_t neuron, Vector a, Vector b, Vector driven) const {
        Vector from_b = hn::Mul(hn::Load(d, feedback_[neuron][1]), b);
#if SATLIN_AVX
        // Otherwise the compiler fuses it after all.
        asm("" : "+x"(from_b.raw));
#endif
        return hn::Add(hn::MulAdd(hn::Load(d, feedback_[neuron][0]), a, driven), from_b);
    }

    template <Work Does>
    void advance(std::size_t step, std::size_t until) {
        Vector a = hn::Load(d, codes_[0]);
        Vector b = hn::Load(d, codes_[1]);
        Vector fraction = hn::Load(d, fractions_);
        Vector least = hn::Load(d, least_);
        Vector most_a = hn::Load(d, most_[0]);
        Vector most_b = hn::Load(d, most_[1]);
        for (; step < until; step += lanes) {
            Vector first[lanes];
            Vector second[lanes];
            drive(step, first, second);
            SATLIN_UNROLLED
            for (std::size_t t = 0; t < lanes; ++t) {
                const Vector sum_a = fed_back(0, a, b, first[t]);
                const Vector sum_b = fed_back(1, a, b, second[t]);
                first[t] = a = hn::Floor(sum_a);
                second[t] = b = hn::Floor(sum_b);
                if (Does == Work::exact) continue;
                fraction = hn::Max(fraction, hn::Max(hn::Sub(sum_a, a), hn::Sub(sum_b, b)));
                if (Does == Work::rounded) continue;
                least = hn::Min(least, hn::Min(a, b));
                most_a = hn::Max(most_a, a);
                most_b = hn::Max(most_b, b);
            }
            keep(step, 0, first);
            if (keeps_second_) keep(step, 1, second);
        }
        hn::Store(a, d, codes_[0]);
        hn::Store(b, d, codes_[1]);
        hn::Store(fraction, d, fractions_);
        hn::Store(least, d, least_);
        hn::Store(most_a, d, most_[0]);
        hn::Store(most_b, d, most_[1]);
    }

    // By lane.
    Tap taps_[lanes][lanes];
    std::span<const Section::Tap> more_taps_[lanes];
    // By neuron of the section, and then by lane.
    double* results_[2][lanes] = {};
    HWY_ALIGN double biases_[2][lanes] = {};
    HWY_ALIGN double feedback_[2][2][lanes] = {};
    HWY_ALIGN double starts_[2][lanes] = {};
    HWY_ALIGN double codes_[2][lanes] = {};
    HWY_ALIGN double most_[2][lanes] = {};
    HWY_ALIGN double least_[lanes] = {};
    HWY_ALIGN double fractions_[lanes] = {};
    const Section* sections_;
    std::size_t count_;
    double* series_;
    bool has_more_taps_ = false;
    bool keeps_second_ = false;
    /// As in a proved filter: nothing is clamped.
    bool is_plain_ = true;
};

bool run_feedback(const Section* sections, std::size_t count, double certain, std::size_t ticks,
                  double* series) {
    for (std::size_t first = 0; first < count; first += lanes) {
        if (!Wave(sections + first, std::min(lanes, count - first), series).run(certain, ticks))
            return false;
    }
    return true;
}

void transpose_codes(const double* from, std::size_t from_stride, double* to, std::size_t to_stride,
                     std::size_t rows, std::size_t columns) {
    if (rows % lanes != 0 || columns % lanes != 0) {
        for (std::size_t i = 0; i < rows * columns; ++i)
            to[i % columns * to_stride + i / columns] =
                from[i / columns * from_stride + i % columns];
        return;
    }
    for (std::size_t row = 0; row < rows; row += lanes) {
        for (std::size_t column = 0; column < columns; column += lanes) {
            Vector square[lanes];
            SATLIN_UNROLLED
            for (std::size_t i = 0; i < lanes; ++i)
                square[i] = hn::LoadU(d, from + (row + i) * from_stride + column);
            transpose(square);
            SATLIN_UNROLLED
            for (std::size_t i = 0; i < lanes; ++i)
                hn::StoreU(square[i], d, to + (column + i) * to_stride + row);
        }
    }
}

/// In a batch a vector holds neighbouring sequences, so that no tick waits for the one before.
template <bool HasFeedback, bool IsExact>
bool batch_section(const Section& section, double certain, std::size_t ticks, double* series) {
    constexpr hn::CappedTag<double, 8> full;
    constexpr std::size_t width = hn::MaxLanes(full);
    constexpr std::size_t side = width == 8 ? 4 : 2;
    constexpr std::size_t rows = HasFeedback ? 2 : 1;
    auto fraction = hn::Zero(full);
    for (double* first = series; first < series + batch_lanes; first += side * width) {
        hn::Vec<decltype(full)> codes[rows][side], sums[rows][side];
        SATLIN_UNROLLED
        for (std::size_t i = 0; i < rows * side; ++i)
            codes[i / side][i % side] =
                hn::Load(full, first + section.series[i / side] + i % side * width);
        for (double* now = first; now < first + ticks * batch_lanes; now += batch_lanes) {
            SATLIN_UNROLLED
            for (std::size_t i = 0; i < rows * side; ++i)
                sums[i / side][i % side] = hn::Set(full, section.biases[i / side]);
            for (const Section::Tap& tap : section.taps) {
                SATLIN_UNROLLED
                for (std::size_t i = 0; i < rows * side; ++i) {
                    auto& sum = sums[i / side][i % side];
                    sum = hn::MulAdd(hn::Set(full, tap.weights[i / side]),
                                     hn::Load(full, now + tap.series + i % side * width), sum);
                }
            }
            SATLIN_UNROLLED
            for (std::size_t i = 0; i < (HasFeedback ? 4 * side : 0); ++i) {
                auto& sum = sums[i / side % rows][i % side];
                sum = hn::MulAdd(hn::Set(full, section.feedback[i / side % 2][i / side / 2]),
                                 codes[i / side / 2 % rows][i % side], sum);
            }
            auto cut = hn::Zero(full);
            SATLIN_UNROLLED
            for (std::size_t i = 0; i < rows * side; ++i) {
                auto& code = codes[i / side][i % side] = hn::Floor(sums[i / side][i % side]);
                if (!IsExact) cut = hn::Max(cut, hn::Sub(sums[i / side][i % side], code));
                if (!HasFeedback)
                    code = hn::Min(hn::ZeroIfNegative(code), hn::Set(full, section.tops[0]));
                hn::Store(code, full,
                          now + batch_lanes + section.series[i / side] + i % side * width);
            }
            fraction = hn::Max(fraction, cut);
        }
    }
    return is_certain(full, fraction, certain);
}

bool run_batch_section(const Section& section, bool has_feedback, double certain, std::size_t ticks,
                       double* series) {
    const auto run = !has_feedback ? batch_section<false, false>
                     : certain < 1 ? batch_section<true, false>
                                   : batch_section<true, true>;
    return run(section, certain, ticks, series);
}
