#pragma once

#include <memory>

#include "interval.hpp"

namespace verifier {

/// A linear combination of a zonotope's unknowns. Unknowns that were added later have weight 0.
using Form = std::shared_ptr<const std::vector<Upper>>;

/// What is known of a value: its magnitude is at most `size`, and
///
///     value^2 <= spread * (noise + the sum of weight * form^2 / bound)
///
/// By the Cauchy-Schwarz inequality, a weighted sum of such values obeys the same weighted sums.
struct Envelope {
    struct Part {
        Upper weight;
        Form form;
        Upper bound;
    };

    static Envelope of_noise(Upper noise) { return {{}, noise, noise, noise}; }
    /// The form's magnitude is at most `bound`.
    static Envelope of_form(const Form& form, Upper bound);
    void add(Upper weight, const Envelope& other);

    std::vector<Part> parts;
    Upper noise;
    Upper size;
    Upper spread;
};

/// The unknowns of affine forms, in groups. Each has a bound, and each group also lies in a ball:
/// a layer cannot get the worst error in all of its units at once.
class Unknowns {
public:
    std::size_t size() const { return sizes_.size(); }
    Upper size_of(std::size_t unknown) const { return sizes_[unknown]; }
    /// An unknown for each value, divided by its scale.
    void add_group(const std::vector<Envelope>& values, const std::vector<Upper>& scales);
    /// Bounds the form's magnitude.
    Upper bound(const std::vector<Upper>& form) const;

private:
    struct Group {
        std::size_t first;
        std::size_t end;
        Upper radius;
    };

    /// Bounds the Euclidean norm of the values of these forms, each times its factor.
    Upper norm_bound(const std::vector<std::pair<Upper, Form>>& forms) const;

    std::vector<Upper> sizes_;
    std::vector<Group> groups_;
};

}  // namespace verifier
