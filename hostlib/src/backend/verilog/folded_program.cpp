#include "backend/verilog/folded_program.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "satlin/support/error.hpp"

namespace satlin::folded {
namespace {

/// How far ahead the scheduler looks for work that can fill a wait.
constexpr std::size_t window = 64;
constexpr std::size_t never = SIZE_MAX;

struct Group {
    std::vector<const Job*> jobs;
    std::vector<std::size_t> operands;
};

/// Jobs of one depth read none of each other's results.
std::vector<std::vector<const Job*>> by_depth(const std::vector<Job>& jobs, std::size_t slots) {
    std::vector<std::vector<const Job*>> levels;
    std::vector<std::size_t> readable_at(slots);
    for (const Job& job : jobs) {
        std::size_t depth = job.partner ? readable_at[*job.partner] : 0;
        for (const auto& [source, weight] : job.weights)
            depth = std::max(depth, readable_at[source]);
        if (job.let) readable_at[*job.let] = depth + 1;
        levels.resize(std::max(levels.size(), depth + 1));
        levels[depth].push_back(&job);
    }
    return levels;
}

/// Gives each sum in turn the companions that share the most operands with it. Each operand that
/// is shared saves a row.
void add_groups(std::list<Group>& groups, const std::vector<const Job*>& jobs, std::size_t lanes) {
    std::map<std::size_t, std::set<std::size_t>> readers;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        if (jobs[i]->partner) continue;
        for (const auto& [source, weight] : jobs[i]->weights) readers[source].insert(i);
    }
    std::vector<bool> is_taken(jobs.size());
    for (std::size_t seed = 0; seed < jobs.size(); ++seed) {
        if (is_taken[seed]) continue;
        Group& group = groups.emplace_back();
        std::map<std::size_t, std::size_t> shared;
        for (std::size_t next = seed;;) {
            is_taken[next] = true;
            shared.erase(next);
            group.jobs.push_back(jobs[next]);
            for (const auto& [source, weight] : jobs[next]->weights) {
                std::set<std::size_t>& others = readers[source];
                const bool may_share = others.erase(next) != 0;
                if (std::ranges::binary_search(group.operands, source)) continue;
                group.operands.insert(std::ranges::lower_bound(group.operands, source), source);
                std::size_t looks = may_share ? 4 * lanes : 0;
                for (auto other = others.begin(); other != others.end() && looks-- > 0; ++other)
                    ++shared[*other];
            }
            // Sums leave one a clock, so to have more of them than rows would gain nothing.
            if (shared.empty() || group.jobs.size() >= std::min(lanes, group.operands.size()))
                break;
            next = std::ranges::max_element(shared, {}, [](const auto& entry) {
                       return entry.second;
                   })->first;
        }
    }
}

/// A list scheduler: the lanes take the first group that need not wait, or else the one that waits
/// least.
class Scheduler {
public:
    Scheduler(std::size_t slots, std::size_t lanes, const Latencies& latencies)
        : lanes_(lanes), latencies_(latencies), ready_(slots) {}

    Program run(const Jobs& jobs) && {
        add(jobs.loading);
        program_.loading_rows = program_.rows.size();
        add(jobs.tick);
        return std::move(program_);
    }

private:
    void add(const std::vector<Job>& jobs) {
        for (const Job& job : jobs) {
            if (job.let) ready_[*job.let] = never;
        }
        std::list<Group> waiting;
        for (const auto& level : by_depth(jobs, ready_.size())) add_groups(waiting, level, lanes_);
        while (!waiting.empty()) {
            auto best = waiting.begin();
            std::size_t soonest = never;
            std::size_t looks = window;
            for (auto group = best; group != waiting.end() && looks-- > 0 && soonest > now_;
                 ++group) {
                const std::size_t start = first_row(*group);
                if (start < soonest) std::tie(best, soonest) = std::pair(group, start);
            }
            place(*best, soonest);
            waiting.erase(best);
        }
        // The tick is taken in the clock after its last row.
        now_ = std::max(now_ + 1, all_ready_);
        row(now_ - 1).is_last = true;
    }

    Row& row(std::size_t index) {
        if (index >= max_rows)
            throw LimitError("the net needs more than {} rows, the folded array's limit", max_rows);
        program_.rows.resize(std::max(program_.rows.size(), index + 1));
        return program_.rows[index];
    }

    std::size_t lateness(const Job& job) const {
        return job.table != nullptr ? latencies_.curve : 0;
    }
    std::size_t laps(const Job& job) const { return job.table != nullptr ? latencies_.laps : 0; }

    /// The first row from `index` on at which the write port and the curves' multiplier will be
    /// free.
    std::size_t store_row(const Job& job, std::size_t index) const {
        for (;; ++index) {
            bool is_free = !writes_.contains(index + lateness(job));
            for (std::size_t lap = 0; lap < laps(job); ++lap)
                is_free = is_free && !laps_.contains(index + lap * latencies_.lap);
            if (is_free) return index;
        }
    }

    /// Also puts the operands in the order in which they are ready.
    std::size_t first_row(Group& group) const {
        std::ranges::stable_sort(group.operands, {},
                                 [&](std::size_t slot) { return ready_[slot]; });
        const Job& first = *group.jobs.front();
        const std::size_t last = std::max<std::size_t>(group.operands.size(), 1) - 1;
        std::size_t closing =
            std::max({now_ + last, queue_free_, first.partner ? ready_[*first.partner] : 0});
        for (std::size_t i = 0; i < group.operands.size(); ++i) {
            const std::size_t ready = ready_[group.operands[i]];
            closing = std::max(closing, ready == never ? never : ready + last - i);
        }
        return closing == never ? never : store_row(first, closing) - last;
    }

    void place(const Group& group, std::size_t start) {
        now_ = start + std::max<std::size_t>(group.operands.size(), 1);
        for (std::size_t i = 0; start + i < now_; ++i) {
            row(start + i).group = program_.groups.size();
            if (i < group.operands.size()) row(start + i).operand = group.operands[i];
        }
        row(start).opens = row(now_ - 1).closes = true;
        program_.groups.push_back(group.jobs);

        queue_free_ = now_ - 1;
        for (const Job* job : group.jobs) {
            const std::size_t index = store_row(*job, queue_free_);
            row(index).stores = true;
            writes_.insert(index + lateness(*job));
            for (std::size_t lap = 0; lap < laps(*job); ++lap)
                laps_.insert(index + lap * latencies_.lap);
            const std::size_t ready = index + latencies_.store + lateness(*job);
            if (job->let) ready_[*job->let] = ready;
            all_ready_ = std::max(all_ready_, ready);
            queue_free_ = index + 1;
        }
    }

    const std::size_t lanes_;
    const Latencies latencies_;
    /// By slot: the first row that may read it.
    std::vector<std::size_t> ready_;
    std::size_t all_ready_ = 0;
    /// The first row in which the lanes are free, and the first that may close a group.
    std::size_t now_ = 0, queue_free_ = 0;
    /// When the write port and the curves' multiplier are taken, as rows of stores that have no
    /// delay.
    std::set<std::size_t> writes_, laps_;
    Program program_;
};

}  // namespace

Program schedule(const Jobs& jobs, std::size_t slots, std::size_t lanes,
                 const Latencies& latencies) {
    return Scheduler(slots, lanes, latencies).run(jobs);
}

}  // namespace satlin::folded
