// Writes LLVM's sample profile. Every instruction of the functions that ran is resolved anew, since
// the compiler needs its own names and discriminators, and a count of 0 for the lines that did not
// run. A compiler accepts a useless profile in silence, so each file is checked before it is used.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/resolver.h"
#include "formats/llvm_profile/line_profile.h"
#include "formats/llvm_profile/llvm_profile.h"
#include "views/counts/execution_counts.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kProfilingFlags =
    "clang's -gline-tables-only -fdebug-info-for-profiling, or rustc's -Cdebuginfo=1 "
    "-Zdebug-info-for-profiling";

class LlvmProfileMaker {
 public:
  LlvmProfileMaker(const WriteContext& context, CountedFiles files)
      : context_(context),
        files_(std::move(files)),
        resolver_(context.pool, InlineSource::kDwarf),
        resolved_(files_.size()) {}

  void write(Output& output) {
    count_executions(context_.profile, files_);
    for (const CountedFileId id : files_.ids()) {
      if (files_[id].binary != nullptr) resolve(files_[id], resolved_[id]);
    }
    check_rejected_files();
    std::vector<std::string_view> names;
    for (const CountedFileId id : files_.ids()) {
      if (files_[id].binary == nullptr) continue;
      names.push_back(base_name(files_[id].path));
      for (const auto& [start, function] : files_[id].functions) add(function, resolved_[id]);
    }
    const std::string source = review_counts(context_.profile, files_, context_.diagnostics);
    context_.diagnostics.note("the profile for LLVM has {} of {}, from {}",
                              count_of(lines_.size(), "function"), fmt::join(names, ", "), source);
    lines_.print(output);
  }

 private:
  /// GCC's names, lines and discriminators are not those that LLVM would give the same source.
  static bool is_from_gcc(Binary& binary, ElfAddress address) {
    const auto unit = binary.dwarf() != nullptr ? binary.dwarf()->unit_at(address) : std::nullopt;
    return unit && binary.dwarf()->producer(*unit).starts_with("GNU ");
  }

  /// Leaves the file with the functions that LLVM has described, or rejects it.
  void resolve(CountedFile& file, ResolveRequest& resolved) {
    const ElfFile& elf = file.binary->file();
    if (!file.binary->probes().empty() ||
        contains(elf.section_bytes(".strtab"), "__llvm_fs_discriminator__")) {
      return file.reject(
          "has pseudo probes or flow-sensitive discriminators, which a profile of lines does not "
          "fit; build it without them");
    }
    std::vector<ElfAddress> addresses;
    for (const auto& [start, function] : file.functions) {
      for (const CountedInstruction& one : function.code) addresses.push_back(one.address);
    }
    resolved = ResolveRequest(file.binary, std::move(addresses));
    resolver_.resolve_as_compiled({&resolved, 1});

    Cost described = 0;
    Cost from_gcc = 0;
    bool has_discriminators = false;
    std::erase_if(file.functions, [&](const auto& entry) {
      const auto& [start, function] = entry;
      const bool is_gcc = is_from_gcc(*file.binary, start);
      const bool is_described = !is_gcc && LineProfile::can_hold(resolved.at(start).frames);
      for (const CountedInstruction& one : function.code) {
        from_gcc += is_gcc ? one.cost : 0;
        if (!is_described) continue;
        described += one.cost;
        has_discriminators =
            has_discriminators ||
            std::ranges::any_of(resolved.at(one.address).frames, &SourceFrame::discriminator);
      }
      return !is_described;
    });
    if (described <= file.cost / 10) {
      return file.reject(fmt::format(
          "{}; build it with {}",
          from_gcc > file.cost / 2 ? "was compiled by GCC"
                                   : "lacks the lines of its functions in its debug information",
          kProfilingFlags));
    }
    if (!has_discriminators) {
      context_.diagnostics.caution(
          "{} has no discriminators, which can halve the gain; build it with {}", file.path,
          kProfilingFlags);
    }
    if (const Cost rest = file.cost - described; rest > file.cost / 20) {
      context_.diagnostics.caution(
          "{} of the cost of {} is left out, since LLVM gave that code no lines; if it is yours, "
          "build it with {}",
          percent(rest, file.cost), file.path, kProfilingFlags);
    }
  }

  /// Refuses to go on without a file that has 1% of the cost, or without any.
  void check_rejected_files() const {
    Cost cost = 0;
    for (const CountedFile& file : files_) cost += file.cost;
    const bool has_any =
        std::ranges::any_of(files_, [](const CountedFile& file) { return file.binary != nullptr; });
    const bool wants_any = std::ranges::any_of(files_, &CountedFile::is_wanted);
    for (const CountedFile& file : files_) {
      if (file.binary != nullptr || (!file.is_wanted && (wants_any || has_any))) continue;
      if (!has_any) throw Error("{} {}", file.path, file.problem);
      if (file.cost >= cost / 100) {
        throw Error("{} {}. To go on without it, name the others with --module", file.path,
                    file.problem);
      }
      context_.diagnostics.warn("{} is left out: it {}", file.path, file.problem);
    }
  }

  /// Code that a compiler moved out of its function is jumped to, but not entered.
  static bool is_entry(const Symbol& symbol) {
    return !symbol.name.ends_with(".cold") && !contains(symbol.name, ".__part.");
  }

  /// Empty unless the branch leads to the start of a function.
  std::string_view callee_of(const TakenBranch& branch) const {
    const CountedFile& file = files_[branch.file];
    if (file.binary == nullptr) return {};
    const std::span<const Symbol> aliases = file.binary->symbols().at(branch.target);
    if (aliases.empty() || aliases[0].range.begin != branch.target || !is_entry(aliases[0]) ||
        aliases[0].name.ends_with("@plt")) {
      return {};
    }
    if (file.functions.contains(branch.target))
      return resolved_[branch.file].at(branch.target).frames.front().function->compiled_name;
    // ThinLTO adds this to the symbol of a static function that other files come to use.
    return aliases[0].name.substr(0, aliases[0].name.find(".llvm."));
  }

  void add(const CountedFunction& function, const ResolveRequest& resolved) {
    for (const CountedInstruction& one : function.code) {
      const SourceFrames& frames = resolved.at(one.address).frames;
      if (!LineProfile::can_hold(frames)) continue;
      lines_.add_instruction(frames, one.count, one.length);
      if (&one == function.code.data() && is_entry(*function.symbol))
        lines_.add_entries(frames.front().function->compiled_name, function.entries);
      for (const TakenBranch& branch : one.taken)
        lines_.add_call(frames, callee_of(branch), branch.count);
    }
    lines_.end_symbol();
  }

  const WriteContext& context_;
  CountedFiles files_;
  Resolver resolver_;
  IdVector<CountedFileId, ResolveRequest> resolved_;
  LineProfile lines_;
};

}  // namespace

Writer configure_llvm_profile(const OptionValues& options) {
  const auto write = [pattern = pattern_of(options, option::kModule)](const WriteContext& context,
                                                                      Output& output) {
    LlvmProfileMaker(context, choose_files(context.profile, context.binaries, pattern))
        .write(output);
  };
  return {write, {.stacks = false, .runs = true, .execution_counts = true}};
}

}  // namespace inlinegrind
