#include "satlin/net/builder.hpp"

#include <algorithm>

#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

void check_signal_count(std::size_t count) {
    if (count <= max_signals) return;
    throw LimitError("a net may have at most {} inputs, neurons and lets", max_signals);
}

Signal NetBuilder::declare(const std::string& name, Signal::Kind kind, std::size_t index) {
    if (name.empty()) throw InputError("a name cannot be empty");
    check_signal_count(names_.size() + 1);
    if (names_.size() % 16'384 == 16'383) report_progress("building the net");
    const Signal signal{kind, static_cast<std::uint32_t>(index)};
    if (!names_.emplace(name, signal).second) throw InputError("'{}' is defined twice", name);
    return signal;
}

std::size_t NetBuilder::as_neuron(Signal signal, std::string_view role) const {
    if (signal.kind != Signal::Kind::neuron) {
        throw InputError("'{}' is not a neuron, so it cannot {}", net_.name(signal), role);
    }
    return signal.index;
}

Signal NetBuilder::input(std::string name, Bits fraction_bits) {
    if (fraction_bits < 0 || fraction_bits > max_input_bits) {
        throw InputError("input '{}' must have 0 to {} fraction bits", name, max_input_bits);
    }
    const Signal signal = declare(name, Signal::Kind::input, net_.inputs.size());
    net_.inputs.push_back({std::move(name), fraction_bits});
    return signal;
}

Signal NetBuilder::neuron(std::string name) {
    const Signal signal = declare(name, Signal::Kind::neuron, net_.neurons.size());
    net_.neurons.push_back({std::move(name), {}, 0});
    has_equation_.push_back(false);
    is_output_.push_back(false);
    return signal;
}

Signal NetBuilder::neuron(std::string name, Saturated equation) {
    const Signal signal = neuron(std::move(name));
    update(signal, std::move(equation));
    return signal;
}

Signal NetBuilder::let(std::string name, Form form) {
    const Signal signal = declare(name, Signal::Kind::let, net_.lets.size());
    form.normalise();
    net_.lets.push_back({std::move(name), std::move(form)});
    return signal;
}

Signal NetBuilder::let(std::string name, Operation operation, Form left, Form right) {
    if (operation == Operation::sum) return let(std::move(name), std::move(left) + right);
    Form operands = as_operand(std::move(left));
    operands.terms.push_back({as_operand(std::move(right)), 1});
    const Signal signal = declare(name, Signal::Kind::let, net_.lets.size());
    net_.lets.push_back({std::move(name), std::move(operands), operation});
    return signal;
}

Signal NetBuilder::clamp(std::string name, Form form) {
    const Signal signal = let(std::move(name), std::move(form));
    net_.lets.back().operation = Operation::clamp;
    return signal;
}

Signal NetBuilder::curve(std::string name, const Curve& curve, Form argument) {
    if (curve.function == Function::reciprocal && curve.reach < 2)
        throw InputError("the reciprocal '{}' must reach 2 or more", name);
    const Signal signal = let(std::move(name), std::move(argument));
    net_.lets.back().operation = Operation::curve;
    net_.lets.back().curve = curve;
    return signal;
}

Signal NetBuilder::as_operand(Form form) {
    form.normalise();
    if (form.bias == 0 && form.terms.size() == 1 && form.terms.front().weight == 1) {
        return form.terms.front().source;
    }
    return let(numbered("sum"), std::move(form));
}

std::string NetBuilder::numbered(std::string_view stem) {
    std::string name;
    do {
        name = fmt::format("_{}{}", stem, ++numbered_lets_);
    } while (names_.contains(name));
    return name;
}

Form NetBuilder::product(Form left, Form right) {
    left.normalise();
    right.normalise();
    if (left.terms.empty()) return left.bias * std::move(right);
    if (right.terms.empty()) return right.bias * std::move(left);
    return let(numbered("product"), Operation::product, std::move(left), std::move(right));
}

Form NetBuilder::quotient(Form numerator, Form denominator) {
    denominator.normalise();
    if (denominator == Form()) throw InputError("division by zero");
    if (denominator.terms.empty()) return std::move(numerator) / denominator.bias;
    return let(numbered("quotient"), Operation::quotient, std::move(numerator),
               std::move(denominator));
}

Form NetBuilder::bitwise_and(Form left, Form right) {
    return let(numbered("and"), Operation::bitwise_and, std::move(left), std::move(right));
}

void NetBuilder::update(Signal neuron, Saturated equation) {
    const std::size_t index = as_neuron(neuron, "have an equation");
    if (has_equation_[index]) throw InputError("'{}' has two equations", net_.name(neuron));
    has_equation_[index] = true;
    if (index % 1024 == 1023) report_progress("building the net");
    equation.form.normalise();
    net_.neurons[index].form = std::move(equation.form);
}

void NetBuilder::init(Signal neuron, const Rational& value) {
    const std::size_t index = as_neuron(neuron, "have an initial value");
    if (!Range{}.contains(value)) {
        throw InputError("the initial value of '{}' is outside [0, 1]", net_.name(neuron));
    }
    net_.neurons[index].init = value;
}

void NetBuilder::output(Signal neuron) {
    const std::size_t index = as_neuron(neuron, "be an output");
    if (is_output_[index]) throw InputError("'{}' is an output twice", net_.name(neuron));
    is_output_[index] = true;
    net_.outputs.push_back(index);
}

void NetBuilder::halt(Signal neuron) {
    if (net_.halt) throw InputError("a net has only one halt neuron");
    net_.halt = as_neuron(neuron, "halt the net");
}

void NetBuilder::stack(std::string name, std::uint32_t base, std::vector<std::uint32_t> digits,
                       const std::vector<Signal>& copies, Form value) {
    if (name.empty()) throw InputError("a name cannot be empty");
    for (const StackClaim& earlier : net_.stacks) {
        if (earlier.name == name) throw InputError("stack '{}' is declared twice", name);
    }
    std::sort(digits.begin(), digits.end());
    if (base < 2 || digits.empty() || digits.back() >= base ||
        std::adjacent_find(digits.begin(), digits.end()) != digits.end()) {
        throw InputError("stack '{}' needs a base of 2 or more and distinct digits below it", name);
    }
    if (copies.empty()) throw InputError("stack '{}' needs a neuron to live in", name);
    value.normalise();
    StackClaim claim{std::move(name), base, std::move(digits), {}, std::move(value)};
    for (const Signal copy : copies) claim.copies.push_back(as_neuron(copy, "hold a stack"));
    net_.stacks.push_back(std::move(claim));
}

std::optional<Signal> NetBuilder::find(const std::string& name) const {
    const auto found = names_.find(name);
    if (found == names_.end()) return std::nullopt;
    return found->second;
}

Net NetBuilder::build() && {
    if (net_.neurons.empty()) throw InputError("the net has no neurons");
    for (std::size_t i = 0; i < net_.neurons.size(); ++i) {
        if (!has_equation_[i]) throw InputError("'{}' has no equation", net_.neurons[i].name);
    }
    return std::move(net_);
}

}  // namespace satlin
