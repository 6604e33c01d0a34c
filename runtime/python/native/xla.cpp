#include "xla.h"

#include <cfenv>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <shared_mutex>
#include <span>
#include <string_view>
#include <utility>

#include "device_memory.h"
#include "xla_abi.h"

namespace ksc::python {
namespace {

// What goes into a slot.
struct Item {
  enum class Kind : std::uint8_t { kBuffer, kRows, kNumber, kText };

  Item(char letter, nb::handle description) {
    if (description.is_none()) return;
    if (letter == 't') {
      kind = Kind::kRows;
      for (const nb::handle size : description[0]) sizes.push_back(nb::cast<std::int64_t>(size));
      for (const nb::handle row : description[1]) rows.emplace_back(letter, row);
    } else if (letter == 's') {
      kind = Kind::kText;
      text = nb::cast<const char*>(description);
    } else {
      kind = Kind::kNumber;
      number = read_scalar(letter, description);
    }
  }

  Kind kind = Kind::kBuffer;
  std::vector<std::int64_t> sizes;
  std::vector<Item> rows;
  SlotValue number{};
  std::string text;
};

struct Definition {
  Kernel kernel;
  std::vector<Item> arguments;
  std::vector<Item> results;
  std::string context;
  nb::object reword;
};

std::string message_of(const std::exception& failure, const Definition& definition) {
  std::string message = failure.what() + definition.context;
  if (definition.reword.is_none() || !nb::is_alive()) return message;
  const nb::gil_scoped_acquire acquired;
  try {
    return nb::str(definition.reword(message.c_str())).c_str();
  } catch (const std::exception&) {
    return message;
  }
}

// Nothing is ever removed, since XLA does not say when a program that names a key is gone.
class Definitions {
 public:
  static Definitions& all() {
    static auto* const definitions = new Definitions();  // XLA's threads may outlive the destructors.
    return *definitions;
  }

  void add(const std::string& key, Definition definition) {
    const std::unique_lock guard(lock_);
    by_key_.try_emplace(key, std::move(definition));
  }

  const Definition& find(const xla::Attributes& attributes) {
    if (attributes.size != 1 || attributes.types[0] != xla::kStringAttribute) throw Failure("a call of ksc has no key");
    const auto* key = static_cast<const xla::Text*>(attributes.values[0]);
    const std::shared_lock guard(lock_);
    const auto found = by_key_.find(std::string_view(key->data, key->size));
    if (found == by_key_.end()) throw Failure("this process has not compiled that call of ksc; lower it here first");
    return found->second;
  }

 private:
  std::shared_mutex lock_;
  std::map<std::string, Definition, std::less<>> by_key_;
};

DLDataType dtype_of(xla::DataType dtype) {
  switch (dtype) {
    case xla::DataType::kPred: return {KS_DL_BOOL, 8, 1};
    case xla::DataType::kS64: return {kDLInt, 64, 1};
    case xla::DataType::kF16: return {kDLFloat, 16, 1};
    case xla::DataType::kF32: return {kDLFloat, 32, 1};
    case xla::DataType::kF64: return {kDLFloat, 64, 1};
    case xla::DataType::kBF16: return {kDLBfloat, 16, 1};
  }
  return {kDLUInt, 8, 1};  // Only a tensor of which the sizes alone count has another.
}

// The slots of one call.
class Slots {
 public:
  Slots(const Definition& definition, const xla::CallFrame& frame, DLDevice device, void* stream)
      : kernel_(definition.kernel),
        device_(device),
        stream_(stream),
        values_(definition.arguments.size() + definition.results.size()) {
    pointers_.reserve(values_.size());
    unread_ = {frame.arguments.each, static_cast<std::size_t>(frame.arguments.size)};
    for (const Item& item : definition.arguments) add_argument(item, kernel_.inputs()[pointers_.size()]);
    unread_ = {frame.results.each, static_cast<std::size_t>(frame.results.size)};
    for (std::size_t k = 0; k < definition.results.size(); ++k) add_result(definition.results[k], kernel_.outputs()[k]);
  }

  void* const* data() const { return pointers_.data(); }

 private:
  struct Described {
    DLTensor tensor{};
    std::int64_t count = 0;
    std::vector<const DLTensor*> rows;
  };

  SlotValue& add() {
    SlotValue& value = values_[pointers_.size()];
    pointers_.push_back(&value);
    return value;
  }

  void add_argument(const Item& item, char letter) {
    SlotValue& value = add();
    if (letter == 't') {
      value.tensor = describe(item);
    } else if (item.kind == Item::Kind::kText) {
      value.text = item.text.c_str();
    } else if (item.kind == Item::Kind::kNumber) {
      value = item.number;
    } else if (const xla::Buffer& buffer = next(); device_.device_type == kDLCPU) {
      pointers_.back() = buffer.data;
    } else {
      kernel_.download(&value, buffer.data, dtype_of(buffer.dtype).bits / 8U, stream_);
    }
  }

  void add_result(const Item& item, char letter) {
    if (letter == 't') {
      add().tensor = describe(item);
    } else {
      add().place = next().data;
    }
  }

  const xla::Buffer& next() {
    if (unread_.empty()) throw Failure("a call of ksc has too few buffers");
    return *std::exchange(unread_, unread_.subspan(1)).front();
  }

  const DLTensor* describe(const Item& item) {
    Described& made = described_.emplace_back();
    if (item.kind == Item::Kind::kRows) {
      for (const Item& row : item.rows) made.rows.push_back(describe(row));
      auto* sizes = const_cast<std::int64_t*>(item.sizes.data());
      const auto rank = static_cast<int>(item.sizes.size());
      made.tensor = {made.rows.data(), {kDLCPU, 0}, rank, {KS_DL_ROWS, 64, 1}, sizes, nullptr, 0};
      return &made.tensor;
    }
    const xla::Buffer& buffer = next();
    made.tensor = {buffer.data, device_, static_cast<int>(buffer.rank), dtype_of(buffer.dtype), buffer.dims,
                   nullptr,     0};
    // A number on a GPU is a vector of one element.
    if (buffer.rank == 0 || kernel_.is_elementwise()) {
      made.count = std::accumulate(buffer.dims, buffer.dims + buffer.rank, std::int64_t{1}, std::multiplies());
      made.tensor.ndim = 1;
      made.tensor.shape = &made.count;
    }
    return &made.tensor;
  }

  const Kernel& kernel_;
  DLDevice device_;
  void* stream_;
  std::span<xla::Buffer* const> unread_;
  std::vector<SlotValue> values_;
  std::vector<void*> pointers_;
  std::list<Described> described_;
};

bool succeeds(const xla::Api& api, xla::Error* error) {
  if (error == nullptr) return true;
  xla::DestroyError request{.error = error};
  api.destroy_error(&request);
  return false;
}

// XLA's allocator reuses memory in the order of the stream that the call is on.
class XlaMemory final : DeviceMemory {
 public:
  explicit XlaMemory(const xla::CallFrame& frame) : api_(*frame.api), context_(frame.context) {}

 private:
  void* allocate(std::size_t bytes) noexcept override {
    // XLA refuses to promise the alignment that a ks_allocator does.
    constexpr std::size_t kWanted = 256;
    constexpr std::size_t kPromised = 16;
    xla::Allocate request{.context = context_, .size = bytes + kWanted - kPromised, .alignment = kPromised};
    if (!succeeds(api_, api_.allocate(&request))) return nullptr;
    void* aligned = request.data;
    std::size_t room = request.size;
    std::align(kWanted, bytes, aligned, room);
    held_.emplace(aligned, xla::Free{.context = context_, .size = request.size, .data = request.data});
    return aligned;
  }

  void release(void* memory) noexcept override {
    if (const auto held = held_.extract(memory)) succeeds(api_, api_.free(&held.mapped()));
  }

  const xla::Api& api_;
  xla::Context* context_;
  std::map<void*, xla::Free> held_;
};

// XLA's threads flush subnormal numbers to zero, and the threads of parallel loops would inherit that.
class IeeeArithmetic {
 public:
  IeeeArithmetic() {
    std::fegetenv(&outer_);
    std::fesetenv(FE_DFL_ENV);
  }
  IeeeArithmetic(const IeeeArithmetic&) = delete;
  IeeeArithmetic& operator=(const IeeeArithmetic&) = delete;
  ~IeeeArithmetic() { std::fesetenv(&outer_); }

 private:
  std::fenv_t outer_{};
};

void run_on_cpu(const Definition& definition, const xla::CallFrame& frame) {
  definition.kernel.run_without_python(Slots(definition, frame, {kDLCPU, 0}, nullptr).data(), nullptr);
}

void run_on_gpu(const Definition& definition, const xla::CallFrame& frame) {
  const xla::Api& api = *frame.api;
  xla::GetStream stream{.context = frame.context};
  xla::GetDevice device{.context = frame.context};
  if (!succeeds(api, api.get_stream(&stream)) || !succeeds(api, api.get_device(&device)))
    throw Failure("XLA gives no CUDA stream");
  const XlaMemory memory(frame);
  const Slots slots(definition, frame, {kDLCUDA, device.ordinal}, stream.stream);
  definition.kernel.run_without_python(slots.data(), stream.stream);
}

// With no traits, XLA does not capture the call in a CUDA graph, where it could not wait.
void describe_handler(xla::Metadata& metadata) {
  metadata.version = {{sizeof(xla::Version)}, xla::kMajorVersion, xla::kMinorVersion};
  metadata.traits = 0;
}

template <void (*Run)(const Definition&, const xla::CallFrame&)>
xla::Error* handle(xla::CallFrame* frame) noexcept {
  if (xla::Extension* extension = frame->head.extension;
      extension != nullptr && extension->type == xla::kMetadataExtension) {
    describe_handler(*reinterpret_cast<xla::MetadataExtension*>(extension)->metadata);
    return nullptr;
  }
  const Definition* definition = nullptr;
  try {
    definition = &Definitions::all().find(frame->attributes);
    const IeeeArithmetic arithmetic;
    Run(*definition, *frame);
    return nullptr;
  } catch (const std::exception& failure) {
    const std::string message = definition != nullptr ? message_of(failure, *definition) : failure.what();
    xla::CreateError request{.message = message.c_str(), .code = xla::kInvalidArgument};
    return frame->api->create_error(&request);
  }
}

std::vector<Item> read_items(const std::string& letters, nb::handle descriptions) {
  if (nb::len(descriptions) != letters.size()) throw Refusal("a kernel has another number of slots");
  std::vector<Item> items;
  for (const nb::handle description : descriptions) items.emplace_back(letters[items.size()], description);
  return items;
}

}  // namespace

nb::capsule xla_handler(bool is_cuda) {
  return nb::capsule(reinterpret_cast<void*>(is_cuda ? handle<run_on_gpu> : handle<run_on_cpu>));
}

void define_xla_call(const std::string& key, const Kernel& kernel, nb::handle arguments, nb::handle results,
                     std::string context, nb::object reword) {
  Definitions::all().add(key, {kernel, read_items(kernel.inputs(), arguments), read_items(kernel.outputs(), results),
                               std::move(context), std::move(reword)});
}

}  // namespace ksc::python
