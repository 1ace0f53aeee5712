#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inlinegrind {

/// How samples can be incomplete: a cut-off stack, a frame without a name, or missing altogether.
enum class LossKind : uint8_t { kCutOff, kUnresolved, kUnrecorded, kUncounted };

/// A share of the profile that is missing or incomplete.
struct Loss {
  LossKind kind;
  int64_t part = 0;
  int64_t whole = 0;
  /// What follows the share in a list of small losses: "cut off".
  std::string_view brief;
  /// The warning for a large loss. It may have several lines, and has been through printable().
  std::string message;

  bool is_small() const {
    constexpr double kLeastWarnedShare = 0.01;
    return static_cast<double>(part) < kLeastWarnedShare * static_cast<double>(whole);
  }
};

/// Collects the warnings and notes of a conversion, to be printed at its end. A warning means that
/// the result may mislead. Thread-safe.
class Diagnostics {
 public:
  /// Whether perf's options have to be given through --perf-arg.
  explicit Diagnostics(bool runs_perf = false) : runs_perf_(runs_perf) {}

  /// Something was damaged or could not be used; `--strict` makes this a failure.
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    add(Kind::kDamage, format, fmt::format(format, std::forward<Args>(args)...));
  }
  /// A warning about something that loses no data, and which `--strict` lets pass.
  template <class... Args>
  void caution(fmt::format_string<Args...> format, Args&&... args) {
    add(Kind::kCaution, format, fmt::format(format, std::forward<Args>(args)...));
  }
  /// Something was estimated, or left out on request.
  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    add(Kind::kNote, format, fmt::format(format, std::forward<Args>(args)...));
  }
  /// A loss from 1% on is a warning. All smaller ones share one note. `--strict` fails on either.
  void lose(Loss loss);
  /// A note on the cause of a kind of loss, which is shown only with that loss's warning.
  void explain(LossKind kind, std::string_view cause);
  /// The share of the cost, in percent, that is cut off, unresolved or both.
  void set_flawed_percent(double share);

  /// How this user passes an option to perf record: "-F 99" or "--perf-arg=-F99".
  std::string perf_option(std::string_view option, std::string_view value = {}) const;

  /// Whether nothing was lost, except that `tolerance` percent may be cut off or unresolved.
  bool is_within(double tolerance) const;
  /// Losses come first, the largest before the others. The rest are sorted and distinct, so that
  /// the order of threads does not show, and many that were made from one format string share a
  /// line.
  std::vector<std::string> warnings() const;
  std::vector<std::string> notes() const;
  /// All losses, large and small, in no fixed order.
  std::vector<Loss> losses() const;

 private:
  enum class Kind : uint8_t { kDamage, kCaution, kNote };

  struct Message {
    Kind kind;
    std::string format;
    std::string text;
  };

  void add(Kind kind, fmt::string_view format, std::string_view message);
  std::vector<std::string> condensed(bool of_notes) const;

  bool runs_perf_;
  mutable std::mutex mutex_;
  std::vector<Message> messages_;
  std::vector<Loss> losses_;
  std::vector<std::pair<LossKind, std::string>> causes_;
  double flawed_percent_ = 0;
};

/// Warns of the first few bad lines or offsets in one file, and then of how many more there were.
class PositionWarnings {
 public:
  PositionWarnings(Diagnostics& diagnostics, std::string file, std::string unit)
      : diagnostics_(diagnostics), file_(std::move(file)), unit_(std::move(unit)) {}

  void add(uint64_t position, std::string_view problem);
  void finish();

 private:
  static constexpr uint64_t kShown = 5;

  Diagnostics& diagnostics_;
  std::string file_;
  std::string unit_;
  uint64_t count_ = 0;
};

}  // namespace inlinegrind
