#include "evaluate.h"

#include <algorithm>
#include <array>
#include <ostream>
#include <span>
#include <stdexcept>

#include "ir/keywords.h"

namespace ksc::test {
namespace {

using namespace ir;

struct FailedCheck {};

[[noreturn]] void unknown(std::string_view name) { throw std::logic_error("cannot evaluate " + std::string(name)); }

double compute(const Inst& inst, Data x) {
  using enum Prim;
  x.resize(3);
  const double a = x[0].number, b = x[1].number;
  switch (inst.prim) {
    case kAccumulate:
    case kAdd: return a + b;
    case kSub: return a - b;
    case kTileStart:
    case kMul: return a * b;
    case kDiv: return inst.result().type() != kInt ? a / b : b == 0 ? 0 : std::trunc(a / b);
    case kMod: return b == 0 ? 0 : std::fmod(a, b);
    case kNeg: return -a;
    case kAbs: return std::abs(a);
    case kMin: return std::min(a, b);
    case kMax: return std::max(a, b);
    case kLt: return a < b;
    case kLe: return a <= b;
    case kEq: return a == b;
    case kNe: return a != b;
    case kAnd: return a != 0 && b != 0;
    case kOr: return a != 0 || b != 0;
    case kNot: return a == 0;
    case kInRange: return 0 <= a && a < b;
    case kToFloat:
    case kSurrogate: return a;
    case kIsLarge: return 0;
    case kFloor: return std::floor(a);
    case kToInt: return std::trunc(a);
    case kSqrt: return std::sqrt(a);
    case kExp: return std::exp(a);
    case kLog: return std::log(a);
    case kSin: return std::sin(a);
    case kCos: return std::cos(a);
    case kTanh: return std::tanh(a);
    case kPow:
    case kPowInt: return std::pow(a, b);
    case kGuardedMul: return a == 0 ? 0 : a * b;
    case kGuardedMulBoth: return a == 0 || b == 0 ? 0 : a * b;
    case kGuardedDiv: return a == 0 ? 0 : a / b;
    default: unknown(info(inst.prim).name);
  }
}

bool has_row(const Datum& tensor, double i) { return tensor.rows && 0 <= i && i < std::ssize(*tensor.rows); }

Datum& row(const Datum& tensor, double i) {
  if (!has_row(tensor, i)) throw std::logic_error("an access is out of range");
  return (*tensor.rows)[static_cast<std::size_t>(i)];
}

double size(const Datum& tensor, int axis) {
  return !has_row(tensor, 0) ? 0 : axis == 0 ? std::ssize(*tensor.rows) : size(row(tensor, 0), axis - 1);
}

Datum filled(std::span<const Datum> sizes, double element) {
  if (sizes.empty()) return element;
  Data rows;
  while (std::ssize(rows) < sizes[0].number) rows.push_back(filled(sizes.subspan(1), element));
  return Datum(rows);
}

Datum zeros_like(const Datum& datum) {
  if (!datum.rows) return 0;
  Data rows;
  for (const Datum& item : *datum.rows) rows.push_back(zeros_like(item));
  return Datum(rows);
}

Datum copy_of(const Datum& datum) {
  if (!datum.rows) return datum;
  Data rows;
  for (const Datum& item : *datum.rows) rows.push_back(copy_of(item));
  return Datum(rows);
}

// `x` has the tensor, the element, and the positions.
Datum updated(const Data& x, bool adds) {
  Datum tensor = copy_of(x[0]);
  Datum* place = &tensor;
  for (const Datum& position : std::span(x).subspan(2)) place = &row(*place, position.number);
  *place = adds ? Datum(place->number + x[1].number) : x[1];
  return tensor;
}

void add_all(const Datum& total, const Datum& part) {
  for (int i = 0; has_row(part, i); ++i)
    row(part, i).rows ? add_all(row(total, i), row(part, i)) : void(row(total, i).number += row(part, i).number);
}

void combine(Combine how, Datum& total, const Datum& item) {
  switch (how) {
    case Combine::kStack: total.rows->push_back(item); break;
    case Combine::kSum: total.number += item.number; break;
    case Combine::kMax: total.number = std::max(total.number, item.number); break;
    case Combine::kMin: total.number = std::min(total.number, item.number); break;
  }
}

Datum& element(const Datum& tensor, double offset) {
  double each = 1;
  for (int axis = 1; size(tensor, axis) > 0; ++axis) each *= size(tensor, axis);
  Datum& found = row(tensor, std::floor(offset / each));
  return found.rows ? element(found, std::fmod(offset, each)) : found;
}

// `x` has the operands, of which each axis takes four from `axis` on.
void contract(const Inst& inst, const Data& x, std::size_t axis, std::array<double, 3> at) {
  if (inst.has(kOverwrites) && axis + 4 == x.size()) element(x[0], at[0]).number = 0;
  if (axis == x.size()) {
    const double left = element(x[1], at[1]).number, right = element(x[2], at[2]).number;
    if ((left != 0 || !inst.has(kGuarded)) && (right != 0 || !inst.has(kGuardsRight)))
      element(x[0], at[0]).number += (inst.has(kNegated) ? -left : left) * right;
    return;
  }
  for (int i = 0; i < x[axis].number; ++i) {
    contract(inst, x, axis + 4, at);
    for (std::size_t k = 0; k < at.size(); ++k) at[k] += x[axis + 1 + k].number;
  }
}

// One call of a function.
class Frame {
 public:
  explicit Frame(const Module& module) : module_(module) {}

  Data run(const Region& region, const Data& arguments = {}) {
    bind(region.params, arguments);
    for (const Inst* inst : region.insts) bind(inst->results, run(*inst, get(inst->operands)));
    return get(region.yields);
  }

 private:
  void bind(ValueSpan values, const Data& data) {
    for (std::size_t k = 0; k < values.size(); ++k) data_[values[k]] = data.at(k);
  }

  Datum get(Value value) const {
    if (!value.is_constant()) return data_.at(value);
    if (value.type().is_counted()) return Datum(Data());
    return value.type() == kFloat ? value.as_number() : static_cast<double>(value.as_integer());
  }

  Data get(ValueSpan values) const {
    Data data;
    for (const Value value : values) data.push_back(get(value));
    return data;
  }

  Data run_loop(const Inst& loop, const Data& operands) {
    const std::size_t carried = loop.carried_count();
    Data results(operands.begin() + 1, operands.end());
    for (const Output& output : loop.loop->outputs) {
      const Type type = loop.results[results.size()].type();
      results.push_back(output.combine == Combine::kStack ? Datum(Data()) : get(identity_of(output.combine, type)));
    }
    for (int i = 0; i < operands[0].number; ++i) {
      Data state = results;
      state.insert(state.begin(), Datum(i));
      const Data yields = run(loop.body(), state);
      std::copy_n(yields.begin(), carried, results.begin());
      for (std::size_t k = carried; k < results.size(); ++k)
        combine(loop.loop->outputs[k - carried].combine, results[k], yields[k]);
      if (loop.loop->is_conditional && yields.back().number == 0) break;
    }
    return results;
  }

  static void clear(const Datum& ref) {
    for (Datum& item : *ref.rows) item.rows ? clear(item) : void(item.number = 0);
  }

  Data run(const Inst& inst, const Data& x) {
    switch (inst.op) {
      case Op::kScalar:
        if (inst.is(Prim::kSelect)) return {x[x[0].number != 0 ? 1 : 2]};
        return inst.is(Prim::kCopy) ? x : Data{compute(inst, x)};
      case Op::kSize: return {size(x[0], inst.axis)};
      case Op::kIndex:
        // A dense row is only an address, which may be out of range until it is read.
        if (inst.operands[0].type().rank() > 1 && !has_row(x[0], x[1].number)) return {Datum(Data())};
        return {row(x[0], x[1].number)};
      case Op::kLiteral: return {Datum(x)};
      case Op::kRebox:
      case Op::kStopGradient:
      case Op::kFreeze: return x;
      case Op::kIf: return run(inst.regions[x[0].number != 0 ? 0 : 1]);
      case Op::kLoop: return run_loop(inst, x);
      case Op::kKernel:
      case Op::kCheckpoint: return run(inst.body());
      case Op::kCall: return Frame(module_).run(module_[inst.callee].body, x);
      case Op::kCheck: return x[0].number != 0 ? Data() : throw FailedCheck();
      case Op::kZeros: return {filled(x, 0)};
      case Op::kZerosLike: return {zeros_like(x[0])};
      case Op::kSet: return {updated(x, inst.has(kAdds))};
      case Op::kThaw: return {copy_of(x[0])};
      case Op::kMutable:
      case Op::kAllocate: return {filled(x, NAN)};
      case Op::kAddTo: row(x[0], x[1].number).number += x[2].number; return {};
      case Op::kStore: row(x[0], x[1].number) = x[2]; return {};
      case Op::kContract: contract(inst, x, 6, {x[3].number, x[4].number, x[5].number}); return {};
      case Op::kClear: clear(x[0]); return {};
      case Op::kStage: return {x[0]};
      case Op::kUnstage:
      case Op::kPrefetch:
      case Op::kBarrier: return {};
      case Op::kMerge: add_all(x[0], x[1]); return {};
      default: unknown(info(inst.op).name);
    }
  }

  const Module& module_;
  ValueMap<Datum> data_;
};

}  // namespace

bool operator==(const Datum& a, const Datum& b) {
  if (a.rows || b.rows) return a.rows && b.rows && *a.rows == *b.rows;
  const double x = a.number, y = b.number;
  const double tolerance = 1e-6 * std::max(1.0, std::min(std::abs(x), std::abs(y)));
  return x == y || (std::isnan(x) && std::isnan(y)) || std::abs(x - y) < tolerance;
}

std::ostream& operator<<(std::ostream& out, const Datum& datum) {
  if (!datum.rows) return out << datum.number;
  out << "[ ";
  for (const Datum& item : *datum.rows) out << item << ' ';
  return out << ']';
}

Data evaluate(const Module& module, const Data& arguments) {
  try {
    return Frame(module).run(module[module.entries.front().general].body, arguments);
  } catch (const FailedCheck&) {
    return {};
  }
}

}  // namespace ksc::test
