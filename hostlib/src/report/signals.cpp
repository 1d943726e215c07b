// The table of inputs, neurons and lets: a list for each column, by Net::slot.

#include <algorithm>

#include "analysis/describe.hpp"
#include "report/sections.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/model/translate.hpp"

namespace satlin::page {
namespace {

/// For all equations together. Each gets an equal share, so only a large, dense net's are cut.
constexpr std::size_t terms_written = 120'000;
constexpr std::size_t fewest_terms = 8;
constexpr std::size_t longest_term = 200;

class SignalTable {
public:
    explicit SignalTable(const Net& net) : net_(net) {
        std::vector<std::size_t> sizes;
        for (const Neuron& neuron : net.neurons) sizes.push_back(neuron.form.terms.size());
        for (const Let& let : net.lets) sizes.push_back(let.form.terms.size());
        std::ranges::sort(sizes);
        // What the short equations leave over goes to the long ones.
        std::size_t left = terms_written;
        for (std::size_t i = 0; i < sizes.size(); ++i) {
            most_terms_ = std::max(left / (sizes.size() - i), fewest_terms);
            if (sizes[i] > most_terms_) break;
            left -= std::min(left, sizes[i]);
        }
    }

    void add(const std::string& name, const Form& form, const std::string& equation, Bits bits,
             Bits fraction, Bits built, const std::string& why) {
        json reads = json::array();
        for (const Term& term : shown(form).terms) reads.push_back(net_.slot(term.source));
        columns_["name"].push_back(name);
        columns_["reads"].push_back(std::move(reads));
        columns_["equation"].push_back(equation);
        columns_["bits"].push_back(bits);
        columns_["fraction"].push_back(fraction);
        columns_["built"].push_back(built);
        columns_["why"].push_back(why);
    }

    std::string text_of(const Form& form) const {
        const Form start = shown(form);
        std::string text = format_form(net_, start);
        const std::size_t longest = longest_term * (start.terms.size() + 1);
        if (start.terms.size() == form.terms.size() && text.size() <= longest) return text;
        text.resize(std::min(text.size(), longest));
        return fmt::format("{} … [{} terms in all]", text, form.terms.size());
    }

    json columns() && { return std::move(columns_); }

private:
    Form shown(const Form& form) const {
        if (form.terms.size() <= most_terms_) return form;
        Form start;
        start.terms.assign(form.terms.begin(), form.terms.begin() + most_terms_);
        return start;
    }

    const Net& net_;
    std::size_t most_terms_ = fewest_terms;
    json columns_;
};

}  // namespace

json signals_section(const Study& study) {
    const Plan& plan = study.plan;
    const Net& net = plan.net;
    const Datapath& built = study.subject.datapath;
    SignalTable table(net);
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const Format& format = built.inputs[i];
        table.add(net.inputs[i].name, {}, "", format.width, format.fraction, format.width,
                  format.fraction == 0 ? "a binary line" : "the input's grid");
    }
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        const auto& [name, form, init] = net.neurons[i];
        const NeuronPlan& neuron = plan.neurons[i];
        const std::string growth = neuron.growth == Growth::none ? "" : "; " + growth_text(neuron);
        table.add(name, form, fmt::format("sat({})", table.text_of(form)), neuron.bits(),
                  neuron.fraction_bits, built.registers[i].format.width,
                  reason_text(neuron) + growth);
    }
    const std::vector<Sum> full = built.tails.empty() ? built.lets : lower(plan, Layout::flat).lets;
    for (std::size_t i = 0; i < net.lets.size(); ++i) {
        const Let& let = net.lets[i];
        const auto quotient = plan.lets.find(i);
        table.add(
            let.name, let.form,
            let.operation == Operation::sum ? table.text_of(let.form) : format_let(net, let),
            full[i].format.width, full[i].format.fraction, built.lets[i].format.width,
            quotient != plan.lets.end() ? quotient->second.reason : "holds any value of its terms");
    }
    json columns = std::move(table).columns();
    columns["outputs"] = study.outputs();
    if (const ModelNet* model = study.model_net()) {
        for (const auto* scalings : {&model->ports.inputs, &model->neurons}) {
            for (const Scaling& own : *scalings)
                columns["units"].push_back({own.offset.get_d(), own.scale.get_d()});
        }
    }
    return columns;
}

}  // namespace satlin::page
