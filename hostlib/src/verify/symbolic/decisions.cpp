#include "verify/symbolic/decisions.hpp"

#include <algorithm>

#include "verify/datapath/read_back.hpp"

namespace satlin::symbolic {
namespace {

constexpr std::size_t max_nodes = std::size_t{1} << 25;
constexpr std::size_t first_slots = std::size_t{1} << 12;

std::size_t hash_of(const std::array<std::uint32_t, 3>& key) {
    std::uint64_t hash = 0;
    for (const std::uint32_t part : key) hash = (hash + part) * 0x9e3779b97f4a7c15U;
    return hash >> 32;
}

}  // namespace

Word word_of(const Integer& value, Bits width) {
    Word word(width);
    for (Bits k = 0; k < width; ++k) word[k] = mpz_tstbit(value.get_mpz_t(), k);
    return word;
}

bool is_constant(const Word& word) {
    return std::ranges::all_of(word, [](Bit bit) { return bit <= high; });
}

Integer number_of(const Word& word) {
    Integer number;
    for (std::size_t k = word.size(); k-- > 0;) {
        if (word[k] == high) mpz_setbit(number.get_mpz_t(), k);
    }
    return number;
}

Word slice(const Word& word, Bits first, Bits count) {
    Word part(count);
    for (Bits k = std::max<Bits>(0, -first); k < count && !word.empty(); ++k)
        part[k] = word[std::min<Bits>(first + k, std::ssize(word) - 1)];
    return part;
}

Word with_zero_sign(Word word) {
    word.push_back(low);
    return word;
}

Decisions::Decisions()
    : nodes_(unknown + 1, {UINT32_MAX, low, low}), slots_(first_slots), recent_(first_slots) {}

Bit& Decisions::slot_of(const Triple& node) {
    for (std::size_t at = hash_of(node);; ++at) {
        Bit& slot = slots_[at & (slots_.size() - 1)];
        if (slot == low || nodes_[slot] == node) return slot;
    }
}

Bit Decisions::node(std::uint32_t variable, Bit then, Bit otherwise) {
    if (then == otherwise) return then;
    if (2 * nodes_.size() > slots_.size()) {
        if (nodes_.size() >= max_nodes) throw checking::Gap("its logic is too large to follow");
        slots_.assign(2 * slots_.size(), low);
        recent_.assign(std::min(slots_.size(), max_nodes / 64), {});
        for (Bit bit = unknown + 1; bit < nodes_.size(); ++bit) slot_of(nodes_[bit]) = bit;
    }
    Bit& slot = slot_of({variable, then, otherwise});
    if (slot == low) {
        slot = nodes_.size();
        nodes_.push_back({variable, then, otherwise});
    }
    return slot;
}

Bit Decisions::choose(Bit condition, Bit then, Bit otherwise) {
    if (condition <= high) return condition == high ? then : otherwise;
    if (then == otherwise) return then;
    if (then == high && otherwise == low) return condition;
    const Triple key{condition, then, otherwise};
    const auto remembered = [&]() -> auto& {
        return recent_[hash_of(key) & (recent_.size() - 1)];
    };
    if (remembered().first == key) return remembered().second;
    const std::uint32_t top =
        std::min({nodes_[condition][0], nodes_[then][0], nodes_[otherwise][0]});
    const auto branch = [&](std::size_t side) {
        const auto part = [&](Bit bit) { return nodes_[bit][0] == top ? nodes_[bit][side] : bit; };
        return choose(part(condition), part(then), part(otherwise));
    };
    const Bit if_set = branch(1);
    const Bit result = node(top, if_set, branch(2));
    remembered() = {key, result};
    return result;
}

}  // namespace satlin::symbolic
