// Locations as ranges.
#pragma once

#include "support/source.h"

namespace ksc {

constexpr std::uint32_t end_of(Location location) { return location.offset + location.length; }

constexpr bool contains(Location outer, Location inner) {
  return outer.file == inner.file && outer.offset <= inner.offset && end_of(inner) <= end_of(outer);
}

}  // namespace ksc
