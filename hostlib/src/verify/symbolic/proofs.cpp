#include "verify/symbolic/proofs.hpp"

#include <algorithm>

#include "verify/datapath/read_back.hpp"
#include "verify/symbolic/simulator.hpp"
#include "verify/symbolic/sums.hpp"

namespace satlin::symbolic {
namespace {

/// The ports that the core and the array share, with their widths.
std::map<std::string, Bits> shared_ports(const Design& design) {
    const Datapath& datapath = design.datapath;
    std::map<std::string, Bits> ports{
        {"i_clk", 1},        {"i_rst", 1},          {"o_loading", 1},
        {"o_halted", 1},     {"o_out_of_space", 1}, {"i_peek", 1},
        {"i_peek_item", 32}, {"i_peek_index", 32},  {"o_peek_data", 32}};
    if (design.shape != nullptr)
        ports.insert(
            {{"o_busy", 1}, {"i_write", 1}, {"i_write_address", 32}, {"i_write_data", 16}});
    if (!design.names.fault_port.empty()) ports[design.names.fault_port] = 1;
    for (std::size_t i = 0; i < datapath.inputs.size(); ++i)
        ports[design.names.input_ports[i]] = datapath.inputs[i].width;
    for (std::size_t i = 0; i < datapath.net().outputs.size(); ++i)
        ports[design.names.output_ports[i]] =
            datapath.registers[datapath.net().outputs[i]].format.width;
    return ports;
}

}  // namespace

void prove_core(const Design& design) {
    const Netlist& netlist = design.netlist;
    const auto require_port = [&](const std::string& name, Bits width) {
        const auto port = netlist.port_is_input.find(name);
        if (port != netlist.port_is_input.end() && port->second == name.starts_with("i_") &&
            std::ssize(netlist.wire(name)) == width) {
            return;
        }
        throw InputError(
            "the core has no port {} of {} bits, so it was edited, or emitted from another source "
            "or with other options",
            name, width);
    };
    for (const char* name : {"i_in_valid", "o_in_ready", "o_out_valid", "i_out_ready"})
        require_port(name, 1);
    for (const auto& [name, width] : shared_ports(design)) {
        require_port(name, width);
        if (netlist.wire(name) != netlist.wire(design.array + name))
            throw checking::Gap("the core's {} is not the array's", name);
    }

    Algebra logic;
    Simulator core(netlist, logic, design.limits);
    const auto vary = [&](const std::string& wire) {
        const Bit value = logic.variable();
        core.force(wire, value);
        return value;
    };
    const auto expect = [&](const std::string& wire, Bit value) {
        if (!logic.agree(core.get(wire), {value}))
            throw checking::Gap("the core's handshake has the wrong {}", wire);
    };
    const Bit runs = logic.invert(vary("i_rst"));
    const Bit offered = vary("i_in_valid");
    const Bit wanted = vary("i_out_ready");
    const Bit ready = vary(design.array + "o_ready");
    const Bit refused = vary("o_out_of_space");
    const Bit busy = design.shape != nullptr ? vary("o_busy") : low;
    // A word went in, and its result has not come out.
    const Bit owed = logic.variable();
    core.set("u_port.owed", owed);
    const Bit valid = logic.choose(logic.either(busy, refused), low, logic.both(owed, runs));
    const Bit has_room = logic.choose(owed, logic.both(valid, wanted), high);
    const Bit accepts = logic.both(runs, logic.both(has_room, ready));
    expect("o_out_valid", valid);
    expect("o_in_ready", accepts);
    expect(design.array + "i_tick", logic.both(has_room, offered));
    core.clock();
    expect("u_port.owed", logic.choose(has_room, logic.both(accepts, offered), runs));
}

std::vector<SumWire> prove_sums(const Design& design) {
    const Datapath& datapath = design.datapath;
    Algebra algebra;
    Simulator array(design.netlist, algebra, design.limits);
    std::vector<Word> inputs, registers;
    for (std::size_t i = 0; i < datapath.inputs.size(); ++i) {
        array.set(design.array + design.names.input_ports[i],
                  inputs.emplace_back(algebra.variables(datapath.inputs[i].width)));
    }
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        array.set(design.array + design.names.neurons[i],
                  registers.emplace_back(algebra.variables(datapath.registers[i].format.width)));
    }
    const std::vector<Word> sums =
        register_sums(algebra, datapath, inputs, registers, Rounding::adds_half);
    Identifiers identifiers = design.names.identifiers;
    std::vector<SumWire> wires;
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const std::string name = identifiers.claim("sum_" + design.names.neurons[i]);
        const auto wire = design.netlist.wires.find(design.array + name);
        if (wire == design.netlist.wires.end() ||
            !algebra.agree(array.get(wire->first),
                           slice(sums[i], 0, datapath.registers[i].sum.format.width))) {
            throw checking::Gap("{} is not the Datapath's sum", name);
        }
        const auto is_driven = [&](std::uint32_t net) { return design.netlist.is_driven[net]; };
        wires.push_back({name, std::ranges::any_of(wire->second, is_driven)});
    }
    return wires;
}

}  // namespace satlin::symbolic
