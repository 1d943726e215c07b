/* Floats to input codes, for the models that satlin emits as C. It reads their IEEE 754 bits, so it
 * is exact, and quick with no floating-point unit. */
#ifndef SATLIN_SAMPLES_H
#define SATLIN_SAMPLES_H

#include "satlin_net.h"

/* SATLIN_OUT_OF_SPACE if an output was moved, since the bound then fails, or else SATLIN_BAD_INPUT
 * if an input was, with no branch. */
static inline satlin_status satlin_block_status(uint32_t moved, uint32_t spilled) {
    spilled = (spilled | (0 - spilled)) >> 31;
    moved = (moved | (0 - moved)) >> 31 & ~spilled;
    return (satlin_status)(moved * SATLIN_BAD_INPUT | spilled * SATLIN_OUT_OF_SPACE);
}

SATLIN_INLINE int32_t satlin_float_word(float value) {
    union {
        float value;
        int32_t word;
    } both;
    both.value = value;
    return both.word;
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
