#include "verify/symbolic/netlist.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "satlin/support/error.hpp"

namespace satlin::symbolic {
namespace {

using nlohmann::json;

Bit bit_of(char digit) {
    return digit == '0' ? low : digit == '1' ? high : unknown;
}

/// Yosys numbers its nets from 2.
Nets nets_of(const json& bits) {
    Nets nets;
    for (const json& bit : bits) {
        nets.push_back(bit.is_string() ? bit_of(bit.get_ref<const std::string&>().at(0))
                                       : bit.get<std::uint32_t>() + 1);
    }
    return nets;
}

/// One of Yosys's cells.
class CellText {
public:
    explicit CellText(const json& cell) : cell_(cell) {}

    Nets pins(const char* name) const {
        const json& all = cell_.at("connections");
        return all.contains(name) ? nets_of(all.at(name)) : Nets{};
    }
    /// Binary, with the highest bit first.
    std::string text(const char* name) const { return cell_.at("parameters").value(name, "0"); }
    std::uint64_t number(const char* name) const {
        return std::stoull("0" + text(name), nullptr, 2);
    }
    bool has_only(const char* name, char digit) const {
        return text(name).find_first_not_of(digit) == std::string::npos;
    }
    std::string place() const {
        const std::string all = cell_.at("attributes").value("src", "the RTL");
        std::string last = all.substr(all.rfind('|') + 1);
        if (last.starts_with("rtl/")) last.erase(0, last.find('/') + 1);
        return last.substr(0, last.find('.', last.find(':')));
    }

private:
    const json& cell_;
};

void add_memory(Netlist& netlist, const CellText& cell) {
    Netlist::Memory memory{cell.text("MEMID").substr(1), static_cast<Bits>(cell.number("WIDTH")),
                           cell.number("OFFSET"), cell.number("SIZE"),
                           std::make_shared<Contents>()};
    const std::string digits = cell.text("INIT");
    for (std::size_t k = 0; k < digits.size(); ++k) {
        const Bit bit = bit_of(digits[digits.size() - 1 - k]);
        if (bit == unknown) continue;
        memory.at_power_on->try_emplace(memory.first + k / memory.width, memory.width, unknown)
            .first->second[k % memory.width] = bit;
    }
    const auto part = [&](const char* pins, std::uint64_t port, std::uint64_t width) {
        return slice(cell.pins(pins), static_cast<Bits>(port * width), static_cast<Bits>(width));
    };
    const std::uint64_t address_bits = cell.number("ABITS");
    for (std::uint64_t i = 0; i < cell.number("WR_PORTS"); ++i) {
        memory.writes.push_back({part("WR_ADDR", i, address_bits), part("WR_DATA", i, memory.width),
                                 part("WR_EN", i, memory.width)});
    }
    for (std::uint64_t i = 0; i < cell.number("RD_PORTS"); ++i) {
        netlist.cells.push_back({.type = "read",
                                 .a = part("RD_ADDR", i, address_bits),
                                 .output = part("RD_DATA", i, memory.width),
                                 .memory = netlist.memories.size()});
    }
    netlist.memories.push_back(std::move(memory));
}

void add_cell(Netlist& netlist, const json& entry) {
    const CellText cell(entry);
    const std::string type = entry.at("type");
    const auto is_clock = [&](const char* pins) {
        return std::ranges::all_of(cell.pins(pins),
                                   [&](auto net) { return Nets{net} == netlist.wire("i_clk"); });
    };
    const auto append = [](Nets& nets, const Nets& more) {
        nets.insert(nets.end(), more.begin(), more.end());
    };
    if (type == "$dff" && is_clock("CLK") && cell.number("CLK_POLARITY") == 1) {
        append(netlist.next, cell.pins("D"));
        append(netlist.state, cell.pins("Q"));
    } else if (type == "$mem_v2" && is_clock("WR_CLK") && cell.has_only("RD_CLK_ENABLE", '0') &&
               (cell.number("WR_PORTS") == 0 ||
                (cell.has_only("WR_CLK_ENABLE", '1') && cell.has_only("WR_CLK_POLARITY", '1')))) {
        add_memory(netlist, cell);
    } else if (type.starts_with('$') && !cell.pins("Y").empty()) {
        netlist.cells.push_back({type, cell.pins("A"), cell.pins("B"), cell.pins("S"),
                                 cell.pins("Y"), cell.number("A_SIGNED") != 0,
                                 cell.number("B_SIGNED") != 0});
    } else if (type != "$scopeinfo") {
        throw InputError("{}: this is neither logic nor a register on the rising edge of i_clk",
                         cell.place());
    }
}

void list_readers(Netlist& netlist, std::size_t count) {
    netlist.readers.assign(count, {});
    for (std::uint32_t i = 0; i < netlist.cells.size(); ++i) {
        const Netlist::Cell& cell = netlist.cells[i];
        for (const Nets* pins : {&cell.a, &cell.b, &cell.select}) {
            for (const std::uint32_t net : *pins) {
                std::vector<std::uint32_t>& readers = netlist.readers.at(net);
                if (readers.empty() || readers.back() != i) readers.push_back(i);
            }
        }
    }
}

void put_in_order(Netlist& netlist) {
    std::vector<std::size_t> waits(netlist.cells.size()), order;
    const auto for_readers = [&](std::size_t cell, const auto& visit) {
        for (const std::uint32_t net : netlist.cells[cell].output)
            std::ranges::for_each(netlist.readers[net], visit);
    };
    for (std::size_t i = 0; i < waits.size(); ++i) for_readers(i, [&](auto k) { ++waits[k]; });
    for (std::size_t i = 0; i < waits.size(); ++i) {
        if (waits[i] == 0) order.push_back(i);
    }
    std::vector<Netlist::Cell> sorted;
    for (std::size_t at = 0; at < order.size(); ++at) {
        for_readers(order[at], [&](auto k) {
            if (--waits[k] == 0) order.push_back(k);
        });
        sorted.push_back(std::move(netlist.cells[order[at]]));
    }
    if (sorted.size() != waits.size())
        throw InputError("the RTL has a loop with no register in it");
    netlist.cells = std::move(sorted);
}

/// Verilog works out many sums in more bits than it keeps. Those that are dropped may be anything,
/// and would hide what the others are.
void drop_unread_bits(Netlist& netlist) {
    std::vector<bool> is_read(netlist.readers.size());
    const auto mark = [&](const Nets& nets) {
        for (const std::uint32_t net : nets) is_read[net] = true;
    };
    mark(netlist.next);
    for (const auto& [name, nets] : netlist.wires) mark(nets);
    for (const Netlist::Memory& memory : netlist.memories) {
        for (const auto& [address, data, enable] : memory.writes)
            for (const Nets* pins : {&address, &data, &enable}) mark(*pins);
    }
    for (auto cell = netlist.cells.rbegin(); cell != netlist.cells.rend(); ++cell) {
        Nets& output = cell->output;
        const std::string& type = cell->type;
        if (type == "$mux" || type == "$add" || type == "$sub" || type == "$mul" ||
            type == "$neg") {
            while (output.size() > 1 && !is_read[output.back()]) output.pop_back();
            for (Nets* pins : {&cell->a, &cell->b})
                pins->resize(std::min(pins->size(), output.size()));
        }
        for (const Nets* pins : {&cell->a, &cell->b, &cell->select}) mark(*pins);
    }
}

}  // namespace

Netlist::Netlist(const std::filesystem::path& file, const std::string& module) {
    const json design = json::parse(std::ifstream(file), nullptr, false);
    if (design.is_discarded()) throw LimitError("cannot read the netlist that Yosys wrote");
    const json& top = design.at("modules").at(module);
    std::size_t count = unknown + 1;
    for (const auto& [name, entry] : top.at("netnames").items()) {
        Nets nets = nets_of(entry.at("bits"));
        for (const std::size_t net : nets) count = std::max(count, net + 1);
        if (!name.starts_with('$')) wires[name] = std::move(nets);
    }
    for (const json& cell : top.at("cells")) add_cell(*this, cell);

    std::vector<bool> has_driver(count);
    const auto drive = [&](const Nets& nets) {
        for (const std::uint32_t net : nets) {
            if (net <= unknown || has_driver.at(net))
                throw InputError("a wire of the RTL has two drivers");
            has_driver[net] = true;
        }
    };
    for (const Cell& cell : cells) drive(cell.output);
    is_driven = has_driver;
    drive(state);
    for (const auto& [name, port] : top.at("ports").items()) {
        port_is_input[name] = port.at("direction") != "output";
        if (port_is_input[name]) drive(nets_of(port.at("bits")));
    }
    list_readers(*this, count);
    put_in_order(*this);
    drop_unread_bits(*this);
    list_readers(*this, count);
}

const Nets& Netlist::wire(const std::string& name) const {
    const auto found = wires.find(name);
    if (found != wires.end()) return found->second;
    throw InputError("the RTL has no wire {}, so it was renamed or emitted with other options",
                     name);
}

}  // namespace satlin::symbolic
