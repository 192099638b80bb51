find_package(Python REQUIRED COMPONENTS Interpreter)

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python OMP_WAIT_POLICY=passive)
set(topics arguments arrays ccpi libraries reference resident threads)
if(QUELL_FILES)
  list(APPEND environment QUELL=$<TARGET_FILE:quell>)
  list(APPEND topics command_line)
endif()

foreach(topic IN LISTS topics)
  add_test(NAME python.${topic}
           COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(python.${topic} PROPERTIES ENVIRONMENT "${environment}"
                       SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
