// Writes down a source, its datapath, the claim, and which signals stand for which.

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "analysis/model/wiring.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"
#include "verify/certificate/certificate.hpp"

namespace satlin::certificates {
namespace {

std::string text_of(const Rational& value) {
    return value.get_str();
}

/// A datapath numbers its signals as registers, inputs, lets, and the registers' next values.
std::size_t number_of(const Net& net, Signal signal) {
    if (signal.kind == Signal::Kind::neuron) return signal.index;
    return signal.kind == Signal::Kind::input ? net.neurons.size() + signal.index
                                              : net.slot(signal);
}

Json format_fields(const Format& format) {
    return {{"width", format.width}, {"fraction", format.fraction}};
}

Json sum_fields(const Net& net, const Sum& sum) {
    Json fields = format_fields(sum.format);
    fields["constant"] = Integer(sum.constant << sum.constant_shift).get_str();
    Json& addends = fields["addends"] = Json::array();
    for (const auto& [source, multiplier, shift] : sum.addends)
        addends.push_back({number_of(net, source), multiplier.get_str(), shift});
    return fields;
}

Json let_fields(const Net& net, const Sum& let, const std::vector<const CurveTable*>& tables) {
    Json fields = format_fields(let.result);
    fields["signed"] = let.result.is_signed;
    if (let.operation == Operation::product) {
        fields.update({{"operation", "product"},
                       {"left", number_of(net, let.addends.front().source)},
                       {"right", number_of(net, let.addends.back().source)},
                       {"constant", Integer(let.constant << let.constant_shift).get_str()}});
        return fields;
    }
    fields["operation"] = let.table ? "curve" : let.operation == Operation::sum ? "sum" : "clamp";
    fields["sum"] = sum_fields(net, let);
    if (let.table) fields["table"] = std::ranges::find(tables, let.table.get()) - tables.begin();
    return fields;
}

Json datapath_fields(const Datapath& datapath) {
    const Net& net = datapath.net();
    Json fields;
    for (const char* list : {"registers", "inputs", "lets", "tables"}) fields[list] = Json::array();
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        const Register& own = datapath.registers[i];
        Json& made = fields["registers"].emplace_back(Json{{"name", net.neurons[i].name}});
        made.update(format_fields(own.format));
        made["init"] = text_of(scaled(own.init, own.format.fraction));
        if (own.low_bits == LowBits::checked) made["checked"] = true;
        made["sum"] = sum_fields(net, own.sum);
    }
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const InputGrid grid = input_grid(net.inputs[i], datapath.plan->input_range);
        fields["inputs"]
            .emplace_back(format_fields(datapath.inputs[i]))
            .update({{"first", grid.first}, {"last", grid.last}});
    }
    const std::vector<const CurveTable*> tables = tables_of(datapath);
    for (const Sum& let : datapath.lets) fields["lets"].push_back(let_fields(net, let, tables));
    for (const CurveTable* table : tables) fields["tables"].push_back(table_fields(*table));
    return fields;
}

/// A source as the certificate has it. Forms read units as lets, and states as neurons.
struct Source {
    struct Entry {
        /// Its JSON fields, other than those that come from its form.
        Json fields;
        Form form;
        /// Its counterpart in the datapath. With none, it is the constant `scaling.offset`.
        std::optional<Signal> signal;
        Scaling scaling;
    };

    std::vector<Entry> states;
    std::vector<Entry> units;
    /// Places among the states.
    std::vector<std::size_t> outputs;
};

Source source_of(const Net& net) {
    Source source{.outputs = net.outputs};
    for (const auto& [name, form, init] : net.neurons) {
        source.states.push_back({{{"name", name},
                                  {"init", text_of(init)},
                                  {"function", "sum"},
                                  {"low", "0"},
                                  {"high", "1"}},
                                 form,
                                 neuron_signal(source.states.size())});
    }
    for (const Let& let : net.lets) {
        Json fields{{"name", let.name}, {"function", let.has_operands() ? "product" : "sum"}};
        if (let.operation == Operation::clamp) fields.update({{"low", "0"}, {"high", "1"}});
        if (let.operation == Operation::curve) fields["function"] = to_string(let.curve.function);
        if (fields["function"] == "reciprocal") fields["high"] = std::to_string(let.curve.reach);
        source.units.push_back({fields, let.form, let_signal(source.units.size())});
    }
    if (!source.outputs.empty()) return source;
    source.outputs.resize(net.neurons.size());
    std::iota(source.outputs.begin(), source.outputs.end(), 0);
    return source;
}

/// Each unit is both a unit and a state, of which those that nothing reads are dropped later.
Source source_of(const models::Origin& origin) {
    constexpr std::array functions{"sum", "tanh", "sigmoid", "exp", "reciprocal", "product"};
    Source source{.outputs = origin.model.outputs};
    for (std::size_t i = 0; i < origin.places.size(); ++i) {
        const Unit& unit = origin.model.units[i];
        const auto& [let, neuron, scaling] = origin.places[i];
        const Scaling constant{origin.lowest[i]};
        Source::Entry own{
            {{"name", unit.name}, {"function", functions.at(static_cast<std::size_t>(unit.kind))}},
            unit.form,
            {},
            let ? scaling : constant};
        if (unit.low) own.fields["low"] = text_of(*unit.low);
        if (unit.high) own.fields["high"] = text_of(*unit.high);
        Source::Entry state = own;
        if (let || unit.kind != UnitKind::sum)
            state = {{{"name", unit.name}, {"function", "sum"}}, current(i)};
        state.fields["init"] = text_of(unit.init);
        if (let) own.signal = let_signal(*let);
        if (neuron) state.signal = neuron_signal(*neuron);
        state.scaling = neuron ? scaling : constant;
        source.units.push_back(std::move(own));
        source.states.push_back(std::move(state));
    }
    return source;
}

/// The numbers of the signals that the roots depend on.
std::map<Signal, std::size_t> numbered(const Source& source, std::size_t inputs,
                                       const std::vector<std::size_t>& roots) {
    std::map<Signal, std::size_t> numbers;
    std::vector<Signal> pending(roots.size());
    std::ranges::transform(roots, pending.begin(), neuron_signal);
    for (std::size_t i = 0; i < inputs; ++i) numbers[model_input(i)] = 0;
    while (!pending.empty()) {
        const Signal signal = pending.back();
        pending.pop_back();
        if (!numbers.emplace(signal, 0).second) continue;
        const auto& list = signal.kind == Signal::Kind::let ? source.units : source.states;
        for (const Term& term : list[signal.index].form.terms) pending.push_back(term.source);
    }
    std::size_t count = 0;
    for (const auto kind : {Signal::Kind::neuron, Signal::Kind::input, Signal::Kind::let}) {
        for (auto& [signal, number] : numbers)
            if (signal.kind == kind) number = count++;
    }
    return numbers;
}

Json entry_fields(const Source::Entry& entry, const std::map<Signal, std::size_t>& numbers) {
    Json fields = entry.fields;
    if (fields["function"] == "product") {
        fields["left"] = numbers.at(entry.form.terms.front().source);
        fields["right"] = numbers.at(entry.form.terms.back().source);
        return fields;
    }
    fields["bias"] = text_of(entry.form.bias);
    Json& weights = fields["weights"] = Json::array();
    for (const auto& [read, weight] : entry.form.terms)
        weights.push_back({numbers.at(read), text_of(weight)});
    return fields;
}

Json scaling_fields(const Scaling& scaling) {
    return {{"offset", text_of(scaling.offset)}, {"scale", text_of(scaling.scale)}};
}

Json input_fields(const ModelNet* model, const Datapath& datapath, const Guarantee& guarantee) {
    Json inputs = Json::array();
    for (std::size_t i = 0; i < datapath.inputs.size(); ++i) {
        const Input& input = datapath.net().inputs[i];
        const Range range = model != nullptr ? model->origin->ranges[i]
                                             : input_range_of(input, datapath.plan->input_range);
        Json& fields = inputs.emplace_back(
            Json{{"name", input.name}, {"low", text_of(range.low)}, {"high", text_of(range.high)}});
        const std::optional<Bits> grid =
            model != nullptr ? guarantee.conditions.input_bits : input.fraction_bits;
        if (grid) fields["fraction"] = *grid;
        fields.update(scaling_fields(model != nullptr ? model->ports.inputs[i] : Scaling{}));
    }
    return inputs;
}

/// Null if there are so many poles that the exact impulse response is too long to check.
Json factor_fields(const Model& model) {
    constexpr std::size_t most_poles = 24;
    Json factors;
    std::size_t poles = 0;
    for (const auto& [b, a] : model.factors) {
        Json& own = factors.emplace_back();
        for (const Rational& coefficient : b) own["b"].push_back(text_of(coefficient));
        for (const Rational& coefficient : a) own["a"].push_back(text_of(coefficient));
        poles += std::ranges::count_if(a, [](const Rational& each) { return each != 0; }) - 1;
    }
    return poles <= most_poles ? factors : Json();
}

/// An exact plan that gains bits as it runs has room for as many ticks as cells.
Json ticks_claimed(const ModelNet* model, const Datapath& datapath, const Guarantee& guarantee) {
    std::optional<std::uint64_t> ticks = guarantee.conditions.ticks;
    if (ticks && model != nullptr) ticks = model->budget.ticks;
    if (const auto& cells = guarantee.conditions.cells;
        cells && std::ranges::count(datapath.registers, LowBits::checked, &Register::low_bits) > 0)
        ticks = std::min(ticks.value_or(*cells), *cells);
    return ticks ? Json(*ticks) : Json();
}

void require_certifiable(const Datapath& datapath, const Guarantee& guarantee) {
    if (!guarantee.bound) {
        throw InputError(
            "the guarantee is `tested`, so there is no proof to certify; leave out `calibrate`");
    }
    if (datapath.plan->graph && !datapath.net().stacks.empty()) {
        throw InputError(
            "a certificate cannot hold a proof about stacks; `keep` saves that proof's problems "
            "for other solvers");
    }
    for (const Let& let : datapath.net().lets) {
        if (let.operation == Operation::quotient || let.operation == Operation::bitwise_and)
            throw InputError("a certificate cannot hold '{}', which is a quotient or an AND",
                             let.name);
    }
}

}  // namespace

Json table_fields(const CurveTable& table) {
    Json segments = Json::array();
    for (std::int64_t segment = 0; segment < table.segments; ++segment) {
        Json& own = segments.emplace_back();
        for (int power = 0; power <= table.degree; ++power)
            own.push_back(table.coefficient(segment, power));
    }
    return {{"function", to_string(table.curve.function)},
            {"fraction", table.fraction},
            {"argument_bits", table.argument_bits},
            {"offset_bits", table.offset_bits},
            {"guard_bits", table.guard_bits},
            {"first_segment", table.first_segment},
            {"segments", segments}};
}

Json statement_of(const Net& net, const ModelNet* model, const Datapath& datapath,
                  const Guarantee& guarantee, Json& layers) {
    require_certifiable(datapath, guarantee);
    const Source source = model != nullptr ? source_of(*model->origin) : source_of(net);
    std::vector<std::size_t> roots = source.outputs;
    if (net.halt) roots.push_back(*net.halt);
    const std::map<Signal, std::size_t> numbers = numbered(source, net.inputs.size(), roots);
    std::map<Signal, std::size_t> layer_of;
    for (std::size_t i = 0; i < net.layers.size(); ++i)
        for (const Signal row : net.layers[i].rows) layer_of[row] = i;

    Json lists{{"states", Json::array()}, {"units", Json::array()}};
    if (const Json factors = model != nullptr ? factor_fields(model->origin->model) : Json();
        !factors.is_null())
        lists["factors"] = factors;
    Json pairs = Json::array();
    layers = std::vector<int>(net.inputs.size());
    for (const auto kind : {Signal::Kind::let, Signal::Kind::neuron}) {
        const bool is_state = kind == Signal::Kind::neuron;
        for (const auto& [signal, number] : numbers) {
            if (signal.kind != kind) continue;
            const Source::Entry& entry = (is_state ? source.states : source.units)[signal.index];
            lists[is_state ? "states" : "units"].push_back(entry_fields(entry, numbers));
            Json& pair = pairs.emplace_back(scaling_fields(entry.scaling));
            if (entry.signal)
                pair["signal"] = number_of(net, *entry.signal) + (is_state ? net.slots() : 0);
            if (!entry.signal) pair.erase("scale");
            layers.push_back(entry.signal ? layer_of[*entry.signal] : 0);
        }
    }

    const bool is_integer = model != nullptr && model->ports.has_room_for_integers;
    const bool is_double = model != nullptr && model->ports.fits_doubles;
    Json claim{{"ticks", ticks_claimed(model, datapath, guarantee)},
               {"inputs", input_fields(model, datapath, guarantee)},
               {"outputs", Json::array()},
               {"read_as", is_integer  ? "integer"
                           : is_double ? "double"
                                       : "exact"}};
    const auto port = [&](std::size_t state) {
        return Json{{"state", numbers.at(neuron_signal(state))},
                    {"register", source.states[state].signal.value_or(Signal{}).index}};
    };
    for (const std::size_t state : source.outputs)
        claim["outputs"]
            .emplace_back(port(state))
            .update(scaling_fields(source.states[state].scaling));
    if (net.halt) claim["halt"] = port(*net.halt);
    return {{"error_bound", format_decimal(rounded_up(guarantee.bound.value_or(0)))},
            {"version", 1},
            {"claim", claim},
            {"source", lists},
            {"datapath", datapath_fields(datapath)},
            {"witness", {{"pairs", pairs}}}};
}

}  // namespace satlin::certificates
