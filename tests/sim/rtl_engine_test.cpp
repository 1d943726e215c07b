#include "satlin/sim/rtl_engine.hpp"

#include <regex>

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/construct/compile.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/net/builder.hpp"
#include "support/arrays.hpp"
#include "support/engines.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using testing::five_state_beaver;
using testing::machine_net;
using EngineMaker = std::unique_ptr<Engine> (*)(const Datapath&, const SimOptions&);
using InputMaker = std::function<std::vector<Rational>()>;

const SimOptions quick{.optimise = false};

EngineMaker each_simulator() {
    return GENERATE(as<EngineMaker>(), make_verilator_engine, make_systemc_engine);
}

LockstepEngine beside_exact(std::unique_ptr<Engine> engine, const Datapath& datapath) {
    return {std::move(engine), std::make_unique<ExactEngine>(datapath.net())};
}

std::string verdict(const LockstepEngine& both, const Datapath& datapath) {
    return both.difference() ? describe(*both.difference(), datapath.net()) : "same";
}

/// Compares a run from reset with the exact net, on random inputs, and returns how it ended.
Status check_exact(LockstepEngine& both, const Datapath& datapath, std::uint64_t ticks) {
    std::mt19937_64 random(ticks);
    both.reset();
    while (both.ticks() < ticks && both.status() == Status::running) {
        both.set_inputs(testing::random_inputs(random, datapath.net()));
        both.run(1);
    }
    CHECK(verdict(both, datapath) == "same");
    return both.status();
}

/// Compares a run from reset with `step`, and returns how it ended.
Status check_steps(Engine& engine, const Datapath& datapath, int ticks, const InputMaker& inputs) {
    engine.reset();
    DatapathState state = reset_state(datapath);
    for (int tick = 0; tick < ticks && engine.status() == Status::running; ++tick) {
        const std::vector<Rational> values = inputs();
        engine.set_inputs(values);
        const bool fits = step(datapath, state, input_codes(datapath, values));
        REQUIRE(engine.run(1) == (fits ? Status::running : Status::out_of_space));
        REQUIRE(engine.ticks() == static_cast<std::uint64_t>(tick + fits));
        REQUIRE(engine.state() == neuron_values(datapath, state));
    }
    return engine.status();
}

/// Changed busy beavers that run for `ticks` without halting.
std::vector<Datapath> mutants(std::mt19937_64& random, std::size_t count, std::uint64_t ticks) {
    std::vector<Datapath> found;
    while (found.size() < count) {
        const Net net = testing::mutated(random, machine_net(five_state_beaver));
        if (ExactEngine(net).run(ticks) == Status::halted) continue;
        found.push_back(lower(make_plan(net, {.ticks = ticks})));
    }
    return found;
}

TEST_CASE("Random nets, mutants and hostile names give exact values in RTL") {
    constexpr std::uint64_t ticks = 24;
    std::mt19937_64 random(1);
    std::vector<Datapath> parts = mutants(random, 6, ticks);
    for (int i = 0; i < 12; ++i) {
        const Net net = testing::random_net(
            random, {.denominator = 4 << (i % 4 * 3), .input_bits = i % 3 * 20});
        parts.push_back(lower(make_plan(net, {.ticks = ticks})));
    }
    parts.push_back(lower(make_plan(testing::hostile_net())));
    const Datapath all = testing::side_by_side(parts);

    LockstepEngine both = beside_exact(each_simulator()(all, quick), all);
    CHECK(check_exact(both, all, ticks) == Status::running);
}

TEST_CASE("The paper's nets, and nets with lines, give exact values in RTL") {
    const Source source =
        load_source(testing::source_dir() / "examples" / "count_ones.stack", "0110111011");
    std::vector<Datapath> parts;
    for (const Method method :
         {Method::compact, Method::four_level, Method::two_level, Method::real_time}) {
        for (const bool lines : {false, true}) {
            // With lines, the real-time net is too large for a quick build.
            if (lines && method == Method::real_time) continue;
            Net net =
                compile(std::get<Machine>(source.content), lines ? MachineInput{} : source.input,
                        {.method = method, .lines = lines})
                    .net;
            // Side by side, a net goes on ticking after it halts, so its plan must cover that.
            net.halt.reset();
            parts.push_back(lower(make_plan(net, {.cells = 100})));
        }
    }
    const Datapath all = testing::side_by_side(parts);
    REQUIRE(std::ranges::any_of(all.registers, [](const Register& neuron) {
        return neuron.copy && neuron.copy->restarts;
    }));

    LockstepEngine both = beside_exact(each_simulator()(all, quick), all);
    CHECK(check_exact(both, all, 300) == Status::running);
}

TEST_CASE("Truncating plans and every order of spills and fills follow the datapath") {
    const std::vector<Tail> tails{
        {"one", 2, 0, 1, {3}},         {"two", 2, 1, 2},
        {"three", 3, 1, 3, {2, 0, 6}}, {"seven", 1, 0, 7, {1, 0, 0, 1, 1}},
        {"eight", 9, 0, 8, {300, 5}},  {"ten", 20, 2, 10, {0, 4, 1 << 19}}};
    std::mt19937_64 random(2);
    std::vector<Datapath> parts;
    parts.reserve(tails.size() + 6);
    for (const Tail& tail : tails) parts.push_back(testing::driven_stack(tail));
    for (const Bits bits : {0, 1, 5, 31, 32, 70}) {
        parts.push_back(
            lower(truncating_plan(testing::random_net(random, {.denominator = 256}), bits)));
    }
    const Datapath all = testing::side_by_side(parts);
    const auto engine = each_simulator()(all, quick);

    // One stack is driven at a time, or the smallest would end every run.
    for (std::size_t driven = 0; driven < tails.size(); ++driven) {
        const auto inputs = [&] {
            std::vector<Rational> values = testing::random_inputs(random, all.net());
            std::fill_n(values.begin(), 5 * tails.size(), 0);
            std::ranges::copy(testing::random_stack_inputs(random, tails[driven]),
                              &values[5 * driven]);
            return values;
        };
        int overflows = 0;
        for (int run = 0; run < 24; ++run) {
            overflows += check_steps(*engine, all, 100, inputs) == Status::out_of_space ? 1 : 0;
        }
        CHECK(overflows > 0);
    }
}

TEST_CASE("A machine halts in RTL, and reset restores its input word") {
    // It turns the word over to the right, then walks back across it.
    const Datapath datapath = lower(
        make_plan(machine_net("0LB2RA1RA_1RZ1LB2LB", {{1, 2, 2, 1, 1, 1, 2, 1, 2, 2, 2, 1}, 3}),
                  {.cells = 20}));
    REQUIRE_FALSE(datapath.tails.at(1).init.empty());

    const EngineMaker make = each_simulator();
    LockstepEngine both = beside_exact(make(datapath, quick), datapath);
    const auto bystander = make(datapath, quick);
    bystander->run(5);
    CHECK(check_exact(both, datapath, 1000) == Status::halted);
    CHECK(check_exact(both, datapath, 1000) == Status::halted);

    CHECK(bystander->ticks() == 5);
    CHECK(bystander->run(for_ever) == Status::halted);
    CHECK(bystander->ticks() == both.ticks());
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        CHECK(bystander->value(i) == both.state()[i]);
    }
}

TEST_CASE("Both layouts run out of space where the datapath does, with exact values") {
    const Layout layout = GENERATE(Layout::windowed, Layout::flat);
    const Datapath datapath =
        lower(make_plan(machine_net(five_state_beaver), {.cells = 40}), layout);
    std::uint64_t ticks = 0;
    for (DatapathState state = reset_state(datapath); step(datapath, state);) ++ticks;

    LockstepEngine both = beside_exact(each_simulator()(datapath, quick), datapath);
    CHECK(check_exact(both, datapath, 100'000) == Status::out_of_space);
    CHECK(both.run(1) == Status::out_of_space);
    CHECK(both.ticks() == ticks);
}

TEST_CASE("Registers of 70,000 bits with wide, signed weights are exact in RTL") {
    gmp_randclass random(gmp_randinit_default);
    const auto fraction = [&](Bits bits) {
        return scaled(Integer(random.get_z_bits(bits) | 1), -bits);
    };
    NetBuilder net;
    const Signal u = net.input("u", 60);
    const Signal x = net.neuron("x");
    const Signal offset = net.let("offset", x / 2 - u / 4 - fraction(70'000) / 8);
    net.update(x, sat(ratio(1, 2) - fraction(400) * offset));
    net.init(x, fraction(70'000));
    net.output(net.neuron("y", sat(fraction(90) * x - ratio(7, 64) * offset)));
    const Datapath datapath = lower(make_plan(std::move(net).build(), {.ticks = 3}));
    REQUIRE(datapath.widest_sum() > 70'000);

    LockstepEngine both = beside_exact(make_verilator_engine(datapath, quick), datapath);
    CHECK(check_exact(both, datapath, 3) == Status::running);
}

TEST_CASE("Verilator is given the emitted files, with no change but to the clock's edge") {
    const Datapath datapath = lower(make_plan(machine_net(five_state_beaver), {.cells = 40}));
    SimOptions watching = quick;
    std::vector<EmittedFile> given;
    watching.edit = [&](const std::vector<EmittedFile>& files) { given = files; };
    make_verilator_engine(datapath, watching);
    for (const EmittedFile& file : emit_verilog(datapath, "net")) {
        const auto same = std::ranges::find(given, file.name, &EmittedFile::name);
        REQUIRE(same != given.end());
        CHECK(std::regex_replace(same->text, std::regex(R"(@\(edge)"), "@(posedge") == file.text);
    }
}

TEST_CASE("Co-simulation finds the tick and neuron of a fault planted in the RTL") {
    const Datapath datapath = lower(make_plan(machine_net(five_state_beaver), {.cells = 40}));
    // The RAM's digit 5 is stuck at 0, which shows once a 1 there is no longer on its way in.
    SimOptions faulty = quick;
    faulty.edit = [](std::vector<EmittedFile>& files) {
        std::string& text = std::ranges::find(files, "satlin_tail.sv", &EmittedFile::name)->text;
        const std::string write = ".i_digit(";
        text.insert(text.find(write) + write.size(), "place == 5 ? 0 : ");
    };
    std::uint64_t tick = 0;
    std::optional<std::size_t> neuron;
    for (DatapathState state = reset_state(datapath); !neuron; ++tick) {
        const DatapathState before = state;
        REQUIRE(step(datapath, state));
        for (std::size_t i = 0; i < state.live.size() && !neuron; ++i) {
            if (!state.live[i]) continue;
            const std::size_t tail = datapath.registers[i].copy->tail;
            const bool is_stored =
                std::min(before.tails[tail].size(), state.tails[tail].size()) > 6;
            if (is_stored && state.tails[tail][5] != 0) neuron = i;
        }
    }

    LockstepEngine both = beside_exact(each_simulator()(datapath, faulty), datapath);
    both.run(for_ever);
    const Difference difference = both.difference().value();
    CHECK(difference.tick == tick);
    CHECK(difference.neuron == neuron);
    CHECK(difference.value < difference.expected);
}

}  // namespace
}  // namespace satlin
