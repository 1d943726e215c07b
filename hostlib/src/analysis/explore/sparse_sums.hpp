#pragma once

#include <queue>

#include "analysis/explore/known_top.hpp"

namespace satlin::exploring {

/// Applies a net's weights to a state that is affine in its stacks, at a cost that follows the
/// active neurons. Most signals push their value to their readers. The hubs, which are widely read
/// and seldom 0, are pulled instead, once for each group of neurons that read them alike.
class SparseSums {
public:
    explicit SparseSums(const Net& net);

    /// Sets every input and neuron to 0.
    void clear();

    /// Adds to part 0, the constant, or part 1 + s, the coefficient of stack s, of a signal.
    void add(Signal source, std::size_t part, Fixed amount);

    /// Computes the sums. Returns, ascending, the stacks' copies and every other neuron whose sum
    /// may be positive.
    const std::vector<std::uint32_t>& finish(std::span<const KnownTop> stacks);

    /// The affine sum of a neuron that `finish` returned.
    const Fixed* sum(std::uint32_t neuron) const {
        return &sums_[(first_neuron_ + neuron) * parts_];
    }

    /// Multiplications so far, roughly.
    std::uint64_t work() const { return work_; }

private:
    using Link = std::pair<std::uint32_t, Fixed>;

    /// A bias and the weights on hubs.
    struct Base {
        Fixed bias = 0;
        std::vector<Link> hubs;

        auto operator<=>(const Base&) const = default;
    };

    const Form& form_at(std::uint32_t slot) const;
    void find_hubs();
    void group_by_hubs();
    void touch(std::uint32_t slot);
    void send(std::uint32_t slot, std::size_t part, Fixed amount);
    void add_base(const Base& base, Fixed* form);
    void finish_lets();
    void list_touched_neurons();

    const Net& net_;
    std::size_t parts_;
    std::uint32_t first_neuron_;
    std::uint32_t first_let_;

    // By slot.
    std::vector<std::vector<Link>> readers_;
    std::vector<std::uint32_t> fan_out_;
    /// How often each was not 0.
    std::vector<std::uint64_t> activity_;
    std::vector<std::uint32_t> hub_of_;
    std::vector<std::uint32_t> group_of_;
    /// A bit each.
    std::vector<std::uint64_t> is_touched_;
    std::vector<Fixed> sums_;

    std::vector<Base> bases_;
    std::vector<std::vector<std::uint32_t>> group_neurons_;
    /// Slots that are computed whatever is active.
    std::vector<std::uint32_t> always_;
    std::vector<Fixed> hub_values_;
    std::vector<Fixed> group_sums_;
    std::vector<std::uint32_t> touched_;
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> waiting_lets_;
    std::vector<std::uint32_t> candidates_;
    std::uint64_t work_ = 0;
    std::uint64_t states_ = 0;
    /// The work after which the hubs are chosen again.
    std::uint64_t next_review_ = 0;
};

}  // namespace satlin::exploring
