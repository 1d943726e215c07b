#include "theory/writers/coder.hpp"

#include "satlin/construct/translation.hpp"

namespace satlin::writers {

void Coder::rewind() {
    copy(scratch("unread"), word());
}

void Coder::take_letter(Reg target, const std::vector<Integer>& values) {
    const Reg unread = scratch("unread"), letter = scratch("letter");
    const std::uint32_t bits = index_bits(values.size());
    const Label taken = label();
    copy(target, 0);
    jump_if(Test::zero, unread >> bits, true, taken);
    copy(letter, unread);
    mask(letter, ~(Operand(-1) << bits));
    copy(unread, unread >> bits);
    for (const Integer& value : values) {
        copy(target, value);
        jump_if(Test::zero, letter, true, taken);
        add(letter, -1);
    }
    stop(Stop::out_of_range);
    place(taken);
}

void Coder::negate(Reg target) {
    copy(target, ~target);
    add(target, 1);
}

Coder::Label Coder::here() {
    const Label made = label();
    place(made);
    return made;
}

void Coder::when(Test test, const Operand& operand, bool holds, const Body& body) {
    const Label after = label();
    jump_if(test, operand, !holds, after);
    body();
    place(after);
}

void Coder::repeat(Test test, const Operand& operand, bool holds, const Body& body) {
    const Label again = here();
    when(test, operand, holds, [&] {
        body();
        jump(again);
    });
}

Reg Coder::scratch(const std::string& name) {
    for (const auto& [known, reg] : scratch_)
        if (known == name) return reg;
    return scratch_.emplace_back(name, add_register(name)).second;
}

}  // namespace satlin::writers
