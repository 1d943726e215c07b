/* What every net that satlin emits as C has in common. C99, with no heap and no floating point. */
#ifndef SATLIN_NET_H
#define SATLIN_NET_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    SATLIN_RUNNING,
    SATLIN_HALTED,
    /* A stack or neuron is full. The tick was not taken, and none will be until a reset. */
    SATLIN_OUT_OF_SPACE,
    /* An input is outside the range that the widths were proved for. The tick was not taken, unless
       by a call on a block, which clamps the input. */
    SATLIN_BAD_INPUT,
    /* The tick would have divided by zero. It was not taken, and none will be until a reset. */
    SATLIN_ZERO_DENOMINATOR,
    /* The guarantee holds for no more ticks. This one was not taken, and none will be until a
       reset. */
    SATLIN_PAST_HORIZON
} satlin_status;

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define SATLIN_INLINE static inline __attribute__((always_inline))
#else
#define SATLIN_INLINE static inline
#endif

/* The cores that have kernels in assembly. Every kernel has plain C with the same results. */
#if defined(__GNUC__) && defined(__ARMEL__) && defined(__ARM_ARCH_7EM__)
#define SATLIN_ARMV7EM
#elif defined(__GNUC__) && defined(__ARMEL__) && defined(__ARM_ARCH_6M__)
#define SATLIN_ARMV6M
#endif

/* Hides how a variable was made, so that the compiler neither makes it again nor branches on it. */
#ifdef __GNUC__
#define SATLIN_SETTLE(variable) __asm__("" : "+r"(variable))
#else
#define SATLIN_SETTLE(variable) (void)(variable)
#endif

/* A clamp, and the same with no branch. */
#define SATLIN_LIMITS(bits, type)                                                            \
    SATLIN_INLINE type satlin_limit##bits(type x, type low, type high) {                     \
        x = x < low ? low : x;                                                               \
        return x > high ? high : x;                                                          \
    }                                                                                        \
    /* All ones if a < b. */                                                                 \
    SATLIN_INLINE int32_t satlin_below##bits(type a, type b) {                               \
        const type difference = (type)((u##type)a - (u##type)b);                             \
        int32_t top = (int32_t)((difference ^ ((a ^ b) & (difference ^ a))) >> ((bits)-32)); \
        SATLIN_SETTLE(top);                                                                  \
        top >>= 31;                                                                          \
        SATLIN_SETTLE(top);                                                                  \
        return top;                                                                          \
    }                                                                                        \
    SATLIN_INLINE type satlin_mask##bits(type x, type low, type high) {                      \
        x ^= (x ^ low) & satlin_below##bits(x, low);                                         \
        return x ^ ((x ^ high) & satlin_below##bits(high, x));                               \
    }

SATLIN_LIMITS(32, int32_t)
SATLIN_LIMITS(64, int64_t)

/* x >> k clamped to 0 and 2^n - 1, to -2^n and 2^n - 1, and to 0 and 2^n, for constants k and n.
 * GCC seldom finds these instructions in a long function. As `volatile` they also keep it from
 * interleaving so many units that it runs out of registers. */
#ifdef SATLIN_ARMV7EM
/* clang-format off */
#define SATLIN_SATURATE(text, x, n)                                                   \
    __extension__({                                                                   \
        int32_t satlin_result = (x);                                                  \
        __asm__ volatile(text : "=r"(satlin_result) : "r"(satlin_result), "n"(n));    \
        satlin_result;                                                                \
    })
#define SATLIN_SHIFTED(op, k) \
    ".if " #k "\n" op ", asr #" #k "\n.else\n" op "\n.endif\n"
#define SATLIN_BELOW_POWER(x, k, n) SATLIN_SATURATE(SATLIN_SHIFTED("usat %0, %2, %1", k), x, n)
#define SATLIN_WITHIN_POWER(x, k, n) SATLIN_SATURATE(SATLIN_SHIFTED("ssat %0, %2 + 1, %1", k), x, n)
#define SATLIN_UP_TO_POWER(x, k, n)                                                   \
    __extension__({                                                                   \
        int32_t satlin_result, satlin_over;                                           \
        __asm__ volatile(SATLIN_SHIFTED("usat %1, %3 + 1, %2", k)                     \
                         "usat %0, %3, %1; add %0, %0, %1, lsr %3"                    \
                         : "=&r"(satlin_result), "=r"(satlin_over) : "r"(x), "n"(n)); \
        satlin_result;                                                                \
    })
/* clang-format on */
#else
#define SATLIN_BELOW_POWER(x, k, n) satlin_limit32((x) >> (k), 0, (INT32_C(1) << (n)) - 1)
#define SATLIN_WITHIN_POWER(x, k, n) \
    satlin_limit32((x) >> (k), -(INT32_C(1) << (n)), (INT32_C(1) << (n)) - 1)
#define SATLIN_UP_TO_POWER(x, k, n) satlin_limit32((x) >> (k), 0, INT32_C(1) << (n))
#endif

#endif
