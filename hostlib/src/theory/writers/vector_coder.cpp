// A vector machine has no arithmetic, so the program gets routines for it. Each takes a number of
// steps that is a power of the logarithm of its operands' length.

#include <fmt/format.h>

#include <bit>
#include <cctype>
#include <map>
#include <utility>

#include "frontend/text/text.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/support/error.hpp"
#include "satlin/vector/program.hpp"
#include "theory/writers/coder.hpp"
#include "theory/writers/writers.hpp"

namespace satlin::writers {
namespace {

/// Statements end in semicolons, and "call NAME" is spelled out when the text is finished.
/// Each routine is listed before those that it calls.
constexpr std::pair<std::string_view, std::string_view> vector_routines[] = {
    {"divide",
     "# quo, rem := num / den, by Newton's iteration for inv = 2^f / den;"
     "rem := num or den; f := 1;"
     "divide_size: t := rem >> f; if t = 0 goto divide_guess; f := f << 1; goto divide_size;"
     "divide_guess: inv := 1 << f; inv := inv >> 1; rem := den; i := f;"
     "divide_lead: i := i >> 1; t := rem >> i; if t = 0 goto divide_next; rem := t;"
     "inv := inv >> i;"
     "divide_next: if i != 0 goto divide_lead;"
     "divide_newton: x := den; y := inv; call multiply; b := not a; a := 1 << f; a := a or 1;"
     "call add; x := a; y := inv; call multiply; b := a >> f; if b = 0 goto divide_estimate;"
     "a := inv; call add; inv := a; goto divide_newton;"
     "divide_estimate: x := num; y := inv; call multiply; quo := a >> f; x := quo; y := den;"
     "call multiply; b := not num; call add;"
     "divide_correct: rem := not a; b := den; call add; t := a >> 1; t := t xor a; t := a >> t;"
     "if t = 0 goto divide_end; rem := not a; a := quo; b := 1; call add; quo := a; a := not rem;"
     "goto divide_correct"},
    {"multiply",
     "# a := x * y: a field of m bits for each partial product, and then the fields' sum;"
     "x_or_y := x or y; n := 1;"
     "multiply_size: m := n << 1; t := x_or_y >> n; if t = 0 goto multiply_start; n := m;"
     "goto multiply_size;"
     "multiply_start: ones := 1; i := 1; far := m;"
     "multiply_spread: t := i xor n; if t = 0 goto multiply_pick;"
     "t := x << far; t := t << i; x := x or t; t := y << far; t := t >> i; y := y or t;"
     "t := ones << far; ones := ones or t; far := far << 1; i := i << 1; goto multiply_spread;"
     "multiply_pick: y := y and ones; i := 1;"
     "multiply_fill: t := y << i; y := y or t; i := i << 1; t := i xor m;"
     "if t != 0 goto multiply_fill; a := x and y;"
     "multiply_fold: t := far xor m; if t = 0 goto multiply_end; far := far >> 1; b := a >> far;"
     "t := b << far; a := a xor t; call add; goto multiply_fold"},
    {"add",
     "# a := a + b, with carries that reach twice as far in each round;"
     "span := a << 1; span := span xor a; g := b << 1; g := g xor b; span := span or g;"
     "g := a and b; a := a xor b; p := a; k := 1;"
     "add_round: t := span >> k; if t = 0 goto add_sign; t := g << k; t := t and p; g := g or t;"
     "t := p << k; p := p and t; k := k << 1; goto add_round;"
     "add_sign: g := g << 1; a := a xor g; p := -1 << k; t := a >> k; t := t and 1; a := a or p;"
     "if t != 0 goto add_end; a := a xor p"},
    {"zeros",
     "# b := how often 2 divides a;"
     "k := 1; b := 0;"
     "zeros_size: t := a >> k; t := t << k; t := t xor a; if t != 0 goto zeros_halve; k := k << 1;"
     "goto zeros_size;"
     "zeros_halve: k := k >> 1; if k = 0 goto zeros_end; p := a >> k; t := p << k; t := t xor a;"
     "if t != 0 goto zeros_halve; a := p; b := b or k; goto zeros_halve"}};

class VectorCoder final : public Coder {
public:
    std::string finish(const std::vector<std::string>& letters) && {
        for (const auto& [name, body] : vector_routines) {
            if (!sites_.contains(name)) continue;
            text_ += fmt::format("\n{}:\n", name);
            write("{}; {}_end:", body, name);
            dispatch(name, 0, sites_.find(name)->second);
        }
        std::string head = "satlin vector 1\nalphabet";
        for (const std::string& letter : letters) head += ' ' + format_name(letter);
        return head + "\n\n" + text_;
    }

    /// The number keeps names apart from each other and from the routines' own.
    Reg add_register(const std::string& name) override {
        std::string plain = name.substr(0, 24);
        std::erase_if(plain, [](unsigned char c) { return c != '_' && std::isalnum(c) == 0; });
        names_.push_back(fmt::format("r{}_{}", names_.size(), plain));
        return {names_.size() - 1};
    }

    Reg word() override { return {0}; }
    Label label() override { return labels_++; }
    void place(Label label) override { write("l{}:", label); }
    void jump(Label label) override { write("goto l{}", label); }

    void jump_if(Test test, const Operand& operand, bool holds, Label label) override {
        std::string value = load(operand);
        // x xor (x >> 1) is at least the length of x, so a shift by it leaves only the sign.
        if (test == Test::negative) write("t := {0} >> 1; t := t xor {0}; t := {0} >> t", value);
        if (test == Test::odd) write("t := {} and 1", value);
        write("if {} {} 0 goto l{}", test == Test::zero ? value : "t",
              holds == (test == Test::zero) ? "=" : "!=", label);
    }

    void update(Update how, Reg target, const Operand& operand) override {
        const std::string& name = names_[target.index];
        if (how == Update::add) return add_later(name, operand);
        const std::string value = load(operand, how == Update::copy ? name : "b");
        if (how == Update::mask) return write("{0} := {0} and {1}", name, value);
        if (value != name) write("{} := {}", name, value);
    }

    void shift(Reg target, Reg count, Move way) override {
        write("{0} := {0} {1} {2}", names_[target.index], way == Move::left ? "<<" : ">>",
              names_[count.index]);
    }

    void multiply(Reg target, Reg factor) override {
        write("x := {0}; y := {1}; call multiply; {0} := a", names_[target.index],
              names_[factor.index]);
    }

    void divide(Reg target, Reg divisor, Reg remainder) override {
        write("num := {0}; den := {1}; call divide; {0} := quo; {2} := rem", names_[target.index],
              names_[divisor.index], names_[remainder.index]);
    }

    void drop_zeros(Reg any, const std::vector<Reg>& all, Reg count) override {
        write("a := {0}; call zeros; {0} := b", names_[any.index]);
        for (const Reg reg : all) shift(reg, any, Move::right);
        add(count, ~any);
        add(count, 1);
    }

    void ask(Reg /*target*/, Reg /*tally*/) override {
        throw InputError(
            "a vector program has no oracle for real weights; give `ticks` or `digits`");
    }

    void stop(Stop how) override {
        write("V1 := {}; halt", how == Stop::accept ? 1 : 1 - static_cast<int>(how));
    }

    void answer(Reg digits) override { write("V1 := {}; halt", names_[digits.index]); }

private:
    /// Additions in a row to one register keep their carries in b, and the last adds those in.
    void add_later(const std::string& name, const Operand& operand) {
        const bool goes_on =
            adding_to_ == name && (!operand.reg || names_[operand.reg->index] != name);
        if (goes_on) {
            adding_to_.clear();
            write(
                "t := {0} xor b; b := b and {0}; {0} := t xor {1}; t := t and {1}; b := b or t; b "
                ":= b << 1",
                name, load(operand, "a"));
        } else if (const std::string value = load(operand); value != "b") {
            write("b := {}", value);
        }
        adding_to_ = name;
    }

    template <typename... Args>
    void write(fmt::format_string<Args...> format, Args&&... args) {
        if (!adding_to_.empty())
            write("a := {0}; call add; {0} := a", std::exchange(adding_to_, {}));
        const std::string statements = fmt::format(format, std::forward<Args>(args)...);
        for (const std::string_view written : split(statements, ';')) {
            const std::string_view statement = trimmed(written);
            if (statement.starts_with("call ")) {
                const std::string name(statement.substr(5));
                write("{0}_from := {1}; goto {0}; {0}_{1}:", name, sites_[name]++);
                continue;
            }
            const bool is_mark = statement.ends_with(':') || statement.starts_with('#');
            if (!is_mark && ++instructions_ > max_vector_instructions) {
                throw LimitError("the vector program would have more than {} instructions",
                                 max_vector_instructions);
            }
            const bool is_indented = !is_mark && statement.find(": ") == statement.npos;
            text_ += fmt::format("{}{}\n", is_indented ? "    " : "", statement);
        }
    }

    /// The operand as a register or a number. It is put in `into` if it must be worked out.
    std::string load(const Operand& operand, const std::string& into = "b") {
        std::string value = operand.reg ? names_[operand.reg->index] : operand.constant.get_str();
        if (operand.shift != 0) {
            write("{} := {} {} {}", into, std::exchange(value, into),
                  operand.shift > 0 ? "<<" : ">>", std::abs(operand.shift));
        }
        if (operand.is_inverted) write("{} := not {}", into, std::exchange(value, into));
        return value;
    }

    /// Returns to one of the sites from `first` up to `end`, by the bits of its number.
    void dispatch(std::string_view name, std::size_t first, std::size_t end) {
        if (end - first == 1) return write("goto {}_{}", name, first);
        const std::size_t bit = std::bit_floor(end - first - 1);
        const Label upper = label();
        write("t := {}_from and {}; if t != 0 goto l{}", name, bit, upper);
        dispatch(name, first, first + bit);
        place(upper);
        dispatch(name, first + bit, end);
    }

    std::string text_;
    std::string adding_to_;
    std::size_t instructions_ = 0;
    std::vector<std::string> names_{"V1"};
    std::size_t labels_ = 0;
    /// By routine: how many calls it has.
    std::map<std::string, std::size_t, std::less<>> sites_;
};

}  // namespace

std::string vector_text_of(const Subject& subject) {
    VectorCoder coder;
    simulate(subject, coder);
    return std::move(coder).finish(subject.protocol.letters);
}

}  // namespace satlin::writers
