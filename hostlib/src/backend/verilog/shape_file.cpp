#include "backend/verilog/shape_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/text/json_tree.hpp"
#include "frontend/text/text.hpp"

namespace satlin {
namespace {

std::string format_text(const Format& format) {
    return fmt::format(R"({{"bits": {}, "fraction_bits": {}}})", format.width, format.fraction);
}

std::string stack_text(const FoldedShape::Stack& stack) {
    return fmt::format(R"({{"stored_bits": {}, "unstored_bits": {}, "capacity": {}}})",
                       stack.stored_bits, stack.unstored_bits, stack.capacity);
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
        check_version(member(root, "satlin_shape").text);
        FoldedShape shape{.lanes = count(root, "lanes"),
                          .rows = count(root, "rows"),
                          .neurons = count(root, "neurons"),
                          .lets = count(root, "lets"),
                          .value = format(member(root, "value"), true),
                          .weight = format(member(root, "weight"), true),
                          .sum_whole_bits = count(root, "sum_integer_bits"),
                          .copies = count(root, "copies")};
        for (const JsonValue& input : list(root, "inputs"))
            shape.inputs.push_back(format(input, false));
        for (const JsonValue& output : list(root, "outputs"))
            shape.outputs.push_back(format(output, false));
        for (const JsonValue& stack : list(root, "stacks")) {
            shape.stacks.push_back({count(stack, "stored_bits"), count(stack, "unstored_bits"),
                                    count(stack, "capacity")});
            check_size(stack, 3);
        }
        check_size(root, 12);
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
  "satlin_shape": 1,
  "lanes": {},
  "rows": {},
  "neurons": {},
  "lets": {},
  "value": {},
  "weight": {},
  "sum_integer_bits": {},
  "copies": {},
  "inputs": {},
  "outputs": {},
  "stacks": {}
}}
)",
                       shape.lanes, shape.rows, shape.neurons, shape.lets, format_text(shape.value),
                       format_text(shape.weight), shape.sum_whole_bits, shape.copies,
                       list_text(shape.inputs, format_text), list_text(shape.outputs, format_text),
                       list_text(shape.stacks, stack_text));
}

FoldedShape read_shape(std::string_view text, const std::string& file) {
    const JsonValue root = parse_json(text, file);
    ShapeReader reader;
    return with_position([&] { return position_in(text, reader.blamed(), file); },
                         [&] { return reader.read(root); });
}

}  // namespace satlin
