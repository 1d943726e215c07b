#pragma once

#include <sys/types.h>

namespace satlin::unfinished {

/// What a signal that ends the program must clear away: files, folders and running programs.
/// A path must stay where it is until it is forgotten.
void remember(const char* path);
void forget(const char* path);
void remember(pid_t program);
void forget(pid_t program);

}  // namespace satlin::unfinished
