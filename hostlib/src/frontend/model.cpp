#include "satlin/model/model.hpp"

#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"

namespace satlin {

Rational Unit::clamped(const Rational& sum) const {
    if (low && sum < *low) return *low;
    if (high && sum > *high) return *high;
    return sum;
}

bool is_model_file(const std::filesystem::path& path) {
    const std::string extension = lower_case(path.extension().string());
    return extension == ".sos" || extension == ".ss" || extension == ".onnx";
}

Model load_model(const std::filesystem::path& path) {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".sos") return read_sections(read_text_file(path), path.string());
    if (extension == ".ss") return read_state_space(read_text_file(path), path.string());
    if (extension == ".onnx") return read_onnx(read_bytes(path), path.string());
    throw InputError("{}: a model's file must end in .sos, .ss or .onnx", path.string());
}

}  // namespace satlin
