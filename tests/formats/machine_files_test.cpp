#include <fmt/core.h>

#include "frontend/machine/files/stack_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/machine/interpreter.hpp"
#include "satlin/support/error.hpp"
#include "support/random_machine.hpp"
#include "support/table.hpp"
#include "support/testing.hpp"

using namespace satlin;
using Catch::Matchers::Contains;

namespace {

const Machine& machine_of(const Source& source) {
    return std::get<Machine>(source.content);
}

Snapshot run(const Source& source, std::uint64_t steps = 100'000) {
    return interpret(machine_of(source), source.input, steps);
}

std::string input_alphabet(const Source& source) {
    return word_text(symbols_of(machine_of(source)), input_symbols_of(machine_of(source)));
}

Source example(const std::string& name, const std::optional<std::string>& input = std::nullopt) {
    return load_source(testing::source_dir() / "examples" / name, input);
}

std::string edge(int from, int to, const std::string& read, const std::string& write = "~",
                 const std::string& move = "R") {
    return fmt::format(
        "<transition><from>{}</from><to>{}</to><read>{}</read><write>{}</write>"
        "<move>{}</move></transition>\n",
        from, to, read, write, move);
}

std::string jflap(const std::string& type, const std::string& body) {
    return "<structure><type>" + type + "</type><automaton>\n" + body + "</automaton></structure>";
}

const std::string two_states = "<state id='0'><initial/></state><state id='1'><final/></state>\n";

void check_case(const testing::Row& row, const Source& source) {
    const bool is_cut_short = row.at("outcome") == "running";
    const Snapshot end = run(source, is_cut_short ? std::stoul(row.at("steps")) : 100'000);
    CHECK(end.halted != is_cut_short);
    CHECK(end.accepted == (row.at("outcome") == "accept"));
    if (row.at("steps") != "-") CHECK(std::to_string(end.steps) == row.at("steps"));
    if (row.at("state") == "-") return;
    CHECK(end.state == row.at("state"));
    CHECK(end.tape == row.at("tape"));
    const std::vector<Tape>& tapes = end.configuration.tapes;
    for (std::size_t i = 1; i < tapes.size(); ++i) {
        CHECK(word_text(symbols_of(machine_of(source)), tapes[i].cells) ==
              row.at(fmt::format("tape{}", i + 1)));
    }
}

}  // namespace

TEST_CASE("public machine files run as in their own simulators", "[formats]") {
    if (!testing::have_shared()) return;
    const std::filesystem::path folder = testing::shared_dir() / "machines";
    for (const testing::Row& row : testing::read_table(folder / "cases.tsv")) {
        CAPTURE(row.at("file"), row.at("input"));
        if (row.at("file").find("dialect_") == std::string::npos) {
            CHECK_NOTHROW(load_source(folder / row.at("file")));
            check_case(row, load_source(folder / row.at("file"), row.at("input")));
        }
    }
    CHECK_THROWS_WITH(load_source(folder / "yaml/dialect_quadruple_addition.yaml"),
                      Contains(".yaml:8: 'R q1' is not L, R"));
    CHECK_THROWS_WITH(load_source(folder / "morphett/dialect_french_increment.txt"),
                      Contains(".txt:13: the direction"));
    CHECK_THROWS_WITH(load_source(folder / "jflap/dialect_jflap8_fa.jflap"), Contains("JFLAP 8"));
}

TEST_CASE("the examples do what they say", "[formats]") {
    CHECK(run(example("busy_beaver_4.bb")).steps == 107);
    CHECK(run(example("negate.yaml")).tape == "1010");
    CHECK(run(example("even_ones.txt")).accepted);
    CHECK_FALSE(run(example("even_ones.txt", "1é11")).accepted);
    CHECK(run(example("brackets.jff", "(()())")).accepted);
    CHECK_FALSE(run(example("brackets.jff", "())(")).accepted);
    CHECK_FALSE(run(example("brackets.jff", "()x")).accepted);
    CHECK(run(example("count_ones.stack")).tape == "111");
    CHECK(std::get<Net>(example("timer.json").content).halt == 1);
    CHECK(example("stack_top.net").name == "stack_top");
}

TEST_CASE("an argument is a file or a machine, and gets the right message", "[formats]") {
    CHECK(load_source("1RB1LB_1LA1RZ", "1 0 1").input.word == Word{1, 0, 1});
    CHECK_THROWS_WITH(load_source("1RB1LB_1LA1RZ", "12"), Contains("`input`: '2' is not"));
    CHECK_THROWS_WITH(load_source("1RB1XB_1LA1RZ"), Contains("machine:1:5: expected the move"));
    CHECK_THROWS_WITH(load_source("4state.yaml"), Contains("4state.yaml: cannot read: No such"));
    CHECK_THROWS_WITH(load_source("4states"), Contains("4states: cannot read: No such"));
    CHECK_THROWS_WITH(example("timer.json", "1"), Contains("`input` is for machines"));
    CHECK_THROWS_WITH(example("count_ones.stack", "2"), Contains("`input`:"));
    CHECK_THROWS_WITH(example("negate.yaml", "\xFF"), Contains("`input`: the text is not UTF-8"));
}

TEST_CASE("a machine may write a letter in its first rule", "[formats]") {
    const std::string packed = "ARZ1RA1RA1RA1RA1RA1RA1RA1RA1RA1RA";
    CHECK(run(load_source(packed)).tape == "A");
    CHECK(run(read_source(packed + "\n", "eleven.bb")).tape == "A");
    CHECK(run(read_source("arz --- 1ra 1ra 1ra 1ra 1ra 1ra 1ra 1ra 1ra", "f")).tape == "A");
    CHECK_THROWS_WITH(load_source("already"), Contains("already: cannot read: No such"));
}

TEST_CASE("the file alone fixes the numbers of its symbols", "[formats]") {
    CHECK(input_alphabet(example("negate.yaml")) == "01");
    CHECK(input_alphabet(example("negate.yaml", "#1 ")) == "01# ");
    CHECK(symbols_of(machine_of(example("negate.yaml", "#"))) ==
          std::vector<std::string>{" ", "0", "1", "#"});
    CHECK(input_alphabet(read_source("0 + x r 0\n0 1 1 r 0\n0 _ 0 r 0\n0 0 0 r 0", "f")) == "01+");
}

TEST_CASE("Morphett wildcards rank by kind, and dropped lines are noted", "[formats]") {
    const Source source = read_source(
        "* * w r Halted\n* a x r *\n*\u00A0b x r *\n0 a 1 r 0\n0 a 2 R s ! ; wins\ns * * r t\n0 b "
        "b n "
        "0\n",
        "f", "z *abb c");
    CHECK(run(source).tape == "z_2bxwc");
    REQUIRE(source.notes.size() == 2);
    CHECK(source.notes[0] == "f:5: this rule replaces that of line 4");
    CHECK_THAT(source.notes[1], Contains("f:7: the line is skipped"));
}

TEST_CASE("YAML scalars are taken as written", "[formats]") {
    const Source source = read_source(
        "input: 011,~\nblank: _\nstart state: 0\nsynonyms: {no: {write: ~, R}}\n"
        "table:\n  0:\n    [0, ',']: no\n    0: L\n    1: {R: }\n    ~: {write: y, L: 1}\n  1:\n",
        "f");
    CHECK(run(source).tape == "~11~y");
    CHECK(source.notes == std::vector<std::string>{"f:7: this key overrides another rule for '0'"});
}

TEST_CASE("a JFLAP block is copied for each use, and variables carry symbols", "[formats]") {
    // The block copies a cell onto the next one, and its final state means nothing.
    const std::string text =
        jflap("turing",
              "<block id='5'><tag>copy.jff</tag><initial/></block><block "
              "id='6'><tag>copy.jff</tag></block>"
              "<state id='7' name='end'><final/></state>" +
                  edge(5, 6, "~", "~", "S") +
                  "<transition block='true'><from>6</from><to>7</to><read>!</read></transition>"
                  "<copy.jff>" +
                  two_states + "<state id='2'/>" + edge(0, 1, "a,b}w") + edge(1, 2, "~", "w") +
                  "</copy.jff>");
    const Snapshot end = run(read_source(text, "f", "a-b-c"));
    CHECK(end.tape == "aabbc");
    CHECK(end.steps == 6);
    CHECK(end.accepted);
    CHECK_FALSE(run(read_source(text, "f", "a-b-")).accepted);
}

TEST_CASE("JFLAP overlaps and labels that may surprise are noted", "[formats]") {
    const Source overlap = read_source(
        jflap("turing", two_states + edge(0, 1, "a", "x") + edge(0, 1, "~", "y")), "f", "a");
    CHECK(run(overlap).tape == "x");
    CHECK_THAT(overlap.notes.at(0), Contains("f:4:") && Contains("overlaps"));
    const Source labels = read_source(
        jflap("fa", two_states + edge(0, 0, "[1-3]") + edge(0, 0, " ") + edge(0, 1, "a,b")), "f",
        "3 1a,b");
    CHECK(run(labels).accepted);
    CHECK_THAT(labels.notes.at(0), Contains("f:5:") && Contains("one word"));
}

TEST_CASE("random stack machines survive their format", "[formats]") {
    std::mt19937_64 random(2);
    for (std::size_t i = 0; i < 30; ++i) {
        StackMachine machine = testing::random_stack_machine(
            random, {.stores = 1 + i % 3, .missing = 0.2, .doubled = 0.2});
        machine.states[0].name = "start";
        machine.states[1].name = "a -> b";
        const std::string text = write_stack_text(machine);
        const StackMachine copy =
            std::get<StackMachine>(std::get<Machine>(read_source(text, "f.stack").content));
        CHECK(write_stack_text(copy) == text);
        const MachineInput input = testing::random_input(random, machine, 4);
        CHECK(interpret(copy, input, 8) == interpret(machine, input, 8));
    }
}

TEST_CASE("a malformed machine file gets its line and cause", "[formats]") {
    const std::string yaml =
        "name: x\nsource code: |\n  blank: 0\n  start state: a\n  table:\n    a:\n      ";
    const std::string stack = "satlin stack 1\nstacks 2\nstart a\n";
    const std::vector<std::pair<std::string, std::string>> cases{
        {yaml + "0: {R: b}", "f:7: the state 'b' is not in 'table'"},
        {yaml + "0: {N: a}", "f:7: an instruction has the keys"},
        {yaml + "0: {write: 1}", "f:7: an instruction needs"},
        {yaml + "0: {write: 10, R}", "f:7: a symbol is one character"},
        {yaml + "0: R\n      '0': L", "f:8: the key '0' appears twice"},
        {yaml + "0: {R: a]", "f:7: bad YAML"},
        {yaml + "0: R\n  tapes: 2", "f:8: 'tapes'"},
        {"source code: \"table:\\r\\n  a: 1\\r\\nblank: xy\"",
         "f:1: line 3 of 'source code': a symbol"},
        {"table:\n\ta:\n\t\t0: R\n", "indented with tabs"},
        {"table:\n  a:\n", "f:1: the key 'blank' is missing"},
        {"; comment\nq0 1 1 r q0\n", "f:2: the start state is 0"},
        {"some words\n", "f:1: a Morphett rule has 5 words"},
        {"\n", "f: the file holds no machine"},
        {jflap("fa", two_states + edge(0, 3, "a")), "f:3:2: <to> is '3'"},
        {jflap("fa", two_states + two_states), "f:3:2: two states have the id"},
        {jflap("fa", "<state id='0'/>"), "needs one initial state"},
        {jflap("fa", "<state>"), "bad XML"},
        {jflap("mealy", two_states), "not 'mealy'"},
        {jflap("turing", two_states + edge(0, 1, "a", "b", "N")), "f:3:2: a move is L, R or S"},
        {jflap("turing", "<block id='0'><tag>automaton</tag><initial/></block>"),
         "contains itself"},
        {stack + "a 0 * -> pop pop a\na * 1 guess 0 -> pop pop a",
         "f:5:1: this rule overlaps that of line 4"},
        {stack + "a 0 -> pop pop a", "f:4:5: expected empty, 0, 1 or * for stack 2"},
        {stack + "a 0 0 -> pop pop b", "f:4:18: no rule leaves 'b'"},
        {"satlin stack 2\n", "unknown format version"},
    };
    for (const auto& [text, message] : cases) {
        CAPTURE(text);
        CHECK_THROWS_WITH(read_source(text, "f"), Contains(message));
    }
}

TEST_CASE("wildcards and nesting have limits", "[formats]") {
    std::string all_tapes = "<transition><from>0</from><to>1</to>";
    for (int tape = 1; tape <= 5; ++tape)
        all_tapes += fmt::format("<read tape='{}'>~</read>", tape);
    std::string text = jflap("turing", two_states + all_tapes + "</transition>");
    text.insert(text.find("<automaton>"), "<tapes>5</tapes>");
    CHECK(std::get<TuringMachine>(machine_of(read_source(text, "f", "ab"))).rules.size() == 243);
    CHECK_THROWS_AS(read_source(text, "f", "abcdefghijklmnop"), LimitError);
    CHECK_THROWS_AS(read_source(std::string(9 << 20, ' '), "f.yaml"), LimitError);
    CHECK_THROWS_AS(read_source("table: " + std::string(10'000, '['), "f"), LimitError);
}
