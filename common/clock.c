#include "common/clock.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_SPAN (36525 * DAY)

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;

    /* POSIX leaves no way for these clocks to fail, and no expiry can be judged without them. */
    if (clock_gettime(clock, &now) != 0)
        abort();
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t timespec_nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

struct time_text instant_format(int64_t instant)
{
    const int64_t last = INT64_C(253402300799999); /* the end of the year 9999 */
    const int64_t bounded = instant < 0 ? 0 : instant > last ? last : instant;
    const time_t seconds = (time_t)(bounded / SECOND);
    struct time_text result = {{0}};
    struct tm parts;

    if (gmtime_r(&seconds, &parts) == NULL)
        return result;
    const size_t length = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &parts);
    (void)snprintf(result.text + length, sizeof result.text - length, ".%03dZ",
                   (int)(bounded % SECOND));
    return result;
}

/* Reads `count` digits within [least, most], and then the character `after` unless that is 0. */
static bool take_field(const char **text, int count, int least, int most, char after, int *value)
{
    *value = 0;
    for (int i = 0; i < count; i++, (*text)++) {
        if (!isdigit((unsigned char)**text))
            return false;
        *value = *value * 10 + (**text - '0');
    }
    return *value >= least && *value <= most && (after == '\0' || *(*text)++ == after);
}

static bool take_date(const char **text, int64_t *instant)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year = 0;
    int month = 0;
    int day = 0;

    if (!take_field(text, 4, 1970, 9999, '-', &year) || !take_field(text, 2, 1, 12, '-', &month) ||
        !take_field(text, 2, 1, 31, '\0', &day))
        return false;
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day > days_before[month] - days_before[month - 1] + (leap && month == 2))
        return false;
    const int leap_days = (year - 1969) / 4 - (year - 1901) / 100 + (year - 1601) / 400;
    *instant = DAY * ((year - 1970) * 365 + leap_days + days_before[month - 1] +
                      (leap && month > 2) + day - 1);
    return true;
}

static bool take_time(const char **text, int64_t *span)
{
    int hour = 0;
    int minute = 0;
    int second = 0;

    if (!take_field(text, 2, 0, 23, ':', &hour) || !take_field(text, 2, 0, 59, ':', &minute) ||
        !take_field(text, 2, 0, 60, '\0', &second))
        return false;
    *span = hour * HOUR + minute * MINUTE + second * SECOND;
    if (**text == '.' && isdigit((unsigned char)(*text)[1])) {
        for (int64_t worth = 100; isdigit((unsigned char)*++*text); worth /= 10)
            *span += worth * (**text - '0');
    }
    return true;
}

static bool parse_offset(const char *text, int64_t *offset)
{
    const char sign = *text++;
    int hour = 0;
    int minute = 0;

    *offset = 0;
    if (sign == 'Z' || sign == 'z')
        return *text == '\0';
    if ((sign != '+' && sign != '-') || !take_field(&text, 2, 0, 23, ':', &hour) ||
        !take_field(&text, 2, 0, 59, '\0', &minute))
        return false;
    *offset = (sign == '+' ? 1 : -1) * (hour * HOUR + minute * MINUTE);
    return *text == '\0';
}

bool instant_parse(const char *text, int64_t *instant)
{
    int64_t date = 0;
    int64_t time_of_day = 0;
    int64_t offset = 0;

    if (!take_date(&text, &date))
        return false;
    if (*text != '\0' && (strchr("Tt ", *text++) == NULL || !take_time(&text, &time_of_day) ||
                          !parse_offset(text, &offset)))
        return false;
    *instant = date + time_of_day - offset;
    return true;
}

int64_t instant_or_zero(const char *text)
{
    int64_t instant = 0;

    return text != NULL && instant_parse(text, &instant) ? instant : 0;
}

static const struct unit {
    char letter;
    int64_t span;
    int64_t shown_below; /* the count from which the next unit reads better */
} units[] = {
    {'s', SECOND, 60}, {'m', MINUTE, 60}, {'h', HOUR, 24}, {'d', DAY, INT64_MAX}, {'w', 7 * DAY, 0},
};

/* Below three of the next unit only exact multiples move up, so that 90s does not read as 2m. */
static bool suits_next_unit(int64_t span, const struct unit *unit)
{
    const int64_t count = (span + unit->span / 2) / unit->span;

    return count >= unit->shown_below &&
           (count / 3 >= unit->shown_below || count % unit->shown_below == 0);
}

struct time_text span_format(int64_t span)
{
    const int64_t bounded = span < 0 ? 0 : span > 100 * LONGEST_SPAN ? 100 * LONGEST_SPAN : span;
    const struct unit *unit = units;
    struct time_text result = {{0}};

    while (suits_next_unit(bounded, unit))
        unit++;
    (void)snprintf(result.text, sizeof result.text, "%" PRId64 "%c",
                   (bounded + unit->span / 2) / unit->span, unit->letter);
    return result;
}

bool span_parse(const char *text, int64_t *span)
{
    const size_t digits = strspn(text, "0123456789");
    AUTO_FREE char *number = xstrndup(text, digits);
    int64_t count = 0;

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text[digits] == units[i].letter && text[digits + 1] == '\0' &&
            text_to_number(number, 1, LONGEST_SPAN / units[i].span, &count)) {
            *span = count * units[i].span;
            return true;
        }
    }
    return false;
}
