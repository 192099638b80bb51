find_package(TIFF 4.5 REQUIRED)
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
find_package(HDF5 REQUIRED COMPONENTS C)
# Debian's CMake files for these two name programs that their packages do not install.
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)
find_path(GDCM_INCLUDE_DIR gdcmImageReader.h PATH_SUFFIXES gdcm-3.0 gdcm-3.2 REQUIRED)
foreach(part MSFF DSED Common)
  find_library(GDCM_${part} gdcm${part} REQUIRED)
endforeach()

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
  read_options.cpp
)
target_link_libraries(quell_io_base PUBLIC quell_core PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)

add_library(quell_io STATIC
  anatomy.cpp
  atomic_file.cpp
  batch.cpp
  batch_list.cpp
  file_run.cpp
  folder_watch.cpp
  inventory.cpp
  journal.cpp
  open.cpp
  opened_job.cpp
  recognise.cpp
  shared_folder.cpp
  view.cpp
  work_folder.cpp
  writable.cpp
  write.cpp
  write_plan.cpp
  formats/bmp.cpp
  formats/dicom/codecs.cpp
  formats/dicom/elements.cpp
  formats/dicom/pixels.cpp
  formats/dicom/read.cpp
  formats/dicom/series.cpp
  formats/hdf5/format.cpp
  formats/jpeg.cpp
  formats/mrc/read.cpp
  formats/mrc/write.cpp
  formats/nifti/read.cpp
  formats/nifti/write.cpp
  formats/npy.cpp
  formats/picture.cpp
  formats/png.cpp
  formats/raw.cpp
  formats/slices/read.cpp
  formats/slices/write.cpp
  formats/tiff/dialects.cpp
  formats/tiff/handle.cpp
  formats/tiff/imagej.cpp
  formats/tiff/ome.cpp
  formats/tiff/pages.cpp
  formats/tiff/palette.cpp
  formats/tiff/read.cpp
  formats/tiff/tags.cpp
  formats/tiff/write.cpp
  formats/webp.cpp
  modules/module.cpp
)
target_link_libraries(quell_io PUBLIC quell_io_base
                      PRIVATE TIFF::TIFF ZLIB::ZLIB pugixml::pugixml ${NIFTI_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(quell_io SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})

function(quell_io_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(quell_${name} MODULE ${arg_SOURCES})
  set_target_properties(quell_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/quell
                        CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(quell_${name} PRIVATE quell_io_base ${arg_LIBRARIES})
  target_link_options(quell_${name} PRIVATE LINKER:--exclude-libs,ALL,--no-undefined)
  quell_build_quickly(quell_${name})
  add_dependencies(quell_io quell_${name})
  install(TARGETS quell_${name} LIBRARY DESTINATION lib/quell)
endfunction()

quell_io_module(opencv SOURCES modules/opencv.cpp LIBRARIES opencv_core opencv_imgcodecs JPEG::JPEG)
quell_io_module(hdf5
  SOURCES formats/hdf5/attributes.cpp formats/hdf5/find.cpp formats/hdf5/library.cpp
          formats/hdf5/lzf.cpp formats/hdf5/read.cpp formats/hdf5/write.cpp
  LIBRARIES hdf5::hdf5)

add_executable(quell_gdcm modules/gdcm.cpp)
set_target_properties(quell_gdcm PROPERTIES OUTPUT_NAME gdcm
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/quell)
target_include_directories(quell_gdcm SYSTEM PRIVATE ${GDCM_INCLUDE_DIR})
target_link_libraries(quell_gdcm PRIVATE ${GDCM_MSFF} ${GDCM_DSED} ${GDCM_Common})
quell_build_quickly(quell_gdcm)
add_dependencies(quell_io quell_gdcm)
install(TARGETS quell_gdcm RUNTIME DESTINATION lib/quell)

quell_build_quickly(quell_io_base)
quell_build_quickly(quell_io)
# Every sample, or every element of a header, passes through these.
set_source_files_properties(
  base/bytes.cpp base/layout.cpp base/text.cpp formats/dicom/codecs.cpp formats/dicom/elements.cpp
  formats/dicom/pixels.cpp formats/hdf5/lzf.cpp formats/mrc/write.cpp
  formats/png.cpp formats/tiff/pages.cpp formats/tiff/palette.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd")
