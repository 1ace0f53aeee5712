// An allocator is known by its entry points, such as malloc and operator new. A stack is cut at the
// outermost of those, which also removes the internals of an allocator that was linked statically.
// A shared one may be stripped, so frames in its library go too, but only from the end of a stack:
// such a library also wraps functions like dlopen, which call the program's own code.
#include "passes/heap/allocator_frames.h"

#include <algorithm>

#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

// Each list is separated by blanks.
constexpr std::string_view kAllocatorLibraries =
    "libjemalloc libtcmalloc libmimalloc libheaptrack_ vgpreload_";
constexpr std::string_view kAllocatorEntries =
    "malloc calloc realloc reallocarray memalign posix_memalign aligned_alloc valloc pvalloc "
    "mallocx rallocx malloc_default tc_new tc_newarray tc_new_nothrow tc_newarray_nothrow "
    "__rust_alloc __rust_alloc_zeroed __rust_realloc __rg_alloc __rg_alloc_zeroed __rg_realloc "
    "__rdl_alloc __rdl_alloc_zeroed __rdl_realloc";
/// What builds put before the name of an entry point, in the order in which they pile up.
constexpr std::string_view kEntryPrefixes = "__rustc:: __GI_ __libc_ _rjem_ je_ tc_ mi_";
constexpr std::string_view kStandardAllocators =
    "std::allocator::allocate std::__new_allocator::allocate std::allocator_traits::allocate "
    "__gnu_cxx::new_allocator::allocate std::__1::allocator::allocate "
    "std::__1::allocator_traits::allocate std::__1::__libcpp_allocate";
/// Valgrind names an inlined function without its scopes, so there the file has to tell.
constexpr std::string_view kAllocatorSources =
    "new_allocator.h allocator.h alloc_traits.h allocator_traits.h alloc.rs";
constexpr std::string_view kUnscopedEntries =
    "allocate allocate_zeroed alloc alloc_zeroed alloc_impl exchange_malloc grow grow_impl";

bool is_allocator_entry(std::string_view name, std::string_view file) {
  if (name.starts_with("operator new") || name.starts_with("<alloc::alloc::Global as ") ||
      contains(name, " as core::alloc::global::GlobalAlloc>::")) {
    return true;
  }
  // Shortening a name takes far longer than this.
  if (!contains(name, "alloc") && !contains(name, "new") && !contains(name, "memalign") &&
      !name.starts_with("grow")) {
    return false;
  }
  const std::string shortened = short_name(name.substr(0, name.find_first_of("@[")));
  std::string_view bare = shortened;
  if (is_one_of(bare, kStandardAllocators) || is_one_of(bare, kAllocatorEntries)) return true;
  const bool is_scoped = consume_prefix(bare, "alloc::alloc::");
  if (is_scoped && (bare == "realloc" || bare.starts_with("Global::"))) return true;
  if (is_scoped || is_one_of(base_name(file), kAllocatorSources))
    return is_one_of(bare, kUnscopedEntries);
  for (std::string_view prefixes = kEntryPrefixes; !prefixes.empty();)
    consume_prefix(bare, take_word(prefixes));
  return is_one_of(bare, kAllocatorEntries);
}

class AllocatorFolder {
 public:
  explicit AllocatorFolder(Profile& profile) : profile_(profile) {
    for (const Function& function : profile.functions) {
      is_entry_.push(
          is_allocator_entry(profile.strings[function.name], profile.strings[function.file]));
    }
    for (const Module& module : profile.modules())
      is_library_.push(starts_with_any(base_name(module.path), kAllocatorLibraries));
    for (const StackId id : profile.stacks.ids()) ends_.push(end_of(id));
  }

  /// A stack that has nothing but the allocator stays as it is.
  StackId folded(StackId stack) {
    return stack ? ending_in_call(ends_[stack].stack ? ends_[stack].stack : stack) : stack;
  }

 private:
  struct End {
    StackId stack;
    /// An entry point was passed, so the callees end at the same place.
    bool is_final = false;
  };

  /// Stored files take a leaf's address for the instruction itself. So a return address that is
  /// left for a later conversion to resolve moves back into its call.
  StackId ending_in_call(StackId stack) {
    const StackNode node = profile_.stacks[stack];
    Location leaf = profile_.locations[node.location];
    if (!leaf.is_return || profile_.kind_at(node.location) != FunctionKind::kUnresolved)
      return stack;
    leaf.offset = leaf.meant_offset();
    if (leaf.address.known()) leaf.address = leaf.address - 1;
    leaf.is_return = false;
    return profile_.stacks.intern({node.caller, profile_.locations.intern(leaf)});
  }

  End end_of(StackId id) {
    const StackNode node = profile_.stacks[id];
    const End above = node.caller ? ends_[node.caller] : End();
    if (above.is_final) return above;
    Location rest = profile_.locations[node.location];
    bool is_entered = false;
    for (FrameId at = rest.frame; at; at = profile_.frames[at].inlined_into) {
      if (!is_entry_[profile_.frames[at].function]) continue;
      is_entered = true;
      rest.frame = profile_.frames[at].inlined_into;
    }
    if (!rest.frame || is_library_[rest.module]) return {above.stack, is_entered};
    if (!is_entered) return {id};
    return {profile_.stacks.intern({node.caller, profile_.locations.intern(rest)}), true};
  }

  Profile& profile_;
  IdVector<FunctionId, bool> is_entry_;
  IdVector<ModuleId, bool> is_library_;
  IdVector<StackId, End> ends_;
};

}  // namespace

void fold_allocator_frames(Profile& profile) {
  std::vector<size_t> columns;
  for (const EventId id : profile.events().ids()) {
    if (heap_event_named(profile.events()[id].name)) columns.push_back(id.index());
  }
  if (columns.empty()) return;
  AllocatorFolder folder(profile);
  // In a profile of time that was merged with this one, malloc stays a function like any other.
  profile.rewrite_samples([&](Sample sample, CostRow costs) {
    if (std::ranges::any_of(columns, [&](size_t column) { return costs[column] != 0; }))
      sample.stack = folder.folded(sample.stack);
    return std::optional(sample);
  });
}

}  // namespace inlinegrind
