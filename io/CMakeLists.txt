add_library(quell_io STATIC
  atomic_file.cpp
)
target_link_libraries(quell_io PUBLIC quell_core)
