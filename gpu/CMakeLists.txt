add_library(quell_gpu STATIC ranking.cpp without_cuda.cpp)
target_link_libraries(quell_gpu PUBLIC quell_core)
