// Goes forward through the shapes as the verifier does, and then back with the gradient of a cost.
// Each multiplier is moved towards the value that would be best if the others stayed as they are.
//
// `Passage` in the analysis does this for one dense layer of neurons, with matrix products. The
// verifier's graph has any depth, and slopes in any interval, so here it is done node by node.

#include "verify/certificate/multipliers.hpp"

#include "analysis/error/ellipsoid.hpp"

namespace satlin::certificates {
namespace {

using error_bounds::Attention;
using error_bounds::Index;
using error_bounds::Matrix;
using error_bounds::Vector;
using verifier::Graph;
using verifier::Json;

/// Tuning stops once every bound is within this share of its goal.
constexpr double spare = 0.97;
constexpr double tiny = 1e-250;

/// A noise of at most `size` adds `width` to the shape's diagonal, and `share` to the shape's size.
struct Noise {
    double size = 0;
    double width = 0;

    double share() const { return size > 0 ? size * size / width : 0; }
    void tune(double cost, double total) {
        const double wanted = size / std::sqrt(total * std::max(cost, tiny));
        width = std::sqrt(width) * std::sqrt(std::min(wanted, 1e12 * size * size / total));
    }
};

/// Noise is measured in `unit`, and so the goals are too.
Attention attention_for(std::vector<double> goals, double unit) {
    for (double& goal : goals) goal = goal > 0 ? goal / unit : HUGE_VAL;
    return Attention(goals);
}

/// The largest ratio of a sum's bound to its goal.
double excess_of(const Attention& attention, const Vector& squares) {
    return squares.allFinite() ? attention.ratios(squares).maxCoeff() : HUGE_VAL;
}

/// One tick's multipliers, and what its last pass left for the way back.
class Stage {
public:
    Stage(const Graph& sectors, double unit) : states_(std::ssize(sectors.start)) {
        double curved = 1;
        for (const verifier::Node& node : sectors.nodes) curved += node.slope.radius() > 0 ? 1 : 0;
        for (const verifier::Node& node : sectors.nodes) {
            const double bias = node.bias.magnitude().roughly() / unit;
            const double offset = node.offset.magnitude().roughly() / unit;
            Row& row = rows_.emplace_back(Row{{},
                                              node.slope.middle().roughly(),
                                              node.slope.radius().roughly(),
                                              {bias, bias},
                                              {offset, offset},
                                              std::sqrt(curved)});
            for (const auto& [signal, weight] : node.terms)
                row.terms.emplace_back(signal, weight.low.roughly());
        }
        reaches.resize(std::ssize(rows_));
    }

    double size() const {
        double total = 0;
        for (const Row& row : rows_) total += row.bias.share() + row.offset.share();
        return total;
    }

    Matrix forward(const Matrix& states) {
        Matrix shape = Matrix::Zero(states_ + reaches.size(), states_ + reaches.size());
        shape.topLeftCorner(states_, states_) = states;
        Index own = states_;
        for (Row& row : rows_) {
            auto column = shape.col(own).head(own + 1);
            for (const auto& [signal, weight] : row.terms)
                column.head(own) += weight * shape.col(signal).head(own);
            for (const auto& [signal, weight] : row.terms) column[own] += weight * column[signal];
            const double reach = reaches[own - states_] = column[own] += row.bias.width;
            row.pull.resize(0);
            double fresh = row.offset.width;
            if (row.radius > 0 && reach > 0) {
                row.pull = column / (row.excess * reach);
                const Vector before = column;
                for (Index j = 0; j <= own; ++j) shape.col(j).head(own + 1) += before[j] * row.pull;
                fresh += row.radius * row.radius * (1 + row.excess) * reach;
            }
            column *= row.slope;
            column[own] = row.slope * column[own] + fresh;
            for (Index j = 0; j < own; ++j) shape(own, j) = column[j];
            ++own;
        }
        return shape.bottomRightCorner(states_, states_);
    }

    /// From the gradient in the next shape to that in this one. `shares` are costs of the sums,
    /// and `idle` is one that all slopes share, which keeps their multipliers moderate.
    Matrix back(const Matrix& next, const Vector& shares, double idle, double size, double stride) {
        Index own = states_ + reaches.size();
        Matrix cost = Matrix::Zero(own, own);
        cost.bottomRightCorner(states_, states_) = next;
        for (auto row = rows_.rbegin(); row != rows_.rend(); ++row) {
            --own;
            auto column = cost.col(own).head(own + 1);
            const double of_value = column[own];
            row->offset.tune(of_value, size);
            column *= row->slope;
            column[own] *= row->slope;
            double share = shares.size() > 0 ? shares[own - states_] : 0;
            if (row->pull.size() > 0) {
                for (Index j = 0; j < own; ++j) cost(own, j) = column[j];
                Vector effect = Vector::Zero(own + 1);
                for (Index j = 0; j <= own; ++j) effect += row->pull[j] * cost.col(j).head(own + 1);
                const double saved = effect.dot(row->pull);
                column += effect;
                column[own] += effect[own] + saved;
                const double ratio = (saved + tiny) / (row->radius * row->radius * of_value + tiny);
                row->excess = std::clamp(
                    row->excess * std::pow(std::clamp(ratio, 1. / 16, 16.), stride), 1e-3, 1e9);
                share += idle / static_cast<double>(rows_.size());
            }
            if (share > 0) column[own] += share / (reaches[own - states_] + tiny);
            row->bias.tune(column[own], size);
            Vector whole = column.head(own);
            for (const auto& [signal, weight] : row->terms)
                whole[signal] += weight * column[own] / 2;
            for (const auto& [signal, weight] : row->terms) {
                cost.col(signal).head(own) += weight * whole;
                cost.row(signal).head(own) += weight * whole.transpose();
            }
        }
        return cost.topLeftCorner(states_, states_);
    }

    Json multipliers() const {
        Json list = Json::array();
        for (const Row& row : rows_) list.push_back({row.bias.width, row.excess, row.offset.width});
        return list;
    }

    /// By node: its sum's diagonal entry.
    Vector reaches;

private:
    struct Row {
        std::vector<std::pair<Index, double>> terms;
        double slope;
        double radius;
        Noise bias;
        Noise offset;
        /// N / m - 1, for the verifier's N and m.
        double excess;
        /// v / (N - m).
        Vector pull;
    };

    Index states_;
    std::vector<Row> rows_;
};

/// Noise is measured in the largest, so that its squares do not underflow.
double unit_of(const Graph& sectors) {
    verifier::Upper unit;
    for (const verifier::Node& node : sectors.nodes)
        unit = std::max({unit, node.bias.magnitude(), node.offset.magnitude()});
    return unit.roughly();
}

int rounds_within(double work, double each, int most) {
    return static_cast<int>(std::min<double>(most, work / each));
}

}  // namespace

double tuning_work(const Graph& sectors) {
    const auto signals = static_cast<double>(sectors.signals());
    double total = 3 * sectors.work() * signals;
    for (const verifier::Node& node : sectors.nodes)
        total += node.slope.radius() > 0 ? signals * signals : 0;
    return total;
}

Json tuned_ellipsoids(const Graph& sectors, std::uint64_t ticks, const std::vector<double>& goals,
                      double work) {
    const Graph later = verifier::from_rest(sectors);
    const double unit = unit_of(later);
    const Index states = std::ssize(sectors.start);
    std::vector<Stage> stages(ticks, Stage(later, unit));
    std::vector<Noise> start;
    for (const verifier::Interval& first : sectors.start)
        start.push_back({first.magnitude().roughly() / unit, first.magnitude().roughly() / unit});
    Attention attention = attention_for(goals, unit);
    Json best;
    double least = HUGE_VAL;
    double last = HUGE_VAL;
    double stride = 0.15;
    const int rounds = rounds_within(work, static_cast<double>(ticks) * tuning_work(sectors), 300);
    for (int round = 0; round <= rounds && least > spare; ++round) {
        verifier::report_work();
        Matrix shape = Matrix::Zero(states, states);
        double size = 0;
        for (Index i = 0; i < states; ++i) shape(i, i) = start[i].width, size += start[i].share();
        for (Stage& stage : stages) shape = stage.forward(shape), size += stage.size();
        const double excess = excess_of(attention, stages.back().reaches * size);
        if (!std::isfinite(excess)) break;
        // Multipliers that move too far at once chase each other.
        stride =
            std::clamp(stride * (excess > std::exchange(last, excess) ? 0.7 : 1.03), 0.01, 0.15);
        if (excess < least) {
            least = excess;
            best = {{"method", "ellipsoids"}};
            for (const Noise& first : start) best["start"].push_back(first.width);
            for (const Stage& stage : stages) best["multipliers"].push_back(stage.multipliers());
        }
        const double idle = (0.3 * std::pow(0.95, round) + 0.03) / static_cast<double>(ticks);
        Matrix cost = Matrix::Zero(states, states);
        Vector shares = attention.shares(stages.back().reaches, 6 * stride);
        for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage)
            cost = stage->back(cost, std::exchange(shares, {}), idle, size, stride);
        for (Index i = 0; i < states; ++i) start[i].tune(cost(i, i), size);
    }
    return best;
}

// A power iteration on the shape and on its cost. At the best rate r, the next shape costs
// r / (1 - r) times what the goals do.
Json tuned_lyapunov(const Graph& sectors, verifier::Horizon ticks, const std::vector<double>& goals,
                    double work) {
    const Graph later = verifier::from_rest(sectors);
    const double unit = unit_of(later);
    const Index states = std::ssize(sectors.start);
    Stage stage(later, unit);
    Attention attention = attention_for(goals, unit);
    Matrix shape = stage.forward(Matrix::Identity(states, states));
    Matrix cost = Matrix::Identity(states, states);
    const double terms = ticks ? static_cast<double>(*ticks) + 1 : HUGE_VAL;
    double memory = 1;
    Json best;
    double least = HUGE_VAL;
    const int rounds = rounds_within(work, 2 * tuning_work(sectors), 2000);
    for (int round = 0; round <= rounds && least > spare; ++round) {
        verifier::report_work();
        shape = (shape + Matrix(shape.transpose())) / 2;
        shape.diagonal().array() += 1e-10 * shape.diagonal().array() + 1e-30 * shape.trace();
        const Matrix next = stage.forward(shape);
        if (!next.allFinite()) break;
        const double price = cost.cwiseProduct(next).sum();
        const double growth = price / cost.cwiseProduct(shape).sum();
        if (round % 8 == 0) {
            const double rate = error_bounds::least_cover(shape, next) * (1 + 1e-9);
            const double total =
                rate < 1 ? std::min(1 / (1 - rate), terms) : 2 * terms * std::pow(rate, 2 * terms);
            const double excess = excess_of(attention, stage.reaches * (stage.size() * total));
            if (excess < least) {
                least = excess;
                best = {{"method", "Lyapunov function"},
                        {"rate", rate},
                        {"multipliers", stage.multipliers()}};
                for (Index i = 0; i < states; ++i)
                    best["shape"].push_back(std::vector(&shape(0, i), &shape(i, i) + 1));
            }
        }
        const double wanted = growth < 1 ? std::min(growth / (1 - growth), terms) : terms;
        memory *= std::pow(std::clamp(wanted / memory, 0.5, 2.0), 0.1);
        memory = std::clamp(memory, 1e-3, 1e6);
        cost *= memory / price;
        const double idle =
            (0.3 * std::pow(0.97, round) + 0.01) * (1 + memory * std::pow(0.97, round));
        const Matrix earlier =
            stage.back(cost, attention.shares(stage.reaches, 0.5), idle, stage.size(), 0.1);
        cost = (cost + earlier * (memory / earlier.cwiseProduct(next).sum())) / 2;
        shape = (shape + next / growth) / 2;
    }
    return best;
}

}  // namespace satlin::certificates
