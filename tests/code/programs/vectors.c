/* Loops for a compiler to turn into the vector instructions of many processors. */

#define LOOPS(type, name)                                                                          \
    void combine_##name(type(*restrict out)[256], const type in[256], const int index[256]);       \
    void combine_##name(type(*restrict out)[256], const type in[256], const int index[256]) {      \
        for (int i = 0; i < 256; i++)                                                              \
            out[0][i] += (type)(in[i] * in[255 - i] + 3);                                          \
        for (int i = 0; i < 256; i++)                                                              \
            if (in[i] > 7)                                                                         \
                out[1][i] = (type)(in[index[i]] / 5);                                              \
        for (int i = 0; i < 256; i++)                                                              \
            out[2][index[i]] = (type)(in[i] < 0 ? -in[i] : index[i] >> 2);                         \
    }

LOOPS(signed char, bytes)
LOOPS(short, shorts)
LOOPS(int, ints)
LOOPS(long, longs)
LOOPS(float, floats)
LOOPS(double, doubles)
