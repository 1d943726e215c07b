#include <fstream>
#include <sstream>

#include "ir/curve.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/certificate_trials.hpp"
#include "support/command.hpp"
#include "support/scratch_dir.hpp"
#include "verifier/shape.hpp"

namespace satlin {
namespace {

using Catch::Contains;
using testing::refusal_of;
using verifier::Interval;
using verifier::Upper;

std::string example(const std::string& name) {
    return testing::source_dir() / "examples" / name;
}

ProcessResult run_verifier(const std::string& file) {
    Tool tool = testing::satlin_tool();
    tool.program += "-verify";
    return run_process(tool, {file});
}

Json changed(Json certificate, const std::string& path, const Json& value) {
    certificate.at(Json::json_pointer(path)) = value;
    return certificate;
}

Json scaled_at(const Json& certificate, const std::string& path, const Rational& factor) {
    const Rational old = testing::number_in(certificate.at(Json::json_pointer(path)));
    return changed(certificate, path, Rational(old * factor).get_str());
}

std::string refusal_of_text(const std::string& text) try {
    std::istringstream file(text);
    return refusal_of(verifier::parse(file));
} catch (const verifier::Refusal& refusal) {
    return refusal.what();
}

/// Claims that a register that is always 1, times `scale`, is the constant `value`.
std::string constant_claim(const std::string& value, const std::string& scale,
                           const std::string& bound, const std::string& reading) {
    return R"({"version": 1, "error_bound": )" + bound + R"(,
      "claim": {"ticks": 1, "inputs": [], "read_as": ")" +
           reading + R"(",
        "outputs": [{"state": 0, "register": 0, "offset": 0, "scale": )" +
           scale + R"(}]},
      "source": {"units": [], "states": [
        {"function": "sum", "weights": [], "init": )" +
           value + R"(, "bias": )" + value + R"(}]},
      "datapath": {"inputs": [], "lets": [], "tables": [], "registers": [
        {"width": 1, "fraction": 0, "init": 1,
         "sum": {"width": 2, "fraction": 0, "constant": 1, "addends": []}}]},
      "witness": {"ranges": [{"method": "intervals", "ticks": 1}], "errors": [],
        "tolerances": [["-1e500", "1e500"]],
        "pairs": [{"signal": 1, "offset": 0, "scale": )" +
           scale + "}]}}";
}

/// The certificate of a filter whose poles are this far from the unit circle.
Json resonator(const Rational& gap) {
    const TransferFunction section{{gap}, {1, (gap - 1) * ratio(3, 2), (1 - gap) * (1 - gap)}};
    Model model = cascade_model({section});
    model.alternatives.clear();
    model.factors = {{section.b, section.a}};
    return testing::certificate_of(model, {});
}

/// With only the last step that bounds the errors, which must be of this method.
Json last_step_alone(Json certificate, const std::string& method) {
    Json& steps = certificate["witness"]["errors"];
    steps = Json::array({steps.back()});
    REQUIRE(steps[0]["method"] == method);
    return certificate;
}

TEST_CASE("the verifier's arithmetic holds the exact result") {
    std::mt19937_64 random(1);
    const auto number = [&] {
        const auto digits = static_cast<long>(random()) >> random() % 64;
        return Rational(scaled(digits, static_cast<Bits>(random() % 200) - 100) /
                        (1 + random() % 7));
    };
    const auto is_tight = [](const Interval& found, const Rational& value, const Rational& size) {
        return found.low.exact() <= value && value <= found.high.exact() &&
               found.width().exact() <= scaled(size, -57);
    };
    for (int i = 0; i < 2000; ++i) {
        const Rational a = number(), b = number();
        const Interval x = Interval::around(a), y = Interval::around(b);
        CAPTURE(a, b);
        REQUIRE(is_tight(x + y, a + b, abs(a) + abs(b)));
        REQUIRE(is_tight(x * y, a * b, abs(a * b)));
        REQUIRE((x.high < y.high) == (x.high.exact() < y.high.exact()));
        if (a <= 0) continue;
        REQUIRE(is_tight(inverse(x), 1 / a, 1 / a));
        REQUIRE(root(x.high).exact() * root(x.high).exact() >= a);
    }
    for (const double x : {-700.0, -20.0, -1.0, -0.3, 0.0, 0.1, 5.0}) {
        const Interval found = verifier::curve(verifier::Kind::tanh, Upper::above(x));
        CHECK(found.low.roughly() == Approx(std::tanh(x)).margin(1e-15));
        CHECK(found.width() < Upper(1, -54));
    }
    CHECK(verifier::exact_of("-1.25e-1") == ratio(-1, 8));
    CHECK_THROWS_AS(verifier::exact_of("1/0"), verifier::Refusal);
    CHECK_THROWS_AS(verifier::exact_of(".-5"), verifier::Refusal);
}

TEST_CASE("the verifier tells a negative definite matrix from one that just is not") {
    for (const std::int64_t excess : {-1, 0, 1}) {
        verifier::Shape shape;
        shape.append({-4});
        shape.append({6, Upper((std::int64_t{-9} << 50) + excess, -50)});
        const bool is_negative = std::move(shape).is_negative();
        CHECK(is_negative == (excess < 0));
    }
}

TEST_CASE("the verifier bounds a table's error, and sees one wrong entry") {
    for (const Curve& curve : {Curve{}, Curve{Function::exp}, Curve{Function::reciprocal, 3}}) {
        for (const Bits bits : {min_curve_bits, Bits{15}, max_curve_bits}) {
            const CurveTable table(curve, bits);
            Json fields = certificates::table_fields(table);
            CAPTURE(to_string(curve.function), bits);
            const Upper error = verifier::Table(fields).error.shifted(bits);
            CHECK(error > Upper(1, -1));
            CHECK(error <= curve_error_places);
            fields["segments"][1][0] = table.coefficient(1, 0) + 5;
            CHECK(verifier::Table(fields).error.shifted(bits) > 4);
        }
    }
}

TEST_CASE("check writes a certificate of the reported bound, which satlin-verify accepts") {
    const ScratchDir folder;
    const std::string file = folder.path() / "proof.json";
    const std::vector<std::vector<std::string>> sources{
        {example("lowpass.sos")},
        {example("lowpass.sos"), "--input-range=-32768:32767", "--input-bits", "0", "--error", "1"},
        {example("filter.net"), "--error", "0.001"},
        {example("pid.eq"), "--ticks", "100", "--error", "0.01"},
        {example("higher_order/logistic.net"), "--ticks", "10", "--error", "0.001"},
        {example("timer.json")}};
    for (std::vector<std::string> arguments : sources) {
        CAPTURE(arguments);
        arguments.insert(arguments.begin(), "check");
        arguments.insert(arguments.end(), {"--certificate", file});
        const nlohmann::json result = testing::command_json(arguments);
        Json certificate = Json::parse(read_text_file(file));
        CHECK(certificate.begin().key() == "error_bound");
        CHECK(testing::number_in(certificate["error_bound"]) ==
              result["error_bound"].get<double>());
        const ProcessResult accepted = run_verifier(file);
        CHECK(accepted.status == 0);
        CHECK_THAT(accepted.output,
                   Contains("is within " + certificate["error_bound"].get<std::string>()));

        certificate["error_bound"] = result["exact"] == true ? "-1" : "1e-12";
        std::ofstream(file) << certificate;
        CHECK(run_verifier(file).status == 1);
    }
    std::ofstream(file) << "{\"error_bound\": ";
    CHECK(run_verifier(file).status == 1);
    CHECK(run_verifier(file + ".absent").status == 1);
}

TEST_CASE("check says why it cannot certify, and writes nothing") {
    const ScratchDir folder;
    const std::string file = folder.path() / "proof.json";
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{example("lowpass.sos"), "--calibrate", example("square_wave.csv")},
         "no proof to certify"},
        {{example("busy_beaver_4.bb")}, "stacks"},
        {{example("filter.net"), "--bits", "8"}, "cannot go with"},
        {{example("higher_order/gain.net"), "--ticks", "10", "--error", "0.001"}, "quotient"}};
    for (auto [arguments, cause] : cases) {
        arguments.insert(arguments.begin(), "check");
        arguments.insert(arguments.end(), {"--certificate", file});
        const ProcessResult result = testing::command(arguments);
        CHECK(result.status == 2);
        CHECK_THAT(result.output, Contains(cause));
        CHECK_FALSE(std::filesystem::exists(file));
    }
}

TEST_CASE("the verifier catches a planted fault in each part of a filter's certificate") {
    const Json good = resonator(ratio(1, 10));
    const std::string output =
        "/datapath/registers/" + good["claim"]["outputs"][0]["register"].dump();
    REQUIRE(refusal_of(good).empty());
    CHECK(refusal_of(scaled_at(good, "/error_bound", 2)).empty());
    CHECK_THAT(refusal_of(scaled_at(good, "/error_bound", ratio(3, 4))), Contains("so small"));
    CHECK_THAT(refusal_of(scaled_at(good, "/source/factors/0/a/1", ratio(999, 1000))),
               Contains("factors"));
    CHECK_THAT(refusal_of(changed(good, output + "/sum/width", 3)), Contains("overflow"));
    CHECK_FALSE(refusal_of(changed(good, output + "/width", 3)).empty());
    CHECK_FALSE(refusal_of(scaled_at(good, output + "/sum/addends/0/1", 3)).empty());
    CHECK_FALSE(refusal_of(scaled_at(good, "/claim/inputs/0/high", 2)).empty());
    CHECK_FALSE(refusal_of(scaled_at(good, "/claim/outputs/0/scale", 2)).empty());
    CHECK_THAT(refusal_of(scaled_at(good, "/witness/ranges/0/sums/1/1", ratio(9, 10))),
               Contains("box"));
    CHECK_THAT(refusal_of(changed(good, "/witness/tolerances/1", {0, 0})), Contains("tolerance"));
    CHECK_THAT(refusal_of(changed(good, "/witness/ranges", Json::array())), Contains("no bound"));
}

TEST_CASE("the verifier takes a claim's numbers as they are written") {
    CHECK(refusal_of_text(constant_claim("0.5", "1", "0.5", "exact")).empty());
    CHECK_THAT(refusal_of_text(constant_claim("0.5", "1", "0.49999999999999999", "exact")),
               Contains("so small"));
    CHECK_THAT(refusal_of_text(constant_claim("1.00000000000000001", "1", "0", "exact")),
               Contains("so small"));
    for (const std::string scale : {R"("1e400")", R"("1e-400")"}) {
        CHECK(refusal_of_text(constant_claim(scale, scale, scale, "exact")).empty());
        CHECK_THAT(refusal_of_text(constant_claim(scale, scale, scale, "double")),
                   Contains("as a double"));
    }
}

TEST_CASE("the verifier refuses a file that says more than it checks") {
    const Json good = resonator(ratio(1, 10));
    const std::string text = good.dump();
    REQUIRE(refusal_of_text(text).empty());
    CHECK_THAT(refusal_of_text(R"({"error_bound": "0",)" + text.substr(1)), Contains("twice"));
    CHECK_THAT(refusal_of_text(text + '\0' + "more"), Contains("not UTF-8"));
    for (const std::string path :
         {"/bound", "/claim/halts", "/claim/inputs/0/bits", "/claim/outputs/0/error_bound",
          "/source/outputs", "/source/states/0/left", "/source/factors/0/gain", "/datapath/outputs",
          "/datapath/registers/0/signed", "/datapath/inputs/0/signed",
          "/datapath/registers/0/sum/signed", "/datapath/registers/0/sum/addends/0/3",
          "/source/states/0/weights/0/2"}) {
        Json more = good;
        more[Json::json_pointer(path)] = true;
        CAPTURE(path);
        CHECK_THAT(refusal_of(more), Contains("no meaning") || Contains("wrong length"));
    }
}

TEST_CASE("the verifier refuses a file past its limits in a sentence") {
    CHECK_THAT(refusal_of_text(std::string(100'000, '[')), Contains("nested"));
    CHECK(refusal_of_text('"' + std::string(100'000, 'a')).size() < 200);
    Json wide;
    for (int i = 0; i < 100; ++i) wide[std::to_string(i)] = i;
    CHECK_THAT(refusal_of_text(wide.dump()), Contains("too many fields"));
    const Json good = resonator(ratio(1, 10));
    CHECK_THAT(refusal_of(changed(good, "/error_bound", "1e500000")), Contains("exponent"));
    CHECK_THAT(refusal_of(changed(good, "/source/factors/0/a", Json::array())), Contains("empty"));
    CHECK_THAT(refusal_of(changed(good, "/source/factors/0/a", std::vector<int>(100, 3))),
               Contains("poles"));
}

TEST_CASE("the search for a witness keeps to the time limit") {
    std::mt19937_64 random(1);
    const Net net = testing::dense_net(random, 4, ratio(1, 10));
    const Plan plan = make_plan(net, {.error = ratio(1, 1000)});
    CHECK_THROWS_WITH(make_certificate(net, nullptr, lower(plan), guarantee_of(plan),
                                       CheckLimits::within(std::chrono::milliseconds(0))),
                      Contains("time limit"));
    CHECK_NOTHROW(testing::certificate_of(net, plan));
}

TEST_CASE("a slow filter is certified by doubling, which holds the sum term by term") {
    const Json slow = resonator(ratio(1, 100'000'000));
    CHECK(slow["witness"]["errors"].back().contains("splits"));
    CHECK_FALSE(refusal_of(scaled_at(slow, "/error_bound", ratio(1, 2))).empty());

    const verifier::Graph graph = verifier::Claim(resonator(ratio(1, 200))).source;
    const verifier::Box assumed(graph.nodes.size(), Interval::within(10));
    const Interval walked = verifier::walked_response(graph, {}, assumed, 100'000).sums.back();
    const Interval doubled = verifier::doubled_response(graph, {}, assumed, 3, 448).sums.back();
    CHECK(doubled.holds(walked));
    CHECK(doubled.width() < walked.width() * Upper(5, -2));
}

TEST_CASE("ellipsoids and Lyapunov functions are checked, not believed") {
    std::mt19937_64 random(1);
    const Net net = testing::dense_net(random, 12, ratio(3, 10));
    const auto certified = [&](std::optional<std::uint64_t> ticks) {
        return testing::certificate_of(net,
                                       make_plan(net, {.ticks = ticks, .error = ratio(1, 1000)}));
    };
    const Json tube = last_step_alone(certified(24), "ellipsoids");
    CHECK(refusal_of(tube).empty());
    CHECK_FALSE(refusal_of(changed(tube, "/claim/ticks", 25)).empty());
    CHECK_FALSE(refusal_of(changed(tube, "/witness/errors/0/multipliers/22/5/1", 1e-9)).empty());
    CHECK_FALSE(refusal_of(changed(tube, "/witness/errors/0/multipliers/22/5/0", 1e-9)).empty());

    const Json steady = last_step_alone(certified(std::nullopt), "Lyapunov function");
    CHECK(refusal_of(steady).empty());
    CHECK_THAT(refusal_of(scaled_at(steady, "/witness/errors/0/rate", ratio(9, 10))),
               Contains("rate"));
    CHECK_THAT(refusal_of(scaled_at(steady, "/witness/errors/0/shape/3/3", -1)), Contains("rate"));
}

TEST_CASE("a trained GRU whose states fill their range is certified, samples' rounding included") {
    if (!testing::have_shared()) return;
    const Json good = testing::certificate_of(
        load_model(testing::shared_dir() / "models/gated/digits_gru32.onnx"),
        {.error = ratio(1, 100)});
    CHECK(good["witness"]["errors"].back().contains("layers"));
    CHECK_THAT(refusal_of(scaled_at(good, "/error_bound", ratio(1, 4))), Contains("so small"));
}

TEST_CASE("no altered certificate with a false claim is accepted") {
    int shown_false = 0;
    int certified = 0;
    for (std::uint64_t seed = 16; seed < 40; ++seed) {
        CAPTURE(seed);
        const Json certificate = testing::random_certificate(seed);
        if (certificate.is_null()) continue;
        ++certified;
        std::mt19937_64 random(seed);
        CHECK(testing::CertificateOracle(certificate).largest_error(random, 3, 20) <=
              testing::number_in(certificate["error_bound"]));
        for (int i = 0; i < 3; ++i) {
            const auto [is_false, is_accepted] = testing::alter(certificate, random);
            shown_false += is_false ? 1 : 0;
            CHECK_FALSE((is_false && is_accepted));
        }
    }
    CHECK(certified >= 16);
    CHECK(shown_false >= 20);
}

TEST_CASE("the verifier includes nothing of the library's") {
    for (const auto& file :
         std::filesystem::directory_iterator(testing::source_dir() / "verifier")) {
        std::istringstream lines(read_text_file(file.path()));
        for (std::string line; std::getline(lines, line);) {
            if (!line.starts_with("#include") || line.find('/') == line.npos) continue;
            CHECK(line == "#include <nlohmann/json.hpp>");
        }
    }
}

}  // namespace
}  // namespace satlin
