#include "analyze/moment.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/units.h"

#define SECONDS_PER_DAY 86400

/* In 2001. No recording is that long, so a larger number is a date. */
#define SMALLEST_EPOCH_NS (1000000000 * NS_PER_SECOND)
#define LAST_YEAR 2200

/* Reads "hh:mm", then seconds and a zone if they are there. Returns false if anything is left. */
static bool parse_time_of_day(const char *string, struct tm *fields, double *seconds,
                              bool *has_zone)
{
    const char *after_minutes = strptime(string, "%H:%M", fields);
    if (!after_minutes)
        return false;
    struct text rest = text_of(after_minutes);
    if (text_starts_with(rest, ":")) {
        rest = text_after(rest, 1);
        if (!units_take_decimal(&rest, seconds) || *seconds >= 60)
            return false;
    }
    *has_zone = rest.length > 0;
    const char *end = *has_zone ? strptime(rest.data, "%z", fields) : rest.data;
    return end && *end == '\0';
}

static bool parse_calendar(const char *string, struct moment *moment)
{
    struct tm fields = {.tm_isdst = -1};
    const char *after_date = strptime(string, "%Y-%m-%d", &fields);
    const char *clock = after_date ? after_date + (*after_date == 'T') : string;
    double seconds = 0;
    bool has_zone = false;
    if ((!after_date || *after_date) && !parse_time_of_day(clock, &fields, &seconds, &has_zone))
        return false;

    long offset = fields.tm_gmtoff;
    int64_t whole = fields.tm_hour * 3600 + fields.tm_min * 60 - offset;
    if (after_date && (fields.tm_year + 1900 > LAST_YEAR || fields.tm_year + 1900 < 1970))
        return false;
    if (after_date)
        whole = has_zone ? timegm(&fields) - offset : mktime(&fields);
    moment->kind = after_date ? MOMENT_SINCE_EPOCH : MOMENT_OF_DAY;
    moment->nanoseconds = whole * NS_PER_SECOND + llround(seconds * NS_PER_SECOND);
    moment->is_utc = has_zone;
    return true;
}

struct error *moment_parse(const char *string, struct moment *moment)
{
    *moment = (struct moment){MOMENT_NONE};
    if (!string || parse_calendar(string, moment))
        return NULL;
    bool is_negative = string[0] == '-';
    struct error *error =
        units_parse_duration(string + is_negative, NS_PER_MILLISECOND, &moment->nanoseconds);
    if (error) {
        error_destroy(error);
        return error_create("'%s' is not a time such as 1.5s, -10s, 14:03:20 or "
                            "2024-05-01T14:03:20",
                            string);
    }
    moment->kind = is_negative ? MOMENT_BEFORE_END : MOMENT_AFTER_START;
    if (!is_negative && moment->nanoseconds >= SMALLEST_EPOCH_NS)
        moment->kind = MOMENT_SINCE_EPOCH;
    return NULL;
}

static int64_t time_on_day(const struct moment *moment, time_t day)
{
    struct tm fields;
    if (!(moment->is_utc ? gmtime_r : localtime_r)(&day, &fields))
        return 0;
    fields.tm_hour = 0;
    fields.tm_min = (int)(moment->nanoseconds / (60 * NS_PER_SECOND));
    fields.tm_sec = 0;
    fields.tm_isdst = -1;
    int64_t minute = moment->is_utc ? timegm(&fields) : mktime(&fields);
    return (int64_t)((uint64_t)minute * NS_PER_SECOND + moment->nanoseconds % (60 * NS_PER_SECOND));
}

/* A recording may run past midnight, so take the day that comes closest to it. */
static int64_t resolve_time_of_day(const struct moment *moment, int64_t start_ns, int64_t end_ns)
{
    int64_t best = 0;
    double best_distance = INFINITY;
    for (int day = -1; day <= 1; day++) {
        int64_t time = time_on_day(moment, start_ns / NS_PER_SECOND + day * SECONDS_PER_DAY);
        double distance = fmax(0, fmax((double)start_ns - time, (double)time - end_ns));
        if (distance < best_distance) {
            best = time;
            best_distance = distance;
        }
    }
    return best;
}

int64_t moment_resolve(const struct moment *moment, int64_t start_ns, int64_t end_ns,
                       int64_t otherwise)
{
    int64_t time;
    switch (moment->kind) {
    case MOMENT_AFTER_START:
        return __builtin_add_overflow(start_ns, moment->nanoseconds, &time) ? INT64_MAX : time;
    case MOMENT_BEFORE_END:
        return __builtin_sub_overflow(end_ns, moment->nanoseconds, &time) ? INT64_MIN : time;
    case MOMENT_OF_DAY:
        return resolve_time_of_day(moment, start_ns, end_ns);
    case MOMENT_SINCE_EPOCH:
        return moment->nanoseconds;
    case MOMENT_NONE:
        break;
    }
    return otherwise;
}
