// Reads the source, the claim, and the witness's pairing of the source with the datapath.

#include "claim.hpp"

namespace verifier {
namespace {

using Operation = Datapath::Operation;

constexpr std::size_t most_poles = 64;

Horizon horizon_of(const Json& claim) {
    allow_fields(claim, {"ticks", "inputs", "outputs", "read_as", "halt"});
    if (claim.at("ticks").is_null()) return std::nullopt;
    return std::max<std::int64_t>(1, integer_of(claim.at("ticks"), 0, INT64_MAX));
}

Meaning scaling_of(const Json& port, std::size_t signal) {
    Meaning made{signal, exact_of(port.at("offset")), exact_of(port.at("scale"))};
    require(made.scale > 0, "a scale is not positive");
    return made;
}

/// Bounds the rounding of offset + scale * value in doubles, for a value of these places in [0, 1].
Exact conversion_error(const Meaning& port, std::int64_t places) {
    const Exact size = abs(port.offset) + port.scale;
    require(shifted(1, -900) < size && size < shifted(1, 900),
            "an output is too large or too small to be read as a double");
    const std::int64_t last_place = 53 - Upper::above(size - shifted(size, -54)).order();
    const auto is_on_grid = [&](const Exact& value) { return floored(value, last_place) == value; };
    const bool is_exact = is_on_grid(port.offset) && is_on_grid(shifted(port.scale, -places));
    return is_exact ? 0 : shifted(size, -51);
}

std::string count_of(std::size_t count, const std::string& noun) {
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

Affine Meaning::value() const {
    return signal ? Affine{offset, {{*signal, scale}}} : Affine{offset};
}

Claim::Claim(const Json& certificate)
    : ticks(horizon_of(certificate.at("claim"))),
      datapath_(certificate.at("datapath"), ticks),
      bound_(exact_of(certificate.at("error_bound"))),
      bound_text_(certificate.at("error_bound").dump()) {
    require(exact_of(certificate.at("version")) == 1, "the certificate is not of version 1");
    std::erase(bound_text_, '"');
    allow_fields(certificate, {"error_bound", "version", "claim", "source", "datapath", "witness"});
    const Json& model = certificate.at("source");
    allow_fields(model, {"states", "units", "factors"});
    for (const Json& state : list_of(model, "states")) {
        inits_.push_back(exact_of(state.at("init")));
        source.start.push_back(Interval::around(inits_.back()));
    }
    for (const Json& input : list_of(certificate.at("claim"), "inputs")) read_input(input);
    const auto inputs =
        std::ranges::count(datapath_.signals, Operation::input, &Datapath::Signal::operation);
    require(inputs == std::ssize(source.nodes), "the claim does not cover every input");
    for (const Json& unit : list_of(model, "units")) read_node(unit, source.signals(), {});
    const std::size_t readable = source.signals();
    for (const Json& state : list_of(model, "states")) read_node(state, readable, {"init"});
    source.write_out_products();
    pair_signals(certificate.at("witness"));
    read_outputs(certificate.at("claim"));
    if (model.contains("factors")) match_filter(list_of(model, "factors"));
}

// Two linear filters are the same if their impulse responses are, up to the sum of their orders.
void Claim::match_filter(const Json::array_t& factors) {
    bool is_linear = sample_noise_.size() == 1 && allowances_.size() == 1 &&
                     std::ranges::count(inits_, 0) == std::ssize(inits_);
    for (std::size_t i = 0; i < forms_.size(); ++i)
        is_linear &= source.nodes[i].kind == Kind::sum && !limits[i].low && !limits[i].high &&
                     forms_[i].constant == 0;
    require(is_linear, "the source has factors, but is no linear filter at rest");
    std::vector<Exact> response(source.states() + 1);
    std::size_t poles = 0;
    for (const Json& factor : factors) {
        allow_fields(factor, {"b", "a"});
        const Json::array_t& a = list_of(factor, "a");
        require(!a.empty() && exact_of(a[0]) != 0, "a denominator is empty or begins with 0");
        poles += std::ranges::count_if(a, [](const Json& each) { return exact_of(each) != 0; }) - 1;
        require(poles <= most_poles, "the factors have too many poles");
        response.resize(response.size() + std::max(list_of(factor, "b").size(), a.size()));
    }
    const auto length = static_cast<double>(response.size());
    limit_work(50 * length * (length + source.work()));
    response[0] = 1;
    for (const Json& factor : factors) {
        std::vector<Exact> next(response.size());
        for (std::size_t k = 0; k < factor.at("b").size(); ++k) {
            report_work();
            const Exact b = exact_of(factor["b"][k]);
            for (std::size_t t = k; t < next.size(); ++t)
                if (response[t - k] != 0) next[t] += b * response[t - k];
        }
        std::vector<Exact> a;
        for (const Json& coefficient : factor["a"]) a.push_back(exact_of(coefficient));
        for (std::size_t t = 0; t < next.size(); ++t) {
            report_work();
            for (std::size_t k = 1; k < a.size() && k <= t; ++k)
                if (a[k] != 0) next[t] -= a[k] * next[t - k];
            next[t] /= a[0];
        }
        response = std::move(next);
    }
    std::vector<Exact> values(source.signals());
    for (std::size_t t = 0; t < response.size(); ++t) {
        report_work();
        for (std::size_t i = 0; i < forms_.size(); ++i) {
            Exact& value = values[source.states() + i] = t == 0 && i == 0 ? 1 : 0;
            for (const auto& [read, weight] : forms_[i].weights)
                if (values[read] != 0) value += weight * values[read];
        }
        std::copy(values.end() - std::ssize(inits_), values.end(), values.begin());
        require(values[allowances_.begin()->first] == response[t],
                "the source is not the product of its factors");
    }
    factors_ = factors.size();
}

void Claim::read_input(const Json& input) {
    allow_fields(input, {"low", "high", "fraction", "offset", "scale"});
    const std::size_t signal = datapath_.registers + meanings.size();
    require(signal < datapath_.signals.size() &&
                datapath_.signals[signal].operation == Operation::input,
            "the claim has more inputs than the datapath");
    const Meaning& meaning = meanings.emplace_back(scaling_of(input, signal));
    Range samples{exact_of(input.at("low")), exact_of(input.at("high"))};
    std::string words = "from " + samples.low.get_str() + " to " + samples.high.get_str();
    const Range& codes = datapath_.ranges[signal];
    const Range read{meaning.offset + meaning.scale * codes.low,
                     meaning.offset + meaning.scale * codes.high};
    const Exact step = shifted(meaning.scale, -datapath_.signals[signal].fraction);
    Exact noise = step / 2;
    if (input.contains("fraction")) {
        const std::int64_t places = integer_of(input.at("fraction"), 0, most_bits);
        samples = {-floored(-samples.low, places), floored(samples.high, places)};
        const auto is_whole = [](const Exact& value) { return value.get_den() == 1; };
        if (is_whole(shifted(1, -places) / step) && is_whole(meaning.offset / step)) noise = 0;
        words += " in multiples of " + shifted(1, -places).get_str();
    }
    require(samples.holds(read), "an input has codes outside its range");
    sample_noise_.push_back(
        std::max<Exact>({noise, read.low - samples.low, samples.high - read.high}));
    source.nodes.push_back(
        {.bias = hull(Interval::around(samples.low), Interval::around(samples.high))});
    forms_.emplace_back();
    limits.emplace_back();
    if (input_ranges_.empty() || input_ranges_.back().second != words)
        input_ranges_.emplace_back(0, words);
    ++input_ranges_.back().first;
}

void Claim::read_node(const Json& node, std::size_t readable,
                      std::vector<std::string_view> fields) {
    Node made{kind_named(node.at("function"))};
    Affine& form = forms_.emplace_back();
    Limits& own = limits.emplace_back();
    fields.insert(fields.end(), {"function", "low", "high"});
    if (made.kind == Kind::product) {
        fields.insert(fields.end(), {"left", "right"});
        made.terms = {{index_of(node.at("left"), readable), 1},
                      {index_of(node.at("right"), readable), 1}};
    } else {
        fields.insert(fields.end(), {"bias", "weights"});
        form.constant = exact_of(node.at("bias"));
        for (const Json& term : list_of(node, "weights")) {
            require_length(term, 2);
            form.weights[index_of(term[0], readable)] += exact_of(term[1]);
        }
    }
    allow_fields(node, fields);
    made.bias = Interval::around(form.constant);
    for (const auto& [signal, weight] : form.weights)
        made.terms.push_back({signal, Interval::around(weight)});
    if (made.kind == Kind::exp) own.high = 0;
    if (made.kind == Kind::reciprocal) own.low = 1;
    if (node.contains("low")) own.low = exact_of(node.at("low"));
    if (node.contains("high")) own.high = exact_of(node.at("high"));
    require(made.kind == Kind::sum || (!node.contains("low") &&
                                       (made.kind == Kind::reciprocal || !node.contains("high"))),
            "a function has a limit that it cannot have");
    require(!own.low || !own.high || *own.low <= *own.high,
            "a unit's limits are in the wrong order");
    if (own.low) made.low = Interval::around(*own.low);
    if (own.high) made.high = Interval::around(*own.high);
    source.nodes.push_back(std::move(made));
}

// The product of two counterparts, multiplied out, has the datapath's product in one term.
Affine Claim::value_of(std::size_t node) const {
    const Meaning& meaning = meanings[node];
    const Node& unit = source.nodes[node];
    if (!meaning.signal && unit.kind != Kind::product) return meaning.value();
    require(meaning.signal.has_value(), "a product of the source is not paired with one");
    const Datapath::Signal& own = datapath_.signals[meaning.signal.value_or(0)];
    if (unit.kind == Kind::sum) {
        require(own.operation == Operation::sum || own.operation == Operation::clamp ||
                    node < sample_noise_.size(),
                "a sum of the source is not paired with one");
        return meaning.value();
    }
    if (unit.kind != Kind::product) {
        const bool is_tanh = unit.kind == Kind::tanh;
        require(own.operation == Operation::curve &&
                    datapath_.tables[own.table].function == (is_tanh ? Kind::sigmoid : unit.kind) &&
                    meaning.offset == (is_tanh ? -1 : 0) && meaning.scale == (is_tanh ? 2 : 1),
                "a curve of the source is not paired with its table");
        return meaning.value();
    }
    const Affine& left = values_[unit.terms[0].signal];
    const Affine& right = values_[unit.terms[1].signal];
    require(node < source.next_node(0) && own.operation == Operation::product,
            "a product of the source is not paired with one");
    Exact scale = 1;
    for (const std::size_t side : {0, 1}) {
        const auto& weights = (side == 0 ? left : right).weights;
        require(weights.size() == 1 && weights.begin()->first == own.operands[side],
                "a product of the datapath has other operands than the source's");
        scale *= weights.begin()->second;
    }
    Affine value{-left.constant * right.constant, {{meaning.signal.value_or(0), scale}}};
    value.add(left.constant, right);
    value.add(right.constant, left);
    return value;
}

void Claim::pair_signals(const Json& witness) {
    for (const Json& pair : list_of(witness, "pairs")) {
        meanings.push_back(
            pair.contains("signal")
                ? scaling_of(pair, index_of(pair.at("signal"), datapath_.signals.size()))
                : Meaning{std::nullopt, exact_of(pair.at("offset"))});
    }
    require(meanings.size() == source.nodes.size(), "the witness does not pair every unit");
    for (std::size_t state = 0; state < source.states(); ++state) {
        Meaning held = meanings[source.next_node(state)];
        require(!held.signal || *held.signal >= datapath_.next_of(0),
                "a state of the source is not paired with a register");
        if (held.signal) *held.signal -= datapath_.next_of(0);
        values_.push_back(held.value());
    }
    for (std::size_t node = 0; node < meanings.size(); ++node) values_.push_back(value_of(node));
}

std::size_t Claim::read_port(const Json& port, const Meaning& scaling) const {
    const std::size_t state = index_of(port.at("state"), source.states());
    require(values_[state] == scaling.value(), "the witness pairs an output with something else");
    return state;
}

void Claim::read_outputs(const Json& claim) {
    reading_ = claim.at("read_as");
    require(reading_ == "exact" || reading_ == "double" || reading_ == "integer",
            "outputs are not read as exact, double or integer");
    for (const Json& output : list_of(claim, "outputs")) {
        allow_fields(output, {"state", "register", "offset", "scale"});
        const std::size_t held = index_of(output.at("register"), datapath_.registers);
        const Meaning scaling = scaling_of(output, held);
        Exact allowed = bound_ - (reading_ == "integer" ? Exact(1, 2) : 0);
        if (reading_ != "exact")
            allowed -= conversion_error(scaling, datapath_.signals[held].fraction);
        allowances_[read_port(output, scaling)] = allowed;
    }
    require(!allowances_.empty(), "the claim is of no output");
    if (!claim.contains("halt")) return;
    const Json& halt = claim.at("halt");
    allow_fields(halt, {"state", "register"});
    halt_ = read_port(halt, {index_of(halt.at("register"), datapath_.registers), 0, 1});
}

bool Claim::clamps(std::size_t node) const {
    const std::optional<std::size_t>& signal = meanings[node].signal;
    return !signal || datapath_.signals[*signal].operation == Operation::clamp;
}

std::optional<Exact> Claim::allowance(std::size_t state) const {
    const auto found = allowances_.find(state);
    return found == allowances_.end() ? std::nullopt : std::optional(found->second);
}

void Claim::conclude(const Box& ranges, const std::vector<Upper>& errors) const {
    const Box values = source.always(ranges).values;
    for (const auto& [state, allowed] : allowances_) {
        // Neither side leaves its range, which may be the better bound.
        const Meaning& own = meanings[source.next_node(state)];
        const Interval held =
            hull(Interval::around(own.offset), Interval::around(own.offset + own.scale));
        require(std::min(errors[state], (values[state] - held).magnitude()).exact() <= allowed,
                "the witness does not prove so small an error bound");
    }
    require(!halt_ || errors[*halt_] == 0 || values[*halt_].high + errors[*halt_] < 1,
            "the two may halt at different ticks");
}

std::string Claim::in_words() const {
    std::string inputs;
    for (const auto& [count, words] : input_ranges_)
        inputs += (inputs.empty() ? "" : ", then ") + count_of(count, "input") + " " + words;
    const std::size_t units = source.nodes.size() - sample_noise_.size() - source.states();
    return "The source has " + count_of(source.states(), "state") + " and " +
           count_of(units, "other unit") + ", in real numbers" +
           (factors_ > 0 ? ", and is the product of " + count_of(factors_, "transfer function")
                         : "") +
           ". The datapath has " + count_of(datapath_.registers, "register") + ".\n" +
           (inputs.empty() ? "There are no inputs.\n"
                           : "Take any signal with " + inputs +
                                 ", and give the datapath the code nearest to each sample.\n") +
           "Then, from reset and " + (ticks ? "for " + count_of(*ticks, "tick") : "for ever") +
           ", no sum overflows, and " +
           (allowances_.size() == 1 ? "the output"
                                    : "each of the " + count_of(allowances_.size(), "output")) +
           ", read as " +
           (reading_ == "exact"    ? "an exact number"
            : reading_ == "double" ? "a double"
                                   : "the nearest integer") +
           ", is within " + bound_text_ + " of the source's." +
           (halt_ ? " Both halt at the same tick, if at all." : "");
}

}  // namespace verifier
