#include "verify/machine/line_layout.hpp"

#include <algorithm>
#include <string>

#include "frontend/machine/construct/compact.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/construct/lines.hpp"

namespace satlin::proof {
namespace {

std::vector<Task> tasks_for(const Machine& machine, std::size_t stacks, bool in_bits) {
    using enum Task::Kind;
    if (stacks == 0) return {{follow}, {finish}};
    const bool has_tape = std::holds_alternative<TuringMachine>(machine);
    const std::size_t word = has_tape ? 1 : 0;
    const std::size_t bits = stacks - 1;
    const std::size_t spare = std::holds_alternative<Automaton>(machine) ? stacks - 1 : 1 - word;
    std::vector<Task> tasks{{receive, 0, spare}, {move, spare, word}, {run}};
    if (in_bits) tasks = {{receive_bits, 0, bits}, {unpack, bits, word}, {run}};
    const auto add = [&](std::initializer_list<Task> more) { tasks.insert(tasks.end(), more); };
    if (!is_recogniser(machine)) {
        // Sending starts with the first symbol, and packing with the last.
        const std::size_t near = in_bits ? spare : word;
        const std::size_t far = in_bits ? word : spare;
        if (has_tape) add({{move, near, far}, {trim, far}, {move, far, near}, {trim, near}});
        if (!has_tape && in_bits) add({{clear, near}, {move, far, near}});
        in_bits ? add({{pack, near, bits}, {send_bits, bits}}) : add({{send, near}});
    }
    add({{finish}});
    // These tasks are reached only if the bits do not spell a word.
    if (in_bits) add({{clear, bits}, {finish}});
    return tasks;
}

std::map<std::size_t, Landmark> marks_in(const CompiledMachine& compiled, bool in_bits,
                                         const Correspondence& correspondence) {
    const Net& net = compiled.net;
    std::map<std::size_t, Landmark> marks;
    const auto mark = [&](std::size_t neuron, NodeId node) {
        if (node >= correspondence.landmarks.size()) return;
        if (const std::optional<Landmark>& at = correspondence.landmarks[node]) marks[neuron] = *at;
    };
    if (!in_bits) {
        const auto encoding = compact_net(line_program(compiled.machine)).encoding;
        for (std::size_t i = 0; i < net.neurons.size(); ++i) {
            if (const auto found = encoding->decode(SparseState{{i, 1}})) mark(i, found->state);
        }
        return marks;
    }
    // The paper's nets name a state's neuron by its number. In real time that is its bare detector.
    std::map<std::string, std::size_t> places;
    for (const Neuron& neuron : net.neurons) places.emplace(neuron.name, places.size());
    for (NodeId node = 0; node < correspondence.landmarks.size(); ++node) {
        const std::string number = std::to_string(node);
        std::vector<std::string> names{"x" + number};
        if (!places.contains(names[0]))
            names = {"d" + number, "d" + number + "_if0", "d" + number + "_if1"};
        for (const std::string& name : names) {
            if (places.contains(name)) mark(places[name], node);
        }
    }
    return marks;
}

}  // namespace

LineLayout line_layout(const CompiledMachine& compiled) {
    const Machine& machine = compiled.machine;
    const std::vector<StackClaim>& claims = compiled.net.stacks;
    const bool in_bits = recognise_construction(machine, compiled.net).method != Method::compact;
    const Correspondence correspondence = translate(machine).correspondence;
    LineLayout layout{.tasks = tasks_for(machine, claims.size(), in_bits)};
    if (!claims.empty()) layout.marks = marks_in(compiled, in_bits, correspondence);
    layout.marks_start =
        correspondence.landmarks.at(correspondence.start).value_or(Landmark{}).head ==
        Landmark::Head::right;
    std::uint64_t ticks_a_move = 1;
    for (std::size_t stack = 0; stack < claims.size(); ++stack) {
        // The paper's nets have the lines' bits on their first stack. A compact net's digit 0 is
        // the end, except on the tapes after the first.
        const StackClaim& claim = claims[in_bits ? (stack + 1) % claims.size() : stack];
        const Symbol ends = in_bits || (correspondence.has_tapes && stack >= 2) ? 0 : 1;
        const std::size_t symbols = in_bits && stack + 1 < claims.size()
                                        ? symbols_on(machine, stack)
                                        : claim.digits.size() - ends;
        std::vector<Digits> blocks;
        for (Symbol symbol = 0; symbol < symbols; ++symbol) {
            blocks.push_back(in_bits ? bits_of(symbol, index_bits(symbols))
                                     : Digits{symbol + ends});
            for (std::uint32_t& digit : blocks.back()) digit = claim.digits.at(digit);
        }
        layout.codes.emplace_back(compiled.net, claim, blocks);
        // A block is popped and another pushed, at up to four ticks a bit.
        if (in_bits) ticks_a_move = std::max<std::uint64_t>(ticks_a_move, 8 * index_bits(symbols));
    }
    const auto* automaton = std::get_if<Automaton>(&machine);
    const std::size_t pushes = automaton != nullptr ? automaton->initial_stack.size() : 0;
    layout.patience = ticks_a_move * (correspondence.moves_per_step + 2 * pushes + 32);
    return layout;
}

}  // namespace satlin::proof
