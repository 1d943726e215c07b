#include <nlohmann/json.hpp>

#include "frontend/machine/files/stack_text.hpp"
#include "frontend/real/stream_text.hpp"
#include "frontend/text/text.hpp"
#include "ir/input_grid.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/run/run.hpp"
#include "satlin/vector/text.hpp"
#include "support/files.hpp"
#include "theory/front_ends.hpp"
#include "theory/writers/writers.hpp"

namespace satlin {
namespace {

/// Asks the net that holds the empty word, since none on lines can be given it.
bool accepts_empty_word(const Machine& machine) {
    constexpr std::uint64_t patience = 1'000'000;
    const auto on_host = [](const Net& net) { return std::make_unique<HostEngine>(net); };
    const RunResult result = run_machine(compile(machine, {}), on_host, {.ticks = patience});
    if (result.status != Status::halted)
        note(fmt::format("the empty word has no answer in {} ticks, so it is rejected", patience));
    return result.end.accepted;
}

/// A machine that is built for lines keeps its own alphabet, so that its language stays the same.
writers::Protocol protocol_of(const Program& program, const Net& net, bool is_automaton) {
    const CompiledMachine* compiled = program.machine();
    writers::Protocol protocol(net, program.letters());
    if (compiled == nullptr || compiled->feed != Feed::lines) return protocol;
    const auto refusal = [](const std::string& cause) {
        return InputError(
            "{}; for words of the lines' bits, first write the machine as a .net file with `lines`",
            cause);
    };
    if (!protocol.lines) throw refusal("the machine guesses, so its word does not decide its run");
    const Machine& machine = compiled->machine;
    if (is_recogniser(machine)) protocol.accepts_empty = accepts_empty_word(machine);
    const auto symbols = input_symbols_of(machine);
    if (symbols.empty()) return protocol;
    if (!is_automaton && symbols.size() > max_letters)
        throw refusal(fmt::format("only an automaton can have over {} letters", max_letters));
    protocol.letters.clear();
    protocol.spellings.clear();
    for (const Symbol symbol : symbols) {
        const std::vector<bool> bits = word_bits(machine, {symbol});
        protocol.spellings.emplace_back(bits.begin(), bits.end());
        const std::string& letter = protocol.letters.emplace_back(symbols_of(machine)[symbol]);
        if (split_characters(letter).size() != 1)
            throw refusal(fmt::format("the letter {} is not one character", in_quotes(letter)));
    }
    return protocol;
}

/// A sum with other weights than binary fractions becomes a quotient by their odd denominator.
/// Truncation cannot tell the two apart. A higher-order net is left as it is.
Net with_binary_weights(const Net& source, Bits bits) {
    if (!source.first_non_dyadic() || !source.is_first_order()) return source;
    Net net = source;
    net.lets.clear();
    net.stacks.clear();
    net.layers.clear();
    const auto add_let = [&](Form form, Operation operation = Operation::sum) {
        net.lets.push_back({fmt::format("part{}", net.lets.size()), std::move(form), operation});
        return let_signal(net.lets.size() - 1);
    };
    for (Neuron& neuron : net.neurons) {
        neuron.init = rounded_down(neuron.init, bits);
        neuron.form = without_lets(source, neuron.form);
        Integer odd = neuron.form.bias.get_den();
        for (const Term& term : neuron.form.terms) odd = lcm(odd, term.weight.get_den());
        odd >>= lowest_bit(odd);
        if (odd == 1) continue;
        Form operands = add_let(odd * neuron.form);
        operands.terms.push_back({add_let(odd), 1});
        neuron.form = add_let(std::move(operands), Operation::quotient);
    }
    return net;
}

std::string automaton_text(const writers::Subject& subject, bool is_drawing, Json& fields) {
    const writers::NetAutomaton made = automaton_of(*subject.datapath, subject.protocol);
    fields.update({{"net_states", made.net_states}, {"states", made.dfa.states.size()}});
    if (made.runs_out) note("some words run out of space, and the automaton rejects them");
    return is_drawing ? writers::write_graphviz(made.dfa) : writers::write_jflap(made.dfa);
}

std::string machine_text(const writers::Subject& subject, const std::filesystem::path& folder,
                         Json& fields) {
    const writers::Simulator made = simulator_of(subject);
    const StackMachine& work = made.machine.work;
    fields.update({{"states", work.states.size()}, {"rules", work.rules.size()}});
    if (made.has_head) return write_reading_text(made.machine);
    std::string text = write_stack_text(work);
    if (!made.query) return text;
    const auto name = [&](StateId state) { return format_name(work.states[state].name); };
    text += fmt::format("\nquery {} stack {} yes {} no {}\n", name(made.query->state),
                        made.query->stack + 1, name(made.query->yes), name(made.query->no));
    for (const RealWeight& weight : subject.reals->weights())
        text += fmt::format("weight {}\n", format_stream(describe(weight, folder)));
    fields["real_weights"] = subject.reals->weights().size();
    return text;
}

}  // namespace

bool is_machine_output(const std::filesystem::path& file) {
    const std::string suffix = lower_case(file.extension().string());
    return suffix == ".jff" || suffix == ".dot" || suffix == ".stack" || suffix == ".vec";
}

void save_as_machine(const Program& program, const std::filesystem::path& file, Json& fields) {
    if (program.ports() != nullptr)
        throw InputError(
            "a model's inputs and outputs are scaled, which a machine cannot express; first write "
            "the model as a .net file");
    const std::string suffix = lower_case(file.extension().string());
    const bool is_automaton = suffix == ".jff" || suffix == ".dot";
    const Budget& budget = program.budget;
    if (program.bits && (budget.cells || budget.error))
        throw InputError("`bits` fixes every width, so it cannot go with `cells` or `error`");
    const RealNet* reals = unread_weights(program);
    if (reals != nullptr && is_automaton)
        throw InputError("an automaton has no oracle for real weights; give `ticks` or `digits`");
    const Net net =
        with_input_bits(reals != nullptr ? reals->outline() : program.net(), budget.input_bits);
    if (net.outputs.empty()) throw InputError("the net has no outputs, so it gives no answer");

    std::optional<Datapath> flat;
    if (program.bits || budget.cells || budget.error || budget.ticks) {
        flat = lower(program.plan(program.bits ? with_binary_weights(net, *program.bits) : net),
                     Layout::flat);
    } else if (is_automaton) {
        flat = lower(make_plan(net, budget), Layout::flat);
    }
    const writers::Subject subject{flat ? flat->net() : net,
                                   protocol_of(program, net, is_automaton), flat ? &*flat : nullptr,
                                   reals, budget.input_range};
    fields["neurons"] = net.neurons.size();
    const std::string text = is_automaton ? automaton_text(subject, suffix == ".dot", fields)
                             : suffix == ".stack"
                                 ? machine_text(subject, file.parent_path(), fields)
                                 : vector_text_of(subject);
    if (suffix == ".vec")
        fields["instructions"] = read_vector_text(text, file).program.instructions.size();
    if (program.bits) {
        fields["bits"] = *program.bits;
    } else if (flat) {
        add_guarantee(fields, program.guarantee(*flat->plan));
    } else if (reals == nullptr) {
        add_bound(fields,
                  program.guarantee({.net = net, .output_errors = State(net.outputs.size())}));
    }
    write_file(file, text);
}

}  // namespace satlin
