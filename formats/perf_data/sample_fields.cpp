#include "formats/perf_data/sample_fields.h"

#include <bit>

namespace inlinegrind {

SampleFields::SampleFields(const EventAttributes& event, ByteCursor body)
    : period(event.fixed_period) {
  constexpr uint64_t kBranchesHaveIndex = 1U << 17;
  constexpr uint64_t kBranchesHaveCounters = 1U << 19;
  const auto skip_if = [&](SampleField field) { body.skip(event.has(field) ? 8 : 0); };

  skip_if(kFieldIdentifier);
  if (event.has(kFieldIp)) ip = body.u64();
  if (event.has(kFieldTid)) {
    pid = body.i32();
    tid = body.i32();
  }
  if (event.has(kFieldTime)) time = body.u64();
  skip_if(kFieldAddress);
  skip_if(kFieldId);
  skip_if(kFieldStreamId);
  if (event.has(kFieldCpu)) cpu = body.take(8).i32();
  if (event.has(kFieldPeriod)) period = body.u64();
  if (event.has(kFieldRead)) {
    if ((event.read_format & kReadId) != 0) counters = body;
    for_each_counter(body, event.read_format, [](uint64_t, uint64_t) {});
  }
  if (event.has(kFieldCallchain)) chain = body.take(body.u64(), 8);
  if (event.has(kFieldRaw)) raw = body.take(body.u32());
  if (event.has(kFieldBranches)) {
    const uint64_t count = body.u64();
    if ((event.branch_filter & kBranchesHaveIndex) != 0) body.skip(8);
    branches = body.take(count, kBranchEntryBytes);
    if ((event.branch_filter & kBranchesHaveCounters) != 0) body.take(count, 8);
  }
  if (event.has(kFieldUserRegisters)) {
    const uint64_t abi = body.u64();
    if (abi > 2) throw Error("its registers have the unknown layout {:#x}", abi);
    registers_are_64_bit = abi == 2;
    if (abi != 0)
      registers = body.take(static_cast<uint64_t>(std::popcount(event.user_registers)), 8);
  }
  if (event.has(kFieldUserStack)) {
    stack = body.bytes(body.u64());
    if (!stack.empty()) stack = stack.substr(0, body.u64());
  }
}

void SampleFields::unwrap_off_cpu() {
  constexpr size_t kFixedBytes = 24;
  if (raw.size() < kFixedBytes) return;
  ByteCursor in = raw;
  pid = in.i32();
  tid = in.i32();
  period = in.u64();
  chain = in.take(in.u64(), 8);
  ip.reset();
}

}  // namespace inlinegrind
