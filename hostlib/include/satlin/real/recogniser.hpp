#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/engine/engine.hpp"
#include "satlin/real/real_net.hpp"
#include "satlin/real/truncation.hpp"

namespace satlin {

/// Theorem 6's net. It takes words on the lines D and V, and answers on data and valid in the first
/// tick in which V is low. As word number i arrives it forms x = 4^-i by squaring, and the answer
/// is and(x, chi)/x, where the real weight chi has the characteristic sequence as digits in base 4.
RealNet recogniser_net(const Language& language);

/// That net, exact on the words numbered up to `words`, which is how many digits it reads.
Truncation truncated_recogniser(const Language& language, std::size_t words);

/// The Budget::cells that those words need. With just so many, any later word is out of space.
inline std::uint64_t recogniser_cells(std::size_t words) {
    return 2 * words;
}

/// Sends a word that is not empty to a recogniser at rest; the next may follow at once. Nothing if
/// the engine stops, or reaches tick `limit`, before it answers.
std::optional<bool> recognise(Engine& engine, const Net& net, std::string_view word,
                              std::uint64_t limit = for_ever);

/// Runs a truncated recogniser on every word that it has a digit for, and compares with the table.
CheckResult check_recogniser(const Language& language, const Truncation& truncation,
                             const CheckLimits& limits = {});

}  // namespace satlin
