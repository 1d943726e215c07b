#include "arrays.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>

namespace satlin::python {
namespace {

namespace py = pybind11;

/// pybind11's own allocates, which a short call would notice.
class Buffer {
public:
    Buffer(py::handle array, int flags) {
        if (PyObject_GetBuffer(array.ptr(), &view_, flags | PyBUF_C_CONTIGUOUS) != 0) PyErr_Clear();
    }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { PyBuffer_Release(&view_); }

    bool holds(std::string_view format) const {
        return view_.obj != nullptr && view_.format == format;
    }
    std::span<const Py_ssize_t> shape() const { return {view_.shape, view_.shape + view_.ndim}; }
    template <typename Value>
    std::span<Value> values() const {
        return {static_cast<Value*>(view_.buf), view_.len / sizeof(Value)};
    }

private:
    Py_buffer view_{};
};

/// Python runs its handlers of signals only when it is asked to.
const Context& interruptible() {
    static const Context context{.on_progress = [](const Progress& /*progress*/) {
        thread_local auto due = std::chrono::steady_clock::time_point();
        const auto now = std::chrono::steady_clock::now();
        if (now < due) return;
        due = now + std::chrono::milliseconds(100);
        if (PyGILState_GetThisThreadState() == nullptr) return;
        const py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }};
    return context;
}

}  // namespace

py::object fraction(const Rational& value) {
    // Python limits the length of decimal text, but not of hexadecimal.
    const auto whole = [](const Integer& part) {
        return py::reinterpret_steal<py::object>(
            PyLong_FromString(part.get_str(16).c_str(), nullptr, 16));
    };
    return py::module_::import("fractions")
        .attr("Fraction")(whole(value.get_num()), whole(value.get_den()));
}

Axes::Axes(std::span<const Py_ssize_t> shape, std::size_t inputs) {
    const std::size_t last = shape.empty() ? 0 : shape.back();
    has_columns_ = shape.size() > 2 || (shape.size() == 2 && (inputs != 1 || last == 1));
    if (shape.empty() || shape.size() > 3 || (inputs != 0 && inputs != (has_columns_ ? last : 1))) {
        throw InputError(
            "the array's shape is ({0}), but must be (rows, {1}) or (sequences, rows, {1})",
            fmt::join(shape, ", "), inputs == 0 ? "inputs" : std::to_string(inputs));
    }
    is_batch = shape.size() == (has_columns_ ? 3 : 2);
    if (is_batch) sequences = shape[0];
    rows = shape[is_batch ? 1 : 0];
}

py::tuple Axes::of_outputs(std::size_t rows_each, std::size_t columns, bool one_result) const {
    std::array<std::size_t, 3> lengths{};
    std::size_t count = 0;
    if (is_batch) lengths[count++] = sequences;
    if (!one_result || rows_each != 1) lengths[count++] = rows_each;
    if (has_columns_ || columns != 1) lengths[count++] = columns;
    py::tuple shape(count);
    for (std::size_t i = 0; i < count; ++i) shape[i] = lengths[i];
    return shape;
}

Arrays::Arrays(const py::list& arrays, std::string name, const ModelPorts* model)
    : signal{.name = std::move(name)},
      one_result_(model != nullptr && model->one_result),
      fits_doubles_(model != nullptr && model->fits_doubles) {
    for (const py::handle array : arrays) {
        const Buffer buffer(array, PyBUF_FORMAT);
        if (!buffer.holds("d")) throw py::type_error("a contiguous array of doubles is needed");
        const Axes& axes =
            axes_.emplace_back(buffer.shape(), model != nullptr ? model->inputs.size() : 0);
        const std::span<double> values = buffer.values<double>();
        signal.samples.insert(signal.samples.end(), values.begin(), values.end());
        if (axes.rows > 0) signal.lengths.insert(signal.lengths.end(), axes.sequences, axes.rows);
    }
}

py::list Arrays::outputs(ArrayResult& result, bool as_fractions) const {
    const std::size_t columns = result.columns - result.fields.count("saturated_rows");
    py::list arrays;
    auto sequence = result.outputs.begin();
    for (const Axes& axes : axes_) {
        const auto count = static_cast<std::ptrdiff_t>(axes.rows > 0 ? axes.sequences : 0);
        const std::size_t size = count > 0 ? sequence->size() : 0;
        py::list values;
        for (const auto end = sequence + count; sequence != end; ++sequence) {
            if (sequence->size() != size)
                throw InputError("the sequences halt at different rows, so give them as a list");
            for (std::size_t i = 0; i < size; ++i) {
                const Rational& value = (*sequence)[i];
                if (i % result.columns == columns) {
                    result.fields["saturated"].push_back(value != 0);
                } else if (as_fractions) {
                    values.append(fraction(value));
                } else if (fits_doubles_ || value == value.get_d()) {
                    values.append(value.get_d());
                } else {
                    throw LimitError(
                        "a double cannot hold an output; `fractions=True` gives it exactly");
                }
            }
        }
        arrays.append(
            py::make_tuple(axes.of_outputs(size / result.columns, columns, one_result_), values));
    }
    return arrays;
}

Runner::Runner(ModelRunner runner, bool has_flag, py::object warn)
    : runner_(std::move(runner)), has_flag_(has_flag), warn_(std::move(warn)) {}

std::unique_lock<std::mutex> Runner::take_turn() {
    std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn) {
        const py::gil_scoped_release others_run;
        turn.lock();
    }
    return turn;
}

void Runner::reset() {
    const auto turn = take_turn();
    runner_.reset();
}

std::size_t Runner::drop_flags(std::span<double> outputs) const {
    const std::size_t columns = runner_.outputs() - 1;
    std::size_t flagged = 0;
    for (std::size_t row = 0; row * columns < outputs.size(); ++row) {
        const double* const values = &with_flags_[row * (columns + 1)];
        for (std::size_t i = 0; i < columns; ++i) outputs[row * columns + i] = values[i];
        flagged += values[columns] != 0 ? 1 : 0;
    }
    return flagged;
}

py::object Runner::run(py::handle samples, bool is_stream) {
    const Buffer in(samples, PyBUF_FORMAT);
    const bool is_single = in.holds("f");
    if (!is_single && !in.holds("d")) return py::none();
    const Axes axes(in.shape(), runner_.inputs());
    if (is_stream && axes.is_batch) throw InputError("a stream is one sequence");

    auto turn = take_turn();
    const ModelPorts& ports = runner_.ports();
    const std::size_t rows =
        is_stream ? runner_.next_output_rows(axes.rows) : runner_.output_rows(axes.rows);
    py::object outputs = make_array_(
        axes.of_outputs(rows, runner_.outputs() - (has_flag_ ? 1 : 0), ports.one_result));
    const Buffer out(outputs, PyBUF_WRITABLE);
    const std::uint64_t before = runner_.rounded_samples();
    std::size_t flagged = 0;
    {
        const py::gil_scoped_release others_run;
        const ContextScope scope(interruptible());
        // The bound covers outputs in doubles only.
        if (is_single) widened_.assign(in.values<float>().begin(), in.values<float>().end());
        const std::span<const double> from = is_single ? widened_ : in.values<double>();
        if (has_flag_) with_flags_.resize(axes.sequences * rows * runner_.outputs());
        const std::span<double> to = has_flag_ ? with_flags_ : out.values<double>();
        if (is_stream) {
            runner_.process(from, to);
        } else {
            runner_.run(from, axes.rows, to);
        }
        if (has_flag_) flagged = drop_flags(out.values<double>());
    }
    const std::uint64_t rounded = ports.has_declared_grid ? runner_.rounded_samples() - before : 0;
    turn.unlock();
    if (rounded > 0 || flagged > 0) warn_(rounded, flagged);
    return outputs;
}

}  // namespace satlin::python
