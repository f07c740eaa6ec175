/* Cuts the procedures out of a structure file and notes which addresses each one claims, at a tenth
 * of the cost of parsing them. Outside comments and declarations a '<' can only start a tag, so
 * this needs no XML parser; at anything unusual it gives up, and expat takes the whole file.
 * With the structure files of LAMMPS and Open MPI, hpc-overlay so takes a fifth of the time and
 * half the memory. */
#include "structure/hpcstruct/hpcstruct_parts.h"

enum {
    CLAIM_GAP = 1024,  /* ranges this close share a claim */
    CLAIMS_TRIED = 16, /* the most recent ones */
};

void hpcstruct_claim(struct ranges *claims, size_t first, const struct ranges *ranges,
                     uint32_t id) {
    for (size_t i = 0; i < ranges->count; i++) {
        const struct range *range = &ranges->items[i];
        size_t oldest = MAX(first + CLAIMS_TRIED, claims->count) - CLAIMS_TRIED;
        size_t position = claims->count;
        for (; position > oldest; position--) {
            struct range *claim = &claims->items[position - 1];
            if (range->start <= claim->end + CLAIM_GAP && claim->start <= range->end + CLAIM_GAP) {
                claim->start = MIN(claim->start, range->start);
                claim->end = MAX(claim->end, range->end);
                break;
            }
        }
        if (position == oldest)
            array_push(claims, (struct range){range->start, range->end, id, id});
    }
}

/* A tag is taken to run up to the next one, and has at least one byte after the '<'. */
static bool is_named(struct bytes tag, size_t at, char letter) {
    return tag.size > at + 1 && tag.data[at] == (uint8_t)letter &&
           (tag.data[at + 1] <= ' ' || tag.data[at + 1] == '>' || tag.data[at + 1] == '/');
}

static bool is_self_closing(struct bytes tag) {
    const uint8_t *close = memrchr(tag.data, '>', tag.size);
    return !close || close[-1] == '/';
}

/* Names can hold braces too; taking one for an address set only claims too much. */
static bool take_sets(struct bytes tag, struct ranges *ranges) {
    bool found = false;
    struct cursor rest = cursor_over(tag);
    for (const uint8_t *brace; (brace = memchr(rest.at, '{', cursor_left(&rest)));) {
        rest.at = brace;
        found |= ranges_parse(ranges, &rest, 0);
    }
    return found;
}

struct skimmer {
    struct skim *skim;
    const uint8_t *copied;    /* the outline holds everything before this */
    const uint8_t *procedure; /* the start of the one that is open */
    struct ranges ranges;
};

static bool close_procedure(struct skimmer *skimmer, struct bytes tag) {
    struct skim *skim = skimmer->skim;
    const uint8_t *close = memchr(tag.data, '>', tag.size);
    if (!skimmer->procedure || !close)
        return false;
    hpcstruct_claim(&skim->claims, skim->claims.count, &skimmer->ranges, 0);
    struct bytes text = {skimmer->procedure, (size_t)(close + 1 - skimmer->procedure)};
    array_push(&skim->procedures, (struct deferred_procedure){text, skim->claims.count});
    buffer_add(&skim->outline, skimmer->copied, (size_t)(text.data - skimmer->copied));
    buffer_add_text(&skim->outline, "<" DEFERRED_ELEMENT "/>");
    skimmer->copied = close + 1;
    skimmer->procedure = NULL;
    skimmer->ranges.count = 0;
    return true;
}

static bool skim_tag(struct skimmer *skimmer, struct bytes tag) {
    if (tag.size < 2 || tag.data[1] == '!' || tag.data[1] == '?')
        return false;
    if (is_named(tag, 1, 'S') || is_named(tag, 1, 'C'))
        return !skimmer->procedure || take_sets(tag, &skimmer->ranges);
    if (tag.data[1] == '/')
        return !is_named(tag, 2, 'P') || close_procedure(skimmer, tag);
    if (is_named(tag, 1, 'V'))
        return !skimmer->procedure;
    if (!is_named(tag, 1, 'P'))
        return true;
    if (skimmer->procedure)
        return false;
    if (is_self_closing(tag))
        return true;
    skimmer->procedure = tag.data;
    return take_sets(tag, &skimmer->ranges);
}

bool hpcstruct_skim(struct skim *skim, struct bytes text) {
    static const char root[] = "<HPCToolkitStructure";
    static const char entity[] = "<!ENTITY";
    const uint8_t *end = text.data + text.size;
    const uint8_t *tag = memmem(text.data, text.size, root, strlen(root));
    if (!tag || memmem(text.data, (size_t)(tag - text.data), entity, strlen(entity)))
        return false;
    struct skimmer skimmer = {skim, .copied = text.data};
    bool is_plain = true;
    while (tag && is_plain) {
        const uint8_t *next = memchr(tag + 1, '<', (size_t)(end - tag - 1));
        is_plain = skim_tag(&skimmer, (struct bytes){tag, (size_t)((next ? next : end) - tag)});
        tag = next;
    }
    array_free(&skimmer.ranges);
    if (!is_plain || skimmer.procedure)
        return false;
    buffer_add(&skim->outline, skimmer.copied, (size_t)(end - skimmer.copied));
    return true;
}

void hpcstruct_skim_free(struct skim *skim) {
    array_free(&skim->outline);
    array_free(&skim->procedures);
    array_free(&skim->claims);
}
