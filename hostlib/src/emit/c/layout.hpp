#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/emit/names.hpp"

namespace satlin::c {

/// A number in C: an integer if it has up to 64 bits, or else an array of 32-bit words.
struct Variable {
    /// As an expression in a function whose state is `s`.
    std::string text;
    /// Its member's name, if it is in the state.
    std::string member;
    Format format;
    bool is_wide = false;

    Bits words() const { return (format.width + 31) / 32; }
    /// "array, words", as the helpers take it.
    std::string array() const;
    /// The least unsigned type that holds it, if it is not wide.
    std::string type() const;
    /// The declaration of its member.
    std::string declaration() const;
};

/// How a tail's digits are packed in bytes.
struct PackedTail {
    std::string member;
    Bits stored_bits = 1;
    std::uint64_t bytes = 1;
};

/// Where everything in a Datapath lives in the emitted C.
struct StateLayout {
    StateLayout(const Datapath& datapath, const std::string& name);

    const Variable& operator[](Signal signal) const;

    /// Of the files, types and functions.
    std::string prefix;
    /// The C type of an input.
    std::string input_type;
    std::vector<Variable> inputs;
    std::vector<Variable> registers;
    std::vector<Variable> lets;
    /// By neuron.
    std::vector<Variable> sums;
    std::vector<PackedTail> tails;
};

/// The definition of the step function.
std::string step_function(const Datapath& datapath, const StateLayout& layout);

/// The 32-bit words of a value that is not negative, lowest first; none for 0.
std::vector<std::uint32_t> words_of(const Integer& value);

}  // namespace satlin::c
