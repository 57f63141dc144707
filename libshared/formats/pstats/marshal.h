/* Reads the part of Python's marshal format that cProfile uses. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

enum marshal_type {
    MARSHAL_NONE,
    MARSHAL_NUMBER,
    MARSHAL_STRING,
    MARSHAL_TUPLE,
    MARSHAL_DICTIONARY, /* its items are a key and its value, in turn */
};

struct marshal_value {
    enum marshal_type type;
    double number;
    struct text string; /* points into the input */
    const struct marshal_value **items;
    size_t count;
};

/*
 * Reads a dictionary into the arena. If the cursor fails, the result holds the pairs before that,
 * and `whole_size` says where they end.
 */
const struct marshal_value *marshal_take_dictionary(struct cursor *cursor, struct arena *arena,
                                                    size_t *whole_size);

/* For a failed cursor: whether it met a code object, whose layout changes with each Python. */
bool marshal_stopped_at_code(const struct cursor *cursor);
