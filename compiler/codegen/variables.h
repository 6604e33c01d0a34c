#pragma once

#include <functional>
#include <unordered_map>

#include "codegen/context.h"

namespace ksc::codegen {

// The C++ variables for the values of one function of the IR.
class Variables {
 public:
  Variables(Context& shared, Code& lines) : context(shared), code(lines) {}
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  virtual ~Variables() = default;

  virtual void emit(const ir::Region& region) = 0;

  std::string fresh_name() { return fmt::format("v{}", scope_.next_name++); }
  std::string define(ir::Value value) { return scope_.names[value] = fresh_name(); }
  void alias(ir::Value value, std::string expression) { scope_.names[value] = std::move(expression); }
  // The same, for a variable that owns the value and may give it away.
  void adopt(ir::Value value, const std::string& variable) {
    alias(value, variable);
    scope_.owners[variable] = value.depth();
  }

  void let(ir::Value value, const std::string& expression) {
    code.line("const {} {} = {};", context.borrower_type(value.type()), define(value), expression);
  }
  void own(ir::Value value, const std::string& expression) {
    adopt(value, fresh_name());
    code.line("{} {}{};", context.owner_type(value.type()), name(value), expression.empty() ? "" : " = " + expression);
  }

  std::string name(ir::Value value);
  Strings names(ir::ValueSpan values) {
    Strings all;
    for (const ir::Value value : values) all.push_back(name(value));
    return all;
  }
  std::string where(const ir::Inst& inst) const { return context.where(inst.origin.location); }

  // The yields of a region at that depth. What it owns and yields once is moved, not counted again.
  Strings handed_over(ir::ValueSpan yields, int depth);

  Context& context;
  Code& code;

 protected:
  // Makes a nest of what `emit_whole` writes, which must define `results`, and writes a call of it.
  void emit_apart(ir::ValueSpan results, bool passes_depth, const std::function<void()>& emit_whole);
  // Defines the value anew, if a nest is better off with that than with a parameter.
  virtual bool rematerialize(ir::Value) { return false; }

 private:
  // One C++ function.
  struct Scope {
    ir::ValueMap<std::string> names;
    std::unordered_map<std::string, int> owners;  // With their depths.
    int next_name = 0;
    // For a nest.
    ir::Values inputs;
    Code opening{1};
  };

  void bring_in(ir::Value value);

  Scope scope_;
};

// externals.cpp
void emit_external(Variables& variables, const ir::Inst& inst);

}  // namespace ksc::codegen
