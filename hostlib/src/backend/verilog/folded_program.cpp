#include "backend/verilog/folded_program.hpp"

#include <algorithm>
#include <map>

#include "backend/verilog/verilog.hpp"
#include "ir/datapath/operations.hpp"
#include "satlin/support/error.hpp"

namespace satlin::folded {
namespace {

/// From the row that stores a let to the first that can multiply it.
constexpr std::size_t let_delay = 5;

/// One sum. Its operands are numbered as the constants and then the net's slots, so lets come last.
struct Job {
    std::map<std::size_t, Rational> weights;
    Store store;
};

class Scheduler {
public:
    Scheduler(const Datapath& datapath, const FoldedShape& shape)
        : datapath_(datapath),
          net_(datapath.net()),
          shape_(shape),
          point_(shape.value.fraction + shape.weight.fraction),
          lateness_(multiplies_in_pieces(shape) ? 1 : 0),
          first_neuron_(constant_inputs + net_.inputs.size()),
          first_let_(first_neuron_ + net_.neurons.size()),
          ports_(net_.neurons.size()),
          own_bits_(net_.neurons.size()) {
        for (std::size_t i = 0; i < net_.outputs.size(); ++i)
            ports_[net_.outputs[i]].push_back(i + 1);
        std::vector<Bits> copies(datapath.tails.size());
        for (std::size_t i = 0; i < own_bits_.size(); ++i) {
            if (const auto& copy = datapath.registers[i].copy)
                own_bits_[i] = Integer(1) << copies[copy->tail]++;
        }
    }

    Program run() && {
        for (std::size_t t = 0; t < datapath_.tails.size(); ++t) load_tail(t);
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) load_neuron(i);
        finish();
        const std::size_t loading_rows = rows_.size();
        first_row_ = loading_rows;
        for (std::size_t i = 0; i < net_.lets.size(); ++i) {
            add(job_of(datapath_.lets[i], {.slot = shape_.neurons + i, .is_let = true}));
        }
        for (std::size_t i = 0; i < net_.neurons.size(); ++i) update_neuron(i);
        finish();
        return {std::move(rows_), loading_rows};
    }

private:
    /// A bias may have the fraction bits of a whole sum, so it takes two weights.
    Job job_of(const Rational& bias, Store store) const {
        const Rational high = rounded_down(bias, shape_.weight.fraction);
        return {{{0, high}, {1, scaled(bias - high, shape_.value.fraction)}}, std::move(store)};
    }

    Job job_of(const Sum& sum, Store store) const {
        Job job = job_of(scaled(sum.constant, sum.constant_shift - sum.format.fraction),
                         std::move(store));
        for (const Addend& addend : sum.addends) {
            job.weights[constant_inputs + net_.slot(addend.source)] +=
                weight_of(datapath_, sum, addend);
        }
        return job;
    }

    Store store_of(std::size_t neuron) const {
        const Format& format = datapath_.registers[neuron].format;
        return {.slot = neuron,
                .dropped = shape_.value.fraction - format.fraction,
                .has_integer_bit = format.width > format.fraction,
                .halts = net_.halt == neuron};
    }

    /// Each digit is spilled from the lowest bits of a sum. Slot 0 gets its own value afterwards.
    void load_tail(std::size_t index) {
        const Tail& tail = datapath_.tails[index];
        if (!tail.init.empty() && tail.init.back() == 0) {
            throw LimitError(
                "stack '{}' starts with a 0 at its bottom, which a folded array cannot load",
                tail.name);
        }
        for (auto digit = tail.init.rbegin(); digit != tail.init.rend(); ++digit) {
            add(job_of(scaled(*digit >> unstored_bits(tail), -point_),
                       {.stack = index + 1, .spills = true}));
        }
    }

    void load_neuron(std::size_t index) {
        const Register& neuron = datapath_.registers[index];
        Store store = store_of(index);
        if (neuron.copy && neuron.copy->initially_live) {
            store.stack = neuron.copy->tail + 1;
            store.own = own_bits_[index];
        }
        add_neuron(job_of(neuron.init, std::move(store)));
    }

    void update_neuron(std::size_t index) {
        const Register& neuron = datapath_.registers[index];
        Store store = store_of(index);
        store.checked = neuron.low_bits == LowBits::checked;
        if (const std::optional<Copy>& copy = neuron.copy) {
            const Tail& tail = datapath_.tails[copy->tail];
            store.stack = copy->tail + 1;
            store.own = own_bits_[index];
            for (const std::size_t feeder : copy->feeders) store.feeders |= own_bits_[feeder];
            store.spills = copy->move == TailMove::spill;
            store.fills = copy->move == TailMove::fill;
            store.restarts = copy->restarts;
            if (copy->move != TailMove::none) {
                store.place = point_ - neuron.format.fraction + unstored_bits(tail) -
                              (store.spills ? tail.digit_bits : 0);
            }
        }
        add_neuron(job_of(neuron.sum, std::move(store)));
    }

    /// A store reaches one output port, so a neuron that has several is worked out for each.
    void add_neuron(Job job) {
        const std::vector<std::size_t>& ports = ports_[job.store.slot];
        if (ports.empty()) add(job);
        for (const std::size_t port : ports) {
            job.store.port = port;
            add(job);
        }
    }

    void add(Job job) {
        std::erase_if(job.weights, [](const auto& weight) { return weight.second == 0; });
        const bool needs_this_group =
            !job.weights.empty() && job.weights.rbegin()->first >= first_let_ + let_rows_.size();
        if (needs_this_group || group_.size() == shape_.lanes) run_group();
        group_.push_back(std::move(job));
    }

    Source source_of(std::size_t operand) const {
        if (operand < first_neuron_) return {true, operand};
        if (operand < first_let_) return {false, operand - first_neuron_};
        return {false, shape_.neurons + operand - first_let_};
    }

    /// A row for each operand that any of the group's sums needs, and then a row to store each.
    void run_group() {
        std::map<std::size_t, Multiply> products;
        for (std::size_t lane = 0; lane < group_.size(); ++lane) {
            for (const auto& [operand, weight] : group_[lane].weights) {
                products[operand].weights.emplace_back(
                    lane, scaled(weight, shape_.weight.fraction).get_num());
            }
        }
        for (auto& [operand, product] : products) {
            const std::size_t ready = operand < first_let_
                                          ? first_row_ + read_ahead
                                          : let_rows_[operand - first_let_] + let_delay + lateness_;
            rows_.resize(std::max(rows_.size(), ready));
            product.source = source_of(operand);
            rows_.emplace_back(std::move(product));
        }
        for (Job& job : group_) {
            if (job.store.is_let) let_rows_.push_back(rows_.size());
            rows_.emplace_back(std::move(job.store));
        }
        group_.clear();
        if (rows_.size() > max_rows) {
            throw LimitError("the net needs more than {} rows, the folded array's limit", max_rows);
        }
    }

    /// The last store must reach its output port before the tick is taken.
    void finish() {
        run_group();
        rows_.resize(rows_.size() + 1 + lateness_);
        rows_.emplace_back(Finish{});
    }

    const Datapath& datapath_;
    const Net& net_;
    const FoldedShape& shape_;
    const Bits point_;
    const std::size_t lateness_;
    const std::size_t first_neuron_;
    const std::size_t first_let_;
    /// By neuron: its output ports, and its bit among its stack's neurons.
    std::vector<std::vector<std::size_t>> ports_;
    std::vector<Integer> own_bits_;
    /// The sums that will share the lanes next.
    std::vector<Job> group_;
    /// Where each let so far is stored.
    std::vector<std::size_t> let_rows_;
    std::size_t first_row_ = 0;
    std::vector<Row> rows_;
};

}  // namespace

bool multiplies_in_pieces(const FoldedShape& shape) {
    // Past this, the pieces would be too many for any chip that they are cut for.
    const Bits widest = std::max(shape.value.width, shape.weight.width);
    return widest > block_bits && widest <= 4 * block_bits;
}

Program schedule(const Datapath& datapath, const FoldedShape& shape) {
    return Scheduler(datapath, shape).run();
}

}  // namespace satlin::folded
