#include "browse/terminal.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum {
    ESCAPE = 27,
    ESCAPE_MILLISECONDS = 25, /* to wait for the rest of a key's sequence */
    DELETE = 127,
    CONTROL_L = 12,
    FIRST_COLOUR_CODE = 30,
    COLOUR_COUNT = 8,
};

/* Static, because signal handlers need it. */
static struct {
    const struct printer *printer;
    SCREEN *screen;
    FILE *keyboard;
    int descriptor; /* of the keyboard */
    struct termios modes;
    struct buffer farewell; /* the codes that give the screen back */
    volatile sig_atomic_t is_taken;

    bool holds_messages;
    int held, standard_error; /* the pipe that messages go into, and where they belong */
    char messages[8192];
    size_t message_bytes;
} terminal;

static const char *capability(const char *name) {
    const char *codes = tigetstr(name);
    return (intptr_t)codes == -1 ? NULL : codes;
}

bool terminal_check(struct error *error) {
    static const char remedy[] = "try TERM=xterm-256color, or use hpc-report";
    if (!isatty(STDOUT_FILENO))
        return fail(error, "the output is no terminal; use hpc-report");
    const char *type = getenv("TERM");
    int status;
    if (!type || !*type)
        return fail(error, "TERM is not set; %s", remedy);
    if (setupterm(type, STDOUT_FILENO, &status) != OK)
        return fail(error, "this machine has no terminfo entry for '%s'; %s", type, remedy);
    bool moves_cursor = capability("cup");
    del_curterm(cur_term);
    return moves_cursor || fail(error, "a '%s' terminal has no full screen; %s", type, remedy);
}

static void hold_messages(void) {
    int ends[2];
    terminal.holds_messages = isatty(STDERR_FILENO) && pipe2(ends, O_NONBLOCK | O_CLOEXEC) == 0;
    if (!terminal.holds_messages)
        return;
    terminal.held = ends[0];
    terminal.standard_error = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(ends[1]);
}

/* What does not fit is lost. */
static void collect_messages(void) {
    ssize_t size = read(terminal.held, terminal.messages + terminal.message_bytes,
                        sizeof terminal.messages - 1 - terminal.message_bytes);
    terminal.message_bytes += (size_t)MAX(size, 0);
}

static void release_messages(void) {
    if (!terminal.holds_messages)
        return;
    collect_messages();
    dup2(terminal.standard_error, STDERR_FILENO);
    write_fully(STDERR_FILENO,
                (struct bytes){(uint8_t *)terminal.messages, terminal.message_bytes});
}

void terminal_take_message(char *message, size_t size) {
    const char *line = terminal.messages + terminal.message_bytes;
    if (terminal.holds_messages)
        collect_messages();
    if (*line)
        snprintf(message, size, "%.*s", (int)strcspn(line, "\n"), line);
}

static void give_back(void) {
    if (!terminal.is_taken)
        return;
    terminal.is_taken = false;
    tcsetattr(terminal.descriptor, TCSAFLUSH, &terminal.modes);
    write_fully(STDOUT_FILENO, buffer_bytes(&terminal.farewell));
    release_messages();
}

static void give_back_and_die(int number) {
    give_back();
    signal(number, SIG_DFL);
    raise(number);
}

/* ncurses looks after the signals that stop the process, and after SIGWINCH. */
static void catch_deadly_signals(void) {
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    struct sigaction action = {.sa_handler = give_back_and_die};
    sigfillset(&action.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction before;
        bool is_deadly = sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL;
        for (size_t i = 0; i < LENGTH(harmless); i++)
            is_deadly &= number != harmless[i];
        if (is_deadly)
            sigaction(number, &action, NULL);
    }
}

static int add_to_farewell(int byte) {
    buffer_add_u8(&terminal.farewell, (uint8_t)byte);
    return byte;
}

static void prepare_farewell(void) {
    static const char *const names[] = {"sgr0", "op", "rmkx", "cnorm", "rmcup"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (capability(names[i]))
            tputs(capability(names[i]), 1, add_to_farewell);
    }
}

/* Pair 1 + C is colour C on the user's own background. The pairs after those look the same when
 * they are reversed. */
static void prepare_colours(void) {
    if (!terminal.printer->has_colour || !has_colors())
        return;
    start_color();
    use_default_colors();
    for (int colour = 0; colour < COLOUR_COUNT; colour++) {
        init_pair((short)(1 + colour), (short)colour, -1);
        init_pair((short)(1 + COLOUR_COUNT + colour), -1, (short)colour);
    }
}

bool terminal_open(const struct printer *printer, struct error *error) {
    /* Standard input may have been a pipe. */
    terminal.keyboard = fopen("/dev/tty", "re");
    if (!terminal.keyboard)
        return fail(error, "cannot read keys from /dev/tty: %s; use hpc-report", strerror(errno));
    terminal.printer = printer;
    terminal.descriptor = fileno(terminal.keyboard);
    tcgetattr(terminal.descriptor, &terminal.modes);
    if (printer->has_unicode)
        setlocale(LC_CTYPE, "");
    /* With these set, ncurses would not follow the window's size. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    catch_deadly_signals();
    atexit(give_back);
    terminal.screen = newterm(NULL, stdout, terminal.keyboard);
    if (!terminal.screen)
        return fail(error, "cannot take the screen; use hpc-report");
    prepare_farewell();
    hold_messages();
    terminal.is_taken = true;
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_MILLISECONDS);
    typeahead(-1);
    curs_set(0);
    prepare_colours();
    return true;
}

void terminal_close(void) {
    endwin();
    terminal.is_taken = false;
    release_messages();
    delscreen(terminal.screen);
    fclose(terminal.keyboard);
    array_free(&terminal.farewell);
}

struct area terminal_erase(void) {
    erase();
    return (struct area){.height = (size_t)LINES, .width = (size_t)COLS};
}

void terminal_show(void) {
    refresh();
}

/* `code` is the N of a printer's "\033[Nm". */
static void set_style(long code, enum paint paint) {
    bool is_colour = code >= FIRST_COLOUR_CODE && code < FIRST_COLOUR_CODE + COLOUR_COUNT;
    long pair = is_colour ? 1 + code - FIRST_COLOUR_CODE : 0;
    attr_t attributes = code == 1 ? A_BOLD : code == 2 ? A_DIM : A_NORMAL;
    if (paint == PAINT_REVERSED) {
        attributes = A_REVERSE;
        pair = pair == 1 + COLOR_CYAN ? pair + COLOUR_COUNT : 0; /* bars keep their colour */
    } else if (paint == PAINT_SOLID && is_colour) {
        attributes = A_REVERSE;
    }
    attr_set(attributes, (short)pair, NULL);
}

/* Paints one character if it fits into `room` columns, and steps over it. Returns its columns. */
static size_t paint_character(const char **text, size_t room) {
    char character[sizeof "\U0010ffff"] = {*(*text)++};
    for (size_t i = 1; i + 1 < sizeof character && ((uint8_t)(*text)[0] & 0xc0) == 0x80; i++)
        character[i] = *(*text)++;
    size_t width = printer_text_width(terminal.printer, character);
    if (width > room)
        return room;
    if (terminal.printer->has_unicode || (uint8_t)character[0] < 0x80)
        addstr(character);
    else
        addnstr("??", (int)width);
    return width;
}

/* Returns the start of the next line. */
static const char *paint_line(const char *text, size_t room, enum paint paint) {
    const char *end = strchrnul(text, '\n');
    set_style(0, paint);
    while (text < end && room) {
        if (*text == ESCAPE) {
            char *letter;
            set_style(strtol(text + strlen("\033["), &letter, 10), paint);
            text = letter + 1;
        } else {
            room -= paint_character(&text, room);
        }
    }
    set_style(0, paint);
    for (; paint == PAINT_REVERSED && room; room--)
        addch(' ');
    return *end ? end + 1 : end;
}

void terminal_paint(struct area area, const char *text, enum paint paint) {
    for (size_t row = 0; row < area.height && *text; row++) {
        move((int)(area.top + row), (int)area.left);
        text = paint_line(text, area.width, paint);
    }
}

void terminal_mark(size_t row, size_t column, char letter) {
    attr_set(A_REVERSE | A_BOLD, 0, NULL);
    mvaddch((int)row, (int)column, (chtype)letter);
}

static int translate(int code) {
    static const struct {
        int code, key;
    } keys[] = {
        {KEY_UP, PRESSED_UP},         {KEY_DOWN, PRESSED_DOWN},
        {KEY_LEFT, PRESSED_LEFT},     {KEY_RIGHT, PRESSED_RIGHT},
        {KEY_PPAGE, PRESSED_PAGE_UP}, {KEY_NPAGE, PRESSED_PAGE_DOWN},
        {KEY_HOME, PRESSED_HOME},     {KEY_END, PRESSED_END},
        {KEY_ENTER, PRESSED_ENTER},   {'\r', PRESSED_ENTER},
        {'\n', PRESSED_ENTER},        {KEY_BACKSPACE, PRESSED_BACKSPACE},
        {'\b', PRESSED_BACKSPACE},    {DELETE, PRESSED_BACKSPACE},
        {CONTROL_L, PRESSED_OTHER},
    };
    for (size_t i = 0; i < LENGTH(keys); i++) {
        if (keys[i].code == code)
            return keys[i].key;
    }
    return code > UINT8_MAX ? PRESSED_OTHER : code;
}

/* ERR if no key is waiting. */
static int take_waiting_code(void) {
    nodelay(stdscr, true);
    int code = getch();
    nodelay(stdscr, false);
    return code;
}

/* A sequence that terminfo does not list must not pass for Escape and some letters. Arrows come so
 * after the process has been suspended. */
static int read_after_escape(void) {
    static const char endings[] = "ABDC"; /* in the order of enum key */
    int code = take_waiting_code();
    if (code != '[' && code != 'O') {
        if (code != ERR)
            ungetch(code);
        return PRESSED_ESCAPE;
    }
    do
        code = take_waiting_code();
    while (code >= ' ' && code < '@');
    const char *ending = code >= '@' && code <= '~' ? strchr(endings, code) : NULL;
    return ending ? PRESSED_UP + (int)(ending - endings) : PRESSED_OTHER;
}

int terminal_read_key(void) {
    errno = 0;
    int code = getch();
    if (code == ERR)
        return errno == EINTR ? PRESSED_OTHER : PRESSED_HANGUP;
    if (code == CONTROL_L)
        clearok(curscr, true);
    return code == ESCAPE ? read_after_escape() : translate(code);
}

bool terminal_has_key(void) {
    int code = take_waiting_code();
    if (code != ERR)
        ungetch(code);
    return code != ERR;
}
