#include "formats/perf_script/block_relay.h"
#include "formats/perf_script/perf_script.h"

namespace inlinegrind {

void read_perf_script(Input& input, const ReadContext& context) {
  // Tokenizing takes about as long as assembling, so more threads would wait.
  constexpr size_t kMostThreads = 4;
  const size_t threads = std::min(context.pool.jobs(), kMostThreads);
  SampleAssembler assembler(input.name(), context);
  BlockRelay relay(input, threads);
  context.pool.for_each(threads, [&](size_t index, size_t) {
    if (index == 0) {
      relay.assemble(assembler);
    } else {
      relay.prepare();
    }
  });
  assembler.finish();
}

}  // namespace inlinegrind
