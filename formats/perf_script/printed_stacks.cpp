// Text repeats a few thousand distinct lines millions of times, so each is parsed once and
// numbered. Lines that share an address and are marked as inlined form a group, which is interned a
// line at a time and becomes one location. Successive stacks mostly share their callers, so a stack
// is converted from its leaf only until it meets the tail of the one before.
#include "formats/perf_script/printed_stacks.h"

#include <algorithm>

#include "binary/elf/instructions.h"
#include "formats/perf_script/perf_script.h"
#include "names/names.h"
#include "replay/process/kernel_space.h"

namespace inlinegrind {
namespace {

constexpr uint64_t kEndOfCopiedStack = ~uint64_t{0};

}  // namespace

LineId PrintedStacks::intern_frame(std::string_view text) { return intern(text, false); }
LineId PrintedStacks::intern_source(std::string_view text) { return intern(text, true); }

LineId PrintedStacks::intern(std::string_view text, bool is_source) {
  const LineId id =
      texts_.intern({text, is_source}, [&] { return Text{storage_.keep(text), is_source}; });
  if (id.index() < lines_.size()) return id;
  Line line{.inlined = is_source && source(id).inlined};
  if (!is_source) {
    const FrameLine parsed = frame(id);
    line = {.address = parsed.address,
            .bare = parsed.bare,
            .has_module = parsed.has_module_field,
            .inlined = parsed.inlined,
            .ends_copied_stack = parsed.address == kEndOfCopiedStack && parsed.symbol.empty(),
            .in_kernel = parsed.module.empty() ? parsed.address >> 63 != 0
                                               : is_kernel(module_kind(parsed.module)),
            .is_signal_return = parsed.symbol == "__restore_rt",
            // If no module follows "(cookie)", the parser takes that word for the module.
            .is_cookie =
                parsed.symbol.empty() ? parsed.module == "cookie" : parsed.symbol == "(cookie)"};
  }
  has_bare_lines_ = has_bare_lines_ || line.bare;
  return lines_.push(line);
}

PrintedStacks::GroupId PrintedStacks::extend(GroupId inner, PrintedFrame outer) {
  Line& line = lines_[outer.frame];
  if (!inner && !outer.source) {
    if (!line.alone) line.alone = groups_.push({inner, outer});
    return line.alone;
  }
  if (!line.last_group || line.last_inner != inner || line.last_source != outer.source) {
    GroupId& group = group_index_[{inner, outer.frame, outer.source}];
    if (!group) group = groups_.push({inner, outer});
    line.last_inner = inner;
    line.last_source = outer.source;
    line.last_group = group;
  }
  return line.last_group;
}

void PrintedStacks::convert(std::span<const PrintedFrame> frames, const AddressSpace& space,
                            LocationId anchor, std::vector<LocationId>& locations) {
  const size_t converted = convert_new_lines(frames, space, anchor, locations);
  // `last_remaining_` is indexed from the root, so its shared part stays in place.
  last_remaining_.resize(frames.size() - converted);
  last_remaining_.resize(frames.size());
  for (const auto& [line, location] : starts_)
    last_remaining_[frames.size() - 1 - line] = static_cast<uint32_t>(locations.size() - location);
  last_frames_.assign(frames.begin(), frames.end());
  last_locations_ = locations;
  // A bare address means different code in different processes.
  if (has_bare_lines_) last_frames_.clear();
}

size_t PrintedStacks::convert_new_lines(std::span<const PrintedFrame> frames,
                                        const AddressSpace& space, LocationId anchor,
                                        std::vector<LocationId>& locations) {
  locations.clear();
  starts_.clear();
  const auto shared = static_cast<size_t>(
      std::mismatch(frames.rbegin(), frames.rend(), last_frames_.rbegin(), last_frames_.rend())
          .first -
      frames.rbegin());
  GroupId group;
  size_t group_size = 0;
  const Line* callee = nullptr;
  for (size_t index = 0; index < frames.size(); ++index) {
    if (!group) {
      // The line before must be shared too, since it decides whether this one is a return address.
      const size_t left = frames.size() - index;
      if (left < shared && last_remaining_[left - 1] != 0) {
        locations.insert(locations.end(), last_locations_.end() - last_remaining_[left - 1],
                         last_locations_.end());
        return index;
      }
      starts_.emplace_back(index, locations.size());
    }
    const Line& line = lines_[frames[index].frame];
    const bool is_last = index + 1 == frames.size();
    if (is_last && line.is_cookie) {
      locations.push_back(profile_.truncation_mark());
      break;
    }
    if (is_last && callee != nullptr && line.ends_copied_stack) {
      // Folded output keeps the name that was printed, as stackcollapse-perf.pl does.
      if (!truncation_mark_) truncation_mark_ = profile_.truncation_mark("[unknown]");
      locations.push_back(truncation_mark_);
      break;
    }
    group = extend(group, frames[index]);
    const bool inlined =
        line.inlined || (frames[index].source && lines_[frames[index].source].inlined);
    if (inlined && !is_last && lines_[frames[index + 1].frame].address == line.address) {
      if (++group_size > kMaxInlineDepth)
        throw Error("functions are inlined deeper than the limit of {}", kMaxInlineDepth);
      continue;
    }
    // The leaf, the first user frame and an interrupted one are where the thread was, not returns.
    const bool is_return =
        callee != nullptr && !callee->is_signal_return && (line.in_kernel || !callee->in_kernel);
    if (line.bare) {
      locations.push_back(locate_bare(line.address, space, is_return,
                                      locations.empty() ? anchor : locations.back()));
    } else {
      LocationId& location = groups_[group].locations[is_return ? 1 : 0];
      if (!location) location = make_location(group, space, is_return);
      locations.push_back(location);
    }
    callee = &line;
    group = {};
    group_size = 0;
  }
  return frames.size();
}

LocationId PrintedStacks::make_location(GroupId id, const AddressSpace& space, bool is_return) {
  // The last line of an address is the outer function even if it says "(inlined)", and then has no
  // module.
  const LineId outer_line = groups_[id].outer.frame;
  const FrameLine printed = frame(outer_line);
  const ModuleKind kind = module_kind(printed.module);
  Location location{.offset = FileOffset(printed.address),
                    .symbol_offset = printed.symbol_offset.value_or(Location::kNoSymbolOffset),
                    .is_return = is_return,
                    .naming = Naming::kPrintedAddress};
  place(location, printed, space);
  for (; id; id = groups_[id].inner) {
    const auto [frame_line, source_line] = groups_[id].outer;
    std::string_view symbol = frame_line == outer_line ? printed.symbol : frame(frame_line).symbol;
    if (symbol.empty()) continue;
    if (symbol.starts_with(kBracketGuard) && symbol.substr(kBracketGuard.size()).starts_with('('))
      symbol.remove_prefix(kBracketGuard.size());
    const SourceLine place = source(source_line);
    const StringId file = place.file.empty() ? kEmptyString : profile_.strings.intern(place.file);
    for (const std::string_view name :
         kind == ModuleKind::kJit ? split_jit_inline_chain(symbol) : std::vector{symbol}) {
      const FunctionId function =
          profile_.add_function({location.module, profile_.strings.intern(name)});
      location.frame = profile_.frames.intern({function, file, place.line, location.frame});
    }
  }
  if (are_frames_final_ && !location.frame)
    location.frame = profile_.unresolved_frame(location.module);
  if (location.frame && (are_frames_final_ || is_jit(kind))) location.naming = Naming::kFinal;
  return profile_.locations.intern(location);
}

/// Finds the module and, where mapping lines or the frame itself tell it, the file offset.
void PrintedStacks::place(Location& location, const FrameLine& printed, const AddressSpace& space) {
  const Mapping* mapping = space.find(RuntimeAddress(printed.address));
  if (mapping != nullptr &&
      (profile_.modules()[mapping->module].path == printed.module || !printed.has_module_field)) {
    location.module = mapping->module;
    location.offset = mapping->placement.offset_of(RuntimeAddress(printed.address));
    location.naming = Naming::kPrinted;
    return;
  }
  if (printed.module.empty()) return;
  space.mappings().for_each(RuntimeAddress(0), RuntimeAddress(), [&](const Mapping& other) {
    if (profile_.modules()[other.module].path == printed.module) location.module = other.module;
  });
  if (location.module == kUnknownModule) {
    ModuleId& module = modules_by_path_[printed.module];
    if (!module) module = profile_.add_module({.path = std::string(printed.module)});
    location.module = module;
  }
  if (printed.file_offset && module_kind(printed.module) == ModuleKind::kUser) {
    location.offset = FileOffset(*printed.file_offset);
    location.naming = Naming::kPrinted;
  }
}

LocationId PrintedStacks::locate_address(const AddressSpace& space, uint64_t address,
                                         bool is_return) {
  return locator_.locate(is_kernel_address(tasks_.kernel_space(), RuntimeAddress(address))
                             ? tasks_.kernel_space()
                             : space,
                         RuntimeAddress(address), is_return);
}

LocationId PrintedStacks::without_names(LocationId id, const AddressSpace& space) {
  const Location location = profile_.locations[id];
  if (location.naming == Naming::kNone || location.naming == Naming::kFinal) return id;
  if (location.module == kUnknownModule && location.offset.known())
    return locate_bare(location.offset.value(), space, location.is_return, {});
  return profile_.locations.intern(
      {.module = location.module, .offset = location.offset, .is_return = location.is_return});
}

/// perf before 6.4 prints a chain's addresses as file offsets. Without the module, the file is the
/// one that has a call before that offset, and for the leaf the one of the newest branch.
LocationId PrintedStacks::locate_bare(uint64_t address, const AddressSpace& space, bool is_return,
                                      LocationId callee) {
  const LocationId as_address = locate_address(space, address, is_return);
  if (profile_.locations[as_address].module != kUnknownModule) return as_address;
  const ModuleId near = callee ? profile_.locations[callee].module : kUnknownModule;
  LocationId& location = bare_offsets_[{space.version(), address, is_return, near}];
  if (location) return location;

  const FileOffset offset(address);
  std::vector<ModuleId> fitting;
  space.mappings().for_each(RuntimeAddress(0), RuntimeAddress(), [&](const Mapping& mapping) {
    if (offset - mapping.placement.offset >= mapping.placement.size) return;
    Binary* binary = is_return ? context_.binaries.get(profile_, mapping.module) : nullptr;
    if (binary != nullptr && can_decode(binary->file().machine()) &&
        !follows_call(binary->file(), binary->address_of(offset)))
      return;
    if (std::find(fitting.begin(), fitting.end(), mapping.module) == fitting.end())
      fitting.push_back(mapping.module);
  });
  if (std::find(fitting.begin(), fitting.end(), near) != fitting.end()) fitting = {near};
  if (fitting.size() != 1) return location = as_address;
  return location = profile_.locations.intern(
             {.module = fitting[0], .offset = offset, .is_return = is_return});
}

}  // namespace inlinegrind
