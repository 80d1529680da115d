# Runs nvcc, and keeps ptxas's report of registers and spills in ptxas.txt, where a test reads it.
# It keeps kernels.ptx too: every card's code is compiled from that, and the tests' stand-in driver executes it.
cmake_minimum_required(VERSION 3.20)

if(WERROR)
    set(flags --Werror all-warnings)
endif()
if(CHECKING)
    list(APPEND flags -DHC_CHECKING)
endif()
file(MAKE_DIRECTORY steps)
execute_process(
    COMMAND ${NVCC} --fatbin -x cu -lineinfo --resource-usage ${flags} -I${ROOT} -arch=compute_75
            -code=${CARDS},compute_75 -Xfatbin=-compress-all --keep --keep-dir steps
            -o kernels.fatbin ${ROOT}/kernels/kernels.h
    OUTPUT_VARIABLE report ERROR_VARIABLE report RESULT_VARIABLE failed)
if(failed)
    message(FATAL_ERROR "nvcc failed (-DHC_CUDA=OFF builds without it):\n${report}")
endif()
file(RENAME steps/kernels.ptx kernels.ptx)
file(REMOVE_RECURSE steps)
file(WRITE ptxas.txt "${report}")
