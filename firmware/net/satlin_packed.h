/* Dense layers from packed weights, with only 32-bit multiplies, for nets that satlin emits as C.
 *
 * Values are cut into planes, and weights into lanes, so narrow that a lane times a plane adds up
 * in 32 bits. A table holds 8 lanes, value after value, each weight with 2^15 added. */
#ifndef SATLIN_PACKED_H
#define SATLIN_PACKED_H

#include "satlin_net.h"

/* The piece of a value that lies in one plane. Pieces that are 0 may be left out. */
typedef struct {
    /* In bytes, from the start of a table to the value's weights. */
    uint32_t place;
    uint32_t bits;
} satlin_piece;

typedef struct {
    const satlin_piece* begin;
    const satlin_piece* end;
    /* Cancels the 2^15 in every weight. */
    uint32_t start;
} satlin_plane;

static inline satlin_piece* satlin_keep(satlin_piece* end, uint32_t column, uint32_t bits) {
    end->place = 16 * column;
    end->bits = bits;
    return end + 1;
}

static inline satlin_piece* satlin_append(satlin_piece* end, uint32_t column, uint32_t bits) {
    return bits == 0 ? end : satlin_keep(end, column, bits);
}

static inline void satlin_close(satlin_plane* plane, const satlin_piece* begin,
                                const satlin_piece* end) {
    uint32_t total = 0;
    plane->begin = begin;
    plane->end = end;
    for (; begin != end; ++begin) total += begin->bits;
    plane->start = 0 - (total << 15);
}

/* For sums with no table. GCC would multiply by a constant with a dozen shifts and additions, and
 * would keep the products on the stack. */
SATLIN_INLINE int32_t satlin_mul(int32_t weight, uint32_t piece) {
#ifdef SATLIN_ARMV6M
    __asm__ volatile(".syntax unified\nmuls %0, %1, %0" : "+l"(weight) : "l"(piece) : "cc");
    return weight;
#else
    return weight * (int32_t)piece;
#endif
}

SATLIN_INLINE int32_t satlin_mac(int32_t sum, int32_t weight, uint32_t piece) {
#ifdef SATLIN_ARMV6M
    __asm__ volatile(".syntax unified\nmuls %1, %2, %1\nadd %0, %1"
                     : "+r"(sum), "+l"(weight)
                     : "l"(piece)
                     : "cc");
    return sum;
#else
    return sum + weight * (int32_t)piece;
#endif
}

/* The same into 64 bits, for values and weights that are too wide for one such product. */
SATLIN_INLINE int64_t satlin_mul64(int32_t weight, uint32_t piece) {
#ifdef SATLIN_ARMV7EM
    int64_t product;
    __asm__ volatile("smull %Q0, %R0, %1, %2" : "=r"(product) : "r"(weight), "r"(piece));
    return product;
#else
    return (int64_t)weight * (int32_t)piece;
#endif
}

SATLIN_INLINE int64_t satlin_mac64(int64_t sum, int32_t weight, uint32_t piece) {
#ifdef SATLIN_ARMV7EM
    __asm__ volatile("smlal %Q0, %R0, %1, %2" : "+r"(sum) : "r"(weight), "r"(piece));
    return sum;
#else
    return sum + satlin_mul64(weight, piece);
#endif
}

#ifdef SATLIN_ARMV6M

/* The loop below, with all 8 sums in registers. GCC spills them, and takes half as long again. */
__attribute__((naked, noinline, unused)) static void satlin_weigh(
    __attribute__((unused)) int32_t* sums, __attribute__((unused)) const uint16_t* table,
    __attribute__((unused)) const satlin_plane* plane) {
    __asm__(
        ".syntax unified\n"
        "push {r4-r7, lr}\n"
        "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11\n"
        "push {r0, r4-r7}\n"
        "mov lr, r1\n"
        "ldmia r2!, {r0, r3, r4}\n"
        "mov r12, r3\n"
        "mov r5, r4; mov r6, r4; mov r7, r4; mov r8, r4; mov r9, r4; mov r10, r4; mov r11, r4\n"
        "cmp r0, r12; beq 2f\n"
        "1: ldmia r0!, {r1, r2}\n"
        "add r1, lr\n"
        "ldrh r3, [r1, #0]; muls r3, r2, r3; add r4, r3\n"
        "ldrh r3, [r1, #2]; muls r3, r2, r3; add r5, r3\n"
        "ldrh r3, [r1, #4]; muls r3, r2, r3; add r6, r3\n"
        "ldrh r3, [r1, #6]; muls r3, r2, r3; add r7, r3\n"
        "ldrh r3, [r1, #8]; muls r3, r2, r3; add r8, r3\n"
        "ldrh r3, [r1, #10]; muls r3, r2, r3; add r9, r3\n"
        "ldrh r3, [r1, #12]; muls r3, r2, r3; add r10, r3\n"
        "ldrh r3, [r1, #14]; muls r3, r2, r3; add r11, r3\n"
        "cmp r0, r12; bne 1b\n"
        "2: pop {r0}\n"
        "stmia r0!, {r4-r7}\n"
        "mov r4, r8; mov r5, r9; mov r6, r10; mov r7, r11\n"
        "stmia r0!, {r4-r7}\n"
        "pop {r4-r7}\n"
        "mov r8, r4; mov r9, r5; mov r10, r6; mov r11, r7\n"
        "pop {r4-r7, pc}\n");
}

#else

/* Gives each of the table's 8 lanes times the plane. */
#ifdef __GNUC__
__attribute__((noinline, unused))
#endif
static void
satlin_weigh(int32_t* sums, const uint16_t* table, const satlin_plane* plane) {
    /* Unsigned until they are whole, since a partial sum may wrap. */
    uint32_t totals[8];
    const satlin_piece* piece;
    unsigned i;
    for (i = 0; i < 8; ++i) totals[i] = plane->start;
    for (piece = plane->begin; piece != plane->end; ++piece) {
        const uint16_t* weights = (const uint16_t*)((const char*)table + piece->place);
#if defined(__GNUC__) && __GNUC__ >= 8
#pragma GCC unroll 8
#endif
        for (i = 0; i < 8; ++i) totals[i] += weights[i] * piece->bits;
    }
#if defined(__GNUC__) && __GNUC__ >= 8
#pragma GCC unroll 8
#endif
    for (i = 0; i < 8; ++i) sums[i] = (int32_t)totals[i];
}

#endif

#endif
