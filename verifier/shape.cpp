#include "shape.hpp"

namespace verifier {

// For any r > 0, 2 |x y| <= r x^2 + y^2 / r.
void Shape::set(std::size_t i, std::size_t j, const Interval& entry) {
    rows_[i][j] = entry.low;
    const Upper uncertainty = entry.width();
    const std::int64_t ratio = (rows_[i][i].order() - rows_[j][j].order()) / 2;
    rows_[i][i] += uncertainty.shifted(ratio);
    rows_[j][j] += uncertainty.shifted(-ratio);
}

void Shape::append(const Box& row) {
    rows_.emplace_back(row.size()).back() = row.back().high;
    for (std::size_t j = 0; j + 1 < row.size(); ++j) set(size() - 1, j, row[j]);
}

Box Shape::pop() {
    report_work();
    Box row(rows_.back().begin(), rows_.back().end());
    rows_.pop_back();
    return row;
}

void Shape::add_square(const Box& vector, const Interval& factor) {
    for (std::size_t i = 0; i < size(); ++i) {
        if (vector[i] == 0) continue;
        const Interval scaled = factor * vector[i];
        rows_[i][i] += (scaled * vector[i]).high;
        for (std::size_t j = 0; j < i; ++j)
            if (vector[j] != 0) set(i, j, scaled * vector[j] + rows_[i][j]);
    }
}

void Shape::keep_last(std::size_t count) {
    const auto dropped = static_cast<std::ptrdiff_t>(size() - count);
    rows_.erase(rows_.begin(), rows_.begin() + dropped);
    for (std::vector<Upper>& row : rows_) row.erase(row.begin(), row.begin() + dropped);
}

bool Shape::is_negative() && {
    while (size() > 0) {
        const Box row = pop();
        if (row.back().high >= 0) return false;
        add_square(row, inverse(-row.back()));
    }
    return true;
}

}  // namespace verifier
