/* A shared library, for -finstrument-functions. */
int library_entry(int value);

static int hidden(int value) {
    return value + 1;
}

int library_entry(int value) {
    return hidden(value);
}

__attribute__((destructor)) static void library_end(void) {
    hidden(0);
}
