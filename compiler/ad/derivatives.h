// The derived functions of a module, each declared on demand for one pattern of activity.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "ad/checkpointing.h"
#include "ir/builder.h"
#include "ir/call_graph.h"
#include "support/error.h"

namespace ksc::ad {

using ir::Builder;
using ir::FunctionId;
using ir::Inst;
using ir::Op;
using ir::Prim;
using ir::Region;
using ir::Value;
using ir::Values;
using ir::ValueSpan;

// What a tangent is. See Note [Tracing] in tracing.h.
enum class Tracing : std::uint8_t { kNone, kFirstOrder, kSecondOrder };

inline ir::Type tangent_type(ir::Type type, Tracing tracing) {
  return tracing == Tracing::kNone ? type : type.with_scalar(ir::Scalar::kRecord);
}

// Which of a function's parameters and results have tangents. A reference is a parameter, though it is an output.
struct Pattern {
  std::vector<bool> params;
  std::vector<bool> results;
  Tracing tracing = Tracing::kNone;

  friend auto operator<=>(const Pattern&, const Pattern&) = default;
};

template <class Items>
auto select(const Items& items, const std::vector<bool>& mask) {
  std::vector<typename Items::value_type> chosen;
  for (std::size_t k = 0; k < mask.size(); ++k) {
    if (mask[k]) chosen.push_back(items[k]);
  }
  return chosen;
}

struct Passes {
  // (params...) to (results..., record).
  FunctionId forward;
  // (params but references..., record, adjoints of the active results..., one value for each active tensor
  // parameter...) to the adjoints of the active scalar parameters. For a tensor that value is a reference to add its
  // adjoint into, so that a call costs what it reads; for a reference it is the adjoint of the finished tensor.
  FunctionId reverse;
  // Then `forward` is the function itself, and `reverse` takes no record and ends with the function's results. See
  // Note [Recursion without a tape].
  bool has_no_tape = false;
};

struct Request {
  enum class Kind : std::uint8_t { kForward, kReverse, kPasses };

  Kind kind;
  FunctionId source;
  Pattern pattern;
  Passes made{};  // Only `forward`, unless it is for passes.
};

inline bool is_derivative(const Inst& inst) { return inst.op == Op::kForward || inst.op == Op::kReverse; }

class Derivatives {
 public:
  Derivatives(ir::Module& module, Checkpointing checkpointing);

  ir::Module& module() const { return module_; }
  Checkpointing checkpointing() const { return checkpointing_; }
  bool may_recurse(FunctionId function) const { return recursive_.contains(function); }

  // These only declare a function, so that a recursive one can ask for itself.
  // (params..., tangents of the active params...) to (results..., tangents of the active results...).
  FunctionId forward(FunctionId source, const Pattern& pattern);
  // (params..., adjoints of the active results...) to (results..., adjoints of the active params...). An adjoint of the
  // wrong shape is an error at `site`.
  FunctionId reverse(FunctionId source, const Pattern& pattern, Location site);
  Passes passes(FunctionId source, const Pattern& pattern);

  const Request& request_for(FunctionId derived) const { return requests_.at(derived); }

  // A function is untidy from when it is derived, or its derivatives are expanded, until it is optimised.
  void mark_untidy(FunctionId function) { untidy_.insert(function); }
  // Returns whether it was untidy.
  bool mark_tidy(FunctionId function) { return untidy_.erase(function) > 0; }

 private:
  using Kind = Request::Kind;

  Passes request(Request wanted, Location site, const std::function<Passes(const ir::Signature&)>& declare);
  int order_of(FunctionId function) const;

  ir::Module& module_;
  Checkpointing checkpointing_;
  int order_limit_;
  std::map<std::tuple<Kind, FunctionId, Pattern, FileId, std::uint32_t>, Passes> known_;
  std::map<FunctionId, Request> requests_;
  std::set<FunctionId> recursive_;
  std::set<FunctionId> alone_in_cycle_;
  std::set<FunctionId> untidy_;
};

// Derivatives are expanded, and functions are scheduled, only outside this stage.
#define KSC_CASES_NEVER_DIFFERENTIATED \
  case Op::kForward:                   \
  case Op::kReverse:                   \
  case Op::kKernel:                    \
  case Op::kClear:                     \
  case Op::kBarrier:                   \
  case Op::kStage:                     \
  case Op::kUnstage:                   \
  case Op::kAllocate:                  \
  case Op::kMutable:                   \
  case Op::kSegment:                   \
  case Op::kRagged:                    \
  case Op::kStore:                     \
  case Op::kLoadLanes:                 \
  case Op::kStoreLanes:                \
  case Op::kAddLanes:                  \
  case Op::kLoadRows:                  \
  case Op::kStoreRows:                 \
  case Op::kAddRows:                   \
  case Op::kPrefetch:                  \
  case Op::kMerge:                     \
  case Op::kContract
[[noreturn]] inline void never_differentiated() {
  throw InternalError("an operation of another stage is being differentiated");
}

// Values of these types, which stop the program if they are needed: `inst` calls C++ that has no such derivative.
Values missing_derivative(Builder& builder, const Inst& inst, std::string_view mode, Values inputs,
                          const std::vector<ir::Type>& types);

// The fields of a record of tangents. The zero record has none, and gives what `zeros` makes.
Values unpack_tangents(Builder& builder, Value record, const std::vector<ir::Type>& types,
                       const Builder::MakeRegion& zeros);
Values differentiable(ValueSpan values);

}  // namespace ksc::ad
