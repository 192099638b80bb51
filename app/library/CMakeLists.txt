add_library(quell_library SHARED quell.cpp)
target_link_libraries(quell_library PRIVATE quell_devices)
target_compile_features(quell_library INTERFACE cxx_std_14)
target_sources(quell_library PUBLIC FILE_SET HEADERS FILES quell/quell.h)
target_link_options(quell_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(quell_library PROPERTIES OUTPUT_NAME quell EXPORT_NAME Quell SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
