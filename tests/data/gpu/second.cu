/* A second file, for a binary that is linked from several. */
static __device__ __forceinline__ float total(const float *x, int n) {
    float sum = 0;
    _Pragma("unroll 1") for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}

__global__ void reduce(float *x, int n) {
    x[threadIdx.x] = total(x + threadIdx.x * n, n);
}
