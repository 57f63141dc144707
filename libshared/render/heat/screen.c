#include "render/heat/screen.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>
#include <uniwidth.h>

#include "base/escape.h"

#define USUAL_COLUMNS 80
#define USUAL_LINES 40
#define FEWEST_COLUMNS 40
#define FEWEST_LINES 12
#define LARGEST_SIZE 10000
#define RESET "\x1b[0m"

static int choose_size(int of_terminal, const char *variable, int usual, int least)
{
    const char *value = getenv(variable);
    long size = value ? strtol(value, NULL, 10) : 0;
    size = size > 0 ? size : of_terminal;
    return (int)time_max(least, time_min(size > 0 ? size : usual, LARGEST_SIZE));
}

struct screen screen_open(const struct view *view, struct output *output)
{
    struct winsize size = {0};
    bool is_terminal = output_is_terminal(output);
    if (is_terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        size = (struct winsize){0};
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return (struct screen){
        .view = view,
        .heat = view->heat,
        .output = output,
        .columns = choose_size(size.ws_col, "COLUMNS", USUAL_COLUMNS, FEWEST_COLUMNS),
        .lines = choose_size(size.ws_row, "LINES", USUAL_LINES, FEWEST_LINES),
        .has_colour =
            is_terminal && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0),
    };
}

void screen_close(struct screen *screen)
{
    output_drain(screen->output, &screen->text);
    buffer_release(&screen->text);
}

void screen_end_line(struct screen *screen)
{
    while (screen->text.length > 0 && screen->text.data[screen->text.length - 1] == ' ')
        screen->text.length--;
    buffer_append_byte(&screen->text, '\n');
    output_drain(screen->output, &screen->text);
}

void screen_paint(struct screen *screen, char character, int colour, int count)
{
    bool is_coloured = screen->has_colour && colour;
    if (is_coloured)
        buffer_append_format(&screen->text, "\x1b[38;5;16;48;5;%dm", colour);
    for (int i = 0; i < count; i++)
        buffer_append_byte(&screen->text, character);
    if (is_coloured)
        buffer_append_string(&screen->text, RESET);
}

void screen_append_name(struct screen *screen, string_id name)
{
    escape_for_terminal(&screen->text, profile_text(screen->view->profile, name));
}

static int width_of(struct text text)
{
    return u8_width((const uint8_t *)text.data, text.length, "UTF-8");
}

static bool is_inside_a_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

void screen_append_fitted(struct screen *screen, struct text name, int width)
{
    AUTO_BUFFER safe = {0};
    escape_for_terminal(&safe, name);
    struct text head = buffer_text(&safe);
    struct text tail = {text_end(head), 0};
    bool is_cut = width_of(head) > width;
    if (is_cut) {
        tail = head.length > (size_t)width / 2 ? text_after(head, head.length - width / 2) : head;
        while (tail.length > 0 && is_inside_a_character(tail.data[0]))
            tail = text_after(tail, 1);
        head.length = (size_t)(width - width / 2 - 1);
        while (head.length > 0 && is_inside_a_character(*text_end(head)))
            head.length--;
    }
    buffer_append_text(&screen->text, head);
    screen_paint(screen, '~', 0, is_cut);
    buffer_append_text(&screen->text, tail);
    screen_paint(screen, ' ', 0, width - width_of(head) - width_of(tail) - is_cut);
}

struct short_text screen_offset(const struct screen *screen, int64_t time_ns, int digits)
{
    struct short_text result;
    double seconds = (double)time_max(0, time_ns - screen->heat->axis.origin_ns) / NS_PER_SECOND;
    snprintf(result.text, sizeof(result.text), "%.*fs", digits, seconds);
    return result;
}

int screen_digits_for(int64_t length_ns)
{
    int digits = 0;
    for (int64_t unit_ns = NS_PER_SECOND; length_ns % unit_ns != 0; unit_ns /= 10)
        digits++;
    return digits;
}

struct short_text screen_time_of_day(const struct screen *screen, int64_t time_ns, bool is_precise)
{
    struct short_text result = {""};
    time_t seconds = time_ns / NS_PER_SECOND;
    struct tm fields;
    if (!screen->heat->axis.is_epoch ||
        !(screen->heat->is_utc ? gmtime_r : localtime_r)(&seconds, &fields))
        return result;
    size_t length = strftime(result.text, sizeof(result.text), "%H:%M:%S", &fields);
    if (is_precise)
        snprintf(result.text + length, sizeof(result.text) - length, ".%03d",
                 (int)(time_ns % NS_PER_SECOND / NS_PER_MILLISECOND));
    return result;
}
