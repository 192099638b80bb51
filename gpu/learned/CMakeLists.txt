target_sources(quell_gpu PRIVATE filter.cpp inference.cpp $<TARGET_OBJECTS:quell_gpu_learned>)

add_library(quell_gpu_learned OBJECT kernels.cu residual_blocks.cu)
target_compile_options(quell_gpu_learned PRIVATE -ftz=true)
# Hopper's quicker matrix instructions need code for that chip alone. The PTX stays general.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
list(TRANSFORM architectures REPLACE "^90-real$" 90a-real)
list(TRANSFORM architectures REPLACE "^90$" "90a-real;90-virtual")
set_target_properties(quell_gpu_learned PROPERTIES CUDA_ARCHITECTURES "${architectures}")
