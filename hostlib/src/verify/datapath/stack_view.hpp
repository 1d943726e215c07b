#pragma once

#include "ir/tick_graph.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/engine/engine.hpp"
#include "verify/datapath/affine_sums.hpp"

namespace satlin::checking {

inline constexpr std::uint32_t nobody = UINT32_MAX;

/// What the invariant says of one stack.
struct Held {
    std::uint32_t holder = nobody;
    KnownTop top;
};

/// One of a net's stack claims, as a Datapath stores it. The claim only suggests the invariant:
///
///     stack = rest + weight * holder   is a string of the claim's digits, and
///     holder = its register + the tail, which has just the digits below the window.
///
/// Members throw Gap where that is not kept.
class StackView {
public:
    StackView(const Net& net, const StackClaim& claim, const Datapath& datapath);

    /// The registers that can hold it.
    const std::vector<std::uint32_t>& copies() const { return copies_; }
    /// The other neurons' part in the stack.
    Fixed rest(const Values& values) const;
    /// The reciprocal of the holder's weight in the stack.
    Fixed share(std::uint32_t holder) const;

    /// `values` are the state's neurons that are copies of no stack.
    Held start(const State& state, const Values& values);
    /// `to` takes over with the value offset + slope * stack. Nothing if more must be known first.
    std::optional<Held> carry(const Held& from, std::uint32_t to, Fixed offset, Fixed slope,
                              const Values& values);
    Held restart(std::uint32_t to, Fixed value, const Values& values);

    /// The cases into which `top` splits when one more digit is read.
    std::vector<KnownTop> cases(const KnownTop& top) const;
    /// The part of `top` that lies in the registers, and not in the tail.
    KnownTop in_window(const KnownTop& top) const;

    /// The Datapath has room for this many digits in every holder so far.
    std::uint64_t cells() const { return cells_; }
    const std::string& name() const { return claim_.name; }

private:
    void find_tail();
    const std::string& name(std::uint32_t neuron) const { return net_.neurons[neuron].name; }
    /// The stack's fraction bits that this register keeps.
    Bits places(std::uint32_t copy) const;
    bool is_digit(std::uint32_t digit) const;
    void check_keeps_digits(std::uint32_t from, std::uint32_t to, Fixed added, int growth) const;
    Held settle(std::uint32_t holder, KnownTop top, Fixed rest) const;
    void note_room(std::uint32_t holder, int growth);

    const Net& net_;
    const StackClaim& claim_;
    const Datapath& datapath_;
    Bits digit_bits_;
    Fixed bias_ = 0;
    /// By neuron.
    std::vector<Fixed> weights_;
    std::vector<std::uint32_t> copies_;
    /// Null if the registers hold all of it.
    const Tail* tail_ = nullptr;
    std::uint32_t window_ = 0;
    std::uint64_t cells_ = for_ever;
};

}  // namespace satlin::checking
