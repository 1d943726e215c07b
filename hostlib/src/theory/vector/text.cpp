#include "satlin/vector/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "frontend/machine/files/head_columns.hpp"
#include "frontend/text/lexer.hpp"
#include "frontend/text/number_budget.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/construct/translation.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_vector_text_bytes = 16 << 20;

constexpr std::array<std::string_view, 8> vector_keywords{"and", "or", "xor",  "not",
                                                          "if",  "go", "goto", "halt"};

/// The rest of 0xff or 0b101, which the lexer gives as the number 0 and a word.
Integer parse_prefixed(std::string_view word) {
    std::string digits(word.substr(1));
    std::erase(digits, '_');
    Integer value;
    const int base = word[0] == 'x' ? 16 : 2;
    if ((word[0] != 'x' && word[0] != 'b') || value.set_str(digits, base) != 0) {
        throw InputError("{} is not a number", in_quotes("0" + std::string(word)));
    }
    return value;
}

Integer take_magnitude(Lexer& lexer) {
    if (lexer.peek().kind != Lexer::Kind::number) lexer.fail_expected("a whole number");
    const Lexer::Token number = lexer.take();
    if (number.text == "0" && lexer.at_name() && lexer.peek().offset == number.offset + 1) {
        return parse_prefixed(lexer.take().text);
    }
    const Rational value = parse_rational(number.text);
    // 1.000 may have been meant as a thousand.
    if (value.get_den() != 1 || number.text.find('.') != std::string_view::npos) {
        throw InputError("expected a whole number, not {}", in_quotes(number.text));
    }
    return value.get_num();
}

Integer take_integer(Lexer& lexer) {
    if (lexer.take_if("-")) return -take_magnitude(lexer);
    lexer.take_if("+");
    return take_magnitude(lexer);
}

/// A 1, and below it each letter's number, with the first lowest.
Integer word_input(std::string_view text, const std::vector<std::string>& letters) {
    const Word word = parse_word(text, letters);
    const std::size_t bits = index_bits(letters.size());
    Integer value = Integer(1) << word.size() * bits;
    for (std::size_t bit = 0; bit < word.size() * bits; ++bit)
        if ((word[bit / bits] >> bit % bits & 1) != 0) mpz_setbit(value.get_mpz_t(), bit);
    return value;
}

Integer parse_vector_input(std::string_view text) {
    const std::string lower = lower_case(text);
    Lexer lexer(lower);
    lexer.next_statement();
    Integer value = take_integer(lexer);
    lexer.expect_end();
    if (lexer.next_statement()) lexer.fail_expected("one number");
    return value;
}

class VectorReader {
public:
    VectorReader(std::string_view text, const std::string& file)
        : written_(text),
          text_(lower_case(text)),
          file_(file),
          lexer_(text_),
          budget_(text.size()) {}

    VectorSource read() && {
        with_position([this] { return position_in(text_, lexer_.blamed(), file_); },
                      [this] { read_statements(); });
        return std::move(source_);
    }

private:
    struct Register {
        std::size_t index = 0;
        std::size_t first_offset = 0;
        bool is_written = false;
    };

    struct Jump {
        std::size_t instruction = 0;
        /// None for `halt`.
        std::optional<std::string> label;
        std::size_t offset = 0;
    };

    std::vector<VectorInstruction>& instructions() { return source_.program.instructions; }

    void read_statements() {
        lexer_.next_statement();
        if (!lexer_.take_if("satlin") || !lexer_.take_if("vector")) {
            lexer_.fail_expected("'satlin vector 1', a vector program's first line");
        }
        check_version(lexer_.take().text);
        lexer_.expect_end();
        while (lexer_.next_statement()) {
            while (!lexer_.at_end()) read_label_or_statement();
        }
        resolve_jumps();
        if (!has_input_ && !source_.letters.empty())
            source_.input = word_input("", source_.letters);
        for (const auto& [name, use] : registers_) {
            if (use.is_written) continue;
            lexer_.blame(use.first_offset);
            throw InputError("the register {} is read, but never given a value", in_quotes(name));
        }
    }

    void read_label_or_statement() {
        const std::size_t offset = lexer_.peek().offset;
        if (lexer_.take_if("halt")) {
            add_jump({.op = VectorOp::jump_if_zero}, {.offset = offset});
        } else if (lexer_.take_if("if")) {
            read_branch();
        } else if (take_goto()) {
            read_jump({.op = VectorOp::jump_if_zero});
        } else {
            const std::string name = take_own_name("an instruction or a label");
            const bool has_colon = lexer_.take_if(":");
            if (lexer_.take_if("=")) {
                read_assignment(use_register(name, offset, true), offset);
            } else if (has_colon) {
                return add_label(name, offset);
            } else {
                read_setting(name, offset);
            }
        }
        lexer_.expect_end();
    }

    std::string take_own_name(std::string_view what) {
        if (!lexer_.at_name() || std::ranges::count(vector_keywords, lexer_.peek().text) > 0) {
            lexer_.fail_expected(what);
        }
        return lexer_.take_name();
    }

    void read_setting(const std::string& name, std::size_t offset) {
        if (name == "alphabet") return read_alphabet(offset);
        if (name != "input" && name != "bits") lexer_.fail_expected("':=', or ':' after a label");
        if (name == "input" ? std::exchange(has_input_, true) : source_.bits.has_value()) {
            lexer_.blame(offset);
            throw InputError("'{}' is given twice", name);
        }
        const Integer value = take_integer(lexer_);
        if (name == "input") {
            source_.input = value;
            return;
        }
        source_.program.require_room(value);
        if (value < 2 || !std::has_single_bit(value.get_ui())) {
            throw InputError("a register's bits must be a power of two, from 2 up");
        }
        source_.bits = value.get_si();
    }

    /// Letters keep their case.
    void read_alphabet(std::size_t offset) {
        Lexer letters(written_);
        letters.seek(lexer_.peek().offset);
        while (!lexer_.at_end()) lexer_.take();
        lexer_.blame(offset);
        if (!source_.letters.empty()) throw InputError("'alphabet' is given twice");
        source_.letters = take_alphabet(letters);
    }

    void read_assignment(std::size_t target, std::size_t offset) {
        VectorInstruction instruction{.target = target};
        if (lexer_.take_if("not")) {
            instruction = {VectorOp::bitwise_xor, target, take_operand(), {.constant = -1}};
        } else {
            instruction.left = take_operand();
            if (!lexer_.at_end()) {
                instruction.op = take_operator();
                instruction.right = take_operand();
            }
        }
        add(std::move(instruction), offset);
    }

    VectorOp take_operator() {
        if (lexer_.take_if("and")) return VectorOp::bitwise_and;
        if (lexer_.take_if("or")) return VectorOp::bitwise_or;
        if (lexer_.take_if("xor")) return VectorOp::bitwise_xor;
        const std::string_view mark = lexer_.peek().text;
        if (mark != "<" && mark != ">") lexer_.fail_expected("and, or, xor, << or >>");
        lexer_.take();
        lexer_.expect(mark);
        return mark == "<" ? VectorOp::shift_left : VectorOp::shift_right;
    }

    VectorOperand take_operand() {
        const Lexer::Token token = lexer_.peek();
        if (token.kind != Lexer::Kind::number && token.text != "-" && token.text != "+") {
            return {use_register(take_own_name("a register or a number"), token.offset, false), 0};
        }
        VectorOperand operand{.constant = take_integer(lexer_)};
        budget_.spend(operand.constant);
        return operand;
    }

    std::size_t use_register(const std::string& name, std::size_t offset, bool is_written) {
        const auto [use, is_new] = registers_.emplace(name, Register{registers_.size(), offset});
        if (is_new) source_.program.registers.push_back(name);
        use->second.is_written |= is_written;
        return use->second.index;
    }

    bool take_goto() {
        if (!lexer_.take_if("go")) return lexer_.take_if("goto");
        lexer_.expect("to");
        return true;
    }

    void read_branch() {
        VectorInstruction branch{.left = take_operand()};
        branch.op = lexer_.take_if("!") ? VectorOp::jump_unless_zero : VectorOp::jump_if_zero;
        if (!lexer_.take_if("=")) lexer_.fail_expected("'= 0' or '!= 0'");
        lexer_.take_if("=");
        lexer_.expect("0");
        if (!take_goto()) lexer_.fail_expected("'goto'");
        read_jump(std::move(branch));
    }

    void read_jump(VectorInstruction instruction) {
        const std::size_t offset = lexer_.peek().offset;
        add_jump(std::move(instruction), {.label = take_own_name("a label"), .offset = offset});
    }

    void add_jump(VectorInstruction instruction, Jump jump) {
        jump.instruction = instructions().size();
        add(std::move(instruction), jump.offset);
        jumps_.push_back(std::move(jump));
    }

    void add(VectorInstruction instruction, std::size_t offset) {
        if (instructions().size() == max_vector_instructions) {
            throw LimitError("a program may have at most {} instructions", max_vector_instructions);
        }
        line_ += std::ranges::count(text_.substr(counted_, offset - counted_), '\n');
        counted_ = offset;
        instruction.line = line_;
        instructions().push_back(std::move(instruction));
    }

    void add_label(const std::string& name, std::size_t offset) {
        if (labels_.emplace(name, instructions().size()).second) return;
        lexer_.blame(offset);
        throw InputError("the label {} is defined twice", in_quotes(name));
    }

    void resolve_jumps() {
        for (const Jump& jump : jumps_) {
            if (jump.label && !labels_.contains(*jump.label)) {
                lexer_.blame(jump.offset);
                throw InputError("there is no label {}", in_quotes(*jump.label));
            }
            instructions()[jump.instruction].target =
                jump.label ? labels_.at(*jump.label) : instructions().size();
        }
    }

    std::string_view written_;
    /// In lower case, since case means nothing here.
    std::string text_;
    const std::string& file_;
    Lexer lexer_;
    NumberBudget budget_;
    VectorSource source_;
    bool has_input_ = false;
    std::map<std::string, Register> registers_{{"v1", {.is_written = true}}};
    std::map<std::string, std::size_t> labels_;
    std::vector<Jump> jumps_;
    /// The line that the offset `counted_` is on.
    std::size_t line_ = 1;
    std::size_t counted_ = 0;
};

}  // namespace

VectorSource read_vector_text(std::string_view text, const std::string& file,
                              const std::optional<std::string>& input_text) {
    VectorSource source = VectorReader(text, file).read();
    if (input_text) {
        source.input = with_position(input_option, [&] {
            return source.letters.empty() ? parse_vector_input(*input_text)
                                          : word_input(*input_text, source.letters);
        });
    }
    return source;
}

VectorSource load_vector_file(const std::string& file,
                              const std::optional<std::string>& input_text) {
    return read_vector_text(read_text_file(file, max_vector_text_bytes), file, input_text);
}

}  // namespace satlin
