#pragma once

#include "frontend/onnx/graph.hpp"

namespace satlin::onnx_import {

struct Imported {
    Model model;
    /// A row holds the stored elements of each, in row-major order.
    Shape input;
    std::vector<Shape> outputs;
    /// An index from the start that stands for the last step, at any length.
    std::optional<std::int64_t> last_index;
};

/// Throws InputError with the node and the cause.
Imported import_graph(Graph graph, const OnnxOptions& options);

}  // namespace satlin::onnx_import
