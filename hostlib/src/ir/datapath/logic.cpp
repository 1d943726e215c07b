#include "ir/datapath/logic.hpp"

#include <algorithm>

#include "ir/datapath/cover.hpp"
#include "ir/datapath/reach.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace {

constexpr Bits max_sum_bits = 48;
constexpr Bits max_input_bits = 8;
/// This many steps take a few seconds.
constexpr std::int64_t max_cover_steps = 2'000'000'000;
/// An addend takes about two logic cells at least, and a cell takes three literals.
constexpr std::size_t literals_an_addend = 6;

RowSet no_rows(std::size_t rows) {
    return RowSet((rows + 63) / 64);
}

/// It has a column for each bit that is ever 1.
TruthTable table_of(const Datapath& datapath, const std::vector<PossibleTick>& ticks) {
    const std::size_t inputs = datapath.inputs.size();
    std::vector<std::uint64_t> used(datapath.net().slots());
    for (const PossibleTick& tick : ticks) {
        for (const auto& [slot, value] : tick.signals) used[slot] |= value;
    }
    TruthTable table;
    std::vector<std::size_t> first_columns;
    for (std::uint32_t slot = 0; slot < used.size(); ++slot) {
        first_columns.push_back(table.columns.size());
        const Signal signal =
            slot < inputs ? Signal{Signal::Kind::input, slot} : neuron_signal(slot - inputs);
        for (Bits bit = 0; used[slot] >> bit != 0; ++bit) {
            table.columns.push_back({{signal, bit}, no_rows(ticks.size())});
        }
    }
    for (std::size_t row = 0; row < ticks.size(); ++row) {
        std::vector<std::uint32_t>& ones = table.rows.emplace_back();
        for (const auto& [slot, value] : ticks[row].signals) {
            for (Bits bit = 0; value >> bit != 0; ++bit) {
                if ((value >> bit & 1) == 0) continue;
                insert_row(table.columns[ones.emplace_back(first_columns[slot] + bit)].ones, row);
            }
        }
    }
    return table;
}

/// `sums` has the rows in which the register's sum is not 0. Only a negative sum's sign matters.
std::optional<SumLogic> logic_of(const TruthTable& table, const SparseList& sums, Bits width,
                                 const RowSet& all_rows, std::int64_t& budget) {
    SumLogic logic(width);
    for (Bits bit = 0; bit < width; ++bit) {
        const auto is_one = [&](const auto& entry) {
            return entry.second < 0 ? bit == width - 1 : (entry.second >> bit & 1) != 0;
        };
        if (std::ranges::none_of(sums, is_one)) continue;
        RowSet ones(all_rows.size());
        RowSet zeros(all_rows.size());
        for (const auto& entry : sums) {
            if (is_one(entry)) insert_row(ones, entry.first);
            if (is_one(entry) || entry.second < 0) insert_row(zeros, entry.first);
        }
        for (std::size_t i = 0; i < zeros.size(); ++i) zeros[i] ^= all_rows[i];
        std::optional<Cover> cover = find_cover(table, ones, zeros, budget);
        if (!cover) return std::nullopt;
        logic[bit] = std::move(*cover);
    }
    return logic;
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

std::size_t count_addends(const Datapath& datapath) {
    std::size_t addends = 0;
    for (const Sum& let : datapath.lets) addends += let.addends.size() + 1;
    for (const Register& neuron : datapath.registers) addends += neuron.sum.addends.size() + 1;
    return addends;
}

}  // namespace

std::optional<std::vector<SumLogic>> reduce_to_logic(const Datapath& datapath) {
    if (!datapath.net().is_first_order() || !is_worth_trying(datapath)) return std::nullopt;
    const std::optional<std::vector<PossibleTick>> ticks = possible_ticks(datapath);
    if (!ticks) return std::nullopt;

    const TruthTable table = table_of(datapath, *ticks);
    RowSet all_rows = no_rows(ticks->size());
    std::vector<SparseList> sums(datapath.registers.size());
    for (std::size_t row = 0; row < ticks->size(); ++row) {
        insert_row(all_rows, row);
        for (const auto& [neuron, sum] : (*ticks)[row].sums) sums[neuron].emplace_back(row, sum);
    }

    std::vector<SumLogic> logic;
    std::int64_t budget = max_cover_steps;
    const std::size_t most_literals = literals_an_addend * count_addends(datapath);
    std::size_t literals = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) {
        report_progress("neurons reduced to logic", i, sums.size());
        std::optional<SumLogic> bits =
            logic_of(table, sums[i], datapath.registers[i].sum.format.width, all_rows, budget);
        if (!bits) return std::nullopt;
        for (const Cover& cover : *bits) literals += count_literals(cover);
        if (literals > most_literals) return std::nullopt;
        logic.push_back(std::move(*bits));
    }
    return logic;
}

}  // namespace satlin
