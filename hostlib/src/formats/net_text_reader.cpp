#include <unordered_set>

#include "formats/lexer.hpp"
#include "formats/number_budget.hpp"
#include "formats/text.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/number_text.hpp"
#include "satlin/net/builder.hpp"

namespace satlin {
namespace {

/// Reads in three passes, so that statements may come in any order: it declares the inputs and
/// neurons, then defines the lets, then reads the rest.
class NetTextReader {
public:
    explicit NetTextReader(std::string_view text) : lexer_(text), budget_(text.size()) {}

    std::size_t blamed() const { return lexer_.blamed(); }

    Net read() {
        lexer_.next_statement();
        if (!lexer_.take_if("satlin")) lexer_.fail_expected("'satlin 1', a net's first line");
        check_version(lexer_.take().text);
        lexer_.expect_end();
        while (lexer_.next_statement()) declare();
        for (const std::size_t offset : lets_) define(offset);
        reading_lets_ = false;
        for (const std::size_t offset : others_) define(offset);
        return std::move(net_).build();
    }

private:
    void declare() {
        const Lexer::Token first = lexer_.peek();
        std::string name = lexer_.take_name();
        if (lexer_.peek().text == "'") {
            net_.neuron(std::move(name));
        } else if (first.text == "input") {
            read_list([this] { read_input(); });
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
        } else if (keyword == "halt") {
            net_.halt(take_signal());
        } else if (keyword == "stack") {
            read_stack();
        } else {
            throw InputError(
                "{} begins no statement: expected input, let, init, output, halt, stack, or an "
                "equation such as x' = sat(...)",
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
        net_.input(std::move(name), lexer_.take_if(":") ? lexer_.take_count() : 0);
    }

    void read_equation(Signal neuron) {
        lexer_.expect("=");
        if (!lexer_.take_if("sat")) lexer_.fail_expected("sat(...) around the whole right side");
        lexer_.expect("(");
        net_.update(neuron, sat(read_sum()));
        lexer_.expect(")");
    }

    void read_let() {
        std::string name = lexer_.take_name();
        const std::size_t place = lexer_.blamed();
        lexer_.expect("=");
        Form form = read_sum();
        lexer_.blame(place);
        net_.let(std::move(name), std::move(form));
    }

    void read_init() {
        const std::string name = lexer_.take_name();
        const Signal neuron = signal_named(name);
        if (!initialised_.insert(name).second) {
            throw InputError("{} has two initial values", in_quotes(name));
        }
        lexer_.expect("=");
        const Form value = read_sum();
        if (!value.terms.empty()) throw InputError("an initial value must be a constant");
        net_.init(neuron, value.bias);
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

    Form read_sum() {
        Form sum = read_product();
        while (lexer_.peek().text == "+" || lexer_.peek().text == "-") {
            const Form product = read_product();
            sum += product;
            if (product.bias != 0) budget_.spend(sum.bias);
        }
        if (lexer_.at_name()) lexer_.fail_expected("an operator, as in 2*x");
        return sum;
    }

    Form read_product() {
        Form product = read_factor();
        while (lexer_.peek().text == "*" || lexer_.peek().text == "/") {
            const Lexer::Token sign = lexer_.take();
            Form factor = read_factor();
            lexer_.blame(sign.offset);
            if (sign.text == "/") {
                invert(factor);
            } else if (product.terms.empty()) {
                std::swap(product, factor);
            }
            if (!factor.terms.empty()) fail_higher_order("a product of two signals");
            scale(product, factor.bias);
        }
        return product;
    }

    static void invert(Form& divisor) {
        if (!divisor.terms.empty()) fail_higher_order("division by a signal");
        if (divisor.bias == 0) throw InputError("division by zero");
        divisor.bias = 1 / divisor.bias;
    }

    void scale(Form& form, const Rational& factor) {
        form.bias *= factor;
        budget_.spend(form.bias);
        for (Term& term : form.terms) {
            term.weight *= factor;
            budget_.spend(term.weight);
        }
    }

    Form read_factor() {
        bool negative = false;
        while (lexer_.peek().text == "+" || lexer_.peek().text == "-") {
            negative ^= lexer_.take().text == "-";
        }
        Form factor = read_atom();
        if (negative) factor *= -1;
        if (lexer_.take_if("^")) throw InputError("a power is two whole numbers, as in 2^-12");
        return factor;
    }

    Form read_atom() {
        if (lexer_.peek().kind == Lexer::Kind::number) {
            const Rational number = parse_rational(lexer_.take().text);
            budget_.spend(number);
            return number;
        }
        if (lexer_.take_if("(")) {
            Form inner = read_sum();
            lexer_.expect(")");
            return inner;
        }
        if (!lexer_.at_name()) lexer_.fail_expected("a number, a name or '('");
        const std::string name = lexer_.take_name();
        if (lexer_.peek().text != "(") return signal_named(name);
        if (name == "and") fail_higher_order("and(x, y)");
        if (name == "sat") throw InputError("sat costs a tick, so give it a neuron of its own");
        throw InputError("there is no function {}", in_quotes(name));
    }

    [[noreturn]] static void fail_higher_order(std::string_view what) {
        throw InputError("{} is not linear, and satlin takes first-order nets only", what);
    }

    Lexer lexer_;
    NumberBudget budget_;
    NetBuilder net_;
    /// Where the statements that the first pass left start.
    std::vector<std::size_t> lets_;
    std::vector<std::size_t> others_;
    std::unordered_set<std::string> initialised_;
    bool reading_lets_ = true;
};

}  // namespace

Net read_net_text(std::string_view text, const std::string& file) {
    NetTextReader reader(text);
    return with_position([&] { return position_in(text, reader.blamed(), file); },
                         [&] { return reader.read(); });
}

}  // namespace satlin
