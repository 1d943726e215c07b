#include "verify/machine/follower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace satlin::proof {
namespace {

constexpr std::size_t max_memory = 2;
/// The most inputs that a leader may be behind, and bits of the answer that it may be ahead.
constexpr std::size_t max_heard = 6;
constexpr std::size_t max_owed = 24;

}  // namespace

std::string key_of(const Joint& joint) {
    const Landmark& at = joint.machine.at;
    Key key;
    for (const std::size_t number : std::initializer_list<std::size_t>{
             joint.phase, joint.code, joint.count, static_cast<std::size_t>(joint.driver),
             joint.is_done, joint.is_answering, joint.has_met, joint.waited, joint.pace, at.state,
             static_cast<std::size_t>(at.head), at.held, at.stuck, at.accepted}) {
        key.add(number);
    }
    key.add(joint.heard).add(joint.owed);
    for (const Pile& pile : joint.machine.piles) key.add(pile.popped).add(pile.pushed);
    return std::move(key.add(joint.net.known).add(joint.net).add(joint.other).text);
}

bool has_same_neurons(const Path& one, const Path& other) {
    return one.constants == other.constants && Key().add(one).text == Key().add(other).text;
}

CodedNet::CodedNet(const Net& weights, std::vector<TailCode> stack_codes, std::size_t max_depth)
    : net(weights),
      codes(std::move(stack_codes)),
      max_depth_(max_depth),
      stack_in_(stack_of_each_neuron(weights, codes)),
      readers_(weights) {}

Path CodedNet::start() const {
    Path path{.constants = to_sparse(net.initial_state())};
    for (const TailCode& code : codes) path.known.emplace_back(code, Tops{});
    return path;
}

bool CodedNet::is_initial(const Path& path) const {
    return path.flows.empty() && path.constants == to_sparse(net.initial_state());
}

std::vector<Path> CodedNet::tick(Path path, std::span<const Rational> inputs) {
    std::vector<Path> next;
    proof::tick(std::move(path), summer_, net, inputs, max_depth_, next);
    return next;
}

std::optional<Content> CodedNet::content(const Path& path, std::size_t stack) const {
    const Known& known = path.known[stack];
    const TailCode& code = codes[stack];
    std::size_t holders = 0;
    const Rational* constant = nullptr;
    const Flow* held = nullptr;
    for (const auto& [neuron, value] : path.constants) {
        if (stack_in_[neuron] != stack) continue;
        constant = &value;
        ++holders;
    }
    for (const Flow& flow : path.flows) {
        if ((flow.stack == stack) != (stack_in_[flow.neuron] == stack)) return std::nullopt;
        if (flow.stack != stack) continue;
        held = &flow;
        ++holders;
    }
    if (holders != 1) return holders == 0 ? std::optional(Content{}) : std::nullopt;
    if (held != nullptr && held->offset == 0 && held->slope == 1)
        return Content{known.prefix(), !known.ended()};

    std::optional<Word> symbols =
        code.word(held == nullptr ? *constant : held->offset + held->slope * known.floor());
    if (!symbols) return std::nullopt;
    if (held == nullptr || known.ended()) return Content{std::move(*symbols)};
    // The slope tells how many symbols lie on the rest, some of which may have the code 0.
    std::size_t length = 0;
    Rational unit = held->slope * known.unit();
    for (; sgn(unit) > 0 && unit < 1; unit /= code.scale) ++length;
    if (unit != 1 || length < symbols->size()) return std::nullopt;
    if (length > symbols->size() && code.offsets[0] != 0) return std::nullopt;
    symbols->resize(length);
    return Content{std::move(*symbols), true};
}

std::optional<std::size_t> CodedNet::holder(const Path& path, std::size_t stack) const {
    for (const Flow& flow : path.flows) {
        if (flow.stack == stack) return flow.neuron;
    }
    for (const auto& entry : path.constants) {
        if (stack_in_[entry.first] == stack) return entry.first;
    }
    return std::nullopt;
}

void CodedNet::widen(Path& path, std::size_t stack, const Word& prefix, Tops next) const {
    const std::optional<std::size_t> neuron = holder(path, stack);
    path.known[stack] = Known(codes[stack], prefix, next);
    if (!neuron) return;
    std::erase_if(path.constants, [&](const auto& entry) { return entry.first == *neuron; });
    std::erase_if(path.flows, [&](const Flow& flow) { return flow.neuron == *neuron; });
    path.flows.insert(std::ranges::lower_bound(path.flows, *neuron, {}, &Flow::neuron),
                      {*neuron, stack});
}

Rational CodedNet::value(const Path& path, std::size_t neuron) const {
    const auto flow = std::ranges::find(path.flows, neuron, &Flow::neuron);
    if (flow == path.flows.end()) return value_in(path.constants, neuron);
    const Known& known = path.known[flow->stack];
    if (known.is_point()) return flow->offset + flow->slope * known.bounds().low;
    throw Failure{fmt::format("{} can depend on a stack's contents", net.neurons[neuron].name)};
}

bool CodedNet::line(const Path& path, std::size_t neuron) const {
    const Rational level = value(path, neuron);
    if (level.get_den() != 1)
        throw Failure{fmt::format("{} can be between 0 and 1", net.neurons[neuron].name)};
    return level == 1;
}

void Follower::widen(Joint& joint, std::size_t stack, const Content& content,
                     const CodedNet* leader) const {
    const Known& known = joint.net.known[stack];
    // The leader may have read a top that the net has yet to read.
    if (content == Content{known.prefix(), !known.ended()}) return;
    const TailCode& code = follower_.codes[stack];
    const std::optional<std::size_t> holder = follower_.holder(joint.net, stack);
    Word prefix = content.symbols;
    Tops next = content.has_rest ? known.next() : Tops{};
    if (prefix.size() > memory_) {
        next = memory_ == 0 && holder ? code.alike(prefix[0] + 1, *holder) : code.all;
        prefix.resize(memory_);
    }
    follower_.widen(joint.net, stack, prefix, next);
    if (leader != nullptr) leader->widen(joint.other, stack, prefix, next);
}

bool Follower::hear_answer(Joint& joint, std::size_t data, std::size_t valid) const {
    if (!follower_.line(joint.net, valid)) {
        if (joint.is_answering && !(joint.is_done && joint.owed.empty()))
            throw Failure{"valid can fall before the answer has ended"};
        return joint.is_answering;
    }
    if (joint.owed.empty()) throw Failure{"valid can be high with nothing to send"};
    if (follower_.line(joint.net, data) != (joint.owed[0] == 1))
        throw Failure{"a bit of the answer can be wrong"};
    joint.owed.erase(joint.owed.begin());
    joint.is_answering = true;
    return false;
}

void Follower::catch_up(Joint joint, std::vector<Joint>& next) {
    if (!joint.has_met && joint.waited >= joint.pace) joint.has_met = meet(joint);
    if (joint.owed.size() > max_owed) throw Failure{"the answer can fall too far behind"};
    if (!joint.has_met || !can_step(joint)) {
        next.push_back(std::move(joint));
        return;
    }
    joint.has_met = false;
    joint.waited = joint.pace = 0;
    for (Joint& stepped : step(std::move(joint))) catch_up(std::move(stepped), next);
}

std::vector<Joint> Follower::take_tick(const Joint& from) {
    std::vector<Joint> next;
    for (auto& [driven, row] : drive(from)) {
        std::vector<Joint> ready;
        if (driven.has_met) {
            catch_up(std::move(driven), ready);
        } else {
            ready.push_back(std::move(driven));
        }
        for (Joint& before : ready) {
            if (++before.waited > patience_ || before.heard.size() > max_heard) {
                throw Failure{before.is_done
                                  ? "the net may not answer and go back to 0 once the machine stops"
                                  : "the net's stacks may stop following the machine's"};
            }
            for (Path& path : follower_.tick(std::exchange(before.net, {}), row)) {
                Joint after = before;
                after.net = std::move(path);
                if (observe(after)) catch_up(std::move(after), next);
            }
        }
    }
    return next;
}

void Follower::close(Induction& result, const CheckLimits& limits) {
    // The search is depth first, so that a net that has fallen out of step is found out soon.
    std::vector<Joint> pending{start()};
    if (!observe(pending.back())) return;
    std::unordered_set<std::string> seen{key_of(pending.back())};
    while (!pending.empty() && !limits.expired()) {
        report_progress(proving_states, seen.size());
        std::vector<Joint> next = take_tick(pending.back());
        pending.pop_back();
        for (Joint& joint : next) {
            ++result.cases;
            if (seen.insert(key_of(joint)).second) pending.push_back(std::move(joint));
        }
        result.shapes = seen.size();
        if (seen.size() > max_shapes)
            throw Failure{fmt::format("the net has more than {} shapes", max_shapes)};
    }
}

Induction Follower::prove(const CheckLimits& limits) {
    // A net may act on a symbol some ticks after reading it. So a proof that fails is tried again,
    // with more of each stack's top remembered.
    for (memory_ = 0;; ++memory_) {
        Induction result;
        try {
            close(result, limits);
            return result;
        } catch (const Failure& failure) {
            result.failure = failure.reason;
        }
        if (memory_ == max_memory || follower_.codes.empty() || result.shapes > max_shapes)
            return result;
    }
}

Joint MachineFollower::start() const {
    Joint joint{follower_.start()};
    joint.machine.at.state = start_configuration(machine_, {}).state;
    joint.machine.piles.resize(follower_.codes.size());
    return joint;
}

std::vector<Joint> MachineFollower::step(Joint joint) {
    std::vector<Joint> next;
    std::vector<Joint> cases;
    for (cases.push_back(std::move(joint)); !cases.empty();) {
        Joint attempt = cases.back();
        SymbolicMachine stacks(machine_, rules_, attempt.net.known);
        const bool can_arise = advance(attempt, stacks);
        if (stacks.wanted) {
            Joint other = cases.back();
            other.net.known[*stacks.wanted] = cases.back().net.known[*stacks.wanted].split();
            cases.push_back(std::move(other));
            continue;
        }
        cases.pop_back();
        if (can_arise) next.push_back(std::move(attempt));
    }
    return next;
}

std::optional<std::vector<Content>> MachineFollower::held_as(const Joint& joint,
                                                             const Outcome& target) const {
    std::vector<Content> contents;
    for (std::size_t stack = 0; stack < follower_.codes.size(); ++stack) {
        const Known& known = joint.net.known[stack];
        const Content wanted{known_symbols(target.piles[stack], known), !known.ended()};
        std::optional<Content> held = follower_.content(joint.net, stack);
        if (!held || !may_hold(joint, target, stack, *held, wanted)) return std::nullopt;
        contents.push_back(std::move(*held));
    }
    return contents;
}

bool MachineFollower::meet(Joint& joint) const {
    if (joint.is_done) return false;
    for (const Outcome& target : targets(joint)) {
        const std::optional<std::vector<Content>> contents = held_as(joint, target);
        if (!contents) continue;
        joint.machine = {.at = target.at, .piles = std::vector<Pile>(contents->size())};
        for (std::size_t stack = 0; stack < contents->size(); ++stack)
            widen(joint, stack, (*contents)[stack]);
        return true;
    }
    return false;
}

bool MachineFollower::is_at_rest(const Path& path, std::size_t own) {
    return path.flows.empty() && (path.constants.empty() || path.constants[0].first >= own);
}

void MachineFollower::rest(Joint& joint, std::size_t own) const {
    if (!is_at_rest(joint.net, own)) throw Failure{"the net may not be at 0 once it has answered"};
    SparseState added = std::move(joint.net.constants);
    joint = start();
    joint.net.constants = std::move(added);
}

}  // namespace satlin::proof
