#include "theory/real/net_patch.hpp"

namespace satlin {

NetPatch::NetPatch(Net net) : net_(std::move(net)) {
    for (const Input& input : net_.inputs) names_.insert(input.name);
    for (const Neuron& neuron : net_.neurons) names_.insert(neuron.name);
    for (const Let& let : net_.lets) names_.insert(let.name);
}

std::string NetPatch::unused(const std::string& wanted) {
    std::string name = wanted;
    for (int n = 2; !names_.insert(name).second; ++n) name = wanted + '_' + std::to_string(n);
    return name;
}

Signal NetPatch::neuron(const std::string& name) {
    net_.neurons.push_back({unused(name)});
    return neuron_signal(net_.neurons.size() - 1);
}

void NetPatch::add(Signal neuron, const Form& form) {
    Form& sum = net_.neurons.at(neuron.index).form;
    sum += form;
    sum.normalise();
}

Signal NetPatch::real_times(RealWeight weight, Signal signal) {
    weight.name = unused(weight.name);
    Form operands = let_signal(net_.lets.size());
    operands.terms.push_back({signal, 1});
    net_.lets.push_back({weight.name});
    net_.lets.push_back(
        {unused(weight.name + '_' + net_.name(signal)), std::move(operands), Operation::product});
    weights_.push_back(std::move(weight));
    return let_signal(net_.lets.size() - 1);
}

void NetPatch::drive_inputs(const std::vector<Signal>& neurons) {
    const std::size_t kept = net_.inputs.size() - neurons.size();
    const auto redirect = [&](Form& form) {
        for (Term& term : form.terms) {
            if (term.source.kind == Signal::Kind::input && term.source.index >= kept)
                term.source = neurons.at(term.source.index - kept);
        }
    };
    for (Neuron& neuron : net_.neurons) {
        redirect(neuron.form);
        neuron.form.normalise();
    }
    for (Let& let : net_.lets) {
        redirect(let.form);
        if (let.operation == Operation::sum) let.form.normalise();
    }
    net_.inputs.resize(kept);
}

}  // namespace satlin
