#pragma once

#include <fstream>
#include <string>
#include <vector>

namespace satlin {

/// An array of real numbers as `numpy.save` writes it, read in constant memory.
class NpyArray {
public:
    /// Its errors name the file.
    explicit NpyArray(const std::string& file);

    const std::vector<std::size_t>& shape() const { return shape_; }
    /// As Python prints it.
    std::string shape_text() const;

    /// The next element, with the last axis running fastest. Its errors are bare causes.
    double next();

private:
    void read_header();
    void refill();
    double decode(const char* bytes) const;

    std::ifstream file_;
    std::vector<std::size_t> shape_;
    /// NumPy's letter: b, i, u or f.
    char kind_ = 0;
    std::size_t item_bytes_ = 0;
    bool is_big_endian_ = false;
    /// If the file runs down a matrix's columns, how many there are. Otherwise 1.
    std::size_t strips_ = 1;
    std::size_t strip_length_ = 1;
    std::streamoff data_start_ = 0;
    /// Of each strip.
    std::size_t items_read_ = 0;
    std::vector<double> block_;
    std::size_t block_used_ = 0;
};

}  // namespace satlin
