#pragma once

#include "satlin/model/model.hpp"

namespace satlin {

/// What the numbers of a filter file are, where neither its labels nor its shape can tell.
enum class Coefficients : std::uint8_t {
    sos,    ///< Sections of b0, b1, b2, a0, a1, a2, or of the five without a0.
    cmsis,  ///< Sections of b0, b1, b2, -a1, -a2, as CMSIS-DSP takes them.
    ba,     ///< A transfer function: a row of b, then a row of a.
    fir     ///< Taps.
};

/// Throws InputError unless the name is one of those above.
Coefficients coefficients_named(std::string_view name);

/// Whether the name ends in .sos, .ss, .tf, .ba, .fir, .fcf or .npy, in either case.
bool is_filter_file(const std::filesystem::path& path);

/// docs/filters.md has the formats. A file that could mean two things is an InputError that names
/// both, unless `coefficients` decides.
Model load_filter(const std::filesystem::path& path, std::optional<Coefficients> coefficients = {});
/// The suffix of `file` says what numbers with no label are. Otherwise it is only for messages.
Model read_filter(std::string_view text, const std::string& file,
                  std::optional<Coefficients> coefficients = {});

/// A `.eq` file: a net's equations in the user's own units, with `clamp` in place of `sat`.
Model read_equations(std::string_view text, const std::string& file);

}  // namespace satlin
