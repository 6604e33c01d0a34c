// The primitives that move a tensor's elements. Each Float carries its own derivatives, so none needs a rule.
#pragma once

#include <cstddef>

#include "interp/context.h"
#include "interp/datum.h"
#include "types/type.h"

namespace ksc::interp {

Datum const_vec(const Datum& size, const Datum& element);
Datum delta_vec(const Datum& size, const Datum& index, const Datum& element);
Datum unzip(const Datum& tensor, std::size_t part_count);
Datum gather(const Datum& tensor, const Datum& indices);
Datum scatter_add(Context& context, const Datum& size, const Datum& indices, const Datum& values, types::Type element);
Datum slice(const Datum& start, const Datum& count, const Datum& tensor);
Datum reshape(const Datum& size, const Datum& tensor);

// Of the first NaN, else of the first extreme element.
std::size_t position_of_max(const Datum& vec);
std::size_t position_of_min(const Datum& vec);

// A tensor that is being added to, element by element.
class Bins {
 public:
  Bins(Context& context, const Datum& zeros);

  void add(const Datum& index, const Datum& term);
  Datum totals() const;

 private:
  Context& context_;
  Tensor totals_;
};

}  // namespace ksc::interp
