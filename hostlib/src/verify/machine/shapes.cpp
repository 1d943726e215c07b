#include "verify/machine/shapes.hpp"

#include <algorithm>

namespace satlin::proof {

Shapes::Shapes(const CompiledMachine& compiled, const CompiledMachine& edited)
    : compiled_(compiled),
      edited_(edited),
      codes_(tail_codes(compiled)),
      stack_in_(stack_of_each_neuron(edited.net, codes_)) {}

std::vector<Word> Shapes::examples(const Shape& shape) const {
    std::vector<Word> words;
    words.reserve(codes_.size());
    for (std::size_t i = 0; i < codes_.size(); ++i) {
        words.push_back(codes_[i].example(shape.stacks[i].top));
    }
    return words;
}

/// The input may be anything, on both sides of the head. The other tapes are taken as anything too,
/// since their code does not tell an empty tape from one that starts with blanks.
std::vector<Tops> Shapes::start_tops(std::size_t stack, const Word& content) const {
    const TailCode& code = codes_[stack];
    std::vector<Word> stacks(codes_.size());
    stacks[stack] = code.example(code.all);
    const State state = compiled_.encoding->start(as_encoded(compiled_, stacks));
    const auto holder =
        std::ranges::find_if(code.copies, [&](std::size_t copy) { return state[copy] != 0; });
    const bool is_free = stack < (compiled_.correspondence.has_tapes ? 2 : 1) || code.all.first > 0;
    if (holder == code.copies.end() || (!is_free && content.empty())) return {Tops{}};
    if (!is_free) return {code.alike(content[0] + 1, *holder)};
    std::vector<Tops> tops;
    for (std::uint32_t top = code.all.first; top <= code.all.last; top = tops.back().last + 1) {
        tops.push_back(code.alike(top, *holder));
    }
    return tops;
}

/// Fills in the neurons, given the tops.
Shape Shapes::start_shape(Shape shape) const {
    const std::vector<Word> words = examples(shape);
    const std::vector<Word> encoded = as_encoded(compiled_, words);
    for (auto& [neuron, value] : to_sparse(edited_.encoding->start(encoded))) {
        const std::optional<std::size_t> stack = stack_in_[neuron];
        if (!stack) {
            shape.constants.emplace_back(neuron, std::move(value));
        } else {
            shape.stacks[*stack].holder = neuron;
        }
    }
    // An edited initial value is the same for every input, so it is wrong for one of these two.
    for (const std::vector<Word>& stacks : {encoded, std::vector<Word>(codes_.size())}) {
        const State expected = compiled_.encoding->start(stacks);
        const State actual = edited_.encoding->start(stacks);
        for (std::size_t neuron = 0; neuron < expected.size(); ++neuron) {
            if (!stack_in_[neuron] || actual[neuron] == expected[neuron]) continue;
            throw Failure{"the initial state does not hold the input", open(shape).known};
        }
    }
    return shape;
}

std::vector<Shape> Shapes::at_start() const {
    std::vector<Word> contents = start_configuration(compiled_.machine, {}).stacks;
    contents.resize(codes_.size());
    std::vector<Shape> shapes(1);
    for (std::size_t stack = 0; stack < codes_.size(); ++stack) {
        std::vector<Shape> longer;
        for (const Tops top : start_tops(stack, contents[stack])) {
            for (const Shape& shape : shapes) {
                longer.emplace_back(shape).stacks.push_back({std::nullopt, top});
            }
        }
        shapes = std::move(longer);
    }
    for (Shape& shape : shapes) shape = start_shape(std::move(shape));
    return shapes;
}

Path Shapes::open(const Shape& shape) const {
    Path path{.ledgers = std::vector<Ledger>(codes_.size()), .constants = shape.constants};
    for (std::size_t i = 0; i < codes_.size(); ++i) {
        const auto& [holder, top] = shape.stacks[i];
        path.known.emplace_back(codes_[i], top);
        if (holder) path.flows.push_back({*holder, i});
    }
    return path;
}

std::optional<StackConfiguration> Shapes::decode(SparseState state) const {
    std::erase_if(state, [](const auto& entry) { return entry.second == 0; });
    std::ranges::sort(state, {}, &SparseState::value_type::first);
    return edited_.encoding->decode(state);
}

Rational Shapes::factor(const SparseState& constants, std::size_t stack,
                        std::optional<std::size_t> holder) const {
    const TailCode& code = codes_[stack];
    if (!holder || !code.is_compact() || !is_set(constants, compiled_.net.halt)) return 1;
    SparseState unpadded = constants;
    unpadded.emplace_back(*holder, code.value(code.example(code.all)));
    return decode(std::move(unpadded)) ? 1 : code.scale;
}

// The other neurons depend on a stack only through `alike`, so one example speaks for the shape.
std::optional<Landmark> Shapes::landmark(const Shape& shape,
                                         const std::vector<Rational>& factors) const {
    const std::vector<Word> words = examples(shape);
    SparseState state = shape.constants;
    for (std::size_t i = 0; i < codes_.size(); ++i) {
        if (const std::optional<std::size_t> holder = shape.stacks[i].holder) {
            state.emplace_back(*holder, factors[i] * codes_[i].value(words[i]));
        }
    }
    const std::optional<StackConfiguration> decoded = decode(std::move(state));
    std::vector<Word> expected = as_encoded(compiled_, words);
    if (compiled_.correspondence.has_tapes) std::ranges::for_each(expected, drop_trailing_zeros);
    if (!decoded || decoded->stacks != expected) return std::nullopt;
    return compiled_.correspondence.landmarks.at(decoded->state);
}

}  // namespace satlin::proof
