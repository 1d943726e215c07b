#include "frontend/text/number_text.hpp"
#include "satlin/check/machine.hpp"
#include "satlin/formats/source.hpp"
#include "support/beaver.hpp"
#include "support/command.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;

TEST_CASE("run --net takes a new word, and decodes the net's own weights", "[cli]") {
    const ScratchDir folder;
    const std::string net = folder.path() / "negate.json";
    const std::string machine = source_dir() / "examples/negate.yaml";
    command_json({"compile", machine, "--construction", "two-level", "--input", "11", "-o", net});
    const nlohmann::json result = command_json({"run", machine, "--net", net, "--input", "0010"});
    CHECK(result["tape"] == "1110");
    CHECK(result["neurons"] == std::get<Net>(load_source(net).content).neurons.size());
    CHECK(command({"run", net, "--net", net}).status == 2);
}

TEST_CASE("run --net replays a counterexample, though no configuration is left", "[cli]") {
    const std::string machine(five_state_beaver);
    const CompiledMachine compiled = compile(read_bbchallenge(machine, "beaver"));
    Net edited = compiled.net;
    edited.neurons[edited.neuron_index("D_R")].form.bias -= ratio(1, 4);
    const ScratchDir folder;
    const std::string net = folder.path() / "edited.net";
    const std::string waves = folder.path() / "edited.vcd";
    save_net(edited, net);

    const Counterexample found =
        check_machine(compiled, edited).counterexample.value_or(Counterexample{});
    REQUIRE(found.neuron == "D_R");
    const nlohmann::json result =
        command_json({"run", machine, "--net", net, "--input", found.word.value_or(""), "--ticks",
                      std::to_string(found.tick), "--dump", "--vcd", waves});
    CHECK(result["values"]["D_R"] == format_fraction(found.actual));
    CHECK_FALSE(result.contains("tape"));
    CHECK(std::filesystem::file_size(waves) > 0);
}
