#include "unknowns.hpp"

#include <numeric>

#include "shape.hpp"

namespace verifier {
namespace {

/// Entries are cut to this many bits, so that a group's sums of squares fit 64.
constexpr std::int64_t entry_bits = 23;
constexpr std::size_t largest_group = 1 << 16;
constexpr std::int64_t factor_bits = 40;

/// A'A for an integer matrix A, which takes one group's unknowns in units of its ball's radius.
struct Gram {
    std::vector<std::int64_t> entries;
    Upper unit;
};

std::vector<double> squared(const std::vector<double>& matrix, std::size_t size) {
    std::vector<double> made(matrix.size());
    const double scale = 1 / (std::ranges::max(matrix) + 1e-100);
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t k = 0; k < size; ++k) {
            const double factor = matrix[i * size + k] * scale * scale;
            for (std::size_t j = 0; j < size; ++j)
                made[i * size + j] += factor * matrix[k * size + j];
        }
    }
    return made;
}

/// Guesses each group's price, and the largest eigenvalue at those prices, in units of `unit`. The
/// best price is what a group does in the directions that stretch most.
double guess_prices(const std::vector<Gram>& grams, std::size_t size, Upper unit,
                    std::vector<double>& prices) {
    std::vector<double> attention(size * size);
    std::vector<double> total;
    for (std::size_t i = 0; i < size; ++i) attention[i * size + i] = 1;
    for (const bool is_last : {false, true}) {
        total.assign(size * size, 0);
        prices.clear();
        for (const auto& [entries, own] : grams) {
            const double share = (own / unit).roughly();
            const double effect =
                std::inner_product(entries.begin(), entries.end(), attention.begin(), 0.0);
            prices.push_back(share * std::sqrt(std::max(effect, 0.0) + 1e4) + 1e-30);
            for (std::size_t k = 0; k < total.size(); ++k)
                total[k] += share * share / prices.back() * static_cast<double>(entries[k]);
        }
        if (!is_last) attention = squared(total, size);
    }
    std::vector<double> direction(size, 1);
    for (std::size_t i = 0; i < size; ++i) direction[i] = std::sin(static_cast<double>(i * i + 1));
    double length = 1;
    for (int round = 0; round < 100; ++round) {
        std::vector<double> next(size);
        for (std::size_t i = 0; i < size; ++i)
            next[i] =
                std::inner_product(direction.begin(), direction.end(), &total[i * size], 0.0) /
                length;
        length =
            std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0)) + 1e-100;
        direction = next;
    }
    return length;
}

// For any prices p > 0, |the sum of A x|^2 <= (the sum of p) * |the sum of A'A / p| if each |x|
// <= 1.
Upper squares_bound(const std::vector<Gram>& grams, std::size_t size) {
    const Upper unit = std::ranges::max(grams, {}, &Gram::unit).unit;
    std::vector<double> prices;
    const double guess = guess_prices(grams, size, unit, prices);
    Upper all_prices;
    std::vector<Upper> factors;
    for (std::size_t i = 0; i < grams.size(); ++i) {
        const Upper price = Upper::above(prices[i]);
        all_prices += price;
        factors.push_back(grams[i].unit * grams[i].unit / price);
    }
    const std::int64_t place = std::ranges::max(factors).order() - factor_bits;
    std::vector<__int128> total(size * size);
    for (std::size_t i = 0; i < grams.size(); ++i) {
        const __int128 factor = factors[i].ceiling(place);
        for (std::size_t k = 0; k < total.size(); ++k) total[k] += factor * grams[i].entries[k];
    }
    Upper eigenvalue = Upper::above(guess) * unit * unit;
    for (std::int64_t raise = -9;; raise += 2) {
        eigenvalue += eigenvalue.shifted(raise);
        Shape excess;
        for (std::size_t i = 0; i < size; ++i) {
            Box row;
            for (std::size_t j = 0; j <= i; ++j)
                row.emplace_back(-Upper(-total[i * size + j], place),
                                 Upper(total[i * size + j], place));
            row.back() += -eigenvalue;
            excess.append(row);
        }
        if (std::move(excess).is_negative()) return all_prices * eigenvalue;
    }
}

}  // namespace

Envelope Envelope::of_form(const Form& form, Upper bound) {
    return bound == 0 ? Envelope{} : Envelope{{{1, form, bound}}, 0, bound, bound};
}

void Envelope::add(Upper weight, const Envelope& other) {
    if (weight == 0) return;
    noise += weight * other.noise;
    size += weight * other.size;
    spread += weight * other.spread;
    for (const Part& part : other.parts)
        parts.push_back({weight * part.weight, part.form, part.bound});
}

void Unknowns::add_group(const std::vector<Envelope>& values, const std::vector<Upper>& scales) {
    require(values.size() < largest_group, "a layer is too large");
    Upper by_sizes;
    Upper squares;
    std::vector<std::pair<Upper, Form>> forms;
    const std::size_t first = size();
    for (std::size_t i = 0; i < values.size(); ++i) {
        sizes_.push_back(values[i].size / scales[i]);
        by_sizes += sizes_.back() * sizes_.back();
        const Upper spread = values[i].spread / scales[i] / scales[i];
        squares += spread * values[i].noise;
        for (const auto& [weight, form, bound] : values[i].parts)
            forms.emplace_back(root(spread * weight / bound), form);
    }
    const Upper norm = norm_bound(forms);
    if (!values.empty())
        groups_.push_back({first, size(), root(std::min(by_sizes, squares + norm * norm))});
}

Upper Unknowns::bound(const std::vector<Upper>& form) const {
    Upper total;
    for (const auto& [first, end, radius] : groups_) {
        Upper by_sizes;
        Upper squares;
        for (std::size_t i = first; i < end; ++i) {
            by_sizes += abs(form[i]) * sizes_[i];
            squares += form[i] * form[i];
        }
        total += std::min(by_sizes, radius * root(squares));
    }
    return total;
}

Upper Unknowns::norm_bound(const std::vector<std::pair<Upper, Form>>& forms) const {
    const std::size_t count = forms.size();
    std::vector<Gram> grams;
    Upper lost;
    for (const auto& [first, end, whole_radius] : groups_) {
        // The unknowns that these forms use may lie in a smaller ball than the whole group.
        std::vector<Upper> entries;
        Upper largest;
        Upper used;
        for (std::size_t i = first; i < end; ++i) {
            Upper own;
            for (const auto& [factor, form] : forms) {
                entries.push_back(i < form->size() ? factor * (*form)[i] : 0);
                own = std::max(own, abs(entries.back()));
            }
            if (own == 0) entries.resize(entries.size() - count);
            if (own > 0) used += sizes_[i] * sizes_[i];
            largest = std::max(largest, own);
        }
        if (largest == 0) continue;
        const std::int64_t place = largest.order() - entry_bits;
        Gram& gram = grams.emplace_back(Gram{std::vector<std::int64_t>(count * count),
                                             std::min(whole_radius, root(used)).shifted(place)});
        // Each integer is within 2 of its entry.
        lost += 2 * gram.unit * root(Upper(std::ssize(entries)));
        const std::size_t rows = entries.size() / count;
        std::vector<std::int32_t> columns(entries.size());
        for (std::size_t k = 0; k < entries.size(); ++k)
            columns[k % count * rows + k / count] =
                static_cast<std::int32_t>(entries[k].ceiling(place));
        for (std::size_t i = 0; i < count; ++i) {
            for (std::size_t j = 0; j <= i; ++j) {
                std::int64_t sum = 0;
                for (std::size_t k = 0; k < rows; ++k)
                    sum += std::int64_t{columns[i * rows + k]} * columns[j * rows + k];
                gram.entries[i * count + j] = gram.entries[j * count + i] = sum;
            }
        }
    }
    return grams.empty() ? 0 : root(squares_bound(grams, count)) + lost;
}

}  // namespace verifier
