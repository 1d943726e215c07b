// Between the user's floating-point values and codes.

template <typename Tag, typename Real>
HWY_INLINE hn::Vec<Tag> load_real(Tag tag, const Real* from) {
    if constexpr (std::is_same_v<Real, float>) {
        return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, Tag>(), from));
    } else {
        return hn::LoadU(tag, from);
    }
}

template <typename Tag, typename Real>
HWY_INLINE void store_real(Tag tag, hn::Vec<Tag> values, Real* to) {
    if constexpr (std::is_same_v<Real, float>) {
        const hn::Rebind<float, Tag> narrow;
        hn::StoreU(hn::DemoteTo(narrow, values), narrow, to);
    } else {
        hn::StoreU(values, tag, to);
    }
}

/// Takes whole vectors. Every step is exact, or else rounds without changing a comparison.
template <typename Tag, typename Real>
HWY_INLINE std::int64_t admit_vectors(Tag tag, const SampleRule rule, const Real* samples,
                                      std::size_t count, double* codes) {
    const auto set = [tag](double value) HWY_ATTR { return hn::Set(tag, value); };
    auto in_range = hn::Eq(set(0), set(0));
    std::size_t on_grid = 0;
    for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
        const auto sample = load_real(tag, samples + i);
        in_range = hn::And(in_range,
                           hn::And(hn::Ge(sample, set(rule.low)), hn::Le(sample, set(rule.high))));
        const auto steps = hn::Mul(sample, set(rule.gain));
        const auto whole = hn::Floor(steps);
        on_grid += hn::CountTrue(tag, hn::Eq(steps, whole));
        const auto carry = hn::IfThenElseZero(hn::Ge(hn::Sub(steps, whole), set(0.5)), set(1));
        const auto code = hn::Add(hn::Sub(whole, set(rule.origin)), carry);
        hn::StoreU(hn::Min(hn::Max(code, set(rule.first_code)), set(rule.last_code)), tag,
                   codes + i);
    }
    return hn::AllTrue(tag, in_range) ? static_cast<std::int64_t>(count - on_grid) : -1;
}

constexpr hn::CappedTag<double, 1> one_lane;

template <typename Real>
std::int64_t admit(const SampleRule& rule, const Real* samples, std::size_t count, double* codes) {
    const std::size_t most = count / lanes * lanes;
    const std::int64_t first = admit_vectors(d, rule, samples, most, codes);
    if (most == count) return first;
    const std::int64_t rest =
        admit_vectors(one_lane, rule, samples + most, count - most, codes + most);
    return first < 0 || rest < 0 ? -1 : first + rest;
}

template <typename Real>
void scale(const double* codes, const double* gains, const double* offsets, std::size_t count,
           Real* values) {
    const auto scale_at = [&](auto tag, std::size_t i) HWY_ATTR {
        const auto value = hn::MulAdd(hn::LoadU(tag, codes + i), hn::LoadU(tag, gains + i),
                                      hn::LoadU(tag, offsets + i));
        store_real(tag, value, values + i);
    };
    std::size_t i = 0;
    for (; i + lanes <= count; i += lanes) scale_at(d, i);
    for (; i < count; ++i) scale_at(one_lane, i);
}
