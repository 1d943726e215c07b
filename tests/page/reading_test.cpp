// What a reader of the page sees and does.

#include <cmath>
#include <complex>
#include <numbers>
#include <set>

#include "page/browser.hpp"
#include "satlin/formats/net_text.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

TEST_CASE("a filter's page is in its own units, with waveforms and its response", "[page]") {
    const std::string page =
        page_by_command({example_file("lowpass.sos"), "--signal", example_file("square_wave.csv")});
    const json shown = in_browser(page, R"(
        enter("slider", 4);
        const found = { values: texts("#rows .value"), readouts: texts("#waveforms .readout"), findings: texts("#findings dd") };
        press(all("#waveforms .plot")[0], "End");
        press(all("#waveforms .plot")[0], "ArrowLeft");
        const table = all("#waveforms details")[0];
        table.dispatchEvent(new Event("toggle"));
        return { ...found, moved: texts("#waveforms .readout")[1], table: [...table.querySelectorAll("td.number")].map((cell) => cell.textContent) };)");
    CHECK(shown["values"].front() == "1");
    CHECK_THAT(shown["values"].back(), Catch::StartsWith("1.1213"));
    CHECK(shown["readouts"][0] == "tick 4: x = 1");
    CHECK_THAT(shown["readouts"][1], Catch::StartsWith("tick 4: y = 1.1213"));
    CHECK_THAT(shown["readouts"][2], Contains("error = ") && Contains("proved bound = "));
    CHECK_THAT(shown["moved"], Catch::StartsWith("tick 9: y = -1.041"));
    CHECK(shown["table"] == json{"0", "1", "1", "1", "1", "-1", "-1", "-1", "-1", "0"});
    CHECK(shown["findings"][0] == "square_wave.csv");

    // A second-order Butterworth filter, with its corner at a quarter of the sample rate.
    const json series = element_json(page, "data")["response"]["series"];
    for (const std::size_t k : {0, 100, 256, 400}) {
        const double frequency = series[0]["points"][k][0];
        const double gain =
            -10 * std::log10(1 + std::pow(std::tan(std::numbers::pi * frequency), 4));
        CHECK(series[0]["points"][k][1].get<double>() == Approx(gain).margin(1e-6));
        CHECK(series[1]["points"][k][1].get<double>() == Approx(gain).margin(1e-2));
        CHECK(series[2]["points"][k][1] < -90);
        CHECK(series[2]["points"][k][1] > -200);
    }
}

TEST_CASE("with a sample rate, a filter's response is in hertz", "[page]") {
    const json response =
        data_by_command({example_file("lowpass.sos"), "--sample-rate", "48000"})["response"];
    CHECK(response["x"] == "Hz");
    CHECK(response["series"][0]["points"].back()[0] == 24000);
}

TEST_CASE("no layer of a GRU is blamed for much more than the whole error", "[page]") {
    const json data =
        data_by_command({example_file("follower.onnx"), "--input-range=-1:1", "--error", "0.001"});
    for (const json& row : data["layers"]["rows"])
        CHECK(row.value("error", 0.0) < 1.5 * data["errors"]["observed"].get<double>());
}

TEST_CASE("a filter with a low corner also has its response on a logarithmic axis", "[page]") {
    const ScratchDir folder;
    write_file(folder.path() / "slow.ba", "0.001\n1 -0.999\n");
    const std::string page = page_by_command({folder.path() / "slow.ba"});
    for (const json& point :
         json(element_json(page, "data")["response"]["logarithmic"]["series"][0]["points"])) {
        const auto delay = std::polar(1.0, -2 * std::numbers::pi * point[0].get<double>());
        CHECK(point[1].get<double>() ==
              Approx(20 * std::log10(std::abs(0.001 / (1.0 - 0.999 * delay)))).margin(1e-6));
    }
    const std::string labels =
        in_browser(page, R"(return texts("#response .chart text").join(" | ");)");
    CHECK_THAT(labels, Contains("1e-4 | 0.001 | 0.01 | 0.1 | cycles a sample, log scale"));
}

TEST_CASE("a classifier's page names its winner and its layers, and fits a phone", "[page]") {
    const std::string model = example_file("pytorch/digits.onnx"),
                      signal = example_file("pytorch/digits_test.csv");
    const std::string page =
        page_by_command({model, "--input-bits", "4", "--error", "0.01", "--signal", signal});
    const json shown = in_browser(page, R"(
        const width = document.documentElement.clientWidth;
        const outside = all("main *, header *").filter((element) => element.getBoundingClientRect().right > width).length;
        enter("slider", 2);
        const canvas = all("#run canvas")[0];
        canvas.dispatchEvent(new PointerEvent("pointerdown", { clientY: canvas.getBoundingClientRect().top + 200 }));
        return { outside, now: texts("#now")[0], winner: texts(".bar.largest .code"), names: texts("#run .names span"),
                 layers: texts("#layers td.code"), blamed: texts("#layers .lead b") };)",
                                  390);
    CHECK(shown["outside"] == 0);
    CHECK(shown["now"] == "sequence 1, tick 2");
    CHECK(shown["winner"] == json{"scores_0"});
    CHECK(shown["names"].size() == 30);
    CHECK(shown["layers"].back() == "head");
    CHECK(shown["blamed"].size() == 1);

    // The layers' errors are parts of the whole.
    const json data = element_json(page, "data");
    double total = 0;
    for (const json& row : data["layers"]["rows"]) total += row.value("error", 0.0);
    CHECK(total >= 0.99 * data["errors"]["observed"].get<double>());
    CHECK(total < data["facts"]["error_bound"]);
}

TEST_CASE("the page warns when a calibrated model saturates, and gives its true error", "[page]") {
    const ScratchDir scratch;
    const std::string filter = scratch.path() / "leak.sos", quiet = scratch.path() / "quiet.csv",
                      loud = scratch.path() / "loud.csv";
    write_file(filter, "1,0,0,1,-0.99,0\n");
    std::string alternating = "x\n", steady = "x\n";
    for (int row = 0; row < 1500; ++row) {
        alternating += row % 2 == 0 ? "1\n" : "-1\n";
        steady += row < 1200 ? "0\n" : "1\n";
    }
    write_file(quiet, alternating);
    write_file(loud, steady);
    const std::string page =
        page_by_command({filter, "--calibrate", quiet, "--error", "0.01", "--signal", loud});
    const json errors = element_json(page, "data")["errors"];
    // The filter itself reaches 100 (1 - 0.99^300).
    CHECK(errors["observed"] > 80);
    CHECK(errors["observedAt"] == 1500);
    CHECK(errors["saturated"] > 250);
    CHECK(errors["outputs"][0]["found"] > 1);
    CHECK_THAT(in_browser(page, R"(return texts("#warning")[0];)"),
               Contains("left the calibrated ranges"));
}

TEST_CASE("the page gives a run's word and result", "[page]") {
    const std::string word = GENERATE("010", "011");
    const json facts =
        data_by_command({example_file("real/palindromes.words"), "--input", word})["facts"];
    CHECK_THAT(facts["stimulus"], Contains(word));
    CHECK(facts["findings"][0] == json::array({"accepted", word == "010"}));
}

TEST_CASE("the page's table sorts, and its nodes and charts work by keyboard", "[page]") {
    const std::string page =
        page_by_command({example_file("space/anbn.stack"), "--input", "aabb", "--longest", "16"});
    const json shown = in_browser(page, R"js(
        const isInView = (element) => {
          const { top, bottom } = element.getBoundingClientRect();
          return top >= all("#clock")[0].getBoundingClientRect().bottom - 1 && bottom <= innerHeight;
        };
        const row = all("#rows .row")[1];
        enter("slider", 3);
        const found = { rowSurvives: row.isConnected, widestName: texts(".tile button")[0] };
        all(".tile button")[0].click();
        found.widest = texts(".equation")[0];
        found.inView = isInView(all("#detail")[0]);
        all(".chips button")[0].focus();
        all(".chips button")[0].click();
        found.focus = document.activeElement.id;
        all(".head button")[2].click();
        found.bits = texts("#rows .number:not(.wide)").map((text) => Number(text.replaceAll(",", "")));
        const node = all(".node").at(-1);
        press(node, " ");
        found.chosen = node.classList.contains("chosen");
        const byLength = all("#precision .chart")[1];
        found.marks = [...byLength.querySelectorAll("text")].map((text) => text.textContent);
        found.strokes = [...byLength.querySelectorAll("polyline")].map((line) => getComputedStyle(line))
          .map((style) => style.strokeWidth + style.strokeDasharray);
        found.speeds = all("#speed option").length;
        return found;)js");
    CHECK(shown["rowSurvives"] == true);
    CHECK_THAT(shown["widest"], Catch::StartsWith(shown["widestName"].get<std::string>() + "' = "));
    CHECK(shown["inView"] == true);
    CHECK(shown["focus"] == "detail");
    const std::vector<int> bits = shown["bits"];
    CHECK(bits.front() > bits.back());
    CHECK(std::ranges::is_sorted(bits, std::greater()));
    CHECK(shown["chosen"] == true);
    CHECK(std::ranges::count(shown["marks"].get<std::vector<std::string>>(),
                             "letters, log scale") == 1);
    CHECK(shown["strokes"].get<std::set<std::string>>().size() == 3);
    CHECK(shown["speeds"] > 1);
}

TEST_CASE("the page draws a build, a check of the RTL and a refuted net", "[page]") {
    const std::string badges =
        R"(return { checks: texts("#checks .badge"), boards: texts("#boards .badge") };)";
    const json built = in_browser(page_by_command({example_file("busy_beaver_4.bb"), "--board",
                                                   "microbit", "--build", "--rtl"}),
                                  badges);
    CHECK(built["checks"] == json{"proved", "proved", "proved"});
    CHECK(built["boards"] == json{"built"});

    const Net half = read_net_text("satlin 1\ninput u\ny' = sat(u/2)\n", "half.net");
    const Net quarter = read_net_text("satlin 1\ninput u\ny' = sat(u/4)\n", "quarter.net");
    CHECK(in_browser(page_of(half, make_plan(quarter)).html, badges)["checks"] == json{"refuted"});
}
