#pragma once

#include "satlin/formats/signal_csv.hpp"

namespace satlin {

/// `parse_short_decimal` for inner loops, where copying its result would stall the processor.
/// Returns false, and leaves `value` alone, if the text is not such a number.
bool read_short_decimal(std::string_view text, ShortDecimal& value);

}  // namespace satlin
