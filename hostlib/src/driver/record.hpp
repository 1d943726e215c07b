#pragma once

#include "satlin/emit/files.hpp"
#include "satlin/options.hpp"

namespace satlin {

/// NAME_source.json, which says what a folder of RTL was emitted from.
EmittedFile emit_record(const std::string& name, const std::string& source,
                        const Settings& settings);

/// Takes the name and the settings that were left out from the record in `request.rtl_dir`, if
/// there is one, and returns whether there were any. Throws InputError for a setting that differs.
bool apply_record(CheckRequest& request, Settings& settings);

}  // namespace satlin
