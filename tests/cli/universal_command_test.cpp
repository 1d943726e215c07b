#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "theory/front_ends.hpp"

using namespace satlin;
using namespace satlin::testing;
using nlohmann::json;

TEST_CASE("universal command runs a machine, and writes a net that runs alike", "[universal]") {
    const std::string beaver = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";
    const json result = command_json({"universal", beaver});
    const json direct = command_json({"run", beaver});
    CHECK(result["neurons"] == 16);
    for (const char* key : {"status", "steps", "state", "tape", "nonblank"}) {
        CHECK(result[key] == direct[key]);
    }

    CHECK(direct.at("accepted") == false);
    CHECK(result.at("can_accept") == false);
    CHECK(command({"run", beaver}).output.find("accept") == std::string::npos);

    const ScratchDir dir;
    const std::string net = dir.path() / "beaver.json";
    const json written = command_json({"universal", beaver, "-o", net});
    const json replayed = command_json({"run", net, "--cells", written["cells"].dump()});
    CHECK(replayed["status"] == "halted");
    CHECK(replayed["ticks"] == result["ticks"]);

    CHECK(command_json({"universal", beaver, "--steps", "5"})["tape"] ==
          command_json({"run", beaver, "--steps", "5"})["tape"]);
}

TEST_CASE("universal command takes any machine, in its state or on its lines", "[universal]") {
    const ScratchDir dir;
    const std::string net = dir.path() / "loaded.net", examples = source_dir() / "examples";
    const std::vector<std::vector<std::string>> runs{{"1RB2LB1RZ_2LA2RB1LB"},
                                                     {examples + "/adder.yaml", "--input", "1+1"},
                                                     {examples + "/count_ones.stack"},
                                                     {examples + "/brackets.jff", "--input", "()"}};
    for (std::vector<std::string> arguments : runs) {
        CAPTURE(arguments);
        const auto with = [&](const std::string& name, std::vector<std::string> more,
                              int status = 0) {
            more.insert(more.begin(), arguments.begin(), arguments.end());
            more.insert(more.begin(), name);
            return command_json(more, status);
        };
        json direct = with("run", {}), loaded = with("universal", {}),
             sent = with("universal", {"--lines"});
        CHECK(loaded["steps"] == direct["steps"]);
        for (const char* key : {"status", "state", "accepted", "tape"}) {
            CHECK(loaded[key] == direct[key]);
            CHECK(sent[key] == direct[key]);
        }
        with("universal", {"-o", net});
        CHECK(with("check", {net}, 3)["verdict"] == "tested");
    }
}

TEST_CASE("check knows a universal net, and refutes one that holds another machine",
          "[universal]") {
    const std::string walker = source_dir() / "examples/universal/walker.net";
    CHECK(command_json({"check", "1RB1LB_1LA1RZ", walker}, 3)["verdict"] == "tested");
    CHECK(command_json({"check", "1RB1LB_0LA1RZ", walker}, 1)["verdict"] == "refuted");
    const auto examples = source_dir() / "examples/universal";
    CHECK(command_json({"check", examples / "halve.tag", examples / "minsky.net"}, 3)["verdict"] ==
          "tested");
}

TEST_CASE("the run of a universal net is caught where it leaves its program", "[universal]") {
    const std::string source = "1RB2LB1RZ_2LA2RB1LB", other = "1RB2LB1RZ_2LA1RB1LB";
    const Settings settings{.universal = true};
    const Net wrong = load_universal_program({other, "", settings, Use::check})->net();
    CHECK(
        load_universal_program({source, "", settings, Use::check, {}, &wrong})->check({}).verdict ==
        Verdict::refuted);
}

TEST_CASE("universal command runs tag systems", "[universal]") {
    const json collatz =
        command_json({"universal", source_dir() / "examples/universal/collatz.tag"});
    CHECK(collatz["status"] == "halted");
    CHECK(collatz["steps"] == 24);
    CHECK(collatz["word"] == "a");

    const json traced =
        command_json({"universal", "a->a b->bH", "--input", "bbb", "--trace", "--cosim"});
    CHECK(traced["word"] == "HbH");
    CHECK(traced["trace"].size() == 3);
    CHECK(traced["agrees"] == true);

    const ScratchDir dir;
    write_file(dir.path() / "SAVED.TAG",
               "\xEF\xBB\xBF"
               "a -> a\r\n\r\nb -> bH\r\ninput: bbb\r\n");
    CHECK(command_json({"universal", dir.path() / "SAVED.TAG"})["word"] == "HbH");
}

TEST_CASE("universal command refuses other programs, and says when it is out of cells",
          "[universal]") {
    CHECK(command({"universal", source_dir() / "examples/stack_top.net"}).status == 2);
    CHECK(command_json({"universal", "a->aaa", "--input", "aa", "--cells", "64"}, 3)["status"] ==
          "out-of-space");
}
