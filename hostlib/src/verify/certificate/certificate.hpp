#pragma once

#include "satlin/check/verdict.hpp"
#include "satlin/datapath/datapath.hpp"
#include "satlin/model/translate.hpp"
#include "satlin/precision/guarantee.hpp"

namespace satlin {

/// A proof of the guarantee that the verifier has accepted; docs/certificates.md has its format.
/// The source is `model`'s model if there is one, and else `net`. Throws InputError for a
/// guarantee or a datapath that no certificate can hold, and LimitError if no witness is found and
/// verified within the limits.
Json make_certificate(const Net& net, const ModelNet* model, const Datapath& datapath,
                      const Guarantee& guarantee, const CheckLimits& limits = {});

namespace certificates {

Json table_fields(const CurveTable& table);

/// All of a certificate but the witness's ranges, tolerances and errors. `layers` gets the
/// number of each node's layer.
Json statement_of(const Net& net, const ModelNet* model, const Datapath& datapath,
                  const Guarantee& guarantee, Json& layers);

}  // namespace certificates
}  // namespace satlin
