// Built twice, to be loaded in turn at one address. See generated_code.h.
int plugin_function(void) {
    for (int root = 0; root < VERSION; ++root) __asm__ volatile("sqrtsd %%xmm0, %%xmm0" ::: "xmm0");
    return VERSION;
}
