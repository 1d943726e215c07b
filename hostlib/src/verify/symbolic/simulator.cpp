#include "verify/symbolic/simulator.hpp"

#include <algorithm>
#include <utility>

#include "verify/datapath/read_back.hpp"

namespace satlin::symbolic {
namespace {

using Operator = Algebra::Operator;

Word extended(Word word, bool is_signed, std::size_t width) {
    word.resize(width, is_signed && !word.empty() ? word.back() : low);
    return word;
}

/// Bit k of the result is bit k + `direction` * `amount` of the word, and `above` past its end.
Word shifted(Algebra& algebra, Word word, const Word& amount, Bits direction, Bit above) {
    const Bits width = std::ssize(word);
    for (Bits place = 0; place < std::ssize(amount); ++place) {
        if (amount[place] == low) continue;
        const Bits distance = direction * (Bits{1} << std::min<Bits>(place, 40));
        Word moved(width);
        for (Bits k = 0; k < width; ++k)
            moved[k] = k + distance < 0 ? low : k + distance < width ? word[k + distance] : above;
        word = algebra.choose(amount[place], moved, word);
    }
    return word;
}

/// Yosys leaves the result undefined if two cases are chosen.
Word one_of(Algebra& algebra, const Word& otherwise, const Word& cases, const Word& chosen) {
    const std::size_t width = otherwise.size();
    Word result(width);
    Bit some = low;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        if (chosen[i] == low) continue;
        if (algebra.both(some, chosen[i]) != low) return Word(width, unknown);
        some = algebra.either(some, chosen[i]);
        for (std::size_t k = 0; k < width; ++k)
            result[k] = algebra.either(result[k], algebra.both(chosen[i], cases[i * width + k]));
    }
    return algebra.choose(some, result, otherwise);
}

/// The cells whose result is one bit.
std::optional<Bit> test(Algebra& algebra, std::string_view type, Word a, Word b, bool is_signed) {
    if (type == "$logic_not") return algebra.invert(algebra.any(a));
    if (type == "$logic_and") return algebra.both(algebra.any(a), algebra.any(b));
    if (type == "$logic_or") return algebra.either(algebra.any(a), algebra.any(b));
    if (type == "$reduce_or" || type == "$reduce_bool") return algebra.any(a);
    if (type == "$reduce_and") return algebra.equal(a, Word(a.size(), high));
    const std::size_t width = std::max(a.size(), b.size());
    a = extended(std::move(a), is_signed, width);
    b = extended(std::move(b), is_signed, width);
    if (type == "$eq") return algebra.equal(a, b);
    if (type == "$ne") return algebra.invert(algebra.equal(a, b));
    if (type != "$lt" && type != "$le" && type != "$gt" && type != "$ge") return {};
    if (is_signed) std::swap(a.back(), b.back());
    if (type == "$gt" || type == "$le") std::swap(a, b);
    return type.back() == 'e' ? algebra.invert(algebra.less(a, b)) : algebra.less(a, b);
}

/// The cells whose operands are as wide as their result.
std::optional<Word> combine(Algebra& algebra, std::string_view type, Word a, const Word& b) {
    if (type == "$add") return algebra.calculate(Operator::add, a, b);
    if (type == "$sub") return algebra.calculate(Operator::subtract, a, b);
    if (type == "$mul") return algebra.calculate(Operator::multiply, a, b);
    if (type == "$neg") return algebra.calculate(Operator::subtract, Word(a.size()), a);
    const auto bitwise = [&](const auto& gate) {
        std::ranges::transform(a, b, a.begin(), gate);
        return a;
    };
    if (type == "$pos") return a;
    if (type == "$not") return bitwise([&](Bit x, Bit) { return algebra.invert(x); });
    if (type == "$or") return bitwise([&](Bit x, Bit y) { return algebra.either(x, y); });
    if (type == "$xor") return bitwise([&](Bit x, Bit y) { return algebra.differ(x, y); });
    if (type != "$and") return {};
    // A row of a multiplier must stay a product.
    return bitwise([&](Bit x, Bit y) {
        if (a.size() == 1 || x <= unknown || y <= unknown) return algebra.both(x, y);
        return algebra.calculate(Operator::multiply, {x, low}, {y, low})[0];
    });
}

}  // namespace

bool Snapshot::widen(const Snapshot& other) {
    const auto common = [](Word word, const Word& theirs) {
        for (std::size_t k = 0; k < word.size(); ++k)
            word[k] = word[k] == theirs[k] ? word[k] : unknown;
        return word;
    };
    const Word before = std::exchange(flip_flops, common(flip_flops, other.flip_flops));
    bool has_lost = before != flip_flops;
    for (std::size_t m = 0; m < memories.size(); ++m) {
        if (memories[m] == other.memories[m]) continue;
        auto kept = std::make_shared<Contents>();
        for (const auto& [address, word] : *memories[m]) {
            const auto theirs = other.memories[m]->find(address);
            if (theirs != other.memories[m]->end()) (*kept)[address] = common(word, theirs->second);
        }
        has_lost = has_lost || *kept != *memories[m];
        memories[m] = kept;
    }
    return has_lost;
}

Simulator::Simulator(const Netlist& netlist, Algebra& algebra, const CheckLimits& limits,
                     std::mt19937_64* random)
    : netlist_(netlist),
      algebra_(algebra),
      limits_(limits),
      random_(random),
      values_(netlist.readers.size(), unknown),
      is_forced_(values_.size()),
      is_stale_(netlist.cells.size(), 1),
      read_ports_(netlist.memories.size()) {
    for (const Bit constant : {low, high, unknown}) {
        values_[constant] = constant;
        is_forced_[constant] = true;
    }
    for (const Netlist::Memory& memory : netlist.memories) memories_.push_back(memory.at_power_on);
    for (std::size_t i = 0; i < netlist.cells.size(); ++i) {
        if (netlist.cells[i].type == "read") read_ports_[netlist.cells[i].memory].push_back(i);
    }
    if (random == nullptr) return;
    for (const std::uint32_t net : netlist.state) values_[net] = (*random)() % 2;
}

Word Simulator::filled(const std::string& wire, Bit level) const {
    return Word(netlist_.wire(wire).size(), level);
}

Word Simulator::read(const Nets& nets) const {
    Word word(nets.size());
    for (std::size_t k = 0; k < nets.size(); ++k) word[k] = values_[nets[k]];
    return word;
}

void Simulator::write(std::uint32_t net, Bit value) {
    if (values_[net] == value || is_forced_[net]) return;
    values_[net] = value;
    for (const std::uint32_t cell : netlist_.readers[net]) is_stale_[cell] = 1;
}

void Simulator::set(const std::string& wire, const Word& value) {
    const Nets& nets = netlist_.wire(wire);
    if (nets.size() != value.size()) {
        throw InputError(
            "{} has {} bits and not {}, so it was edited or emitted with other options", wire,
            nets.size(), value.size());
    }
    for (std::size_t k = 0; k < nets.size(); ++k) {
        if (!netlist_.is_driven[nets[k]]) write(nets[k], value[k]);
    }
}

void Simulator::force(const std::string& wire, const Word& value) {
    set(wire, value);
    const Nets& nets = netlist_.wire(wire);
    for (std::size_t k = 0; k < nets.size(); ++k) {
        is_forced_[nets[k]] = nets[k] <= unknown;
        write(nets[k], value[k]);
        is_forced_[nets[k]] = true;
    }
}

Word Simulator::get(const std::string& wire) {
    settle();
    return read(netlist_.wire(wire));
}

Bit Simulator::bit(const std::string& wire) {
    const Word word = get(wire);
    return word.size() == 1 ? word[0] : unknown;
}

void Simulator::settle() {
    for (auto stale = is_stale_.begin();
         (stale = std::find(stale, is_stale_.end(), 1)) != is_stale_.end(); *stale++ = 0) {
        const Netlist::Cell& cell = netlist_.cells[stale - is_stale_.begin()];
        const Word result = evaluate(cell);
        for (std::size_t k = 0; k < cell.output.size(); ++k) write(cell.output[k], result[k]);
        if (random_ == nullptr && (stale - is_stale_.begin()) % 256 == 0 && limits_.expired())
            throw checking::Gap("the time is up");
    }
}

Word Simulator::evaluate(const Netlist::Cell& cell) {
    const std::string_view type = cell.type;
    const std::size_t width = cell.output.size();
    Word a = read(cell.a), b = read(cell.b);
    if (type == "$mux") return algebra_.choose(values_[cell.select[0]], b, std::move(a));
    if (type == "$pmux") return one_of(algebra_, a, b, read(cell.select));
    if (type == "read") return read_memory(cell.memory, a);
    if (type == "$shl" || type == "$sshl")
        return shifted(algebra_, extended(a, cell.a_is_signed, width), b, -1, low);
    const bool selects =
        (type == "$shift" || type == "$shiftx") && (!cell.b_is_signed || b.back() == low);
    if (type == "$shr" || type == "$sshr" || selects) {
        const std::size_t longest = std::max(a.size(), width);
        if (type == "$shiftx") a.resize(longest, unknown);
        const Bit sign = type == "$sshr" && cell.a_is_signed ? a.back() : low;
        return shifted(algebra_, extended(a, cell.a_is_signed, longest), b, 1,
                       type == "$shiftx" ? unknown : sign);
    }
    const bool is_signed = cell.a_is_signed && (cell.b_is_signed || b.empty());
    if (const std::optional<Bit> result = test(algebra_, type, a, b, is_signed))
        return extended({*result}, false, width);
    return combine(algebra_, type, extended(std::move(a), is_signed, width),
                   extended(std::move(b), is_signed, width))
        .value_or(Word(width, unknown));
}

Word Simulator::word(std::size_t memory, std::uint64_t address) {
    const auto found = memories_[memory]->find(address);
    if (found != memories_[memory]->end()) return found->second;
    Word fresh(netlist_.memories[memory].width, unknown);
    if (random_ == nullptr) return fresh;
    for (Bit& bit : fresh) bit = (*random_)() % 2;
    set_word(memory, address, fresh);
    return fresh;
}

Word Simulator::read_memory(std::size_t memory, const Word& address) {
    const Netlist::Memory& shape = netlist_.memories[memory];
    if (is_constant(address)) return word(memory, number_of(address).get_ui());
    if (!shape.writes.empty()) return Word(shape.width, unknown);
    return algebra_.look_up(address, shape.width, [&](auto row) { return word(memory, row); });
}

void Simulator::replace(std::size_t memory, std::shared_ptr<Contents> contents) {
    memories_[memory] = std::move(contents);
    for (const std::size_t cell : read_ports_[memory]) is_stale_[cell] = 1;
}

void Simulator::set_word(std::size_t memory, std::uint64_t address, Word value) {
    const Netlist::Memory& shape = netlist_.memories[memory];
    if (address - shape.first >= shape.size) return;
    const std::shared_ptr<Contents>& own = memories_[memory];
    replace(memory, own.use_count() > 1 ? std::make_shared<Contents>(*own) : own);
    (*own)[address] = std::move(value);
}

void Simulator::clock() {
    if (limits_.expired()) throw checking::Gap("the time is up");
    settle();
    for (std::size_t m = 0; m < memories_.size(); ++m) {
        const Netlist::Memory& shape = netlist_.memories[m];
        for (const auto& [address_nets, data, enable] : shape.writes) {
            if (std::ranges::all_of(enable, [&](auto net) { return values_[net] == low; }))
                continue;
            const Word address = read(address_nets);
            const std::uint64_t place = number_of(address).get_ui();
            // Synthesis may send a write past the end to any word.
            if (!is_constant(address) || place - shape.first >= shape.size) {
                if (random_ == nullptr) replace(m, std::make_shared<Contents>());
                continue;
            }
            Word value = word(m, place);
            for (std::size_t k = 0; k < value.size(); ++k)
                value[k] = algebra_.choose(values_[enable[k]], values_[data[k]], value[k]);
            set_word(m, place, std::move(value));
        }
    }
    const Word next = read(netlist_.next);
    for (std::size_t k = 0; k < next.size(); ++k) write(netlist_.state[k], next[k]);
}

Snapshot Simulator::constants(Bit care) {
    Snapshot snapshot{read(netlist_.state), memories_};
    for (Bit& bit : snapshot.flip_flops) bit = algebra_.constant_where(care, bit);
    for (std::shared_ptr<Contents>& memory : snapshot.memories) {
        const auto is_plain = [](const auto& entry) {
            return std::ranges::all_of(entry.second, [](Bit bit) { return bit <= unknown; });
        };
        if (std::ranges::all_of(*memory, is_plain)) continue;
        memory = std::make_shared<Contents>(*memory);
        for (auto& [address, word] : *memory) {
            for (Bit& bit : word) bit = std::min(bit, unknown);
        }
    }
    return snapshot;
}

void Simulator::restore(const Snapshot& snapshot) {
    for (std::size_t k = 0; k < netlist_.state.size(); ++k)
        write(netlist_.state[k], snapshot.flip_flops[k]);
    for (std::size_t m = 0; m < memories_.size(); ++m) replace(m, snapshot.memories[m]);
}

}  // namespace satlin::symbolic
