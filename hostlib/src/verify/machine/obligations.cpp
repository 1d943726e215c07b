#include "verify/machine/obligations.hpp"

#include <z3.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <thread>

#include "satlin/support/error.hpp"
#include "support/parallel.hpp"

namespace satlin::proof {
namespace {

/// Starting Z3 costs as much as this many obligations.
constexpr std::size_t least_for_a_thread = 64;

constexpr const char* preamble =
    "(set-logic QF_LRA) (declare-const v0 Real)\n"
    "(define-fun sat ((x Real)) Real (ite (<= x 0) 0 (ite (>= x 1) 1 x)))\n";

std::string query_of(const std::string& formula) {
    return fmt::format("(push 1) (assert {}) (check-sat) (pop 1)\n", formula);
}

class Solver {
public:
    Solver() : context_(Z3_mk_context(nullptr), Z3_del_context) {
        Z3_set_error_handler(context_.get(), nullptr);
        say(preamble);
    }

    bool refutes(const std::string& formula) { return say(query_of(formula)) == "unsat\n"; }

private:
    std::string say(const std::string& commands) {
        std::string answer = Z3_eval_smtlib2_string(context_.get(), commands.c_str());
        if (Z3_get_error_code(context_.get()) != Z3_OK) throw LimitError("Z3 failed: {}", answer);
        return answer;
    }

    std::unique_ptr<std::remove_pointer_t<Z3_context>, void (*)(Z3_context)> context_;
};

}  // namespace

std::string smt(const Rational& value) {
    if (value < 0) return "(- " + smt(-value) + ")";
    if (value.get_den() == 1) return value.get_str();
    return "(/ " + value.get_num().get_str() + " " + value.get_den().get_str() + ")";
}

std::size_t Ledger::define(const std::string& sum) {
    text_ += fmt::format("(let ((v{} (sat {}))) ", ++variables_, sum);
    ++open_;
    return variables_;
}

void Ledger::claim(const std::string& sum, const Rational& value) {
    const std::string_view relation = value == 0 ? "<=" : value == 1 ? ">=" : "=";
    text_ += fmt::format("(and ({} {} {}) ", relation, sum, smt(value));
    ++open_;
}

std::string Ledger::obligation(const Range& bounds, const std::string& goal) const {
    return fmt::format("(and (<= {} v0) (<= v0 {}) (not {}{}{}))", smt(bounds.low),
                       smt(bounds.high), text_, goal, std::string(open_, ')'));
}

std::vector<std::size_t> undischarged(const std::vector<const std::string*>& obligations,
                                      const CheckLimits& limits) {
    if (limits.keep && !obligations.empty()) {
        std::string script = preamble;
        for (const std::string* formula : obligations) script += query_of(*formula);
        limits.keep("machine.smt2", script);
    }
    const std::size_t threads =
        std::min<std::size_t>(1 + obligations.size() / least_for_a_thread,
                              std::max(1U, std::thread::hardware_concurrency()));
    std::vector<std::uint8_t> fails(obligations.size());
    std::atomic<std::size_t> next = 0;
    parallel_for(threads, [&](std::size_t) {
        Solver solver;
        for (std::size_t i = next++; i < fails.size() && !limits.expired(); i = next++) {
            report_progress("proving the net's steps with Z3", i, fails.size());
            fails[i] = solver.refutes(*obligations[i]) ? 0 : 1;
        }
    });
    std::vector<std::size_t> failed;
    for (std::size_t i = 0; i < fails.size(); ++i) {
        if (fails[i] != 0) failed.push_back(i);
    }
    return failed;
}

}  // namespace satlin::proof
