hc_add_suite(sketch_states test_states.c)
hc_add_suite(sketch_runs test_runs.c)
hc_add_suite(sketch_overlap test_overlap.c)
hc_add_suite(sketch_accuracy test_accuracy.c)
hc_add_suite(sketch_packed test_packed.c)
hc_add_suite(sketch_morris THREADED test_morris.c)

# Part of bench/accuracy. It is built here because it shares simulate.h with the tests.
add_executable(accuracy_trials ${PROJECT_SOURCE_DIR}/bench/accuracy/trials.c)
target_link_libraries(accuracy_trials PRIVATE headcount_static PkgConfig::check)
target_include_directories(accuracy_trials PRIVATE ..)
