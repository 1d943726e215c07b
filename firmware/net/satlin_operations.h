/* Products, quotients, AND and rounding of multi-word numbers, for nets emitted as C. */
#ifndef SATLIN_OPERATIONS_H
#define SATLIN_OPERATIONS_H

#include "satlin_arithmetic.h"

/* A number of `count` words, times 2^shift; for an AND, divided by it and rounded down. */
typedef struct {
    const uint32_t* words;
    size_t count;
    int is_signed;
    size_t shift;
} satlin_operand;

static inline int satlin_is_below_zero(const satlin_operand* operand) {
    return operand->is_signed && satlin_is_negative(operand->words, operand->count);
}

/* The 32 bits from `first` up, with the sign going on for ever. */
static inline uint32_t satlin_signed_word_at(const satlin_operand* operand, size_t first) {
    const uint32_t word = satlin_word_at(operand->words, operand->count, first);
    const size_t end = 32 * operand->count;
    if (first + 32 <= end || !satlin_is_below_zero(operand)) return word;
    return word | UINT32_MAX << (first < end ? end - first : 0);
}

/* result = floor(wide / 2^shift), where both are signed. */
static inline void satlin_floor_wide(uint32_t* result, size_t size, const uint32_t* wide,
                                     size_t count, size_t shift) {
    const satlin_operand operand = {wide, count, 1, 0};
    size_t i;
    for (i = 0; i < size; ++i) result[i] = satlin_signed_word_at(&operand, shift + 32 * i);
}

/* The same as an integer, or the least or greatest one if it would need over 63 bits. */
static inline int64_t satlin_floor(const uint32_t* wide, size_t count, size_t shift) {
    const satlin_operand operand = {wide, count, 1, 0};
    const uint32_t sign = satlin_is_negative(wide, count) ? UINT32_MAX : 0;
    size_t first;
    for (first = shift + 62; first < 32 * count; first += 32) {
        if (satlin_signed_word_at(&operand, first) != sign) return sign ? INT64_MIN : INT64_MAX;
    }
    return (int64_t)((uint64_t)satlin_signed_word_at(&operand, shift + 32) << 32 |
                     satlin_signed_word_at(&operand, shift));
}

/* left * right / 2^shift, to nearest. */
static inline int64_t satlin_rounded_product(int64_t left, uint64_t right, size_t shift) {
    uint32_t total[4] = {0};
    total[(shift - 1) / 32] = UINT32_C(1) << (shift - 1) % 32;
    satlin_add_word(total, 4, (uint64_t)left, 1, 0, (uint32_t)right, 0);
    satlin_add_word(total, 4, (uint64_t)left, 1, 0, (uint32_t)(right >> 32), 32);
    return satlin_floor(total, 4, shift);
}

static inline void satlin_and(uint32_t* result, size_t count, const satlin_operand* left,
                              const satlin_operand* right) {
    size_t i;
    for (i = 0; i < count; ++i) {
        result[i] = satlin_signed_word_at(left, left->shift + 32 * i) &
                    satlin_signed_word_at(right, right->shift + 32 * i);
    }
}

static inline void satlin_multiply(uint32_t* result, size_t count, const satlin_operand* left,
                                   const satlin_operand* right) {
    size_t i;
    satlin_fill(result, count, NULL, 0);
    for (i = 0; i < right->count; ++i) {
        if (right->words[i] == 0) continue;
        satlin_add(result, count, left->words, left->count, left->is_signed, 0, right->words[i],
                   32 * i);
    }
    if (satlin_is_below_zero(right))
        satlin_add(result, count, left->words, left->count, left->is_signed, 1, 1, 32 * i);
}

static inline void satlin_magnitude(uint32_t* result, size_t count, const satlin_operand* operand) {
    satlin_fill(result, count, NULL, 0);
    satlin_add(result, count, operand->words, operand->count, operand->is_signed,
               satlin_is_below_zero(operand), 1, operand->shift);
}

/* Long division of the top's bits from `last` up. Returns whether it leaves a remainder. */
static inline int satlin_long_divide(uint32_t* top, size_t size, size_t last,
                                     const uint32_t* bottom, uint32_t* rest, size_t used) {
    size_t place = 32 * size, i;
    satlin_fill(rest, used, NULL, 0);
    while (place-- > last) {
        const uint32_t bit = UINT32_C(1) << place % 32;
        uint32_t carry = (top[place / 32] & bit) != 0;
        for (i = 0; i < used; ++i) {
            const uint32_t word = rest[i];
            rest[i] = word << 1 | carry;
            carry = word >> 31;
        }
        for (i = used - 1; i > 0 && rest[i] == bottom[i];) --i;
        top[place / 32] &= ~bit;
        if (rest[i] < bottom[i]) continue;
        satlin_add(rest, used, bottom, used, 0, 1, 1, 0);
        top[place / 32] |= bit;
    }
    return satlin_any(rest, 0, 32 * used);
}

/* Rounds towards zero. Returns SATLIN_OUT_OF_SPACE if that leaves a remainder. The result's array
 * goes on for 3 * size more words, and each operand, shifted, fits `size` with a word to spare. */
static inline satlin_status satlin_divide(uint32_t* result, size_t count,
                                          const satlin_operand* numerator,
                                          const satlin_operand* denominator, size_t size) {
    uint32_t *const top = result + count, *const bottom = top + size, *const rest = bottom + size;
    size_t zeros = 0, used = size;
    int has_remainder;
    satlin_magnitude(top, size, numerator);
    satlin_magnitude(bottom, size, denominator);
    if (!satlin_any(bottom, 0, 32 * size)) return SATLIN_ZERO_DENOMINATOR;
    while (bottom[zeros / 32] == 0) zeros += 32;
    while ((bottom[zeros / 32] >> zeros % 32 & 1) == 0) ++zeros;
    satlin_shift_down(bottom, size, bottom, size, zeros);
    while (bottom[used - 1] == 0) --used;
    has_remainder = satlin_any(top, 0, zeros);
    /* A power of two needs only the shift. */
    if (used > 1 || bottom[0] > 1)
        has_remainder |= satlin_long_divide(top, size, zeros, bottom, rest, used + 1);
    satlin_shift_down(top, size, top, size, zeros);
    satlin_fill(result, count, NULL, 0);
    satlin_add(result, count, top, size, 0,
               satlin_is_below_zero(numerator) != satlin_is_below_zero(denominator), 1, 0);
    return has_remainder ? SATLIN_OUT_OF_SPACE : SATLIN_RUNNING;
}

#endif
