#pragma once

#include <pugixml.hpp>
#include <vector>

#include "frontend/machine/files/alphabet.hpp"
#include "frontend/machine/files/machine_files.hpp"

namespace satlin {

/// The states and transitions directly inside one element, with ids resolved to places.
struct JflapGraph {
    struct Node {
        std::string name;
        bool is_final = false;
        pugi::xml_node element;
    };

    struct Edge {
        StateId from = 0;
        StateId to = 0;
        pugi::xml_node element;
    };

    std::vector<Node> nodes;
    std::vector<Edge> edges;
    StateId initial = 0;
};

/// A .jff file being read. Mistakes are thrown as bare causes, and `where` says where they are.
class JflapDocument {
public:
    explicit JflapDocument(const MachineFile& file) : file_(file) {}

    /// Parses the XML and returns its <structure>.
    pugi::xml_node parse();
    /// Has no nodes if the element is empty, as an ordinary state's <tag> is.
    JflapGraph graph(pugi::xml_node owner);

    void blame(pugi::xml_node element) { offset_ = element.offset_debug(); }
    Position where() const;
    void note(std::string_view what);
    std::vector<std::string> take_notes() { return std::move(notes_).finish(); }

private:
    void add_node(JflapGraph& graph, pugi::xml_node element, NameTable& ids);
    StateId endpoint(pugi::xml_node transition, const char* role, const NameTable& ids);

    const MachineFile& file_;
    pugi::xml_document xml_;
    std::size_t offset_ = 0;
    Notes notes_;
};

Source read_jflap_turing(JflapDocument& document, pugi::xml_node structure,
                         const std::optional<Spelling>& input);

}  // namespace satlin
