#include "interp/interpreter.h"

#include <new>

#include "interp/machine.h"
#include "value/reader.h"
#include "value/writer.h"

namespace ksc::interp {
namespace {

using Kind = types::Type::Kind;

Datum read(value::Reader& reader, const value::Layout& layout) {
  if (layout.type.is(Kind::kFloat)) return Datum::floating(reader.number(layout));
  if (layout.type.is(Kind::kInteger)) return Datum::integer(reader.integer(layout));
  if (layout.type.is(Kind::kBool)) return Datum::boolean(reader.boolean(layout));
  if (layout.type.is(Kind::kString)) return Datum::make(String{std::string(reader.string(layout))});
  std::vector<Datum> items;
  if (layout.type.is(Kind::kTuple)) {
    for (const value::Layout& part : layout.parts) items.push_back(read(reader, part));
    return Datum::tuple(std::move(items));
  }
  const auto sizes = reader.sizes(layout);
  items.resize(value::element_count(sizes));
  for (Datum& item : items) item = read(reader, layout.element());
  return Datum::tensor({sizes.begin(), sizes.end()}, std::move(items));
}

void write(value::Writer& writer, const value::Layout& layout, const Datum& datum) {
  if (layout.type.is(Kind::kFloat)) return writer.number(layout, datum.number());
  if (layout.type.is(Kind::kInteger)) return writer.integer(layout, datum.integer());
  if (layout.type.is(Kind::kBool)) return writer.boolean(layout, datum.boolean());
  if (layout.type.is(Kind::kString)) return writer.string(layout, datum.as<String>().text);
  const bool is_tensor = layout.type.is(Kind::kTensor);
  if (is_tensor) writer.sizes(layout, datum.sizes());
  for (std::size_t k = 0; k < datum.items().size(); ++k) write(writer, layout.parts[is_tensor ? 0 : k], datum[k]);
}

}  // namespace

value::Value run(const types::Program& program, types::FunctionId function, const value::Value& argument,
                 const Options& options, std::ostream& output) {
  Context context = {program, options, output, {}};
  const auto here = [&] { return context.now.site ? context.location() : program[function].location; };
  try {
    value::Reader reader(argument);
    value::Writer writer(program[function].result, options.float_bits);
    write(writer, writer.layout, execute(context, function, read(reader, reader.layout)));
    return writer.finish();
  } catch (const UserError& error) {
    throw UserError(error.what(), error.location().file ? error.location() : here());
  } catch (const std::bad_alloc&) {
    throw UserError("out of memory", here());
  }
}

}  // namespace ksc::interp
