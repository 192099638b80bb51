find_program(QUELL_PYTHON python3 HINTS /usr/bin)

file(GLOB topics CONFIGURE_DEPENDS test_*.py)
foreach(file ${topics})
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" topic ${file})
  add_test(NAME files.${topic} COMMAND ${QUELL_PYTHON} -B -m pytest -q ${file})
  set_tests_properties(files.${topic} PROPERTIES ENVIRONMENT QUELL=$<TARGET_FILE:quell>)
endforeach()

quell_test(io_tests LIBRARIES quell_io engine_support)

# fuzz/run links this with libFuzzer. Here it is only kept compiling.
add_library(fuzz_parsers OBJECT fuzz/parsers.cpp)
quell_build_quickly(fuzz_parsers)
target_link_libraries(fuzz_parsers PRIVATE quell_io)
