#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace satlin {

/// Base of everything that satlin throws on purpose. The message is written for the user.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The requested bound cannot be met.
class UnmetError : public Error {
public:
    using Error::Error;
};

/// Bad input or usage.
class InputError : public Error {
public:
    using Error::Error;
};

/// A stated limit was passed, or a tool is missing or failed.
class LimitError : public Error {
public:
    using Error::Error;
};

/// A net divided by zero. Engines catch this, and report it as their status.
class FaultError : public Error {
public:
    using Error::Error;
};

/// A place in a source. Lines and columns count from 1, and 0 means unknown.
struct Position {
    std::string file;
    std::size_t line = 0;
    std::size_t column = 0;
};

/// "file:line:column", less the unknown parts. Messages about input begin with this and ": ".
std::string to_string(const Position& position);

}  // namespace satlin
