#include <fmt/core.h>

#include <algorithm>

#include "ir/call_graph.h"
#include "ir/keywords.h"
#include "ir/text.h"

namespace ksc::ir {
namespace {

template <class Items, class Spell>
std::string join(const Items& items, Spell spell) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + spell(item);
  return text;
}

std::string quote(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    quoted +=
        c == '"' || c == '\\' || (c >= 0 && c < ' ') ? fmt::format("\\{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

std::string constant_text(Value value) {
  if (value.type() == kInt) return std::to_string(value.as_integer());
  if (value.type() == kBool) return value.as_boolean() ? "true" : "false";
  if (value.type() == kString) return quote(value.as_string());
  if (value.type() == kFloat) return fmt::format("{}f", value.as_number());
  return "zero " + to_string(value.type());
}

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module) {}

  std::string print(const Function& function) {
    text_ = fmt::format("func {}({}) -> ({}) {{\n", name_of(function), definitions(function.body.params),
                        join(function.results, [](Type type) { return to_string(type); }));
    print_contents(function.body, 1);
    return text_ + "}\n";
  }

 private:
  // Overloads and derivatives share names, so all but the first of a name carry their number.
  std::string name_of(const Function& function) const {
    std::size_t number = 0;
    bool is_taken = false;
    for (; &module_.functions[number] != &function; ++number)
      is_taken |= module_.functions[number].name == function.name;
    return "@" + quote(is_taken ? fmt::format("{}#{}", function.name, number) : function.name);
  }

  std::string use(Value value) {
    if (value.is_constant()) return constant_text(value);
    return fmt::format("%{}", numbers_.try_emplace(value, numbers_.size()).first->second);
  }
  std::string uses(ValueSpan values) {
    return join(values, [&](Value value) { return use(value); });
  }
  std::string definitions(ValueSpan values) {
    return join(values, [&](Value value) { return use(value) + ": " + to_string(value.type()); });
  }

  std::string loop_form(const LoopForm& form) {
    std::string text;
    for (const Output& output : form.outputs) {
      text += fmt::format(".{}", spell(kCombineNames, output.combine));
      if (!output.row_sizes.empty()) text += "(" + uses(output.row_sizes) + ")";
    }
    for (const Space space : form.spaces) text += fmt::format(".{}", spell(kSpaceNames, space));
    if (form.is_conditional) text += ".conditional";
    if (form.is_staging) text += ".staging";
    if (form.is_short) text += ".short";
    if (form.saves_memory) text += ".saving";
    if (form.is_ordered) text += ".ordered";
    if (form.level != Level::kSequential) text += fmt::format(".{}", spell(kLevelNames, form.level));
    return form.registers > 0 ? text + fmt::format("({})", form.registers) : text;
  }

  std::string attribute(const Inst& inst) {
    const std::string text = inst.text ? "(" + use(inst.text) + ")" : "";
    std::string flags;
    switch (info(inst.op).attribute) {
      case Attribute::kNone:
      case Attribute::kPrim: return inst.loop ? loop_form(*inst.loop) : "";
      case Attribute::kAxis: return inst.axis == 0 ? "" : fmt::format("({})", inst.axis);
      case Attribute::kExternal: return fmt::format("({})", inst.external);
      case Attribute::kText: return text;
      case Attribute::kFailure: return fmt::format(".{}{}", spell(kFailureNames, inst.failure), text);
      case Attribute::kSpace:
        if (inst.space != Space::kHeap) flags = fmt::format(".{}", spell(kSpaceNames, inst.space));
        if (inst.room != 0) flags += fmt::format("({})", inst.room);
        break;
      case Attribute::kCallee:
      case Attribute::kFlags: break;
    }
    for (std::size_t bit = 0; bit < kFlagNames.size(); ++bit)
      flags += (inst.flags >> bit & 1) != 0 ? fmt::format(".{}", kFlagNames[bit]) : "";
    return inst.callee ? flags + " " + name_of(module_[inst.callee]) : flags;
  }

  std::string head(const Inst& inst) {
    const std::string text = std::string(ir::name_of(inst)) + attribute(inst);
    return inst.operands.empty() ? text : text + " " + uses(inst.operands);
  }

  void print_contents(const Region& region, std::size_t level) {
    const std::string margin(2 * level, ' ');
    for (const Inst* inst : region.insts) {
      text_ += margin + (inst->results.empty() ? "" : definitions(inst->results) + " = ");
      text_ += head(*inst);
      for (const Region& inner : inst->regions) {
        text_ += inner.params.empty() ? " {\n" : " { (" + definitions(inner.params) + ")\n";
        print_contents(inner, level + 1);
        text_ += margin + "}";
      }
      text_ += "\n";
    }
    if (!region.yields.empty()) text_ += margin + "yield " + uses(region.yields) + "\n";
  }

  const Module& module_;
  std::string text_;
  ValueMap<std::size_t> numbers_;
};

}  // namespace

std::string to_string(Type type) {
  std::string text = type.is_ref ? "&" : type.is_varying ? "~" : "";
  std::size_t levels = 0;
  for (int axis = 0; axis < type.axes; ++axis) {
    const bool opens = axis == 0 || (type.boxed >> axis & 1) != 0;
    text += opens ? '[' : '.';
    levels += opens ? 1 : 0;
  }
  return text + std::string(spell(kScalarNames, type.scalar)) + std::string(levels, ']');
}

std::string to_string(const Module& module, const Function& function) { return Printer(module).print(function); }

std::string to_string(const Module& module) {
  std::vector<FunctionId> functions = CallGraph(module).functions();
  std::ranges::sort(functions);
  std::string text;
  for (const FunctionId function : functions) text += (text.empty() ? "" : "\n") + to_string(module, module[function]);
  return text;
}

}  // namespace ksc::ir
