#pragma once

#include "satlin/datapath/datapath.hpp"
#include "satlin/precision/guarantee.hpp"

namespace satlin {

/// The widest of each operation in each of the importer's layers, or else in the whole net.
Json layer_widths(const Datapath& datapath);

}  // namespace satlin
