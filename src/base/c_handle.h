#pragma once

#include <memory>

namespace inlinegrind {

template <auto Release>
struct Releaser {
  template <class Object>
  void operator()(Object* object) const {
    Release(object);
  }
};

/// Owns an object of a C library, which `Release` frees.
template <class Object, auto Release>
using CHandle = std::unique_ptr<Object, Releaser<Release>>;

}  // namespace inlinegrind
