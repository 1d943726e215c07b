#pragma once

#include "interval.hpp"

namespace verifier {

/// A symmetric matrix. Its operations round so that the result less the true one is positive
/// semidefinite.
class Shape {
public:
    std::size_t size() const { return rows_.size(); }
    Upper at(std::size_t i, std::size_t j) const { return i < j ? rows_[j][i] : rows_[i][j]; }

    /// Adds a row, which ends with its diagonal entry.
    void append(const Box& row);
    /// Takes away the last row, and returns it.
    Box pop();
    /// Adds factor * vector * vector'.
    void add_square(const Box& vector, const Interval& factor);
    /// Keeps the last rows and columns.
    void keep_last(std::size_t count);

    /// Whether it is proved to be negative definite, by elimination.
    bool is_negative() &&;

private:
    /// Sets an entry off the diagonal, and raises two diagonal entries to cover its uncertainty.
    void set(std::size_t i, std::size_t j, const Interval& entry);

    std::vector<std::vector<Upper>> rows_;
};

}  // namespace verifier
