#include "satlin/construct/paper.hpp"

#include <random>

#include "satlin/machine/interpreter.hpp"
#include "satlin/net/step.hpp"
#include "satlin/precision/plan.hpp"
#include "satlin/support/error.hpp"
#include "support/testing.hpp"

using namespace satlin;

namespace {

using Random = std::mt19937;
constexpr std::array all_nets{PaperNet::four_level, PaperNet::two_level, PaperNet::real_time};
constexpr auto any = std::nullopt;

struct Shape {
    std::size_t stacks = 2;
    StateId states = 4;
    /// Whether any state may start or halt. If not, 0 starts and only 1 halts.
    bool irregular = false;
    bool guesses = false;
};

// Splits `rule` on some of the stacks from `stack` on, so that the parts cover what it did.
void add_rules(StackMachine& machine, StackRule rule, std::size_t stack, const Shape& shape,
               Random& random) {
    if (stack < shape.stacks) {
        if (random() % 4 == 0) return add_rules(machine, rule, stack + 1, shape, random);
        for (const Top top : {Top::empty, Top::zero, Top::one}) {
            rule.tops[stack] = top;
            add_rules(machine, rule, stack + 1, shape, random);
        }
    } else if (shape.guesses && !rule.guess && random() % 3 == 0) {
        for (const bool guess : {false, true}) {
            rule.guess = guess;
            add_rules(machine, rule, stack, shape, random);
        }
    } else {
        for (StackOp& op : rule.ops) op = static_cast<StackOp>(random() % 4);
        rule.to = static_cast<StateId>(random() % shape.states);
        if (machine.states[rule.to].halts) rule.to = static_cast<StateId>(random() % shape.states);
        machine.rules.push_back(rule);
    }
}

StackMachine random_total_machine(const Shape& shape, Random& random) {
    StackMachine machine;
    machine.stacks = shape.stacks;
    if (shape.irregular) machine.start = static_cast<StateId>(random() % shape.states);
    for (StateId k = 0; k < shape.states; ++k) {
        machine.states.push_back({std::to_string(k), shape.irregular ? random() % 4 == 0 : k == 1});
    }
    for (StateId k = 0; k < shape.states; ++k) {
        const StackRule all{k, std::vector<std::optional<Top>>(shape.stacks), any,
                            std::vector<StackOp>(shape.stacks), 0};
        add_rules(machine, all, 0, shape, random);
    }
    return machine;
}

Word random_bits(std::size_t least, Random& random) {
    Word word(least + random() % 5);
    for (Symbol& bit : word) bit = random() % 2;
    return word;
}

// The interpreter's step, with the guess line held.
void take_step(StackMachine machine, StackConfiguration& now, bool guess) {
    std::erase_if(machine.rules, [&](const StackRule& rule) { return rule.guess == !guess; });
    for (StackRule& rule : machine.rules) rule.guess.reset();
    const Configuration next = successors(machine, {now.state, {}, now.stacks}).at(0);
    now = {next.state, next.stacks};
}

State after(const Net& net, State state, std::uint64_t ticks, bool guess = false) {
    const std::vector<Rational> inputs(net.inputs.size(), guess ? 1 : 0);
    for (std::uint64_t tick = 0; tick < ticks; ++tick) {
        if (tick > 0 && is_halted(net, state)) FAIL("the net halted within a step");
        state = step(net, state, inputs);
    }
    return state;
}

// Whether the net holds each of the machine's configurations at the right tick, and halts with it.
bool follows(const Construction& built, const StackMachine& machine, Random& random) {
    StackConfiguration expected{machine.start, {}};
    for (std::size_t i = 0; i < machine.stacks; ++i) {
        expected.stacks.push_back(random_bits(0, random));
    }
    State state = after(built.net, built.encoding->start(expected.stacks), built.lead_ticks,
                        random() % 2 == 0);
    for (int steps = 0; steps < 12; ++steps) {
        const bool halts = machine.states[expected.state].halts;
        if (built.encoding->decode(state) != expected) return false;
        if (is_halted(built.net, state) != halts) return false;
        if (halts) break;
        if (steps % 5 == 4) state = built.encoding->encode(expected);
        const bool guess = random() % 2 == 0;
        state = after(built.net, state, built.ticks_per_step, guess);
        take_step(machine, expected, guess);
    }
    return true;
}

// Moves the first stack to the second, and back with each bit inverted. Takes 2n + 2 steps.
StackMachine inverter() {
    using enum StackOp;
    return {{{"out"}, {"done", true}, {"back"}},
            0,
            2,
            {{0, {Top::zero, any}, any, {pop, push0}, 0},
             {0, {Top::one, any}, any, {pop, push1}, 0},
             {0, {Top::empty, any}, any, {keep, keep}, 2},
             {2, {any, Top::zero}, any, {push1, pop}, 2},
             {2, {any, Top::one}, any, {push0, pop}, 2},
             {2, {any, Top::empty}, any, {keep, push1}, 1}}};
}

/// A formal net with someone at its lines.
struct Terminal {
    Net net;
    State state = net.initial_state();

    void tick(Symbol data, Symbol valid) {
        std::vector<Rational> inputs{data, valid};
        inputs.resize(net.inputs.size(), 1);
        state = step(net, state, inputs);
    }

    void send(const Word& word) {
        for (const Symbol bit : word) tick(bit, 1);
        tick(0, 0);
    }

    bool is_valid() const { return state[net.outputs[1]] == 1; }

    // Reads until the net is back at zero, with noise on the lines all the while.
    Word receive(Random& random) {
        Word word;
        for (int ticks = 0; state != State(state.size()); ++ticks) {
            if (ticks > 200) FAIL("the net did not return to zero");
            if (is_valid()) word.push_back(state[net.outputs[0]] == 1 ? 1 : 0);
            if (!is_valid() && !word.empty()) FAIL("valid fell before the net was ready");
            if (!is_valid() && state[net.outputs[0]] != 0) FAIL("data is high without valid");
            tick(random() % 2, random() % 2);
        }
        return word;
    }
};

}  // namespace

TEST_CASE("paper nets have the paper's neuron counts", "[paper]") {
    Random random(1);
    for (const auto& [p, three_to_p] : {std::pair{1U, 3U}, {2U, 9U}, {3U, 27U}}) {
        for (const StateId s : {1U, 4U}) {
            const StackMachine machine = random_total_machine({p, s + 1}, random);
            const auto count = [&](PaperNet net) {
                const std::size_t neurons = paper_net(machine, {net}).net.neurons.size();
                REQUIRE(formal_paper_net(machine, {net}).neurons.size() == neurons + 12);
                return neurons;
            };
            CHECK(count(PaperNet::four_level) == three_to_p * (s + 1) + 3 * s + 10 * p + 5);
            CHECK(count(PaperNet::two_level) == three_to_p * s + s + 14 * p + 2);
            CHECK(count(PaperNet::real_time) == three_to_p * three_to_p * (s + 1) + 8 * p);
        }
    }
    const StackMachine section_8 = random_total_machine({2, 85}, random);
    CHECK(paper_net(section_8, {PaperNet::two_level}).net.neurons.size() == 870);
    CHECK(paper_net(section_8, {PaperNet::real_time}).net.neurons.size() == 6901);
}

TEST_CASE("paper nets halt at ticks 4T, 2T and T + 1", "[paper]") {
    const std::array<int, 3> ticks{4 * 10, 2 * 10, 10 + 1};
    for (std::size_t n = 0; n < all_nets.size(); ++n) {
        const Construction built = paper_net(inverter(), {all_nets[n]});
        const State state = after(built.net, built.encoding->start({{1, 0, 1, 1}}), ticks[n]);
        CHECK(is_halted(built.net, state));
        CHECK(built.encoding->decode(state) == StackConfiguration{1, {{0, 1, 0, 0}, {1}}});
    }
}

TEST_CASE("paper nets start from the coded word and zeros", "[paper]") {
    const auto check = [](const PaperOptions& options, const Rational& code) {
        const Construction built = paper_net(inverter(), options);
        State expected(built.net.neurons.size());
        expected[0] = code;
        CHECK(built.encoding->start({{1, 0}}) == expected);
    };
    check({PaperNet::four_level}, ratio(3 * 4 + 1, 16));
    check({PaperNet::real_time}, ratio(15 * 16 + 11, 256));
    check({PaperNet::real_time, true}, ratio(39 * 40 + 31, 1600));
}

TEST_CASE("paper nets follow random machines step by step", "[paper]") {
    Random random(2);
    for (int trial = 0; trial < 60; ++trial) {
        const std::size_t stacks = trial < 6 ? 3 : 1 + trial % 2;
        const StackMachine machine =
            random_total_machine({stacks, 4, trial % 3 != 0, trial % 5 < 2}, random);
        for (const PaperOptions& options :
             {PaperOptions{PaperNet::four_level}, PaperOptions{PaperNet::two_level},
              PaperOptions{PaperNet::real_time}, PaperOptions{PaperNet::real_time, true}}) {
            CAPTURE(trial, options.net, options.printed_base);
            REQUIRE(follows(paper_net(machine, options), machine, random));
        }
    }
}

TEST_CASE("paper nets halt in real time on one value of the guess", "[paper]") {
    Random random(3);
    for (const bool last : {false, true}) {
        StackMachine machine{{{"more"}, {"done", true}}, 0, 1, {}};
        machine.rules = {{0, {any}, last, {StackOp::push1}, 1},
                         {0, {any}, !last, {StackOp::push0}, 0}};
        const Construction built = paper_net(machine, {PaperNet::real_time});
        CHECK(built.ticks_per_step == 1);
        for (int run = 0; run < 8; ++run) CHECK(follows(built, machine, random));

        machine.rules[1].to = 1;
        CHECK(paper_net(machine, {PaperNet::real_time}).ticks_per_step == 2);
    }
}

TEST_CASE("paper encodings refuse a state with any neuron changed", "[paper]") {
    for (const PaperNet net : all_nets) {
        const Construction built = paper_net(inverter(), {net});
        const StackConfiguration configuration{2, {{1, 0}, {0}}};
        const State good = built.encoding->encode(configuration);
        REQUIRE(built.encoding->decode(good) == configuration);
        for (std::size_t n = 0; n < good.size(); ++n) {
            State bad = good;
            bad[n] = ratio(1, 2);
            REQUIRE_FALSE(built.encoding->decode(bad));
        }
    }
}

TEST_CASE("paper nets drop unread detectors from large machines", "[paper]") {
    StackMachine machine{{}, 0, 4, {}};
    for (StateId k = 0; k < 200; ++k) {
        machine.states.push_back({std::to_string(k)});
        for (const Top top : {Top::empty, Top::zero, Top::one}) {
            StackRule rule{k, {any, any, any, any}, any, std::vector<StackOp>(4), (k + 1) % 200};
            rule.tops[k % 4] = top;
            rule.ops[(k + 1) % 4] = static_cast<StackOp>(1 + static_cast<int>(top));
            machine.rules.push_back(rule);
        }
    }
    const Construction built = paper_net(machine, {PaperNet::real_time});
    CHECK(built.net.neurons.size() == 200 * 9 + 8 * 4);
    Random random(4);
    CHECK(follows(built, machine, random));
}

TEST_CASE("paper nets refuse a machine that is too large or not total", "[paper]") {
    Random random(5);
    CHECK_THROWS_WITH(paper_net(random_total_machine({7, 8}, random), {PaperNet::real_time}),
                      Catch::Contains("`construction=compact`"));
    CHECK_THROWS_AS(paper_net({{{"only", true}}, 0, 33, {}}, {}), LimitError);
    StackMachine partial = inverter();
    partial.rules.pop_back();
    CHECK_THROWS_WITH(paper_net(partial, {}), Catch::Contains("state 'back'"));
}

TEST_CASE("formal paper nets answer at n + 4T + 7, n + 2T + 6 and n + T + 5", "[paper]") {
    const std::array<int, 3> first_output{3 + 4 * 8 + 7, 3 + 2 * 8 + 6, 3 + 8 + 5};
    Random random(6);
    for (std::size_t n = 0; n < all_nets.size(); ++n) {
        Terminal terminal{formal_paper_net(inverter(), {all_nets[n]})};
        terminal.send({1, 1, 0});
        int tick = 5;  // The paper counts from 1.
        for (; !terminal.is_valid() && tick < 100; ++tick) terminal.tick(0, 0);
        CHECK(tick == first_output[n]);
        CHECK(terminal.receive(random) == Word{1, 0, 0});
    }
}

TEST_CASE("formal paper nets answer several words in a row", "[paper]") {
    Random random(7);
    int answers = 0;
    for (int trial = 0; trial < 40; ++trial) {
        const Shape shape{1 + static_cast<std::size_t>(trial % 2), 3, trial % 3 == 0,
                          trial % 5 < 2};
        const StackMachine machine = random_total_machine(shape, random);
        for (const PaperNet net : all_nets) {
            Terminal terminal{formal_paper_net(machine, {net, trial % 4 == 0})};
            REQUIRE_FALSE(terminal.net.halt);
            for (int words = 0; words < 3; ++words) {
                const Word word = random_bits(1, random);
                StackConfiguration end{machine.start, std::vector<Word>(machine.stacks)};
                end.stacks[0].assign(word.rbegin(), word.rend());
                for (int steps = 0; steps < 12 && !machine.states[end.state].halts; ++steps) {
                    take_step(machine, end, true);
                }
                if (!machine.states[end.state].halts) continue;
                CAPTURE(trial, net, word);
                if (words == 1) terminal.tick(1, 0);
                terminal.send(word);
                REQUIRE(terminal.receive(random) == end.stacks[0]);
                ++answers;
            }
        }
    }
    CHECK(answers > 100);
}

TEST_CASE("paper nets have stacks that can be proved", "[paper]") {
    Random random(8);
    for (int trial = 0; trial < 18; ++trial) {
        const std::size_t stacks = trial < 2 ? 3 : 1 + trial % 2;
        const StackMachine machine =
            random_total_machine({stacks, 3, trial % 3 != 0, trial % 5 > 2}, random);
        for (const PaperNet kind : all_nets) {
            Construction built = paper_net(machine, {kind});
            built.net.set_initial_state(built.encoding->start({random_bits(0, random)}));
            for (const Net& net : {built.net, formal_paper_net(machine, {kind})}) {
                const Plan plan = make_plan(net);
                CAPTURE(trial, kind, net.inputs.size(), plan.unproved_claim);
                CHECK(plan.graph);
            }
        }
    }
}
