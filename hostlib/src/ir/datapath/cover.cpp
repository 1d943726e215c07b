#include "ir/datapath/cover.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace satlin {
namespace {

struct Test {
    std::size_t column = 0;
    bool level = true;
};

using Product = std::vector<Test>;

bool is_empty(const RowSet& rows) {
    return std::ranges::all_of(rows, [](std::uint64_t word) { return word == 0; });
}

template <typename Visit>
void for_each_row(const RowSet& rows, const Visit& visit) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::uint64_t word = rows[i]; word != 0; word &= word - 1)
            visit(64 * i + std::countr_zero(word));
    }
}

/// How many rows a set has, and in how many of them each column is 1.
struct Tally {
    std::size_t rows = 0;
    std::vector<std::uint32_t> high;
};

/// The test that best keeps the wanted rows and sheds the others.
Test best_test(const Tally& wanted, const Tally& others) {
    Test best;
    double best_score = 0;
    for (std::size_t column = 0; column < wanted.high.size(); ++column) {
        if (wanted.high[column] == 0 && others.high[column] == 0) continue;
        for (const bool level : {true, false}) {
            if (level && wanted.high[column] == 0) continue;
            const std::size_t kept =
                level ? wanted.high[column] : wanted.rows - wanted.high[column];
            const std::size_t shed =
                level ? others.rows - others.high[column] : others.high[column];
            // Squaring favours the one test that does it all over a run of timid ones.
            const auto gain = static_cast<double>(kept * shed * shed);
            const auto size = static_cast<double>(kept + others.rows - shed + 1);
            if (gain <= best_score * size) continue;
            best = {column, level};
            best_score = gain / size;
        }
    }
    return best;
}

/// Covers the ones greedily, a product at a time, and then drops what proves needless.
class CoverSearch {
public:
    CoverSearch(const TruthTable& table, std::int64_t& budget) : table_(table), budget_(budget) {}

    /// Gives up once it has far more literals than `rival`, which pruning would not make up for.
    std::optional<Cover> run(const RowSet& ones, const RowSet& zeros, std::size_t rival) {
        const Tally of_zeros = tally(zeros);
        std::vector<Product> products;
        std::size_t literals = 0;
        for (RowSet left = ones; !is_empty(left);) {
            if (budget_ < 0 || literals / 2 > rival) return std::nullopt;
            literals += products.emplace_back(pruned(grown(left, zeros, of_zeros), zeros)).size();
            const RowSet covered = passing(left, products.back());
            for (std::size_t i = 0; i < left.size(); ++i) left[i] &= ~covered[i];
        }
        drop_needless(products, ones);
        Cover cover;
        for (const Product& product : products) {
            std::vector<Literal>& factors = cover.products.emplace_back();
            for (const Test& test : product)
                factors.push_back({table_.columns[test.column].bit, test.level});
        }
        return cover;
    }

private:
    RowSet passing(RowSet rows, std::span<const Test> tests) {
        for (const auto& [column, level] : tests) {
            const RowSet& ones = table_.columns[column].ones;
            for (std::size_t i = 0; i < rows.size(); ++i) rows[i] &= level ? ones[i] : ~ones[i];
            budget_ -= static_cast<std::int64_t>(rows.size());
        }
        return rows;
    }

    Tally tally(const RowSet& rows) {
        Tally result{0, std::vector<std::uint32_t>(table_.columns.size())};
        std::size_t steps = 2 * result.high.size();
        for_each_row(rows, [&](std::size_t row) {
            ++result.rows;
            for (const std::uint32_t column : table_.rows[row]) ++result.high[column];
            steps += table_.rows[row].size();
        });
        budget_ -= static_cast<std::int64_t>(steps);
        return result;
    }

    /// A product that has some of the wanted rows and none of the others.
    Product grown(RowSet wanted, RowSet others, Tally of_others) {
        Product product;
        while (of_others.rows > 0) {
            const Product test{product.emplace_back(best_test(tally(wanted), of_others))};
            wanted = passing(std::move(wanted), test);
            others = passing(std::move(others), test);
            of_others = tally(others);
        }
        return product;
    }

    Product pruned(Product product, const RowSet& zeros) {
        for (std::size_t i = 0; i < product.size() && budget_ >= 0;) {
            Product shorter = product;
            shorter.erase(shorter.begin() + i);
            if (is_empty(passing(zeros, shorter))) {
                product = std::move(shorter);
            } else {
                ++i;
            }
        }
        return product;
    }

    void drop_needless(std::vector<Product>& products, const RowSet& ones) {
        std::vector<std::uint32_t> times_covered(table_.rows.size());
        for (const Product& product : products) {
            for_each_row(passing(ones, product), [&](std::size_t row) { ++times_covered[row]; });
        }
        for (std::size_t i = products.size(); i-- > 0;) {
            const RowSet rows = passing(ones, products[i]);
            bool is_needed = false;
            for_each_row(rows, [&](std::size_t row) { is_needed |= times_covered[row] == 1; });
            if (is_needed) continue;
            for_each_row(rows, [&](std::size_t row) { --times_covered[row]; });
            products.erase(products.begin() + i);
        }
    }

    const TruthTable& table_;
    std::int64_t& budget_;
};

std::size_t count_rows(const RowSet& rows) {
    std::size_t total = 0;
    for (const std::uint64_t word : rows) total += std::popcount(word);
    return total;
}

}  // namespace

std::size_t count_literals(const Cover& cover) {
    std::size_t total = 0;
    for (const std::vector<Literal>& product : cover.products) total += product.size();
    return total;
}

std::optional<Cover> find_cover(const TruthTable& table, const RowSet& ones, const RowSet& zeros,
                                std::int64_t& budget) {
    CoverSearch search(table, budget);
    std::optional<Cover> plain = search.run(ones, zeros, SIZE_MAX);
    // The complement of a function that is seldom 1 is no simpler, and is slow to search.
    const bool is_rare = 16 * count_rows(ones) < count_rows(zeros);
    if (!plain || is_rare || count_literals(*plain) <= 2) return plain;
    std::optional<Cover> other = search.run(zeros, ones, count_literals(*plain));
    if (!other || count_literals(*other) >= count_literals(*plain)) return plain;
    other->inverted = true;
    return other;
}

}  // namespace satlin
