#include "backend/host/dense/groups.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "ir/curve.hpp"

namespace satlin::host {
namespace {

Place moved(Place place, std::int64_t cells) {
    for (std::uint32_t& cell : place) cell += cells;
    return place;
}

/// Where a row's diagonal through this source starts.
Place diagonal_of(const Source& source, std::size_t row) {
    return moved(source.cell, -static_cast<std::int64_t>(row));
}

/// The columns and diagonals of a group. Each source layer is read by whichever of the two it
/// takes fewer of.
class Strands {
public:
    Strands(const GroupRows& given, bool in_pairs) : in_pairs_(in_pairs) {
        std::map<std::size_t, std::pair<std::set<Place>, std::set<Place>>> by_layer;
        for (std::size_t row = 0; row < given.rows.size(); ++row) {
            for (const Source& source : given.sources[row]) {
                by_layer[source.layer].first.insert(source.cell);
                by_layer[source.layer].second.insert(diagonal_of(source, row));
            }
        }
        // The inputs come first, so that a tick can start on them before the last one has ended.
        for (const auto& [layer, both] : by_layer) {
            const auto& [columns, diagonals] = both;
            if (diagonals.size() < columns.size()) {
                diagonal_layers_.insert(layer);
                for (const Place& cell : diagonals) add(diagonals_, cell);
            } else {
                for (const Place& cell : columns) add(columns_, column_of(cell));
            }
        }
    }

    void lay_out(Job& job) const {
        for (const Place& cell : columns_.cells)
            job.columns.push_back({cell, weights_of(job.columns.size())});
        for (const Place& cell : diagonals_.cells)
            job.diagonals.push_back({cell, diagonal_weights(job.diagonals.size())});
        if (in_pairs_ && job.diagonals.size() % 2 != 0)
            job.diagonals.push_back(job.diagonals.back());
        job.stride = diagonal_weights(job.diagonals.size());
    }

    /// Where the weights of a source start, and which of a pair they are.
    std::pair<std::size_t, std::size_t> find(const Source& source, std::size_t row) const {
        if (!diagonal_layers_.contains(source.layer))
            return {weights_of(columns_.indices.at(column_of(source.cell))), source.cell[0] % 2};
        const std::size_t index = diagonals_.indices.at(diagonal_of(source, row));
        return {diagonal_weights(index), index % 2};
    }

private:
    struct List {
        std::vector<Place> cells;
        std::map<Place, std::size_t> indices;
    };

    static void add(List& list, const Place& cell) {
        if (list.indices.emplace(cell, list.cells.size()).second) list.cells.push_back(cell);
    }

    static std::uint32_t weights_of(std::size_t strand) { return strand * group_rows; }
    std::uint32_t diagonal_weights(std::size_t index) const {
        return weights_of(columns_.cells.size() + (in_pairs_ ? index / 2 : index));
    }
    Place column_of(const Place& cell) const {
        return in_pairs_ && cell[0] % 2 != 0 ? moved(cell, -1) : cell;
    }

    bool in_pairs_;
    List columns_;
    List diagonals_;
    std::set<std::size_t> diagonal_layers_;
};

void fill_wide(Job& job, const GroupRows& given) {
    const Strands strands(given, false);
    strands.lay_out(job);
    job.weights.resize(job.stride);
    for (std::size_t r = 0; r < given.rows.size(); ++r) {
        const DenseRow& row = given.rows[r];
        job.groups[0].biases[r] = row.bias;
        job.groups[0].tops[r] = row.top;
        job.groups[0].doubts[r] = row.doubt;
        job.has_doubts = job.has_doubts || row.doubt > 0;
        for (std::size_t i = 0; i < row.weights.size(); ++i)
            job.weights[strands.find(given.sources[r][i], r).first + r] = row.weights[i].amount;
    }
}

void fill_curves(Job& job, std::span<const DenseRow> rows) {
    for (const DenseRow& row : rows)
        job.degree = std::max(job.degree, row.table ? row.table->degree : 1);
    job.weights.resize(2 * group_rows);
    std::map<const CurveTable*, std::size_t> starts;
    for (std::size_t r = 0; r < rows.size(); ++r) {
        if (!rows[r].table) continue;
        const CurveTable& table = *rows[r].table;
        const auto [start, is_new] = starts.emplace(&table, job.coefficients.size());
        for (std::int64_t segment = 0; is_new && segment < table.segments; ++segment) {
            for (int power = 0; power <= job.degree; ++power)
                job.coefficients.push_back(
                    power > table.degree ? 0 : table.coefficient(segment, power));
        }
        job.groups[0].biases[r] = start->second;
        job.groups[0].tops[r] = std::ldexp(1, table.fraction);
        job.weights[r] = std::ldexp(1, -table.offset_bits);
        job.weights[group_rows + r] = std::ldexp(1, -table.guard_bits);
    }
    // A kernel may read a cubic's four coefficients from any segment.
    job.coefficients.resize(job.coefficients.size() + 4);
}

std::int32_t pair_of(std::int64_t low, std::int64_t high) {
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(high) << 16 |
                                     static_cast<std::uint16_t>(low));
}

NarrowCurve narrowed(const CurveTable& table) {
    NarrowCurve curve;
    for (std::size_t i = 0; i < NarrowCurve::segments; ++i) {
        for (int power = 0; power < 3; ++power) {
            curve.coefficients[power][i] = static_cast<std::int16_t>(
                table.coefficient(i, power) - (power == 0 ? narrow_half : 0));
        }
        curve.words[i][0] = curve.coefficients[0][i];
        curve.words[i][1] = pair_of(curve.coefficients[1][i], curve.coefficients[2][i]);
    }
    return curve;
}

void add_lone_row(Job& job, const std::vector<Source>& sources, const NarrowSum& sum) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
        const std::int64_t offset = sources[i].cell[0] % group_rows;
        const Place run = moved(sources[i].cell, -offset);
        if (job.row_cells.empty() || job.row_cells.back() != run) job.row_cells.push_back(run);
        job.row_weights.resize(job.row_cells.size() * group_rows);
        job.row_weights[job.row_weights.size() - group_rows + offset] = sum.weights[i];
    }
}

void fill_narrow(Job& job, const GroupRows& given) {
    const Strands strands(given, true);
    strands.lay_out(job);
    job.weight_pairs.resize(job.stride);
    Group& group = job.groups[0];
    for (std::size_t r = 0; r < given.rows.size(); ++r) {
        const DenseRow& row = given.rows[r];
        if (!row.narrow) continue;
        const NarrowSum& sum = *row.narrow;
        const std::size_t at = narrow_order(r);
        group.highs[at] = static_cast<std::int32_t>(sum.constant >> low_bits);
        group.lows[at] = static_cast<std::uint16_t>(sum.constant);
        group.drops[at] = sum.drop;
        job.fits_word = job.fits_word && sum.fits_word;
        if (!row.table) group.kept_bits[r] = -static_cast<int>(2 * narrow_half / row.top);
        if (row.table && job.curve.empty()) job.curve.push_back(narrowed(*row.table));
        for (std::size_t i = 0; i < sum.weights.size(); ++i) {
            const auto [weights, half] = strands.find(given.sources[r][i], r);
            job.weight_pairs[weights + at] |=
                half == 0 ? pair_of(sum.weights[i], 0) : pair_of(0, sum.weights[i]);
        }
        if (given.rows.size() == 1) add_lone_row(job, given.sources[0], sum);
    }
}

void fill_product(Job& job, const GroupRows& given) {
    job.diagonals.resize(2);
    job.weights.resize(group_rows);
    for (std::size_t r = 0; r < given.rows.size(); ++r) {
        if (given.sources[r].empty()) continue;
        job.weights[r] = std::ldexp(1, -given.rows[r].drop);
        job.groups[0].biases[r] = given.rows[r].drop > 0 ? 0.5 : 0;
        for (std::size_t i = 0; i < given.sources[r].size(); ++i)
            job.diagonals[i].cell = diagonal_of(given.sources[r][i], r);
    }
}

void place_carries(Job& job) {
    // By row: how large its low part may be by now.
    std::vector<std::int64_t> sizes(job.groups.size() * group_rows, 1 << low_bits);
    const auto fits_with = [&](const Strand& strand) {
        for (std::size_t i = 0; i < sizes.size(); ++i) {
            const std::int32_t pair =
                job.weight_pairs[i / group_rows * job.stride + strand.weights + i % group_rows];
            sizes[i] += std::int64_t{narrow_half} *
                        (std::abs(pair >> 16) + std::abs(static_cast<std::int16_t>(pair)));
        }
        return std::ranges::max(sizes) <= INT32_MAX;
    };
    const auto take = [&](Strand& strand) {
        strand.carries = !fits_with(strand);
        if (!strand.carries) return;
        std::ranges::fill(sizes, 1 << low_bits);
        // One pair always fits.
        fits_with(strand);
    };
    for (Strand& column : job.columns) take(column);
    for (std::size_t i = 0; i < job.diagonals.size(); i += 2) take(job.diagonals[i]);
}

}  // namespace

Job group_job(Job::Kind kind, const GroupRows& given) {
    Job job{.kind = kind, .groups = std::vector<Group>(1)};
    job.groups[0].rows = given.rows.size();
    if (kind == Job::Kind::wide_sum) {
        fill_wide(job, given);
    } else if (kind == Job::Kind::wide_curve) {
        fill_curves(job, given.rows);
    } else if (kind == Job::Kind::wide_product || kind == Job::Kind::narrow_product) {
        fill_product(job, given);
    } else if (kind != Job::Kind::exact) {
        fill_narrow(job, given);
    }
    return job;
}

bool merge(Job& job, const Job& next, bool is_same_layer) {
    const auto follows = [&](const Strand& first, const Strand& later) {
        return moved(first.cell, job.groups.size() * group_rows) == later.cell;
    };
    // Narrow layers with the same columns, such as gates, cannot read each other.
    const bool is_like_gate = !job.weight_pairs.empty() && job.diagonals.empty();
    if (job.kind != next.kind || job.kind == Job::Kind::wide_curve ||
        !(is_same_layer || is_like_gate) ||
        !std::ranges::equal(job.columns, next.columns, {}, &Strand::cell, &Strand::cell) ||
        !std::ranges::equal(job.diagonals, next.diagonals, follows)) {
        return false;
    }
    job.groups.push_back(next.groups[0]);
    job.weights.insert(job.weights.end(), next.weights.begin(), next.weights.end());
    job.weight_pairs.insert(job.weight_pairs.end(), next.weight_pairs.begin(),
                            next.weight_pairs.end());
    job.has_doubts = job.has_doubts || next.has_doubts;
    job.fits_word = job.fits_word && next.fits_word;
    job.row_cells.clear();
    return true;
}

void complete_job(Job& job) {
    if (job.weight_pairs.empty()) return;
    place_carries(job);
    // One stream of weights comes from the second cache half as fast again as four do.
    const std::size_t side = std::min<std::size_t>(tile_groups, job.groups.size());
    Aligned<std::int32_t> tiled((job.groups.size() + side - 1) / side * side * job.stride);
    for (std::size_t g = 0; g < job.groups.size(); ++g) {
        job.groups[g].weights = g / side * side * job.stride + g % side * group_rows;
        for (std::size_t at = 0; at < job.stride; at += group_rows) {
            std::copy_n(&job.weight_pairs[g * job.stride + at], group_rows,
                        &tiled[job.groups[g].weights + at * side]);
        }
    }
    job.weight_pairs = std::move(tiled);
    for (Strand& column : job.columns) column.weights *= side;
    for (Strand& diagonal : job.diagonals) diagonal.weights *= side;
}

}  // namespace satlin::host
