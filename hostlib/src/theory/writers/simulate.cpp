// The program around a tick: it gives the net its word as `put_word` does, or else row by row.

#include "ir/input_grid.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "theory/writers/tick_code.hpp"

namespace satlin::writers {
namespace {

/// Both formats have far fewer instructions than a larger net would need.
constexpr std::size_t max_simulated_terms = 200'000;

/// By letter: a 1, and below it what the data lines carry, with the first tick's lowest.
std::vector<Integer> spelled_letters(const Protocol& protocol, std::size_t bits) {
    std::vector<Integer> values;
    for (const Word& spelling : protocol.spellings) {
        Integer& value = values.emplace_back(1);
        for (std::size_t i = spelling.size(); i-- > 0;) value = (value << bits) + spelling[i];
    }
    return values;
}

void simulate_on_lines(const Subject& subject, const WordLines& lines, Coder& code) {
    TickCode net(subject, code);
    const Reg queue = code.add_register("queue"), control = net.input(lines.control);
    const auto bits = static_cast<Bits>(lines.letter.size());
    const Coder::Label read = code.label(), look = code.label(), present = code.label();
    const std::vector<Integer> letters = spelled_letters(subject.protocol, bits);
    net.start();
    const Coder::Label begin = code.here();
    code.rewind();
    code.copy(control, 1);
    code.take_letter(queue, letters);
    code.jump_if(Test::zero, queue, false, present);
    code.stop(subject.protocol.accepts_empty.value_or(false) ? Stop::accept : Stop::reject);
    code.place(read);
    code.take_letter(queue, letters);
    if (lines.is_cyclic) {
        code.jump_if(Test::zero, queue, true, begin);
    } else {
        code.when(Test::zero, queue, true, [&] { code.copy(control, 0); });
    }
    code.place(present);
    for (Bits bit = 0; bit < bits; ++bit) {
        code.copy(net.input(lines.letter[bit]), queue >> bit);
        code.mask(net.input(lines.letter[bit]), 1);
    }
    if (is_halted(subject.net, subject.net.initial_state())) code.jump(look);
    net.tick();
    code.place(look);
    net.when_high(lines.valid, lines.halts, [&] {
        net.when_high(lines.data, false, [&] { code.stop(Stop::accept); });
        code.stop(Stop::reject);
    });
    if (subject.net.halt && !lines.halts)
        net.when_high(*subject.net.halt, true, [&] { code.stop(Stop::reject); });
    const auto advance = [&] {
        if (lines.is_cyclic) code.copy(control, 0);
        code.copy(queue, queue >> bits);
        code.jump_if(Test::zero, queue >> 1, true, read);
    };
    if (lines.taken) {
        net.when_high(*lines.taken, false, advance);
    } else {
        advance();
    }
    code.jump(present);
}

void simulate_rows(const Subject& subject, Coder& code) {
    TickCode net(subject, code);
    const std::vector<Input>& inputs = subject.net.inputs;
    const Reg bit = code.add_register("bit");
    const Coder::Label done = code.label();
    const auto take_bit = [&] {
        code.take_letter(bit, {2, 3});
        code.jump_if(Test::zero, bit, true, done);
        code.mask(bit, 1);
    };
    const auto refuse = [&] { code.stop(Stop::out_of_range); };
    net.start();
    code.rewind();
    const Coder::Label row = code.here();
    if (subject.net.halt) net.when_high(*subject.net.halt, true, [&] { code.jump(done); });
    if (inputs.empty() && !subject.net.halt) take_bit();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Reg input = net.input(i);
        const Bits width = inputs[i].fraction_bits + 1;
        code.copy(input, 1);
        code.repeat(Test::zero, input >> width, true, [&] {
            take_bit();
            code.copy(input, input << 1);
            code.add(input, bit);
        });
        code.mask(input, ~(Operand(-1) << width));
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const auto [first, last] = input_grid(inputs[i], subject.input_range);
        for (const bool is_upper : {false, true}) {
            if (is_upper ? last == 1 && inputs[i].fraction_bits == 0 : first == 0) continue;
            code.copy(bit, Integer(is_upper ? ~last : -first));
            code.add(bit, net.input(i));
            code.when(Test::negative, bit, !is_upper, refuse);
        }
    }
    net.tick();
    code.jump(row);
    code.place(done);
    net.answer();
}

}  // namespace

Protocol::Protocol(const Net& net, std::vector<std::string> names)
    : lines(word_lines(net)), letters(std::move(names)) {
    const std::size_t count = letters.empty() ? 1U << (lines ? lines->letter.size() : 1) : 0;
    for (std::size_t i = 0; i < count; ++i) letters.push_back(Integer(i).get_str(max_letters));
    for (Symbol letter = 0; letter < letters.size(); ++letter) spellings.push_back({letter});
}

void simulate(const Subject& subject, Coder& coder) {
    const Net& net = subject.net;
    std::size_t terms = net.slots();
    for (const Neuron& neuron : net.neurons) terms += neuron.form.terms.size();
    for (const Let& let : net.lets) terms += let.form.terms.size();
    if (terms > max_simulated_terms)
        throw LimitError("the net may have at most {} signals and weights", max_simulated_terms);
    if (const std::optional<Signal> signal = net.first_non_dyadic()) {
        throw InputError("'{}' is not exact in binary, so it must be rounded; give `error`",
                         net.name(*signal));
    }
    if (const std::optional<WordLines>& lines = subject.protocol.lines)
        return simulate_on_lines(subject, *lines, coder);
    simulate_rows(subject, coder);
}

}  // namespace satlin::writers
