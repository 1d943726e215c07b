#include "target/link/weights.hpp"

#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "target/link/engine.hpp"

namespace satlin {
namespace {

using link::Command;

constexpr std::uint32_t most_shape_words = 1 << 16;

/// Visits every number of a shape in one order, for writing and for reading. A list's length comes
/// before its items.
template <typename Visit>
void for_each_number(FoldedShape& shape, Visit visit) {
    const auto format = [&](Format& each) {
        visit(each.width);
        visit(each.fraction);
    };
    const auto list = [&](auto& items) -> auto& {
        std::size_t length = items.size();
        visit(length);
        items.resize(std::min<std::size_t>(length, most_shape_words));
        return items;
    };
    for (std::size_t* count : {&shape.lanes, &shape.rows, &shape.wide_rows, &shape.sums,
                               &shape.neurons, &shape.lets, &shape.copies}) {
        visit(*count);
    }
    format(shape.value);
    format(shape.weight);
    for (Bits* bits : {&shape.sum_whole_bits, &shape.most_shift, &shape.accumulator_bits})
        visit(*bits);
    visit(shape.has_products);
    visit(shape.conditions);
    visit(shape.uses_spram);
    for (FoldedShape::Table& curve : list(shape.curves)) {
        visit(curve.function);
        visit(curve.reach);
        visit(curve.fraction);
    }
    for (Format& each : list(shape.inputs)) format(each);
    for (Format& each : list(shape.outputs)) format(each);
    for (FoldedShape::Stack& stack : list(shape.stacks)) {
        visit(stack.stored_bits);
        visit(stack.unstored_bits);
        visit(stack.capacity);
    }
}

/// The word that tells this version's shapes from any other's.
std::uint32_t shape_version() {
    return link_name(CacheKey().add("shape 2"));
}

FoldedShape read_shape(LinkClient& client, std::uint32_t words) {
    std::uint32_t index = 0;
    const auto next = [&] {
        if (++index > std::min(words, most_shape_words)) {
            throw LimitError("the board is faulty: its array's shape is cut short");
        }
        return client.ask(Command::shape, index).data;
    };
    if (next() != shape_version()) {
        throw LimitError("the array is for another version of satlin");
    }
    FoldedShape shape{.value = {.is_signed = true}, .weight = {.is_signed = true}};
    for_each_number(shape,
                    [&]<typename Number>(Number& number) { number = static_cast<Number>(next()); });
    return shape;
}

FoldedArray fit(LinkClient& client, std::uint32_t words, const Datapath& datapath) {
    try {
        const FoldedShape shape = read_shape(client, words);
        // The link finds the tails after the last neuron.
        if (!shape.stacks.empty() && shape.neurons != datapath.registers.size()) {
            throw LimitError("the net has {} neurons beside its stacks, and the array has {}",
                             datapath.registers.size(), shape.neurons);
        }
        return fold(datapath, shape);
    } catch (const LimitError& error) {
        throw LimitError(
            "cannot load the net into the board's folded array: {}; run `satlin flash`",
            error.what());
    }
}

}  // namespace

std::vector<std::uint32_t> shape_words(const FoldedShape& shape) {
    std::vector<std::uint32_t> words{0, shape_version()};
    FoldedShape copy = shape;
    for_each_number(copy,
                    [&](auto number) { words.push_back(static_cast<std::uint32_t>(number)); });
    words.front() = words.size() - 1;
    return words;
}

bool load_weights(LinkClient& client, const Datapath& datapath) {
    const std::uint32_t name = net_name(datapath);
    if (client.ask(Command::name).data == name) return false;
    const std::uint32_t words = client.ask(Command::shape, 0).data;
    if (words == 0) return false;
    const FoldedArray array = fit(client, words, datapath);

    client.ask(Command::reset);
    // Until the last word is in, the board holds no net, and must not pass for one.
    client.ask_linked(Command::rename, 0);
    std::optional<std::uint32_t> address;
    for (const WeightWrite& write : weight_image(array)) {
        report_progress("loading weights into the board");
        if (address != write.address) client.ask_linked(Command::seek, write.address);
        client.ask_linked(Command::store, write.data);
        address = write.address + 1;
    }
    client.ask_linked(Command::rename, name);
    return true;
}

}  // namespace satlin
