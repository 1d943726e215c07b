#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using nlohmann::json;

namespace {

std::string vector_file(const std::string& name) {
    return source_dir() / "examples/vector" / name;
}

}  // namespace

TEST_CASE("run decodes a vector program's result and steps", "[vector]") {
    CHECK(command_json({"run", vector_file("count_models.vec")})["result"] == "2");
    CHECK(command_json({"run", vector_file("add.vec"), "--input", "0x7f_ff"})["result"] == "382");

    const json grown = command_json({"run", vector_file("thue_morse.vec"), "--cosim"});
    CHECK(grown["result_hex"] == "0x6996966996696996");
    CHECK(grown["register_bits"] == 64);
    CHECK(grown["agrees"] == true);

    const json stopped = command_json({"run", vector_file("add.vec"), "--steps", "2", "--trace"});
    CHECK(stopped["status"] == "running");
    CHECK(!stopped.contains("result"));
    CHECK(stopped["trace"].back() == "     2  line 8    V1=47 carry=100 both=0");
}

TEST_CASE("run says when a vector program is out of space", "[vector]") {
    const json result =
        command_json({"run", vector_file("thue_morse.vec"), "--register-bits", "32"}, 3);
    CHECK(result["status"] == "out-of-space");
    CHECK(!result.contains("result"));

    const ScratchDir dir;
    const std::string tower = dir.path() / "tower.vec";
    write_file(tower, "satlin vector 1\nagain: V1 := 1 << V1\ngoto again\n");
    CHECK(command({"run", tower}).status == 3);
    CHECK(command({"run", tower, "--register-bits", "48"}).status == 2);
}

TEST_CASE("compile gives a vector program the registers that its input needs", "[vector]") {
    const ScratchDir dir;
    const std::string program = vector_file("thue_morse.vec");
    for (const std::string net : {dir.path() / "p.net", dir.path() / "p.json"}) {
        command_json({"compile", program, "-o", net});
        const json result = command_json({"run", net, "--dump"});
        CHECK(result["ticks"] == command_json({"run", program})["ticks"]);
        CHECK(result["values"]["overflow"] == "0");
    }
}

TEST_CASE("a vector net is planned with one bit for each place, and checked", "[vector]") {
    const json plan = command_json({"analyze", vector_file("thue_morse.vec")});
    CHECK(plan["register_bits"] == 64);
    for (const json& neuron : plan["neurons"]) {
        const std::string name = neuron["name"];
        if (name.starts_with("at.")) CHECK(neuron["bits"] == 1);
        if (name.starts_with("reg.")) CHECK(neuron["fraction_bits"] == 64);
    }
    const json checked = command_json({"check", vector_file("add.vec")}, 3);
    CHECK(checked["links"][0]["verdict"] == "tested");
    CHECK(checked["links"][1]["verdict"] == "proved");
}

TEST_CASE("a vector net counts models under Verilator as the exact net does", "[vector]") {
    const json result =
        command_json({"run", vector_file("count_models.vec"), "--on", "verilator", "--cosim"});
    CHECK(result["result"] == "2");
    CHECK(result["agrees"] == true);
}
