#include "replay/sample_stream.h"

#include "replay/ledger.h"

namespace inlinegrind {

std::unique_ptr<SampleSink> open_sample_stream(Profile& profile) {
  return std::make_unique<Ledger>(profile);
}

}  // namespace inlinegrind
