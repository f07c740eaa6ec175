/* The answers that a page holds: to the questions of its findings, and to the usual ones. */
#include "analysis/usual_questions.h"
#include "export/html/page_printer.h"
#include "export/html/parts.h"
#include "report/report.h"

enum {
    MOST_EVIDENCE = 12, /* each takes a pass over the run */
};

/* The page has a timeline of its own, and quotes the program only if it is told to. */
static bool can_answer(const struct question *question, bool has_source) {
    bool quotes_program = question->kind == QUESTION_SOURCE || question->kind == QUESTION_ASSEMBLY;
    return question->kind != QUESTION_TIMELINE && (has_source || !quotes_program);
}

static bool waits_for_sweep(const struct question *question) {
    return question->kind == QUESTION_EFFICIENCY || question->words[ASK_BLAME];
}

/* In the order in which the page shows them. */
static struct usual_questions list_questions(const struct columns *columns,
                                             const struct findings *findings,
                                             const struct page_request *request) {
    struct usual_questions list = usual_questions_of(columns->run);
    for (size_t i = 0; request->metric && i < list.count; i++)
        list.items[i].question = question_about(
            list.items[i].question, run_metric(columns->run, columns->shown.ids.items[0]));
    for (size_t i = 0; i < MIN(findings->count, MOST_EVIDENCE); i++) {
        if (can_answer(&findings->items[i].evidence, request->has_source))
            array_push(&list, (struct usual_question){"", findings->items[i].evidence});
    }
    return list;
}

/* A question that the run cannot answer is left out. */
static void put_answer(struct web_page *page, const struct columns *columns, const char *title,
                       size_t position, const struct answer_request *request, struct names *asked) {
    char *command = finding_command(&(struct finding){.evidence = request->question});
    size_t known = names_count(asked);
    struct answer answer = {0};
    struct error error;
    if (names_add(asked, command) >= known && answer_make(&answer, request, &error)) {
        struct page_printer printer;
        json_begin_object(&page->json, NULL);
        json_put_count(&page->json, "position", position);
        json_put_text(&page->json, "title", title);
        json_put_text(&page->json, "command", command);
        page_printer_begin(&printer, page, "parts", columns, answer.costs.metric);
        printer.is_own_code = answer.query.view.is_own_code;
        report_answer(&printer.printer, &answer, &error);
        page_printer_end(&printer);
        json_end_object(&page->json);
    }
    answer_free(&answer);
    free(command);
}

/* The traces may still be being swept, so the answers that would wait for that are made last. */
void html_put_answers(struct web_page *page, const struct columns *columns,
                      const struct findings *findings, const struct page_request *request) {
    struct usual_questions list = list_questions(columns, findings, request);
    struct answer_request asking = request->asking;
    struct names asked = {0};
    json_begin_array(&page->json, "answers");
    for (int is_last_round = 0; is_last_round <= 1; is_last_round++) {
        for (size_t i = 0; i < list.count; i++) {
            asking.question = list.items[i].question;
            if (waits_for_sweep(&asking.question) == is_last_round)
                put_answer(page, columns, list.items[i].title, i, &asking, &asked);
        }
    }
    json_end_array(&page->json);
    names_free(&asked);
    array_free(&list);
}
