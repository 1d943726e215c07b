#pragma once

#include <functional>

#include "verifier/methods.hpp"

namespace satlin::certificates {

/// A box that holds `start` and its own image, with ends that are doubles. It is widened until it
/// does, though not past the `stops` unless it must be, and is then narrowed. Each stage takes at
/// most `rounds` images. Nothing if none is found.
std::optional<verifier::Box> invariant_box(
    const verifier::Box& start, const std::function<verifier::Box(const verifier::Box&)>& image,
    const verifier::Box& stops, int rounds);

/// With its ends rounded outward to doubles.
verifier::Json box_fields(const verifier::Box& box);

}  // namespace satlin::certificates
