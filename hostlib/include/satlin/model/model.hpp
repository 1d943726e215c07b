#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "satlin/net/net.hpp"

namespace satlin {

inline constexpr std::size_t max_model_units = 100'000;

/// At each step a unit's value is its form, clamped on whichever sides it has a limit.
struct Unit {
    std::string name;
    /// Reads the model's inputs, any unit's `previous` value and earlier units' `current` ones.
    Form form;
    /// If there are both, `low` is below `high`.
    std::optional<Rational> low;
    std::optional<Rational> high;
    /// What the first step reads as its previous value. It need not be within the limits.
    Rational init;
    /// If so, the value is the tanh of the form, and there are no limits.
    bool is_tanh = false;

    Rational clamped(const Rational& sum) const;
};

inline Signal model_input(std::size_t index) {
    return {Signal::Kind::input, static_cast<std::uint32_t>(index)};
}
inline Signal previous(std::size_t unit) {
    return neuron_signal(unit);
}
inline Signal current(std::size_t unit) {
    return let_signal(unit);
}

/// A filter or a trained network, in its user's units and with its file's exact numbers.
struct Model {
    std::vector<std::string> inputs;
    std::vector<Unit> units;
    /// Units, each at most once.
    std::vector<std::size_t> outputs;

    /// The length of a sequence, if the file fixes it.
    std::optional<std::uint64_t> steps;
    /// Whether only the outputs of a sequence's last step count.
    bool one_result = false;
    /// The inputs' range if the user gives none.
    Range usual_range;
    /// Why the state can grow without limit, if the reader knows that it can.
    std::string instability;
};

/// Whether the name ends in .sos, .ss or .onnx, in either case.
bool is_model_file(const std::filesystem::path& path);
/// docs/models.md has the formats.
Model load_model(const std::filesystem::path& path);

/// Rows of b0, b1, b2, a0, a1, a2. `file` is for messages.
Model read_sections(std::string_view text, const std::string& file);
/// The matrices A, B, C and D, each under its letter.
Model read_state_space(std::string_view text, const std::string& file);
Model read_onnx(const std::string& bytes, const std::string& file);

}  // namespace satlin
