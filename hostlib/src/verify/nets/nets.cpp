#include "satlin/check/nets.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "frontend/text/number_text.hpp"
#include "satlin/support/error.hpp"
#include "verify/nets/state_search.hpp"

namespace satlin {
namespace {

using checking::Pairing;
using checking::Survey;

/// Random signals look this far ahead, since they are cheap, unless a horizon is given.
constexpr std::uint64_t test_ticks = 256;
/// A few then look this far, for differences that take long to build up.
constexpr std::uint64_t long_test_ticks = 65'536;

/// For each of our names, its index among theirs. If some name is missing there, all go by
/// position.
std::vector<std::size_t> match(const std::vector<std::string_view>& theirs,
                               const std::vector<std::string_view>& ours, std::string_view what) {
    if (theirs.size() != ours.size()) {
        throw InputError("the nets cannot be compared: one has {} {} and the other {}",
                         theirs.size(), what, ours.size());
    }
    std::unordered_map<std::string_view, std::size_t> places;
    for (const std::string_view name : theirs) places.emplace(name, places.size());
    std::vector<std::size_t> matches(ours.size());
    std::iota(matches.begin(), matches.end(), 0);
    if (std::ranges::all_of(ours, [&](std::string_view name) { return places.contains(name); })) {
        for (std::size_t i = 0; i < ours.size(); ++i) matches[i] = places[ours[i]];
    }
    return matches;
}

std::vector<std::pair<std::size_t, std::size_t>> matching_outputs(const Net& reference,
                                                                  const Net& net) {
    const bool has_none = reference.outputs.empty() && net.outputs.empty();
    const auto shown = [&](const Net& side) {
        std::pair<std::vector<std::size_t>, std::vector<std::string_view>> neurons{side.outputs,
                                                                                   {}};
        for (std::size_t i = 0; has_none && i < side.neurons.size(); ++i)
            neurons.first.push_back(i);
        for (const std::size_t i : neurons.first) neurons.second.emplace_back(side.neurons[i].name);
        return neurons;
    };
    const auto [theirs, their_names] = shown(reference);
    const auto [ours, our_names] = shown(net);
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (const std::size_t place :
         match(their_names, our_names, has_none ? "neurons" : "outputs")) {
        pairs.emplace_back(theirs[place], ours[pairs.size()]);
    }
    return pairs;
}

/// Tries the methods in turn, the cheapest first.
class NetCheck {
public:
    NetCheck(Pairing pairing, const NetCheckOptions& options, const CheckLimits& limits)
        : pairing_(std::move(pairing)),
          options_(options),
          limits_(limits),
          horizon_(options.ticks.value_or(default_check_ticks)) {}

    CheckResult run() {
        if (checking::have_same_equations(pairing_)) {
            return proved(for_ever, "the nets have the same equations");
        }
        report_progress("proving that the nets keep the same stacks");
        if (const auto shapes = checking::prove_same_stacks(
                pairing_, checking::at_most(options_.effort.solver_time, limits_))) {
            return proved(for_ever, fmt::format("the nets keep the same stacks, by induction over "
                                                "{} shapes",
                                                *shapes));
        }
        report_progress("trying every input");
        const Survey search = checking::search_states(
            pairing_, {options_.ticks.value_or(for_ever), options_.effort.search_work}, limits_);
        if (search.failure)
            return refuted(search, "Found by trying every input, so none fails sooner.");
        reference_faults_ = search.reference_faults;
        const std::string listed =
            fmt::format("every input was tried, which took {} states", search.count);
        if (search.ticks >= options_.ticks.value_or(for_ever)) return proved(search.ticks, listed);
        if (pairing_.inputs.empty()) return follow_the_one_run(search.ticks);

        const std::uint64_t ticks = options_.ticks.value_or(test_ticks);
        Survey tests = test(ticks);
        if (!tests.failure && !options_.ticks) tests.failure = test(long_test_ticks).failure;
        if (tests.failure)
            return refuted(tests, "Found by random testing; a shorter signal may fail too.");
        if (search.ticks >= horizon_ && !limits_.expired()) return proved(search.ticks, listed);

        report_progress("asking Z3 for a difference");
        const Survey model = checking::check_bounded_model(
            pairing_, horizon_, checking::at_most(options_.effort.solver_time, limits_));
        if (model.failure)
            return refuted(model, "Found by Z3, which showed that no signal fails sooner.");
        if (model.ticks >= horizon_)
            return proved(horizon_, "Z3 found no signal on which they do not");
        if (limits_.expired()) return out_of_time();
        return {
            tests.count > 0 ? Verdict::tested : Verdict::unknown,
            fmt::format("{} on {} random signals of {} ticks. That is proved only up to tick {}.",
                        claim(), tests.count, ticks, std::max(search.ticks, model.ticks))};
    }

private:
    Survey test(std::uint64_t ticks) const {
        report_progress("testing on random signals");
        return checking::test_at_random(pairing_, ticks,
                                        checking::at_most(options_.effort.testing_time, limits_));
    }

    CheckResult follow_the_one_run(std::uint64_t ticks_done) const {
        const CheckLimits limits =
            options_.ticks ? limits_ : checking::at_most(options_.effort.solver_time, limits_);
        const Survey run =
            checking::test_at_random(pairing_, options_.ticks.value_or(for_ever), limits);
        if (run.failure) return refuted(run, "Found by running both nets, which have no inputs.");
        const std::uint64_t ticks = std::max(run.ticks, ticks_done);
        const bool was_cut = ticks < options_.ticks.value_or(for_ever) && limits_.expired();
        if (was_cut || ticks < horizon_) return out_of_time();
        return proved(ticks, "the nets have no inputs, and both were run");
    }

    std::string claim() const {
        if (pairing_.error == 0) return "The outputs agree";
        return fmt::format("The outputs agree within {}", format_decimal(pairing_.error));
    }

    /// With no horizon the claim is about all ticks, so a proof of the first few gives only
    /// `tested`.
    CheckResult proved(std::uint64_t ticks, std::string_view reason) const {
        if (!options_.ticks && ticks != for_ever) {
            return {Verdict::tested,
                    fmt::format("{} up to tick {}: {}. Later ticks are not proved; `ticks` sets a "
                                "horizon.",
                                claim(), ticks, reason)};
        }
        return {Verdict::proved,
                fmt::format("{} {}: {}.", claim(),
                            ticks == for_ever ? "for ever" : fmt::format("up to tick {}", ticks),
                            reason) +
                    (reference_faults_ ? " Some runs end where the reference would divide by zero."
                                       : "")};
    }

    static CheckResult refuted(const Survey& survey, const char* method) {
        return {Verdict::refuted,
                survey.net_faults
                    ? "The net would divide by zero in a tick that its reference takes."
                    : method,
                survey.failure};
    }

    Pairing pairing_;
    const NetCheckOptions& options_;
    const CheckLimits& limits_;
    std::uint64_t horizon_;
    bool reference_faults_ = false;
};

}  // namespace

std::vector<std::size_t> matching_inputs(const Net& reference, const Net& net) {
    const auto names = [](const Net& side) {
        std::vector<std::string_view> all(side.inputs.size());
        for (std::size_t i = 0; i < all.size(); ++i) all[i] = side.inputs[i].name;
        return all;
    };
    std::vector<std::size_t> matches = match(names(reference), names(net), "inputs");
    for (std::size_t i = 0; i < matches.size(); ++i) {
        const Input& theirs = reference.inputs[matches[i]];
        if (theirs.fraction_bits == net.inputs[i].fraction_bits) continue;
        throw InputError(
            "input '{}' has {} fraction bits in one net and {} in the other; `input_bits` sets "
            "both",
            theirs.name, theirs.fraction_bits, net.inputs[i].fraction_bits);
    }
    return matches;
}

CheckResult check_nets(const Net& reference, const Net& net, const NetCheckOptions& options,
                       const CheckLimits& limits) {
    Pairing pairing{reference,
                    net,
                    matching_inputs(reference, net),
                    matching_outputs(reference, net),
                    options.error,
                    options.input_range,
                    options.bits};
    return limits.expired() ? out_of_time() : NetCheck(std::move(pairing), options, limits).run();
}

}  // namespace satlin
