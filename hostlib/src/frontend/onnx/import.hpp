#pragma once

#include "frontend/onnx/graph.hpp"

namespace satlin::onnx_import {

struct Imported {
    Model model;
    /// A row holds the stored elements of each, in row-major order.
    Shape input;
    std::vector<Shape> outputs;
};

/// Throws InputError with the node and the cause.
Imported import_graph(Graph graph, const OnnxOptions& options);

}  // namespace satlin::onnx_import
