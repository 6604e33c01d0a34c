// Nests that the tests of several transformations and policies start from.
#pragma once

namespace ksc::test {

// The sums of the rows of exp(a), and their total.
inline const char* const kRowSums = R"(func @"f"(%a: [.f]) -> ([f], f) {
  %n: i = size %a
  %m: i = size(1) %a
  %sums: [f], %total: f = loop.stack.sum %n { (%i: i)
    %row: [f] = index %a, %i
    %sum: f = loop.sum %m { (%j: i)
      %x: f = index %row, %j
      %e: f = exp %x
      yield %e
    }
    yield %sum, %sum
  }
  yield %sums, %total
})";

// Each row less its largest element, over the sum of the exponentials of those differences.
inline const char* const kShiftedRows = R"(func @"f"(%a: [.f]) -> ([.f]) {
  %n: i = size %a
  %b: [.f] = loop.stack(1000) %n { (%i: i)
    %row: [f] = index %a, %i
    %top: f = loop.max 1000 { (%j: i)
      %x: f = index %row, %j
      yield %x
    }
    %gaps: [f], %total: f = loop.stack.sum 1000 { (%k: i)
      %y: f = index %row, %k
      %gap: f = sub %y, %top
      %e: f = exp %gap
      yield %gap, %e
    }
    %shares: [f] = loop.stack 1000 { (%l: i)
      %z: f = index %gaps, %l
      %share: f = div %z, %total
      yield %share
    }
    yield %shares
  }
  yield %b
})";

inline const char* const kColumnSums = R"(func @"f"(%a: [.f]) -> ([f]) {
  %n: i = size %a
  %m: i = size(1) %a
  %sums: [f] = loop.stack %m { (%j: i)
    %sum: f = loop.sum %n { (%i: i)
      %row: [f] = index %a, %i
      %x: f = index %row, %j
      yield %x
    }
    yield %sum
  }
  yield %sums
})";

// a times the transpose of b, which has as many columns.
inline const char* const kProduct = R"(func @"f"(%a: [.f], %b: [.f]) -> ([.f]) {
  %n: i = size %a
  %m: i = size %b
  %p: i = size(1) %a
  %c: [.f] = loop.stack(%m) %n { (%i: i)
    %left: [f] = index %a, %i
    %row: [f] = loop.stack %m { (%j: i)
      %right: [f] = index %b, %j
      %sum: f = loop.sum %p { (%k: i)
        %x: f = index %left, %k
        %y: f = index %right, %k
        %term: f = mul %x, %y
        yield %term
      }
      yield %sum
    }
    yield %row
  }
  yield %c
})";

// Each row of x goes through the square matrices of w.
inline const char* const kLayers = R"(func @"f"(%x: [.f], %w: [..f]) -> ([.f]) {
  %n: i = size %x
  %width: i = size(1) %x
  %depth: i = size %w
  %ys: [.f] = loop.stack(%width) %n { (%i: i)
    %start: [f] = index %x, %i
    %y: [f] = loop %depth, %start { (%l: i, %h: [f])
      %layer: [.f] = index %w, %l
      %next: [f] = loop.stack %width { (%j: i)
        %row: [f] = index %layer, %j
        %sum: f = loop.sum %width { (%k: i)
          %a: f = index %row, %k
          %b: f = index %h, %k
          %term: f = mul %a, %b
          yield %term
        }
        yield %sum
      }
      yield %next
    }
    yield %y
  }
  yield %ys
})";

// The reverse of a window w that slides over v, given the adjoints g of its sums.
inline const char* const kReversedWindow = R"(func @"f"(%g: [f], %w: [f], %v: [f]) -> ([f], [f]) {
  %n: i = size %g
  %k: i = size %w
  %length: i = size %v
  %dv: &[f] = zeros %length
  %dw: &[f] = zeros %k
  loop %n { (%x: i)
    %adjoint: f = index %g, %x
    loop %k { (%d: i)
      %at: i = add %x, %d
      %inside: b = in_range %at, %length
      check.index %inside, %at, %length
      %weight: f = index %w, %d
      %value: f = index %v, %at
      %to_v: f = mul %adjoint, %weight
      %to_w: f = mul %adjoint, %value
      add_to %dv, %at, %to_v
      add_to %dw, %d, %to_w
    }
  }
  %v_slopes: [f] = freeze %dv
  %w_slopes: [f] = freeze %dw
  yield %v_slopes, %w_slopes
})";

// Several windows, the rows of w, slide over v, which is padded with zeros on the left.
inline const char* const kPaddedWindows = R"(func @"f"(%v: [f], %w: [.f]) -> ([.f]) {
  %n: i = size %v
  %channels: i = size %w
  %k: i = size(1) %w
  %all: [.f] = loop.stack(%n) %channels { (%o: i)
    %window: [f] = index %w, %o
    %row: [f] = loop.stack %n { (%x: i)
      %sum: f = loop.sum %k { (%d: i)
        %at: i = sub %x, %d
        %inside: b = le 0, %at
        %term: f = if %inside {
          %value: f = index %v, %at
          %weight: f = index %window, %d
          %product: f = mul %value, %weight
          yield %product
        } {
          yield 0f
        }
        yield %term
      }
      yield %sum
    }
    yield %row
  }
  yield %all
})";

}  // namespace ksc::test
