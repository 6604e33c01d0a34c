#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include "ir/linear.h"

namespace ksc::analysis {

// An unknown Integer: `value`, its quotient by `divisor` if there is one, or the size of a tensor along `axis`.
struct Atom {
  ir::Value value;
  ir::Value divisor{};
  int axis = 0;

  int depth() const { return divisor ? std::max(value.depth(), divisor.depth()) : value.depth(); }
  auto key() const { return std::tuple(value.id(), divisor ? divisor.id() : 0, axis); }
  friend bool operator==(const Atom&, const Atom&) = default;
  friend auto operator<=>(const Atom& a, const Atom& b) { return a.key() <=> b.key(); }
};

// A sum of multiples of products of atoms. With integers as factors the arithmetic wraps, as that of Integers does.
template <class Number>
struct Polynomial {
  struct Term {
    Number factor;
    std::vector<Atom> atoms;  // In order.

    bool operator==(const Term& other) const { return factor == other.factor && atoms == other.atoms; }
  };

  std::vector<Term> terms;  // In order of their atoms. No factor is 0.

  static Polynomial constant(Number number) { return number == 0 ? Polynomial() : Polynomial{{{number, {}}}}; }
  static Polynomial of(Atom atom) { return {{{1, {atom}}}}; }

  std::optional<Number> as_constant() const {
    if (terms.empty()) return 0;
    return terms.size() == 1 && terms.front().atoms.empty() ? std::optional(terms.front().factor) : std::nullopt;
  }

  template <class Test>
  bool all_atoms(const Test& test) const {
    return std::ranges::all_of(terms, [&](const Term& term) { return std::ranges::all_of(term.atoms, test); });
  }

  void add(const Term& term) {
    const auto place = std::ranges::lower_bound(terms, term.atoms, {}, &Term::atoms);
    if (place == terms.end() || place->atoms != term.atoms) {
      if (term.factor != 0) terms.insert(place, term);
    } else if (place->factor = plus(place->factor, term.factor); place->factor == 0) {
      terms.erase(place);
    }
  }

  friend Polynomial operator+(Polynomial sum, const Polynomial& other) {
    for (const Term& term : other.terms) sum.add(term);
    return sum;
  }
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial product;
    for (const Term& left : a.terms) {
      for (const Term& right : b.terms) {
        Term term{times(left.factor, right.factor), {}};
        std::ranges::merge(left.atoms, right.atoms, std::back_inserter(term.atoms));
        product.add(term);
      }
    }
    return product;
  }
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * constant(-1); }
  bool operator==(const Polynomial& other) const { return terms == other.terms; }

 private:
  static double plus(double a, double b) { return a + b; }
  static double times(double a, double b) { return a * b; }
  static std::int64_t plus(std::int64_t a, std::int64_t b) { return ir::wrapping_add(a, b); }
  static std::int64_t times(std::int64_t a, std::int64_t b) { return ir::wrapping_mul(a, b); }
};

}  // namespace ksc::analysis
