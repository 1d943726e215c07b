#include <fmt/format.h>

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "theory/writers/writers.hpp"

namespace satlin::writers {

std::string write_jflap(const Automaton& dfa) {
    pugi::xml_document document;
    pugi::xml_node structure = document.append_child("structure");
    structure.append_child("type").text() = "fa";
    pugi::xml_node automaton = structure.append_child("automaton");
    // A state's column is the length of its shortest word, by which the rules are in order.
    std::map<StateId, std::size_t> columns{{dfa.start, 0}};
    for (const AutomatonRule& rule : dfa.rules)
        columns.try_emplace(rule.to, columns[rule.from] + 1);
    std::map<std::size_t, std::size_t> heights;
    constexpr std::size_t spacing = 120;
    for (StateId id = 0; id < dfa.states.size(); ++id) {
        pugi::xml_node state = automaton.append_child("state");
        state.append_attribute("id") = id;
        state.append_attribute("name") = dfa.states[id].name.c_str();
        state.append_child("x").text() = spacing * (columns[id] + 1);
        state.append_child("y").text() = spacing * ++heights[columns[id]];
        if (id == dfa.start) state.append_child("initial");
        if (dfa.states[id].accepts) state.append_child("final");
    }
    for (const AutomatonRule& rule : dfa.rules) {
        pugi::xml_node transition = automaton.append_child("transition");
        transition.append_child("from").text() = rule.from;
        transition.append_child("to").text() = rule.to;
        transition.append_child("read").text() = word_text(dfa.symbols, rule.read).c_str();
    }
    std::ostringstream text;
    document.save(text);
    return text.str();
}

std::string write_graphviz(const Automaton& dfa) {
    std::string text = fmt::format(
        "digraph automaton {{\n  rankdir=LR;\n  node [shape=circle];\n  start [shape=point];\n"
        "  start -> q{};\n",
        dfa.start);
    for (StateId id = 0; id < dfa.states.size(); ++id)
        if (dfa.states[id].accepts) text += fmt::format("  q{} [shape=doublecircle];\n", id);
    std::map<std::pair<StateId, StateId>, std::string> labels;
    for (const AutomatonRule& rule : dfa.rules) {
        std::string& label = labels[{rule.from, rule.to}];
        if (!label.empty()) label += ", ";
        for (const char c : word_text(dfa.symbols, rule.read))
            label += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
    for (const auto& [edge, label] : labels)
        text += fmt::format("  q{} -> q{} [label=\"{}\"];\n", edge.first, edge.second, label);
    return text + "}\n";
}

}  // namespace satlin::writers
