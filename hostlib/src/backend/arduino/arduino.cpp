#include "backend/arduino/arduino.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "backend/names.hpp"

namespace satlin {
namespace {

constexpr std::string_view properties_text = R"(name={0}
version=1.0.0
author=satlin
maintainer=satlin
sentence=A net in fixed point, emitted by satlin.
paragraph=Its header gives the calls and the guarantee.
category=Data Processing
url=
architectures=*
includes={1}
)";

constexpr std::string_view entry_text =
    R"(// The header for a sketch. The calls and the guarantee are in {name}/{inner}. Emitted by satlin.
#pragma once

{before}#include "{name}/{inner}"
{after})";

constexpr std::string_view sketch_start =
    R"(// Runs {name} from the serial monitor, at 115,200 baud. Emitted by satlin.
{usage}#include <{header}>

static {name}_state state;

// Says why the net is not running, unless it is.
static bool isRunning(satlin_status status) {{
  if (status == SATLIN_HALTED) Serial.println(F("halted"));
  if (status == SATLIN_OUT_OF_SPACE) Serial.println(F("out of space"));
  if (status == SATLIN_BAD_INPUT) Serial.println(F("an input is out of range"));
  if (status == SATLIN_ZERO_DENOMINATOR) Serial.println(F("a denominator is zero"));
  if (status == SATLIN_PAST_HORIZON) Serial.println(F("past the horizon"));
  return status == SATLIN_RUNNING;
}}

void setup() {{
  Serial.begin(115200);
  while (!Serial) continue;
  {name}_init(&state);
}}
)";

constexpr std::string_view line_loop = R"(
void loop() {{
  static char line[{line_bytes}];
  static size_t length = 0;
  static int last = 0;
  const int next = Serial.read();
  if (next < 0) return;
  if (next != '\r' && next != '\n') {{
    if (length < sizeof line) line[length++] = next == ',' || next == '\t' ? ' ' : next;
  }} else if (next == '\r' || last != '\r') {{
    if (length == sizeof line) {{
      Serial.println(F("the line is too long"));
    }} else {{
      while (length > 0 && line[length - 1] == ' ') --length;
      line[length] = 0;
      if (length == 0) {name}_init(&state);
      if (length != 0 && !takeLine(line)) Serial.println(F("expected {expected}"));
    }}
    length = 0;
  }}
  last = next;
}}
)";

constexpr std::string_view model_rows = R"(
static bool takeLine(char *text) {{
  // The last row of a sequence also brings out the DELAY rows that are still on their way.
  float in[{name}_INPUTS], out[({name}_DELAY + 1) * {name}_OUTPUTS];
  for (float &sample : in) {{
    const char *start = text;
    sample = strtod(start, &text);
    if (text == start) return false;
  }}
  if (*text != 0) return false;
  // A row that has no outputs leaves these as they are.
  for (float &value : out) value = NAN;
  isRunning({name}_process_f32(&state, in, out, 1));
  for (size_t i = 0; i < sizeof out / sizeof *out && !isnan(out[i]); ++i) {{
    Serial.print(out[i], 7);
    if ((i + 1) % {name}_OUTPUTS == 0) Serial.println();
    else Serial.print(',');
  }}
  return true;
}}
)";

constexpr std::string_view machine_words = R"(
// Takes one tick with these levels on D and V.
static bool tick(bool d, bool v) {{
  const {name}_input inputs[] = {{d, v}};
  return isRunning({name}_step(&state, inputs));
}}

static bool takeLine(char *bits) {{
  const uint32_t data = {data}, valid = {valid}, patience = 100000;
  if (bits[strspn(bits, "01 ")] != 0) return false;
  {name}_init(&state);
  for (; *bits != 0; ++bits) {{
    if (*bits != ' ' && !tick(*bits == '1', true)) return true;
  }}
  bool hasBegun = false;
  for (uint32_t waited = 0; waited < patience; ++waited) {{
    const bool isValid = {name}_word(&state, valid, 0) != 0;
    if (hasBegun && !isValid) break;
    if (isValid) Serial.print({name}_word(&state, data, 0));
    hasBegun = isValid;
    if (!tick(false, false)) return true;
  }}
  Serial.println();
  return true;
}}
)";

constexpr std::string_view code_printer = R"(
// Prints a neuron's code: in decimal, or in hex if it has more than one word.
static void printCode(const __FlashStringHelper *label, uint32_t neuron, uint32_t words) {{
  Serial.print(label);
  if (words == 1) Serial.print({name}_word(&state, neuron, 0));
  for (uint32_t digit = 8 * words; words > 1 && digit-- > 0;) {{
    Serial.print({name}_word(&state, neuron, digit / 8) >> digit % 8 * 4 & 15, HEX);
  }}
}}

static void printOutputs() {{
{prints}  Serial.println();
}}
)";

constexpr std::string_view code_rows = R"(
static bool takeLine(char *text) {{
  {name}_input inputs[{name}_INPUTS];
  for ({name}_input &input : inputs) {{
    const char *start = text;
    const unsigned long code = strtoul(start, &text, 10);
    input = code;
    if (text == start || input != code || code == 0xFFFFFFFF) return false;
  }}
  if (*text != 0) return false;
  if (isRunning({name}_step(&state, inputs))) printOutputs();
  return true;
}}
)";

constexpr std::string_view free_loop = R"(
void loop() {{
  static bool runs = true;
  if (!runs) return;
  const satlin_status status = {name}_step(&state, NULL);
  Serial.print(F("tick "));
  Serial.print((uint32_t)state.ticks);
  Serial.print(F(": "));
  printOutputs();
  runs = isRunning(status);
  delay(250);
}}
)";

/// What sets one kind of sketch apart.
struct SketchKind {
    std::string usage;
    std::string body;
    /// What a line must hold.
    std::string expected;
};

bool answers_on_lines(const Datapath& datapath) {
    const Net& net = datapath.net();
    return net.inputs.size() == 2 && net.inputs[0].name == "D" && net.inputs[1].name == "V" &&
           net.outputs.size() == 2 && net.neurons[net.outputs[1]].name == "valid";
}

SketchKind kind_of(const Datapath& datapath, const ModelPorts* ports) {
    const std::string reset = " An empty line resets the net.";
    const std::string row =
        fmt::format("{} number{}", datapath.inputs.size(), datapath.inputs.size() == 1 ? "" : "s");
    if (ports != nullptr) {
        return {
            "Type a row of samples on a line, in the model's units, and get its outputs." + reset,
            std::string(model_rows).append(line_loop), row};
    }
    if (answers_on_lines(datapath)) {
        return {
            "Type a word's bits on a line, and get its answer's. The line is empty if none comes.",
            std::string(machine_words).append(line_loop), "0s and 1s"};
    }
    if (datapath.inputs.empty())
        return {"It takes four ticks a second, and prints the outputs' codes.",
                std::string(code_printer).append(free_loop)};
    return {
        "Type the inputs' codes on a line, and get the outputs' after one tick. A code is a value "
        "times 2 to the power of its fraction bits, which the header lists." +
            reset,
        std::string(code_printer).append(code_rows).append(line_loop), row};
}

/// A core defines hundreds of short macros, such as PI, SP and B0, before a sketch's first line.
/// They are set aside while the state's members, which have the neurons' names, are declared.
std::string entry_header(const Net& net, const std::string& name, const std::string& inner) {
    Identifiers identifiers;
    const SignalNames names(net, identifiers);
    std::string before, after;
    for (const std::string& member : names.neurons) {
        if (std::ranges::any_of(member, [](char c) { return std::islower(c) != 0; })) continue;
        before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", member);
        after += fmt::format("#pragma pop_macro(\"{}\")\n", member);
    }
    using fmt::arg;
    return fmt::format(entry_text, arg("name", name), arg("inner", inner), arg("before", before),
                       arg("after", after));
}

std::string sketch(const Datapath& datapath, const ModelPorts* ports, const std::string& name,
                   const std::string& header) {
    const std::vector<std::size_t>& outputs = datapath.net().outputs;
    std::string prints;
    for (const std::size_t neuron : outputs) {
        const Bits words = (datapath.registers[neuron].format.width + 31) / 32;
        prints += fmt::format("  printCode(F(\"{}{} {}\"), {}, {});\n", prints.empty() ? "" : ", ",
                              Identifiers().claim(datapath.net().neurons[neuron].name),
                              words > 1 ? "0x" : "", neuron, std::max<Bits>(words, 1));
    }
    const SketchKind kind = kind_of(datapath, ports);
    using fmt::arg;
    return fmt::format(fmt::runtime(std::string(sketch_start) + kind.body), arg("name", name),
                       arg("header", header), arg("usage", comment_lines(kind.usage)),
                       arg("expected", kind.expected), arg("prints", prints),
                       arg("line_bytes", 64 + 24 * datapath.inputs.size()),
                       arg("data", outputs.empty() ? 0 : outputs.front()),
                       arg("valid", outputs.empty() ? 0 : outputs.back()));
}

}  // namespace

std::vector<EmittedFile> arduino_library(std::vector<EmittedFile> c_files, const Datapath& datapath,
                                         const ModelPorts* ports) {
    const auto is_source = [](const EmittedFile& file) { return file.name.ends_with(".c"); };
    const std::string name =
        std::filesystem::path(std::ranges::find_if(c_files, is_source)->name).stem();
    // Only this is on the include path, where a NAME.h could clash with math.h or binary.h.
    const std::string header = name + (ports != nullptr ? "_model.h" : "_net.h");
    for (EmittedFile& file : c_files) file.name = fmt::format("src/{}/{}", name, file.name);
    c_files.push_back({"src/" + header, entry_header(datapath.net(), name,
                                                     ports != nullptr ? header : name + ".h")});
    c_files.push_back({"library.properties", fmt::format(properties_text, name, header)});
    c_files.push_back({fmt::format("examples/{0}_serial/{0}_serial.ino", name),
                       sketch(datapath, ports, name, header)});
    return c_files;
}

}  // namespace satlin
