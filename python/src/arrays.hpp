#pragma once

// NumPy's arrays are read as buffers, which are alike in NumPy 1 and 2.

#include <pybind11/pybind11.h>

#include <mutex>

#include "satlin/compilation.hpp"
#include "satlin/model/runner.hpp"

namespace satlin::python {

/// An array's axes: (rows, inputs) or (sequences, rows, inputs). With one input, the last may be
/// left out.
class Axes {
public:
    /// `inputs` is 0 if it is not known.
    Axes(std::span<const Py_ssize_t> shape, std::size_t inputs);

    /// The same axes, less the one for time if the model has one result.
    pybind11::tuple of_outputs(std::size_t rows_each, std::size_t columns, bool one_result) const;

    std::size_t sequences = 1;
    std::size_t rows = 0;
    bool is_batch = false;

private:
    bool has_columns_ = true;
};

/// The sequences of some contiguous arrays of doubles, and the way back from their outputs.
class Arrays {
public:
    /// `model` is null for any other source.
    Arrays(const pybind11::list& arrays, std::string name, const ModelPorts* model);

    /// For each array, its outputs' shape and their values in a list: Fractions or floats.
    /// With a flag, the result's field `saturated` gets it for each row.
    pybind11::list outputs(ArrayResult& result, bool as_fractions) const;

    SignalArray signal;

private:
    std::vector<Axes> axes_;
    bool one_result_;
    bool fits_doubles_;
};

/// A ModelRunner that any thread may call.
class Runner {
public:
    /// `warn` is given the samples that were off a declared grid and the rows that were saturated,
    /// if there are any.
    Runner(ModelRunner runner, bool has_flag, pybind11::object warn);

    /// Gives None for anything but a contiguous array of floats or doubles.
    pybind11::object run(pybind11::handle samples, bool is_stream);
    void reset();

private:
    /// The turn is never waited for with the GIL held.
    std::unique_lock<std::mutex> take_turn();
    std::size_t drop_flags(std::span<double> outputs) const;

    ModelRunner runner_;
    bool has_flag_;
    pybind11::object warn_;
    pybind11::object make_array_ = pybind11::module_::import("numpy").attr("empty");
    std::mutex turn_;
    std::vector<double> widened_;
    std::vector<double> with_flags_;
};

pybind11::object fraction(const Rational& value);

}  // namespace satlin::python
