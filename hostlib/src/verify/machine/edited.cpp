// Matches a net file to the construction that it came from.

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "ir/sparse_step.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/support/error.hpp"
#include "verify/machine/tails.hpp"

namespace satlin {
namespace {

/// A construction's encoding, for a net with more neurons after its own and edits to its start.
class EditedEncoding final : public Encoding {
public:
    EditedEncoding(const CompiledMachine& compiled, std::size_t neurons, SparseState edits)
        : inner_(compiled.encoding), neurons_(neurons), edits_(std::move(edits)) {}

    State start(const std::vector<Word>& stacks) const override {
        State state = inner_->start(stacks);
        state.resize(neurons_);
        for (const auto& [neuron, value] : edits_) state[neuron] = value;
        return state;
    }

    State encode(const StackConfiguration& configuration) const override {
        State state = inner_->encode(configuration);
        state.resize(neurons_);
        return state;
    }

    std::optional<StackConfiguration> decode(const SparseState& state) const override {
        return inner_->decode(state);
    }

private:
    std::shared_ptr<const Encoding> inner_;
    std::size_t neurons_;
    SparseState edits_;
};

/// For each input of `net`, its place in `reference`.
std::vector<std::size_t> input_places(const Net& reference, const Net& net) {
    const auto names = [](const Net& of) {
        std::vector<std::string> all;
        all.reserve(of.inputs.size());
        for (const Input& input : of.inputs) {
            const Bits bits = input.fraction_bits;
            all.push_back(bits == 0 ? input.name : fmt::format("{} of {} bits", input.name, bits));
        }
        return fmt::format("({})", fmt::join(all, ", "));
    };
    if (!std::ranges::is_permutation(reference.inputs, net.inputs)) {
        throw InputError("the net has the inputs {}, but the machine's construction has {}",
                         names(net), names(reference));
    }
    std::vector<std::size_t> places;
    places.reserve(net.inputs.size());
    for (const Input& input : net.inputs) {
        places.push_back(std::ranges::find(reference.inputs, input) - reference.inputs.begin());
    }
    return places;
}

/// For each neuron of `net`, its place in `reference`, or else a new place after those.
std::vector<std::size_t> neuron_places(const Net& reference, const Net& net) {
    std::unordered_map<std::string_view, std::size_t> known;
    for (const Neuron& neuron : reference.neurons) known.emplace(neuron.name, known.size());
    std::vector<std::size_t> places;
    places.reserve(net.neurons.size());
    std::size_t extra = 0;
    for (const Neuron& neuron : net.neurons) {
        const auto found = known.find(neuron.name);
        places.push_back(found != known.end() ? found->second : known.size() + extra++);
    }
    const std::size_t shared = net.neurons.size() - extra;
    if (2 * shared < std::min(known.size(), net.neurons.size()) || shared == 0) {
        throw InputError(
            "only {} of the net's {} neurons are named as in the machine's construction, so it "
            "was not compiled from this machine in this way",
            shared, net.neurons.size());
    }
    return places;
}

void match_outputs(const CompiledMachine& compiled, Net& net) {
    const Net& reference = compiled.net;
    if (compiled.feed == Feed::lines) {
        if (net.outputs.size() >= reference.outputs.size()) return;
        throw InputError("a net on lines needs two outputs, data and valid");
    }
    for (const std::size_t output : reference.outputs) {
        if (std::ranges::count(net.outputs, output) > 0) continue;
        throw InputError("the net does not have the output {}", reference.neurons[output].name);
    }
    net.outputs = reference.outputs;
}

Net reordered(const CompiledMachine& compiled, const Net& net) {
    const Net& reference = compiled.net;
    const std::vector<std::size_t> inputs = input_places(reference, net);
    const std::vector<std::size_t> neurons = neuron_places(reference, net);
    const auto renumber = [&](Form& form) {
        for (Term& term : form.terms) {
            Signal& source = term.source;
            if (source.kind == Signal::Kind::input) source.index = inputs[source.index];
            if (source.kind == Signal::Kind::neuron) source.index = neurons[source.index];
        }
        if (!std::ranges::is_sorted(form.terms, {}, &Term::source)) form.normalise();
    };
    Net made{.inputs = reference.inputs, .lets = net.lets, .stacks = net.stacks};
    made.neurons.resize(std::max(reference.neurons.size(), std::ranges::max(neurons) + 1));
    for (std::size_t i = 0; i < reference.neurons.size(); ++i) {
        made.neurons[i].name = reference.neurons[i].name;
    }
    for (std::size_t i = 0; i < neurons.size(); ++i) {
        renumber((made.neurons[neurons[i]] = net.neurons[i]).form);
    }
    for (Let& let : made.lets) renumber(let.form);
    for (StackClaim& claim : made.stacks) {
        renumber(claim.value);
        for (std::size_t& copy : claim.copies) copy = neurons[copy];
    }
    // Each word is put on the construction's stacks, whichever stacks the file declares.
    if (compiled.feed == Feed::initial_state) {
        made.stacks = reference.stacks;
        for (StackClaim& claim : made.stacks) claim.value = without_lets(reference, claim.value);
    }
    for (const std::size_t output : net.outputs) made.outputs.push_back(neurons[output]);
    if (net.halt) made.halt = neurons[*net.halt];
    match_outputs(compiled, made);
    return made;
}

/// The input whose code is in the stacks of a start state, or else the empty one.
MachineInput input_in(const CompiledMachine& compiled, const State& state) {
    std::vector<Word> stacks;
    for (const proof::TailCode& code : proof::tail_codes(compiled)) {
        stacks.push_back(code.word(code.held_in(state)).value_or(Word{}));
    }
    const Correspondence& correspondence = compiled.correspondence;
    const std::optional<Configuration> start =
        correspondence.lift({correspondence.start, proof::as_encoded(compiled, stacks)});
    if (!start) return {};
    if (start->tapes.empty()) return {start->stacks[0]};
    auto [word, right] = halves(start->tapes[0]);
    const std::size_t head = word.size();
    std::ranges::reverse(word);
    word.insert(word.end(), right.begin(), right.end());
    if (head > 0 && right.empty()) word.push_back(0);
    return {std::move(word), head};
}

/// The neurons whose initial values differ from those that the state's own word gives them.
SparseState edits_to_start(const CompiledMachine& compiled, const State& state) {
    State expected = compiled.start(input_in(compiled, state));
    expected.resize(state.size());
    SparseState edits;
    for (std::size_t i = 0; i < state.size(); ++i) {
        if (state[i] != expected[i]) edits.emplace_back(i, state[i]);
    }
    return edits;
}

/// How many neurons and lets have the same name and bias in both.
std::size_t likeness(const Net& one, const Net& other) {
    std::unordered_map<std::string_view, const Rational*> biases;
    for (const Neuron& neuron : one.neurons) biases[neuron.name] = &neuron.form.bias;
    for (const Let& let : one.lets) biases[let.name] = &let.form.bias;
    const auto is_same = [&](const auto& signal) {
        const auto found = biases.find(signal.name);
        return found != biases.end() && *found->second == signal.form.bias;
    };
    return std::ranges::count_if(other.neurons, is_same) +
           std::ranges::count_if(other.lets, is_same);
}

}  // namespace

CompileOptions recognise_construction(const Machine& machine, const Net& net) {
    const auto has_input = [&](std::string_view name) {
        return std::ranges::count(net.inputs, name, &Input::name) > 0;
    };
    // Two of the three names must be there: one may have been deleted, or be a state's name.
    const auto has = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::count_if(net.neurons, [&](const Neuron& neuron) {
                   return std::ranges::any_of(
                       names, [&](std::string_view name) { return neuron.name.starts_with(name); });
               }) >= 2;
    };
    CompileOptions options{.lines = has_input("D") && has_input("V"),
                           .streamed = has_input("symbol")};
    if (has({"q1_z4", "t1_z4", "q1_z3"})) {
        options.method = Method::four_level;
    } else if (has({"e1_keep", "e1_push0", "e1_push1"})) {
        options.method = Method::two_level;
    } else if (has({"t1_keep", "t1_push0", "t1_push1"})) {
        options.method = Method::real_time;
        if (net.first_non_dyadic()) {
            CompileOptions printed = options;
            printed.printed_base = true;
            options.printed_base = likeness(compile(machine, {}, printed).net, net) >
                                   likeness(compile(machine, {}, options).net, net);
        }
    }
    return options;
}

CompiledMachine with_weights(const CompiledMachine& compiled, const Net& net) {
    net.require_first_order("a comparison with a machine");
    Net weights = reordered(compiled, net);
    CompiledMachine edited = compiled;
    edited.net = std::move(weights);
    if (!compiled.encoding) return edited;
    const bool holds_word = compiled.feed == Feed::initial_state;
    edited.encoding = std::make_shared<EditedEncoding>(
        compiled, edited.net.neurons.size(),
        holds_word ? edits_to_start(compiled, edited.net.initial_state()) : SparseState{});
    edited.net.set_initial_state(edited.start(compiled.input));
    return edited;
}

}  // namespace satlin
