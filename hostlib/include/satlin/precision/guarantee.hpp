#pragma once

#include <nlohmann/json_fwd.hpp>

#include "satlin/net/ports.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

/// Its members keep their order.
using Json = nlohmann::ordered_json;

/// What is promised of the outputs that a user reads, in the source's own units.
struct Guarantee {
    enum class Kind : std::uint8_t {
        exact,   ///< Every bit, within the conditions.
        proved,  ///< A bound for every input within the conditions, with all rounding inside it.
        tested   ///< Nothing wraps, which is proved. The error is only measured.
    };

    struct Output {
        std::string name;
        Rational bound;
        /// The part of `bound` that is kept for rounding the output to a float or a 16-bit sample.
        Rational rounding;
    };

    /// Every back end notices when one of these is broken.
    struct Conditions {
        /// One for all inputs, or one each. None if there are no inputs.
        std::vector<Range> input_range;
        /// Samples are multiples of 2^-input_bits. If empty, a model takes any samples in range,
        /// and its bound covers their rounding; a net takes those on the grids that its file
        /// declares.
        std::optional<Bits> input_bits;
        /// The horizon, in a model's steps or a net's ticks. None means for ever.
        std::optional<std::uint64_t> ticks;
        /// Each stack's capacity, if anything grows.
        std::optional<std::uint64_t> cells;
    };

    Kind kind = Kind::exact;
    /// Empty if `tested`.
    std::vector<Output> outputs;
    /// The largest of their bounds or, for a net with no outputs, that of every neuron.
    std::optional<Rational> bound;
    Conditions conditions;
    /// What it rests on, in a few words.
    std::string evidence;

    /// Covers a further error in each output, or the same one in all if there is just one.
    void widen(const std::vector<Rational>& errors, const std::string& cause);
};

/// What a plan proves of its own net or, through `ports`, of the model that the net stands for.
/// A plan that promises nothing gets the bound that the outputs' ranges give.
Guarantee guarantee_of(const Plan& plan, const ModelPorts* ports = nullptr);

/// "exact", "proved" or "tested".
std::string_view to_string(Guarantee::Kind kind);

/// In whole sentences, as the page and the emitted files have it.
std::string to_string(const Guarantee& guarantee);

/// Adds `guarantee`, `exact` and, unless it is `tested`, `error_bound`.
void add_bound(Json& fields, const Guarantee& guarantee);
/// The same, with `conditions` and `evidence`.
void add_guarantee(Json& fields, const Guarantee& guarantee);

/// "LO:HI,LO:HI,...".
std::string format_ranges(const std::vector<Range>& ranges);

/// The most that any neuron, or any let that rounds, has.
Bits widest_fraction_bits(const Plan& plan);

/// The least double that is not below the value, so that a bound stays one.
double rounded_up(const Rational& value);

}  // namespace satlin
