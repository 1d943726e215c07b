#include <array>
#include <bit>
#include <random>

#include "satlin/formats/net_text.hpp"
#include "satlin/formats/real_files.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/net/step.hpp"
#include "satlin/real/real_engine.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/testing.hpp"

namespace satlin {
namespace {

using Catch::Contains;

RealNet real_net_of(const std::string& body) {
    return read_real_net_text("satlin 1\n" + body, "test.net");
}

std::string first_symbols(const SymbolStream& stream, std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < stream.available(count); ++i) text += std::to_string(stream.at(i));
    return text;
}

const std::string tent_map = R"(
first' = sat(0)
init first = 1
let x = mu*first + up - down
up' = sat(2*x)
down' = sat(2*x - 1)
value' = sat(x)
output value
)";

/// Two real weights in three neurons. `operation` is put into the first neuron's sum.
RealNet random_real_net(std::mt19937_64& random, const std::string& operation) {
    const std::array codes{"", "base 3 digits 0 2", "base 4 digits 1 3", "base 10"};
    std::string text = "input u:1\n";
    for (const char* name : {"mu", "nu"}) {
        text += fmt::format("real {} = random {} {}\n", name, random() % 1000, codes[random() % 4]);
    }
    const auto eighths = [&] { return static_cast<int>(random() % 17) - 8; };
    for (const char* name : {"x", "y", "z"}) {
        text += fmt::format(
            "{}' = sat({}/4*mu*x + {}/8*y + {}/8*(nu - 1/2)*z + {}/8*u + {}/8*nu + 1/2{})\n", name,
            eighths(), eighths(), eighths(), eighths(), eighths(), *name == 'x' ? operation : "");
    }
    return real_net_of(text);
}

std::vector<State> random_signal(std::mt19937_64& random, std::size_t ticks) {
    std::vector<State> signal(ticks);
    for (State& row : signal) row = {ratio(random() % 3, 2)};
    return signal;
}

Rational greatest_difference(const Net& a, const Net& b, const std::vector<State>& signal) {
    State left = a.initial_state();
    State right = b.initial_state();
    Rational most = 0;
    for (const State& inputs : signal) {
        left = step(a, left, inputs);
        right = step(b, right, inputs);
        for (std::size_t i = 0; i < left.size(); ++i) {
            most = std::max<Rational>(most, abs(left[i] - right[i]));
        }
    }
    return most;
}

Net with_more_digits(const RealNet& net, DigitCounts digits) {
    for (std::size_t& count : digits) count += 40;
    return net.truncated(digits);
}

TEST_CASE("Generators give their digits", "[real]") {
    CHECK(first_symbols(sqrt_stream(2, 10), 70).substr(55) == "766797379907324");
    CHECK(first_symbols(sqrt_stream(101, 10), 6) == "049875");
    CHECK(first_symbols(sqrt_stream(2), 12) == "011010100000");
    CHECK(first_symbols(prime_stream(), 13) == "0110101000101");
    const std::string primes = first_symbols(prime_stream(), 1000);
    CHECK(std::ranges::count(primes, '1') == 168);
    CHECK(first_symbols(periodic_stream("012", 3), 7) == "0120120");
    // The standard fixes the 10,000th output for this seed: 9981545732273789042.
    CHECK(random_stream(5489, 10).at(9999) == 2);
}

TEST_CASE("A real weight folds to a plain one", "[real]") {
    const RealNet net = real_net_of(
        "x' = sat(2*mu*x + mu^2 - y/mu)\ny' = sat(x)\nreal mu = periodic 10 base 4 digits 1 3");
    CHECK(net.truncated({2}) ==
          read_net_text("satlin 1\nx' = sat(13/8*x + 169/256 - 16/13*y)\ny' = sat(x)", "plain"));
    CHECK_FALSE(real_net_of("real mu = primes\nx' = sat(mu*x*x)").truncated({4}).is_first_order());
    CHECK_THROWS_WITH(read_net_text("satlin 1\nreal mu = primes\nx' = sat(mu)", "a.net"),
                      Contains("a.net:2:1: a net with real weights"));
    CHECK(read_net_text("satlin 1\nreal' = sat(real)", "a.net").neurons[0].name == "real");
}

TEST_CASE("Both formats keep streams, and find their files from any folder", "[real]") {
    const ScratchDir scratch;
    std::filesystem::create_directory(scratch.path() / "out");
    write_file(scratch.path() / "my digits.txt", "# pi - 3\r\n0.14 15\r\n9,2;6\r\n");
    const RealNet net = read_real_net_text(
        "satlin 1\nreal a = file \"my digits.txt\" base 10\nreal b = sqrt(3)\n"
        "real c = periodic 001 base 3 digits 0, 2\nreal d = primes\nreal e = random 7 base 5\n"
        "x' = sat(a*x + and(b, x) + c + d + e)",
        (scratch.path() / "in.net").string());
    CHECK(net.weights()[0].padded_prefix(7) == ratio(1415926, 10000000));
    for (const char* name : {"out/copy.net", "out/copy.json"}) {
        const std::filesystem::path path = scratch.path() / name;
        save_net(net, path);
        const std::optional<RealNet> copy = read_if_real_net(read_text_file(path), path.string());
        REQUIRE(copy);
        CHECK(copy->outline() == net.outline());
        CHECK(copy->truncated({7, 7, 7, 7, 7}) == net.truncated({7, 7, 7, 7, 7}));
    }
}

TEST_CASE("A mistake in a stream is reported with its place", "[real]") {
    const ScratchDir scratch;
    const auto read = [&](const std::string& digits, const std::string& code) {
        write_file(scratch.path() / "d.txt", digits);
        read_real_net_text("satlin 1\nreal a = file d.txt " + code + "\nx' = sat(a)",
                           (scratch.path() / "a.net").string());
    };
    CHECK_THROWS_WITH(read("01\n02", "base 3 digits 0 2"), Contains("d.txt:2:2: '2' is not one"));
    CHECK_THROWS_WITH(read("3.14", "base 10"), Contains("only 0 can come before a point"));
    CHECK_THROWS_WITH(read("0,1011", ""), Contains("between single digits"));
    CHECK_THROWS_WITH(read("01", "base 3 digits 0 3"),
                      Contains("a.net:2:10: 'a' needs 2 distinct"));
    CHECK_THROWS_WITH(real_net_of("real a = exec ls\nx' = sat(a)"), Contains("is not a stream"));
}

TEST_CASE("The truncation bounds hold against longer prefixes", "[real]") {
    std::mt19937_64 random(1);
    Rational closest = 0;
    for (int trial = 0; trial < 60; ++trial) {
        const RealNet net = random_real_net(random, trial % 3 == 0 ? " - x*y" : "");
        const std::vector<State> signal = random_signal(random, 12);
        const Tolerance tolerance{scaled(1, -8)};
        const Truncation found = truncate(net, {signal.size()}, tolerance);
        const Rational error =
            greatest_difference(found.net, with_more_digits(net, found.digits), signal);
        CHECK(error <= found.error);
        CHECK(found.error <= tolerance.error);
        CHECK(error <= lemma_bound(net, found.digits, {signal.size()}));
        if (found.error > 0) closest = std::max<Rational>(closest, error / found.error);
    }
    CHECK(closest > ratio(1, 4));
}

TEST_CASE("A run lengthens its prefix, in a net of any order", "[real]") {
    std::mt19937_64 random(2);
    for (const char* operation :
         {"", " - x*y", " - mu*y/(z + nu + 1/4)", " - and(y/3 + nu/7, 13/16)", " - and(mu, nu)"}) {
        for (int trial = 0; trial < 12; ++trial) {
            const RealNet net = random_real_net(random, operation);
            const std::vector<State> signal = random_signal(random, 5);
            RealEngine engine(net);
            for (const State& inputs : signal) {
                engine.set_inputs(inputs);
                engine.run(1);
            }
            const Truncation found = engine.truncation();
            CHECK(found.error <= Tolerance{}.error);
            CHECK(greatest_difference(found.net, with_more_digits(net, found.digits), signal) <=
                  found.error);
        }
    }
}

TEST_CASE("A callback is read no further than twice what the run needs", "[real]") {
    std::size_t calls = 0;
    const SymbolStream thue_morse([&](std::size_t index) {
        ++calls;
        return std::popcount(index) % 2;
    });
    const RealNet spelled = real_net_of("real mu = primes" + tent_map);
    const RealNet net(spelled.outline(), {{"mu", thue_morse}});
    RealEngine engine(net);
    engine.run(200);
    const std::size_t digits = engine.truncation().digits[0];
    CHECK(digits >= 200);
    CHECK(digits <= 220);
    CHECK(calls <= 2 * digits);
    CHECK_THROWS_WITH(write_net_text(net, "."), Contains("no file can name them"));
}

TEST_CASE("A short stream is an error, and one that is just long enough is not", "[real]") {
    const RealNet spelled = real_net_of("real mu = primes" + tent_map);
    const std::size_t needed = truncate(spelled, {50}).digits[0];
    const auto with_length = [&](std::size_t length) {
        std::vector<std::uint8_t> word(length);
        for (std::size_t i = 0; i < length; ++i) word[i] = prime_stream().at(i);
        return RealNet(spelled.outline(), {{"mu", finite_stream(word)}});
    };
    CHECK(truncate(with_length(needed), {50}).digits[0] == needed);
    CHECK_THROWS_WITH(truncate(with_length(needed - 1), {50}),
                      fmt::format("for tick 50, 'mu' needs {} digits, but the stream has only {}",
                                  needed, needed - 1));
    CHECK_THROWS_AS(RealEngine(with_length(needed - 1)).run(50), InputError);
    CHECK_THROWS_AS(with_length(3).truncated({4}), InputError);
}

TEST_CASE("Long horizons are bounded without taking their ticks", "[real]") {
    const RealNet filter =
        real_net_of("input u:8\nreal r = sqrt 2\nx' = sat(2*r*y + u/8)\ny' = sat(x)\noutput y");
    const Truncation lasting = truncate(filter, {});
    CHECK_FALSE(lasting.ticks);
    CHECK(lasting.digits[0] <= 22);
    const std::vector<State> signal(200, {1});
    CHECK(greatest_difference(lasting.net, with_more_digits(filter, lasting.digits), signal) <=
          lasting.error);

    // The analysis holds where the closed form does not: through a product of two signals.
    const RealNet gated =
        real_net_of("input u:8\nreal r = sqrt 2\nx' = sat(r*x*u + u/2)\noutput x");
    const Truncation cut = truncate(gated, {});
    CHECK(greatest_difference(cut.net, with_more_digits(gated, cut.digits), signal) <= cut.error);
    CHECK(cut.error <= Tolerance{}.error);
    CHECK_THROWS_AS(truncate(real_net_of("input u\nreal r = sqrt 2\nx' = sat(x + r*u/9)"), {}),
                    UnmetError);

    const RealNet counter = real_net_of("input u\nreal r = sqrt 2\nx' = sat(x + r*u/2^40)");
    const Rational bound = lemma_bound(counter, {20}, {1 << 30});
    CHECK(bound >= scaled(1, -30));
    CHECK(bound <= scaled(1, -29));
}

TEST_CASE("Clamps and curves keep their meaning beside real weights", "[real]") {
    const auto net_with = [](const Rational& value) {
        NetBuilder net;
        const Signal mu = net.let("mu", value), x = net.neuron("x");
        const Signal clamped = net.clamp("clamped", 4 * x - mu);
        const Signal curved = net.curve("curved", {Function::reciprocal, 4, 10}, 2 + clamped + mu);
        net.update(x, sat(clamped / 4 + curved));
        return std::move(net).build();
    };
    const RealNet net(net_with(0), {{"mu", periodic_stream("01")}});
    const Net exact = net_with(ratio(1, 3));
    RealEngine engine(net);
    engine.run(3);
    const Truncation found = engine.truncation();
    State state = exact.initial_state();
    for (int tick = 0; tick < 3; ++tick) state = step(exact, state);
    CHECK(abs(engine.value(0) - state[0]) <= found.error);
    CHECK(greatest_difference(found.net, exact, std::vector<State>(3)) <= found.error);
    CHECK(found.error <= Tolerance{}.error);
}

TEST_CASE("What no prefix decides is refused", "[real]") {
    CHECK_THROWS_AS(truncate(real_net_of("input u\nreal r = sqrt 2\nx' = sat(and(r, u/2))"), {9}),
                    UnmetError);
    CHECK_THROWS_WITH(
        RealEngine(real_net_of("real r = sqrt 2\nlet s = 1 - r\nh' = sat(r + s)\nhalt h")).run(1),
        Contains("give it a margin"));
    RealEngine faults(real_net_of("real r = sqrt 2\nx' = sat(r/x)"));
    CHECK(faults.run(5) == Status::zero_denominator);
}

}  // namespace
}  // namespace satlin
