#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "frontend/text/number_text.hpp"
#include "satlin/precision/guarantee.hpp"

namespace satlin::testing {

inline Rational number_in(const Json& field) {
    return field.is_string()         ? parse_rational(field.get<std::string>())
           : field.is_number_float() ? Rational(field.get<double>())
                                     : Rational(field.get<long>());
}

/// Runs a certificate's source and datapath as docs/certificates.md defines them, with integers
/// that wrap. It shares nothing with the verifier, and throws if the two cannot be run.
class CertificateOracle {
public:
    explicit CertificateOracle(const Json& certificate)
        : claim_(certificate.at("claim")),
          source_(certificate.at("source")),
          datapath_(certificate.at("datapath")) {}

    /// The largest error of an output on some signals, less a margin for the source's rounding.
    double largest_error(std::mt19937_64& random, int signals, long most_ticks) {
        const long ticks = claim_.at("ticks").is_null()
                               ? most_ticks
                               : std::min(most_ticks, whole(claim_.at("ticks")));
        double largest = 0;
        for (int signal = 0; signal < signals; ++signal) {
            values_.clear();
            codes_.clear();
            for (const Json& state : source_.at("states"))
                values_.push_back(real(state.at("init")));
            for (const Json& own : datapath_.at("registers"))
                codes_.push_back(
                    {wrapped(integer(own.at("init")), own), whole(own.at("fraction"))});
            for (long tick = 0; tick < ticks; ++tick) {
                give_inputs(random, signal % 3);
                step_source();
                step_datapath();
                largest = std::max(largest, output_error());
            }
        }
        return largest;
    }

private:
    struct Code {
        Integer value;
        long fraction;
    };

    static Integer integer(const Json& field) {
        const Rational value = number_in(field);
        if (value.get_den() != 1) throw std::invalid_argument("not an integer");
        return value.get_num();
    }
    static long whole(const Json& field) { return integer(field).get_si(); }
    static double real(const Json& field) { return number_in(field).get_d(); }
    static Integer moved(const Integer& value, long left) {
        if (std::abs(left) > 1 << 20) throw std::invalid_argument("too long a shift");
        return left < 0 ? Integer(value >> -left) : Integer(value << left);
    }
    static Integer wrapped(const Integer& value, const Json& format, bool is_signed = false) {
        const long width = whole(format.at("width"));
        const Integer half = is_signed ? moved(1, width - 1) : 0;
        return value - moved(moved(value + half, -width), width);
    }

    /// Samples are at the ends of their ranges, anywhere, or mostly at the top.
    void give_inputs(std::mt19937_64& random, int manner) {
        for (std::size_t i = 0; i < claim_.at("inputs").size(); ++i) {
            const Json& input = claim_["inputs"][i];
            const Json& format = datapath_.at("inputs").at(i);
            const Rational low = number_in(input.at("low"));
            const Rational high = number_in(input.at("high"));
            const Rational share = manner == 1 ? scaled(random() >> 24, -40)
                                               : Rational(random() % (2 + 3 * manner) > 0 ? 1 : 0);
            Rational sample = low + (high - low) * share;
            if (input.contains("fraction")) {
                const long places = whole(input["fraction"]);
                sample =
                    std::max<Rational>(rounded_down(sample, places), -rounded_down(-low, places));
            }
            const Rational scale = number_in(input.at("scale"));
            if (sample > high || scale == 0) throw std::invalid_argument("no such sample");
            const long fraction = whole(format.at("fraction"));
            const Integer code = floor(
                scaled((sample - number_in(input.at("offset"))) / scale, fraction) + ratio(1, 2));
            const Integer held =
                std::min(std::max(code, integer(format.at("first"))), integer(format.at("last")));
            values_.push_back(sample.get_d());
            codes_.push_back({wrapped(held, format), fraction});
        }
    }

    double value_of(const Json& unit) const {
        const std::string function = unit.at("function");
        if (function == "product")
            return values_.at(whole(unit["left"])) * values_.at(whole(unit["right"]));
        double sum = real(unit.at("bias"));
        for (const Json& term : unit.at("weights"))
            sum += values_.at(whole(term[0])) * real(term[1]);
        if (unit.contains("low")) sum = std::max(sum, real(unit["low"]));
        if (unit.contains("high")) sum = std::min(sum, real(unit["high"]));
        return function == "sum"       ? sum
               : function == "tanh"    ? std::tanh(sum)
               : function == "sigmoid" ? 1 / (1 + std::exp(-sum))
               : function == "exp"     ? std::exp(std::min(sum, 0.0))
                                       : 1 / std::max(sum, 1.0);
    }

    void step_source() {
        for (const Json& unit : source_.at("units")) values_.push_back(value_of(unit));
        std::vector<double> next;
        for (const Json& state : source_.at("states")) next.push_back(value_of(state));
        values_ = next;
    }

    /// The sum, cut to these fraction bits.
    Integer total(const Json& sum, long fraction) const {
        Integer all = integer(sum.at("constant"));
        for (const Json& addend : sum.at("addends"))
            all += moved(codes_.at(whole(addend[0])).value * integer(addend[1]), whole(addend[2]));
        return moved(wrapped(all, sum, true), fraction - whole(sum.at("fraction")));
    }

    Integer curve_code(const Json& table, const Json& sum) const {
        const long offset_bits = whole(table.at("offset_bits"));
        const Json& segments = table.at("segments");
        const Integer argument =
            std::clamp<Integer>(total(sum, whole(table.at("argument_bits"))) -
                                    moved(integer(table.at("first_segment")), offset_bits),
                                0, moved(segments.size(), offset_bits) - 1);
        const Integer segment = moved(argument, -offset_bits);
        const Json& coefficients = segments.at(segment.get_ui());
        Integer value;
        for (std::size_t power = coefficients.size(); power-- > 0;) {
            const long dropped = offset_bits + (power == 0 ? whole(table.at("guard_bits")) : 0);
            value = integer(coefficients[power]) +
                    moved(value * (argument - moved(segment, offset_bits)) + moved(1, dropped - 1),
                          -dropped);
        }
        return value;
    }

    Code code_of(const Json& own, const std::string& operation) const {
        const long fraction = whole(own.at("fraction"));
        Integer value;
        if (operation == "product") {
            const Code& left = codes_.at(whole(own["left"]));
            const Code& right = codes_.at(whole(own["right"]));
            value = moved(left.value * right.value + integer(own["constant"]),
                          fraction - left.fraction - right.fraction);
        } else {
            value = operation == "curve"
                        ? curve_code(datapath_["tables"].at(whole(own["table"])), own["sum"])
                        : total(own["sum"], fraction);
            if (operation != "sum") value = std::clamp<Integer>(value, 0, moved(1, fraction));
        }
        return {wrapped(value, own, own.value("signed", false)), fraction};
    }

    void step_datapath() {
        for (const Json& let : datapath_.at("lets"))
            codes_.push_back(code_of(let, let["operation"]));
        std::vector<Code> next;
        for (const Json& own : datapath_.at("registers")) next.push_back(code_of(own, "clamp"));
        codes_ = next;
    }

    double output_error() const {
        double largest = 0;
        for (const Json& output : claim_.at("outputs")) {
            const auto& [code, fraction] = codes_.at(whole(output.at("register")));
            const double offset = real(output.at("offset"));
            const double scale = real(output.at("scale"));
            const double read = offset + scale * scaled(code, -fraction).get_d();
            const double margin = 1e-11 * (std::abs(offset) + std::abs(scale));
            largest =
                std::max(largest, std::abs(read - values_.at(whole(output.at("state")))) - margin);
        }
        return largest;
    }

    const Json& claim_;
    const Json& source_;
    const Json& datapath_;
    /// By signal.
    std::vector<double> values_;
    std::vector<Code> codes_;
};

}  // namespace satlin::testing
