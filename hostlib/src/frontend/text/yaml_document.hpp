#pragma once

#include <yaml-cpp/yaml.h>

namespace satlin {

/// The text's one document. Throws YAML::Exception if anything but empty ones follows it.
YAML::Node load_yaml_document(const std::string& text);

}  // namespace satlin
