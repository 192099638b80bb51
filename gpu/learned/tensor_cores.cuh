#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#include "gpu/learned/kernels.h"

// The instructions that differ between Turing, Ampere and Hopper, behind one set of names.
namespace quell::gpu::layers {

/// 16 cells by 16 channels, and 16 cells by 64 columns, spread over a warp as `mma` has them.
using Fragment = std::uint32_t[4];
using Sums = float[8][4];

__device__ __forceinline__ uint4* plane_of(std::uint16_t* scratch, const learned::Tensor& tensor,
                                           int z) {
  return reinterpret_cast<uint4*>(scratch + tensor.plane(z));
}

/// Where a group of a cell lies in its plane.
__device__ __forceinline__ int place_in(const learned::Tensor& tensor, int group, int x, int y) {
  return ((group / kSheetGroups * tensor.height + y) * tensor.width + x) * kSheetGroups +
         group % kSheetGroups;
}

/// The same in a row of shared memory with so many groups to a cell. Copies are quick only if cells
/// stay whole. The groups change places, so that one group of eight cells lies in all banks.
template <int Groups>
__device__ __forceinline__ int swizzled(unsigned x, unsigned group) {
  return x * Groups + (group ^ x * Groups / 8 % Groups);
}

/// Four warps that multiply together. The shuffle tells the compiler that a warp has one answer.
__device__ __forceinline__ int team() { return __shfl_sync(~0U, threadIdx.x / 128, 0); }

__device__ __forceinline__ int thread_in_team() { return threadIdx.x % 128; }

/// As __syncthreads(), for teams that reach it from different code.
__device__ __forceinline__ void synchronise_block() {
  asm volatile("barrier.sync 0;" ::: "memory");
}

__device__ __forceinline__ void synchronise_team() {
  // A number in a register would reserve all of a multiprocessor's barriers.
  if (threadIdx.x < 128) {
    asm volatile("barrier.sync 1, 128;" ::: "memory");
  } else {
    asm volatile("barrier.sync 2, 128;" ::: "memory");
  }
}

__device__ __forceinline__ std::uint32_t shared_address(const uint4* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Begins to copy 16 bytes to shared memory, or zeros.
__device__ __forceinline__ void begin_copy(uint4* to, const uint4* from, bool exists = true) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(exists ? 16 : 0));
#else
  *to = exists ? *from : uint4{};
#endif
}

__device__ __forceinline__ void prefetch(const uint4* from) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
}

__device__ __forceinline__ void end_stage() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

/// Waits for this thread's copies, but for those of the last `Pending` stages.
template <int Pending>
__device__ __forceinline__ void await_stages() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

/// Comes between a thread's copies of weights and the barrier before their first product.
__device__ __forceinline__ void publish_weights() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

__device__ __forceinline__ void load_fragment(Fragment& to, const uint4* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row))
               : "memory");
}

/// 16 of a matrix's columns, for two calls of multiply_eight().
__device__ __forceinline__ void load_columns(Fragment& to, const uint4* weights, int pair) {
  const int lane = threadIdx.x % 32;
  load_fragment(to, weights + (lane / 8 % 2 * 64 + lane / 16 * 8 + lane % 8) + 16 * pair);
}

__device__ __forceinline__ uint4* shared_memory() {
  extern __shared__ __align__(128) uint4 shared[];
  return shared;
}

/// The whole block brings weights to its shared memory, and waits for them.
__device__ __forceinline__ void copy_all_weights(uint4* to, const uint4* from, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) begin_copy(to + i, from + i);
  end_stage();
  await_stages<0>();
  publish_weights();
  __syncthreads();
}

#define QUELL_FOUR(s) "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])

__device__ __forceinline__ void multiply_eight(float (&sums)[4], const Fragment& a,
                                               std::uint32_t b0, std::uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : QUELL_FOUR(sums)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : QUELL_FOUR(sums)
        : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(half == 0 ? b0 : b1));
  }
#endif
}

/// Must follow any change to the sums or the cells of the products that come next.
__device__ __forceinline__ void begin_products() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#endif
}

/// Begins s += a × matrix `number` of the weights, for a team. Each is two groups of 64 columns, in
/// shared memory.
__device__ __forceinline__ void add_product(Sums& s, const Fragment& a, const uint4* weights,
                                            int number) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  // In units of 16 bytes: the start, the step to the second group, and that to the next 8 columns.
  // Adding here keeps the compiler from holding every matrix's start in a register.
  asm volatile(
      "{\n.reg .b32 low;\n.reg .b64 matrix;\nadd.u32 low, %36, %37;\nmov.b64 matrix, {low, 8};\n"
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, "
      "%8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, "
      "%25, %26, %27, %28, %29, %30, %31}, {%32, %33, %34, %35}, matrix, 1, 1, 1, 0;\n}"
      : QUELL_FOUR(s[0]), QUELL_FOUR(s[1]), QUELL_FOUR(s[2]), QUELL_FOUR(s[3]), QUELL_FOUR(s[4]),
        QUELL_FOUR(s[5]), QUELL_FOUR(s[6]), QUELL_FOUR(s[7])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(shared_address(weights) / 16 % (1 << 14)),
        "r"(128 * number + (64 << 16)));
#else
#pragma unroll
  for (int pair = 0; pair < 4; ++pair) {
    Fragment b;
    load_columns(b, weights + 128 * number, pair);
    multiply_eight(s[2 * pair], a, b[0], b[1]);
    multiply_eight(s[2 * pair + 1], a, b[2], b[3]);
  }
#endif
}

/// Begins sums[r] += Σ cells[r + y] × matrix `first` + y of the weights, for y below `Height`.
template <int Height, int Rows>
__device__ __forceinline__ void multiply(Sums (&sums)[Rows],
                                         const Fragment (&cells)[Rows + Height - 1],
                                         const uint4* weights, int first) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  begin_products();
#pragma unroll
  for (int i = 0; i < Height * Rows; ++i)
    add_product(sums[i % Rows], cells[i % Rows + i / Rows], weights, first + i / Rows);
#else
#pragma unroll
  for (int y = 0; y < Height; ++y) {
#pragma unroll
    for (int pair = 0; pair < 4; ++pair) {
      Fragment b;
      load_columns(b, weights + 128 * (first + y), pair);
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        multiply_eight(sums[r][2 * pair], cells[r + y], b[0], b[1]);
        multiply_eight(sums[r][2 * pair + 1], cells[r + y], b[2], b[3]);
      }
    }
  }
#endif
}

__device__ __forceinline__ void end_products() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
#endif
}

/// Waits for the products that have been ended, but for the last `Pending` lots.
template <int Pending>
__device__ __forceinline__ void await_products() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
#endif
}

/// Keeps the compiler from moving its own work on the sums across this point, among the products.
template <int Rows>
__device__ __forceinline__ void pin([[maybe_unused]] Sums (&sums)[Rows]) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#pragma unroll
  for (int i = 0; i < 8 * Rows; ++i) asm volatile("" : QUELL_FOUR(sums[i / 8][i % 8])::"memory");
#endif
}

template <int Rows>
__device__ __forceinline__ void await_sums(Sums (&sums)[Rows]) {
  await_products<0>();
  pin(sums);
}

#undef QUELL_FOUR

/// A group of eight channels, between memory and floats.
__device__ __forceinline__ uint4 narrowed(const float (&values)[8]) {
  uint4 group;
  auto* pairs = reinterpret_cast<__half2*>(&group);
#pragma unroll
  for (int i = 0; i < 4; ++i) pairs[i] = __floats2half2_rn(values[2 * i], values[2 * i + 1]);
  return group;
}

/// Two hidden values.
__device__ __forceinline__ std::uint32_t rectified(float low, float high) {
  std::uint32_t pair;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.relu.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
#else
  *reinterpret_cast<__half2*>(&pair) = __floats2half2_rn(fmaxf(low, 0), fmaxf(high, 0));
#endif
  return pair;
}

__device__ __forceinline__ void widen(uint4 group, float (&values)[8]) {
  const auto* pairs = reinterpret_cast<const __half2*>(&group);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    values[2 * i] = __low2float(pairs[i]);
    values[2 * i + 1] = __high2float(pairs[i]);
  }
}

}  // namespace quell::gpu::layers
