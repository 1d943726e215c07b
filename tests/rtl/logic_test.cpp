#include "ir/datapath/logic.hpp"

#include <algorithm>

#include "ir/datapath/step.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/net/step.hpp"
#include "support/beaver.hpp"
#include "support/random_machine.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using testing::machine_net;

/// The sums that the logic gives in one state.
std::vector<Integer> sums_from(const std::vector<SumLogic>& logic, const Datapath& datapath,
                               const DatapathState& state, const std::vector<Integer>& inputs) {
    const auto holds = [&](const Literal& literal) {
        const auto [signal, bit] = literal.of;
        if (bit == datapath.format(signal).width) return state.live[signal.index] == literal.level;
        const Integer& value =
            (signal.kind == Signal::Kind::input ? inputs : state.registers)[signal.index];
        return (mpz_tstbit(value.get_mpz_t(), bit) != 0) == literal.level;
    };
    const auto all_hold = [&](const std::vector<Literal>& product) {
        return std::ranges::all_of(product, holds);
    };
    std::vector<Integer> sums;
    for (const SumLogic& bits : logic) {
        Integer& sum = sums.emplace_back();
        for (std::size_t i = 0; i < bits.size(); ++i) {
            if (std::ranges::any_of(bits[i].products, all_hold) == bits[i].inverted) continue;
            sum += Integer(i + 1 == bits.size() ? -1 : 1) << i;
        }
    }
    return sums;
}

bool follows_the_sums(const std::vector<SumLogic>& logic, const Datapath& datapath,
                      std::mt19937_64& random) {
    DatapathState state = reset_state(datapath);
    for (int tick = 0; tick < 150; ++tick) {
        if (is_halted(datapath.net(), neuron_values(datapath, state)))
            state = reset_state(datapath);
        if (is_halted(datapath.net(), neuron_values(datapath, state))) break;
        const std::vector<Integer> inputs =
            input_codes(datapath, testing::random_inputs(random, datapath.net()));
        DatapathState other = state;
        const bool fits = take_sums(datapath, other, sums_from(logic, datapath, state, inputs));
        if (step(datapath, state, inputs) != fits || other != state) return false;
    }
    return true;
}

TEST_CASE("The logic of random machines' nets follows their sums") {
    std::mt19937_64 random(1);
    int reduced = 0;
    for (std::size_t i = 0; i < 24; ++i) {
        const testing::MachineShape shape{.symbols = 2 + i % 3, .halting = 0.05};
        const Machine machine = i % 2 == 0 ? Machine(testing::random_turing_machine(random, shape))
                                           : Machine(testing::random_stack_machine(random, shape));
        const bool lines = i % 8 >= 6 && shape.symbols == 2;
        const MachineInput word =
            lines ? MachineInput{} : testing::random_input(random, machine, 8);
        const Datapath datapath =
            lower(make_plan(compile(machine, word, {.lines = lines}).net, {.cells = 50}));
        if (const auto logic = reduce_to_logic(datapath)) {
            ++reduced;
            CHECK(follows_the_sums(*logic, datapath, random));
        }
    }
    CHECK(reduced >= 20);
}

TEST_CASE("The logic of the paper's nets, and of nets with lines, follows their sums") {
    std::mt19937_64 random(4);
    const Source source =
        load_source(testing::source_dir() / "examples" / "count_ones.stack", "0110111011");
    int reduced = 0;
    for (const Method method :
         {Method::compact, Method::four_level, Method::two_level, Method::real_time}) {
        for (const bool lines : {false, true}) {
            // With lines, the real-time net is too large for a quick test.
            if (lines && method == Method::real_time) continue;
            const Net net =
                compile(std::get<Machine>(source.content), lines ? MachineInput{} : source.input,
                        {.method = method, .lines = lines})
                    .net;
            const Datapath datapath = lower(make_plan(net, {.cells = 100}));
            const auto logic = reduce_to_logic(datapath);
            if (!logic) continue;
            ++reduced;
            CHECK(follows_the_sums(*logic, datapath, random));
        }
    }
    CHECK(reduced == 7);
}

TEST_CASE("The logic comes from the datapath's own weights") {
    std::mt19937_64 random(2);
    const Datapath datapath = lower(make_plan(machine_net(testing::five_state_beaver)));
    Datapath changed = datapath;
    changed.registers.front().sum.constant += 1;
    const std::vector<SumLogic> logic = reduce_to_logic(changed).value_or(std::vector<SumLogic>());
    REQUIRE(logic.size() == changed.registers.size());
    CHECK(follows_the_sums(logic, changed, random));
    CHECK_FALSE(follows_the_sums(logic, datapath, random));
}

TEST_CASE("Sums with many states stay adders") {
    std::mt19937_64 random(3);
    CHECK_FALSE(reduce_to_logic(lower(truncating_plan(testing::random_net(random), 12))));
    CHECK_FALSE(reduce_to_logic(
        lower(make_plan(machine_net("1RB1LB_1LA1RZ"), {.cells = 8}), Layout::flat)));
}

}  // namespace
}  // namespace satlin
