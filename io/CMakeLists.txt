find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)

# What the formats are built from, inside the programs and inside the modules alike.
add_library(quell_io_base STATIC
  base/bytes.cpp
  base/inflate.cpp
  base/layout.cpp
  base/metadata.cpp
  base/parallel.cpp
  base/reader.cpp
  base/text.cpp
  base/units.cpp
)
target_link_libraries(quell_io_base PUBLIC quell_core PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)

add_library(quell_io STATIC
  atomic_file.cpp
  open.cpp
  read_options.cpp
  recognise.cpp
  view.cpp
  writable.cpp
  write.cpp
  write_plan.cpp
  formats/bmp.cpp
  formats/jpeg.cpp
  formats/npy.cpp
  formats/picture.cpp
  formats/png.cpp
  formats/raw.cpp
  formats/tiff/dialects.cpp
  formats/tiff/handle.cpp
  formats/tiff/imagej.cpp
  formats/tiff/ome.cpp
  formats/tiff/pages.cpp
  formats/tiff/read.cpp
  formats/tiff/write.cpp
  formats/webp.cpp
  modules/module.cpp
)
target_link_libraries(quell_io PUBLIC quell_io_base
                      PRIVATE TIFF::TIFF ZLIB::ZLIB pugixml::pugixml ${CMAKE_DL_LIBS})

# Samples pass through these. The rest handles headers, and builds in half the time unoptimised.
set(hot_sources base/bytes.cpp base/layout.cpp formats/png.cpp formats/tiff/pages.cpp)

function(quell_io_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(quell_${name} MODULE ${arg_SOURCES})
  set_target_properties(quell_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/quell
                        CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(quell_${name} PRIVATE quell_io_base ${arg_LIBRARIES})
  target_link_options(quell_${name} PRIVATE LINKER:--exclude-libs,ALL)
  quell_build_quickly(quell_${name})
  add_dependencies(quell_io quell_${name})
  install(TARGETS quell_${name} LIBRARY DESTINATION lib/quell)
endfunction()

quell_io_module(opencv SOURCES modules/opencv.cpp LIBRARIES opencv_core opencv_imgcodecs)

quell_build_quickly(quell_io_base)
quell_build_quickly(quell_io)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -O2)
