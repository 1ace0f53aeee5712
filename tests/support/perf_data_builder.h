#pragma once

#include <linux/perf_event.h>
#include <sys/mman.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"
#include "support/workspace.h"

namespace test {

struct PerfEvent {
  std::string name = "cycles";
  // IDENTIFIER, IP, TID and TIME are always added.
  std::uint64_t sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
  std::uint32_t type = PERF_TYPE_HARDWARE;
  std::uint64_t config = 0;
  std::uint64_t fixed_period = 1;
  std::uint64_t read_format = 0;
  std::uint64_t branch_sample_type = 0;
  std::uint64_t user_register_mask = 0;
  bool defers_user_chain = false;
  bool writes_backward = false;
  std::uint16_t most_frames = 0;
};

struct PerfBranch {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
};

inline constexpr std::uint32_t kTestPid = 4000100;

// Older headers of the kernel lack these two.
inline constexpr std::uint64_t kDeferredMarker = -std::uint64_t{640};
inline constexpr std::uint32_t kDeferredChainRecord = 22;

struct PerfSample {
  std::uint64_t ip = 0;
  std::vector<std::uint64_t> chain;  // with its PERF_CONTEXT_* markers
  std::uint64_t period = 1;
  std::size_t event = 0;
  std::uint32_t pid = kTestPid;
  std::uint32_t tid = 0;                   // 0 means the pid
  std::vector<std::uint64_t> read_values;  // the words of PERF_SAMPLE_READ
  std::string raw;                         // 4 bytes short of a multiple of 8
  std::vector<PerfBranch> branches;        // newest first
  std::vector<std::uint64_t> user_registers;
  std::string user_stack;
  bool is_32_bit = false;
};

struct PerfMapping {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  std::string path;
  std::string build_id;  // hexadecimal; if empty, the record holds `inode` instead
  std::uint64_t inode = 0;
  std::uint32_t pid = kTestPid;  // ignored for kernel addresses
  std::uint64_t generation = 0;
  std::uint32_t protection = PROT_READ | PROT_EXEC;
};

struct PerfLayout {
  bool big_endian = false;
  std::uint32_t attr_size = 128;
  std::string arch = "x86_64";
};

// Writes perf.data files for what this machine cannot record. Each record is one tick later than
// the one before it. The id of event N is N + 1.
class PerfDataBuilder {
 public:
  explicit PerfDataBuilder(std::vector<PerfEvent> events = {PerfEvent{}}, PerfLayout layout = {});

  void set_time(std::uint64_t time) { time_ = time; }
  void comm(const std::string& name, std::uint32_t pid = kTestPid, std::uint32_t tid = 0);
  void exec(const std::string& name, std::uint32_t pid = kTestPid);
  void fork(std::uint32_t parent, std::uint32_t pid, std::uint32_t tid);
  void exit(std::uint32_t pid, std::uint32_t tid);
  void map(const PerfMapping& mapping);
  void sample(const PerfSample& sample);
  void finish_round() { user_record(68, ""); }

  // Maps the executable segments of an ELF file in the workspace at their addresses plus `bias`.
  void map_binary(Workspace& workspace, const std::string& binary, std::uint64_t bias = 0,
                  std::uint32_t pid = kTestPid);

  // Any other record. Those of the kernel end in the thread, the time and the id.
  [[nodiscard]] Bytes bytes() const { return Bytes(layout_.big_endian); }
  void kernel_record(std::uint32_t type, std::uint16_t misc, const Bytes& body,
                     std::uint32_t pid = kTestPid, std::uint32_t tid = 0);
  void user_record(std::uint32_t type, std::string_view body);
  void append(std::string_view bytes) { records_ += bytes; }

  // Removes and returns the records so far.
  std::string take_records();

  void set_feature(unsigned bit, const std::string& content) { features_[bit] = content; }
  void drop_features() { features_.clear(); }

  // Adds to the build-id table, which only file() writes.
  void list_build_id(const std::string& path, const std::string& build_id, bool kernel = false);

  [[nodiscard]] std::string file() const;
  [[nodiscard]] std::string pipe() const;

 private:
  [[nodiscard]] std::string framed(std::uint32_t type, std::uint16_t misc,
                                   std::string_view body) const;
  [[nodiscard]] std::string attr(const PerfEvent& event) const;
  [[nodiscard]] std::string feature_string(std::string_view text) const;
  void put_variable_fields(Bytes& body, const PerfSample& sample) const;

  std::vector<PerfEvent> events_;
  PerfLayout layout_;
  std::map<unsigned, std::string> features_;
  std::string records_;
  std::uint64_t time_ = 1000;
};

}  // namespace test
