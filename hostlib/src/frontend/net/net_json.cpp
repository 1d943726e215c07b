#include "frontend/net/net_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "frontend/real/stream_text.hpp"
#include "frontend/text/json_tree.hpp"
#include "frontend/text/number_budget.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "ir/operations.hpp"
#include "satlin/formats/real_files.hpp"
#include "satlin/net/builder.hpp"

namespace satlin {
namespace {

using Kind = JsonValue::Kind;

/// An error is reported at the position of the value that was looked at last.
class NetJsonReader {
public:
    /// Real weights are refused unless there is a list for them.
    NetJsonReader(std::string_view text, const std::string& file, std::vector<RealWeight>* reals)
        : text_(text), file_(file), reals_(reals), budget_(text.size()) {}

    Net read() {
        const JsonValue root = parse_json(text_, file_);
        return with_position([this] { return position_in(text_, blamed_, file_); },
                             [&] { return read_net(root); });
    }

private:
    Net read_net(const JsonValue& root) {
        expect(root, Kind::object, "an object");
        check_version(format_fraction(number(required(root, "satlin"))));
        check_keys(root,
                   {"satlin", "inputs", "reals", "lets", "neurons", "outputs", "halt", "stacks"});
        for (const JsonValue& input : list(find(root, "inputs"))) read_input(input);
        const std::span neurons = list(&required(root, "neurons"));
        for (const JsonValue& neuron : neurons) {
            check_keys(neuron, {"name", "bias", "init", "weights"});
            net_.neuron(name(required(neuron, "name")));
        }
        for (const JsonValue& real : list(find(root, "reals"))) read_real(real);
        for (const JsonValue& let : list(find(root, "lets"))) read_let(let);
        for (std::size_t i = 0; i < neurons.size(); ++i) {
            net_.update(neuron_signal(i), sat(form(neurons[i])));
            if (const auto* init = find(neurons[i], "init"))
                net_.init(neuron_signal(i), number(*init));
        }
        for (const JsonValue& output : list(find(root, "outputs")))
            net_.output(signal(name(output)));
        if (const auto* halt = find(root, "halt"); halt && halt->kind != Kind::null) {
            net_.halt(signal(name(*halt)));
        }
        for (const JsonValue& stack : list(find(root, "stacks"))) read_stack(stack);
        return std::move(net_).build();
    }

    void read_input(const JsonValue& input) {
        check_keys(input, {"name", "fraction_bits"});
        const JsonValue* const bits = find(input, "fraction_bits");
        const Bits places = bits ? count(*bits) : 0;
        net_.input(name(required(input, "name")), places);
    }

    void read_real(const JsonValue& real) {
        if (reals_ == nullptr) refuse_real_weights();
        check_keys(real, {"name", "stream", "of", "base", "digits"});
        StreamText stream{name(required(real, "stream"))};
        if (const auto* argument = find(real, "of")) stream.argument = scalar(*argument);
        if (const auto* base = find(real, "base")) stream.base = count(*base);
        for (const JsonValue& digit : list(find(real, "digits"))) {
            stream.digits.push_back(count(digit));
        }
        const std::string& weight = name(required(real, "name"));
        net_.let(weight, 0);
        reals_->push_back(stream.open(weight, file_));
    }

    void read_let(const JsonValue& let) {
        check_keys(let, {"name", "bias", "weights", "product", "quotient", "and"});
        for (const Operation operation :
             {Operation::product, Operation::quotient, Operation::bitwise_and}) {
            if (find(let, to_string(operation))) return read_operation(let, operation);
        }
        Form value = form(let);
        net_.let(name(required(let, "name")), std::move(value));
    }

    void read_operation(const JsonValue& let, Operation operation) {
        const std::string_view key = to_string(operation);
        check_keys(let, {"name", key});
        const std::span operands = list(find(let, key));
        if (operands.size() != 2) throw InputError("'{}' needs a list of two names", key);
        const Signal left = signal(name(operands[0]));
        const Signal right = signal(name(operands[1]));
        net_.let(name(required(let, "name")), operation, left, right);
    }

    void read_stack(const JsonValue& stack) {
        check_keys(stack, {"name", "base", "digits", "copies", "bias", "weights"});
        const std::uint32_t base = count(required(stack, "base"));
        std::vector<std::uint32_t> digits;
        for (const JsonValue& digit : list(&required(stack, "digits"))) {
            digits.push_back(count(digit));
        }
        std::vector<Signal> copies;
        for (const JsonValue& copy : list(&required(stack, "copies"))) {
            copies.push_back(signal(name(copy)));
        }
        Form value = form(stack);
        net_.stack(name(required(stack, "name")), base, std::move(digits), copies,
                   std::move(value));
    }

    Form form(const JsonValue& owner) {
        Form result;
        if (const auto* bias = find(owner, "bias")) result.bias = number(*bias);
        const JsonValue* const weights = find(owner, "weights");
        if (!weights) return result;
        result.terms.reserve(expect(*weights, Kind::object, "an object").items.size());
        std::set<Signal> seen;
        for (const JsonValue& weight : weights->items) {
            blamed_ = weight.offset;
            const Signal source = signal(weight.key);
            if (!seen.insert(source).second) fail_repeated(weight);
            result.terms.push_back({source, number(weight)});
        }
        return result;
    }

    Signal signal(const std::string& wanted) const {
        if (const auto found = net_.find(wanted)) return *found;
        throw InputError("{} is not an input, a neuron or an earlier let", in_quotes(wanted));
    }

    Rational number(const JsonValue& value) {
        Rational result = parse_rational(scalar(value));
        budget_.spend(result);
        return result;
    }

    /// Some writers of JSON spell 4 as 4.0.
    std::uint32_t count(const JsonValue& value) {
        return parse_count(format_fraction(number(value)));
    }

    const JsonValue& expect(const JsonValue& value, Kind kind, std::string_view what) {
        blamed_ = value.offset;
        if (value.kind != kind) throw InputError("expected {}", what);
        return value;
    }

    const std::string& scalar(const JsonValue& value) {
        return expect(value, value.kind == Kind::number ? Kind::number : Kind::string, "a number")
            .text;
    }

    const std::string& name(const JsonValue& value) {
        return expect(value, Kind::string, "a name, as a string").text;
    }

    std::span<const JsonValue> list(const JsonValue* value) {
        if (!value) return {};
        return expect(*value, Kind::list, "a list").items;
    }

    static const JsonValue* find(const JsonValue& object, std::string_view key) {
        const auto found = std::ranges::find(object.items, key, &JsonValue::key);
        return found == object.items.end() ? nullptr : &*found;
    }

    const JsonValue& required(const JsonValue& object, std::string_view key) {
        blamed_ = object.offset;
        if (const auto* found = find(object, key)) return *found;
        throw InputError("the key '{}' is missing", key);
    }

    void check_keys(const JsonValue& object, std::initializer_list<std::string_view> known) {
        for (const JsonValue& item : expect(object, Kind::object, "an object").items) {
            blamed_ = item.offset;
            if (std::ranges::find(known, item.key) == known.end()) {
                throw InputError("unknown key {}: the keys here are {}", in_quotes(item.key),
                                 fmt::join(known, ", "));
            }
            if (find(object, item.key) != &item) fail_repeated(item);
        }
    }

    [[noreturn]] static void fail_repeated(const JsonValue& item) {
        throw InputError("the key {} appears twice", in_quotes(item.key));
    }

    std::string_view text_;
    const std::string& file_;
    std::vector<RealWeight>* reals_;
    NetBuilder net_;
    NumberBudget budget_;
    std::size_t blamed_ = 0;
};

struct NamedStream {
    std::string name;
    StreamText stream;
};

/// Each name is escaped once, however many weights use it.
class NetJsonWriter {
public:
    explicit NetJsonWriter(const Net& net) : net_(net) {
        for (const Input& input : net.inputs) names_.push_back(json_string(input.name));
        for (const Neuron& neuron : net.neurons) names_.push_back(json_string(neuron.name));
        for (const Let& let : net.lets) names_.push_back(json_string(let.name));
    }

    /// `lets` are those of the net's that are not `reals`.
    std::string write(const std::vector<Let>& lets, const std::vector<NamedStream>& reals) && {
        text_ = R"({"satlin": 1)";
        add_objects("inputs", net_.inputs);
        if (!reals.empty()) add_objects("reals", reals);
        if (!lets.empty()) add_objects("lets", lets);
        add_objects("neurons", net_.neurons);
        text_ += fmt::format(",\n \"outputs\": [{}]", neuron_names(net_.outputs));
        if (net_.halt) text_ += ",\n \"halt\": " + neuron_names({*net_.halt});
        if (!net_.stacks.empty()) add_objects("stacks", net_.stacks);
        return std::move(text_) + "}\n";
    }

private:
    template <typename Item>
    void add_objects(std::string_view key, const std::vector<Item>& items) {
        text_ += fmt::format(",\n \"{}\": [", key);
        for (const Item& item : items) {
            if (&item != items.data()) text_ += ',';
            text_ += "\n  {\"name\": " + json_string(item.name);
            add_fields(item);
            text_ += '}';
        }
        text_ += ']';
    }

    void add_fields(const Input& input) {
        if (input.fraction_bits == 0) return;
        text_ += fmt::format(R"(, "fraction_bits": {})", input.fraction_bits);
    }

    void add_fields(const NamedStream& real) {
        const auto& [kind, argument, base, digits] = real.stream;
        text_ += R"(, "stream": )" + json_string(kind);
        if (!argument.empty()) text_ += R"(, "of": )" + json_string(argument);
        text_ += fmt::format(R"(, "base": {}, "digits": [{}])", base.value_or(2),
                             fmt::join(digits, ", "));
    }

    void add_fields(const Let& let) {
        if (let.operation == Operation::sum) return add_form(let.form);
        if (let.is_activation())
            throw InputError("a net file cannot hold the clamp or curve {}", in_quotes(let.name));
        text_ += fmt::format(R"(, "{}": [{}, {}])", to_string(let.operation),
                             names_[net_.slot(let.left())], names_[net_.slot(let.right())]);
    }

    void add_fields(const Neuron& neuron) {
        text_ += R"(, "init": ")" + format_fraction(neuron.init) + '"';
        add_form(neuron.form);
    }

    void add_fields(const StackClaim& stack) {
        text_ += fmt::format(R"(, "base": {}, "digits": [{}], "copies": [{}])", stack.base,
                             fmt::join(stack.digits, ", "), neuron_names(stack.copies));
        add_form(stack.value);
    }

    void add_form(const Form& form) {
        text_ += R"(, "bias": ")" + format_fraction(form.bias) + R"(", "weights": {)";
        for (const Term& term : form.terms) {
            if (&term != form.terms.data()) text_ += ", ";
            text_ += names_[net_.slot(term.source)] + ": \"" + format_fraction(term.weight) + '"';
        }
        text_ += '}';
    }

    std::string neuron_names(const std::vector<std::size_t>& neurons) const {
        std::string text;
        for (const std::size_t neuron : neurons) {
            text += (text.empty() ? "" : ", ") + names_[net_.slot(neuron_signal(neuron))];
        }
        return text;
    }

    const Net& net_;
    /// By Net::slot.
    std::vector<std::string> names_;
    std::string text_;
};

}  // namespace

Net read_net_json(std::string_view text, const std::string& file) {
    return NetJsonReader(text, file, nullptr).read();
}

RealNet read_real_net_json(std::string_view text, const std::string& file) {
    std::vector<RealWeight> reals;
    Net outline = NetJsonReader(text, file, &reals).read();
    return {std::move(outline), std::move(reals)};
}

std::string write_net_json(const Net& net) {
    return NetJsonWriter(net).write(net.lets, {});
}

std::string write_net_json(const RealNet& net, const std::filesystem::path& folder) {
    std::vector<Let> lets;
    std::vector<NamedStream> reals;
    for (std::size_t i = 0; i < net.outline().lets.size(); ++i) {
        const Let& let = net.outline().lets[i];
        if (const std::optional<std::size_t> weight = net.weight_at(i)) {
            reals.push_back({let.name, describe(net.weights()[*weight], folder)});
        } else {
            lets.push_back(let);
        }
    }
    return NetJsonWriter(net.outline()).write(lets, reals);
}

}  // namespace satlin
