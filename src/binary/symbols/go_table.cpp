// The table lists Go's functions by address. Each has small tables that map a distance from its
// start to a file, a line and a node in its tree of inlined calls. A node names the inlined
// function and an instruction that has the position of the call, so looking that instruction up in
// turn gives the next frame out; this is how the runtime walks them. Where the code and the trees
// start is kept in the runtime's module record, which is known by its first words: they point to
// this table and to the names in it.

#include "binary/symbols/go_table.h"

#include <algorithm>

#include "base/limits.h"

namespace inlinegrind {
namespace {

constexpr uint32_t kMagicOf118 = 0xfffffff0;
constexpr uint32_t kMagicOf120 = 0xfffffff1;
constexpr uint32_t kNoOffset = ~uint32_t{0};
// Positions among a function's tables of values, and among its other data.
constexpr uint32_t kInlineIndexTable = 2;
constexpr uint32_t kInlineTreeData = 3;
// Positions of words in the module record.
constexpr size_t kTextWord = 22;
constexpr size_t kFunctionDataWordOf118 = 38;
constexpr size_t kFunctionDataWordOf120 = 40;
constexpr size_t kModuleWords = 48;

ByteCursor from(ByteCursor bytes, uint64_t offset) {
  bytes.skip(offset);
  return bytes;
}

bool is_table_header(ByteCursor header) {
  if (header.size() < sizeof(uint64_t)) return false;
  const uint32_t magic = header.u32();
  const uint16_t padding = header.u16();
  const uint8_t instruction_size = header.u8();
  const uint8_t word_size = header.u8();
  return (magic == kMagicOf118 || magic == kMagicOf120) && padding == 0 && instruction_size >= 1 &&
         instruction_size <= sizeof(uint32_t) &&
         (word_size == sizeof(uint32_t) || word_size == sizeof(uint64_t));
}

/// From the table's start to the end of its section. A C linker merges it into .data.rel.ro.
std::optional<ElfRange> find_table(const ElfFile& file) {
  if (file.section(".go.buildinfo") == nullptr) return std::nullopt;
  for (const std::string_view name : {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"}) {
    const ElfSection* section = file.section(name);
    if (section == nullptr) continue;
    for (size_t at = 0; at < section->bytes.size(); at += sizeof(uint32_t)) {
      if (is_table_header(file.cursor(section->bytes.substr(at))))
        return ElfRange{section->range.begin + at, section->range.end};
    }
    break;
  }
  return std::nullopt;
}

/// The first words of the record that starts with `table` and `names`; empty if there is none.
std::vector<ElfAddress> find_module(const ElfFile& file, ElfAddress table, ElfAddress names) {
  const bool wide = file.is_64_bit();
  const size_t record_size = kModuleWords * (wide ? sizeof(uint64_t) : sizeof(uint32_t));
  for (const std::string_view name : {".go.module", ".noptrdata"}) {
    for (ByteCursor data = file.cursor(file.section_bytes(name)); data.size() >= record_size;) {
      ByteCursor record = data;
      if (data.word(wide) != table.value() || ByteCursor(data).word(wide) != names.value())
        continue;
      std::vector<ElfAddress> words(kModuleWords);
      for (ElfAddress& word : words) word = ElfAddress(record.word(wide));
      return words;
    }
  }
  return {};
}

}  // namespace

GoTable::GoTable(const ElfFile& file) {
  const std::optional<ElfRange> place = find_table(file);
  if (!place) return;
  const bool wide = file.is_64_bit();
  const ByteCursor table = file.cursor(file.data_at(place->begin));
  ByteCursor header = table;
  has_start_lines_ = header.u32() == kMagicOf120;
  header.u16();  // padding
  instruction_size_ = header.u8();
  header.u8();  // size of a word
  const uint64_t count = header.word(wide);
  header.word(wide);  // number of files
  ElfAddress text(header.word(wide));
  for (ByteCursor* part : {&names_, &unit_files_, &file_names_, &value_tables_, &records_})
    *part = from(table, header.word(wide));

  const std::vector<ElfAddress> module =
      find_module(file, place->begin, place->begin + (table.size() - names_.size()));
  if (!module.empty()) {
    size_t data_word = has_start_lines_ ? kFunctionDataWordOf120 : kFunctionDataWordOf118;
    // Since Go 1.26 the header has no address, and the word moves from release to release. It is
    // the one before the table's end.
    if (text == ElfAddress(0)) {
      const auto end = std::find(module.begin() + kFunctionDataWordOf120, module.end(), place->end);
      data_word =
          end == module.end() ? kModuleWords : static_cast<size_t>(end - module.begin()) - 1;
    }
    if (data_word < kModuleWords) function_data_ = file.cursor(file.data_at(module[data_word]));
    text = module[kTextWord];
  }
  if (!file.is_code(text)) throw Error("nothing says where its code starts");

  // Each function's start and record, and then the end of the last.
  ByteCursor index = records_;
  ElfAddress begin = text + index.u32();
  for (uint64_t done = 0; done < count; ++done) {
    const uint32_t record = index.u32();
    const ElfAddress end = text + index.u32();
    if (end < begin) throw Error("its functions are out of order");
    functions_.push_back({{begin, end}, record});
    from(names_, record_of(functions_.back()).name);  // so that add_symbols() cannot fail
    begin = end;
  }
}

GoTable::Record GoTable::record_of(const Function& function) const {
  ByteCursor fields = from(records_, function.record);
  Record record;
  fields.u32();  // start
  record.name = fields.u32();
  fields.skip(3 * sizeof(uint32_t));  // size of the arguments, a deferred call, the stack's table
  record.file_table = fields.u32();
  record.line_table = fields.u32();
  const uint32_t table_count = fields.u32();
  record.first_file = fields.u32();
  if (has_start_lines_) record.start_line = fields.u32();
  fields.skip(3);  // kind, flags, padding
  const uint8_t data_count = fields.u8();
  const ByteCursor tables = fields.take(table_count, sizeof(uint32_t));
  if (table_count > kInlineIndexTable && data_count > kInlineTreeData) {
    record.inline_index_table = from(tables, kInlineIndexTable * sizeof(uint32_t)).u32();
    const uint32_t tree = from(fields, kInlineTreeData * sizeof(uint32_t)).u32();
    if (tree != kNoOffset) record.inline_tree = tree;
  }
  return record;
}

void GoTable::add_symbols(SymbolTable& symbols) const {
  for (const Function& function : functions_) {
    symbols.add({.range = function.range,
                 .name = from(names_, record_of(function).name).c_string(),
                 .is_verbatim = true});
  }
}

/// A table is a list of steps: a change of the value, which starts at -1, and how far that holds.
/// A value of -1 means none.
std::optional<uint32_t> GoTable::value_at(uint32_t table, uint64_t distance) const {
  if (table == 0) return std::nullopt;
  ByteCursor steps = from(value_tables_, table);
  uint32_t value = kNoOffset;
  for (uint64_t reached = 0; reached <= distance;) {
    const auto change = static_cast<uint32_t>(steps.uleb());
    if (change == 0 && reached != 0) return std::nullopt;
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;  // The lowest bit is the sign.
    reached += steps.uleb() * instruction_size_;
  }
  return value == kNoOffset ? std::nullopt : std::optional(value);
}

SourceFrame GoTable::place_of(const Record& record, uint64_t distance) {
  const auto file = value_at(record.file_table, distance);
  const uint32_t name =
      file ? from(unit_files_, (uint64_t{record.first_file} + *file) * sizeof(uint32_t)).u32()
           : kNoOffset;
  if (name == kNoOffset) return {};
  std::string& path = paths_[name];
  if (path.empty()) path = from(file_names_, name).c_string();
  return {.file = &path, .line = value_at(record.line_table, distance).value_or(0)};
}

const SourceFunction* GoTable::function_named(uint32_t name, uint32_t start_line) {
  SourceFunction& function = named_[name];
  if (function.name.empty())
    function = {.name = std::string(from(names_, name).c_string()), .line = start_line};
  return &function;
}

void GoTable::resolve(Resolution& one) {
  constexpr uint64_t kNodeSizeOf118 = 20;
  constexpr uint64_t kNodeSizeOf120 = 16;
  const auto function =
      std::partition_point(functions_.begin(), functions_.end(),
                           [&](const Function& other) { return other.range.end <= one.address; });
  if (function == functions_.end() || !function->range.contains(one.address)) return;
  const Record record = record_of(*function);

  SourceFrames frames;
  uint64_t distance = one.address - function->range.begin;
  while (record.inline_tree && !function_data_.empty()) {
    const auto index = value_at(record.inline_index_table, distance);
    if (!index) break;
    if (frames.size() >= kMaxInlineDepth)
      throw Error("calls nest deeper than the limit of {}", kMaxInlineDepth);
    ByteCursor node = from(from(function_data_, *record.inline_tree),
                           *index * (has_start_lines_ ? kNodeSizeOf120 : kNodeSizeOf118));
    node.skip((has_start_lines_ ? 1 : 3) * sizeof(uint32_t));  // kind; once also the call's place
    const uint32_t name = node.u32();
    frames.push_back(place_of(record, distance));
    distance = node.u32();
    frames.back().function = function_named(name, has_start_lines_ ? node.u32() : 0);
  }
  frames.push_back(place_of(record, distance));
  frames.back().function = function_named(record.name, record.start_line);
  one.frames.assign(frames.rbegin(), frames.rend());
}

}  // namespace inlinegrind
