// Graphviz places boxes of the right sizes and routes the lines. It is never shown a name.

#include <algorithm>
#include <cmath>
#include <sstream>

#include "page/groups.hpp"
#include "page/sections.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "satlin/support/files.hpp"
#include "satlin/support/scratch_dir.hpp"

namespace satlin::page {
namespace {

constexpr double pixels_an_inch = 72;
constexpr double pixels_a_letter = 7.3;
constexpr std::size_t most_letters = 22;
/// Starting dot takes time too, so a tiny limit would never give a graph.
constexpr std::chrono::milliseconds least_layout_time{2000};

std::string dot_source(const Groups& grouped) {
    std::string text =
        "digraph {\nrankdir=LR; nodesep=0.16; ranksep=0.55;\n"
        "node [shape=box, fixedsize=true, label=\"\"]; edge [arrowhead=none];\n";
    for (std::size_t i = 0; i < grouped.groups.size(); ++i) {
        const Groups::Group& group = grouped.groups[i];
        const bool is_single = group.slots.size() == 1;
        const std::size_t letters =
            std::clamp<std::size_t>(group.label.size(), is_single ? 2 : 12, most_letters);
        text += fmt::format("{} [width={}, height={}];\n", i,
                            (pixels_a_letter * letters + 18) / pixels_an_inch,
                            (is_single ? 26 : 42) / pixels_an_inch);
    }
    for (const auto& [ends, bundle] : grouped.bundles)
        text += fmt::format("{} -> {};\n", ends.first, ends.second);
    return text + "}\n";
}

/// In dot's plain format.
std::string lay_out(const Groups& grouped, std::chrono::milliseconds time_limit) {
    const ScratchDir scratch;
    write_file(scratch.path() / "net.dot", dot_source(grouped));
    run_checked({"dot", "graphviz"}, {"-Tplain", "-y", "-o", "net.plain", "net.dot"},
                {scratch.path(), std::max(time_limit, least_layout_time)});
    return read_bytes(scratch.path() / "net.plain");
}

json read_pixels(std::istream& words, std::size_t count) {
    json list = json::array();
    for (double inches = 0; list.size() < count && words >> inches;)
        list.push_back(std::lround(inches * pixels_an_inch));
    if (list.size() < count) throw LimitError("dot gave a layout that cannot be read");
    return list;
}

}  // namespace

json graph_section(const Study& study) {
    const Groups grouped = group_signals(study.plan);
    json graph{{"method", grouped.method}, {"nodes", json::array()}, {"edges", json::array()}};
    for (const auto& [label, role, slots] : grouped.groups)
        graph["nodes"].push_back({{"label", label}, {"role", role}, {"slots", slots}});
    std::istringstream lines(lay_out(grouped, study.options.time_limit));
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        std::string kind;
        std::size_t from = 0;
        words >> kind >> from;
        if (kind == "graph") graph["size"] = read_pixels(words, 2);
        if (kind == "node") graph["nodes"].at(from)["box"] = read_pixels(words, 4);
        if (std::size_t to = 0, points = 0; kind == "edge" && words >> to >> points) {
            const Groups::Bundle& bundle = grouped.bundles.at({from, to});
            graph["edges"].push_back({{"from", from},
                                      {"to", to},
                                      {"positive", bundle.positive},
                                      {"negative", bundle.negative},
                                      {"curve", read_pixels(words, 2 * points)}});
        }
    }
    return graph;
}

}  // namespace satlin::page
