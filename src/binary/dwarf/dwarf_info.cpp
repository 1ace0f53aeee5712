// The index from addresses to units is built from the units' root entries alone, so its cost does
// not grow with what the units hold. Ranges may overlap. They are sorted by their starts, and each
// keeps the greatest end so far: a search walks back from the last range that starts at or before
// the address, and can stop once that reach falls short of it, since no earlier range ends later.

#include "binary/dwarf/dwarf_info.h"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <filesystem>

#include "base/text/text.h"
#include "binary/dwarf/unit_resolver.h"

namespace inlinegrind {
namespace {

UnitResolver::Source open_source(const ElfFile& prepared, const DebugSections& sections) {
  DwarfHandle dwarf(dwarf_begin_elf(prepared.handle(), DWARF_C_READ, nullptr));
  if (!dwarf) throw Error("{}", dwarf_errmsg(-1));
  return {std::move(dwarf),
          {sections.bytes("line"), sections.bytes("line_str"), sections.bytes("str"),
           prepared.cursor({}).swapped()},
          sections.bytes("addr")};
}

bool libdw_reads_dwp() {
  constexpr unsigned kFirstMinorVersion = 191;
  std::string_view version = dwfl_version(nullptr);
  return take_until(version, '.') != "0" ||
         parse_number(take_until(version, '.')) >= kFirstMinorVersion;
}

}  // namespace

DwarfInfo::DwarfInfo(const ElfFile& file, const ElfFile* shared, WorkerPool& pool,
                     Diagnostics& diagnostics)
    : file_(file), diagnostics_(diagnostics), sections_(file), resolvers_(pool.jobs()) {
  if (shared != nullptr) shared_sections_.emplace(*shared);
  sections_.inflate_ahead(pool);
  if (shared_sections_) shared_sections_->inflate_ahead(pool);
}

DwarfInfo::~DwarfInfo() = default;

void DwarfInfo::load() {
  std::call_once(loaded_, [this] {
    try {
      prepared_ = &sections_.prepared();
      if (shared_sections_) shared_prepared_ = &shared_sections_->prepared();
      index_units();
    } catch (const Error& error) {
      diagnostics_.warn("{}: its debug information is unusable: {}", file_.path(), error.what());
    }
  });
}

// .debug_aranges is no help: clang omits it, and in mixed links it covers only some units.
void DwarfInfo::index_units() {
  Dwarf* dwarf = resolver(0).dwarf();
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  uint8_t type = 0;
  int status = 0;
  while ((status = dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &root, nullptr)) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    for_each_range(root, [&](ElfRange range) {
      if (file_.is_code(range.begin)) ranges_.push_back({range, range.end, dwarf_dieoffset(&root)});
    });
  }
  std::sort(ranges_.begin(), ranges_.end(), [](const UnitRange& left, const UnitRange& right) {
    return left.range.begin < right.range.begin;
  });
  for (size_t index = 1; index < ranges_.size(); ++index) {
    ranges_[index].reach = std::max(ranges_[index].reach, ranges_[index - 1].reach);
  }
  if (status < 0) throw Error("a unit's header is damaged");
}

// Every unit that had a copy of a template instance may claim it. The linker kept the first.
std::optional<DwarfInfo::UnitOffset> DwarfInfo::unit_at(ElfAddress address) const {
  std::optional<UnitOffset> first;
  auto candidate = std::partition_point(ranges_.begin(), ranges_.end(), [&](const UnitRange& one) {
    return one.range.begin <= address;
  });
  while (candidate != ranges_.begin() && address < (--candidate)->reach) {
    if (candidate->range.contains(address) && (!first || candidate->unit < first))
      first = candidate->unit;
  }
  return first;
}

// A libdw handle is not thread-safe, but several, opened one at a time, can share one ELF handle.
UnitResolver& DwarfInfo::resolver(size_t worker) {
  if (!resolvers_[worker]) {
    const std::lock_guard lock(opening_);
    resolvers_[worker] = std::make_unique<UnitResolver>(
        file_, open_source(*prepared_, sections_),
        shared_sections_ ? open_source(*shared_prepared_, *shared_sections_)
                         : UnitResolver::Source());
  }
  return *resolvers_[worker];
}

void DwarfInfo::resolve(UnitOffset unit, std::span<Resolution* const> resolutions,
                        FrameDetail detail, size_t worker) {
  try {
    const std::string missing = resolver(worker).resolve(unit, resolutions, detail);
    if (!missing.empty()) warn_of_split_file(missing);
  } catch (const Error& error) {
    for (Resolution* one : resolutions) one->frames.clear();
    diagnostics_.warn("{}: some of its debug information is unusable: {}", file_.path(),
                      error.what());
  }
}

void DwarfInfo::warn_of_split_file(const std::string& name) {
  std::error_code ignored;
  if (!libdw_reads_dwp() && std::filesystem::is_regular_file(file_.path() + ".dwp", ignored)) {
    diagnostics_.warn(
        "{}.dwp: reading it needs libdw 0.191 or newer, and this is {}; inlined functions are "
        "missing unless the .dwo files are kept",
        file_.path(), dwfl_version(nullptr));
  } else {
    diagnostics_.warn(
        "{}: the split debug file {} is missing, stale or unreadable, and with it the inlined "
        "functions",
        file_.path(), name);
  }
}

Dwarf* DwarfInfo::handle() { return resolver(0).dwarf(); }

std::string DwarfInfo::producer(UnitOffset unit) {
  try {
    return std::string(resolver(0).producer(unit));
  } catch (const Error&) {
    return {};
  }
}

std::vector<DwarfInfo::UnitOffset> DwarfInfo::units() const {
  std::vector<UnitOffset> units(ranges_.size());
  std::ranges::transform(ranges_, units.begin(), &UnitRange::unit);
  return units;
}

std::optional<LineTable> DwarfInfo::line_table(UnitOffset unit) {
  Dwarf_Die root;
  if (dwarf_offdie(handle(), unit, &root) == nullptr) return std::nullopt;
  const std::optional<uint64_t> offset = number_attribute(root, DW_AT_stmt_list);
  if (!offset) return std::nullopt;
  try {
    return LineTable({sections_.bytes("line"), sections_.bytes("line_str"), sections_.bytes("str"),
                      prepared_->cursor({}).swapped()},
                     *offset, string_attribute(root, DW_AT_comp_dir));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace inlinegrind
