#include "analysis/explore/sparse_sums.hpp"

#include <algorithm>
#include <map>

namespace satlin::exploring {

SparseSums::SparseSums(const Net& net)
    : net_(net),
      parts_(1 + net.stacks.size()),
      first_neuron_(net.slot(neuron_signal(0))),
      first_let_(net.slot(let_signal(0))),
      fan_out_(net.slots()),
      activity_(net.slots()),
      group_of_(net.slots()),
      is_touched_(net.slots() / 64 + 1),
      sums_(net.slots() * parts_) {
    for (std::uint32_t slot = first_neuron_; slot < net.slots(); ++slot) {
        for (const Term& term : form_at(slot).terms) ++fan_out_[net.slot(term.source)];
    }
}

const Form& SparseSums::form_at(std::uint32_t slot) const {
    return slot < first_let_ ? net_.neurons[slot - first_neuron_].form
                             : net_.lets[slot - first_let_].form;
}

void SparseSums::find_hubs() {
    std::vector<std::uint32_t> hub_of(net_.slots(), TickGraph::none);
    std::uint32_t hubs = 0;
    for (std::size_t slot = 0; slot < net_.slots(); ++slot) {
        if (fan_out_[slot] > 16 && 6 * activity_[slot] > states_) hub_of[slot] = hubs++;
    }
    next_review_ = 4 * work_ + 50 * net_.slots();
    if (hub_of == hub_of_) return;
    hub_of_ = std::move(hub_of);
    hub_values_.resize(hubs * parts_);
    group_by_hubs();
}

void SparseSums::group_by_hubs() {
    readers_.assign(net_.slots(), {});
    bases_.clear();
    group_neurons_.clear();
    always_.clear();
    std::map<Base, std::uint32_t> groups;
    for (std::uint32_t slot = first_neuron_; slot < net_.slots(); ++slot) {
        Base base{to_fixed(form_at(slot).bias), {}};
        for (const Term& term : form_at(slot).terms) {
            const std::size_t source = net_.slot(term.source);
            if (hub_of_[source] == TickGraph::none) {
                readers_[source].emplace_back(slot, to_fixed(term.weight));
            } else {
                base.hubs.emplace_back(hub_of_[source], to_fixed(term.weight));
            }
        }
        if (slot >= first_let_ && base != Base{}) always_.push_back(slot);
        const auto [group, is_new] = groups.emplace(base, bases_.size());
        if (is_new) bases_.push_back(std::move(base));
        group_of_[slot] = group->second;
        group_neurons_.resize(bases_.size());
        if (slot < first_let_) group_neurons_[group->second].push_back(slot);
    }
    group_sums_.resize(bases_.size() * parts_);
    for (const StackClaim& stack : net_.stacks) {
        for (const std::size_t copy : stack.copies) always_.push_back(first_neuron_ + copy);
    }
}

void SparseSums::clear() {
    for (const std::uint32_t slot : touched_) {
        is_touched_[slot / 64] = 0;
        std::fill_n(&sums_[slot * parts_], parts_, 0);
    }
    touched_.clear();
    if (work_ >= next_review_) find_hubs();
    ++states_;
    std::fill(hub_values_.begin(), hub_values_.end(), 0);
    for (const std::uint32_t slot : always_) touch(slot);
}

void SparseSums::touch(std::uint32_t slot) {
    const std::uint64_t bit = std::uint64_t{1} << slot % 64;
    if ((is_touched_[slot / 64] & bit) != 0) return;
    is_touched_[slot / 64] |= bit;
    touched_.push_back(slot);
    if (slot >= first_let_) waiting_lets_.push(slot);
}

void SparseSums::add(Signal source, std::size_t part, Fixed amount) {
    send(net_.slot(source), part, amount);
}

void SparseSums::send(std::uint32_t slot, std::size_t part, Fixed amount) {
    if (amount == 0) return;
    ++activity_[slot];
    if (hub_of_[slot] != TickGraph::none) hub_values_[hub_of_[slot] * parts_ + part] += amount;
    for (const auto& [reader, weight] : readers_[slot]) {
        touch(reader);
        Fixed& sum = sums_[reader * parts_ + part];
        sum = plus(sum, times(weight, amount));
    }
    work_ += readers_[slot].size();
}

void SparseSums::add_base(const Base& base, Fixed* form) {
    form[0] = plus(form[0], base.bias);
    for (const auto& [hub, weight] : base.hubs) {
        for (std::size_t part = 0; part < parts_; ++part) {
            const Fixed value = hub_values_[hub * parts_ + part];
            if (value != 0) form[part] = plus(form[part], times(weight, value));
        }
    }
    work_ += 1 + base.hubs.size();
}

void SparseSums::finish_lets() {
    while (!waiting_lets_.empty()) {
        const std::uint32_t slot = waiting_lets_.top();
        waiting_lets_.pop();
        Fixed* form = &sums_[slot * parts_];
        add_base(bases_[group_of_[slot]], form);
        for (std::size_t part = 0; part < parts_; ++part) send(slot, part, form[part]);
    }
}

/// Reading the bits in order is quicker than sorting, unless very few are set.
void SparseSums::list_touched_neurons() {
    candidates_.clear();
    const auto list = [&](std::uint32_t slot) {
        if (slot < first_let_) candidates_.push_back(slot - first_neuron_);
    };
    if (is_touched_.size() > 16 * touched_.size()) {
        std::ranges::for_each(touched_, list);
        std::ranges::sort(candidates_);
        return;
    }
    for (std::uint32_t i = 0; i <= first_let_ / 64; ++i) {
        for (std::uint64_t bits = is_touched_[i]; bits != 0; bits &= bits - 1)
            list(64 * i + std::countr_zero(bits));
    }
}

const std::vector<std::uint32_t>& SparseSums::finish(std::span<const KnownTop> stacks) {
    finish_lets();
    std::fill(group_sums_.begin(), group_sums_.end(), 0);
    for (std::size_t group = 0; group < bases_.size(); ++group) {
        if (group_neurons_[group].empty()) continue;
        Fixed* form = &group_sums_[group * parts_];
        add_base(bases_[group], form);
        if (bounds(form, stacks).high <= 0) continue;
        for (const std::uint32_t slot : group_neurons_[group]) touch(slot);
    }
    list_touched_neurons();
    const std::size_t parts = parts_;
    for (const std::uint32_t neuron : candidates_) {
        const std::uint32_t slot = first_neuron_ + neuron;
        Fixed* const sum = &sums_[slot * parts];
        const Fixed* const base = &group_sums_[group_of_[slot] * parts];
        for (std::size_t part = 0; part < parts; ++part) sum[part] = plus(sum[part], base[part]);
    }
    work_ += touched_.size();
    return candidates_;
}

}  // namespace satlin::exploring
