/* Loops of which a vectorising compiler makes several copies, and some that it cannot vectorise. */
#include <math.h>

void overlap(long n, double *out, const double *in) {
    for (long i = 0; i < n; i++)
        out[i] = in[i] * in[i];
}

double sum(long n, const double *in) {
    double total = 0;
    for (long i = 0; i < n; i++)
        total += in[i] * in[i];
    return total;
}

void recur(long n, double *out) {
    for (long i = 1; i < n; i++)
        out[i] *= out[i - 1];
}

void divide(long n, double *restrict out, const double *restrict in) {
    for (long i = 0; i < n; i++)
        out[i] /= in[i];
}

void count(long n, int *restrict out, const int *restrict in) {
    for (long i = 0; i < n; i++)
        out[i] += in[i];
}

void call(long n, double *out) {
    for (long i = 0; i < n; i++)
        out[i] = exp(out[i] * 3);
}

void neighbours(long n, double *restrict out, const double *restrict in) {
    for (long i = 0; i < n; i++)
        out[i] *= in[i];
    for (long i = 1; i < n; i++)
        out[i] *= out[i - 1];
}
