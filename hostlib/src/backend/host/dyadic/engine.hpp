#pragma once

#include "backend/host/paths.hpp"

namespace satlin::host {

/// What becomes of a checked quotient that is not exact in binary.
enum class OnRemainder : std::uint8_t { out_of_space, rationals };

/// For higher-order nets.
std::unique_ptr<Engine> make_dyadic_engine(const std::shared_ptr<const Plan>& plan,
                                           OnRemainder remainder);

}  // namespace satlin::host
