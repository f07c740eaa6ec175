/* Kernels in what CUDA and OpenCL have in common. The tests know the numbers of these lines. */
#include "dialect.h"

static INLINED float inner(GLOBAL float *a, GLOBAL float *b, int n) {
    float sum = 0;
    ROLLED for (int k = 0; k < n; k++)
        sum += a[k] * b[k * n];
    return sum;
}

KERNEL void product(GLOBAL float *a, GLOBAL float *b, GLOBAL float *c, int n) {
    ROLLED for (int i = THREAD; i < n; i += 64)
        ROLLED for (int j = 0; j < n; j++)
            c[i * n + j] = inner(a + i * n, b + j, n);
}

static CALLED float walk(GLOBAL int *next, GLOBAL float *weights, int i) {
    float sum = 0;
    ROLLED for (; i >= 0; i = next[i])
        sum += weights[i];
    return sum;
}

static CALLED float pair(GLOBAL int *next, GLOBAL float *weights, int i) {
    return 2 * walk(next, weights, i + 1);
}

KERNEL void lists(GLOBAL int *next, GLOBAL float *weights, GLOBAL float *out) {
    out[THREAD] = walk(next, weights, THREAD);
    out[THREAD + 64] = pair(next, weights, THREAD);
}

KERNEL void interpret(GLOBAL int *program, GLOBAL float *memory, int n) {
    float a = memory[THREAD];
    ROLLED for (int pc = 0; pc < n; pc++) {
        switch (program[pc]) {
        case 0: a += memory[pc]; break;
        case 1: a *= memory[pc + 1]; break;
        case 2:
            ROLLED for (int k = 0; k < program[pc + 1]; k++)
                a = a * a + memory[k];
            break;
        case 3: memory[pc] = a; break;
        case 4: a = -a; break;
        case 5: a -= memory[3]; break;
        case 6: a = memory[program[pc + 2]]; break;
        case 7: a = a * a; break;
        case 8: memory[pc + 4] = 2 * a; break;
        case 9: a += 7; break;
        case 10: a = 3 * a + 1; break;
        }
    }
    memory[THREAD] = a;
}

/* So long that sm_80 leaves the loop with a call instruction. */
KERNEL void iterate(GLOBAL float *x, int n) {
    float a = x[THREAD];
    ROLLED for (int i = 0; i < n; i++)
        _Pragma("unroll") for (int k = 0; k < 300; k++) a = a * a + 0.25f;
    x[THREAD] = a;
}

#ifdef __CUDACC__
static CALLED float twice(float x) { return 2 * x; }
static CALLED float square(float x) { return x * x; }
__device__ float (*operations[])(float) = {twice, square};

KERNEL void apply(float *x, int which) {
    x[THREAD] = operations[which](x[THREAD]);
}
#endif
