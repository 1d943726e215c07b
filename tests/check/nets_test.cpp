#include "satlin/check/nets.hpp"

#include <map>

#include "satlin/check/bits.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/net/step.hpp"
#include "satlin/support/error.hpp"
#include "support/engines.hpp"
#include "support/mutants.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"
#include "verify/nets/pairing.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;
using std::chrono::milliseconds;

namespace {

Net read_equations(const std::string& equations) {
    return std::get<Net>(read_source("satlin 1\n" + equations, "test.net").content);
}

const Effort only_search{1'000'000, milliseconds(0), milliseconds(0)};
const Effort only_solver{0, milliseconds(0), milliseconds(60'000)};

/// Requires that both nets, run on the counterexample's signal, give its values.
void require_replays(const Net& reference, const Net& net, const CheckResult& result) {
    REQUIRE(result.counterexample);
    const Counterexample& found = *result.counterexample;
    const auto value_in = [&](const Net& side) {
        State state = side.initial_state();
        for (std::uint64_t tick = 0; tick < found.tick; ++tick) {
            state = step(side, state, side.inputs.empty() ? State{} : found.signal.at(tick));
        }
        return state[side.neuron_index(found.neuron)];
    };
    CHECK(value_in(reference) == found.expected);
    CHECK(value_in(net) == found.actual);
    CHECK(found.expected != found.actual);
}

}  // namespace

TEST_CASE("nets with the same equations are proved equal for ever, however they are written") {
    const Net plain =
        read_equations("input a b\nx' = sat(x/2 + a/4 - b/8)\ny' = sat(x)\noutput y\n");
    const Net spread = read_equations(
        "input b a\nlet push = a/4 - b/8\nz' = sat(u/4 + 3*v/4)\nu' = sat(v/2 + push)\n"
        "v' = sat(u/2 + push)\nidle' = sat(idle/3 + a)\noutput z\n");
    const CheckResult result = check_nets(plain, spread, {.effort = only_search});
    CHECK(result.verdict == Verdict::proved);
    CHECK_THAT(result.method, Contains("for ever") && Contains("same equations"));
    const Net beaver = machine_net(five_state_beaver);
    CHECK(check_nets(beaver, beaver, {.effort = only_search}).verdict == Verdict::proved);

    const Net swapped =
        read_equations("input c d\nx' = sat(x/2 + d/4 - c/8)\ny' = sat(x)\noutput y\n");
    require_replays(plain, swapped, check_nets(plain, swapped));
    CHECK_THROWS_WITH(check_nets(plain, beaver), Contains("2 inputs"));
}

TEST_CASE("nets with finitely many states are proved for ever by listing them") {
    const Net either = read_equations("input a b\ny' = sat(a + b + y)\noutput y\n");
    const Net scaled_up = read_equations("input a b\ny' = sat(2*a + 3*b + 4*y - 1)\noutput y\n");
    const CheckResult result = check_nets(either, scaled_up);
    CHECK(result.verdict == Verdict::proved);
    CHECK_THAT(result.method, Contains("for ever") && Contains("every input"));
}

TEST_CASE("agreeing on the first ticks is no proof for ever") {
    const Net plain = read_equations("input u\ny' = sat(u)\noutput y\n");
    const Net late = read_equations(
        "input u\nt' = sat(t + 2^-30)\ndue' = sat(2^30*t - 2^30 + 1)\ny' = sat(u + due)\n"
        "output y\n");
    const Effort effort{100'000, milliseconds(0), milliseconds(60'000)};
    CHECK(check_nets(plain, late, {.effort = effort}).verdict == Verdict::tested);
    CHECK(check_nets(plain, late, {.ticks = 20, .effort = effort}).verdict == Verdict::proved);
}

TEST_CASE("halting at another tick is a difference") {
    const auto timer = [](const std::string& step) {
        return read_equations("t' = sat(t + " + step + ")\ny' = sat(0)\noutput y\nhalt t\n");
    };
    const Net slow = timer("1/5000");
    const Net fast = timer("1/4999");
    const CheckResult result = check_nets(slow, fast, {.effort = {10'000}});
    require_replays(slow, fast, result);
    CHECK(result.counterexample.value_or(Counterexample{}).tick == 4999);
    CHECK(check_nets(slow, fast, {.ticks = 4998, .effort = {10'000}}).verdict == Verdict::proved);
}

TEST_CASE("Z3 and the listing of states give the same verdicts and first ticks") {
    std::mt19937_64 random(5);
    std::map<Verdict, int> verdicts;
    for (int trial = 0; trial < 40; ++trial) {
        Net net = random_net(random, {.neurons = 4, .input_bits = trial % 2});
        net.outputs = {0};
        if (trial % 3 == 0) net.halt = 1;
        const Net mutant = mutated(random, net);
        const CheckResult listed = check_nets(net, mutant, {.ticks = 3, .effort = only_search});
        const CheckResult solved = check_nets(net, mutant, {.ticks = 3, .effort = only_solver});
        CAPTURE(trial, listed.method, solved.method);
        REQUIRE(listed.verdict == solved.verdict);
        ++verdicts[listed.verdict];
        if (!listed.counterexample || !solved.counterexample) continue;
        CHECK(listed.counterexample->tick == solved.counterexample->tick);
        require_replays(net, mutant, listed);
        require_replays(net, mutant, solved);
    }
    CHECK(verdicts[Verdict::proved] > 5);
    CHECK(verdicts[Verdict::refuted] > 5);
}

TEST_CASE("wide inputs go to Z3, and random tests alone never prove") {
    const auto wide = [](const std::string& equations) {
        Net net = read_equations("input u\n" + equations + "output y\n");
        net.inputs[0].fraction_bits = 40;
        return net;
    };
    const Net third = wide("y' = sat(y/3 + u/2)\n");
    const Net rounded = wide("y' = sat(y*85/256 + u/2)\n");
    NetCheckOptions options{.ticks = 5, .error = ratio(1, 500), .effort = only_solver};
    CHECK_THAT(check_nets(third, rounded, options).method,
               Contains("up to tick 5") && Contains("Z3"));
    CHECK(check_nets(third, rounded, options, CheckLimits::within({})).verdict == Verdict::unknown);

    options.effort = {0, milliseconds(300), milliseconds(0)};
    const Verdict unproved = check_nets(third, rounded, options).verdict;
    CHECK((unproved == Verdict::tested || unproved == Verdict::unknown));
    options.error = ratio(1, 2000);
    options.effort.testing_time = milliseconds(60'000);
    require_replays(third, rounded, check_nets(third, rounded, options));

    // Only one input in 2^40 tells these apart.
    const Net silent = wide("y' = sat(0)\n");
    const Net needle =
        wide("a' = sat(2^40*u - 123456788)\nb' = sat(2^40*u - 123456789)\ny' = sat(a - b)\n");
    require_replays(silent, needle, check_nets(silent, needle, {.effort = only_solver}));
}

TEST_CASE("a truncated net is compared within an error") {
    const Net net = read_equations("input u\ny' = sat(y/2 + u/4)\noutput y\n");
    for (const Effort& effort : {only_search, only_solver}) {
        NetCheckOptions options{.ticks = 6, .error = ratio(1, 16), .bits = 4, .effort = effort};
        CHECK(check_nets(net, net, options).verdict == Verdict::proved);
        options.error = ratio(1, 32);
        CHECK(check_nets(net, net, options).verdict == Verdict::refuted);
    }
}

TEST_CASE("a truncated net's quotients are cut, as they are in hardware") {
    // Exactly, x is u. In four bits a third is 5/16, and x is 15/16.
    const Net net = read_equations(
        "input u\nk' = sat(1)\ninit k = 1\nlet q = u/(2 + k)\nx' = sat(3*q)\noutput x\n");
    const CheckResult result = check_nets(net, net, {.error = ratio(1, 100), .bits = 4});
    REQUIRE(result.counterexample);
    CHECK(result.counterexample->actual == ratio(15, 16));
    CHECK(check_nets(net, net, {.error = ratio(1, 16), .bits = 4}).verdict == Verdict::proved);
    CHECK(check_bits(net, 4, {.ticks = 2}).verdict == Verdict::refuted);
}

TEST_CASE("answers are not proved equal if one depends on when the word comes") {
    const std::string lines =
        "input D V\nr' = sat(V)\nd' = sat(D)\nvalid' = sat(r - V)\noutput data valid\n";
    const Net last_letter = read_equations(lines + "data' = sat(d + r - V - 1)\n");
    const Net impatient = read_equations(
        lines + "idled' = sat(idled + 1 - V - r - valid)\ndata' = sat(d + r - V - 1 - idled)\n");
    CHECK(check_answers(last_letter, last_letter, 3).verdict == Verdict::proved);
    CHECK(check_answers(last_letter, impatient, 3).verdict == Verdict::refuted);
}

TEST_CASE("Nets that keep the same stacks in different codes are proved equal") {
    const auto counter = [](int base) {
        return read_equations(fmt::format(R"(input open close
let S = up + same + down
up'   = sat(S/{0} + {1}/{0} + open - 1)
down' = sat({0}*S - {1} + {0}*(close - open - 1))
same' = sat(S - open - close)
any'  = sat({0}*S)
output any
stack D base {0} digits {1} in up same down = S
)",
                                          base, base - 1));
    };
    const Net four = counter(4);
    const Effort proof_only{0, milliseconds(0), milliseconds(60'000)};
    CHECK_THAT(check_nets(four, counter(10), {.effort = proof_only}).method,
               Contains("same stacks"));

    std::mt19937_64 random(1);
    int proofs = 0;
    for (int i = 0; i < 60; ++i) {
        const Net mutant = mutant_of(counter(8), random);
        const checking::Pairing pairing{four, mutant, {0, 1}, {{3, 3}}};
        if (!checking::prove_same_stacks(pairing, {})) continue;
        ++proofs;
        State expected = four.initial_state();
        State actual = expected;
        for (int tick = 0; tick < 400; ++tick) {
            const State row{random() % 5 < (tick / 50 % 2 == 0 ? 3U : 1U) ? 1 : 0, random() % 2};
            expected = step(four, expected, row);
            actual = step(mutant, actual, row);
            REQUIRE(expected[3] == actual[3]);
        }
    }
    CHECK(proofs > 0);
    CHECK(proofs < 30);
}
