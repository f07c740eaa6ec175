#include "structure/gpu/gpu_disassembly.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/output.h"
#include "base/program.h"
#include "structure/gpu/gpu_binary.h"
#include "structure/gpu/gpu_names.h"

#include <inttypes.h>

#define LATER_RELEASE "%s may need a later release of its disassembler"

struct gpu_listing {
    struct gpu_binary binary;
    char *path; /* of that, which cannot pass for an option */
    const struct device_function *function;
    struct code code; /* of that */
    struct buffer output, remarks;
    uint64_t base; /* of the addresses in the output */
};

static bool run(struct gpu_listing *listing, const char *const *words, const char *remedy,
                struct error *error) {
    return program_run(words[0], words, remedy, &listing->output, &listing->remarks, error);
}

/* It lists the whole section, so one run serves all the functions there. */
static bool run_nvdisasm(struct gpu_listing *listing, struct error *error) {
    struct gpu_binary *binary = &listing->binary;
    uint64_t section = ranges_find(&binary->file.code, listing->function->start)->start;
    if (listing->output.count && listing->base == section)
        return true;
    listing->base = section;
    const struct device_function *first = gpu_function_at(binary, section);
    char *symbol = format_string("%" PRIu32, (first ? first : listing->function)->symbol);
    const char *const words[] = {"nvdisasm", "-c", "-fun", symbol, listing->path, NULL};
    bool done = run(listing, words, "it is part of NVIDIA's CUDA Toolkit", error);
    free(symbol);
    return done;
}

static bool run_llvm_objdump(struct gpu_listing *listing, struct error *error) {
    char *start = format_string("--start-address=0x%" PRIx64, listing->function->start);
    char *stop = format_string("--stop-address=0x%" PRIx64, listing->function->end);
    const char *const words[] = {"llvm-objdump", "-d", "-z", start, stop, listing->path, NULL};
    bool done = run(listing, words, "it is part of LLVM, and of ROCm in llvm/bin", error);
    free(start);
    free(stop);
    return done;
}

/* It takes a file of nothing but instructions. */
static bool run_iga(struct gpu_listing *listing, struct error *error) {
    if (!listing->binary.intel.platform)
        return fail(error, "the machine code of %s is not known", listing->binary.architecture);
    int descriptor = memfd_create("kernel", 0);
    if (descriptor < 0)
        return fail_errno(error, "cannot make a file for iga64");
    listing->base = listing->function->start;
    char *path = format_string("/dev/fd/%d", descriptor);
    const char *const words[] = {
        "iga64", "-d", "-n", "-Xprint-pc", "-p", listing->binary.intel.platform, path, NULL};
    bool done =
        (write_fully(descriptor, listing->code.bytes) || fail_errno(error, "the file for iga64")) &&
        run(listing, words, "it is part of the tools of Intel's Graphics Compiler", error);
    free(path);
    close(descriptor);
    return done;
}

/* Each parts a line into the hexadecimal address and the instruction, if it has those. */

static bool split_nvdisasm(struct bytes line, struct bytes *address, struct bytes *text) {
    return take_prefix(&line, "/*") && take_until(&line, "*/", address) &&
           take_until(&line, ";", text);
}

static bool split_llvm_objdump(struct bytes line, struct bytes *address, struct bytes *text) {
    return take_until(&line, "// ", text) && take_until(&line, ":", address);
}

static bool split_iga(struct bytes line, struct bytes *address, struct bytes *text) {
    if (!take_prefix(&line, "/* [") || !take_until(&line, "]", address) ||
        !take_until(&line, "*/", text))
        return false;
    if (!take_until(&line, "//", text))
        *text = line;
    return true;
}

static const struct {
    bool (*run)(struct gpu_listing *listing, struct error *error);
    bool (*split)(struct bytes line, struct bytes *address, struct bytes *text);
} disassemblers[] = {
    [GPU_NVIDIA] = {run_nvdisasm, split_nvdisasm},
    [GPU_AMD] = {run_llvm_objdump, split_llvm_objdump},
    [GPU_INTEL] = {run_iga, split_iga},
};

/* A label of nvdisasm's, or a distance. */
static bool names_target(struct bytes word) {
    uint64_t distance;
    take_prefix(&word, "-");
    return bytes_start_with(word, "`") || parse_unsigned(word, 10, &distance);
}

/* A branch gets the address of its target, and a call the name of its callee too. */
static void add_instruction(struct disassembly *disassembly, const struct gpu_listing *listing,
                            uint64_t address, struct bytes text) {
    const struct instruction *instruction = code_instruction_at(&listing->code, address);
    uint64_t target = instruction && instruction_is_direct(instruction) ? instruction->target : 0;
    struct buffer tidy = {0};
    for (struct bytes word; (word = take_word(&text)).size && !(target && names_target(word));) {
        buffer_add(&tidy, " ", tidy.count > 0);
        buffer_add(&tidy, word.data, word.size);
    }
    if (target)
        buffer_printf(&tidy, " %" PRIx64, target);
    const struct device_function *callee = gpu_function_at(&listing->binary, target);
    if (callee) {
        char *name = gpu_function_name(callee, NULL);
        buffer_printf(&tidy, " <%s>", name);
        free(name);
    }
    disassembly_push(disassembly, address, buffer_bytes(&tidy));
    array_free(&tidy);
}

static bool add_function(struct disassembly *disassembly, struct gpu_listing *listing,
                         struct error *error) {
    const struct device_function *function = listing->function;
    enum gpu_maker maker = listing->binary.maker;
    gpu_binary_decode(&listing->binary, function, &listing->code);
    if (!disassemblers[maker].run(listing, error))
        return listing->remarks.count &&
               fail_in(error, LATER_RELEASE, listing->binary.architecture);
    size_t before = disassembly->list.count;
    uint64_t next = function->start;
    struct lines lines = lines_over(buffer_bytes(&listing->output));
    for (struct bytes line; lines_next(&lines, &line);) {
        struct bytes number;
        struct bytes text;
        uint64_t offset;
        if (!disassemblers[maker].split(line, &number, &text) ||
            !parse_unsigned(number, 16, &offset) || listing->base + offset < next ||
            listing->base + offset >= function->end)
            continue;
        add_instruction(disassembly, listing, listing->base + offset, text);
        next = listing->base + offset + 1;
    }
    return disassembly->list.count > before ||
           fail(error, LATER_RELEASE ": this one lists no instruction",
                listing->binary.architecture);
}

bool gpu_disassembly_add(struct disassembly *disassembly, const char *path,
                         const uint64_t *addresses, size_t count, struct error *error) {
    struct gpu_listing listing = {0};
    if (!gpu_binary_open(&listing.binary, path, error))
        return false;
    listing.path = path_join(".", path);
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        const struct device_function *function = gpu_function_around(&listing.binary, addresses[i]);
        if (!function || function == listing.function)
            continue;
        listing.function = function;
        done = add_function(disassembly, &listing, error);
    }
    free(listing.path);
    code_free(&listing.code);
    array_free(&listing.output);
    array_free(&listing.remarks);
    gpu_binary_close(&listing.binary);
    return done || fail_in(error, "%s", path);
}
