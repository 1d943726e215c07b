#include "frontend/text/number_text.hpp"
#include "page/browser.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/net_text.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/net/builder.hpp"
#include "support/beaver.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

using namespace satlin;
using namespace satlin::testing;
using Catch::Contains;

namespace {

/// A strip's rows, with a digit for each column and the head's in brackets.
std::vector<std::string> rows_of(const json& strip) {
    std::vector<std::string> rows;
    for (const std::vector<std::size_t> runs : strip["rows"]) {
        std::string row;
        for (std::size_t i = 0; i < runs.size(); i += 3)
            row.append(runs[i], static_cast<char>('0' + runs[i + 1]));
        if (strip.contains("heads")) {
            const std::size_t head = strip["heads"][rows.size()];
            row.insert(head + 1, "]").insert(head, "[");
        }
        rows.push_back(row);
    }
    return rows;
}

const Net decaying =
    read_net_text("satlin 1\ninput u:8\ny' = sat(2*y/3 + u/3)\noutput y\n", "decaying.net");

}  // namespace

TEST_CASE("the page's slider shows the exact net's values", "[page]") {
    const std::string machine = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA";
    const json shown = in_browser(page_by_command({machine}), R"(
        for (const tab of all(".tabs button")) tab.click();
        const ticks = [];
        for (let tick = 0; tick <= Number(all("#slider")[0].max); ++tick) {
          enter("slider", tick);
          ticks.push({ now: texts("#now")[0], values: all("#rows .value").map((cell) => cell.title) });
        }
        all(".node").find((node) => node.firstChild.textContent === "left_pushed").dispatchEvent(new Event("click"));
        return { ticks, equation: texts(".equation")[0], verdicts: texts("#checks .badge"),
                 boards: all(".board").length, lines: all("#precision .chart polyline").length };)");
    const Net net = machine_net(machine);
    ExactEngine exact(net);
    REQUIRE(shown["ticks"].size() == 108);
    for (const json& tick : shown["ticks"]) {
        CHECK_THAT(tick["now"], Catch::StartsWith(fmt::format("tick {}, state", exact.ticks())));
        for (std::size_t i = 0; i < net.neurons.size(); ++i) {
            const std::string value = tick["values"].at(i);
            REQUIRE(value.substr(0, value.find(' ')) == format_fraction(exact.value(i)));
        }
        exact.run(1);
    }
    CHECK(shown["ticks"].back()["now"] == "tick 107, state Z");
    const Form& form = net.neurons[net.neuron_index("left_pushed")].form;
    CHECK(shown["equation"] == fmt::format("left_pushed' = sat({})", format_form(net, form)));
    CHECK(shown["verdicts"] == json{"proved", "proved"});
    CHECK(shown["boards"] == built_in_boards().size());
    CHECK(shown["lines"] == 3);
}

TEST_CASE("names stay text on the page", "[page]") {
    const std::vector<std::string> names{"</script><script>faults.push(1)</script>",
                                         "<!--<script>",
                                         "<img src=x onerror=faults.push(2)>",
                                         "\"]; 0 -> 1 [label=\"\\",
                                         "two\nlines & &amp; \u2028",
                                         "{{data}}",
                                         "__proto__"};
    NetBuilder builder;
    Signal last = builder.input(names[0]);
    for (std::size_t i = 1; i < names.size(); ++i) {
        last = builder.neuron(names[i], sat(last / 3));
        builder.output(last);
    }
    const Net net = std::move(builder).build();
    const Budget budget{.error = scaled(1, -12)};
    const Page page = make_page({names[0], net, lower(make_plan(net, budget)), budget});
    const json shown = in_browser(page.html, R"(
        const found = { title: texts("h1")[0], rows: texts("#rows .name"), nodes: texts(".node > title"),
                        outputs: texts("#errors td.code"), strays: all("img").length + all("script").length };
        enter("search", "<IMG");
        return { ...found, matches: texts("#rows .name") };)");
    CHECK(shown["title"] == names[0]);
    CHECK(shown["rows"] == json(names));
    CHECK(shown["nodes"] == json(names));
    CHECK(shown["outputs"] == json(std::vector(names.begin() + 1, names.end())));
    // The page's own two scripts, and this test's.
    CHECK(shown["strays"] == 4);
    CHECK(shown["matches"] == json{names[2], names[3]});
}

TEST_CASE("a page of 10,000 neurons is small, and makes only what is in view", "[page]") {
    NetBuilder builder;
    Signal last = builder.input("u", 4);
    for (int i = 0; i < 10'000; ++i) last = builder.neuron(fmt::format("x{}", i), sat(1 - last));
    builder.output(last);
    const Net net = std::move(builder).build();
    const Page page = make_page({"chain", net, lower(make_plan(net))});
    CHECK(page.html.size() < 4'000'000);
    const json shown = in_browser(page.html, R"(
        const elements = all("*").length;
        enter("search", "x9876");
        const rows = texts("#rows .name");
        enter("slider", 1);
        const first = texts("#rows .value");
        enter("slider", 2);
        return { elements, rows, first, second: texts("#rows .value"), nodes: texts(".node > title") };)");
    CHECK(shown["elements"] < 1000);
    CHECK(shown["rows"] == json{"x9876", "x9877"});
    CHECK(shown["first"] == json{"1", "1"});
    CHECK(shown["second"] == json{"0", "0"});
    CHECK(shown["nodes"] == json{"u", "x*", "x9999"});
}

TEST_CASE("the page's picture keeps a tape's cells in place", "[page]") {
    const std::string construction = GENERATE("compact", "four-level");
    const json data = data_by_command({"1RB1LB_1LA1RZ", "--construction", construction});
    std::vector<std::string> rows = rows_of(data["pictures"][0]["strips"][0]);
    CHECK(rows == std::vector<std::string>{"00[0]0", "001[0]", "00[1]1", "0[0]11", "[0]111",
                                           "1[1]11", "11[1]1"});
}

TEST_CASE("a long run is sampled, and its bits stay within the proved ones", "[page]") {
    const json data = data_by_command({std::string(five_state_beaver)});
    CHECK(data["facts"]["length"] == 47'176'870);
    CHECK(data["frames"].size() < 600);
    CHECK(data["frames"].back()["caption"] == "state Z");
    CHECK(data["pictures"][0]["strips"][0]["cells"] >= 12'289);
    const json& series = data["precision"][0]["series"];
    const std::vector<std::pair<double, double>> proved = series[0]["points"];
    const std::vector<std::pair<double, double>> measured = series[2]["points"];
    CHECK(measured.back().second > 24'000);
    CHECK(proved.size() > 20);
    for (const auto& [ticks, bits] : proved) {
        const auto after =
            std::ranges::upper_bound(measured, ticks, {}, &std::pair<double, double>::first);
        CHECK(std::prev(after)->second <= bits);
    }
}

TEST_CASE("the page follows a signal through its sequences, and draws a claimed stack", "[page]") {
    const ScratchDir scratch;
    const std::string net = scratch.path() / "push.net";
    const std::string signal = scratch.path() / "in.csv";
    write_file(
        net, "satlin 1\ninput D\nq' = sat(q/4 + D/2 + 1/4)\nstack S base 4 digits 1 3 in q = q\n");
    write_file(signal, "sequence,D\na,1\na,0\nb,0\n");
    const json data = data_by_command({net, "--signal", signal});
    CHECK(rows_of(data["pictures"][0]["strips"][0]) ==
          std::vector<std::string>{"00", "02", "12", "01"});
    CHECK(data["frames"][2]["neurons"] == json{"7/16"});
    CHECK(data["frames"][3]["resets"] == 1);
    CHECK(data["frames"][3]["tick"] == 1);

    write_file(signal, "D\n1\n7\n");
    const std::string page = scratch.path() / "page.html";
    const ProcessResult refused = command({"report", net, "--signal", signal, "-o", page});
    CHECK(refused.status == 2);
    CHECK_THAT(refused.output, Contains("in.csv:3"));
    CHECK(!std::filesystem::exists(page));
    CHECK(command({"report", net, "-o", net}).status == 2);
}

TEST_CASE("the page's run ends where its space or its time does", "[page]") {
    const json data = data_by_command({"1RA1RA", "--cells", "50"});
    CHECK(data["facts"]["status"] == "out-of-space");
    CHECK(data["facts"]["length"] == 50);
    const Net net = machine_net(five_state_beaver);
    const Page page = make_page({"beaver", net, lower(make_plan(net))}, {.time_limit = {}});
    CHECK(page.verdict == Verdict::unknown);
    const Stimulus endless{"nothing", [&](const EngineFactory& make_engine) {
                               for (const auto engine = make_engine(net);;) engine->run(1);
                           }};
    const Page cut =
        make_page({"beaver", net, lower(make_plan(net))}, {.stimulus = endless, .time_limit = {}});
    CHECK(element_json(cut.html, "data")["facts"]["outOfTime"] == true);
}

TEST_CASE("the page has a filter's errors in its own units, as analyze does", "[page]") {
    const std::string filter = example_file("lowpass.sos");
    const json analysed = command_json({"analyze", filter})["outputs"][0];
    const json data = data_by_command({filter});
    const json& output = data["errors"]["outputs"][0];
    CHECK(output["bound"] == Approx(analysed["error_bound"].get<double>()));
    CHECK(output["found"] == Approx(analysed["error_found"].get<double>()));
    CHECK(output["observed"] > 0);
    CHECK(output["observed"] < output["bound"]);
}

TEST_CASE("the page sends a reading machine its word, and charts its bits by length", "[page]") {
    const std::string machine = example_file("space/anbn.stack");
    const json data = data_by_command({machine, "--input", "aabb", "--longest", "8"});
    CHECK(data["facts"]["length"] == command_json({"run", machine, "--input", "aabb"})["ticks"]);
    const json curve = command_json({"analyze", machine, "--longest", "8"})["curve"];
    const json& points = data["precision"][1]["series"][2]["points"];
    REQUIRE(points.size() == 4);
    for (std::size_t i = 0; i < points.size(); ++i)
        CHECK(points[i] == json{curve[i]["length"], curve[i]["bits"]});
}

TEST_CASE("the page shows up a bound or a weight that is wrong", "[page]") {
    const Budget budget{.error = scaled(1, -10)};
    Plan plan = make_plan(decaying, budget);
    CHECK(page_of(decaying, plan, budget).verdict == Verdict::proved);
    plan.output_errors[0] /= 100;
    const Page too_tight = page_of(decaying, plan, budget);
    CHECK(too_tight.verdict == Verdict::refuted);
    CHECK(element_json(too_tight.html, "data")["facts"]["breaksBound"] == true);

    const Net half = read_net_text("satlin 1\ninput u\ny' = sat(u/2)\n", "half.net");
    const Net quarter = read_net_text("satlin 1\ninput u\ny' = sat(u/4)\n", "quarter.net");
    const json data = element_json(page_of(half, make_plan(quarter)).html, "data");
    CHECK(data["errors"]["observed"] == 0.25);
    CHECK(data["checks"][0]["verdict"] == "refuted");
}

TEST_CASE("without Graphviz the page says so, and has the rest", "[page]") {
    const ScratchDir scratch;
    const std::string page = scratch.path() / "page.html";
    run_checked({"env", "coreutils"}, {"PATH=" + scratch.path().string(), satlin_tool().program,
                                       "report", example_file("negate.yaml"), "-o", page});
    const json shown = in_browser(read_bytes(page), R"(
        return { graph: texts("#graph .lead")[0], rows: all("#rows .row").length };)");
    CHECK_THAT(shown["graph"], Contains("apt install graphviz"));
    CHECK(shown["rows"] > 10);
}

TEST_CASE("the page's estimates are near a real build's figures", "[page]") {
    const std::string board = GENERATE("microbit", "icestick");
    const json card = data_by_command(
        {example_file("busy_beaver_4.bb"), "--board", board, "--build"})["boards"][0];
    CAPTURE(card);
    CHECK(card["fits"] == true);
    for (const json& resource : card["resources"]) {
        const double real = card["built"].at(resource["key"].get<std::string>());
        CHECK(resource["needed"].get<double>() == Approx(real).epsilon(0.2));
    }
    const json crowded =
        data_by_command({example_file("busy_beaver_4.bb"), "--board", board, "--cells", "2^20"});
    CHECK(crowded["boards"][0].value("fits", false) == false);
}
