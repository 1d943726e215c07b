// Proofs that two nets keep the same stacks. They use the simulation proof of verify/machine, with
// one net as the leader in the place of the machine.

#include <algorithm>
#include <numeric>

#include "verify/machine/follower.hpp"
#include "verify/nets/answers.hpp"
#include "verify/nets/pairing.hpp"

namespace satlin::checking {
namespace {

using proof::Content;
using proof::Failure;
using proof::Flow;
using proof::Joint;
using proof::Path;
using Codes = std::vector<proof::TailCode>;

constexpr std::size_t most_followed_rows = 256;
constexpr std::size_t most_permuted_stacks = 4;
constexpr std::size_t deepest_clamp = 6;
/// In ticks: how long two nets' stacks may differ, and how far one's answer may be behind.
constexpr std::uint32_t longest_apart = 8;
constexpr std::uint32_t longest_lag = 256;

/// Tries each way to pair the nets' stacks that gives both the same symbols, until one is proved.
std::optional<std::size_t> try_pairings(
    const Net& leader, const Net& net, const CheckLimits& limits,
    const std::function<proof::Induction(const Codes& leading, const Codes& following)>& prove) {
    const std::size_t stacks = leader.stacks.size();
    if (stacks != net.stacks.size() || !leader.is_first_order() || !net.is_first_order()) return {};
    const bool may_have_zero = std::ranges::any_of(
        leader.stacks, [](const StackClaim& claim) { return claim.digits.at(0) == 0; });
    std::vector<std::size_t> order(stacks);
    std::iota(order.begin(), order.end(), 0);
    do {
        for (const bool has_zero : {false, true}) {
            Codes leading, following;
            bool fits = may_have_zero || !has_zero;
            for (std::size_t s = 0; fits && s < stacks; ++s) {
                const StackClaim& theirs = leader.stacks[s];
                const StackClaim& ours = net.stacks[order[s]];
                const bool keeps = has_zero && theirs.digits.size() == ours.digits.size();
                leading.push_back(proof::digit_code(leader, theirs, keeps));
                following.push_back(proof::digit_code(net, ours, keeps));
                fits = leading[s].all == following[s].all && leading[s].most != 0 &&
                       following[s].most != 0;
            }
            if (!fits) continue;
            const proof::Induction induction = prove(leading, following);
            if (limits.expired()) return {};
            if (induction.failure.empty()) return induction.shapes;
        }
    } while (stacks <= most_permuted_stacks && std::ranges::next_permutation(order).found);
    return {};
}

/// What is known of the stacks, in another net's codes.
std::vector<proof::Known> recoded(const Path& path, const Codes& codes) {
    std::vector<proof::Known> known;
    known.reserve(codes.size());
    for (std::size_t s = 0; s < codes.size(); ++s)
        known.emplace_back(codes[s], path.known[s].prefix(), path.known[s].next());
    return known;
}

class NetFollower : public proof::Follower {
protected:
    NetFollower(const Net& leader, const Codes& leading, const Net& net, const Codes& following)
        : Follower(net, following, deepest_clamp, longest_lag),
          leader_(leader, leading, deepest_clamp) {}

    Joint start() const override { return {.net = follower_.start(), .other = leader_.start()}; }

    std::vector<Joint> tick_leader(Joint joint, const Row& row) {
        std::vector<Joint> next;
        joint.other.known = recoded(joint.net, leader_.codes);
        for (Path& path : leader_.tick(std::exchange(joint.other, {}), row)) {
            Joint& ticked = next.emplace_back(joint);
            ticked.net.known = recoded(path, follower_.codes);
            ticked.other = std::move(path);
        }
        return next;
    }

    /// By stack: what both nets have there, if it is the same.
    std::vector<std::optional<Content>> shared_contents(Joint& joint) const {
        joint.other.known = recoded(joint.net, leader_.codes);
        std::vector<std::optional<Content>> contents;
        for (std::size_t s = 0; s < leader_.codes.size(); ++s) {
            std::optional<Content>& content =
                contents.emplace_back(leader_.content(joint.other, s));
            if (content != follower_.content(joint.net, s)) content.reset();
        }
        return contents;
    }

    proof::CodedNet leader_;
};

/// Both nets take each tick together. `count` is how long their stacks have differed.
class TickFollower final : public NetFollower {
public:
    TickFollower(const Pairing& pairing, const std::vector<Row>& rows, const Codes& leading,
                 const Codes& following)
        : NetFollower(pairing.reference, leading, pairing.net, following),
          pairing_(pairing),
          rows_(rows) {}

private:
    std::vector<std::pair<Joint, Row>> drive(const Joint& joint) const override {
        std::vector<std::pair<Joint, Row>> driven;
        for (Symbol row = 0; row < rows_.size(); ++row)
            driven.emplace_back(joint, pairing_.row_for_net(rows_[row])).first.heard = {row};
        return driven;
    }

    bool can_step(const Joint& joint) const override { return !joint.heard.empty(); }

    std::vector<Joint> step(Joint joint) override {
        const Row& row = rows_[std::exchange(joint.heard, {}).front()];
        joint.pace = 1;
        return tick_leader(std::move(joint), row);
    }

    /// Whether two neurons are the same function of a stack that has one code in both nets.
    bool follow_alike(const Joint& joint, std::size_t theirs, std::size_t ours) const {
        const auto their_flow = std::ranges::find(joint.other.flows, theirs, &Flow::neuron);
        const auto our_flow = std::ranges::find(joint.net.flows, ours, &Flow::neuron);
        if (their_flow == joint.other.flows.end() || our_flow == joint.net.flows.end())
            return false;
        const auto meaning = [](const Flow& flow, const Codes& codes) {
            const proof::TailCode& code = codes[flow.stack];
            return std::tie(flow.stack, flow.offset, flow.slope, code.offsets, code.scale);
        };
        return meaning(*their_flow, leader_.codes) == meaning(*our_flow, follower_.codes);
    }

    bool observe(Joint& joint) const override {
        joint.other.known = recoded(joint.net, leader_.codes);
        for (const auto& [theirs, ours] : pairing_.watched) {
            if (follow_alike(joint, theirs, ours)) continue;
            const Rational gap =
                leader_.value(joint.other, theirs) - follower_.value(joint.net, ours);
            if (abs(gap) > pairing_.error) throw Failure{"an output can differ"};
        }
        const bool has_halted = leader_.has_halted(joint.other);
        if (has_halted != follower_.has_halted(joint.net)) throw Failure{"one net can halt alone"};
        return !has_halted;
    }

    bool meet(Joint& joint) const override {
        const std::vector<std::optional<Content>> contents = shared_contents(joint);
        bool is_apart = false;
        for (std::size_t s = 0; s < contents.size(); ++s) {
            if (const std::optional<Content>& content = contents[s]) {
                widen(joint, s, *content, &leader_);
            } else {
                is_apart = true;
            }
        }
        joint.count = is_apart ? joint.count + 1 : 0;
        if (joint.count > longest_apart) throw Failure{"the stacks can differ"};
        return true;
    }

    const Pairing& pairing_;
    const std::vector<Row>& rows_;
};

/// The leader ticks on until its stacks change or it needs more of the word. A row is heard as its
/// letter plus 1, or 0 if the lines are low. `phase` is 1 once the leader has begun its answer,
/// and `count` is its ticks since the follower's last. Both must halt, or come back to their
/// initial states, so that the proof also covers the next word.
class AnswerFollower final : public NetFollower {
public:
    AnswerFollower(const Net& leader, const WordLines& its_lines, const Codes& leading,
                   const Net& net, const WordLines& lines, const Codes& following)
        : NetFollower(leader, leading, net, following), its_lines_(its_lines), lines_(lines) {}

private:
    using Driver = Joint::Driver;

    static Row row_for(const WordLines& lines, Symbol heard) {
        return line_row(lines, heard == 0 ? 0 : heard - 1, heard > 0);
    }

    std::vector<std::pair<Joint, Row>> drive(const Joint& joint) const override {
        if (joint.driver == Driver::after_word) return {{joint, row_for(lines_, 0)}};
        std::vector<std::pair<Joint, Row>> driven;
        for (Symbol heard = 0; heard <= 1U << lines_.letter.size(); ++heard) {
            Joint& next = driven.emplace_back(joint, row_for(lines_, heard)).first;
            if (!joint.is_done) next.heard.push_back(heard);
            if (heard > 0) next.driver = Driver::in_word;
            if (heard == 0 && joint.driver == Driver::in_word) next.driver = Driver::after_word;
        }
        return driven;
    }

    bool can_step(const Joint& joint) const override {
        return !joint.is_done && (!joint.heard.empty() || joint.driver == Driver::after_word);
    }

    std::vector<Joint> step(Joint joint) override {
        const Row row = row_for(its_lines_, joint.heard.empty() ? 0 : joint.heard.front());
        if (!joint.heard.empty()) joint.heard.erase(joint.heard.begin());
        const Path before = joint.other;
        std::vector<Joint> next = tick_leader(std::move(joint), row);
        for (Joint& ticked : next) {
            const bool is_valid = leader_.line(ticked.other, its_lines_.valid);
            if (is_valid)
                ticked.owed.push_back(leader_.line(ticked.other, its_lines_.data) ? 1 : 0);
            const bool is_after = ticked.driver == Driver::after_word && ticked.heard.empty();
            ticked.is_done = leader_.has_halted(ticked.other) ||
                             (is_after && !is_valid && leader_.is_initial(ticked.other));
            const bool has_ended = (ticked.phase == 1 && !is_valid) ||
                                   (is_after && proof::has_same_neurons(ticked.other, before));
            if (!ticked.is_done && (has_ended || ++ticked.count >= longest_lag))
                throw Failure{"a net may not come back to its initial state"};
            if (is_valid) ticked.phase = 1;
            // A leader that goes along a stack must let the follower have its ticks.
            if (ticked.heard.empty() && ticked.other.constants == before.constants) ticked.pace = 1;
        }
        return next;
    }

    bool observe(Joint& joint) const override {
        joint.count = 0;
        const bool has_fallen = hear_answer(joint, lines_.data, lines_.valid);
        const bool has_halted = follower_.has_halted(joint.net);
        const bool is_paid = joint.is_done && joint.owed.empty();
        const bool rests =
            is_paid && (has_fallen || !joint.is_answering) && follower_.is_initial(joint.net);
        if (!has_fallen && !has_halted && !rests) return true;
        if (!is_paid || has_halted != leader_.has_halted(joint.other) || !(has_halted || rests))
            throw Failure{"the nets may not end alike"};
        return false;
    }

    bool meet(Joint& joint) const override {
        const std::vector<std::optional<Content>> contents = shared_contents(joint);
        if (std::ranges::count(contents, std::optional<Content>()) > 0) return false;
        for (std::size_t s = 0; s < contents.size(); ++s)
            widen(joint, s, contents[s].value_or(Content{}), &leader_);
        return true;
    }

    const WordLines& its_lines_;
    const WordLines& lines_;
};

}  // namespace

std::optional<std::size_t> prove_same_stacks(const Pairing& pairing, const CheckLimits& limits) {
    if (pairing.bits || pairing.net.stacks.empty()) return {};
    const auto rows = all_rows(pairing.reference, pairing.input_range, most_followed_rows);
    if (!rows) return {};
    return try_pairings(pairing.reference, pairing.net, limits,
                        [&](const Codes& leading, const Codes& following) {
                            return TickFollower(pairing, *rows, leading, following).prove(limits);
                        });
}

std::optional<std::size_t> prove_same_answers(const Net& reference, const WordLines& its_lines,
                                              const Net& net, const WordLines& lines,
                                              const CheckLimits& limits) {
    return try_pairings(reference, net, limits, [&](const Codes& leading, const Codes& following) {
        return AnswerFollower(reference, its_lines, leading, net, lines, following).prove(limits);
    });
}

}  // namespace satlin::checking
