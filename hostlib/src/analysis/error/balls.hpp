#pragma once

#include "analysis/error/dense.hpp"

namespace satlin::error_bounds {

/// Bounds a value whose magnitude is at most noise + the sum of weight * |form|. A form is a linear
/// combination of a zonotope's unknowns, stored as its coefficients. By the Cauchy-Schwarz
/// inequality,
///
///     value^2 <= spread * (noise + the sum of weight * form^2 / bound)
struct Envelope {
    struct Part {
        double weight;
        Vector form;
        /// Bounds the form's magnitude.
        double bound;
    };

    static Envelope of_noise(double noise) { return {{}, noise, noise, noise}; }
    static Envelope of_form(const Vector& form, double bound) {
        return {{{1, form, bound}}, 0, bound, bound};
    }

    void add(double weight, const Envelope& other);

    std::vector<Part> parts;
    double noise = 0;
    /// Bounds the value's magnitude. This and the spread are at most the sum of all the bounds.
    double size = 0;
    double spread = 0;
};

/// The envelope of u * `gated` + v * `gate`, for a sigmoid whose value is in `box`. There u is its
/// distance from the centre, and v its slope, each as a share of the greatest. The result is below
/// the plain sum, since a sigmoid cannot be both steep and far from a half. The gate's own noise is
/// not scaled.
Envelope through_gate(Envelope gated, const Envelope& gate, const Span& box, double steepest);

/// The unknowns of affine forms, in groups. Each unknown is in [-1, 1], as in a zonotope, and each
/// group also lies in a ball: a layer cannot get the worst error in all of its units at once.
class Unknowns {
public:
    Index size() const {
        return groups_.empty() ? 0 : groups_.back().first + groups_.back().weights.size();
    }
    /// Adds one unknown for each value, which stands for that value divided by its envelope's size.
    void add_group(const std::vector<Envelope>& values);

    /// Bounds the form's magnitude.
    double bound(const Eigen::Ref<const Vector>& form) const;

private:
    /// Bounds the sum of the squares of these forms, each a column.
    double squares_bound(Matrix forms) const;

    /// The unknowns times their weights have a Euclidean norm of at most the radius.
    struct Group {
        Index first;
        Vector weights;
        double radius;
    };

    std::vector<Group> groups_;
};

}  // namespace satlin::error_bounds
