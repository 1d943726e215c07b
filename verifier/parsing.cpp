// Reads JSON so that the verifier takes a file to say just what a person who reads it does.

#include <istream>

#include "reading.hpp"

namespace verifier {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 28;
constexpr std::size_t most_depth = 16;
constexpr std::size_t most_fields = 16;
constexpr std::size_t longest_message = 160;

class Builder : public Json::json_sax_t {
public:
    explicit Builder(Json& root) : root_(root) {}

    bool null() override { return add(nullptr); }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(std::int64_t value) override { return add(value); }
    bool number_unsigned(std::uint64_t value) override { return add(value); }
    // A double would round what is claimed. In the witness, any number will do.
    bool number_float(double value, const std::string& text) override {
        return is_in_witness_ ? add(value) : add(text);
    }
    bool string(std::string& text) override { return add(std::move(text)); }
    bool binary(Json::binary_t&) override { return false; }
    bool start_object(std::size_t) override { return add(Json::object()); }
    bool start_array(std::size_t) override { return add(Json::array()); }
    bool end_object() override { return end_array(); }
    bool end_array() override {
        open_.pop_back();
        return true;
    }
    bool key(std::string& name) override {
        if (open_.back()->contains(name)) refuse("field", name, "is given twice");
        require(open_.back()->size() < most_fields, "an object has too many fields");
        if (open_.size() == 1) is_in_witness_ = name == "witness";
        field_ = &(*open_.back())[name];
        return true;
    }
    bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
        const std::string cause = error.what();
        throw Refusal("the file is not JSON:" + cause.substr(cause.find(']') + 1, longest_message));
    }

private:
    bool add(Json value) {
        Json& place = open_.empty()              ? root_
                      : open_.back()->is_array() ? open_.back()->emplace_back()
                                                 : *field_;
        place = std::move(value);
        if (place.is_structured()) open_.push_back(&place);
        require(open_.size() <= most_depth, "the file is nested too deeply");
        return true;
    }

    Json& root_;
    std::vector<Json*> open_;
    Json* field_ = nullptr;
    bool is_in_witness_ = false;
};

}  // namespace

Json parse(std::istream& file) {
    std::string text;
    std::string block(1 << 16, ' ');
    while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
        const std::string_view read(block.data(), file.gcount());
        // The JSON library would take it for the end of the file.
        require(read.find('\0') == read.npos, "the file is not UTF-8 text");
        require(text.append(read).size() <= most_bytes, "the file is larger than 256 MiB");
    }
    require(file.eof(), "the file cannot be read");
    Json made;
    Builder builder(made);
    Json::sax_parse(text, &builder);
    return made;
}

}  // namespace verifier
