#include "reading.hpp"

namespace verifier {
namespace {

constexpr std::size_t longest_number = most_bits;
constexpr int largest_exponent = 999;

mpz_class whole_of(const std::string& text) {
    const std::size_t sign = text.starts_with('-') ? 1 : 0;
    if (text.size() == sign || text.find_first_not_of("0123456789", sign) != text.npos)
        refuse("text", text, "is not a number, or part of one");
    return mpz_class(text, 10);
}

}  // namespace

void refuse(const std::string& noun, const std::string& text, const char* cause) {
    const std::string shown =
        Json(text.substr(0, 40)).dump(-1, ' ', true, Json::error_handler_t::replace);
    throw Refusal("the " + noun + " " + shown + " " + cause);
}

void allow_fields(const Json& object, const std::vector<std::string_view>& names) {
    for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
        if (name != "name" && std::ranges::count(names, name) == 0)
            refuse("field", name, "has no meaning where it stands");
    }
}

void require_length(const Json& list, std::size_t length) {
    require(list.is_array() && list.size() == length, "a weight or an addend has the wrong length");
}

Exact exact_of(const Json& number) {
    if (number.is_number_float()) {
        require(std::isfinite(number.get<double>()), "a number is not finite");
        return number.get<double>();
    }
    std::string text = number.is_number() ? number.dump() : number.get<std::string>();
    require(text.size() <= longest_number, "a number has too many digits");
    if (const std::size_t bar = text.find('/'); bar != text.npos) {
        const mpz_class below = whole_of(text.substr(bar + 1));
        require(below > 0, "a denominator is not positive");
        return Exact(whole_of(text.substr(0, bar))) / below;
    }
    mpz_class exponent;
    if (const std::size_t mark = text.find_first_of("eE"); mark != text.npos) {
        exponent = whole_of(text.substr(mark + (text[mark + 1] == '+' ? 2 : 1)));
        require(abs(exponent) <= largest_exponent, "a number's exponent is too large");
        text.resize(mark);
    }
    if (text.find('-', 1) != text.npos) refuse("text", text, "is not a number");
    if (const std::size_t point = text.find('.'); point != text.npos)
        exponent -= text.erase(point, 1).size() - point;
    mpz_class power;
    mpz_ui_pow_ui(power.get_mpz_t(), 10, std::abs(exponent.get_si()));
    if (exponent < 0) return Exact(whole_of(text)) / power;
    return Exact(whole_of(text)) * power;
}

std::int64_t integer_of(const Json& number, std::int64_t least, std::int64_t most) {
    const Exact value = exact_of(number);
    if (value.get_den() != 1 || value < least || value > most)
        refuse("width, count or index", value.get_str(), "is out of range");
    return value.get_num().get_si();
}

std::size_t index_of(const Json& number, std::size_t size) {
    return integer_of(number, 0, static_cast<std::int64_t>(size) - 1);
}

Upper size_of(const Json& number) {
    const Upper size = Upper::above(exact_of(number));
    require(size >= 0, "a size in the witness is negative");
    return size;
}

const Json::array_t& list_of(const Json& object, const char* name) {
    return object.at(name).get_ref<const Json::array_t&>();
}

Box box_of(const Json& object, const char* name, std::size_t size) {
    Box box;
    for (const Json& ends : list_of(object, name)) {
        box.emplace_back(Upper::above(exact_of(ends.at(0))), Upper::above(exact_of(ends.at(1))));
        require(box.back().low <= box.back().high, "an interval in the witness is empty");
    }
    require(box.size() == size, "a box in the witness has the wrong size");
    return box;
}

void limit_work(double work) {
    report_work();
    require(work < 1e11, "the witness would take too long to check");
}

}  // namespace verifier
