/* Repairing names, and numbers as text. */
#include "check.h"

#include "base/names.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>

static bool repairs_to(const char *raw, const char *expected) {
    char *text = text_copy(bytes_of_string(raw));
    char *restored = text_restore(text);
    bool holds = strcmp(text, expected) == 0 && strcmp(restored, raw) == 0;
    free(text);
    free(restored);
    return holds;
}

static void check_repair(void) {
    CHECK(repairs_to("gr\xc3\xbc\xc3\x9f \xf0\x9f\x99\x82\t",
                     "gr\xc3\xbc\xc3\x9f \xf0\x9f\x99\x82\t"));
    CHECK(repairs_to("a\x01\xff", "a\\x01\\xff"));
    CHECK(repairs_to("\xc0\x80", "\\xc0\\x80"));          /* too long a form */
    CHECK(repairs_to("\xed\xa0\x80", "\\xed\\xa0\\x80")); /* a surrogate */
    CHECK(repairs_to("\xef\xbf\xbf", "\\xef\\xbf\\xbf")); /* not allowed in XML */
    CHECK(repairs_to("\xe2\x82", "\\xe2\\x82"));          /* cut short */
}

static void check_unique_names(void) {
    struct names names = {0};
    const char *expected[] = {"t", "t.1", "t.2"};
    for (size_t i = 0; i < LENGTH(expected); i++)
        CHECK(strcmp(names_get(&names, names_add_unique(&names, bytes_of_string("t"))),
                     expected[i]) == 0);
    names_free(&names);
}

static void check_doubles(void) {
    struct buffer text = {0};
    buffer_add_double(&text, -0.000125);
    CHECK(strcmp(buffer_text(&text), "-0.000125") == 0);
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        double digits = (double)(seed >> (11 + i % 50));
        double number = i % 3 ? digits / pow(10, i % 23) : double_of_bits(seed);
        double read;
        text.count = 0;
        buffer_add_double(&text, number);
        CHECK(!isfinite(number) || (parse_double(buffer_text(&text), &read) && read == number));
    }
    array_free(&text);
}

static void check_unsigned(void) {
    uint64_t number;
    CHECK(parse_unsigned(bytes_of_string("18446744073709551615"), 10, &number));
    CHECK(number == UINT64_MAX);
    CHECK(!parse_unsigned(bytes_of_string("18446744073709551616"), 10, &number));
    CHECK(parse_unsigned(bytes_of_string("0xfF"), 16, &number) && number == 255);
    CHECK(!parse_unsigned(bytes_of_string("0x"), 16, &number));
    CHECK(!parse_unsigned(bytes_of_string("1a"), 10, &number));
}

int main(void) {
    check_repair();
    check_unique_names();
    check_doubles();
    check_unsigned();
    return 0;
}
