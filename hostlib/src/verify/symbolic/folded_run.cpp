#include "verify/symbolic/folded_run.hpp"

#include <algorithm>

#include "verify/datapath/read_back.hpp"

namespace satlin::symbolic {

std::string folded_tail(std::size_t index) {
    return fmt::format("g_stack[{}].u_tail", index);
}

FoldedRun::FoldedRun(const Design& design, Algebra& algebra)
    : logic(algebra),
      simulator(design.netlist, algebra, design.limits),
      design_(design),
      datapath_(design.datapath) {
    for (std::size_t m = 0; m < design.netlist.memories.size(); ++m) {
        if (design.netlist.memories[m].name.ends_with("u_values.words")) values_.push_back(m);
    }
    disturb();
}

std::string FoldedRun::tail(std::size_t index, std::string_view wire) {
    return fmt::format("u_array.g_stacks.u_stacks.{}.{}", folded_tail(index), wire);
}

void FoldedRun::disturb() {
    force("i_rst", low);
    force("i_write", low);
    for (const char* port :
         {"i_tick", "i_peek", "i_peek_item", "i_peek_index", "i_write_address", "i_write_data"}) {
        force(port, unknown);
    }
    for (const std::string& port : design_.names.input_ports) force(port, unknown);
    disturb_tails();
}

void FoldedRun::disturb_tails() {
    for (std::size_t t = 0; t < datapath_.tails.size(); ++t) {
        for (const char* wire : {"o_top", "full", "o_peek_depth", "o_peek_digit"})
            force(tail(t, wire), unknown);
    }
}

std::vector<FoldedRun::Shown> FoldedRun::wires_of(const Held& held) const {
    std::vector<Shown> wires{{"broken", held.broken}};
    const std::vector<std::size_t>& outputs = datapath_.net().outputs;
    for (std::size_t i = 0; i < outputs.size(); ++i)
        wires.push_back({design_.names.output_ports[i], held.registers[outputs[i]], outputs[i]});
    if (!held.ticks.empty()) wires.push_back({"u_conditions.g_horizon.ticks", held.ticks});
    std::vector<Word> live(datapath_.tails.size());
    for (std::size_t i = 0; i < held.live.size(); ++i) {
        if (const auto& copy = datapath_.registers[i].copy)
            live[copy->tail].push_back(held.live[i]);
    }
    for (std::size_t t = 0; t < live.size(); ++t) {
        live[t].resize(std::max(live[t].size(), design_.shape->copies), low);
        wires.push_back(
            {fmt::format("u_array.g_stacks.u_stacks.g_stack[{}].u_stack.live", t), live[t]});
    }
    return wires;
}

Word FoldedRun::holding(Word word, const Held& held, std::size_t neuron) const {
    const Format& format = design_.shape->value;
    if (std::ssize(word) < format.width) throw checking::Gap("the values' RAM is too narrow");
    const Bits first = datapath_.registers[neuron].format.fraction - format.fraction;
    word.back() = held.live[neuron];
    std::ranges::copy(slice(with_zero_sign(held.registers[neuron]), first, format.width),
                      word.begin());
    return word;
}

void FoldedRun::assume(const Held& held, Bit bank) {
    for (const Shown& shown : wires_of(held))
        simulator.set(design_.array + shown.wire, shown.value);
    for (const std::size_t memory : values_) {
        for (std::size_t i = 0; i < held.registers.size(); ++i) {
            const std::uint64_t address = 2 * i + bank;
            simulator.set_word(memory, address, holding(simulator.word(memory, address), held, i));
        }
    }
}

void FoldedRun::expect(const std::string& wire, const Word& value, Bit care) {
    if (!logic.agree(get(wire), value, care)) throw checking::Gap("{} is wrong {}", wire, when);
}

void FoldedRun::expect(const std::string& wire, Bit value, Bit care) {
    expect(wire, Word{value}, care);
}

void FoldedRun::expect(const Held& held, Bit bank, Bit care, const Word& fits) {
    const auto expect_neuron = [&](const Word& have, const Word& want, std::size_t i) {
        const Bit own = fits.empty() ? high : fits[i];
        // Most are right whatever the other neurons do, which is quicker to see.
        if (logic.agree(have, want, own) || logic.agree(have, want, logic.both(care, own))) return;
        throw checking::Gap("neuron '{}' is wrong {}", datapath_.net().neurons[i].name, when);
    };
    expect("u_array.bank", bank, care);
    for (const std::size_t memory : values_) {
        for (std::size_t i = 0; i < held.registers.size(); ++i) {
            const Word have = simulator.word(memory, 2 * i + bank);
            expect_neuron(have, holding(have, held, i), i);
        }
    }
    for (const auto& [wire, value, neuron] : wires_of(held))
        neuron ? expect_neuron(get(wire), value, *neuron) : expect(wire, value, care);
}

}  // namespace satlin::symbolic
