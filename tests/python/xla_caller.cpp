// Calls the package's CUDA handler as XLA would, by XLA's own header, on a GPU that the simulator stands in for.
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "xla/ffi/api/c_api.h"

struct XLA_FFI_ExecutionContext {
  void* (*allocate)(std::size_t bytes);
  void (*release)(void* memory, std::size_t bytes);
  int streams_given = 0;
};

struct XLA_FFI_Error {
  std::string message;
};

struct Buffer {
  void* data;
  const char* dtype;  // As NumPy names it.
  std::int64_t rank;
  std::int64_t* dims;
};

namespace {

XLA_FFI_Api make_api() {
  XLA_FFI_Api api{};
  api.XLA_FFI_Error_Create = [](XLA_FFI_Error_Create_Args* args) { return new XLA_FFI_Error{args->message}; };
  api.XLA_FFI_Error_Destroy = [](XLA_FFI_Error_Destroy_Args* args) { delete args->error; };
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* args) -> XLA_FFI_Error* {
    ++args->ctx->streams_given;
    args->stream = nullptr;
    return nullptr;
  };
  api.XLA_FFI_DeviceOrdinal_Get = [](XLA_FFI_DeviceOrdinal_Get_Args* args) -> XLA_FFI_Error* {
    args->device_ordinal = 0;
    return nullptr;
  };
  api.XLA_FFI_DeviceMemory_Allocate = [](XLA_FFI_DeviceMemory_Allocate_Args* args) {
    if (args->alignment > 16) return new XLA_FFI_Error{"unsupported alignment"};
    args->data = args->ctx->allocate(args->size);
    return args->data != nullptr ? nullptr : new XLA_FFI_Error{"no memory"};
  };
  api.XLA_FFI_DeviceMemory_Free = [](XLA_FFI_DeviceMemory_Free_Args* args) -> XLA_FFI_Error* {
    args->ctx->release(args->data, args->size);
    return nullptr;
  };
  return api;
}

XLA_FFI_DataType dtype_of(const std::string& name) {
  return name == "float32" ? XLA_FFI_DataType_F32 : name == "int64" ? XLA_FFI_DataType_S64 : XLA_FFI_DataType_PRED;
}

}  // namespace

// Gives the message of any error.
extern "C" const char* call(XLA_FFI_Handler* handler, const char* key, const Buffer* given, int arguments, int results,
                            void* (*allocate)(std::size_t), void (*release)(void*, std::size_t)) {
  std::vector<XLA_FFI_Buffer> buffers;
  std::vector<void*> pointers;
  for (const Buffer* each = given; each != given + arguments + results; ++each)
    buffers.push_back({XLA_FFI_Buffer_STRUCT_SIZE, nullptr, dtype_of(each->dtype), each->data, each->rank, each->dims});
  for (XLA_FFI_Buffer& buffer : buffers) pointers.push_back(&buffer);
  XLA_FFI_ByteSpan text{key, std::strlen(key)};
  void* attribute = &text;
  XLA_FFI_AttrType type = XLA_FFI_AttrType_STRING;

  const XLA_FFI_Api api = make_api();
  XLA_FFI_ExecutionContext context{allocate, release};
  XLA_FFI_CallFrame frame{};
  frame.api = &api;
  frame.ctx = &context;
  frame.stage = XLA_FFI_ExecutionStage_EXECUTE;
  frame.args = {XLA_FFI_Args_STRUCT_SIZE, nullptr, arguments, nullptr, pointers.data()};
  frame.rets = {XLA_FFI_Rets_STRUCT_SIZE, nullptr, results, nullptr, pointers.data() + arguments};
  frame.attrs = {XLA_FFI_Attrs_STRUCT_SIZE, nullptr, 1, &type, nullptr, &attribute};

  static std::string message;
  const XLA_FFI_Error* error = handler(&frame);
  message = error != nullptr ? error->message : context.streams_given == 1 ? "" : "the stream was not asked for";
  delete error;
  return message.c_str();
}
