/* Conversions between samples and codes, for the models that satlin emits as C. They work on the
 * IEEE 754 bits of floats, so they are exact, and quick with no floating-point unit. */
#ifndef SATLIN_SAMPLES_H
#define SATLIN_SAMPLES_H

#include <float.h>

#include "satlin_net.h"

/* SATLIN_OUT_OF_SPACE if an output was moved, since the bound then fails, or else SATLIN_BAD_INPUT
 * if an input was, with no branch. */
static inline satlin_status satlin_block_status(uint32_t moved, uint32_t spilled) {
    spilled = (spilled | (0 - spilled)) >> 31;
    moved = (moved | (0 - moved)) >> 31 & ~spilled;
    return (satlin_status)(moved * SATLIN_BAD_INPUT | spilled * SATLIN_OUT_OF_SPACE);
}

/* It is 0 only if `bits` is. */
SATLIN_INLINE uint32_t satlin_folded(uint64_t bits) {
    return (uint32_t)bits | (uint32_t)(bits >> 32);
}

/* The nearest 16-bit sample. Sets a bit of `spilled` if the bound may not hold for that. */
static inline int16_t satlin_nearest16(double value, int may_round, uint32_t* spilled) {
    const double limited = value < -40000 ? -40000 : value > 40000 ? 40000 : value;
    const double rest = limited - (int32_t)limited;
    const int32_t whole = (int32_t)limited + (rest >= 0.5) - (rest < -0.5);
    const int32_t kept = satlin_limit32(whole, INT16_MIN, INT16_MAX);
    *spilled |= kept != whole || (!may_round && rest != 0) || DBL_MANT_DIG < 53;
    return (int16_t)kept;
}

typedef union {
    float value;
    int32_t word;
} satlin_float;

SATLIN_INLINE int32_t satlin_float_word(float value) {
    const satlin_float both = {value};
    return both.word;
}

/* A whole number times 2^-places, for `places` below 100. */
SATLIN_INLINE float satlin_halved(float whole, int32_t places) {
    satlin_float both = {whole};
#if defined(__SOFTFP__) || defined(__riscv_float_abi_soft)
    if (both.word != 0) both.word -= places << 23;
    return both.value;
#else
    both.word = (127 - places) << 23;
    return whole * both.value;
#endif
}

/* The floor of log2 |value|, and -127 for 0. */
SATLIN_INLINE int32_t satlin_exponent(float value) {
    return (satlin_float_word(value) >> 23 & 255) - 127;
}

/* A sample x has the code floor(x * 2^places + 1/2) - origin, kept from `first` to `last`. */
#define SATLIN_FLOAT_READER(bits)                                                                  \
    typedef struct {                                                                               \
        /* The range's ends as floats: their magnitude's bits, with their sign. */                 \
        int32_t low, high;                                                                         \
        int32_t places;                                                                            \
        /* All ones if a sample must be on the grid. */                                            \
        uint32_t grid;                                                                             \
        /* NaN gives `rest`, which is the code nearest to 0. */                                    \
        uint##bits##_t origin, first, last, rest;                                                  \
    } satlin_rule##bits;                                                                           \
                                                                                                   \
    /* Sets a bit of `moved` if the sample breaks the rule. */                                     \
    SATLIN_INLINE uint##bits##_t satlin_read##bits(float sample, const satlin_rule##bits* rule,    \
                                                   uint32_t* moved) {                              \
        const int32_t word = satlin_float_word(sample);                                            \
        const int32_t sign = word >> 31, size = word & INT32_MAX;                                  \
        const int32_t key = (size ^ sign) - sign;                                                  \
        if (key <= rule->low || key >= rule->high) {                                               \
            *moved |= key != rule->low && key != rule->high;                                       \
            if (size > INT32_C(0x7F800000)) return rule->rest;                                     \
            return key <= rule->low ? rule->first : rule->last;                                    \
        }                                                                                          \
        const int32_t exponent = size >> 23 == 0 ? 1 : size >> 23;                                 \
        const int32_t digits = ((size - ((exponent - 1) << 23)) ^ sign) - sign;                    \
        const int32_t below = 150 - rule->places - exponent;                                       \
        uint##bits##_t code = 0 - rule->origin;                                                    \
        if (below > 0) {                                                                           \
            const int32_t dropped = below < 30 ? below : 30;                                       \
            *moved |= (uint32_t)digits << (32 - dropped) & rule->grid;                             \
            code += (uint##bits##_t)(((digits >> (dropped - 1)) + 1) >> 1);                        \
        } else if (below > -(bits)) {                                                              \
            code += (uint##bits##_t)digits << -below;                                              \
        }                                                                                          \
        return (uint##bits##_t)satlin_limit##bits((int##bits##_t)code, (int##bits##_t)rule->first, \
                                                  (int##bits##_t)rule->last);                      \
    }

SATLIN_FLOAT_READER(32)
SATLIN_FLOAT_READER(64)

#endif
