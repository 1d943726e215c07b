#include <algorithm>
#include <unordered_set>
#include <utility>

#include "frontend/filter/equations.hpp"
#include "frontend/real/stream_text.hpp"
#include "frontend/text/lexer.hpp"
#include "frontend/text/number_budget.hpp"
#include "frontend/text/number_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/real_files.hpp"
#include "satlin/model/filter.hpp"
#include "satlin/net/builder.hpp"

namespace satlin {
namespace {

/// A form, or an operation on two that has no let yet: the statement may be about to name it.
struct Expression {
    Form left;
    Operation operation = Operation::sum;
    Form right;
};

/// Reads in three passes, so that statements may come in any order: it declares the inputs,
/// neurons and real weights, then defines the lets, then reads the rest.
class NetTextReader {
public:
    /// Real weights are refused unless there is a list for them. With `details`, the equations are
    /// a model's.
    NetTextReader(std::string_view text, const std::string& file, std::vector<RealWeight>* reals,
                  UnitDetails* details = nullptr)
        : text_(text),
          file_(file),
          lexer_(text),
          budget_(text.size()),
          reals_(reals),
          details_(details) {}

    Net read() {
        return with_position([this] { return position_in(text_, lexer_.blamed(), file_); },
                             [this] { return read_statements(); });
    }

private:
    Net read_statements() {
        lexer_.next_statement();
        if (!lexer_.take_if("satlin")) lexer_.fail_expected("'satlin 1', a net's first line");
        check_version(lexer_.take().text);
        lexer_.expect_end();
        if (std::cmp_greater(std::ranges::count(text_, '\''), max_signals)) count_equations();
        while (lexer_.next_statement()) declare();
        for (const std::size_t offset : lets_) define(offset);
        reading_lets_ = false;
        for (const std::size_t offset : others_) define(offset);
        return std::move(net_).build();
    }

    /// Refuses a file with too many equations before any of them takes memory.
    void count_equations() {
        Lexer ahead = lexer_;
        for (std::size_t count = 0; ahead.next_statement();) {
            lexer_.blame(ahead.take().offset);
            if (ahead.peek().text == "'") check_signal_count(++count);
        }
    }

    void declare() {
        const Lexer::Token first = lexer_.peek();
        std::string name = lexer_.take_name();
        if (lexer_.peek().text == "'") {
            net_.neuron(std::move(name));
        } else if (first.text == "input") {
            read_list([this] { read_input(); });
            return;
        } else if (first.text == "real") {
            read_real();
            return;
        }
        const bool is_let = first.text == "let" && lexer_.peek().text != "'";
        (is_let ? lets_ : others_).push_back(first.offset);
    }

    void define(std::size_t offset) {
        lexer_.seek(offset);
        const std::string_view keyword = lexer_.peek().text;
        const std::string name = lexer_.take_name();
        if (lexer_.take_if("'")) {
            read_equation(signal_named(name));
        } else if (keyword == "let") {
            read_let();
        } else if (keyword == "init") {
            read_init();
        } else if (keyword == "output") {
            read_list([this] { net_.output(take_signal()); });
        } else if (keyword == "halt" && details_ == nullptr) {
            net_.halt(take_signal());
        } else if (keyword == "stack" && details_ == nullptr) {
            read_stack();
        } else if (details_ != nullptr) {
            throw InputError(
                "{} begins no statement: expected input, let, init, output, or an equation such as "
                "x' = clamp(x + u, -1, 1)",
                in_quotes(name));
        } else {
            throw InputError(
                "{} begins no statement: expected input, real, let, init, output, halt, stack, or "
                "an equation such as x' = sat(...)",
                in_quotes(name));
        }
        lexer_.expect_end();
    }

    /// Items up to the end of the line or the word `until`, with or without commas.
    template <typename ReadItem>
    void read_list(const ReadItem& read_item, std::string_view until = {}) {
        do {
            read_item();
        } while (lexer_.take_if(",") || (!lexer_.at_end() && lexer_.peek().text != until));
    }

    void read_input() {
        std::string name = lexer_.take_name();
        if (details_ != nullptr && lexer_.peek().text == ":")
            throw InputError("a model's inputs get their grid from `input_bits`");
        net_.input(std::move(name), lexer_.take_if(":") ? lexer_.take_count() : 0);
    }

    void read_real() {
        if (reals_ == nullptr) refuse_real_weights();
        std::string name = lexer_.take_name();
        net_.let(name, 0);
        lexer_.expect("=");
        reals_->push_back(take_stream(lexer_).open(std::move(name), file_));
        lexer_.expect_end();
    }

    void read_equation(Signal neuron) {
        lexer_.expect("=");
        if (details_ != nullptr) return net_.update(neuron, sat(read_sum()));
        if (!lexer_.take_if("sat")) lexer_.fail_expected("sat(...) around the whole right side");
        lexer_.expect("(");
        net_.update(neuron, sat(read_sum()));
        lexer_.expect(")");
    }

    void read_let() {
        std::string name = lexer_.take_name();
        const std::size_t place = lexer_.blamed();
        lexer_.expect("=");
        Expression value = read_expression();
        lexer_.blame(place);
        net_.let(std::move(name), value.operation, std::move(value.left), std::move(value.right));
    }

    void read_init() {
        const std::string name = lexer_.take_name();
        const Signal neuron = signal_named(name);
        if (!initialised_.insert(name).second) {
            throw InputError("{} has two initial values", in_quotes(name));
        }
        lexer_.expect("=");
        const Form value = read_sum();
        if (!value.terms.empty())
            throw InputError("an initial value must be a constant, and rational");
        net_.init(neuron, details_ != nullptr ? 0 : value.bias);
        if (details_ != nullptr) (*details_)[neuron].init = value.bias;
    }

    void read_stack() {
        std::string name = lexer_.take_name();
        const std::size_t place = lexer_.blamed();
        lexer_.expect("base");
        const std::uint32_t base = lexer_.take_count();
        std::vector<std::uint32_t> digits;
        lexer_.expect("digits");
        read_list([&] { digits.push_back(lexer_.take_count()); }, "in");
        std::vector<Signal> copies;
        lexer_.expect("in");
        read_list([&] { copies.push_back(take_signal()); }, "=");
        lexer_.expect("=");
        Form value = read_sum();
        lexer_.blame(place);
        net_.stack(std::move(name), base, std::move(digits), copies, std::move(value));
    }

    Signal take_signal() { return signal_named(lexer_.take_name()); }

    Signal signal_named(const std::string& name) const {
        if (const auto signal = net_.find(name)) return *signal;
        throw InputError("unknown name {}{}", in_quotes(name),
                         reading_lets_ ? " (a let reads inputs, neurons and earlier lets)" : "");
    }

    Form as_form(Expression value) {
        auto [left, operation, right] = std::move(value);
        if (operation == Operation::product) return net_.product(left, right);
        if (operation == Operation::quotient) return net_.quotient(left, right);
        if (operation == Operation::bitwise_and) return net_.bitwise_and(left, right);
        return std::move(left);
    }

    Form read_sum() { return as_form(read_expression()); }

    Expression read_expression() {
        Expression sum = read_product();
        while (lexer_.peek().text == "+" || lexer_.peek().text == "-") {
            sum = {as_form(std::move(sum))};
            const Form product = as_form(read_product());
            sum.left += product;
            if (product.bias != 0) budget_.spend(sum.left.bias);
        }
        if (lexer_.at_name()) lexer_.fail_expected("an operator, as in 2*x");
        return sum;
    }

    Expression read_product() {
        Expression product = read_factor();
        while (lexer_.peek().text == "*" || lexer_.peek().text == "/") {
            const Lexer::Token sign = lexer_.take();
            Form left = as_form(std::move(product));
            Form right = as_form(read_factor());
            lexer_.blame(sign.offset);
            const bool divides = sign.text == "/";
            if (!divides && left.terms.empty()) std::swap(left, right);
            if (!right.terms.empty()) {
                product = {std::move(left), divides ? Operation::quotient : Operation::product,
                           std::move(right)};
                continue;
            }
            if (divides && right.bias == 0) throw InputError("division by zero");
            scale(left, divides ? 1 / right.bias : right.bias);
            product = {std::move(left)};
        }
        return product;
    }

    void scale(Form& form, const Rational& factor) {
        form.bias *= factor;
        budget_.spend(form.bias);
        for (Term& term : form.terms) {
            term.weight *= factor;
            budget_.spend(term.weight);
        }
    }

    Expression read_factor() {
        bool negative = false;
        while (lexer_.peek().text == "+" || lexer_.peek().text == "-") {
            negative ^= lexer_.take().text == "-";
        }
        Expression factor = read_atom();
        if (lexer_.take_if("^")) factor = read_power(as_form(std::move(factor)));
        if (negative) return {-as_form(std::move(factor))};
        return factor;
    }

    Expression read_power(const Form& base) {
        if (base.terms.empty())
            throw InputError(
                "a power of a constant must be written as two whole numbers, as in 2^-12");
        const std::uint32_t exponent = lexer_.take_count();
        return exponent == 0 ? Expression{1} : power(base, exponent);
    }

    Expression power(const Form& base, std::uint32_t exponent) {
        if (exponent == 1) return {base};
        if (exponent % 2 == 1) {
            return {as_form(power(base, exponent - 1)), Operation::product, base};
        }
        const Form root = as_form(power(base, exponent / 2));
        return {root, Operation::product, root};
    }

    Expression read_atom() {
        if (lexer_.peek().kind == Lexer::Kind::number) {
            const Rational number = parse_rational(lexer_.take().text);
            budget_.spend(number);
            return {number};
        }
        if (lexer_.take_if("(")) {
            Expression inner = read_expression();
            lexer_.expect(")");
            return inner;
        }
        if (!lexer_.at_name()) lexer_.fail_expected("a number, a name or '('");
        const std::string name = lexer_.take_name();
        if (lexer_.peek().text != "(") return {signal_named(name)};
        if (details_ != nullptr) return read_clamp(name);
        if (name == "and") return read_and();
        if (name == "sat")
            throw InputError(
                "sat can only enclose the whole right side of an equation, so give this one a "
                "neuron of its own");
        throw InputError("there is no function {}", in_quotes(name));
    }

    Expression read_clamp(const std::string& function) {
        if (function != "clamp" && function != "min" && function != "max")
            throw InputError("the functions are clamp, min and max, not {}", in_quotes(function));
        lexer_.expect("(");
        Form value = read_sum();
        const auto read_limit = [&] {
            lexer_.expect(",");
            Form limit = read_sum();
            if (function != "clamp" && value.terms.empty()) std::swap(value, limit);
            if (!limit.terms.empty()) throw InputError("a limit must be a constant");
            return limit.bias;
        };
        Unit unit;
        if (function != "min") unit.low = read_limit();
        if (function != "max") unit.high = read_limit();
        if (unit.low && unit.high && *unit.low >= *unit.high)
            throw InputError("the lower limit must come first, and be below the upper");
        lexer_.expect(")");
        std::string name = fmt::format("{}_{}", function, details_->size() + 1);
        while (net_.find(name)) name += '_';
        const Signal clamp = net_.let(std::move(name), std::move(value));
        details_->emplace(clamp, std::move(unit));
        return {clamp};
    }

    Expression read_and() {
        lexer_.expect("(");
        Expression all = read_expression();
        lexer_.expect(",");
        do {
            all = {as_form(std::move(all)), Operation::bitwise_and, read_sum()};
        } while (lexer_.take_if(","));
        lexer_.expect(")");
        return all;
    }

    std::string_view text_;
    const std::string& file_;
    Lexer lexer_;
    NumberBudget budget_;
    std::vector<RealWeight>* reals_;
    UnitDetails* details_;
    NetBuilder net_;
    /// Where the statements that the first pass left start.
    std::vector<std::size_t> lets_;
    std::vector<std::size_t> others_;
    std::unordered_set<std::string> initialised_;
    bool reading_lets_ = true;
};

}  // namespace

Net read_net_text(std::string_view text, const std::string& file) {
    return NetTextReader(text, file, nullptr).read();
}

Model read_equations(std::string_view text, const std::string& file) {
    UnitDetails details;
    const Net net = NetTextReader(text, file, nullptr, &details).read();
    return with_position([&] { return Position{file}; }, [&] { return model_of(net, details); });
}

RealNet read_real_net_text(std::string_view text, const std::string& file) {
    std::vector<RealWeight> reals;
    Net outline = NetTextReader(text, file, &reals).read();
    return {std::move(outline), std::move(reals)};
}

}  // namespace satlin
