#include "datapath/cover.hpp"

#include <algorithm>
#include <bit>

namespace satlin {
namespace {

struct Test {
    std::size_t column = 0;
    bool level = true;
};

using Product = std::vector<Test>;

std::size_t count(const RowSet& rows) {
    std::size_t total = 0;
    for (const std::uint64_t word : rows) total += std::popcount(word);
    return total;
}

/// Covers the ones greedily, a product at a time, and then drops what proves needless.
class CoverSearch {
public:
    CoverSearch(std::span<const Column> columns, const RowSet& ones, const RowSet& zeros,
                std::int64_t& budget)
        : columns_(columns), ones_(ones), zeros_(zeros), budget_(budget) {}

    /// Gives up once it has far more literals than `rival`, which pruning would not make up for.
    std::optional<Cover> run(std::size_t rival) {
        std::vector<Product> products;
        std::size_t literals = 0;
        for (RowSet left = ones_; count(left) > 0; remove(left, products.back())) {
            if (budget_ < 0 || literals / 2 > rival) return std::nullopt;
            literals += products.emplace_back(pruned(grown(left))).size();
        }
        drop_needless(products);
        Cover cover;
        for (const Product& product : products) {
            std::vector<Literal>& literals_of = cover.products.emplace_back();
            for (const Test& test : product) {
                literals_of.push_back({columns_[test.column].bit, test.level});
            }
        }
        return cover;
    }

private:
    RowSet passing(RowSet rows, std::span<const Test> tests) {
        for (const auto& [column, level] : tests) {
            const std::uint64_t* const ones = columns_[column].ones.data();
            std::uint64_t* const words = rows.data();
            for (std::size_t i = rows.size(); i-- > 0;) words[i] &= level ? ones[i] : ~ones[i];
            budget_ -= static_cast<std::int64_t>(rows.size());
        }
        return rows;
    }

    void remove(RowSet& rows, const Product& product) {
        const RowSet covered = passing(rows, product);
        for (std::size_t i = 0; i < rows.size(); ++i) rows[i] &= ~covered[i];
    }

    std::size_t count_high(const RowSet& rows, std::size_t column) {
        const std::uint64_t* const ones = columns_[column].ones.data();
        const std::uint64_t* const words = rows.data();
        std::size_t total = 0;
        for (std::size_t i = rows.size(); i-- > 0;) {
            if (const std::uint64_t both = words[i] & ones[i]) total += std::popcount(both);
        }
        budget_ -= static_cast<std::int64_t>(rows.size());
        return total;
    }

    /// The test that best keeps the wanted rows and sheds the others.
    Test best_test(const RowSet& wanted, const RowSet& others) {
        const std::size_t all_wanted = count(wanted);
        const std::size_t all_others = count(others);
        Test best;
        double best_score = 0;
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            const std::size_t high_wanted = count_high(wanted, column);
            const std::size_t high_others = count_high(others, column);
            for (const bool level : {true, false}) {
                const std::size_t kept = level ? high_wanted : all_wanted - high_wanted;
                const std::size_t shed = level ? all_others - high_others : high_others;
                // Squaring favours the one test that does it all over a run of timid ones.
                const double score = static_cast<double>(kept * shed * shed) /
                                     static_cast<double>(kept + all_others - shed + 1);
                if (score > best_score)
                    std::tie(best, best_score) = std::pair{Test{column, level}, score};
            }
        }
        return best;
    }

    /// A product that has some of the wanted rows and none of the zeros.
    Product grown(RowSet wanted) {
        Product product;
        for (RowSet others = zeros_; count(others) > 0;) {
            const std::span<const Test> test(&product.emplace_back(best_test(wanted, others)), 1);
            wanted = passing(std::move(wanted), test);
            others = passing(std::move(others), test);
        }
        return product;
    }

    Product pruned(Product product) {
        for (std::size_t i = 0; i < product.size();) {
            Product shorter = product;
            shorter.erase(shorter.begin() + i);
            if (count(passing(zeros_, shorter)) == 0) {
                product = std::move(shorter);
            } else {
                ++i;
            }
        }
        return product;
    }

    void drop_needless(std::vector<Product>& products) {
        for (std::size_t i = products.size(); i-- > 0 && budget_ >= 0;) {
            RowSet left = passing(ones_, products[i]);
            for (std::size_t j = 0; j < products.size(); ++j) {
                if (j != i) remove(left, products[j]);
            }
            if (count(left) == 0) products.erase(products.begin() + i);
        }
    }

    std::span<const Column> columns_;
    const RowSet& ones_;
    const RowSet& zeros_;
    std::int64_t& budget_;
};

}  // namespace

std::size_t count_literals(const Cover& cover) {
    std::size_t total = 0;
    for (const std::vector<Literal>& product : cover.products) total += product.size();
    return total;
}

std::optional<Cover> find_cover(std::span<const Column> columns, const RowSet& ones,
                                const RowSet& zeros, std::int64_t& budget) {
    std::optional<Cover> plain = CoverSearch(columns, ones, zeros, budget).run(SIZE_MAX);
    if (!plain || count_literals(*plain) <= 2) return plain;
    std::optional<Cover> other =
        CoverSearch(columns, zeros, ones, budget).run(count_literals(*plain));
    if (!other || count_literals(*other) >= count_literals(*plain)) return plain;
    other->inverted = true;
    return other;
}

}  // namespace satlin
