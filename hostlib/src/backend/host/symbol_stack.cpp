#include "backend/host/symbol_stack.hpp"

#include <algorithm>

namespace satlin::host {
namespace {

constexpr std::ptrdiff_t least_room = 512;

bool is_not_zero(std::uint8_t symbol) {
    return symbol != 0;
}

}  // namespace

SymbolStack::SymbolStack(const TickGraph::Stack& stack, std::uint64_t cells, std::ptrdiff_t reach,
                         Cursor& cursor)
    : stack_(stack),
      cells_(static_cast<std::ptrdiff_t>(cells)),
      reach_(reach),
      cursor_(cursor),
      init_(stack.init.size()) {
    std::transform(stack.init.rbegin(), stack.init.rend(), init_.begin(), [&](std::uint32_t digit) {
        return std::ranges::lower_bound(stack.symbols, digit) - stack.symbols.begin();
    });
}

void SymbolStack::reset() {
    // After a short run the bounds have not moved, and the storage can be used as it is.
    if (home_ && home_->low == cursor_.low) {
        std::uint8_t* const bottom = home_->top + 1 - init_.size();
        std::fill(cursor_.low + 1 - reach_, bottom, 0);
        std::copy(init_.begin(), init_.end(), bottom);
        cursor_ = *home_;
        return;
    }
    place(init_);
    settle();
    home_ = cursor_;
}

std::span<const std::uint8_t> SymbolStack::contents() const {
    const std::uint8_t* end = cursor_.top + 1;
    const std::uint8_t* begin = std::min<const std::uint8_t*>(cursor_.low - reach_ + 1, end);
    return {std::find_if(begin, end, is_not_zero), end};
}

void SymbolStack::place(std::span<const std::uint8_t> symbols) {
    const std::ptrdiff_t margin =
        2 * (std::max(std::ssize(symbols) / 8, least_room) + 2 * max_edit);
    std::vector<std::uint8_t> storage(symbols.size() + 2 * margin);
    std::copy(symbols.begin(), symbols.end(), storage.begin() + margin);
    storage_ = std::move(storage);
    home_.reset();
    cursor_.low = storage_.data() + margin - 1 + reach_;
    cursor_.top = storage_.data() + margin - 1 + symbols.size();
}

void SymbolStack::settle() {
    const std::span<const std::uint8_t> symbols = contents();
    const std::ptrdiff_t length = settled_length_ = std::ssize(symbols);
    const std::ptrdiff_t spare = std::max<std::ptrdiff_t>(cells_ - length - reach_ - 1, 0);
    const std::ptrdiff_t room = std::min(std::max(length / 8, least_room), spare / 2);
    const std::ptrdiff_t needed = room + 2 * max_edit;
    if (symbols.data() - storage_.data() < needed || &storage_.back() - cursor_.top < needed) {
        place(symbols);
    }
    cursor_.low = cursor_.top - length - room;
    // A restart may push a whole window, so a smaller stack is never in bounds.
    const std::ptrdiff_t allowed = cells_ < stack_.window ? -1 : cells_ - 1 - reach_;
    cursor_.high = cursor_.low + std::min(allowed, &storage_.back() - max_edit - cursor_.low);
}

bool SymbolStack::has_room_for(const TickGraph::Edit& edit) const {
    const std::ptrdiff_t kept = edit.clears ? 0 : settled_length_ - edit.pops;
    if (kept > 0) return kept + std::ssize(edit.pushes) <= cells_;
    const auto lowest = std::find_if(edit.pushes.begin(), edit.pushes.end(), is_not_zero);
    return edit.pushes.end() - lowest <= cells_;
}

Rational SymbolStack::value() const {
    const std::span<const std::uint8_t> symbols = contents();
    Digits digits(symbols.size());
    std::transform(symbols.rbegin(), symbols.rend(), digits.begin(),
                   [&](std::uint8_t symbol) { return stack_.symbols[symbol]; });
    return stack_value(digits, 1U << stack_.digit_bits);
}

}  // namespace satlin::host
