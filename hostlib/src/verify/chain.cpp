#include "verify/chain.hpp"

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>

#include "backend/verilog/core.hpp"
#include "satlin/check/datapath.hpp"

namespace satlin {

Chain::Chain(std::chrono::milliseconds time, bool each_link)
    : time_(time), each_link_(each_link), whole_(CheckLimits::within(time)) {}

void Chain::keep_problems(const std::filesystem::path& folder) {
    whole_.keep = [folder, count = std::make_shared<std::atomic<std::uint64_t>>()](
                      std::string_view name, std::string_view text) {
        const EmittedFile file{fmt::format("{:04}-{}", ++*count, name), std::string(text)};
        write_files(folder, {&file, 1});
    };
}

bool Chain::add(const std::string& name,
                const std::function<CheckResult(const CheckLimits&)>& check, int time_factor) {
    if (verdict() == Verdict::refuted) return false;
    report_progress("checking " + name);
    try {
        links_.emplace_back(name,
                            check(each_link_ ? CheckLimits::within(time_factor * time_) : whole_));
    } catch (const Error& error) {
        if (!each_link_) throw;
        links_.emplace_back(name, CheckResult{Verdict::unknown, error.what()});
    }
    report_progress("checked " + name);
    return counterexample() != nullptr;
}

bool Chain::source_to_net(const Program& program) {
    if (!program.has_source()) return false;
    return add(program.machine() != nullptr ? "machine to net" : "program to net",
               [&](const CheckLimits& limits) {
                   return limits.expired() ? out_of_time() : program.check(limits);
               });
}

bool Chain::net_to_datapath(const Net& net, const Datapath& datapath, const Guarantee& guarantee,
                            const CompiledMachine* machine) {
    return add("net to datapath", [&](const CheckLimits& limits) {
        CheckResult result = check_datapath(net, datapath, limits);
        if (result.verdict == Verdict::proved && guarantee.kind != Guarantee::Kind::exact) {
            result.method += " " + to_string(guarantee);
            if (guarantee.kind == Guarantee::Kind::tested) result.verdict = Verdict::tested;
        }
        if (machine != nullptr && machine->feed == Feed::initial_state)
            result.method += " The word is part of the design; `input` chooses another.";
        return result;
    });
}

bool Chain::datapath_to_rtl(const Datapath& datapath, const std::string& name,
                            const CheckRequest& request, const ModelPorts* ports) {
    const auto check = [&](const CheckLimits& limits) {
        constexpr Bits slow_width = 1024;
        Bits widest = 0;
        for (const Register& neuron : datapath.registers)
            widest = std::max(widest, neuron.format.width);
        if (widest > slow_width) {
            note(fmt::format(
                "a register of {} bits may be too wide for Yosys and ABC; `cells` or `ticks` "
                "narrows it",
                widest));
        }
        std::optional<FoldedArray> folded;
        if (request.lanes) folded = fold(datapath, *request.lanes);
        return check_rtl(datapath, name,
                         request.rtl_dir ? read_rtl(datapath, name, *request.rtl_dir)
                                         : emit_core(datapath, name, folded, {}, ports),
                         limits, request.rtl_depth.value_or(default_rtl_depth), ports);
    };
    return add("datapath to rtl", check, rtl_time_factor);
}

Verdict Chain::verdict() const {
    Verdict weakest = links_.empty() ? Verdict::unknown : Verdict::proved;
    for (const auto& [name, result] : links_) weakest = std::min(weakest, result.verdict);
    return weakest;
}

const Counterexample* Chain::counterexample() const {
    if (links_.empty()) return nullptr;
    const std::optional<Counterexample>& found = links_.back().second.counterexample;
    return found ? &*found : nullptr;
}

Json Chain::links() const {
    Json list = Json::array();
    for (const auto& [name, result] : links_) {
        list.push_back(
            {{"link", name}, {"verdict", to_string(result.verdict)}, {"method", result.method}});
        for (const auto& [key, limit] : result.conditions) {
            Json& field = list.back()["conditions"][key];
            std::visit([&](const auto& value) { field = value; }, limit);
        }
    }
    return list;
}

Json Chain::conditions() const {
    Json all = Json::object();
    for (const Json& link : links()) all.update(link.value("conditions", Json::object()));
    return all;
}

}  // namespace satlin
