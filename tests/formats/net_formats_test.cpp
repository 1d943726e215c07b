#include "frontend/net/net_json.hpp"
#include "frontend/text/number_text.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/support/error.hpp"
#include "support/random_net.hpp"
#include "support/testing.hpp"

using namespace satlin;
using Catch::Matchers::Contains;

namespace {

Net text_net(const std::string& body) {
    return read_net_text("satlin 1\n" + body, "f");
}

Net json_net(const std::string& neurons, const std::string& rest = "") {
    return read_net_json("{\"satlin\": 1,\n\"neurons\": [\n" + neurons + "]" + rest + "}", "f");
}

void check_round_trips(const Net& net) {
    CHECK(read_net_text(write_net_text(net), "f") == net);
    CHECK(read_net_json(write_net_json(net), "f") == net);
}

}  // namespace

TEST_CASE("numbers are read exactly", "[formats]") {
    CHECK(parse_rational("010") == 10);
    CHECK(parse_rational("-6/8") == ratio(-3, 4));
    CHECK(parse_rational("+.10") == ratio(1, 10));
    CHECK(parse_rational("1.5E-3") == ratio(3, 2000));
    CHECK(parse_rational("-2^-12") == ratio(-1, 4096));
    CHECK(parse_rational("3/2^8") == ratio(3, 256));
    CHECK(parse_rational("0.00000000000000000000025") == scaled(parse_rational("1e-21"), -2));
    for (const char* bad :
         {"", ".", "-", "1/", "1/0", "0^-1", "1e", "1.2.3", "1 2", "0x10", "nan"}) {
        CHECK_THROWS_AS(parse_rational(bad), InputError);
    }
    CHECK_THROWS_AS(parse_rational("1e99999999999999999999"), LimitError);
    CHECK_THROWS_AS(parse_rational("1000000^100000"), LimitError);
    CHECK_THROWS_AS(parse_rational(std::string(max_number_length + 1, '1')), LimitError);
}

TEST_CASE("decimals are exact whenever they end", "[formats]") {
    CHECK(format_decimal(0) == "0");
    CHECK(format_decimal(ratio(-19, 8)) == "-2.375");
    CHECK(format_decimal(ratio(3, 250), 1) == "0.012");
    CHECK(format_decimal(ratio(2, 3), 3) == "0.667");
    CHECK(format_decimal(ratio(1, 3000), 3) == "0.000333");
    CHECK(format_decimal(ratio(100, 3), 2) == "33.33");
    for (const Bits places : {-70, 59, 60, 61, 64, 200}) {
        const Rational value = scaled(Rational("18446744073709551615"), -places);
        CHECK(parse_rational(format_decimal(value)) == value);
    }
}

TEST_CASE("equations and weights describe the same net", "[formats]") {
    const Net equations = text_net(
        "input D\u00A0V\r\n"
        "top' = sat(4*q - 2)\n\n"
        "q'\t= sat((q + 2*D)/4 + V   # a comment\n - 0.75)\n"
        "output top\nhalt top");
    const Net weights = read_net_json(
        R"({"satlin": 1.0, "inputs": [{"name": "D"}, {"name": "V"}],
            "neurons": [{"name": "top", "bias": -2, "weights": {"q": "4"}},
                        {"name": "q", "bias": "-3/4", "init": "0",
                         "weights": {"q": "1/4", "D": 0.5, "V": "1"}}],
            "outputs": ["top"], "halt": "top"})",
        "f");
    CHECK(equations == weights);
    CHECK(format_form(weights, weights.neurons[1].form) == "D/2 + V + q/4 - 3/4");
    CHECK(json_net(R"({"name": "x", "init": 0.1})").neurons[0].init == ratio(1, 10));
}

TEST_CASE("random nets survive both formats", "[formats]") {
    std::mt19937_64 random(1);
    for (int i = 1; i <= 40; ++i) {
        check_round_trips(testing::random_net(random, {.denominator = i, .input_bits = i % 3}));
    }
}

TEST_CASE("keywords, odd names, long values and stacks survive both formats", "[formats]") {
    NetBuilder net;
    std::vector<Signal> copies;
    Form sum = net.input("input", 8);
    for (const char* name : {"let", "init", "sat", "in", "halt", "stack", "output", "and", "e5",
                             "1", "a b", "q'", "\"", "\\x41", "line\nbreak", "# */", "état", ","}) {
        copies.push_back(net.neuron(name, sat(-sum)));
        sum += ratio(-3, 7) * copies.back();
        net.output(copies.back());
    }
    net.init(copies[1], scaled(12345, -400'000));
    net.halt(copies[4]);
    net.stack("base", 4, {0, 2}, copies, net.let("digits", copies[3] + 4 * copies[0]));
    check_round_trips(std::move(net).build());
}

TEST_CASE("a mistake in equations gets its place and cause", "[formats]") {
    const auto [body, message] = GENERATE(table<const char*, const char*>({
        {"x' = sat(y)", "f:2:10: unknown name 'y'"},
        {"x' = sat(and(x))", "expected ','"},
        {"x' = sat(x^-1)", "f:2:12: expected"},
        {"x' = sat(x/(1-1))", "f:2:11: division by zero"},
        {"x' = sat(2x)", "f:2:11: expected an operator"},
        {"x' = sat(x\ny' = sat(x)", "f:2:9: this '(' is never closed"},
        {"x' = x", "f:2:6: expected sat"},
        {"x' = sat(x) + 1", "f:2:13: expected the end of the line"},
        {"x = sat(0)", "f:2:1: 'x' begins no statement"},
        {"x' = sat(0)\nx' = sat(1)", "f:3:1: 'x' is defined twice"},
        {"x' = sat(0)\ninit x = 2", "outside [0, 1]"},
        {"x' = sat(0)\ninit x = 1\ninit x = 0", "f:4:6: 'x' has two initial values"},
        {"let a = b\nlet b = 1", "f:2:9: unknown name 'b' (a let reads"},
        {"input u\noutput u", "f:3:8: 'u' is not a neuron"},
        {"\"x' = sat(0)", "f:2:1: this quote is never closed"},
        {"", "no neurons"},
    }));
    CHECK_THROWS_WITH(text_net(body), Contains(message));
}

TEST_CASE("a mistake in weights gets its line and cause", "[formats]") {
    const auto [neurons, message] = GENERATE(table<const char*, const char*>({
        {R"({"name": "x", "weights": {"y": "1"}})", "'y' is not an input"},
        {R"({"name": "x", "weights": {"x": "1", "x": "1"}})", "'x' appears twice"},
        {R"({"name": "x", "name": "y"})", "'name' appears twice"},
        {R"({"name": "x", "activation": "relu"})", "unknown key 'activation'"},
        {R"({"name": "x", "bias": "1,5"})", "'1,5' is not a number"},
        {R"({"name": "x", "bias": true})", "expected a number"},
        {R"({"bias": 1})", "'name' is missing"},
        {R"({"name": "x",})", "bad JSON"},
    }));
    CHECK_THROWS_WITH(json_net(neurons), Contains("f:3:") && Contains(message));
}

TEST_CASE("a clamp within the tick is not written as weights", "[formats]") {
    NetBuilder builder;
    const Signal x = builder.neuron("x");
    builder.update(x, sat(builder.clamp("c", 2 * x - 1) / 4));
    CHECK_THROWS_WITH(write_net_json(std::move(builder).build()), Contains("clamp or curve 'c'"));
}

TEST_CASE("other versions, deep nesting and huge numbers are refused", "[formats]") {
    CHECK_THROWS_WITH(read_net_text("satlin 2\n", "f"), Contains("f:1:8: unknown format version"));
    CHECK_THROWS_WITH(read_net_json(R"({"new": 0, "satlin": 2})", "f"), Contains("version '2'"));
    CHECK_THROWS_AS(text_net("x' = sat" + std::string(100'000, '(')), LimitError);
    CHECK_THROWS_AS(json_net(std::string(100'000, '[')), LimitError);
    std::string product = "x' = sat(x";
    for (int i = 0; i < 1000; ++i) product += "*2^99999";
    CHECK_THROWS_AS(text_net(product + ")"), LimitError);
}
