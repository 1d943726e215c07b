#pragma once

#include "analysis/float_graph.hpp"
#include "satlin/model/translate.hpp"

namespace satlin::models {

/// A model, and where its net has each unit.
struct Origin {
    struct Place {
        std::optional<std::size_t> let;
        std::optional<std::size_t> neuron;
        Scaling scaling;
    };

    Model model;
    /// By unit. A unit that is proved constant, such as a dead ReLU, may have no place in the net.
    std::vector<Place> places;
    /// By unit: its lowest value, which is the value of a constant one.
    std::vector<Rational> lowest;
    /// By input, in the user's units.
    std::vector<Range> ranges;
};

/// How a model's units become a step graph. A unit that others read in the same step is a let,
/// and one that is state or an output has a neuron.
class Wiring {
public:
    /// Drops the units that no output depends on. Throws if no net can be made of the rest.
    Wiring(const Model& source, const ModelOptions& options);

    /// Sets `ranges`, `inputs` and `input_bits` from the inputs' ranges.
    void place_inputs(std::vector<Range> user_ranges);

    /// The model as a net, if no sum leaves its scaling except where its unit has a limit.
    /// `scalings` is by unit. A reciprocal's says only how far its sum goes: up to its scale.
    Net net(const std::vector<Scaling>& scalings) const;
    /// That net, with its ports and horizon.
    ModelNet model_net(const std::vector<Scaling>& scalings) const;
    /// The model itself in doubles, in the user's units and with the slots of any of those nets.
    error_bounds::FloatGraph float_graph() const;
    /// Gives the graph's clamps their units' limits in place of 0 and 1.
    void restore_limits(error_bounds::FloatGraph& graph,
                        const std::vector<Scaling>& scalings) const;

    /// The node that computes the unit, as ir/nodes.hpp numbers them.
    std::size_t node_of(std::size_t unit) const;
    Origin::Place place_of(std::size_t unit, const Scaling& scaling) const;
    std::size_t neurons() const { return neuron_units_.size(); }
    bool has_products() const;

    /// By unit: its index in the source model, or an index past the end if the wiring added it.
    std::vector<std::size_t> origins;
    Model model;
    /// The longest sequence, in rows.
    std::optional<std::uint64_t> steps;
    /// Whether that is the file's own length.
    bool fixed_length;
    /// The ticks over which ranges must hold: the steps, or one if the model has no memory, and
    /// then its delay.
    std::optional<std::uint64_t> horizon;
    /// By input, in the user's units.
    std::vector<Range> ranges;
    std::vector<Scaling> inputs;
    std::vector<Bits> input_bits;

private:
    /// Whether any unit reads a previous value.
    bool has_memory() const;
    void order_lets();
    Net wired(const std::vector<Scaling>& scalings, const std::vector<Scaling>& of_inputs) const;

    /// In the user's units, if there is a declared grid.
    std::optional<Bits> declared_bits_;
    /// The units of the lets and of the neurons, and by unit their places there.
    std::vector<std::size_t> let_units_;
    std::vector<std::size_t> neuron_units_;
    std::vector<std::optional<std::size_t>> lets_;
    std::vector<std::optional<std::size_t>> neurons_;
    /// By let.
    std::vector<bool> starts_layer_;
};

/// From the net's value of a tanh, a sigmoid, an exp or a reciprocal to the unit's.
inline Scaling curve_scaling(const Unit& unit) {
    return unit.kind == UnitKind::tanh ? Scaling{-1, 2} : Scaling{};
}

/// The least power of two that is not below a positive value.
Rational power_of_two_above(const Rational& value);

}  // namespace satlin::models
