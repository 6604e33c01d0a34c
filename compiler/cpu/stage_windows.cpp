// A window that slides over a padded, clamped or wrapped tensor tests the border for every term. What it reads turns on
// its loops only through a few sums of their indices, its coordinates, so it can be staged once for each of those:
//
//   loop n { i: loop.sum k { d:               pad = loop.stack n + k - 1 { p:
//     if 1 <= i + d <= n {             =>       if 1 <= p <= n { x[p - 1] } else { 0 } }
//       w[d] * x[i + d - 1] }                 loop n { i: loop.sum k { d:
//     else { 0 } } }                            w[d] * pad[i + d] } }
//
// That differs from the program only where an infinity meets the padding, or an index is out of range. Both give NaN
// here, and after a NaN the nest runs again as it was written. If it adds to an accumulator, only that sum does.
#include <algorithm>
#include <limits>

#include "analysis/guards.h"
#include "analysis/speculation.h"
#include "cpu/passes.h"
#include "ir/tensors.h"
#include "target/tuning.h"
#include "transform/permute.h"
#include "transform/speculate.h"
#include "transform/split.h"

namespace ksc::cpu {
namespace {

using namespace ir;
using namespace analysis;
using transform::Range;

struct Site {
  const Inst* nest = nullptr;
  Loops sums;
  std::vector<Guard> conditions{};  // Without which the term is zero.
  Value term{};                     // Under those.
  Value staged{};                   // The term, or a factor of it.
  std::vector<Affine> coordinates{};
};

// The part of an Integer that moves in the nest, with its first step made positive. Nothing if it is not affine.
std::optional<Affine> coordinate_of(Value value, const Inst& nest) {
  const Affine form = value.type() == kInt ? affine(value) : Affine::of({value});
  if (!is_affine(form, nest)) return std::nullopt;
  Affine rest = form;
  for (const Inst* loop : loops_in(form)) {
    if (is_inside(loop->index(), nest) && !has_small_step(form, *loop)) return std::nullopt;
    if (is_inside(loop->index(), nest)) rest = without(rest, *loop);
  }
  const Affine moving = form - rest;
  return !moving.terms.empty() && moving.terms.front().factor < 0 ? rest - form : moving;
}

// Adds those of the value, in the order of the axes that they index. Gives whether it tests or bends any of them.
bool add_coordinates(Value value, Site& site) {
  if (!is_inside(value, *site.nest)) return false;
  if (const std::optional<Affine> coordinate = coordinate_of(value, *site.nest)) {
    if (!coordinate->terms.empty() && std::ranges::count(site.coordinates, *coordinate) == 0)
      site.coordinates.push_back(*coordinate);
    return false;
  }
  bool has_border = value.type().scalar != Scalar::kFloat;
  for (const Value part : ingredients_of(value)) has_border |= add_coordinates(part, site);
  return has_border;
}

// Whether staging the factor pays. `loops` go from the nest to the innermost sum.
bool try_factor(Site& site, Value factor, const Loops& loops) {
  Values inputs = {site.staged = factor};
  for (const Guard condition : site.conditions) inputs.push_back(condition.test);
  site.coordinates.clear();
  bool has_border = false;
  for (const Value input : inputs) {
    if (!can_speculate(input, site.nest->index().depth() - 1)) return false;
    has_border |= add_coordinates(input, site);
  }
  Loops unused = loops;
  for (const Affine& coordinate : site.coordinates) {
    const Loops own = loops_in(coordinate);
    // A loop over a batch stays outside.
    if (own == Loops{site.nest} || own.size() > 2) return false;
    if (!std::ranges::all_of(own, [&](const Inst* loop) { return std::erase(unused, loop) == 1; })) return false;
  }
  const Loops last = site.coordinates.empty() ? Loops() : loops_in(site.coordinates.back());
  const bool slides = last.size() == 2 && !is_inside(last.front()->index(), *site.sums.front());
  // A single row has so little border that a copy would cost more.
  return has_border && slides && loops.size() - site.coordinates.size() > 1;
}

std::optional<Site> find_site(const Path& path, const Analyses& analyses) {
  const Inst* sum = path.back().child;
  if (sum == nullptr || !only_sums(*sum) || types_of(sum->results) != std::vector{kFloat}) return std::nullopt;
  Site site{.sums = transform::nested_sums(*sum)};
  const auto can_fail_otherwise = [](const Inst& inst) {
    return inst.op == Op::kCheck && inst.failure != Failure::kIndex;
  };
  if (site.sums.empty() || contains(*sum, can_fail_otherwise) || !written_roots(*sum).empty()) return std::nullopt;
  site.term = site.sums.back()->output_yields().front();
  for (const Inst* branch = nullptr; (branch = def_if(site.term, Op::kIf)) != nullptr && branch->results.size() == 1;) {
    const bool is_then = branch->regions[1].yields.front().is_number(0);
    if (!is_then && !branch->regions[0].yields.front().is_number(0)) break;
    site.conditions.push_back({branch->operands[0], is_then});
    site.term = branch->regions[is_then ? 0 : 1].yields.front();
  }
  if (!can_speculate(site.term, sum->index().depth() - 1)) return std::nullopt;
  const Inst* product = def_if(site.term, Prim::kMul);
  Path whole = path;
  for (const Inst* loop : site.sums) whole.push_back({loop, &loop->body(), nullptr});
  for (std::span rest(whole); rest.size() > site.sums.size(); rest = rest.subspan(1)) {
    site.nest = rest.front().owner;
    const Loops loops = loops_of(rest);
    if (loops.size() != rest.size() || !analyses.is_permutable(rest)) continue;
    for (const Value factor : product != nullptr ? product->operands : Values{site.term}) {
      if (try_factor(site, factor, loops)) return site;
    }
  }
  return std::nullopt;
}

using Sites = std::unordered_map<const Inst*, Site>;

Sites find_sites(const Function& function) {
  const Analyses analyses(function);
  Sites sites;
  for_each_statement(function, [&](const Path& path) {
    const std::optional<Site> site = path.back().is_loop() ? find_site(path, analyses) : std::nullopt;
    if (site) sites.try_emplace(site->nest, *site);
  });
  return sites;
}

class Stager : public Rewriter {
 public:
  Stager(Builder& target, const Sites& sites) : Rewriter(target), sites_(sites) { builder.hoists = true; }

 private:
  struct Buffer {
    const Site* site;
    Value tensor;
    Values starts;  // The least of each coordinate.
    Value total{};  // An accumulator of all the sums, which shows any NaN, if the nest can run again.
  };

  Value nan() const { return builder.number(std::numeric_limits<double>::quiet_NaN()); }
  Value element(const Site& site, ValueSpan coordinates) {
    const auto known = [&](Value old) {
      if (!is_inside(old, *site.nest)) return map(old);
      const std::optional<Affine> coordinate = coordinate_of(old, *site.nest);
      if (!coordinate || coordinate->terms.empty()) return coordinate ? emit(*this, affine(old)) : Value();
      const Value at = coordinates[static_cast<std::size_t>(std::ranges::find(site.coordinates, *coordinate) -
                                                            site.coordinates.begin())];
      const Affine rest = affine(old) - *coordinate;
      return is_invariant(rest, *site.nest) ? builder.add(at, emit(*this, rest))
                                            : builder.sub(emit(*this, affine(old) + *coordinate), at);
    };
    const std::function<Value(std::span<const Guard>)> under = [&](std::span<const Guard> conditions) {
      if (conditions.empty()) return transform::speculate(builder, site.staged, known, nan());
      const Value test = transform::speculate(builder, conditions.front().test, known, nan());
      return choose(
          builder, conditions.front().truth ? test : builder.negate(test), [&] { return under(conditions.subspan(1)); },
          [&] { return builder.number(0); });
    };
    return under(site.conditions);
  }

  // For those iterations of the nest's own loop.
  Buffer fill(const Site& site, Range rows) {
    Buffer buffer{&site, {}, {}};
    if (written_roots(*site.nest).empty()) buffer.total = builder.zeros(Scalar::kFloat, {Value::integer(1)});
    Values sizes;
    for (const Affine& coordinate : site.coordinates) {
      Value start = Value::integer(0);
      Value size = Value::integer(1);
      for (const Inst* loop : loops_in(coordinate)) {
        const Range range = loop == site.nest ? rows : Range{Value::integer(0), map(loop->count())};
        const std::int64_t step = constant_step(coordinate, *loop);
        const Value last = builder.sub(builder.max(range.count, Value::integer(1)), Value::integer(1));
        start = builder.add(start,
                            builder.mul(step > 0 ? range.first : builder.add(range.first, last), Value::integer(step)));
        size = builder.add(size, builder.mul(last, Value::integer(std::abs(step))));
      }
      buffer.starts.push_back(start);
      sizes.push_back(size);
    }
    buffer.tensor = build_one(builder, sizes, [&](ValueSpan indices) {
      Values coordinates;
      for (const Value start : buffer.starts) coordinates.push_back(builder.add(start, indices[coordinates.size()]));
      return element(site, coordinates);
    });
    if (const Inst* copy = def_if(buffer.tensor, Op::kLoop)) copy->loop->is_staging = true;
    return buffer;
  }

  Value sum_from_buffer(std::span<const Inst* const> sums) {
    if (!sums.empty()) {
      return reduce(builder, Combine::kSum, map(sums.front()->count()), [&](Value index) {
        bind(sums.front()->index(), index);
        return sum_from_buffer(sums.subspan(1));
      });
    }
    const Site& site = *buffer_->site;
    Values indices;
    for (const Value start : buffer_->starts)
      indices.push_back(builder.sub(emit(*this, site.coordinates[indices.size()]), start));
    const auto known = [&](Value old) {
      if (old == site.staged) return index_all(builder, buffer_->tensor, indices);
      return old.def() == nullptr || !is_inside(old, *site.sums.front()) ? map(old) : Value();
    };
    return transform::speculate(builder, site.term, known, nan());
  }

  void stage(const Site& site) {
    builder.remark(site.sums.front()->origin, "reads a padded copy, so that it need not test the border");
    transform::Pieces pieces(*this, *site.nest);
    const auto run = [&](Range rows, ValueSpan) {
      buffer_ = fill(site, rows);
      const Values totals = pieces.run(rows, {});
      const Value total = std::exchange(buffer_, {})->total;
      if (!total) return pieces.pass_on(totals);
      const Value all = builder.index(builder.freeze(total), Value::integer(0));
      return pieces.pass_on(builder.branch(
          builder.ne(all, all), [&] { return pieces.run(rows, {}); }, [&] { return totals; }));
    };
    // If the nest's own loop slides, a tile of the copy at a time stays in the cache.
    const bool is_tiled =
        std::ranges::any_of(site.coordinates, [&](const Affine& form) { return constant_step(form, *site.nest) != 0; });
    pieces.finish(
        is_tiled ? transform::for_each_tile(builder, pieces.count(), Value::integer(tuning.nests.staged_rows), {}, run)
                 : run({Value::integer(0), pieces.count()}, {}).yields);
  }

  void visit(const Inst& inst) override {
    if (buffer_ && &inst == buffer_->site->sums.front()) {
      const Value sum = sum_from_buffer(buffer_->site->sums);
      if (buffer_->total) builder.add_to(buffer_->total, Value::integer(0), sum);
      const Value is_wrong = buffer_->total ? Value::boolean(false) : builder.ne(sum, sum);
      const auto as_written = [&] { return copy(inst), map(inst.result()); };
      return bind(inst.result(), choose(builder, is_wrong, as_written, [&] { return sum; }));
    }
    const auto found = sites_.find(&inst);
    if (found == sites_.end() || is_in_nest_) return copy(inst);
    is_in_nest_ = true;
    stage(found->second);
    is_in_nest_ = false;
  }

  const Sites& sites_;
  std::optional<Buffer> buffer_;
  bool is_in_nest_ = false;
};

}  // namespace

bool stage_windows(const Unit& unit) { return rewrite_by_plan<Stager>(unit, find_sites); }

}  // namespace ksc::cpu
