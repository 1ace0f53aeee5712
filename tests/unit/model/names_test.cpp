#include "names/names.h"

#include <doctest/doctest.h>

#include <ostream>

namespace inlinegrind::names_test {

TEST_CASE("names: a stable name has no number that an edit elsewhere changes") {
  const std::vector<std::pair<std::string_view, std::string_view>> before_and_after = {
      {"work::{lambda:6}::operator()", "work::{lambda:7:12}::operator()"},
      {"f()::{lambda(int)#1}::operator()(int) const",
       "f()::{lambda(int)#2}::operator()(int) const"},
      {"each<main::$_0>(main::$_0)", "each<main::$_11>(main::$_11)"},
      {"each<(lambda at a.cpp:3:9)>", "each<(lambda at a.cpp:4:9)>"},
      {"step._omp_fn.0", "step::{omp region#1}"},
      {"mix [a.cpp:2]", "mix [b.cpp:3]"},
      {"grind.isra.0", "grind"},
      {"demo::run::{closure#0}", "demo::run::{closure#3}"},
      {"demo::run::{{closure}}", "demo::run::{async_fn#0}"},
      {"main.run.func1", "main.run.func2.1"},
      {"Mill.grind_123", "camlMill__grind_130"},
      {"S$$Lambda$7/101464973.run", "S$$Lambda$8/0x0000000800c0b800.run"},
      {"C$$Lambda$f$2$2630016632.0x00100dd.call", "C$$Lambda$f$2$1130016611.0x00200aa.call"},
      {"reflect/GeneratedMethodAccessor120.invoke", "reflect/GeneratedMethodAccessor87.invoke"},
      {"LambdaForm$MH.0x0000000800c0a400.invoke", "LambdaForm$MH/0x0000000800c0b800.invoke"},
      {"jdk/proxy2/$Proxy41.get", "jdk/proxy2/$Proxy7.get"},
      {"S.price_[j]", "S.price_[i]"},
      {"Ldemo/A;::lambda$run$0", "Ldemo/A;::lambda$run$4"}};
  for (const auto& [before, after] : before_and_after)
    CHECK(stable_name(before) == stable_name(after));
}

TEST_CASE("names: a stable name keeps the numbers of the source") {
  for (const std::string_view name :
       {"sha256", "get<2>(Pair)", "v2::run", "main.func1", "main.cold", "main.part.sum", "step_2",
        "f(int)'2", "[libc.so.6]"}) {
    CHECK(stable_name(name) == name);
  }
}

TEST_CASE("names: Valgrind's recursion and callers are no part of a name") {
  CHECK(without_context("int fib<int>(int)'2") == "int fib<int>(int)");
  CHECK(without_context("operator<(A, A)'g'main") == "operator<(A, A)");
  CHECK(without_context("match<'>'>(int)") == "match<'>'>(int)");
  CHECK(without_context("main::'lambda'()::operator()()'2") == "main::'lambda'()::operator()()");
  CHECK(short_name("int fib<int>(int)'2") == "fib'2");
}

TEST_CASE("names: a narrow box gives up arguments and then scopes, but never the own name") {
  using Names = std::vector<std::string>;
  CHECK(shorter_names("a::B<c::D<int> >::run(e::F const&)") == Names{"a::B::run", "B::run", "run"});
  CHECK(shorter_names("a::run::{lambda:7}") == Names{"run::{lambda:7}"});
  CHECK(shorter_names("<a::B as c::Write>::flush") == Names{"flush"});
  CHECK(shorter_names("slice::<impl a::B>::len") == Names{"len"});
  CHECK(shorter_names("(anonymous namespace)::f") == Names{"f"});
  CHECK(shorter_names("A::operator std::string") == Names{"operator std::string"});
  CHECK(shorter_names("a::operator<<") == Names{"operator<<"});
  CHECK(shorter_names("a::f'b::g") == Names{"f'b::g"});
  for (const char* whole : {"py::<module>:a.py", "main.(*Cache).Fill", "A::<init>", "", "a::"})
    CHECK(shorter_names(whole).empty());
}

TEST_CASE("names: only what a compiler appends is a clone suffix") {
  CHECK(without_clone_suffix("f.part.0.cold") == "f");
  CHECK(without_clone_suffix("f.llvm.A1B2") == "f");
  CHECK(without_clone_suffix("main.part.sum") == "main.part.sum");
  CHECK(without_clone_suffix("main.cold.Start") == "main.cold.Start");
}

TEST_CASE("names: the pieces of a coroutine have its symbol") {
  const std::string actor = "_Z5shakePZ5shakeIiE4TaskT_E24_Z5shakeIiE4TaskT_.Frame.actor";
  CHECK(without_clone_suffix(actor) == "_Z5shakeIiE4TaskT_");
  CHECK(without_clone_suffix(actor + ".cold") == "_Z5shakeIiE4TaskT_");
  CHECK(without_clone_suffix("_ZN4mill5grindEi.resume") == "_ZN4mill5grindEi");
  CHECK(without_clone_suffix("player.resume") == "player.resume");
  CHECK(is_split_off(actor));
  CHECK(is_split_off("f.part.0.isra.0"));
  CHECK(!is_split_off("f.cold"));
  CHECK(!is_split_off("main.part.sum"));
}

TEST_CASE("names: a typed template parameter that is not understood leaves the symbol") {
  CHECK(demangle("_ZN2ns7by_autoITnDaLi7EEEvl") == "ns::by_auto<7>(long)");
  for (const std::string_view damaged : {"_Z1fITn", "_Z1fITnDa", "_Z1fITnDaLi7", "_Z1fITnDaJ"})
    CHECK(demangle(damaged) == damaged);
}

TEST_CASE("names: a region's name tells its function") {
  CHECK(function_of_region(demangle("_ZN4grid6smoothEl._omp_fn.2")) == "grid::smooth");
  CHECK(function_of_region(demangle("solve.omp_outlined.3")) == "solve");
  CHECK(function_of_region("{omp region#0x1200}") == "");
  CHECK(!function_of_region("grid::smooth(long)"));
  CHECK(!function_of_region("solve::{omp region#0}::{lambda:4}::operator()"));
}

}  // namespace inlinegrind::names_test
