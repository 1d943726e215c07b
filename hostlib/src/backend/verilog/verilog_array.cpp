#include <sstream>

#include "backend/verilog/verilog_ports.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

void check_tail(const Tail& tail) {
    verilog::check_capacity(tail);
    const Bits bits = static_cast<Bits>(tail.init.size()) * stored_bits(tail);
    if (bits > max_vector_bits) {
        throw LimitError("stack '{}' starts with {} bits, and the parallel array's limit is {}",
                         tail.name, bits, max_vector_bits);
    }
}

/// The names that a net's own must not take: the library's modules, the fixed ports, and the wires
/// that share a module with the neurons.
Identifiers fixed_names() {
    Identifiers names;
    std::istringstream words(
        "satlin_conditions u_conditions breaks broken satlin_flash_loader "
        "satlin_folded_cursor satlin_folded_values satlin_folded_total satlin_folded_curves "
        "satlin_folded_stacks satlin_multiplier satlin_delay "
        "satlin_control satlin_neuron satlin_stack_neuron satlin_tail satlin_tail_loader "
        "satlin_tail_ram satlin_folded_array satlin_folded_control satlin_folded_lanes "
        "satlin_folded_stack satlin_word_port satlin_spi_port i_clk i_rst i_tick o_ready o_loading "
        "o_halted o_out_of_space i_peek i_peek_item i_peek_index o_peek_data o_busy i_write "
        "i_write_address i_write_data i_in_valid o_in_ready o_out_valid i_out_ready u_control take "
        "unused satlin_divider satlin_curve satlin_axis_port satlin_skid_buffer");
    for (std::string word; words >> word;) names.claim(word);
    return names;
}

}  // namespace

ArraySize array_size(const Datapath& datapath) {
    ArraySize size;
    const auto count = [&](const Sum& sum, Signal signal) {
        if (sum.format.width > max_vector_bits) {
            throw LimitError(
                "'{}' needs a sum of {} bits, and the parallel array's limit is {}; ask for fewer "
                "cells or ticks, or allow an error",
                datapath.net().name(signal), sum.format.width, max_vector_bits);
        }
        if (sum.operation == Operation::product || sum.operation == Operation::quotient) {
            const auto width = [&](const Addend& operand) {
                return std::min(datapath.format(operand.source).width + operand.shift,
                                max_adder_bits);
            };
            size.adder_bits += width(sum.addends.front()) * width(sum.addends.back());
            size.adder_bits = std::min(size.adder_bits, Bits{1} << 60);
        }
        if (sum.table)
            size.adder_bits += sum.table->degree * sum.table->offset_bits * sum.table->fraction;
        size.addends += sum.addends.size() + 1;
        size.adder_bits += static_cast<Bits>(sum.addends.size() + 1) * sum.format.width;
    };
    for (std::size_t i = 0; i < datapath.lets.size(); ++i) count(datapath.lets[i], let_signal(i));
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        count(datapath.registers[i].sum, neuron_signal(i));
    }
    for (const Tail& tail : datapath.tails) check_tail(tail);
    if (size.addends > max_array_addends) {
        throw LimitError("the net has {} weights and biases, and the parallel array's limit is {}",
                         size.addends, max_array_addends);
    }
    if (size.adder_bits > max_adder_bits) {
        throw LimitError(
            "the net needs {} bits of adders, and the parallel array's limit is {}; ask for fewer "
            "cells or ticks, or allow an error",
            size.adder_bits, max_adder_bits);
    }
    return size;
}

ArrayNames::ArrayNames(const Datapath& datapath, const std::string& name)
    : identifiers(fixed_names()), module(identifiers.claim(name)) {
    const Net& net = datapath.net();
    const auto claim_all = [&](const auto& items, const std::string& prefix) {
        std::vector<std::string> claimed;
        claimed.reserve(items.size());
        for (const auto& item : items) claimed.push_back(identifiers.claim(prefix + item.name));
        return claimed;
    };
    // Ports choose first, since other designs depend on their names.
    if (has_quotient(datapath)) fault_port = identifiers.claim("o_zero_denominator");
    input_ports = claim_all(net.inputs, "i_");
    for (const std::size_t neuron : net.outputs) {
        output_ports.push_back(identifiers.claim("o_" + net.neurons[neuron].name));
    }
    neurons = claim_all(net.neurons, "");
    lets = claim_all(net.lets, "");
    for (std::size_t i = 0; i < neurons.size(); ++i) {
        live_bits.push_back(datapath.registers[i].copy ? identifiers.claim("live_" + neurons[i])
                                                       : "");
    }
    if (!fault_port.empty()) fault_bit = identifiers.claim("has_faulted");
    tail_instances = claim_all(datapath.tails, "u_tail_");
    for (const CurveTable* table : tables_of(datapath)) {
        curve_modules[table] =
            identifiers.claim(fmt::format("{}_{}", module, to_string(table->curve.function)));
    }
}

const std::string& ArrayNames::of(Signal signal) const {
    if (signal.kind == Signal::Kind::input) return input_ports[signal.index];
    return (signal.kind == Signal::Kind::neuron ? neurons : lets)[signal.index];
}

}  // namespace satlin
