#include "probes.hpp"

#include <array>
#include <bit>

#include "backend/verilog/verilog.hpp"
#include "build.hpp"
#include "ir/datapath/operations.hpp"
#include "satlin/support/error.hpp"

namespace satlin::sim {
namespace {

enum TailProbe : std::uint8_t {
    empty_probe,
    place_probe,
    top_probe,
    pushed_probe,
    covered_probe,
    ram_probe
};
/// The tail's own logic needs all of these, so showing them costs the simulator nothing.
constexpr std::array tail_variables{"empty", "place", "top", "pushed", "covered", "u_ram.words"};

/// Element `index` of an array of numbers of 1, 2 or 4 bytes.
std::uint32_t element(const void* data, std::size_t size, std::size_t index) {
    if (size == 1) return static_cast<const std::uint8_t*>(data)[index];
    if (size == 2) return static_cast<const std::uint16_t*>(data)[index];
    return static_cast<const std::uint32_t*>(data)[index];
}

std::uint32_t number(const Probe& probe) {
    return element(probe.data, probe.size, 0);
}

}  // namespace

Integer number_in(const Probe& probe) {
    // Verilator keeps up to 64 bits in one integer, and more in words of 32, lowest first.
    const std::size_t word = probe.size <= 8 ? probe.size : 4;
    Integer value;
    mpz_import(value.get_mpz_t(), probe.size / word, -1, word, 0, 0, probe.data);
    return value;
}

Probes::Probes(const Datapath& datapath) : datapath_(datapath) {
    const ArrayNames names(datapath, top_module);
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        neurons_.push_back(paths_.size());
        paths_.push_back(names.neurons[i]);
        if (datapath.registers[i].copy) paths_.push_back(names.live_bits[i]);
    }
    for (const std::string& instance : names.tail_instances) {
        tails_.push_back(paths_.size());
        for (const char* variable : tail_variables) paths_.push_back(instance + "." + variable);
    }
    if (!names.fault_bit.empty()) paths_.push_back(names.fault_bit);
}

bool Probes::has_faulted(const Model& model) const {
    return has_quotient(datapath_) && number(model.probe(paths_.size() - 1)) != 0;
}

Integer Probes::read_register(const Model& model, std::size_t neuron) const {
    return number_in(model.probe(neurons_.at(neuron)));
}

bool Probes::is_live(const Model& model, std::size_t neuron) const {
    return datapath_.registers.at(neuron).copy && number(model.probe(neurons_[neuron] + 1)) != 0;
}

DatapathState Probes::read_state(const Model& model) const {
    DatapathState state;
    state.registers.reserve(neurons_.size());
    for (std::size_t i = 0; i < neurons_.size(); ++i) {
        state.registers.push_back(read_register(model, i));
        state.live.push_back(is_live(model, i));
    }
    for (std::size_t t = 0; t < tails_.size(); ++t) state.tails.push_back(read_tail(model, t));
    return state;
}

std::vector<std::uint32_t> Probes::read_tail(const Model& model, std::size_t tail) const {
    const auto probe = [&](TailProbe which) { return model.probe(tails_[tail] + which); };
    const Tail& shape = datapath_.tails[tail];
    if (number(probe(empty_probe)) != 0) return {};
    // `place` is the depth less 2, in more bits than the capacity needs, so all ones is -1.
    const std::size_t place = number(probe(place_probe));
    const std::size_t depth =
        place >= shape.capacity && std::has_single_bit(place + 1) ? 1 : place + 2;
    if (depth > shape.capacity) {
        throw LimitError("the RTL is faulty: stack '{}' has a tail of {} digits, with room for {}",
                         shape.name, depth, shape.capacity);
    }

    const Probe top = probe(top_probe);
    const Probe ram = probe(ram_probe);
    std::vector<std::uint32_t> digits(depth);
    const bool is_paired = stored_bits(shape) == 1;
    for (std::size_t i = 0; i + 1 < depth; ++i) {
        digits[i] =
            is_paired ? element(ram.data, 1, i / 2) >> (i % 2) & 1 : element(ram.data, top.size, i);
    }
    digits.back() = number(top);
    if (depth > 1 && number(probe(pushed_probe)) != 0)
        digits[depth - 2] = number(probe(covered_probe));
    for (std::uint32_t& digit : digits) digit <<= unstored_bits(shape);
    return digits;
}

}  // namespace satlin::sim
