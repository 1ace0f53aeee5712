#include "names/readable/readable_names.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <set>

#include "base/text/text.h"
#include "names/name_tree.h"
#include "names/readable/outline.h"
#include "unit/random.h"

namespace inlinegrind::readable_names_test {

const std::string kString =
    "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";

std::string readable(const std::vector<DeclaredName>& functions) {
  return fmt::format("{}", fmt::join(readable_names(functions), "  "));
}

std::string readable(const std::string& name, uint32_t line = 0) {
  return readable_names(std::array{DeclaredName{name, line}}).front();
}

TEST_CASE("readable: an async fn's body is marked only beside the function itself") {
  CHECK(readable({{"net::parse::{async_fn#0}", 4}, {"poll::<net::parse::{closure#0}>"}}) ==
        "net::parse  poll::<net::parse>");
  CHECK(readable({{"net::parse::{async_fn#0}", 4}, {"net::parse", 4}}) ==
        "net::parse::{async}  net::parse");
}

TEST_CASE("readable: default arguments and inline namespaces go") {
  CHECK(readable(kString + "::append(char const*)") == "std::string::append");
  CHECK(readable("std::__1::vector<int, std::__1::allocator<int>>::size() const") ==
        "std::vector<int>::size");
  CHECK(readable(fmt::format("std::map<{0}, double, std::less<{0} >, std::allocator<std::pair<{0} "
                             "const, double> > >::operator[]({0} const&)",
                             kString)) == "std::map<std::string, double>::operator[]");
  CHECK(readable("std::unique_ptr<A, std::default_delete<A> >::~unique_ptr()") ==
        "std::unique_ptr<A>::~unique_ptr");
  CHECK(readable("std::stack<int, std::deque<int, std::allocator<int> > >::pop()") ==
        "std::stack<int>::pop");
  CHECK(readable("__gnu_cxx::__normal_iterator<A const*, std::vector<A, std::allocator<A> > "
                 ">::operator++()") == "std::vector<A>::const_iterator::operator++");
  CHECK(readable("(anonymous namespace)::label[abi:cxx11](int)") == "label");
  CHECK(readable("T std::max<long unsigned int>(T, T)") == "std::max<unsigned long>");
}

TEST_CASE("readable: arguments that are no defaults stay") {
  CHECK(readable("std::set<int, std::less<void>, std::allocator<int> >::find(int)") ==
        "std::set<int, std::less<void>>::find");
  CHECK(readable("std::vector<int, Pool<int> >::size()") == "std::vector<int, Pool<int>>::size");
  CHECK(readable("std::pair<int, std::allocator<int> >::swap()") ==
        "std::pair<int, std::allocator<int>>::swap");
}

TEST_CASE("readable: the brackets of operators, characters and comparisons are none") {
  CHECK(readable("bool operator< <int>(P<int>, P<int>)") == "operator< <int>");
  CHECK(readable("Box<int>::operator->() const") == "Box<int>::operator->");
  CHECK(readable("Box<int>::operator char const*() const") == "Box<int>::operator char const*");
  CHECK(readable("operator new[](unsigned long)") == "operator new[]");
  CHECK(readable("void match<'>', (char)60>()") == "match<'>', (char)60>");
  CHECK(readable("std::enable_if<((1)>(2))&&((3)<(4)), int>::type f<1>()") == "f<1>");
  CHECK(readable("non-virtual thunk to A::f(int)") == "non-virtual thunk to A::f");
  CHECK(readable("A::f(int)@plt") == "A::f@plt");
}

TEST_CASE("readable: lambdas and closures are named by their function and line") {
  CHECK(readable({{"shop::rank(int)::{lambda(A const&)#2}::operator()(A const&) const", 58},
                  {"void each<shop::rank(int)::{lambda(A const&)#2}>(int)", 7},
                  {"main::$_1::operator()(long) const", 9},
                  {"load::{lambda:4}::operator()", 4},
                  {"each<(lambda at /src/a.cpp:3:9)>", 7}}) ==
        "shop::rank::{lambda:58}  each<shop::rank::{lambda:58}>  main::{lambda:9}  "
        "load::{lambda:4}  each<{lambda at a.cpp:3}>");
  CHECK(readable({{"demo::both::{{closure}}", 6}, {"demo::both::{{closure}}", 7}}) ==
        "demo::both::{closure:6}  demo::both::{closure:7}");
  CHECK(readable("f()::{lambda()#2}::operator()() const") == "f::{lambda#2}");
}

TEST_CASE("readable: Rust's methods are named by their types") {
  CHECK(readable("<core::iter::adapters::map::Map<I,F> as "
                 "core::iter::traits::iterator::Iterator>::fold") ==
        "<Map<I, F> as Iterator>::fold");
  CHECK(readable("core::iter::range::<impl core::iter::traits::iterator::Iterator for "
                 "core::ops::range::Range<A>>::next") == "<Range<A> as Iterator>::next");
  CHECK(readable("core::num::<impl u64>::wrapping_mul") == "u64::wrapping_mul");
  CHECK(readable("core::slice::<impl [T]>::len") == "<[T]>::len");
  CHECK(readable("<alloc::vec::Vec<u8, alloc::alloc::Global>>::push") ==
        "alloc::vec::Vec<u8>::push");
  CHECK(readable("core::mem::size_of::<fn(&'_ u8) -> u8>") ==
        "core::mem::size_of::<fn(&'_ u8) -> u8>");
  CHECK(readable({{"<core::slice::Iter<T> as core::Iterator>::next"},
                  {"<std::set::Iter<T> as core::Iterator>::next"}}) ==
        "<core::slice::Iter<T> as core::Iterator>::next  <std::set::Iter<T> as "
        "core::Iterator>::next");
}

TEST_CASE("readable: the names of other languages stay") {
  for (const std::string name :
       {"main.(*T).Get", "Ldemo/A;::f(I)V", "py::<module>:/demo/job.py", "run (job.py:3)",
        "JS:*hot /a/b.js:8:1", "[libc.so.6]", "(below main)", "java.util.List.add(int)",
        "cut<off, int", "0x0000000000401000", ""}) {
    CHECK(readable(name) == name);
  }
}

TEST_CASE("readable: long lists are elided from the inside") {
  CHECK(readable("Sum<Product<Matrix<double, 1000, 1000>, Matrix<double, 1000, 1>>, int>::run()") ==
        "Sum<Product<Matrix<…>, Matrix<…>>, int>::run");
}

TEST_CASE("readable: what tells functions apart stays") {
  CHECK(readable({{"f(int)"}, {"f(double)"}, {"f()"}, {"g(int)"}}) == "f(int)  f(double)  f()  g");
  CHECK(readable({{"A::begin()"}, {"A::begin() const"}}) == "A::begin()  A::begin() const");
  CHECK(readable({{"f(int)"}, {"f(int)'2"}, {"f(int)'g(int)"}}) == "f  f'2  f'g");
  const std::string wide(60, 'W');
  const std::string circle = fmt::format("visit<{0}, {0}<Pair<Circle, int>>>", wide);
  const std::string square = fmt::format("visit<{0}, {0}<Pair<Square, int>>>", wide);
  CHECK(readable({{circle}, {square}}) == "visit<…Circle…>  visit<…Square…>");
  CHECK(readable({{"std::__1::sort()"}, {"std::__2::sort()"}}) == "std::sort #1  std::sort #2");
}

// From few words, so that many names differ only deep inside, or in what simplifying drops.
std::string random_type(test::Random& random, int depth) {
  static const std::vector<std::string> kLeaves = {
      "int",         "long int",           "long",  "a::Node", "b::Node",
      "char const*", "f()::{lambda()#1}",  kString, "-1",      "'\\''",
      "std::string", "void (*)(int, long)"};
  static const std::vector<std::string> kTemplates = {
      "std::vector", "std::__1::vector", "std::allocator", "some::rather::LongTemplateName",
      "other::rather::LongTemplateName"};
  if (depth == 0 || random.one_in(3)) return random.pick(kLeaves);
  std::vector<std::string> arguments(random.between(1, 3));
  for (std::string& argument : arguments) argument = random_type(random, depth - 1);
  return fmt::format("{}<{}>", random.pick(kTemplates), fmt::join(arguments, ", "));
}

TEST_CASE("readable: distinct functions stay distinct, short, and the same in any order") {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    INFO(seed);
    test::Random random(seed);
    std::set<std::string> full;
    while (full.size() < 60) {
      const std::string argument = random_type(random, 3);
      const std::string parameter = random_type(random, 1);
      full.insert(fmt::format("Engine<{}>::run({}){}", argument, parameter,
                              random.one_in(4) ? " const" : ""));
    }
    std::vector<DeclaredName> functions;
    for (const std::string& name : full) {
      functions.push_back({name});
      CHECK(parse_name(name).has_value());
    }
    const std::vector<std::string> names = readable_names(functions);
    CHECK(std::set(names.begin(), names.end()).size() == full.size());
    for (const std::string& name : names) CHECK(length_of(name) <= 160);

    std::ranges::reverse(functions);
    const std::vector<std::string> reversed = readable_names(functions);
    CHECK(std::equal(names.begin(), names.end(), reversed.rbegin()));
  }
}

}  // namespace inlinegrind::readable_names_test
