#pragma once

#include "satlin/support/error.hpp"
#include "satlin/support/numbers.hpp"

namespace satlin {

/// Powers and products let a short file ask for any amount of memory. This keeps the numbers that
/// a reader makes in proportion to the text that it was given.
class NumberBudget {
public:
    explicit NumberBudget(std::size_t text_size) : limbs_left_((1 << 22) + 16 * text_size) {}

    void spend(const Rational& value) {
        const std::size_t limbs = mpz_size(value.get_num_mpz_t()) + mpz_size(value.get_den_mpz_t());
        if (limbs > limbs_left_) {
            throw LimitError("the numbers take over 32 MB more than 128 times the file's size");
        }
        limbs_left_ -= limbs;
    }

private:
    std::size_t limbs_left_;
};

}  // namespace satlin
