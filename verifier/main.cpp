#include <cstdlib>
#include <fstream>
#include <iostream>

#include "methods.hpp"

namespace {

constexpr std::size_t most_number_bytes = std::size_t{1} << 30;

/// A short file can ask for many long numbers, and GMP aborts if it gets no memory.
void* resize_number(void* block, std::size_t before, std::size_t after) {
    static std::size_t held = 0;
    held += after - before;
    if (after == 0) return std::free(block), nullptr;
    if (void* const made = held <= most_number_bytes ? std::realloc(block, after) : nullptr)
        return made;
    std::cerr << "not proved: the certificate's numbers need too much memory\n";
    std::_Exit(1);
}

}  // namespace

int main(int count, char** arguments) {
    const std::string name = count == 2 ? arguments[1] : "";
    if (name.empty() || name.starts_with('-')) {
        const bool is_asked = name == "--help" || name == "-h";
        (is_asked ? std::cout : std::cerr)
            << "Usage: satlin-verify FILE\n"
               "Checks a certificate from `satlin check --certificate FILE`, and prints its "
               "claim.\n"
               "The exit status is 0 if the claim is proved, and 1 if not.\n";
        return is_asked ? 0 : 1;
    }
    mp_set_memory_functions([](std::size_t size) { return resize_number(nullptr, 0, size); },
                            resize_number,
                            [](void* block, std::size_t size) { resize_number(block, size, 0); });
    try {
        std::ifstream file(name);
        const std::string claim = verifier::verify(verifier::parse(file));
        std::cout << claim << "\nThe certificate holds.\n";
        return 0;
    } catch (const verifier::Json::exception& error) {
        const std::string cause = error.what();
        std::cerr << name << ": not a certificate:" << cause.substr(cause.find(']') + 1) << '\n';
    } catch (const std::bad_alloc&) {
        std::cerr << name << ": not proved: there is not enough memory\n";
    } catch (const std::exception& error) {
        std::cerr << name << ": not proved: " << error.what() << '\n';
    }
    return 1;
}
