// `load_model` reads every kind of model, so it is in the one library that links protobuf.

#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/model/filter.hpp"

namespace satlin {

bool is_model_file(const std::filesystem::path& path) {
    const std::string extension = lower_case(path.extension().string());
    return is_filter_file(path) || extension == ".eq" || extension == ".onnx";
}

Model load_model(const std::filesystem::path& path, const OnnxOptions& options) {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".onnx") return read_onnx(read_bytes(path), path.string(), options);
    if (options != OnnxOptions{})
        throw InputError("{}: `outputs`, `states` and `time_axis` are for ONNX", path.string());
    if (is_filter_file(path)) return load_filter(path);
    if (extension == ".eq") return read_equations(read_text_file(path), path.string());
    throw InputError("{}: a model's file must end in .onnx, .sos, .tf, .fir, .ss, .npy or .eq",
                     path.string());
}

}  // namespace satlin
