#include "satlin/real/oracle_net.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "frontend/machine/construct/compact.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/real/retrieval.hpp"
#include "theory/real/fixed_digits.hpp"
#include "theory/real/net_patch.hpp"

namespace satlin {
namespace {

/// A program's stack holds a machine's symbol s as s + 1, so that 0 can mean that it is empty.
constexpr Symbol first_bit = 1;

/// For the translation, a query is a step that goes where the guess line says.
StackMachine with_guessed_answers(const OracleMachine& source) {
    StackMachine machine = source.machine;
    const auto* oracle = std::get_if<TallyOracle>(&source.help);
    if (oracle == nullptr) return machine;
    for (const Query& query : oracle->queries) {
        for (const bool answer : {false, true}) {
            machine.rules.push_back({query.state, std::vector<std::optional<Top>>(machine.stacks),
                                     answer, std::vector(machine.stacks, StackOp::keep),
                                     answer ? query.yes : query.no});
        }
    }
    return machine;
}

class OracleCompiler {
public:
    /// With `digits`, the net is for lines, and has no input of its own.
    OracleCompiler(const OracleMachine& source, const Word& input,
                   std::optional<std::size_t> digits = {})
        : source_(source),
          input_(input),
          digits_(digits),
          made_(translate(with_guessed_answers(source))),
          program_(made_.program) {
        // The program for lines keeps the machine's nodes, and adds its own after them.
        if (digits) {
            program_ = line_program(with_guessed_answers(source));
            program_.ports.resize(1);
            out_of_digits_ = program_.add_halting("out_of_digits");
        } else {
            program_.ports.clear();
        }
        own_outputs_ = program_.outputs.size();
    }

    OracleNet run() && {
        const std::uint32_t step = step_ = add_flag("step");
        for (NodeId id = 0; id < made_.correspondence.landmarks.size(); ++id) {
            const std::optional<Landmark>& landmark = made_.correspondence.landmarks[id];
            if (landmark && !landmark->stuck) raise(id, step);
        }
        const auto* oracle = std::get_if<TallyOracle>(&source_.help);
        RealNet net =
            oracle != nullptr ? with_oracle(*oracle) : with_advice(std::get<Advice>(source_.help));
        made_.correspondence.landmarks.resize(program_.nodes.size());
        return {source_,
                input_,
                std::move(net),
                {0, std::move(watched_)},
                flag_neuron(step).index,
                built_.net.neurons.size(),
                built_.encoding,
                std::move(made_.correspondence)};
    }

private:
    /// A flag is a neuron that is 1 at some nodes.
    std::uint32_t add_flag(std::string name) {
        program_.outputs.push_back(std::move(name));
        return static_cast<std::uint32_t>(program_.outputs.size() - 1);
    }

    void raise(NodeId node, std::uint32_t flag) { program_.nodes[node].outputs |= 1U << flag; }

    Signal flag_neuron(std::uint32_t flag) const {
        return neuron_signal(built_.net.outputs[flag + (built_.net.halt ? 1 : 0)]);
    }

    Action& action(NodeId node, Symbol value = 0) { return program_.nodes[node].actions[value]; }

    /// On lines, the machine starts when the last of its word has been loaded.
    NodeId& machine_start() {
        if (!digits_) return program_.start;
        const auto added = program_.nodes.begin() + std::ssize(made_.correspondence.landmarks);
        return std::ranges::find(added, program_.nodes.end(), "load", &Node::name)->actions[0].next;
    }

    /// Builds the program's net. `endless` is the stack that holds the real weight, if one does.
    NetPatch build(std::optional<std::size_t> endless) {
        built_ = compact_net(program_);
        Word input = input_;
        for (Symbol& symbol : input) symbol += first_bit;
        std::vector<Word> stacks(program_.stacks.size());
        stacks[0] = std::move(input);
        Net net = built_.net;
        if (!digits_) net.set_initial_state(built_.encoding->start(stacks));
        for (std::size_t i = 0; i < net.neurons.size(); ++i) {
            if (!endless || std::ranges::count(net.stacks[*endless].copies, i) == 0) {
                watched_.push_back(i);
            }
        }
        net.outputs.resize(own_outputs_ + (net.halt ? 1 : 0));
        // A stack claim is proved only if the other neurons take finitely many values, which those
        // that read the real weight do not.
        net.stacks.clear();
        if (digits_) std::rotate(net.outputs.begin(), net.outputs.begin() + 1, net.outputs.end());
        return NetPatch(std::move(net));
    }

    /// The net counts the queried stack into Q, as 0.33...3 in base 4, and raises W. The retrieval
    /// net then pops the weight and Q together, sets A to the answer, and clears Q and W.
    RealNet with_oracle(const TallyOracle& oracle) {
        program_.ports.insert(program_.ports.end(), {{{"oracle_answer"}}, {{"oracle_wait"}}});
        const std::uint32_t tally = add_flag("tally");
        const std::uint32_t ask = add_flag("ask");
        std::map<StateId, std::size_t> stack_of;
        for (const Query& query : oracle.queries) stack_of[query.state] = query.stack;
        const auto& landmarks = made_.correspondence.landmarks;
        for (NodeId id = 0; id < landmarks.size(); ++id) {
            const std::optional<Landmark>& landmark = landmarks[id];
            if (!landmark || !stack_of.contains(landmark->state)) continue;
            add_query(id, Read::stack(stack_of[landmark->state]), tally, ask);
        }

        NetPatch net = build(std::nullopt);
        const Signal query = net.neuron("Q");
        const Signal answer = net.neuron("A");
        const Signal wait = net.neuron("W");
        const Signal three = net.neuron("Q_next_digit");
        net.drive_inputs({answer, wait});
        net.add(three, ratio(3, 4) * (1 - query) + flag_neuron(tally) - 1);
        net.add(query, query + three);
        net.add(answer, answer);
        net.add(wait, wait + flag_neuron(ask));
        if (digits_) {
            // A net on lines must come to rest at 0, and must not ask past its digits.
            net.add(answer, -flag_neuron(step_));
            const Signal count = net.neuron("count");
            const Rational unit = scaled(1, -bit_length(*digits_) - 1);
            net.add(count, count + unit * flag_neuron(tally) - flag_neuron(ask));
            net.add(neuron_signal(built_.net.halt.value_or(0)), count / unit - *digits_);
        }
        return couple_oracle(std::move(net.net()), {query.index, answer.index, wait.index},
                             {"mu", oracle.members, oracle.code});
    }

    /// Before the node that samples the answer: count the stack into Q, raise W, and wait.
    void add_query(NodeId root, Read pop, std::uint32_t tally, std::uint32_t ask) {
        const std::string name = program_.nodes[root].name;
        const NodeId branch = action(root).next;
        const NodeId first = program_.add(name + "_first", pop);
        const NodeId counts = program_.add(name + "_counts");
        const NodeId more = program_.add(name + "_more", pop);
        const NodeId asks = program_.add(name + "_asks");
        const NodeId asked = program_.add(name + "_asked");
        const NodeId waits = program_.add(name + "_waits", Read::port(program_.ports.size() - 1));
        raise(counts, tally);
        raise(asks, ask);
        action(root).next = first;
        action(first) = action(branch, 0);
        for (const Symbol bit : {first_bit, first_bit + 1}) {
            action(first, bit).next = action(more, bit).next = counts;
        }
        action(counts).next = more;
        action(more).next = asks;
        action(asks).next = asked;
        action(asked).next = waits;
        action(waits, 0).next = branch;
    }

    RealNet with_advice(const Advice& advice) {
        std::size_t holder = advice.stack;
        if (advice.is_by_length()) {
            if (!digits_) advice.word_for(input_.size());
            holder = add_selection(static_cast<std::uint32_t>(advice.stack));
        }
        // The weight is added while every stack is kept, so the next node must pop none.
        const NodeId loads = program_.add("loads");
        const NodeId loaded = program_.add("loaded");
        action(loads).next = loaded;
        action(loaded).next = std::exchange(machine_start(), loads);
        // The nodes that load a word may borrow the stack, and find it empty.
        for (NodeId id = 0; digits_ && id < program_.nodes.size(); ++id) {
            const bool is_frame =
                id >= made_.correspondence.landmarks.size() && id < out_of_digits_;
            if (!is_frame && program_.nodes[id].read == Read::stack(holder))
                action(id) = {out_of_digits_};
        }
        const std::uint32_t load = add_flag("load");
        raise(loads, load);

        NetPatch net = build(holder);
        const StackClaim& stack = built_.net.stacks[holder];
        DigitCode code{stack.base, {stack.digits.begin() + first_bit, stack.digits.end()}};
        const std::size_t kept = built_.net.neuron_index(stack.name + "_kept");
        net.add(neuron_signal(kept),
                net.real_times({"advice", advice.stream, std::move(code)}, flag_neuron(load)));
        return std::move(net).finish();
    }

    /// Makes the program start by selecting its advice: it skips one word of the table for each
    /// symbol of the input, and moves the next word to `target`. Returns the table's stack.
    std::uint32_t add_selection(std::uint32_t target) {
        const auto table = static_cast<std::uint32_t>(program_.stacks.size());
        const std::uint32_t spare = table + 1;
        program_.stacks.push_back({"table", first_bit + end_of_advice + 1, true, false});
        program_.stacks.push_back({"spare", first_bit + 2, true, false});
        const NodeId counts = program_.add("counts", Read::stack(0));
        const NodeId skips = program_.add("skips", Read::stack(table));
        const NodeId restores = program_.add("restores", Read::stack(spare));
        const NodeId takes = program_.add("takes", Read::stack(table));
        const NodeId places = program_.add("places", Read::stack(spare));
        for (const Symbol bit : {first_bit, first_bit + 1}) {
            action(counts, bit) = {skips, {{spare, bit}}};
            action(restores, bit).pushes = {{0, bit}};
            action(takes, bit).pushes = {{spare, bit}};
            action(places, bit).pushes = {{target, bit}};
        }
        action(counts).next = restores;
        action(skips, first_bit + end_of_advice).next = counts;
        action(restores).next = takes;
        action(takes, first_bit + end_of_advice).next = places;
        action(places).next = std::exchange(machine_start(), counts);
        return table;
    }

    const OracleMachine& source_;
    const Word& input_;
    std::optional<std::size_t> digits_;
    Translation made_;
    StackProgram& program_;
    std::size_t own_outputs_ = 0;
    std::uint32_t step_ = 0;
    NodeId out_of_digits_ = 0;
    Construction built_;
    std::vector<std::size_t> watched_;
};

}  // namespace

std::optional<Snapshot> OracleNet::decode(State state, std::uint64_t steps) const {
    state.resize(own_neurons);
    std::optional<StackConfiguration> stacks = encoding->decode(state);
    if (!stacks) return std::nullopt;
    stacks->stacks.resize(source.machine.stacks);
    if (const auto endless = source.endless_stack()) stacks->stacks[*endless].clear();
    const std::optional<Landmark>& landmark = correspondence.landmarks.at(stacks->state);
    std::optional<Configuration> configuration = correspondence.lift(std::move(*stacks));
    if (!landmark || !configuration) return std::nullopt;
    Snapshot snapshot =
        make_snapshot(source.machine, std::move(*configuration), steps, landmark->halted);
    snapshot.accepted = landmark->accepted;
    return snapshot;
}

Net oracle_line_net(const OracleMachine& machine, std::size_t digits) {
    machine.validate();
    return OracleCompiler(machine, {}, digits).run().net.truncated({digits});
}

OracleNet compile(const OracleMachine& machine, const Word& input) {
    machine.validate(input);
    return OracleCompiler(machine, input).run();
}

}  // namespace satlin
