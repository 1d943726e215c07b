#include "backend/verilog/shape_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/text/json_tree.hpp"
#include "frontend/text/text.hpp"
#include "ir/curve.hpp"

namespace satlin {
namespace {

std::string format_text(const Format& format) {
    return fmt::format(R"({{"bits": {}, "fraction_bits": {}}})", format.width, format.fraction);
}

std::string stack_text(const FoldedShape::Stack& stack) {
    return fmt::format(R"({{"stored_bits": {}, "unstored_bits": {}, "capacity": {}}})",
                       stack.stored_bits, stack.unstored_bits, stack.capacity);
}

std::string curve_text(const FoldedShape::Table& curve) {
    return fmt::format(R"({{"function": "{}", "reach": {}, "fraction_bits": {}}})",
                       to_string(curve.function), curve.reach, curve.fraction);
}

template <typename Item>
std::string list_text(const std::vector<Item>& items, std::string (*text_of)(const Item&)) {
    std::vector<std::string> texts(items.size());
    std::ranges::transform(items, texts.begin(), text_of);
    return fmt::format("[{}]", fmt::join(texts, ",\n    "));
}

/// Looking at a value blames it for whatever is thrown next.
class ShapeReader {
public:
    std::size_t blamed() const { return blamed_; }

    FoldedShape read(const JsonValue& root) {
        if (count(root, "satlin_shape") != 2)
            throw InputError("this shape is of another version's array; emit the array again");
        FoldedShape shape{.lanes = count(root, "lanes"),
                          .rows = count(root, "rows"),
                          .wide_rows = count(root, "wide_rows"),
                          .sums = count(root, "sums"),
                          .neurons = count(root, "neurons"),
                          .lets = count(root, "lets"),
                          .value = format(member(root, "value"), true),
                          .weight = format(member(root, "weight"), true),
                          .sum_whole_bits = count(root, "sum_integer_bits"),
                          .most_shift = count(root, "most_shift"),
                          .accumulator_bits = count(root, "accumulator_bits"),
                          .has_products = count(root, "products") != 0,
                          .copies = count(root, "copies"),
                          .conditions = count(root, "conditions")};
        for (const JsonValue& input : list(root, "inputs"))
            shape.inputs.push_back(format(input, false));
        for (const JsonValue& output : list(root, "outputs"))
            shape.outputs.push_back(format(output, false));
        for (const JsonValue& stack : list(root, "stacks")) {
            shape.stacks.push_back({count(stack, "stored_bits"), count(stack, "unstored_bits"),
                                    count(stack, "capacity")});
            check_size(stack, 3);
        }
        for (const JsonValue& curve : list(root, "curves")) {
            shape.curves.push_back(
                {function(curve), count(curve, "reach"), count(curve, "fraction_bits")});
            check_size(curve, 3);
        }
        check_size(root, 19);
        return shape;
    }

private:
    const JsonValue& member(const JsonValue& object, std::string_view key) {
        blamed_ = object.offset;
        const auto found = std::ranges::find(object.items, key, &JsonValue::key);
        if (found == object.items.end()) throw InputError("expected an object with '{}'", key);
        blamed_ = found->offset;
        return *found;
    }

    std::uint32_t count(const JsonValue& object, std::string_view key) {
        return parse_count(member(object, key).text);
    }

    const std::vector<JsonValue>& list(const JsonValue& object, std::string_view key) {
        const JsonValue& value = member(object, key);
        if (value.kind != JsonValue::Kind::list) throw InputError("expected a list");
        return value.items;
    }

    Function function(const JsonValue& curve) {
        const std::string_view name = member(curve, "function").text;
        for (const Function known : {Function::sigmoid, Function::exp, Function::reciprocal}) {
            if (name == to_string(known)) return known;
        }
        throw InputError("expected sigmoid, exp or reciprocal");
    }

    Format format(const JsonValue& object, bool is_signed) {
        const Format result{count(object, "bits"), count(object, "fraction_bits"), is_signed};
        check_size(object, 2);
        return result;
    }

    void check_size(const JsonValue& object, std::size_t keys) {
        blamed_ = object.offset;
        if (object.items.size() != keys)
            throw InputError("this object has an unknown or repeated key");
    }

    std::size_t blamed_ = 0;
};

}  // namespace

std::string write_shape(const FoldedShape& shape) {
    return fmt::format(R"({{
  "satlin_shape": 2,
  "lanes": {},
  "rows": {},
  "wide_rows": {},
  "sums": {},
  "neurons": {},
  "lets": {},
  "value": {},
  "weight": {},
  "sum_integer_bits": {},
  "most_shift": {},
  "accumulator_bits": {},
  "products": {:d},
  "curves": {},
  "copies": {},
  "conditions": {},
  "inputs": {},
  "outputs": {},
  "stacks": {}
}}
)",
                       shape.lanes, shape.rows, shape.wide_rows, shape.sums, shape.neurons,
                       shape.lets, format_text(shape.value), format_text(shape.weight),
                       shape.sum_whole_bits, shape.most_shift, shape.accumulator_bits,
                       shape.has_products, list_text(shape.curves, curve_text), shape.copies,
                       shape.conditions, list_text(shape.inputs, format_text),
                       list_text(shape.outputs, format_text), list_text(shape.stacks, stack_text));
}

FoldedShape read_shape(std::string_view text, const std::string& file) {
    const JsonValue root = parse_json(text, file);
    ShapeReader reader;
    return with_position([&] { return position_in(text, reader.blamed(), file); },
                         [&] { return reader.read(root); });
}

}  // namespace satlin
