#pragma once

#include "satlin/emit/folded.hpp"

namespace satlin {

/// A folded array's shape as JSON, so that later nets can be fitted to it.
std::string write_shape(const FoldedShape& shape);

/// Throws InputError, with the place in `file`, unless the text has just what `write_shape` writes.
FoldedShape read_shape(std::string_view text, const std::string& file);

}  // namespace satlin
