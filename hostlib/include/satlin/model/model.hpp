#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "satlin/net/net.hpp"

namespace satlin {

inline constexpr std::size_t max_model_units = 100'000;

/// What a unit does with its form s at each step.
enum class UnitKind : std::uint8_t {
    sum,         ///< s, clamped on whichever sides the unit has a limit.
    tanh,        ///< This kind and those below have no limits.
    sigmoid,     ///< 1 / (1 + e^-s).
    exp,         ///< e^min(s, 0).
    reciprocal,  ///< 1 / max(s, 1).
    product      ///< Of the form's two terms. Only `Model::product` makes these.
};

struct Unit {
    std::string name;
    /// Reads the model's inputs, any unit's `previous` value and earlier units' `current` ones.
    Form form;
    /// If there are both, `low` is below `high`.
    std::optional<Rational> low;
    std::optional<Rational> high;
    /// What the first step reads as its previous value. It need not be within the limits.
    Rational init;
    UnitKind kind = UnitKind::sum;
    /// Units of one layer and kind are kept together, and are reported under this name.
    std::string layer;
    /// If set, the unit's scale is this times a power of two, so that it can count exactly in it.
    std::optional<Rational> scale_factor;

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
    /// Whether the units depend on that length, as a mean over time does, so that no other will do.
    bool needs_all_steps = false;
    /// Whether only the outputs of a sequence's last step count.
    bool one_result = false;
    /// The inputs' range if the user gives none.
    Range usual_range;
    /// Why the state can grow without limit, if the reader knows that it can.
    std::string instability;
    /// The outputs of row t are those of step t + delay. Any inputs will do after the last row.
    std::uint64_t delay = 0;
    /// Unless there is one result, the rows that give outputs are first_row, first_row +
    /// row_stride, and so on.
    std::uint64_t first_row = 0;
    std::uint64_t row_stride = 1;
    /// With `needs_all_steps`: whether the source gives a shorter sequence other outputs than the
    /// first rows of a full one, as y / len(x) does.
    bool first_rows_need_all_steps = false;
    /// Other structures with exactly these outputs. `translate` takes the cheapest.
    std::vector<Model> alternatives;
    /// If the file gives a filter as a product of transfer functions: each numerator and
    /// denominator, in rising powers of 1/z.
    std::vector<std::pair<State, State>> factors;

    /// Appends the unit and returns its current value. With no name, it is named for its layer and
    /// its place. Throws LimitError past `max_model_units`.
    Signal add(Unit unit);
    /// left * right, for which it adds units to `layer`. Only a later unit's form may read the
    /// result: it is no output, and has no previous value.
    Form product(Form left, Form right, const std::string& layer);
};

/// How to read an ONNX graph, where the defaults of docs/onnx.md are not what is meant.
struct OnnxOptions {
    /// The values that are the model's outputs. Any node's result will do.
    std::vector<std::string> outputs;
    /// Each input that is a state, with the value that renews it.
    std::map<std::string, std::string> states;
    /// The signal's axis of time, counted from 0.
    std::optional<std::int64_t> time_axis;

    bool operator==(const OnnxOptions&) const = default;
};

/// Whether the name ends as that of a filter, equations or an ONNX file does.
bool is_model_file(const std::filesystem::path& path);
/// docs/models.md has the formats.
Model load_model(const std::filesystem::path& path, const OnnxOptions& options = {});

/// Weights that the bytes do not hold are read from beside `file`.
Model read_onnx(const std::string& bytes, const std::string& file, const OnnxOptions& options = {});

}  // namespace satlin
