// A node is a state and the way in which it was entered. The scanned symbol lives in the control,
// so a step is one push on the half that the head leaves and one pop of the half that it enters.

#include <algorithm>
#include <tuple>

#include "frontend/machine/construct/translators.hpp"

namespace satlin {
namespace {

constexpr std::uint32_t left = 0;
constexpr std::uint32_t right = 1;

class OneTapeTranslator {
public:
    OneTapeTranslator(const TuringMachine& machine, Draft draft)
        : machine_(machine), draft_(std::move(draft)) {
        for (const TuringRule& rule : machine.rules) rules_[{rule.from, rule.read[0]}] = &rule;
    }

    Translation run() && {
        const NodeId start = node(machine_.start, start_move(), 0);
        for (; !pending_.empty(); pending_.pop_front()) {
            const auto [id, landmark] = pending_.front();
            const bool is_held = landmark.head == Landmark::Head::held;
            for (Symbol value = 0; value < draft_.program().nodes[id].actions.size(); ++value) {
                Action next = action(landmark.state, is_held ? landmark.held : value);
                draft_.program().nodes[id].actions[value] = std::move(next);
            }
        }
        return std::move(draft_).finish(start);
    }

private:
    /// Starting as if entered by a move that some rule makes saves a node.
    Move start_move() const {
        const auto entry = std::ranges::find_if(machine_.rules, [&](const TuringRule& rule) {
            return rule.to == machine_.start && rule.move[0] != Move::stay;
        });
        return entry == machine_.rules.end() ? Move::right : entry->move[0];
    }

    NodeId node(StateId state, Move entered_by, Symbol held) {
        const auto [place, is_new] = nodes_.try_emplace({state, entered_by, held});
        if (!is_new) return place->second;
        Landmark landmark{state, Landmark::Head::right, held};
        Read read = Read::stack(right);
        std::string suffix = "_R";
        if (entered_by == Move::left) {
            landmark.head = Landmark::Head::left;
            read = Read::stack(left);
            suffix = "_L";
        } else if (entered_by == Move::stay) {
            landmark.head = Landmark::Head::held;
            read = {};
            suffix = "_on" + std::to_string(held);
        }
        place->second = draft_.add_landmark(draft_.state_name(state) + suffix, landmark, read);
        if (!machine_.states[state].halts) pending_.emplace_back(place->second, landmark);
        return place->second;
    }

    Action action(StateId state, Symbol scanned) {
        const auto found = rules_.find({state, scanned});
        if (found == rules_.end()) {
            return {draft_.stop(state, machine_.states[state].accepts), {{right, scanned}}};
        }
        const TuringRule& rule = *found->second;
        const Move move = rule.move[0];
        if (move == Move::stay) return {node(rule.to, move, rule.write[0])};
        return {node(rule.to, move, 0), {{move == Move::right ? left : right, rule.write[0]}}};
    }

    const TuringMachine& machine_;
    Draft draft_;
    std::map<std::pair<StateId, Symbol>, const TuringRule*> rules_;
    std::map<std::tuple<StateId, Move, Symbol>, NodeId> nodes_;
    std::deque<std::pair<NodeId, Landmark>> pending_;
};

}  // namespace

Translation translate_one_tape(const TuringMachine& machine, Draft draft) {
    return OneTapeTranslator(machine, std::move(draft)).run();
}

}  // namespace satlin
