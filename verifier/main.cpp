#include <fstream>
#include <iostream>

#include "methods.hpp"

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
    try {
        std::ifstream file(name);
        verifier::require(file.is_open(), "the file cannot be read");
        const std::string claim = verifier::verify(verifier::Json::parse(file));
        std::cout << claim << "\nThe certificate holds.\n";
        return 0;
    } catch (const verifier::Json::exception& error) {
        const std::string cause = error.what();
        std::cerr << name << ": not a certificate:" << cause.substr(cause.find(']') + 1) << '\n';
    } catch (const std::exception& error) {
        std::cerr << name << ": not proved: " << error.what() << '\n';
    }
    return 1;
}
