#include "render/template.h"

#include <assert.h>

#include "base/escape.h"
#include "base/intern.h"
#include "render/assets.h"
#include "render/packer.h"

#define IMPORT_START "from \"prof/"

/* Returns the text before the mark and leaves `rest` after it; without one, returns all. */
static struct text take_until(struct text *rest, const char *mark)
{
    const char *found = memmem(rest->data, rest->length, mark, strlen(mark));
    struct text before = found ? text_between(rest->data, found) : *rest;
    *rest = text_after(*rest, before.length + (found ? strlen(mark) : 0));
    return before;
}

static void add_imports(struct string_table *modules, struct text source)
{
    for (take_until(&source, IMPORT_START); source.length > 0; take_until(&source, IMPORT_START))
        string_table_intern(modules, text_split(&source, '"'));
}

/* As data: URLs, the modules stay modules in a single file, and need no bundler. */
static void write_import_map(struct text entry, struct output *output)
{
    struct string_table modules;
    string_table_init(&modules);
    string_table_intern(&modules, entry);
    output_string(output, "{\"imports\": {");
    for (size_t i = 1; i < modules.count; i++) {
        struct text source = asset_named(modules.strings[i]);
        add_imports(&modules, source);
        output_format(output, "%s\n\"prof/%s\": \"data:text/javascript;base64,", i > 1 ? "," : "",
                      modules.strings[i].data);
        packer_write_base64(source, output);
        output_string(output, "\"");
    }
    output_string(output, "\n}}");
    string_table_release(&modules);
}

static void fill_in(struct text directive, const struct template_field *fields, const void *subject,
                    struct output *output)
{
    struct text word = text_split(&directive, ' ');
    if (text_equals(word, "file")) {
        output_text(output, asset_named(directive));
    } else if (text_equals(word, "modules")) {
        write_import_map(directive, output);
    } else {
        while (fields->name && !text_equals(word, fields->name))
            fields++;
        assert(fields->name);
        fields->write(subject, output);
    }
}

void template_write(const char *name, const struct template_field *fields, const void *subject,
                    struct output *output)
{
    struct text rest = asset_named(text_of(name));
    for (;;) {
        output_text(output, take_until(&rest, "{{"));
        if (rest.length == 0)
            return;
        fill_in(take_until(&rest, "}}"), fields, subject, output);
    }
}

void template_write_text(struct text text, struct output *output)
{
    AUTO_BUFFER escaped = {0};
    escape_for_xml(&escaped, text);
    output_drain(output, &escaped);
}
