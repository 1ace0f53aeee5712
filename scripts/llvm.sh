# shellcheck shell=bash disable=SC2034
# The version of LLVM for the lint, the sanitizers and the fuzzers: the newest that Debian 12 and 13
# both have. It is fixed because clang-format's layout and clang-tidy's findings change with it.
llvm=22
