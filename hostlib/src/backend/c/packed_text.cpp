#include <fmt/format.h>

#include <algorithm>

#include "backend/c/kernel_text.hpp"

namespace satlin::c {
namespace {

/// A lane times a plane, which is worth 2^exponent of its sum's last place.
struct Product {
    Bits exponent = 0;
    std::int64_t reach = 0;
    /// Its place among a table's results; or else its terms, each as "weight, piece".
    std::string entry;
    std::vector<std::string> terms;

    /// Only 64-bit terms may be added onto a `sum`.
    std::string text(bool is_long, std::string sum = "") const {
        for (const std::string& term : terms) {
            const char* const size = is_long ? "64" : "";
            sum = sum.empty() ? fmt::format("satlin_mul{}({})", size, term)
                              : fmt::format("satlin_mac{}({},\n            {})", size, sum, term);
        }
        return terms.empty() ? entry : sum;
    }
};

/// Adds up products from the lowest, and drops the bits below the sum's last place on the way.
/// That rounds down once, as if the sum had been whole, and mostly takes only 32 bits.
class Total {
public:
    Total(std::vector<Product> products, const Row& row, bool is_long)
        : products_(std::move(products)),
          is_long_(is_long),
          word_(row.word_bits()),
          bias_(row.bias) {
        std::ranges::stable_sort(products_, {}, &Product::exponent);
    }

    std::string text() && {
        std::string text = below_the_point();
        if (!text.empty()) text = fmt::format("(uint{}_t){} + ", word_, text);
        for (; next_ < products_.size() && products_[next_].exponent < word_; ++next_) {
            text += fmt::format("((uint{}_t){} << {}) + ", word_, products_[next_].text(is_long_),
                                products_[next_].exponent);
        }
        Integer whole = floor(bias_);
        mpz_fdiv_r_2exp(whole.get_mpz_t(), whole.get_mpz_t(), word_);
        return fmt::format("(int{0}_t)({1}UINT{0}_C({2}))", word_, text, whole.get_str());
    }

private:
    Bits next_exponent() const {
        return next_ < products_.size() ? std::min<Bits>(products_[next_].exponent, 0) : 0;
    }

    std::string below_the_point() {
        std::string text;
        for (Bits place = next_exponent(); place < 0;) {
            for (; next_exponent() == place; ++next_) {
                const Product& product = products_[next_];
                if (is_long_) text = product.text(true, text);
                if (!is_long_) add(text, product.text(false), product.reach);
            }
            // The bias is added so many bits at a time that they fit beside a product.
            const Bits shift = std::min(next_exponent() - place, Bits{is_long_ ? 56 : 24});
            const Rational low_bias = bias_ - rounded_down(bias_, -place - shift);
            const std::int64_t bias_bits = floor(scaled(low_bias, -place)).get_si();
            if (bias_bits != 0) add(text, std::to_string(bias_bits), bias_bits);
            if (is_sum_) text = fmt::format("({})", text);
            text = fmt::format("({} >> {})", text, shift);
            is_sum_ = false;
            reach_ = (reach_ >> shift) + 1;
            place += shift;
        }
        return text;
    }

    void add(std::string& text, const std::string& term, std::int64_t reach) {
        reach_ += reach;
        is_sum_ = !text.empty();
        text += fmt::format("{}{}{}", text.empty() ? "" : " + ",
                            reach_ > INT32_MAX ? "(int64_t)" : "", term);
    }

    std::vector<Product> products_;
    bool is_long_;
    int word_;
    Rational bias_;
    std::size_t next_ = 0;
    bool is_sum_ = false;
    /// Bounds the size of what has been added up so far.
    std::int64_t reach_ = 0;
};

class LayerWriter {
public:
    LayerWriter(const PackedLayer& layer, const StateLayout& layout, std::size_t number)
        : layer_(layer), layout_(layout), table_(fmt::format("weights{}", number)) {}

    /// Returns the most pieces that the layer can have in memory.
    std::size_t write(KernelText& result) {
        std::string text;
        if (!layer_.is_written_out()) {
            result.locals += constant_array(table_, packed_weights(), 16);
            text = cut_values();
        }
        for (const auto& [row, lanes] : layer_.rows) {
            std::vector<Product> products;
            for (const PackedLayer::Lane& lane : lanes) {
                if (!layer_.is_written_out() && lanes_ % table_lanes == 0) text += multiply();
                add_products(products, lane, row);
                ++lanes_;
            }
            result.sums[row.target] =
                std::exchange(text, "") +
                definition(layout_, row, Total(std::move(products), row, is_long()).text());
        }
        return pieces_;
    }

private:
    bool is_long() const { return layer_.form == PackedLayer::Form::long_constants; }
    std::size_t table_size() const { return table_lanes * layer_.columns.size(); }

    std::vector<std::uint32_t> packed_weights() const {
        constexpr int offset = 1 << 15;
        std::vector<std::uint32_t> weights;
        std::size_t count = 0;
        for (const PackedLayer::Cut& row : layer_.rows) {
            for (const PackedLayer::Lane& lane : row.lanes) {
                const std::size_t slot = count++ % table_lanes;
                if (slot == 0) weights.resize(weights.size() + table_size(), offset);
                const std::size_t first = weights.size() - table_size() + slot;
                for (std::size_t i = 0; i < lane.digits.size(); ++i)
                    weights[first + i * table_lanes] = lane.digits[i] + offset;
            }
        }
        return weights;
    }

    std::string piece_of(const Variable& value, std::size_t plane) const {
        const Bits first = std::min(layer_.first_bit(value.format, plane), value.format.width - 1);
        std::string bits = first == 0  ? "(uint32_t)" + value.text
                           : first < 0 ? fmt::format("(uint32_t){} << {}", value.text, -first)
                                       : fmt::format("(uint32_t)({} >> {})", value.text, first);
        if (plane + 1 == layer_.planes) return bits;
        return fmt::format("({}) & {:#x}u", bits, (1U << layer_.plane_bits) - 1);
    }

    std::string cut_values() {
        std::string text = "    end = pieces;\n";
        for (std::size_t plane = 0; plane < layer_.planes; ++plane) {
            for (std::size_t i = 0; i < layer_.columns.size(); ++i) {
                const Variable value{layout_[layer_.columns[i]].text, "", layer_.formats[i]};
                if (layer_.reach(value.format, plane) == 0) continue;
                text += fmt::format("    end = satlin_{}(end, {}, {});\n",
                                    layout_.options.constant_time ? "keep" : "append", i,
                                    piece_of(value, plane));
                ++pieces_;
            }
            text += fmt::format("    satlin_close(&planes[{}], {}, end);\n", plane,
                                plane == 0 ? "pieces" : fmt::format("planes[{}].end", plane - 1));
        }
        return text;
    }

    /// A row's lanes may lie in two tables, so the products of both are kept.
    std::size_t half() const { return lanes_ / table_lanes % 2; }

    std::string multiply() const {
        std::string text;
        for (std::size_t plane = 0; plane < layer_.planes; ++plane) {
            text += fmt::format("    satlin_weigh(products[{0}][{1}], {2} + {3}, &planes[{0}]);\n",
                                plane, half(), table_, lanes_ / table_lanes * table_size());
        }
        return text;
    }

    void add_products(std::vector<Product>& products, const PackedLayer::Lane& lane,
                      const Row& row) const {
        for (std::size_t plane = 0; plane < layer_.planes; ++plane) {
            if (lane.reach[plane] == 0) continue;
            const Bits worth = static_cast<Bits>(plane) * layer_.plane_bits - layer_.fraction;
            Product& product = products.emplace_back(
                Product{lane.exponent + worth + row.format.fraction, lane.reach[plane],
                        fmt::format("products[{}][{}][{}]", plane, half(), lanes_ % table_lanes)});
            for (std::size_t i = 0; layer_.is_written_out() && i < layer_.columns.size(); ++i) {
                const Variable value{layout_[layer_.columns[i]].text, "", layer_.formats[i]};
                if (lane.digits[i] == 0 || layer_.reach(value.format, plane) == 0) continue;
                product.terms.push_back(signed_literal(lane.digits[i], 32) + ", " +
                                        piece_of(value, plane));
            }
        }
    }

    const PackedLayer& layer_;
    const StateLayout& layout_;
    std::string table_;
    /// How many of each have been written.
    std::size_t lanes_ = 0, pieces_ = 0;
};

}  // namespace

void add_packed_text(const StateLayout& layout, KernelText& result) {
    const std::vector<PackedLayer>& layers = layout.kernels.packed;
    std::size_t pieces = 0, planes = 1;
    for (std::size_t i = 0; i < layers.size(); ++i) {
        pieces = std::max(pieces, LayerWriter(layers[i], layout, i).write(result));
        if (!layers[i].is_written_out()) planes = std::max(planes, layers[i].planes);
    }
    if (pieces == 0) return;
    result.locals += fmt::format(
        "    satlin_piece pieces[{0}], *end;\n    satlin_plane planes[{1}];\n"
        "    int32_t products[{1}][2][{2}];\n",
        pieces, planes, table_lanes);
}

}  // namespace satlin::c
