#pragma once

#include "frontend/filter/matrix_text.hpp"
#include "satlin/model/model.hpp"

namespace satlin {

/// b(z) / a(z), in rising powers of 1/z. a[0] is not 0.
struct TransferFunction {
    NumberRow b;
    NumberRow a;
};

/// Whether every pole is inside the unit circle, by an exact test.
bool is_stable(const NumberRow& denominator);

/// The product of the factors, from the input x to the output y, as a cascade. Its
/// alternatives are in the opposite order, in parallel, or have sections in direct form.
Model cascade_model(std::vector<TransferFunction> factors);

}  // namespace satlin
