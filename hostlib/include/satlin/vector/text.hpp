#pragma once

#include <string_view>

#include "satlin/vector/program.hpp"

namespace satlin {

/// What a .vec file holds.
struct VectorSource {
    VectorProgram program;
    Integer input;
    /// The length of every register, if the file fixes it.
    std::optional<Bits> bits;
    /// If there are any, the input is a word of them, and the result a verdict or a list of digits.
    std::vector<std::string> letters;
};

/// `input_text` replaces the file's own input. docs/vector-machines.md gives the format.
VectorSource read_vector_text(std::string_view text, const std::string& file,
                              const std::optional<std::string>& input_text = std::nullopt);

VectorSource load_vector_file(const std::string& file,
                              const std::optional<std::string>& input_text = std::nullopt);

}  // namespace satlin
