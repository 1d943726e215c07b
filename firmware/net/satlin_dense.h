/* Matrix by vector, with exact 64-bit sums, for the nets that satlin emits as C.
 *
 * Each macro defines NAMErow, which is a bias and COLUMNS weights, and
 *
 *     static void NAME(int64_t* sums, const NAMErow* end, const VALUE* values, const NAMErow* rows)
 *
 * A row's weights fill a multiple of 8 bytes, and the values lie at a multiple of 4. No kernel's
 * time depends on the data. */
#ifndef SATLIN_DENSE_H
#define SATLIN_DENSE_H

#include "satlin_net.h"

#define SATLIN_ROW(name, weight, columns) \
    typedef struct {                      \
        int64_t bias;                     \
        weight weights[columns];          \
    } name##row;

/* Stores a kernel's value. GCC would gather two in a register first, in more instructions. */
#ifdef SATLIN_ARMV7EM
#define SATLIN_PUT(type, place, value) (*(volatile type*)&(place) = (type)(value))
#else
#define SATLIN_PUT(type, place, value) ((place) = (type)(value))
#endif

/* `group` products at a time add up in a `part`. */
#define SATLIN_PLAIN_KERNEL(name, value, weight, columns, part, group)                       \
    SATLIN_ROW(name, weight, columns)                                                        \
    static void name(int64_t* sums, const name##row* end, const value* values,               \
                     const name##row* rows) {                                                \
        for (; rows != end; ++rows) {                                                        \
            uint64_t sum = (uint64_t)rows->bias;                                             \
            for (size_t i = 0; i < (columns); i += (group)) {                                \
                const weight* w = rows->weights + i;                                         \
                const value* v = values + i;                                                 \
                sum += (uint64_t)((group) == 1 ? (part)w[0] * v[0]                           \
                                               : (part)w[0] * v[0] + (part)w[1] * v[1] +     \
                                                     (part)w[2] * v[2] + (part)w[3] * v[3]); \
            }                                                                                \
            *sums++ = (int64_t)sum;                                                          \
        }                                                                                    \
    }

/* These are in assembly because a compiler does not load five registers in one instruction. */
#define SATLIN_ARM_KERNEL(name, value, weight, columns, text)                                \
    SATLIN_ROW(name, weight, columns)                                                        \
    __attribute__((naked, noinline)) static void name(                                       \
        __attribute__((unused)) int64_t* sums, __attribute__((unused)) const name##row* end, \
        __attribute__((unused)) const value* values,                                         \
        __attribute__((unused)) const name##row* rows) {                                     \
        __asm__(".syntax unified\n" text);                                                   \
    }

/* clang-format off */
#ifdef SATLIN_ARMV7EM

#define SATLIN_FIVE_WORDS(mac)                                                   \
    "ldmia lr!, {r7-r11}\n"                                                      \
    mac " r0, r1, r2, r7\n" mac " r0, r1, r3, r8\n" mac " r0, r1, r4, r9\n"      \
    mac " r0, r1, r5, r10\n" mac " r0, r1, r6, r11\n"

#define SATLIN_WORD_ROWS(mac, words)                                             \
    "push {r0-r2, r4-r11, lr}\n"                                                 \
    "mov r12, r3; mov lr, r2\n"                                                  \
    "1:\n"                                                                       \
    ".if " words " >= 5\n"                                                       \
    "ldmia r12!, {r0-r6}\n" SATLIN_FIVE_WORDS(mac)                               \
    ".rept " words " / 5 - 1\n"                                                  \
    "ldmia r12!, {r2-r6}\n" SATLIN_FIVE_WORDS(mac)                               \
    ".endr\n"                                                                    \
    ".else\n"                                                                    \
    "ldmia r12!, {r0, r1}\n"                                                     \
    ".endif\n"                                                                   \
    ".rept " words " % 5 / 2\n"                                                  \
    "ldmia r12!, {r2, r3}; ldmia lr!, {r7, r8}\n"                                \
    mac " r0, r1, r2, r7\n" mac " r0, r1, r3, r8\n"                              \
    ".endr\n"                                                                    \
    ".if " words " % 5 % 2\n"                                                    \
    "ldr r2, [r12], #4; ldr r7, [lr]\n" mac " r0, r1, r2, r7\n"                  \
    ".endif\n"                                                                   \
    "ldmia sp, {r2, r3, lr}\n"                                                   \
    "stmia r2!, {r0, r1}; str r2, [sp]\n"                                        \
    "cmp r12, r3; bne 1b\n"                                                      \
    "pop {r0-r2, r4-r11, pc}\n"

#define SATLIN_PAIRS(name, columns) \
    SATLIN_ARM_KERNEL(name, int16_t, int16_t, columns, SATLIN_WORD_ROWS("smlald", "(" #columns " / 2)"))
#define SATLIN_WORDS(name, columns) \
    SATLIN_ARM_KERNEL(name, int32_t, int32_t, columns, SATLIN_WORD_ROWS("smlal", #columns))

#else

/* 16-bit values by 16-bit weights. */
#if defined(__SSE2__) || defined(__ARM_NEON)
/* Up to 256 products with a weight's high byte, or with its low byte, add up in 32 bits. Vectors do
 * both sums sooner than one of 64 bits. */
#define SATLIN_PAIRS(name, columns)                                              \
    SATLIN_PLAIN_KERNEL(name##long, int16_t, int16_t, columns, int32_t, 1)       \
    typedef name##longrow name##row;                                             \
    static void name(int64_t* sums, const name##row* end, const int16_t* values, \
                     const name##row* rows) {                                    \
        if ((columns) > 256) name##long(sums, end, values, rows);                \
        for (; (columns) <= 256 && rows != end; ++rows) {                        \
            int32_t high = 0, low = 0;                                           \
            for (size_t i = 0; i < (columns); ++i) {                             \
                high += (int16_t)(rows->weights[i] >> 8) * values[i];            \
                low += (int16_t)(rows->weights[i] & 255) * values[i];            \
            }                                                                    \
            *sums++ = (int64_t)((uint64_t)rows->bias + (uint64_t)((int64_t)high * 256 + low)); \
        }                                                                        \
    }
#else
#define SATLIN_PAIRS(name, columns) SATLIN_PLAIN_KERNEL(name, int16_t, int16_t, columns, int32_t, 1)
#endif
/* 32-bit values by 32-bit weights. */
#define SATLIN_WORDS(name, columns) SATLIN_PLAIN_KERNEL(name, int32_t, int32_t, columns, int64_t, 1)

#endif

#ifdef SATLIN_ARMV6M

/* r8 is the sum's low word. r9 adds up the top halves of its parts, and so gives the carries. */
#define SATLIN_QUADS(name, columns)                                              \
    SATLIN_ARM_KERNEL(name, int32_t, int16_t, columns,                           \
    "push {r4-r6, lr}\n"                                                         \
    "mov r4, r8; mov r5, r9; mov r6, r10\n"                                      \
    "push {r0, r2, r4-r6}\n"                                                     \
    "mov r12, r1\n"                                                              \
    "1: ldmia r3!, {r0, r1}\n"                                                   \
    "mov r8, r0; mov r10, r1; lsrs r0, r0, #16; mov r9, r0\n"                    \
    ".rept " #columns " / 4\n"                                                   \
    "ldmia r3!, {r0, r1}; ldmia r2!, {r4, r5}\n"                                 \
    "sxth r6, r0; muls r6, r4, r6; asrs r0, r0, #16; muls r0, r5, r0\n"          \
    "adds r0, r6; ldmia r2!, {r4, r5}\n"                                         \
    "sxth r6, r1; muls r6, r4, r6; asrs r1, r1, #16; muls r1, r5, r1\n"          \
    "adds r0, r6; adds r0, r1\n"                                                 \
    "add r8, r0; asrs r0, r0, #16; add r9, r0\n"                                 \
    ".endr\n"                                                                    \
    "mov r0, r8; mov r1, r9; lsls r4, r1, #16; asrs r1, r1, #16; add r1, r10\n"  \
    "cmp r0, r4; sbcs r4, r4; subs r1, r1, r4\n"                                 \
    "ldr r4, [sp]; stmia r4!, {r0, r1}; str r4, [sp]; ldr r2, [sp, #4]\n"        \
    "cmp r3, r12; beq 2f; bl 1b\n"                                               \
    "2: pop {r0, r2, r4-r6}\n"                                                   \
    "mov r8, r4; mov r9, r5; mov r10, r6\n"                                      \
    "pop {r4-r6, pc}\n")

#else

/* 32-bit values by 16-bit weights, so small that each four products add up in 32 bits. */
#define SATLIN_QUADS(name, columns) SATLIN_PLAIN_KERNEL(name, int32_t, int16_t, columns, int32_t, 4)

#endif
/* clang-format on */

/* Short sums of long products. The weights are read in turn from a table, which saves the two
 * instructions that a constant takes. A sum begins with its own low and high word. */

#ifdef SATLIN_ARMV7EM

#define SATLIN_MAC1 "smlal r0, r1, r2, %[a]\n"
#define SATLIN_MAC2 SATLIN_MAC1 "smlal r0, r1, r3, %[b]\n"
#define SATLIN_MAC3 SATLIN_MAC2 "smlal r0, r1, r12, %[c]\n"
#define SATLIN_LONG(count, keeps, text)          \
    register uint64_t total __asm__("r0") = sum; \
    __asm__(text SATLIN_MAC##count               \
            : keeps(total), [at] "+r"(*at)       \
            : [a] "r"(a), [b] "r"(b), [c] "r"(c) \
            : SATLIN_SCRATCH##count);            \
    return total;
#define SATLIN_SCRATCH1 "r2"
#define SATLIN_SCRATCH2 "r2", "r3"
#define SATLIN_SCRATCH3 "r2", "r3", "r12"
#define SATLIN_BEGIN(count, loaded) \
    SATLIN_LONG(count, "=&r", "ldmia %[at]!, {r0, r1, " loaded "}\n")
#define SATLIN_GO_ON(count, load) SATLIN_LONG(count, "+&r", load "\n")

#else

#define SATLIN_GO_ON(count, load)                          \
    const int32_t* w = *at;                                \
    *at += (count);                                        \
    sum += (uint64_t)((int64_t)w[0] * a);                  \
    if ((count) > 1) sum += (uint64_t)((int64_t)w[1] * b); \
    return (count) > 2 ? sum + (uint64_t)((int64_t)w[2] * c) : sum;
#define SATLIN_BEGIN(count, loaded)                                \
    sum = (uint32_t)(*at)[0] | (uint64_t)(uint32_t)(*at)[1] << 32; \
    *at += 2;                                                      \
    SATLIN_GO_ON(count, "")

#endif

/* clang-format off */
SATLIN_INLINE uint64_t satlin_sum1(const int32_t** at, int32_t a) {
    uint64_t sum = 0;
    const int32_t b = a, c = a;
    SATLIN_BEGIN(1, "r2")
}
SATLIN_INLINE uint64_t satlin_sum2(const int32_t** at, int32_t a, int32_t b) {
    uint64_t sum = 0;
    const int32_t c = a;
    SATLIN_BEGIN(2, "r2, r3")
}
SATLIN_INLINE uint64_t satlin_sum3(const int32_t** at, int32_t a, int32_t b, int32_t c) {
    uint64_t sum = 0;
    SATLIN_BEGIN(3, "r2, r3, r12")
}
SATLIN_INLINE uint64_t satlin_more1(uint64_t sum, const int32_t** at, int32_t a) {
    const int32_t b = a, c = a;
    SATLIN_GO_ON(1, "ldr r2, [%[at]], #4")
}
SATLIN_INLINE uint64_t satlin_more2(uint64_t sum, const int32_t** at, int32_t a, int32_t b) {
    const int32_t c = a;
    SATLIN_GO_ON(2, "ldmia %[at]!, {r2, r3}")
}
SATLIN_INLINE uint64_t satlin_more3(uint64_t sum, const int32_t** at, int32_t a, int32_t b, int32_t c) {
    SATLIN_GO_ON(3, "ldmia %[at]!, {r2, r3, r12}")
}
/* clang-format on */

#endif
