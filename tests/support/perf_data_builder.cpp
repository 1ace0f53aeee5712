#include "support/perf_data_builder.h"

#include <array>
#include <utility>

#include "support/recording.h"

namespace test {
namespace {

constexpr std::uint64_t kPerfMagic = 0x32454c4946524550;  // "PERFILE2"
constexpr std::uint64_t kAlwaysSampled =
    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
constexpr std::uint32_t kKernelPid = 0xffffffff;
constexpr unsigned kBuildIdFeature = 2;
constexpr unsigned kArchFeature = 6;
constexpr unsigned kEventDescriptionFeature = 12;
constexpr std::uint32_t kAttrRecord = 64;
constexpr std::uint32_t kFeatureRecord = 80;
constexpr std::uint16_t kBuildIdHasSize = 1U << 15U;

bool is_kernel_address(std::uint64_t address) { return (address >> 63U) != 0; }

std::uint16_t mode_at(std::uint64_t address) {
  return is_kernel_address(address) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

std::string build_id_field(const std::string& hex) {
  std::string bytes(20, '\0');
  for (std::size_t index = 0; index < hex.size() / 2; ++index) {
    bytes.at(index) = static_cast<char>(from_hex(hex.substr(2 * index, 2)));
  }
  return bytes;
}

}  // namespace

PerfDataBuilder::PerfDataBuilder(std::vector<PerfEvent> events, PerfLayout layout)
    : events_(std::move(events)), layout_(std::move(layout)) {
  Bytes descriptions = bytes().u32(events_.size()).u32(layout_.attr_size);
  std::uint64_t id = 0;
  for (const PerfEvent& event : events_) {
    descriptions.raw(attr(event)).u32(1).raw(feature_string(event.name)).u64(++id);
  }
  features_[kEventDescriptionFeature] = descriptions.str();
  features_[kArchFeature] = feature_string(layout_.arch);
}

void PerfDataBuilder::comm(const std::string& name, std::uint32_t pid, std::uint32_t tid) {
  kernel_record(PERF_RECORD_COMM, 0, bytes().u32(pid).u32(tid != 0 ? tid : pid).padded(name), pid,
                tid);
}

void PerfDataBuilder::exec(const std::string& name, std::uint32_t pid) {
  kernel_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
                bytes().u32(pid).u32(pid).padded(name), pid);
}

void PerfDataBuilder::fork(std::uint32_t parent, std::uint32_t pid, std::uint32_t tid) {
  kernel_record(PERF_RECORD_FORK, 0, bytes().u32(pid).u32(parent).u32(tid).u32(parent).u64(time_),
                parent);
}

void PerfDataBuilder::exit(std::uint32_t pid, std::uint32_t tid) {
  kernel_record(PERF_RECORD_EXIT, 0, bytes().u32(pid).u32(1).u32(tid).u32(1).u64(time_), pid, tid);
}

void PerfDataBuilder::map(const PerfMapping& mapping) {
  const std::uint32_t pid = is_kernel_address(mapping.start) ? kKernelPid : mapping.pid;
  std::uint16_t misc = mode_at(mapping.start);
  Bytes body = bytes().u32(pid).u32(pid).u64(mapping.start).u64(mapping.size).u64(mapping.offset);
  if (mapping.build_id.empty()) {
    body.u32(0).u32(0).u64(mapping.inode).u64(mapping.generation);
  } else {
    misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
    body.u8(mapping.build_id.size() / 2).u8(0).u16(0).raw(build_id_field(mapping.build_id));
  }
  body.u32(mapping.protection).u32(MAP_PRIVATE).padded(mapping.path);
  kernel_record(PERF_RECORD_MMAP2, misc, body, pid);
}

void PerfDataBuilder::map_binary(Workspace& workspace, const std::string& binary,
                                 std::uint64_t bias, std::uint32_t pid) {
  const std::string build_id = build_id_of(workspace, binary);
  for (const std::string& line :
       lines(workspace.must("readelf -lW " + binary + " | grep 'LOAD.*E 0x'"))) {
    const Strings fields = words(line);  // type, offset, address, physical address, size
    const std::uint64_t into_page = from_hex(fields.at(1)) % 4096;
    map({.start = bias + from_hex(fields.at(2)) - into_page,
         .size = (from_hex(fields.at(4)) + into_page + 4095) / 4096 * 4096,
         .offset = from_hex(fields.at(1)) - into_page,
         .path = workspace.path(binary),
         .build_id = build_id,
         .pid = pid});
  }
}

void PerfDataBuilder::sample(const PerfSample& sample) {
  Bytes body = bytes().u64(sample.event + 1).u64(sample.ip);
  body.u32(sample.pid).u32(sample.tid != 0 ? sample.tid : sample.pid).u64(time_++);
  if ((events_.at(sample.event).sample_type & PERF_SAMPLE_PERIOD) != 0) {
    body.u64(sample.period);
  }
  put_variable_fields(body, sample);
  records_ += framed(PERF_RECORD_SAMPLE, mode_at(sample.ip), body.str());
}

void PerfDataBuilder::put_variable_fields(Bytes& body, const PerfSample& sample) const {
  const PerfEvent& event = events_.at(sample.event);
  const auto has = [&](std::uint64_t field) { return (event.sample_type & field) != 0; };
  const auto put_words = [&](const std::vector<std::uint64_t>& values) {
    for (const std::uint64_t value : values) {
      body.u64(value);
    }
  };
  put_words(sample.read_values);
  if (has(PERF_SAMPLE_CALLCHAIN)) {
    body.u64(sample.chain.size());
    put_words(sample.chain);
  }
  if (has(PERF_SAMPLE_RAW)) {
    body.u32(sample.raw.size()).raw(sample.raw);
  }
  if (has(PERF_SAMPLE_BRANCH_STACK)) {
    body.u64(sample.branches.size());
    if ((event.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) {
      body.u64(0);
    }
    for (const PerfBranch& branch : sample.branches) {
      body.u64(branch.from).u64(branch.to).bit_fields({{1, 0}, {1, 1}});  // predicted
    }
  }
  if (has(PERF_SAMPLE_REGS_USER)) {
    const auto abi = sample.is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
    body.u64(sample.user_registers.empty() ? PERF_SAMPLE_REGS_ABI_NONE : abi);
    put_words(sample.user_registers);
  }
  if (has(PERF_SAMPLE_STACK_USER)) {
    body.u64(sample.user_stack.size());
    if (!sample.user_stack.empty()) {
      body.raw(sample.user_stack).u64(sample.user_stack.size());
    }
  }
}

void PerfDataBuilder::kernel_record(std::uint32_t type, std::uint16_t misc, const Bytes& body,
                                    std::uint32_t pid, std::uint32_t tid) {
  records_ +=
      framed(type, misc, Bytes(body).u32(pid).u32(tid != 0 ? tid : pid).u64(time_++).u64(1).str());
}

void PerfDataBuilder::user_record(std::uint32_t type, std::string_view body) {
  records_ += framed(type, 0, body);
}

std::string PerfDataBuilder::take_records() { return std::exchange(records_, {}); }

void PerfDataBuilder::list_build_id(const std::string& path, const std::string& build_id,
                                    bool kernel) {
  Bytes body = bytes().u32(kKernelPid).raw(build_id_field(build_id));
  body.u8(build_id.size() / 2).u8(0).u16(0).padded(path);
  const std::uint16_t misc =
      kBuildIdHasSize | (kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
  features_[kBuildIdFeature] += framed(0, misc, body.str());
}

std::string PerfDataBuilder::file() const {
  constexpr std::uint64_t kHeaderSize = 104;
  const std::uint64_t entry_size = layout_.attr_size + 16;
  const std::uint64_t attrs_at = kHeaderSize + 8 * events_.size();
  const std::uint64_t data_at = attrs_at + entry_size * events_.size();

  Bytes out = bytes().u64(kPerfMagic).u64(kHeaderSize).u64(entry_size);
  out.u64(attrs_at).u64(data_at - attrs_at).u64(data_at).u64(records_.size()).u64(0).u64(0);
  std::array<std::uint64_t, 4> feature_bits{};
  for (const auto& [bit, content] : features_) {
    feature_bits.at(bit / 64) |= std::uint64_t{1} << (bit % 64);
  }
  for (const std::uint64_t word : feature_bits) {
    out.u64(word);
  }
  for (std::size_t index = 0; index < events_.size(); ++index) {
    out.u64(index + 1);
  }
  for (std::size_t index = 0; index < events_.size(); ++index) {
    out.raw(attr(events_[index])).u64(kHeaderSize + 8 * index).u64(8);
  }
  out.raw(records_);
  const std::uint64_t contents_at = out.str().size() + 16 * features_.size();
  std::string contents;
  for (const auto& [bit, content] : features_) {
    out.u64(contents_at + contents.size()).u64(content.size());
    contents += content;
  }
  return out.str() + contents;
}

std::string PerfDataBuilder::pipe() const {
  std::string out = bytes().u64(kPerfMagic).u64(16).str();
  std::uint64_t id = 0;
  for (const PerfEvent& event : events_) {
    out += framed(kAttrRecord, 0, bytes().raw(attr(event)).u64(++id).str());
  }
  for (const auto& [bit, content] : features_) {
    if (bit != kBuildIdFeature) {
      out += framed(kFeatureRecord, 0, bytes().u64(bit).raw(content).str());
    }
  }
  return out + records_;
}

std::string PerfDataBuilder::framed(std::uint32_t type, std::uint16_t misc,
                                    std::string_view body) const {
  return bytes().u32(type).u16(misc).u16(8 + body.size()).raw(body).str();
}

std::string PerfDataBuilder::attr(const PerfEvent& event) const {
  Bytes out = bytes().u32(event.type).u32(layout_.attr_size).u64(event.config);
  out.u64(event.fixed_period).u64(event.sample_type | kAlwaysSampled).u64(event.read_format);
  // Bit 18 is sample_id_all, bit 27 write_backward and bit 38 defer_callchain.
  out.bit_fields({{18, 0},
                  {1, 1},
                  {8, 0},
                  {1, event.writes_backward ? 1 : 0},
                  {10, 0},
                  {1, event.defers_user_chain ? 1 : 0}});
  out.u32(0).u32(0).u64(0).u64(0).u64(event.branch_sample_type).u64(event.user_register_mask);
  out.u32((event.sample_type & PERF_SAMPLE_STACK_USER) != 0 ? 8192 : 0);
  out.u32(0).u64(0).u32(0).u16(event.most_frames);
  std::string sized = out.str();
  sized.resize(layout_.attr_size);
  return sized;
}

std::string PerfDataBuilder::feature_string(std::string_view text) const {
  const std::string content = bytes().padded(text).str();
  return bytes().u32(content.size()).raw(content).str();
}

}  // namespace test
