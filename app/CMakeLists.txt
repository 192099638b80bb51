add_library(quell_devices STATIC devices.cpp)
target_link_libraries(quell_devices PUBLIC quell_core PRIVATE quell_cpu quell_gpu)

if(QUELL_FILES)
  add_subdirectory(cli)
  if(QUELL_GUI)
    add_subdirectory(gui)
  endif()
endif()
