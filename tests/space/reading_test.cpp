#include "satlin/construct/reading.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "satlin/engine/exact.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/reading_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/run/word_lines.hpp"
#include "satlin/sim/rtl_engine.hpp"
#include "satlin/space/check.hpp"
#include "satlin/space/curve.hpp"
#include "satlin/support/error.hpp"
#include "support/mutants.hpp"
#include "support/testing.hpp"
#include "theory/space/samples.hpp"
#include "verify/machine/on_lines.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

ReadingMachine space_example(const std::string& name) {
    const auto path = source_dir() / "examples/space" / (name + ".stack");
    return read_reading_text(read_text_file(path), name).machine;
}

WordLines lines_of_net(const Net& net) {
    const std::optional<WordLines> lines = word_lines(net);
    REQUIRE(lines);
    return lines.value_or(WordLines{});
}

Word a_then_b(std::size_t as, std::size_t bs) {
    Word word(as, 0);
    word.resize(as + bs, 1);
    return word;
}

bool is_anbn(const Word& word) {
    return word == a_then_b(word.size() / 2, word.size() / 2);
}

bool is_palindrome(const Word& word) {
    return std::equal(word.begin(), word.end(), word.rbegin());
}

/// Each state looks at some of the head and the stacks, and has a rule for most of what it sees.
class RandomReader {
public:
    RandomReader(std::mt19937_64& random, Reading reading) : random_(random) {
        machine.reading = reading;
        machine.letters.resize(2 + below(2), "x");
        machine.work.stacks = 1 + below(2);
        machine.work.states.resize(4, {"q"});
        machine.work.states.push_back({"stop", true});
        for (MachineState& state : machine.work.states) state.accepts = below(2) == 0;
        for (StateId state = 0; state < 4; ++state) add_rules(state);
    }

    ReadingMachine machine;

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }

    void add_rules(StateId state) {
        std::vector<HeadRule> scans{{HeadPlace::end}};
        if (machine.reading == Reading::off_line) scans.push_back({HeadPlace::begin});
        const std::size_t detail = below(6);
        if (detail == 0) scans = {{}};
        if (detail == 1) scans.push_back({HeadPlace::letter});
        for (Symbol letter = 0; detail > 1 && letter < machine.letters.size(); ++letter)
            scans.push_back({HeadPlace::letter, letter});
        for (const HeadRule& scan : scans) {
            std::vector<std::optional<Top>> tops(machine.work.stacks);
            if (below(2) == 0) {
                add_rule(state, scan, tops);
                continue;
            }
            const std::size_t stack = below(tops.size());
            for (const Top top : {Top::empty, Top::zero, Top::one}) {
                tops[stack] = top;
                add_rule(state, scan, tops);
            }
        }
    }

    void add_rule(StateId state, HeadRule head, const std::vector<std::optional<Top>>& tops) {
        if (below(head.place == HeadPlace::end ? 3 : 30) == 0) return;
        StackRule rule{state, tops, {}, {}, static_cast<StateId>(below(30) == 0 ? 4 : below(4))};
        for (std::size_t s = 0; s < tops.size(); ++s)
            rule.ops.push_back(static_cast<StackOp>(below(4)));
        const std::size_t move = below(5);
        if (machine.reading != Reading::lr && move == 0) head.move = Move::stay;
        if (machine.reading == Reading::off_line && move == 1) head.move = Move::left;
        machine.work.rules.push_back(std::move(rule));
        machine.heads.push_back(head);
    }

    std::mt19937_64& random_;
};

std::vector<CurvePoint> curve_of(const Net& net, const std::vector<std::size_t>& lengths) {
    return precision_curve(line_decider(net), lengths, {.words = 9});
}

}  // namespace

TEST_CASE("random lr, on-line and off-line machines agree with their nets", "[space]") {
    const Reading reading = GENERATE(Reading::lr, Reading::on_line, Reading::off_line);
    std::mt19937_64 random(7);
    std::size_t accepted = 0, rejected = 0, long_runs = 0;
    for (int round = 0; round < 25; ++round) {
        const ReadingMachine machine = RandomReader(random, reading).machine;
        const Net net = reading_net(machine);
        const WordLines lines = lines_of_net(net);
        // Proving a cyclic net's stacks takes longer than all of its runs.
        const bool proves = reading != Reading::off_line || round == 0;
        HostEngine engine(proves ? make_plan(net) : truncating_plan(net, 40));
        for (int trial = 0; trial < 40; ++trial) {
            Word word(1 + random() % 9);
            for (Symbol& letter : word) letter = random() % machine.letters.size();
            const ReadingRun expected = interpret(machine, word, 60);
            if (expected.cells > 20) continue;
            CAPTURE(reading, round, word, expected.steps);
            engine.reset();
            const std::uint64_t limit =
                expected.halted ? reading_ticks(reading, expected.steps, word.size()) : 60;
            const std::optional<bool> verdict = put_word(engine, lines, word, limit);
            REQUIRE(verdict.has_value() == expected.halted);
            if (!expected.halted) continue;
            REQUIRE(verdict == expected.accepted);
            ++(expected.accepted ? accepted : rejected);
            long_runs += expected.steps > 6 ? 1 : 0;
            if (reading == Reading::lr) REQUIRE(engine.ticks() == limit);
            if (reading == Reading::off_line) continue;
            engine.run(1);
            REQUIRE(engine.state() == net.initial_state());
        }
    }
    CHECK(std::min(accepted, rejected) > 100);
    CHECK(long_runs > 20);
}

TEST_CASE("random machines with a head agree with their compact nets", "[space]") {
    const Reading reading = GENERATE(Reading::on_line, Reading::off_line);
    std::mt19937_64 random(8);
    std::size_t accepted = 0, rejected = 0;
    for (int round = 0; round < 20; ++round) {
        ReadingMachine machine = RandomReader(random, reading).machine;
        machine.is_compact = true;
        const Net net = reading_net(machine);
        HostEngine engine(net);
        for (int trial = 0; trial < 30; ++trial) {
            Word word(1 + random() % 9);
            for (Symbol& letter : word) letter = random() % machine.letters.size();
            const ReadingRun expected = interpret(machine, word, 60);
            if (!expected.halted) continue;
            CAPTURE(reading, round, word);
            engine.reset();
            REQUIRE(put_word(engine, lines_of_net(net), word,
                             compact_reading_ticks(machine, expected.steps, word.size())) ==
                    expected.accepted);
            ++(expected.accepted ? accepted : rejected);
            if (reading == Reading::off_line) continue;
            engine.run(1);
            REQUIRE(engine.state() == net.initial_state());
        }
    }
    CHECK(std::min(accepted, rejected) > 50);
}

TEST_CASE("a cyclic net finds the letter to its left at every place", "[space]") {
    // Goes to the end and back a letter at a time, and pushes what it passes. Then it goes right
    // again and pops, which matches only if every letter was the right one.
    const Net net = reading_net(read_reading_text(R"(satlin offline 1
        stacks 1
        start out
        accept yes
        out   letter *     -> right keep  out
        out   end    *     -> left  keep  back
        back  0      *     -> left  push0 back
        back  1      *     -> left  push1 back
        back  begin  *     -> right keep  match
        match 0      0     -> stay  pop   pass
        match 1      1     -> stay  pop   pass
        pass  letter *     -> right keep  match
        match end    empty -> stay  keep  yes)",
                                                  "test")
                                    .machine);
    HostEngine engine(net);
    std::mt19937_64 random(3);
    for (std::size_t length = 1; length <= 70; ++length) {
        Word word(length);
        for (Symbol& letter : word) letter = random() % 2;
        engine.reset();
        REQUIRE(put_word(engine, lines_of_net(net), word,
                         reading_ticks(Reading::off_line, 4 * length + 3, length)) == true);
    }
}

TEST_CASE("the examples decide their languages, with stacks that are proved", "[space]") {
    using Language = bool (*)(const Word&);
    const auto [name, language] = GENERATE(table<std::string, Language>(
        {{"anbn", is_anbn},
         {"palindrome", is_palindrome},
         {"power_of_two", [](const Word& word) { return std::has_single_bit(word.size()); }}}));
    const ReadingMachine machine = space_example(name);
    const Net net = reading_net(machine);
    HostEngine engine(net);
    CHECK(engine.plan()->unproved_claim.empty());
    WordSampler sampler(machine.letters.size(), language);
    for (const std::size_t length : {1, 2, 3, 4, 5, 6, 7, 8, 31, 32, 64}) {
        for (const Word& word : sampler.sample(length, 9)) {
            CAPTURE(name, word);
            engine.reset();
            REQUIRE(put_word(engine, lines_of_net(net), word, 100'000) == language(word));
        }
    }
}

TEST_CASE("a word too long for the cells is out of space, and never gets a verdict", "[space]") {
    const Net net = reading_net(space_example("anbn"));
    HostEngine engine(net, {.cells = 4});
    for (const NeuronPlan& neuron : engine.plan()->neurons) CHECK(neuron.bits() <= 8);
    for (std::size_t half = 1; half < 100; ++half) {
        engine.reset();
        const Word word = a_then_b(half, half);
        const bool fits = interpret(space_example("anbn"), word, 1000).cells <= 4;
        CHECK(put_word(engine, lines_of_net(net), word) ==
              (fits ? std::optional(true) : std::nullopt));
        CHECK((engine.status() == Status::out_of_space) == !fits);
    }
    CHECK(engine.status() == Status::out_of_space);
}

TEST_CASE("each kind of reading net passes co-simulation under Verilator", "[space][verilator]") {
    const auto [name, word, layout] = GENERATE(table<std::string, Word, Layout>(
        {{"anbn", a_then_b(40, 40), Layout::windowed},
         {"power_of_two", Word(16), Layout::flat},
         {"palindrome", Word{0, 1, 1, 0, 1, 1, 0}, Layout::flat}}));
    const Net net = reading_net(space_example(name));
    LockstepEngine both(
        make_verilator_engine(lower(make_plan(net, {.cells = 6}), layout), {.optimise = false}),
        std::make_unique<ExactEngine>(net));
    CHECK(put_word(both, lines_of_net(net), word, 10'000) == true);
    CHECK_FALSE(both.difference());
}

TEST_CASE("the check of a reading net catches a planted fault", "[space]") {
    const ReadingMachine machine = space_example("anbn");
    Net net = reading_net(machine);
    CHECK(check_reading(machine, net).verdict == Verdict::proved);
    // The carry now pushes a 1, which no rule expects there.
    net.neurons[net.neuron_index("carry_1_S1")].form.bias += ratio(1, 2);
    net.stacks.clear();
    const CheckResult result = check_reading(machine, net);
    REQUIRE(result.verdict == Verdict::refuted);
    CHECK(result.counterexample.value_or(Counterexample{}).word);
}

TEST_CASE("reading nets are proved, and no mutant that gives a wrong verdict is", "[space]") {
    std::mt19937_64 random(7);
    const auto is_proved = [](const ReadingMachine& machine, const Net& net) {
        return proof::prove_reading(machine, net, lines_of_net(net), {}).failure.empty();
    };
    const auto is_right = [&](const ReadingMachine& machine, const Net& net) {
        for (std::size_t i = 0; i < 10; ++i) {
            Word word(1 + i / 2);
            for (Symbol& letter : word) letter = random() % machine.letters.size();
            const ReadingRun run = interpret(machine, word, 12);
            ExactEngine engine(net);
            const std::uint64_t limit = reading_ticks(machine.reading, run.steps, word.size());
            if (run.halted && put_word(engine, lines_of_net(net), word, limit) != run.accepted)
                return false;
        }
        return true;
    };
    std::vector<ReadingMachine> machines{read_reading_text(R"(satlin offline 1
alphabet a b
stacks 1
start out
accept same
out  letter *     -> right keep  out
out  end    *     -> left  keep  last
last a      *     -> left  push0 next
last b      *     -> stay  keep  same
next a      0     -> stay  pop   same
)",
                                                           "ends")
                                             .machine};
    for (int i = 0; i < 6; ++i)
        machines.push_back(RandomReader(random, i < 3 ? Reading::lr : Reading::on_line).machine);
    int unproved = 0;
    for (const ReadingMachine& machine : machines) {
        const Net net = reading_net(machine);
        CHECK(is_proved(machine, net));
        for (int i = 0; i < (machine.reading == Reading::off_line ? 6 : 4); ++i) {
            const Net mutant = mutant_of(net, random);
            if (is_proved(machine, mutant)) {
                CHECK(is_right(machine, mutant));
            } else {
                ++unproved;
            }
        }
    }
    CHECK(unproved > 8);
}

TEST_CASE("measured precision grows by a constant for each doubling", "[space]") {
    const auto [name, first] =
        GENERATE(table<std::string, std::size_t>({{"anbn", 128}, {"palindrome", 12}}));
    const auto curve = curve_of(reading_net(space_example(name)), {first, 2 * first, 4 * first});
    for (std::size_t i = 0; i < curve.size(); ++i) {
        CAPTURE(name, i);
        CHECK_FALSE(curve[i].all_words);
        CHECK(curve[i].accepted > 0);
        CHECK(curve[i].accepted < curve[i].words);
        CHECK(curve[i].bits <= curve[i].exact_bits);
        CHECK(curve[i].exact_bits == curve[i].proved_bits);
        if (i > 0) CHECK(curve[i].bits == curve[i - 1].bits + 2);
    }
}

TEST_CASE("the curve catches a net that stores its word", "[space]") {
    const Net unary = reading_net(read_reading_text(R"(satlin lr 1
        stacks 1
        start up
        accept yes
        up   0   *     -> push1 up
        up   1   1     -> pop   down
        down 1   1     -> pop   down
        down end empty -> keep  yes)",
                                                    "test")
                                      .machine);
    const auto linear = curve_of(unary, {8, 16, 32});
    CHECK(linear[0].all_words);
    CHECK(linear[0].accepted == 1);
    for (const CurvePoint& point : linear) {
        CHECK(point.bits == static_cast<Bits>(point.length));
        CHECK(point.exact_bits == 2 * point.length);
        HostEngine engine(truncating_plan(unary, point.bits - 1));
        CHECK(put_word(engine, lines_of_net(unary), point.witness, 100) != is_anbn(point.witness));
    }

    // A neuron that decides nothing shows only in the exact width.
    Net leaky = reading_net(space_example("anbn"));
    const CurvePoint sound = curve_of(leaky, {64})[0];
    const Signal leak = neuron_signal(leaky.neurons.size());
    leaky.neurons.push_back({"leak", (Signal{Signal::Kind::input, 0} + leak) / 2});
    const CurvePoint planted = curve_of(leaky, {64})[0];
    CHECK(planted.bits == sound.bits);
    CHECK(planted.exact_bits > 64);
}

TEST_CASE("the curve is not fooled by a narrow width that happens to work", "[space]") {
    const std::string weight = GENERATE("3/8", "2/5");
    const Net net = read_net_text("satlin 1\ninput D V\na' = sat(V/2)\nb' = sat(" + weight + R"(*V)
        data' = sat(16*a - 16*b - 3)
        valid' = sat(seen)
        seen' = sat(V)
        output data valid)",
                                  "test");
    const CurvePoint point = curve_of(net, {2})[0];
    CHECK(point.least_bits == 0);
    CHECK(point.bits == 3);
    CHECK(point.exact_bits.has_value() == (weight == "3/8"));
}

TEST_CASE("a machine that holds its word needs precision linear in it", "[space]") {
    const Source source = load_source(source_dir() / "examples/count_ones.stack");
    const bool lines = GENERATE(false, true);
    const Decider decider =
        machine_decider(compile(std::get<Machine>(source.content), {}, {.lines = lines}));
    const auto curve = precision_curve(decider, {3, 12, 24}, {.words = 4});
    for (const CurvePoint& point : curve) {
        CHECK(point.unanswered == 0);
        CHECK(point.cells >= point.length);
        CHECK(point.bits >= 2 * static_cast<Bits>(point.length));
        CHECK(point.exact_bits <= point.proved_bits);
    }
}

TEST_CASE("a reading machine's file is refused with its place and cause", "[space]") {
    const auto [kind, rest, message] = GENERATE(table<std::string, std::string, std::string>({
        {"lr", "q 2 * -> keep q", "f:5:3: '2' is not in the alphabet"},
        {"lr", "q begin * -> keep q", "only an off-line machine"},
        {"lr", "q 0 * -> stay keep q", "f:5:10: expected keep"},
        {"lr", "q 0 * guess 1 -> keep q", "'->'"},
        {"online", "q 0 * -> left keep q", "right or stay"},
        {"offline", "q letter * -> left keep q\nq 1 0 -> stay pop q", "overlaps that of line 5"},
        {"offline", "input abc\nalphabet a b", "f:5:7: 'c' is not in the alphabet"},
        {"offline", "alphabet a a", "given twice"},
    }));
    const std::string text = "satlin " + kind + " 1\nstacks 1\nstart q\naccept q\n" + rest;
    CHECK_THROWS_WITH(read_reading_text(text, "f"), Contains(message));
}

TEST_CASE("a space bound is a formula in n", "[space]") {
    CHECK(space_bound("2*log(n)+4", 256) == 20);
    CHECK(space_bound("2*log(n)+4", 257) == 22);
    CHECK(space_bound("log(n)", 1) == 1);
    CHECK(space_bound("(n - 1) / 3 + sqrt(n)", 17) == 11);
    for (const char* bad : {"", "2n", "log n", "m", "1/(n-4)", "(n", "sqrt(1-n)", "n\nn"})
        CHECK_THROWS_AS(space_bound(bad, 4), InputError);
}
