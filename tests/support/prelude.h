#pragma once

// What nearly every test file uses.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <ostream>  // doctest prints strings through it

#include "support/callgrind.h"
#include "support/corpus.h"
#include "support/folded.h"
#include "support/needs.h"
#include "support/perf_data_builder.h"
#include "support/recording.h"
#include "support/shares.h"
#include "support/symbolizer.h"
#include "support/text.h"
#include "support/workspace.h"
#include "support/xml_profile.h"

// Shows both strings when `part` is missing from, or present in, `text`.
#define CHECK_CONTAINS(text, part) CHECK(::test::Text{text} == ::test::Containing{part})
#define CHECK_LACKS(text, part) CHECK_FALSE(::test::Text{text} == ::test::Containing{part})

namespace test {

struct Containing {
  std::string part;
};

struct Text {
  std::string text;
  bool operator==(const Containing& wanted) const { return contains(text, wanted.part); }
};

inline doctest::String toString(const Containing& wanted) {  // NOLINT(*-identifier-naming)
  return ("text containing '" + wanted.part + "'").c_str();
}

inline doctest::String toString(const Text& actual) {  // NOLINT(*-identifier-naming)
  return ("'" + actual.text.substr(0, 3000) + "'").c_str();
}

}  // namespace test
