/* Both threads build and free a list of small nodes for each row. */
#include "busy.h"

#include <stdlib.h>

struct node {
    struct node *next;
    double values[20];
};

CALLED void multiply(void) {
    BUSY(0.25);
}

CALLED void collect_row(void) {
    struct node *volatile list = NULL;
    for (int i = 0; i < 12000; i++) {
        struct node *node = malloc(sizeof *node);
        node->next = list;
        list = node;
    }
    for (struct node *node = list; node; node = list) {
        list = node->next;
        free(node);
    }
}

int main(void) {
#pragma omp parallel for
    for (int row = 0; row < 1600; row++) {
        collect_row();
        multiply();
    }
    return 0;
}
