#include "satlin/check/rtl.hpp"

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/step.hpp"
#include "satlin/support/error.hpp"
#include "support/arrays.hpp"
#include "support/engines.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

CheckLimits patience() {
    return CheckLimits::within(std::chrono::minutes(2));
}

CheckResult check_emitted(const Datapath& datapath) {
    return check_rtl(datapath, "array", emit_verilog(datapath, "array"), patience());
}

/// Checks the files after replacing some text in one.
CheckResult check_edited(const Datapath& datapath, const std::string& text,
                         const std::string& replacement) {
    std::vector<EmittedFile> files = emit_verilog(datapath, "array");
    const auto file = std::ranges::find_if(
        files, [&](const EmittedFile& one) { return one.text.find(text) != std::string::npos; });
    REQUIRE(file != files.end());
    file->text.replace(file->text.find(text), text.size(), replacement);
    return check_rtl(datapath, "array", files, patience());
}

const std::string small_beaver = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";

}  // namespace

TEST_CASE("emitted RTL is proved equal to its Datapath") {
    const CheckResult deep = check_emitted(lower(make_plan(machine_net(five_state_beaver))));
    CHECK(deep.verdict == Verdict::proved);
    CHECK_THAT(deep.method, Contains("at most 8 of"));

    const Plan small = make_plan(machine_net(small_beaver, {{1, 0, 1, 1}}), {.cells = 6});
    CHECK_THAT(check_emitted(lower(small)).method, Contains("full depth"));
    CHECK(check_emitted(lower(small, Layout::flat)).verdict == Verdict::proved);
    std::mt19937_64 random(1);
    CHECK(check_emitted(
              lower(truncating_plan(random_net(random, {.neurons = 3, .input_bits = 2}), 4)))
              .verdict == Verdict::proved);
    CHECK(check_emitted(lower(make_plan(hostile_net(), {.ticks = 3}))).verdict == Verdict::proved);
}

TEST_CASE("RTL with another multiplier is refuted with its input, tick and neuron") {
    std::mt19937_64 random(2);
    const Datapath datapath =
        lower(make_plan(random_net(random, {.lets = 1, .neurons = 3}), {.ticks = 2}));
    Datapath faulty = datapath;
    faulty.registers[2].sum.addends[0].multiplier += 2;
    faulty.registers[2].sum.format.width += 4;
    const CheckResult result = check_rtl(datapath, "array", emit_verilog(faulty, "array"));
    REQUIRE(result.counterexample);
    const Counterexample& found = *result.counterexample;
    REQUIRE(found.neuron == datapath.net().neurons[2].name);
    REQUIRE(found.signal.size() == found.tick);
    const auto value_in = [&](const Datapath& side) {
        DatapathState state = reset_state(side);
        for (const std::vector<Rational>& row : found.signal)
            step(side, state, input_codes(side, row));
        return neuron_values(side, state)[2];
    };
    CHECK(found.expected == value_in(datapath));
    CHECK(found.actual == value_in(faulty));
}

TEST_CASE("faults in the RAM, the reset and the clock of RTL are caught") {
    const Datapath datapath = lower(make_plan(machine_net(small_beaver)));
    const CheckResult ram =
        check_edited(datapath, "<= new_word;", "<= i_address == 1 ? 0 : new_word;");
    REQUIRE(ram.counterexample);
    CHECK(ram.counterexample->tick > 5);
    CHECK_THAT(ram.counterexample->neuron, Contains("_to_pop"));

    CHECK(check_edited(datapath, "if (i_rst) o_value <= INIT;", "if (1'b0) o_value <= INIT;")
              .verdict == Verdict::refuted);
    CHECK(check_edited(datapath, "assign o_ready = ", "assign o_ready = 1'b0 && ").verdict ==
          Verdict::refuted);
    CHECK_THROWS_AS(check_edited(datapath, "posedge i_clk) o_out", "negedge i_clk) o_out"),
                    InputError);
    CHECK_THROWS_WITH(check_edited(datapath, "endmodule", "end module"), Contains("array.sv"));
    CHECK(check_rtl(datapath, "array", emit_verilog(datapath, "array"),
                    CheckLimits::within(std::chrono::milliseconds(1)))
              .verdict == Verdict::unknown);
}
