#pragma once

#include <string>
#include <vector>

namespace satlin::testing {

/// A hand-written module whose `ifdef FORMAL` block has immediate `assert`, `assume` and `cover`
/// statements. It has one clock. A register with no initial value starts with any value.
struct FormalModule {
    /// Paths in the checkout. The first is the module's, and is named after it. The others'
    /// properties are left out.
    std::vector<std::string> files;
    /// As Yosys's `chparam` takes them: "-set BITS 4".
    std::string parameters;
};

/// Requires that ABC proves every assertion for all time, and reaches every cover.
void require_proved(const FormalModule& module);

/// Requires that ABC refutes an assertion once `right`, which must be there, becomes `wrong`.
void require_refuted(const FormalModule& module, const std::string& right,
                     const std::string& wrong);

}  // namespace satlin::testing
