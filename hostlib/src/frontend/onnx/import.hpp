#pragma once

#include "frontend/onnx/graph.hpp"

namespace satlin::onnx_import {

struct Imported {
    Model model;
    /// The shapes of the signal and the results. A row holds their elements in row-major order.
    Shape input;
    std::vector<Shape> outputs;
};

/// Throws InputError with the node and the cause.
Imported import_graph(Graph graph, const OnnxOptions& options);

}  // namespace satlin::onnx_import
