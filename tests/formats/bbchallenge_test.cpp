#include "satlin/formats/bbchallenge.hpp"

#include "satlin/machine/interpreter.hpp"
#include "support/machine_checks.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

Snapshot result_of(std::string_view text) {
    return interpret(read_bbchallenge(text, "m"), {}, 1000);
}

TEST_CASE("bbchallenge: every spelling of a machine gives the same run") {
    const Snapshot clean = result_of("1RB1LB_1LA1RZ");
    CHECK(clean.steps == 6);
    CHECK(clean.tape == "1111");
    for (const char* text :
         {"1RB1LB_1LA---", "1rb1lb_1la1rz", "1RB 1LB  1LA 1RZ", "1RB 1LB\t1LA 1RZ 6 4",
          "\xEF\xBB\xBF# champion\r\n\r\n  1RB1LB_1LA1RZ \r\n", "1RB1LB_1LA1RZ,6,4",
          "1RB 1LB _ 1LA 1RZ"}) {
        CAPTURE(text);
        CHECK(result_of(text) == clean);
    }
}

TEST_CASE("bbchallenge: a letter halts only if it is outside the table") {
    CHECK(result_of("1RH1RH").state == "H");
    std::string text;
    for (char next = 'B'; next <= 'Z'; ++next) text += std::string("1L") + next + "---_";
    const Snapshot end = result_of(text + "------");
    CHECK(end.steps == 26);
    CHECK(end.state == "halt");
}

TEST_CASE("bbchallenge: a mistake gets its position and cause") {
    const auto [text, message] = GENERATE(table<const char*, const char*>({
        {"", "m: there is no machine"},
        {"1RB1XB_1LA1RZ", "m:1:5: expected the move L or R, found 'X'"},
        {"\n1RB1LB_1LA1R", "m:2:11: a rule has three characters"},
        {"1RB1LB_1LA1RZ_", "m:1:15: a rule has three characters"},
        {"1RB1LB_1LA", "m:1:8: state A has 2 rules, but state B has 1"},
        {"1RB2LB_1LA1RZ", "m:1:4: symbol 2 is written"},
        {"1RB1L3_1LA1RZ", "m:1:6: expected a state's letter"},
        {"1RB-LB_1LA1RZ", "m:1:4: expected a symbol to write"},
        {"1RZ1RZ\n1LZ1LZ", "m:2: expected one machine"},
    }));
    CHECK_THROWS_WITH(read_bbchallenge(text, "m"), Catch::StartsWith(message));
}

}  // namespace
}  // namespace satlin
