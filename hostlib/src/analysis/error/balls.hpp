#pragma once

#include "analysis/error/dense.hpp"

namespace satlin::error_bounds {

/// The unknowns of affine forms, in groups. Each unknown is in [-1, 1], as in a zonotope, and each
/// group also lies in a ball: a layer cannot get the worst error in all of its units at once.
/// A form is a vector with a weight for each unknown.
class Unknowns {
public:
    Index size() const { return groups_.empty() ? 0 : groups_.back().first + groups_.back().size; }
    void add_group(Index count, double radius);

    /// Bounds the form's magnitude.
    double bound(const Eigen::Ref<const Vector>& form) const;
    /// Bounds the Euclidean norm of the values of these forms, each a column.
    double norm_bound(Matrix forms) const;

private:
    struct Group {
        Index first;
        Index size;
        double radius;
    };

    std::vector<Group> groups_;
};

}  // namespace satlin::error_bounds
