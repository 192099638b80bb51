add_library(quell_gpu STATIC ranking.cpp)
target_link_libraries(quell_gpu PUBLIC quell_core)
if(NOT QUELL_HAS_CUDA)
  target_sources(quell_gpu PRIVATE without_cuda.cpp)
  return()
endif()

target_sources(quell_gpu PRIVATE
  backend.cpp
  convert.cu
  executor.cpp
  fold.cu
  march_launch.cpp
  noise.cu
  noise_kernels.cpp
  runtime.cpp
  staging.cpp
)
foreach(method IN LISTS QUELL_METHODS)
  configure_file(method_kernels.cu.in ${method}.cu @ONLY)
  target_sources(quell_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${method}.cu)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${method}.cu PROPERTIES COMPILE_OPTIONS -ftz=true)
endforeach()
target_link_libraries(quell_gpu PRIVATE CUDA::cudart_static OpenMP::OpenMP_CXX)
add_subdirectory(learned)
add_subdirectory(bm3d)
add_subdirectory(low_rank)
