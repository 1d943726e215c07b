// Arduino libraries, built by Debian's tools for an Uno and run in simavr, where an int has 16
// bits.

#include <algorithm>
#include <sstream>

#include "board/small_gru.hpp"
#include "satlin/formats/text_file.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

namespace satlin::arduino_tests {
namespace {

using namespace satlin::testing;
using Words = std::vector<std::string>;

class Uno {
public:
    Uno() {
        run_checked({"cc", "gcc"},
                    {source_dir() / "tests/board/uno_on_simavr.c", "-o", "simulator", "-lsimavr"},
                    {dir.path()});
        std::filesystem::create_directory(dir.path() / "build");
    }

    /// Emits the source, and builds its example. The core is built only for the first.
    void upload(Words options, const std::string& name = "net") const {
        const std::filesystem::path library = dir.path() / "libraries/net";
        std::filesystem::remove_all(library);
        std::filesystem::remove_all(dir.path() / "build/libraries");
        options.insert(options.begin(), {"emit", "--to", "arduino", "--name", name, "-o", library});
        command_json(options);
        const std::string sketch = name + "_serial";
        // Debian 12's core uses a macro that its compiler hides from C++.
        const std::string said =
            run_checked({"arduino-builder", "arduino-builder"},
                        {"-compile", "-hardware", "/usr/share/arduino/hardware", "-hardware",
                         "/usr/share/arduino-builder", "-tools", "/usr/bin", "-libraries",
                         library.parent_path(), "-fqbn", "arduino:avr:uno", "-prefs",
                         "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__", "-warnings",
                         "all", "-build-path", dir.path() / "build",
                         library / "examples" / sketch / (sketch + ".ino")});
        std::istringstream lines(said);
        for (std::string line; std::getline(lines, line);) {
            if (line.starts_with(library.string())) CHECK_THAT(line, !Catch::Contains("warning"));
        }
        run_checked(
            {"avr-objcopy", "binutils-avr"},
            {"-Obinary", "-j.text", "-j.data", "build/" + sketch + ".ino.elf", "sketch.bin"},
            {dir.path()});
    }

    std::string reply(const std::string& typed, int lines) const {
        return run_checked({dir.path() / "simulator"}, {"sketch.bin", typed, std::to_string(lines)},
                           {dir.path()});
    }

    ScratchDir dir;
};

std::vector<double> numbers_of(std::string text) {
    std::ranges::replace(text, ',', ' ');
    std::istringstream fields(text);
    return {std::istream_iterator<double>(fields), {}};
}

/// The sketch prints seven decimals, which is finer than the outputs' last place.
void check_model(const Uno& uno, const Words& options, const std::string& header,
                 const std::string& rows) {
    const std::string in = uno.dir.path() / "in.csv", out = uno.dir.path() / "out.csv";
    write_file(in, header + "\n" + rows);
    Words run{"run", "--signal", in, "-o", out};
    run.insert(run.end(), options.begin(), options.end());
    command_json(run);
    const std::string host = read_text_file(out);
    const std::vector<double> expected = numbers_of(host.substr(host.find('\n')));
    uno.upload(options);
    const std::vector<double> found =
        numbers_of(uno.reply(rows, static_cast<int>(std::ranges::count(rows, '\n'))));
    REQUIRE(!expected.empty());
    REQUIRE(found.size() >= expected.size());
    CHECK_THAT(std::vector(found.end() - std::ssize(expected), found.end()),
               Catch::Matchers::Approx(expected).epsilon(0).margin(3e-7));
}

}  // namespace

TEST_CASE("an Arduino library's example gives the host's results on an Uno") {
    const Uno uno;
    const std::filesystem::path examples = source_dir() / "examples";
    uno.upload({examples / "negate.yaml", "--lines"});
    CHECK(uno.reply("011\r\n1x\n" + std::string(40, '0') + "1\r", 3) ==
          "100110\nexpected 0s and 1s\n" + [] {
              std::string ones;
              for (int i = 0; i < 41; ++i) ones += "10";
              return ones + "\n";
          }());

    check_model(uno, {examples / "lowpass.sos"}, "u", "1\n-1\n0.5\n0.75\n-0.125\n1\n1\n");
    CHECK(uno.reply("1 2\n", 1) == "expected 1 number\n");
    check_model(uno,
                {write_small_gru(uno.dir.path()), "--error", "0.01", "--input-bits", "4",
                 "--input-range=-1:1"},
                "a,b,c", "1,-1,0.5\n0,0.25,-0.75\n-1,-1,1\n0.5,0.5,0.125\n");

    // Padding delays the outputs, so the last row brings out two.
    std::mt19937 random(1);
    model_tests::OnnxFile padded({1, 1, 3});
    const std::string layer =
        padded.op("Conv", {"x", padded.weights({1, 1, 3}, random)}, {{"pads", {1, 1}}});
    write_file(uno.dir.path() / "padded.onnx", padded.node("Identity", {layer}, {"y"}).bytes());
    check_model(uno, {uno.dir.path() / "padded.onnx", "--error", "0.01", "--time-axis", "2"}, "x",
                "1\n0.25\n0.5\n");

    write_file(uno.dir.path() / "wide.net",
               "satlin 1\ninput u\ny' = sat(y/1024 + u/2)\nPI' = sat(u)\noutput y PI\n");
    // The core has a macro PI and a header binary.h of its own.
    uno.upload({uno.dir.path() / "wide.net", "--input-bits", "20", "--cells", "4"}, "binary");
    CHECK(
        uno.reply("1048576\n3\n2000000\n", 3) ==
        "y 0x0004000000000000, PI 1048576\ny 0x00000100C0000000, PI 3\nan input is out of range\n");

    uno.upload({"1RB1LB_1LA1RZ"});
    CHECK_THAT(uno.reply("", 7), Catch::EndsWith("tick 5: halt 0\ntick 6: halt 1\nhalted\n"));
}

}  // namespace satlin::arduino_tests
