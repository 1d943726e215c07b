#pragma once

#include "satlin/real/oracle_machine.hpp"

namespace satlin {

/// The query n as the oracle takes it: 0.33...3 in base 4, with n threes.
Rational tally_query(std::size_t n);

/// The net of Lemma 8.5, corrected so that it can be asked again. Its real weight is the oracle, in
/// `cantor_base_3` as printed or in `cantor_base_4`.
///
/// Hold `tally_query(n)` on input u1 and 1 on u2 for one tick, with 1 <= n <= `longest` <= 30.
/// After n more, output t3 is 1 for a tick, and x5 is the oracle's nth symbol. The next query may
/// come a tick after that.
RealNet retrieval_net(const RealWeight& oracle, std::size_t longest);

/// The neurons of an oracle net (Definition 8.3).
struct OracleNeurons {
    std::size_t query = 0;
    std::size_t answer = 0;
    std::size_t wait = 0;
};

/// Adds the retrieval net to `net`, whose own neurons keep their indices. To ask, `net` puts a
/// `tally_query` of at least 1 in `query` and raises `wait`, and holds all three. In one later tick
/// `answer` is set, and the other two fall to 0. Nothing is frozen: `net` must wait by itself.
RealNet couple_oracle(Net net, const OracleNeurons& neurons, const RealWeight& oracle);

}  // namespace satlin
