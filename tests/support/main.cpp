#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "support/needs.h"

namespace {

constexpr int kSkippedStatus = 77;  // CTest's SKIP_RETURN_CODE

// doctest cannot skip at run time and books a skip as a failed case; this tells the two apart.
class SkipListener : public doctest::IReporter {
 public:
  explicit SkipListener(const doctest::ContextOptions& /*options*/) {}

  static inline bool only_skips_failed = false;

  void test_run_end(const doctest::TestRunStats& run) override {
    only_skips_failed = run.numAssertsFailed == 0 && run.numTestCasesFailed == test::skip_count();
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
};

}  // namespace

int main(int argc, char** argv) {
  doctest::registerReporter<SkipListener>("skips", 0, false);
  const int status = doctest::Context(argc, argv).run();
  return status != 0 && SkipListener::only_skips_failed ? kSkippedStatus : status;
}
