#include "backend/host/dense/pairs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <span>

namespace satlin::host {
namespace {

/// Codes are negated, so that this one fits 16 bits too.
constexpr double max_paired_top = 0x1p15;
/// With fewer rows, or fewer cells in each run, doubles are as quick.
constexpr std::size_t least_paired_rows = 8;
constexpr std::size_t least_run = 8;

/// A block's weights as whole numbers, for codes that are all scaled to the same top.
struct ShortWeights {
    /// By cell, then by row.
    std::map<std::size_t, std::vector<double>> columns;
    Doubles scales;
};

/// The greatest power of two that divides a number other than 0.
double lowest_place(double value) {
    int exponent = 0;
    const auto digits = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
    return std::ldexp(static_cast<double>(digits & -digits), exponent - 53);
}

std::optional<ShortWeights> short_weights(const Block& block, const Doubles& tops, double top) {
    if (block.certain != 1 || block.rows < least_paired_rows) return std::nullopt;
    const std::size_t height = whole_quads(block.rows);
    ShortWeights found{{}, Doubles(height, 1)};
    for (const Block::Span& span : block.spans) {
        for (std::size_t i = 0; i < span.cells; ++i) {
            if ((span.read >> i & 1) == 0) continue;
            const std::size_t cell = span.first + i;
            if (tops[cell] > top) return std::nullopt;
            const double* const weights = &block.weights[(span.first_column + i) * height];
            for (std::size_t row = 0; row < height; ++row)
                found.columns[cell].push_back(weights[row] * tops[cell] / top);
        }
    }
    for (std::size_t row = 0; row < height; ++row) {
        double place = max_paired_top;
        for (const auto& [cell, column] : found.columns) {
            if (column[row] != 0) place = std::min(place, lowest_place(column[row]));
        }
        found.scales[row] = -place;
        for (auto& [cell, column] : found.columns) {
            column[row] /= place;
            if (std::abs(column[row]) > INT16_MAX) return std::nullopt;
        }
    }
    return found;
}

/// Ends a run before any row's sum could leave 32 bits.
void cut_into_runs(PairedWeights& block, std::size_t height, double top) {
    // Each row's sums of positive and of negative weights.
    std::vector<double> sums(2 * height);
    const auto fits_with = [&](std::span<const std::int16_t> weights) {
        for (std::size_t i = 0; i < weights.size(); ++i)
            sums[i / 2 * 2 + (weights[i] < 0 ? 1 : 0)] += std::abs(weights[i]);
        return std::ranges::max(sums) * top <= INT32_MAX;
    };
    std::size_t pair = block.first_pair;
    for (std::size_t at = 0; at < block.weights.size(); at += 2 * height, ++pair) {
        const std::span weights(&block.weights[at], 2 * height);
        if (std::ranges::all_of(weights, std::logical_not())) continue;
        if (block.runs.empty() || pair >= block.runs.back().first + 64 || !fits_with(weights)) {
            block.runs.push_back({pair / 64 * 64});
            std::ranges::fill(sums, 0);
            // One pair always fits.
            fits_with(weights);
        }
        block.runs.back().read |= std::uint64_t{1} << pair % 64;
    }
}

std::optional<PairedWeights> paired(const ShortWeights& given,
                                    const std::vector<PairedQuads>& quads, double top) {
    PairedWeights made{.scales = given.scales};
    const std::size_t height = paired_height(given.scales.size());
    for (std::size_t pair = 0; pair < quads.size() * quad; ++pair) {
        for (std::size_t half = 0; half < 2; ++half) {
            const PairedQuads& both = quads[pair / quad];
            const auto column = given.columns.find(both.cells[half] + pair % quad);
            if (column == given.columns.end() || both.gains[half][pair % quad] == 0) continue;
            if (made.weights.empty()) made.first_pair = pair;
            made.weights.resize((pair + 1 - made.first_pair) * 2 * height);
            std::int16_t* const weights = &made.weights[made.weights.size() - 2 * height];
            for (std::size_t row = 0; row < column->second.size(); ++row)
                weights[2 * row + half] = static_cast<std::int16_t>(column->second[row]);
        }
    }
    cut_into_runs(made, height, top);
    if (made.runs.size() * least_run > given.columns.size()) return std::nullopt;
    return made;
}

/// Pairs each quad that holds one of the cells with the next such quad.
std::vector<PairedQuads> paired_quads(const std::set<std::size_t>& cells, const Doubles& tops,
                                      double top) {
    std::vector<PairedQuads> quads;
    std::size_t half = 1;
    for (const std::size_t cell : cells) {
        const std::size_t first = cell / quad * quad;
        if (quads.empty() || quads.back().cells[half] != first) {
            half = 1 - half;
            if (half == 0) quads.emplace_back();
            quads.back().cells[half] = first;
        }
        quads.back().gains[half][cell % quad] = -top / tops[cell] * (half == 0 ? 1 : 0x1p16);
    }
    return quads;
}

}  // namespace

void add_pairs(DenseLayout& layout) {
    double top = 1;
    for (const double each : layout.tops) {
        if (each <= max_paired_top) top = std::max(top, each);
    }
    std::vector<std::pair<Block*, ShortWeights>> narrow;
    std::set<std::size_t> cells;
    for (Block& block : layout.blocks) {
        std::optional<ShortWeights> weights = short_weights(block, layout.tops, top);
        if (!weights) continue;
        for (const auto& [cell, column] : weights->columns) cells.insert(cell);
        narrow.emplace_back(&block, std::move(*weights));
    }
    const std::vector<PairedQuads> quads = paired_quads(cells, layout.tops, top);
    if (quads.size() * quad > max_pairs) return;
    for (const auto& [block, weights] : narrow) {
        block->paired = paired(weights, quads, top);
        if (block->paired) layout.paired_needed |= block->needed;
    }
    layout.paired_quads = quads;
}

}  // namespace satlin::host
