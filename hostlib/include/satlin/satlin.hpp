#pragma once

// What most programs need. Start with Compilation; the other headers are for single stages.

#include "satlin/compilation.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/model/runner.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/support/error.hpp"
