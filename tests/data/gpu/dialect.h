/* What differs between CUDA and OpenCL. */
#define ROLLED _Pragma("unroll 1")
#ifdef __CUDACC__
#define KERNEL __global__
#define INLINED __device__ __forceinline__
#define CALLED __device__ __noinline__
#define GLOBAL
#define THREAD threadIdx.x
#else
#define KERNEL kernel
#define INLINED inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))
#define GLOBAL global
#ifdef __AMDGCN__
#define THREAD __builtin_amdgcn_workitem_id_x()
#else
#define THREAD get_global_id(0)
#endif
#endif
