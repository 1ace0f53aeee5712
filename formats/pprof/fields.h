#pragma once

#include <cstdint>

// The field numbers of profile.proto.
namespace inlinegrind::proto {

enum class Profile : uint32_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kStringTable,
  kDropFrames,
  kKeepFrames,
  kTimeNanos,
  kDurationNanos,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultSampleType,
  kDocUrl,
};
enum class ValueType : uint32_t { kType = 1, kUnit };
enum class Sample : uint32_t { kLocationId = 1, kValue, kLabel };
enum class Label : uint32_t { kKey = 1, kText, kNumber, kUnit };
enum class Mapping : uint32_t {
  kId = 1,
  kStart,
  kLimit,
  kFileOffset,
  kFilename,
  kBuildId,
  kHasFunctions,
  kHasFilenames,
  kHasLineNumbers,
  kHasInlineFrames,
};
enum class Location : uint32_t { kId = 1, kMappingId, kAddress, kLine, kIsFolded };
enum class Line : uint32_t { kFunctionId = 1, kLine, kColumn };
enum class Function : uint32_t { kId = 1, kName, kSystemName, kFilename, kStartLine };

}  // namespace inlinegrind::proto
