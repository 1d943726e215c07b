// Highway compiles this file once for each instruction set. Only its headers are used, since
// loading its library costs every run of the program several milliseconds.

#include "backend/host/dense/kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#define HWY_DISABLE_PCLMUL_AES
#ifndef HWY_DISABLED_TARGETS
// The targets that extend AVX-512 have the lower bits.
#define HWY_DISABLED_TARGETS \
    ((HWY_AVX3 - 1) | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/host/dense/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Arrays of vectors stay in registers only if every loop over them is written out.
#define SATLIN_UNROLLED _Pragma("GCC unroll 16")
#define SATLIN_AVX (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3)
// It is looked for when the program starts, unless all of it is compiled for AVX-512.
#undef SATLIN_VNNI
#if HWY_TARGET == HWY_AVX3 && (HWY_STATIC_TARGET != HWY_AVX3 || defined(__AVX512VNNI__))
#define SATLIN_VNNI true
#else
#define SATLIN_VNNI false
#endif

HWY_BEFORE_NAMESPACE();
namespace satlin::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Stores the code for a sum, and returns the fraction that was cut. That is 0 above the clamp and
/// negative below it, where a small error does not change the code.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> store_code(Tag tag, hn::Vec<Tag> sum, hn::Vec<Tag> top, double* code) {
    const auto capped = hn::Min(sum, top);
    const auto whole = hn::Max(hn::Floor(capped), hn::Zero(tag));
    hn::StoreU(whole, tag, code);
    return hn::Sub(capped, whole);
}

template <typename Tag>
HWY_INLINE bool is_certain(Tag tag, hn::Vec<Tag> fraction, double certain) {
    return hn::AllTrue(tag, hn::Lt(fraction, hn::Set(tag, certain)));
}

/// Runs a job on one sequence, in tiles of up to `Most` vectors of `Rows` rows each.
template <typename Tile, std::size_t Most, std::size_t Rows>
struct Tiling {
    static constexpr auto by_size = []<std::size_t... Less>(std::index_sequence<Less...>) {
        return std::array<JobKernel, Most>{&Tile::template run<Less + 1>...};
    }
    (std::make_index_sequence<Most>());

    static std::size_t vectors(const Job& job) {
        return ((job.groups.size() - 1) * group_rows + job.groups.back().rows + Rows - 1) / Rows;
    }

    /// Odd ticks go backwards, and so start on the weights that are still in the cache.
    static void run(const Job& job, Cells& cells, std::size_t /*first*/) {
        const std::size_t count = vectors(job);
        for (std::size_t i = 0, tiles = (count + Most - 1) / Most; i < tiles; ++i) {
            const std::size_t first = (cells.parity == 0 ? i : tiles - 1 - i) * Most;
            by_size[std::min(Most, count - first) - 1](job, cells, first);
        }
    }

    static JobKernel kernel(const Job& job) {
        return vectors(job) <= Most ? by_size[vectors(job) - 1] : run;
    }
};

namespace sections {
#include "backend/host/dense/section_kernels.inc"
}

namespace wide {
#include "backend/host/dense/wide_kernels.inc"
// This uses its vectors.
#include "backend/host/dense/sample_kernels.inc"
}  // namespace wide

#if HWY_TARGET != HWY_SCALAR
namespace narrow {
#include "backend/host/dense/narrow_kernels.inc"
}
#endif

std::array<JobKernel, 2> kernels_for(const Job& job) {
    using enum Job::Kind;
    switch (job.kind) {
        case wide_sum:
            return wide::kernels_for(job);
        case wide_curve:
            return {wide::curve<1>, wide::curve<batch_lanes>};
        case wide_product:
            return {wide::product<1>, wide::product<batch_lanes>};
#if HWY_TARGET != HWY_SCALAR
        case narrow_clamp:
            return narrow::kernels_for<narrow_clamp>(job);
        case narrow_cut:
            return narrow::kernels_for<narrow_cut>(job);
        case narrow_curve:
            return narrow::kernels_for<narrow_curve>(job);
        case narrow_product:
            return {narrow::product<1>, narrow::product<batch_lanes>};
        case to_wide:
            return {narrow::to_wide<1>, narrow::to_wide<batch_lanes>};
        case to_narrow:
            return {narrow::to_narrow<1>, narrow::to_narrow<batch_lanes>};
#endif
        default:
            return {};
    }
}

constexpr Kernels kernels(std::string_view name) {
    return {name,
            HWY_TARGET != HWY_SCALAR,
            SATLIN_VNNI,
            kernels_for,
            wide::copy_inputs,
            sections::run_forward,
            sections::run_feedback,
            sections::run_batch_section,
            sections::transpose_codes,
            wide::admit<float>,
            wide::admit<double>,
            wide::scale<float>,
            wide::scale<double>};
}

}  // namespace satlin::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace satlin::host {

const std::vector<Kernels>& supported_kernels() {
    static const std::vector<Kernels> supported = [] {
        std::vector<Kernels> found;
#if HWY_TARGETS & HWY_AVX3
        // Every processor with VNNI has the parts of AVX-512 that Highway uses.
        if (constexpr Kernels avx512 = N_AVX3::kernels("AVX-512");
            __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw")) {
            found.push_back(avx512);
        }
#endif
#if HWY_TARGETS & HWY_AVX2
        if (constexpr Kernels avx2 = N_AVX2::kernels("AVX2"); __builtin_cpu_supports("avx2") &&
                                                              __builtin_cpu_supports("fma") &&
                                                              __builtin_cpu_supports("bmi2")) {
            found.push_back(avx2);
        }
#endif
#if HWY_TARGETS & HWY_SSE4
        if (constexpr Kernels sse4 = N_SSE4::kernels("SSE4"); __builtin_cpu_supports("sse4.2"))
            found.push_back(sse4);
#endif
        found.push_back(HWY_STATIC_DISPATCH(kernels)("baseline"));
        return found;
    }();
    return supported;
}

}  // namespace satlin::host
#endif
