#include "frontend/machine/construct/universal/assembler.hpp"

#include <cstdlib>
#include <stdexcept>

namespace satlin::universal {

Assembler::Assembler(Cell start, Cell pivot, Cell trash)
    : start_(start), at_(start), pivot_(pivot), trash_(trash) {}

void Assembler::walk_to(Cell cell) {
    program_.insert(program_.end(), 2 * static_cast<std::size_t>(std::abs(cell - at_)),
                    cell < at_ ? Move::left : Move::right);
    at_ = cell;
}

void Assembler::zigzag(Cell left, Cell right) {
    if (left >= at_ || left >= right) throw std::logic_error("the walk would not turn there");
    walk_to(left);
    walk_to(right);
}

// The first turn on the pivot clears the accumulator and leaves a 1, so the second keeps it.
void Assembler::gate(Cell x, Cell y) {
    if (x > pivot_) {
        zigzag(pivot_, x);
        zigzag(pivot_, y);
    } else {
        // Any bit or its inverse is 1, so this sets the accumulator.
        zigzag(pivot_, trash_);
        zigzag(pivot_, trash_);
        zigzag(x, y);
    }
    toggle(x);
    toggle(y);
}

void Assembler::orient(Cell cell, bool inverted) {
    if (inverted_[cell] != inverted) gate(cell, trash_);
}

void Assembler::assign(Cell target, bool value, Cell other) {
    gate(other, target);
    gate(target, trash_);
    gate(other, target);
    inverted_[target] = !value;
}

void Assembler::copy(Cell target, Cell source) {
    gate(source, target);
    gate(source, target);
    inverted_[target] = !inverted_[source];
}

void Assembler::assign_if(Cell target, bool value, Cell source, bool when) {
    orient(source, !when);
    orient(target, value);
    gate(source, target);
}

// A round clears the target only if `beyond` is 1, and leaves `beyond` inverted.
void Assembler::clear_if(Cell target, Cell source, bool when, Cell beyond) {
    for (int round = 0; round < 2; ++round) {
        orient(source, !when);
        zigzag(pivot_, source);
        toggle(source);
        zigzag(beyond, target);
        zigzag(beyond, target);
        zigzag(beyond, trash_);
        zigzag(pivot_, trash_);
    }
}

Program Assembler::finish(Cell goes_right) && {
    orient(goes_right);
    zigzag(pivot_, goes_right);
    walk_to(start_ - 1);
    return std::move(program_);
}

}  // namespace satlin::universal
