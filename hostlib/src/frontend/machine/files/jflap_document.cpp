#include "frontend/machine/files/jflap_document.hpp"

#include <algorithm>

#include "frontend/text/text.hpp"

namespace satlin {

pugi::xml_node JflapDocument::parse() {
    // A lone space between tags is a symbol.
    const pugi::xml_parse_result result = xml_.load_buffer(
        file_.text.data(), file_.text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    offset_ = result.offset;
    if (!result) throw InputError("bad XML: {}", result.description());
    blame(xml_.document_element());
    const pugi::xml_node structure = xml_.child("structure");
    if (!structure) throw InputError("this is not a JFLAP file: its root is not <structure>");
    if (structure.attribute("type")) {
        throw InputError("this is a JFLAP 8 file; satlin reads the .jff files of JFLAP 4 to 7");
    }
    return structure;
}

JflapGraph JflapDocument::graph(pugi::xml_node owner) {
    if (const pugi::xml_node inner = owner.child("automaton")) owner = inner;
    JflapGraph result;
    NameTable ids;
    for (const pugi::xml_node element : owner.children()) {
        const std::string_view kind = element.name();
        if (kind == "state" || kind == "block") add_node(result, element, ids);
    }
    for (const pugi::xml_node element : owner.children("transition")) {
        result.edges.push_back(
            {endpoint(element, "from", ids), endpoint(element, "to", ids), element});
    }
    blame(owner);
    const auto is_initial = [](const JflapGraph::Node& node) {
        return !node.element.child("initial").empty();
    };
    const auto initials = std::ranges::count_if(result.nodes, is_initial);
    if (initials != 1 && !result.nodes.empty()) {
        throw InputError("a machine needs one initial state, and this has {}", initials);
    }
    result.initial = std::ranges::find_if(result.nodes, is_initial) - result.nodes.begin();
    return result;
}

void JflapDocument::add_node(JflapGraph& graph, pugi::xml_node element, NameTable& ids) {
    blame(element);
    const std::string id(trimmed(element.attribute("id").value()));
    if (id.empty()) throw InputError("this state has no id");
    if (ids.add(id) != graph.nodes.size())
        throw InputError("two states have the id {}", in_quotes(id));
    const std::string name = element.attribute("name").value();
    graph.nodes.push_back(
        {name.empty() ? "q" + id : name, !element.child("final").empty(), element});
}

StateId JflapDocument::endpoint(pugi::xml_node transition, const char* role, const NameTable& ids) {
    blame(transition);
    const std::string_view id = trimmed(transition.child_value(role));
    if (const auto state = ids.find(id)) return *state;
    throw InputError("<{}> is {}, which is the id of no state", role, in_quotes(id));
}

Position JflapDocument::where() const {
    return position_in(file_.text, offset_, file_.name);
}

void JflapDocument::note(std::string_view what) {
    notes_.add([this] { return where(); }, what);
}

}  // namespace satlin
