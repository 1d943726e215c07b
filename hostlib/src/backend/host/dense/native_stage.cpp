// Each routine writes out the kernel of the same name in narrow_kernels.inc.

#include "backend/host/dense/native_stage.hpp"

#include <algorithm>

#include "backend/host/native_code.hpp"

namespace satlin::host {
namespace {

namespace x86 = asmjit::x86;
using x86::zmm;

/// Past this many vectors of weights, the code would not stay in the processor's cache.
constexpr std::size_t most_native_weights = 3000;

// Registers: the low sums, the high sums, four temporaries, a constant and the latest results.
constexpr std::uint32_t first_high = 2 * tile_groups;
constexpr std::uint32_t first_result = 21;
constexpr auto t0 = zmm(16), t1 = zmm(17), t2 = zmm(18), t3 = zmm(19);
constexpr auto half = zmm(20);

class StageWriter {
public:
    StageWriter(x86::Assembler& code, std::size_t parity) : code_(code), parity_(parity) {
        results_.fill(UINT32_MAX);
    }

    void write(std::span<const Job> jobs) {
        code_.vmovdqa64(half, all(narrow_half * 0x10001));
        code_.mov(x86::eax, 0xaaaaaaaa);
        code_.kmovd(x86::k1, x86::eax);
        for (const Job& job : jobs) {
            for (std::size_t g = 0; g < job.groups.size(); ++g) {
                if (job.kind == Job::Kind::to_narrow) {
                    to_narrow(job, g);
                } else if (job.kind == Job::Kind::narrow_product) {
                    product(job, g);
                } else if (!job.row_cells.empty()) {
                    run_row(job);
                } else if (g % tile_groups == 0) {
                    sums(job, g, std::min<std::size_t>(tile_groups, job.groups.size() - g));
                }
            }
        }
        code_.vzeroupper();
        code_.ret();
        code_.align(asmjit::AlignMode::kData, sizeof(Words));
        code_.bind(pool_);
        code_.embed(constants_.data(), constants_.size() * sizeof(Words));
    }

private:
    using Words = std::array<std::int32_t, group_rows / 2>;

    /// A vector that is kept after the code, with `word(i)` in each lane.
    template <typename Word>
    x86::Mem constant(const Word& word) {
        Words words;
        for (std::size_t i = 0; i < words.size(); ++i)
            words[i] = static_cast<std::int32_t>(word(i));
        const std::size_t index = std::ranges::find(constants_, words) - constants_.begin();
        if (index == constants_.size()) constants_.push_back(words);
        return x86::ptr(pool_, static_cast<int>(index * sizeof(Words)));
    }

    x86::Mem all(std::int64_t word) {
        return constant([word](std::size_t /*lane*/) { return word; });
    }

    /// Data of the jobs. The operand holds until the next call.
    x86::Mem at(const void* data) {
        const auto address = reinterpret_cast<std::intptr_t>(data);
        if (std::abs(address - base_) > INT32_MAX) code_.mov(x86::rdx, base_ = address);
        return x86::ptr(x86::rdx, static_cast<int>(address - base_));
    }

    static x86::Mem cell_at(std::size_t cell) {
        return x86::ptr(x86::rdi, static_cast<int>(2 * cell));
    }

    /// The register that still has these cells, or else `spare` with them loaded.
    x86::Vec cells(std::size_t first, const x86::Vec& spare) {
        const std::size_t kept = std::ranges::find(results_, first) - results_.begin();
        if (kept < results_.size()) return zmm(first_result + kept);
        code_.vmovdqu16(spare, cell_at(first));
        return spare;
    }

    x86::Vec diagonal(const Job& job, std::size_t index, std::size_t g, const x86::Vec& spare) {
        return cells(job.diagonals[index].cell[parity_] + g * group_rows, spare);
    }

    void store(const Group& group, const x86::Vec& value) {
        const std::size_t kept = stored_++ % results_.size();
        results_[kept] = group.first[parity_];
        code_.vmovdqa64(zmm(first_result + kept), value);
        code_.vmovdqa64(cell_at(group.first[parity_]), value);
    }

    void halves_of(const x86::Vec& both, const x86::Vec& even, const x86::Vec& odd) {
        code_.k(x86::k1).vpblendmw(both, even, odd);
    }

    void move_up(const x86::Vec& low, const x86::Vec& high) {
        code_.vpsrad(t3, low, low_bits);
        code_.vpandd(low, low, all((1 << low_bits) - 1));
        code_.vpaddd(high, high, t3);
    }

    /// The low word of the even or odd rows' constants, or all of them if the sums fit it.
    x86::Mem first_low(const Job& job, const Group& group, std::size_t order) {
        return constant([&](std::size_t i) {
            return group.lows[order + i] + (job.fits_word ? group.highs[order + i] << low_bits : 0);
        });
    }

    /// Leaves the result in `low`.
    void dropped(const Job& job, const Group& group, std::size_t order, const x86::Vec& low,
                 const x86::Vec& high) {
        const std::int32_t* const drops = group.drops + order;
        const auto first = [&](std::size_t i) { return std::min(drops[i], low_bits); };
        if (job.fits_word) {
            if (std::ranges::max(group.drops) > 0) code_.vpsravd(low, low, at(drops));
            return;
        }
        code_.vpsllvd(high, high, constant([&](std::size_t i) { return low_bits - first(i); }));
        code_.vpsravd(low, low, constant(first));
        code_.vpaddd(low, low, high);
        if (std::ranges::max(group.drops) > low_bits)
            code_.vpsravd(low, low, constant([&](std::size_t i) { return drops[i] - first(i); }));
    }

    void sums(const Job& job, std::size_t first, std::uint32_t count) {
        const Group* const groups = &job.groups[first];
        const auto add = [&](std::uint32_t i, const x86::Vec& pairs, const Strand& strand) {
            const std::size_t weights = groups[i / 2].weights + strand.weights;
            code_.vpdpwssd(zmm(i), pairs, at(&job.weight_pairs[weights + narrow_order(i % 2)]));
        };
        const auto carry = [&](const Strand& strand) {
            for (std::uint32_t i = 0; strand.carries && !job.fits_word && i < 2 * count; ++i)
                move_up(zmm(i), zmm(first_high + i));
        };
        for (std::uint32_t i = 0; i < 2 * count; ++i) {
            code_.vmovdqa64(zmm(i), first_low(job, groups[i / 2], narrow_order(i % 2)));
            if (!job.fits_word)
                code_.vmovdqa64(zmm(first_high + i), at(groups[i / 2].highs + narrow_order(i % 2)));
        }
        for (const Strand& column : job.columns) {
            carry(column);
            code_.vpbroadcastd(t0, cell_at(column.cell[parity_]));
            for (std::uint32_t i = 0; i < 2 * count; ++i) add(i, t0, column);
        }
        for (std::size_t two = 0; two < job.diagonals.size(); two += 2) {
            carry(job.diagonals[two]);
            for (std::uint32_t v = 0; v < count; ++v) {
                const x86::Vec low = diagonal(job, two, first + v, t0);
                code_.vpsrad(t3, low, 16);
                // A diagonal with no partner stands twice, and the second has no weights.
                const bool is_alone = job.diagonals[two].cell == job.diagonals[two + 1].cell;
                if (!is_alone) {
                    const x86::Vec high = diagonal(job, two + 1, first + v, t1);
                    code_.vpslld(t2, high, 16);
                    halves_of(t2, low, t2);
                    halves_of(t3, t3, high);
                }
                add(2 * v, is_alone ? low : x86::Vec(t2), job.diagonals[two]);
                add(2 * v + 1, t3, job.diagonals[two]);
            }
        }
        for (std::uint32_t i = 0; i < 2 * count; ++i) {
            dropped(job, groups[i / 2], narrow_order(i % 2), zmm(i), zmm(first_high + i));
            if (i % 2 != 0) activate(job, groups[i / 2], zmm(i - 1), zmm(i));
        }
    }

    void sum_of_lanes(const x86::Vec& vector) {
        for (const int order : {0x4e, 0xb1}) {
            code_.vshufi32x4(t3, vector, vector, order);
            code_.vpaddd(vector, vector, t3);
            code_.vpshufd(t3, vector, order);
            code_.vpaddd(vector, vector, t3);
        }
    }

    void run_row(const Job& job) {
        const Group& group = job.groups.front();
        const auto low = zmm(0), high = zmm(1);
        code_.vpxord(low, low, low);
        code_.vpxord(high, high, high);
        for (std::size_t i = 0; i < job.row_cells.size(); ++i) {
            const x86::Vec run = cells(job.row_cells[i][parity_], t0);
            code_.vpdpwssd(low, run, at(&job.row_weights[i * group_rows]));
            if (!job.fits_word) move_up(low, high);
        }
        sum_of_lanes(low);
        code_.vpaddd(low, low, first_low(job, group, 0));
        if (!job.fits_word) {
            sum_of_lanes(high);
            code_.vpaddd(high, high, at(group.highs));
        }
        dropped(job, group, 0, low, high);
        activate(job, group, low, high);
    }

    void activate(const Job& job, const Group& group, const x86::Vec& even, const x86::Vec& odd) {
        constexpr int bits = NarrowCurve::offset_bits;
        const bool is_curve = job.kind == Job::Kind::narrow_curve;
        for (const x86::Vec& each : {even, odd}) {
            code_.vpmaxsd(each, each, all(is_curve ? 0 : -narrow_half));
            code_.vpminsd(each, each,
                          all(is_curve ? (NarrowCurve::segments << bits) - 1 : narrow_half));
        }
        code_.vpslld(t0, odd, 16);
        halves_of(t0, even, t0);
        if (is_curve) curve_at(job.curve.front(), even, odd);
        if (job.kind == Job::Kind::narrow_cut) {
            code_.vpaddw(t0, t0, half);
            code_.vpandd(t0, t0, at(group.kept_bits));
            code_.vpsubw(t0, t0, half);
        }
        store(group, t0);
    }

    /// From the arguments' low halves in t0 to their values there.
    void curve_at(const NarrowCurve& curve, const x86::Vec& even, const x86::Vec& odd) {
        constexpr int bits = NarrowCurve::offset_bits;
        const x86::Vec& segment = even;
        code_.vpsrad(even, even, bits);
        code_.vpslld(odd, odd, 16 - bits);
        halves_of(segment, even, odd);
        code_.vpandd(t0, t0, all(((1 << bits) - 1) * 0x10001L));
        code_.vptestmw(x86::k2, segment, all(2 * group_rows * 0x10001));
        const auto look_up = [&](const x86::Vec& term, std::size_t power) {
            code_.vmovdqa64(term, at(curve.coefficients[power]));
            code_.vpermt2w(term, segment, at(curve.coefficients[power] + group_rows));
            code_.vpermw(t3, segment, at(curve.coefficients[power] + 2 * group_rows));
            code_.k(x86::k2).vpblendmw(term, term, t3);
        };
        look_up(t1, 2);
        code_.vpsllw(odd, t0, 15 - bits);
        code_.vpmulhrsw(t1, t1, odd);
        look_up(t2, 1);
        code_.vpaddw(t1, t1, t2);
        code_.vpmulhrsw(t0, t0, t1);
        look_up(t2, 0);
        code_.vpaddw(t0, t0, t2);
        code_.vpmaxsw(t0, t0, all(std::uint16_t(-narrow_half) * 0x10001L));
        code_.vpminsw(t0, t0, half);
    }

    void product(const Job& job, std::size_t g) {
        code_.vpaddw(t0, half, diagonal(job, 0, g, t0));
        code_.vpaddw(t1, half, diagonal(job, 1, g, t1));
        code_.vpmulhrsw(t0, t0, t1);
        code_.vpabsw(t0, t0);
        code_.vpsubw(t0, t0, half);
        store(job.groups[g], t0);
    }

    void to_narrow(const Job& job, std::size_t g) {
        for (std::size_t row = 0; row < job.groups[g].rows; row += 8) {
            const std::size_t cell = job.diagonals[0].cell[parity_] + g * group_rows + row;
            code_.vmovapd(t1, x86::ptr(x86::rsi, static_cast<int>(8 * cell)));
            code_.vmulpd(t1, t1, at(&job.weights[g * group_rows + row]));
            code_.vcvttpd2dq(x86::ymm(t1.id()), t1);
            code_.vpmovdw(x86::xmm(row == 0 ? t0.id() : t1.id()), x86::ymm(t1.id()));
            if (row > 0) code_.vinserti32x4(t0, t0, x86::xmm(t1.id()), row / 8);
        }
        code_.vpsubw(t0, t0, half);
        store(job.groups[g], t0);
    }

    x86::Assembler& code_;
    std::size_t parity_;
    asmjit::Label pool_ = code_.newLabel();
    std::vector<Words> constants_;
    /// What rdx holds.
    std::intptr_t base_ = INTPTR_MIN / 2;
    /// By register: the first of the cells that it has.
    std::array<std::uint32_t, 32 - first_result> results_ = {};
    std::size_t stored_ = 0;
};

}  // namespace

NativeStage::NativeStage(std::span<const Job> jobs) {
    std::size_t weights = 0;
    for (const Job& job : jobs) {
        if (job.kind < Job::Kind::narrow_clamp || job.kind > Job::Kind::to_narrow) return;
        weights += 8 * job.groups.size() +
                   (job.row_cells.empty() ? job.weight_pairs.size() / 16 : job.row_cells.size());
    }
    if (jobs.empty() || weights > most_native_weights) return;
    for (std::size_t parity = 0; parity < code_.size(); ++parity)
        code_[parity] =
            assemble([&](x86::Assembler& code) { StageWriter(code, parity).write(jobs); });
}

}  // namespace satlin::host
