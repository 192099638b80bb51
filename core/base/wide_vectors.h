#pragma once

/// Compiles a function a second time for AVX2, which is taken where the processor has it. Nothing
/// is fused, so both give the same bits. The two pass a vector differently: whatever takes or
/// returns one must be QUELL_SHARED, and so inlined.
#define QUELL_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
