#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;
using nlohmann::json;

namespace {

const std::string anbn_file = source_dir() / "examples/space/anbn.stack";
const std::string hundred_each = std::string(100, 'a') + std::string(100, 'b');

}  // namespace

TEST_CASE("run puts a word to a reading machine's net", "[space][cli]") {
    CHECK(command_json({"run", anbn_file, "--cosim"})["accepted"] == true);
    CHECK(command_json({"run", anbn_file, "--input", "aab"})["accepted"] == false);
    const json cut = command_json({"run", anbn_file, "--ticks", "4"});
    CHECK(cut["status"] == "running");
    CHECK_FALSE(cut.contains("accepted"));
    const json full = command_json({"run", anbn_file, "--input", hundred_each, "--cells", "3"}, 3);
    CHECK(full["status"] == "out-of-space");
    CHECK_FALSE(full.contains("accepted"));

    CHECK(command_json({"check", anbn_file})["verdict"] == "proved");
}

TEST_CASE("a width in --bits follows the length of the word", "[space][cli]") {
    const json enough =
        command_json({"run", anbn_file, "--input", hundred_each, "--bits", "2*log(n)"});
    CHECK(enough["bits"] == 16);
    CHECK(enough["accepted"] == true);
    const json few =
        command_json({"run", anbn_file, "--input", hundred_each, "--bits", "log(n)/2"});
    CHECK_FALSE(few.value("accepted", false));

    const std::string counter = source_dir() / "examples/count_ones.stack";
    const json linear = command_json({"run", counter, "--input", "10111", "--bits", "3*n+3"});
    CHECK(linear["bits"] == 18);
    CHECK(linear["tape"] == command_json({"run", counter, "--input", "10111"})["tape"]);
}

TEST_CASE("a compiled recogniser runs and is measured as a plain net", "[space][cli]") {
    const ScratchDir folder;
    const std::string net = folder.path() / "anbn.net", words = folder.path() / "words.txt";
    command_json({"compile", anbn_file, "-o", net});
    CHECK(command_json({"run", net, "--input", "000111"})["accepted"] == true);
    write_file(words,
               "\xEF\xBB\xBF"
               "0000011111 \r\n\r\n");
    const json curve =
        command_json({"analyze", net, "--lengths", "4,64", "--words", words})["curve"];
    REQUIRE(curve.size() == 3);
    CHECK(curve[0]["all_words"] == true);
    CHECK(curve[0]["words"] == 16);
    CHECK(curve[1]["length"] == 10);
    CHECK(curve[2]["all_words"] == false);

    const auto verdict_with = [&](int bits) {
        return command_json({"run", net, "--input", curve[2]["witness"], "--ticks", "1000",
                             "--bits", std::to_string(bits)})["accepted"];
    };
    const int bits = curve[2]["bits"];
    CHECK(verdict_with(bits) == verdict_with(100));
    CHECK(verdict_with(bits - 1) != verdict_with(100));
}

TEST_CASE("options that do not fit a source on lines are refused", "[space][cli]") {
    const std::string plain = source_dir() / "examples/stack_top.net";
    const auto [arguments, message] = GENERATE_COPY(table<std::vector<std::string>, std::string>({
        {{"run", anbn_file, "--input", ""}, "empty word"},
        {{"run", anbn_file, "--input", "abc"}, "'c' is not in the alphabet"},
        {{"run", anbn_file, "--steps", "3"}, "--steps"},
        {{"run", anbn_file, "--lines"}, "--lines"},
        {{"run", anbn_file, "--bits", "n-7"}, "with n = 6"},
        {{"run", plain, "--bits", "n", "--ticks", "1"}, "runs on a word"},
        {{"analyze", anbn_file, "--input", "ab"}, "cannot hold --input"},
        {{"analyze", anbn_file, "--samples", "3"}, "need --longest"},
        {{"analyze", anbn_file, "--lengths", "0"}, "at least 1"},
        {{"analyze", plain, "--longest", "4"}, "outputs data and valid"},
    }));
    const ProcessResult result = command(arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.output, Contains(message));
}
