#pragma once

#include "base/diagnostics.h"
#include "binary/source_frames.h"
#include "model/profile.h"

namespace inlinegrind {

/// Why a location's frames are less than certain.
enum class Doubt : uint8_t {
  kNone,
  /// Several functions share the code.
  kFolded,
  /// Pseudo probes only lie near the address.
  kProbes,
  /// There is only a line, which was inlined along several paths.
  kLineOnly,
  /// A name without scopes may stand for several functions.
  kNamesakes,
};

Doubt doubt_about(const Resolution& resolution);

/// Says what share of the self cost each kind of doubt covers.
void note_doubts(const Profile& profile, const IdVector<LocationId, Doubt>& doubts,
                 Diagnostics& diagnostics);

}  // namespace inlinegrind
