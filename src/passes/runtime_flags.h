// What a runtime has to be told before a profile can name the functions of its language.
#pragma once

#include <string>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// The remedy for generated code that has no names, fitted to the runtime that the profile shows.
std::string remedy_for_generated_code(const Profile& profile, const Diagnostics& diagnostics);

/// An interpreter leaves nothing unresolved, and still hides the program. Notes its flag if so.
void note_hidden_python(const Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
