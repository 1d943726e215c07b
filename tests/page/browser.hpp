#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include "satlin/formats/text_file.hpp"
#include "satlin/page/page.hpp"
#include "support/command.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"

namespace satlin::testing {

using nlohmann::json;

inline json element_json(const std::string& html, const std::string& id) {
    const std::string opening = fmt::format("id=\"{}\">", id);
    const std::size_t found = html.find(opening);
    REQUIRE(found != std::string::npos);
    const std::size_t start = found + opening.size();
    return json::parse(html.substr(start, html.find("</script>", start) - start));
}

inline std::string page_by_command(std::vector<std::string> arguments) {
    const ScratchDir scratch;
    const std::string page = scratch.path() / "page.html";
    arguments.insert(arguments.begin(), {"report", "-o", page, "--time-limit", "60"});
    CHECK(command_json(arguments)["files"] == json{page});
    return read_bytes(page);
}

inline json data_by_command(const std::vector<std::string>& arguments) {
    return element_json(page_by_command(arguments), "data");
}

inline Page page_of(const Net& net, const Plan& plan, const Budget& budget = {}) {
    return make_page({"net", net, lower(plan), budget}, {.time_limit = std::chrono::minutes(1)});
}

inline std::string example_file(const std::string& name) {
    return source_dir() / "examples" / name;
}

/// Opens the page in Chromium, runs the body of a function there, and returns its result. The page
/// is in a frame of this width, since a window cannot be as narrow as a phone.
inline json in_browser(std::string html, const std::string& body, int width = 1100) {
    html.insert(html.find("<style>"),
                "<script>const faults = []; onerror = (text) => faults.push(text);</script>");
    html.insert(html.rfind("</body>"), R"(<script>
        const all = (selector) => [...document.querySelectorAll(selector)];
        const texts = (selector) => all(selector).map((element) => element.textContent);
        function enter(id, value) {
          document.getElementById(id).value = value;
          document.getElementById(id).dispatchEvent(new Event("input"));
        }
        const press = (element, key) => element.dispatchEvent(new KeyboardEvent("keydown", { key, cancelable: true }));
        let found = null;
        try { found = (() => {)" + body + R"(})(); } catch (error) { faults.push(error.stack); }
        const result = Object.assign(top.document.createElement("script"), { type: "text/plain" });
        result.id = "result";
        result.textContent = JSON.stringify({ faults, found }).replaceAll("<", "\\u003c");
        top.document.head.append(result);
        </script>)");
    const ScratchDir scratch;
    std::string quoted;
    for (const char c : html)
        quoted += c == '&' ? "&amp;" : c == '"' ? "&quot;" : std::string(1, c);
    write_file(
        scratch.path() / "page.html",
        fmt::format(
            R"(<!DOCTYPE html><meta charset="utf-8"><iframe width="{}" height="700" srcdoc="{}"></iframe>)",
            width, quoted));
    std::vector<std::string> arguments{"--headless",
                                       "--disable-gpu",
                                       "--disable-quic",
                                       "--no-first-run",
                                       "--disable-background-networking",
                                       "--disable-component-update",
                                       "--disable-sync",
                                       "--user-data-dir=" + (scratch.path() / "profile").string(),
                                       "--log-level=3",
                                       "--dump-dom",
                                       "file://" + (scratch.path() / "page.html").string()};
    if (geteuid() == 0) arguments.emplace_back("--no-sandbox");
    const json result = element_json(
        run_checked({"chromium", "chromium"}, arguments, {.time_limit = std::chrono::minutes(2)}),
        "result");
    CHECK(result["faults"] == json::array());
    return result["found"];
}

}  // namespace satlin::testing
