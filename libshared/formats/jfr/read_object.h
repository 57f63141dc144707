/* Reads an event or a constant by its class, whatever fields that has and in whatever order. */
#pragma once

#include "formats/jfr/read_metadata.h"

struct jfr_object {
    const struct jfr_class *class;
    /*
     * Numbers and keys are as stored, and floating-point numbers are a double's bits. A string, an
     * array or a nested object is its offset in the chunk. Only the class's own fields are set.
     */
    uint64_t values[FIELD_COUNT];
};

void jfr_take_object(struct cursor *cursor, const struct jfr_class *class,
                     struct jfr_object *object);

uint64_t jfr_take_field(struct cursor *cursor, const struct jfr_field *field);

void jfr_skip_value(struct cursor *cursor, const struct jfr_class *class);

/* These return 0 for a field that is missing or is no number. */
static inline uint64_t jfr_integer(const struct jfr_object *object, enum jfr_field_name name)
{
    const struct jfr_field *field = object->class->named[name];
    return field && field->encoding <= ENCODING_BYTE ? object->values[name] : 0;
}

/* Also for a negative number, which is how JFR says "not available". */
double jfr_amount(const struct jfr_object *object, enum jfr_field_name name);
