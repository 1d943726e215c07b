#pragma once

#include "backend/host/dense/dense_net.hpp"
#include "run/samples.hpp"

namespace satlin {

/// Turns arrays of the user's values into a dense net's codes, and back. A Value is a float, a
/// double, or a code in a std::int64_t.
class Converter {
public:
    /// `deliver` will be given at most `max_rows` rows at once.
    Converter(const host::DenseNet& net, const ModelPorts& ports, std::size_t max_rows);

    /// Takes whole rows from `samples[first]` on, and returns how many values it rounded.
    /// Throws InputError for one outside the range.
    template <typename Value>
    std::uint64_t admit(const Value* samples, std::size_t first, std::size_t count,
                        double* codes) const;

    /// Takes whole rows.
    template <typename Value>
    void deliver(const double* codes, std::size_t count, Value* values) const;

private:
    template <typename Value>
    SampleGrid::Code admit_one(Value sample, std::size_t index) const;

    host::Kernels kernels_;
    std::vector<SampleGrid> grids_;
    /// If one rule serves every input.
    std::optional<host::SampleRule> rule_;
    /// By output, repeated for each row.
    host::Doubles gains_;
    host::Doubles offsets_;
};

}  // namespace satlin
