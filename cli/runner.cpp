#include "runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontend/text/number_text.hpp"

namespace satlin::cli {
namespace {

void report_values(Report& report, const Net& net, const State& state) {
    std::vector<std::vector<std::string>> rows{{"neuron", "value"}};
    for (std::size_t i = 0; i < state.size(); ++i)
        rows.push_back({net.neurons[i].name, format_fraction(state[i])});
    report.table(rows);
    if (nlohmann::json* json = report.json()) {
        for (std::size_t i = 1; i < rows.size(); ++i) (*json)["values"][rows[i][0]] = rows[i][1];
    }
}

}  // namespace

void Runner::report_run(Report& report, const Net& net, Status status, std::uint64_t ticks) {
    progress.erase();
    report.text("status", std::string(to_string(target.differs() ? Status::running : status)));
    report.count("ticks", ticks);
    report.count("neurons", net.neurons.size());
}

Exit Runner::finish(Report& report, const Net& net, const Engine& engine, Status status) {
    target.finish(report, net);
    if (dump) report_values(report, net, engine.state());
    if (target.differs()) return Exit::refuted;
    if (status == Status::zero_denominator) {
        note(fmt::format("tick {} would divide by zero, and was not taken", engine.ticks() + 1));
        return Exit::limit;
    }
    if (status != Status::out_of_space) return Exit::done;
    const bool divides = std::ranges::count(net.lets, Operation::quotient, &Let::operation) > 0;
    note(fmt::format("the next tick needs more than {} cells{}; --cells sets how many there are",
                     target.cells(),
                     divides ? ", or has a quotient that is not exact in binary" : ""));
    return Exit::limit;
}

void report_snapshot(Report& report, const Snapshot* end, bool has_steps) {
    if (end == nullptr) {
        note("the neurons stand for no configuration of the machine, so there is no state or tape");
        return;
    }
    if (has_steps) {
        report.count("steps", end->steps);
        report.text("state", end->state);
    }
    report.truth("accepted", end->accepted);
    report.text("tape", end->tape);
    report.count("nonblank", end->nonblank);
}

}  // namespace satlin::cli
