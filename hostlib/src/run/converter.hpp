#pragma once

#include "backend/host/dense/dense_net.hpp"
#include "run/samples.hpp"

namespace satlin {

/// Turns arrays of the user's values into a dense net's codes, and back. A Value is a float, a
/// double, or a code in a std::int64_t.
class Converter {
public:
    Converter(const host::DenseNet& net, const ModelPorts& ports);

    /// Takes whole rows from `samples[first]` on, and returns how many values it rounded.
    /// Throws InputError for one outside the range.
    template <typename Value>
    std::uint64_t admit(const Value* samples, std::size_t first, std::size_t count,
                        double* codes) const;

    /// Takes whole rows.
    template <typename Value>
    void deliver(const double* codes, std::size_t count, Value* values) const;

private:
    host::Kernels kernels_;
    std::vector<SampleGrid> grids_;
    /// If every input has a lattice.
    std::optional<host::SampleRules> sample_rules_;
    host::ValueRules value_rules_;
};

}  // namespace satlin
