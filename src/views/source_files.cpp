// A profile can name any path, and may come from someone else. So text is shown only if
//  1. the path, with its links resolved, is that of a regular source file or system header;
//  2. the debug information of a binary that has costs in it names the file, or the file lies under
//     the working directory or a directory that the user gave; and
//  3. it is the text that was compiled. DWARF's checksum decides that where there is one. Otherwise
//     the file must be no newer than the binary and the recording, and have the lines with costs.
#include "views/source_files.h"

#include <fmt/ranges.h>
#include <md5.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <limits>

#include "base/io/input.h"
#include "base/io/read_files.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "binary/search/file_identity.h"
#include "model/stack_tree.h"

namespace inlinegrind {
namespace {

std::string without_tabs(std::string_view line) {
  constexpr size_t kTabColumns = 8;
  std::string expanded(take_until(line, '\t'));
  while (!line.empty()) {
    expanded.append(kTabColumns - length_of(expanded) % kTabColumns, ' ');
    expanded += take_until(line, '\t');
  }
  return expanded;
}

/// In lower case, separated by blanks.
constexpr std::string_view kSourceEndings =
    "c h i cc cp cpp cxx c++ hh hp hpp hxx h++ ii ipp tpp txx tcc inl inc def ixx cppm ccm m mm "
    "cu cuh hip cl ispc s sx asm y yy l ll rl re f for ftn fpp f77 f90 f95 f03 f08 f18 cuf rs go "
    "zig d di nim swift adb ads pas pp v odin cr vala hs lhs ml mli jl mojo cob cbl java kt kts "
    "scala clj groovy cs fs vb js mjs cjs jsx ts mts cts tsx py pyx pxd pxi rb php pl pm lua r ex "
    "exs erl hrl dart lisp scm";

bool is_source_path(const std::filesystem::path& resolved) {
  std::string ending = resolved.extension();
  // The C++ library's own headers, such as <vector>, have no ending.
  if (ending.empty()) {
    return resolved.native().starts_with("/usr/include/") ||
           contains(resolved.native(), "/include/c++/");
  }
  std::ranges::transform(ending, ending.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return is_one_of(std::string_view(ending).substr(1), kSourceEndings);
}

bool is_later(int64_t time, int64_t limit) {
  // Files that were checked out or unpacked together are written in any order.
  constexpr int64_t kTogetherNanos = 100'000'000;
  return limit != 0 && time - kTogetherNanos > limit;
}

}  // namespace

SourceText::SourceText(std::string path) : path_(std::move(path)), marks_(1) {
  const FileDescriptor file = open_regular_file(path_);
  if (!file) return;
  note_as_read(file.get());
  MD5_CTX context;
  MD5Init(&context);
  constexpr size_t kBlockBytes = 16 << 10;
  std::array<char, kBlockBytes> buffer{};
  for (ssize_t count = 0; (count = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    const std::string_view block(buffer.data(), static_cast<size_t>(count));
    if (bytes_ == 0 && contains(block, {"\0", 1})) return;
    MD5Update(&context, reinterpret_cast<const uint8_t*>(block.data()), block.size());
    if (const size_t last = block.rfind('\n'); last != std::string_view::npos)
      marks_.push_back({marks_.back().line + std::ranges::count(block, '\n'), bytes_ + last + 1});
    bytes_ += block.size();
  }
  line_count_ = marks_.back().line - (marks_.back().offset == bytes_ ? 1 : 0);
  checksum_.resize(MD5_DIGEST_LENGTH);
  MD5Final(reinterpret_cast<uint8_t*>(checksum_.data()), &context);
}

std::vector<std::string> SourceText::lines(uint64_t first, uint64_t last) const {
  constexpr size_t kLongestLine = 1000;
  std::vector<std::string> lines;
  if (first == 0 || first > line_count_) return lines;
  const Mark mark = *std::prev(std::ranges::upper_bound(marks_, first, {}, &Mark::line));
  std::ifstream file(path_, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(mark.offset));
  std::array<char, kLongestLine + 1> buffer{};
  for (uint64_t number = mark.line; number <= std::min(last, line_count_); ++number) {
    if (number >= first) {
      file.get(buffer.data(), buffer.size());
      std::string_view line(buffer.data(), static_cast<size_t>(file.gcount()));
      file.clear();  // An empty line counts as a failure.
      if (number == 1) consume_prefix(line, "\xef\xbb\xbf");
      lines.push_back(printable(without_tabs(trim_right(take_line(line)))));
    }
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return lines;
}

SourceFiles::SourceFiles(const Profile& profile, BinaryStore& binaries, const NamePolicy& names,
                         std::span<const std::string> own_directories)
    : profile_(profile), binaries_(binaries), names_(names) {
  const auto add_directory = [&](const std::string& directory) {
    std::error_code error;
    const auto resolved = std::filesystem::canonical(directory.empty() ? "." : directory, error);
    if (!error) directories_.push_back(resolved / "");
  };
  add_directory(".");
  // A container starts in the root directory, which says nothing of where a project lies.
  std::erase(directories_, "/");
  for (const std::string& directory : own_directories) add_directory(directory);
  for (const SourceMapping& mapping : names.source_map) add_directory(mapping.to);

  // A baseline's lines may be those of another version of the files.
  const auto is_current = [&](CostRow costs) {
    for (const EventId event : profile.events().ids()) {
      if (!profile.events()[event].is_baseline() && costs[event.index()] != 0) return true;
    }
    return false;
  };
  IdVector<LocationId, bool> is_used(profile.locations.size());
  ReachedStacks stacks(profile.stacks);
  for (const SampleId id : profile.samples().ids()) {
    if (!is_current(profile.costs(id))) continue;
    stacks.add(profile.samples()[id].stack,
               [&](const StackNode& node) { is_used[node.location] = true; });
  }
  for (const ArcId arc : profile.arcs().ids()) {
    if (is_current(profile.inclusive_costs(arc))) is_used[profile.arcs()[arc].source] = true;
  }
  for (const LocationId id : is_used.ids()) {
    if (is_used[id]) add_use(id);
  }
}

void SourceFiles::add_use(LocationId id) {
  const Location& location = profile_.locations[id];
  code_[location.module].locations.push_back(id);
  for (FrameId at = location.frame; at; at = profile_.frames[at].inlined_into) {
    const Frame& frame = profile_.frames[at];
    if (frame.line == 0) continue;
    Use& use = uses_[profile_.strings[frame.file]];
    use.modules.insert(location.module);
    use.last_line = std::max(use.last_line, frame.line);
  }
}

const SourceFile& SourceFiles::open(const std::string& path, ModuleId module) {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  Use use = uses_.contains(path) ? uses_.at(path) : Use();
  if (use.modules.empty()) use.modules.insert(module ? module : kUnknownModule);
  return files_[path] = judge(path, use);
}

SourceFile SourceFiles::judge(const std::string& path, const Use& use) {
  std::error_code error;
  const std::string resolved = std::filesystem::canonical(path, error);
  if (error) return {{}, Withheld::kMissing, "not at hand; --source-map says where it is"};
  if (!is_source_path(resolved) || !std::filesystem::is_regular_file(resolved, error))
    return {{}, Withheld::kNotSource, "it is not a source file"};

  std::map<ModuleId, Evidence> evidence;
  for (const ModuleId module : use.modules) evidence[module] = evidence_in(module, path);
  if (std::ranges::none_of(evidence, [](const auto& one) { return one.second.is_named; }) &&
      std::ranges::none_of(directories_, [&](auto& root) { return resolved.starts_with(root); })) {
    return {{},
            Withheld::kForeign,
            "no binary at hand names it, and it lies outside the working directory; "
            "--source-map DIR=DIR admits a directory"};
  }

  SourceText text(resolved);
  if (text.line_count() == 0) return {{}, Withheld::kNotSource, "it holds no text to read"};
  for (const auto& [module, found] : evidence) {
    std::string sign = sign_of_change(text, module, found);
    if (sign.empty() && found.checksums.empty() && use.last_line > text.line_count())
      sign = "it has changed, and is too short for its costs";
    if (!sign.empty()) return {{}, Withheld::kChanged, sign};
  }
  return {std::move(text)};
}

std::vector<ElfAddress> SourceFiles::addresses_in(ModuleId module, Binary& binary) {
  std::vector<ElfAddress> addresses;
  for (const LocationId id : code_[module].locations) {
    const Location& location = profile_.locations[id];
    if (location.address.known()) {
      addresses.push_back(location.address - (location.is_return ? 1 : 0));
    } else if (location.offset.known()) {
      addresses.push_back(binary.address_of(location.meant_offset()));
    }
  }
  return addresses;
}

/// The line tables of the compilation units that have costs or, without addresses, of all units.
std::vector<LineTable>& SourceFiles::line_tables_of(ModuleId module, Binary& binary) {
  std::optional<std::vector<LineTable>>& tables = code_[module].line_tables;
  if (tables) return *tables;
  tables.emplace();
  DwarfInfo* dwarf = binary.dwarf();
  if (dwarf == nullptr) return *tables;
  std::set<DwarfInfo::UnitOffset> units;
  for (const ElfAddress address : addresses_in(module, binary)) {
    if (const auto unit = dwarf->unit_at(address)) units.insert(*unit);
  }
  if (units.empty()) std::ranges::copy(dwarf->units(), std::inserter(units, units.end()));
  for (const DwarfInfo::UnitOffset unit : units) {
    if (auto table = dwarf->line_table(unit)) tables->push_back(std::move(*table));
  }
  return *tables;
}

SourceFiles::Evidence SourceFiles::evidence_in(ModuleId module, const std::string& path) {
  Evidence evidence;
  Binary* binary = binaries_.get_if_at_hand(profile_, module);
  if (binary == nullptr) return evidence;
  const auto is_the_file = [&](std::string_view named) {
    std::error_code ignored;
    const std::string mapped = names_.path(named);
    return mapped == path || std::filesystem::equivalent(mapped, path, ignored);
  };
  for (LineTable& table : line_tables_of(module, *binary)) {
    for (const LineTable::SourceFile& file : table.files_named(base_name(path))) {
      if (!is_the_file(file.path)) continue;
      evidence.is_named = true;
      if (!file.checksum.empty()) evidence.checksums.insert(file.checksum);
    }
  }
  if (binary->dwarf() == nullptr) {
    for (const ElfAddress address : addresses_in(module, *binary)) {
      Resolution one{address};
      binary->resolve_from_go_table(one);
      evidence.is_named = std::ranges::any_of(one.frames, [&](const SourceFrame& frame) {
        return frame.file != nullptr && names_.path(*frame.file) == path;
      });
      if (evidence.is_named) break;
    }
  }
  // Without a build id, a binary that is newer than the profile may be a later build.
  if (profile_.modules()[module].build_id.empty() &&
      is_later(modification_time(binary->file()), profile_.metadata.written)) {
    evidence.checksums.clear();
  }
  return evidence;
}

std::string SourceFiles::sign_of_change(const SourceText& text, ModuleId id,
                                        const Evidence& evidence) const {
  const Module& module = profile_.modules()[id];
  const std::string_view name = base_name(module.path);
  if (!evidence.checksums.empty()) {
    if (evidence.checksums == std::set<std::string_view>{text.checksum()}) return {};
    return fmt::format("it has changed, and no longer has the checksum that {} holds", name);
  }
  const Binary* binary = binaries_.opened(id);
  const int64_t built =
      earlier_of(module.built_by, binary != nullptr ? modification_time(binary->file()) : 0);
  const int64_t recorded = earlier_of(profile_.metadata.written, profile_.metadata.time_nanos);
  const int64_t modified = modification_time(text.path());
  if (is_later(modified, built))
    return fmt::format("it is newer than the build of {} that was recorded", name);
  if (is_later(modified, recorded)) return "it is newer than the recording";
  if (built == 0 && recorded == 0 && !module.build_id.empty() && binaries_.enabled())
    return fmt::format("the recorded {} is not at hand, and nothing tells when it was built", name);
  return {};
}

void SourceFiles::report(Diagnostics& diagnostics) const {
  for (const Withheld kind : {Withheld::kNotSource, Withheld::kForeign, Withheld::kChanged}) {
    const auto is_such = [&](const auto& entry) { return entry.second.withheld == kind; };
    const auto first = std::ranges::find_if(files_, is_such);
    if (first == files_.end()) continue;
    const auto others = static_cast<uint64_t>(std::ranges::count_if(files_, is_such) - 1);
    const std::string message = fmt::format(
        "{} is listed without its text{}: {}", first->first,
        others > 0 ? ", like " + count_of(others, "other file") : "", first->second.reason);
    if (kind == Withheld::kChanged) {
      diagnostics.caution("{}", message);
    } else {
      diagnostics.note("{}", message);
    }
  }
}

std::string SourceFiles::origins_of(std::span<const std::string> resolved_paths) const {
  // Files are grouped by the directory that the user gave, or else by the outermost directory above
  // them that directly holds one of the files.
  std::set<std::string_view> directories;
  for (const std::string_view path : resolved_paths)
    directories.insert(path.substr(0, path.rfind('/') + 1));
  std::map<std::string_view, std::vector<std::string_view>> groups;
  for (const std::string& path : resolved_paths) {
    const auto is_above = [&](std::string_view directory) { return path.starts_with(directory); };
    const auto given = std::ranges::find_if(directories_, is_above);
    const std::string_view nearest = *std::ranges::find_if(directories, is_above);
    const bool is_given = given != directories_.end() && *given != "/";
    groups[is_given ? std::string_view(*given) : nearest].push_back(path);
  }
  std::vector<std::string> origins;
  origins.reserve(groups.size());
  for (const auto& [directory, files] : groups) {
    origins.push_back(files.size() == 1
                          ? std::string(files.front())
                          : fmt::format("{} under {}", count_of(files.size(), "file"), directory));
  }
  return fmt::format("{}", fmt::join(origins, ", "));
}

}  // namespace inlinegrind
