#pragma once

#include "backend/c/layout.hpp"

namespace satlin::c {

/// How a model's call on blocks converts one type of sample.
struct Samples {
    /// Of the function's name.
    std::string suffix;
    std::string in_type;
    std::string out_type;
    /// For the header: a few words, and then whole sentences.
    std::string summary;
    std::string comment;
    /// Declarations, and the statements that fill `inputs` from `in`, and `out` from the state.
    std::string tables;
    std::string read;
    std::string write;
    /// Whether the samples are 16-bit integers, and the guarantee has room to round outputs to
    /// them.
    bool may_round = false;
};

/// Floats, 16-bit integers if the inputs' ranges hold them all, and the net's own codes.
std::vector<Samples> sample_types(const Datapath& datapath, const StateLayout& layout);

}  // namespace satlin::c
