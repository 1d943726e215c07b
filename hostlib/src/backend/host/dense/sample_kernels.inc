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

/// Calls `work(tag, index, rule)` on whole vectors and then on single values, where `rule` is the
/// index in lists of this period.
template <typename Work>
HWY_INLINE void for_each_vector(std::size_t count, std::size_t period, const Work& work) {
    std::size_t i = 0;
    std::size_t rule = 0;
    for (; i + lanes <= count; i += lanes, rule = rule + lanes == period ? 0 : rule + lanes)
        work(d, i, rule);
    for (; i < count; ++i, ++rule) work(hn::CappedTag<double, 1>(), i, rule);
}

/// Every step is exact, or else rounds without changing a comparison.
template <typename Real>
std::int64_t admit(const SampleRules& rules, const Real* samples, std::size_t count,
                   double* codes) {
    std::size_t in_range = 0;
    std::size_t on_grid = 0;
    const double* const lists[] = {rules.lows.data(),        rules.highs.data(),
                                   rules.gains.data(),       rules.origins.data(),
                                   rules.first_codes.data(), rules.last_codes.data()};
    for_each_vector(
        count, rules.lows.size(), [&](auto tag, std::size_t i, std::size_t at) HWY_ATTR {
            const auto [lows, highs, gains, origins, first_codes, last_codes] = lists;
            const auto sample = load_real(tag, samples + i);
            in_range += hn::CountTrue(tag, hn::And(hn::Ge(sample, hn::Load(tag, lows + at)),
                                                   hn::Le(sample, hn::Load(tag, highs + at))));
            const auto steps = hn::Mul(sample, hn::Load(tag, gains + at));
            const auto whole = hn::Floor(steps);
            on_grid += hn::CountTrue(tag, hn::Eq(steps, whole));
            const auto carry = hn::IfThenElseZero(hn::Ge(hn::Sub(steps, whole), hn::Set(tag, 0.5)),
                                                  hn::Set(tag, 1));
            const auto code = hn::Add(hn::Sub(whole, hn::Load(tag, origins + at)), carry);
            hn::StoreU(hn::Min(hn::Max(code, hn::Load(tag, first_codes + at)),
                               hn::Load(tag, last_codes + at)),
                       tag, codes + i);
        });
    return in_range == count ? static_cast<std::int64_t>(count - on_grid) : -1;
}

template <typename Real>
void scale(const ValueRules& rules, const double* codes, std::size_t count, Real* values) {
    const double* const gains = rules.gains.data();
    const double* const offsets = rules.offsets.data();
    for_each_vector(
        count, rules.gains.size(), [&](auto tag, std::size_t i, std::size_t at) HWY_ATTR {
            const auto value = hn::MulAdd(hn::LoadU(tag, codes + i), hn::Load(tag, gains + at),
                                          hn::Load(tag, offsets + at));
            store_real(tag, value, values + i);
        });
}
