#include "backend/verilog/shape_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "frontend/text/json_tree.hpp"
#include "frontend/text/text.hpp"
#include "ir/curve.hpp"

namespace satlin {
namespace {

constexpr std::uint32_t shape_version = 2;

// Each object's keys, for both reading and writing.

void each_member(Format& format, const auto& visit) {
    visit("bits", format.width);
    visit("fraction_bits", format.fraction);
}

void each_member(FoldedShape::Stack& stack, const auto& visit) {
    visit("stored_bits", stack.stored_bits);
    visit("unstored_bits", stack.unstored_bits);
    visit("capacity", stack.capacity);
}

void each_member(FoldedShape::Table& curve, const auto& visit) {
    visit("function", curve.function);
    visit("reach", curve.reach);
    visit("fraction_bits", curve.fraction);
}

void each_member(FoldedShape& shape, const auto& visit) {
    std::uint32_t version = shape_version;
    visit("satlin_shape", version);
    if (version != shape_version)
        throw InputError("this shape is of another version's array; emit the array again");
    visit("lanes", shape.lanes);
    visit("rows", shape.rows);
    visit("wide_rows", shape.wide_rows);
    visit("sums", shape.sums);
    visit("neurons", shape.neurons);
    visit("lets", shape.lets);
    visit("value", shape.value);
    visit("weight", shape.weight);
    visit("sum_integer_bits", shape.sum_whole_bits);
    visit("most_shift", shape.most_shift);
    visit("accumulator_bits", shape.accumulator_bits);
    visit("products", shape.has_products);
    visit("curves", shape.curves);
    visit("copies", shape.copies);
    visit("conditions", shape.conditions);
    visit("inputs", shape.inputs);
    visit("outputs", shape.outputs);
    visit("stacks", shape.stacks);
}

template <typename Value>
nlohmann::ordered_json shape_json(Value value) {
    nlohmann::ordered_json json;
    if constexpr (std::is_integral_v<Value>) {
        json = static_cast<std::uint64_t>(value);
    } else if constexpr (std::is_same_v<Value, Function>) {
        json = to_string(value);
    } else if constexpr (requires { value.begin(); }) {
        json = nlohmann::ordered_json::array();
        for (const auto& item : value) json.push_back(shape_json(item));
    } else {
        each_member(value, [&](const char* key, auto& member) { json[key] = shape_json(member); });
    }
    return json;
}

/// `blamed` follows the reading, so that it is the offset of whatever an error is about.
template <typename Value>
void read_shape_json(const JsonValue& json, Value& value, std::size_t& blamed) {
    blamed = json.offset;
    if constexpr (std::is_integral_v<Value>) {
        value = static_cast<Value>(parse_count(json.text));
    } else if constexpr (std::is_same_v<Value, Function>) {
        for (const Function known : {Function::sigmoid, Function::exp, Function::reciprocal}) {
            value = known;
            if (json.text == to_string(known)) return;
        }
        throw InputError("expected sigmoid, exp or reciprocal");
    } else if constexpr (requires { value.begin(); }) {
        if (json.kind != JsonValue::Kind::list) throw InputError("expected a list");
        for (const JsonValue& item : json.items)
            read_shape_json(item, value.emplace_back(), blamed);
    } else {
        std::size_t keys = 0;
        each_member(value, [&](std::string_view key, auto& member) {
            blamed = json.offset;
            const auto found = std::ranges::find(json.items, key, &JsonValue::key);
            if (found == json.items.end()) throw InputError("expected an object with '{}'", key);
            read_shape_json(*found, member, blamed);
            ++keys;
        });
        blamed = json.offset;
        if (json.items.size() != keys)
            throw InputError("this object has an unknown or repeated key");
    }
}

}  // namespace

std::string write_shape(const FoldedShape& shape) {
    return shape_json(shape).dump(2) + '\n';
}

FoldedShape read_shape(std::string_view text, const std::string& file) {
    const JsonValue root = parse_json(text, file);
    FoldedShape shape;
    std::size_t blamed = 0;
    with_position([&] { return position_in(text, blamed, file); },
                  [&] { read_shape_json(root, shape, blamed); });
    shape.value.is_signed = shape.weight.is_signed = true;
    return shape;
}

}  // namespace satlin
