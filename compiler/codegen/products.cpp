#include "codegen/variables.h"
#include "ir/product.h"

namespace ksc::codegen {

void emit_product(Variables& variables, const ir::Inst& inst) {
  Context& context = variables.context;
  context.include("detail/products");
  const auto matrix = [&](const ir::Matrix& m) {
    return fmt::format("{{{}.data + {}, {}, {}}}", variables.name(m.tensor), variables.name(m.offset),
                       variables.name(m.row_stride), variables.name(m.column_stride));
  };
  const ir::Product product = ir::Product::of(inst);
  variables.code.line("add_product<{}>({{{}, {}, {}, {}, {}, Guard::{}, {}, {}}});", context.owner_type(ir::kFloat),
                      matrix(product.total), matrix(product.left), matrix(product.right),
                      join(variables.names(ir::Values{product.rows, product.columns, product.inner})),
                      product.is_negated ? -1 : 1, product.is_guarded ? "kLeft" : "kNone", product.is_stored,
                      variables.where(inst));
}

}  // namespace ksc::codegen
