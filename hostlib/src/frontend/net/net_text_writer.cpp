#include <fmt/format.h>

#include "frontend/real/stream_text.hpp"
#include "frontend/text/lexer.hpp"
#include "frontend/text/number_text.hpp"
#include "ir/curve.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/real_files.hpp"

namespace satlin {
namespace {

/// Adds the sign that joins `value` to the terms before it.
void add_sign(std::string& text, const Rational& value) {
    if (!text.empty()) text += sgn(value) < 0 ? " - " : " + ";
    if (text.empty() && sgn(value) < 0) text += '-';
}

std::string neuron_list(const Net& net, const std::vector<std::size_t>& neurons) {
    std::string text;
    for (const std::size_t neuron : neurons) text += ' ' + format_name(net.neurons[neuron].name);
    return text;
}

std::string input_line(const Net& net) {
    std::string text = "input";
    for (const Input& input : net.inputs) {
        text += ' ' + format_name(input.name);
        if (input.fraction_bits != 0) text += fmt::format(":{}", input.fraction_bits);
    }
    return text + '\n';
}

/// `real_at` gives the right side of a let that stands for a real weight, and otherwise nothing.
template <typename RealAt>
std::string net_text(const Net& net, const RealAt& real_at) {
    std::string text = "satlin 1\n";
    if (!net.inputs.empty()) text += input_line(net);
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        const std::optional<std::string> real = real_at(i);
        text += fmt::format("{} {} = {}\n", real ? "real" : "let", format_name(net.lets[i].name),
                            real ? *real : format_let(net, net.lets[i]));
    }
    for (const auto& [name, form, init] : net.neurons) {
        text += fmt::format("{}' = sat({})\n", format_name(name), format_form(net, form));
    }
    for (const auto& [name, form, init] : net.neurons) {
        if (init == 0) continue;
        text += fmt::format("init {} = {}\n", format_name(name), format_fraction(init));
    }
    if (!net.outputs.empty()) text += "output" + neuron_list(net, net.outputs) + '\n';
    if (net.halt) text += "halt" + neuron_list(net, {*net.halt}) + '\n';
    for (const StackClaim& stack : net.stacks) {
        text += fmt::format("stack {} base {} digits {} in{} = {}\n", format_name(stack.name),
                            stack.base, fmt::join(stack.digits, " "),
                            neuron_list(net, stack.copies), format_form(net, stack.value));
    }
    return text;
}

}  // namespace

std::string format_name(std::string_view name) {
    if (is_bare_name(name)) return std::string(name);
    std::string text = "\"";
    for (const unsigned char c : name) {
        if (c == '"' || c == '\\') text += '\\';
        text += c < ' ' || c == 0x7F ? fmt::format("\\x{:02x}", c) : std::string(1, c);
    }
    return text + '"';
}

std::string format_form(const Net& net, const Form& form) {
    std::string text;
    for (const auto& [source, weight] : form.terms) {
        add_sign(text, weight);
        const Integer numerator = abs(weight.get_num());
        if (numerator != 1) text += numerator.get_str() + '*';
        text += format_name(net.name(source));
        if (weight.get_den() != 1) text += '/' + weight.get_den().get_str();
    }
    if (form.bias != 0 || text.empty()) {
        add_sign(text, form.bias);
        text += format_fraction(abs(form.bias));
    }
    return text;
}

std::string format_let(const Net& net, const Let& let) {
    if (let.operation == Operation::sum) return format_form(net, let.form);
    if (let.is_activation()) {
        return fmt::format(
            "{}({})", let.operation == Operation::clamp ? "sat" : to_string(let.curve.function),
            format_form(net, let.form));
    }
    const std::string left = format_name(net.name(let.left()));
    const std::string right = format_name(net.name(let.right()));
    if (let.operation == Operation::bitwise_and) return fmt::format("and({}, {})", left, right);
    return left + (let.operation == Operation::product ? '*' : '/') + right;
}

std::string write_net_text(const Net& net) {
    return net_text(net, [](std::size_t /*let*/) { return std::nullopt; });
}

std::string write_net_text(const RealNet& net, const std::filesystem::path& folder) {
    return net_text(net.outline(), [&](std::size_t let) -> std::optional<std::string> {
        const std::optional<std::size_t> weight = net.weight_at(let);
        if (!weight) return std::nullopt;
        return format_stream(describe(net.weights()[*weight], folder));
    });
}

}  // namespace satlin
