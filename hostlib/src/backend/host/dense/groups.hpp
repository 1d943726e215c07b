#pragma once

#include <span>

#include "backend/host/dense/job.hpp"
#include "backend/host/dense/rows.hpp"

namespace satlin::host {

/// A signal as a source: its layer, and its cell of the kind that the job reads.
struct Source {
    std::size_t layer = 0;
    Place cell = {};
};

/// Up to `group_rows` rows, and the sources of each one's weights.
struct GroupRows {
    std::span<const DenseRow> rows;
    std::vector<std::vector<Source>> sources;
};

/// A job for one group. Its place and slot are left to fill in.
Job group_job(Job::Kind kind, const GroupRows& given);

/// Adds the group of `next` to the job, if it is the same operation on the same sources.
bool merge(Job& job, const Job& next, bool is_same_layer);

/// Once a job has all its groups, sets the carries of its narrow sums and orders their weights.
void complete_job(Job& job);

}  // namespace satlin::host
