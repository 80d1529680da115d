/* Puts a file that the build made into the library, as the array `name`, with a zero byte after it. */
#ifndef HC_BACKEND_DRIVER_EMBED_H
#define HC_BACKEND_DRIVER_EMBED_H

#define HC_EMBED(name, file)                                                                            \
    __asm__(".pushsection .rodata\n.balign 64\n" #name ":\n.incbin \"" HC_KERNELS_BUILT "/" file "\"\n" \
            ".byte 0\n.popsection\n");                                                                  \
    extern const char(name)[] __attribute__((visibility("hidden")))

#endif
