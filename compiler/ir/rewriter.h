#pragma once

#include <utility>

#include "ir/builder.h"

namespace ksc::ir {

// Copies instructions through a builder, from any function. A pass overrides `visit` for those that it changes.
class Rewriter {
 public:
  explicit Rewriter(Builder& target) : builder(target) {}
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  // The copy of an old value. One that was never bound stands for itself.
  virtual Value map(Value old);
  Values map_all(ValueSpan old);
  void bind(Value old, Value copy) { copies_[old] = copy; }
  void bind_all(ValueSpan old, ValueSpan copies);

  // Copies the region's instructions to where the builder stands, and gives its yields.
  virtual Values splice(const Region& region, ValueSpan arguments);
  void rewrite(const Inst& inst);
  // Gives the results of a loop with the old one's count, initial values and form, but this body.
  Values copy_loop(const Inst& loop, const Builder::MakeIteration& body);
  // The parts of copying a loop: its initial values, and then one iteration of its body.
  Values initial_values(const Inst& loop);
  Iteration iterate(const Inst& loop, Value index, ValueSpan carried);
  // What a copy of the loop keeps of its form.
  static LoopForm form_of(const Inst& loop);

  Builder& builder;

 protected:
  virtual void visit(const Inst& inst) { copy(inst); }
  void copy(const Inst& inst);

 private:
  Values copy_results(const Inst& inst);
  Values copy_enclosed(const Inst& inst);

  GrowingMap<Value, Value> copies_;
};

// Gives the function the body that `make(builder)` builds and gives the yields of. The old one lasts until then.
template <class Make>
void replace_body(Module& module, FunctionId id, const Make& make) {
  Function fresh{Signature(module[id])};
  {
    Builder builder(module, fresh);
    builder.finish(make(builder));
  }
  module[id] = std::move(fresh);
}

// Gives the function the body that a `Pass(builder, arguments...)` makes of its old one.
template <class Pass = Rewriter, class... Arguments>
void rewrite_function(Module& module, FunctionId id, Arguments&&... arguments) {
  replace_body(module, id, [&](Builder& builder) {
    return Pass(builder, std::forward<Arguments>(arguments)...).splice(module[id].body, builder.params());
  });
}

}  // namespace ksc::ir
