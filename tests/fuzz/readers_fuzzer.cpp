// Feeds one reader. A share of what it accepts goes through a whole conversion, which checks the
// model's invariants after every pass. No thread is started, and no binary is looked for.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/options/arguments.h"
#include "cli/run/conversion.h"
#include "formats/registry.h"

namespace inlinegrind {
namespace {

const Format& fuzzed_format() {
  const char* name = std::getenv("FUZZ_TARGET");
  for (const Format* format : input_formats()) {
    if (name != nullptr && format->name == name) return *format;
  }
  std::abort();
}

class Harness {
 public:
  Harness() {
    for (const Format* format : output_formats()) {
      // These would open the source files that the input names.
      if (format->name == "annotate" || format->name == "source") continue;
      add_conversion({"--no-source", "-f", std::string(format->name)});
    }
    add_conversion({"--wall", "--by=thread", "-f", "report"});
  }

  void run(std::string_view bytes) {
    // Passes and writers take far longer than a reader.
    constexpr size_t kInputsForOneConversion = 32;
    if (!reader_.recognizes(bytes)) return;
    store(bytes);
    const size_t choice =
        std::hash<std::string_view>()(bytes) % (kInputsForOneConversion * conversions_.size());
    Diagnostics diagnostics;
    if (choice < conversions_.size()) {
      Conversion(conversions_[choice], diagnostics).run();
      return;
    }
    BinaryStore binaries(false, {}, pool_, diagnostics);
    Profile profile;
    Input input(path_);
    ProfileBuilder builder(profile);
    reader_.read(input, {builder, binaries, pool_, diagnostics, conversions_.front().given});
  }

 private:
  void add_conversion(std::vector<std::string> words) {
    words.insert(words.end(), {"--no-binaries", "--jobs=1", "-o", "/dev/null", path_});
    const auto [options, operands] = Arguments(words);
    conversions_.emplace_back(options, operands);
  }

  void store(std::string_view bytes) const {
    if (::pwrite(memory_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes) ||
        ::ftruncate(memory_.get(), std::ssize(bytes)) != 0) {
      std::abort();
    }
  }

  const Format& reader_ = fuzzed_format();
  FileDescriptor memory_{::memfd_create("input", 0)};
  std::string path_ = fmt::format("/proc/self/fd/{}", memory_.get());
  WorkerPool pool_{1};
  std::vector<Settings> conversions_;
};

}  // namespace
}  // namespace inlinegrind

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static inlinegrind::Harness harness;
  try {
    harness.run({reinterpret_cast<const char*>(data), size});
  } catch (const inlinegrind::Error&) {
    return 0;
  }
  return 0;
}
