#include <algorithm>

#include "satlin/check/bits.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/net/step.hpp"
#include "support/mutants.hpp"
#include "support/random_machine.hpp"
#include "support/testing.hpp"
#include "verify/bits/truncation.hpp"
#include "verify/bits/words.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

CompiledMachine compiled_example(const std::string& name, const CompileOptions& options) {
    return compile(std::get<Machine>(load_source(source_dir() / "examples" / name).content), {},
                   options);
}

BitsResult up_to(const CompiledMachine& compiled, Bits bits, std::uint64_t longest) {
    return check_bits(compiled, bits, {}, CheckLimits::within(std::chrono::seconds(20)), {},
                      {.longest = longest});
}

/// The most fraction bits in the first ticks on any word, by the reference step alone.
Bits bits_seen(const CompiledMachine& compiled, std::size_t longest, std::size_t ticks) {
    const bool has_lines = compiled.feed == Feed::lines;
    Bits most = 0;
    for (std::size_t length = has_lines ? 1 : 0; length <= longest; ++length) {
        for (const Word& word : checking::all_words(input_symbols_of(compiled.machine), length)) {
            const std::vector<bool> sent =
                has_lines ? word_bits(compiled.machine, word) : std::vector<bool>();
            State state = compiled.start({word});
            for (std::size_t tick = 0; tick < ticks; ++tick) {
                for (const Rational& value : state)
                    most = std::max(most, is_dyadic(value) ? fraction_bits(value) : max_value_bits);
                if (is_halted(compiled.net, state) || most == max_value_bits) break;
                State row{tick < sent.size() && sent[tick] ? 1 : 0, tick < sent.size() ? 1 : 0};
                row.resize(compiled.net.inputs.size());
                state = step(compiled.net, state, row);
            }
        }
    }
    return most;
}

}  // namespace

TEST_CASE("Bits that the machine's own run outgrows are only bounded", "[longest]") {
    const CompiledMachine beaver = compile(read_bbchallenge("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", "four"));
    const BitsResult cut = check_bits(beaver, 12, {.cells = 2});
    CHECK(cut.verdict == Verdict::bounded);
    CHECK(std::get<std::uint64_t>(cut.conditions.at("cells")) == 6);
    CHECK(check_bits(beaver.net, 12, {.cells = 2}).verdict == Verdict::bounded);
    CHECK(check_bits(beaver, 12, {.cells = 2, .ticks = 40}).verdict == Verdict::proved);
    CHECK(check_bits(beaver, 28, {.cells = 14}).verdict == Verdict::proved);

    Net unclaimed = beaver.net;
    unclaimed.stacks.clear();
    CHECK(check_bits(unclaimed, 12, {.cells = 2}).verdict == Verdict::bounded);

    CompiledMachine lines = compiled_example("negate.yaml", {.lines = true});
    lines.input.word = Word(3, 1);
    CHECK(check_bits(lines, 24, {.cells = 2}).verdict == Verdict::proved);
    lines.input.word = Word(9, 1);
    CHECK(check_bits(lines, 24, {.cells = 2}).verdict == Verdict::bounded);
}

TEST_CASE("A proof about one word is not taken for all, whatever stacks a file has", "[longest]") {
    const CompiledMachine compiled = compiled_example("negate.yaml", {});
    Net file = compiled.net;
    file.stacks.resize(GENERATE(0, 1));
    const CompiledMachine edited = with_weights(compiled, file);
    CHECK(check_bits(edited, 40).verdict == Verdict::refuted);
    CHECK(up_to(edited, 40, 100).verdict == Verdict::refuted);
    CHECK(up_to(edited, 40, 5).verdict == Verdict::proved);

    CompiledMachine unclaimed = compiled;
    unclaimed.net.stacks.clear();
    const BitsResult own = check_bits(unclaimed, 40);
    CHECK(own.verdict == Verdict::bounded);
    CHECK(own.conditions.contains("input"));
    CHECK(up_to(unclaimed, 40, 100).verdict != Verdict::proved);
    CHECK_THROWS_WITH(check_cells(make_plan(unclaimed.net), &edited, {.longest = 100}),
                      Contains("no proved stacks"));
}

TEST_CASE("Only the first word is covered unless a net waits in its initial state", "[longest]") {
    // A word needs 10 bits if it comes while `late` is 1.
    const auto check = [](const std::string& equations, std::uint64_t longest) {
        const std::string text =
            "satlin 1\ninput D V\nr' = sat(V)\nvalid' = sat(r - V - D)\ndata' = sat(0)\n"
            "tiny' = sat(V + late - 2 + 1/1024)\noutput data valid\n";
        const Net net = std::get<Net>(read_source(text + equations, "late.net").content);
        return check_bits(net, 4, {}, {}, {}, {.longest = longest});
    };
    const std::uint64_t longest = GENERATE(2, 5);
    CHECK(check("late' = sat(0)\n", longest).verdict == Verdict::proved);
    for (const char* equations : {"late' = sat(late + 1 - V - r)\nstop' = sat(valid)\nhalt stop\n",
                                  "late' = sat(late + valid)\nodd' = sat(late - odd)\n"}) {
        const BitsResult result = check(equations, longest);
        CHECK(result.verdict == Verdict::bounded);
        CHECK(result.conditions.contains("words"));
    }
}

TEST_CASE("The bits that short words need are enough, and one fewer is not", "[longest]") {
    for (const CompiledMachine& compiled :
         {compiled_example("negate.yaml", {}), compiled_example("negate.yaml", {.lines = true}),
          compiled_example("adder.yaml", {}), compiled_example("count_ones.stack", {}),
          compiled_example("count_ones.stack", {.method = Method::two_level})}) {
        const Bits needed = bits_seen(compiled, 3, 120);
        CAPTURE(compiled.net.neurons.size(), needed);
        CHECK(up_to(compiled, needed, 3).verdict == Verdict::proved);
        const BitsResult fewer = up_to(compiled, needed - 1, 3);
        CHECK(fewer.verdict == Verdict::refuted);
        CHECK(fewer.shortest);
    }
}

TEST_CASE("Words too many to run are covered by the stacks' heights", "[longest]") {
    for (const CompiledMachine& compiled :
         {compiled_example("negate.yaml", {}), compiled_example("negate.yaml", {.lines = true}),
          compiled_example("brackets.jff", {})}) {
        const BitsResult result = up_to(compiled, 320, 100);
        CAPTURE(compiled.net.neurons.size());
        CHECK(result.verdict == Verdict::proved);
        CHECK_THAT(result.method, Contains("heights"));
    }
    const BitsResult longer = up_to(compiled_example("negate.yaml", {}), 320, 110);
    CHECK(longer.verdict == Verdict::refuted);
}

TEST_CASE("No bits are proved enough for a mutant or a machine that needs more", "[longest]") {
    std::mt19937_64 random(5);
    int proofs = 0;
    for (int i = 0; i < 60; ++i) {
        CompiledMachine compiled = compiled_example("negate.yaml", {.lines = i % 6 == 0});
        if (i % 3 == 0) compiled.net = mutant_of(compiled.net, random);
        if (i % 3 == 1) compiled = compile(random_turing_machine(random, {.halting = 0.4}));
        if (i % 3 == 2) compiled = compile(random_stack_machine(random, {.halting = 0.4}));
        const Bits seen = bits_seen(compiled, 4, 40);
        if (seen == 0 || seen == max_value_bits) continue;
        CAPTURE(i, seen);
        CHECK(up_to(compiled, seen - 1, 4).verdict == Verdict::refuted);
        if (up_to(compiled, seen, 4).verdict == Verdict::proved) ++proofs;
    }
    CHECK(proofs > 10);
}

TEST_CASE("The bound on truncation covers a clamp within a tick", "[longest]") {
    const Signal u{Signal::Kind::input, 0};
    const Signal y = neuron_signal(0);
    Net net{.inputs = {{"u", 8}}, .neurons = {{"y", 8 * let_signal(0)}}, .outputs = {0}};
    net.lets.push_back({"small", u / 16 + y / 32, Operation::clamp});
    const Rational bound = truncation_errors(net, 8, {}).at(0);
    HostEngine engine(truncating_plan(net, 8));
    State exact = net.initial_state();
    Rational worst = 0;
    for (long tick = 0; tick < 64; ++tick) {
        const State row{ratio(tick * 37 % 256, 256)};
        engine.set_inputs(row);
        engine.run(1);
        exact = step(net, exact, row);
        worst = std::max<Rational>(worst, abs(engine.value(0) - exact[0]));
    }
    CHECK(worst <= bound);
    CHECK(bound < 4 * worst);
}
