#include "satlin/construct/compile.hpp"

#include "satlin/engine/exact.hpp"
#include "satlin/formats/bbchallenge.hpp"
#include "satlin/machine/interpreter.hpp"
#include "support/random_machine.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

TEST_CASE("compact: the four-state busy beaver takes one tick a step") {
    const auto compiled = compile(read_bbchallenge("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", "bb4"));
    ExactEngine engine(compiled.net);
    REQUIRE(engine.run(1000) == Status::halted);
    CHECK(engine.ticks() == 107);
    const Snapshot end = compiled.decode(engine.state(), engine.ticks()).value_or(Snapshot{});
    CHECK(end.tape == "10111111111111");
    CHECK(end == interpret(compiled.machine, {}, 1000));
}

}  // namespace
}  // namespace satlin
