#include "verify/machine/shapes.hpp"

#include <algorithm>

namespace satlin::proof {

Shapes::Shapes(const CompiledMachine& compiled, const CompiledMachine& edited)
    : compiled_(compiled),
      edited_(edited),
      codes_(tail_codes(compiled)),
      stack_in_(edited.net.neurons.size()) {
    for (std::size_t stack = 0; stack < codes_.size(); ++stack) {
        for (const std::size_t copy : codes_[stack].copies) stack_in_[copy] = stack;
    }
}

std::vector<Word> Shapes::examples(const Shape& shape) const {
    std::vector<Word> words;
    words.reserve(codes_.size());
    for (std::size_t i = 0; i < codes_.size(); ++i) {
        words.push_back(codes_[i].example(shape.stacks[i].top));
    }
    return words;
}

/// The input may be anything, on both sides of the head. So may a blank tape that has no end.
std::vector<Cells> Shapes::start_tops(std::size_t stack, const Word& content) const {
    const TailCode& code = codes_[stack];
    std::vector<Word> stacks(codes_.size());
    stacks[stack] = code.example(code.all);
    const State state = compiled_.encoding->start(as_encoded(compiled_, stacks));
    const auto holder =
        std::ranges::find_if(code.copies, [&](std::size_t copy) { return state[copy] != 0; });
    const bool is_free = stack < (compiled_.correspondence.has_tapes ? 2 : 1) || code.all.first > 0;
    if (holder == code.copies.end() || (!is_free && content.empty())) return {Cells{}};
    if (!is_free) return {code.alike(content[0] + 1, *holder)};
    std::vector<Cells> tops;
    for (std::uint32_t cell = code.all.first; cell <= code.all.last; cell = tops.back().last + 1) {
        tops.push_back(code.alike(cell, *holder));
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
    // An edit to a copy's initial value overrides every input, and so shows on one of two.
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
        for (const Cells top : start_tops(stack, contents[stack])) {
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

std::optional<StackConfiguration> Shapes::decode(const SparseState& state) {
    std::unique_lock lock(mutex_);
    if (spare_.empty()) spare_.emplace_back(edited_.net);
    Densifier dense = std::move(spare_.back());
    spare_.pop_back();
    lock.unlock();
    std::optional<StackConfiguration> decoded = edited_.encoding->decode(dense.of(state));
    lock.lock();
    spare_.push_back(std::move(dense));
    return decoded;
}

std::vector<Rational> Shapes::measure_factors(const SparseState& constants) {
    std::vector<Rational> found(codes_.size(), 1);
    std::optional<StackConfiguration> halted = decode(constants);
    if (!halted) return found;
    std::vector<Word> words;
    words.reserve(codes_.size());
    for (const TailCode& code : codes_) words.push_back(code.example(code.all));
    const State state = compiled_.encoding->encode({halted->state, as_encoded(compiled_, words)});
    for (std::size_t i = 0; i < codes_.size(); ++i) {
        if (!words[i].empty()) found[i] = codes_[i].held_in(state) / codes_[i].value(words[i]);
    }
    return found;
}

/// The other neurons depend on a stack only through `alike`, so one example speaks for all.
std::optional<Landmark> Shapes::read(const Shape& shape) {
    const std::vector<Rational> scales = factors(shape.constants);
    const std::vector<Word> words = examples(shape);
    SparseState state = shape.constants;
    for (std::size_t i = 0; i < codes_.size(); ++i) {
        if (const std::optional<std::size_t> holder = shape.stacks[i].holder) {
            state.emplace_back(*holder, scales[i] * codes_[i].value(words[i]));
        }
    }
    const std::optional<StackConfiguration> decoded = decode(state);
    std::vector<Word> expected = as_encoded(compiled_, words);
    if (compiled_.correspondence.has_tapes) std::ranges::for_each(expected, drop_trailing_zeros);
    if (!decoded || decoded->stacks != expected) return std::nullopt;
    return compiled_.correspondence.landmarks.at(decoded->state);
}

template <typename Key, typename Value>
Value Shapes::remembered(std::map<Key, Value>& table, const Key& key,
                         Value (Shapes::*compute)(const Key&)) {
    std::unique_lock lock(mutex_);
    if (const auto found = table.find(key); found != table.end()) return found->second;
    lock.unlock();
    Value made = (this->*compute)(key);
    lock.lock();
    table.try_emplace(key, made);
    return made;
}

std::optional<Landmark> Shapes::landmark(const Shape& shape) {
    return remembered(landmarks_, shape, &Shapes::read);
}

std::vector<Rational> Shapes::factors(const SparseState& constants) {
    if (!is_set(constants, compiled_.net.halt)) return std::vector<Rational>(codes_.size(), 1);
    return remembered(factors_, constants, &Shapes::measure_factors);
}

}  // namespace satlin::proof
