#include "satlin/check/datapath.hpp"

#include <map>

#include "backend/engine/datapath.hpp"
#include "ir/curve.hpp"
#include "ir/tick_graph.hpp"
#include "satlin/check/bits.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/engines.hpp"
#include "support/random_graph.hpp"
#include "support/random_machine.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;

namespace {

Net net_from(const std::string& equations) {
    return std::get<Net>(read_source("satlin 1\n" + equations, "test.net").content);
}

const std::string pusher =
    "input D V\nq' = sat(q/4 + D/2 + 1/4 + V - 1)\ntop' = sat(4*q - 2)\noutput top\n";

Register& register_of(Datapath& datapath, std::string_view name) {
    return datapath.registers[datapath.net().neuron_index(name)];
}

Register& copy_that(Datapath& datapath, TailMove move) {
    return *std::ranges::find_if(datapath.registers, [&](const Register& neuron) {
        return neuron.copy && neuron.copy->move == move;
    });
}

/// Keeps the sum's value while its format gains fraction bits.
void widen(Sum& sum, Bits bits) {
    sum.format.width += bits;
    sum.format.fraction += bits;
    sum.constant_shift += bits;
    for (Addend& addend : sum.addends) addend.shift += bits;
}

/// Every window loses its last digit, and every sum keeps its weights.
void shorten_windows(Datapath& datapath) {
    const auto realign = [&](Sum& sum) {
        for (Addend& addend : sum.addends) {
            if (addend.source.kind != Signal::Kind::neuron) continue;
            const std::optional<Copy>& copy = datapath.registers[addend.source.index].copy;
            if (copy) addend.shift += datapath.tails[copy->tail].digit_bits;
        }
    };
    for (Sum& let : datapath.lets) realign(let);
    for (Register& neuron : datapath.registers) {
        realign(neuron.sum);
        if (!neuron.copy) continue;
        neuron.format.fraction -= datapath.tails[neuron.copy->tail].digit_bits;
        neuron.format.width = std::max<Bits>(neuron.format.fraction, 1);
    }
}

bool runs_as_its_net(const Net& net, const Datapath& datapath, std::mt19937_64& random) {
    LockstepEngine both(std::make_unique<DatapathEngine>(datapath),
                        std::make_unique<ExactEngine>(net));
    for (int tick = 0; tick < 120; ++tick) {
        both.set_inputs(random_inputs(random, net));
        both.run(1);
    }
    return !both.difference();
}

Bits widest(const Plan& plan) {
    return std::ranges::max(plan.neurons, {}, &NeuronPlan::fraction_bits).fraction_bits;
}

/// Requires that the exact run first outgrows `bits` where the counterexample says.
void require_outgrows(const Net& net, State state, Bits bits, const Counterexample& found) {
    for (std::uint64_t tick = 0; tick < found.tick; ++tick) {
        for (const Rational& value : state) REQUIRE(fraction_bits(value) <= bits);
        state = step(net, state, net.inputs.empty() ? State{} : found.signal.at(tick));
    }
    CHECK(state[net.neuron_index(found.neuron)] == found.expected);
    CHECK(rounded_down(found.expected, bits) == found.actual);
    CHECK(found.expected != found.actual);
}

}  // namespace

TEST_CASE("the Datapaths of compiled machines are proved, in every construction and layout") {
    std::mt19937_64 random(1);
    const auto method =
        GENERATE(Method::compact, Method::four_level, Method::two_level, Method::real_time);
    std::vector<Machine> machines{random_stack_machine(random, {.states = 2, .stores = 2})};
    if (method == Method::compact) {
        machines.emplace_back(random_turing_machine(random, {.symbols = 3, .stay_moves = true}));
        machines.emplace_back(
            random_turing_machine(random, {.states = 2, .stores = 2, .doubled = 0.2}));
        machines.emplace_back(random_automaton(random, {.stores = 0}));
    }
    for (const Machine& machine : machines) {
        for (const bool lines : {false, true}) {
            const MachineInput input = lines ? MachineInput{} : random_input(random, machine, 4);
            const Net net = compile(machine, input, {.method = method, .lines = lines}).net;
            const Plan plan = make_plan(net, {.cells = 40});
            for (const Layout layout : {Layout::windowed, Layout::flat}) {
                const CheckResult result = check_datapath(net, lower(plan, layout));
                CAPTURE(method, lines, layout, result.method);
                CHECK(result.verdict == Verdict::proved);
            }
        }
    }
}

TEST_CASE("a fault planted in a windowed Datapath is refuted") {
    using Fault = std::function<void(Datapath&)>;
    const std::map<std::string, Fault> faults{
        {"multiplier", [](Datapath& d) { register_of(d, "B_R").sum.addends[0].multiplier *= -1; }},
        {"shift", [](Datapath& d) { ++copy_that(d, TailMove::spill).sum.addends[0].shift; }},
        {"narrow sum",
         [](Datapath& d) {
             Format& format = register_of(d, "B_R_ge1").sum.format;
             format.width = format.fraction + 2;
         }},
        {"narrow register", [](Datapath& d) { --copy_that(d, TailMove::spill).format.width; }},
        {"short window", shorten_windows},
        {"no spill",
         [](Datapath& d) { copy_that(d, TailMove::spill).copy->move = TailMove::none; }},
        {"fill for spill",
         [](Datapath& d) { copy_that(d, TailMove::spill).copy->move = TailMove::fill; }},
        {"feeders", [](Datapath& d) { copy_that(d, TailMove::spill).copy->feeders.pop_back(); }},
        {"unstored bits", [](Datapath& d) { ++d.tails[0].zero_bits; }},
        {"reset value", [](Datapath& d) { register_of(d, "halt").init = 1; }},
    };
    const Net net = machine_net(five_state_beaver);
    const Datapath sound = lower(make_plan(net));
    REQUIRE(check_datapath(net, sound).verdict == Verdict::proved);
    for (const auto& [name, plant] : faults) {
        Datapath datapath = sound;
        plant(datapath);
        const CheckResult result = check_datapath(net, datapath);
        CAPTURE(name, result.method);
        CHECK(result.verdict == Verdict::refuted);
        CHECK((result.counterexample &&
               result.counterexample->expected != result.counterexample->actual));
    }

    Datapath cramped = lower(make_plan(net, {.cells = 16}));
    --cramped.tails[0].capacity;
    CHECK_THAT(check_datapath(net, cramped).method, Catch::Contains("room for 15 cells"));
    Datapath wide = sound;
    widen(copy_that(wide, TailMove::spill).sum, 3);
    CHECK(check_datapath(net, wide).verdict == Verdict::proved);
    CHECK(check_datapath(net, sound, CheckLimits::within({})).verdict == Verdict::unknown);
}

TEST_CASE("a Datapath that clamps a let which its net only sums is not proved") {
    const Net net = net_from("input a b\nlet s = a - b\nx' = sat(s + 1)\noutput x\n");
    Datapath datapath = lower(make_plan(net));
    REQUIRE(datapath.plan->graph);
    Sum& let = datapath.lets.at(0);
    let.operation = Operation::clamp;
    let.result = {let.format.fraction + 1, let.format.fraction, false};
    CHECK(check_datapath(net, datapath).verdict == Verdict::refuted);
}

TEST_CASE("no Datapath that misbehaves is proved") {
    std::mt19937_64 random(2);
    int proved = 0;
    int misbehaving = 0;
    for (int trial = 0; trial < 60; ++trial) {
        const Machine machine = random_turing_machine(random, {.states = 2, .halting = 0});
        const Net net = compile(machine, random_input(random, machine, 5)).net;
        Datapath datapath = lower(make_plan(net, {.cells = 200}));
        Sum& sum = datapath.registers[random() % net.neurons.size()].sum;
        sum.constant += random() % 2 == 0 ? 1 : -1;
        const bool behaves = runs_as_its_net(net, datapath, random);
        const CheckResult result = check_datapath(
            net, datapath, CheckLimits::within(std::chrono::milliseconds(behaves ? 20 : 60'000)));
        if (!behaves) CHECK(result.verdict == Verdict::refuted);
        proved += result.verdict == Verdict::proved ? 1 : 0;
        misbehaving += behaves ? 0 : 1;
    }
    CHECK(proved > 0);
    CHECK(misbehaving > 10);
}

TEST_CASE("flat and rounded Datapaths are proved, and their faults are not") {
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 20; ++trial) {
        const Net net = random_net(random);
        const CheckResult result = check_datapath(net, lower(make_plan(net, {.ticks = 12})));
        CAPTURE(result.method);
        CHECK(result.verdict == Verdict::proved);
    }

    const Net net = net_from(pusher);
    Datapath dropping = lower(make_plan(net, {.ticks = 5}));
    register_of(dropping, "q").low_bits = LowBits::zero;
    const CheckResult dropped = check_datapath(net, dropping);
    REQUIRE(dropped.counterexample);
    CHECK(dropped.counterexample->neuron == "q");
    CHECK(dropped.counterexample->signal.size() == dropped.counterexample->tick);

    const Net filter = net_from("input u\ny' = sat(y/3 + u/2)\noutput y\n");
    Plan plan = make_plan(filter, {.error = ratio(1, 1000)});
    Datapath rounded = lower(plan);
    CHECK(check_datapath(filter, rounded).verdict == Verdict::proved);
    rounded.registers[0].sum.addends[0].multiplier += 2;
    CHECK(check_datapath(filter, rounded).verdict == Verdict::refuted);
    plan.output_errors[0] /= 100;
    const CheckResult overclaimed = check_datapath(filter, lower(plan));
    REQUIRE(overclaimed.counterexample);
    CHECK(abs(overclaimed.counterexample->expected - overclaimed.counterexample->actual) >
          plan.error_bound());
}

TEST_CASE("the lowering of clamps, curves and products is proved, and its faults are not") {
    Plan plan = random_graph_plan({.cell = Cell::gru, .units = 2, .softmax = true, .bits = 8}, 1);
    plan.output_errors.clear();
    const Datapath sound = lower(plan);
    CHECK(check_datapath(plan.net, sound).verdict == Verdict::proved);
    const auto verdict_with = [&](Operation operation, const auto& plant) {
        Datapath faulty = sound;
        plant(*std::ranges::find(faulty.lets, operation, &Sum::operation));
        return check_datapath(plan.net, faulty).verdict;
    };
    CHECK(verdict_with(Operation::clamp, [](Sum& let) { let.addends[0].multiplier += 64; }) ==
          Verdict::refuted);
    CHECK(verdict_with(Operation::curve, [](Sum& let) {
              auto table = std::make_shared<CurveTable>(*let.table);
              for (std::int64_t& coefficient : table->coefficients) coefficient += 4;
              let.table = table;
          }) == Verdict::refuted);
    CHECK(verdict_with(Operation::curve, [](Sum& let) { let.format.width -= 2; }) <
          Verdict::proved);
    CHECK(verdict_with(Operation::product, [](Sum& let) { let.constant = 0; }) < Verdict::proved);
    CHECK(verdict_with(Operation::product, [](Sum& let) { --let.result.width; }) < Verdict::proved);
}

TEST_CASE("the analysed widths of compiled machines pass, and one digit fewer fails") {
    std::vector<CompiledMachine> machines{compile(read_bbchallenge(five_state_beaver, "beaver"))};
    machines.push_back(compile(read_bbchallenge("1RB2LA1RA_2LB1LA0RB", "three symbols")));
    const auto stacks =
        std::get<Machine>(load_source(source_dir() / "examples/count_ones.stack").content);
    for (const Method method :
         {Method::compact, Method::four_level, Method::two_level, Method::real_time}) {
        machines.push_back(compile(stacks, {{1, 1}}, {.method = method}));
    }
    for (const CompiledMachine& compiled : machines) {
        const Budget budget{.cells = 6};
        const Plan plan = make_plan(compiled.net, budget);
        const BitsResult enough = check_bits(compiled, widest(plan), budget);
        CAPTURE(compiled.net.neurons.size(), enough.method);
        CHECK(enough.verdict >= Verdict::bounded);
        CHECK(enough.enough >= 6U);

        const Bits digit = plan.graph->stacks.back().digit_bits;
        const BitsResult short_of = check_bits(compiled, widest(plan) - digit, budget);
        CAPTURE(short_of.method);
        CHECK(short_of.enough < 6U);
        CHECK(short_of.verdict == Verdict::refuted);
    }
    const CompiledMachine rightward = compile(read_bbchallenge("1RA1RA", "rightward"));
    const Bits bits = widest(make_plan(rightward.net, {.cells = 6}));
    CHECK(check_bits(rightward, bits, {.cells = 6}).verdict == Verdict::bounded);
    CHECK(check_bits(rightward, bits - 2, {.cells = 6}).verdict == Verdict::refuted);
}

TEST_CASE("too few bits are refuted by a word, which is called shortest only if it is") {
    const CompiledMachine beaver = compile(read_bbchallenge(five_state_beaver, "beaver"));
    const BitsResult blank = check_bits(beaver, 64);
    REQUIRE(blank.counterexample);
    CHECK(blank.counterexample->word == "");
    CHECK(blank.shortest);
    CHECK(blank.enough == 32U);
    require_outgrows(beaver.net, beaver.net.initial_state(), 64, *blank.counterexample);

    // It halts at once, so only a word that does not fit can fail.
    const CompiledMachine idle = compile(read_bbchallenge("1RZ1RZ", "idle"));
    const BitsResult small = check_bits(idle, 8);
    REQUIRE(small.counterexample);
    CHECK(small.shortest);
    const BitsResult large = check_bits(idle, 200);
    REQUIRE(large.counterexample);
    CHECK_FALSE(large.shortest);
    const Word word(large.counterexample->word.value_or("").size(), 1);
    require_outgrows(idle.net, idle.start({word}), 200, *large.counterexample);
    CHECK(check_bits(beaver, 64, {.ticks = 20}).verdict == Verdict::proved);
}

TEST_CASE("a net with no stacks has its bits measured in ticks") {
    const Net net = net_from(pusher);
    for (const Bits bits : {5, 64}) {
        const BitsResult result = check_bits(net, bits, {}, {}, {.search_work = 200'000});
        REQUIRE(result.counterexample);
        CHECK(result.enough == static_cast<std::uint64_t>(bits / 2));
        CHECK(result.counterexample->tick == static_cast<std::uint64_t>(bits / 2 + 1));
        CHECK(result.shortest);
        require_outgrows(net, net.initial_state(), bits, *result.counterexample);
    }
    CHECK(check_bits(net, 64, {.ticks = 32}).verdict == Verdict::proved);
    CHECK(check_bits(net, 6, {.ticks = 4}).verdict == Verdict::refuted);
    CHECK(check_bits(net_from("input a\nx' = sat(a - x)\n"), 0).enough == for_ever);
    CHECK(check_bits(net_from("x' = sat(x)\ninit x = 1/8\n"), 2, {.ticks = 1}).verdict ==
          Verdict::refuted);
    CHECK(check_bits(net_from("x' = sat(x/3 + 1/2)\n"), 8).verdict == Verdict::refuted);
}
