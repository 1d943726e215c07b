// Verilator's wide multiplication takes cubic time, which is minutes for a flat stack's register.
// This one takes quadratic time at most, and skips a weight's zero words.
// It uses none of Verilator's types, and does nothing if Verilator renames its own function.
#pragma once

template <typename Product, typename Left, typename Right>
Product&& multiply_words(int words, Product&& product, const Left& left, const Right& right) {
    for (int i = 0; i < words; ++i) product[i] = 0;
    // Verilator puts a constant on the left.
    for (int i = 0; i < words; ++i) {
        if (left[i] == 0) continue;
        std::uint64_t carry = 0;
        for (int j = 0; i + j < words; ++j) {
            carry += std::uint64_t{left[i]} * right[j] + product[i + j];
            product[i + j] = static_cast<std::uint32_t>(carry);
            carry >>= 32;
        }
    }
    return std::forward<Product>(product);
}

#define VL_MUL_W multiply_words
