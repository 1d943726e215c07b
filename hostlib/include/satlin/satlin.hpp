#pragma once

// What most programs need. docs/architecture.md lists the headers of the single stages.

#include "satlin/compilation.hpp"
#include "satlin/engine/host.hpp"
#include "satlin/model/runner.hpp"
#include "satlin/net/builder.hpp"
#include "satlin/support/error.hpp"
