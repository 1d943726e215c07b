#include <sstream>

#include "backend/engine/vcd.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/net_text.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Catch::Contains;

Net net_of(const std::string& equations) {
    return read_net_text("satlin 1\n" + equations, "test.net");
}

std::unique_ptr<Engine> exact(const std::string& equations) {
    return std::make_unique<ExactEngine>(net_of(equations));
}

TEST_CASE("Lock-step stops at the first tick and neuron that differ") {
    const std::string ramp = "input u\nx' = sat(x + u/8)\n";
    LockstepEngine both(exact(ramp + "y' = sat(2*x - 1/2)"), exact(ramp + "y' = sat(4*x - 1)"));
    both.run(5);
    CHECK_FALSE(both.difference());

    both.set_inputs(std::vector<Rational>{1});
    CHECK(both.run(for_ever) == Status::halted);
    REQUIRE(both.difference());
    CHECK(describe(*both.difference(), net_of(ramp + "y' = sat(0)")) ==
          "tick 9: neuron 'y' is 1/4, but should be 1/2");

    both.reset();
    CHECK(both.status() == Status::running);
    CHECK(both.ticks() == 0);
}

TEST_CASE("Lock-step compares tick 0 and the status too") {
    const std::string ramp = "x' = sat(x + 1/2)\n";
    const LockstepEngine start(exact(ramp + "init x = 2^-300"), exact(ramp));
    CHECK_THAT(describe(start.difference().value(), net_of(ramp)),
               Contains("tick 0: neuron 'x' is about 4.9") && Contains("order of 2^-300"));

    LockstepEngine end(exact(ramp), exact(ramp + "halt x"));
    end.run(10);
    CHECK(describe(end.difference().value(), net_of(ramp)) ==
          "tick 2: the status is running, but should be halted");
}

TEST_CASE("A trace has the names, and each change at its tick") {
    const std::string equations =
        "input u\n\"a b$end\"' = sat(u/2)\ndeep' = sat(deep)\ninit deep = 2^-70";
    std::ostringstream out;
    VcdEngine traced(exact(equations), net_of(equations), out);
    traced.run(1);
    traced.set_inputs(std::vector<Rational>{1});
    traced.run(2);

    CHECK_THAT(out.str(), Contains("$var real 64 n0 a%20b%24end $end\n") &&
                              Contains("$var wire 66 b1 deep $end\n"));
    CHECK(out.str().substr(out.str().find("#0")) ==
          "#0\nb0 t\nr0 n0\nb0 b0\nr8.470329472543003e-22 n1\nb1 b1\nr0 i0\n"
          "#1\nb1 t\nr1 i0\n"
          "#2\nb10 t\nr0.5 n0\nb1" +
              std::string(64, '0') +
              " b0\n"
              "#3\nb11 t\n");
}

}  // namespace
}  // namespace satlin
