#include "structure/hpcstruct/groups.h"

#include "base/file.h"
#include "base/text.h"
#include "structure/hpcstruct/xml_input.h"
#include "structure/paths.h"

enum {
    MOST_DEPTH = 100 /* of elements in a group file */
};

static const char *const level_elements[GROUP_LEVELS] = {"LM", "F", "P"};

/* What any two names that match have in common. */
static uint64_t key_of(enum group_level level, const char *name) {
    struct bytes stem = bytes_of_string(level == GROUP_PROCEDURE ? name : path_base(name));
    if (level == GROUP_PROCEDURE)
        stem.size = strcspn(name, "( ");
    return hash_bytes(stem, level);
}

struct open_group_element {
    struct group_member member;
    int level; /* -1 for any other element */
    bool is_group, has_children;
};

struct group_parse {
    struct groups *groups;
    ARRAY(struct open_group_element) open;
    bool has_groups;
};

static uint32_t group_below(struct groups *groups, uint32_t parent, uint32_t name) {
    bool is_new;
    uint32_t group = id_map_number(&groups->children, id_map_key(parent, name), &is_new);
    if (is_new)
        array_push(&groups->list, (struct group){name, parent});
    return group;
}

static bool open_element(void *state, const char *tag, const char **attributes,
                         struct error *error) {
    struct group_parse *parse = state;
    const char *name = xml_attribute(attributes, "n");
    if (parse->open.count == 0) {
        array_push(&parse->open, (struct open_group_element){.level = -1});
        return strcmp(tag, "HPCToolkitStructure") == 0 ||
               fail(error, "not a group file: its root is %s", tag);
    }
    struct open_group_element element = {array_last(&parse->open).member,
                                         text_find(level_elements, GROUP_LEVELS, tag),
                                         .is_group = strcmp(tag, "G") == 0};
    bool is_in_procedure = element.member.names[GROUP_PROCEDURE] != 0;
    if (is_in_procedure ? element.is_group : !element.is_group && element.level < 0)
        return fail(error, "%s here: groups hold only G, LM, F and P", tag);
    if (is_in_procedure) {
        element.level = -1; /* its loops and statements go with it */
    } else if (!*name) {
        return fail(error, "%s has no name", tag);
    } else if (parse->open.count > MOST_DEPTH) {
        return fail(error, "more than %d nested elements", MOST_DEPTH);
    } else {
        uint32_t id = names_add(&parse->groups->names, name);
        array_last(&parse->open).has_children = true;
        parse->has_groups |= element.is_group;
        if (element.is_group)
            element.member.group = group_below(parse->groups, element.member.group, id);
        else
            element.member.names[element.level] = id;
    }
    array_push(&parse->open, element);
    return true;
}

static void add_member(struct groups *groups, struct group_member member, enum group_level level) {
    uint32_t *last = id_map_place(&groups->last_members,
                                  key_of(level, names_get(&groups->names, member.names[level])));
    member.previous = *last;
    array_push(&groups->members, member);
    *last = (uint32_t)groups->members.count;
}

/* An empty G within another takes in the outermost group of that name, wherever that is defined. */
static bool adopt(struct groups *groups, struct group reference, struct error *error) {
    uint32_t group = group_below(groups, 0, reference.name);
    unsigned depth = 1;
    for (uint32_t above = reference.parent; above; above = groups->list.items[above].parent) {
        if (++depth > MOST_DEPTH)
            return fail(error, "more than %d nested groups", MOST_DEPTH);
        if (above == group)
            return fail(error, "the group '%s' holds itself",
                        names_get(&groups->names, reference.name));
    }
    groups->list.items[group].parent = reference.parent;
    return true;
}

static bool close_element(void *state, struct error *error) {
    struct group_parse *parse = state;
    struct open_group_element element = parse->open.items[--parse->open.count];
    if (element.has_children || !element.member.group)
        return true;
    if (element.level >= 0)
        add_member(parse->groups, element.member, (enum group_level)element.level);
    struct group group = parse->groups->list.items[element.member.group];
    return !element.is_group || !group.parent || adopt(parse->groups, group, error);
}

bool groups_read(struct groups *groups, const char *path, struct error *error) {
    static const struct xml_handlers handlers = {.open = open_element, .close = close_element};
    struct mapped_file file;
    if (!file_check_text(path, error) || !file_map(path, &file, error))
        return false;
    array_extend(&groups->list, 1);
    struct group_parse parse = {.groups = groups};
    struct xml_input input = {0};
    bool done = xml_input_parse(&input, file.bytes, file.bytes.data, &handlers, &parse, error) &&
                (parse.has_groups || fail(error, "not a group file: it has no G element"));
    xml_input_free(&input);
    array_free(&parse.open);
    file_unmap(&file);
    return done || fail_in(error, "%s", path);
}

/* "solve" also stands for "solve(int)" and "solve [app]". */
static bool is_same_procedure(const char *listed, const char *name) {
    const char *rest = text_starts_with(name, listed) ? name + strlen(listed) : NULL;
    return rest && (*rest == '\0' || *rest == '(' || text_starts_with(rest, " ["));
}

/* Has a bit for each level that the member gives; 0 if it does not match. */
static unsigned match(const struct groups *groups, const struct group_member *member,
                      const char *const names[GROUP_LEVELS]) {
    unsigned given = 0;
    for (unsigned level = 0; level < GROUP_LEVELS; level++) {
        const char *listed = names_get(&groups->names, member->names[level]);
        if (!*listed)
            continue;
        if (level == GROUP_PROCEDURE ? !is_same_procedure(listed, names[level])
                                     : path_compare(listed, names[level]) == PATHS_UNLIKE)
            return 0;
        given |= 1U << level;
    }
    return given;
}

static const char *path_of(struct groups *groups, uint32_t group) {
    ARRAY(uint32_t) names = {0};
    for (; group; group = groups->list.items[group].parent)
        array_push(&names, groups->list.items[group].name);
    groups->path.count = 0;
    for (size_t i = names.count; i-- > 0;) {
        buffer_add_text(&groups->path, names_get(&groups->names, names.items[i]));
        buffer_add_text(&groups->path, i ? "/" : "");
    }
    array_free(&names);
    return buffer_text(&groups->path);
}

const char *groups_find(struct groups *groups, const char *const names[GROUP_LEVELS],
                        enum group_level least) {
    unsigned most = 0;
    uint32_t group = 0;
    for (unsigned level = GROUP_LEVELS; !group && level-- > least;) {
        uint32_t next = id_map_get(&groups->last_members, key_of(level, names[level]));
        for (; next; next = groups->members.items[next - 1].previous) {
            unsigned given = match(groups, &groups->members.items[next - 1], names);
            if (given > most)
                group = groups->members.items[next - 1].group;
            most = MAX(most, given);
        }
    }
    groups->has_matched |= group != 0;
    return group ? path_of(groups, group) : NULL;
}

void groups_free(struct groups *groups) {
    names_free(&groups->names);
    array_free(&groups->list);
    id_map_free(&groups->children);
    array_free(&groups->members);
    id_map_free(&groups->last_members);
    array_free(&groups->path);
}
