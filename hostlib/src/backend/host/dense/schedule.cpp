#include "backend/host/dense/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "backend/host/dense/groups.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/layers.hpp"

namespace satlin::host {
namespace {

using enum Job::Kind;

/// The inputs, or a layer of the net.
struct Tier {
    std::size_t first_slot = 0;
    std::span<const DenseRow> rows;
    std::size_t size = 0;
    bool is_neurons = false;
    /// Whether its cells also hold neurons, whose old values must stay readable.
    bool is_state = false;
    /// Neurons that only copy lets have no job, and share their cells.
    std::optional<std::size_t> copied;
    Stage stage = Stage::never;
    Job::Kind kind = exact;
    // Of its first row.
    std::optional<Place> wide;
    std::optional<Place> narrow;
};

bool is_narrow(Job::Kind kind) {
    return kind >= narrow_clamp && kind <= narrow_product;
}

bool is_dead(const DenseRow& row) {
    return row.operation == Operation::sum && row.exact_bias == 0 && row.weights.empty();
}

bool has_table(const DenseRow& row) {
    return row.table != nullptr;
}

bool fits_doubles(const Tier& tier) {
    return std::ranges::all_of(tier.rows, &DenseRow::fits_doubles);
}

class Scheduler {
public:
    Scheduler(const Datapath& flat, const DenseRows& rows)
        : flat_(flat), net_(flat.net()), fits_narrow_(rows.fits_narrow) {
        tiers_.push_back({.size = net_.inputs.size(), .stage = Stage::tick});
        for (const Layer& layer : layers_of(net_)) {
            const Signal first = layer.rows.front();
            tiers_.push_back({net_.slot(first),
                              {&rows.at(first), layer.rows.size()},
                              layer.rows.size(),
                              first.kind == Signal::Kind::neuron});
        }
        tier_of_.resize(net_.slots());
        for (std::size_t t = 0; t < tiers_.size(); ++t)
            std::fill_n(tier_of_.begin() + tiers_[t].first_slot, tiers_[t].size, t);
        for (const Format& input : flat.inputs) fractions_.push_back(input.fraction);
        for (const Register& neuron : flat.registers) fractions_.push_back(neuron.format.fraction);
        for (const Sum& let : flat.lets) fractions_.push_back(let.result.fraction);
    }

    std::optional<Schedule> run(bool may_be_narrow, std::size_t most_work) && {
        find_stages();
        // A diagonal may start before its layer.
        made_.wide_cells = made_.narrow_cells = group_rows;
        for (Tier& tier : tiers_) {
            if (tier.is_neurons) share_cells(tier);
            tier.kind = kind_of(tier, may_be_narrow);
        }
        for (Tier& tier : tiers_) place(tier);
        for (const Tier& tier : tiers_) {
            if (tier.stage == Stage::never || tier.copied) continue;
            for (std::size_t row = 0; row < tier.rows.size(); row += group_rows) {
                add_group(tier, row, tier.kind);
                if (made_.work > most_work) return std::nullopt;
            }
            if (tier.kind == wide_sum && std::ranges::any_of(tier.rows, has_table)) {
                for (std::size_t row = 0; row < tier.size; row += group_rows)
                    add_group(tier, row, fits_doubles(tier) ? wide_curve : exact);
            }
            if (tier.wide && tier.narrow) add_conversion(tier);
        }
        for (std::vector<Job>& jobs : made_.jobs) std::ranges::for_each(jobs, complete_job);
        for (const Tier& tier : tiers_) {
            if (tier.is_neurons) add_neurons(tier);
        }
        for (std::size_t slot = 0; slot < net_.slots(); ++slot)
            made_.wide_sources.push_back(source_at(slot, false).cell);
        made_.first_input = tiers_.front().wide.value_or(Place())[0];
        // A diagonal may also end after its layer.
        made_.wide_cells += group_rows;
        made_.narrow_cells += group_rows;
        return std::move(made_);
    }

private:
    void find_stages() {
        const auto hasten = [&](std::size_t slot, Stage stage) {
            Tier& tier = tiers_[tier_of_[slot]];
            tier.stage = std::min(tier.stage, stage);
        };
        for (std::size_t i = 0; i < net_.neurons.size(); ++i)
            hasten(net_.slot(neuron_signal(i)), Stage::state);
        for (const std::size_t output : net_.outputs)
            hasten(net_.slot(neuron_signal(output)), Stage::outputs);
        for (const Tier& tier : tiers_) {
            for_each_source(tier, [&](std::size_t slot) {
                if (tiers_[tier_of_[slot]].is_neurons) hasten(slot, Stage::tick);
            });
        }
        for (auto tier = tiers_.rbegin(); tier != tiers_.rend(); ++tier)
            for_each_source(*tier, [&](std::size_t slot) { hasten(slot, tier->stage); });
    }

    template <typename Visit>
    static void for_each_source(const Tier& tier, const Visit& visit) {
        for (const DenseRow& row : tier.rows) {
            for (const DenseRow::Weight& weight : row.weights) visit(weight.source);
        }
    }

    void share_cells(Tier& neurons) {
        neurons.is_state = true;
        if (neurons.rows.front().weights.empty()) return;
        const std::size_t index = tier_of_[neurons.rows.front().weights.front().source];
        Tier& lets = tiers_[index];
        if (index == 0 || lets.is_neurons || lets.is_state || lets.size != neurons.size) return;
        for (std::size_t i = 0; i < neurons.size; ++i) {
            const std::size_t neuron = neurons.first_slot + i - net_.inputs.size();
            const std::optional<Signal> let = copied_let(flat_, flat_.registers[neuron]);
            if (!let || net_.slot(*let) != lets.first_slot + i) {
                return;
            }
        }
        lets.is_state = true;
        neurons.copied = index;
    }

    /// Whether each operand of each product is next to that of the row before.
    bool has_diagonal_operands(const Tier& tier) const {
        const std::vector<DenseRow::Weight>& first = tier.rows.front().weights;
        for (std::size_t i = 0; i < 2 * tier.size; ++i) {
            const std::vector<DenseRow::Weight>& own = tier.rows[i / 2].weights;
            if (first.empty() ||
                (!own.empty() && (own[i % 2].source != first[i % 2].source + i / 2 ||
                                  tier_of_[own[i % 2].source] != tier_of_[first[i % 2].source])))
                return false;
        }
        return true;
    }

    Job::Kind kind_of(const Tier& tier, bool may_be_narrow) const {
        const auto live = std::ranges::find_if_not(tier.rows, is_dead);
        if (live == tier.rows.end() || live->operation == Operation::sum) return exact;
        may_be_narrow = may_be_narrow && std::ranges::all_of(tier.rows, [](const DenseRow& row) {
                            return row.narrow || is_dead(row);
                        });
        if (live->operation == Operation::product) {
            if (!has_diagonal_operands(tier) || !fits_doubles(tier)) return exact;
            return may_be_narrow ? narrow_product : wide_product;
        }
        if (!may_be_narrow) return wide_sum;
        if (live->table) return narrow_curve;
        const auto fractions = std::span(fractions_).subspan(tier.first_slot, tier.size);
        return std::ranges::min(fractions) == narrow_fraction ? narrow_clamp : narrow_cut;
    }

    /// Gives cells to a layer, and to the layers that it reads, of the kind that its job uses.
    void place(Tier& tier) {
        if (tier.stage == Stage::never || tier.copied) return;
        const bool wants_narrow = is_narrow(tier.kind);
        const auto give_cells = [&](Tier& to) {
            std::optional<Place>& first = wants_narrow ? to.narrow : to.wide;
            if (first) return;
            std::size_t& cells = wants_narrow ? made_.narrow_cells : made_.wide_cells;
            const std::size_t size = (to.size + group_rows - 1) / group_rows * group_rows;
            first = Place{static_cast<std::uint32_t>(cells),
                          static_cast<std::uint32_t>(cells + (to.is_state ? size : 0))};
            cells += to.is_state ? 2 * size : size;
        };
        give_cells(tier);
        for_each_source(tier, [&](std::size_t slot) {
            Tier& source = tiers_[tier_of_[slot]];
            give_cells(source.copied ? tiers_[*source.copied] : source);
        });
    }

    int shift_of(std::size_t slot) const {
        return static_cast<int>(narrow_fraction - fractions_[slot]);
    }

    const Tier& holder_of(const Tier& tier) const {
        return tier.copied ? tiers_[*tier.copied] : tier;
    }

    void add_neurons(const Tier& tier) {
        const Tier& holder = holder_of(tier);
        if (holder.wide) made_.wide_starts.push_back({(*holder.wide)[0]});
        if (holder.narrow) made_.narrow_starts.push_back({(*holder.narrow)[0]});
        for (std::size_t slot = tier.first_slot; slot < tier.first_slot + tier.size; ++slot) {
            Home& home =
                made_.homes.emplace_back(Home{.stage = holder.stage, .shift = shift_of(slot)});
            const Rational& init = flat_.registers[slot - net_.inputs.size()].init;
            if (holder.wide) {
                home.wide = cell_of(slot, false);
                made_.wide_starts.back().cells.push_back(scaled(init, fractions_[slot]).get_d());
            }
            if (!holder.narrow) continue;
            if (fits_narrow_[slot]) home.narrow = cell_of(slot, true);
            made_.narrow_starts.back().cells.push_back(static_cast<std::int16_t>(
                floor(scaled(init, narrow_fraction)).get_si() - narrow_half));
        }
    }

    Source source_at(std::size_t slot, bool is_narrow_cell) const {
        Source source{tier_of_[slot], cell_of(slot, is_narrow_cell)};
        if (tiers_[source.layer].is_neurons) std::swap(source.cell[0], source.cell[1]);
        return source;
    }

    Place cell_of(std::size_t slot, bool is_narrow_cell) const {
        const Tier& tier = tiers_[tier_of_[slot]];
        const Tier& holder = holder_of(tier);
        Place cell = (is_narrow_cell ? holder.narrow : holder.wide).value_or(Place());
        for (std::uint32_t& each : cell) each += slot - tier.first_slot;
        return cell;
    }

    void add_group(const Tier& tier, std::size_t first, Job::Kind kind) {
        GroupRows given{tier.rows.subspan(first, std::min(group_rows, tier.size - first))};
        if (std::ranges::all_of(given.rows, is_dead)) return;
        for (const DenseRow& row : given.rows) {
            std::vector<Source>& sources = given.sources.emplace_back();
            for (const DenseRow::Weight& weight : row.weights)
                sources.push_back(source_at(weight.source, is_narrow(tier.kind)));
        }
        Job job = group_job(kind, given);
        const std::size_t slot = job.groups[0].slot = tier.first_slot + first;
        job.groups[0].first = cell_of(slot, is_narrow(tier.kind));
        const std::size_t vector = is_narrow(kind) ? 16 : 8;
        made_.work += std::max<std::size_t>(job.stride / group_rows, 1) *
                      ((given.rows.size() + vector - 1) / vector * vector);
        made_.most_columns = std::max(made_.most_columns, job.columns.size());
        std::vector<Job>& jobs = made_.jobs[std::size_t(tier.stage)];
        if (jobs.empty() ||
            !merge(jobs.back(), job,
                   first > 0 && jobs.back().groups.back().slot + group_rows == slot))
            jobs.push_back(std::move(job));
    }

    void add_conversion(const Tier& tier) {
        const bool is_to_narrow = !is_narrow(tier.kind);
        Job job{.kind = is_to_narrow ? to_narrow : to_wide};
        job.diagonals.push_back({cell_of(tier.first_slot, !is_to_narrow)});
        for (std::size_t row = 0; row < tier.size; row += group_rows) {
            Group& group = job.groups.emplace_back();
            group.first = cell_of(tier.first_slot + row, is_to_narrow);
            group.rows = std::min(group_rows, tier.size - row);
        }
        job.weights.resize(job.groups.size() * group_rows);
        for (std::size_t row = 0; row < tier.size; ++row) {
            const int shift = shift_of(tier.first_slot + row);
            // No narrow job reads a row that does not fit, and it must not overflow its cell.
            if (!is_to_narrow || fits_narrow_[tier.first_slot + row])
                job.weights[row] = std::ldexp(1, is_to_narrow ? shift : -shift);
        }
        made_.jobs[std::size_t(tier.stage)].push_back(std::move(job));
    }

    const Datapath& flat_;
    const Net& net_;
    /// In the order of a tick.
    std::vector<Tier> tiers_;
    // By slot.
    const std::vector<bool>& fits_narrow_;
    std::vector<std::size_t> tier_of_;
    std::vector<Bits> fractions_;
    Schedule made_;
};

}  // namespace

std::optional<Schedule> make_schedule(const Datapath& flat, const DenseRows& rows,
                                      bool may_be_narrow, std::size_t most_work) {
    return Scheduler(flat, rows).run(may_be_narrow, most_work);
}

}  // namespace satlin::host
