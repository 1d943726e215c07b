#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using nlohmann::json;

TEST_CASE("universal command runs a machine, and writes a net that runs alike", "[universal]") {
    const std::string beaver = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";
    const json result = command_json({"universal", beaver});
    const json direct = command_json({"run", beaver});
    CHECK(result["neurons"] == 16);
    for (const char* key : {"status", "steps", "state", "accepted", "tape", "nonblank"}) {
        CHECK(result[key] == direct[key]);
    }

    const ScratchDir dir;
    const std::string net = dir.path() / "beaver.json";
    const json written = command_json({"universal", beaver, "-o", net});
    const json replayed = command_json({"run", net, "--cells", written["cells"].dump()});
    CHECK(replayed["status"] == "halted");
    CHECK(replayed["ticks"] == result["ticks"]);

    CHECK(command_json({"universal", beaver, "--steps", "5"})["tape"] ==
          command_json({"run", beaver, "--steps", "5"})["tape"]);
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
    CHECK(command({"universal", "1RB2LB1RZ_2LA2RB1LB"}).status == 2);
    CHECK(command({"universal", source_dir() / "examples/stack_top.net"}).status == 2);
    CHECK(command_json({"universal", "a->aaa", "--input", "aa", "--cells", "64"}, 3)["status"] ==
          "out-of-space");
}
