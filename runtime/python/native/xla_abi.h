// The part of XLA's foreign function interface that the handler uses, so that building ksc needs no JAX. XLA keeps
// these layouts stable. tests/python/xla_caller.cpp holds them to its own header, xla/ffi/api/c_api.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ksc::python::xla {

inline constexpr int kMajorVersion = 0;
inline constexpr int kMinorVersion = 3;
inline constexpr int kMetadataExtension = 1;
inline constexpr int kStringAttribute = 4;
inline constexpr int kInvalidArgument = 3;

// NOLINTNEXTLINE(performance-enum-size): it is C's.
enum class DataType : int { kPred = 1, kS64 = 5, kF16 = 10, kF32 = 11, kF64 = 12, kBF16 = 16 };

struct Error;
struct Context;

struct Extension {
  std::size_t struct_size;
  int type;
  Extension* next;
};

// How most structs start.
struct Head {
  std::size_t struct_size;
  Extension* extension = nullptr;
};

struct Version {
  Head head;
  int major;
  int minor;
};

struct Metadata {
  std::size_t struct_size;
  Version version;
  std::uint32_t traits;
};

struct MetadataExtension {
  Extension base;
  Metadata* metadata;
};

struct Buffer {
  Head head;
  DataType dtype;
  void* data;
  std::int64_t rank;
  std::int64_t* dims;
};

struct Buffers {
  Head head;
  std::int64_t size;
  int* types;
  Buffer** each;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Attributes {
  Head head;
  std::int64_t size;
  int* types;
  Text** names;
  void** values;
};

struct CreateError {
  Head head{sizeof(CreateError)};
  const char* message;
  int code;
};

struct DestroyError {
  Head head{sizeof(DestroyError)};
  Error* error;
};

struct GetStream {
  Head head{sizeof(GetStream)};
  Context* context;
  void* stream = nullptr;
};

struct Allocate {
  Head head{sizeof(Allocate)};
  Context* context;
  std::size_t size;
  std::size_t alignment;
  void* data = nullptr;
};

struct Free {
  Head head{sizeof(Free)};
  Context* context;
  std::size_t size;
  void* data;
};

struct GetDevice {
  Head head{sizeof(GetDevice)};
  Context* context;
  std::int32_t ordinal = 0;
};

struct Api {
  Head head;
  Version version;
  const void* internal;
  Error* (*create_error)(CreateError*);
  void* get_message;
  void (*destroy_error)(DestroyError*);
  void* register_handler;
  Error* (*get_stream)(GetStream*);
  void* for_state[4];
  Error* (*allocate)(Allocate*);
  Error* (*free)(Free*);
  void* for_threads[6];
  Error* (*get_device)(GetDevice*);
};

struct CallFrame {
  Head head;
  const Api* api;
  Context* context;
  int stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

}  // namespace ksc::python::xla
