#include <algorithm>

#include "backend/host/graph_runner.hpp"
#include "backend/host/paths.hpp"

namespace satlin::host {
namespace {

/// Up to this size, native code beats a table: it fits the processor's caches and branch predictor.
constexpr std::size_t small_graph_arms = 2'000;
constexpr std::size_t max_compiled_arms = 200'000;

/// A graph to follow until it reaches a halted node. It is walked at first, and compiled or
/// tabulated once the run is long enough to repay that.
struct Course {
    explicit Course(std::shared_ptr<const TickGraph> followed)
        : graph(std::move(followed)),
          ticks_until_tuning(2'000 + 4 * (graph->arms.size() + graph->nodes.size())) {}

    void tune(std::ptrdiff_t reach) {
        if (graph->arms.size() <= small_graph_arms) runner = compile_graph(*graph, reach);
        if (!runner) runner = tabulate_graph(*graph);
        if (!runner && graph->arms.size() <= max_compiled_arms)
            runner = compile_graph(*graph, reach);
    }

    std::shared_ptr<const TickGraph> graph;
    GraphRunner runner;
    std::uint64_t ticks_until_tuning;
};

std::shared_ptr<const TickGraph> stopping_at(std::size_t neuron, TickGraph graph) {
    const std::pair<std::uint32_t, TickGraph::Fixed> high(neuron,
                                                          TickGraph::Fixed{1} << TickGraph::point);
    for (TickGraph::Node& node : graph.nodes)
        node.halted = node.halted || std::ranges::binary_search(node.values, high);
    return std::make_shared<const TickGraph>(std::move(graph));
}

class GraphEngine final : public PlannedEngine {
public:
    explicit GraphEngine(const std::shared_ptr<const Plan>& plan)
        : PlannedEngine(plan),
          graph_(*plan->graph),
          cursors_(graph_.stacks.size()),
          input_arms_(inputs_.size()),
          course_(plan->graph) {
        for (const std::vector<TickGraph::Edit>& effect : graph_.effects) {
            for (const TickGraph::Edit& edit : effect)
                reach_ = std::max<std::ptrdiff_t>(reach_, edit.pops);
        }
        for (std::size_t s = 0; s < cursors_.size(); ++s) {
            stacks_.emplace_back(graph_.stacks[s], plan->cells, reach_, cursors_[s]);
        }
        run_ = {cursors_.data(), input_arms_.data()};
        reset();
    }

    void reset() override {
        for (SymbolStack& stack : stacks_) stack.reset();
        run_.node = 0;
        ticks_ = 0;
        status_ = node().halted ? Status::halted : Status::running;
    }

    void set_inputs(std::span<const Rational> inputs) override {
        PlannedEngine::set_inputs(inputs);
        for (std::size_t i = 0; i < inputs_.size(); ++i)
            input_arms_[i] = inputs_[i] - grids_[i].first;
    }

    Status run(std::uint64_t count) override {
        follow(course_, count);
        return status_;
    }

    void skip_while_low(std::size_t neuron, std::uint64_t count) override {
        auto watch = watches_.find(neuron);
        if (watch == watches_.end())
            watch = watches_.emplace(neuron, stopping_at(neuron, graph_)).first;
        follow(watch->second, count);
    }

    State state() const override {
        State values(plan_->neurons.size());
        for (const auto& [neuron, fixed] : node().values) values[neuron] = to_rational(fixed);
        for (std::size_t s = 0; s < stacks_.size(); ++s) {
            const std::uint32_t holder = node().holders[s].neuron;
            if (holder != TickGraph::none) values[holder] = holder_value(s);
        }
        return values;
    }

    Rational value(std::size_t neuron) const override {
        if (neuron >= plan_->neurons.size()) throw std::out_of_range("no such neuron");
        for (std::size_t s = 0; s < stacks_.size(); ++s) {
            if (node().holders[s].neuron == neuron) return holder_value(s);
        }
        for (const auto& [active, fixed] : node().values) {
            if (active == neuron) return to_rational(fixed);
        }
        return 0;
    }

private:
    const TickGraph::Node& node() const { return graph_.nodes[run_.node]; }

    Rational holder_value(std::size_t stack) const {
        const TickGraph::Holder& holder = node().holders[stack];
        return scaled(stacks_[stack].value() - to_rational(holder.rest), -holder.scale);
    }

    void follow(Course& course, std::uint64_t count) {
        run_.ticks_left = count;
        while (run_.ticks_left > 0 && status_ == Status::running &&
               !course.graph->nodes[run_.node].halted) {
            const std::uint64_t before = run_.ticks_left;
            const bool has_room = settle();
            if (has_room && course.runner) course.runner(run_);
            if (run_.ticks_left == before) {
                walk_one_tick(has_room);
                if (--course.ticks_until_tuning == 0) course.tune(reach_);
            }
            if (node().halted) status_ = Status::halted;
        }
        ticks_ += count - run_.ticks_left;
    }

    /// Returns whether the next tick is sure to have room.
    bool settle() {
        bool has_room = true;
        for (std::size_t s = 0; s < stacks_.size(); ++s) {
            if (!cursors_[s].in_bounds()) stacks_[s].settle();
            has_room = has_room && cursors_[s].in_bounds();
        }
        return has_room;
    }

    void walk_one_tick(bool has_room) {
        TickGraph::Arm arm = node().tick;
        while (!arm.ends_tick()) {
            const TickGraph::Branch& branch = graph_.branches[arm.target];
            const std::uint32_t choice = branch.on_input
                                             ? input_arms_[branch.index]
                                             : *(cursors_[branch.index].top - branch.depth);
            arm = graph_.arms[branch.first_arm + choice];
        }
        const std::vector<TickGraph::Edit>& edits = graph_.effects[arm.effect];
        const auto overflows = [&](const TickGraph::Edit& edit) {
            return !cursors_[edit.stack].in_bounds() && !stacks_[edit.stack].has_room_for(edit);
        };
        if (!has_room && std::any_of(edits.begin(), edits.end(), overflows)) {
            status_ = Status::out_of_space;
            return;
        }
        for (const TickGraph::Edit& edit : edits) stacks_[edit.stack].apply(edit);
        run_.node = arm.target;
        --run_.ticks_left;
    }

    const TickGraph& graph_;
    std::vector<Cursor> cursors_;
    std::vector<SymbolStack> stacks_;
    std::vector<std::uint32_t> input_arms_;
    std::ptrdiff_t reach_ = 0;
    GraphRun run_;
    Course course_;
    /// By the neuron that they stop at.
    std::map<std::size_t, Course> watches_;
};

}  // namespace

std::unique_ptr<Engine> make_graph_engine(const std::shared_ptr<const Plan>& plan) {
    return std::make_unique<GraphEngine>(plan);
}

}  // namespace satlin::host
