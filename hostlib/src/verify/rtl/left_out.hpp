#pragma once

#include <map>
#include <set>

#include "satlin/emit/files.hpp"

namespace satlin::checking {

/// The files that a proof of the core does not vouch for, each with a clause that says why.
/// `own` are those that satlin writes, `files` those that are there, and `were_read` the names of
/// those that Yosys read.
std::map<std::string, std::string> left_out(std::span<const EmittedFile> own,
                                            std::span<const EmittedFile> files,
                                            const std::set<std::string>& were_read);

const EmittedFile* find_file(std::span<const EmittedFile> files, const std::string& name);

}  // namespace satlin::checking
