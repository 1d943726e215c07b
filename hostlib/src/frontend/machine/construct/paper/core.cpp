#include "frontend/machine/construct/paper/core.hpp"

#include <fmt/core.h>

namespace satlin::paper {

void claim_stacks(const Site& site, const Core& core) {
    for (std::size_t i = 0; i < core.copies.size(); ++i) {
        site.net.stack(fmt::format("stack{}", i + 1), site.code.base,
                       {site.code.zero, site.code.one}, core.copies[i], sum(core.copies[i]));
    }
}

Form sum(std::span<const Signal> signals) {
    Form total;
    for (const Signal signal : signals) total += signal;
    return total;
}

std::string sub_stack_name(std::string_view letter, std::size_t stack, std::size_t op) {
    constexpr PerOp<std::string_view> names{"keep", "push0", "push1", "pop"};
    return fmt::format("{}{}_{}", letter, stack + 1, names.at(op));
}

std::string detector_name(const Product& product) {
    std::string name = fmt::format("d{}", product.state);
    for (std::size_t i = 0; i < product.readings.size(); ++i) {
        if (product.readings[i] == Reading::none) continue;
        name += fmt::format("_{}{}", product.readings[i] == Reading::top ? 't' : 'e', i + 1);
    }
    return product.guess ? name + "_guess" : name;
}

std::map<Product, Form> add_detectors(const Site& site, const Control& control,
                                      const std::vector<Signal>& states,
                                      const std::vector<Form>& nonempty,
                                      const std::vector<Form>& tops) {
    std::map<Product, Form> detectors;
    for (const Product& product : control.products()) {
        Form all = states[product.state];
        for (std::size_t i = 0; i < product.readings.size(); ++i) {
            if (product.readings[i] == Reading::nonempty) all += nonempty[i] - 1;
            if (product.readings[i] == Reading::top) all += tops[i] - 1;
        }
        if (product.guess && site.guess) all += *site.guess - 1;
        detectors.emplace_hint(detectors.end(), product,
                               site.net.neuron(detector_name(product), sat(std::move(all))));
    }
    return detectors;
}

}  // namespace satlin::paper
