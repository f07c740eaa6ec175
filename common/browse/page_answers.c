/* The pages that are no view of the costs: the lists of questions and of metrics to choose from,
 * and the answer to a question, as hpc-report prints it. */
#include "browse/browser.h"

#include "browse/print.h"
#include "report/report.h"

void browser_ask(struct browser *browser, struct question question) {
    struct answer_state *state = &browser->answer;
    struct printer *printer = &browser->printer;
    struct answer_request request = browser->asking;
    struct buffer command = {0};
    struct answer answer;
    struct error error;
    request.question = question_about(question, run_metric(browser->run, browser->tallies.metric));
    buffer_add_text(&command, "hpc-report ");
    question_add_options(&command, &request.question);
    printer_put_line(printer, STYLE_FAINT, &command);
    bool done = answer_make(&answer, &request, &error) && report_answer(printer, &answer, &error);
    answer_free(&answer);
    array_free(&command);
    state->count = printed_lines(printer);
    state->text.count = 0;
    buffer_add(&state->text, printer->output.pending.items, printer->output.pending.count);
    printer->output.pending.count = 0;
    if (request.question.words[ASK_BLAME])
        browser_follow_run(browser, browser->tallies.metric);
    if (!done) {
        browser_say(browser, "%s", error.message);
        return;
    }
    state->cursor = (struct list_cursor){0};
    browser_remember(browser);
    browser_go(browser, &answer_page);
}

static void draw_answer(struct browser *browser, struct area area) {
    struct answer_state *state = &browser->answer;
    browser_paint_list(area, buffer_text(&state->text), state->count, &state->cursor);
}

static bool press_in_answer(struct browser *browser, int key) {
    return cursor_move(&browser->answer.cursor, key, browser->answer.count);
}

const struct browser_page answer_page = {"Answer",    "u back  arrows move", NULL,
                                         draw_answer, press_in_answer,       NULL};

/* Paints what has been printed, a line for each choice. */
static void paint_choices(struct browser *browser, struct area area, struct list_cursor *cursor) {
    struct buffer *printed = &browser->printer.output.pending;
    browser_paint_list(area, buffer_text(printed), printed_lines(&browser->printer), cursor);
    printed->count = 0;
}

static void draw_questions(struct browser *browser, struct area area) {
    const struct usual_questions *questions = &browser->answer.questions;
    browser->printer.width = area.width;
    for (size_t i = 0; i < questions->count; i++) {
        buffer_printf(&browser->line, "%-32s hpc-report ", questions->items[i].title);
        question_add_options(&browser->line, &questions->items[i].question);
        printer_put_line(&browser->printer, STYLE_PLAIN, &browser->line);
    }
    paint_choices(browser, area, &browser->answer.chosen_question);
}

static bool press_in_questions(struct browser *browser, int key) {
    struct answer_state *state = &browser->answer;
    if (key != PRESSED_ENTER && key != PRESSED_RIGHT)
        return cursor_move(&state->chosen_question, key, state->questions.count);
    browser_ask(browser, state->questions.items[state->chosen_question.position].question);
    return true;
}

const struct browser_page questions_page = {
    "More", "Enter answer  c choose a metric", NULL, draw_questions, press_in_questions, NULL};

static void enter_metrics(struct browser *browser) {
    const struct tallies *tallies = &browser->tallies;
    struct list_cursor *cursor = &browser->answer.chosen_metric;
    for (*cursor = (struct list_cursor){0};
         tallies->metrics.items[cursor->position] != tallies->metric;)
        cursor->position++;
}

static void draw_metrics(struct browser *browser, struct area area) {
    struct tallies *tallies = &browser->tallies;
    browser->printer.width = area.width;
    for (size_t i = 0; i < tallies->metrics.count; i++) {
        const struct metric *metric = run_metric(browser->run, tallies->metrics.items[i]);
        buffer_printf(&browser->line, "%14.6g  %-28s  %s",
                      metric_costs_total_of(&tallies->whole, tallies->metrics.items[i]),
                      metric->name, metric->description);
        printer_put_line(&browser->printer, STYLE_PLAIN, &browser->line);
    }
    paint_choices(browser, area, &browser->answer.chosen_metric);
}

static bool press_in_metrics(struct browser *browser, int key) {
    struct list_cursor *cursor = &browser->answer.chosen_metric;
    if (key != PRESSED_ENTER && key != PRESSED_RIGHT)
        return cursor_move(cursor, key, browser->tallies.metrics.count);
    browser_set_metric(browser, browser->tallies.metrics.items[cursor->position]);
    browser_go_back(browser);
    return true;
}

const struct browser_page metrics_page = {"Metrics",    "Enter choose  u back", enter_metrics,
                                          draw_metrics, press_in_metrics,       NULL};
