# Runs nvcc, and keeps ptxas's report of registers and spills in ptxas.txt, where a test reads it.
cmake_minimum_required(VERSION 3.20)

if(WERROR)
    set(flags --Werror all-warnings)
endif()
if(CHECKING)
    list(APPEND flags -DHC_CHECKING)
endif()
execute_process(
    COMMAND ${NVCC} --fatbin -x cu -lineinfo --resource-usage ${flags} -I${ROOT} -arch=compute_75
            -code=${CARDS},compute_75 -Xfatbin=-compress-all -o kernels.fatbin ${ROOT}/kernels/kernels.h
    OUTPUT_VARIABLE report ERROR_VARIABLE report RESULT_VARIABLE failed)
if(failed)
    message(FATAL_ERROR "nvcc failed (-DHC_CUDA=OFF builds without it):\n${report}")
endif()
file(WRITE ptxas.txt "${report}")
