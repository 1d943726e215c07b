#pragma once

#include <map>
#include <mutex>

#include "verify/machine/path.hpp"

namespace satlin::proof {

/// A set of the net's states between two steps. The invariant is a finite list of these.
struct Shape {
    struct Stack {
        /// The neuron whose value is the stack's code. With none, the stack is empty.
        std::optional<std::size_t> holder;
        /// The stack is any that starts in these.
        Cells top;

        auto operator<=>(const Stack&) const = default;
    };

    /// The other neurons that are not 0.
    SparseState constants;
    std::vector<Stack> stacks;

    bool operator<(const Shape& other) const {
        return stacks != other.stacks ? stacks < other.stacks : constants < other.constants;
    }
};

/// Reads shapes with the construction's own encoding. Any number of threads may share one.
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
    /// Nothing if its states stand for no configuration.
    std::optional<Landmark> landmark(const Shape& shape);
    /// By stack: the holder's value over the stack's code. It is 1 unless the net has halted.
    std::vector<Rational> factors(const SparseState& constants);

private:
    std::vector<Word> examples(const Shape& shape) const;
    std::vector<Cells> start_tops(std::size_t stack, const Word& content) const;
    Shape start_shape(Shape shape) const;
    std::vector<Rational> measure_factors(const SparseState& constants);
    std::optional<Landmark> read(const Shape& shape);
    std::optional<StackConfiguration> decode(const SparseState& state);
    template <typename Key, typename Value>
    Value remembered(std::map<Key, Value>& table, const Key& key,
                     Value (Shapes::*compute)(const Key&));

    const CompiledMachine& compiled_;
    const CompiledMachine& edited_;
    std::vector<TailCode> codes_;
    std::vector<std::optional<std::size_t>> stack_in_;
    std::mutex mutex_;
    std::map<Shape, std::optional<Landmark>> landmarks_;
    std::map<SparseState, std::vector<Rational>> factors_;
    /// Those that no thread is using.
    std::vector<Densifier> spare_;
};

}  // namespace satlin::proof
