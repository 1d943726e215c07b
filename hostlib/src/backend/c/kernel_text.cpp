#include "backend/c/kernel_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace satlin::c {
namespace {

/// A row's value from its total, which is a uint64_t whose last place is 2^exponent.
std::string rounded(const Row& row, const std::string& total, Bits exponent) {
    return fmt::format("(int{}_t)((int64_t)({}) >> {})", row.word_bits(), total, -exponent);
}

std::string listed(const std::vector<std::string>& items) {
    std::string text;
    for (std::size_t i = 0; i < items.size(); ++i)
        text += (i == 0 ? "" : i % 12 == 0 ? ",\n        " : ", ") + items[i];
    return text;
}

class DenseWriter {
public:
    DenseWriter(const Datapath& datapath, const StateLayout& layout, std::size_t number)
        : datapath_(datapath),
          layout_(layout),
          layer_(layout.kernels.dense[number]),
          number_(number) {}

    /// Returns the statements that must come before any of the rows.
    std::string write(KernelText& result) {
        for (const DenseLayer::Cut& cut : layer_.rows)
            result.sums[cut.row.target] = definition(layout_, cut.row, value_of(cut));
        constexpr std::array macros{"PAIRS", "WORDS", "QUADS"};
        const std::string name = fmt::format("{}_dense{}_", layout_.prefix, number_);
        result.tables += fmt::format(
            "SATLIN_{0}({1}, {2})\nstatic const {1}row {1}rows[] = {{\n{3}}};\n\n",
            macros.at(static_cast<std::size_t>(layer_.kind)), name, layer_.width(), table_);
        std::string text = fmt::format("    int64_t sums{}[{}];\n", number_, lanes_);
        const std::string values = layer_.line ? fmt::format("line{}", *layer_.line) : "values.at";
        return text + fmt::format(
                          "    {{\n{0}        {1}(sums{2}, {1}rows + {3}, {4}, {1}rows);\n    }}\n",
                          layer_.line ? "" : stored_values(), name, number_, lanes_, values);
    }

private:
    std::string stored_values() const {
        const int bits = layer_.kind == DenseLayer::Kind::pairs ? 16 : 32;
        std::string text = fmt::format(
            "        union {{ int{}_t at[{}]; int32_t aligned; }} values;\n", bits, layer_.width());
        for (std::size_t i = 0; i < layer_.width(); ++i) {
            std::string value = "0";
            if (i < layer_.columns.size()) {
                const auto& [source, lift, centre] = layer_.columns[i];
                value = fmt::format("(int32_t){}{} - {}", layout_[source].text,
                                    lift == 0 ? "" : fmt::format(" * {}", std::int64_t{1} << lift),
                                    centre);
            }
            text +=
                fmt::format("        SATLIN_PUT(int{}_t, values.at[{}], {});\n", bits, i, value);
        }
        return text;
    }

    std::string value_of(const DenseLayer::Cut& cut) {
        std::vector<std::string> terms;
        Integer constant = cut.constant;
        for (const auto& [digits, shift] : cut.lanes) {
            // The lowest lane starts from as much of the constant as it can hold.
            const Integer bias = constant >> shift;
            constant -= bias << shift;
            std::vector<std::string> items;
            items.reserve(digits.size());
            for (const std::int32_t digit : digits) items.push_back(signed_literal(digit, 32));
            table_ += fmt::format("    {{{}, {{{}}}}},\n", signed_literal(bias, 64), listed(items));
            const std::string sum = fmt::format("(uint64_t)sums{}[{}]", number_, lanes_++);
            terms.push_back(shift == 0 ? sum : fmt::format("({} << {})", sum, shift));
        }
        if (constant != 0) terms.push_back(constant.get_str() + 'u');
        for (const auto& [source, weight] : cut.rest) {
            const std::string& value = layout_[source].text;
            const std::string factor = signed_literal(weight, 64);
            terms.push_back(is_short_product(datapath_, source, weight)
                                ? fmt::format("(uint64_t)((int32_t){} * {})", value, factor)
                                : fmt::format("(uint64_t){} * (uint64_t){}", value, factor));
        }
        return rounded(cut.row, fmt::to_string(fmt::join(terms, " + ")), cut.exponent);
    }

    const Datapath& datapath_;
    const StateLayout& layout_;
    const DenseLayer& layer_;
    std::size_t number_;
    std::string table_;
    /// How many lanes the table has so far.
    std::size_t lanes_ = 0;
};

class LongWriter {
public:
    explicit LongWriter(const StateLayout& layout) : layout_(layout) {
        for (const auto& entry : layout.kernels.long_sums) {
            for (const auto& [source, weight] : entry.second.row.weights) {
                if (source.kind != Signal::Kind::input) continue;
                const Bits excess =
                    bit_length(scaled(weight, -entry.second.exponent).get_num()) - 31;
                lifts_[source] = std::min(std::max(lifts_[source], excess),
                                          room_of_input(layout[source].format));
            }
        }
    }

    /// The sums read one table, in the order of these calls.
    std::string write(const LongSum& sum) {
        Integer constant = floor(scaled(sum.row.bias, -sum.exponent));
        std::vector<std::string> operands, weights;
        std::string high;
        for (const auto& [source, exact] : sum.row.weights) {
            Integer weight = scaled(exact, -sum.exponent).get_num();
            std::string operand = "(int32_t)" + layout_[source].text;
            if (const Bits fraction = layout_[source].format.fraction;
                source.kind == Signal::Kind::input && fraction > 0) {
                const Bits lift = std::min(lifts_[source], lowest_bit(weight));
                constant += weight << (fraction - 1);
                weight >>= lift;
                operand = fmt::format("(({} - {}) * {})", operand,
                                      std::int64_t{1} << (fraction - 1), std::int64_t{1} << lift);
            }
            const Integer low = wrapped(weight, 32);
            if (const Integer top = wrapped((weight - low) >> 32, 32); top != 0) {
                high += fmt::format(" {} (uint32_t){} * {}u", top < 0 ? '-' : '+', operand,
                                    Integer(abs(top)).get_str());
            }
            if (low == 0) continue;
            operands.push_back(operand);
            weights.push_back(signed_literal(low, 32));
        }
        std::string text = products(constant, operands, weights);
        if (sum.exponent == -32)
            return text + definition(layout_, sum.row,
                                     fmt::format("(int32_t)((uint32_t)(total >> 32){})", high));
        if (!high.empty()) high = fmt::format(" + ((uint64_t)(0{}) << 32)", high);
        return text + definition(layout_, sum.row, rounded(sum.row, "total" + high, sum.exponent));
    }

    std::string locals() const {
        if (layout_.kernels.long_sums.empty()) return "";
        if (table_.empty()) return "    uint64_t total;\n";
        return fmt::format(
            "    static const int32_t weights[] = {{\n{}    }};\n"
            "    const int32_t *next = weights;\n    uint64_t total;\n",
            table_);
    }

private:
    std::string products(const Integer& constant, std::span<const std::string> operands,
                         const std::vector<std::string>& weights) {
        constexpr std::size_t at_once = 3;
        if (operands.empty())
            return fmt::format("    total = (uint64_t){};\n", signed_literal(constant, 64));
        table_ += fmt::format("        {}, {}, {},\n", signed_literal(constant, 32),
                              signed_literal(constant >> 32, 32), listed(weights));
        std::string text;
        while (!operands.empty()) {
            const std::size_t count = std::min(operands.size(), at_once);
            text += fmt::format("    total = satlin_{}{}({}&next, {});\n",
                                text.empty() ? "sum" : "more", count, text.empty() ? "" : "total, ",
                                fmt::join(operands.first(count), ", "));
            operands = operands.subspan(count);
        }
        return text;
    }

    const StateLayout& layout_;
    /// By input: one shift that all its readers can share, and that keeps their weights in 32 bits.
    std::map<Signal, Bits> lifts_;
    std::string table_;
};

}  // namespace

std::string definition(const StateLayout& layout, const Row& row, const std::string& value) {
    return fmt::format("    int{}_t {} ={}{};\n", row.word_bits(), layout.sum_of(row.target).text,
                       value.size() > 70 ? "\n        " : " ", value);
}

KernelText::KernelText(const Datapath& datapath, const StateLayout& layout,
                       const std::vector<Signal>& order) {
    const Kernels& kernels = layout.kernels;
    add_packed_text(layout, *this);
    std::vector<std::string> preludes;
    std::map<Signal, std::size_t> layers;
    for (std::size_t i = 0; i < kernels.dense.size(); ++i) {
        preludes.push_back(DenseWriter(datapath, layout, i).write(*this));
        for (const DenseLayer::Cut& cut : kernels.dense[i].rows) layers[cut.row.target] = i;
    }
    LongWriter long_sums(layout);
    for (const Signal target : order) {
        if (const auto layer = layers.find(target); layer != layers.end())
            sums[target].insert(0, std::exchange(preludes[layer->second], ""));
        if (const auto sum = kernels.long_sums.find(target); sum != kernels.long_sums.end())
            sums[target] = long_sums.write(sum->second);
    }
    locals += long_sums.locals();
}

}  // namespace satlin::c
