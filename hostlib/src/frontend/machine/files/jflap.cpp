#include <algorithm>

#include "frontend/machine/files/jflap_document.hpp"
#include "frontend/text/text.hpp"

namespace satlin {
namespace {

/// The words that a finite automaton's label stands for: itself, or each symbol of a range [a-z].
std::vector<Spelling> label_words(JflapDocument& document, std::string_view label) {
    if (label.size() == 5 && label[0] == '[' && label[2] == '-' && label[4] == ']') {
        if (label[1] > label[3]) throw InputError("the range {} is empty", in_quotes(label));
        std::vector<Spelling> words;
        for (int c = static_cast<unsigned char>(label[1]); c <= label[3]; ++c) {
            words.push_back({std::string(1, static_cast<char>(c))});
        }
        return words;
    }
    if (label.size() > 2 && label.find(',') != label.npos) {
        document.note(
            fmt::format("{} is read as one word, commas and all, as JFLAP does; "
                        "a choice needs a transition for each symbol",
                        in_quotes(label)));
    }
    return {spelling_of(label)};
}

void note_typed_lambda(JflapDocument& document, pugi::xml_node transition) {
    for (const char* const part : {"read", "pop", "push"}) {
        const std::string_view text = transition.child_value(part);
        if (text != "λ" && text != "ε") continue;
        document.note(
            fmt::format("'{}' is a symbol, as in JFLAP; the empty word is <{}/>", text, part));
    }
}

/// JFLAP asks at each run how to accept, and does not save the choice. A note in the drawing can.
bool asks_for_empty_stack(pugi::xml_node structure) {
    return std::ranges::any_of(structure.select_nodes(".//note/text"), [](const auto& found) {
        return lower_case(std::string(trimmed(found.node().child_value()))) ==
               "accept by empty stack";
    });
}

/// Puts a mark under the stack, on which any state may go to a new, final one.
void accept_by_empty_stack(Automaton& automaton) {
    const auto mark = static_cast<Symbol>(automaton.stack_symbols.size());
    const auto emptied = static_cast<StateId>(automaton.states.size());
    automaton.stack_symbols.emplace_back("⊥");
    automaton.initial_stack.push_back(mark);
    automaton.states.push_back({"empty stack", false, true});
    for (StateId state = 0; state < emptied; ++state)
        automaton.rules.push_back({state, {}, {mark}, {}, emptied});
}

Source read_automaton(JflapDocument& document, pugi::xml_node structure, bool has_stack,
                      const std::optional<Spelling>& input) {
    const JflapGraph graph = document.graph(structure);
    if (graph.nodes.empty()) throw InputError("the automaton has no states");
    const bool is_asked = asks_for_empty_stack(structure);
    if (is_asked && !has_stack) throw InputError("a finite automaton has no stack to accept by");
    const bool accepts_empty =
        is_asked || (has_stack && std::ranges::none_of(graph.nodes, &JflapGraph::Node::is_final));
    if (accepts_empty && !is_asked)
        document.note("no state is final, so the automaton accepts by empty stack");
    Automaton automaton{.start = graph.initial};
    for (const auto& node : graph.nodes)
        automaton.states.push_back({node.name, false, node.is_final && !accepts_empty});

    NameTable stack_symbols;
    if (has_stack) automaton.initial_stack = {stack_symbols.add("Z")};
    std::vector<Spelling> reads;
    SymbolSet named;
    for (const auto& [from, to, element] : graph.edges) {
        document.blame(element);
        note_typed_lambda(document, element);
        const Word pop = word_of(spelling_of(element.child_value("pop")), stack_symbols);
        const Word push = word_of(spelling_of(element.child_value("push")), stack_symbols);
        if (!has_stack && !stack_symbols.names().empty()) {
            throw InputError("a finite automaton has no stack to pop or push");
        }
        const std::string_view label = element.child_value("read");
        for (const Spelling& read :
             has_stack ? std::vector(1, spelling_of(label)) : label_words(document, label)) {
            named.insert(read.begin(), read.end());
            reads.push_back(read);
            automaton.rules.push_back({from, {}, pop, push, to});
        }
        check_rule_count(reads.size());
    }

    NameTable symbols;
    for (const std::string& symbol : named) symbols.add(symbol);
    for (std::size_t i = 0; i < reads.size(); ++i)
        automaton.rules[i].read = word_of(reads[i], symbols);
    Word word = word_of(input.value_or(Spelling()), symbols);
    automaton.symbols = symbols.names();
    automaton.stack_symbols = stack_symbols.names();
    if (accepts_empty) accept_by_empty_stack(automaton);
    return {{}, Machine(std::move(automaton)), {std::move(word)}, document.take_notes()};
}

}  // namespace

Source read_jflap(const MachineFile& file) {
    check_file_size(file, 64);
    const std::optional<Spelling> input = given_spelling(file.input);
    JflapDocument document(file);
    const auto read = [&] {
        const pugi::xml_node structure = document.parse();
        const std::string_view type = trimmed(structure.child_value("type"));
        if (type == "fa" || type == "pda")
            return read_automaton(document, structure, type == "pda", input);
        if (type == "turing" || type == "turingbb")
            return read_jflap_turing(document, structure, input);
        throw InputError("satlin reads the JFLAP types fa, pda, turing and turingbb, not {}",
                         in_quotes(type));
    };
    return with_position([&] { return document.where(); }, read);
}

}  // namespace satlin
