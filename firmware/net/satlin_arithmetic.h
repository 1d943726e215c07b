/* Tails and multi-word numbers, for the nets that satlin emits as C. */
#ifndef SATLIN_ARITHMETIC_H
#define SATLIN_ARITHMETIC_H

#include "satlin_net.h"

/* A tail is an array of bytes with its bottom digit first. A digit has 1, 2, 4, 8, 16 or 32 bits.
 */

static inline uint32_t satlin_tail_get(const uint8_t* tail, unsigned bits, uint32_t place) {
    uint32_t digit = 0;
    unsigned i;
    if (bits < 8)
        return (tail[place / (8 / bits)] >> place % (8 / bits) * bits) & ((1u << bits) - 1);
    for (i = 0; i < bits / 8; ++i) digit |= (uint32_t)tail[place * (bits / 8) + i] << 8 * i;
    return digit;
}

static inline void satlin_tail_put(uint8_t* tail, unsigned bits, uint32_t place, uint32_t digit) {
    unsigned i;
    if (bits < 8) {
        const unsigned shift = place % (8 / bits) * bits;
        uint8_t* byte = &tail[place / (8 / bits)];
        *byte = (uint8_t)((*byte & ((1u << shift) - 1)) | digit << shift);
    }
    for (i = 0; i < bits / 8; ++i) tail[place * (bits / 8) + i] = (uint8_t)(digit >> 8 * i);
}

/* A whole stack is in words of 32 / bits digits, each with its topmost digit lowest. Its topmost
 * word, full or not, is `top`. Each full word is also in `words`, bottom first, after a word of 0.
 * This is the digit `depth` below the top. A stack has zeros below its bottom. */
static inline uint32_t satlin_stack_peek(const uint32_t* words, unsigned bits, uint32_t top,
                                         uint32_t height, uint32_t depth) {
    const uint32_t per_word = 32 / bits, place = height - 1 - depth;
    if (depth >= height) return 0;
    if (depth > (height - 1) % per_word) {
        top = words[place / per_word + 1];
        depth = per_word - 1 - place % per_word;
    }
    return top >> depth * bits & UINT32_MAX >> (32 - bits);
}

/* A wide number is an array of words in two's complement, lowest first. */

static inline void satlin_fill(uint32_t* wide, size_t count, const uint32_t* words, size_t given) {
    size_t i;
    for (i = 0; i < count; ++i) wide[i] = i < given ? words[i] : 0;
}

static inline int satlin_is_negative(const uint32_t* wide, size_t count) {
    return wide[count - 1] >> 31 != 0;
}

/* sum += or -= (source * factor) << shift, modulo the size of `sum`. */
static inline void satlin_add(uint32_t* sum, size_t count, const uint32_t* source, size_t given,
                              int is_signed, int subtract, uint32_t factor, size_t shift) {
    const uint32_t beyond = is_signed && satlin_is_negative(source, given) ? UINT32_MAX : 0;
    uint64_t product = 0, shifted = 0, carry = (uint64_t)subtract;
    size_t i;
    for (i = 0; i + shift / 32 < count; ++i) {
        uint32_t* word = &sum[i + shift / 32];
        product = (product >> 32) + (uint64_t)(i < given ? source[i] : beyond) * factor;
        shifted = (shifted >> 32) | (product & UINT32_MAX) << shift % 32;
        carry += (uint64_t)*word + (uint32_t)(subtract ? ~shifted : shifted);
        *word = (uint32_t)carry;
        carry >>= 32;
    }
}

static inline void satlin_add_word(uint32_t* sum, size_t count, uint64_t source, int is_signed,
                                   int subtract, uint32_t factor, size_t shift) {
    uint32_t words[2];
    words[0] = (uint32_t)source;
    words[1] = (uint32_t)(source >> 32);
    satlin_add(sum, count, words, 2, is_signed, subtract, factor, shift);
}

/* Whether any bit from `first` up to, but not including, `end` is set. */
static inline int satlin_any(const uint32_t* wide, size_t first, size_t end) {
    for (; first < end; first += 32 - first % 32) {
        const uint32_t word = wide[first / 32] >> first % 32;
        if ((end - first < 32 ? word & ((UINT32_C(1) << (end - first)) - 1) : word) != 0) return 1;
    }
    return 0;
}

static inline void satlin_clamp(uint32_t* wide, size_t count, size_t fraction_bits) {
    const int is_negative = satlin_is_negative(wide, count);
    if (!is_negative && !satlin_any(wide, fraction_bits, 32 * count)) return;
    satlin_fill(wide, count, wide, 0);
    if (!is_negative) wide[fraction_bits / 32] = UINT32_C(1) << fraction_bits % 32;
}

/* The 32 or 64 bits from `first` up, of a number that is not negative. */
static inline uint32_t satlin_word_at(const uint32_t* wide, size_t count, size_t first) {
    const uint64_t low = first / 32 < count ? wide[first / 32] : 0;
    const uint64_t high = first / 32 + 1 < count ? wide[first / 32 + 1] : 0;
    return (uint32_t)((high << 32 | low) >> first % 32);
}

static inline uint64_t satlin_bits_at(const uint32_t* wide, size_t count, size_t first) {
    return (uint64_t)satlin_word_at(wide, count, first + 32) << 32 |
           satlin_word_at(wide, count, first);
}

static inline void satlin_shift_down(uint32_t* result, size_t size, const uint32_t* wide,
                                     size_t count, size_t shift) {
    size_t i;
    for (i = 0; i < size; ++i) result[i] = satlin_word_at(wide, count, shift + 32 * i);
}

#endif
