#include "verify/machine/tails.hpp"

#include <algorithm>
#include <stdexcept>

namespace satlin::proof {

std::uint32_t symbols_on(const Machine& machine, std::size_t stack) {
    const auto* automaton = std::get_if<Automaton>(&machine);
    return automaton != nullptr && stack == 1 ? automaton->stack_symbols.size()
                                              : symbols_of(machine).size();
}

TailCode::TailCode(const CompiledMachine& compiled, std::size_t stack)
    : copies(compiled.net.stacks.at(stack).copies) {
    const StackClaim& claim = compiled.net.stacks[stack];
    const auto measure = [&](Word symbols) {
        std::vector<Word> stacks(compiled.net.stacks.size());
        stacks[stack] = std::move(symbols);
        return held_in(compiled.encoding->start(as_encoded(compiled, std::move(stacks))));
    };
    const std::uint32_t count = symbols_on(compiled.machine, stack);
    for (Symbol symbol = 0; symbol < count; ++symbol) offsets.push_back(measure({symbol}));
    scale = ratio(1, claim.base);
    if (count > 0 && offsets.back() != 0)
        scale = measure({count - 1, count - 1}) / offsets.back() - 1;
    complete(compiled.net, claim);
}

TailCode::TailCode(const Net& net, const StackClaim& claim, const std::vector<Digits>& blocks)
    : copies(claim.copies) {
    for (const Digits& block : blocks) offsets.push_back(stack_value(block, claim.base));
    Digits last_place(blocks.empty() ? 1 : blocks[0].size());
    last_place.back() = 1;
    scale = stack_value(last_place, claim.base);
    complete(net, claim);
}

void TailCode::complete(const Net& net, const StackClaim& claim) {
    if (!offsets.empty()) most = offsets.back() / (1 - scale);
    base_ = claim.base;
    for (const Rational& offset : offsets) {
        Digits& block = blocks_.emplace_back(stack_digits(offset, base_).value());
        const std::size_t length = stack_digits(scale, base_).value().size();
        if (block.size() > length) throw std::logic_error("a symbol's code overlaps the next");
        block.resize(length);
    }
    all = {most != 0 && offsets[0] == 0 ? 1U : 0U, static_cast<std::uint32_t>(offsets.size())};

    // Only the compact construction has the digit 0.
    if (claim.digits[0] == 0) {
        for (const auto& [source, weight] : without_lets(net, claim.value).terms) {
            if (weight == claim.base) to_pop_ = source.index;
        }
        return;
    }
    top_digits_.emplace_back(0);
    for (const Rational& offset : offsets) top_digits_.push_back(floor(offset * claim.base));
}

Rational TailCode::held_in(const State& state) const {
    Rational sum;
    for (const std::size_t copy : copies) sum += state[copy];
    return sum;
}

// Both conversions go through digits, since taking a symbol at a time would be quadratic.
Rational TailCode::value(const Word& word) const {
    Digits digits;
    for (const Symbol symbol : word)
        digits.insert(digits.end(), blocks_[symbol].begin(), blocks_[symbol].end());
    return stack_value(digits, base_);
}

std::optional<Word> TailCode::word(const Rational& value) const {
    std::optional<Digits> digits = stack_digits(value, base_);
    if (!digits || (blocks_.empty() && !digits->empty())) return std::nullopt;
    Word symbols;
    for (std::size_t first = 0; first < digits->size(); first += blocks_[0].size()) {
        Digits block(blocks_[0].size());
        std::copy_n(&(*digits)[first], std::min(block.size(), digits->size() - first),
                    block.begin());
        const auto found = std::ranges::lower_bound(blocks_, block);
        if (found == blocks_.end() || *found != block) return std::nullopt;
        symbols.push_back(found - blocks_.begin());
    }
    return symbols;
}

Range TailCode::hull(Tops tops) const {
    Range range{0, 0};
    if (tops.first > 0) range.low = offsets[tops.first - 1];
    if (tops.last > 0) range.high = offsets[tops.last - 1] + scale * most;
    return range;
}

std::pair<Tops, Tops> TailCode::halves(Tops tops) const {
    if (tops.first == 0) return {{0, 0}, {1, tops.last}};
    const auto gap_after = [&](std::uint32_t top) -> Rational {
        return offsets[top] - offsets[top - 1];
    };
    std::uint32_t cut = (tops.first + tops.last) / 2;
    // A compact net's gaps are all alike.
    for (std::uint32_t top = tops.first; !is_compact() && top < tops.last; ++top) {
        if (gap_after(top) > gap_after(cut)) cut = top;
    }
    return {{tops.first, cut}, {cut + 1, tops.last}};
}

Tops TailCode::alike(std::uint32_t top, std::size_t holder) const {
    if (is_compact()) return holder == to_pop_ ? Tops{top, top} : all;
    const auto same = std::equal_range(top_digits_.begin(), top_digits_.end(), top_digits_[top]);
    return {static_cast<std::uint32_t>(same.first - top_digits_.begin()),
            static_cast<std::uint32_t>(same.second - top_digits_.begin() - 1)};
}

Word TailCode::example(Tops tops) const {
    if (tops.last == 0 || most == 0) return {};
    return {tops.last - 1, all.last - 1};
}

TailCode digit_code(const Net& net, const StackClaim& claim, bool has_zero) {
    std::vector<Digits> blocks;
    for (const std::uint32_t digit : claim.digits) {
        if (digit != 0 || has_zero) blocks.push_back({digit});
    }
    return {net, claim, blocks};
}

std::vector<TailCode> tail_codes(const CompiledMachine& compiled) {
    std::vector<TailCode> codes;
    codes.reserve(compiled.net.stacks.size());
    for (std::size_t i = 0; i < compiled.net.stacks.size(); ++i) codes.emplace_back(compiled, i);
    return codes;
}

std::vector<std::optional<std::size_t>> stack_of_each_neuron(const Net& net,
                                                             const std::vector<TailCode>& codes) {
    std::vector<std::optional<std::size_t>> stacks(net.neurons.size());
    for (std::size_t stack = 0; stack < codes.size(); ++stack) {
        for (const std::size_t copy : codes[stack].copies) stacks.at(copy) = stack;
    }
    return stacks;
}

std::vector<Word> as_encoded(const CompiledMachine& compiled, std::vector<Word> stacks) {
    for (Word& stack : stacks) {
        for (Symbol& symbol : stack) symbol += compiled.correspondence.offset;
    }
    return stacks;
}

Known::Known(const TailCode& code, const Word& prefix, Tops next) : code_(&code) {
    for (const Symbol symbol : prefix) narrow({symbol + 1, symbol + 1});
    narrow(next);
}

void Known::narrow(Tops tops) {
    next_ = tops;
    if (tops.first == tops.last && tops.last > 0) {
        prefix_.push_back(tops.last - 1);
        floor_ += unit_ * code_->offsets[prefix_.back()];
        unit_ *= code_->scale;
        next_ = code_->all;
    }
    const Range rest = code_->hull(next_);
    bounds_ = {floor_ + unit_ * rest.low, floor_ + unit_ * rest.high};
}

Known Known::split() {
    const auto [lower, upper] = code_->halves(next_);
    Known other = *this;
    other.turns_ += '1';
    other.narrow(upper);
    turns_ += '0';
    narrow(lower);
    return other;
}

Word Known::example() const {
    Word word = prefix_;
    if (!ended() && (prefix_.empty() || next_ != code_->all)) word.push_back(next_.last - 1);
    return word;
}

}  // namespace satlin::proof
