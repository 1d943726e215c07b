#include "satlin/datapath/logic.hpp"

#include <algorithm>
#include <set>

#include "datapath/cover.hpp"
#include "satlin/datapath/step.hpp"
#include "satlin/net/input_grid.hpp"

namespace satlin {
namespace {

/// These keep an attempt under about a second.
constexpr Bits max_sum_bits = 48;
constexpr Bits max_input_bits = 8;
constexpr std::size_t max_rows = 1 << 14;
constexpr std::size_t max_row_addends = 4'000'000;
constexpr std::int64_t max_cover_words = 200'000'000;
/// An addend takes about two logic cells at least, and a cell takes three literals.
constexpr std::size_t literals_an_addend = 6;

/// The registers, each with its live bit above it.
using Packed = std::vector<std::uint64_t>;

/// One state with one choice of inputs.
struct Row {
    /// By slot, with no lets.
    Packed signals;
    std::vector<std::int64_t> sums;
};

std::vector<std::vector<Integer>> every_input(const Datapath& datapath) {
    std::vector<std::vector<Integer>> choices(1);
    for (const Input& input : datapath.net().inputs) {
        const InputGrid grid = input_grid(input, datapath.plan->input_range);
        std::vector<std::vector<Integer>> longer;
        for (const std::vector<Integer>& choice : choices) {
            for (std::int64_t code = grid.first; code <= grid.last; ++code) {
                longer.emplace_back(choice).emplace_back(code);
            }
        }
        choices = std::move(longer);
    }
    return choices;
}

/// Lists the ticks that can follow reset, and perhaps more: a fill may bring any digit that the
/// tail has ever held.
class Reach {
public:
    Reach(const Datapath& datapath, std::size_t most_rows)
        : datapath_(datapath), inputs_(every_input(datapath)), most_rows_(most_rows) {
        for (const Tail& tail : datapath.tails) {
            digits_.emplace_back(tail.init.begin(), tail.init.end()).insert(0);
        }
        fills_.resize(digits_.size());
    }

    std::optional<std::vector<Row>> run() && {
        add({packed(reset_state(datapath_))});
        while (!waiting_.empty()) {
            const Arrival arrival = std::move(waiting_.back());
            waiting_.pop_back();
            if (!visit(arrival) || seen_.size() > 4 * most_rows_) return std::nullopt;
        }
        return std::move(rows_);
    }

private:
    /// A state, and the registers in it that have yet to get a filled digit.
    struct Arrival {
        Packed state;
        std::vector<std::size_t> unfilled;

        bool operator<(const Arrival& other) const {
            return std::tie(state, unfilled) < std::tie(other.state, other.unfilled);
        }
    };

    void add(Arrival arrival) {
        if (seen_.insert(arrival).second) waiting_.push_back(std::move(arrival));
    }

    void fill(Arrival arrival, std::uint32_t digit) {
        arrival.state[arrival.unfilled.back()] |= digit;
        arrival.unfilled.pop_back();
        add(std::move(arrival));
    }

    Packed packed(const DatapathState& state) const {
        Packed bits(state.registers.size());
        for (std::size_t i = 0; i < bits.size(); ++i) {
            bits[i] = state.registers[i].get_ui() | (state.live[i] ? live_bit(i) : 0);
        }
        return bits;
    }

    std::uint64_t live_bit(std::size_t i) const {
        return std::uint64_t{1} << datapath_.registers[i].format.width;
    }

    /// Returns false if the search must be given up.
    bool visit(const Arrival& arrival) {
        if (!arrival.unfilled.empty()) {
            const std::size_t tail =
                datapath_.registers[arrival.unfilled.back()].copy.value_or(Copy{}).tail;
            fills_[tail].push_back(arrival);
            for (const std::uint32_t digit : digits_[tail]) fill(arrival, digit);
            return true;
        }
        DatapathState state{.tails = std::vector<Digits>(digits_.size())};
        for (std::size_t i = 0; i < arrival.state.size(); ++i) {
            state.registers.emplace_back(arrival.state[i] & (live_bit(i) - 1));
            state.live.push_back((arrival.state[i] & live_bit(i)) != 0);
        }
        const std::optional<std::size_t> halt = datapath_.net().halt;
        if (halt && state.registers[*halt] >> datapath_.registers[*halt].format.fraction != 0) {
            return true;
        }
        return std::ranges::all_of(inputs_, [&](const std::vector<Integer>& inputs) {
            return rows_.size() < most_rows_ && tick(arrival.state, state, inputs);
        });
    }

    /// The tails start empty, so they fill zeros and are left with what was spilled.
    bool tick(const Packed& bits, DatapathState state, const std::vector<Integer>& inputs) {
        Row& row = rows_.emplace_back();
        for (const Integer& code : inputs) row.signals.push_back(code.get_ui());
        row.signals.insert(row.signals.end(), bits.begin(), bits.end());
        const std::vector<Integer> sums = register_sums(datapath_, state, inputs);
        for (const Integer& sum : sums) row.sums.push_back(sum.get_si());
        if (!take_sums(datapath_, state, sums)) return false;

        Arrival next{packed(state)};
        for (std::size_t i = 0; i < sums.size(); ++i) {
            const std::optional<Copy>& copy = datapath_.registers[i].copy;
            if (state.registers[i] >= live_bit(i)) return false;
            if (copy && copy->move == TailMove::fill && state.live[i]) next.unfilled.push_back(i);
        }
        add(std::move(next));
        for (std::size_t t = 0; t < digits_.size(); ++t) {
            if (state.tails[t].empty() || !digits_[t].insert(state.tails[t][0]).second) continue;
            for (const Arrival& earlier : fills_[t]) fill(earlier, state.tails[t][0]);
        }
        return true;
    }

    const Datapath& datapath_;
    const std::vector<std::vector<Integer>> inputs_;
    const std::size_t most_rows_;
    /// By tail: the digits that it has held, and the arrivals that have been filled from it.
    std::vector<std::set<std::uint32_t>> digits_;
    std::vector<std::vector<Arrival>> fills_;
    std::set<Arrival> seen_;
    std::vector<Arrival> waiting_;
    std::vector<Row> rows_;
};

template <typename Predicate>
RowSet rows_where(const std::vector<Row>& rows, Predicate holds) {
    RowSet set((rows.size() + 63) / 64);
    for (std::size_t r = 0; r < rows.size(); ++r) {
        if (holds(rows[r])) set[r / 64] |= std::uint64_t{1} << r % 64;
    }
    return set;
}

std::vector<Column> columns_of(const Datapath& datapath, const std::vector<Row>& rows) {
    std::vector<Column> columns;
    const auto add = [&](Signal signal, Bits width) {
        const std::size_t slot = datapath.net().slot(signal);
        for (Bits bit = 0; bit < width; ++bit) {
            const auto is_set = [&](const Row& row) { return (row.signals[slot] >> bit & 1) != 0; };
            columns.push_back({{signal, bit}, rows_where(rows, is_set)});
        }
    };
    for (std::size_t i = 0; i < datapath.inputs.size(); ++i) {
        add({Signal::Kind::input, static_cast<std::uint32_t>(i)}, datapath.inputs[i].width);
    }
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        add(neuron_signal(i), neuron.format.width + (neuron.copy ? 1 : 0));
    }
    return columns;
}

/// The rows in which one bit of a register's stand-in sum must be `level`.
RowSet rows_at(const std::vector<Row>& rows, const Register& neuron, std::size_t index, Bits bit,
               bool level) {
    const Format& format = neuron.sum.format;
    const bool is_copy = neuron.copy.has_value();
    return rows_where(rows, [&](const Row& row) {
        const std::int64_t sum = row.sums[index];
        if (is_copy && sum < 0) return level && bit == format.width - 1;
        const auto clamped = std::clamp<std::int64_t>(sum, 0, std::int64_t{1} << format.fraction);
        return (clamped >> bit & 1) == (level ? 1 : 0);
    });
}

/// Only a net whose plan found finitely many ticks, with no stack in flat registers, can have few.
bool is_worth_trying(const Datapath& datapath) {
    Bits input_bits = 0;
    for (const Format& input : datapath.inputs) input_bits += input.width;
    return datapath.plan->graph && datapath.widest_sum() <= max_sum_bits &&
           input_bits <= max_input_bits &&
           std::ranges::all_of(datapath.registers, [](const Register& neuron) {
               return neuron.low_bits == LowBits::zero;
           });
}

}  // namespace

std::optional<std::vector<SumLogic>> reduce_to_logic(const Datapath& datapath) {
    if (!is_worth_trying(datapath)) return std::nullopt;
    std::size_t addends = 1;
    for (const Sum& let : datapath.lets) addends += let.addends.size() + 1;
    for (const Register& neuron : datapath.registers) addends += neuron.sum.addends.size() + 1;
    const std::size_t most_rows = std::min(max_rows, max_row_addends / addends);
    const std::optional<std::vector<Row>> rows = Reach(datapath, most_rows).run();
    if (!rows) return std::nullopt;

    const std::vector<Column> columns = columns_of(datapath, *rows);
    std::vector<SumLogic> logic(datapath.registers.size());
    std::int64_t budget = max_cover_words;
    std::size_t literals = 0;
    for (std::size_t i = 0; i < logic.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        logic[i].resize(neuron.sum.format.width);
        for (Bits bit = 0; bit < neuron.sum.format.width; ++bit) {
            const RowSet ones = rows_at(*rows, neuron, i, bit, true);
            if (ones == RowSet(ones.size())) continue;
            std::optional<Cover> cover =
                find_cover(columns, ones, rows_at(*rows, neuron, i, bit, false), budget);
            if (!cover) return std::nullopt;
            literals += count_literals(*cover);
            if (literals > literals_an_addend * addends) return std::nullopt;
            logic[i][bit] = std::move(*cover);
        }
    }
    return logic;
}

}  // namespace satlin
