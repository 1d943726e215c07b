#include "report/groups.hpp"

#include <algorithm>
#include <set>

#include "report/sections.hpp"

namespace satlin::page {
namespace {

constexpr std::size_t most_lone_signals = 48;
constexpr std::size_t most_lone_weights = 200;
constexpr std::size_t most_groups = 18;
constexpr std::size_t most_lone_copies = 10;

/// Each slot's group.
struct Partition {
    std::vector<std::size_t> group_of;
    std::size_t groups = 0;
};

/// Slots with equal keys share a group.
template <typename KeyOf>
Partition partition_by(std::size_t slots, KeyOf key_of) {
    std::map<decltype(key_of(0)), std::size_t> numbers;
    Partition partition;
    for (std::size_t slot = 0; slot < slots; ++slot)
        partition.group_of.push_back(numbers.emplace(key_of(slot), numbers.size()).first->second);
    partition.groups = numbers.size();
    return partition;
}

/// With a star for each number.
std::string stem_of(const std::string& name) {
    std::string stem;
    for (const char c : name) {
        const bool is_digit = c >= '0' && c <= '9';
        if (!is_digit || !stem.ends_with('*')) stem += is_digit ? '*' : c;
    }
    return stem;
}

class Grouper {
public:
    explicit Grouper(const Plan& plan) : plan_(plan), net_(plan.net) {
        static const Form reads_nothing;
        for (const Input& input : net_.inputs)
            members_.push_back({&input.name, &reads_nothing, "input"});
        for (const Neuron& neuron : net_.neurons)
            members_.push_back({&neuron.name, &neuron.form, "neuron"});
        for (const Let& let : net_.lets) members_.push_back({&let.name, &let.form, "let"});
        for (const std::size_t neuron : net_.outputs) member(neuron).role = "output";
        for (const StackClaim& stack : net_.stacks) {
            for (const std::size_t neuron : stack.copies) member(neuron).role = "stack";
            copies_ += stack.copies.size();
        }
    }

    Groups groups() const {
        const std::size_t slots = members_.size();
        if (slots <= most_lone_signals && count_weights(net_) <= most_lone_weights)
            return gather(partition_by(slots, [](std::size_t slot) { return slot; }), "");
        const Partition by_name = partition_by(slots, [&](std::size_t slot) {
            return std::pair(members_[slot].role, stem_of(*members_[slot].name));
        });
        if (by_name.groups <= most_groups)
            return gather(by_name, "by their names, with * for any number");
        return gather(refined(by_role()), "by their role and by what they read");
    }

private:
    struct Member {
        const std::string* name;
        const Form* form;
        std::string_view role;
    };

    Member& member(std::size_t neuron) { return members_[net_.slot(neuron_signal(neuron))]; }

    Partition by_role() const {
        return partition_by(members_.size(), [&](std::size_t slot) {
            const std::string_view role = members_[slot].role;
            if (role == "stack" && copies_ <= most_lone_copies) return std::pair(role, slot);
            const bool is_boolean =
                role == "neuron" && plan_.neurons[slot - net_.inputs.size()].fraction_bits == 0;
            return std::pair(role, std::size_t{is_boolean});
        });
    }

    /// Parts the signals that read different groups, for as long as the groups stay few.
    Partition refined(Partition partition) const {
        while (true) {
            Partition finer = partition_by(members_.size(), [&](std::size_t slot) {
                std::set<std::size_t> read;
                for (const Term& term : members_[slot].form->terms)
                    read.insert(partition.group_of[net_.slot(term.source)]);
                return std::pair(partition.group_of[slot], read);
            });
            if (finer.groups == partition.groups || finer.groups > most_groups) return partition;
            partition = std::move(finer);
        }
    }

    std::string label_of(const std::vector<std::size_t>& slots) const {
        const std::string& first = *members_[slots.front()].name;
        if (slots.size() == 1) return first;
        const std::string stem = stem_of(first);
        const auto is_like = [&](std::size_t slot) {
            return stem_of(*members_[slot].name) == stem;
        };
        return std::ranges::all_of(slots, is_like) ? stem : first + ", …";
    }

    Groups gather(const Partition& partition, std::string method) const {
        Groups made{std::vector<Groups::Group>(partition.groups), {}, std::move(method)};
        for (std::size_t slot = 0; slot < members_.size(); ++slot) {
            const std::size_t group = partition.group_of[slot];
            made.groups[group].slots.push_back(slot);
            for (const Term& term : members_[slot].form->terms) {
                Groups::Bundle& bundle =
                    made.bundles[{partition.group_of[net_.slot(term.source)], group}];
                ++(term.weight > 0 ? bundle.positive : bundle.negative);
            }
        }
        for (Groups::Group& group : made.groups) {
            group.label = label_of(group.slots);
            group.role = members_[group.slots.front()].role;
        }
        return made;
    }

    const Plan& plan_;
    const Net& net_;
    /// By slot.
    std::vector<Member> members_;
    std::size_t copies_ = 0;
};

}  // namespace

Groups group_signals(const Plan& plan) {
    return Grouper(plan).groups();
}

}  // namespace satlin::page
