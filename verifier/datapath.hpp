#pragma once

#include <map>

#include "graph.hpp"
#include "reading.hpp"

namespace verifier {

struct Range {
    Exact low;
    Exact high;

    Exact magnitude() const { return std::max<Exact>(-low, high); }
    bool holds(const Range& other) const { return low <= other.low && other.high <= high; }
};

/// constant + the sum of weight * signal.
struct Affine {
    void add(const Exact& factor, const Affine& other);
    Range range(const std::vector<Range>& signals) const;
    bool operator==(const Affine&) const = default;

    Exact constant;
    std::map<std::size_t, Exact> weights;
};

/// A curve in fixed point.
struct Table {
    explicit Table(const Json& table);

    Kind function;
    std::int64_t fraction;
    /// Where its last segment ends. A reciprocal is constant from there on.
    Exact end;
    /// The most that it can be from its function, whatever the sum.
    Upper error;
};

/// The fixed-point design, with each integer read as the number that it stands for. Its signals
/// are numbered as a Graph's: registers, inputs, lets, and the registers' next values. Reading it
/// proves that no sum or let overflows its width.
struct Datapath {
    enum class Operation : std::uint8_t { state, input, sum, product, clamp, curve };

    struct Signal {
        Operation operation;
        std::int64_t fraction = 0;
        /// A register's initial value, what a product adds before it is cut, or else the sum.
        Affine total;
        std::vector<std::size_t> operands;
        std::size_t table = 0;
        /// Within the horizon: the most binary places that it has, and the most that dropping low
        /// bits takes from its total.
        std::int64_t places = 0;
        Exact cut;
        /// Whether a tick that would drop a bit is refused.
        bool is_checked = false;
    };

    Datapath(const Json& datapath, Horizon ticks);

    std::size_t next_of(std::size_t state) const { return signals.size() - registers + state; }

    /// What dropping low bits takes from a sum, if the signals are in these ranges.
    Range cut_of(const Signal& sum, const std::vector<Range>& known) const;

    std::size_t registers;
    std::vector<Signal> signals;
    std::vector<Table> tables;
    /// By signal, for any inputs and any contents of the registers.
    std::vector<Range> ranges;

private:
    void add(Signal signal, Range range);
    void add_let(const Json& let);
    Affine read_sum(const Json& sum, std::size_t readable) const;
    void count_places(Horizon ticks);
};

Range product_of(const Range& left, const Range& right);
/// The greatest multiple of 2^-places that is not above the value.
Exact floored(const Exact& value, std::int64_t places);
Kind kind_named(const Json& name);

}  // namespace verifier
