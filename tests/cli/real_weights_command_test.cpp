#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "theory/real/fixed_digits.hpp"

namespace satlin {
namespace {

using testing::command_json;

std::string real_example(const std::string& name) {
    return testing::source_dir() / "examples" / "real" / name;
}

/// Requires exit status 2, and returns the message.
std::string refusal_of(const std::vector<std::string>& arguments) {
    const ProcessResult result = testing::command(arguments);
    REQUIRE(result.status == 2);
    return result.output;
}

TEST_CASE("the check of an oracle on lines catches a wrong digit", "[real]") {
    const std::string file = source_dir() / "examples/real/prime_length.stack";
    const OracleSource source = read_if_oracle_machine(read_text_file(file), file).value();
    OracleMachine wrong = source.machine;
    std::get<TallyOracle>(wrong.help).members = finite_stream({0, 1, 1, 1, 1});
    CHECK(check_oracle_lines(source, oracle_line_net(source.machine, 5)).verdict ==
          Verdict::tested);
    CHECK(check_oracle_lines(source, oracle_line_net(wrong, 5)).verdict == Verdict::refuted);
}

TEST_CASE("oracle and advice machines take their words on lines", "[real]") {
    for (const char* name : {"prime_length.stack", "one_time_pad.stack", "password.stack"}) {
        const std::string file = source_dir() / "examples/real" / name;
        CAPTURE(name);
        auto held = command_json({"run", file, "--input", "101"});
        auto sent = command_json({"run", file, "--input", "101", "--lines"});
        const char* key = held.value("can_accept", held.contains("accepted")) ? "accepted" : "tape";
        CHECK(sent[key] == held[key]);
        CHECK(command_json({"check", file, "--lines", "--cells", "64"}, 3)["verdict"] == "tested");
        const auto few =
            command_json({"run", file, "--input", "101", "--lines", "--digits", "2"}, 3);
        CHECK(few["status"] == "out-of-space");
    }
    const std::string primes = source_dir() / "examples/real/prime_length.stack";
    CHECK(command_json({"run", primes, "--input", "101", "--lines", "--digits", "3"})["accepted"] ==
          true);
}

TEST_CASE("A net with a real weight is read as far as its run needs", "[real]") {
    const auto run = command_json({"run", real_example("tent.net"), "--ticks", "100"});
    CHECK(run["digits_read"]["root"] == 115);
    CHECK(run["exact"] == false);
    CHECK(run["error_bound"] <= 1.0 / 65536);
    const auto closer =
        command_json({"run", real_example("tent.net"), "--ticks", "100", "--digits", "200"});
    CHECK(closer["outputs"]["value"].get<double>() ==
          Approx(run["outputs"]["value"].get<double>()).margin(run["error_bound"].get<double>()));
    CHECK(command_json({"check", real_example("tent.net"), "--ticks", "8"})["verdict"] == "proved");
    CHECK(command_json({"analyze", real_example("tent.net"), "--ticks", "8", "--digits",
                        "9"})["error_bound"] == 0.25);
}

TEST_CASE("A signal says how many digits it needs", "[real]") {
    const ScratchDir scratch;
    const std::string output = scratch.path() / "out.csv";
    const auto run = command_json({"run", real_example("retrieval.net"), "--signal",
                                   real_example("retrieval.csv"), "-o", output});
    CHECK(run["digits_read"]["mu"] == 4);
    CHECK(read_text_file(output) == "x5,t3\n0,0\n0,0\n0,0\n1,1\n0,0\n0,0\n0,0\n0,0\n0,0\n0,1\n");
}

TEST_CASE("Compiling with no horizon keeps the streams", "[real]") {
    const ScratchDir scratch;
    const auto source = command_json({"run", real_example("one_time_pad.stack")});
    CHECK(source["tape"] == "10011001");
    CHECK(source["digits_read"]["advice"] == 8);
    for (const char* name : {"pad.net", "pad.json"}) {
        const std::string net = scratch.path() / name;
        command_json({"compile", real_example("one_time_pad.stack"), "-o", net});
        CHECK_THAT(read_text_file(net), Catch::Contains("pad.txt"));
        CHECK(command_json({"run", net})["ticks"] == source["ticks"]);
    }
}

TEST_CASE("The commands refuse what the digits do not reach", "[real]") {
    using Catch::Contains;
    CHECK_THAT(
        refusal_of({"run", real_example("one_time_pad.stack"), "--input", std::string(17, '1')}),
        Contains("needs 17 digits") && Contains("pad.txt has only 16"));
    CHECK_THAT(refusal_of({"run", real_example("password.stack"), "--input", "00000"}),
               Contains("needs 6 words of advice"));
    CHECK_THAT(refusal_of({"run", real_example("palindromes.words"), "--input", "0110"}),
               Contains("beyond the table"));
}

TEST_CASE("Words on a signal are answered, up to the end of the table", "[real]") {
    const ScratchDir scratch;
    const std::string signal = scratch.path() / "in.csv";
    const std::string output = scratch.path() / "out.csv";
    const std::vector<std::string> run{
        "run",  real_example("palindromes.words"), "--signal", signal, "-o", output, "--on",
        "exact"};
    write_file(signal, "D,V\n1,1\n1,1\n0,0\n1,1\n0,1\n0,0\n");
    command_json(run);
    CHECK(read_text_file(output) == "data,valid\n0,0\n0,0\n1,1\n0,0\n0,0\n0,1\n");
    write_file(signal, "D,V\n0,1\n0,1\n0,1\n0,1\n0,0\n");
    CHECK_THAT(refusal_of(run), Catch::Contains("needs 16 digits"));
}

TEST_CASE("Each kind with real weights passes co-simulation", "[real][verilator]") {
    const auto simulate = [](const std::string& name, std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(),
                         {"run", real_example(name), "--on", "verilator", "--cosim"});
        nlohmann::json run = command_json(arguments);
        CHECK(run["agrees"] == true);
        return run;
    };
    CHECK(simulate("tent.net", {"--ticks", "40"})["ticks"] == 40);
    CHECK(simulate("prime_length.stack", {})["state"] == "prime");
    CHECK(simulate("password.stack", {"--input", "1"})["accepted"] == true);
    CHECK(simulate("palindromes.words", {"--input", "101"})["accepted"] == true);
}

TEST_CASE("real weights keep to --error, and emitted code says what it was cut to", "[real]") {
    const ScratchDir folder;
    const std::string squares = folder.path() / "squares.net";
    write_file(squares,
               "satlin 1\nreal m = sqrt 2\nx' = sat(m)\ny' = sat(y*y/2 + 1/4)\noutput x y");
    const auto result = command_json({"run", squares, "--ticks", "100", "--error", "0.01"});
    CHECK(result["error_bound"] <= 0.01);

    const std::string tent = real_example("tent.net");
    CHECK(testing::command({"analyze", tent, "--ticks", "100", "--digits", "20", "--error", "1e-6"})
              .status == 1);
    command_json({"emit", tent, "--ticks", "10", "--to", "c", "-o", folder.path()});
    CHECK_THAT(read_text_file(folder.path() / "tent.h"), Catch::Contains("real weights cut short"));
}

}  // namespace
}  // namespace satlin
