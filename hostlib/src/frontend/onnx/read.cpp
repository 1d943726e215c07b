#include <fmt/format.h>

#include <algorithm>

#include "frontend/onnx/evaluator.hpp"
#include "frontend/onnx/import.hpp"
#include "frontend/text/text.hpp"
#include "satlin/support/context.hpp"

namespace satlin {
namespace onnx_import {
namespace {

struct StateInput {
    Port port;
    /// The value that renews it, if any does.
    std::string renewal;
};

/// What the graph's inputs and outputs are for.
struct Interface {
    Port signal;
    std::vector<StateInput> states;
    std::vector<std::string> results;
    bool is_renewed = false;
};

/// The places of the signal's axes of time and batch, or -1.
struct Layout {
    int time = -1;
    int batch = -1;
};

Interface interface_of(const Graph& graph, const OnnxOptions& options) {
    Interface ports{.results = options.outputs};
    for (const auto& [input, output] : options.states) {
        if (std::ranges::count(graph.inputs, input, &Port::name) == 0)
            throw InputError("`states` names {}, which is not an input", in_quotes(input));
    }
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
        const Port& input = graph.inputs[i];
        if (!input.is_real || input.lengths.empty())
            throw InputError("the input {} must be floats or doubles, with a shape",
                             in_quotes(input.name));
        if (const auto given = options.states.find(input.name); given != options.states.end()) {
            ports.states.push_back({input, given->second});
        } else if (ports.signal.lengths.empty()) {
            ports.signal = input;
        } else {
            const bool has_pair = options.states.empty() && i < graph.outputs.size();
            ports.states.push_back({input, has_pair ? graph.outputs[i].name : ""});
        }
    }
    if (ports.signal.lengths.empty()) throw InputError("the model has no input for a signal");
    for (const StateInput& state : ports.states) ports.is_renewed |= !state.renewal.empty();
    for (const Port& output : options.outputs.empty() ? graph.outputs : std::vector<Port>{}) {
        if (std::ranges::count(ports.states, output.name, &StateInput::renewal) > 0) continue;
        if (output.is_real || graph.outputs.size() == 1) {
            ports.results.push_back(output.name);
        } else {
            note(fmt::format("the output {} is not of real numbers, and is left out",
                             in_quotes(output.name)));
        }
    }
    if (ports.results.empty()) throw InputError("the model has no result; name one with `outputs`");
    return ports;
}

/// Drops the nodes and outputs that nothing needs, which may well be unsupported.
void prune(Graph& graph, const Interface& ports) {
    std::set<std::string> needed(ports.results.begin(), ports.results.end());
    for (const StateInput& state : ports.states) needed.insert(state.renewal);
    for (std::size_t i = graph.nodes.size(); i-- > 0;) {
        Node& node = graph.nodes[i];
        for (std::string& name : node.outputs) {
            if (!needed.contains(name)) name.clear();
        }
        if (std::ranges::all_of(node.outputs, &std::string::empty)) node.outputs.clear();
        if (!node.outputs.empty()) needed.insert(node.inputs.begin(), node.inputs.end());
    }
    std::erase_if(graph.nodes, [](const Node& node) { return node.outputs.empty(); });
}

std::string element_name(const std::string& name, std::size_t index, std::size_t count) {
    return count == 1 ? name : fmt::format("{}_{}", name, index);
}

/// Reads the graph on one guess at its signal's layout.
class Importer {
public:
    Importer(const Graph& graph, const Interface& ports, Layout layout)
        : graph_(graph), ports_(ports), layout_(layout), evaluator_(graph, builder_) {}

    Imported read() {
        add_signal();
        ++progress_;
        for (const StateInput& state : ports_.states)
            at("input", state.port.name, [&] { add_state(state); });
        for (const Node& node : graph_.nodes) {
            at("node", node.name, [&] { evaluator_.run(node); });
            ++progress_;
        }
        evaluator_.settle_states();
        builder_.model.needs_all_steps |= graph_.needs_all_steps;
        builder_.model.first_rows_need_all_steps = graph_.needs_all_steps;
        add_outputs();
        renew_states();
        builder_.finish();
        made_.model = std::move(builder_.model);
        if (!made_.model.steps) made_.model.needs_all_steps = false;
        return std::move(made_);
    }

    /// Whether a layer confirmed the guess of the time axis. A convolution does not if the input
    /// has more than three axes, since that may be an image.
    bool follows_time() const {
        return builder_.recurs || (builder_.convolves && ports_.signal.lengths.size() <= 3);
    }
    std::size_t progress() const { return progress_; }

private:
    template <typename Work>
    static void at(const char* kind, const std::string& name, const Work& work) {
        with_position([&] { return Position{fmt::format("{} {}", kind, in_quotes(name))}; }, work);
    }

    void add_signal() {
        const auto& [name, lengths, is_real] = ports_.signal;
        Tensor input;
        for (int i = 0; i < std::ssize(lengths); ++i) {
            if (i == layout_.time) {
                if (lengths[i] >= open_length)
                    throw LimitError("the input {} is too long", in_quotes(name));
                builder_.steps = lengths[i] < 0 ? open_length : lengths[i];
                input.shape.push_back({builder_.steps, Role::time});
            } else if (i == layout_.batch && lengths[i] != 1) {
                input.shape.push_back({std::abs(lengths[i]), Role::batch});
            } else if (lengths[i] < 0) {
                throw InputError("axis {} of the input {} must have a fixed length", i,
                                 in_quotes(name));
            } else {
                input.shape.push_back({lengths[i]});
            }
        }
        const std::size_t count = element_count(input.shape);
        for (std::size_t i = 0; i < count; ++i) {
            builder_.model.inputs.push_back(element_name(name, i, count));
            input.elements.emplace_back(model_input(i));
        }
        made_.input = input.shape;
        evaluator_.define(name, std::move(input), Clock{0, 1, builder_.steps});
    }

    void add_state(const StateInput& state) {
        if (state.renewal.empty() && layout_.time < 0) {
            throw InputError(
                "it is a second input, and no output renews it as a state; join all signals into "
                "one input, or name its renewal with `states`");
        }
        Ints lengths = state.port.lengths;
        for (std::int64_t& length : lengths) length = std::abs(length);
        Tensor old =
            generated(plain_shape(lengths), [&](const Ints&) { return builder_.recall(0); });
        for (const Form& element : old.elements) {
            if (state.renewal.empty()) builder_.bind(element, 0);
        }
        evaluator_.define(state.port.name, std::move(old), std::nullopt);
    }

    /// A call that takes many rows is the same as a call for each row only if its states are all
    /// the memory that it has, and it hands each back as it is after the last row.
    void renew_states() {
        bool can_stream = builder_.recurs && !builder_.has_memory() &&
                          builder_.model.first_row == 0 && builder_.model.row_stride == 1;
        std::map<Form, Form, FormOrder> renewals;
        for (const StateInput& state : ports_.states) {
            if (state.renewal.empty()) continue;
            at("input", state.port.name, [&] {
                const std::vector<Form>& old = evaluator_.value(state.port.name).tensor->elements;
                const auto& [next, clock] = evaluator_.value(state.renewal);
                if (next->elements.size() != old.size() || next->is_integer) {
                    throw InputError("{} does not fit it as a state; pair them with `states`",
                                     in_quotes(state.renewal));
                }
                can_stream = can_stream && clock == Clock::at(builder_.steps - 1);
                for (std::size_t i = 0; i < old.size(); ++i) renewals[old[i]] = next->elements[i];
            });
        }
        if ((ports_.is_renewed && builder_.steps > 1 && !can_stream) ||
            !builder_.hands_back(renewals)) {
            throw InputError(
                "its state inputs are not all that it carries from row to row, each renewed by its "
                "own output; pair them with `states`, or export it for one row a call");
        }
        builder_.begin_layer("state");
        for (const auto& [old, next] : renewals) builder_.renew(old, next, {});
    }

    /// Sets the rows that give outputs, for a sequence or a step on this clock.
    void set_rows(const Clock& clock) {
        Model& model = builder_.model;
        const std::int64_t steps = builder_.steps;
        const std::int64_t delay = std::max<std::int64_t>(0, clock.end - steps);
        if (delay > 0 && builder_.is_open()) {
            throw InputError(
                "it pads the end of a sequence whose length the file leaves open; export the model "
                "with a fixed length, or pad only the start");
        }
        model.delay = delay;
        model.needs_all_steps = model.needs_all_steps || delay > 0;
        model.one_result = clock.count() == 1 && steps > 1;
        if (layout_.time >= 0 && !builder_.is_open() && !ports_.is_renewed) model.steps = steps;
        const bool may_be_shorter = builder_.is_open() || (model.steps && !model.needs_all_steps);
        if (model.one_result && may_be_shorter) model.first_row = evaluator_.latest_start();
        if (model.one_result) return;
        if (clock.first < delay) throw InputError("it has more steps than the input");
        if (clock.end + (builder_.is_open() ? 0 : clock.stride - 1) < steps)
            throw InputError("it leaves out the last steps of a sequence");
        model.first_row = clock.first - delay;
        model.row_stride = clock.stride;
    }

    /// If some outputs are whole sequences, one of the last step is given at every step too, with
    /// its value so far.
    void add_outputs() {
        Clock rows = Clock::at(builder_.steps - 1);
        for (const std::string& name : ports_.results) {
            at("output", name, [&] {
                const Clock clock = evaluator_.value(name).clock.value_or(rows);
                if (std::pair(clock.count(), clock.end) > std::pair(rows.count(), rows.end))
                    rows = clock;
            });
        }
        at("output", ports_.results[0], [&] { set_rows(rows); });
        builder_.begin_layer("head");
        for (const std::string& name : ports_.results)
            at("output", name, [&] { add_output(name, rows); });
    }

    void add_output(const std::string& name, const Clock& rows) {
        const auto& [tensor, own_clock] = evaluator_.value(name);
        if (tensor->is_integer || tensor->elements.empty())
            throw InputError("it is not of real numbers; choose others with `outputs`");
        if (!own_clock && !tensor->is_constant() && builder_.steps > 1)
            throw InputError("it reads a state input and not the signal");
        check_input({}, name, *tensor);
        const Clock clock = own_clock.value_or(rows);
        const std::int64_t lag = rows.end - clock.end;
        if (lag < 0 ||
            (clock.count() > 1 &&
             (clock.stride != rows.stride || clock.first + lag != rows.first)) ||
            (clock.count() == 1 && builder_.is_open() && rows.stride > 1))
            throw InputError(
                "its rows do not line up with those of the other outputs; choose among them with "
                "`outputs`");
        if (lag > 0 && !builder_.is_open()) builder_.model.needs_all_steps = true;
        const std::size_t count = tensor->elements.size();
        for (std::size_t i = 0; i < count; ++i)
            builder_.add_output(builder_.delayed(tensor->elements[i], lag),
                                element_name(name, i, count));
        made_.outputs.push_back(tensor->shape);
    }

    const Graph& graph_;
    const Interface& ports_;
    Layout layout_;
    Builder builder_;
    Evaluator evaluator_;
    Imported made_;
    std::size_t progress_ = 0;
};

/// The layouts to try, in order. Those with a time axis come first, and `import_graph` accepts one
/// at once only if a layer follows that axis.
std::vector<Layout> layouts_of(const Graph& graph, const Interface& ports,
                               std::optional<std::int64_t> time_axis) {
    const Ints& lengths = ports.signal.lengths;
    const int rank = static_cast<int>(lengths.size());
    if (time_axis && (*time_axis < 0 || *time_axis >= rank))
        throw InputError("`time_axis` must be below {}, the input's number of axes", rank);
    const bool has_cell = std::ranges::any_of(
        graph.nodes, [](const Node& node) { return recurrent_operators().contains(node.op); });
    std::vector<Layout> layouts;
    for (int time = 0; time < rank; ++time) {
        const bool is_likely = lengths[time] != 1 || (has_cell && !ports.is_renewed);
        if (time_axis ? time != *time_axis : !is_likely) continue;
        if (time > 0 || rank > 2) layouts.push_back({time, time == 0 ? 1 : 0});
        if (layouts.empty() || layouts.back().time != time || lengths[layouts.back().batch] > 1)
            layouts.push_back({time, -1});
    }
    if (time_axis) return layouts;
    // A model that is called for each row may have its batch second.
    const bool is_second = ports.is_renewed && rank > 2 && lengths[0] == 1 && lengths[1] < 0;
    if (rank > 1) layouts.push_back({-1, is_second ? 1 : 0});
    if (rank == 1 || lengths[0] > 1) layouts.emplace_back();
    return layouts;
}

void note_surprises(const Interface& ports, const Imported& made) {
    for (const StateInput& state : ports.states) {
        if (state.renewal.empty())
            note(fmt::format("the initial state {} is taken to be 0", in_quotes(state.port.name)));
    }
    const auto is_long = [](const Axis& axis) { return axis.stored() > 1; };
    if (std::ranges::count_if(made.input, is_long) > 1) {
        note(
            fmt::format("each row is {} numbers of the input {}; if one of their axes is time, "
                        "name it with `time_axis`",
                        made.model.inputs.size(), in_quotes(ports.signal.name)));
    }
}

}  // namespace

Imported import_graph(Graph graph, const OnnxOptions& options) {
    const Interface ports = interface_of(graph, options);
    prune(graph, ports);
    // If no layer follows any axis, and the batch is not the only open one, this is time.
    const Ints& lengths = ports.signal.lengths;
    const auto last_open = lengths.rend() - std::find(lengths.rbegin(), lengths.rend(), -1) - 1;
    std::optional<Imported> found;
    std::exception_ptr failure;
    std::size_t furthest = 0;
    for (const Layout layout : layouts_of(graph, ports, options.time_axis)) {
        Importer importer(graph, ports, layout);
        try {
            Imported made = importer.read();
            const bool is_final = layout.time < 0 || options.time_axis || importer.follows_time();
            if (is_final || (!found && layout.time == last_open)) found = std::move(made);
            if (is_final) break;
        } catch (const Error&) {
            if (importer.follows_time()) throw;
            // Report the failure of the guess that got furthest, and among those the usual layout.
            const std::size_t merit =
                4 * importer.progress() + (layout.batch == 0 ? 2 : 0) + (layout.time < 0 ? 1 : 0);
            if (!failure || merit > furthest) failure = std::current_exception();
            furthest = std::max(furthest, merit);
        }
    }
    if (!found) std::rethrow_exception(failure);
    note_surprises(ports, *found);
    return std::move(*found);
}

}  // namespace onnx_import

Model read_onnx(const std::string& bytes, const std::string& file, const OnnxOptions& options) {
    using namespace onnx_import;
    const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
    return with_position([&] { return Position{file}; },
                         [&] { return import_graph(parse_graph(bytes, folder), options).model; });
}

}  // namespace satlin
