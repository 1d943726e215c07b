#pragma once

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "satlin/support/numbers.hpp"

namespace satlin::testing {

/// A formula in conjunctive normal form.
struct Formula {
    /// A bit for each variable.
    struct Clause {
        std::uint32_t plain = 0;
        std::uint32_t negated = 0;
    };

    unsigned variables = 0;
    std::vector<Clause> clauses;

    /// As examples/vector/count_models.vec takes it.
    Integer encoded() const {
        Integer code;
        for (const Clause& clause : clauses) {
            code = 16 * code + 0xC;
            for (unsigned v = variables; v-- > 0;) {
                code = 16 * code + (clause.plain >> v & 1) + 2 * (clause.negated >> v & 1);
            }
        }
        return code;
    }

    /// By trying one assignment after another.
    std::uint64_t models() const {
        std::uint64_t count = 0;
        for (std::uint32_t values = 0; values >> variables == 0; ++values) {
            count += std::ranges::all_of(clauses, [&](const Clause& clause) {
                return ((clause.plain & values) | (clause.negated & ~values)) != 0;
            });
        }
        return count;
    }
};

/// Each clause has three different variables.
inline Formula random_formula(unsigned variables, std::size_t clauses, std::mt19937_64& random) {
    Formula formula{variables, {}};
    while (formula.clauses.size() < clauses) {
        std::uint32_t chosen = 0;
        while (std::popcount(chosen) < 3) chosen |= 1U << random() % variables;
        const auto signs = static_cast<std::uint32_t>(random());
        formula.clauses.push_back({chosen & signs, chosen & ~signs});
    }
    return formula;
}

}  // namespace satlin::testing
