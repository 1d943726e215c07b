#include <array>

#include "backend/host/graph_runner.hpp"
#include "backend/host/native_code.hpp"

namespace satlin::host {
namespace {

namespace x86 = asmjit::x86;
using asmjit::Label;

// The function is: node(ticks_left*, cursors, input_arms, node).
using Entry = std::uint32_t(std::uint64_t*, Cursor*, const std::uint32_t*, std::uint32_t);
constexpr x86::Gp ticks_left = x86::rdi;
constexpr x86::Gp cursors = x86::rsi;
constexpr x86::Gp input_arms = x86::rdx;
constexpr std::array<x86::Gp, 11> tops{x86::rcx, x86::r8,  x86::r9,  x86::r10, x86::r11, x86::rbx,
                                       x86::rbp, x86::r12, x86::r13, x86::r14, x86::r15};
constexpr std::size_t first_saved = 5;
/// Past this many tests in a row, a jump table is quicker.
constexpr std::size_t max_chain = 4;

class GraphWriter {
public:
    GraphWriter(const TickGraph& graph, std::ptrdiff_t reach, x86::Assembler& code)
        : graph_(graph), reach_(static_cast<int>(reach)), code_(code) {
        for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
            nodes_.push_back(code.newLabel());
            stops_.push_back(code.newLabel());
        }
        for (std::size_t i = 0; i < graph.branches.size(); ++i)
            branches_.push_back(code.newLabel());
    }

    void write() {
        enter();
        for (std::uint32_t node = 0; node < graph_.nodes.size(); ++node) write_node(node);
        leave();
        for (const auto& [start, targets] : tables_) {
            code_.align(asmjit::AlignMode::kData, 8);
            code_.bind(start);
            for (const Label& target : targets) code_.embedLabel(target);
        }
    }

private:
    static x86::Mem field(std::size_t stack, std::size_t offset) {
        return x86::qword_ptr(cursors, static_cast<int>(stack * sizeof(Cursor) + offset));
    }

    /// Jumps to targets[eax]. No register is free for the table's address, so one is borrowed.
    void jump_through(std::vector<Label> targets) {
        tables_.emplace_back(code_.newLabel(), std::move(targets));
        code_.push(cursors);
        code_.lea(cursors, x86::ptr(tables_.back().first));
        code_.mov(x86::rax, x86::qword_ptr(cursors, x86::rax, 3));
        code_.pop(cursors);
        code_.jmp(x86::rax);
    }

    void enter() {
        for (std::size_t s = first_saved; s < graph_.stacks.size(); ++s) code_.push(tops[s]);
        code_.push(x86::rdi);
        code_.mov(ticks_left, x86::qword_ptr(x86::rdi));
        code_.mov(x86::eax, x86::ecx);
        for (std::size_t s = 0; s < graph_.stacks.size(); ++s) {
            code_.mov(tops[s], field(s, offsetof(Cursor, top)));
        }
        jump_through(nodes_);
    }

    void leave() {
        const Label done = code_.newLabel();
        for (std::uint32_t node = 0; node < graph_.nodes.size(); ++node) {
            code_.bind(stops_[node]);
            code_.mov(x86::eax, node);
            code_.jmp(done);
        }
        code_.bind(done);
        for (std::size_t s = 0; s < graph_.stacks.size(); ++s) {
            code_.mov(field(s, offsetof(Cursor, top)), tops[s]);
        }
        code_.pop(x86::rsi);
        code_.mov(x86::qword_ptr(x86::rsi), ticks_left);
        for (std::size_t s = graph_.stacks.size(); s-- > first_saved;) code_.pop(tops[s]);
        code_.ret();
    }

    void write_node(std::uint32_t node) {
        code_.align(asmjit::AlignMode::kCode, 32);
        code_.bind(nodes_[node]);
        if (graph_.nodes[node].halted) {
            code_.jmp(stops_[node]);
        } else {
            write_arm(graph_.nodes[node].tick);
        }
    }

    void write_arm(const TickGraph::Arm& arm) {
        if (arm.ends_tick()) {
            write_end_of_tick(arm);
        } else if (code_.code()->isLabelBound(branches_[arm.target])) {
            code_.jmp(branches_[arm.target]);
        } else {
            code_.bind(branches_[arm.target]);
            write_branch(graph_.branches[arm.target]);
        }
    }

    void write_branch(const TickGraph::Branch& branch) {
        const std::span arms(&graph_.arms[branch.first_arm], branch.arm_count);
        std::vector<Label> labels;
        for (std::size_t i = 0; i < arms.size(); ++i) labels.push_back(code_.newLabel());
        const x86::Mem choice =
            branch.on_input ? x86::dword_ptr(input_arms, static_cast<int>(4 * branch.index))
                            : x86::byte_ptr(tops[branch.index], -static_cast<int>(branch.depth));
        branch.on_input ? code_.mov(x86::eax, choice) : code_.movzx(x86::eax, choice);
        if (arms.size() > max_chain) {
            jump_through(labels);
        } else {
            for (std::size_t i = 0; i + 1 < arms.size(); ++i) {
                code_.cmp(x86::eax, i);
                code_.je(labels[i]);
            }
        }
        for (std::size_t i = arms.size(); i-- > 0;) {
            code_.bind(labels[i]);
            write_arm(arms[i]);
        }
    }

    void write_end_of_tick(const TickGraph::Arm& arm) {
        const Label stop = stops_[arm.target];
        const std::vector<TickGraph::Edit>& edits = graph_.effects[arm.effect];
        for (const TickGraph::Edit& edit : edits) {
            const x86::Gp& top = tops[edit.stack];
            if (edit.clears) code_.mov(top, field(edit.stack, offsetof(Cursor, low)));
            if (movement(edit) != 0) code_.add(top, movement(edit));
            int offset = 1 - static_cast<int>(edit.pushes.size());
            for (const std::uint8_t symbol : edit.pushes)
                code_.mov(x86::byte_ptr(top, offset++), symbol);
        }
        // The count is taken first, so that it is right whichever test stops the run.
        code_.sub(ticks_left, 1);
        code_.jz(stop);
        for (const TickGraph::Edit& edit : edits) {
            if (edit.clears) code_.jmp(stop);
            if (movement(edit) == 0) continue;
            const bool rose = movement(edit) > 0;
            code_.cmp(tops[edit.stack],
                      field(edit.stack, rose ? offsetof(Cursor, high) : offsetof(Cursor, low)));
            rose ? code_.ja(stop) : code_.jb(stop);
        }
        code_.jmp(nodes_[arm.target]);
    }

    int movement(const TickGraph::Edit& edit) const {
        return static_cast<int>(edit.pushes.size()) -
               (edit.clears ? reach_ : static_cast<int>(edit.pops));
    }

    const TickGraph& graph_;
    int reach_;
    x86::Assembler& code_;
    std::vector<Label> nodes_;
    std::vector<Label> stops_;
    std::vector<Label> branches_;
    std::vector<std::pair<Label, std::vector<Label>>> tables_;
};

}  // namespace

GraphRunner compile_graph(const TickGraph& graph, std::ptrdiff_t reach) {
    if (graph.stacks.size() > tops.size()) return {};
    const std::shared_ptr<void> code =
        assemble([&](x86::Assembler& assembler) { GraphWriter(graph, reach, assembler).write(); });
    if (!code) return {};
    return [code](GraphRun& run) {
        run.node = reinterpret_cast<Entry*>(code.get())(&run.ticks_left, run.cursors,
                                                        run.input_arms, run.node);
    };
}

}  // namespace satlin::host
