// What the application's compiler flags allow, and the attributes that steer inlining.
#pragma once

// An unoptimised build wants to be quick to make and to step through.
#if defined(__OPTIMIZE__) || defined(__CUDACC__)
#define KS_INLINE [[gnu::always_inline]] inline
#define KS_INLINE_LAMBDA __attribute__((always_inline))
#else
#define KS_INLINE inline
#define KS_INLINE_LAMBDA
#endif
#define KS_NOINLINE [[gnu::noinline]]

// A library that ksc builds for its own use takes some functions from a prebuilt object. See ks/detail/prebuilt.
#ifdef KS_HAS_PREBUILT
#define KS_PREBUILT KS_NOINLINE
#else
#define KS_PREBUILT KS_NOINLINE inline
#endif

// For the functions that CUDA kernels call too.
#ifdef __CUDACC__
#define KS_HOST_DEVICE __host__ __device__
#else
#define KS_HOST_DEVICE
#endif

#if defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define KS_AVX512 1
#define KS_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define KS_AVX2 1
#define KS_VECTOR_BYTES 32
#else
#define KS_VECTOR_BYTES 16
#endif

#if defined(__FMA__) || defined(KS_AVX512) || defined(__ARM_FEATURE_FMA)
#define KS_FMA 1
#endif

// KS_TARGET names the inline namespace for all code that depends on the instruction set. Without it, the linker could
// give a translation unit built for SSE2 the AVX-512 copy of an inline function.
#if defined(KS_AVX512)
#define KS_TARGET avx512
#elif defined(__AVX512F__)
#define KS_TARGET avx512f
#elif defined(KS_AVX2) && defined(KS_FMA)
#define KS_TARGET avx2_fma
#elif defined(KS_AVX2)
#define KS_TARGET avx2
#elif defined(__AVX__) && defined(KS_FMA)
#define KS_TARGET avx_fma
#elif defined(__AVX__)
#define KS_TARGET avx
#elif defined(__SSE4_1__)
#define KS_TARGET sse4
#elif defined(__SSE2__)
#define KS_TARGET sse2
#elif defined(__ARM_NEON)
#define KS_TARGET neon
#else
#define KS_TARGET portable
#endif
