#pragma once

#include "verify/machine/path.hpp"

namespace satlin::proof {

/// A set of the net's states between two steps. The invariant is a finite list of these.
struct Shape {
    struct Stack {
        /// The neuron whose value is the stack's code. With none, the stack is empty.
        std::optional<std::size_t> holder;
        /// The stack is any that has one of these tops.
        Tops top;

        auto operator<=>(const Stack&) const = default;
    };

    /// The other neurons that are not 0.
    SparseState constants;
    std::vector<Stack> stacks;

    bool operator<(const Shape& other) const {
        return stacks != other.stacks ? stacks < other.stacks : constants < other.constants;
    }
};

/// Reads shapes with the construction's own encoding, which the proof trusts.
class Shapes {
public:
    /// `edited` is `compiled` with the weights that are being checked.
    Shapes(const CompiledMachine& compiled, const CompiledMachine& edited);

    const std::vector<TailCode>& codes() const { return codes_; }
    std::optional<std::size_t> stack_in(std::size_t neuron) const { return stack_in_[neuron]; }

    /// Together they hold the net's state at tick 0 for every input. Throws Failure if they cannot.
    std::vector<Shape> at_start() const;
    /// The case that is the whole of a shape.
    Path open(const Shape& shape) const;
    /// The holder's value divided by the stack's code. It is 1, except where a compact net has
    /// pushed an extra zero on halting. `landmark` confirms it.
    Rational factor(const SparseState& constants, std::size_t stack,
                    std::optional<std::size_t> holder) const;
    /// The machine's state in a shape, given each stack's factor. Nothing if it does not decode.
    std::optional<Landmark> landmark(const Shape& shape,
                                     const std::vector<Rational>& factors) const;

private:
    std::vector<Word> examples(const Shape& shape) const;
    std::vector<Tops> start_tops(std::size_t stack, const Word& content) const;
    Shape start_shape(Shape shape) const;
    /// Decodes `state` once the stacks' holders, which are at its end, have been sorted into it.
    std::optional<StackConfiguration> decode(SparseState state) const;

    const CompiledMachine& compiled_;
    const CompiledMachine& edited_;
    std::vector<TailCode> codes_;
    std::vector<std::optional<std::size_t>> stack_in_;
};

}  // namespace satlin::proof
