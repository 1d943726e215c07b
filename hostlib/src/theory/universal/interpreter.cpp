// A stack program becomes one decision tree over lists of bits: a list for its node, one for each
// of its stacks, and one for its guesses. A lap follows the tree from its root to a leaf, and is
// one move. So the interpreter needs no jumps, but only to skip a subtree. The tree is written in
// prefix order, as tokens that push on the current list, test it, or go to the next or previous
// one.

#include "theory/universal/interpreter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "satlin/engine/host.hpp"
#include "satlin/run/run.hpp"
#include "satlin/support/context.hpp"
#include "theory/writers/stack_graph.hpp"

namespace satlin {
namespace {

/// A test pops the current list, and is followed by its subtrees for 1, and for 0 or no bit.
enum class Token : std::uint8_t { push0, push1, test, end, next, previous, halt };
constexpr std::array<std::string_view, 7> token_codes{"00",  "01",   "100", "101",
                                                      "110", "1110", "1111"};

/// The state in which each lap starts.
constexpr std::string_view lap_stem = "lap_";

StackMachine make_interpreter() {
    using Place = StackGraph::Place;
    constexpr Place nowhere = StackGraph::nowhere;
    constexpr std::size_t right = 0, left = 1, ahead = 2, behind = 3;
    StackGraph graph(4);
    const ListTape lists{graph, left, right};
    const auto move_bit = [&](std::size_t from, std::size_t to, Place empty, Place zero,
                              Place one) {
        const Place after_zero = graph.push(to, false, zero);
        return graph.take(from, empty, after_zero, graph.push(to, true, one));
    };
    const auto fetch = [&](const std::array<Place, token_codes.size()>& by_token) {
        const auto bit = [&](Place zero, Place one) {
            return move_bit(ahead, behind, nowhere, zero, one);
        };
        const Place pushes = bit(by_token[0], by_token[1]), ends = bit(by_token[2], by_token[3]);
        return bit(pushes, bit(ends, bit(by_token[4], bit(by_token[5], by_token[6]))));
    };
    const Place load = graph.label("load"), rewind = graph.label("rewind"),
                lap = graph.label("lap");
    const Place obey = graph.label("obey"), skip = graph.label("skip");
    graph.bind(load, move_bit(right, behind, rewind, load, load));
    graph.bind(rewind, move_bit(behind, ahead, lap, rewind, rewind));
    graph.bind(lap, graph.peek(ahead, nowhere, obey, obey));

    // While a subtree is skipped, the left stack has a 0 and then a 1 for each open test.
    const Place otherwise = graph.push(left, false, skip),
                leaf = graph.take(left, nowhere, obey, skip);
    const Place test = graph.peek(right, otherwise, otherwise,
                                  graph.pop(right, graph.take(right, nowhere, otherwise, obey)));
    graph.bind(skip, fetch({skip, skip, graph.push(left, true, skip), leaf, skip, skip, leaf}));
    graph.bind(obey, fetch({lists.put(right, false, obey), lists.put(right, true, obey), test,
                            rewind, lists.pass(Move::right, obey), lists.pass(Move::left, obey),
                            graph.stop({"done", true})}));
    return graph.machine(load).work;
}

/// One of `count` values is a path that halves them, with a 1 for the upper half. So 0 is zeros.
std::size_t halve(std::size_t count, const std::function<bool(std::size_t middle)>& is_upper) {
    std::size_t low = 0;
    for (std::size_t high = count; high - low > 1;) {
        const std::size_t middle = (low + high) / 2;
        (is_upper(middle) ? low : high) = middle;
    }
    return low;
}

class TreeWriter {
public:
    explicit TreeWriter(const StackProgram& program) : program_(program) {}

    /// Before the first lap the node's list is empty, so the root's second subtree is taken once.
    void write_table() {
        write(Token::test);
        branch(0, program_.nodes.size(), [&](std::size_t id) {
            const Node& node = program_.nodes[id];
            if (node.halts) return leave(id, Token::halt);
            if (node.read.from == Read::From::stack) go_to(1 + node.read.index);
            if (node.read.from == Read::From::port) go_to(1 + program_.stacks.size());
            branch(0, node.actions.size(), [&](std::size_t value) {
                for (const auto& [stack, symbol] : node.actions[value].pushes) {
                    go_to(1 + stack);
                    push(symbol, program_.stacks[stack].symbols);
                }
                leave(node.actions[value].next, Token::end);
            });
        });
    }

    /// The guesses are the last of the stacks.
    void write_start(const std::vector<Word>& stacks) {
        for (std::size_t stack = 0; stack < stacks.size(); ++stack) {
            for (std::size_t depth = stacks[stack].size(); depth-- > 0;) {
                go_to(1 + stack);
                push(stacks[stack][depth],
                     stack < program_.stacks.size() ? program_.stacks[stack].symbols : 2);
            }
        }
        leave(program_.start, Token::end);
    }

    Word bits;

private:
    void write(Token token) {
        for (const char bit : token_codes[static_cast<std::size_t>(token)])
            bits.push_back(bit - '0');
    }

    void go_to(std::size_t list) {
        for (; list_ < list; ++list_) write(Token::next);
        for (; list_ > list; --list_) write(Token::previous);
    }

    void push(std::size_t value, std::size_t count) {
        std::vector<bool> path;
        halve(count,
              [&](std::size_t middle) -> bool { return path.emplace_back(value >= middle); });
        for (std::size_t i = path.size(); i-- > 0;) write(path[i] ? Token::push1 : Token::push0);
    }

    void branch(std::size_t low, std::size_t high, const std::function<void(std::size_t)>& leaf) {
        if (high - low == 1) return leaf(low);
        const std::size_t middle = (low + high) / 2, list = list_;
        write(Token::test);
        branch(middle, high, leaf);
        list_ = list;
        branch(low, middle, leaf);
    }

    void leave(std::size_t node, Token last) {
        go_to(0);
        push(node, program_.nodes.size());
        write(Token::push1);
        write(last);
    }

    const StackProgram& program_;
    std::size_t list_ = 0;
};

/// A search gives the guess line's value in every move. These are the ones that are read.
Word guesses_read(const CompiledMachine& own, const StackProgram& program, const Search& search) {
    HostEngine engine(own.net);
    Word read;
    for (const bool guess : search.guesses) {
        engine.set_inputs(State{guess ? 1 : 0});
        engine.run(1);
        const std::optional<StackConfiguration> now = own.encoding->decode(engine.state());
        if (now && program.nodes[now->state].read.from == Read::From::port) read.push_back(guess);
    }
    return read;
}

/// Whether the neuron has risen by tick `limit`. It takes at least one tick.
bool run_to_rise(Engine& engine, std::size_t neuron, std::uint64_t limit) {
    auto* const host = dynamic_cast<HostEngine*>(&engine);
    while (engine.ticks() < limit && engine.run(1) == Status::running) {
        if (host != nullptr) host->skip_while_low(neuron, limit - engine.ticks());
        if (engine.value(neuron) == 1) return true;
    }
    return false;
}

}  // namespace

const StackMachine& interpreter_machine() {
    static const StackMachine machine = make_interpreter();
    return machine;
}

InterpretedMachine::InterpretedMachine(const Machine& machine, const MachineInput& input,
                                       bool lines, const SearchLimits& limits)
    : own_(compile(machine, input, {.streamed = false})),
      program_(translate(own_.machine).program) {
    std::vector<Word> stacks = own_.encoding->decode(own_.net.initial_state()).value().stacks;
    if (own_.guess)
        stacks.push_back(
            guesses_read(own_, program_, search_.emplace(search_guesses(own_, limits))));
    TreeWriter tree(program_);
    tree.write_table();
    table_bits_ = tree.bits.size();
    tree.write_start(stacks);
    universal_ = compile(interpreter_machine(), {std::move(tree.bits)}, {.lines = lines});
}

std::optional<Snapshot> InterpretedMachine::decode(const Word& memory, std::uint64_t moves) const {
    std::size_t at = 0;
    const auto has_bit = [&] { return at + 1 < memory.size() && memory[at] == 1; };
    const auto take_bit = [&](std::size_t /*middle*/) {
        return has_bit() && memory[(at += 2) - 1] == 1;
    };
    if (!take_bit(0)) return std::nullopt;
    StackConfiguration now{static_cast<StateId>(halve(program_.nodes.size(), take_bit))};
    for (const ProgramStack& stack : program_.stacks) {
        Word& symbols = now.stacks.emplace_back();
        for (++at; has_bit() && stack.symbols > 1;)
            symbols.push_back(halve(stack.symbols, take_bit));
        drop_trailing_zeros(symbols);
    }
    // The machine's own net holds the same configuration after as many ticks as these are moves.
    return own_.decode(own_.encoding->encode(now), moves);
}

std::optional<Snapshot> InterpretedMachine::run(
    Engine& engine, const UniversalLimits& limits,
    const std::function<void(const Snapshot&)>& on_step) const {
    if (is_on_lines()) {
        if (search_ && search_->verdict != SearchVerdict::accepted) return std::nullopt;
        const auto report = [](std::uint64_t ticks) { report_progress("ticks", ticks); };
        const std::optional<Answer> answer = ask(engine, universal_, bits(), limits.ticks, report);
        return answer ? decode(answer->word, 0) : std::nullopt;
    }
    const auto is_lap = [](const MachineState& state) { return state.name.starts_with(lap_stem); };
    const std::size_t lap =
        net().neuron_index(std::ranges::find_if(interpreter_machine().states, is_lap)->name);
    const auto look = [&](std::uint64_t moves) -> std::optional<Snapshot> {
        const std::optional<Snapshot> inner = universal_.decode(engine.state(), engine.ticks());
        return inner ? decode(inner->configuration.stacks[0], moves) : std::nullopt;
    };
    const std::uint64_t last =
        std::min(own_.tick_after(limits.steps), search_ ? search_->ticks : for_ever);
    std::optional<Snapshot> now;
    if (!run_to_rise(engine, lap, limits.ticks)) return now;
    std::uint64_t moves = 0;
    for (; run_to_rise(engine, lap, limits.ticks); ++moves) {
        report_progress("ticks", engine.ticks());
        const bool ends_step = own_.tick_after(own_.steps_at(moves)) == moves;
        if (!ends_step && moves != last) continue;
        if (std::optional<Snapshot> seen = look(moves)) {
            if (on_step && (!now || seen->steps > now->steps)) on_step(*seen);
            now = std::move(seen);
        }
        if (moves == last && !(now && now->halted)) return now;
    }
    return engine.status() == Status::halted ? look(moves - 1) : now;
}

}  // namespace satlin
