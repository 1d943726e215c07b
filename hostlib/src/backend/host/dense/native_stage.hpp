#pragma once

#include <memory>
#include <span>

#include "backend/host/dense/job.hpp"

namespace satlin::host {

/// Small narrow jobs as straight-line AVX-512 code, for one sequence. Their time goes into loops
/// and into handing values on through memory, which this does without.
class NativeStage {
public:
    NativeStage() = default;
    /// Stays empty unless the jobs are all narrow, and few. They must outlive it, and the processor
    /// must have AVX-512 with VNNI.
    explicit NativeStage(std::span<const Job> jobs);

    explicit operator bool() const { return code_[0] && code_[1]; }

    void run(Cells& cells) const {
        using Function = void (*)(std::int16_t*, const double*);
        reinterpret_cast<Function>(code_[cells.parity].get())(cells.narrow.data(),
                                                              cells.wide.data());
    }

private:
    /// By parity.
    std::array<std::shared_ptr<void>, 2> code_;
};

}  // namespace satlin::host
