#include "verify/machine/induction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <thread>
#include <unordered_map>

#include "support/parallel.hpp"
#include "verify/machine/step.hpp"

namespace satlin::proof {
namespace {

constexpr std::size_t max_leads = 64;

/// What the input may have been on the way to a shape. It only guides the search for an input.
struct Trail {
    Word read;
    /// How many symbols lie on the unread input.
    std::size_t depth = 0;
    /// Whether the first symbol is still on the left half of the tape.
    bool starts_left = false;

    bool operator<(const Trail& other) const {
        return std::pair(read.size(), read) < std::pair(other.read.size(), other.read);
    }
};

struct Visit {
    Shape shape;
    Landmark at;
    Trail trail;
};

/// The first case that gave rise to an obligation.
struct Origin {
    StateId state = 0;
    Trail trail;
};

class Prover {
public:
    Prover(const CompiledMachine& compiled, const CompiledMachine& edited,
           const CheckLimits& limits)
        : setting_{edited, limits, {compiled, edited}},
          readers_(edited.net),
          correspondence_(compiled.correspondence),
          input_stack_(correspondence_.has_tapes ? 1 : 0) {
        do summers_.emplace_back(readers_);
        while (summers_.size() < std::thread::hardware_concurrency());
    }

    Induction run() && {
        std::vector<Visit> wave = advance(starts(), true);
        while (!wave.empty() && result_.failure.empty() && !setting_.limits.expired()) {
            wave = advance(wave, false);
            if (seen_.size() > max_shapes) {
                result_.failure = fmt::format("the net has more than {} shapes", max_shapes);
            }
        }
        result_.shapes = seen_.size();
        result_.obligations = obligations_.size();
        discharge();
        return std::move(result_);
    }

private:
    std::vector<Visit> starts() {
        const Landmark start =
            correspondence_.landmarks.at(correspondence_.start).value_or(Landmark{});
        std::vector<Visit> visits;
        try {
            for (Shape& shape : setting_.shapes.at_start()) {
                visits.push_back(
                    {std::move(shape), start, {.starts_left = start.head == Landmark::Head::left}});
            }
        } catch (const Failure& failure) {
            note(failure.reason, onward({}, failure.known, SIZE_MAX).read);
        }
        return visits;
    }

    /// The trail once the input's stack has lost `popped` symbols, or all that are known.
    Trail onward(Trail trail, const std::vector<Known>& known, std::size_t popped) const {
        if (trail.starts_left && !known[0].prefix().empty()) {
            trail.read.push_back(known[0].prefix()[0]);
            trail.starts_left = false;
        }
        const Word top = known[input_stack_].example();
        popped = std::min(popped, top.size());
        for (std::size_t i = trail.depth; i < popped; ++i) trail.read.push_back(top[i]);
        trail.depth -= std::min(trail.depth, popped);
        return trail;
    }

    void note(const std::string& reason, Word lead) {
        if (result_.failure.empty()) result_.failure = reason;
        if (result_.leads.size() < max_leads) result_.leads.push_back(std::move(lead));
    }

    /// Takes a step from each visit, on all cores, and returns the visits to shapes that are new.
    std::vector<Visit> advance(const std::vector<Visit>& wave, bool is_lead) {
        std::vector<std::vector<Visit>> reached(wave.size());
        std::vector<std::optional<Failure>> failures(wave.size());
        // A stepper's tables are as large as the net, so each thread keeps one.
        std::atomic<std::size_t> taken = 0;
        parallel_for(std::min(summers_.size(), wave.size()), [&](std::size_t thread) {
            for (std::size_t i = taken++; i < wave.size(); i = taken++) {
                report_progress(proving_states, seen_.size());
                const Visit& visit = wave[i];
                try {
                    reached[i] = record(visit, take_step(setting_, summers_[thread], visit.shape,
                                                         visit.at, is_lead));
                } catch (Failure& failure) {
                    failures[i] = std::move(failure);
                }
            }
        });
        std::vector<Visit> next;
        for (std::size_t i = 0; i < wave.size(); ++i) {
            if (const std::optional<Failure>& failure = failures[i]) {
                note(failure->reason, onward(wave[i].trail, failure->known, SIZE_MAX).read);
            }
            for (Visit& visit : reached[i]) {
                const bool is_new = seen_.insert(visit.shape).second;
                if (is_new && !visit.at.halted) next.push_back(std::move(visit));
            }
        }
        return next;
    }

    std::vector<Visit> record(const Visit& from, std::vector<Arrival> arrivals) {
        std::vector<Visit> visits;
        const std::lock_guard lock(mutex_);
        result_.cases += arrivals.size();
        for (Arrival& arrival : arrivals) {
            const Origin origin{from.at.state, onward(from.trail, arrival.known, SIZE_MAX)};
            for (std::string& obligation : arrival.obligations) {
                Origin& first =
                    obligations_.try_emplace(std::move(obligation), origin).first->second;
                // The threads' order must not show in the result.
                if (std::tie(origin.trail, origin.state) < std::tie(first.trail, first.state)) {
                    first = origin;
                }
            }
            if (seen_.contains(arrival.shape)) continue;
            const Pile& pile = arrival.outcome.piles[input_stack_];
            Trail trail = onward(from.trail, arrival.known, pile.popped);
            trail.depth += pile.pushed.size();
            visits.push_back({std::move(arrival.shape), arrival.outcome.at, std::move(trail)});
        }
        return visits;
    }

    void discharge() {
        // If the proof has failed already, Z3 could only add more leads.
        if (!result_.failure.empty()) return;
        std::vector<const std::string*> texts;
        texts.reserve(obligations_.size());
        for (const auto& entry : obligations_) texts.push_back(&entry.first);
        std::set<std::pair<Trail, StateId>> failed;
        for (const std::size_t i : undischarged(texts, setting_.limits)) {
            const Origin& origin = obligations_.at(*texts[i]);
            failed.emplace(origin.trail, origin.state);
        }
        for (const auto& [trail, state] : failed) {
            note(fmt::format("in a step from state {}, a stack is not the one that the rule gives",
                             states_of(setting_.edited.machine)[state].name),
                 trail.read);
        }
    }

    Setting setting_;
    Readers readers_;
    std::vector<Summer> summers_;
    const Correspondence& correspondence_;
    std::size_t input_stack_;
    std::set<Shape> seen_;
    std::mutex mutex_;
    std::unordered_map<std::string, Origin> obligations_;
    Induction result_;
};

}  // namespace

Induction prove_by_induction(const CompiledMachine& compiled, const CompiledMachine& edited,
                             const CheckLimits& limits) {
    return Prover(compiled, edited, limits).run();
}

}  // namespace satlin::proof
