// Each line is a letter and hexadecimal numbers. The traced program writes the raw form, and
// heaptrack_interpret turns that into the other, which has names:
//
//   raw                                  interpreted
//   x PATH              the program      s TEXT                        a string
//   m PATH BIAS (ADDRESS SIZE)...        i ADDRESS MODULE (NAME FILE LINE)...
//   t ADDRESS CALLER    a stack          t INSTRUCTION CALLER
//                                        a SIZE STACK                  a kind of block
//   + SIZE STACK POINTER                 + KIND
//   - POINTER                            - KIND
//
// Strings, instructions and stacks are numbered from 1 as they come, and kinds from 0. Both forms
// have "v" with the versions, "X" with the command, and "c" with the time in milliseconds.
#include <algorithm>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/heaptrack/heap_replay.h"
#include "formats/heaptrack/heaptrack.h"
#include "formats/heaptrack/loaded_modules.h"

namespace inlinegrind {
namespace {

/// The fields of a line, after its letter.
class HeaptrackFields {
 public:
  explicit HeaptrackFields(std::string_view line) : line_(line), rest_(line.substr(1)) {}

  bool empty() const { return trim_left(rest_).empty(); }

  uint64_t number() {
    rest_ = trim_left(rest_);
    uint64_t value = 0;
    const char* begin = rest_.data();
    const char* end = begin + rest_.size();
    const auto result = std::from_chars(begin, end, value, 16);
    if (result.ec != std::errc() || (result.ptr != end && !is_blank(*result.ptr))) refuse();
    rest_.remove_prefix(result.ptr - begin);
    return value;
  }
  /// A number that ends the line.
  uint64_t last_number() {
    const uint64_t value = number();
    if (!empty()) refuse();
    return value;
  }

  /// A length, and a text of that length.
  std::string_view sized_text() {
    const uint64_t size = number();
    consume_prefix(rest_, " ");
    if (size > rest_.size()) refuse();
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }
  std::string_view word() { return take_word(rest_); }
  std::string_view rest() const { return trim(rest_); }

 private:
  [[noreturn]] void refuse() const { throw Error("the line {} is malformed", excerpt(line_)); }

  std::string_view line_;
  std::string_view rest_;
};

/// Whether the line is this letter and two numbers.
bool has_two_numbers(std::string_view line, std::string_view letter) {
  return take_word(line) == letter && parse_number(take_word(line), 16) &&
         parse_number(trim(line), 16);
}

class HeaptrackReader {
 public:
  HeaptrackReader(Input& input, const ReadContext& context)
      : input_(input),
        context_(context),
        named_(context.profile),
        loaded_(context, input.modified()),
        problems_(context.diagnostics, input.name(), "line") {}

  void read() {
    for_each_line(input_, [&](std::string_view line, uint64_t number, bool has_newline) {
      if (trim_left(line).empty()) return;
      if (has_newline || line[0] == '#') {
        read_line(line, number);
      } else {
        last_letter_ = 0;
      }
    });
    problems_.finish();
    if (!has_allocations_) throw NoSamples("heaptrack saw no allocation");
    add_costs();
  }

 private:
  struct Block {
    Cost size = 0;
    HeapReplay::SiteId site;
  };
  struct Trace {
    LocationId location;
    uint32_t caller = 0;
    uint32_t depth = 0;
    /// Null unless the stack allocates.
    HeapReplay::SiteId site;
  };
  static constexpr uint64_t kNoBlock = ~uint64_t{0};

  void read_line(std::string_view line, uint64_t number) {
    if (is_in_command_) {
      // An argument may have several lines. "I" with the size of the memory always comes next.
      is_in_command_ = !has_two_numbers(line, "I");
      return;
    }
    HeaptrackFields fields(line);
    if (line[0] != '#') last_letter_ = line[0];
    switch (line[0]) {
      case '+':
        return allocate(fields);
      case '-':
        if (!release(fields.last_number()))
          problems_.add(number, "a block is freed that was not allocated");
        return;
      case 'a':
        return kinds_.push_back(block_in(fields));
      case 't':
        return read_trace(fields);
      case 'c':
        return replay_.tick(fields.last_number());
      default:
        if (!read_rare_line(line[0], fields)) throw Error("unknown line {}", excerpt(line));
    }
  }

  bool read_rare_line(char letter, HeaptrackFields& fields) {
    if (letter == 's') {
      strings_.push_back(texts_.keep(has_sized_texts_ ? fields.sized_text() : fields.rest()));
    } else if (letter == 'i') {
      read_instruction(fields);
    } else if (letter == 'm') {
      read_module(fields);
    } else if (letter == 'x') {
      program_ = has_sized_texts_ ? fields.sized_text() : fields.rest();
      is_raw_ = true;
    } else if (letter == 'X') {
      std::string& command = context_.profile.metadata.command;
      if (command.empty()) command = fields.rest();
      is_in_command_ = true;
    } else if (letter == 'v') {
      read_versions(fields);
    } else if (letter == 'A') {
      was_attached_ = true;
    } else if (letter == '#') {
      has_trailer_ = has_trailer_ || fields.rest().starts_with("strings:");
    } else {
      // The resident size, the machine's memory, and leaks that the program asks to have ignored.
      return letter == 'R' || letter == 'I' || letter == 'S';
    }
    return true;
  }

  void read_versions(HeaptrackFields& fields) {
    constexpr uint64_t kNewestFormat = 3;
    if (release_) throw Error("another recording begins here; give each as a file of its own");
    release_ = fields.number();
    const uint64_t format = fields.last_number();
    if (format == 0 || format > kNewestFormat) {
      throw Error("this is version {} of heaptrack's format, and only 1 to {} are read", format,
                  kNewestFormat);
    }
    has_sized_texts_ = format >= 3;
  }

  void read_module(HeaptrackFields& fields) {
    is_raw_ = true;
    const std::string_view path = has_sized_texts_ ? fields.sized_text() : fields.word();
    if (path == "-") return loaded_.unload_all();
    const uint64_t bias = fields.number();
    std::vector<ElfRange> segments;
    while (!fields.empty()) {
      const ElfAddress begin(fields.number());
      segments.push_back({begin, begin + fields.number()});
    }
    loaded_.load(path == "x" ? program_ : std::string(path), bias, segments);
  }

  template <class Entry>
  static Entry& numbered(std::vector<Entry>& table, uint64_t number, std::string_view what) {
    if (number >= table.size()) throw Error("{} {:x} is used but not defined", what, number);
    return table[number];
  }

  /// The frames are innermost first, and the first may lack its file and line.
  void read_instruction(HeaptrackFields& fields) {
    const auto text = [&] { return numbered(strings_, fields.number(), "string"); };
    fields.number();  // The address is of no use without the place where its module was loaded.
    const ModuleId module = context_.profile.add_module({.path = std::string(text())});
    std::vector<NamedFrame> chain;
    while (!fields.empty()) {
      NamedFrame& frame = chain.emplace_back(NamedFrame{.name = text()});
      if (fields.empty()) break;
      frame.file = text();
      frame.line = static_cast<uint32_t>(fields.number());
    }
    for (NamedFrame& frame : chain) frame.name = without_false_scope(frame.name, chain.back().name);
    instructions_.push_back(named_.intern(module, chain));
  }

  /// heaptrack 1.5 calls a static function "outer()::name", after the one that it is inlined into.
  /// In C and C++, only a member of a local type can be declared inside a function.
  static std::string_view without_false_scope(std::string_view name, std::string_view outer) {
    std::string_view own = name;
    const bool is_c_or_cpp = contains(outer, "(") || !contains(outer, "::");
    return is_c_or_cpp && consume_prefix(own, outer) && consume_prefix(own, "::") &&
                   !contains(own, "::") && !own.starts_with("operator")
               ? own
               : name;
  }

  void read_trace(HeaptrackFields& fields) {
    // From this release on, heaptrack subtracts one from each return address.
    constexpr uint64_t kFirstToSubtract = 0x010300;
    const uint64_t place = fields.number();
    const uint64_t caller = fields.last_number();
    const uint32_t depth = numbered(traces_, caller, "stack").depth + 1;
    check_stack_depth(depth);
    const LocationId location =
        is_raw_ ? loaded_.locate_return_address(RuntimeAddress(place) +
                                                (release_ >= kFirstToSubtract ? 1 : 0))
                : numbered(instructions_, place, "instruction");
    traces_.push_back({location, static_cast<uint32_t>(caller), depth});
  }

  Block block_in(HeaptrackFields& fields) {
    const Cost size = to_cost(fields.number());
    Trace& trace = numbered(traces_, fields.number(), "stack");
    if (!trace.site) trace.site = replay_.add_site();
    return {size, trace.site};
  }

  void allocate(HeaptrackFields& fields) {
    Block block;
    if (is_raw_) {
      block = block_in(fields);
      newest_ = fields.last_number();
      live_[newest_] = block;
    } else {
      newest_ = fields.last_number();
      block = numbered(kinds_, newest_, "kind of block");
    }
    replay_.allocate(block.site, block.size);
    has_allocations_ = true;
  }

  /// `which` is a pointer or a kind. Returns false if that cannot be right.
  bool release(uint64_t which) {
    const bool is_temporary = std::exchange(newest_, kNoBlock) == which;
    Block block;
    if (is_raw_) {
      const auto found = live_.find(which);
      // The block was allocated before heaptrack began to look.
      if (found == live_.end()) return true;
      block = found->second;
      live_.erase(found);
    } else {
      block = numbered(kinds_, which, "kind of block");
    }
    return replay_.release(block.site, block.size, is_temporary);
  }

  /// Says whether what is in use has leaked. At exit, heaptrack writes the time and the resident
  /// size once more. The interpreter then adds a trailer.
  void describe_end() const {
    // Earlier releases go on to list the frees that follow.
    constexpr uint64_t kFirstToStop = 0x010300;
    const bool has_exited = last_letter_ == 'R' || last_letter_ == 'c' || release_ < kFirstToStop;
    const bool is_cut = last_letter_ == 0 || (!is_raw_ && !has_trailer_);
    if (is_cut) {
      context_.diagnostics.warn("{}: the file is cut short; what came before is used",
                                input_.name());
    } else if (!has_exited) {
      context_.diagnostics.warn(
          "{}: the data stops before the exit of {}, as after a signal, _exit() or exec(); what "
          "came later is missing, and what is in use need not have leaked",
          input_.name(), program_.empty() ? "the program" : program_);
    }
    context_.profile.metadata.add_comment(
        has_exited && !is_cut && !was_attached_ ? kInUseAtExit : kInUseAtSnapshot);
  }

  void add_costs() {
    using enum HeapEvent;
    live_ = {};
    DepthLimit limit{62, "heaptrack keeps only the innermost 62 frames of a stack"};
    for (const Trace& trace : traces_) limit.deepest = std::max<size_t>(limit.deepest, trace.depth);
    HeapImport import(context_.builder, context_.diagnostics, limit);
    import.declare({kPeakSpace, kInuseSpace, kInuseObjects});
    import.declare({kAllocSpace, kAllocObjects, kTemporaryObjects});
    std::vector<LocationId> stack;
    for (const Trace& leaf : traces_) {
      if (!leaf.site) continue;
      stack.clear();
      for (const Trace* trace = &leaf; trace->depth > 0; trace = &traces_[trace->caller]) {
        if (trace->location) stack.push_back(trace->location);
      }
      import.add(stack, replay_.costs_of(leaf.site));
    }
    describe_end();
    if (context_.builder.is_baseline()) return;
    HeapCurve& curve = context_.profile.heap.curves.emplace_back(replay_.take_curve());
    curve.input = input_.name();
    curve.clock = "milliseconds";
  }

  Input& input_;
  const ReadContext& context_;
  NamedLocations named_;
  LoadedModules loaded_;
  PositionWarnings problems_;
  HeapReplay replay_;

  /// heaptrack's own version, as in 0x010400.
  std::optional<uint64_t> release_;
  bool has_sized_texts_ = false;
  bool is_raw_ = false;
  bool is_in_command_ = false;
  bool was_attached_ = false;
  bool has_allocations_ = false;
  bool has_trailer_ = false;
  /// That of the last line that is no comment, or 0 if the line was cut short.
  char last_letter_ = 0;
  std::string program_;

  TextArena texts_;
  // Number 0 of these three stands for none.
  std::vector<std::string_view> strings_ = std::vector<std::string_view>(1);
  std::vector<LocationId> instructions_ = std::vector<LocationId>(1);
  std::vector<Trace> traces_ = std::vector<Trace>(1);
  std::vector<Block> kinds_;
  /// By pointer, in the raw form.
  absl::flat_hash_map<uint64_t, Block> live_;
  /// The pointer or kind of the last allocation, unless a block was freed since.
  uint64_t newest_ = kNoBlock;
};

}  // namespace

bool is_heaptrack(std::string_view head) {
  // Folded stacks could begin "v 10400 3" too, but would not go on with the program's name.
  const std::string_view first = head.substr(0, head.find_first_of("\r\n"));
  head.remove_prefix(std::min(head.find_first_not_of("\r\n", first.size()), head.size()));
  return first.starts_with("v ") && has_two_numbers(first, "v") &&
         (head.starts_with("x ") || head.starts_with("X "));
}

void read_heaptrack(Input& input, const ReadContext& context) {
  context.builder.refuse_selection();
  HeaptrackReader(input, context).read();
}

}  // namespace inlinegrind
