#include "backend/verilog/folded_jobs.hpp"

#include <algorithm>

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/operations.hpp"
#include "satlin/support/error.hpp"

namespace satlin::folded {
namespace {

/// If the low bits are dropped, the bias is cut where the products end, which changes no result.
Job job_of(const Datapath& datapath, const Sum& sum, std::optional<Bits> kept) {
    Job job{.bias = scaled(sum.constant, sum.constant_shift - sum.format.fraction),
            .whole_bits = sum.format.width - sum.format.fraction};
    job.total_fraction = kept.value_or(fraction_bits(job.bias));
    const Net& net = datapath.net();
    if (sum.operation == Operation::product) {
        job.weights[net.slot(sum.addends.front().source)] = 1;
        job.partner = net.slot(sum.addends.back().source);
        return job;
    }
    for (const Addend& addend : sum.addends)
        job.weights[net.slot(addend.source)] += weight_of(datapath, sum, addend);
    std::erase_if(job.weights, [](const auto& weight) { return weight.second == 0; });
    return job;
}

Job let_job(const Datapath& datapath, std::size_t index) {
    const Sum& let = datapath.lets[index];
    if (!adds_up(let) && let.operation != Operation::product) {
        throw LimitError("'{}' is a quotient or an AND, which a folded array cannot work out",
                         datapath.net().lets[index].name);
    }
    Job job = job_of(datapath, let, kept_fraction(let));
    job.let = datapath.net().slot(let_signal(index));
    job.result = let.result;
    job.clamps = let.operation == Operation::clamp;
    job.table = let.table.get();
    return job;
}

/// Each digit is spilled from a sum of its own, which no neuron takes.
void add_digits(std::vector<Job>& jobs, const Tail& tail, std::size_t stack) {
    if (!tail.init.empty() && tail.init.back() == 0) {
        throw LimitError(
            "stack '{}' starts with a 0 at its bottom, which a folded array cannot load",
            tail.name);
    }
    const Bits bits = stored_bits(tail);
    for (auto digit = tail.init.rbegin(); digit != tail.init.rend(); ++digit) {
        jobs.push_back({.bias = scaled(*digit >> unstored_bits(tail), -bits),
                        .total_fraction = bits,
                        .move = {.stack = stack, .depth = bits, .spills = true}});
    }
}

StackMove move_of(const Datapath& datapath, std::size_t index, const std::vector<Integer>& own) {
    const Register& neuron = datapath.registers[index];
    if (!neuron.copy) return {};
    const Copy& copy = *neuron.copy;
    const Tail& tail = datapath.tails[copy.tail];
    StackMove move{.stack = copy.tail + 1,
                   .own = own[index],
                   .spills = copy.move == TailMove::spill,
                   .fills = copy.move == TailMove::fill,
                   .restarts = copy.restarts};
    for (const std::size_t feeder : copy.feeders) move.feeders |= own[feeder];
    move.depth = neuron.format.fraction - unstored_bits(tail) + (move.spills ? tail.digit_bits : 0);
    return move;
}

}  // namespace

Bits Job::weight_fraction(Bits value_fraction) const {
    if (partner) return value_fraction;
    Bits most = std::max<Bits>(0, std::max(total_fraction, move.depth) - value_fraction);
    for (const auto& [source, weight] : weights) most = std::max(most, fraction_bits(weight));
    return most;
}

Jobs::Jobs(const Datapath& datapath) {
    const Net& net = datapath.net();
    std::vector<std::vector<std::size_t>> ports(net.neurons.size());
    for (std::size_t i = 0; i < net.outputs.size(); ++i) ports[net.outputs[i]].push_back(i + 1);
    std::vector<Integer> own(net.neurons.size());
    std::vector<Bits> copies(datapath.tails.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
        if (const auto& copy = datapath.registers[i].copy)
            own[i] = Integer(1) << copies[copy->tail]++;
    }

    for (std::size_t t = 0; t < datapath.tails.size(); ++t)
        add_digits(loading, datapath.tails[t], t + 1);
    for (std::size_t i = 0; i < net.lets.size(); ++i) tick.push_back(let_job(datapath, i));
    for (std::size_t i = 0; i < net.neurons.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        const auto aim = [&](Job& job, std::size_t port) {
            job.neuron = i;
            job.result = neuron.format;
            job.port = port;
            job.halts = net.halt == i;
        };
        Job start{.bias = neuron.init};
        if (neuron.copy && neuron.copy->initially_live)
            start.move = {.stack = neuron.copy->tail + 1, .own = own[i]};
        const bool is_cut = neuron.low_bits == LowBits::truncated && !neuron.copy;
        Job next = job_of(datapath, neuron.sum,
                          is_cut ? std::optional(neuron.format.fraction) : std::nullopt);
        next.checked = neuron.low_bits == LowBits::checked;
        next.move = move_of(datapath, i, own);

        // A store reaches one output port, so a neuron that has several is worked out for each.
        if (ports[i].empty()) ports[i].push_back(0);
        const std::optional<Signal> copied = copied_let(datapath, neuron);
        for (const std::size_t port : ports[i]) {
            aim(loading.emplace_back(start), port);
            const bool shares_store = copied && !tick[copied->index].neuron && net.halt != i;
            aim(shares_store ? tick[copied->index] : tick.emplace_back(next), port);
        }
    }
}

}  // namespace satlin::folded
