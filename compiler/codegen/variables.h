#pragma once

#include <algorithm>
#include <unordered_map>

#include "codegen/context.h"

namespace ksc::codegen {

// The C++ variables for the values of one function.
class Variables {
 public:
  Variables(Context& shared, Code& lines) : context(shared), code(lines) {}
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  virtual ~Variables() = default;

  virtual void emit(const ir::Region& region) = 0;

  std::string fresh_name() { return fmt::format("v{}", next_name_++); }
  std::string define(ir::Value value) { return names_[value] = fresh_name(); }
  void alias(ir::Value value, std::string expression) { names_[value] = std::move(expression); }
  // The same, for a variable that owns the value and may give it away.
  void adopt(ir::Value value, const std::string& variable) {
    alias(value, variable);
    owners_[variable] = value.depth();
  }

  void let(ir::Value value, const std::string& expression) {
    code.line("const {} {} = {};", context.borrower_type(value.type()), define(value), expression);
  }
  void own(ir::Value value, const std::string& expression) {
    adopt(value, fresh_name());
    code.line("{} {}{};", context.owner_type(value.type()), name(value), expression.empty() ? "" : " = " + expression);
  }

  std::string name(ir::Value value) { return value.is_constant() ? context.constant(value) : names_.at(value); }
  Strings names(ir::ValueSpan values) {
    Strings all;
    for (const ir::Value value : values) all.push_back(name(value));
    return all;
  }
  std::string where(const ir::Inst& inst) const { return context.where(inst.origin.location); }

  // The yields of a region at that depth. What it owns and yields once is moved, not counted again.
  Strings handed_over(ir::ValueSpan yields, int depth) {
    const Strings plain = names(yields);
    Strings moved = plain;
    for (std::size_t k = 0; k < plain.size(); ++k) {
      if (!yields[k].type().is_counted()) continue;
      const auto owner = owners_.find(plain[k]);
      if (owner != owners_.end() && owner->second == depth && std::ranges::count(plain, plain[k]) == 1)
        moved[k] = "take(" + plain[k] + ")";
    }
    return moved;
  }

  Context& context;
  Code& code;

 private:
  ir::ValueMap<std::string> names_;
  std::unordered_map<std::string, int> owners_;  // With their depths.
  int next_name_ = 0;
};

// externals.cpp
void emit_external(Variables& variables, const ir::Inst& inst);

}  // namespace ksc::codegen
