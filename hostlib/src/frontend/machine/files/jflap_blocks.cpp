#include "frontend/machine/files/jflap_blocks.hpp"

#include <unordered_map>

#include "frontend/text/text.hpp"

namespace satlin {
namespace {

constexpr std::size_t max_tapes = 5;
constexpr std::size_t max_block_depth = 64;

std::string tape_symbol(std::string_view text) {
    return single_symbol(text.empty() ? jflap_blank : text);
}

/// JFLAP gives ! and } their meanings only on a single tape.
ReadPattern parse_pattern(std::string_view text, std::size_t tapes) {
    if (text == "~") return {.negated = true};
    if (tapes == 1 && text.starts_with('!')) return {{tape_symbol(text.substr(1))}, true};
    const std::size_t brace = text.find('}');
    if (tapes > 1 || brace == text.npos || text == "}") return {{tape_symbol(text)}};
    ReadPattern pattern{.variable = single_symbol(trimmed(text.substr(brace + 1)))};
    for (const std::string_view symbol : split(text.substr(0, brace), ',')) {
        pattern.symbols.push_back(tape_symbol(trimmed(symbol)));
    }
    return pattern;
}

Move parse_move(std::string_view text) {
    const std::string move = lower_case(trimmed(text));
    if (move == "l") return Move::left;
    if (move == "r" || move.empty()) return Move::right;
    if (move == "s") return Move::stay;
    throw InputError("a move is L, R or S, not {}", in_quotes(text));
}

/// Finds the first element of each name, which is the one that a <tag> means.
struct ElementIndex : pugi::xml_tree_walker {
    std::unordered_map<std::string_view, pugi::xml_node> first;

    bool for_each(pugi::xml_node& node) override {
        if (node.type() == pugi::node_element) first.emplace(node.name(), node);
        return true;
    }
};

class BlockReader {
public:
    explicit BlockReader(JflapDocument& document) : document_(document) {}

    JflapMachine read(pugi::xml_node structure) && {
        if (const pugi::xml_node tapes = structure.child("tapes")) {
            document_.blame(tapes);
            machine_.tapes = parse_count(trimmed(tapes.child_value()));
            if (machine_.tapes < 1 || machine_.tapes > max_tapes) {
                throw InputError("a JFLAP machine has 1 to {} tapes", max_tapes);
            }
        }
        structure.traverse(elements_);
        machine_.named.blank = jflap_blank;
        if (!read_block(structure, 0)) throw InputError("the machine has no states");
        return std::move(machine_);
    }

private:
    /// Null if the element holds no states.
    const JflapBlock* read_block(pugi::xml_node owner, std::size_t depth) {
        if (const auto known = blocks_.find(owner); known != blocks_.end()) return known->second;
        if (depth > max_block_depth) {
            throw LimitError("a building block contains itself, or blocks nest over {} deep",
                             max_block_depth);
        }
        const JflapGraph graph = document_.graph(owner);
        if (graph.nodes.empty()) return blocks_[owner] = nullptr;
        JflapBlock& block = machine_.blocks.emplace_back();
        block.initial = graph.initial;
        for (const JflapGraph::Node& node : graph.nodes) {
            block.states.push_back({node.name, node.is_final, inner_block(node.element, depth)});
        }
        for (const JflapGraph::Edge& edge : graph.edges) {
            block.states[edge.from].transitions.push_back(read_transition(edge));
        }
        return blocks_[owner] = &block;
    }

    const JflapBlock* inner_block(pugi::xml_node state, std::size_t depth) {
        const std::string_view tag = trimmed(state.child_value("tag"));
        if (tag.empty()) return nullptr;
        document_.blame(state);
        const auto found = elements_.first.find(tag);
        if (found == elements_.first.end()) {
            throw InputError("the building block {} is not in the file", in_quotes(tag));
        }
        return read_block(found->second, depth + 1);
    }

    /// The text of each tape's <read>, <write> or <move>.
    std::vector<std::string_view> by_tape(pugi::xml_node transition, const char* part) const {
        std::vector<std::string_view> texts(machine_.tapes);
        for (const pugi::xml_node element : transition.children(part)) {
            const std::size_t tape = parse_count(element.attribute("tape").as_string("1"));
            if (tape < 1 || tape > machine_.tapes) throw InputError("there is no tape {}", tape);
            if (texts[tape - 1].data()) throw InputError("tape {} has <{}> twice", tape, part);
            texts[tape - 1] = element.child_value();
        }
        return texts;
    }

    JflapTransition read_transition(const JflapGraph::Edge& edge) {
        document_.blame(edge.element);
        JflapTransition result{.to = edge.to, .element = edge.element};
        for (const std::string_view text : by_tape(edge.element, "read")) {
            SymbolSet& named = result.read.empty() ? machine_.named.read : machine_.named.others;
            const ReadPattern& pattern =
                result.read.emplace_back(parse_pattern(text, machine_.tapes));
            named.insert(pattern.symbols.begin(), pattern.symbols.end());
        }
        const bool only_reads = edge.element.attribute("block").as_bool();
        for (const std::string_view text : by_tape(edge.element, "write")) {
            result.write.push_back(only_reads ? "~" : tape_symbol(text));
            if (result.write.back() != "~") machine_.named.others.insert(result.write.back());
        }
        for (const std::string_view text : by_tape(edge.element, "move")) {
            result.move.push_back(only_reads ? Move::stay : parse_move(text));
        }
        return result;
    }

    JflapDocument& document_;
    ElementIndex elements_;
    std::map<pugi::xml_node, const JflapBlock*> blocks_;
    JflapMachine machine_;
};

}  // namespace

JflapMachine read_jflap_blocks(JflapDocument& document, pugi::xml_node structure) {
    return BlockReader(document).read(structure);
}

}  // namespace satlin
