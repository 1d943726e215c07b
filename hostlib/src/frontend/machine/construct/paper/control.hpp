#pragma once

#include <array>
#include <map>
#include <set>
#include <tuple>

#include "satlin/machine/machine.hpp"
#include "satlin/net/net.hpp"

namespace satlin::paper {

/// In the order of the paper's sub-stacks, j = 1 to 4.
inline constexpr std::array stack_ops{StackOp::keep, StackOp::push0, StackOp::push1, StackOp::pop};

/// Something for each StackOp.
template <typename T>
using PerOp = std::array<T, stack_ops.size()>;

inline constexpr auto keep = static_cast<std::size_t>(StackOp::keep);

/// A factor that one stack gives to a product. Remark 5.2: a top of 1 implies a stack that is not
/// empty, so no product needs both.
enum class Reading : std::uint8_t { none, nonempty, top };

/// A term of Lemma 5.1's polynomial: a state, times a reading of each stack, perhaps times the
/// guess line. A "configuration detector" computes one.
struct Product {
    StateId state = 0;
    std::vector<Reading> readings;
    bool guess = false;

    bool operator<(const Product& other) const {
        return std::tie(state, readings, guess) <
               std::tie(other.state, other.readings, other.guess);
    }

    /// How many stacks it reads.
    std::size_t degree() const;
};

/// The paper's sums of beta and of gamma: each is 1 if the step does this, and otherwise 0.
struct Transitions {
    std::vector<Form> enters;
    /// By stack.
    std::vector<PerOp<Form>> performs;
};

/// How a construction spends neurons on products.
struct DetectorStyle {
    /// The detectors that each stack read multiplies a product into.
    std::size_t copies = 1;
    /// Whether the guess line is a factor of products. If not, it picks one of two banks of them.
    bool guess_is_factor = true;
    /// Whether a halting state, which reads nothing, has every product all the same.
    bool pads_halting_states = true;
};

/// A machine's rules as polynomials in what its stacks show.
class Control {
public:
    /// A halting state keeps itself and the stacks if `halt_idles`, and otherwise selects nothing.
    /// Throws InputError unless the machine is total, and LimitError if it is too large.
    Control(const StackMachine& machine, const DetectorStyle& style, bool halt_idles);

    const std::set<Product>& products() const { return products_; }
    /// The product that is the state alone.
    Product bare(StateId state) const;

    /// `guess` is the bank's value of the line, where the line is not a factor.
    Transitions transitions(const std::map<Product, Form>& detectors,
                            std::optional<bool> guess = {}) const;

private:
    struct SignedProduct {
        Product product;
        int sign = 1;
    };

    std::vector<SignedProduct> expand(const StackRule& rule) const;
    void add_needed_products(double banks);
    void add_unread_products(const StackMachine& machine);

    std::size_t states_;
    std::size_t stacks_;
    DetectorStyle style_;
    std::vector<StackRule> rules_;
    std::set<Product> products_;
};

bool reads_guess(const StackMachine& machine);

}  // namespace satlin::paper
