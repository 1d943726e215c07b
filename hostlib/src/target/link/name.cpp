#include <fmt/format.h>

#include "ir/curve.hpp"
#include "ir/input_grid.hpp"
#include "ir/operations.hpp"
#include "target/link/engine.hpp"

namespace satlin {
namespace {

void add_format(CacheKey& key, const Format& format) {
    key.add(fmt::format("{} {} {}", format.width, format.fraction, format.is_signed));
}

void add_sum(CacheKey& key, const Net& net, const Sum& sum) {
    add_format(key, sum.format);
    if (sum.operation != Operation::sum) {
        key.add(fmt::format("{} {}", to_string(sum.operation), static_cast<int>(sum.low_bits)));
        add_format(key, sum.result);
    }
    if (sum.table) key.add(fmt::format("{}", fmt::join(sum.table->coefficients, " ")));
    key.add(fmt::format("{} {}", sum.constant.get_str(16), sum.constant_shift));
    for (const Addend& addend : sum.addends) {
        key.add(fmt::format("{} {} {}", net.slot(addend.source), addend.multiplier.get_str(16),
                            addend.shift));
    }
}

void add_register(CacheKey& key, const Net& net, const Register& neuron) {
    add_format(key, neuron.format);
    add_sum(key, net, neuron.sum);
    key.add(fmt::format("{} {}", static_cast<int>(neuron.low_bits), neuron.init.get_str(16)));
    if (const std::optional<Copy>& copy = neuron.copy) {
        key.add(fmt::format("{} {} {} {} {}", copy->tail, static_cast<int>(copy->move),
                            copy->restarts, copy->initially_live, fmt::join(copy->feeders, " ")));
    }
}

}  // namespace

std::uint32_t link_name(CacheKey key) {
    key.add(std::to_string(link::version));
    return std::max<std::uint32_t>(1, std::stoul(key.digest().substr(0, 8), nullptr, 16));
}

std::uint32_t net_name(const Datapath& datapath) {
    const Net& net = datapath.net();
    CacheKey key;
    key.add(
        fmt::format("{} {}", net.halt.value_or(net.neurons.size()), fmt::join(net.outputs, " ")));
    for (const Input& input : net.inputs) {
        const auto [first, last] = input_grid(input, datapath.plan->input_range);
        key.add(fmt::format("{} {}", first, last));
    }
    if (const auto horizon = datapath.plan->horizon()) key.add(fmt::format("horizon {}", *horizon));
    for (const Format& format : datapath.inputs) add_format(key, format);
    for (const Sum& sum : datapath.lets) add_sum(key, net, sum);
    for (const Register& neuron : datapath.registers) add_register(key, net, neuron);
    for (const Tail& tail : datapath.tails) {
        key.add(fmt::format("{} {} {} {}", tail.digit_bits, tail.zero_bits, tail.capacity,
                            fmt::join(tail.init, " ")));
    }
    return link_name(std::move(key));
}

}  // namespace satlin
