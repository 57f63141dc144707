prof-heat(1)

# NAME

prof-heat - show a recording over time, and find its stalls

# SYNOPSIS

*prof-heat* [_OPTION_...] [_FILE_...]

# DESCRIPTION

Reads anything that has times: JFR, perf.data, the text of *perf script*, and collapsed stacks from
*prof-report --slice*. Several files join into one time axis, with the gaps shown. With no _FILE_ it
reads standard input, or _prof.jfr_ if that is a terminal.

# OPTIONS

@OPTIONS@

# EXIT STATUS

0, whether or not there are stalls. 2 on trouble, such as an input that has no times.

# SEE ALSO

*prof-record*(1), *prof-report*(1)
