#pragma once

#include "backend/c/layout.hpp"

namespace satlin::c {

/// The kernels' part of a tick.
struct KernelText {
    /// `order` lists the lets and neurons as the tick works them out.
    KernelText(const Datapath& datapath, const StateLayout& layout,
               const std::vector<Signal>& order);

    /// For before the function, and for its top.
    std::string tables;
    std::string locals;
    /// For each let or neuron of a kernel, the statements that define its sum.
    std::map<Signal, std::string> sums;
};

/// The statement that gives the row's variable this value.
std::string definition(const StateLayout& layout, const Row& row, const std::string& value);

/// A Cortex-M4's loop over 16-bit samples: its kernel, and the statements of `process_i16`.
struct SectionsText {
    std::string kernel;
    std::string loop;
};

/// Nothing unless the model is a filter in parallel form, whose numbers fit the kernel.
std::optional<SectionsText> sections_text(const Datapath& datapath, const StateLayout& layout);

/// A packed layer's rows must come in order, with none of another between them.
void add_packed_text(const StateLayout& layout, KernelText& result);

}  // namespace satlin::c
