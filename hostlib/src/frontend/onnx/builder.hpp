#pragma once

#include <deque>
#include <map>
#include <set>

#include "satlin/model/model.hpp"

namespace satlin::onnx_import {

/// Stands for the length of a sequence if the file leaves it open. It is prime, and far from any
/// size that a model has, so an index that was worked out from it is known to count from the end.
inline constexpr std::int64_t open_length = 268'435'459;
/// Of all strides along time together.
inline constexpr std::int64_t max_stride = 4096;

/// The steps at which a tensor's forms have its values: first, first + stride, ... below `end`.
/// Step t reads row t. A convolution's clock starts late, and may end after the last row.
struct Clock {
    std::int64_t first = 0;
    std::int64_t stride = 1;
    std::int64_t end = 1;

    static Clock at(std::int64_t step) { return {step, 1, step + 1}; }
    std::int64_t count() const { return end <= first ? 0 : (end - first - 1) / stride + 1; }
    std::int64_t last() const { return first + (count() - 1) * stride; }
    auto operator<=>(const Clock&) const = default;
};

/// An arbitrary total order, so that forms can be the keys of a map.
struct FormOrder {
    bool operator()(const Form& left, const Form& right) const;
};

/// Collects units in any order, needed or not, and makes a Model of those that the outputs read.
/// Every register is made by `lagged`. Forms are normalised on the way in.
class Builder {
public:
    /// Its units are filled in by `finish`.
    Model model;
    /// The input's length along time, or `open_length`.
    std::int64_t steps = 1;
    /// Whether a recurrence or a convolution follows the axis that is taken for time. Either one
    /// confirms that guess.
    bool recurs = false;
    bool convolves = false;

    bool is_open() const { return steps == open_length; }
    bool has_memory() const { return has_memory_; }

    /// Units from now on are in the layer `name`, or `name.part` if their own `layer` is a part.
    void begin_layer(const std::string& name) { layers_.push_back(name); }
    Form add(Unit unit);
    /// Gives the value a unit of its own, unless it is already a multiple of one plus a constant.
    Form stored(Form value, const std::string& part, bool is_factor = false);
    /// Stores a value that has products or several states in it, so that the many units that read
    /// it do not each repeat those terms.
    Form settled(const Form& value);
    Form product(Form left, Form right, const std::string& part = {});
    Form maximum(const Form& left, const Form& right);

    /// What the value was at the clock's previous tick. At its first tick, this is `start`.
    Form lagged(const Form& value, const std::optional<Rational>& start, Clock clock);
    /// What the value was some steps ago.
    Form delayed(Form value, std::int64_t count);
    /// What the value was at the clock's latest tick.
    Form held(const Form& value, const Rational& start, const Clock& clock);
    /// 1 at the clock's ticks, and otherwise 0.
    Form tick(const Clock& clock);
    /// 1 at the steps below `end`, and then 0.
    Form until(std::int64_t end);

    /// A state's old value, which `renew` defines. `start` is a constant, or reads state inputs.
    Form recall(const Form& start);
    void renew(const Form& recalled, const Form& value, const Clock& clock);
    /// Whether every state that starts from the state inputs is what the outputs hand back to them.
    bool hands_back(const std::map<Form, Form, FormOrder>& renewals);
    /// Defines a recalled value as this form, with no register.
    void bind(const Form& recalled, Form value);

    void add_output(const Form& value, const std::string& name);
    void finish();

private:
    struct Entry {
        Unit unit;
        /// A product's second factor, or a recalled value's start.
        Form other;
        std::size_t layer = 0;
        /// A bound entry does not become a unit. Whatever reads its previous value gets
        /// `unit.form`.
        bool is_bound = false;
        /// Only products read it, so it needs no unit if it turns out to be short.
        bool is_factor = false;
        bool has_init = false;
    };

    Signal append(Unit unit, Form other = {});
    bool is_product(const Term& term) const;
    Form before(std::int64_t step);
    Form resolved(const Form& form) const;
    std::vector<std::size_t> needed_entries();

    std::deque<Entry> entries_;
    std::vector<std::string> layers_{"input"};
    std::map<Form, Signal, FormOrder> stored_;
    std::map<Clock, std::map<Form, Form, FormOrder>> held_;
    std::map<Clock, Form> ticks_;
    std::map<std::int64_t, Form> befores_, untils_;
    /// Starts that read state inputs, each with the state's next value.
    std::vector<std::pair<Form, Form>> handed_on_;
    bool has_memory_ = false;
};

}  // namespace satlin::onnx_import
