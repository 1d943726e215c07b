// Highway compiles this file once for each instruction set. Only its headers are used, since
// loading its library costs every run of the program several milliseconds.

#include "backend/host/dense/kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#define HWY_DISABLE_PCLMUL_AES
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
    (HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/host/dense/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Arrays of vectors stay in registers only if every loop over them is written out.
#define SATLIN_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace satlin::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, quad> d;
constexpr std::size_t lanes = hn::MaxLanes(d);
using Vector = hn::Vec<decltype(d)>;

/// Stores the code for a sum, and returns the fraction that was cut.
HWY_INLINE Vector store_code(Vector sum, Vector top, double* code) {
    const Vector whole = hn::Floor(sum);
    hn::StoreU(hn::Min(hn::Max(whole, hn::Zero(d)), top), d, code);
    return hn::Sub(sum, whole);
}

HWY_INLINE std::uint64_t bits_of(hn::Mask<decltype(d)> mask) {
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(d, mask, bits);
    return bits[0];
}

/// A bit for each lane whose floor is in doubt.
HWY_INLINE unsigned doubtful(Vector fraction, double certain) {
    return bits_of(hn::Ge(fraction, hn::Set(d, certain)));
}

HWY_NOINLINE void add_doubts(unsigned bits, std::size_t first, Doubts& doubts) {
    for (; bits != 0; bits &= bits - 1) doubts.push_back(first + std::countr_zero(bits));
}

/// Looks for doubts in rows of vectors, which seldom have any. Rows are `stride` places apart.
template <std::size_t Rows, std::size_t Side>
HWY_INLINE void find_doubts(const Vector (&fractions)[Rows][Side], double certain,
                            std::size_t first, std::size_t stride, Doubts& doubts) {
    if (certain == 1) return;
    Vector largest = fractions[0][0];
    SATLIN_UNROLLED
    for (std::size_t i = 1; i < Rows * Side; ++i)
        largest = hn::Max(largest, fractions[i / Side][i % Side]);
    if (HWY_LIKELY(doubtful(largest, certain) == 0)) return;
    std::uint64_t bits = 0;
    SATLIN_UNROLLED
    for (std::size_t i = 0; i < Rows * Side; ++i)
        bits |= std::uint64_t{doubtful(fractions[i / Side][i % Side], certain)} << (i * lanes);
    for (std::size_t row = 0; row < Rows; ++row, bits >>= Side * lanes)
        add_doubts(bits % (1U << Side * lanes), first + row * stride, doubts);
}

#include "backend/host/dense/pair_kernel.inc"
// The others use it.
#include "backend/host/dense/batch_kernel.inc"
#include "backend/host/dense/sample_kernels.inc"
#include "backend/host/dense/section_kernels.inc"
#include "backend/host/dense/tick_kernel.inc"

constexpr Kernels kernels{lanes,        tick,          tick_batch,   run_forward,  run_feedback,
                          admit<float>, admit<double>, scale<float>, scale<double>};

}  // namespace satlin::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace satlin::host {

const std::vector<Kernels>& supported_kernels() {
    static const std::vector<Kernels> supported = [] {
        std::vector<Kernels> found;
#if HWY_TARGETS & HWY_AVX2
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
            __builtin_cpu_supports("bmi2")) {
            found.push_back(N_AVX2::kernels);
        }
#endif
#if HWY_TARGETS & HWY_SSE4
        if (__builtin_cpu_supports("sse4.2")) found.push_back(N_SSE4::kernels);
#endif
        found.push_back(HWY_STATIC_DISPATCH(kernels));
        return found;
    }();
    return supported;
}

}  // namespace satlin::host
#endif
