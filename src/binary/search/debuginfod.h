#pragma once

#include <string>

namespace inlinegrind {

enum class Artifact { kExecutable, kDebugFile };

/// Asks the servers in $DEBUGINFOD_URLS, if it is set. Returns the cached file's path, or nothing.
/// Throws Error if the client library is not installed.
std::string fetch_from_debuginfod(Artifact artifact, const std::string& build_id);

}  // namespace inlinegrind
