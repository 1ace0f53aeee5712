#include "binary/search/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include <cstdlib>
#include <memory>
#include <mutex>

#include "base/c_handle.h"
#include "base/error.h"
#include "base/file_descriptor.h"

namespace inlinegrind {
namespace {

// Loaded on demand: with curl and its dependencies it would slow every start.
template <class Function>
Function* client_function(const char* name) {
  static void* const library = ::dlopen("libdebuginfod.so.1", RTLD_NOW);
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw Error("DEBUGINFOD_URLS is set, but libdebuginfod.so.1 is not installed");
  return reinterpret_cast<Function*>(function);
}

}  // namespace

std::string fetch_from_debuginfod(Artifact artifact, const std::string& build_id) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0' || build_id.empty()) return {};
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const std::unique_ptr<debuginfod_client, decltype(&debuginfod_end)> client(
      client_function<decltype(debuginfod_begin)>("debuginfod_begin")(),
      client_function<decltype(debuginfod_end)>("debuginfod_end"));
  if (!client) return {};
  auto* find = client_function<decltype(debuginfod_find_debuginfo)>(
      artifact == Artifact::kExecutable ? "debuginfod_find_executable"
                                        : "debuginfod_find_debuginfo");
  char* path = nullptr;
  // A length of 0 says that the id is given as text.
  const FileDescriptor file(
      find(client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &path));
  const CHandle<char, std::free> owned(path);
  return file ? path : "";
}

}  // namespace inlinegrind
