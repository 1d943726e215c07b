// A .stack file with an oracle or advice. Those lines are read here, and the rest of the file is
// left to the reader of stack machines.

#include <algorithm>
#include <unordered_map>

#include "frontend/machine/files/machine_files.hpp"
#include "frontend/real/stream_text.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/real_files.hpp"

namespace satlin {
namespace {

class OracleReader {
public:
    OracleReader(std::string_view text, const std::string& file)
        : text_(text), file_(file), lexer_(text) {}

    std::optional<OracleSource> read(const std::optional<std::string>& input) && {
        placed([this] {
            while (lexer_.next_statement()) read_statement();
        });
        if (!help_ && queries_.empty()) return std::nullopt;
        rest_ += text_.substr(copied_);
        Source source = read_stack_source({rest_, file_, input});
        auto& machine = std::get<StackMachine>(std::get<Machine>(source.content));
        return placed([&] {
            return OracleSource{finish(std::move(machine)), std::move(source.input.word),
                                std::move(source.notes)};
        });
    }

private:
    struct QueryLine {
        std::size_t offset = 0;
        std::string state;
        std::size_t stack = 0;
        std::string yes;
        std::string no;
    };

    template <typename Read>
    std::invoke_result_t<Read> placed(const Read& read) {
        return with_position([this] { return position_in(text_, lexer_.blamed(), file_); }, read);
    }

    /// Only rules have an arrow, so states may be named like these keywords.
    bool has_arrow() const {
        Lexer ahead = lexer_;
        while (!ahead.at_end() && ahead.peek().text != "->") ahead.take();
        return !ahead.at_end();
    }

    void read_statement() {
        const Lexer::Token first = lexer_.peek();
        const bool is_query = first.text == "query";
        const bool is_weight = first.text == "weight";
        if ((!is_query && !is_weight && first.text != "oracle" && first.text != "advice") ||
            has_arrow())
            return;
        lexer_.take();
        rest_ += text_.substr(copied_, first.offset - copied_);
        if (is_query) {
            read_query(first.offset);
        } else {
            if (help_ && (!is_weight || weights_.empty()))
                throw InputError("a machine has one oracle or one stream of advice");
            help_offset_ = first.offset;
            is_weight ? read_weight() : first.text == "oracle" ? read_oracle() : read_advice();
        }
        lexer_.expect_end();
        copied_ = lexer_.peek().offset;
    }

    std::size_t take_stack() {
        lexer_.expect("stack");
        const std::uint32_t number = lexer_.take_count();
        if (number == 0) throw InputError("stacks are numbered from 1");
        return number - 1;
    }

    void read_query(std::size_t offset) {
        QueryLine query{offset, take_name_or_number(lexer_), take_stack()};
        lexer_.expect("yes");
        query.yes = take_name_or_number(lexer_);
        lexer_.expect("no");
        query.no = take_name_or_number(lexer_);
        rest_ += "states " + format_name(query.state);
        queries_.push_back(std::move(query));
    }

    void read_oracle() {
        StreamText stream = take_stream(lexer_);
        if (!stream.has_code()) {
            stream.base = cantor_base_4.base;
            stream.digits = cantor_base_4.digits;
        }
        const RealWeight weight = stream.open("mu", file_);
        help_ = TallyOracle{weight.stream, {}, weight.code};
    }

    void read_weight() {
        constexpr std::size_t max_weights = 256;
        if (weights_.size() == max_weights)
            throw LimitError("an oracle may mix at most {} weights", max_weights);
        weights_.push_back(take_stream(lexer_).open("weight", file_));
        help_ = TallyOracle{mixed_digits(weights_), {}};
    }

    void read_advice() {
        const std::size_t stack = take_stack();
        StreamText stream = take_stream(lexer_);
        if (stream.has_code())
            throw InputError("advice takes no base or digits, since it is coded as its stack is");
        if (stream.kind == "rows") stream.base = end_of_advice + 1;
        help_ = Advice{stream.open("advice", file_).stream, stack};
    }

    OracleMachine finish(StackMachine machine) {
        std::unordered_map<std::string, StateId> states;
        for (StateId id = 0; id < machine.states.size(); ++id) states[machine.states[id].name] = id;
        const auto state = [&](const std::string& name) {
            if (const auto found = states.find(name); found != states.end()) return found->second;
            throw InputError("no rule leaves {}; if that is meant, list it after 'halt'",
                             in_quotes(name));
        };
        auto* oracle = help_ ? std::get_if<TallyOracle>(&*help_) : nullptr;
        for (const auto& [offset, from, stack, yes, no] : queries_) {
            lexer_.blame(offset);
            if (oracle == nullptr) throw InputError("a query needs an 'oracle' line");
            oracle->queries.push_back({state(from), stack, state(yes), state(no)});
        }
        lexer_.blame(help_offset_);
        OracleMachine made{std::move(machine), std::move(help_).value()};
        made.validate();
        return made;
    }

    std::string_view text_;
    const std::string& file_;
    Lexer lexer_;
    /// The text up to `copied_`, with the lines read here left blank so that line numbers still
    /// hold.
    std::string rest_;
    std::size_t copied_ = 0;
    std::optional<std::variant<TallyOracle, Advice>> help_;
    std::size_t help_offset_ = 0;
    std::vector<QueryLine> queries_;
    std::vector<RealWeight> weights_;
};

}  // namespace

std::optional<OracleSource> read_if_oracle_machine(std::string_view text, const std::string& file,
                                                   const std::optional<std::string>& input) {
    return OracleReader(text, file).read(input);
}

}  // namespace satlin
