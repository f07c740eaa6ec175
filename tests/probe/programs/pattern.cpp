/* One std::regex, whose compiler and matcher recurse through functions with long names. */
#include <regex>

int main() { // NOLINT(bugprone-exception-escape)
    std::regex address(R"(([a-z0-9_.]+)@(([a-z]+|[0-9]+)\.)+(com|org|net))");
    return std::regex_search("write to some.one_42@mail.example.org today", address) ? 0 : 1;
}
