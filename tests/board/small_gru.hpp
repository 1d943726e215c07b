#pragma once

#include "onnx/onnx_file.hpp"
#include "support/files.hpp"

namespace satlin::testing {

/// Writes a GRU of four units, which reads four rows of three inputs and gives its last state.
inline std::string write_small_gru(const std::filesystem::path& folder) {
    model_tests::OnnxFile file({4, 1, 3});
    std::mt19937 random(1);
    file.node("GRU", {"x", file.weights({1, 12, 3}, random), file.weights({1, 12, 4}, random)},
              {"", "y"});
    write_file(folder / "gru.onnx", file.bytes());
    return folder / "gru.onnx";
}

}  // namespace satlin::testing
