/* Given streams: every proper prefix must be refused, and a changed bit in a binary or compressed
 * one must be refused or change nothing. Without arguments there is nothing to try. */
#include "check.h"

#include "base/file.h"
#include "stream/reader.h"

/* The total of the first metric, or -1 if the stream is refused. */
static double read_total(struct bytes bytes) {
    struct dataset dataset;
    struct error error;
    dataset_init(&dataset);
    struct stream_reader *reader =
        stream_reader_open(&(struct stream_request){.bytes = bytes}, &dataset, &error);
    double total = -1;
    if (reader && stream_reader_visit(reader, NULL, NULL, &error))
        total = stream_reader_total(reader, 0);
    if (reader)
        stream_reader_close(reader);
    dataset_free(&dataset);
    return total;
}

int main(int argc, char **argv) {
    struct buffer file = {0};
    struct error error;
    for (int i = 1; i < argc; i++) {
        CHECK(file_read(argv[i], &file, &error));
        double total = read_total(buffer_bytes(&file));
        CHECK(total > 0);
        for (size_t size = 1; size < file.count; size++)
            CHECK(read_total((struct bytes){file.items, size}) == -1);
        for (size_t bit = 0; file.items[0] != '{' && bit < 8 * file.count; bit++) {
            file.items[bit / 8] ^= (uint8_t)(1 << bit % 8);
            double changed = read_total(buffer_bytes(&file));
            CHECK(changed == -1 || changed == total);
            file.items[bit / 8] ^= (uint8_t)(1 << bit % 8);
        }
    }
    array_free(&file);
    return 0;
}
