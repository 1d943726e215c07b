// Graphviz places boxes of the right sizes and routes the lines. It is never shown a name.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "report/groups.hpp"
#include "report/sections.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"
#include "support/scratch_dir.hpp"
#include "support/tools.hpp"

namespace satlin::page {
namespace {

constexpr double pixels_an_inch = 72;
constexpr double pixels_a_letter = 7.3;
constexpr std::size_t most_letters = 22;
/// The groups are few, so dot is quick, and only a very busy computer needs this long.
constexpr std::chrono::milliseconds least_layout_time{10'000};

/// Left to itself, dot unrolls the loops of a net with more edges into one very long strip.
constexpr std::size_t most_untangled_edges = 24;

/// Layers run down the page, unless one is wider than this; then they run across.
constexpr double widest_layer = 950;

double box_width(const Groups::Group& group) {
    // A group has its count on a second line.
    const std::size_t fewest_letters = group.slots.size() == 1 ? 2 : 12;
    return 18 + pixels_a_letter * std::clamp(group.label.size(), fewest_letters, most_letters);
}

/// Each group's distance from the inputs and stacks, or else from the first group that has none.
std::vector<std::size_t> layers_of(const Groups& grouped) {
    constexpr std::size_t unreached = SIZE_MAX;
    std::vector<std::size_t> layers(grouped.groups.size(), unreached);
    std::vector<std::size_t> queue;
    const auto reach = [&](std::size_t group, std::size_t layer) {
        if (layers[group] != unreached) return;
        layers[group] = layer;
        queue.push_back(group);
    };
    for (std::size_t i = 0; i < layers.size(); ++i) {
        if (grouped.groups[i].role == "input" || grouped.groups[i].role == "stack") reach(i, 0);
    }
    for (std::size_t next = 0; next < layers.size(); ++next) {
        if (next == queue.size()) reach(std::ranges::find(layers, unreached) - layers.begin(), 0);
        for (const auto& [ends, bundle] : grouped.bundles) {
            if (ends.first == queue[next]) reach(ends.second, layers[ends.first] + 1);
        }
    }
    return layers;
}

/// An edge that leads up is given the other way round, and marked by its style.
std::string layered_edges(const Groups& grouped) {
    const std::vector<std::size_t> layers = layers_of(grouped);
    std::map<std::size_t, std::vector<std::size_t>> members;
    for (std::size_t i = 0; i < layers.size(); ++i) members[layers[i]].push_back(i);
    std::string text = "nodesep=0.1; ranksep=0.9;\n";
    for (const auto& [layer, groups] : members) {
        text += fmt::format("{{rank=same; {}}}\n", fmt::join(groups, "; "));
        double width = 0;
        for (const std::size_t group : groups) width += box_width(grouped.groups[group]);
        if (width > widest_layer) text += "rankdir=LR;\n";
    }
    for (const auto& [ends, bundle] : grouped.bundles) {
        const auto [from, to] = ends;
        text += layers[from] > layers[to] ? fmt::format("{} -> {} [style=dashed];\n", to, from)
                                          : fmt::format("{} -> {};\n", from, to);
    }
    return text;
}

std::string dot_source(const Groups& grouped) {
    std::string text =
        "digraph {\nnode [shape=box, fixedsize=true, label=\"\"]; edge [arrowhead=none];\n";
    for (std::size_t i = 0; i < grouped.groups.size(); ++i) {
        const Groups::Group& group = grouped.groups[i];
        text += fmt::format("{} [width={}, height={}];\n", i, box_width(group) / pixels_an_inch,
                            (group.slots.size() == 1 ? 26 : 42) / pixels_an_inch);
    }
    if (grouped.bundles.size() > most_untangled_edges) return text + layered_edges(grouped) + "}\n";
    text += "rankdir=LR; nodesep=0.2; ranksep=0.6;\n";
    for (const auto& [ends, bundle] : grouped.bundles)
        text += fmt::format("{} -> {};\n", ends.first, ends.second);
    return text + "}\n";
}

/// In dot's plain format.
std::string lay_out(const Groups& grouped, std::chrono::milliseconds time_limit) {
    const ScratchDir scratch;
    write_file(scratch.path() / "net.dot", dot_source(grouped));
    run_checked(tools::dot, {"-Tplain", "-y", "-o", "net.plain", "net.dot"},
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

json read_edge(std::istream& words, std::size_t from, const Groups& grouped) {
    std::size_t to = 0;
    std::size_t points = 0;
    words >> to >> points;
    json curve = json::array();
    while (curve.size() < points) curve.push_back(read_pixels(words, 2));
    if (std::string style; words >> style && style == "dashed") {
        std::swap(from, to);
        std::reverse(curve.begin(), curve.end());
    }
    const Groups::Bundle& bundle = grouped.bundles.at({from, to});
    return {{"from", from},
            {"to", to},
            {"positive", bundle.positive},
            {"negative", bundle.negative},
            {"curve", curve}};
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
        if (kind == "edge") graph["edges"].push_back(read_edge(words, from, grouped));
    }
    return graph;
}

}  // namespace satlin::page
