/* The contexts that the elements of experiment.xml become. They have the shapes that hpc-overlay
 * gives, except that a line holds its cost itself, as no sample's address is stored. The struct
 * owns its array and borrows the document and the tree. */
#ifndef FORMAT_EXPERIMENT_READ_CONTEXTS_H
#define FORMAT_EXPERIMENT_READ_CONTEXTS_H

#include "format/experiment/read/document.h"

/* What pruning has removed from within an element. */
enum pruned_part {
    PRUNED_STATEMENTS, /* its frame's own */
    PRUNED_LOOPS,      /* within a loop, whose exclusive cost they are no part of */
    PRUNED_CALLEES,
    PRUNED_PARTS,
};

struct element_context {
    uint32_t context;
    uint32_t module, file; /* ids of names, which the elements inside inherit */
    uint32_t frame;        /* the element whose exclusive cost takes in this one's statements */
    uint32_t pruned[PRUNED_PARTS]; /* contexts; 0 until they are needed */
};

struct element_contexts {
    const struct xml_document *document;
    struct cct *tree;
    struct element_context *items; /* by element */
};

void element_contexts_init(struct element_contexts *contexts, const struct xml_document *document,
                           struct cct *tree);

/* Finds or adds the context for a pruned part of an element. */
uint32_t element_contexts_add_pruned(struct element_contexts *contexts, uint32_t element,
                                     enum pruned_part part);

#endif
