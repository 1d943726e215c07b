#include "frontend/text/yaml_document.hpp"

#include <yaml-cpp/eventhandler.h>

#include <sstream>

namespace satlin {
namespace {

/// yaml-cpp's `Load` ignores what follows the first document. Its `LoadAll` takes a stray comma for
/// an empty one without passing it, and so never ends.
class LaterDocuments final : public YAML::EventHandler {
public:
    void OnDocumentStart(const YAML::Mark& mark) override {
        if (mark.pos == start_) throw YAML::ParserException(mark, "a stray comma or bracket");
        start_ = mark.pos;
    }
    void OnDocumentEnd() override { is_later_ = true; }
    void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override {}
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t /*anchor*/) override { see(mark); }
    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  const std::string& /*value*/) override {
        see(mark);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/,
                         YAML::anchor_t /*anchor*/, YAML::EmitterStyle::value /*style*/) override {
        see(mark);
    }
    void OnSequenceEnd() override {}
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                    YAML::EmitterStyle::value /*style*/) override {
        see(mark);
    }
    void OnMapEnd() override {}

private:
    void see(const YAML::Mark& mark) const {
        if (is_later_) throw YAML::ParserException(mark, "a second YAML document begins here");
    }

    int start_ = -1;
    bool is_later_ = false;
};

}  // namespace

YAML::Node load_yaml_document(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (LaterDocuments later; parser.HandleNextDocument(later);) continue;
    return YAML::Load(text);
}

}  // namespace satlin
