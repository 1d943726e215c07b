#pragma once

#include "backend/c/c.hpp"
#include "backend/c/packed.hpp"
#include "backend/names.hpp"

namespace satlin::c {

/// A number in C: an integer if it has up to 64 bits, or else an array of 32-bit words.
struct Variable {
    /// As an expression in a function whose state is `s`.
    std::string text;
    /// Its member's name, if it is in the state.
    std::string member;
    Format format;
    bool is_wide = false;
    /// Working space at the end of a wide one's array.
    Bits spare_words = 0;

    Bits words() const { return (format.width + 31) / 32; }
    /// "array, words", as the helpers take it.
    std::string array() const;
    /// The least unsigned type that holds it, if it is not wide.
    std::string type() const;
    /// The declaration of its member.
    std::string declaration() const;
};

/// How a tail's digits are packed in bytes. A net that follows its graph keeps the whole stack
/// in words, as satlin_stack_peek says, each digit as its place among the stack's symbols.
struct PackedTail {
    std::string member;
    Bits stored_bits = 1;
    /// Of all but its height.
    std::uint64_t bytes = 1;
    /// As stored at reset, bottom first.
    std::vector<std::uint32_t> init;
};

/// Where everything in a Datapath lives in the emitted C.
struct StateLayout {
    StateLayout(const Datapath& datapath, const std::string& name, CForm form);

    const Variable& operator[](Signal signal) const;
    /// The sums and lets that need room in the state.
    std::vector<Variable> working_arrays() const;

    bool follows_graph = false;
    /// Of the files, types and functions.
    std::string prefix;
    /// The C type of an input.
    std::string input_type;
    std::vector<Variable> inputs;
    std::vector<Variable> registers;
    std::vector<Variable> lets;
    /// By let: what it is before it is clamped, rounded or looked up. Most lets are their own.
    std::vector<Variable> totals;
    /// By neuron. A packed one lacks the low bits that its neuron drops.
    std::vector<Variable> sums;
    std::vector<PackedTail> tails;
    std::vector<PackedLayer> layers;
};

/// The definitions of `step` and `run`, as sums.
std::string sum_run_functions(const Datapath& datapath, const StateLayout& layout);

/// For a let that is a product, a quotient or an AND.
bool has_wide_operands(const Datapath& datapath, const Sum& let);
Bits spare_words(const Datapath& datapath, const Sum& let);
std::string operation_statements(const Datapath& datapath, const StateLayout& layout,
                                 std::size_t let);

/// For a let that has a result of its own, once its total is there.
std::string result_statements(const Datapath& datapath, const StateLayout& layout, std::size_t let);
/// A private function for each of the curves' tables.
std::string curve_functions(const Datapath& datapath, const StateLayout& layout);

/// Whether the net has a tick graph that is worth following.
bool can_follow_graph(const Datapath& datapath);
/// The private functions that write the neurons from a node and the stacks.
std::string graph_neuron_functions(const Datapath& datapath, const StateLayout& layout);
/// The definitions of `step` and `run`, as jumps.
std::string graph_run_functions(const Datapath& datapath, const StateLayout& layout);

/// The statements that return if the net has stopped or an input is out of range.
std::string entry_checks(const Datapath& datapath);

/// A function's own table, of the least type that holds the values.
std::string constant_array(std::string_view name, const std::vector<std::uint32_t>& values,
                           Bits least_width = 8);

/// The 32-bit words of a value that is not negative, lowest first; none for 0.
std::vector<std::uint32_t> words_of(const Integer& value);

}  // namespace satlin::c
