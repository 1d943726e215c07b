#include "satlin/vector/compile.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "satlin/support/error.hpp"
#include "theory/vector/shifter.hpp"

namespace satlin {
namespace {

/// Builds a processor with a one-hot program counter, whose neurons are called places. They select
/// two operands from the registers, the operation, and the register that takes the result.
/// Selecting is a product with one bit. With p = 2^-s, the constant c is the word cp.
class VectorCompiler {
public:
    VectorCompiler(const VectorProgram& program, const Integer& input, Bits bits)
        : program_(program), bits_(bits), shifter_(circuit_, bits) {
        for (const std::string& name : program.registers) {
            const Rational word = registers_.empty() ? scaled(input, -bits) : 0;
            registers_.push_back(circuit_.word_neuron("reg." + name, word));
        }
        for (std::size_t i = 0; i < program.instructions.size(); ++i) {
            places_.push_back(circuit_.net.neuron(fmt::format("at.{}", i)));
            doing_[program.instructions[i].op] += places_.back();
        }
        places_.push_back(circuit_.net.neuron("at.end"));
    }

    VectorNet compile() && {
        NetBuilder& net = circuit_.net;
        const Signal overflow = net.neuron("overflow");
        const Form left = read_operand("left", &VectorInstruction::left);
        const Form right = read_operand("right", &VectorInstruction::right);
        const Shifter::Reply shift =
            shifter_.connect({doing("shift.left", {VectorOp::shift_left}),
                              doing("shift.right", {VectorOp::shift_right}), left, right},
                             overflow);
        const Form cannot_start = constant_is_too_long();
        const Form ends = sequence(shifter_.starts() - cannot_start, left, shift.waits);
        write_result(logic(left, right) + shift.result, shift.waits);

        const Form overflows = overflow + cannot_start + shift.spills;
        net.update(overflow, sat(overflows));
        net.halt(net.neuron("halt", sat(ends + overflows)));
        net.output(registers_.front());
        net.output(overflow);
        return {.net = std::move(net).build(),
                .bits = bits_,
                .registers = indices(registers_),
                .places = indices(places_),
                .busy = shifter_.busy().index,
                .overflow = overflow.index};
    }

private:
    static std::vector<std::size_t> indices(const std::vector<Signal>& neurons) {
        std::vector<std::size_t> result(neurons.size());
        std::ranges::transform(neurons, result.begin(), &Signal::index);
        return result;
    }

    /// The bit that says that the current instruction is one of these.
    Form doing(const std::string& name, std::initializer_list<VectorOp> ops) {
        Form places;
        for (const VectorOp op : ops) places += doing_[op];
        return circuit_.any(name, std::move(places));
    }

    Form read_operand(const std::string& name, VectorOperand VectorInstruction::*which) {
        std::vector<Form> readers(registers_.size());
        Form constant;
        for (std::size_t i = 0; i < program_.instructions.size(); ++i) {
            const VectorOperand& operand = program_.instructions[i].*which;
            if (operand.source) {
                readers[*operand.source] += places_[i];
            } else {
                constant += Rational(operand.constant) * places_[i];
            }
        }
        Form word = circuit_.times(name + ".constant", constant, shifter_.unit());
        for (std::size_t r = 0; r < registers_.size(); ++r) {
            const std::string& source = program_.registers[r];
            const Form reads = circuit_.any(fmt::format("{}.reads.{}", name, source), readers[r]);
            word += circuit_.times(fmt::format("{}.from.{}", name, source), reads, registers_[r]);
            word -= reads / 2;
        }
        return circuit_.sum(name, std::move(word));
    }

    /// With m = x and y, x xor y is x + y - 2m, and x or y is that plus m.
    Form logic(const Form& left, const Form& right) {
        using enum VectorOp;
        const Form takes_shared = doing("logic.takes_shared", {bitwise_and, bitwise_or});
        const Form takes_differing = doing("logic.takes_differing", {bitwise_xor, bitwise_or});
        const Form common = circuit_.both("logic.and", left, right);
        Form word = circuit_.times("logic.shared", takes_shared, common);
        word += circuit_.times("logic.differing", takes_differing, left + right - 2 * common);
        return word;
    }

    void write_result(const Form& word, const Form& waits) {
        const Form result = circuit_.sum("result", word + ratio(1, 2));
        std::vector<Form> writers(registers_.size());
        for (std::size_t i = 0; i < program_.instructions.size(); ++i) {
            const VectorInstruction& instruction = program_.instructions[i];
            if (!instruction.is_jump()) writers[instruction.target] += places_[i];
        }
        const Form is_ready = circuit_.sum("result.is_ready", 1 - waits);
        for (std::size_t r = 0; r < registers_.size(); ++r) {
            const std::string& name = program_.registers[r];
            const Form writes = circuit_.both("writes." + name, writers[r], is_ready);
            const Form change = circuit_.times("change." + name, writes, result - registers_[r]);
            circuit_.net.update(registers_[r], sat(registers_[r] + change));
        }
    }

    /// Constants of n bits fit if 2^-s <= 2^-n. The net tests that once, as it starts.
    Form constant_is_too_long() {
        const Form room = scaled(1, -program_.constant_bits()) - shifter_.power();
        return circuit_.both("setup.fails", shifter_.starts(),
                             circuit_.negative("setup.too_short", room));
    }

    /// Advances the program counter, and returns the bit that says that the program is ending. A
    /// word x is zero just if x - p is negative and x is not.
    Form sequence(const Form& starts, const Form& tested, const Form& waits) {
        Form is_zero = circuit_.negative("test.not_positive", tested - shifter_.unit());
        is_zero -= circuit_.negative("test.negative", tested);
        is_zero = circuit_.any("test.is_zero", is_zero);

        std::vector<Form> arrivals(places_.size());
        arrivals.front() = starts;
        arrivals.back() += places_.back();
        for (std::size_t i = 0; i < program_.instructions.size(); ++i) {
            const VectorInstruction& instruction = program_.instructions[i];
            Form turns;
            if (instruction.is_shift()) {
                turns = circuit_.both(fmt::format("stays.{}", i), places_[i], waits);
                arrivals[i] += turns;
            } else if (instruction.is_jump()) {
                const bool on_zero = instruction.op == VectorOp::jump_if_zero;
                const Form zero = circuit_.both(fmt::format("zero.{}", i), places_[i], is_zero);
                turns = on_zero ? zero : places_[i] - zero;
                arrivals[instruction.target] += turns;
            }
            arrivals[i + 1] += places_[i] - turns;
        }
        for (std::size_t i = 0; i < places_.size(); ++i) {
            circuit_.net.update(places_[i], sat(arrivals[i]));
        }
        return arrivals.back();
    }

    const VectorProgram& program_;
    Bits bits_;
    VectorCircuit circuit_;
    Shifter shifter_;
    std::vector<Signal> registers_;
    std::vector<Signal> places_;
    /// The sum of the places that have each operation.
    std::map<VectorOp, Form> doing_;
};

}  // namespace

std::uint64_t VectorNet::setup_ticks() const {
    return std::bit_width(static_cast<std::uint64_t>(bits));
}

VectorState VectorNet::decode(const Engine& engine) const {
    const State values = engine.state();
    VectorState state;
    const auto place = std::ranges::find_if(places, [&](std::size_t n) { return values[n] == 1; });
    if (place != places.end()) state.next = place - places.begin();
    for (const std::size_t neuron : registers) {
        state.registers.push_back(floor(scaled(values[neuron] - ratio(1, 2), bits)));
    }
    return state;
}

VectorNet compile_vector(const VectorProgram& program, const Integer& input, Bits bits) {
    program.validate();
    if (bits < 2 || !std::has_single_bit(static_cast<std::uint64_t>(bits))) {
        throw InputError("a register's bits must be a power of two, from 2 up, not {}", bits);
    }
    program.require_room(bits);
    if (register_bits(input) > bits) {
        throw LimitError("the input takes {} bits with its sign, and the registers have {}",
                         register_bits(input), bits);
    }
    return VectorCompiler(program, input, bits).compile();
}

Bits starting_bits(const VectorProgram& program, const Integer& input) {
    const Bits least = std::max({Bits{16}, register_bits(input), program.constant_bits()});
    return static_cast<Bits>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

}  // namespace satlin
