#pragma once

#include "satlin/machine/machine.hpp"

namespace satlin::cli {

/// A Program whose word is not in its net, but is sent to it on `word_lines`.
class TakesWord {
public:
    virtual ~TakesWord() = default;

    /// Empty if none was given.
    virtual const Word& word() const = 0;
};

}  // namespace satlin::cli
