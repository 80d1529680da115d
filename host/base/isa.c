#include "base/isa.h"

hc_isa hc_best_isa(void)
{
#ifdef HC_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("pclmul"))
        return HC_ISA_PORTABLE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512cd") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return HC_ISA_AVX2;
    return HC_ISA_AVX512;
#else
    return HC_ISA_PORTABLE;
#endif
}

const char *hc_isa_name(hc_isa isa)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[isa];
}
